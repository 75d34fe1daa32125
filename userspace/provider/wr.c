// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * ibv_wr_*(), which posts a batch of work requests as one transaction.
 *
 * After the first error every later call does nothing, and ibv_wr_complete() returns that error.
 * The device sees no WQE before ibv_wr_complete(), so undoing a batch only takes restoring the
 * queue's counters.
 */
#include "wqe.h"

#define from_qp_ex(p) container_of(p, struct mink_qp, verbs.qp_ex)

static void mink_wr_start(struct ibv_qp_ex *ibqp)
{
	struct mink_qp *qp = from_qp_ex(ibqp);

	mink_lock(&qp->sq.lock);
	qp->batch = (struct mink_batch){
		.posted = qp->sq.posted,
		.head = qp->sq_head,
		.next_fence = qp->next_fence,
	};
}

static void mink_wr_abort(struct ibv_qp_ex *ibqp)
{
	struct mink_qp *qp = from_qp_ex(ibqp);

	qp->sq.posted = qp->batch.posted;
	qp->sq_head = qp->batch.head;
	qp->next_fence = qp->batch.next_fence;
	mink_unlock(&qp->sq.lock);
}

/* Ends the latest WQE, after which no setter can add to it. Returns the batch's error. */
MINK_INLINE int close_wqe(struct mink_qp *qp)
{
	struct mink_batch *batch = &qp->batch;

	if (unlikely(batch->err))
		return batch->err;
	if (unlikely(batch->lacks_address))
		return EINVAL;
	if (batch->wqe.ctrl)
		mink_wqe_end(qp, &batch->wqe, batch->opcode);
	return 0;
}

static int mink_wr_complete(struct ibv_qp_ex *ibqp)
{
	struct mink_qp *qp = from_qp_ex(ibqp);
	int err = close_wqe(qp);

	if (unlikely(err)) {
		mink_wr_abort(ibqp);
		return err;
	}
	if (likely(qp->batch.wqe.ctrl))
		mink_sq_ring(qp, qp->batch.wqe.ctrl);
	mink_unlock(&qp->sq.lock);
	return 0;
}

/* Returns the new WQE, or NULL if the batch has failed. */
MINK_INLINE struct mink_wqe *open_wqe(struct ibv_qp_ex *ibqp, enum ibv_wr_opcode opcode)
{
	struct mink_qp *qp = from_qp_ex(ibqp);
	struct mink_batch *batch = &qp->batch;
	int err;

	err = close_wqe(qp);
	if (!err)
		err = mink_wqe_begin(qp, &batch->wqe, opcode, ibqp->wr_id, ibqp->wr_flags);
	if (unlikely(err)) {
		batch->err = err;
		return NULL;
	}
	batch->opcode = opcode;
	batch->payload = mink_send_ops_by_opcode[opcode].payload;
	batch->lacks_address = mink_wqe_has_address(qp, opcode);
	return &batch->wqe;
}

MINK_INLINE struct mink_wqe *open_remote(struct ibv_qp_ex *ibqp, enum ibv_wr_opcode opcode,
					 uint32_t rkey, uint64_t addr)
{
	struct mink_wqe *wqe = open_wqe(ibqp, opcode);

	if (wqe)
		mink_wqe_add_remote(wqe, addr, rkey);
	return wqe;
}

MINK_INLINE void set_immediate(const struct mink_wqe *wqe, __be32 value)
{
	if (wqe)
		wqe->ctrl->imm = value;
}

static void mink_wr_send(struct ibv_qp_ex *ibqp)
{
	open_wqe(ibqp, IBV_WR_SEND);
}

static void mink_wr_send_imm(struct ibv_qp_ex *ibqp, __be32 imm)
{
	set_immediate(open_wqe(ibqp, IBV_WR_SEND_WITH_IMM), imm);
}

static void mink_wr_send_inv(struct ibv_qp_ex *ibqp, uint32_t rkey)
{
	set_immediate(open_wqe(ibqp, IBV_WR_SEND_WITH_INV), htobe32(rkey));
}

static void mink_wr_rdma_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr)
{
	open_remote(ibqp, IBV_WR_RDMA_WRITE, rkey, addr);
}

static void mink_wr_rdma_write_imm(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr, __be32 imm)
{
	set_immediate(open_remote(ibqp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, addr), imm);
}

