// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server posts a local invalidate, and puts the buffer to another use without waiting for the
 * completion. Until then, a client that repeats an old READ can still see what is in it.
 */
#include "gallery.h"

static int serve_one(struct mink_loop *loop, bool fixed)
{
	struct mink_end *client = &loop->client, *server = &loop->server;
	int status, err;

	err = mink_register(loop, client, 1) ?: mink_complete(loop, client);
	err = err ?: mink_register(loop, server, 0) ?: mink_complete(loop, server);
	err = err ?: mink_invalidate(server, 0);
	if (fixed)
		err = err ?: mink_complete(loop, server);
	if (err)
		return err;
	mink_fill(loop->slot[0], 0);

	status = mink_read(client, client->mr, server->mr) ?: mink_next(loop, client);
	if (status < 0)
		return status;
	if (status != IB_WC_REM_ACCESS_ERR)
		return mink_fail("a READ with the old key was not refused: %s",
				 ib_wc_status_msg(status));
	return 0;
}

int mink_lazy_invalidate(struct mink_loop *loop, bool fixed)
{
	int err = 0;

	/* A refused READ breaks the connection. */
	for (int i = 0; !err && i < ROUNDS; i++)
		err = serve_one(loop, fixed) ?: mink_reconnect(loop);
	return err;
}
