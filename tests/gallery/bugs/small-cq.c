// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client empties its CQ after each post, and so thinks that a few entries are enough. All
 * outstanding requests may complete at once, so a CQ needs room for them all.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_options options = { .cq_entries = fixed ? SLOTS : 7 };
	struct mink_end *end = mink_start(&options);
	int completed = 0;

	mink_meet();
	for (int i = 0; i < SLOTS; i++) {
		mink_fill(end->slot[i], SLOT, i);
		mink_send(end, end->slot[i], SLOT, IBV_SEND_SIGNALED);
		while (mink_poll(end->send_cq))
			completed++;
	}
	for (; completed < SLOTS; completed++)
		mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), SLOTS);
}
