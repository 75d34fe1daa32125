/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A fault rule, and its text. docs/faults.md has the syntax. */
#ifndef MINK_CORE_FAULT_RULE_H
#define MINK_CORE_FAULT_RULE_H

#include "core/base/packet.h"
#include "core/base/timer.h"

#define MINK_MAX_RULE_TEXT 255

enum mink_key {
	/* Faults of the link, which one rule can combine. */
	MINK_KEY_DROP,
	MINK_KEY_DUPLICATE,
	MINK_KEY_REORDER,
	MINK_KEY_CORRUPT,
	MINK_KEY_DELAY,
	MINK_KEY_RATE,
	MINK_KEY_ECN,
	/* Faults of one command, WQE, completion or page fault. */
	MINK_KEY_FAIL_COMMAND,
	MINK_KEY_STALL_COMMAND,
	MINK_KEY_REFUSE_PAGES,
	MINK_KEY_FAIL_WQE,
	MINK_KEY_OVERRUN_CQ,
	MINK_KEY_FAIL_PAGE_FAULT,
	MINK_KEY_DELAY_PAGE_FAULT,
	/* Events, which happen to the whole device. */
	MINK_KEY_ASK_PAGES,
	MINK_KEY_FLAP,
	MINK_KEY_FATAL,
	MINK_KEY_UNPLUG,
	MINK_KEY_CLEAR,
	/* Options. */
	MINK_KEY_PACKET,
	MINK_KEY_COMMAND,
	MINK_KEY_QP,
	MINK_KEY_DIRECTION,
	MINK_KEY_PEER,
	MINK_KEY_TRAFFIC,
	MINK_KEY_NIC,
	MINK_KEY_NTH,
	MINK_KEY_COUNT,
	MINK_KEY_SEED,
	MINK_KEY_BUFFER,
	MINK_KEY_THRESHOLD,
	MINK_KEY_STATUS,
	MINK_KEY_FOR,
	MINK_KEY_AFTER,
	MINK_KEY_RESET_REQUEST,
	MINK_KEYS,
};

/* Where in the core a rule is consulted. */
enum mink_injection_point {
	MINK_AT_ONCE,
	MINK_AT_PACKET,
	MINK_AT_DOORBELL, /* the doorbell of a command has been rung */
	MINK_AT_COMMAND,
	MINK_AT_PAGES, /* the driver gives firmware pages */
	MINK_AT_WQE,
	MINK_AT_CQE,
	MINK_AT_PAGE_FAULT,
	MINK_INJECTION_POINTS,
};

/* Values of keys. Times are in nanoseconds, rates in kb/s and sizes in bytes. */
#define MINK_CERTAIN (1ULL << 32) /* a probability of 1 */
#define MINK_ANY UINT64_MAX /* all opcodes, directions or traffic; no end to a count or a time */

/* The value of `packet` has a bit for each operation, and above those, for each transport. */
static inline u64 mink_packet_bits(u8 opcode)
{
	return 1ULL << opcode % 32 | 1ULL << (32 + opcode / 32);
}

/* A MAC, IPv4 or IPv6 address, which its length tells apart. */
struct mink_address {
	u32 len;
	u8 bytes[16];
};

struct mink_rule {
	u64 keys; /* one bit for each key that the text gives */
	u64 values[MINK_KEYS]; /* a key that the text leaves out has its default */
	struct mink_address peer;
	enum mink_key fault; /* the first fault key, since link faults can be combined */
	enum mink_injection_point point;

	u64 seen[2]; /* for each direction, the triggers that have matched */
	u64 injected;
	u64 drained[2]; /* when the last frame that waits for the rule's rate will have crossed */
	struct mink_faults *faults; /* the set that it is in */
	struct mink_timer timer; /* runs until the rule's event is due */
	TAILQ_ENTRY(mink_rule) link;
	char text[MINK_MAX_RULE_TEXT + 1];
};

/* A QP of this device, as rules see it. */
struct mink_fault_qp {
	u32 qpn; /* 0 for an Ethernet queue, which no rule applies to */
	bool internal; /* QP1 or the driver's UMR QP, which only a rule that names it applies to */
};

/* The addresses of a frame's other end. One that the frame lacks has a length of 0. */
struct mink_frame_peer {
	const u8 *mac, *ip;
	u32 mac_len, ip_len;
};

#define MINK_NOT_ROCE 0x100 /* stands for the opcode of any other frame */

/* Something that has just happened, and that a rule may be waiting for. */
struct mink_trigger {
	enum mink_injection_point point;
	u16 opcode; /* of a packet or a command */
	struct mink_fault_qp qp;
	enum mink_direction direction;
	bool from_peer; /* the packet's source is in config.fault_peers */
	struct mink_frame_peer peer;
};

static inline bool mink_rule_has(const struct mink_rule *rule, enum mink_key key)
{
	return rule->keys >> key & 1;
}

static inline bool mink_rule_is_event(const struct mink_rule *rule)
{
	return rule->fault >= MINK_KEY_ASK_PAGES;
}

const char *mink_key_name(enum mink_key key);
/* Fills in a zeroed rule from `len` bytes of text. If they are bad, fills in `error` instead. */
bool mink_rule_parse(struct mink_rule *rule, const char *text, size_t len,
		     const struct mink_config *config, char error[MINK_ERROR_BYTES]);

/* index.c */
bool mink_rule_matches(const struct mink_rule *rule, const struct mink_trigger *trigger);

/* rule_value.c: each returns NULL on success, and otherwise what the text should have been. */
typedef const char *mink_value_parser(const char *text, u64 *value);
mink_value_parser mink_parse_probability, mink_parse_time, mink_parse_number, mink_parse_nth;
mink_value_parser mink_parse_count, mink_parse_qpn, mink_parse_pages, mink_parse_health;
mink_value_parser mink_parse_switch, mink_parse_direction, mink_parse_command, mink_parse_status;
mink_value_parser mink_parse_packet, mink_parse_syndrome, mink_parse_traffic;
mink_value_parser mink_parse_rate, mink_parse_size;
const char *mink_parse_peer(const char *text, const struct mink_config *config,
			    struct mink_address *peer);
/* Whether the first `len` bytes of `text` are a unit that a number may have. */
bool mink_is_unit(const char *text, size_t len);

#endif
