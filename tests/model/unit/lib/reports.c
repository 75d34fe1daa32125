// SPDX-License-Identifier: GPL-2.0-or-later
/* Searching a core's log. */
#include <stdarg.h>

#include "reports.h"

struct search {
	enum mink_report_kind kind;
	char wanted[256];
	unsigned int found;
	struct mink_report report;
	char seen[600]; /* the text of the last report of the kind */
};

static void mink_rig_look_at(void *context, const struct mink_report *report)
{
	struct search *search = context;

	if (report->kind != search->kind)
		return;
	snprintf(search->seen, sizeof(search->seen), "%s: %s", report->what, report->why);
	if (strstr(search->seen, search->wanted) && !search->found++)
		search->report = *report;
}

unsigned int mink_rig_count_reports(struct mink_rig_node *node, enum mink_report_kind kind)
{
	struct search search = { kind };

	settle();
	mink_list_reports(node->card, mink_rig_look_at, &search);
	return search.found;
}

struct mink_report mink_rig_expect_report(const char *file, int line, struct mink_rig_node *node,
					  enum mink_report_kind kind, const char *format, ...)
{
	struct search search = { kind };
	va_list args;

	va_start(args, format);
	vsnprintf(search.wanted, sizeof(search.wanted), format, args);
	va_end(args);
	settle();
	mink_list_reports(node->card, mink_rig_look_at, &search);
	if (!search.found)
		mink_drv_fail(file, line, "no report says '%s'; the last is '%s'", search.wanted,
			      search.seen);
	return search.report;
}
