// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Posting work requests to kernel QPs.
 *
 * All segments before a gather list lie in a WQE's first block, and a key context fills its second
 * block exactly. So only a gather list or inline data can cross a page boundary or the end of the
 * ring.
 */
#include "rdma.h"
#include "trace.h"

#define ON(service) BIT(MINK_QP_ST_##service)
#define CONNECTED (ON(RC) | ON(UC))
#define ANY_SERVICE (CONNECTED | ON(UD) | ON(QP1))

#define FAST_REG_MASK                                                                        \
	(MINK_UMR_MASK_LEN | MINK_UMR_MASK_PAGE_SIZE | MINK_UMR_MASK_START_ADDR |            \
	 MINK_UMR_MASK_EN_RINVAL | MINK_UMR_MASK_KEY | MINK_UMR_MASK_LR | MINK_UMR_MASK_LW | \
	 MINK_UMR_MASK_RR | MINK_UMR_MASK_RW | MINK_UMR_MASK_FREE)

/* A send WQE that is being written at the head of its queue. */
struct wqe {
	struct mink_qp *qp;
	struct mink_wqe_ctrl *ctrl;
	u32 units;
};

struct send_op {
	u16 services;
	u8 opcode;
	u8 completion;
	bool has_data;
	bool may_inline;
	int (*add_headers)(struct wqe *wqe, const struct ib_send_wr *wr);
};

static void *unit_address(const struct wqe *wqe, u32 unit)
{
	const struct mink_qp *qp = wqe->qp;
	u32 block = mink_ring_slot(qp->sq_head + unit / MINK_WQE_BLOCK_UNITS, qp->sq.size.log_size);

	return mink_buf_at(&qp->ring.buf, mink_wq_bytes(&qp->rq.size) + block * MINK_WQE_BLOCK +
						  unit % MINK_WQE_BLOCK_UNITS * MINK_WQE_UNIT);
}

/* Appends a zeroed segment to the WQE, and returns it. */
static void *add_segment(struct wqe *wqe, size_t bytes)
{
	void *segment = unit_address(wqe, wqe->units);

	wqe->units += bytes / MINK_WQE_UNIT;
	return memset(segment, 0, bytes);
}

static void set_data(struct mink_wqe_data *data, u64 addr, u32 length, u32 lkey)
{
	data->byte_count = cpu_to_be32(length);
	data->lkey = cpu_to_be32(lkey);
	data->addr = cpu_to_be64(addr);
}

static void add_remote(struct wqe *wqe, u64 addr, u32 rkey)
{
	struct mink_wqe_raddr *raddr = add_segment(wqe, sizeof(*raddr));

	raddr->addr = cpu_to_be64(addr);
	raddr->rkey = cpu_to_be32(rkey);
}

static int add_send(struct wqe *wqe, const struct ib_send_wr *wr)
{
	struct mink_wqe_av *av;

	if (wr->opcode == IB_WR_SEND_WITH_IMM)
		wqe->ctrl->imm = wr->ex.imm_data;
	else if (wr->opcode == IB_WR_SEND_WITH_INV)
		wqe->ctrl->imm = cpu_to_be32(wr->ex.invalidate_rkey);
	if (BIT(wqe->qp->service) & CONNECTED)
		return 0;

	av = add_segment(wqe, sizeof(*av));
	*av = to_mink_ah(ud_wr(wr)->ah)->av;
	av->qkey = cpu_to_be32(ud_wr(wr)->remote_qkey);
	av->dqpn = cpu_to_be32(MINK_AV_EXTENDED | ud_wr(wr)->remote_qpn);
	return 0;
}

