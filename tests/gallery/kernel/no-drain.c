// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The server moves its QP to the error state, handles the completions that are there, and goes on
 * to free its requests. ib_drain_rq() also waits for those that are still to be flushed.
 */
#include "gallery.h"

int mink_no_drain(struct mink_loop *loop, bool fixed)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct mink_end *server = &loop->server;
	int err = 0;

	for (int i = 0; !err && i < ROUNDS; i++)
		err = mink_receive(loop, server, i);
	if (err)
		return err;
	if (fixed) {
		ib_drain_rq(server->qp);
	} else {
		err = ib_modify_qp(server->qp, &attr, IB_QP_STATE);
		ib_process_cq_direct(server->cq, -1);
	}
	if (!err && server->completed != ROUNDS)
		return mink_fail("only %u of %d receives are back", server->completed, ROUNDS);
	return err;
}
