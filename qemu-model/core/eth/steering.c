// SPDX-License-Identifier: GPL-2.0-or-later
/* Taking a frame through the flow tables. */
#include "core/base/trace.h"
#include "core/eth/flow.h"
#include "core/wire/port.h"

/* The tables that one frame may visit. An entry can lead to several, so paths multiply. */
#define MAX_VISITS 128

struct walk {
	u64 since; /* what the budget had spent when the frame arrived */
	bool sending;
	int visits;
	bool delivered;
	bool allowed; /* the frame goes on: to its QP, to the port, or past an ACL */
	struct mink_route route;
	u32 metadata;
	bool missed; /* a path through the Ethernet tables has ended with no entry */
	const char *lost; /* why the walk has been given up, or NULL */
};

/* A frame as it is at one point of one path. */
struct passage {
	const struct mink_frame *frame;
	const struct mink_match *key;
	u32 tag;
};

static const char too_much_work[] = "too much work for one frame";

static void visit(struct mink_function *fn, struct walk *walk, const struct mink_flow_table *table,
		  const struct passage *passage);

static const struct mink_flow_entry *match(struct mink_budget *budget, struct walk *walk,
					   const struct mink_flow_table *table,
					   const struct mink_match *key)
{
	const struct mink_flow_entry *entry = NULL;
	const struct mink_flow_group *group;

	TAILQ_FOREACH(group, &table->groups, link) {
		if (mink_budget_is_spent(budget, walk->since))
			walk->lost = too_much_work;
		if (walk->lost)
			break;
		budget->spent += MINK_COST_FLOW_GROUP;
		entry = mink_flow_group_match(group, key);
		if (entry)
			break;
	}
	return entry;
}

/* A frame that is sent has only one path, so it can take the place of the one that was built. */
static void allow(struct mink_function *fn, struct walk *walk, const struct mink_frame *frame)
{
	struct mink_port *port = fn->port;

	walk->allowed = true;
	if (!walk->sending || frame == &port->built)
		return;
	if (frame->len > MINK_MAX_PORT_MTU) {
		walk->lost = "frame too long for its tunnel";
		return;
	}
	port->built = *frame;
	port->built.data = memcpy(port->buffer, frame->data, frame->len);
}

static void go_on(struct mink_function *fn, struct walk *walk, const struct mink_flow_entry *entry,
		  const struct passage *passage)
{
	if (entry->allows)
		allow(fn, walk, passage->frame);
	walk->route.uplink |= entry->route.uplink;
	mink_fnset_for_each(&entry->route.vports, vport)
		mink_fnset_add(&walk->route.vports, vport);
	for (u32 i = 0; i < entry->count; i++) {
		const void *next = entry->destinations[i];

		if (entry->destinations[i]->type != MINK_OBJ_TIR)
			visit(fn, walk, next, passage);
		else if (mink_budget_deliver(&fn->runtime->budget, walk->since))
			walk->delivered |= mink_tir_receive(fn, next, passage->frame, passage->tag);
		else
			walk->lost = too_much_work;
	}
}

/*
 * It is the inner headers that are rewritten, whichever way the frame goes. One that is not in the
 * kind of tunnel that the entry expects stays in it. `to` has room for the frame twice.
 */
static u32 alter(const struct mink_flow_entry *entry, const struct mink_frame *frame, u8 *to)
{
	bool enters = entry->reformat && entry->reformat->type != MINK_REFORMAT_L3_TUNNEL_TO_L2;
	u8 *inner = enters ? to + frame->len + MINK_MAX_ENCAP_HEADER : to;
	struct mink_frame rewritten;
	u32 len = 0;

	if (enters && !entry->rewrite)
		return mink_encapsulate(entry->reformat, frame, to);
	if (!enters && (entry->decap || entry->reformat))
		len = mink_decapsulate(entry->reformat, frame, inner);
	if (!len) {
		len = frame->len;
		memcpy(inner, frame->data, len);
	}
	if (entry->rewrite)
		mink_rewrite_headers(entry->rewrite, inner, len);
	if (!enters)
		return len;
	mink_frame_parse(&rewritten, inner, len);
	return mink_encapsulate(entry->reformat, &rewritten, to);
}

