/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Trace events, and the counters of guest errors and of drops. */
#ifndef MINK_CORE_BASE_TRACE_H
#define MINK_CORE_BASE_TRACE_H

#include "core/base/function.h"

/* `event` is a row of MINK_TRACE_EVENTS, and its fields follow. */
#define mink_trace(fn, event, ...) (fn)->runtime->ops->trace->event((fn)->host, __VA_ARGS__)

/*
 * Counts and traces a guest error, and makes it the cause of the next report. `detail` is the
 * number that locates it, such as a key.
 */
void mink_blame(struct mink_function *fn, const char *what, u64 detail) MINK_COLD;
/* The same, for an error that fails nothing else and so needs a report of its own. */
void mink_guest_error(struct mink_function *fn, const char *what, u64 detail) MINK_COLD;
/* Counts and traces a frame that is dropped. */
void mink_drop(struct mink_function *fn, const char *why, u64 detail) MINK_COLD;

#endif
