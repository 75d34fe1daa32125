// SPDX-License-Identifier: GPL-2.0-or-later
/* The log of what has gone wrong. */
#include <stdarg.h>

#include "core/base/trace.h"

#define KIND_NAME(kind, name) name,

const char *mink_report_kind_name(enum mink_report_kind kind)
{
	static const char *const names[] = { MINK_REPORT_KINDS(KIND_NAME) };

	return names[kind];
}

struct mink_phrase mink_phrase(const char *format, ...)
{
	struct mink_phrase phrase;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, arguments);
	va_end(arguments);
	return phrase;
}

struct mink_report *mink_because(struct mink_runtime *runtime, const char *cause,
				 const char *format, ...)
{
	struct mink_report *draft = &runtime->log.draft;
	va_list arguments;

	*draft = (struct mink_report){};
	strncpy(draft->cause, cause, sizeof(draft->cause) - 1);
	va_start(arguments, format);
	vsnprintf(draft->why, sizeof(draft->why), format, arguments);
	va_end(arguments);
	return draft;
}

static struct mink_report *find_earlier(struct mink_report_list *list,
					const struct mink_report *draft)
{
	for (struct mink_report *r = list->reports; r < list->reports + list->count; r++)
		if (r->function == draft->function && r->qpn == draft->qpn &&
		    r->syndrome == draft->syndrome && r->object == draft->object &&
		    !memcmp(r->peer, draft->peer, sizeof(r->peer)) &&
		    !strcmp(r->cause, draft->cause))
			return r;
	return NULL;
}

/* In a full list, this is the place of the report that has been quiet for longest. */
static struct mink_report *make_room(struct mink_report_list *list)
{
	struct mink_report *oldest = &list->reports[MINK_REPORTS_KEPT];

	if (list->count < ARRAY_SIZE(list->reports))
		return &list->reports[list->count++];
	for (struct mink_report *r = oldest; r < list->reports + list->count; r++)
		if (r->last < oldest->last)
			oldest = r;
	return oldest;
}

void mink_report(struct mink_function *fn, enum mink_report_kind kind, const char *format, ...)
{
	struct mink_runtime *runtime = fn->runtime;
	struct mink_report_list *list = &runtime->log.lists[kind];
	struct mink_report *report;
	va_list arguments;

	runtime->log.draft.function = fn->number;
	report = find_earlier(list, &runtime->log.draft);
	runtime->stats.mistakes += kind == MINK_REPORT_MISTAKE;
	if (!report) {
		report = make_room(list);
		*report = runtime->log.draft;
		report->kind = kind;
		report->first = runtime->now;
		memcpy(report->mac, fn->mac, sizeof(report->mac));
		va_start(arguments, format);
		vsnprintf(report->what, sizeof(report->what), format, arguments);
		va_end(arguments);
		mink_trace(fn, report, mink_report_kind_name(kind), report->qpn, report->peer_qpn,
			   report->cause, report->what, report->why);
	}
	report->count++;
	report->last = runtime->now;
}

void mink_log_list(const struct mink_log *log, mink_report_visitor *visit, void *context)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(log->lists); kind++)
		for (u32 i = 0; i < log->lists[kind].count; i++)
			visit(context, &log->lists[kind].reports[i]);
}

void mink_log_clear(struct mink_log *log)
{
	for (size_t kind = 0; kind < ARRAY_SIZE(log->lists); kind++)
		log->lists[kind].count = 0;
}

/* A host prints these, so they must hold nothing that a terminal would act on. */
static bool is_plain(const char *text, size_t size)
{
	size_t len = 0;

	while (len < size && text[len] >= ' ' && text[len] <= '~')
		len++;
	return len < size && !text[len];
}

#define IS_PLAIN(text) is_plain(text, sizeof(text))

static void mink_report_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_report *r = structure;

	mink_stream_check(s, IS_PLAIN(r->cause) && IS_PLAIN(r->what) && IS_PLAIN(r->why),
			  "has a report that is not plain text");
}

static const struct mink_saved_field mink_report_fields[] = {
	MINK_SAVE_INT(mink_report, kind, .max = MINK_REPORT_KIND_COUNT - 1),
	MINK_SAVE_BYTES(mink_report, cause),
	MINK_SAVE_BYTES(mink_report, what),
	MINK_SAVE_BYTES(mink_report, why),
	MINK_SAVE_BYTES(mink_report, peer),
	MINK_SAVE_INT(mink_report, count),
	MINK_SAVE_INT(mink_report, first),
	MINK_SAVE_INT(mink_report, last),
	MINK_SAVE_INT(mink_report, qpn),
	MINK_SAVE_INT(mink_report, peer_qpn),
	MINK_SAVE_INT(mink_report, psn),
	MINK_SAVE_INT(mink_report, wqe),
	MINK_SAVE_INT(mink_report, object),
	MINK_SAVE_INT(mink_report, key),
	MINK_SAVE_INT(mink_report, addr),
	MINK_SAVE_INT(mink_report, length),
	MINK_SAVE_INT(mink_report, limit),
	MINK_SAVE_INT(mink_report, syndrome),
	MINK_SAVE_INT(mink_report, waited),
	MINK_SAVE_INT(mink_report, function, .since = 4),
	MINK_SAVE_BYTES(mink_report, mac, .since = 4),
	MINK_POST_LOAD(mink_report_post_load),
};

static void mink_move_reports(struct mink_stream *s, void *structure)
{
	struct mink_report_list *list = structure;

	for (u32 i = 0; i < list->count; i++)
		mink_stream_struct(s, mink_report_fields, &list->reports[i]);
}

static const struct mink_saved_field mink_report_list_fields[] = {
	MINK_SAVE_INT(mink_report_list, count, .max = 2 * MINK_REPORTS_KEPT),
	MINK_SAVE_CUSTOM(mink_report_list, reports, mink_move_reports),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_log_fields[] = {
	MINK_NOT_SAVED(mink_log, draft),
	MINK_SAVE_STRUCTS(mink_log, lists, mink_report_list),
	MINK_POST_LOAD(NULL),
};
