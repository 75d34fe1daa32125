// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client writes data and then a flag, on which the server spins. The server has asked for
 * relaxed ordering to gain bandwidth, so the flag may reach its memory before the data.
 */
#include "gallery.h"

#define FLAGS ROUNDS /* the slot that holds them */

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	uint8_t set = 1;

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[i], SLOT, i);
		mink_meet();
		mink_write(end, end->slot[i], end->peer.slot[i], SLOT, 0);
		mink_write(end, &set, &end->peer.slot[FLAGS][i], 1,
			   IBV_SEND_INLINE | IBV_SEND_SIGNALED);
		mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	struct mink_options options = { .access = fixed ? 0 : IBV_ACCESS_RELAXED_ORDERING };
	struct mink_end *end = mink_start(&options);

	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		AWAIT(mink_peek(&end->slot[FLAGS][i]));
		mink_check(end->slot[i], SLOT, i);
	}
}
