// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client sends from a ring of buffers, and waits for a completion after every batch. The ring
 * is smaller than a batch, so it wraps onto buffers whose SENDs may not have begun.
 */
#include "gallery.h"

#define BATCH 8

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	int ring = fixed ? BATCH : BATCH / 2;

	mink_meet();
	for (int i = 0; i < SLOTS; i++) {
		bool last = i % BATCH == BATCH - 1;

		mink_fill(end->slot[i % ring], SLOT, i);
		mink_send(end, end->slot[i % ring], SLOT, last ? IBV_SEND_SIGNALED : 0);
		if (last)
			mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), SLOTS);
}
