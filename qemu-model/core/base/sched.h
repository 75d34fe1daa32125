/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that is due now. */
#ifndef MINK_CORE_BASE_SCHED_H
#define MINK_CORE_BASE_SCHED_H

#include "core/base/function_set.h"
#include "core/base/state.h"

struct mink_function;
struct mink_runtime;

enum mink_step {
	MINK_STEP_IDLE, /* the task does not run again until it, or its wait queue, is woken */
	MINK_STEP_AGAIN,
};

/* The two priorities take turns, so that an ACK never waits behind many busy senders. */
enum mink_priority {
	MINK_PRIORITY_RESPONSES,
	MINK_PRIORITY_REQUESTS,
	MINK_PRIORITIES,
};

/*
 * The functions in a list take turns, and so do the tasks of each. So a function gains nothing on
 * its neighbours by having many queues. A list of zeros is empty.
 */
struct mink_task_list {
	struct mink_function_set functions; /* those that have a task in it */
	u8 turn; /* the first function from this number on is next */
	TAILQ_HEAD(, mink_task) tasks[MINK_MAX_FUNCTIONS];
};

/*
 * A step does a small amount of work, and builds at most one frame. The frame is sent
 * after the step has returned, so one that loops back never finds a queue half updated.
 */
struct mink_task {
	enum mink_step (*step)(struct mink_task *task);
	u8 priority; /* enum mink_priority */
	u8 function; /* set as it joins a list */
	u32 number; /* its index among the tasks of the last state that was saved */
	struct mink_task_list *list; /* NULL while the task is neither ready nor waiting */
	TAILQ_ENTRY(mink_task) link;
};

/*
 * Tasks that wait for one condition. While the queue is open, its tasks run ahead of the
 * ready ones. They leave it one by one, so opening and closing it take constant time.
 */
struct mink_wait_queue {
	struct mink_task_list tasks[MINK_PRIORITIES];
	bool open;
	LIST_ENTRY(mink_wait_queue) link;
};

struct mink_sched {
	struct mink_task_list ready[MINK_PRIORITIES];
	LIST_HEAD(, mink_wait_queue) open_queues;
	bool brief; /* see mink_set_brief() */
	u32 steps; /* since that was called */
	/* Sends the frame that the last step built, if it built one. */
	void (*transmit)(struct mink_runtime *runtime);
};

/* Runs a bounded number of steps. Returns true if more could run at once. */
bool mink_sched_run(struct mink_runtime *runtime);
bool mink_sched_has_work(struct mink_sched *sched);
void mink_task_wake(struct mink_function *fn, struct mink_task *task);
void mink_task_cancel(struct mink_task *task);

bool mink_wait_queue_is_empty(const struct mink_wait_queue *queue);
void mink_wait_queue_set_open(struct mink_runtime *runtime, struct mink_wait_queue *queue,
			      bool open);
/* Puts a task on the queue, and closes it. The task's step must then return MINK_STEP_IDLE. */
void mink_task_wait(struct mink_function *fn, struct mink_task *task,
		    struct mink_wait_queue *queue);

extern const struct mink_saved_field mink_sched_fields[], mink_wait_queue_fields[];
mink_mover mink_move_task;
/* This lets the queues that are saved later name the task. post_load must set its callback. */
#define MINK_SAVE_TASK(tag, member, ...) \
	MINK_ROW(tag, member, mink_move_task, struct mink_task, __VA_ARGS__)

#endif
