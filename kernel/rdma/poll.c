// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Polling, arming and purging kernel CQs. */
#include <linux/if_vlan.h>

#include "rdma.h"
#include "trace.h"

#define WC_STATUS_CASE(name, value, wc_status) \
	case value:                            \
		return IB_WC_##wc_status;

static enum ib_wc_status wc_status(u8 syndrome)
{
	switch (syndrome) {
		MINK_SYNDROMES(WC_STATUS_CASE)
	}
	return IB_WC_GENERAL_ERR;
}

static void read_error(const struct mink_cqe *cqe, struct ib_wc *wc)
{
	wc->status = wc_status(cqe->syndrome);
	wc->vendor_err = cqe->vendor_syndrome;
}

static void read_source(const struct mink_cqe *cqe, struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->flags_rqpn);
	u16 tag = be16_to_cpu(cqe->vlan);

	wc->src_qp = source & MINK_NUMBER_MASK;
	if (source & MINK_CQE_SRC_GRH) {
		wc->wc_flags |= IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE;
		if (source & MINK_CQE_SRC_IPV4)
			wc->network_hdr_type = RDMA_NETWORK_IPV4;
		else if (source & MINK_CQE_SRC_IPV6)
			wc->network_hdr_type = RDMA_NETWORK_IPV6;
		else
			wc->network_hdr_type = RDMA_NETWORK_ROCE_V1;
	}
	if (cqe->headers & MINK_CQE_HDR_VLAN) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = tag & VLAN_VID_MASK;
		wc->sl = tag >> VLAN_PRIO_SHIFT;
	}
}

static void read_responder_fields(const struct mink_cqe *cqe, enum mink_cqe_opcode opcode,
				  struct ib_wc *wc)
{
	if (opcode == MINK_CQE_RESP_WR_IMM)
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;

	if (opcode == MINK_CQE_RESP_WR_IMM || opcode == MINK_CQE_RESP_SEND_IMM) {
		wc->wc_flags = IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->imm;
	} else if (opcode == MINK_CQE_RESP_SEND_INV) {
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->imm);
	}
	read_source(cqe, wc);
}

static bool read_send(struct mink_cq *cq, struct mink_qp *qp, const struct mink_cqe *cqe,
		      struct ib_wc *wc)
{
	if (qp->ibqp.send_cq != &cq->ibcq || !mink_wq_is_outstanding(&qp->sq))
		return false;
	mink_wq_retire(&qp->sq, be16_to_cpu(cqe->wqe_counter), wc);
	if (wc->opcode == IB_WC_COMP_SWAP || wc->opcode == IB_WC_FETCH_ADD)
		wc->byte_len = sizeof(u64);
	return true;
}

static bool read_receive(struct mink_cq *cq, struct mink_qp *qp, const struct mink_cqe *cqe,
			 struct ib_wc *wc)
{
	if (qp->ibqp.recv_cq != &cq->ibcq)
		return false;
	if (qp->ibqp.srq) {
		wc->wr_id =
			mink_srq_complete(to_mink_srq(qp->ibqp.srq), be16_to_cpu(cqe->wqe_counter));
		wc->opcode = IB_WC_RECV;
		return true;
	}
	if (!mink_wq_is_outstanding(&qp->rq))
		return false;
	mink_wq_retire(&qp->rq, qp->rq.completed, wc);
	return true;
}

/* Returns false for a CQE that matches no outstanding work request of this CQ. */
static bool read_entry(struct mink_cq *cq, const struct mink_cqe *cqe, struct ib_wc *wc)
{
	struct mink_object *object = xa_load(&to_mink_dev(cq->ibcq.device)->qps, mink_cqe_qpn(cqe));
	struct mink_qp *qp = container_of(object, struct mink_qp, object);
	enum mink_cqe_opcode opcode = mink_cqe_opcode(cqe);
	bool is_send = mink_cqe_is_send(opcode);

	if (!object)
		return false;
	*wc = (struct ib_wc){
		.qp = &qp->ibqp,
		.byte_len = be32_to_cpu(cqe->byte_count),
		.port_num = MINK_PORT,
	};
	if (!(is_send ? read_send(cq, qp, cqe, wc) : read_receive(cq, qp, cqe, wc)))
		return false;

	if (opcode == MINK_CQE_REQ_ERR || opcode == MINK_CQE_RESP_ERR)
		read_error(cqe, wc);
	else if (!is_send)
		read_responder_fields(cqe, opcode, wc);
	trace_mink_ib_completion(cq, wc);
	return true;
}

static void poison_source(struct ib_wc *wc)
{
	wc->src_qp = MINK_POISON;
	wc->slid = MINK_POISON;
	wc->sl = MINK_POISON & U8_MAX;
	wc->dlid_path_bits = MINK_POISON & U8_MAX;
}

