// SPDX-License-Identifier: GPL-2.0-or-later
/* Flow table entries: setting and deleting them, and finding the one that matches a frame. */
#include <search.h>

#include "core/eth/flow.h"

/* The actions that do not say where a frame goes. */
#define SIDE_ACTIONS                                                                          \
	(MINK_FLOW_ACTION_COUNT | MINK_FLOW_ACTION_PACKET_REFORMAT | MINK_FLOW_ACTION_DECAP | \
	 MINK_FLOW_ACTION_MOD_HDR)

static int mink_compare_indexes(const void *a, const void *b)
{
	const struct mink_flow_entry *first = a, *second = b;

	return (int)first->index - (int)second->index;
}

static int mink_compare_values(const void *a, const void *b)
{
	const struct mink_flow_entry *first = a, *second = b;
	int order = memcmp(&first->value, &second->value, sizeof(first->value));

	return order ? order : mink_compare_indexes(a, b);
}

static void apply_mask(struct mink_match *to, const void *from, const struct mink_flow_group *group)
{
	const u8 *mask = (const u8 *)&group->mask;

	for (size_t i = 0; i < sizeof(*to); i++)
		((u8 *)to)[i] = ((const u8 *)from)[i] & mask[i];
}

struct search {
	struct mink_match value;
	const struct mink_flow_entry **found;
};

/* Several entries may have one value. Going on to the left after a match finds the first. */
static int mink_search_value(const void *key, const void *node)
{
	const struct mink_flow_entry *entry = node;
	const struct search *search = key;
	int order = memcmp(&search->value, &entry->value, sizeof(entry->value));

	if (order)
		return order;
	*search->found = entry;
	return -1;
}

const struct mink_flow_entry *mink_flow_group_match(const struct mink_flow_group *group,
						    const struct mink_match *headers)
{
	const struct mink_flow_entry *found = NULL;
	struct search search = { .found = &found };

	apply_mask(&search.value, headers, group);
	tfind(&search, &group->entries, mink_search_value);
	return found;
}

static struct mink_flow_entry *entry_at(const struct mink_flow_table *table, u32 index)
{
	struct mink_flow_entry **node = NULL, key = { .index = index };

	if (index < BIT(table->log_size))
		node = tfind(&key, &table->entries, mink_compare_indexes);
	return node ? *node : NULL;
}

static bool add_vport(const struct mink_function *fn, struct mink_route *route, u32 vport)
{
	if (vport == MINK_VPORT_UPLINK)
		route->uplink = true;
	else if (vport <= fn->runtime->config.vfs)
		mink_fnset_add(&route->vports, vport);
	else
		return false;
	return true;
}

static u32 most_destinations(enum mink_steering_domain domain)
{
	if (domain == MINK_STEER_FDB)
		return BIT(MINK_LOG_MAX_FDB_DESTS);
	return domain < MINK_STEER_TX ? BIT(MINK_LOG_MAX_FLOW_DESTS) : 1;
}

static int hold_destinations(struct mink_function *fn, struct mink_cmd *cmd,
			     struct mink_flow_entry *entry, const u8 *fte)
{
	const u8 *dest = mink_at(fte, MINK_FTE_DESTINATION);
	u32 count = mink_get(fte, MINK_FTE_DESTINATIONS);
	u32 action = mink_get(fte, MINK_FTE_ACTION) & ~SIDE_ACTIONS;
	const struct mink_flow_table *table = cmd->obj;

	entry->allows = action == MINK_FLOW_ACTION_ALLOW && table->domain != MINK_STEER_RX;
	if (action == MINK_FLOW_ACTION_DROP || entry->allows)
		return MINK_STATUS_OK;
	if (action != MINK_FLOW_ACTION_FWD_DEST || !count ||
	    count > most_destinations(table->domain))
		return mink_bad_param(cmd, MINK_CAUSE_FTE_ACTION);
	if (dest - cmd->in + count * MINK_FLOW_DEST_BYTES > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH,
				   MINK_CAUSE_SHORT_DESTINATIONS);

	for (; count--; dest += MINK_FLOW_DEST_BYTES) {
		u8 type = mink_get(dest, MINK_FLOW_DEST_TYPE);
		u32 id = mink_get(dest, MINK_FLOW_DEST_ID);
		struct mink_obj *obj = NULL;

		if (type == MINK_FLOW_TO_VPORT && table->domain == MINK_STEER_FDB &&
		    add_vport(fn, &entry->route, id))
			continue;
		if (entry->count == ARRAY_SIZE(entry->destinations))
			return mink_bad_param(cmd, MINK_CAUSE_FTE_ACTION);
		if (type == MINK_FLOW_TO_TIR && table->domain < MINK_STEER_TX)
			obj = mink_hold(fn, MINK_OBJ_TIR, id);
		else if (type == MINK_FLOW_TO_FLOW_TABLE && mink_flow_table_above(fn, table, id))
			obj = mink_hold(fn, MINK_OBJ_FLOW_TABLE, id);
		if (!obj)
			return mink_bad_resource(cmd, MINK_CAUSE_NO_DESTINATION);
		entry->destinations[entry->count++] = obj;
	}
	return MINK_STATUS_OK;
}

