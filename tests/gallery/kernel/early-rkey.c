// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server posts a fast registration, and gives the client the rkey by another way than that QP.
 * Only later requests of the same QP are sure to find the key valid before the registration
 * completes.
 */
#include "gallery.h"

int mink_early_rkey(struct mink_loop *loop, bool fixed)
{
	struct mink_end *client = &loop->client, *server = &loop->server;
	int err;

	err = mink_register(loop, client, 1) ?: mink_complete(loop, client);
	for (int i = 0; !err && i < ROUNDS; i++) {
		mink_fill(loop->slot[0], i);
		err = mink_register(loop, server, 0);
		if (fixed)
			err = err ?: mink_complete(loop, server);
		err = err ?: mink_read(client, client->mr, server->mr);
		err = err ?: mink_complete(loop, client);
		if (!fixed)
			err = err ?: mink_complete(loop, server);
		err = err ?: mink_check(loop->slot[1], i);
		err = err ?: mink_invalidate(server, 0);
		err = err ?: mink_complete(loop, server);
	}
	return err;
}
