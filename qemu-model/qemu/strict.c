// SPDX-License-Identifier: GPL-2.0-or-later
/* The property `strict`, and the bit that shows it to the guest. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/defer-call.h"
#include "qemu/range.h"

#include "firmware-iface/ext.h"
#include "state.h"

#define FEATURES (MINK_EXTENSION_CAP + MINK_EXT_VSEC_FEATURES)
QEMU_BUILD_BUG_ON(MINK_EXT_IS_STRICT > UINT8_MAX);

static char *mink_get_strict_property(Object *obj, Error **errp)
{
	MinkState *s = MINK(obj);
	uint64_t seed = s->seed;

	if (s->core ? mink_get_strict(s->core, &seed) : s->strict)
		return g_strdup_printf("%" PRIu64, seed);
	return g_strdup("off");
}

static void mink_set_strict_property(Object *obj, const char *value, Error **errp)
{
	bool on = !g_str_equal(value, "off");
	MinkState *s = MINK(obj);
	uint64_t seed = 1;

	if (on && !g_str_equal(value, "on") && parse_uint_full(value, 10, &seed)) {
		error_setg(errp, "strict takes on, off or a seed in decimal, and not '%s'", value);
		return;
	}
	s->strict = on;
	s->seed = seed;
	if (!s->core)
		return;
	defer_call_begin();
	mink_set_strict(s->core, on, seed);
	defer_call_end();
}

/* The bit is not kept in configuration space, which must be the same at both ends of a migration. */
uint32_t mink_strict_read_config(MinkState *s, uint32_t addr, int len)
{
	uint64_t seed;

	if (!range_covers_byte(addr, len, FEATURES) || !mink_get_strict(s->core, &seed))
		return 0;
	return (uint32_t)MINK_EXT_IS_STRICT << (FEATURES - addr) * 8;
}

void mink_strict_class_init(ObjectClass *class)
{
	object_class_property_add_str(class, "strict", mink_get_strict_property,
				      mink_set_strict_property);
	object_class_property_set_description(
		class, "strict", "Take every freedom that a card has, as this seed chooses");
}