static void mink_wr_rdma_read(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr)
{
	open_remote(ibqp, IBV_WR_RDMA_READ, rkey, addr);
}

static void mink_wr_atomic_cmp_swp(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr,
				   uint64_t compare, uint64_t swap)
{
	struct mink_wqe *wqe = open_remote(ibqp, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, addr);

	if (wqe)
		mink_wqe_add_atomic(wqe, swap, compare);
}

static void mink_wr_atomic_fetch_add(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr,
				     uint64_t add)
{
	struct mink_wqe *wqe = open_remote(ibqp, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, addr);

	if (wqe)
		mink_wqe_add_atomic(wqe, add, 0);
}

static void mink_wr_atomic_write(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr,
				 const void *value)
{
	struct mink_wqe *wqe = open_remote(ibqp, IBV_WR_ATOMIC_WRITE, rkey, addr);
	struct mink_wqe_atomic_write *segment;

	if (!wqe)
		return;
	segment = memset(mink_wqe_add(wqe, sizeof(*segment)), 0, sizeof(*segment));
	memcpy(segment->data, value, sizeof(segment->data));
}

static_assert((int)IBV_FLUSH_GLOBAL == MINK_EXT_FLUSH_GLOBAL &&
		      (int)IBV_FLUSH_PERSISTENT == MINK_EXT_FLUSH_PERSISTENT &&
		      (int)IBV_FLUSH_RANGE == MINK_EXT_FLUSH_RANGE &&
		      (int)IBV_FLUSH_MR == MINK_EXT_FLUSH_REGION,
	      "verbs and the device both take these from the wire format");

/* Only the arguments' form is checked here. The responder decides if it supports a placement. */
static void mink_wr_flush(struct ibv_qp_ex *ibqp, uint32_t rkey, uint64_t addr, size_t length,
			  uint8_t placement, uint8_t level)
{
	struct mink_wqe *wqe = open_remote(ibqp, IBV_WR_FLUSH, rkey, addr);
	struct mink_wqe_flush *segment;

	if (!wqe)
		return;
	if (!placement || placement & ~(IBV_FLUSH_GLOBAL | IBV_FLUSH_PERSISTENT) ||
	    level > IBV_FLUSH_MR || length > UINT32_MAX) {
		from_qp_ex(ibqp)->batch.err = EINVAL;
		return;
	}
	segment = mink_wqe_add(wqe, sizeof(*segment));
	*segment = (struct mink_wqe_flush){ htobe32(length), placement, level };
}

static void mink_wr_bind_mw(struct ibv_qp_ex *ibqp, struct ibv_mw *mw, uint32_t rkey,
			    const struct ibv_mw_bind_info *info)
{
	struct mink_wqe *wqe = open_wqe(ibqp, IBV_WR_BIND_MW);
	struct mink_qp *qp = from_qp_ex(ibqp);

	if (wqe)
		qp->batch.err = mink_wqe_add_bind(qp, wqe, mw, rkey, info);
}

static void mink_wr_local_inv(struct ibv_qp_ex *ibqp, uint32_t rkey)
{
	struct mink_wqe *wqe = open_wqe(ibqp, IBV_WR_LOCAL_INV);

	if (wqe)
		mink_wqe_add_invalidate(from_qp_ex(ibqp), wqe, rkey);
}

/*
 * Returns the kind of data that the latest WQE needs, and marks it as given, since a WQE takes only
 * one data setter. Fails the batch if that kind is below `least`.
 */
MINK_INLINE enum mink_payload claim_payload(struct mink_batch *batch, enum mink_payload least)
{
	enum mink_payload payload = batch->payload;

	if (unlikely(batch->err || payload < least)) {
		batch->err = batch->err ?: EINVAL;
		return MINK_PAYLOAD_NONE;
	}
	batch->payload = MINK_PAYLOAD_NONE;
	return payload;
}

MINK_INLINE void set_list(struct mink_qp *qp, const struct ibv_sge *list, size_t count)
{
	enum mink_payload payload = claim_payload(&qp->batch, MINK_PAYLOAD_RESULT);

	if (payload)
		qp->batch.err = mink_wqe_add_list(qp, &qp->batch.wqe, payload, list, count);
}

static void mink_wr_set_sge_list(struct ibv_qp_ex *ibqp, size_t count, const struct ibv_sge *list)
{
	set_list(from_qp_ex(ibqp), list, count);
}

