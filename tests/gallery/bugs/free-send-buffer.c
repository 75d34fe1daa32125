// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client gives a buffer back to its pool as soon as it has posted it. Nobody takes it before
 * the SEND completes, but the pool keeps its links in free buffers, as malloc() does.
 */
#include "gallery.h"

static void *free_list;

static void pool_put(void *buffer)
{
	*(void **)buffer = free_list;
	free_list = buffer;
}

static void *pool_get(void)
{
	void *buffer = free_list;

	free_list = *(void **)buffer;
	return buffer;
}

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < SLOTS; i++)
		pool_put(end->slot[i]);
	mink_meet();
	for (int i = 0; i < ROUNDS; i++) {
		void *buffer = pool_get();

		mink_fill(buffer, SLOT, i);
		mink_send(end, buffer, SLOT, IBV_SEND_SIGNALED);
		if (!fixed)
			pool_put(buffer);
		mink_complete(end->send_cq);
		if (fixed)
			pool_put(buffer);
	}
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), ROUNDS);
}
