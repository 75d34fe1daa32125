// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Polling, arming and purging CQs. */
#include "mink.h"

#define WC_STATUS_CASE(name, value, wc_status) \
	case value:                            \
		return IBV_WC_##wc_status;

static enum ibv_wc_status wc_status(uint8_t syndrome)
{
	switch (syndrome) {
		MINK_SYNDROMES(WC_STATUS_CASE)
	}
	return IBV_WC_GENERAL_ERR;
}

static void read_error(const struct mink_cqe *cqe, struct ibv_wc *wc)
{
	wc->status = wc_status(cqe->syndrome);
	wc->vendor_err = cqe->vendor_syndrome;
}

/* Fills in `wc` for WQE number `counter`, and frees its slot and those of all earlier WQEs. */
MINK_INLINE void retire(struct mink_wq *wq, uint32_t counter, struct ibv_wc *wc)
{
	const struct mink_wq_slot *slot = &wq->slots[mink_ring_slot(counter, wq->size.log_size)];

	wc->wr_id = slot->wr_id;
	wc->opcode = slot->opcode;
	/* Finish reading the slot before a poster can see that it is free, and overwrite it. */
	atomic_store_explicit(&wq->completed, slot->count, memory_order_release);
}

MINK_INLINE void read_responder_fields(const struct mink_cqe *cqe, enum mink_cqe_opcode opcode,
				       struct ibv_wc *wc)
{
	uint32_t source = be32toh(cqe->flags_rqpn);

	wc->src_qp = source & MINK_NUMBER_MASK;
	if (source & MINK_CQE_SRC_GRH)
		wc->wc_flags = IBV_WC_GRH;
	/*
	 * RoCE has no service level. libmlx5 puts the IP version in `sl`, and UCX relies on that.
	 */
	wc->sl = (source & (MINK_CQE_SRC_IPV4 | MINK_CQE_SRC_IPV6)) >> 24;

	if (opcode == MINK_CQE_RESP_SEND)
		return;
	if (opcode == MINK_CQE_RESP_SEND_INV) {
		wc->wc_flags |= IBV_WC_WITH_INV;
		wc->invalidated_rkey = be32toh(cqe->imm);
		return;
	}
	wc->wc_flags |= IBV_WC_WITH_IMM;
	wc->imm_data = cqe->imm;
	if (opcode == MINK_CQE_RESP_WR_IMM)
		wc->opcode = IBV_WC_RECV_RDMA_WITH_IMM;
}

MINK_INLINE bool read_send(const struct mink_uidx_entry *entry, const struct mink_cqe *cqe,
			   struct ibv_wc *wc)
{
	if (unlikely(!entry->qp || !entry->qp->sq.slots))
		return false;
	retire(&entry->qp->sq, be16toh(cqe->wqe_counter), wc);
	if (wc->opcode == IBV_WC_COMP_SWAP || wc->opcode == IBV_WC_FETCH_ADD)
		wc->byte_len = sizeof(uint64_t);
	return true;
}

MINK_INLINE bool read_receive(const struct mink_uidx_entry *entry, const struct mink_cqe *cqe,
			      struct ibv_wc *wc)
{
	struct mink_qp *qp = entry->qp;

	if (entry->srq) {
		wc->wr_id = mink_srq_complete(entry->srq, be16toh(cqe->wqe_counter));
		wc->opcode = IBV_WC_RECV;
		return true;
	}
	if (unlikely(!qp || !qp->rq.slots))
		return false;
	retire(&qp->rq, atomic_load_explicit(&qp->rq.completed, memory_order_relaxed), wc);
	return true;
}

MINK_INLINE bool read_fields(const struct mink_uidx_entry *entry, const struct mink_cqe *cqe,
			     struct ibv_wc *wc)
{
	enum mink_cqe_opcode opcode = mink_cqe_opcode(cqe);
	bool is_send = mink_cqe_is_send(opcode);

	*wc = (struct ibv_wc){ .byte_len = be32toh(cqe->byte_count), .qp_num = mink_cqe_qpn(cqe) };
	if (unlikely(!(is_send ? read_send(entry, cqe, wc) : read_receive(entry, cqe, wc))))
		return false;

	if (unlikely(opcode >= MINK_CQE_REQ_ERR))
		read_error(cqe, wc);
	else if (!is_send)
		read_responder_fields(cqe, opcode, wc);
	return true;
}

/*
 * Only the QPs of a strict context ask for payloads in CQEs. This is not inlined, so that other
 * contexts pay for one test only.
 */
