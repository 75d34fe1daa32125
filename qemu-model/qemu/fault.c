// SPDX-License-Identifier: GPL-2.0-or-later
/* How fault rules reach the device: through a property, or through configuration space. */
#include "qemu/osdep.h"
#include "net/util.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"
#include "qemu/range.h"

#include "firmware-iface/ext.h"
#include "state.h"

#define REQUEST (MINK_EXTENSION_CAP + MINK_EXT_FAULT_REQUEST)
#define TEXT (MINK_EXTENSION_CAP + MINK_EXT_FAULT_TEXT)
QEMU_BUILD_BUG_ON(TEXT + MINK_EXT_FAULT_TEXT_BYTES > PCIE_CONFIG_SPACE_SIZE);

bool mink_fault_add(MinkState *s, const char *rules, Error **errp)
{
	char error[MINK_ERROR_BYTES];
	bool ok;

	defer_call_begin();
	ok = mink_add_faults(s->core, rules, error);
	defer_call_end();
	if (!ok)
		error_setg(errp, "bad fault rule: %s", error);
	return ok;
}

static void mink_describe_rule(void *list, const char *text, uint64_t seen, uint64_t injected)
{
	g_string_append_printf(list, "%s: seen %" PRIu64 ", injected %" PRIu64 "\n", text, seen,
			       injected);
}

static char *mink_get_faults(Object *obj, Error **errp)
{
	GString *list = g_string_new(NULL);

	if (MINK(obj)->core)
		mink_list_faults(MINK(obj)->core, mink_describe_rule, list);
	return g_string_free(list, false);
}

static void mink_set_faults(Object *obj, const char *rules, Error **errp)
{
	MinkState *s = MINK(obj);
	g_autofree char *earlier = g_steal_pointer(&s->early_rules);

	if (s->core)
		mink_fault_add(s, rules, errp);
	else
		s->early_rules = g_strconcat(earlier ? earlier : "", ";", rules, NULL);
}

void mink_fault_class_init(ObjectClass *class)
{
	object_class_property_add_str(class, "fault", mink_get_faults, mink_set_faults);
	object_class_property_set_description(class, "fault", "Fault rules to add");
	object_class_property_set_description(class, "guest-faults",
					      "Let the guest add fault rules too");
	object_class_property_set_description(
		class, "fault-peers", "MAC addresses whose frames get this device's link faults");
	object_class_property_set_description(class, "fault-names",
					      "NAME=MAC for each name that a rule's peer may have");
	object_class_property_set_description(class, "fault-nic",
					      "The number by which rules name this NIC");
	object_class_property_set_description(class, "fault-last-nic",
					      "The highest such number in the machine");
}

static GStrv split_list(const char *list)
{
	return g_strsplit_set(list ? list : "", ";, ", -1);
}

static bool parse_mac(const char *text, uint8_t *mac)
{
	return strpbrk(text, ":-") && !net_parse_macaddr(mac, text);
}

static bool read_peers(MinkState *s, Error **errp)
{
	g_auto(GStrv) peers = split_list(s->fault_peers);
	struct mink_config *config = &s->config;

	config->fault_peer_count = 0;
	for (char **peer = peers; *peer; peer++) {
		if (!**peer)
			continue;
		if (config->fault_peer_count == MINK_MAX_FAULT_PEERS ||
		    !parse_mac(*peer, config->fault_peers[config->fault_peer_count++])) {
			error_setg(errp, "fault-peers takes up to %d MAC addresses, and not '%s'",
				   MINK_MAX_FAULT_PEERS, *peer);
			return false;
		}
	}
	return true;
}

static bool parse_name(const char *text, struct mink_fault_name *name)
{
	size_t len = strcspn(text, "=");

	if (!len || len >= sizeof(name->text) || !text[len])
		return false;
	g_strlcpy(name->text, text, len + 1);
	return parse_mac(text + len + 1, name->mac);
}

static bool read_names(MinkState *s, Error **errp)
{
	g_auto(GStrv) names = split_list(s->fault_names);
	struct mink_config *config = &s->config;

	config->fault_name_count = 0;
	for (char **name = names; *name; name++) {
		if (!**name)
			continue;
		if (config->fault_name_count == MINK_MAX_FAULT_PEERS ||
		    !parse_name(*name, &config->fault_names[config->fault_name_count++])) {
			error_setg(
				errp,
				"fault-names takes up to %d of NAME=MAC, with names of up to %d bytes, and not '%s'",
				MINK_MAX_FAULT_PEERS, MINK_FAULT_NAME_BYTES - 1, *name);
			return false;
		}
	}
	return true;
}

bool mink_fault_read_properties(MinkState *s, Error **errp)
{
	s->config.fault_last_nic = MAX(s->config.fault_last_nic, s->config.fault_nic);
	return read_peers(s, errp) && read_names(s, errp);
}

void mink_fault_open_window(MinkState *s)
{
	s->pci.wmask[REQUEST] = 0xff;
	memset(s->pci.wmask + TEXT, 0xff, MINK_EXT_FAULT_TEXT_BYTES);
}

static void answer(MinkState *s, uint8_t status, const char *text)
{
	static const char cut[] = "...\n";
	char *window = (char *)s->pci.config + TEXT;

	if (g_strlcpy(window, text, MINK_EXT_FAULT_TEXT_BYTES) >= MINK_EXT_FAULT_TEXT_BYTES)
		memcpy(window + MINK_EXT_FAULT_TEXT_BYTES - sizeof(cut), cut, sizeof(cut));
	s->pci.config[REQUEST] = status;
}

void mink_fault_write_config(MinkState *s, uint32_t addr, int len)
{
	uint8_t request = s->pci.config[REQUEST];
	g_autofree char *text = NULL;
	g_autoptr(Error) error = NULL;

	if (!s->guest_faults || !range_covers_byte(addr, len, REQUEST))
		return;

	if (request == MINK_EXT_FAULT_LIST) {
		text = mink_get_faults(OBJECT(s), NULL);
		answer(s, MINK_EXT_FAULT_DONE, text);
	} else if (request == MINK_EXT_FAULT_ADD) {
		text = g_strndup((char *)s->pci.config + TEXT, MINK_EXT_FAULT_TEXT_BYTES);
		if (mink_fault_add(s, text, &error))
			answer(s, MINK_EXT_FAULT_DONE, "");
		else
			answer(s, MINK_EXT_FAULT_REFUSED, error_get_pretty(error));
	} else {
		answer(s, MINK_EXT_FAULT_REFUSED, "unknown request");
	}
}
