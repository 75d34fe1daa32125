// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client exits with work outstanding, in one region that is older than its QP and one that is
 * newer. The kernel destroys what is left in an order of its own, so a region can go before the QP.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	struct ibv_mr *regions[] = { mink_register(end->pd, 0), end->mr };

	for (int i = 0; i < 2; i++) {
		end->mr = regions[i];
		end->slot = end->mr->addr;
		mink_receive(end, end->slot[0], SLOT);
		mink_read(end, end->slot[1], end->peer.slot[1], SLOT, IBV_SEND_SIGNALED);
		mink_write(end, end->slot[2], end->peer.slot[2], SLOT, IBV_SEND_SIGNALED);
		/* The server posts no receive, so this and all behind it stay outstanding. */
		mink_send(end, end->slot[3], SLOT, IBV_SEND_SIGNALED);
	}
	_exit(0);
}

void mink_server(bool fixed)
{
	mink_start(NULL);
	mink_outlive_peer();
}
