// SPDX-License-Identifier: GPL-2.0-or-later
#include <rdma/ib_cache.h>

#include "connect.h"
#include "loop.h"

#define PORT 1

static void mink_loop_notified(struct ib_cq *cq, void *context)
{
	struct mink_loop *loop = context;

	if (cq == loop->recv_cq)
		complete(&loop->recv_event);
}

static int create_cq(struct mink_loop *loop, struct ib_cq **cq, u32 entries)
{
	struct ib_cq_init_attr attr = { .cqe = entries };

	*cq = ib_create_cq(loop->device, mink_loop_notified, NULL, loop, &attr);
	return PTR_ERR_OR_ZERO(*cq);
}

static int create_srq(struct mink_loop *loop, u32 depth)
{
	struct ib_srq_init_attr attr = { .attr = { .max_wr = depth, .max_sge = 1 } };

	loop->srq = ib_create_srq(loop->pd, &attr);
	return PTR_ERR_OR_ZERO(loop->srq);
}

static int create_qp(struct mink_loop *loop, struct ib_qp **qp, const struct mink_loop_shape *shape)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.send_cq = loop->send_cq,
		.recv_cq = loop->recv_cq ?: loop->send_cq,
		.srq = loop->srq,
		.cap.max_send_wr = shape->send_depth,
		.cap.max_recv_wr = loop->srq ? 0 : shape->recv_depth,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.cap.max_inline_data = sizeof(u64),
	};

	*qp = ib_create_qp(loop->pd, &attr);
	loop->cap = attr.cap;
	return PTR_ERR_OR_ZERO(*qp);
}

int mink_loop_open_as(struct mink_loop *loop, u32 gid_index, const struct mink_loop_shape *shape)
{
	const struct ib_gid_attr *gid = rdma_get_gid_attr(loop->device, PORT, gid_index);
	int err;

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	init_completion(&loop->recv_event);
	loop->pd = ib_alloc_pd(loop->device, 0);
	err = PTR_ERR_OR_ZERO(loop->pd);
	err = err ?: create_cq(loop, &loop->send_cq, shape->send_cqes);
	if (!err && shape->recv_cqes)
		err = create_cq(loop, &loop->recv_cq, shape->recv_cqes);
	if (!err && shape->with_srq)
		err = create_srq(loop, shape->recv_depth);
	err = err ?: create_qp(loop, &loop->req, shape);
	err = err ?: create_qp(loop, &loop->resp, shape);
	err = err ?: mink_connect_qp(loop->req, loop->resp, gid, IB_ACCESS_REMOTE_WRITE);
	err = err ?: mink_connect_qp(loop->resp, loop->req, gid, IB_ACCESS_REMOTE_WRITE);
	rdma_put_gid_attr(gid);
	return err;
}

int mink_loop_open(struct mink_loop *loop, u32 gid_index, u32 recv_entries)
{
	const struct mink_loop_shape shape = {
		.send_depth = MINK_LOOP_DEPTH,
		.recv_depth = 8 * MINK_LOOP_DEPTH,
		.send_cqes = 2 * MINK_LOOP_DEPTH,
		.recv_cqes = recv_entries,
	};

	return mink_loop_open_as(loop, gid_index, &shape);
}

void mink_loop_close(struct mink_loop *loop)
{
	if (!IS_ERR_OR_NULL(loop->resp))
		ib_destroy_qp(loop->resp);
	if (!IS_ERR_OR_NULL(loop->req))
		ib_destroy_qp(loop->req);
	if (!IS_ERR_OR_NULL(loop->srq))
		ib_destroy_srq(loop->srq);
	if (!IS_ERR_OR_NULL(loop->recv_cq))
		ib_destroy_cq(loop->recv_cq);
	if (!IS_ERR_OR_NULL(loop->send_cq))
		ib_destroy_cq(loop->send_cq);
	if (!IS_ERR_OR_NULL(loop->pd))
		ib_dealloc_pd(loop->pd);
	*loop = (struct mink_loop){ .device = loop->device };
}

int mink_loop_expect(struct mink_loop *loop, struct ib_cq *cq, u64 id, enum ib_wc_status status,
		     struct ib_wc *wc)
{
	unsigned long deadline = jiffies + MINK_LOOP_PATIENCE;
	int polled;

	while (!(polled = ib_poll_cq(cq, 1, wc))) {
		if (time_after(jiffies, deadline))
			return mink_loop_fail(loop, "completion %llu never came", id);
		cond_resched();
	}
	if (polled < 0)
		return polled;
	if (wc->wr_id != id || wc->status != status)
		return mink_loop_fail(loop, "got completion %llu (%s) instead of %llu (%s)",
				      wc->wr_id, ib_wc_status_msg(wc->status), id,
				      ib_wc_status_msg(status));
	return 0;
}

int mink_loop_perform(struct mink_loop *loop, struct ib_qp *qp, struct ib_send_wr *wr,
		      enum ib_wc_status status)
{
	struct ib_wc wc;

	wr->send_flags |= IB_SEND_SIGNALED;
	return ib_post_send(qp, wr, NULL) ?:
		       mink_loop_expect(loop, loop->send_cq, wr->wr_id, status, &wc);
}
