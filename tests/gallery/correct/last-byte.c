// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server spins on the last byte of a WRITE, and never polls a CQ. The specification does not
 * promise that this works, but a ConnectX does in a region without relaxed ordering, and perftest
 * and MPI libraries rely on it.
 */
#include "gallery.h"

void mink_client(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_fill(end->slot[i], SLOT, i);
		mink_meet();
		mink_write(end, end->slot[i], end->peer.slot[i], SLOT, 0);
	}
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	for (int i = 0; i < ROUNDS; i++) {
		mink_meet();
		AWAIT(mink_peek(&end->slot[i][SLOT - 1]));
		mink_check(end->slot[i], SLOT, i);
	}
}
