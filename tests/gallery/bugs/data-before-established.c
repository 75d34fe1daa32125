// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server's event loop sets up its session on RDMA_CM_EVENT_ESTABLISHED, and takes that to come
 * before any message. The event follows a packet on another QP, which the client's first SEND can
 * overtake.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end end;
	struct rdma_cm_id *id = mink_cm_resolve(&end);

	NEED(!rdma_connect(id, NULL));
	mink_cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
	mink_fill(end.slot[0], SLOT, 0);
	mink_send(&end, end.slot[0], SLOT, IBV_SEND_SIGNALED);
	mink_complete(end.send_cq);
}

void mink_server(bool fixed)
{
	struct mink_end end;
	struct rdma_cm_id *id = mink_cm_listen(&end);
	bool established = false;

	mink_receive(&end, end.slot[0], SLOT);
	NEED(!rdma_accept(id, NULL));
	AWAIT(mink_poll(end.recv_cq));
	if (fixed || mink_readable(id->channel->fd))
		established = mink_cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
	EXPECT(established, "a message came for a session that does not exist");
	mink_check(end.slot[0], SLOT, 0);
}
