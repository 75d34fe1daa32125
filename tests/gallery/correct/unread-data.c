// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * As a benchmark does, the client changes a buffer that outstanding WRITEs still send from, and
 * lets READs land on each other. Those bytes are undefined, but nobody reads them. Only the last
 * message counts, and that is sent with care.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 1; i <= ROUNDS; i++) {
		mink_fill(end->slot[0], SLOT, i);
		mink_write(end, end->slot[0], end->peer.slot[0], SLOT, 0);
		mink_read(end, end->slot[1], end->peer.slot[0], SLOT,
			  i == ROUNDS ? IBV_SEND_SIGNALED : 0);
		mink_fill(end->slot[1], SLOT, i);
	}
	mink_complete(end->send_cq);

	mink_meet();
	mink_fill(end->slot[0], SLOT, 0);
	mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
	mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), 1);
}
