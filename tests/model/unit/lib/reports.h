/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking at a core's log. */
#ifndef MINK_UNIT_REPORTS_H
#define MINK_UNIT_REPORTS_H

#include "verbs.h"

unsigned int mink_rig_count_reports(struct mink_rig_node *node, enum mink_report_kind kind);
/* Returns the node's report of that kind whose "what: why" holds the text, which must exist. */
struct mink_report mink_rig_expect_report(const char *file, int line, struct mink_rig_node *node,
					  enum mink_report_kind kind, const char *format, ...)
	__attribute__((format(printf, 5, 6)));
#define expect_report(node, kind, ...) \
	mink_rig_expect_report(HERE, node, MINK_REPORT_##kind, __VA_ARGS__)
#define expect_reports(node, kind, count) \
	expect_eq(mink_rig_count_reports(node, MINK_REPORT_##kind), count)

#endif
