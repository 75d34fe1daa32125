// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client sleeps for a thousand times a READ's usual latency, and then uses the data. Only the
 * completion says that the data is there.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_meet();
	for (int i = 0; i < ROUNDS; i++) {
		mink_read(end, end->slot[i], end->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
		if (fixed)
			mink_complete(end->send_cq);
		else
			usleep(2000);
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
