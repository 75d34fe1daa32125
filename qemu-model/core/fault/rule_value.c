// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that a fault rule's keys take. Names may be in either case. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <strings.h>

#include "core/fault/rule.h"
#include "firmware-iface/cmd.h"
#include "firmware-iface/cq.h"

#define MAX_TIME (3600 * 1000 * MINK_MSEC)
#define MAX_KBPS 400000000
#define MAX_SIZE (64 << 20)
#define MAX_PAGES 65536

struct name {
	const char *text;
	u64 value;
};

#define NAME(text, value) { #text, value },

static bool find(const struct name *names, const char *text, u64 *value)
{
	while (names->text && strcasecmp(names->text, text))
		names++;
	*value = names->value;
	return names->text;
}

/* Parses a hexadecimal number after 0x, and otherwise a decimal one, even after a leading zero. */
static bool number(const char *text, u64 least, u64 most, u64 *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	return isdigit((u8)*text) && !*end && !errno && *value >= least && *value <= most;
}

const char *mink_parse_probability(const char *text, u64 *value)
{
	char *end;
	double probability = strtod(text, &end);

	if (end > text && *end == '%') {
		probability /= 100;
		end++;
	}
	if (end == text || *end || !(probability >= 0 && probability <= 1))
		return "a probability from 0 to 1, or from 0% to 100%";
	*value = probability * MINK_CERTAIN;
	return NULL;
}

static const struct name time_units[] = {
	{ "ns", 1 },	     { "us", MINK_USEC },	{ "µs", MINK_USEC },
	{ "ms", MINK_MSEC }, { "s", 1000 * MINK_MSEC }, {},
};

#define BITS(prefix, kbps)                                                  \
	{ prefix, kbps }, { prefix "bit", kbps }, { prefix "bit/s", kbps }, \
		{ prefix "b/s", kbps },                                     \
	{                                                                   \
		prefix "bps", kbps                                          \
	}
static const struct name rate_units[] = { BITS("k", 1), BITS("M", 1000), BITS("G", 1000000), {} };

static const struct name size_units[] = {
	{ "", 1 },	   { "B", 1 },	       { "k", 1000 },
	{ "kB", 1000 },	   { "KiB", 1 << 10 }, { "M", 1000000 },
	{ "MB", 1000000 }, { "MiB", 1 << 20 }, {},
};

bool mink_is_unit(const char *text, size_t len)
{
	static const struct name *const kinds[] = { time_units, rate_units, size_units };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (const struct name *unit = kinds[i]; unit->text; unit++)
			if (len && strlen(unit->text) == len && !strncasecmp(unit->text, text, len))
				return true;
	return len == 1 && *text == '%';
}

/* Parses a number and its unit. Zero needs none. */
static bool quantity(const char *text, const struct name *units, u64 most, u64 *value)
{
	char *end;
	double count = strtod(text, &end);
	u64 unit;

	if (end == text || (!find(units, end, &unit) && (count || *end)) ||
	    !(count >= 0 && count * unit <= most))
		return false;
	*value = count * unit + 0.5;
	return true;
}

const char *mink_parse_time(const char *text, u64 *value)
{
	if (quantity(text, time_units, MAX_TIME, value))
		return NULL;
	return "a time in ns, us, ms or s, such as 5ms, of at most 3600s";
}

const char *mink_parse_rate(const char *text, u64 *value)
{
	if (quantity(text, rate_units, MAX_KBPS, value) && *value)
		return NULL;
	return "a rate from 1kbit to 400Gbit, such as 100Mbit";
}

const char *mink_parse_size(const char *text, u64 *value)
{
	if (quantity(text, size_units, MAX_SIZE, value))
		return NULL;
	return "a size in bytes, kB, KiB, MB or MiB, such as 150kB, of at most 64MiB";
}

const char *mink_parse_number(const char *text, u64 *value)
{
	return number(text, 0, UINT64_MAX, value) ? NULL : "a whole number of 64 bits";
}

const char *mink_parse_nth(const char *text, u64 *value)
{
	return number(text, 1, INT64_MAX, value) ? NULL : "a whole number from 1";
}

const char *mink_parse_count(const char *text, u64 *value)
{
	*value = MINK_ANY;
	if (!strcasecmp(text, "all") || number(text, 1, INT64_MAX, value))
		return NULL;
	return "a whole number from 1, or all";
}

const char *mink_parse_qpn(const char *text, u64 *value)
{
	return number(text, 1, MINK_PSN_MASK, value) ? NULL : "a QP number from 1 to 0xffffff";
}

const char *mink_parse_pages(const char *text, u64 *value)
{
	bool negative = *text == '-';

	if (!number(text + negative, 1, MAX_PAGES, value))
		return "from 1 to 65536 pages, or as many below 0 to give them back";
	*value = negative ? -*value : *value;
	return NULL;
}

const char *mink_parse_health(const char *text, u64 *value)
{
	return number(text, 1, UINT8_MAX, value) ? NULL : "a health syndrome from 1 to 255";
}

const char *mink_parse_switch(const char *text, u64 *value)
{
	static const struct name names[] = { { "on", true }, { "off", false }, {} };

	return find(names, text, value) ? NULL : "on or off";
}

const char *mink_parse_direction(const char *text, u64 *value)
{
	static const struct name names[] = {
		{ "send", MINK_TX },
		{ "receive", MINK_RX },
		{ "both", MINK_ANY },
		{},
	};

	return find(names, text, value) ? NULL : "send or receive, or both";
}

