/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The states of an end's QP. */
#ifndef MINK_TEST_STATE_H
#define MINK_TEST_STATE_H

#include "pair.h"

/* The address vector from an end to its peer. */
struct ibv_ah_attr mink_path(const struct mink_end *end);

/* All QP attributes for a move to `state`, with the values from the end's configuration. */
struct ibv_qp_attr mink_qp_attr(const struct mink_end *end, enum ibv_qp_state state);
/* The attributes that the end's type needs to enter a state from the one before. */
int mink_qp_mask(const struct mink_end *end, enum ibv_qp_state state);

/* Makes one transition with those attributes, and returns the result of ibv_modify_qp(). */
int mink_move_to(struct mink_end *end, enum ibv_qp_state state);
/* Moves the QP from any state to `state`, through RESET and the states in between. */
void mink_bring_to(struct mink_end *end, enum ibv_qp_state state);

enum ibv_qp_state mink_state(const struct mink_end *end);
void mink_expect_state(const struct mink_end *end, enum ibv_qp_state state);

#endif
