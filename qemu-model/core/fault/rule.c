// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading a fault rule: which keys there are, and which go together. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/fault/rule.h"
#include "firmware-iface/cmd.h"

#define BLANKS " \t\r"
#define SEPARATORS "," BLANKS

#define K(name) (1ULL << MINK_KEY_##name)
#define WINDOW (K(NTH) | K(COUNT))
#define PACKETS (K(PACKET) | K(QP) | K(DIRECTION) | K(PEER))
#define ROCE_ONLY (K(CORRUPT) | K(PACKET) | K(QP))
#define LINK_FAULTS (K(DROP) | K(DUPLICATE) | K(REORDER) | K(CORRUPT) | K(DELAY) | K(RATE) | K(ECN))
#define QUEUE (K(BUFFER) | K(THRESHOLD))
#define FAULTS (K(PACKET) - 1)

#define LINK MINK_AT_PACKET, LINK_FAULTS | PACKETS | WINDOW | QUEUE | K(SEED) | K(TRAFFIC)
#define EVENT MINK_AT_ONCE, PACKETS | K(COMMAND) | WINDOW | K(AFTER)

static const struct key {
	const char *name;
	/* NULL if the key takes no value, or one that is not a number */
	mink_value_parser *parse;
	/* The value of a key that is given without one, or NULL if it must have one. */
	const char *implied;
	enum mink_injection_point point;
	u64 allowed_keys;
} keys[MINK_KEYS] = {
	[MINK_KEY_DROP] = { "drop", mink_parse_probability, "1", LINK },
	[MINK_KEY_DUPLICATE] = { "duplicate", mink_parse_probability, "1", LINK },
	[MINK_KEY_REORDER] = { "reorder", mink_parse_probability, "1", LINK },
	[MINK_KEY_CORRUPT] = { "corrupt", mink_parse_probability, "1", LINK },
	[MINK_KEY_DELAY] = { "delay", mink_parse_time, NULL, LINK },
	[MINK_KEY_RATE] = { "rate", mink_parse_rate, NULL, LINK },
	[MINK_KEY_ECN] = { "ecn", mink_parse_probability, "1", LINK },

	[MINK_KEY_FAIL_COMMAND] = { "fail-command", mink_parse_command, "any", MINK_AT_COMMAND,
				    WINDOW | K(STATUS) },
	[MINK_KEY_STALL_COMMAND] = { "stall-command", mink_parse_command, "any", MINK_AT_DOORBELL,
				     WINDOW | K(FOR) },
	[MINK_KEY_REFUSE_PAGES] = { "refuse-pages", NULL, NULL, MINK_AT_PAGES, WINDOW },
	[MINK_KEY_FAIL_WQE] = { "fail-wqe", mink_parse_syndrome, "LOC_QP_OP_ERR", MINK_AT_WQE,
				WINDOW | K(QP) },
	[MINK_KEY_OVERRUN_CQ] = { "overrun-cq", NULL, NULL, MINK_AT_CQE, WINDOW | K(QP) },
	[MINK_KEY_FAIL_PAGE_FAULT] = { "fail-page-fault", NULL, NULL, MINK_AT_PAGE_FAULT,
				       WINDOW | K(QP) },
	[MINK_KEY_DELAY_PAGE_FAULT] = { "delay-page-fault", mink_parse_time, NULL,
					MINK_AT_PAGE_FAULT, WINDOW | K(QP) },

	[MINK_KEY_ASK_PAGES] = { "ask-pages", mink_parse_pages, NULL, EVENT },
	[MINK_KEY_FLAP] = { "flap", NULL, NULL, EVENT | K(FOR) },
	[MINK_KEY_FATAL] = { "fatal", mink_parse_health, "1", EVENT | K(RESET_REQUEST) },
	[MINK_KEY_UNPLUG] = { "unplug", NULL, NULL, EVENT | K(FOR) },
	[MINK_KEY_CLEAR] = { "clear" },

	[MINK_KEY_PACKET] = { "packet", mink_parse_packet },
	[MINK_KEY_COMMAND] = { "command", mink_parse_command },
	[MINK_KEY_QP] = { "qp", mink_parse_qpn },
	[MINK_KEY_DIRECTION] = { "direction", mink_parse_direction },
	[MINK_KEY_PEER] = { "peer" },
	[MINK_KEY_TRAFFIC] = { "traffic", mink_parse_traffic },
	[MINK_KEY_NIC] = { "nic", mink_parse_number },
	[MINK_KEY_NTH] = { "nth", mink_parse_nth },
	[MINK_KEY_COUNT] = { "count", mink_parse_count },
	[MINK_KEY_SEED] = { "seed", mink_parse_number },
	[MINK_KEY_BUFFER] = { "buffer", mink_parse_size },
	[MINK_KEY_THRESHOLD] = { "threshold", mink_parse_size },
	[MINK_KEY_STATUS] = { "status", mink_parse_status },
	[MINK_KEY_FOR] = { "for", mink_parse_time },
	[MINK_KEY_AFTER] = { "after", mink_parse_time },
	[MINK_KEY_RESET_REQUEST] = { "reset-request", mink_parse_switch, "on" },
};

