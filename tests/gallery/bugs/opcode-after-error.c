// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * At shutdown, the server tells flushed receives from flushed sends by wc.opcode. After an error,
 * only wr_id, status, qp_num and vendor_err are defined.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	mink_start(NULL);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(&(struct mink_options){ .one_cq = true });
	int receives = 0;

	/* Receives use the first slots, and the SEND the one after them. */
	for (int i = 0; i < ROUNDS; i++)
		mink_receive(end, end->slot[i], SLOT);
	mink_send(end, end->slot[ROUNDS], SLOT, IBV_SEND_SIGNALED);
	mink_move_to_error(end);
	for (int i = 0; i < ROUNDS + 1; i++) {
		struct ibv_wc wc = mink_next(end->recv_cq);

		if (fixed)
			receives += wc.wr_id < (uintptr_t)end->slot[ROUNDS];
		else
			receives += wc.opcode == IBV_WC_RECV;
	}
	EXPECT(receives == ROUNDS, "got back %d of %d receive buffers", receives, ROUNDS);
}
