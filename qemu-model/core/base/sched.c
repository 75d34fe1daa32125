// SPDX-License-Identifier: GPL-2.0-or-later
/* Round robin over the tasks that have work. */
#include "core/base/function.h"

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

bool mink_sched_has_work(struct mink_sched *sched)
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
		if (!mink_sched_has_work(&runtime->sched))
			return false;
		if (mink_budget_is_spent(&runtime->budget, since))
			break;
	}
	return true;
}

void mink_move_task(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	struct mink_task *task = member, **tasks;
	u32 count = s->task_count;

	/* The array doubles whenever its length reaches a power of two. */
	if (s->loading && !(count & (count - 1))) {
		tasks = reallocarray(s->tasks, count ? 2 * count : 1, sizeof(*tasks));
		if (!tasks) {
			mink_stream_allocated(s, false);
			return;
		}
		s->tasks = tasks;
	}
	if (s->loading)
		s->tasks[count] = task;
	task->number = s->task_count++;
}

/* A list has the number of each task plus 1, and ends with a 0. */
static void mink_move_task_list(struct mink_stream *s, const struct mink_saved_field *field,
				void *list)
{
	struct mink_task *task;

	if (s->loading) {
		for (u32 number; (number = mink_stream_int(s, 0, s->task_count));)
			move_to(list, s->tasks[number - 1]);
		return;
	}
	TAILQ_FOREACH(task, (struct mink_task_list *)list, link)
		mink_stream_int(s, task->number + 1, s->task_count);
	mink_stream_int(s, 0, s->task_count);
}

static void mink_move_openness(struct mink_stream *s, void *structure)
{
	struct mink_wait_queue *queue = structure;
	bool open = mink_stream_int(s, queue->open, 1);

	if (s->loading && open) {
		queue->open = true;
		LIST_INSERT_HEAD(&s->fn->runtime->sched.open_queues, queue, link);
	}
}

const struct mink_saved_field mink_wait_queue_fields[] = {
	MINK_ARRAY_ROW(mink_wait_queue, tasks, mink_move_task_list, struct mink_task_list),
	MINK_SAVE_CUSTOM(mink_wait_queue, open, mink_move_openness),
	MINK_NOT_SAVED(mink_wait_queue, link),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_sched_fields[] = {
	MINK_ARRAY_ROW(mink_sched, ready, mink_move_task_list, struct mink_task_list),
	MINK_NOT_SAVED(mink_sched, open_queues, transmit),
	MINK_POST_LOAD(NULL),
};
