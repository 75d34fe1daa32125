// SPDX-License-Identifier: GPL-2.0-or-later
/* Setting properties from text, with the spellings that QEMU takes. */
#include <errno.h>
#include <stdlib.h>

#include "device.h"

typedef char *setter(struct device *dev, const char *name, const char *text, void *member);

static char *mink_set_UINT32(struct device *dev, const char *name, const char *text, void *member)
{
	char *end;
	guint64 value = g_ascii_strtoull(text, &end, 0);

	if (end == text || *end || value > UINT32_MAX)
		return g_strdup_printf("%s takes a number, and not '%s'", name, text);
	*(uint32_t *)member = value;
	return NULL;
}

static char *mink_set_BOOL(struct device *dev, const char *name, const char *text, void *member)
{
	bool on = g_strv_contains((const char *[]){ "on", "yes", "true", "y", NULL }, text);

	if (!on && !g_strv_contains((const char *[]){ "off", "no", "false", "n", NULL }, text))
		return g_strdup_printf("%s takes on or off, and not '%s'", name, text);
	*(bool *)member = on;
	return NULL;
}

static char *mink_set_STRING(struct device *dev, const char *name, const char *text, void *member)
{
	g_set_str(member, text);
	return NULL;
}

static char *mink_set_mac(struct device *dev, const char *name, const char *text, void *member)
{
	if (!mink_parse_mac(text, member))
		return g_strdup_printf(
			"mac takes an address such as 52:54:00:12:34:56, and not '%s'", text);
	return NULL;
}

static char *mink_set_vfs(struct device *dev, const char *name, const char *text, void *member)
{
	if (!g_str_equal(text, "0"))
		return g_strdup(
			"vfs must be 0, because QEMU hides a vfio-user device's SR-IOV from its guest");
	return NULL;
}

static char *mink_set_brief_doorbells(struct device *dev, const char *name, const char *text,
				      void *member)
{
	return mink_set_BOOL(dev, name, g_str_equal(text, "auto") ? "off" : text, member);
}

static char *mink_set_fault(struct device *dev, const char *name, const char *text, void *member)
{
	return mink_rules_add(dev->core, text);
}

static char *mink_set_strict_mode(struct device *dev, const char *name, const char *text,
				  void *member)
{
	uint64_t seed;
	bool on;
	char *complaint = mink_strict_parse(text, &on, &seed);

	if (!complaint)
		mink_set_strict(dev->core, on, seed);
	return complaint;
}

static char *mink_set_clear_log(struct device *dev, const char *name, const char *text,
				void *member)
{
	bool clear = false;
	char *complaint = mink_set_BOOL(dev, name, text, &clear);

	if (clear)
		mink_clear_reports(dev->core);
	return complaint;
}

static char *mink_set_trace(struct device *dev, const char *name, const char *text, void *member)
{
	FILE *file = *text ? fopen(text, "ae") : NULL;

	if (*text && !file)
		return g_strdup_printf("cannot write %s: %s", text, g_strerror(errno));
	if (dev->trace)
		fclose(dev->trace);
	dev->trace = file;
	return NULL;
}

#define AT(member) offsetof(struct device, member)
#define DEFINE(type, name, member, usual, text) { name, mink_set_##type, AT(props.member), text },

static const struct property {
	const char *name;
	setter *set;
	size_t offset;
	const char *description;
	bool live;
} properties[] = {
	{ "mac", mink_set_mac, AT(props.config.mac), "The card's MAC address" },
	{ "id", mink_set_STRING, AT(id), "The card's name in trace events" },
	{ "fault", mink_set_fault, 0, MINK_FAULT_DESCRIPTION, true },
	{ "strict", mink_set_strict_mode, 0, MINK_STRICT_DESCRIPTION, true },
	{ "trace", mink_set_trace, 0, "A file to append trace events to", true },
	{ "clear-log", mink_set_clear_log, 0, NULL, true },
	{ "vfs", mink_set_vfs },
	{ "brief-doorbells", mink_set_brief_doorbells, AT(brief_doorbells),
	  "Take the client's next message before a long transfer ends" },
	/* clang-format off */
	MINK_PROPERTIES(DEFINE)
	/* clang-format on */
};

#define SET_USUAL(type, name, member, usual, text) dev->props.member = usual;

void mink_properties_init(struct device *dev)
{
	MINK_PROPERTIES(SET_USUAL)
	mink_parse_mac("52:54:00:12:34:56", dev->props.config.mac);
	dev->id = g_strdup("mink");
}

static const struct property *find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		if (g_str_equal(name, properties[i].name))
			return &properties[i];
	return NULL;
}

bool mink_property_is_live(const char *name)
{
	return find(name) && find(name)->live;
}

char *mink_property_set(struct device *dev, const char *name, const char *value)
{
	const struct property *property = find(name);

	if (!property)
		return g_strdup_printf("there is no property '%s' to set", name);
	if (dev->core && !property->live)
		return g_strdup_printf("%s can be set only on the command line", name);
	return property->set(dev, name, value, (char *)dev + property->offset);
}

void mink_properties_list(GString *text)
{
	for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
		if (properties[i].description)
			g_string_append_printf(text, "  %-17s%s\n", properties[i].name,
					       properties[i].description);
}
