/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One request of any kind between the same offsets of a pair's buffers, from start to end. */
#ifndef MINK_TEST_TRANSFER_H
#define MINK_TEST_TRANSFER_H

#include "work.h"

/* Like mink_wr(), but an atomic gets its own length, and operands that change its target. */
struct mink_wr mink_request(const struct mink_pair *pair, enum ibv_wr_opcode opcode, size_t offset,
			    uint32_t length);

/* Posts the receive that the request needs, if any, and then the request. */
void mink_begin(struct mink_pair *pair, const struct mink_wr *wr);
/* Waits for the completions of both ends, and notes what the buffers should hold now. */
void mink_finish(struct mink_pair *pair, const struct mink_wr *wr);

/* Does all of that, and compares the buffers. */
void mink_transfer(struct mink_pair *pair, enum ibv_wr_opcode opcode, size_t offset,
		   uint32_t length);

/*
 * The request must end with that status. If that is IBV_WC_REM_OP_ERR, its receive must end with a
 * protection error. The pair is then connected again.
 */
void mink_refuse(struct mink_pair *pair, const struct mink_wr *wr, enum ibv_wc_status status);

/* Requests must be refused just outside the region, at both ends. */
void mink_expect_bounds(struct mink_pair *pair);
/* Requests must be refused if they would write to either end's region. */
void mink_expect_read_only(struct mink_pair *pair);

#endif