const char *mink_key_name(enum mink_key key)
{
	return keys[key].name;
}

static const char *first_name(u64 set)
{
	return keys[__builtin_ctzll(set)].name;
}

static bool __attribute__((format(printf, 2, 3))) refuse(char *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error, MINK_ERROR_BYTES, format, args);
	va_end(args);
	return false;
}

static bool refuse_unknown(char *error, const char *part)
{
	refuse(error, "'%s': unknown key; the keys are", part);
	for (const struct key *key = keys; key < keys + MINK_KEYS; key++)
		snprintf(error + strlen(error), MINK_ERROR_BYTES - strlen(error), " %s", key->name);
	return false;
}

/* Parses one part of a rule, which is KEY or KEY=VALUE. */
static bool parse_part(struct mink_rule *rule, const char *part, const struct mink_config *config,
		       char *error)
{
	size_t len = strcspn(part, "=");
	const char *value, *wanted;
	int i = 0;

	while (strlen(keys[i].name) != len || strncmp(keys[i].name, part, len))
		if (++i == MINK_KEYS)
			return refuse_unknown(error, part);
	if (mink_rule_has(rule, i))
		return refuse(error, "'%s': the rule has %s already; part rules with ';'", part,
			      keys[i].name);
	rule->keys |= 1ULL << i;

	value = part[len] ? part + len + 1 : keys[i].implied;
	if (i == MINK_KEY_PEER)
		wanted = mink_parse_peer(value ? value : "", config, &rule->peer);
	else if (keys[i].parse)
		wanted = keys[i].parse(value ? value : "", &rule->values[i]);
	else
		wanted = value ? "no value" : NULL;
	return !wanted || refuse(error, "'%s': %s takes %s", part, keys[i].name, wanted);
}

/* An event is injected at once, unless the rule names a packet or a command to wait for. */
static bool find_trigger(struct mink_rule *rule, char *error)
{
	if (rule->keys & K(COMMAND) && rule->keys & PACKETS)
		return refuse(error, "'%s': %s does not go with command", rule->text,
			      first_name(rule->keys & PACKETS));
	if (rule->keys & K(COMMAND))
		rule->point = MINK_AT_COMMAND;
	else if (rule->keys & PACKETS)
		rule->point = MINK_AT_PACKET;
	else if (rule->keys & WINDOW)
		return refuse(error, "'%s': %s needs a packet or a command to count", rule->text,
			      first_name(rule->keys & WINDOW));
	return true;
}

static void set_default(struct mink_rule *rule, enum mink_key key, u64 value)
{
	if (!mink_rule_has(rule, key))
		rule->values[key] = value;
}

/* A rate is by default that of the switch's port which leads to this device. */
static u64 default_direction(const struct mink_rule *rule)
{
	if (mink_rule_has(rule, MINK_KEY_PEER))
		return MINK_ANY;
	return mink_rule_has(rule, MINK_KEY_RATE) ? MINK_RX : MINK_TX;
}

