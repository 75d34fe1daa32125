// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared receive queues. */
#include "core/queue/eq.h"
#include "core/queue/wq.h"
#include "firmware-iface/qp.h"

bool mink_srq_take(struct mink_function *fn, struct mink_srq *srq, struct mink_receive *wqe)
{
	if (!mink_rq_take(fn, &srq->rq, wqe))
		return false;
	if (srq->limit && mink_rq_available(fn, &srq->rq) < srq->limit) {
		srq->limit = 0;
		mink_queue_event(fn, MINK_EVENT_SRQ_RQ_LIMIT, &srq->obj);
	}
	return true;
}

static int set_limit(struct mink_cmd *cmd, u16 limit)
{
	struct mink_srq *srq = cmd->obj;

	if (limit > mink_ring_size(srq->rq.log_size))
		return mink_bad_param(cmd, MINK_CAUSE_SRQ_LIMIT);
	srq->limit = limit;
	return MINK_STATUS_OK;
}

int mink_arm_srq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_obj *obj = cmd->obj;

	if (obj->type != MINK_OBJ_XRQ && mink_get(cmd->in, MINK_IN_OP_MOD) != MINK_ARM_SRQ)
		return mink_bad_param(cmd, MINK_CAUSE_ARM_MOD);
	return set_limit(cmd, mink_get(cmd->in, MINK_ARM_SRQ_IN_LWM));
}

int mink_create_rmp(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *rmpc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	const u8 *wq = mink_at(rmpc, MINK_RMPC_WQ);
	struct mink_srq *srq = cmd->obj;
	int status;

	if (mink_get(rmpc, MINK_RMPC_STATE) != MINK_WQ_STATE_RDY)
		return mink_bad_param(cmd, MINK_CAUSE_RMP_FIRST_STATE);
	status = mink_rq_init(fn, cmd, &srq->rq, wq, MINK_WQ_TYPE_CYCLIC);
	srq->rq.has_header |= !mink_get(rmpc, MINK_RMPC_BASIC_CYCLIC_RCV_WQE);
	return status ? status : set_limit(cmd, mink_get(wq, MINK_WQ_LWM));
}

int mink_modify_rmp(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *rmpc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);

	if (mink_get(cmd->in, MINK_WQ_CMD_STATE) != MINK_WQ_STATE_RDY ||
	    mink_get(rmpc, MINK_RMPC_STATE) != MINK_WQ_STATE_RDY)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_RMP_STATE);
	if (mink_get(cmd->in, MINK_WQ_CMD_SELECT) != MINK_SELECT_RMP_LWM)
		return mink_bad_param(cmd, MINK_CAUSE_RMP_FIELD);
	return set_limit(cmd, mink_get(mink_at(rmpc, MINK_RMPC_WQ), MINK_WQ_LWM));
}

int mink_query_rmp(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *rmpc = mink_at(cmd->out, MINK_WQ_CMD_CONTEXT);
	const struct mink_srq *srq = cmd->obj;

	mink_set(rmpc, MINK_RMPC_STATE, MINK_WQ_STATE_RDY);
	mink_rq_query(&srq->rq, mink_at(rmpc, MINK_RMPC_WQ));
	mink_set(mink_at(rmpc, MINK_RMPC_WQ), MINK_WQ_LWM, srq->limit);
	return MINK_STATUS_OK;
}

static int place_xrc_srq(struct mink_function *fn, struct mink_cmd *cmd, struct mink_rq *rq)
{
	const u8 *ctx = mink_at(cmd->in, MINK_XRC_SRQ_CMD_CONTEXT);
	struct mink_buffer_spec spec = {
		.pas = mink_at(cmd->in, MINK_XRC_SRQ_CMD_PAS),
		.bytes = BIT(rq->log_size + rq->log_stride),
		.log_page_size = mink_get(ctx, MINK_XRC_SRQC_LOG_PAGE_SIZE),
		.page_offset = mink_get(ctx, MINK_XRC_SRQC_PAGE_OFFSET),
		.umem = mink_ring_umem(mink_at(cmd->in, MINK_XRC_SRQ_CMD_RING_UMEM)),
	};
	struct mink_umem_place place = { mink_get(ctx, MINK_XRC_SRQC_DBR_UMEM_VALID),
					 mink_get(ctx, MINK_XRC_SRQC_DBR_UMEM_ID),
					 mink_load64(mink_at(ctx, MINK_XRC_SRQC_DBR_ADDR)) };

	return mink_buffer_init(fn, cmd, &rq->buffer, spec) ?:
		       mink_buffer_init_dbr(fn, cmd, &rq->buffer, place, &rq->dbr);
}

