// SPDX-License-Identifier: GPL-2.0-or-later
/* The properties that give the core's counters, and its log of what has gone wrong. */
#include "qemu/osdep.h"
#include "net/net.h"
#include "qapi/qapi-builtin-visit.h"
#include "qapi/visitor.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "qobject/qnum.h"

#include "state.h"

#define DESCRIBE_STAT(name) { #name, offsetof(struct mink_stats, name) },

static void mink_visit_stats(Object *obj, Visitor *v, const char *property, void *opaque,
			     Error **errp)
{
	static const struct {
		const char *name;
		size_t offset;
	} members[] = { MINK_STATS(DESCRIBE_STAT) };
	MinkState *s = MINK(obj);
	struct mink_stats stats = {};
	bool ok = true;

	if (s->core)
		stats = *mink_get_stats(s->core);
	if (!visit_start_struct(v, property, NULL, 0, errp))
		return;
	for (size_t i = 0; ok && i < ARRAY_SIZE(members); i++)
		ok = visit_type_uint64(v, members[i].name,
				       (uint64_t *)((char *)&stats + members[i].offset), errp);
	if (ok)
		visit_check_struct(v, errp);
	visit_end_struct(v, NULL);
}

static void put_number(QDict *dict, const char *member, uint64_t value)
{
	g_autofree char *name = g_strdelimit(g_strdup(member), "_", '-');

	qdict_put(dict, name, qnum_from_uint(value));
}

#define PUT_NUMBER(member) put_number(dict, #member, report->member);

static void mink_add_report(void *list, const struct mink_report *report)
{
	g_autofree char *peer = qemu_mac_strdup_printf(report->peer);
	g_autofree char *mac = qemu_mac_strdup_printf(report->mac);
	QDict *dict = qdict_new();

	qdict_put_str(dict, "kind", mink_report_kind_name(report->kind));
	qdict_put_str(dict, "cause", report->cause);
	qdict_put_str(dict, "what", report->what);
	qdict_put_str(dict, "why", report->why);
	qdict_put_str(dict, "mac", mac);
	qdict_put_str(dict, "peer", peer);
	PUT_NUMBER(first)
	PUT_NUMBER(last)
	MINK_REPORT_NUMBERS(PUT_NUMBER)
	qlist_append(list, dict);
}

static void mink_visit_reports(Object *obj, Visitor *v, const char *property, void *opaque,
			       Error **errp)
{
	struct mink_card *core = MINK(obj)->core;
	QList *list = qlist_new();
	QDict *dict = qdict_new();
	QObject *value = QOBJECT(dict);

	put_number(dict, "now", core ? mink_list_reports(core, mink_add_report, list) : 0);
	qdict_put(dict, "reports", list);
	visit_type_any(v, property, &value, errp);
	qobject_unref(value);
}

static void mink_set_clear_log(Object *obj, bool clear, Error **errp)
{
	if (clear && MINK(obj)->core)
		mink_clear_reports(MINK(obj)->core);
}

void mink_reports_class_init(ObjectClass *class)
{
	object_class_property_add(class, "stats", "MinkStats", mink_visit_stats, NULL, NULL, NULL);
	object_class_property_add(class, "log", "MinkLog", mink_visit_reports, NULL, NULL, NULL);
	object_class_property_set_description(class, "log", "Reports of what has gone wrong");
	object_class_property_add_bool(class, "clear-log", NULL, mink_set_clear_log);
	object_class_property_set_description(class, "clear-log", "Set it to empty the log");
}
