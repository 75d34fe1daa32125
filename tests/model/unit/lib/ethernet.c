// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet queues and flow tables. */
#include "objects.h"

#define LOG_SIZE 6
#define WQ_COMMAND_BYTES 0x110

static struct mink_rig_queue prepare_queue(struct mink_drv *drv, uint16_t opcode)
{
	struct mink_rig_queue queue = { .cq = mink_drv_create(mink_drv_prepare_cq(drv, 7, 6)) };

	queue.wq = mink_drv_prepare_wq(drv, opcode, LOG_SIZE, MINK_WQ_TYPE_CYCLIC);
	return queue;
}

struct mink_rig_queue mink_rig_prepare_sq(const struct mink_rig_nic *nic)
{
	struct mink_rig_queue sq = prepare_queue(nic->drv, MINK_OP_CREATE_SQ);
	uint8_t *in = nic->drv->in;

	mink_set(in, WQ_CONTEXT(SQC_CQN), sq.cq->number);
	mink_set(in, WQ_CONTEXT(SQC_FLUSH_IN_ERROR_EN), 1);
	mink_set(in, WQ_CONTEXT(SQC_TIS_LST_SZ), 1);
	mink_set(in, WQ_CONTEXT(SQC_TIS_NUM_0), nic->tis);
	return sq;
}

struct mink_rig_queue mink_rig_prepare_rq(const struct mink_rig_nic *nic)
{
	struct mink_rig_queue rq = prepare_queue(nic->drv, MINK_OP_CREATE_RQ);
	uint8_t *in = nic->drv->in;

	mink_set(in, WQ_CONTEXT(RQC_CQN), rq.cq->number);
	mink_set(in, WQ_CONTEXT(RQC_FLUSH_IN_ERROR_EN), 1);
	mink_set(in, WQ_CONTEXT(RQC_COUNTER_SET_ID), nic->drv->counters);
	return rq;
}

uint8_t *mink_rig_prepare_move(struct mink_rig_queue queue, uint16_t opcode,
			       enum mink_wq_state from, enum mink_wq_state to)
{
	uint8_t *in = mink_drv_prepare(queue.wq->drv, opcode, WQ_COMMAND_BYTES);

	mink_set(in, MINK_IN_OBJECT, queue.wq->number);
	mink_set(in, MINK_WQ_CMD_STATE, from);
	mink_set(in, WQ_CONTEXT(RQC_STATE), to);
	return in;
}

struct mink_rig_queue mink_rig_open(struct mink_rig_queue queue)
{
	struct mink_drv *drv = queue.wq->drv;
	bool sends = mink_get(drv->in, MINK_IN_OPCODE) == MINK_OP_CREATE_SQ;

	mink_drv_create(queue.wq);
	mink_rig_prepare_move(queue, sends ? MINK_OP_MODIFY_SQ : MINK_OP_MODIFY_RQ,
			      MINK_WQ_STATE_RST, MINK_WQ_STATE_RDY);
	mink_drv_run(drv);
	return queue;
}

uint8_t *mink_rig_prepare_tis(const struct mink_rig_nic *nic)
{
	uint8_t *in = mink_drv_prepare(nic->drv, MINK_OP_CREATE_TIS,
				       MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TISC_BYTES);

	mink_set(in, WQ_CONTEXT(TISC_TRANSPORT_DOMAIN), nic->domain);
	return in;
}

uint8_t *mink_rig_prepare_tir(const struct mink_rig_nic *nic, struct mink_rig_queue rq)
{
	uint8_t *in = mink_drv_prepare(nic->drv, MINK_OP_CREATE_TIR, WQ_COMMAND_BYTES);

	mink_set(in, WQ_CONTEXT(TIRC_TRANSPORT_DOMAIN), nic->domain);
	mink_set(in, WQ_CONTEXT(TIRC_INLINE_RQN), rq.wq->number);
	return in;
}

uint8_t *mink_rig_prepare_rqt(struct mink_drv *drv, const struct mink_rig_queue *rqs,
			      uint32_t count)
{
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_CREATE_RQT, WQ_COMMAND_BYTES + count * 4);

	mink_set(in, WQ_CONTEXT(RQTC_MAX_SIZE), count);
	mink_set(in, WQ_CONTEXT(RQTC_ACTUAL_SIZE), count);
	for (uint32_t i = 0; i < count; i++)
		mink_store32(in + WQ_COMMAND_BYTES + i * 4, rqs[i].wq->number);
	return in;
}

uint8_t *mink_rig_prepare_on_table(struct mink_drv *drv, uint16_t opcode, uint32_t table)
{
	uint8_t *in = mink_drv_prepare(drv, opcode, MINK_FLOW_CMD_BYTES);

	mink_set(in, MINK_FLOW_CMD_TABLE_ID, table);
	return in;
}

uint8_t *mink_rig_prepare_table(struct mink_drv *drv, uint8_t level)
{
	uint8_t *in = mink_rig_prepare_on_table(drv, MINK_OP_CREATE_FLOW_TABLE, 0);

	mink_set(in, FTC(LEVEL), level);
	mink_set(in, FTC(LOG_SIZE), 8);
	return in;
}

