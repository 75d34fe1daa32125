// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Provokes the errors that $ERRORS names, between two nodes, with the gallery's library. Each node
 * prints every error's name with its own QP number and rkey. It succeeds if all of them happen.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gallery.h"

#define READS 16

static const char *error;

static bool is(const char *name)
{
	return !strcmp(error, name);
}

static struct mink_end *open_end(void)
{
	struct mink_end *end = mink_open(NULL);

	end->timeout = 14;
	printf("%s 0x%x 0x%x\n", error, end->qp->qp_num, end->mr->rkey);
	fflush(stdout);
	return end;
}

/* Posts the READs with one call. They are short, so each is answered in next to no time. */
static void read_at_once(struct mink_end *end)
{
	struct ibv_sge sge = { (uintptr_t)end->slot, 4 * SLOT, end->mr->lkey };
	struct ibv_send_wr wrs[READS], *bad;

	for (int i = 0; i < READS; i++)
		wrs[i] = (struct ibv_send_wr){
			.next = i + 1 < READS ? &wrs[i + 1] : NULL,
			.sg_list = &sge,
			.num_sge = 1,
			.opcode = IBV_WR_RDMA_READ,
			.wr.rdma = { (uintptr_t)end->peer.slot, end->peer.rkey },
		};
	NEED(!ibv_post_send(end->qp, wrs, &bad));
}

static void request(void)
{
	struct mink_end *end = open_end();

	end->sq_psn = is("psn") ? 0x55 : 0;
	mink_connect(end);
	mink_meet();
	if (is("fault"))
		NEED(!system("mink-fault drop"));
	if (is("range"))
		mink_write(end, end->slot, end->peer.slot[SLOTS - 1], SLOT + 904, 0);
	else if (is("reads"))
		read_at_once(end);
	else
		mink_send(end, end->slot, 3000, 0);
	EXPECT(mink_next(end->send_cq).status, "%s: no error", error);
	if (is("fault"))
		NEED(!system("mink-fault clear"));
}

static void respond(void)
{
	struct mink_end *end = open_end();

	if (is("gid"))
		NEED(!ibv_query_gid(end->pd->context, 1, mink_gid_index, &end->peer.gid));
	end->peer.qp_num += is("stray") * 0x100;
	end->max_dest_rd_atomic = READS / 2;
	end->last_state = is("init") ? IBV_QPS_INIT : IBV_QPS_RTS;
	mink_connect(end);
	if (is("gone"))
		NEED(!ibv_destroy_qp(end->qp));
	else if (!is("rnr"))
		mink_receive(end, end->slot, is("short") ? 2500 : SLOT);
	mink_meet();
}

static void for_each_error(void (*play)(void))
{
	for (char *list = strdupa(getenv("ERRORS")); (error = strsep(&list, " ")); mink_meet())
		play();
}

void mink_client(bool fixed)
{
	for_each_error(request);
}

void mink_server(bool fixed)
{
	for_each_error(respond);
}
