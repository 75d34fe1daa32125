/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Congestion control, which is DCQCN.
 *
 * A switch marks packets with ECN. The QP that receives them, the notification point, answers with
 * congestion notification packets (CNPs). The QP that gets those, the reaction point, cuts its
 * rate, and raises it again for as long as no more come.
 */
#ifndef MINK_CORE_RDMA_CONGESTION_H
#define MINK_CORE_RDMA_CONGESTION_H

#include "core/base/function.h"

struct mink_qp;

/* A QP has none of this until its first mark or CNP. */
struct mink_congestion {
	struct mink_qp *qp;

	bool cnp_due;
	u64 next_cnp; /* the earliest time for another */

	u32 kbps; /* 0 while the QP may send at the link's rate */
	u32 target_kbps; /* what it recovers towards */
	u32 alpha; /* the estimate of how congested the path is, as a fraction of 2^16 */
	u32 periods; /* since the last cut */
	u64 period_start;
	u64 next; /* when the next packet may be sent */
	struct mink_timer timer; /* wakes the QP then */
};

extern const struct mink_saved_field mink_congestion_fields[];

void mink_congestion_take_mark(struct mink_function *fn, struct mink_qp *qp);
void mink_congestion_send_cnp(struct mink_function *fn, struct mink_qp *qp);
/* Returns false if the host has no memory with which to slow the QP. */
bool mink_congestion_take_cnp(struct mink_function *fn, struct mink_qp *qp);

/* Whether it is too early for the QP's next packet. Its tasks are woken when it no longer is. */
bool mink_congestion_holds(struct mink_function *fn, struct mink_congestion *cc);
/* Accounts for the packet that has just been built. */
void mink_congestion_charge(struct mink_function *fn, struct mink_congestion *cc);
void mink_congestion_release(struct mink_function *fn, struct mink_qp *qp);

#endif
