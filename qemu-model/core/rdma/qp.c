// SPDX-License-Identifier: GPL-2.0-or-later
/* The life of a QP: creation, doorbells, queries, reset and destruction. */
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"

const char *mink_qp_state_name(enum mink_qp_state state)
{
	static const char *const names[] = {
		[MINK_QP_STATE_RST] = "RESET", [MINK_QP_STATE_INIT] = "INIT",
		[MINK_QP_STATE_RTR] = "RTR",   [MINK_QP_STATE_RTS] = "RTS",
		[MINK_QP_STATE_SQER] = "SQE",  [MINK_QP_STATE_SQD] = "SQD",
		[MINK_QP_STATE_ERR] = "ERR",   [MINK_QP_STATE_SQ_DRAINING] = "SQ_DRAINING",
	};

	return names[state];
}

void mink_qp_set_state(struct mink_qp *qp, enum mink_qp_state state)
{
	if (state != qp->state && !qp->dc.dct)
		mink_trace(qp->obj.fn, qp_state, mink_qp_number(qp), mink_qp_state_name(qp->state),
			   mink_qp_state_name(state));
	qp->state = state;
}

void mink_qp_event(struct mink_function *fn, const struct mink_qp *qp, u8 event)
{
	if (!qp->dc.dct)
		mink_queue_event(fn, event, &qp->obj);
}

int mink_qp_set_service(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp)
{
	qp->service = mink_get(qp->ctx, MINK_QPC_ST);
	switch (qp->service) {
	case MINK_QP_ST_RC:
		qp->transport = MINK_RC;
		return MINK_STATUS_OK;
	case MINK_QP_ST_UC:
		qp->transport = MINK_UC;
		return MINK_STATUS_OK;
	case MINK_QP_ST_XRC:
		qp->transport = MINK_XRC;
		return MINK_STATUS_OK;
	case MINK_QP_ST_DCI:
		qp->transport = MINK_DC;
		return MINK_STATUS_OK;
	case MINK_QP_ST_QP1:
		if (fn->rdma->qp1)
			return mink_refuse(cmd, MINK_STATUS_RESOURCE_BUSY, MINK_CAUSE_QP1_EXISTS);
		fn->rdma->qp1 = qp;
		/* fall through */
	case MINK_QP_ST_UD:
	case MINK_QP_ST_REG_UMR:
		qp->transport = MINK_UD;
		return MINK_STATUS_OK;
	}
	return mink_bad_param(cmd, MINK_CAUSE_QP_SERVICE);
}

static struct mink_cq_binding bind_cq(struct mink_function *fn, const struct mink_qp *qp,
				      unsigned int cqn_field)
{
	return (struct mink_cq_binding){
		.cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(qp->ctx, cqn_field)),
		.number = qp->obj.id,
		.user_index = mink_get(qp->ctx, MINK_QPC_USER_INDEX),
		.fault_qp = mink_qp_for_faults(qp),
	};
}

static int init_receive_side(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp)
{
	u8 type = mink_get(qp->ctx, MINK_QPC_RQ_TYPE);
	struct mink_rq *rq = &qp->rq;

	/* mlx5_ib gives every DCI an SRQ, although none ever receives. */
	if (type == MINK_RQ_TYPE_NONE || (type == MINK_RQ_TYPE_SRQ && qp->transport == MINK_DC))
		return MINK_STATUS_OK;
	if (type == MINK_RQ_TYPE_SRQ && qp->transport == MINK_XRC) {
		qp->xrcd = mink_hold(fn, MINK_OBJ_XRCD, mink_get(qp->ctx, MINK_QPC_XRCD));
		return qp->xrcd ? MINK_STATUS_OK : mink_bad_resource(cmd, MINK_CAUSE_NO_XRCD);
	}
	if (type > MINK_RQ_TYPE_SRQ || qp->transport == MINK_XRC)
		return mink_bad_param(cmd, MINK_CAUSE_QP_RQ_TYPE);

	qp->recv_binding = bind_cq(fn, qp, MINK_QPC_CQN_RCV);
	if (!qp->recv_binding.cq)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_RECV_CQ);
	if (type == MINK_RQ_TYPE_SRQ) {
		u32 srqn = mink_get(qp->ctx, MINK_QPC_SRQN);

		qp->srq = mink_hold(fn, MINK_OBJ_RMP, srqn);
		if (!qp->srq && qp->transport == MINK_RC)
			qp->srq = mink_hold(fn, MINK_OBJ_XRQ, srqn);
		return qp->srq ? MINK_STATUS_OK : mink_bad_resource(cmd, MINK_CAUSE_NO_RMP);
	}

	qp->has_rq = true;
	rq->log_size = mink_get(qp->ctx, MINK_QPC_LOG_RQ_SIZE);
	rq->log_stride = mink_get(qp->ctx, MINK_QPC_LOG_RQ_STRIDE) + 4;
	rq->has_header = mink_get(qp->ctx, MINK_QPC_WQ_SIGNATURE);
	return mink_rq_check_shape(cmd, rq);
}

