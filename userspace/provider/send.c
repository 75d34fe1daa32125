// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ibv_post_send(). One doorbell covers all the work requests of a list that were accepted. */
#include "wqe.h"

MINK_INLINE int add_address(const struct mink_qp *qp, const struct mink_wqe *wqe,
			    const struct ibv_send_wr *wr)
{
	if (qp->verbs.qp.qp_type == IBV_QPT_UD)
		return mink_wqe_set_av(wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				       wr->wr.ud.remote_qkey);
	mink_wqe_set_srqn(wqe, wr->qp_type.xrc.remote_srqn);
	return 0;
}

/*
 * The UMR builders are not inlined, so they get a copy of `wqe`. If its own address escaped, the
 * compiler could not keep it in registers for the other opcodes.
 */
MINK_INLINE int add_umr(struct mink_qp *qp, struct mink_wqe *wqe, const struct ibv_send_wr *wr)
{
	struct mink_wqe copy = *wqe;
	int err = 0;

	if (wr->opcode == IBV_WR_BIND_MW)
		err = mink_wqe_add_bind(qp, &copy, wr->bind_mw.mw, wr->bind_mw.rkey,
					&wr->bind_mw.bind_info);
	else
		mink_wqe_add_invalidate(qp, &copy, wr->invalidate_rkey);
	*wqe = copy;
	return err;
}

MINK_INLINE int add_headers(struct mink_qp *qp, struct mink_wqe *wqe, const struct ibv_send_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		return 0;
	case IBV_WR_SEND_WITH_IMM:
		wqe->ctrl->imm = wr->imm_data;
		return 0;
	case IBV_WR_SEND_WITH_INV:
		wqe->ctrl->imm = htobe32(wr->invalidate_rkey);
		return 0;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		wqe->ctrl->imm = wr->imm_data;
		SWITCH_FALLTHROUGH;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_READ:
		mink_wqe_add_remote(wqe, wr->wr.rdma.remote_addr, wr->wr.rdma.rkey);
		return 0;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		mink_wqe_add_remote(wqe, wr->wr.atomic.remote_addr, wr->wr.atomic.rkey);
		mink_wqe_add_atomic(wqe, wr->wr.atomic.swap, wr->wr.atomic.compare_add);
		return 0;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		mink_wqe_add_remote(wqe, wr->wr.atomic.remote_addr, wr->wr.atomic.rkey);
		mink_wqe_add_atomic(wqe, wr->wr.atomic.compare_add, 0);
		return 0;
	case IBV_WR_BIND_MW:
	case IBV_WR_LOCAL_INV:
		return add_umr(qp, wqe, wr);
	default:
		/* FLUSH and ATOMIC WRITE have arguments that only ibv_wr_*() can carry. */
		return EINVAL;
	}
}

MINK_INLINE int add_payload(const struct mink_qp *qp, struct mink_wqe *wqe,
			    const struct ibv_send_wr *wr)
{
	enum mink_payload payload = mink_send_ops_by_opcode[wr->opcode].payload;
	struct mink_inline data;

	if (unlikely(payload == MINK_PAYLOAD_NONE))
		return 0;
	if (unlikely(wr->num_sge < 0))
		return EINVAL;
	if (!(wr->send_flags & IBV_SEND_INLINE))
		return mink_wqe_add_list(qp, wqe, payload, wr->sg_list, wr->num_sge);
	if (unlikely(payload != MINK_PAYLOAD_GATHER))
		return EINVAL;
	/* The limit on SGEs holds for inline pieces too, though only in this API. */
	if (unlikely((uint32_t)wr->num_sge > qp->sq.size.max_sge))
		return ENOMEM;

	data = mink_inline_begin(qp, wqe);
	for (int i = 0; i < wr->num_sge; i++)
		if (mink_inline_append(qp, &data, (const void *)(uintptr_t)wr->sg_list[i].addr,
				       wr->sg_list[i].length))
			return ENOMEM;
	mink_inline_end(wqe, &data);
	return 0;
}

MINK_INLINE int post_one(struct mink_qp *qp, const struct ibv_send_wr *wr,
			 const struct mink_wqe_ctrl **last)
{
	enum ibv_wr_opcode opcode = wr->opcode;
	struct mink_wqe wqe;
	int err;

	err = mink_wqe_begin(qp, &wqe, opcode, wr->wr_id, wr->send_flags);
	if (!err && mink_wqe_has_address(qp, opcode))
		err = add_address(qp, &wqe, wr);
	if (!err)
		err = add_headers(qp, &wqe, wr);
	if (!err)
		err = add_payload(qp, &wqe, wr);
	if (unlikely(err))
		return err;

	mink_wqe_end(qp, &wqe, opcode);
	*last = wqe.ctrl;
	return 0;
}

static int mink_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct mink_qp *qp = to_mink_qp(ibqp);
	const struct mink_wqe_ctrl *last = NULL;
	int err = 0;

	mink_lock(&qp->sq.lock);
	for (; wr; wr = wr->next) {
		err = post_one(qp, wr, &last);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	if (likely(last))
		mink_sq_ring(qp, last);
	mink_unlock(&qp->sq.lock);
	return err;
}

/* ibv_bind_mw() is for type 1 windows, whose new rkey the provider chooses. */
static int mink_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct ibv_send_wr *bad_wr, wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	int err = mink_post_send(ibqp, &wr, &bad_wr);

	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}

const struct verbs_context_ops mink_send_ops = {
	.post_send = mink_post_send,
	.bind_mw = mink_bind_mw,
};
