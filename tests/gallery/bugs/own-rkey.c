// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client reads from the server with the rkey of its own region. That works for as long as two
 * machines with the same history hand out the same keys.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	if (!fixed)
		end->peer.rkey = end->mr->rkey;
	mink_meet();
	mink_read(end, end->slot[0], end->peer.slot[0], SLOT, IBV_SEND_SIGNALED);
	mink_complete(end->send_cq);
	mink_check(end->slot[0], SLOT, 0);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_fill(end->slot[0], SLOT, 0);
	mink_meet();
}