static void mink_wr_set_sge(struct ibv_qp_ex *ibqp, uint32_t lkey, uint64_t addr, uint32_t length)
{
	set_list(from_qp_ex(ibqp), &(struct ibv_sge){ addr, length, lkey }, 1);
}

MINK_INLINE void set_inline(struct mink_qp *qp, const struct ibv_data_buf *list, size_t count)
{
	struct mink_inline data;

	if (!claim_payload(&qp->batch, MINK_PAYLOAD_GATHER))
		return;
	data = mink_inline_begin(qp, &qp->batch.wqe);
	for (size_t i = 0; i < count; i++) {
		if (mink_inline_append(qp, &data, list[i].addr, list[i].length)) {
			qp->batch.err = ENOMEM;
			return;
		}
	}
	mink_inline_end(&qp->batch.wqe, &data);
}

static void mink_wr_set_inline_data_list(struct ibv_qp_ex *ibqp, size_t count,
					 const struct ibv_data_buf *list)
{
	set_inline(from_qp_ex(ibqp), list, count);
}

static void mink_wr_set_inline_data(struct ibv_qp_ex *ibqp, void *addr, size_t length)
{
	set_inline(from_qp_ex(ibqp), &(struct ibv_data_buf){ addr, length }, 1);
}

/*
 * Returns whether the latest WQE needs an address, and marks it as given. Fails the batch if the QP
 * is not of the type that the setter is for.
 */
MINK_INLINE bool claim_address(struct mink_qp *qp, enum ibv_qp_type type)
{
	struct mink_batch *batch = &qp->batch;

	if (unlikely(qp->verbs.qp.qp_type != type))
		batch->err = batch->err ?: EINVAL;
	if (unlikely(batch->err || !batch->lacks_address))
		return false;
	batch->lacks_address = false;
	return true;
}

static void mink_wr_set_ud_addr(struct ibv_qp_ex *ibqp, struct ibv_ah *ah, uint32_t qpn,
				uint32_t qkey)
{
	struct mink_qp *qp = from_qp_ex(ibqp);

	if (claim_address(qp, IBV_QPT_UD))
		qp->batch.err = mink_wqe_set_av(&qp->batch.wqe, ah, qpn, qkey);
}

static void mink_wr_set_xrc_srqn(struct ibv_qp_ex *ibqp, uint32_t srqn)
{
	struct mink_qp *qp = from_qp_ex(ibqp);

	if (claim_address(qp, IBV_QPT_XRC_SEND))
		mink_wqe_set_srqn(&qp->batch.wqe, srqn);
}

void mink_qp_set_wr_ops(struct mink_qp *qp)
{
	struct ibv_qp_ex *ibqp = &qp->verbs.qp_ex;

	qp->verbs.comp_mask |= VERBS_QP_EX;
	ibqp->wr_start = mink_wr_start;
	ibqp->wr_complete = mink_wr_complete;
	ibqp->wr_abort = mink_wr_abort;
	ibqp->wr_send = mink_wr_send;
	ibqp->wr_send_imm = mink_wr_send_imm;
	ibqp->wr_send_inv = mink_wr_send_inv;
	ibqp->wr_rdma_write = mink_wr_rdma_write;
	ibqp->wr_rdma_write_imm = mink_wr_rdma_write_imm;
	ibqp->wr_rdma_read = mink_wr_rdma_read;
	ibqp->wr_atomic_cmp_swp = mink_wr_atomic_cmp_swp;
	ibqp->wr_atomic_fetch_add = mink_wr_atomic_fetch_add;
	ibqp->wr_atomic_write = mink_wr_atomic_write;
	ibqp->wr_flush = mink_wr_flush;
	ibqp->wr_bind_mw = mink_wr_bind_mw;
	ibqp->wr_local_inv = mink_wr_local_inv;
	ibqp->wr_set_sge = mink_wr_set_sge;
	ibqp->wr_set_sge_list = mink_wr_set_sge_list;
	ibqp->wr_set_inline_data = mink_wr_set_inline_data;
	ibqp->wr_set_inline_data_list = mink_wr_set_inline_data_list;
	ibqp->wr_set_ud_addr = mink_wr_set_ud_addr;
	ibqp->wr_set_xrc_srqn = mink_wr_set_xrc_srqn;
}
