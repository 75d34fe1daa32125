// SPDX-License-Identifier: GPL-2.0-or-later
/* Holding senders to a rate. */
#include "core/wire/shaper.h"

/* A sender may catch up on this much time, because the host's timers are late. */
#define SLACK (500 * MINK_USEC)

u64 mink_next_departure(const struct mink_runtime *runtime, u64 due, u32 bytes, u32 kbps)
{
	return mink_max(due, runtime->now - mink_min(runtime->now, SLACK)) +
	       bytes * 8000 * MINK_USEC / kbps;
}

bool mink_await_departure(struct mink_runtime *runtime, struct mink_timer *timer, u64 departure)
{
	if (departure <= runtime->now)
		return false;
	mink_timer_start(runtime, timer, departure - runtime->now);
	return true;
}

static void mink_shaper_resume(struct mink_timer *timer)
{
	struct mink_shaper *shaper = container_of(timer, struct mink_shaper, timer);

	mink_wait_queue_set_open(shaper->runtime, &shaper->senders, true);
}

void mink_shaper_init(struct mink_shaper *shaper, struct mink_runtime *runtime)
{
	shaper->runtime = runtime;
	shaper->timer.fire = mink_shaper_resume;
}

void mink_shaper_set_rate(struct mink_shaper *shaper, u32 kbps)
{
	shaper->kbps = kbps;
	shaper->next = 0;
	mink_shaper_resume(&shaper->timer);
}

bool mink_shaper_wait(struct mink_shaper *shaper, struct mink_function *fn, struct mink_task *task)
{
	if (!mink_await_departure(shaper->runtime, &shaper->timer, shaper->next))
		return false;
	mink_task_wait(fn, task, &shaper->senders);
	return true;
}

const struct mink_saved_field mink_shaper_fields[] = {
	MINK_NOT_SAVED(mink_shaper, runtime),
	MINK_SAVE_INT(mink_shaper, kbps),
	MINK_SAVE_INT(mink_shaper, next, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_TIMER(mink_shaper, timer),
	MINK_SAVE_STRUCT(mink_shaper, senders, mink_wait_queue),
	MINK_POST_LOAD(NULL),
};