/* Other paths must still see the frame as it was, so this one goes on with a copy. */
static void go_on_altered(struct mink_function *fn, struct walk *walk,
			  const struct mink_flow_entry *entry, struct passage passage)
{
	const struct mink_frame *frame = passage.frame;
	u8 *data = malloc(2 * frame->len + MINK_MAX_ENCAP_HEADER);
	struct mink_frame altered = *frame;
	struct mink_match key;

	if (!data) {
		walk->lost = "no host memory to alter a frame";
		return;
	}
	fn->runtime->budget.spent += MINK_COST_DELIVERY + 2 * frame->len / MINK_BYTES_PER_COST;
	mink_frame_replace(&altered, data, alter(entry, frame, data));
	key = mink_match_of(&altered);
	passage.frame = &altered;
	passage.key = &key;
	go_on(fn, walk, entry, &passage);
	free(data);
}

static void visit(struct mink_function *fn, struct walk *walk, const struct mink_flow_table *table,
		  const struct passage *passage)
{
	const struct mink_flow_entry *entry = NULL;
	struct passage next = *passage;

	while (table && !walk->lost) {
		if (walk->visits++ == MAX_VISITS)
			walk->lost = too_much_work;
		entry = match(&fn->runtime->budget, walk, table, passage->key);
		if (entry)
			break;
		if (table->domain != MINK_STEER_RX && !table->miss && !table->switches_domain) {
			allow(fn, walk, passage->frame);
			return;
		}
		table = table->switches_domain ? fn->eth->root : table->miss;
	}
	if (!entry) {
		walk->missed = true;
		return;
	}

	if (entry->counter)
		mink_traffic_add(&entry->counter->traffic, passage->frame->len);
	if (entry->tag)
		next.tag = entry->tag;
	if (entry->rewrite && entry->rewrite->of_metadata) {
		walk->metadata = mink_rewrite_metadata(entry->rewrite, walk->metadata);
		go_on(fn, walk, entry, &next);
	} else if (entry->decap || entry->reformat || entry->rewrite) {
		go_on_altered(fn, walk, entry, next);
	} else {
		go_on(fn, walk, entry, &next);
	}
}

static struct walk walk_from(struct mink_function *fn, const struct mink_flow_table *root,
			     const struct mink_frame *frame, bool sending)
{
	struct walk walk = {
		.since = fn->runtime->budget.spent,
		.sending = sending,
		.metadata = frame->metadata,
	};
	struct mink_match key = mink_match_of(frame);

	visit(fn, &walk, root, &(struct passage){ frame, &key });
	if (walk.lost) {
		mink_drop(fn, walk.lost, frame->ethertype);
		walk.allowed = false;
	}
	return walk;
}

static bool steer(struct mink_function *fn, const struct mink_frame *frame,
		  const struct mink_flow_table *root)
{
	struct walk walk = walk_from(fn, root, frame, false);

	if (walk.delivered)
		mink_traffic_add(&fn->vport->counters.eth[MINK_RX][mink_cast_of(frame->data)],
				 frame->len);
	if (!walk.lost && !walk.delivered && !walk.allowed && !frame->source) {
		fn->vport->steering_misses += walk.missed;
		mink_drop(fn, "no flow rule takes the frame", frame->ethertype);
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

bool mink_flow_steer_built(struct mink_function *fn)
{
	const struct mink_frame *frame = &fn->port->built;
	struct walk walk = walk_from(fn, fn->eth->tx_root, frame, true);

	if (!walk.allowed && !walk.lost)
		mink_drop(fn, "a flow rule drops the frame that is sent", frame->ethertype);
	return walk.allowed;
}

bool mink_flow_filter(struct mink_function *pf, const struct mink_flow_table *acl,
		      struct mink_frame *frame)
{
	struct walk walk;

	if (!acl)
		return true;
	walk = walk_from(pf, acl, frame, false);
	frame->metadata = walk.metadata;
	return walk.allowed;
}

struct mink_route mink_flow_route(struct mink_function *pf, const struct mink_frame *frame)
{
	struct walk walk = walk_from(pf, pf->eth->esw->fdb, frame, false);

	walk.route.uplink |= walk.allowed || !pf->eth->esw->fdb;
	return walk.route;
}
