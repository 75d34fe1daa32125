// SPDX-License-Identifier: GPL-2.0-or-later
/* Reporting what the device refuses. */
#include "core/base/trace.h"

void mink_guest_error(struct mink_runtime *runtime, const char *what, u64 detail)
{
	runtime->stats.guest_errors++;
	runtime->ops->trace_guest_error(runtime->host, what, detail);
}

void mink_drop(struct mink_runtime *runtime, const char *why, u64 detail)
{
	runtime->stats.dropped_frames++;
	runtime->ops->trace_drop(runtime->host, why, detail);
}