int mink_create_xrc_srq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ctx = mink_at(cmd->in, MINK_XRC_SRQ_CMD_CONTEXT);
	struct mink_srq *srq = cmd->obj;
	struct mink_rq *rq = &srq->rq;
	int status;

	rq->log_size = mink_get(ctx, MINK_XRC_SRQC_LOG_SIZE);
	rq->log_stride = mink_get(ctx, MINK_XRC_SRQC_LOG_STRIDE) + 4;
	rq->linked = true;
	rq->has_header = true;
	status = mink_rq_check_shape(cmd, rq) ?:
						mink_wq_set_rlky(fn, cmd, &rq->access_ctx,
								 mink_get(ctx, MINK_XRC_SRQC_RLKY));
	if (status)
		return status;

	rq->access_ctx.qpn = MINK_MKEY_ANY_QP;
	rq->access_ctx.pd = mink_hold(fn, MINK_OBJ_PD, mink_get(ctx, MINK_XRC_SRQC_PD));
	srq->xrcd = mink_hold(fn, MINK_OBJ_XRCD, mink_get(ctx, MINK_XRC_SRQC_XRCD));
	srq->binding.cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(ctx, MINK_XRC_SRQC_CQN));
	srq->binding.user_index = mink_get(ctx, MINK_XRC_SRQC_USER_INDEX);
	if (!rq->access_ctx.pd || !srq->xrcd || !srq->binding.cq)
		return mink_bad_resource(cmd, MINK_CAUSE_XRC_SRQ_OBJECTS);

	return place_xrc_srq(fn, cmd, rq) ?: set_limit(cmd, mink_get(ctx, MINK_XRC_SRQC_LWM));
}

int mink_query_xrc_srq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *ctx = mink_at(cmd->out, MINK_XRC_SRQ_CMD_CONTEXT);
	const struct mink_srq *srq = cmd->obj;

	mink_set(ctx, MINK_XRC_SRQC_LOG_SIZE, srq->rq.log_size);
	mink_set(ctx, MINK_XRC_SRQC_LOG_STRIDE, srq->rq.log_stride - 4);
	mink_set(ctx, MINK_XRC_SRQC_PD, srq->rq.access_ctx.pd->id);
	mink_set(ctx, MINK_XRC_SRQC_XRCD, srq->xrcd->id);
	mink_set(ctx, MINK_XRC_SRQC_CQN, srq->binding.cq->obj.id);
	mink_set(ctx, MINK_XRC_SRQC_USER_INDEX, srq->binding.user_index);
	mink_set(ctx, MINK_XRC_SRQC_LWM, srq->limit);
	mink_set(ctx, MINK_XRC_SRQC_WQE_CNT, srq->rq.taken);
	mink_store64(mink_at(ctx, MINK_XRC_SRQC_DBR_ADDR),
		     srq->rq.buffer.dbr_umem ? 0 : srq->rq.dbr);
	return MINK_STATUS_OK;
}

void mink_release_srq(struct mink_function *fn, void *obj)
{
	struct mink_srq *srq = obj;

	mink_rq_release(fn, &srq->rq);
	mink_put(srq->xrcd);
	mink_put(srq->binding.cq);
}

static void mink_srq_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_srq *srq = obj;

	mink_stream_check(s, mink_rq_is_sound(&srq->rq), "has an SRQ of a bad shape");
	if (srq->obj.type == MINK_OBJ_XRC_SRQ)
		mink_stream_check(s, srq->rq.access_ctx.pd && srq->xrcd && srq->binding.cq,
				  "has an XRC SRQ without its PD, domain or CQ");
}

const struct mink_saved_field mink_srq_fields[] = {
	MINK_SAVE_STRUCT(mink_srq, obj, mink_obj),
	MINK_SAVE_STRUCT(mink_srq, rq, mink_rq),
	MINK_SAVE_INT(mink_srq, limit),
	MINK_SAVE_REF(mink_srq, xrcd, XRCD, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_STRUCT(mink_srq, binding, mink_cq_binding),
	MINK_POST_LOAD(mink_srq_post_load),
};

const struct mink_class mink_srq_class = { sizeof(struct mink_srq), mink_release_srq,
					   mink_srq_fields };
