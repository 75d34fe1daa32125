// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each side connects to its own QP number in place of the peer's. That works for as long as two
 * machines with the same history hand out the same numbers.
 */
#include "gallery.h"

static struct mink_end *start(bool fixed)
{
	struct mink_end *end = mink_open(NULL);

	if (!fixed)
		end->peer.qp_num = end->qp->qp_num;
	mink_connect(end);
	return end;
}

void mink_client(bool fixed)
{
	struct mink_end *end = start(fixed);

	mink_meet();
	mink_fill(end->slot[0], SLOT, 0);
	mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
	mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	mink_receive_messages(start(fixed), 1);
}
