/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The log of what has gone wrong. docs/explanations.md describes what a host gets from it.
 *
 * A report is written in two steps, because the code that finds a fault rarely knows what that will
 * lead to. It calls mink_because(), which begins a draft. The code that then fails a request or
 * drops a packet calls mink_report(), which adds the draft to the log.
 */
#ifndef MINK_CORE_BASE_REPORT_H
#define MINK_CORE_BASE_REPORT_H

#include "core/base/state.h"

/* Of each kind, the log keeps this many of the first reports, and as many of the latest. */
#define MINK_REPORTS_KEPT 16

#define MINK_PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))

struct mink_function;
struct mink_runtime;

struct mink_report_list {
	u32 count;
	struct mink_report reports[2 * MINK_REPORTS_KEPT];
};

struct mink_log {
	struct mink_report draft;
	struct mink_report_list lists[MINK_REPORT_KIND_COUNT];
};

/* A part of a report's text. Being a structure, it can be returned. */
struct mink_phrase {
	char text[128];
};

extern const struct mink_saved_field mink_log_fields[];

struct mink_phrase mink_phrase(const char *format, ...) MINK_PRINTF(1) MINK_COLD;

/*
 * `cause` is a fixed text, and the rest says the same with numbers. Returns the draft, for the
 * caller to fill in any of its numbers.
 */
struct mink_report *mink_because(struct mink_runtime *runtime, const char *cause,
				 const char *format, ...) MINK_PRINTF(3) MINK_COLD;
/* The text says what happened. A repeat, for the same cause, QP and peer, is only counted. */
void mink_report(struct mink_function *fn, enum mink_report_kind kind, const char *format, ...)
	MINK_PRINTF(3);
void mink_log_list(const struct mink_log *log, mink_report_visitor *visit, void *context);
void mink_log_clear(struct mink_log *log);

#endif
