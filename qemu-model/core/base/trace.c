// SPDX-License-Identifier: GPL-2.0-or-later
/* The counters of guest errors and of drops, which move with their trace events. */
#include "core/base/trace.h"

void mink_blame(struct mink_function *fn, const char *what, u64 detail)
{
	if (fn->runtime->peeking)
		return;
	fn->runtime->stats.guest_errors++;
	mink_trace(fn, guest_error, what, detail);
	mink_because(fn->runtime, what, "%s", what);
}

void mink_guest_error(struct mink_function *fn, const char *what, u64 detail)
{
	if (fn->runtime->peeking)
		return;
	mink_blame(fn, what, detail);
	mink_because(fn->runtime, what, "%s (0x%" PRIx64 ")", what, detail);
	mink_report(fn, MINK_REPORT_GUEST_ERROR, "the driver made an error");
}

void mink_drop(struct mink_function *fn, const char *why, u64 detail)
{
	fn->runtime->stats.dropped_frames++;
	mink_trace(fn, drop, why, detail);
}
