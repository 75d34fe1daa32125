// SPDX-License-Identifier: GPL-2.0-or-later
/* Congestion control: sending CNPs, and obeying them. */
#include "core/base/trace.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

#define CNP_INTERVAL (50 * MINK_USEC)
#define CNP_PAYLOAD 16
#define CNP_DSCP 48
#define CNP_PRIORITY 6

#define ALPHA_ONE BIT(16)
#define ALPHA_WEIGHT 16 /* each CNP, or period without one, moves alpha by this fraction */
#define LEAST_KBPS 5000

/*
 * After a cut, each period takes the rate half way to the target. In the first few the target
 * stays, then it rises slowly, and at last quickly.
 */
#define PERIOD (300 * MINK_USEC)
#define FAST_RECOVERY_PERIODS 5
#define ADDITIVE_PERIODS 100
#define ADDITIVE_KBPS 5000
#define HYPER_KBPS 50000

static void mink_congestion_may_send(struct mink_timer *timer)
{
	mink_qp_wake(container_of(timer, struct mink_congestion, timer)->qp);
}

static struct mink_congestion *state_of(struct mink_qp *qp)
{
	if (!qp->congestion)
		qp->congestion = calloc(1, sizeof(*qp->congestion));
	if (qp->congestion) {
		qp->congestion->qp = qp;
		qp->congestion->timer.fire = mink_congestion_may_send;
	}
	return qp->congestion;
}

void mink_congestion_release(struct mink_function *fn, struct mink_qp *qp)
{
	if (qp->congestion)
		mink_timer_remove(fn->runtime, &qp->congestion->timer);
	free(qp->congestion);
	qp->congestion = NULL;
}

void mink_congestion_take_mark(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_congestion *cc = state_of(qp);

	if (!cc || fn->runtime->now < cc->next_cnp)
		return;
	cc->next_cnp = fn->runtime->now + CNP_INTERVAL;
	cc->cnp_due = true;
	mink_task_wake(fn, &qp->resp.task);
}

void mink_congestion_send_cnp(struct mink_function *fn, struct mink_qp *qp)
{
	const struct mink_packet packet = {
		.transport = MINK_CNP & -MINK_OPERATIONS,
		.operation = MINK_CNP % MINK_OPERATIONS,
		.becn = true,
		.dqpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = mink_qp_number(qp),
		.payload_len = CNP_PAYLOAD,
	};
	struct mink_av av = qp->av;

	av.tclass = CNP_DSCP << 2;
	av.priority = CNP_PRIORITY;
	mink_roce_finish(fn, &av, &packet,
			 memset(mink_roce_begin(fn, &av, &packet), 0, CNP_PAYLOAD));
	qp->congestion->cnp_due = false;
	fn->vport->congestion.cnps_sent++;
}

static u32 link_kbps(const struct mink_function *fn)
{
	return fn->runtime->config.speed * 1000000;
}

/* An idle QP needs no timer, because the periods that have passed are made up for here. */
static void recover(struct mink_function *fn, struct mink_congestion *cc)
{
	while (cc->kbps && cc->period_start + PERIOD <= fn->runtime->now) {
		cc->period_start += PERIOD;
		cc->alpha -= cc->alpha / ALPHA_WEIGHT;
		if (++cc->periods > FAST_RECOVERY_PERIODS)
			cc->target_kbps += cc->periods > ADDITIVE_PERIODS ? HYPER_KBPS :
									    ADDITIVE_KBPS;
		cc->kbps = ((u64)cc->kbps + cc->target_kbps + 1) / 2;
		if (cc->kbps >= link_kbps(fn))
			cc->kbps = 0;
		fn->runtime->budget.spent++;
	}
}

bool mink_congestion_take_cnp(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_congestion *cc = state_of(qp);

	if (!cc)
		return false;
	recover(fn, cc);
	if (!cc->kbps) {
		cc->kbps = link_kbps(fn);
		cc->alpha = ALPHA_ONE;
	}
	cc->target_kbps = cc->kbps;
	cc->kbps = mink_max(cc->kbps - (u64)cc->kbps * cc->alpha / ALPHA_ONE / 2, LEAST_KBPS);
	cc->alpha += (ALPHA_ONE - cc->alpha) / ALPHA_WEIGHT;
	cc->periods = 0;
	cc->period_start = fn->runtime->now;
	mink_trace(fn, rate_cut, mink_qp_number(qp), cc->kbps / 1000);
	return true;
}

bool mink_congestion_holds(struct mink_function *fn, struct mink_congestion *cc)
{
	return mink_await_departure(fn->runtime, &cc->timer, cc->next);
}

void mink_congestion_charge(struct mink_function *fn, struct mink_congestion *cc)
{
	recover(fn, cc);
	if (cc->kbps)
		cc->next = mink_next_departure(fn->runtime, cc->next,
					       fn->port->built.len + MINK_FCS, cc->kbps);
}

static void mink_congestion_post_load(struct mink_stream *s, void *structure)
{
	struct mink_congestion *cc = structure;

	cc->timer.fire = mink_congestion_may_send;
	mink_stream_check(s, !cc->kbps || cc->target_kbps >= cc->kbps, "has a QP with a bad rate");
}

/* The QP sets `qp`. */
const struct mink_saved_field mink_congestion_fields[] = {
	MINK_NOT_SAVED(mink_congestion, qp),
	MINK_SAVE_INT(mink_congestion, cnp_due),
	MINK_SAVE_INT(mink_congestion, next_cnp, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_congestion, kbps, .max = INT32_MAX),
	MINK_SAVE_INT(mink_congestion, target_kbps, .max = INT32_MAX),
	MINK_SAVE_INT(mink_congestion, alpha, .max = ALPHA_ONE),
	MINK_SAVE_INT(mink_congestion, periods, .max = INT32_MAX),
	MINK_SAVE_INT(mink_congestion, period_start, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_congestion, next, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_TIMER(mink_congestion, timer),
	MINK_POST_LOAD(mink_congestion_post_load),
};
