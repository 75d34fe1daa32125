/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user context, whose commands are those that a process would write through DEVX. */
#ifndef MINK_UNIT_USER_H
#define MINK_UNIT_USER_H

#include "objects.h"

/* Its one UMEM covers all of the node's memory from the second page on. */
struct mink_rig_user {
	struct mink_drv *drv;
	uint16_t uid;
	uint32_t pd, uar, umem, domain, tis;
	struct mink_drv_ring *cq, *srq;
};

#define USER_UMEM_PAGES 16 /* of 16 MiB each */
#define USER_UMEM_OFFSET(addr) ((addr) - MINK_PAGE)

struct mink_rig_user mink_rig_user(struct mink_rig_node *node, uint32_t rights);
/* Prepares a command that creates something from the user's objects. False if it knows of none. */
bool mink_rig_prepare_as(const struct mink_rig_user *user, uint16_t opcode);
struct mink_drv_qp *mink_rig_prepare_user_qp(const struct mink_rig_user *user);
void mink_rig_prepare_user_key(const struct mink_rig_user *user, struct mink_drv_span span);

#endif
