// SPDX-License-Identifier: GPL-2.0-or-later
/* All of the device's timers, in a binary heap behind the host's one. */
#include "core/device.h"

#define BUDGET 1024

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

void mink_timer_start(struct mink_dev *dev, struct mink_timer *timer, u64 delay)
{
	if (delay == UINT64_MAX) {
		mink_timer_stop(timer);
		return;
	}
	timer->deadline = dev->now + delay ? dev->now + delay : 1;
	if (timer->position && timer->key <= timer->deadline)
		return;
	timer->key = timer->deadline;
	settle(&dev->timers, timer, timer->position ? timer->position : ++dev->timers.count);
}

void mink_timer_remove(struct mink_dev *dev, struct mink_timer *timer)
{
	struct mink_timers *timers = &dev->timers;
	struct mink_timer *last;

	if (!timer->position)
		return;
	last = timers->heap[timers->count--];
	if (last != timer)
		settle(timers, last, timer->position);
	timer->position = 0;
	timer->deadline = 0;
}

u64 mink_timers_next(const struct mink_dev *dev)
{
	return dev->timers.count ? dev->timers.heap[1]->key : MINK_NEVER;
}

void mink_timers_run(struct mink_dev *dev)
{
	for (int i = 0; i < BUDGET && mink_timers_next(dev) <= dev->now; i++) {
		struct mink_timer *timer = dev->timers.heap[1];
		u64 deadline = timer->deadline;

		mink_timer_remove(dev, timer);
		if (deadline > dev->now)
			mink_timer_start(dev, timer, deadline - dev->now);
		else if (deadline)
			timer->fire(dev, timer);
	}
}