static __attribute__((noinline)) bool read_strictly(const struct mink_uidx_entry *entry,
						    const struct mink_cqe *cqe, struct ibv_wc *wc)
{
	enum ibv_wc_status copied = mink_scatter_from_cqe(entry, cqe);

	if (!read_fields(entry, cqe, wc))
		return false;
	if (copied != IBV_WC_SUCCESS)
		wc->status = copied;
	/* A small payload takes the place of the fields that describe a datagram's source. */
	if (cqe->op_own & MINK_CQE_INLINE_32)
		wc->wc_flags &= ~IBV_WC_GRH;
	mink_poison(wc, entry->qp && entry->qp->verbs.qp.qp_type == IBV_QPT_UD);
	return true;
}

/* Returns false for a CQE that belongs to no queue of this context. */
MINK_INLINE bool read_entry(const struct mink_cq *cq, const struct mink_cqe *cqe, struct ibv_wc *wc)
{
	const struct mink_uidx_entry *entry =
		mink_uidx_lookup(&cq->context->uidx_table, mink_cqe_user_index(cqe));

	if (unlikely(!entry))
		return false;
	return unlikely(cq->is_strict) ? read_strictly(entry, cqe, wc) :
					 read_fields(entry, cqe, wc);
}

/* Returns the next CQE, or NULL if the device has not written it yet. */
MINK_INLINE const struct mink_cqe *peek(const struct mink_cq *cq)
{
	const struct mink_cqe *cqe =
		(const void *)(cq->entries + mink_ring_offset(cq->shape, cq->consumer));

	if (!mink_cq_entry_is_ready(cqe, cq->consumer, cq->shape.log_size))
		return NULL;
	/* Read the rest of the CQE only after the owner bit that showed it to be ready. */
	udma_from_device_barrier();
	return cqe;
}

/*
 * The kernel marks a CQ when its device has failed or been removed. Polling then fails, so that a
 * program which reads no asynchronous events does not spin for ever.
 */
MINK_INLINE bool is_abandoned(const struct mink_cq *cq)
{
	const struct mink_uapi_cq_record *record = cq->mem.record;

	return unlikely(__atomic_load_n(&record->abandoned, __ATOMIC_RELAXED));
}

/* This is not inlined, so that mink_poll_cq() saves no registers when the CQ is empty. */
static __attribute__((noinline)) int drain(struct mink_cq *cq, int count, struct ibv_wc *wc)
{
	const struct mink_cqe *cqe;
	int polled = 0;

	for (; polled < count && (cqe = peek(cq)); polled++, cq->consumer++) {
		if (likely(read_entry(cq, cqe, &wc[polled])))
			continue;
		/*
		 * A CQE of no known queue is an error. If this call already has completions to
		 * return, leave the CQE for the next call to report.
		 */
		if (!polled) {
			cq->consumer++;
			polled = -EIO;
		}
		break;
	}
	mink_cq_release(cq);
	return polled;
}

static int mink_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	int polled;

	mink_lock(&cq->lock);
	if (peek(cq))
		polled = drain(cq, count, wc);
	else
		polled = is_abandoned(cq) ? -EIO : 0;
	mink_unlock(&cq->lock);
	return polled;
}

/* If CQEs are already waiting, the device raises the event at once, so none can be missed. */
static int mink_req_notify_cq(struct ibv_cq *ibcq, int solicited_only)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_cq_dbr *record = cq->mem.record;
	uint32_t word;

	/*
	 * Arming must not take the CQ's lock, because the caller already holds it between
	 * ibv_start_poll() and ibv_end_poll().
	 */
	word = mink_cq_arm_word(atomic_load_explicit(&cq->events, memory_order_relaxed),
				solicited_only ? MINK_CQ_ARM_SOLICITED : MINK_CQ_ARM_NEXT,
				__atomic_load_n(&cq->consumer, __ATOMIC_RELAXED));
	record->arm = htobe32(word);
	/* Write the record first, since the device may read it as soon as the doorbell rings. */
	udma_to_device_barrier();
	mmio_write64_be(cq->context->uar + MINK_UAR_CQ_ARM,
			htobe64((uint64_t)word << 32 | cq->cqn));
	return 0;
}

static void mink_cq_event(struct ibv_cq *ibcq)
{
	atomic_fetch_add_explicit(&to_mink_cq(ibcq)->events, 1, memory_order_relaxed);
}

const struct verbs_context_ops mink_poll_ops = {
	.poll_cq = mink_poll_cq,
	.req_notify_cq = mink_req_notify_cq,
	.cq_event = mink_cq_event,
};

#define from_cq_ex(p) container_of(p, struct mink_cq, verbs.cq_ex)

static int mink_next_poll(struct ibv_cq_ex *ibcq)
{
	struct mink_cq *cq = from_cq_ex(ibcq);

	cq->current = peek(cq);
	if (!cq->current)
		return ENOENT;
	cq->consumer++;
	if (unlikely(!read_entry(cq, cq->current, &cq->current_wc)))
		return EIO;
	ibcq->wr_id = cq->current_wc.wr_id;
	ibcq->status = cq->current_wc.status;
	return 0;
}

