/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lowest layer of a card's state, which all of its PCI functions share. */
#ifndef MINK_CORE_BASE_RUNTIME_H
#define MINK_CORE_BASE_RUNTIME_H

#include "core/base/budget.h"
#include "core/base/report.h"
#include "core/base/sched.h"
#include "core/base/strict.h"
#include "core/base/timer.h"

#define MINK_CLOCK_KHZ 156250 /* the rate of the timer that the guest sees */

struct mink_runtime {
	const struct mink_host_ops *ops;
	void *host;
	struct mink_config config;
	struct mink_stats stats;
	struct mink_strict strict;
	struct mink_function *functions[MINK_MAX_FUNCTIONS]; /* the PF, and config.vfs VFs */
	struct mink_function_set interrupting; /* those that have an interrupt to raise */

	u64 now; /* the card's clock, read once for each call into the core */
	u64 clock_offset; /* what that is ahead of the host's, modulo 2^64 */
	u64 wake_at; /* the deadline that the host's timer was last given */
	bool running; /* the core is at work, so a nested mink_run() must do nothing */
	bool peeking; /* the core is only looking ahead, so it reports no guest error */
	bool stopped; /* see mink_set_stopped() */
	struct mink_budget budget;
	struct mink_sched sched;
	struct mink_timers timers;
	size_t posted_memory; /* bytes in posted writes */
	struct mink_log log;
};

#define mink_for_each_from(first, runtime, fn)                                           \
	for (u32 number_ = (first);                                                      \
	     number_ <= (runtime)->config.vfs && ((fn) = (runtime)->functions[number_]); \
	     number_++)
#define mink_for_each_function(runtime, fn) mink_for_each_from(MINK_PF, runtime, fn)
#define mink_for_each_vf(runtime, fn) mink_for_each_from(MINK_PF + 1, runtime, fn)

static inline struct mink_function *mink_pf(const struct mink_runtime *runtime)
{
	return runtime->functions[MINK_PF];
}

/* The time in ticks of that timer, which take 6.4 ns each. */
static inline u64 mink_clock_ticks(const struct mink_runtime *runtime)
{
	return runtime->now / 32 * 5 + runtime->now % 32 * 5 / 32;
}

#endif
