// SPDX-License-Identifier: GPL-2.0-or-later
/* Pairs, buffers and expectations. */
#include "verbs.h"

struct mink_rig_pair mink_rig_join(struct mink_drv_qp *a, struct mink_drv_qp *b,
				   struct mink_drv_path path)
{
	mink_drv_connect(a, b, path);
	if (b->service != MINK_QP_ST_DCI)
		mink_drv_connect(b, a, path);
	return (struct mink_rig_pair){ a, b };
}

struct mink_drv_qp *mink_rig_dct(struct mink_rig_node *node, struct mink_drv_path path)
{
	return mink_drv_finish_qp(
		mink_drv_prepare_dct((struct mink_drv_qp){ &node->drv, MINK_QP_ST_DCI }, path));
}

struct mink_rig_pair mink_rig_connect(enum mink_qp_service service, struct mink_drv_path path)
{
	struct mink_drv_qp *a = mink_drv_create_qp((struct mink_drv_qp){ &A->drv, service });
	struct mink_drv_qp *b =
		service == MINK_QP_ST_DCI ?
			mink_rig_dct(B, path) :
			mink_drv_create_qp((struct mink_drv_qp){ &B->drv, service });

	settle();
	mink_rig_forget(A);
	mink_rig_forget(B);
	return mink_rig_join(a, b, path);
}

struct mink_drv_span mink_rig_blank(struct mink_rig_node *node, uint32_t len)
{
	return mink_drv_buffer(&node->drv, len);
}

struct mink_drv_span mink_rig_filled(struct mink_rig_node *node, uint32_t len)
{
	struct mink_drv_span span = mink_rig_blank(node, len);
	uint32_t state = mink_rig_random(1ULL << 32);
	uint8_t *data = bytes(node, span);

	for (uint32_t i = 0; i < len; i++) {
		state = state * 1664525 + 1013904223;
		data[i] = 1 + (state >> 24) % 255;
	}
	return span;
}

struct mink_drv_span mink_rig_word(struct mink_rig_node *node, uint64_t value)
{
	struct mink_drv_span span = mink_rig_blank(node, sizeof(value));

	memcpy(bytes(node, span), &value, sizeof(value));
	return span;
}

bool mink_rig_is_blank(struct mink_rig_node *node, struct mink_drv_span span)
{
	const uint8_t *data = bytes(node, span);

	return !data[0] && !memcmp(data, data + 1, span.len);
}

struct mink_rig_wc mink_rig_expect_cqe(const char *file, int line, struct mink_drv_ring *cq,
				       enum mink_cqe_opcode opcode, uint8_t syndrome)
{
	struct mink_cqe cqe;
	bool error;

	settle();
	if (!mink_drv_poll_cq(cq, &cqe))
		mink_drv_fail(file, line, "no completion");
	error = cqe.op_own >> 4 == MINK_CQE_REQ_ERR || cqe.op_own >> 4 == MINK_CQE_RESP_ERR;
	check_equal(file, line, "the syndrome", error ? cqe.syndrome : 0, syndrome);
	check_equal(file, line, "the CQE's opcode", cqe.op_own >> 4, opcode);
	return (struct mink_rig_wc){
		.index = __be16_to_cpu(cqe.wqe_counter),
		.qpn = __be32_to_cpu(cqe.opcode_qpn) & 0xffffff,
		.bytes = __be32_to_cpu(cqe.byte_count),
		.imm = __be32_to_cpu(cqe.imm),
		.source = __be32_to_cpu(cqe.flags_rqpn),
		.cqe = cqe,
	};
}

struct mink_eqe mink_rig_expect_event(const char *file, int line, struct mink_drv_ring *eq,
				      enum mink_event type)
{
	struct mink_eqe eqe;

	settle();
	if (!mink_drv_poll_eq(eq, &eqe))
		mink_drv_fail(file, line, "no event");
	check_equal(file, line, "the event", eqe.type, type);
	return eqe;
}

uint32_t mink_rig_counter(struct mink_rig_node *node, unsigned int field)
{
	struct mink_drv *drv = &node->drv;

	settle();
	mink_drv_prepare(drv, MINK_OP_QUERY_Q_COUNTER, MINK_QUERY_Q_COUNTER_IN_BYTES);
	mink_set(drv->in, MINK_QUERY_Q_COUNTER_IN_ID, drv->counters);
	mink_drv_run(drv);
	return mink_get(drv->out, field);
}

const struct mink_rig_frame *mink_rig_expect_packet(const char *file, int line,
						    struct mink_rig_node *node, uint8_t opcode,
						    uint32_t psn)
{
	const struct mink_rig_frame *frame = mink_rig_next_frame(node);

	if (!frame)
		mink_drv_fail(file, line, "no packet");
	check_equal(file, line, "the packet's opcode", frame->packet.opcode, opcode);
	check_equal(file, line, "the PSN", frame->packet.psn, psn & PSN_MASK);
	return frame;
}

void mink_rig_forge(struct mink_drv_qp *qp, struct mink_wire_packet packet)
{
	struct mink_rig_node *to = node_of(qp->drv), *from = to == A ? B : A;
	struct mink_wire_inet inet = mink_wire_between(from->drv.id, to->drv.id, MINK_DRV_IPV4);
	uint8_t frame[MINK_WIRE_MAX_FRAME];
	uint32_t len;

	packet.dqpn = qp->number;
	len = mink_wire_build_roce(frame, inet, packet);
	mink_rig_deliver(to, frame, len);
}
