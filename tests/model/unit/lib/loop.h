/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A QP on A that is connected to itself: the shortest way to put entries in a CQ. */
#ifndef MINK_UNIT_LOOP_H
#define MINK_UNIT_LOOP_H

#include "verbs.h"

static inline struct mink_drv_qp *loop_qp(struct mink_drv_ring *send_cq,
					  struct mink_drv_ring *recv_cq)
{
	struct mink_drv_qp *qp =
		mink_drv_create_qp(QP(A, RC, .send_cq = send_cq, .recv_cq = recv_cq));

	mink_drv_connect(qp, qp, PATH());
	return qp;
}

static inline struct mink_drv_ring *new_cq(uint8_t log_size)
{
	return mink_drv_create(mink_drv_prepare_cq(&A->drv, log_size, 6));
}

static inline void complete_nops(struct mink_drv_qp *qp, int count)
{
	while (count--)
		mink_drv_post(qp, WR(NOP));
}

#endif
