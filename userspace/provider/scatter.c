// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Copying a payload that arrived in a CQE to the buffers that its WQE names. This must happen
 * before the WQE's slot is freed, since a poster may then overwrite it.
 */
#include <string.h>

#include "mink.h"

#define SMALL_PAYLOAD 32

/* The data segments of a WQE. Those of a send may wrap around the end of `ring`. */
struct segments {
	const struct mink_wqe_data *ring;
	uint32_t first;
	uint32_t count;
	uint32_t mask;
};

static struct segments receive_segments(const void *start, uint32_t count)
{
	return (struct segments){ start, 0, count, UINT32_MAX };
}

static struct segments srq_segments(const struct mink_srq *srq, uint16_t counter)
{
	return receive_segments(mink_srq_wqe(srq, mink_ring_slot(counter, srq->size.log_size)) + 1,
				srq->size.max_sge);
}

static struct segments rq_segments(const struct mink_wq *rq, uint16_t counter)
{
	size_t index = mink_ring_slot(counter, rq->size.log_size);

	return receive_segments(rq->start + (index << rq->size.log_stride), rq->size.max_sge);
}

/* Only the READs and atomics of an RC QP have payloads. Both have a remote address segment. */
static struct segments sq_segments(const struct mink_wq *sq, uint16_t counter, uint32_t *length)
{
	uint32_t index = mink_ring_slot(counter, sq->size.log_size);
	const struct mink_wqe_ctrl *ctrl =
		(const void *)(sq->start + (size_t)index * MINK_WQE_BLOCK);
	uint32_t units = be32toh(ctrl->qpn_units) & MINK_WQE_MAX_UNITS;
	uint32_t header = mink_sq_header_units(MINK_QP_ST_RC);

	if (sq->slots[index].opcode != IBV_WC_RDMA_READ) {
		header += sizeof(struct mink_wqe_atomic) / MINK_WQE_UNIT;
		*length = sizeof(uint64_t);
	}
	return (struct segments){
		.ring = (const void *)sq->start,
		.first = index * MINK_WQE_BLOCK_UNITS + header,
		.count = units > header ? units - header : 0,
		.mask = mink_ring_mask(sq->size.log_size + MINK_LOG_WQE_BLOCK - MINK_LOG_WQE_UNIT),
	};
}

static enum ibv_wc_status copy(struct segments list, const uint8_t *from, uint32_t length)
{
	for (uint32_t i = 0; length && i < list.count; i++) {
		const struct mink_wqe_data *data = &list.ring[(list.first + i) & list.mask];
		uint32_t part = mink_min(length, be32toh(data->byte_count));

		/* Only the end of a short scatter list has no bytes. */
		if (!part)
			break;
		memcpy((void *)(uintptr_t)be64toh(data->addr), from, part);
		from += part;
		length -= part;
	}
	return length ? IBV_WC_LOC_LEN_ERR : IBV_WC_SUCCESS;
}

/* Does nothing for a CQE that has no payload, or that names a queue which `entry` lacks. */
enum ibv_wc_status mink_scatter_from_cqe(const struct mink_uidx_entry *entry,
					 const struct mink_cqe *cqe)
{
	enum mink_cqe_opcode opcode = mink_cqe_opcode(cqe);
	bool is_small = cqe->op_own & MINK_CQE_INLINE_32;
	uint16_t counter = be16toh(cqe->wqe_counter);
	uint32_t length = be32toh(cqe->byte_count);
	const struct mink_qp *qp = entry->qp;
	struct segments list;

	if (!(cqe->op_own & (MINK_CQE_INLINE_32 | MINK_CQE_INLINE_64)) ||
	    opcode >= MINK_CQE_REQ_ERR)
		return IBV_WC_SUCCESS;
	if (opcode == MINK_CQE_REQ && qp && qp->sq.slots)
		list = sq_segments(&qp->sq, counter, &length);
	else if (opcode != MINK_CQE_REQ && entry->srq)
		list = srq_segments(entry->srq, counter);
	else if (opcode != MINK_CQE_REQ && qp && qp->rq.slots)
		list = rq_segments(&qp->rq, counter);
	else
		return IBV_WC_SUCCESS;

	if (length > (is_small ? SMALL_PAYLOAD : sizeof(*cqe)))
		return IBV_WC_GENERAL_ERR;
	return copy(list, (const uint8_t *)(is_small ? cqe : cqe - 1), length);
}
