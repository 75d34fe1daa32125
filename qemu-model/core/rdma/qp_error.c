// SPDX-License-Identifier: GPL-2.0-or-later
/* The error states of a QP: entering them, and flushing the WQEs that were posted. */
#include "core/queue/eq.h"
#include "core/rdma/qp.h"

/*
 * Posting a receive rings no doorbell, so a QP in the error state polls for new ones to flush.
 * It polls less and less often, so that a forgotten QP costs next to nothing.
 */
#define FIRST_POLL MINK_MSEC
#define SLOWEST_POLL (256 * MINK_MSEC)

void mink_qp_fail(struct mink_function *fn, struct mink_qp *qp)
{
	if (qp->state == MINK_QP_STATE_ERR)
		return;
	mink_qp_set_state(qp, MINK_QP_STATE_ERR);
	/* No flush may pass the completion that says why the QP has failed. */
	if (fn->runtime->strict.on && !qp->stopped) {
		mink_hold_end(&qp->late.arrivals);
		mink_hold_end(&qp->late.results);
	}
	mink_timer_stop(&qp->req.timer);
	if (qp->sq.uar)
		mink_sq_update_head(fn, &qp->sq);
	mink_task_wake(fn, &qp->req.task);
}

void mink_qp_fail_with_event(struct mink_function *fn, struct mink_qp *qp, u8 event)
{
	if (qp->state == MINK_QP_STATE_ERR)
		return;
	/* The responder reports the other events, together with the request that it refuses. */
	if (event == MINK_EVENT_WQ_CATAS_ERROR) {
		mink_draft_about(qp);
		mink_report(fn, MINK_REPORT_EVENT,
			    "QP 0x%x went to the error state, and raised IBV_EVENT_QP_FATAL",
			    mink_qp_number(qp));
	}
	mink_qp_event(fn, qp, event);
	mink_qp_fail(fn, qp);
}

int mink_stop_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_qp *qp = cmd->obj;

	/* An ACK that is due goes out now, and must not get ahead of its WRITE. */
	if (mink_hold_stops_responses(&qp->late.arrivals))
		mink_hold_end(&qp->late.arrivals);
	mink_response_stop(fn, qp);
	qp->stopped |= qp->state != MINK_QP_STATE_ERR;
	mink_qp_fail(fn, qp);
	return MINK_STATUS_OK;
}

static const struct {
	u8 syndrome;
	unsigned int counter;
} send_errors[] = {
	{ MINK_SYNDROME_REMOTE_INVAL_REQ_ERR, MINK_Q_COUNTER_REQ_REMOTE_INVALID_REQUEST },
	{ MINK_SYNDROME_REMOTE_ACCESS_ERR, MINK_Q_COUNTER_REQ_REMOTE_ACCESS_ERRORS },
	{ MINK_SYNDROME_TRANSPORT_RETRY_EXC_ERR, MINK_Q_COUNTER_REQ_TRANSPORT_RETRIES_EXCEEDED },
	{ MINK_SYNDROME_RNR_RETRY_EXC_ERR, MINK_Q_COUNTER_REQ_RNR_RETRIES_EXCEEDED },
	{ MINK_SYNDROME_WR_FLUSH_ERR, MINK_Q_COUNTER_REQ_CQE_FLUSH_ERROR },
};

static bool fail_one_send(struct mink_function *fn, struct mink_qp *qp, u8 syndrome)
{
	if (qp->sq.tail == qp->sq.head)
		return false;
	if (syndrome == MINK_SYNDROME_WR_FLUSH_ERR)
		mink_explain_flush(qp);
	else
		mink_explain_send_error(qp, syndrome);
	if (fn->runtime->strict.on)
		mink_late_completion(qp);
	if (qp->sq.own_ring)
		mink_rendezvous_retire(qp, false);
	else
		mink_sq_fail_one(fn, &qp->sq, syndrome);
	mink_qp_count(fn, qp, MINK_Q_COUNTER_REQ_CQE_ERROR);
	for (size_t i = 0; i < ARRAY_SIZE(send_errors); i++)
		if (send_errors[i].syndrome == syndrome)
			mink_qp_count(fn, qp, send_errors[i].counter);
	return true;
}

void mink_qp_fail_send(struct mink_function *fn, struct mink_qp *qp, u8 syndrome)
{
	fail_one_send(fn, qp, syndrome);
	if (qp->sq.binding.cq->in_error) {
		mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);
	} else if (mink_qp_is_reliable(qp) || qp->service == MINK_QP_ST_REG_UMR) {
		mink_qp_fail(fn, qp);
	} else {
		mink_qp_set_state(qp, MINK_QP_STATE_SQER);
		mink_task_wake(fn, &qp->req.task);
	}
}

/* A QP on an SRQ flushes only the WQE that it had begun to fill. The rest are shared. */
static bool flush_one_receive(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_cqe cqe = mink_receive_error(MINK_SYNDROME_WR_FLUSH_ERR);
	struct mink_target target;
	struct mink_receive wqe;

	if (!qp->has_rq && !qp->resp.holds_receive)
		return false;
	if (!mink_target_find(fn, qp, qp->resp.srqn, &target) ||
	    !mink_target_receive(fn, qp, &target, &wqe))
		return false;
	mink_explain_flush(qp);
	if (fn->runtime->strict.on)
		mink_late_arrival(qp, NULL);
	mink_target_complete(fn, qp, &target, &cqe, NULL);
	return true;
}

enum mink_step mink_qp_flush_step(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_requester *req = &qp->req;

	if (fail_one_send(fn, qp, MINK_SYNDROME_WR_FLUSH_ERR))
		return MINK_STEP_AGAIN;
	if (qp->state != MINK_QP_STATE_ERR)
		return MINK_STEP_IDLE;
	if (mink_tags_flush(qp) || flush_one_receive(fn, qp)) {
		req->flush_delay = mink_min(req->flush_delay, FIRST_POLL);
		return MINK_STEP_AGAIN;
	}

	if (!req->flush_delay) {
		req->flush_delay = FIRST_POLL;
		if (qp->srq || (qp->xrcd && !qp->sq.uar)) {
			mink_hold_end(&qp->late.arrivals);
			mink_qp_event(fn, qp, MINK_EVENT_SRQ_LAST_WQE);
		}
	}
	if (qp->has_rq)
		mink_timer_start(fn->runtime, &req->timer, req->flush_delay);
	return MINK_STEP_IDLE;
}

void mink_qp_flush_poll(struct mink_function *fn, struct mink_qp *qp)
{
	qp->req.flush_delay = mink_min(qp->req.flush_delay * 2, SLOWEST_POLL);
	mink_task_wake(fn, &qp->req.task);
}
