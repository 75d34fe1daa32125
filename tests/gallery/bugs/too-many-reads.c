// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client sets max_rd_atomic to its own device's limit, though the server accepts only two READs
 * at a time. That works for as long as the server answers them as fast as they come.
 */
#include "gallery.h"

#define ACCEPTED 2

void mink_client(bool fixed)
{
	struct mink_end *end = mink_open(NULL);

	end->max_rd_atomic = fixed ? ACCEPTED : 16;
	mink_connect(end);
	for (int i = 0; i < SLOTS; i++)
		mink_read(end, end->slot[i], end->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
	for (int i = 0; i < SLOTS; i++) {
		mink_complete(end->send_cq);
		mink_check(end->slot[i], SLOT, i);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_open(NULL);

	for (int i = 0; i < SLOTS; i++)
		mink_fill(end->slot[i], SLOT, i);
	end->max_dest_rd_atomic = ACCEPTED;
	mink_connect(end);
}
