// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client reads into a fast-registered region, and posts the local invalidate right behind the
 * READ. Without a fence, the key may be gone before the data comes.
 */
#include "gallery.h"

int mink_unfenced_invalidate(struct mink_loop *loop, bool fixed)
{
	struct mink_end *client = &loop->client, *server = &loop->server;
	int err;

	err = mink_register(loop, server, 0) ?: mink_complete(loop, server);
	for (int i = 0; !err && i < ROUNDS; i++) {
		mink_fill(loop->slot[0], i);
		err = mink_register(loop, client, 1);
		err = err ?: mink_read(client, client->mr, server->mr);
		err = err ?: mink_invalidate(client, fixed ? IB_SEND_FENCE : 0);
		for (int request = 0; request < 3; request++)
			err = err ?: mink_complete(loop, client);
		err = err ?: mink_check(loop->slot[1], i);
	}
	return err;
}
