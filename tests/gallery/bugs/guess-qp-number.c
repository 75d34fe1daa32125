// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each side makes two QPs, and takes the number of the peer's second to follow that of its first.
 * Nothing says that QP numbers are consecutive.
 */
#include "gallery.h"

static struct mink_end *start_second(bool fixed)
{
	struct mink_end *first = mink_open(NULL);
	struct mink_end *second = mink_open_another(first);

	if (!fixed)
		second->peer.qp_num = first->peer.qp_num + 1;
	mink_connect(second);
	return second;
}

void mink_client(bool fixed)
{
	struct mink_end *end = start_second(fixed);

	mink_meet();
	mink_fill(end->slot[0], SLOT, 0);
	mink_send(end, end->slot[0], SLOT, IBV_SEND_SIGNALED);
	mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	mink_receive_messages(start_second(fixed), 1);
}
