// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server has said over TCP that it has the message, so the client polls only once for the
 * SEND's completion. That comes with the ACK, which may take any time.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	int received;

	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		mink_fill(end->slot[0], SLOT, i);
		mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
		mink_hear(&received, sizeof(received));
		if (fixed)
			AWAIT(mink_poll(end->send_cq));
		else
			EXPECT(mink_poll(end->send_cq), "SEND %d has not completed", received);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(end, end->slot[i], SLOT);
		mink_meet();
		mink_complete(end->recv_cq);
		mink_check(end->slot[i], SLOT, i);
		mink_tell(&i, sizeof(i));
	}
}
