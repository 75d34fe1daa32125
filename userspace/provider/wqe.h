/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Writing send WQEs, for both ibv_post_send() and ibv_wr_*().
 *
 * The caller holds the send queue's lock. It calls mink_wqe_begin(), adds segments, and calls
 * mink_wqe_end(). The queue's counters do not change before that last call, so a WQE can simply be
 * dropped after an error. All segments before a gather list lie in the first block, so only data
 * and a UMR's later blocks can reach the end of the ring.
 *
 * More SGEs or inline bytes than the QP was granted give ENOMEM, as a full queue does. That is
 * libmlx5's choice, which programs must be ready for.
 */
#ifndef MINK_PROVIDER_WQE_H
#define MINK_PROVIDER_WQE_H

#include <string.h>

#include <firmware-iface/ext.h>

#include "mink.h"

struct mink_send_op {
	uint8_t opcode;
	uint8_t completion;
	uint8_t payload;
};

#define MINK_SEND_OP(opcode, completion, payload) \
	{ MINK_##opcode, IBV_WC_##completion, MINK_PAYLOAD_##payload }

/* This table is in the header so that the compiler can fold a lookup of a constant opcode. */
static const struct mink_send_op mink_send_ops_by_opcode[] = {
	[IBV_WR_SEND] = MINK_SEND_OP(WQE_OP_SEND, SEND, GATHER),
	[IBV_WR_SEND_WITH_IMM] = MINK_SEND_OP(WQE_OP_SEND_IMM, SEND, GATHER),
	[IBV_WR_SEND_WITH_INV] = MINK_SEND_OP(WQE_OP_SEND_INVAL, SEND, GATHER),
	[IBV_WR_RDMA_WRITE] = MINK_SEND_OP(WQE_OP_RDMA_WRITE, RDMA_WRITE, GATHER),
	[IBV_WR_RDMA_WRITE_WITH_IMM] = MINK_SEND_OP(WQE_OP_RDMA_WRITE_IMM, RDMA_WRITE, GATHER),
	[IBV_WR_RDMA_READ] = MINK_SEND_OP(WQE_OP_RDMA_READ, RDMA_READ, SCATTER),
	[IBV_WR_ATOMIC_CMP_AND_SWP] = MINK_SEND_OP(WQE_OP_ATOMIC_CS, COMP_SWAP, RESULT),
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = MINK_SEND_OP(WQE_OP_ATOMIC_FA, FETCH_ADD, RESULT),
	[IBV_WR_BIND_MW] = MINK_SEND_OP(WQE_OP_UMR, BIND_MW, NONE),
	[IBV_WR_LOCAL_INV] = MINK_SEND_OP(WQE_OP_UMR, LOCAL_INV, NONE),
	[IBV_WR_FLUSH] = MINK_SEND_OP(EXT_WQE_OP_FLUSH, FLUSH, NONE),
	[IBV_WR_ATOMIC_WRITE] = MINK_SEND_OP(EXT_WQE_OP_ATOMIC_WRITE, ATOMIC_WRITE, NONE),
};

/* umr.c */
int mink_wqe_add_bind(struct mink_qp *qp, struct mink_wqe *wqe, const struct ibv_mw *mw,
		      uint32_t rkey, const struct ibv_mw_bind_info *info);
void mink_wqe_add_invalidate(struct mink_qp *qp, struct mink_wqe *wqe, uint32_t rkey);

MINK_INLINE bool mink_is_umr(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_BIND_MW || opcode == IBV_WR_LOCAL_INV;
}

/* Whether a WQE names its destination, by address vector or by SRQ, after its control segment. */
MINK_INLINE bool mink_wqe_has_address(const struct mink_qp *qp, enum ibv_wr_opcode opcode)
{
	return qp->verbs.qp.qp_type >= IBV_QPT_UD && !mink_is_umr(opcode);
}

/* Appends a segment that lies within the WQE's first block, and so cannot wrap. */
MINK_INLINE void *mink_wqe_add(struct mink_wqe *wqe, size_t bytes)
{
	void *segment = wqe->next;

	wqe->next += bytes;
	wqe->units += bytes / MINK_WQE_UNIT;
	return segment;
}

/* Appends a later segment, which may start at the ring's end but must not cross a block's. */
MINK_INLINE void *mink_wqe_add_wrapping(const struct mink_qp *qp, struct mink_wqe *wqe,
					size_t bytes)
{
	if (unlikely(wqe->next == qp->sq_end))
		wqe->next = qp->sq.start;
	return mink_wqe_add(wqe, bytes);
}

MINK_INLINE uint8_t mink_wqe_flags(const struct mink_qp *qp, unsigned int send_flags)
{
	return qp->signal_all | (send_flags & IBV_SEND_FENCE ? MINK_WQE_FENCE : qp->next_fence) |
	       (send_flags & IBV_SEND_SIGNALED ? MINK_WQE_SIGNALED : 0) |
	       (send_flags & IBV_SEND_SOLICITED ? MINK_WQE_SOLICITED : 0);
}

/* Writes the control segment, and leaves room for an address if the WQE has one. */
MINK_INLINE int mink_wqe_begin(struct mink_qp *qp, struct mink_wqe *wqe, enum ibv_wr_opcode opcode,
			       uint64_t wr_id, unsigned int send_flags)
{
	uint32_t index = mink_ring_slot(qp->sq_head, qp->sq.size.log_size);
	const struct mink_send_op *op;

	if (unlikely((uint32_t)opcode > IBV_WR_ATOMIC_WRITE || !(qp->opcodes & 1U << opcode) ||
		     qp->verbs.qp.state < IBV_QPS_RTS))
		return EINVAL;
	if (unlikely(mink_wq_is_full(&qp->sq)))
		return ENOMEM;

	op = &mink_send_ops_by_opcode[opcode];
	qp->sq.slots[index] = (struct mink_wq_slot){ wr_id, qp->sq.posted + 1, op->completion };
	wqe->next = qp->sq.start + (size_t)index * MINK_WQE_BLOCK;
	wqe->units = 0;
	wqe->ctrl = mink_wqe_add(wqe, sizeof(*wqe->ctrl));
	*wqe->ctrl = (struct mink_wqe_ctrl){
		.index_opcode = htobe32(qp->sq_head << 8 | op->opcode),
		.flags = mink_wqe_flags(qp, send_flags),
	};

	if (mink_wqe_has_address(qp, opcode))
		mink_wqe_add(wqe, qp->verbs.qp.qp_type == IBV_QPT_UD ? sizeof(struct mink_wqe_av) :
								       sizeof(struct mink_wqe_xrc));
	return 0;
}

/*
 * Adds the WQE to the queue. The WQE after a UMR gets the small fence, so that it does not start
 * before the key has changed.
 */
MINK_INLINE void mink_wqe_end(struct mink_qp *qp, const struct mink_wqe *wqe,
			      enum ibv_wr_opcode opcode)
{
	wqe->ctrl->qpn_units = htobe32(qp->verbs.qp.qp_num << 8 | wqe->units);
	qp->sq_head += mink_wqe_blocks(wqe->units);
	qp->sq.posted++;
	qp->next_fence = mink_is_umr(opcode) ? MINK_WQE_SMALL_FENCE : 0;
}

/* Rings the doorbell for every WQE that has been ended. `last` is the last of them. */
MINK_INLINE void mink_sq_ring(const struct mink_qp *qp, const struct mink_wqe_ctrl *last)
{
	struct mink_wq_dbr *record = qp->mem.record;
	__be64 doorbell;

	memcpy(&doorbell, last, sizeof(doorbell));
	/* Finish the WQEs first: the device may fetch them once the record counts them. */
	udma_to_device_barrier();
	record->send = htobe32(qp->sq_head);
	/* Write the record before the doorbell, which makes the device read it. */
	udma_to_device_barrier();
	mmio_write64_be(qp->doorbell, doorbell);
}

MINK_INLINE int mink_wqe_set_av(const struct mink_wqe *wqe, struct ibv_ah *ah, uint32_t qpn,
				uint32_t qkey)
{
	struct mink_wqe_av *av = (struct mink_wqe_av *)(wqe->ctrl + 1);

	if (unlikely(!ah))
		return EINVAL;
	*av = to_mink_ah(ah)->av;
	av->qkey = htobe32(qkey);
	av->dqpn = htobe32(MINK_AV_EXTENDED | qpn);
	return 0;
}

MINK_INLINE void mink_wqe_set_srqn(const struct mink_wqe *wqe, uint32_t srqn)
{
	*(struct mink_wqe_xrc *)(wqe->ctrl + 1) = (struct mink_wqe_xrc){ .srqn = htobe32(srqn) };
}

MINK_INLINE void mink_wqe_add_remote(struct mink_wqe *wqe, uint64_t addr, uint32_t rkey)
{
	struct mink_wqe_raddr *raddr = mink_wqe_add(wqe, sizeof(*raddr));

	*raddr = (struct mink_wqe_raddr){ .addr = htobe64(addr), .rkey = htobe32(rkey) };
}

MINK_INLINE void mink_wqe_add_atomic(struct mink_wqe *wqe, uint64_t swap_add, uint64_t compare)
{
	struct mink_wqe_atomic *atomic = mink_wqe_add(wqe, sizeof(*atomic));

	*atomic = (struct mink_wqe_atomic){ htobe64(swap_add), htobe64(compare) };
}

MINK_INLINE int mink_wqe_add_list(const struct mink_qp *qp, struct mink_wqe *wqe,
				  enum mink_payload payload, const struct ibv_sge *list,
				  size_t count)
{
	if (unlikely(count > qp->sq.size.max_sge))
		return ENOMEM;
	if (unlikely(payload == MINK_PAYLOAD_RESULT && count != 1))
		return EINVAL;

	for (const struct ibv_sge *sge = list; sge < list + count; sge++) {
		if (unlikely(sge->length & MINK_WQE_INLINE))
			return EINVAL;
		if (likely(sge->length))
			mink_set_data(mink_wqe_add_wrapping(qp, wqe, sizeof(struct mink_wqe_data)),
				      sge->addr, sge->length, sge->lkey);
	}
	return 0;
}

/* Inline data that is being copied, one buffer after another. */
struct mink_inline {
	uint8_t *header;
	uint8_t *next;
	size_t bytes;
};

MINK_INLINE struct mink_inline mink_inline_begin(const struct mink_qp *qp,
						 const struct mink_wqe *wqe)
{
	uint8_t *header = unlikely(wqe->next == qp->sq_end) ? qp->sq.start : wqe->next;

	return (struct mink_inline){ .header = header, .next = header + MINK_WQE_INLINE_HEADER };
}

MINK_INLINE int mink_inline_append(const struct mink_qp *qp, struct mink_inline *data,
				   const uint8_t *from, size_t length)
{
	size_t room = qp->sq_end - data->next;

	if (unlikely(length > qp->sq.size.max_inline - data->bytes))
		return ENOMEM;
	data->bytes += length;

	if (unlikely(length > room)) {
		memcpy(data->next, from, room);
		from += room;
		length -= room;
		data->next = qp->sq.start;
	}
	if (likely(length))
		memcpy(data->next, from, length);
	data->next += length;
	return 0;
}

MINK_INLINE void mink_inline_end(struct mink_wqe *wqe, const struct mink_inline *data)
{
	if (unlikely(!data->bytes))
		return;
	mink_store32(data->header, MINK_WQE_INLINE | data->bytes);
	wqe->units += mink_wqe_inline_units(data->bytes);
}

#endif
