// SPDX-License-Identifier: GPL-2.0-or-later
/* Which rules match a trigger. */
#include "core/fault/index.h"

static bool takes_packet(const struct mink_rule *rule, u16 opcode)
{
	if (opcode == MINK_NOT_ROCE)
		return rule->values[MINK_KEY_TRAFFIC] == MINK_ANY;
	return !(mink_packet_bits(opcode) & ~rule->values[MINK_KEY_PACKET]);
}

static bool takes_direction(const struct mink_rule *rule, enum mink_direction direction,
			    bool from_peer)
{
	return rule->values[MINK_KEY_DIRECTION] == direction ||
	       rule->values[MINK_KEY_DIRECTION] == MINK_ANY ||
	       (from_peer && !mink_rule_has(rule, MINK_KEY_QP) &&
		!mink_rule_has(rule, MINK_KEY_DIRECTION));
}

static bool is_address(const struct mink_address *address, const u8 *bytes, u32 len)
{
	return len == address->len && !memcmp(address->bytes, bytes, len);
}

static bool takes_peer(const struct mink_rule *rule, const struct mink_frame_peer *peer)
{
	return !mink_rule_has(rule, MINK_KEY_PEER) ||
	       is_address(&rule->peer, peer->mac, peer->mac_len) ||
	       is_address(&rule->peer, peer->ip, peer->ip_len);
}

bool mink_rule_matches(const struct mink_rule *rule, const struct mink_trigger *trigger)
{
	const u64 *values = rule->values;
	bool names_qp = mink_rule_has(rule, MINK_KEY_QP);

	if (rule->point != trigger->point ||
	    (names_qp ? trigger->qp.qpn != values[MINK_KEY_QP] : trigger->qp.internal))
		return false;
	if (rule->point != MINK_AT_PACKET)
		return values[MINK_KEY_COMMAND] == MINK_ANY ||
		       values[MINK_KEY_COMMAND] == trigger->opcode;
	return takes_packet(rule, trigger->opcode) &&
	       takes_direction(rule, trigger->direction, trigger->from_peer) &&
	       takes_peer(rule, &trigger->peer);
}

static u32 hash(u32 value)
{
	return value * 0x9e3779b1 >> (32 - MINK_LOG_RULE_BUCKETS);
}

/* The addresses of one network differ in their last bytes. */
static u32 hash_address(const u8 *bytes, u32 len)
{
	return hash(len ? mink_load32(bytes + len - sizeof(u32)) + len : 0);
}

static void add_to_bucket(struct mink_rule_buckets *buckets, bool has_option, u32 hashed, u64 bit)
{
	*(has_option ? &buckets->hashed[hashed] : &buckets->any) |= bit;
}

void mink_rule_index_add(struct mink_rule_index *index, struct mink_rule *rule)
{
	u64 bit = 1ULL << index->count;

	index->rules[index->count++] = rule;
	index->at[rule->point] |= bit;
	for (u16 opcode = 0; opcode < ARRAY_SIZE(index->packet); opcode++)
		index->packet[opcode] |= takes_packet(rule, opcode) ? bit : 0;
	for (enum mink_direction direction = MINK_RX; direction <= MINK_TX; direction++)
		for (int from_peer = false; from_peer <= true; from_peer++)
			if (takes_direction(rule, direction, from_peer))
				index->direction[direction][from_peer] |= bit;
	add_to_bucket(&index->qp, mink_rule_has(rule, MINK_KEY_QP), hash(rule->values[MINK_KEY_QP]),
		      bit);
	add_to_bucket(&index->peer, mink_rule_has(rule, MINK_KEY_PEER),
		      hash_address(rule->peer.bytes, rule->peer.len), bit);
}

u64 mink_rule_index_find(const struct mink_rule_index *index, const struct mink_trigger *trigger)
{
	u64 set = index->at[trigger->point] &
		  (index->qp.any | index->qp.hashed[hash(trigger->qp.qpn)]);
	const struct mink_frame_peer *peer = &trigger->peer;

	if (trigger->point != MINK_AT_PACKET)
		return set;
	return set & index->packet[trigger->opcode] &
	       index->direction[trigger->direction][trigger->from_peer] &
	       (index->peer.any | index->peer.hashed[hash_address(peer->mac, peer->mac_len)] |
		index->peer.hashed[hash_address(peer->ip, peer->ip_len)]);
}
