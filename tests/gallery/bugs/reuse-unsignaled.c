// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client takes an unsignaled WRITE of a few bytes to be copied when it is posted, and uses one
 * variable for all of them. Only IBV_SEND_INLINE makes that copy.
 */
#include "gallery.h"

#define LENGTH 16

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[0], LENGTH, i);
		mink_write(end, end->slot[0], end->peer.slot[i], LENGTH,
			   fixed ? IBV_SEND_INLINE : 0);
	}
	mink_send(end, NULL, 0, IBV_SEND_SIGNALED);
	mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_receive(end, NULL, 0);
	mink_complete(end->recv_cq);
	for (int i = 0; i < ROUNDS; i++)
		mink_check(end->slot[i], LENGTH, i);
}