static int add_rdma(struct wqe *wqe, const struct ib_send_wr *wr)
{
	if (wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		wqe->ctrl->imm = wr->ex.imm_data;
	add_remote(wqe, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
	return 0;
}

static int add_atomic(struct wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_atomic_wr *request = atomic_wr(wr);
	bool swaps = wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP;
	struct mink_wqe_atomic *atomic;

	if (!to_mink_dev(wqe->qp->ibqp.device)->has_atomics)
		return -EOPNOTSUPP;
	if (wr->num_sge != 1)
		return -EINVAL;

	add_remote(wqe, request->remote_addr, request->rkey);
	atomic = add_segment(wqe, sizeof(*atomic));
	atomic->swap_add = cpu_to_be64(swaps ? request->swap : request->compare_add);
	atomic->compare = cpu_to_be64(swaps ? request->compare_add : 0);
	return 0;
}

static int add_fast_reg(struct wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_reg_wr *request = reg_wr(wr);
	const struct mink_mr *mr = to_mink_mr(request->mr);
	u32 list_bytes = ALIGN(mr->page_count * sizeof(*mr->pages), MINK_WQE_BLOCK);
	bool has_atomics = to_mink_dev(mr->ibmr.device)->has_atomics;
	struct mink_wqe_umr *umr;
	void *mkc;

	if (!mr->page_count)
		return -EINVAL;

	wqe->ctrl->imm = cpu_to_be32(request->key);
	umr = add_segment(wqe, sizeof(*umr));
	umr->flags = MINK_UMR_CHECK_FREE;
	umr->octowords = cpu_to_be16(list_bytes / MINK_WQE_UNIT);
	umr->mask = cpu_to_be64(FAST_REG_MASK | (has_atomics ? MINK_UMR_MASK_A : 0));

	mkc = add_segment(wqe, MINK_MKC_BYTES);
	mink_mkc_set_access(mkc, request->access);
	mink_set(mkc, MINK_MKC_ACCESS_MODE, MINK_ACCESS_MODE_MTT);
	mink_set(mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(mkc, MINK_MKC_VARIANT, request->key);
	mink_set(mkc, MINK_MKC_REMOTE_INVALIDATE, 1);
	mink_set(mkc, MINK_MKC_START_ADDR, mr->ibmr.iova);
	mink_set(mkc, MINK_MKC_LEN, mr->ibmr.length);
	mink_set(mkc, MINK_MKC_OCTOWORDS, list_bytes / MINK_WQE_UNIT);
	mink_set(mkc, MINK_MKC_LOG_PAGE_SIZE, ilog2(mr->ibmr.page_size));

	set_data(add_segment(wqe, sizeof(struct mink_wqe_data)), mr->pages_dma, list_bytes,
		 wqe->qp->ibqp.pd->local_dma_lkey);
	return 0;
}

static int add_invalidate(struct wqe *wqe, const struct ib_send_wr *wr)
{
	struct mink_wqe_umr *umr = add_segment(wqe, sizeof(*umr));

	wqe->ctrl->imm = cpu_to_be32(wr->ex.invalidate_rkey);
	umr->flags = MINK_UMR_INLINE;
	umr->mask = cpu_to_be64(MINK_UMR_MASK_FREE);
	mink_set(add_segment(wqe, MINK_MKC_BYTES), MINK_MKC_FREE, 1);
	return 0;
}

#define OP(services, opcode, completion, has_data, may_inline, add_headers) \
	{ services, MINK_WQE_OP_##opcode, IB_WC_##completion, has_data, may_inline, add_headers }

static const struct send_op send_ops[] = {
	[IB_WR_SEND] = OP(ANY_SERVICE, SEND, SEND, true, true, add_send),
	[IB_WR_SEND_WITH_IMM] = OP(ANY_SERVICE, SEND_IMM, SEND, true, true, add_send),
	[IB_WR_SEND_WITH_INV] = OP(ON(RC), SEND_INVAL, SEND, true, true, add_send),
	[IB_WR_RDMA_WRITE] = OP(CONNECTED, RDMA_WRITE, RDMA_WRITE, true, true, add_rdma),
	[IB_WR_RDMA_WRITE_WITH_IMM] =
		OP(CONNECTED, RDMA_WRITE_IMM, RDMA_WRITE, true, true, add_rdma),
	[IB_WR_RDMA_READ] = OP(ON(RC), RDMA_READ, RDMA_READ, true, false, add_rdma),
	[IB_WR_ATOMIC_CMP_AND_SWP] = OP(ON(RC), ATOMIC_CS, COMP_SWAP, true, false, add_atomic),
	[IB_WR_ATOMIC_FETCH_AND_ADD] = OP(ON(RC), ATOMIC_FA, FETCH_ADD, true, false, add_atomic),
	[IB_WR_LOCAL_INV] = OP(CONNECTED, UMR, LOCAL_INV, false, false, add_invalidate),
	[IB_WR_REG_MR] = OP(CONNECTED, UMR, REG_MR, false, false, add_fast_reg),
};

/* With IB_SEND_INLINE, a kernel user's SGEs hold virtual addresses and not DMA addresses. */
static int add_inline(struct wqe *wqe, const struct ib_send_wr *wr)
{
	size_t offset = MINK_WQE_INLINE_HEADER;
	size_t total = 0;

	for (int i = 0; i < wr->num_sge; i++)
		total += wr->sg_list[i].length;
	if (total > wqe->qp->sq.size.max_inline)
		return -ENOMEM;
	if (!total)
		return 0;

	mink_store32(unit_address(wqe, wqe->units), MINK_WQE_INLINE | total);
	for (int i = 0; i < wr->num_sge; i++) {
		const u8 *from = (const u8 *)(uintptr_t)wr->sg_list[i].addr;
		const u8 *end = from + wr->sg_list[i].length;

		while (from < end) {
			size_t skip = offset % MINK_WQE_UNIT;
			size_t part = umin(end - from, MINK_WQE_UNIT - skip);

			memcpy(unit_address(wqe, wqe->units + offset / MINK_WQE_UNIT) + skip, from,
			       part);
			from += part;
			offset += part;
		}
	}
	wqe->units += mink_wqe_inline_units(total);
	return 0;
}

static int add_data(struct wqe *wqe, const struct send_op *op, const struct ib_send_wr *wr)
{
	if (op->has_data && (u32)wr->num_sge > wqe->qp->sq.size.max_sge)
		return -EINVAL;
	if (wr->send_flags & IB_SEND_INLINE)
		return op->may_inline ? add_inline(wqe, wr) : -EINVAL;
	if (!op->has_data)
		return 0;

	for (const struct ib_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++) {
		if (sge->length & MINK_WQE_INLINE)
			return -EINVAL;
		if (sge->length)
			set_data(unit_address(wqe, wqe->units++), sge->addr, sge->length,
				 sge->lkey);
	}
	return 0;
}

static bool is_full(const struct mink_wq *wq)
{
	/* Pairs with the release in mink_wq_retire(), which reads a slot before freeing it. */
	return wq->posted - smp_load_acquire(&wq->completed) >= wq->size.max_wr;
}

static void record_request(struct mink_wq *wq, u32 counter, u32 entries, u64 wr_id,
			   enum ib_wc_opcode opcode)
{
	wq->slots[mink_ring_slot(counter, wq->size.log_size)] =
		(struct mink_wq_slot){ wr_id, wq->posted + 1, counter + entries, opcode };
	/* Fill the slot before counting it. Pairs with mink_wq_is_outstanding(). */
	smp_store_release(&wq->posted, wq->posted + 1);
}

/*
 * A UMR gets the fence that the device asks for, so that a key does not change under earlier
 * work. WQEs after a UMR get the small fence, so that they see the changed key. But mlx5_ib leaves
 * the fence of an invalidation to its caller, so on a strict device we do too.
 */
static u8 control_flags(const struct mink_qp *qp, const struct send_op *op,
			const struct ib_send_wr *wr)
{
	bool unaided = wr->opcode == IB_WR_LOCAL_INV && to_mink_cq(qp->ibqp.send_cq)->is_strict;
	u8 flags = qp->next_fence;

	if (op->opcode == MINK_WQE_OP_UMR && !unaided)
		flags = to_mink_rdma(qp->ibqp.device)->umr_fence ?: flags;
	/* Strong ordering already includes the fence that the caller asks for. */
	if (wr->send_flags & IB_SEND_FENCE && flags != MINK_WQE_STRONG_ORDERING)
		flags = MINK_WQE_FENCE;

	if (qp->signal_all || wr->send_flags & IB_SEND_SIGNALED)
		flags |= MINK_WQE_SIGNALED;
	if (wr->send_flags & IB_SEND_SOLICITED)
		flags |= MINK_WQE_SOLICITED;
	return flags;
}

/* What the requests of one call have left behind so far. */
struct send_list {
	u64 doorbell; /* the value that tells the device of the last WQE, or 0 if there is none */
	u8 fence;
};

static int post_one_send(struct mink_qp *qp, const struct ib_send_wr *wr, struct send_list *list)
{
	struct wqe wqe = { .qp = qp };
	const struct send_op *op;
	int err;

	if ((u32)wr->opcode >= ARRAY_SIZE(send_ops) || READ_ONCE(qp->state) < IB_QPS_RTS)
		return -EINVAL;
	op = &send_ops[wr->opcode];
	if (!(op->services & BIT(qp->service)))
		return -EINVAL;
	if (is_full(&qp->sq))
		return -ENOMEM;

	wqe.ctrl = add_segment(&wqe, sizeof(*wqe.ctrl));
	err = op->add_headers(&wqe, wr);
	if (err)
		return err;
	err = add_data(&wqe, op, wr);
	if (err)
		return err;
	wqe.ctrl->index_opcode = cpu_to_be32(qp->sq_head << 8 | op->opcode);
	wqe.ctrl->qpn_units = cpu_to_be32(qp->object.id << 8 | wqe.units);
	wqe.ctrl->flags = control_flags(qp, op, wr);
	list->doorbell = mink_load64(wqe.ctrl);
	trace_mink_ib_post_send(qp, wr, wqe.ctrl->flags);

	record_request(&qp->sq, qp->sq_head, mink_wqe_blocks(wqe.units), wr->wr_id, op->completion);
	qp->sq_head += mink_wqe_blocks(wqe.units);
	/* As in mlx5_ib, the fence covers the rest of a UMR's list and the WQE after that. */
	if (op->opcode == MINK_WQE_OP_UMR)
		list->fence = MINK_WQE_SMALL_FENCE;
	qp->next_fence = list->fence;
	return 0;
}

static int mink_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			  const struct ib_send_wr **bad_wr)
{
	struct mink_qp *qp = to_mink_qp(ibqp);
	struct mink_wq_dbr *record = qp->record.record.cpu;
	struct send_list list = {};
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_send(qp, wr, &list);
		if (err)
			*bad_wr = wr;
	}
	if (list.doorbell) {
		/* Finish the WQEs first: the device may fetch them once the record counts them. */
		dma_wmb();
		WRITE_ONCE(record->send, cpu_to_be32(qp->sq_head));
		mink_ring_doorbell(to_mink_dev(ibqp->device), MINK_UAR_SEND, list.doorbell);
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	mink_flush_if_failed(ibqp->send_cq);
	return err;
}

/* Writes a receive's SGEs to a WQE that has room for `room` data segments. */
void mink_fill_scatter_list(struct mink_wqe_data *data, u32 room, const struct ib_recv_wr *wr)
{
	struct mink_wqe_data *end = data + room;

	for (const struct ib_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++)
		if (sge->length)
			set_data(data++, sge->addr, umin(sge->length, ~MINK_WQE_INLINE), sge->lkey);
	if (data < end)
		set_data(data, 0, 0, MINK_LKEY_END);
}

static int post_one_recv(struct mink_qp *qp, const struct ib_recv_wr *wr)
{
	const struct mink_wq_size *size = &qp->rq.size;
	u32 index = mink_ring_slot(qp->rq.posted, size->log_size);

	if (!size->max_wr || (u32)wr->num_sge > size->max_sge ||
	    READ_ONCE(qp->state) == IB_QPS_RESET)
		return -EINVAL;
	if (is_full(&qp->rq))
		return -ENOMEM;

	mink_fill_scatter_list(mink_buf_at(&qp->ring.buf, index << size->log_stride),
			       BIT(size->log_stride) / MINK_WQE_UNIT, wr);
	trace_mink_ib_post_recv(qp->ibqp.device, qp->object.id, wr, index);
	record_request(&qp->rq, index, 1, wr->wr_id, IB_WC_RECV);
	return 0;
}

static int mink_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	struct mink_qp *qp = to_mink_qp(ibqp);
	struct mink_wq_dbr *record = qp->record.record.cpu;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_recv(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	/* Finish the WQEs first: the device may fetch them once the record counts them. */
	dma_wmb();
	WRITE_ONCE(record->recv, cpu_to_be32((u16)qp->rq.posted));
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	mink_flush_if_failed(ibqp->recv_cq);
	return err;
}

const struct ib_device_ops mink_post_ops = {
	.post_send = mink_post_send,
	.post_recv = mink_post_recv,
};
