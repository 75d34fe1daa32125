// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client draws a ticket with a fetch-and-add, and uses it after a round trip over TCP, which is
 * far slower than RDMA. Nothing orders the two, so the result may not be there yet.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	uint64_t *ticket = (uint64_t *)end->slot[0];

	for (uint64_t i = 0; i < ROUNDS; i++) {
		mink_fetch_add(end, ticket, end->peer.slot[0], 1, IBV_SEND_SIGNALED);
		mink_tell(&i, sizeof(i));
		mink_hear(&i, sizeof(i));
		if (fixed)
			mink_complete(end->send_cq);
		EXPECT(*ticket == i, "drew ticket %lu instead of %lu", *ticket, i);
		if (!fixed)
			mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	uint64_t word;

	mink_start(NULL);
	for (int i = 0; i < ROUNDS; i++) {
		mink_hear(&word, sizeof(word));
		mink_tell(&word, sizeof(word));
	}
}
