// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client builds its next message in the buffer that it has just posted, as it could after
 * send() on a socket. The device may read the buffer at any time until the SEND completes.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_meet();
	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[0], SLOT, i);
		mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
		if (fixed)
			mink_complete(end->send_cq);
	}
	if (!fixed)
		for (int i = 0; i < ROUNDS; i++)
			mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), ROUNDS);
}