static int init_send_side(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp,
			  u32 offset)
{
	qp->sq = (struct mink_sq){
		.buffer = &qp->rq.buffer,
		.offset = offset,
		.log_size = mink_get(qp->ctx, MINK_QPC_LOG_SQ_SIZE),
		.uar = mink_hold(fn, MINK_OBJ_UAR, mink_get(qp->ctx, MINK_QPC_UAR_PAGE)),
		.binding = bind_cq(fn, qp, MINK_QPC_CQN_SND),
	};
	if (!qp->sq.uar || !qp->sq.binding.cq)
		return mink_bad_resource(cmd, MINK_CAUSE_QP_SEND_OBJECTS);
	return MINK_STATUS_OK;
}

void mink_qp_init_engines(struct mink_qp *qp)
{
	qp->req.task = (struct mink_task){ mink_requester_step, MINK_PRIORITY_REQUESTS };
	qp->req.timer.fire = mink_completer_timeout;
	qp->paging.delay.fire = mink_paging_end_delay;
	qp->resp.task = (struct mink_task){ mink_response_step, MINK_PRIORITY_RESPONSES };
}

static void stop_engines(struct mink_function *fn, struct mink_qp *qp)
{
	mink_task_cancel(&qp->req.task);
	mink_task_cancel(&qp->resp.task);
	mink_timer_remove(fn->runtime, &qp->req.timer);
	mink_paging_reset(qp);
	mink_congestion_release(fn, qp);
	free(qp->resp.resources);
	free(qp->resp.atomics);
}

void mink_qp_reset_engines(struct mink_function *fn, struct mink_qp *qp)
{
	stop_engines(fn, qp);
	qp->req = (struct mink_requester){};
	qp->resp = (struct mink_responder){};
	mink_qp_init_engines(qp);
}

static void reset(struct mink_function *fn, struct mink_qp *qp)
{
	mink_qp_reset_engines(fn, qp);
	mink_qp_set_state(qp, MINK_QP_STATE_RST);
	qp->stopped = false;
	qp->sq.head = qp->sq.tail = 0;
	qp->rq.posted = qp->rq.taken = 0;
	qp->dc.handshake = MINK_HANDSHAKE_NONE;
}

/* These give access to bus addresses, or to the port's connection management. */
static bool needs_privilege(const u8 *qpc)
{
	u8 service = mink_get(qpc, MINK_QPC_ST);

	return mink_get(qpc, MINK_QPC_RLKY) || mink_get(qpc, MINK_QPC_FRE) ||
	       service == MINK_QP_ST_QP1 || service == MINK_QP_ST_REG_UMR;
}

static int place_rings(struct mink_function *fn, struct mink_cmd *cmd, struct mink_qp *qp,
		       u32 bytes)
{
	struct mink_buffer_spec spec = {
		.pas = mink_at(cmd->in, MINK_QP_CMD_PAS),
		.bytes = bytes,
		.log_page_size = mink_get(qp->ctx, MINK_QPC_LOG_PAGE_SIZE),
		.page_offset = mink_get(qp->ctx, MINK_QPC_PAGE_OFFSET),
		.umem = mink_ring_umem(mink_at(cmd->in, MINK_QP_CMD_RING_UMEM)),
	};
	struct mink_umem_place place = { mink_get(qp->ctx, MINK_QPC_DBR_UMEM_VALID),
					 mink_get(qp->ctx, MINK_QPC_DBR_UMEM_ID),
					 mink_get(qp->ctx, MINK_QPC_DBR_ADDR) };
	int status = mink_buffer_init(fn, cmd, &qp->rq.buffer, spec);

	if (!status && bytes)
		status = mink_buffer_init_dbr(fn, cmd, &qp->rq.buffer, place, &qp->rq.dbr);
	qp->sq.dbr = qp->rq.dbr;
	return status;
}

