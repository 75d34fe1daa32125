// SPDX-License-Identifier: GPL-2.0-or-later
/* All of the card's timers, kept in a binary heap so that the host needs only one. */
#include "core/base/function.h"

#define BUDGET 1024

bool mink_timers_reserve(struct mink_timers *timers, u32 count)
{
	struct mink_timer **heap;

	count += MINK_CARD_TIMERS;
	if (count < timers->capacity)
		return true;
	heap = reallocarray(timers->heap, 2 * count, sizeof(*heap));
	if (!heap)
		return false;
	timers->heap = heap;
	timers->capacity = 2 * count;
	return true;
}

static void place(struct mink_timers *timers, struct mink_timer *timer, u32 position)
{
	timers->heap[position] = timer;
	timer->position = position;
}

/* Moves `timer` from the hole at `position` to where its key belongs. */
static void settle(struct mink_timers *timers, struct mink_timer *timer, u32 position)
{
	struct mink_timer **heap = timers->heap;

	for (; position > 1 && heap[position / 2]->key > timer->key; position /= 2)
		place(timers, heap[position / 2], position);

	for (u32 child; (child = position * 2) <= timers->count; position = child) {
		if (child < timers->count && heap[child + 1]->key < heap[child]->key)
			child++;
		if (heap[child]->key >= timer->key)
			break;
		place(timers, heap[child], position);
	}
	place(timers, timer, position);
}

void mink_timer_start(struct mink_runtime *runtime, struct mink_timer *timer, u64 delay)
{
	if (delay == UINT64_MAX) {
		mink_timer_stop(timer);
		return;
	}
	timer->deadline = runtime->now + delay ? runtime->now + delay : 1;
	if (timer->position && timer->key <= timer->deadline)
		return;
	timer->key = timer->deadline;
	settle(&runtime->timers, timer,
	       timer->position ? timer->position : ++runtime->timers.count);
}

void mink_timer_remove(struct mink_runtime *runtime, struct mink_timer *timer)
{
	struct mink_timers *timers = &runtime->timers;
	struct mink_timer *last;

	if (!timer->position)
		return;
	last = timers->heap[timers->count--];
	if (last != timer)
		settle(timers, last, timer->position);
	timer->position = 0;
	timer->deadline = 0;
}

u64 mink_timers_next(const struct mink_runtime *runtime)
{
	return runtime->timers.count ? runtime->timers.heap[1]->key : MINK_NEVER;
}

/*
 * Once one key is due, this goes on until the first is a true deadline. Otherwise each of many busy
 * QPs would wake the host in every ACK timeout, for a timer that has long been stopped or moved.
 */
void mink_timers_run(struct mink_runtime *runtime)
{
	if (mink_timers_next(runtime) > runtime->now)
		return;
	for (int i = 0; i < BUDGET && runtime->timers.count; i++) {
		struct mink_timer *timer = runtime->timers.heap[1];
		u64 deadline = timer->deadline;

		if (deadline > runtime->now && deadline == timer->key)
			return;
		mink_timer_remove(runtime, timer);
		if (deadline > runtime->now)
			mink_timer_start(runtime, timer, deadline - runtime->now);
		else if (deadline)
			timer->fire(timer);
	}
}

u64 mink_stream_time_left(struct mink_stream *s, u64 time)
{
	u64 now = s->fn->runtime->now;

	return mink_stream_int(s, time > now ? time - now : 0, MINK_STATE_MAX_TIME);
}

void mink_move_timer(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	struct mink_timer *timer = member;
	u64 left;

	if (!mink_stream_int(s, timer->deadline != 0, 1))
		return;
	left = mink_stream_time_left(s, timer->deadline);
	if (s->loading)
		mink_timer_start(s->fn->runtime, timer, left);
}
