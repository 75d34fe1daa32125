/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that is due now (tasks) or later (timers). */
#ifndef MINK_CORE_SCHED_H
#define MINK_CORE_SCHED_H

#include "core/base.h"

enum mink_step {
	MINK_STEP_IDLE, /* until someone wakes the task */
	MINK_STEP_AGAIN,
	MINK_STEP_BLOCKED, /* until the link takes frames again */
};

/* The two take turns, so that acknowledgements never wait behind many senders. */
enum mink_priority {
	MINK_PRIORITY_RESPONSES,
	MINK_PRIORITY_REQUESTS,
	MINK_PRIORITIES,
};

TAILQ_HEAD(mink_task_list, mink_task);

/*
 * A step is small and leaves at most one frame in dev->frame. The scheduler
 * sends it afterwards, so a frame that loops back never finds a queue half updated.
 */
struct mink_task {
	enum mink_step (*step)(struct mink_dev *dev, struct mink_task *task);
	enum mink_priority priority;
	struct mink_task_list *list; /* NULL while idle */
	TAILQ_ENTRY(mink_task) link;
};

struct mink_sched {
	struct mink_task_list ready[MINK_PRIORITIES];
	struct mink_task_list blocked[MINK_PRIORITIES];
};

void mink_sched_init(struct mink_sched *sched);
/* Returns whether work is left that could run at once. */
bool mink_sched_run(struct mink_dev *dev);
void mink_task_wake(struct mink_dev *dev, struct mink_task *task);
void mink_task_cancel(struct mink_task *task);

/* Postponing or stopping a timer is one store; the heap catches up when its entry comes due. */
struct mink_timer {
	void (*fire)(struct mink_dev *dev, struct mink_timer *timer);
	u64 deadline; /* 0 while stopped */
	u64 key; /* the heap's order: never after the deadline */
	u32 position; /* in the heap, from 1; 0 while outside it */
};

struct mink_timers {
	struct mink_timer **heap; /* has room for one timer in each QP and CQ, and the device's */
	u32 count;
};

/* A delay of UINT64_MAX stops it. */
void mink_timer_start(struct mink_dev *dev, struct mink_timer *timer, u64 delay);
/* Before the timer's memory goes. */
void mink_timer_remove(struct mink_dev *dev, struct mink_timer *timer);
/* Fires a bounded number of those that are due. */
void mink_timers_run(struct mink_dev *dev);
u64 mink_timers_next(const struct mink_dev *dev);

static inline void mink_timer_stop(struct mink_timer *timer)
{
	timer->deadline = 0;
}

#endif
