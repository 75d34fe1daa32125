// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client takes the first completion of a call to be its request's, and the second to be the
 * reply's. A send queue and a receive queue complete in any order, even on one CQ and even if one
 * message caused the other.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(&(struct mink_options){ .one_cq = true });

	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_wc first, reply;

		mink_receive(end, end->slot[0], SLOT);
		mink_meet();
		mink_send(end, NULL, 0, IBV_SEND_SIGNALED);
		first = mink_complete(end->send_cq);
		reply = mink_complete(end->send_cq);
		if (fixed && first.opcode == IBV_WC_RECV)
			reply = first;
		EXPECT(reply.wr_id, "reply %d has no buffer", i);
		mink_check((uint8_t *)reply.wr_id, SLOT, i);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[0], SLOT, i);
		mink_receive(end, NULL, 0);
		mink_meet();
		mink_complete(end->recv_cq);
		mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
	}
}
