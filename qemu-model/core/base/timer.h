/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Work that is due later. */
#ifndef MINK_CORE_BASE_TIMER_H
#define MINK_CORE_BASE_TIMER_H

#include "core/base/state.h"

struct mink_runtime;

/*
 * ACK timers are postponed and stopped for nearly every packet, so both only store
 * `deadline`. The heap is put right when the timer's old place in it comes due.
 */
struct mink_timer {
	void (*fire)(struct mink_timer *timer);
	u64 deadline; /* 0 while the timer is stopped */
	u64 key; /* the time by which the heap is ordered, which is never after the deadline */
	u32 position; /* in the heap, counted from 1; 0 while the timer is not in it */
};

/* At least as many as the timers that belong to no object, which card.c checks. */
#define MINK_CARD_TIMERS 256
#define MINK_VF_TIMERS 40

struct mink_timers {
	struct mink_timer **heap;
	u32 count;
	u32 capacity;
	u32 of_objects; /* the most that the VFs and the existing objects can start */
};

/* Makes room for the card's own timers and `count` more. Returns false without memory. */
bool mink_timers_reserve(struct mink_timers *timers, u32 count);
/* A delay of UINT64_MAX means never, and stops the timer. */
void mink_timer_start(struct mink_runtime *runtime, struct mink_timer *timer, u64 delay);
/* Takes the timer out of the heap, which must be done before its memory is freed. */
void mink_timer_remove(struct mink_runtime *runtime, struct mink_timer *timer);
/* Fires a bounded number of the timers that are due. */
void mink_timers_run(struct mink_runtime *runtime);
u64 mink_timers_next(const struct mink_runtime *runtime);

static inline void mink_timer_stop(struct mink_timer *timer)
{
	timer->deadline = 0;
}

/* Moves a time as the time that is left until it, which is 0 if it has passed. */
u64 mink_stream_time_left(struct mink_stream *s, u64 time);
mink_mover mink_move_timer;
/* The callback is not saved. A timer that is not set up with the card needs it from post_load. */
#define MINK_SAVE_TIMER(tag, member, ...) \
	MINK_ROW(tag, member, mink_move_timer, struct mink_timer, __VA_ARGS__)

#endif
