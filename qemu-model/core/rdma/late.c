// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The lengths of strict mode's delays, and the list of the QPs that have any.
 *
 * A slow guest needs milliseconds to make its mistake, and no program can afford those for each
 * message. But a mistake is either made every time, or in an operation that is new. So a QP's first
 * delays of each kind are long and the later ones shrink, except for a few that the seed picks.
 */
#include "core/base/trace.h"
#include "core/rdma/qp.h"

/* A full delay is a few units, and the seed chooses each unit from this range. */
#define LEAST_UNIT (7 * MINK_MSEC)
#define UNIT_RANGE (3 * MINK_MSEC)
#define START_UNITS 4

#define REVIVAL_ODDS 256
#define REVIVED_NUMBER 16
#define STEEP_NUMBER 16 /* from here on, all delays but those of starts shrink faster */
#define SHORTEST_START (20 * MINK_USEC)
#define SHORTEST_HOLD (50 * MINK_USEC) /* a shorter one is not worth its timers */

/*
 * A QP is overtaken by as long as its start took. So that is the longest delay but one, and leaves
 * the peer time to look at what came first. A completion that waits for a reply outlasts a receive,
 * the reply's start and another receive.
 */
static const struct {
	const char *name;
	u8 half_units;
} kinds[MINK_DELAYS] = {
	[MINK_DELAY_START_SEND] = { "start of a SEND", 2 * START_UNITS },
	[MINK_DELAY_START_WRITE] = { "start of a WRITE", 2 * START_UNITS },
	[MINK_DELAY_START_OTHER] = { "start of other work", 2 * START_UNITS },
	[MINK_DELAY_COMPLETION] = { "send completion", 1 },
	[MINK_DELAY_COMPLETION_AFTER_RECEIVE] = { "send completion behind its receive", 7 },
	[MINK_DELAY_COMPLETION_AFTER_REPLY] = { "send completion behind a reply", 28 },
	[MINK_DELAY_RESULT] = { "result", 4 },
	[MINK_DELAY_RECEIVE] = { "receive", 4 },
	[MINK_DELAY_WRITE] = { "incoming WRITE", 3 },
	[MINK_DELAY_RESPONSE] = { "READ response", 3 },
};

u64 mink_late_draw(struct mink_qp *qp, enum mink_delay kind)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	u32 number = qp->late.delays[kind]++;
	u64 random = mink_strict_choose(runtime, (u64)(qp->obj.id << 4 | kind) << 32 | number);
	u64 n = (random >> 32) % REVIVAL_ODDS ? number : mink_min(number, REVIVED_NUMBER);
	u64 unit = (LEAST_UNIT + (u32)random % UNIT_RANGE) * 2 / (2 + n);
	bool start = kind <= MINK_DELAY_START_OTHER;
	u64 delay;

	if (!start && n > STEEP_NUMBER)
		unit = unit * STEEP_NUMBER / n;
	/* A low allowance shortens all kinds alike, which keeps their order. */
	unit = mink_strict_afford(runtime, START_UNITS * unit) / START_UNITS;
	delay = unit * kinds[kind].half_units / 2;
	if (start)
		delay = mink_max(delay, SHORTEST_START);
	else if (delay < SHORTEST_HOLD)
		return 0;
	mink_trace(qp->obj.fn, delay, mink_qp_number(qp), kinds[kind].name, number, delay);
	return delay;
}

void mink_late_list(struct mink_qp *qp)
{
	if (!qp->late.listed)
		LIST_INSERT_HEAD(&qp->obj.fn->rdma->late.qps, qp, late.link);
	qp->late.listed = true;
}

static void unlist(struct mink_qp *qp)
{
	if (qp->late.listed)
		LIST_REMOVE(qp, late.link);
	qp->late.listed = false;
}

static bool is_idle(const struct mink_qp *qp)
{
	const struct mink_late_qp *late = &qp->late;

	return qp->sq.tail == qp->sq.head && !late->stage && !late->suspected &&
	       !late->results.timer.deadline && !late->arrivals.timer.deadline;
}

struct mink_qp *mink_late_next(struct mink_late *late, struct mink_qp *qp)
{
	struct mink_qp *next = qp ? LIST_NEXT(qp, late.link) : LIST_FIRST(&late->qps);

	for (; (qp = next) && is_idle(qp); unlist(qp))
		next = LIST_NEXT(qp, late.link);
	late->fn->runtime->budget.spent += MINK_COST_LIST_ENTRY;
	return qp;
}

void mink_late_init(struct mink_late *late, struct mink_function *fn)
{
	late->fn = fn;
	late->round_end.fire = mink_late_end_round;
	late->verdict.fire = mink_give_verdicts;
}

