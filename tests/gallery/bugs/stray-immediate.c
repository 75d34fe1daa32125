// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server takes imm_data other than 0 to mean that the stream has ended. That field is defined
 * only if wc_flags has IBV_WC_WITH_IMM.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[0], SLOT, i);
		mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_wc wc;
		bool ended;

		mink_receive(end, end->slot[i], SLOT);
		wc = mink_complete(end->recv_cq);
		if (fixed)
			ended = wc.wc_flags & IBV_WC_WITH_IMM && wc.imm_data;
		else
			ended = wc.imm_data;
		EXPECT(!ended, "the stream seemed to end at message %d", i);
		mink_check(end->slot[i], SLOT, i);
	}
}
