// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server spins on the header of a message that comes by WRITE, and then reads the rest. The
 * first byte says nothing about the later ones.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[i], SLOT, i);
		mink_meet();
		mink_write_imm(end, end->slot[i], end->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(end, NULL, 0);
		mink_meet();
		if (fixed)
			mink_complete(end->recv_cq);
		else
			AWAIT(mink_peek(&end->slot[i][0]));
		mink_check(end->slot[i], SLOT, i);
	}
}