/* Spoils every field of a completion that verbs leaves undefined. */
static void poison(struct ib_wc *wc)
{
	bool received = wc->opcode & IB_WC_RECV;
	bool failed = wc->status != IB_WC_SUCCESS;
	enum ib_qp_type type = wc->qp->qp_type;
	bool has_source = received && !failed && (type == IB_QPT_UD || type == IB_QPT_GSI);
	bool has_length = received || wc->opcode == IB_WC_RDMA_READ ||
			  wc->opcode == IB_WC_COMP_SWAP || wc->opcode == IB_WC_FETCH_ADD;
	int valid = failed ? 0 : wc->wc_flags;

	if (failed) {
		wc->opcode = mink_poisoned_opcode(received);
		wc->wc_flags = MINK_POISON;
	}
	if (failed || !has_length)
		wc->byte_len = MINK_POISON;
	if (!(valid & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE)))
		wc->ex.invalidate_rkey = MINK_POISON;
	if (!(valid & IB_WC_WITH_VLAN))
		wc->vlan_id = MINK_POISON & U16_MAX;
	if (!(valid & IB_WC_WITH_NETWORK_HDR_TYPE))
		wc->network_hdr_type = MINK_POISON & U8_MAX;
	if (!has_source)
		poison_source(wc);
	if (!has_source || type != IB_QPT_GSI)
		wc->pkey_index = MINK_POISON & U16_MAX;
	/* The driver never reports a source MAC address, and only a switch has to report a port. */
	memset(wc->smac, MINK_POISON & U8_MAX, sizeof(wc->smac));
	wc->port_num = MINK_POISON;
}

static int mink_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	bool failed = mink_has_failed(to_mink_dev(ibcq->device));
	struct mink_cq *cq = to_mink_cq(ibcq);
	const struct mink_cqe *cqe = NULL;
	unsigned long flags;
	int polled = 0;
	u32 first;

	spin_lock_irqsave(&cq->lock, flags);
	first = cq->hw.consumer;
	while (polled < count && (cqe = mink_hw_cq_next(&cq->hw))) {
		if (mink_cqe_opcode(cqe) == MINK_CQE_RESIZE_CQ && cq->next_ring.frags) {
			/* The resize CQE is the old ring's last, so no CQEs need copying. */
			cq->hw.ring = cq->next_ring;
			cq->next_ring.frags = NULL;
		} else if (read_entry(cq, cqe, &wc[polled])) {
			polled++;
		} else {
			ibdev_err_ratelimited(ibcq->device,
					      "stray completion for QP %#x in CQ %#x\n",
					      mink_cqe_qpn(cqe), cq->hw.object.id);
			break;
		}
	}
	if (cq->hw.consumer != first)
		mink_hw_cq_release(&cq->hw);
	if (unlikely(failed) && !cqe)
		polled += mink_flush_poll(cq, count - polled, wc + polled);
	if (unlikely(cq->is_strict))
		for (int i = 0; i < polled; i++)
			poison(&wc[i]);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

static int mink_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags notify)
{
	bool solicited = (notify & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_hw_cq *hw = &cq->hw;
	unsigned long flags;
	bool waiting;

	spin_lock_irqsave(&cq->lock, flags);
	set_bit(0, &cq->armed);
	mink_hw_cq_arm(to_mink_dev(ibcq->device), hw,
		       solicited ? MINK_CQ_ARM_SOLICITED : MINK_CQ_ARM_NEXT);
	waiting = mink_cq_entry_is_ready(mink_cq_entry(&hw->ring, hw->consumer), hw->consumer,
					 hw->ring.shape.log_size);
	spin_unlock_irqrestore(&cq->lock, flags);
	mink_flush_if_failed(ibcq);
	return notify & IB_CQ_REPORT_MISSED_EVENTS && waiting;
}

static int mink_discard_for_qp(const struct mink_cqe *cqe, void *arg)
{
	struct mink_qp *qp = arg;

	if (mink_cqe_qpn(cqe) != qp->object.id)
		return false;
	if (qp->ibqp.srq && !mink_cqe_is_send(mink_cqe_opcode(cqe)))
		mink_srq_complete(to_mink_srq(qp->ibqp.srq), be16_to_cpu(cqe->wqe_counter));
	return true;
}

/* Removes a QP's unpolled CQEs, after firmware has reset it and so can add no more. */
void mink_cq_purge_qp(struct ib_cq *ibcq, struct mink_qp *qp)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_hw_cq *hw = &cq->hw;
	u32 pending;

	guard(mutex)(&cq->resize_lock);
	spin_lock_irq(&cq->lock);
	pending = mink_cq_pending(&hw->ring, hw->consumer);
	/* Read the CQEs only after the owner bits that showed them to be ready. */
	dma_rmb();
	hw->consumer = mink_cq_purge(&hw->ring, hw->consumer, pending, mink_discard_for_qp, qp);
	mink_hw_cq_release(hw);
	spin_unlock_irq(&cq->lock);
}

const struct ib_device_ops mink_poll_ops = {
	.poll_cq = mink_poll_cq,
	.req_notify_cq = mink_req_notify_cq,
};
