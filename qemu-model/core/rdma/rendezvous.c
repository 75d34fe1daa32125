// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fetching a tagged message that its sender has only announced.
 *
 * The device posts two ordinary WQEs to a send queue in its own memory, so the requester sends and
 * retries them like any others.
 */
#include "core/rdma/qp.h"

struct read_wqe {
	struct mink_wqe_ctrl ctrl; /* its immediate is the tag's index */
	struct mink_wqe_raddr raddr;
	struct mink_wqe_data buffer;
};

struct __attribute__((packed)) fin_wqe {
	struct mink_wqe_ctrl ctrl;
	__be32 inline_length;
	struct mink_tmh tmh;
	struct mink_rvh rvh;
};

int mink_rendezvous_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp)
{
	if (!mink_xrq_of(qp->srq) || !mink_get(qp->ctx, MINK_QPC_NO_SQ) ||
	    mink_get(qp->ctx, MINK_QPC_OFFLOAD_TYPE) != MINK_QP_OFFLOAD_RNDV)
		return mink_bad_param(cmd, MINK_CAUSE_QP_OFFLOAD);
	qp->sq.binding = qp->recv_binding;
	qp->sq.binding.cq = mink_hold(fn, MINK_OBJ_CQ, qp->recv_binding.cq->obj.id);
	qp->sq.log_size = MINK_LOG_OWN_RING;
	qp->sq.own_ring = mink_list_alloc(fn, MINK_OWN_RING_BYTES);
	return qp->sq.own_ring ? MINK_STATUS_OK :
				 mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_HOST_MEMORY);
}

bool mink_rendezvous_has_room(const struct mink_qp *qp)
{
	return (u16)(qp->sq.head - qp->sq.tail) + 2U <= BIT(MINK_LOG_OWN_RING);
}

static struct mink_wqe_ctrl control(const struct mink_sq *sq, u16 index, u8 opcode, u32 bytes)
{
	return (struct mink_wqe_ctrl){
		.index_opcode = __cpu_to_be32(index << 8 | opcode),
		.qpn_units =
			__cpu_to_be32(sq->binding.number << 8 | DIV_ROUND_UP(bytes, MINK_WQE_UNIT)),
	};
}

void mink_rendezvous_start(struct mink_qp *qp, const struct mink_tag *tag, struct mink_tmh tmh,
			   struct mink_rvh rvh)
{
	struct mink_sq *sq = &qp->sq;
	struct read_wqe read = { .raddr = { .addr = rvh.addr, .rkey = rvh.rkey },
				 .buffer = tag->buffer };
	struct fin_wqe fin = {
		control(sq, sq->head + 1, MINK_WQE_OP_SEND, sizeof(fin)),
		__cpu_to_be32(MINK_WQE_INLINE | (sizeof(tmh) + sizeof(rvh))),
		tmh,
		rvh,
	};

	/* A data segment cannot have a length of 0. */
	read.ctrl = control(sq, sq->head, MINK_WQE_OP_RDMA_READ,
			    rvh.length ? sizeof(read) : offsetof(struct read_wqe, buffer));
	read.ctrl.imm = __cpu_to_be32(tag->index);
	read.buffer.byte_count = rvh.length;
	fin.ctrl.flags = MINK_WQE_FENCE;
	fin.tmh.opcode = MINK_TMH_FIN;
	memcpy(mink_sq_own_block(sq, sq->head++), &read, sizeof(read));
	memcpy(mink_sq_own_block(sq, sq->head++), &fin, sizeof(fin));
	mink_task_wake(qp->obj.fn, &qp->req.task);
}

void mink_rendezvous_retire(struct mink_qp *qp, bool succeeded)
{
	struct mink_cqe cqe = { .op_own = MINK_CQE_RESP_SEND << 4 };
	struct read_wqe read;

	memcpy(&read, mink_sq_own_block(&qp->sq, qp->sq.tail++), sizeof(read));
	if ((u8)__be32_to_cpu(read.ctrl.index_opcode) != MINK_WQE_OP_RDMA_READ)
		return;
	/* The CQE goes among those of messages, so it must not pass data that strict mode holds. */
	mink_hold_end(&qp->late.results);
	cqe.byte_count = read.buffer.byte_count;
	mink_tags_complete(qp, cqe, succeeded ? MINK_TM_EXPECTED : MINK_TM_CANCELED,
			   __be32_to_cpu(read.ctrl.imm));
}
