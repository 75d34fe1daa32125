// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The client is killed while it and the server have work outstanding in its memory, in one region
 * that is older than its QP and one that is newer.
 */
#include <signal.h>
#include <sys/wait.h>

#include "gallery.h"

static void work(void)
{
	struct mink_end *end = mink_start(NULL);
	struct ibv_mr *regions[] = { mink_register(end->pd, 0), end->mr };

	mink_meet();
	for (int i = 0; i < SLOTS / 2; i++) {
		end->mr = regions[i % 2];
		end->slot = end->mr->addr;
		mink_receive(end, end->slot[i], SLOT);
		mink_write(end, end->slot[SLOTS - 1], end->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
		mink_read(end, end->slot[SLOTS - 2], end->peer.slot[i], SLOT, IBV_SEND_SIGNALED);
	}
	raise(SIGKILL);
}

void mink_client(bool fixed)
{
	pid_t worker = fork();
	int status;

	if (!worker)
		work();
	NEED(worker > 0 && waitpid(worker, &status, 0) == worker);
	EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the worker was not killed");
	_exit(0);
}

void mink_server(bool fixed)
{
	struct mink_end *end = mink_start(NULL);

	mink_meet();
	for (int i = 0; i < SLOTS; i++)
		mink_send(end, end->slot[SLOTS - 1], SLOT, IBV_SEND_SIGNALED);
	mink_outlive_peer();
}
