/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holding senders to a rate. */
#ifndef MINK_CORE_WIRE_SHAPER_H
#define MINK_CORE_WIRE_SHAPER_H

#include "core/base/function.h"

/* A limit that all the queues of a vport share. */
struct mink_shaper {
	struct mink_runtime *runtime;
	u32 kbps; /* 0: no limit */
	u64 next; /* when the next frame may be sent */
	struct mink_timer timer;
	struct mink_wait_queue senders;
};

extern const struct mink_saved_field mink_shaper_fields[];

/* Returns when a sender may go on, after `bytes` that it was allowed to send at `due`. */
u64 mink_next_departure(const struct mink_runtime *runtime, u64 due, u32 bytes, u32 kbps);
/* Whether `departure` is still to come. If so, this starts the timer for then. */
bool mink_await_departure(struct mink_runtime *runtime, struct mink_timer *timer, u64 departure);

void mink_shaper_init(struct mink_shaper *shaper, struct mink_runtime *runtime);
void mink_shaper_set_rate(struct mink_shaper *shaper, u32 kbps);
/* Makes `task` wait if it is too early for the next frame, and then returns true. */
bool mink_shaper_wait(struct mink_shaper *shaper, struct mink_function *fn, struct mink_task *task);

static inline void mink_shaper_charge(struct mink_shaper *shaper, u32 bytes)
{
	if (shaper->kbps)
		shaper->next =
			mink_next_departure(shaper->runtime, shaper->next, bytes, shaper->kbps);
}

#endif
