// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * To save the cost of polling, the server spins on the last byte of its receive buffer. The buffer
 * is undefined until the completion is polled. A ConnectX even puts a message this small in the
 * CQE, from where ibv_poll_cq() copies it.
 */
#include "gallery.h"

#define LENGTH 32

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		mink_fill(end->slot[0], LENGTH, i);
		mink_send(end, end->slot[0], LENGTH, IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(end, end->slot[i], LENGTH);
		mink_meet();
		if (fixed)
			mink_complete(end->recv_cq);
		else
			AWAIT(mink_peek(&end->slot[i][LENGTH - 1]));
		mink_check(end->slot[i], LENGTH, i);
	}
}
