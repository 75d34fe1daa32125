// SPDX-License-Identifier: GPL-2.0-or-later
/* Round robin over the tasks that have work. */
#include "core/base/function.h"

#define QUANTUM 16 /* steps in one priority's turn */
#define BRIEF_STEPS (2 * QUANTUM)
#define ROUNDS 32 /* turns of each priority before the host gets control back */

void mink_task_cancel(struct mink_task *task)
{
	struct mink_task_list *list = task->list;

	if (!list)
		return;
	TAILQ_REMOVE(&list->tasks[task->function], task, link);
	if (TAILQ_EMPTY(&list->tasks[task->function]))
		mink_fnset_remove(&list->functions, task->function);
	task->list = NULL;
}

static void move_to(struct mink_task_list *list, struct mink_task *task, u8 function)
{
	if (task->list == list)
		return;
	mink_task_cancel(task);
	if (!mink_fnset_has(&list->functions, function))
		TAILQ_INIT(&list->tasks[function]);
	mink_fnset_add(&list->functions, function);
	TAILQ_INSERT_TAIL(&list->tasks[function], task, link);
	task->function = function;
	task->list = list;
}

void mink_task_wake(struct mink_function *fn, struct mink_task *task)
{
	move_to(&fn->runtime->sched.ready[task->priority], task, fn->number);
}

static void close_queue(struct mink_wait_queue *queue)
{
	if (queue->open)
		LIST_REMOVE(queue, link);
	queue->open = false;
}

void mink_task_wait(struct mink_function *fn, struct mink_task *task, struct mink_wait_queue *queue)
{
	close_queue(queue);
	move_to(&queue->tasks[task->priority], task, fn->number);
}

bool mink_wait_queue_is_empty(const struct mink_wait_queue *queue)
{
	return mink_fnset_is_empty(&queue->tasks[MINK_PRIORITY_RESPONSES].functions) &&
	       mink_fnset_is_empty(&queue->tasks[MINK_PRIORITY_REQUESTS].functions);
}

/* An empty queue is left closed, so that the scheduler need not look at it. */
void mink_wait_queue_set_open(struct mink_runtime *runtime, struct mink_wait_queue *queue,
			      bool open)
{
	close_queue(queue);
	queue->open = open && !mink_wait_queue_is_empty(queue);
	if (queue->open)
		LIST_INSERT_HEAD(&runtime->sched.open_queues, queue, link);
}

/* Returns the list whose turn it is, or NULL if all are empty. */
static struct mink_task_list *next_list(struct mink_sched *sched, enum mink_priority priority)
{
	struct mink_wait_queue *queue;

	LIST_FOREACH(queue, &sched->open_queues, link)
		if (!mink_fnset_is_empty(&queue->tasks[priority].functions))
			return &queue->tasks[priority];
	return mink_fnset_is_empty(&sched->ready[priority].functions) ? NULL :
									&sched->ready[priority];
}

static struct mink_task *take_task(struct mink_task_list *list)
{
	unsigned int function = mink_fnset_next(&list->functions, list->turn);
	struct mink_task *task;

	if (function == MINK_MAX_FUNCTIONS)
		function = mink_fnset_next(&list->functions, 0);
	list->turn = function + 1;
	task = TAILQ_FIRST(&list->tasks[function]);
	mink_task_cancel(task);
	return task;
}

/* Even with the budget spent, a turn has one step, so that no priority starves another. */
static void take_turn(struct mink_runtime *runtime, enum mink_priority priority, u64 since)
{
	struct mink_task_list *list;
	bool turn_over = false;
	int steps = 0;

	while (!turn_over && (list = next_list(&runtime->sched, priority))) {
		struct mink_task *task = take_task(list);
		enum mink_step result;

		do {
			runtime->budget.packet_klms = 0;
			result = task->step(task);
			runtime->sched.transmit(runtime);
			turn_over = ++steps == QUANTUM ||
				    mink_budget_is_spent(&runtime->budget, since);
		} while (!turn_over && result == MINK_STEP_AGAIN);

		if (result == MINK_STEP_AGAIN)
			move_to(&runtime->sched.ready[priority], task, task->function);
	}
	runtime->sched.steps += steps;
}

bool mink_sched_has_work(struct mink_sched *sched)
{
	for (int priority = 0; priority < MINK_PRIORITIES; priority++)
		if (next_list(sched, priority))
			return true;
	return false;
}

/* Without work, every open queue is empty. */
static void close_all(struct mink_sched *sched)
{
	while (!LIST_EMPTY(&sched->open_queues))
		close_queue(LIST_FIRST(&sched->open_queues));
}

bool mink_sched_run(struct mink_runtime *runtime)
{
	u64 since = runtime->budget.spent;

	for (int round = 0; round < ROUNDS; round++) {
		if (runtime->sched.brief && runtime->sched.steps >= BRIEF_STEPS)
			return mink_sched_has_work(&runtime->sched);
		for (int priority = 0; priority < MINK_PRIORITIES; priority++)
			take_turn(runtime, priority, since);
		if (!mink_sched_has_work(&runtime->sched)) {
			close_all(&runtime->sched);
			return false;
		}
		if (mink_budget_is_spent(&runtime->budget, since))
			break;
	}
	return true;
}

void mink_move_task(struct mink_stream *s, const struct mink_saved_field *field, void *member)
{
	struct mink_task *task = member;
	struct mink_saved_task *tasks;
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
		s->tasks[count] = (struct mink_saved_task){ task, s->fn->number };
	task->number = s->task_count++;
}

/* A list has the number of each task plus 1, and ends with a 0. */
static void mink_move_task_list(struct mink_stream *s, const struct mink_saved_field *field,
				void *member)
{
	struct mink_task_list *list = member;
	struct mink_task *task;

	if (s->version >= 4)
		list->turn = mink_stream_int(s, list->turn, MINK_MAX_FUNCTIONS);
	if (s->loading) {
		for (u32 number; (number = mink_stream_int(s, 0, s->task_count));)
			move_to(list, s->tasks[number - 1].task, s->tasks[number - 1].function);
		return;
	}
	mink_fnset_for_each(&list->functions, function)
		TAILQ_FOREACH(task, &list->tasks[function], link)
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
	MINK_NOT_SAVED(mink_sched, open_queues, brief, steps, transmit),
	MINK_POST_LOAD(NULL),
};
