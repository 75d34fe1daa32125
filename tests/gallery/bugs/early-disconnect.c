// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client posts its last message and disconnects, as it would close a socket. rdma_disconnect()
 * does not linger: it flushes whatever has not been sent.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end end;
	struct rdma_cm_id *id = mink_cm_resolve(&end);

	NEED(!rdma_connect(id, NULL));
	mink_cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
	mink_meet();
	mink_fill(end.slot[0], SLOT, 0);
	mink_send(&end, end.slot[0], SLOT, IBV_SEND_SIGNALED);
	if (fixed)
		mink_complete(end.send_cq);
	NEED(!rdma_disconnect(id));
}

void mink_server(bool fixed)
{
	struct mink_end end;
	struct rdma_cm_id *id = mink_cm_listen(&end);

	NEED(!rdma_accept(id, NULL));
	mink_cm_await(id->channel, RDMA_CM_EVENT_ESTABLISHED);
	mink_receive_messages(&end, 1);
}
