// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet send queues. */
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/eth/eth.h"
#include "core/queue/eq.h"
#include "core/wire/port.h"

int mink_create_tis(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *tisc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	struct mink_tis *tis = cmd->obj;

	tis->domain = mink_hold(fn, MINK_OBJ_TRANSPORT_DOMAIN,
				mink_get(tisc, MINK_TISC_TRANSPORT_DOMAIN));
	return tis->domain ? MINK_STATUS_OK :
			     mink_bad_resource(cmd, MINK_CAUSE_NO_TRANSPORT_DOMAIN);
}

/* A frame's own headers give its priority, so a TIS's makes no difference. */
int mink_modify_tis(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_WQ_CMD_SELECT) != MINK_SELECT_TIS_PRIO)
		return mink_bad_param(cmd, MINK_CAUSE_TIS_FIELD);
	return MINK_STATUS_OK;
}

int mink_query_tis(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_tis *tis = cmd->obj;

	mink_set(mink_at(cmd->out, MINK_QUERY_TIS_OUT_CONTEXT), MINK_TISC_TRANSPORT_DOMAIN,
		 tis->domain->id);
	return MINK_STATUS_OK;
}

static void mink_release_tis(struct mink_function *fn, void *obj)
{
	mink_put(((struct mink_tis *)obj)->domain);
}

