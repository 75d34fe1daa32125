// SPDX-License-Identifier: GPL-2.0-or-later
#include "gallery.h"
#include "tests/selftests/module/connect.h"

static void mink_gallery_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct mink_end *end = container_of(wc->wr_cqe, struct mink_end, cqe);

	end->status[end->completed++ % QUEUE_DEPTH] = wc->status;
}

static int open_end(struct mink_loop *loop, struct mink_end *end)
{
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap.max_send_wr = QUEUE_DEPTH,
		.cap.max_recv_wr = QUEUE_DEPTH,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
	};

	end->cqe.done = mink_gallery_done;
	end->cq = ib_alloc_cq(loop->device, NULL, 2 * QUEUE_DEPTH, 0, IB_POLL_DIRECT);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	end->mr = ib_alloc_mr(loop->pd, IB_MR_TYPE_MEM_REG, 1);
	if (IS_ERR(end->mr))
		return PTR_ERR(end->mr);
	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	end->qp = ib_create_qp(loop->pd, &attr);
	return PTR_ERR_OR_ZERO(end->qp);
}

static void close_end(struct mink_end *end)
{
	if (!IS_ERR_OR_NULL(end->qp))
		ib_destroy_qp(end->qp);
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	*end = (struct mink_end){};
}

int mink_reconnect(struct mink_loop *loop)
{
	int err;

	close_end(&loop->client);
	close_end(&loop->server);
	err = open_end(loop, &loop->client) ?: open_end(loop, &loop->server);
	err = err   ?:
		      mink_connect_qp(loop->client.qp, loop->server.qp, loop->gid,
				      IB_ACCESS_REMOTE_READ);
	return err   ?:
		       mink_connect_qp(loop->server.qp, loop->client.qp, loop->gid,
				       IB_ACCESS_REMOTE_READ);
}

int mink_open(struct mink_loop *loop)
{
	loop->slot =
		dma_alloc_coherent(loop->device->dma_device, ROUNDS * SLOT, &loop->dma, GFP_KERNEL);
	if (!loop->slot)
		return -ENOMEM;
	loop->pd = ib_alloc_pd(loop->device, 0);
	return PTR_ERR_OR_ZERO(loop->pd) ?: mink_reconnect(loop);
}

void mink_close(struct mink_loop *loop)
{
	close_end(&loop->client);
	close_end(&loop->server);
	if (!IS_ERR_OR_NULL(loop->pd))
		ib_dealloc_pd(loop->pd);
	if (loop->slot)
		dma_free_coherent(loop->device->dma_device, ROUNDS * SLOT, loop->slot, loop->dma);
}

static int post(struct mink_end *end, struct ib_send_wr *wr)
{
	wr->wr_cqe = &end->cqe;
	return ib_post_send(end->qp, wr, NULL);
}

int mink_post(struct mink_end *end, struct ib_send_wr *wr, u64 address, u32 lkey)
{
	struct ib_sge sge = { address, SLOT, lkey };
	int err;

	wr->sg_list = &sge;
	wr->num_sge = 1;
	err = post(end, wr);
	wr->sg_list = NULL;
	return err;
}

int mink_receive(struct mink_loop *loop, struct mink_end *end, int slot)
{
	struct ib_sge sge = { loop->dma + slot * SLOT, SLOT, loop->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &end->cqe, .sg_list = &sge, .num_sge = 1 };

	return ib_post_recv(end->qp, &wr, NULL);
}

int mink_read(struct mink_end *end, const struct ib_mr *to, const struct ib_mr *from)
{
	struct ib_rdma_wr wr = {
		.wr.opcode = IB_WR_RDMA_READ,
		.remote_addr = from->iova,
		.rkey = from->rkey,
	};

	return mink_post(end, &wr.wr, to->iova, to->lkey);
}

int mink_register(struct mink_loop *loop, struct mink_end *end, int slot)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = end->mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ,
	};
	struct scatterlist sg;

	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = loop->dma + slot * SLOT;
	sg_dma_len(&sg) = SLOT;
	if (ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		return -EINVAL;
	ib_update_fast_reg_key(end->mr, ib_inc_rkey(end->mr->rkey));
	wr.key = end->mr->rkey;
	return post(end, &wr.wr);
}

int mink_invalidate(struct mink_end *end, int flags)
{
	struct ib_send_wr wr = {
		.opcode = IB_WR_LOCAL_INV,
		.send_flags = flags,
		.ex.invalidate_rkey = end->mr->rkey,
	};

	return post(end, &wr);
}

int mink_next(struct mink_loop *loop, struct mink_end *end)
{
	unsigned long deadline = jiffies + loop->patience;

	while (end->taken == end->completed) {
		if (!ib_process_cq_direct(end->cq, 1) && time_after(jiffies, deadline))
			return mink_fail("waited in vain for a completion");
		cond_resched();
	}
	return end->status[end->taken++ % QUEUE_DEPTH];
}

int mink_complete(struct mink_loop *loop, struct mink_end *end)
{
	int status = mink_next(loop, end);

	return status > 0 ? mink_fail("a request failed: %s", ib_wc_status_msg(status)) : status;
}

static u8 message_byte(int offset, int message)
{
	return 1 + (offset + message) % 251;
}

void mink_fill(u8 *slot, int message)
{
	for (int i = 0; i < SLOT; i++)
		slot[i] = message_byte(i, message);
}

int mink_check(const u8 *slot, int message)
{
	for (int i = 0; i < SLOT; i++)
		if (slot[i] != message_byte(i, message))
			return mink_fail("byte %d of message %d is %#x instead of %#x", i, message,
					 slot[i], message_byte(i, message));
	return 0;
}
