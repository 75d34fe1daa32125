// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Work that starts late, and QPs that overtake each other.
 *
 * The QPs that ring at about the same time wait in one round. At its end they start in reverse
 * order, since a program that relies on an order between QPs relies on the one it posted in.
 */
#include "core/rdma/qp.h"
#include "core/wire/port.h"

/* The latest QPs of a round start one at a time. The others follow, in an order of the seed's. */
#define LEADERS 3

void mink_late_end_overtaking(struct mink_timer *timer)
{
	struct mink_qp *qp = container_of(timer, struct mink_qp, late.timer);

	if (qp->late.stage != MINK_START_OVERTAKEN)
		return;
	if (mink_qp_is_sending(qp))
		mink_check_batch(qp);
	qp->late.stage = MINK_START_FREE;
	qp->late.sample_count = 0;
	mink_task_wake(qp->obj.fn, &qp->req.task);
}

static void overtake(struct mink_qp *qp, u64 delay)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;

	qp->late.stage = MINK_START_OVERTAKEN;
	mink_strict_pay(runtime, delay);
	mink_timer_start(runtime, &qp->late.timer, delay);
}

static struct mink_qp *latest_in_round(struct mink_function *fn)
{
	struct mink_qp *qp, *latest = NULL;

	mink_late_for_each(fn, qp)
		if (qp->late.stage == MINK_START_IN_ROUND &&
		    (!latest || qp->late.joined > latest->late.joined))
			latest = qp;
	return latest;
}

void mink_late_end_round(struct mink_timer *timer)
{
	struct mink_late *late = container_of(timer, struct mink_late, round_end);
	struct mink_function *fn = late->fn;
	u64 gap = late->round_delay;
	struct mink_qp *qp;

	for (int place = 0; place < LEADERS; place++) {
		qp = latest_in_round(fn);
		if (!qp)
			return;
		overtake(qp, place * gap);
	}
	mink_late_for_each(fn, qp)
		if (qp->late.stage == MINK_START_IN_ROUND)
			overtake(qp,
				 LEADERS * gap + mink_strict_choose(fn->runtime, qp->late.joined) %
							 (gap + 1));
}

/* Each doorbell puts the end of the round off, though never by more than its delay in all. */
static void extend_round(struct mink_late *late, u64 delay)
{
	struct mink_runtime *runtime = late->fn->runtime;
	u64 end;

	if (!late->round_end.deadline) {
		late->round_start = runtime->now;
		late->round_delay = 0;
	}
	late->round_delay = mink_max(late->round_delay, delay);
	end = mink_min(runtime->now, late->round_start + late->round_delay) + late->round_delay;
	if (end <= runtime->now)
		return;
	mink_strict_pay(runtime, end - runtime->now);
	mink_timer_start(runtime, &late->round_end, end - runtime->now);
}

static struct mink_qp *local_peer(struct mink_qp *qp, const struct mink_request *request)
{
	const struct mink_wqe_av *av = request->wqe_av;
	struct mink_function *fn = qp->obj.fn;

	if (!mink_vport_has_mac(fn->vport, av ? av->rmac : qp->av.dmac))
		return NULL;
	return mink_find(fn, MINK_OBJ_QP,
			 av ? __be32_to_cpu(av->dqpn) & MINK_PSN_MASK :
			      mink_get(qp->ctx, MINK_QPC_REMOTE_QPN));
}

/*
 * A delay would hide that a request was posted before its target was ready, from a QP that does
 * not retry for ever. The device knows that if the target is one of its own.
 */
static bool is_too_early(struct mink_qp *qp, const struct mink_request *request)
{
	u32 flags = mink_packet_flags(qp->transport, request->info->only);
	struct mink_qp *peer = request->info->local ? NULL : local_peer(qp, request);
	struct mink_target target;

	if (!peer || (mink_qp_is_reliable(qp) &&
		      mink_get(qp->ctx, MINK_QPC_RNR_RETRY) == MINK_RNR_RETRY_FOREVER))
		return false;
	if (peer->state < MINK_QP_STATE_RTR)
		return true;
	return flags & (MINK_IS_SEND | MINK_HAS_IMM) &&
	       mink_target_find(qp->obj.fn, peer, request->srqn, &target) && target.rq &&
	       !mink_rq_available(qp->obj.fn, target.rq);
}

static enum mink_delay kind_of(const struct mink_request *request)
{
	if (request->info->local || request->rd_atomic)
		return MINK_DELAY_START_OTHER;
	return request->info->remote_address ? MINK_DELAY_START_WRITE : MINK_DELAY_START_SEND;
}

void mink_late_doorbell(struct mink_qp *qp, u16 first)
{
	struct mink_late *late = &qp->obj.fn->rdma->late;
	struct mink_request request MINK_UNINITIALIZED;
	u64 delay = 0;

	mink_give_verdict(qp, true);
	if (first == qp->sq.head || !mink_qp_is_sending(qp) || qp->service == MINK_QP_ST_REG_UMR)
		return;
	mink_late_list(qp);
	if (qp->late.stage == MINK_START_FREE) {
		if (!mink_request_peek(qp, first, &request) || is_too_early(qp, &request))
			return;
		qp->late.stage = MINK_START_IN_ROUND;
		qp->late.batch = first;
		qp->late.joined = late->joined++;
		delay = mink_late_draw(qp, kind_of(&request));
	}
	if (qp->late.stage == MINK_START_IN_ROUND)
		extend_round(late, delay);
	mink_sample_payloads(qp, first);
}