void mink_late_restart(struct mink_function *fn)
{
	struct mink_qp *qp;

	fn->rdma->late.joined = 0;
	mink_table_for_each(fn->objects.table[MINK_OBJ_QP], qp)
		if (qp->obj.type == MINK_OBJ_QP)
			memset(qp->late.delays, 0, sizeof(qp->late.delays));
}

static void init_hold(struct mink_qp *qp, struct mink_hold *hold)
{
	hold->qp = qp;
	hold->timer.fire = mink_hold_timeout;
	if (!hold->posted.open)
		mink_posted_init(&hold->posted);
}

/* The QP is new, or has just been loaded. */
void mink_late_init_qp(struct mink_qp *qp)
{
	init_hold(qp, &qp->late.results);
	init_hold(qp, &qp->late.arrivals);
	qp->late.timer.fire = mink_late_end_overtaking;
	qp->sq.binding.posted = &qp->late.results.posted;
}

void mink_late_stop_qp(struct mink_qp *qp)
{
	mink_check_teardown(qp);
	mink_hold_end(&qp->late.arrivals);
	mink_hold_end(&qp->late.results);
	qp->late.stage = MINK_START_FREE;
	qp->late.sample_count = 0;
}

void mink_late_release_qp(struct mink_qp *qp)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	struct mink_late_qp *late = &qp->late;

	unlist(qp);
	mink_timer_remove(runtime, &late->timer);
	mink_timer_remove(runtime, &late->results.timer);
	mink_timer_remove(runtime, &late->arrivals.timer);
	mink_posted_discard(runtime, &late->results.posted);
	mink_posted_discard(runtime, &late->arrivals.posted);
}

static void mink_hold_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_posted *posted = &((struct mink_hold *)structure)->posted;

	mink_stream_check(
		s, posted->open || (TAILQ_EMPTY(&posted->data) && TAILQ_EMPTY(&posted->cqes)),
		"has writes that nothing delays");
}

static const struct mink_saved_field mink_hold_fields[] = {
	MINK_NOT_SAVED(mink_hold, qp),
	MINK_SAVE_STRUCT(mink_hold, posted, mink_posted),
	MINK_SAVE_TIMER(mink_hold, timer),
	MINK_SAVE_INT(mink_hold, kind, .max = MINK_DELAYS - 1),
	MINK_SAVE_INT(mink_hold, rest, .max = MINK_STATE_MAX_TIME),
	MINK_POST_LOAD(mink_hold_post_load),
};

static const struct mink_saved_field mink_payload_sample_fields[] = {
	MINK_SAVE_INT(mink_payload_sample, index),
	MINK_SAVE_INT(mink_payload_sample, crc),
	MINK_POST_LOAD(NULL),
};

static void mink_move_listing(struct mink_stream *s, void *structure)
{
	struct mink_qp *qp = container_of(structure, struct mink_qp, late);

	if (mink_stream_int(s, qp->late.listed, 1))
		mink_late_list(qp);
}

const struct mink_saved_field mink_late_qp_fields[] = {
	MINK_SAVE_INT(mink_late_qp, created),
	MINK_SAVE_INTS(mink_late_qp, delays),
	MINK_SAVE_CUSTOM(mink_late_qp, listed, mink_move_listing),
	MINK_NOT_SAVED(mink_late_qp, link),
	MINK_SAVE_INT(mink_late_qp, stage, .max = MINK_START_OVERTAKEN),
	MINK_SAVE_INT(mink_late_qp, batch),
	MINK_SAVE_INT(mink_late_qp, joined),
	MINK_SAVE_TIMER(mink_late_qp, timer),
	MINK_SAVE_STRUCTS(mink_late_qp, samples, mink_payload_sample),
	MINK_SAVE_INT(mink_late_qp, sample_count, .max = MINK_PAYLOAD_SAMPLES),
	MINK_SAVE_STRUCT(mink_late_qp, results, mink_hold),
	MINK_SAVE_STRUCT(mink_late_qp, arrivals, mink_hold),
	MINK_SAVE_INT(mink_late_qp, suspected),
	MINK_SAVE_INT(mink_late_qp, lost_key),
	MINK_SAVE_INT(mink_late_qp, lost_index),
	MINK_SAVE_INT(mink_late_qp, lost_opcode),
	MINK_SAVE_INT(mink_late_qp, lost_length),
	MINK_SAVE_INT(mink_late_qp, consumer),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_late_fields[] = {
	MINK_NOT_SAVED(mink_late, fn, qps),
	MINK_SAVE_TIMER(mink_late, round_end),
	MINK_SAVE_INT(mink_late, round_start, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_late, round_delay, .max = UINT32_MAX),
	MINK_SAVE_INT(mink_late, joined),
	MINK_SAVE_TIMER(mink_late, verdict),
	MINK_SAVE_INT(mink_late, commands),
	MINK_POST_LOAD(NULL),
};
