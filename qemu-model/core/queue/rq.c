// SPDX-License-Identifier: GPL-2.0-or-later
/* Taking and completing receive WQEs, for QPs, SRQs and Ethernet queues alike. */
#include "core/base/dma.h"
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/queue/wq.h"

int mink_wq_set_rlky(struct mink_function *fn, struct mink_cmd *cmd,
		     struct mink_access_ctx *access_ctx, bool rlky)
{
	if (rlky && mink_caller_is_user(fn))
		return mink_bad_param(cmd, MINK_CAUSE_PRIVILEGE);
	access_ctx->rlky = rlky;
	return MINK_STATUS_OK;
}

int mink_wq_init_buffer(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
			u64 *dbr, const u8 *wq)
{
	u8 log_bytes = mink_get(wq, MINK_WQ_LOG_SIZE) + mink_get(wq, MINK_WQ_LOG_STRIDE);
	struct mink_buffer_spec spec = {
		.pas = mink_at(wq, MINK_WQ_PAS),
		.bytes = 1ULL << log_bytes,
		.log_page_size = mink_get(wq, MINK_WQ_LOG_PAGE_SIZE),
		.page_offset = mink_get(wq, MINK_WQ_PAGE_OFFSET),
		.umem = { mink_get(wq, MINK_WQ_UMEM_VALID), mink_get(wq, MINK_WQ_UMEM_ID),
			  mink_get(wq, MINK_WQ_UMEM_OFFSET) },
	};
	struct mink_umem_place place = { mink_get(wq, MINK_WQ_DBR_UMEM_VALID),
					 mink_get(wq, MINK_WQ_DBR_UMEM_ID),
					 mink_get(wq, MINK_WQ_DBR_ADDR) };

	return mink_buffer_init(fn, cmd, buffer, spec) ?:
		       mink_buffer_init_dbr(fn, cmd, buffer, place, dbr);
}

int mink_rq_check_shape(struct mink_cmd *cmd, const struct mink_rq *rq)
{
	if (rq->log_size > MINK_LOG_MAX_WQ_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_RQ_SIZE);
	if (BIT(rq->log_stride) < MINK_WQE_UNIT || rq->log_stride > MINK_LOG_MAX_RECV_WQE)
		return mink_bad_param(cmd, MINK_CAUSE_RQ_STRIDE);
	return MINK_STATUS_OK;
}

int mink_rq_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_rq *rq, const u8 *wq,
		 enum mink_wq_type last_type)
{
	enum mink_wq_type type = mink_get(wq, MINK_WQ_TYPE);
	int status;

	if (type > last_type)
		return mink_bad_param(cmd, MINK_CAUSE_WQ_TYPE);
	rq->log_size = mink_get(wq, MINK_WQ_LOG_SIZE);
	rq->log_stride = mink_get(wq, MINK_WQ_LOG_STRIDE);
	rq->linked = type == MINK_WQ_TYPE_LINKED_LIST ||
		     type == MINK_WQ_TYPE_LINKED_LIST_STRIDING_RQ;
	rq->has_header = type != MINK_WQ_TYPE_CYCLIC || mink_get(wq, MINK_WQ_SIGNATURE);
	status = mink_rq_check_shape(cmd, rq);
	if (status)
		return status;

	rq->access_ctx.qpn = MINK_MKEY_ANY_QP;
	rq->access_ctx.pd = mink_hold(fn, MINK_OBJ_PD, mink_get(wq, MINK_WQ_PD));
	/* Linux gives PD 0, which has no keys, to the RQ that it uses for dropping frames. */
	if (!rq->access_ctx.pd && mink_get(wq, MINK_WQ_PD))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_PD);
	return mink_wq_init_buffer(fn, cmd, &rq->buffer, &rq->dbr, wq);
}

void mink_rq_release(struct mink_function *fn, struct mink_rq *rq)
{
	mink_buffer_release(fn, &rq->buffer);
	mink_put(rq->access_ctx.pd);
}

void mink_rq_query(const struct mink_rq *rq, u8 *wq)
{
	mink_set(wq, MINK_WQ_TYPE, rq->linked ? MINK_WQ_TYPE_LINKED_LIST : MINK_WQ_TYPE_CYCLIC);
	mink_set(wq, MINK_WQ_PD, rq->access_ctx.pd ? rq->access_ctx.pd->id : 0);
	mink_set(wq, MINK_WQ_DBR_ADDR, rq->buffer.dbr_umem ? 0 : rq->dbr);
	mink_set(wq, MINK_WQ_LOG_SIZE, rq->log_size);
	mink_set(wq, MINK_WQ_LOG_STRIDE, rq->log_stride);
	mink_set(wq, MINK_WQ_HW_COUNTER, rq->taken);
	mink_set(wq, MINK_WQ_SW_COUNTER, rq->posted);
}

