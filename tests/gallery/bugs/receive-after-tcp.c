// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client says over TCP that its SEND has completed, and the server then reads the buffer
 * without polling. An ACK means only that the server's device has the message. It is in memory once
 * the receive completes.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		mink_fill(end->slot[0], SLOT, i);
		mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
		mink_tell(&i, sizeof(i));
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	int sent;

	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(end, end->slot[i], SLOT);
		mink_meet();
		mink_hear(&sent, sizeof(sent));
		if (fixed)
			mink_complete(end->recv_cq);
		mink_check(end->slot[i], SLOT, sent);
	}
}
