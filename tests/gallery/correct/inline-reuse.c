// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client sends from a buffer on its stack that it never registered, and overwrites it at once.
 * Inline data is copied before ibv_post_send() returns, and its lkey is ignored.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	uint8_t message[MAX_INLINE];

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(message, sizeof(message), i);
		mink_send(end, message, sizeof(message), IBV_SEND_INLINE | IBV_SEND_SIGNALED);
	}
	for (int i = 0; i < ROUNDS; i++)
		mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(end, end->slot[i], MAX_INLINE);
		mink_complete(end->recv_cq);
		mink_check(end->slot[i], MAX_INLINE, i);
	}
}
