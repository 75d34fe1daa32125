// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The handshake keeps the QP number in 16 bits, like the LID beside it. QP numbers have 24 bits,
 * though a freshly booted machine hands out small ones.
 */
#include "gallery.h"

static struct mink_end *start(bool fixed)
{
	struct mink_end *end = mink_open(NULL);

	if (!fixed)
		end->peer.qp_num = (uint16_t)end->peer.qp_num;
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
