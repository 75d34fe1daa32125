// SPDX-License-Identifier: GPL-2.0-or-later
/* Round robin over the tasks that have work. */
#include "core/base/runtime.h"

#define QUANTUM 16 /* steps in one priority's turn */
#define ROUNDS 32 /* turns of each priority before the host gets control back */

void mink_sched_init(struct mink_sched *sched, void (*transmit)(struct mink_runtime *runtime))
{
	for (int priority = 0; priority < MINK_PRIORITIES; priority++)
		TAILQ_INIT(&sched->ready[priority]);
	sched->transmit = transmit;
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

void mink_task_wake(struct mink_runtime *runtime, struct mink_task *task)
{
	move_to(&runtime->sched.ready[task->priority], task);
}

static void close_queue(struct mink_wait_queue *queue)
{
	if (queue->open)
		LIST_REMOVE(queue, link);
	queue->open = false;
}

void mink_task_wait(struct mink_wait_queue *queue, struct mink_task *task)
{
	close_queue(queue);
	move_to(&queue->tasks[task->priority], task);
}

void mink_wait_queue_init(struct mink_wait_queue *queue)
{
	for (int priority = 0; priority < MINK_PRIORITIES; priority++)
		TAILQ_INIT(&queue->tasks[priority]);
}

/* An empty queue is left closed, so that the scheduler need not look at it. */
void mink_wait_queue_set_open(struct mink_runtime *runtime, struct mink_wait_queue *queue,
			      bool open)
{
	close_queue(queue);
	queue->open = open && (!TAILQ_EMPTY(&queue->tasks[MINK_PRIORITY_RESPONSES]) ||
			       !TAILQ_EMPTY(&queue->tasks[MINK_PRIORITY_REQUESTS]));
	if (queue->open)
		LIST_INSERT_HEAD(&runtime->sched.open_queues, queue, link);
}

static struct mink_task *next_task(struct mink_sched *sched, enum mink_priority priority)
{
	struct mink_wait_queue *queue;

	LIST_FOREACH(queue, &sched->open_queues, link)
		if (!TAILQ_EMPTY(&queue->tasks[priority]))
			return TAILQ_FIRST(&queue->tasks[priority]);
	return TAILQ_FIRST(&sched->ready[priority]);
}

/* Even with the budget spent, a turn has one step, so that no priority starves another. */
static void take_turn(struct mink_runtime *runtime, enum mink_priority priority, u64 since)
{
	struct mink_task *task;
	bool turn_over = false;
	int steps = 0;

	while (!turn_over && (task = next_task(&runtime->sched, priority))) {
		enum mink_step result;

		mink_task_cancel(task);
		do {
			runtime->budget.packet_klms = 0;
			result = task->step(task);
			runtime->sched.transmit(runtime);
			turn_over = ++steps == QUANTUM ||
				    mink_budget_is_spent(&runtime->budget, since);
		} while (!turn_over && result == MINK_STEP_AGAIN);

		if (result == MINK_STEP_AGAIN)
			mink_task_wake(runtime, task);
	}
}

static bool has_work(struct mink_sched *sched)
{
	for (int priority = 0; priority < MINK_PRIORITIES; priority++)
		if (next_task(sched, priority))
			return true;
	return false;
}

bool mink_sched_run(struct mink_runtime *runtime)
{
	u64 since = runtime->budget.spent;

	for (int round = 0; round < ROUNDS; round++) {
		for (int priority = 0; priority < MINK_PRIORITIES; priority++)
			take_turn(runtime, priority, since);
		if (!has_work(&runtime->sched))
			return false;
		if (mink_budget_is_spent(&runtime->budget, since))
			break;
	}
	return true;
}
