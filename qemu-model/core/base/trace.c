// SPDX-License-Identifier: GPL-2.0-or-later
/* The counters of guest errors and of drops, which move with their trace events. */
#include "core/base/trace.h"

void mink_guest_error(struct mink_runtime *runtime, const char *what, u64 detail)
{
	runtime->stats.guest_errors++;
	mink_trace(runtime, guest_error, what, detail);
}

void mink_drop(struct mink_runtime *runtime, const char *why, u64 detail)
{
	runtime->stats.dropped_frames++;
	mink_trace(runtime, drop, why, detail);
}