static void set_defaults(struct mink_rule *rule)
{
	bool lasts = rule->keys & LINK_FAULTS && !mink_rule_has(rule, MINK_KEY_NTH);

	set_default(rule, MINK_KEY_PACKET, MINK_ANY);
	set_default(rule, MINK_KEY_DIRECTION, default_direction(rule));
	set_default(rule, MINK_KEY_NTH, 1);
	set_default(rule, MINK_KEY_COUNT, lasts ? MINK_ANY : 1);
	set_default(rule, MINK_KEY_SEED, 1);
	set_default(rule, MINK_KEY_BUFFER, 4 << 20);
	set_default(rule, MINK_KEY_THRESHOLD, 150000);
	set_default(rule, MINK_KEY_STATUS,
		    rule->fault == MINK_KEY_REFUSE_PAGES ? MINK_STATUS_NO_RESOURCES :
							   MINK_STATUS_INTERNAL_ERROR);
	set_default(rule, MINK_KEY_FOR, rule->fault == MINK_KEY_FLAP ? 1000 * MINK_MSEC : MINK_ANY);
	set_default(rule, MINK_KEY_RESET_REQUEST, true);
	if (rule->keys & (K(FAIL_COMMAND) | K(STALL_COMMAND)))
		rule->values[MINK_KEY_COMMAND] = rule->values[rule->fault];
	else
		set_default(rule, MINK_KEY_COMMAND, MINK_ANY);
}

/* Copies a rule without the blanks inside its parts, as in "drop = 5 %". */
static void tighten(char *to, const char *text)
{
	for (char last = 0; *text; text++) {
		const char *next = text + strspn(text, BLANKS);

		if (next == text ||
		    !(last == '=' || *next == '=' ||
		      (isdigit((u8)last) && mink_is_unit(next, strcspn(next, SEPARATORS)))))
			*to++ = last = *text;
	}
	*to = 0;
}

static bool check_options(const struct mink_rule *rule, const struct mink_config *config,
			  char *error)
{
	u64 unrelated = rule->keys &
			~(1ULL << rule->fault | keys[rule->fault].allowed_keys | K(NIC));

	if (unrelated)
		return refuse(error, "'%s': %s does not go with %s%s", rule->text,
			      first_name(unrelated), keys[rule->fault].name,
			      unrelated & FAULTS ? "; part rules with ';'" : "");
	if (rule->values[MINK_KEY_TRAFFIC] == MINK_ANY && rule->keys & ROCE_ONLY)
		return refuse(error, "'%s': %s does not go with traffic=all", rule->text,
			      first_name(rule->keys & ROCE_ONLY));
	if (rule->keys & QUEUE && !(rule->keys & K(RATE)))
		return refuse(error, "'%s': %s needs a rate", rule->text,
			      first_name(rule->keys & QUEUE));
	if (rule->keys & K(THRESHOLD) && !(rule->keys & K(ECN)))
		return refuse(error, "'%s': threshold needs ecn", rule->text);
	if (rule->values[MINK_KEY_NIC] > config->fault_last_nic)
		return refuse(error, "'%s': NICs count from 0, and the last here is %u", rule->text,
			      config->fault_last_nic);
	return true;
}

bool mink_rule_parse(struct mink_rule *rule, const char *text, size_t len,
		     const struct mink_config *config, char error[MINK_ERROR_BYTES])
{
	char parts[sizeof(rule->text)], *part, *rest;

	if (len > MINK_MAX_RULE_TEXT)
		return refuse(error, "'%.20s...': a rule has at most %d characters", text,
			      MINK_MAX_RULE_TEXT);
	memcpy(rule->text, text, len);
	tighten(parts, rule->text);
	for (char *from = parts; (part = strtok_r(from, SEPARATORS, &rest)); from = NULL)
		if (!parse_part(rule, part, config, error))
			return false;

	if (!(rule->keys & FAULTS))
		return refuse(error, "'%s': the rule names no fault", rule->text);
	rule->fault = __builtin_ctzll(rule->keys);
	rule->point = keys[rule->fault].point;
	if (!check_options(rule, config, error))
		return false;
	set_defaults(rule);
	return !mink_rule_is_event(rule) || find_trigger(rule, error);
}
