// SPDX-License-Identifier: GPL-2.0-or-later
/* The properties that configure the device. Of these, `fault` and `strict` can be set at any time. */
#include "qemu/osdep.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"

#include "state.h"

#define DEFAULT_VFS 16

bool mink_passes(char *complaint, Error **errp)
{
	g_autofree char *text = complaint;

	if (text)
		error_setg(errp, "%s", text);
	return !text;
}

static char *mink_get_faults(Object *obj, Error **errp)
{
	return MINK(obj)->core ? mink_rules_format(MINK(obj)->core) : g_strdup("");
}

static void mink_set_faults(Object *obj, const char *rules, Error **errp)
{
	MinkState *s = MINK(obj);
	g_autofree char *earlier = g_steal_pointer(&s->early_rules);

	if (!s->core) {
		s->early_rules = g_strconcat(earlier ? earlier : "", ";", rules, NULL);
		return;
	}
	defer_call_begin();
	mink_passes(mink_rules_add(s->core, rules), errp);
	defer_call_end();
}

static char *mink_get_strict_property(Object *obj, Error **errp)
{
	MinkState *s = MINK(obj);
	uint64_t seed = s->seed;
	bool on = s->core ? mink_get_strict(s->core, &seed) : s->strict;

	return mink_strict_format(on, seed);
}

static void mink_set_strict_property(Object *obj, const char *value, Error **errp)
{
	MinkState *s = MINK(obj);

	if (!mink_passes(mink_strict_parse(value, &s->strict, &s->seed), errp) || !s->core)
		return;
	defer_call_begin();
	mink_set_strict(s->core, s->strict, s->seed);
	defer_call_end();
}

#define DEFINE_UINT32 DEFINE_PROP_UINT32
#define DEFINE_BOOL DEFINE_PROP_BOOL
#define DEFINE_STRING(name, state, member, usual) DEFINE_PROP_STRING(name, state, member)
#define DEFINE(type, name, member, usual, text) DEFINE_##type(name, MinkState, props.member, usual),
#define DESCRIBE(type, name, member, usual, text) \
	object_class_property_set_description(class, name, text);

static const Property properties[] = {
	DEFINE_NIC_PROPERTIES(MinkState, conf),
	DEFINE_PROP_UINT32("vfs", MinkState, props.config.vfs, DEFAULT_VFS),
	DEFINE_PROP_ON_OFF_AUTO("brief-doorbells", MinkState, brief_doorbells, ON_OFF_AUTO_AUTO),
	MINK_PROPERTIES(DEFINE)
};

void mink_properties_class_init(ObjectClass *class)
{
	device_class_set_props(DEVICE_CLASS(class), properties);
	MINK_PROPERTIES(DESCRIBE)
	object_class_property_set_description(class, "vfs",
					      "Virtual functions that the guest may enable");
	object_class_property_set_description(
		class, "brief-doorbells",
		"Leave long transfers to the main loop (auto: under KVM)");
	object_class_property_add_str(class, "fault", mink_get_faults, mink_set_faults);
	object_class_property_set_description(class, "fault", MINK_FAULT_DESCRIPTION);
	object_class_property_add_str(class, "strict", mink_get_strict_property,
				      mink_set_strict_property);
	object_class_property_set_description(class, "strict", MINK_STRICT_DESCRIPTION);
}
