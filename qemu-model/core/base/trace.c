// SPDX-License-Identifier: GPL-2.0-or-later
/* The counters of guest errors and of drops, which move with their trace events. */
#include "core/base/trace.h"

void mink_blame(struct mink_runtime *runtime, const char *what, u64 detail)
{
	if (runtime->peeking)
		return;
	runtime->stats.guest_errors++;
	mink_trace(runtime, guest_error, what, detail);
	mink_because(runtime, what, "%s", what);
}

void mink_guest_error(struct mink_runtime *runtime, const char *what, u64 detail)
{
	if (runtime->peeking)
		return;
	mink_blame(runtime, what, detail);
	mink_because(runtime, what, "%s (0x%" PRIx64 ")", what, detail);
	mink_report(runtime, MINK_REPORT_GUEST_ERROR, "the driver made an error");
}

void mink_drop(struct mink_runtime *runtime, const char *why, u64 detail)
{
	runtime->stats.dropped_frames++;
	mink_trace(runtime, drop, why, detail);
}