static const struct mink_saved_field mink_tis_fields[] = {
	MINK_SAVE_STRUCT(mink_tis, obj, mink_obj),
	MINK_SAVE_REF(mink_tis, domain, TRANSPORT_DOMAIN),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_tis_class = { sizeof(struct mink_tis), mink_release_tis,
					   mink_tis_fields };

static void fail_with_event(struct mink_function *fn, struct mink_eth_sq *sq)
{
	if (sq->state != MINK_WQ_STATE_ERR)
		mink_queue_event(fn, MINK_EVENT_WQ_CATAS_ERROR, &sq->obj);
	sq->state = MINK_WQ_STATE_ERR;
}

static bool is_paused(struct mink_function *fn, const struct mink_frame *frame,
		      struct mink_task *task)
{
	struct mink_flow_class flow = { frame->data, mink_qos_priority(&fn->port->qos, frame) };

	return mink_pause_wait(fn, MINK_SENDER_ETHERNET, flow, task);
}

static u8 change_key(struct mink_function *fn, const struct mink_eth_sq *sq, struct mink_wqe *wqe)
{
	const struct mink_umr_queue queue = { sq->obj.id, &sq->access_ctx, .bus_addresses = true };

	return mink_umr_execute(fn, &queue, wqe);
}

static enum mink_step mink_eth_sq_step(struct mink_task *task)
{
	struct mink_eth_sq *sq = container_of(task, struct mink_eth_sq, task);
	struct mink_function *fn = sq->obj.fn;
	struct mink_frame *built = &fn->port->built;
	struct mink_wqe wqe;
	bool last = true;
	u8 syndrome;

	if (sq->state == MINK_WQ_STATE_ERR && sq->flushes &&
	    mink_sq_fail_one(fn, &sq->sq, MINK_SYNDROME_WR_FLUSH_ERR))
		return MINK_STEP_AGAIN;
	if (sq->state != MINK_WQ_STATE_RDY || sq->sq.tail == sq->sq.head ||
	    mink_pacer_waits(fn, &sq->pacer))
		return MINK_STEP_IDLE;

	syndrome = mink_sq_fetch(fn, &sq->sq, sq->sq.tail, &wqe);
	if (!syndrome && wqe.opcode == MINK_WQE_OP_UMR && sq->registers)
		syndrome = change_key(fn, sq, &wqe);
	else if (!syndrome && wqe.opcode != MINK_WQE_OP_NOP)
		syndrome = mink_eth_build(fn, sq, &wqe, &last);
	/* Only the frame tells its destination. If that is paused, it is built again later. */
	if (built->len && is_paused(fn, built, task)) {
		built->len = 0;
		return MINK_STEP_IDLE;
	}
	mink_pacer_charge(fn, &sq->pacer, built->len);
	if (!syndrome && !last) {
		sq->segment++;
		return MINK_STEP_AGAIN;
	}

	sq->segment = 0;
	if (syndrome) {
		mink_explain_queue_error(fn, sq->obj.id, "send", wqe.index, syndrome);
		sq->state = MINK_WQ_STATE_ERR;
	}
	if (!mink_sq_complete(fn, &sq->sq, &wqe, syndrome, 0))
		fail_with_event(fn, sq);
	return MINK_STEP_AGAIN;
}

static void mink_eth_sq_may_send(struct mink_timer *timer)
{
	struct mink_eth_sq *sq = container_of(timer, struct mink_eth_sq, pacer.timer);

	mink_task_wake(sq->obj.fn, &sq->task);
}

void mink_eth_sq_doorbell(struct mink_function *fn, struct mink_eth_sq *sq)
{
	if (sq->state == MINK_WQ_STATE_RST) {
		mink_guest_error(fn, "send doorbell before the SQ is ready", sq->obj.id);
		return;
	}
	if (!mink_sq_update_head(fn, &sq->sq))
		fail_with_event(fn, sq);
	mink_task_wake(fn, &sq->task);
}

int mink_create_sq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *sqc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	const u8 *wq = mink_at(sqc, MINK_SQC_WQ);
	u32 tis_count = mink_get(sqc, MINK_SQC_TIS_LST_SZ);
	struct mink_eth_sq *sq = cmd->obj;

	if (mink_get(sqc, MINK_SQC_STATE) != MINK_WQ_STATE_RST || tis_count > 1)
		return mink_bad_param(cmd, MINK_CAUSE_SQ_FIRST_STATE);
	if (mink_get(wq, MINK_WQ_TYPE) != MINK_WQ_TYPE_CYCLIC ||
	    mink_get(wq, MINK_WQ_LOG_STRIDE) != MINK_LOG_WQE_BLOCK ||
	    mink_get(wq, MINK_WQ_LOG_SIZE) > MINK_LOG_MAX_WQ_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_SQ_SHAPE);
	if (tis_count && mink_caller_is_user(fn) && !fn->caller.uctx->raw_tx)
		return mink_bad_param(cmd, MINK_CAUSE_RAW_TX);

	sq->registers = mink_get(sqc, MINK_SQC_REG_UMR);
	if (sq->registers && mink_caller_is_user(fn))
		return mink_bad_param(cmd, MINK_CAUSE_PRIVILEGE);

	sq->flushes = mink_get(sqc, MINK_SQC_FLUSH_IN_ERROR_EN);
	sq->task =
		(struct mink_task){ .step = mink_eth_sq_step, .priority = MINK_PRIORITY_REQUESTS };
	sq->pacer.timer.fire = mink_eth_sq_may_send;
	sq->access_ctx = (struct mink_access_ctx){
		.pd = mink_hold(fn, MINK_OBJ_PD, mink_get(wq, MINK_WQ_PD)),
		.qpn = sq->obj.id,
	};
	sq->sq = (struct mink_sq){
		.buffer = &sq->buffer,
		.log_size = mink_get(wq, MINK_WQ_LOG_SIZE),
		.uar = mink_hold(fn, MINK_OBJ_UAR, mink_get(wq, MINK_WQ_UAR_PAGE)),
		.binding.cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(sqc, MINK_SQC_CQN)),
		.binding.number = sq->obj.id,
		.binding.user_index = mink_get(sqc, MINK_SQC_USER_INDEX),
	};
	if (tis_count)
		sq->tis = mink_hold(fn, MINK_OBJ_TIS, mink_get(sqc, MINK_SQC_TIS_NUM_0));
	if (!sq->access_ctx.pd || !sq->sq.uar || !sq->sq.binding.cq || (tis_count && !sq->tis))
		return mink_bad_resource(cmd, MINK_CAUSE_SQ_OBJECTS);
	return mink_wq_set_rlky(fn, cmd, &sq->access_ctx, mink_get(sqc, MINK_SQC_RLKY)) ?:
		       mink_pacer_set(fn, cmd, &sq->pacer, sqc)				?:
		       mink_wq_init_buffer(fn, cmd, &sq->buffer, &sq->sq.dbr, wq);
}