static void mink_end_poll(struct ibv_cq_ex *ibcq)
{
	mink_cq_release(from_cq_ex(ibcq));
	mink_unlock(&from_cq_ex(ibcq)->lock);
}

static int mink_start_poll(struct ibv_cq_ex *ibcq, struct ibv_poll_cq_attr *attr)
{
	struct mink_cq *cq = from_cq_ex(ibcq);
	int err;

	if (unlikely(attr->comp_mask))
		return EINVAL;

	mink_lock(&cq->lock);
	err = peek(cq) ? mink_next_poll(ibcq) : ENOENT;
	if (err == ENOENT)
		mink_unlock(&cq->lock);
	else if (err)
		mink_end_poll(ibcq);
	return err == ENOENT && is_abandoned(cq) ? EIO : err;
}

#define DEFINE_READER(type, name, member)                       \
	static type mink_wc_read_##name(struct ibv_cq_ex *ibcq) \
	{                                                       \
		return from_cq_ex(ibcq)->current_wc.member;     \
	}

DEFINE_READER(enum ibv_wc_opcode, opcode, opcode)
DEFINE_READER(uint32_t, vendor_err, vendor_err)
DEFINE_READER(uint32_t, byte_len, byte_len)
DEFINE_READER(__be32, imm_data, imm_data)
DEFINE_READER(uint32_t, qp_num, qp_num)
DEFINE_READER(uint32_t, src_qp, src_qp)
DEFINE_READER(unsigned int, flags, wc_flags)
DEFINE_READER(uint32_t, slid, slid)
DEFINE_READER(uint8_t, sl, sl)
DEFINE_READER(uint8_t, dlid_path_bits, dlid_path_bits)

/* An error CQE has no timestamp, because its syndrome occupies those bytes. */
static uint64_t mink_wc_read_completion_ts(struct ibv_cq_ex *ibcq)
{
	const struct mink_cq *cq = from_cq_ex(ibcq);

	if (likely(ibcq->status == IBV_WC_SUCCESS))
		return be64toh(cq->current->timestamp);
	return cq->is_strict ? (uint64_t)MINK_POISON << 32 | MINK_POISON : 0;
}

void mink_cq_set_poll_ops(struct mink_cq *cq)
{
	struct ibv_cq_ex *ibcq = &cq->verbs.cq_ex;

	ibcq->start_poll = mink_start_poll;
	ibcq->next_poll = mink_next_poll;
	ibcq->end_poll = mink_end_poll;
	ibcq->read_opcode = mink_wc_read_opcode;
	ibcq->read_vendor_err = mink_wc_read_vendor_err;
	ibcq->read_byte_len = mink_wc_read_byte_len;
	ibcq->read_imm_data = mink_wc_read_imm_data;
	ibcq->read_qp_num = mink_wc_read_qp_num;
	ibcq->read_src_qp = mink_wc_read_src_qp;
	ibcq->read_wc_flags = mink_wc_read_flags;
	ibcq->read_slid = mink_wc_read_slid;
	ibcq->read_sl = mink_wc_read_sl;
	ibcq->read_dlid_path_bits = mink_wc_read_dlid_path_bits;
	ibcq->read_completion_ts = mink_wc_read_completion_ts;
}

struct purge {
	uint32_t user_index;
	struct mink_srq *srq;
};

static int mink_discard_for_uidx(const struct mink_cqe *cqe, void *arg)
{
	const struct purge *purge = arg;

	if (mink_cqe_user_index(cqe) != purge->user_index)
		return false;
	if (purge->srq && !mink_cqe_is_send(mink_cqe_opcode(cqe)))
		mink_srq_complete(purge->srq, be16toh(cqe->wqe_counter));
	return true;
}

/* Removes the unpolled CQEs of a QP or XRC SRQ that firmware has reset or destroyed. */
void mink_cq_purge_uidx(struct ibv_cq *ibcq, uint32_t user_index)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct purge purge = { user_index,
			       mink_uidx_lookup(&cq->context->uidx_table, user_index)->srq };
	struct mink_cq_ring ring;
	uint32_t pending;

	mink_lock(&cq->lock);
	ring = mink_cq_view(&cq->mem.ring, cq->shape);
	pending = mink_cq_pending(&ring, cq->consumer);
	/* Read the CQEs only after the owner bits that showed them to be ready. */
	udma_from_device_barrier();
	cq->consumer = mink_cq_purge(&ring, cq->consumer, pending, mink_discard_for_uidx, &purge);
	mink_cq_release(cq);
	mink_unlock(&cq->lock);
}
