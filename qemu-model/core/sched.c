// SPDX-License-Identifier: GPL-2.0-or-later
/* Round robin over the queues that have work. */
#include "core/device.h"

#define QUANTUM 16 /* steps in a lane's turn */
#define ROUNDS 32 /* turns before the host gets control back */

void mink_sched_init(struct mink_sched *sched)
{
	for (int priority = 0; priority < MINK_PRIORITIES; priority++) {
		TAILQ_INIT(&sched->ready[priority]);
		TAILQ_INIT(&sched->blocked[priority]);
	}
}

void mink_task_cancel(struct mink_task *task)
{
	if (task->list)
		TAILQ_REMOVE(task->list, task, link);
	task->list = NULL;
}

static void move_to(struct mink_task_list *list, struct mink_task *task)
{
	if (task->list == list)
		return;
	mink_task_cancel(task);
	TAILQ_INSERT_TAIL(list, task, link);
	task->list = list;
}

void mink_task_wake(struct mink_dev *dev, struct mink_task *task)
{
	move_to(&dev->sched.ready[task->priority], task);
}

static struct mink_task *next_task(struct mink_dev *dev, enum mink_priority priority)
{
	struct mink_task *waited = TAILQ_FIRST(&dev->sched.blocked[priority]);

	return waited && !dev->port.paused && !dev->port.congested ?
		       waited :
		       TAILQ_FIRST(&dev->sched.ready[priority]);
}

static void take_turn(struct mink_dev *dev, enum mink_priority priority)
{
	struct mink_task *task;
	int steps = 0;

	while (steps < QUANTUM && (task = next_task(dev, priority))) {
		enum mink_step result;

		mink_task_cancel(task);
		do {
			result = task->step(dev, task);
			if (dev->frame.len)
				mink_port_transmit(dev);
		} while (++steps < QUANTUM && result == MINK_STEP_AGAIN);

		if (result == MINK_STEP_AGAIN)
			mink_task_wake(dev, task);
		else if (result == MINK_STEP_BLOCKED)
			move_to(&dev->sched.blocked[priority], task);
	}
}

bool mink_sched_run(struct mink_dev *dev)
{
	for (int round = 0; round < ROUNDS; round++) {
		take_turn(dev, MINK_PRIORITY_RESPONSES);
		take_turn(dev, MINK_PRIORITY_REQUESTS);
		if (!next_task(dev, MINK_PRIORITY_RESPONSES) &&
		    !next_task(dev, MINK_PRIORITY_REQUESTS))
			return false;
	}
	return true;
}