uint8_t *mink_rig_prepare_group(struct mink_drv *drv, uint32_t table, uint32_t first, uint32_t last)
{
	uint8_t *in = mink_rig_prepare_on_table(drv, MINK_OP_CREATE_FLOW_GROUP, table);

	drv->in_len = MINK_FLOW_GROUP_IN_BYTES;
	mink_set(in, MINK_FLOW_GROUP_IN_START, first);
	mink_set(in, MINK_FLOW_GROUP_IN_END, last);
	mink_set(in, MINK_FLOW_GROUP_IN_CRITERIA, 1);
	return in;
}

uint8_t *mink_rig_prepare_entry(struct mink_drv *drv, uint32_t table, uint32_t group,
				uint32_t index, uint32_t destination)
{
	uint8_t *in = mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ENTRY, table);

	drv->in_len = MINK_OFFSET(FTE(DESTINATION)) + MINK_FLOW_DEST_BYTES;
	mink_set(in, MINK_SET_FTE_IN_INDEX, index);
	mink_set(in, FTE(GROUP_ID), group);
	mink_set(in, FTE(ACTION), MINK_FLOW_ACTION_FWD_DEST);
	mink_set(in, FTE(DESTINATIONS), 1);
	mink_store32(mink_at(in, FTE(DESTINATION)), destination);
	return in;
}

/* The group has the table's last entries, so that a test's own rules come first. */
struct mink_rig_nic mink_rig_nic(struct mink_rig_node *node)
{
	struct mink_drv *drv = &node->drv;
	struct mink_rig_nic nic = { drv, mink_drv_allocate(drv, MINK_OP_ALLOC_TRANSPORT_DOMAIN) };

	mink_rig_prepare_tis(&nic);
	nic.tis = mink_drv_run(drv);
	nic.sq = mink_rig_open(mink_rig_prepare_sq(&nic));
	nic.rq = mink_rig_open(mink_rig_prepare_rq(&nic));
	mink_rig_prepare_tir(&nic, nic.rq);
	nic.tir = mink_drv_run(drv);
	mink_rig_prepare_rqt(drv, &nic.rq, 1);
	nic.rqt = mink_drv_run(drv);

	mink_rig_prepare_table(drv, 1);
	nic.table = mink_drv_run(drv);
	mink_rig_prepare_group(drv, nic.table, 254, 255);
	nic.group = mink_drv_run(drv);
	mink_rig_prepare_entry(drv, nic.table, nic.group, 255, TO_TIR(nic.tir));
	mink_drv_run(drv);
	mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, nic.table);
	mink_drv_run(drv);
	return nic;
}

void mink_rig_transmit(struct mink_rig_queue sq, struct mink_drv_span frame, uint16_t inlined,
		       uint8_t checksums, uint16_t mss)
{
	const size_t start = offsetof(struct mink_wqe_eth, inline_start);
	union {
		struct mink_wqe_eth eth;
		uint8_t raw[256];
	} segment = { .eth = { .checksums = checksums,
			       .mss = __cpu_to_be16(mss),
			       .inline_size = __cpu_to_be16(inlined) } };
	struct mink_drv_wqe wqe;

	memcpy(segment.raw + start, sq.wq->drv->memory + frame.addr, inlined);
	mink_drv_begin_wqe(&wqe, mss ? MINK_WQE_OP_LSO : MINK_WQE_OP_SEND, MINK_WQE_SIGNALED, 0);
	mink_drv_append(&wqe, segment.raw, start + inlined);
	mink_drv_append_span(&wqe, part(frame, inlined, frame.len - inlined));
	mink_drv_queue_wqe(sq.wq, &wqe);
	mink_drv_ring_sq(sq.wq);
}

struct mink_drv_span mink_rig_frame_in(struct mink_rig_node *node,
				       const struct mink_wire_inet *inet)
{
	struct mink_drv_span span = mink_rig_blank(node, 128 + inet->len);

	span.len = mink_wire_build_inet(bytes(node, span), inet);
	return span;
}

void mink_rig_arrive(struct mink_rig_node *node, const struct mink_wire_inet *inet)
{
	uint8_t frame[MINK_WIRE_MAX_FRAME];
	uint32_t len = mink_wire_build_inet(frame, inet);

	mink_rig_deliver(node, frame, len);
}

uint8_t *mink_rig_prepare_reformat(struct mink_drv *drv, uint8_t type, const uint8_t *headers,
				   uint32_t len)
{
	uint32_t at = MINK_OFFSET(MINK_ALLOC_REFORMAT_IN_CONTEXT) + MINK_REFORMAT_DATA_AT;
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_ALLOC_PACKET_REFORMAT_CONTEXT, at + len);

	mink_set(in, REFORMAT(TYPE), type);
	mink_set(in, REFORMAT(DATA_SIZE), len);
	memcpy(in + at, headers, len);
	return in;
}

uint8_t *mink_rig_prepare_rewrite(struct mink_drv *drv, uint8_t table_type,
				  const uint32_t (*actions)[2], uint32_t count)
{
	uint32_t at = MINK_OFFSET(MINK_ALLOC_MODIFY_HEADER_IN_ACTIONS);
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_ALLOC_MODIFY_HEADER_CONTEXT,
				       at + count * MINK_REWRITE_BYTES);

	mink_set(in, MINK_ALLOC_MODIFY_HEADER_IN_TABLE_TYPE, table_type);
	mink_set(in, MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS, count);
	for (uint32_t i = 0; i < 2 * count; i++)
		mink_store32(in + at + 4 * i, actions[i / 2][i % 2]);
	return in;
}
