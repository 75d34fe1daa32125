// SPDX-License-Identifier: GPL-2.0-or-later
/* Decoding a send WQE, and building the packets of its request. */
#include "core/base/trace.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"
#include "firmware-iface/ext.h"

/* A long message asks for an ACK every this many packets, so that its send window keeps moving. */
#define ACK_INTERVAL 16
#define CONTROLLED_QKEY BIT(31)

#define ON(transport) BIT((transport) >> 5)
#define RELIABLE (ON(MINK_RC) | ON(MINK_XRC) | ON(MINK_DC))
#define CONNECTED (RELIABLE | ON(MINK_UC))
#define ALL (CONNECTED | ON(MINK_UD))

#define SEND(only_op, last_op) \
	.only = (only_op), .first = MINK_SEND_FIRST, .middle = MINK_SEND_MIDDLE, .last = (last_op)
#define WRITE(only_op, last_op)                                               \
	.remote_address = true, .only = (only_op), .first = MINK_WRITE_FIRST, \
	.middle = MINK_WRITE_MIDDLE, .last = (last_op)
#define RD_ATOMIC(op, bytes) .remote_address = true, .operand_bytes = (bytes), .only = (op)

static const struct mink_wqe_opcode_info opcodes[] = {
	[MINK_WQE_OP_NOP] = { "NOP", ALL, .local = true },
	[MINK_WQE_OP_UMR] = { "UMR", ALL, .local = true },
	[MINK_WQE_OP_TAG_MATCHING] = { "TAG_MATCHING", ON(MINK_RC), .local = true },
	[MINK_WQE_OP_SEND] = { "SEND", ALL, SEND(MINK_SEND_ONLY, MINK_SEND_LAST) },
	[MINK_WQE_OP_SEND_IMM] = { "SEND_IMM", ALL, SEND(MINK_SEND_ONLY_IMM, MINK_SEND_LAST_IMM) },
	[MINK_WQE_OP_SEND_INVAL] = { "SEND_INVAL", RELIABLE,
				     SEND(MINK_SEND_ONLY_INVALIDATE, MINK_SEND_LAST_INVALIDATE) },
	[MINK_WQE_OP_RDMA_WRITE] = { "RDMA_WRITE", CONNECTED,
				     WRITE(MINK_WRITE_ONLY, MINK_WRITE_LAST) },
	[MINK_WQE_OP_RDMA_WRITE_IMM] = { "RDMA_WRITE_IMM", CONNECTED,
					 WRITE(MINK_WRITE_ONLY_IMM, MINK_WRITE_LAST_IMM) },
	[MINK_WQE_OP_RDMA_READ] = { "RDMA_READ", RELIABLE, RD_ATOMIC(MINK_READ_REQUEST, 0) },
	[MINK_WQE_OP_ATOMIC_CS] = { "ATOMIC_CS", RELIABLE,
				    RD_ATOMIC(MINK_COMPARE_SWAP, MINK_WQE_UNIT) },
	[MINK_WQE_OP_ATOMIC_FA] = { "ATOMIC_FA", RELIABLE,
				    RD_ATOMIC(MINK_FETCH_ADD, MINK_WQE_UNIT) },
	[MINK_EXT_WQE_OP_FLUSH] = { "FLUSH", RELIABLE, RD_ATOMIC(MINK_FLUSH, MINK_WQE_UNIT) },
	[MINK_EXT_WQE_OP_ATOMIC_WRITE] = { "ATOMIC_WRITE", RELIABLE,
					   RD_ATOMIC(MINK_ATOMIC_WRITE, MINK_WQE_UNIT) },
};

const char *mink_wqe_opcode_name(u8 opcode)
{
	return opcode < ARRAY_SIZE(opcodes) && opcodes[opcode].name ? opcodes[opcode].name :
								      "request";
}