const char *mink_parse_traffic(const char *text, u64 *value)
{
	static const struct name names[] = { { "roce", 0 }, { "all", MINK_ANY }, {} };

	return find(names, text, value) ? NULL : "roce or all";
}

static bool parse_mac(const char *text, u8 *mac)
{
	int len = 0;

	sscanf(text, "%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%*1[:-]%2hhx%n", &mac[0],
	       &mac[1], &mac[2], &mac[3], &mac[4], &mac[5], &len);
	return len && !text[len] && !strstr(text, "::");
}

static bool parse_ip(const char *text, struct mink_address *address)
{
	struct in6_addr ipv6;

	address->len = sizeof(struct in_addr);
	if (inet_pton(AF_INET6, text, &ipv6) != 1)
		return inet_pton(AF_INET, text, address->bytes) == 1;
	/* This is how a GID shows an IPv4 address. */
	if (!IN6_IS_ADDR_V4MAPPED(&ipv6))
		address->len = sizeof(ipv6);
	memcpy(address->bytes, ipv6.s6_addr + sizeof(ipv6) - address->len, address->len);
	return true;
}

const char *mink_parse_peer(const char *text, const struct mink_config *config,
			    struct mink_address *peer)
{
	peer->len = sizeof(config->mac);
	for (u32 i = 0; i < config->fault_name_count; i++) {
		if (!strcasecmp(text, config->fault_names[i].text)) {
			memcpy(peer->bytes, config->fault_names[i].mac, peer->len);
			return NULL;
		}
	}
	if (parse_mac(text, peer->bytes) || parse_ip(text, peer))
		return NULL;
	return config->fault_name_count ? "a MAC or IP address, or the name of a node of this run" :
					  "a MAC or IP address";
}

const char *mink_parse_command(const char *text, u64 *value)
{
	static const struct name names[] = { MINK_OPCODES(NAME) NAME(any, MINK_ANY){} };

	if (find(names, text, value) || number(text, 0, UINT16_MAX, value))
		return NULL;
	return "a firmware command, such as CREATE_QP or 0x500, or any";
}

const char *mink_parse_status(const char *text, u64 *value)
{
	static const struct name names[] = { MINK_STATUSES(NAME){} };

	if ((find(names, text, value) && *value) || number(text, 1, UINT8_MAX, value))
		return NULL;
	return "a firmware status other than OK, such as NO_RESOURCES or 0xf";
}

#define WC_STATUS(name, value, wc_status) NAME(wc_status, value)

/* Takes the names of enum ibv_wc_status, because those are what applications see. */
const char *mink_parse_syndrome(const char *text, u64 *value)
{
	static const struct name names[] = { MINK_SYNDROMES(WC_STATUS){} };
	static const char prefix[] = "IBV_WC_";

	if (!strncasecmp(text, prefix, strlen(prefix)))
		text += strlen(prefix);
	if (find(names, text, value) || number(text, 1, UINT8_MAX, value))
		return NULL;
	return "a completion status, such as REM_ACCESS_ERR, or a CQE syndrome from 1 to 255";
}

#define OPERATION(name) [MINK_##name] = #name

/*
 * A name such as WRITE_FIRST stands for that operation on every transport. Its first words, such
 * as WRITE, stand for all the operations whose names start with them.
 */
const char *mink_parse_packet(const char *text, u64 *value)
{
	static const char *const names[MINK_OPERATIONS] = {
		OPERATION(SEND_FIRST),
		OPERATION(SEND_MIDDLE),
		OPERATION(SEND_LAST),
		OPERATION(SEND_LAST_IMM),
		OPERATION(SEND_LAST_INVALIDATE),
		OPERATION(SEND_ONLY),
		OPERATION(SEND_ONLY_IMM),
		OPERATION(SEND_ONLY_INVALIDATE),
		OPERATION(WRITE_FIRST),
		OPERATION(WRITE_MIDDLE),
		OPERATION(WRITE_LAST),
		OPERATION(WRITE_LAST_IMM),
		OPERATION(WRITE_ONLY),
		OPERATION(WRITE_ONLY_IMM),
		OPERATION(READ_REQUEST),
		OPERATION(READ_RESPONSE_FIRST),
		OPERATION(READ_RESPONSE_MIDDLE),
		OPERATION(READ_RESPONSE_LAST),
		OPERATION(READ_RESPONSE_ONLY),
		[MINK_ACKNOWLEDGE] = "ACK",
		[MINK_ATOMIC_ACKNOWLEDGE] = "ATOMIC_ACK",
		OPERATION(COMPARE_SWAP),
		OPERATION(FETCH_ADD),
		OPERATION(FLUSH),
		OPERATION(ATOMIC_WRITE),
		OPERATION(DC_CONNECT),
		OPERATION(DC_ACCEPT),
	};
	static const struct name opcodes[] = { { "CNP", MINK_CNP }, {} };
	u32 operations = 0;
	size_t len = strlen(text);

	if (find(opcodes, text, value) || number(text, 0, UINT8_MAX, value)) {
		*value = mink_packet_bits(*value);
		return NULL;
	}
	*value = MINK_ANY;
	if (!strcasecmp(text, "any"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i] && !strncasecmp(names[i], text, len) && strchr("_", names[i][len]))
			operations |= BIT(i);
	/* A CNP has a transport's bits to itself. */
	*value = (MINK_ANY << 32 & ~mink_packet_bits(MINK_CNP)) | operations;
	return operations ? NULL : "a packet, such as SEND, WRITE_FIRST, ACK or 0x04, or any";
}