int mink_modify_sq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *sqc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	u64 select = mink_get(cmd->in, MINK_WQ_CMD_SELECT);
	u8 to = mink_get(sqc, MINK_SQC_STATE);
	struct mink_eth_sq *sq = cmd->obj;
	int status = mink_wq_check_transition(cmd, sq->state, to);

	if (status)
		return status;
	if (select & ~(u64)MINK_SELECT_SQ_RATE)
		return mink_bad_param(cmd, MINK_CAUSE_SQ_FIELD);
	status = select ? mink_pacer_set(fn, cmd, &sq->pacer, sqc) : MINK_STATUS_OK;
	if (status)
		return status;

	sq->state = to;
	if (to == MINK_WQ_STATE_RST)
		sq->segment = sq->sq.head = sq->sq.tail = 0;
	mink_task_wake(fn, &sq->task);
	return MINK_STATUS_OK;
}

int mink_query_sq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *sqc = mink_at(cmd->out, MINK_WQ_CMD_CONTEXT);
	const struct mink_eth_sq *sq = cmd->obj;
	u8 *wq = mink_at(sqc, MINK_SQC_WQ);

	mink_set(sqc, MINK_SQC_STATE, sq->state);
	mink_set(sqc, MINK_SQC_CQN, sq->sq.binding.cq->obj.id);
	mink_set(sqc, MINK_SQC_USER_INDEX, sq->sq.binding.user_index);
	mink_set(sqc, MINK_SQC_PACKET_PACING_RATE_LIMIT_INDEX, sq->pacer.index);
	mink_set(wq, MINK_WQ_LOG_SIZE, sq->sq.log_size);
	mink_set(wq, MINK_WQ_HW_COUNTER, sq->sq.tail);
	mink_set(wq, MINK_WQ_SW_COUNTER, sq->sq.head);
	return MINK_STATUS_OK;
}

static void mink_release_sq(struct mink_function *fn, void *obj)
{
	struct mink_eth_sq *sq = obj;

	mink_task_cancel(&sq->task);
	mink_timer_remove(fn->runtime, &sq->pacer.timer);
	mink_buffer_release(fn, &sq->buffer);
	mink_put(sq->access_ctx.pd);
	mink_sq_release(fn, &sq->sq);
	mink_put(sq->tis);
}

static void mink_eth_sq_post_load(struct mink_stream *s, void *obj)
{
	struct mink_eth_sq *sq = obj;

	sq->task = (struct mink_task){ mink_eth_sq_step, MINK_PRIORITY_REQUESTS };
	sq->pacer.timer.fire = mink_eth_sq_may_send;
	sq->sq.buffer = &sq->buffer;
	mink_stream_check(s, mink_sq_is_sound(&sq->sq), "has a bad Ethernet SQ");
}

static const struct mink_saved_field mink_eth_sq_fields[] = {
	MINK_SAVE_STRUCT(mink_eth_sq, obj, mink_obj),
	MINK_SAVE_INT(mink_eth_sq, state, .max = MINK_WQ_STATE_ERR),
	MINK_SAVE_INT(mink_eth_sq, flushes),
	MINK_SAVE_REF(mink_eth_sq, tis, TIS, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_STRUCT(mink_eth_sq, access_ctx, mink_access_ctx),
	MINK_SAVE_STRUCT(mink_eth_sq, buffer, mink_buffer),
	MINK_SAVE_STRUCT(mink_eth_sq, sq, mink_sq),
	MINK_SAVE_TASK(mink_eth_sq, task),
	MINK_SAVE_INT(mink_eth_sq, segment),
	MINK_SAVE_STRUCT(mink_eth_sq, pacer, mink_pacer, .since = 3),
	MINK_SAVE_INT(mink_eth_sq, registers, .since = 4),
	MINK_POST_LOAD(mink_eth_sq_post_load),
};

const struct mink_class mink_eth_sq_class = { sizeof(struct mink_eth_sq), mink_release_sq,
					      mink_eth_sq_fields };
