// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client abandons three connections that have work outstanding, and then deregisters and
 * overwrites their buffers. It first destroys the QP, or resets it, or moves it to the error state
 * and waits for the flush. Each of those ends the device's claim on the memory.
 */
#include <string.h>

#include "gallery.h"

enum way {
	DESTROY,
	RESET,
	FLUSH,
	WAYS
};

void mink_client(bool fixed)
{
	for (enum way way = 0; way < WAYS; way++) {
		struct mink_end *end = mink_start(NULL);
		struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };

		/* The server posts no receive, so the SEND and all behind it stay outstanding. */
		mink_receive(end, end->slot[0], SLOT);
		mink_read(end, end->slot[1], end->peer.slot[1], SLOT, 0);
		mink_write(end, end->slot[2], end->peer.slot[2], SLOT, 0);
		mink_send(end, end->slot[3], SLOT, 0);
		mink_write(end, end->slot[4], end->peer.slot[4], SLOT, IBV_SEND_SIGNALED);
		if (way == DESTROY) {
			NEED(!ibv_destroy_qp(end->qp));
		} else if (way == RESET) {
			NEED(!ibv_modify_qp(end->qp, &reset, IBV_QP_STATE));
		} else {
			mink_move_to_error(end);
			mink_next(end->recv_cq);
			AWAIT(mink_next(end->send_cq).wr_id == (uintptr_t)end->slot[4]);
		}
		mink_fill(end->slot[0], SLOT, way);
		mink_fill(end->slot[1], SLOT, way);
		memset(end->slot[2], 0xff, 3 * SLOT);
		NEED(!ibv_dereg_mr(end->mr));

		/* This is time for a late READ response to do harm, which it must not. */
		usleep(20000);
		mink_check(end->slot[0], SLOT, way);
		mink_check(end->slot[1], SLOT, way);
	}
}

void mink_server(bool fixed)
{
	for (enum way way = 0; way < WAYS; way++)
		mink_start(NULL);
}