static bool take_segments(const struct mink_qp *qp, struct mink_request *request)
{
	struct mink_wqe *wqe = &request->wqe;

	if (qp->transport == MINK_XRC) {
		const struct mink_wqe_xrc *xrc = mink_wqe_take(wqe, sizeof(*xrc));

		if (!xrc)
			return false;
		request->srqn = __be32_to_cpu(xrc->srqn) & MINK_PSN_MASK;
	} else if (qp->transport == MINK_UD || qp->transport == MINK_DC) {
		request->wqe_av = mink_wqe_take(wqe, sizeof(*request->wqe_av));
		if (!request->wqe_av || !(__be32_to_cpu(request->wqe_av->dqpn) & MINK_AV_EXTENDED))
			return false;
	}
	request->raddr = mink_wqe_take(wqe, request->info->remote_address * MINK_WQE_UNIT);
	request->operand = mink_wqe_take(wqe, request->info->operand_bytes);
	request->sgl = mink_wqe_rest(wqe);
	return request->raddr && request->operand;
}

static bool length_is_allowed(const struct mink_qp *qp, enum mink_operation operation, u64 length)
{
	switch (operation) {
	case MINK_COMPARE_SWAP:
	case MINK_FETCH_ADD:
		return length == MINK_ATOMIC_BYTES;
	case MINK_FLUSH:
	case MINK_ATOMIC_WRITE:
		return !length;
	default:
		return length <= BIT(mink_get(qp->ctx, MINK_QPC_LOG_MSG_MAX)) &&
		       (qp->transport != MINK_UD || length <= mink_qp_mtu(qp));
	}
}

u8 mink_request_fetch(struct mink_function *fn, const struct mink_qp *qp, u16 index,
		      struct mink_request *request)
{
	u8 syndrome = mink_sq_fetch(fn, &qp->sq, index, &request->wqe);
	const struct mink_wqe_opcode_info *info;
	u64 length;

	memset(request, 0, offsetof(struct mink_request, wqe));
	if (syndrome)
		return syndrome;

	info = request->wqe.opcode < ARRAY_SIZE(opcodes) ? &opcodes[request->wqe.opcode] : NULL;
	if (!info || !(info->transports & ON(qp->transport)) ||
	    (qp->service == MINK_QP_ST_REG_UMR && !info->local))
		return mink_sq_refuse(fn, &qp->sq, &request->wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
				      "WQE opcode that its QP does not have");
	request->info = info;
	if (info->local)
		return 0;

	if (!take_segments(qp, request) || !mink_sgl_length(request->sgl, &length))
		return mink_sq_refuse(fn, &qp->sq, &request->wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
				      "WQE too short for its segments");
	if (!length_is_allowed(qp, info->only, length))
		return mink_sq_refuse(fn, &qp->sq, &request->wqe, MINK_SYNDROME_LOCAL_LENGTH_ERR,
				      "message of a length that its QP or opcode does not allow");

	request->rd_atomic = mink_packet_flags(qp->transport, info->only) & MINK_IS_RD_ATOMIC;
	request->length = length;
	request->psns = mink_packet_count(length, mink_qp_mtu(qp));
	return 0;
}

bool mink_request_peek(const struct mink_qp *qp, u16 index, struct mink_request *request)
{
	struct mink_function *fn = qp->obj.fn;
	u8 syndrome;

	fn->runtime->budget.spent += MINK_COST_WQE;
	fn->runtime->peeking = true;
	syndrome = mink_request_fetch(fn, qp, index, request);
	fn->runtime->peeking = false;
	return !syndrome;
}

/* On a UMR, the fence for READs is InfiniBand's local invalidate fence, which waits for all. */
bool mink_request_waits_for_all(const struct mink_request *request)
{
	u8 fence = mink_request_fence(request);

	return request->info->local ? fence > MINK_WQE_SMALL_FENCE :
				      fence == MINK_WQE_STRONG_ORDERING;
}

static enum mink_operation operation_of(const struct mink_request *request, u32 part)
{
	const struct mink_wqe_opcode_info *info = request->info;

