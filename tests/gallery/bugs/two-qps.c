// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client writes data on one QP, and then announces it on another that it keeps for control
 * messages. Requests are ordered only within a QP.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *data = mink_start(NULL);
	struct mink_end *control = mink_open_another(data);

	mink_connect(control);
	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		mink_fill(data->slot[i], SLOT, i);
		mink_write(data, data->slot[i], data->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
		mink_send(fixed ? data : control, NULL, 0, IBV_SEND_SIGNALED);
		mink_complete(data->send_cq);
		mink_complete(data->send_cq);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *data = mink_start(NULL);
	struct mink_end *control = mink_open_another(data);

	mink_connect(control);
	for (int i = 0; i < ROUNDS; i++) {
		mink_receive(fixed ? data : control, NULL, 0);
		mink_meet();
		mink_complete(data->recv_cq);
		mink_check(data->slot[i], SLOT, i);
	}
}