static int hold_counter(struct mink_function *fn, struct mink_cmd *cmd,
			struct mink_flow_entry *entry, const u8 *fte)
{
	u32 at = mink_at(fte, MINK_FTE_DESTINATION) - cmd->in +
		 mink_get(fte, MINK_FTE_DESTINATIONS) * MINK_FLOW_DEST_BYTES;

	if (!(mink_get(fte, MINK_FTE_ACTION) & MINK_FLOW_ACTION_COUNT))
		return MINK_STATUS_OK;
	if (mink_get(fte, MINK_FTE_COUNTERS) != 1)
		return mink_bad_param(cmd, MINK_CAUSE_FTE_ACTION);
	if (at + MINK_FLOW_DEST_BYTES > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH,
				   MINK_CAUSE_SHORT_DESTINATIONS);
	entry->counter = mink_hold(fn, MINK_OBJ_FLOW_COUNTER, mink_load32(cmd->in + at));
	return entry->counter ? MINK_STATUS_OK : mink_bad_resource(cmd, MINK_CAUSE_NO_FLOW_COUNTER);
}

static enum mink_steering_domain domain_of(const struct mink_rewrite *rewrite)
{
	if (rewrite->of_metadata)
		return MINK_STEER_INGRESS;
	return rewrite->transmit ? MINK_STEER_TX : MINK_STEER_RX;
}

/* Frames enter tunnels as they are sent, and leave them as they are received. */
static bool may_alter(const struct mink_flow_table *table, const struct mink_flow_entry *entry)
{
	const struct mink_reformat *reformat = entry->reformat;
	bool transmit = table->domain == MINK_STEER_TX;

	if (entry->rewrite && domain_of(entry->rewrite) != table->domain)
		return false;
	if (entry->decap)
		return table->may_decap && !reformat;
	return !reformat || (table->may_reformat &&
			     transmit != (reformat->type == MINK_REFORMAT_L3_TUNNEL_TO_L2));
}

static int hold_alterations(struct mink_function *fn, struct mink_cmd *cmd,
			    struct mink_flow_entry *entry, const u8 *fte)
{
	u32 action = mink_get(fte, MINK_FTE_ACTION);
	bool reformats = action & MINK_FLOW_ACTION_PACKET_REFORMAT;
	bool rewrites = action & MINK_FLOW_ACTION_MOD_HDR;

	entry->decap = action & MINK_FLOW_ACTION_DECAP;
	if (reformats)
		entry->reformat = mink_hold(fn, MINK_OBJ_REFORMAT,
					    mink_get(fte, MINK_FTE_PACKET_REFORMAT_ID));
	if (rewrites)
		entry->rewrite =
			mink_hold(fn, MINK_OBJ_REWRITE, mink_get(fte, MINK_FTE_MODIFY_HEADER_ID));
	if ((reformats && !entry->reformat) || (rewrites && !entry->rewrite))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_ALTERATION);
	return may_alter(cmd->obj, entry) ? MINK_STATUS_OK :
					    mink_bad_param(cmd, MINK_CAUSE_FTE_ALTERS);
}

static bool add_to_trees(struct mink_flow_entry *entry)
{
	return tsearch(entry, &entry->group->table->entries, mink_compare_indexes) &&
	       tsearch(entry, &entry->group->entries, mink_compare_values);
}

static bool add_to_group(struct mink_function *fn, struct mink_flow_entry *entry, u32 group_id)
{
	entry->group = mink_hold(fn, MINK_OBJ_FLOW_GROUP, group_id);
	return add_to_trees(entry);
}

