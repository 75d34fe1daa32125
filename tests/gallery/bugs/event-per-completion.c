// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server takes one completion for each event. An event stands for any number of completions,
 * and arming the CQ need not raise another for those that are already there.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++)
		mink_fill(end->slot[i], SLOT, i);
	mink_meet();
	for (int i = 0; i < ROUNDS; i++)
		mink_send(end, end->slot[i], SLOT, i == ROUNDS - 1 ? IBV_SEND_SIGNALED : 0);
	mink_complete(end->send_cq);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(&(struct mink_options){ .events = true });

	for (int i = 0; i < ROUNDS; i++)
		mink_receive(end, end->slot[i], SLOT);
	mink_arm(end->recv_cq);
	mink_meet();
	for (int i = 0; i < ROUNDS;) {
		mink_await_event(end);
		mink_arm(end->recv_cq);
		while (mink_poll(end->recv_cq)) {
			mink_check(end->slot[i], SLOT, i);
			i++;
			if (!fixed)
				break;
		}
	}
}
