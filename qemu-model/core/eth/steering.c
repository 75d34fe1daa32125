// SPDX-License-Identifier: GPL-2.0-or-later
/* Taking a received frame through the flow tables. */
#include "core/base/trace.h"
#include "core/eth/flow.h"
#include "core/wire/port.h"

/* The tables that one frame may visit. An entry can lead to several, so paths multiply. */
#define MAX_VISITS 128

struct walk {
	const struct mink_frame *frame;
	u8 key[MINK_MATCH_BYTES];
	u64 since; /* what the budget had spent when the frame arrived */
	int visits;
	bool delivered;
	bool allowed; /* the frame is a RoCE packet, and goes on to its QP */
	bool missed; /* a path through the Ethernet tables has ended with no entry */
	bool cut_short; /* the frame has caused as much work as one frame may */
};

static void describe_ip(const struct mink_frame *frame, u8 *key)
{
	const u8 *ip = frame->data + frame->l3;
	u32 size = mink_ip_address_len(frame);
	bool ipv4 = frame->ip_version == 4;
	u8 tclass = mink_ip_class(frame);

	mink_set(key, MINK_MATCH_IP_VERSION, frame->ip_version);
	mink_set(key, MINK_MATCH_IP_PROTOCOL, frame->protocol);
	mink_set(key, MINK_MATCH_IP_DSCP, tclass >> 2);
	mink_set(key, MINK_MATCH_IP_ECN, tclass);
	mink_set(key, MINK_MATCH_FRAG, frame->fragment);
	mink_set(key, MINK_MATCH_TTL_HOPLIMIT, ip[ipv4 ? MINK_IPV4_TTL : MINK_IPV6_HOP_LIMIT]);
	memcpy(mink_at(key, MINK_MATCH_SRC_IP) + 16 - size, mink_ip_addresses(frame), size);
	memcpy(mink_at(key, MINK_MATCH_DST_IP) + 16 - size, mink_ip_addresses(frame) + size, size);
}

/* Lays the frame's headers out in the format of a flow entry's value. */
static void describe(const struct mink_frame *frame, u8 *key)
{
	const u8 *l4 = frame->data + frame->l4;
	bool tcp = frame->protocol == MINK_PROTO_TCP;

	memcpy(mink_at(key, MINK_MATCH_DMAC), frame->data, MINK_MAC_LEN);
	memcpy(mink_at(key, MINK_MATCH_SMAC), frame->data + MINK_MAC_LEN, MINK_MAC_LEN);
	mink_set(key, MINK_MATCH_ETHERTYPE, frame->ethertype);
	mink_set(key, MINK_MATCH_CVLAN_TAG, frame->tag_type == MINK_ETHERTYPE_CVLAN);
	mink_set(key, MINK_MATCH_SVLAN_TAG, frame->tag_type == MINK_ETHERTYPE_SVLAN);
	mink_set(key, MINK_MATCH_FIRST_PRIO, frame->tci >> 13);
	mink_set(key, MINK_MATCH_FIRST_CFI, frame->tci >> 12);
	mink_set(key, MINK_MATCH_FIRST_VID, frame->tci);
	if (frame->ip_version)
		describe_ip(frame, key);
	if (!frame->l4)
		return;
	mink_set(key, tcp ? MINK_MATCH_TCP_SPORT : MINK_MATCH_UDP_SPORT, mink_load16(l4));
	mink_set(key, tcp ? MINK_MATCH_TCP_DPORT : MINK_MATCH_UDP_DPORT, mink_load16(l4 + 2));
	if (tcp)
		mink_set(key, MINK_MATCH_TCP_FLAGS, mink_load16(l4 + MINK_TCP_OFFSET));
}

static const struct mink_flow_entry *match(struct mink_budget *budget, struct walk *walk,
					   const struct mink_flow_table *table)
{
	const struct mink_flow_entry *entry = NULL;
	const struct mink_flow_group *group;

	TAILQ_FOREACH(group, &table->groups, link) {
		walk->cut_short |= mink_budget_is_spent(budget, walk->since);
		if (walk->cut_short)
			break;
		budget->spent += MINK_COST_FLOW_GROUP;
		entry = mink_flow_group_match(group, walk->key);
		if (entry)
			break;
	}
	return entry;
}

static void visit(struct mink_function *fn, struct walk *walk, const struct mink_flow_table *table,
		  u32 tag)
{
	struct mink_budget *budget = &fn->runtime->budget;
	const struct mink_flow_entry *entry = NULL;

	while (table && !walk->cut_short) {
		walk->cut_short = walk->visits++ == MAX_VISITS;
		entry = match(budget, walk, table);
		if (entry)
			break;
		if (table->rdma && !table->miss && !table->switches_domain) {
			walk->allowed = true;
			return;
		}
		table = table->switches_domain ? fn->eth->root : table->miss;
	}
	if (!entry) {
		walk->missed = true;
		return;
	}

	walk->allowed |= entry->allows;
	if (entry->counter)
		mink_traffic_add(&entry->counter->traffic, walk->frame->len);
	if (entry->tag)
		tag = entry->tag;
	for (u32 i = 0; i < entry->count; i++) {
		const void *next = entry->destinations[i];

		if (entry->destinations[i]->type != MINK_OBJ_TIR)
			visit(fn, walk, next, tag);
		else if (mink_budget_deliver(budget, walk->since))
			walk->delivered |= mink_tir_receive(fn, next, walk->frame, tag);
		else
			walk->cut_short = true;
	}
}

static bool steer(struct mink_function *fn, const struct mink_frame *frame,
		  const struct mink_flow_table *root)
{
	struct walk walk = { .frame = frame, .since = fn->runtime->budget.spent };

	describe(frame, walk.key);
	visit(fn, &walk, root, 0);
	if (walk.delivered)
		mink_traffic_add(&fn->vport->counters.eth[MINK_RX][mink_cast_of(frame->data)],
				 frame->len);
	if (walk.cut_short) {
		mink_drop(fn->runtime, "too much work for one frame", frame->ethertype);
		return false;
	}
	if (!walk.delivered && !walk.allowed && !frame->source) {
		fn->vport->steering_misses += walk.missed;
		mink_drop(fn->runtime, "no flow rule takes the frame", frame->ethertype);
	}
	return walk.allowed;
}

void mink_flow_steer(struct mink_function *fn, const struct mink_frame *frame)
{
	steer(fn, frame, fn->eth->root);
}

bool mink_flow_steer_roce(struct mink_function *fn, const struct mink_frame *frame)
{
	return steer(fn, frame, fn->eth->rdma_root);
}
