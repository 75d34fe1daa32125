// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands of the control socket: those of QMP that concern -device mink, with its answers. */
#include <json-c/json.h>

#include "device.h"

typedef struct json_object json;

/* A command returns NULL or what is wrong. If it sets no result, that is an empty object. */
typedef char *command(struct device *dev, json *arguments, json **result);

/* A guest's fault rules may have any bytes. */
static json *new_text(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_object_new_string(valid);
}

static json *wrap(const char *name, json *value)
{
	json *object = json_object_new_object();

	json_object_object_add(object, name, value);
	return object;
}

static const char *get_text(json *object, const char *name)
{
	return json_object_get_string(json_object_object_get(object, name));
}

static void put_number(json *object, const char *member, uint64_t value)
{
	g_autofree char *name = g_strdelimit(g_strdup(member), "_", '-');

	json_object_object_add(object, name, json_object_new_uint64(value));
}

static void put_mac(json *object, const char *name, const uint8_t *mac)
{
	g_autofree char *text = g_strdup_printf("%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1],
						mac[2], mac[3], mac[4], mac[5]);

	json_object_object_add(object, name, new_text(text));
}

#define PUT_TEXT(member) json_object_object_add(object, #member, new_text(report->member));
#define PUT_NUMBER(member) put_number(object, #member, report->member);

static void mink_add_report(void *list, const struct mink_report *report)
{
	json *object = wrap("kind", new_text(mink_report_kind_name(report->kind)));

	PUT_TEXT(cause)
	PUT_TEXT(what)
	PUT_TEXT(why)
	put_mac(object, "mac", report->mac);
	put_mac(object, "peer", report->peer);
	PUT_NUMBER(first)
	PUT_NUMBER(last)
	MINK_REPORT_NUMBERS(PUT_NUMBER)
	json_object_array_add(list, object);
}

static json *get_log(struct mink_card *core)
{
	json *list = json_object_new_array();
	json *log = wrap("reports", list);

	put_number(log, "now", mink_list_reports(core, mink_add_report, list));
	return log;
}

#define PUT_STAT(name) json_object_object_add(object, #name, json_object_new_uint64(stats->name));

static json *get_stats(const struct mink_stats *stats)
{
	json *object = json_object_new_object();

	MINK_STATS(PUT_STAT)
	return object;
}

static char *mink_qom_get(struct device *dev, json *arguments, json **result)
{
	const char *name = get_text(arguments, "property") ?: "";
	g_autofree char *text = NULL;
	uint64_t seed;

	if (g_str_equal(name, "stats")) {
		*result = get_stats(mink_get_stats(dev->core));
	} else if (g_str_equal(name, "log")) {
		*result = get_log(dev->core);
	} else if (g_str_equal(name, "fault")) {
		text = mink_rules_format(dev->core);
	} else if (g_str_equal(name, "strict")) {
		bool on = mink_get_strict(dev->core, &seed);

		text = mink_strict_format(on, seed);
	} else {
		return g_strdup_printf("qom-get reads stats, log, fault or strict, and not '%s'",
				       name);
	}
	if (text)
		*result = new_text(text);
	return NULL;
}

static char *mink_qom_set(struct device *dev, json *arguments, json **result)
{
	const char *name = get_text(arguments, "property"), *value = get_text(arguments, "value");

	if (!name || !value)
		return g_strdup("qom-set needs 'property' and 'value'");
	return mink_property_set(dev, name, value);
}

static char *mink_set_link(struct device *dev, json *arguments, json **result)
{
	json *up = json_object_object_get(arguments, "up");

	if (!json_object_is_type(up, json_type_boolean))
		return g_strdup("set_link needs 'up', which is true or false");
	dev->link_down = !json_object_get_boolean(up);
	/* A stopped card is told when it starts. */
	if (!dev->loop.stopped)
		mink_set_carrier(dev->core, !dev->link_down);
	return NULL;
}

static char *mink_stop(struct device *dev, json *arguments, json **result)
{
	mink_loop_set_stopped(dev, true);
	return NULL;
}

static char *mink_cont(struct device *dev, json *arguments, json **result)
{
	mink_loop_set_stopped(dev, false);
	mink_set_carrier(dev->core, !dev->link_down);
	return NULL;
}

/* QMP's clients begin with this. There is nothing to negotiate, so others may leave it out. */
static char *mink_qmp_capabilities(struct device *dev, json *arguments, json **result)
{
	return NULL;
}

static const struct {
	const char *name;
	command *run;
} commands[] = {
	{ "qom-get", mink_qom_get },   { "qom-set", mink_qom_set },
	{ "set_link", mink_set_link }, { "stop", mink_stop },
	{ "cont", mink_cont },	       { "qmp_capabilities", mink_qmp_capabilities },
};

static json *new_error(const char *class, const char *text)
{
	json *error = wrap("class", new_text(class));

	json_object_object_add(error, "desc", new_text(text));
	return wrap("error", error);
}

static json *execute(struct device *dev, const char *name, json *arguments)
{
	g_autofree char *complaint = NULL;
	json *result = NULL;

	if (!name)
		return new_error("GenericError",
				 "a request is a JSON object of at most 1 MiB, with 'execute'");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!g_str_equal(name, commands[i].name))
			continue;
		complaint = commands[i].run(dev, arguments, &result);
		return complaint ? new_error("GenericError", complaint) :
				   wrap("return", result ?: json_object_new_object());
	}
	return new_error("CommandNotFound",
			 "the commands are qom-get, qom-set, set_link, stop and cont");
}

json *mink_qmp_answer(struct device *dev, json *request)
{
	json *answer = execute(dev, get_text(request, "execute"),
			       json_object_object_get(request, "arguments"));
	json *id = json_object_object_get(request, "id");

	if (id)
		json_object_object_add(answer, "id", json_object_get(id));
	return answer;
}

json *mink_qmp_greeting(void)
{
	return json_tokener_parse(
		"{\"QMP\": {\"version\": {\"package\": \"mink-device " MINK_VERSION
		"\"}, \"capabilities\": []}}");
}
