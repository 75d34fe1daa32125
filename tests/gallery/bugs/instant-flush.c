// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server moves its QP to the error state, polls until the CQ is empty, and takes all its
 * buffers to be back. The flushed completions may come long after ibv_modify_qp() has returned.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	mink_start(NULL);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);
	struct ibv_wc wc;
	int posted;

	for (posted = 0; posted < SLOTS; posted++)
		mink_receive(end, end->slot[posted], SLOT);
	mink_move_to_error(end);
	if (fixed)
		for (; posted; posted--)
			mink_next(end->recv_cq);
	else
		while (ibv_poll_cq(end->recv_cq, 1, &wc) > 0)
			posted--;
	EXPECT(!posted, "%d receive buffers have leaked", posted);
}
