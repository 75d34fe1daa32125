// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>

#include "common/properties.h"
#include "firmware-iface/port.h"

/* As in QEMU's own options, a byte may start with 0x, and an empty one is 0. */
bool mink_parse_mac(const char *text, uint8_t *mac)
{
	g_auto(GStrv) bytes = g_strsplit_set(text, ":-", -1);

	if (g_strv_length(bytes) != 6)
		return false;
	for (int i = 0; i < 6; i++) {
		char *end;
		guint64 value = g_ascii_strtoull(bytes[i], &end, 16);

		if (*end || value > UINT8_MAX)
			return false;
		mac[i] = value;
	}
	return true;
}

static GStrv split_list(const char *list)
{
	return g_strsplit_set(list ? list : "", ";, ", -1);
}

static char *read_peers(struct mink_config *config, const char *list)
{
	g_auto(GStrv) peers = split_list(list);

	config->fault_peer_count = 0;
	for (char **peer = peers; *peer; peer++) {
		if (!**peer)
			continue;
		if (config->fault_peer_count == MINK_MAX_FAULT_PEERS ||
		    !mink_parse_mac(*peer, config->fault_peers[config->fault_peer_count++]))
			return g_strdup_printf(
				"fault-peers takes up to %d MAC addresses, and not '%s'",
				MINK_MAX_FAULT_PEERS, *peer);
	}
	return NULL;
}

static bool parse_name(const char *text, struct mink_fault_name *name)
{
	size_t len = strcspn(text, "=");

	if (!len || len >= sizeof(name->text) || !text[len])
		return false;
	g_strlcpy(name->text, text, len + 1);
	return mink_parse_mac(text + len + 1, name->mac);
}

static char *read_names(struct mink_config *config, const char *list)
{
	g_auto(GStrv) names = split_list(list);

	config->fault_name_count = 0;
	for (char **name = names; *name; name++) {
		if (!**name)
			continue;
		if (config->fault_name_count == MINK_MAX_FAULT_PEERS ||
		    !parse_name(*name, &config->fault_names[config->fault_name_count++]))
			return g_strdup_printf(
				"fault-names takes up to %d of NAME=MAC, with names of up to %d bytes, and not '%s'",
				MINK_MAX_FAULT_PEERS, MINK_FAULT_NAME_BYTES - 1, *name);
	}
	return NULL;
}

#define DESCRIBE_MODE(speed, lanes, extended_bit, legacy_bit) " " #speed "/" #lanes

char *mink_properties_check(struct mink_properties *properties)
{
	struct mink_config *config = &properties->config;

	if (!mink_link_mode_exists(config->speed, config->lanes))
		return g_strdup_printf(
			"no link mode has speed=%u and lanes=%u; the pairs of speed/lanes are%s",
			config->speed, config->lanes, MINK_LINK_MODES(DESCRIBE_MODE));
	if (config->vfs > MINK_MAX_VFS)
		return g_strdup_printf("vfs takes a number from 0 to %d, and not %u", MINK_MAX_VFS,
				       config->vfs);
	config->fault_last_nic = MAX(config->fault_last_nic, config->fault_nic);
	return read_peers(config, properties->fault_peers) ?:
		       read_names(config, properties->fault_names);
}

char *mink_strict_parse(const char *text, bool *on, uint64_t *seed)
{
	const char *digits = text + strspn(text, " +");
	bool off = g_str_equal(text, "off");
	guint64 number = 1;

	if (!off && !g_str_equal(text, "on") &&
	    !g_ascii_string_to_unsigned(digits, 10, 0, UINT64_MAX, &number, NULL))
		return g_strdup_printf("strict takes on, off or a seed in decimal, and not '%s'",
				       text);
	*on = !off;
	*seed = number;
	return NULL;
}

char *mink_strict_format(bool on, uint64_t seed)
{
	return on ? g_strdup_printf("%" PRIu64, seed) : g_strdup("off");
}

char *mink_rules_add(struct mink_card *card, const char *rules)
{
	char error[MINK_ERROR_BYTES];

	return mink_add_faults(card, rules, error) ? NULL :
						     g_strconcat("bad fault rule: ", error, NULL);
}

static void mink_describe_rule(void *list, const char *text, uint64_t seen, uint64_t injected)
{
	g_string_append_printf(list, "%s: seen %" PRIu64 ", injected %" PRIu64 "\n", text, seen,
			       injected);
}

char *mink_rules_format(const struct mink_card *card)
{
	GString *list = g_string_new(NULL);

	mink_list_faults(card, mink_describe_rule, list);
	return g_string_free(list, false);
}
