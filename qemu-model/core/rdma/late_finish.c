// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Data and CQEs that reach memory late.
 *
 * The protocol runs as usual, but while a side of a QP is in a delay, its writes to memory are
 * posted. Half way through, the two ends of the data land. At the end, the rest does, and the CQEs.
 */
#include "core/queue/eq.h"
#include "core/rdma/qp.h"

/* A send completion waits for a reply only this often, because it is costly when none comes. */
#define WAITS_FOR_REPLY 4
/* A delay that holds an ACK back takes at most this part of the QP's own ACK timeout. */
#define TIMEOUT_SHARE 4

static bool has_data(enum mink_delay kind)
{
	return kind == MINK_DELAY_RESULT || kind == MINK_DELAY_RECEIVE || kind == MINK_DELAY_WRITE;
}

void mink_hold_end(struct mink_hold *hold)
{
	struct mink_qp *qp = hold->qp;
	struct mink_function *fn = qp->obj.fn;
	bool completes = !TAILQ_EMPTY(&hold->posted.cqes);

	if (hold->kind >= MINK_DELAY_WRITE)
		mink_task_wake(fn, &qp->resp.task);
	mink_timer_stop(&hold->timer);
	hold->kind = 0;
	hold->posted.open = false;
	if (!mink_cq_land(fn, &hold->posted))
		mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);
	if (completes && qp->late.results.kind == MINK_DELAY_COMPLETION_AFTER_REPLY)
		mink_hold_end(&qp->late.results);
}

void mink_hold_timeout(struct mink_timer *timer)
{
	struct mink_hold *hold = container_of(timer, struct mink_hold, timer);
	struct mink_function *fn = hold->qp->obj.fn;

	if (!hold->rest) {
		mink_hold_end(hold);
		return;
	}
	mink_posted_land_ends(fn, &hold->posted);
	mink_timer_start(fn->runtime, timer, hold->rest);
	hold->rest = 0;
}

/* Starts a delay, in place of any that runs. What that one has posted stays posted. */
static void begin(struct mink_hold *hold, enum mink_delay kind)
{
	struct mink_qp *qp = hold->qp;
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	u64 delay = qp->service == MINK_QP_ST_REG_UMR ? 0 : mink_late_draw(qp, kind);

	if (kind >= MINK_DELAY_WRITE && mink_qp_ack_timeout(qp))
		delay = mink_min(delay, mink_qp_ack_timeout(qp) / TIMEOUT_SHARE);
	if (!delay) {
		mink_hold_end(hold);
		return;
	}
	mink_late_list(qp);
	mink_strict_pay(runtime, delay);
	hold->kind = kind;
	hold->posted.open = kind != MINK_DELAY_RESPONSE;
	hold->rest = has_data(kind) ? delay / 2 : 0;
	mink_timer_start(runtime, &hold->timer, delay - hold->rest);
}

static bool may_get_reply(struct mink_qp *qp)
{
	struct mink_rq *rq = qp->srq ? &qp->srq->rq : &qp->rq;

	return qp->late.delays[MINK_DELAY_COMPLETION_AFTER_REPLY] < WAITS_FOR_REPLY &&
	       qp->recv_binding.cq == qp->sq.binding.cq && qp->state == MINK_QP_STATE_RTS &&
	       !mink_qp_for_faults(qp).internal && mink_rq_available(qp->obj.fn, rq);
}

/* Programs assume both that a SEND completes before its receive, and that it completes after. */
static enum mink_delay kind_of_completion(struct mink_qp *qp)
{
	const u32 *delays = qp->late.delays;

	if (may_get_reply(qp))
		return MINK_DELAY_COMPLETION_AFTER_REPLY;
	return delays[MINK_DELAY_COMPLETION] > delays[MINK_DELAY_COMPLETION_AFTER_RECEIVE] ?
		       MINK_DELAY_COMPLETION_AFTER_RECEIVE :
		       MINK_DELAY_COMPLETION;
}

void mink_late_completion(struct mink_qp *qp)
{
	if (!qp->late.results.timer.deadline)
		begin(&qp->late.results, kind_of_completion(qp));
}

void mink_late_result(struct mink_qp *qp)
{
	if (qp->late.results.kind != MINK_DELAY_RESULT)
		begin(&qp->late.results, MINK_DELAY_RESULT);
}

/* `packet` is a request that is about to be carried out, or NULL for the flush of a receive. */
void mink_late_arrival(struct mink_qp *qp, const struct mink_packet *packet)
{
	struct mink_hold *hold = &qp->late.arrivals;
	u32 flags = packet ? packet->flags : 0;

	if (qp->service == MINK_QP_ST_QP1) {
		/* On PCIe, a peer's disconnect request cannot pass the data that it sent before. */
		mink_late_land_all(qp->obj.fn);
	} else if (hold->kind == MINK_DELAY_RESPONSE) {
		return;
	} else if (flags & MINK_IS_RD_ATOMIC) {
		mink_hold_end(hold);
		if (packet->operation == MINK_READ_REQUEST)
			begin(hold, MINK_DELAY_RESPONSE);
	} else if (flags & MINK_IS_WRITE) {
		if (hold->kind != MINK_DELAY_WRITE)
			begin(hold, MINK_DELAY_WRITE);
	} else if (!hold->timer.deadline) {
		begin(hold, MINK_DELAY_RECEIVE);
	}
}

void mink_late_land_data(struct mink_function *fn)
{
	struct mink_qp *qp;

	if (!fn->runtime->posted_memory)
		return;
	mink_late_for_each(fn, qp) {
		mink_posted_land_data(fn, &qp->late.results.posted);
		mink_posted_land_data(fn, &qp->late.arrivals.posted);
	}
}

void mink_late_land_all(struct mink_function *fn)
{
	struct mink_qp *qp;

	if (!fn->runtime->posted_memory)
		return;
	mink_late_for_each(fn, qp) {
		mink_hold_end(&qp->late.arrivals);
		mink_hold_end(&qp->late.results);
	}
}