int mink_create_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_qp *qp = cmd->obj;
	struct mink_access_ctx *access_ctx = &qp->rq.access_ctx;
	u32 bytes;
	int status;

	memcpy(qp->ctx, mink_at(cmd->in, MINK_QP_CMD_CONTEXT), sizeof(qp->ctx));
	reset(fn, qp);
	if (fn->objects.table[MINK_OBJ_QP]->used > BIT(fn->settings.log_max_qp))
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_QPS);
	if (mink_caller_is_user(fn) && needs_privilege(qp->ctx))
		return mink_bad_param(cmd, MINK_CAUSE_PRIVILEGE);
	status = mink_qp_set_service(fn, cmd, qp);
	if (status)
		return status;

	access_ctx->qpn = qp->obj.id;
	access_ctx->rlky = mink_get(qp->ctx, MINK_QPC_RLKY);
	access_ctx->pd = mink_hold(fn, MINK_OBJ_PD, mink_get(qp->ctx, MINK_QPC_PD));
	/* PD 0 is allowed here, because Linux names the PD of its UMR QP only at RST2INIT. */
	if (!access_ctx->pd && mink_get(qp->ctx, MINK_QPC_PD))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_PD);

	status = init_receive_side(fn, cmd, qp);
	if (!status && mink_get(qp->ctx, MINK_QPC_OFFLOAD_TYPE))
		status = mink_rendezvous_init(fn, cmd, qp);
	if (status)
		return status;
	bytes = qp->has_rq ? BIT(qp->rq.log_size + qp->rq.log_stride) : 0;

	if (!mink_get(qp->ctx, MINK_QPC_NO_SQ)) {
		status = init_send_side(fn, cmd, qp, bytes);
		if (status)
			return status;
		bytes += MINK_WQE_BLOCK << qp->sq.log_size;
	}

	mink_late_init_qp(qp);
	qp->late.created = fn->runtime->stats.commands;
	return place_rings(fn, cmd, qp, bytes);
}

int mink_reset_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_late_stop_qp(cmd->obj);
	mink_response_stop(fn, cmd->obj);
	reset(fn, cmd->obj);
	return MINK_STATUS_OK;
}

int mink_query_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *qpc = mink_at(cmd->out, MINK_QP_CMD_CONTEXT);
	const struct mink_qp *qp = cmd->obj;

	memcpy(qpc, qp->ctx, sizeof(qp->ctx));
	mink_set(qpc, MINK_QPC_STATE, qp->state);
	mink_set(qpc, MINK_QPC_NEXT_SEND_PSN, qp->req.next_send_psn);
	mink_set(qpc, MINK_QPC_LAST_ACKED_PSN, qp->req.unacked - 1);
	mink_set(qpc, MINK_QPC_NEXT_RCV_PSN, qp->resp.psn);
	mink_set(qpc, MINK_QPC_HW_SQ_COUNTER, qp->sq.tail);
	mink_set(qpc, MINK_QPC_SW_SQ_COUNTER, qp->sq.head);
	mink_set(qpc, MINK_QPC_HW_RQ_COUNTER, qp->rq.taken);
	mink_set(qpc, MINK_QPC_SW_RQ_COUNTER, qp->rq.posted);
	return MINK_STATUS_OK;
}

static void rung_too_early(struct mink_runtime *runtime, const struct mink_qp *qp)
{
	const char *cause = "send doorbell before the QP is ready to send";

	mink_blame(qp->obj.fn, cause, qp->obj.id);
	mink_because(runtime, cause, "a QP may send only once it is in RTS");
	mink_draft_about(qp);
	mink_report(qp->obj.fn, runtime->strict.on ? MINK_REPORT_MISTAKE : MINK_REPORT_GUEST_ERROR,
		    "QP 0x%x was given a send request in %s", mink_qp_number(qp),
		    mink_qp_state_name(qp->state));
}

void mink_qp_doorbell(struct mink_function *fn, struct mink_qp *qp)
{
	u16 first = qp->sq.head;

	if (qp->state < MINK_QP_STATE_RTS)
		rung_too_early(fn->runtime, qp);
	if (qp->state == MINK_QP_STATE_RST)
		return;

	if (!mink_sq_update_head(fn, &qp->sq)) {
		mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);
		return;
	}
	if (fn->runtime->strict.on)
		mink_late_doorbell(qp, first);
	mink_task_wake(fn, &qp->req.task);
}

static void mink_release_qp(struct mink_function *fn, void *obj)
{
	struct mink_qp *qp = obj;

	stop_engines(fn, qp);
	mink_late_release_qp(qp);
	if (fn->rdma->qp1 == qp)
		fn->rdma->qp1 = NULL;
	mink_rq_release(fn, &qp->rq);
	mink_sq_release(fn, &qp->sq);
	mink_put(qp->recv_binding.cq);
	mink_put(qp->srq);
	mink_put(qp->xrcd);
}

const struct mink_class mink_qp_class = { sizeof(struct mink_qp), mink_release_qp, mink_qp_fields,
					  .more_timers = MINK_QP_MORE_TIMERS };
