// SPDX-License-Identifier: GPL-2.0-or-later
/* Writing WQEs. */
#include "driver.h"

struct mink_wqe_av mink_drv_av(const struct mink_drv_qp *to, enum mink_drv_gid gid)
{
	struct mink_wqe_av av = {
		.qkey = __cpu_to_be32(MINK_DRV_QKEY),
		.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | to->number),
		.udp_sport = __cpu_to_be16(0xc000),
		.hop_limit = 64,
		.gid_flow = __cpu_to_be32(1 << 30 | gid << 20),
	};

	mink_drv_mac(to->drv->id, av.rmac);
	mink_drv_gid(to->drv->id, gid, av.rgid);
	return av;
}

void mink_drv_begin_wqe(struct mink_drv_wqe *wqe, uint8_t opcode, uint8_t flags, uint32_t imm)
{
	memset(wqe, 0, sizeof(*wqe));
	wqe->ctrl.index_opcode = __cpu_to_be32(opcode);
	wqe->ctrl.flags = flags;
	wqe->ctrl.imm = __cpu_to_be32(imm);
	wqe->len = sizeof(wqe->ctrl);
}

void mink_drv_append(struct mink_drv_wqe *wqe, const void *segment, size_t len)
{
	expect(wqe->len + len <= MINK_WQE_MAX_UNITS * MINK_WQE_UNIT);
	memcpy(wqe->raw + wqe->len, segment, len);
	wqe->len += (len + MINK_WQE_UNIT - 1) / MINK_WQE_UNIT * MINK_WQE_UNIT;
}

static struct mink_wqe_data data_segment(struct mink_drv_span span)
{
	return (struct mink_wqe_data){ __cpu_to_be32(span.len), __cpu_to_be32(span.key),
				       __cpu_to_be64(span.addr) };
}

void mink_drv_append_span(struct mink_drv_wqe *wqe, struct mink_drv_span span)
{
	struct mink_wqe_data data = data_segment(span);

	if (span.len)
		mink_drv_append(wqe, &data, sizeof(data));
}

static void append_inline(struct mink_drv_wqe *wqe, const uint8_t *data, uint32_t len)
{
	uint8_t segment[sizeof(wqe->raw)];

	expect(4 + len <= sizeof(segment));
	mink_store32(segment, MINK_WQE_INLINE | len);
	memcpy(segment + 4, data, len);
	mink_drv_append(wqe, segment, 4 + len);
}

static void append_remote(struct mink_drv_wqe *wqe, const struct mink_drv_wr *wr)
{
	struct mink_wqe_raddr raddr = { __cpu_to_be64(wr->remote.addr),
					__cpu_to_be32(wr->remote.key) };
	struct mink_wqe_atomic atomic = { __cpu_to_be64(wr->operand), __cpu_to_be64(wr->compare) };
	struct mink_wqe_flush flush = { __cpu_to_be32(wr->remote.len), wr->placement,
					wr->selectivity };

	mink_drv_append(wqe, &raddr, sizeof(raddr));
	if (wr->opcode == MINK_WQE_OP_ATOMIC_CS || wr->opcode == MINK_WQE_OP_ATOMIC_FA)
		mink_drv_append(wqe, &atomic, sizeof(atomic));
	else if (wr->opcode == MINK_EXT_WQE_OP_FLUSH)
		mink_drv_append(wqe, &flush, sizeof(flush));
	else if (wr->opcode == MINK_EXT_WQE_OP_ATOMIC_WRITE)
		mink_drv_append(wqe, &wr->operand, sizeof(wr->operand));
}

uint16_t mink_drv_queue_wqe(struct mink_drv_ring *sq, struct mink_drv_wqe *wqe)
{
	uint16_t index = sq->counter;

	wqe->ctrl.index_opcode |= __cpu_to_be32(index << 8);
	wqe->ctrl.qpn_units = __cpu_to_be32(sq->number << 8 | wqe->len / MINK_WQE_UNIT);
	for (uint32_t at = 0; at < wqe->len; at += MINK_WQE_BLOCK)
		memcpy(mink_drv_entry(sq, sq->counter++), wqe->raw + at, MINK_WQE_BLOCK);
	mink_store32(sq->drv->memory + sq->dbr + offsetof(struct mink_wq_dbr, send),
		     (uint16_t)sq->counter);
	return index;
}

uint16_t mink_drv_queue(struct mink_drv_qp *qp, struct mink_drv_wr wr)
{
	bool sends = wr.opcode == MINK_WQE_OP_SEND || wr.opcode == MINK_WQE_OP_SEND_IMM ||
		     wr.opcode == MINK_WQE_OP_SEND_INVAL;
	struct mink_wqe_xrc xrc = { __cpu_to_be32(wr.srqn) };
	struct mink_drv_wqe wqe;

	mink_drv_begin_wqe(&wqe, wr.opcode, wr.flags | (wr.unsignaled ? 0 : MINK_WQE_SIGNALED),
			   wr.imm);
	if (qp->service == MINK_QP_ST_XRC)
		mink_drv_append(&wqe, &xrc, sizeof(xrc));
	if (qp->service == MINK_QP_ST_UD || qp->service == MINK_QP_ST_QP1 ||
	    qp->service == MINK_QP_ST_DCI)
		mink_drv_append(&wqe, &wr.av, sizeof(wr.av));
	if (!sends && wr.opcode != MINK_WQE_OP_NOP)
		append_remote(&wqe, &wr);

	if (wr.inlined)
		append_inline(&wqe, qp->drv->memory + wr.local[0].addr, wr.local[0].len);
	for (int i = wr.inlined; i < MINK_DRV_SGES; i++)
		mink_drv_append_span(&wqe, wr.local[i]);
	return mink_drv_queue_wqe(&qp->sq, &wqe);
}

void mink_drv_ring_sq(struct mink_drv_ring *sq)
{
	sq->drv->write(sq->drv, sq->uar * MINK_PAGE + MINK_UAR_SEND, sq->number << 8, 8);
}

uint16_t mink_drv_post(struct mink_drv_qp *qp, struct mink_drv_wr wr)
{
	uint16_t index = mink_drv_queue(qp, wr);

	mink_drv_ring_sq(&qp->sq);
	return index;
}

static void announce_receive(struct mink_drv_ring *rq)
{
	mink_store32(rq->drv->memory + rq->dbr, (uint16_t)++rq->counter);
}

static void write_list(struct mink_wqe_data *list, unsigned int room,
		       const struct mink_drv_span *spans, unsigned int count)
{
	unsigned int used = 0;

	for (unsigned int i = 0; i < count; i++)
		if (spans[i].len)
			list[used++] = data_segment(spans[i]);
	if (used < room)
		list[used] = data_segment((struct mink_drv_span){ .key = MINK_LKEY_END });
}

void mink_drv_receive_list(struct mink_drv_ring *rq, const struct mink_drv_span *spans,
			   unsigned int count)
{
	write_list(mink_drv_entry(rq, rq->counter), MINK_DRV_SGES, spans, count);
	announce_receive(rq);
}

void mink_drv_receive(struct mink_drv_ring *rq, struct mink_drv_span span)
{
	mink_drv_receive_list(rq, &span, 1);
}

void mink_drv_receive_shared(struct mink_drv_ring *srq, uint16_t index, uint16_t next,
			     struct mink_drv_span span)
{
	struct mink_wqe_next *link = mink_drv_entry(srq, index);

	link->index = __cpu_to_be16(next);
	write_list((struct mink_wqe_data *)(link + 1), MINK_DRV_SGES - 1, &span, 1);
	announce_receive(srq);
}
