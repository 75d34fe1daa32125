// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client registers each message, posts it, and deregisters it at once. The device needs the
 * region until the SEND completes.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_meet();
	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[i], SLOT, i);
		NEED(end->mr = ibv_reg_mr(end->pd, end->slot[i], SLOT, 0));
		mink_send(end, end->slot[i], SLOT, IBV_SEND_SIGNALED);
		if (fixed)
			mink_complete(end->send_cq);
		NEED(!ibv_dereg_mr(end->mr));
		if (!fixed)
			mink_complete(end->send_cq);
	}
}

void mink_server(bool fixed)
{
	mink_receive_messages(mink_start(NULL), ROUNDS);
}
