// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client reads a mailbox, and posts a WRITE that clears it right behind the READ. Without a
 * fence, the server's device may carry out the WRITE before it fetches the READ's data.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	uint8_t *zeros = end->slot[ROUNDS];

	mink_meet();
	for (int i = 0; i < ROUNDS; i++) {
		mink_read(end, end->slot[i], end->peer.slot[i], SLOT, 0);
		mink_write(end, zeros, end->peer.slot[i], SLOT,
			   IBV_SEND_SIGNALED | (fixed ? IBV_SEND_FENCE : 0));
		mink_complete(end->send_cq);
		mink_check(end->slot[i], SLOT, i);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++)
		mink_fill(end->slot[i], SLOT, i);
	mink_meet();
}