u16 mink_rq_available(struct mink_function *fn, struct mink_rq *rq)
{
	__be32 counter;

	if (mink_dma_read(fn, rq->dbr, &counter, sizeof(counter))) {
		u16 posted = __be32_to_cpu(counter);

		if ((u16)(posted - rq->taken) <= mink_ring_size(rq->log_size))
			rq->posted = posted;
		else
			mink_guest_error(fn, "receive counter outside the ring", rq->dbr);
	}
	return rq->posted - rq->taken;
}

void mink_rq_fetch(struct mink_function *fn, const struct mink_rq *rq, u16 index,
		   struct mink_receive *wqe)
{
	struct mink_ring_shape shape = { rq->log_size, rq->log_stride, 0 };
	u32 bytes = BIT(rq->log_stride);

	/* A WQE that cannot be read is given no segments, so its message gets a length error. */
	if (!mink_buffer_read(fn, &rq->buffer, mink_ring_offset(shape, index), wqe->raw, bytes))
		bytes = rq->has_header * MINK_WQE_UNIT;
	wqe->index = index;
	wqe->sgl = (struct mink_sgl){ wqe->raw + rq->has_header * MINK_WQE_UNIT, wqe->raw + bytes,
				      true };
}

bool mink_rq_peek(struct mink_function *fn, struct mink_rq *rq, struct mink_receive *wqe)
{
	if (rq->posted == rq->taken && !mink_rq_available(fn, rq))
		return false;

	mink_rq_fetch(fn, rq, rq->linked ? rq->next : rq->taken, wqe);
	return true;
}

void mink_rq_consume(struct mink_rq *rq, const struct mink_receive *wqe)
{
	rq->taken++;
	if (rq->linked)
		rq->next = mink_ring_slot(
			mink_load16(wqe->raw + offsetof(struct mink_wqe_next, index)),
			rq->log_size);
}

bool mink_rq_take(struct mink_function *fn, struct mink_rq *rq, struct mink_receive *wqe)
{
	if (!mink_rq_peek(fn, rq, wqe))
		return false;
	mink_rq_consume(rq, wqe);
	return true;
}

void mink_rq_label(const struct mink_function *fn, const struct mink_cq_binding *binding,
		   u32 number, u32 srqn, u16 index, struct mink_cqe *cqe)
{
	cqe->srqn_uidx = __cpu_to_be32(fn->settings.cqe_version ? binding->user_index : srqn);
	cqe->opcode_qpn = __cpu_to_be32(number);
	cqe->wqe_counter = __cpu_to_be16(index);
}

bool mink_rq_complete(struct mink_function *fn, const struct mink_cq_binding *binding, u32 number,
		      u32 srqn, u16 index, struct mink_cqe *cqe)
{
	mink_rq_label(fn, binding, number, srqn, index, cqe);
	return mink_cq_push(fn, binding, cqe, NULL);
}

bool mink_rq_is_sound(const struct mink_rq *rq)
{
	return !mink_rq_check_shape(&(struct mink_cmd){}, rq) &&
	       mink_buffer_holds(&rq->buffer, BIT(rq->log_size + rq->log_stride));
}

const struct mink_saved_field mink_rq_fields[] = {
	MINK_SAVE_STRUCT(mink_rq, buffer, mink_buffer),
	MINK_SAVE_INT(mink_rq, log_size, .max = MINK_LOG_MAX_WQ_SIZE),
	MINK_SAVE_INT(mink_rq, log_stride, .max = MINK_LOG_MAX_RECV_WQE),
	MINK_SAVE_INT(mink_rq, linked),
	MINK_SAVE_INT(mink_rq, has_header),
	MINK_SAVE_INT(mink_rq, posted),
	MINK_SAVE_INT(mink_rq, taken),
	MINK_SAVE_INT(mink_rq, next),
	MINK_SAVE_INT(mink_rq, dbr),
	MINK_SAVE_STRUCT(mink_rq, access_ctx, mink_access_ctx),
	MINK_POST_LOAD(NULL),
};