int mink_set_flow_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *fte = mink_at(cmd->in, MINK_SET_FTE_IN_CONTEXT);
	u32 index = mink_get(cmd->in, MINK_SET_FTE_IN_INDEX);
	u32 group_id = mink_get(fte, MINK_FTE_GROUP_ID);
	struct mink_flow_group *group = mink_lookup(fn, MINK_OBJ_FLOW_GROUP, group_id);
	struct mink_flow_table *table = cmd->obj;
	struct mink_flow_entry *old = entry_at(table, index), *entry;
	struct mink_match value = mink_match_read(mink_at(fte, MINK_FTE_VALUE), UINT8_MAX);
	bool replace = mink_get(cmd->in, MINK_IN_OP_MOD);
	int status;

	if (!group || group->table != table || index < group->first || index > group->last)
		return mink_bad_resource(cmd, MINK_CAUSE_FTE_INDEX);
	if (replace != !!old)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_FTE_STATE);
	entry = mink_obj_create(fn, MINK_OBJ_FLOW_ENTRY);
	if (!entry)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_FTES);

	entry->index = index;
	entry->tag = mink_get(fte, MINK_FTE_FLOW_TAG);
	apply_mask(&entry->value, &value, group);
	status = hold_destinations(fn, cmd, entry, fte);
	if (!status)
		status = hold_counter(fn, cmd, entry, fte);
	if (!status)
		status = hold_alterations(fn, cmd, entry, fte);
	if (!status && old)
		mink_obj_destroy(old);
	if (!status && !add_to_group(fn, entry, group_id))
		status = mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_HOST_MEMORY);
	if (status)
		mink_obj_destroy(entry);
	return status;
}

int mink_delete_flow_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_flow_entry *entry =
		entry_at(cmd->obj, mink_get(cmd->in, MINK_DELETE_FTE_IN_INDEX));

	if (!entry)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_FTE);
	mink_obj_destroy(entry);
	return MINK_STATUS_OK;
}

static void mink_release_flow_entry(struct mink_function *fn, void *obj)
{
	struct mink_flow_entry *entry = obj;

	if (entry->group) {
		tdelete(entry, &entry->group->table->entries, mink_compare_indexes);
		tdelete(entry, &entry->group->entries, mink_compare_values);
	}
	mink_put(entry->group);
	mink_put(entry->counter);
	mink_put(entry->reformat);
	mink_put(entry->rewrite);
	for (u32 i = 0; i < entry->count; i++)
		mink_put(entry->destinations[i]);
}

static void mink_flow_entry_post_load(struct mink_stream *s, void *obj)
{
	struct mink_flow_entry *entry = obj;
	const struct mink_flow_group *group = entry->group;

	if (mink_stream_check(s,
			      entry->index >= group->first && entry->index <= group->last &&
				      !entry_at(group->table, entry->index),
			      "has a flow entry with a bad index"))
		mink_stream_allocated(s, add_to_trees(entry));
}

static const struct mink_saved_field mink_function_set_fields[] = {
	MINK_SAVE_INTS(mink_function_set, words),
	MINK_POST_LOAD(NULL),
};

static void mink_route_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_route *route = structure;
	u32 end = s->fn->runtime->config.vfs + 1;

	mink_stream_check(s, mink_fnset_next(&route->vports, end) == MINK_MAX_FUNCTIONS,
			  "leads to no vport");
}

static const struct mink_saved_field mink_route_fields[] = {
	MINK_SAVE_STRUCT(mink_route, vports, mink_function_set),
	MINK_SAVE_INT(mink_route, uplink),
	MINK_POST_LOAD(mink_route_post_load),
};

static const struct mink_saved_field mink_flow_entry_fields[] = {
	MINK_SAVE_STRUCT(mink_flow_entry, obj, mink_obj),
	MINK_SAVE_REF(mink_flow_entry, group, FLOW_GROUP),
	MINK_SAVE_INT(mink_flow_entry, index, .max = BIT(MINK_LOG_MAX_FDB_SIZE)),
	MINK_SAVE_INT(mink_flow_entry, tag),
	MINK_SAVE_STRUCT(mink_flow_entry, value, mink_match),
	MINK_SAVE_REF_LIST(mink_flow_entry, destinations, count,
			   MINK_TYPE_BIT(TIR) | MINK_TYPE_BIT(FLOW_TABLE)),
	MINK_SAVE_INT(mink_flow_entry, allows, .since = 2),
	MINK_SAVE_REF(mink_flow_entry, counter, FLOW_COUNTER, .flags = MINK_REF_OPTIONAL,
		      .since = 2),
	MINK_SAVE_INT(mink_flow_entry, decap, .since = 3),
	MINK_SAVE_REF(mink_flow_entry, reformat, REFORMAT, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_SAVE_REF(mink_flow_entry, rewrite, REWRITE, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_SAVE_STRUCT(mink_flow_entry, route, mink_route, .since = 4),
	MINK_POST_LOAD(mink_flow_entry_post_load),
};

const struct mink_class mink_flow_entry_class = { sizeof(struct mink_flow_entry),
						  mink_release_flow_entry, mink_flow_entry_fields };
