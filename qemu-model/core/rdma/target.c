// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a QP's incoming messages land: its own receive queue, an SRQ or an XRC SRQ. */
#include "core/queue/eq.h"
#include "core/rdma/qp.h"

bool mink_target_find(struct mink_function *fn, struct mink_qp *qp, u32 srqn,
		      struct mink_target *target)
{
	target->srq = qp->srq;
	target->rq = qp->has_rq ? &qp->rq : NULL;
	target->binding = qp->recv_binding;
	target->access_ctx = qp->rq.access_ctx;
	if (qp->transport == MINK_XRC) {
		target->srq = mink_find(fn, MINK_OBJ_XRC_SRQ, srqn);
		if (!target->srq || target->srq->xrcd != qp->xrcd)
			return false;
		target->binding = target->srq->binding;
		target->binding.number = qp->obj.id;
		target->binding.fault_qp = mink_qp_for_faults(qp);
		target->access_ctx.pd = target->srq->rq.access_ctx.pd;
	}
	if (mink_xrq_of(target->srq))
		target->binding.cq = target->srq->binding.cq;
	if (target->srq)
		target->rq = &target->srq->rq;
	target->receive_ctx = (target->rq ? target->rq : &qp->rq)->access_ctx;
	target->binding.posted = target->access_ctx.posted = target->receive_ctx.posted =
		&qp->late.arrivals.posted;
	return true;
}

bool mink_target_receive(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_target *target, struct mink_receive *wqe)
{
	struct mink_responder *resp = &qp->resp;

	if (resp->holds_receive) {
		mink_rq_fetch(fn, target->rq, resp->receive, wqe);
		return true;
	}
	if (target->srq ? !mink_srq_take(fn, target->srq, wqe) :
			  !target->rq || !mink_rq_take(fn, target->rq, wqe))
		return false;
	if (resp->tagged.event == MINK_TM_UNEXPECTED)
		mink_xrq_of(target->srq)->hw_phase++;
	resp->holds_receive = true;
	resp->receive = wqe->index;
	return true;
}

struct mink_cqe mink_receive_cqe(const struct mink_packet *packet, u32 bytes)
{
	enum mink_cqe_opcode opcode = MINK_CQE_RESP_SEND;

	if (packet->flags & MINK_IS_WRITE)
		opcode = MINK_CQE_RESP_WR_IMM;
	else if (packet->flags & MINK_HAS_IMM)
		opcode = MINK_CQE_RESP_SEND_IMM;
	else if (packet->flags & MINK_HAS_IETH)
		opcode = MINK_CQE_RESP_SEND_INV;

	return (struct mink_cqe){
		.imm = __cpu_to_be32(packet->imm),
		.byte_count = __cpu_to_be32(bytes),
		.op_own = opcode << 4 | packet->solicited * MINK_CQE_SOLICITED,
	};
}

bool mink_target_complete(struct mink_function *fn, struct mink_qp *qp,
			  const struct mink_target *target, struct mink_cqe *cqe,
			  const void *payload)
{
	if (mink_cqe_is_error(cqe)) {
		mink_qp_count(fn, qp, MINK_Q_COUNTER_RESP_CQE_ERROR);
		if (cqe->syndrome == MINK_SYNDROME_WR_FLUSH_ERR)
			mink_qp_count(fn, qp, MINK_Q_COUNTER_RESP_CQE_FLUSH_ERROR);
		else if (cqe->syndrome == MINK_SYNDROME_LOCAL_LENGTH_ERR)
			mink_qp_count(fn, qp, MINK_Q_COUNTER_RESP_LOCAL_LENGTH_ERROR);
	} else if (qp->resp.tagged.event) {
		mink_cqe_set_tag(cqe, qp->resp.tagged.event, 0);
	}

	qp->resp.tagged.event = 0;
	qp->resp.holds_receive = false;
	mink_rq_label(fn, &target->binding, target->binding.number,
		      target->srq ? target->srq->obj.id : 0, qp->resp.receive, cqe);
	if (mink_cq_push(fn, &target->binding, cqe, payload))
		return true;
	mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);
	return false;
}