	if (request->rd_atomic || request->psns == 1)
		return info->only;
	if (part == request->psns - 1)
		return info->last;
	return part ? info->middle : info->first;
}

static void address_datagram(const struct mink_qp *qp, const struct mink_wqe_av *wqe_av,
			     struct mink_packet *packet)
{
	packet->dqpn = __be32_to_cpu(wqe_av->dqpn) & MINK_PSN_MASK;
	packet->qkey = __be32_to_cpu(wqe_av->qkey);
	if (packet->qkey & CONTROLLED_QKEY)
		packet->qkey = mink_get(qp->ctx, MINK_QPC_Q_KEY);
}

static void add_operands(const struct mink_request *request, struct mink_packet *packet)
{
	if (packet->flags & MINK_HAS_ATOMICETH) {
		const struct mink_wqe_atomic *atomic = request->operand;

		packet->swap_add = __be64_to_cpu(atomic->swap_add);
		packet->compare = __be64_to_cpu(atomic->compare);
	} else if (packet->operation == MINK_FLUSH) {
		const struct mink_wqe_flush *flush = request->operand;

		packet->length = __be32_to_cpu(flush->length);
		packet->placement = flush->placement;
		packet->selectivity = flush->selectivity;
	} else if (packet->operation == MINK_ATOMIC_WRITE) {
		packet->length = MINK_ATOMIC_BYTES;
		packet->payload_len = MINK_ATOMIC_BYTES;
	}
}

u8 mink_request_build(struct mink_function *fn, const struct mink_qp *qp,
		      const struct mink_request *request, const struct mink_av *av, u32 part)
{
	const struct mink_wqe_ctrl *ctrl = &request->wqe.ctrl;
	u32 offset = part * mink_qp_mtu(qp);
	struct mink_packet packet = {
		.transport = qp->transport,
		.operation = operation_of(request, part),
		.dqpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = mink_qp_number(qp),
		.psn = qp->req.psn,
		.srqn = request->srqn,
		.session = qp->dc.session,
		.first_psn = qp->dc.first_psn,
		/* A READ that is retried asks only for the data that has not come yet. */
		.length = request->length - offset,
		.imm = __be32_to_cpu(ctrl->imm),
	};
	struct mink_access_ctx access_ctx = qp->rq.access_ctx;
	u8 syndrome = 0;
	u8 *payload;
	bool last;

	packet.flags = mink_packet_flags(packet.transport, packet.operation);
	last = packet.flags & MINK_IS_LAST;
	packet.solicited = last && ctrl->flags & MINK_WQE_SOLICITED &&
			   packet.flags & (MINK_IS_SEND | MINK_HAS_IMM);
	packet.ack_request = mink_qp_is_reliable(qp) && (last || (part + 1) % ACK_INTERVAL == 0);
	if (qp->transport == MINK_UD)
		address_datagram(qp, request->wqe_av, &packet);
	if (request->info->remote_address) {
		packet.addr = __be64_to_cpu(request->raddr->addr) + offset;
		packet.rkey = __be32_to_cpu(request->raddr->rkey);
	}
	if (request->rd_atomic)
		add_operands(request, &packet);
	else
		packet.payload_len = mink_min(packet.length, mink_qp_mtu(qp));

	access_ctx.paged = mink_paging_covers(qp, MINK_PAGED_SEND);
	payload = mink_roce_begin(fn, av, &packet);
	if (request->rd_atomic)
		memcpy(payload, request->operand, packet.payload_len);
	else
		syndrome = mink_sgl_gather(fn, &access_ctx, request->sgl, offset, payload,
					   packet.payload_len);
	if (syndrome)
		return syndrome;

	mink_roce_finish(fn, av, &packet, payload);
	fn->port->built.block_loopback = mink_get(qp->ctx, MINK_QPC_BLOCK_LB_MC);
	return 0;
}
