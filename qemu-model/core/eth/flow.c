// SPDX-License-Identifier: GPL-2.0-or-later
/* Commands that build flow tables. */
#include "core/eth/flow.h"

#define MATCH_OUTER_HEADERS 1
#define MISS_TO_TABLE 1
#define SELECT_MISS_TABLE 1

static struct mink_flow_table *find_higher(struct mink_function *fn,
					   const struct mink_flow_table *from, u32 id)
{
	struct mink_flow_table *table = mink_find(fn, MINK_OBJ_FLOW_TABLE, id);

	return table && table->level > from->level ? table : NULL;
}

static int set_miss(struct mink_function *fn, struct mink_cmd *cmd, struct mink_flow_table *table)
{
	const u8 *ftc = mink_at(cmd->in, MINK_FLOW_CMD_CONTEXT);
	u8 action = mink_get(ftc, MINK_FTC_MISS_ACTION);
	u32 id = mink_get(ftc, MINK_FTC_MISS_ID);

	if (action > MISS_TO_TABLE)
		return mink_bad_param(cmd, MINK_CAUSE_MISS_ACTION);
	if (action && !find_higher(fn, table, id))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_MISS_TABLE);
	mink_put(table->miss);
	table->miss = action ? mink_hold(fn, MINK_OBJ_FLOW_TABLE, id) : NULL;
	return MINK_STATUS_OK;
}

int mink_create_flow_table(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ftc = mink_at(cmd->in, MINK_FLOW_CMD_CONTEXT);
	struct mink_flow_table *table = cmd->obj;

	TAILQ_INIT(&table->entries);
	table->level = mink_get(ftc, MINK_FTC_LEVEL);
	table->log_size = mink_get(ftc, MINK_FTC_LOG_SIZE);
	if (mink_get(cmd->in, MINK_FLOW_CMD_TABLE_TYPE) != MINK_FLOW_TABLE_NIC_RX ||
	    mink_get(ftc, MINK_FTC_REFORMAT_EN) || mink_get(ftc, MINK_FTC_DECAP_EN))
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (table->level > MINK_MAX_FLOW_LEVEL || table->log_size > MINK_LOG_MAX_FLOW_TABLE_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_FT_SHAPE);
	return set_miss(fn, cmd, table);
}

int mink_modify_flow_table(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_FLOW_CMD_SELECT) != SELECT_MISS_TABLE)
		return mink_bad_param(cmd, MINK_CAUSE_FT_FIELD);
	return set_miss(fn, cmd, cmd->obj);
}

int mink_set_flow_table_root(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_flow_table *root = NULL;

	if (mink_get(cmd->in, MINK_FLOW_CMD_TABLE_TYPE) != MINK_FLOW_TABLE_NIC_RX)
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (!mink_get(cmd->in, MINK_IN_OP_MOD)) {
		root = mink_find(fn, MINK_OBJ_FLOW_TABLE,
				 mink_get(cmd->in, MINK_FLOW_CMD_TABLE_ID));
		if (!root)
			return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	}
	fn->eth->root = root;
	return MINK_STATUS_OK;
}

static void mink_release_flow_table(struct mink_function *fn, void *obj)
{
	struct mink_flow_table *table = obj;

	if (fn->eth->root == table)
		fn->eth->root = NULL;
	mink_put(table->miss);
}

const struct mink_class mink_flow_table_class = { sizeof(struct mink_flow_table),
						  mink_release_flow_table };

int mink_create_flow_group(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 table_id = mink_get(cmd->in, MINK_FLOW_CMD_TABLE_ID);
	struct mink_flow_table *table = mink_find(fn, MINK_OBJ_FLOW_TABLE, table_id);
	u8 criteria = mink_get(cmd->in, MINK_FLOW_GROUP_IN_CRITERIA);
	struct mink_flow_group *group = cmd->obj, *other;

	if (!table)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	if (criteria & ~MATCH_OUTER_HEADERS)
		return mink_bad_param(cmd, MINK_CAUSE_FG_CRITERIA);
	group->first = mink_get(cmd->in, MINK_FLOW_GROUP_IN_START);
	group->last = mink_get(cmd->in, MINK_FLOW_GROUP_IN_END);
	if (group->first > group->last || group->last >= BIT(table->log_size))
		return mink_bad_param(cmd, MINK_CAUSE_FG_RANGE);
	LIST_FOREACH(other, &table->groups, link)
		if (other->first <= group->last && group->first <= other->last)
			return mink_bad_param(cmd, MINK_CAUSE_FG_OVERLAP);

	if (criteria)
		memcpy(group->mask, mink_at(cmd->in, MINK_FLOW_GROUP_IN_MASK), sizeof(group->mask));
	group->table = mink_hold(fn, MINK_OBJ_FLOW_TABLE, table_id);
	LIST_INSERT_HEAD(&table->groups, group, link);
	return MINK_STATUS_OK;
}

static void mink_release_flow_group(struct mink_function *fn, void *obj)
{
	struct mink_flow_group *group = obj;

	if (group->table)
		LIST_REMOVE(group, link);
	mink_put(group->table);
}

const struct mink_class mink_flow_group_class = { sizeof(struct mink_flow_group),
						  mink_release_flow_group };

/* The last entry whose index is not above `index`. Tables are mostly filled upwards. */
static struct mink_flow_entry *entry_up_to(struct mink_flow_table *table, u32 index)
{
	struct mink_flow_entry *entry;

	TAILQ_FOREACH_REVERSE(entry, &table->entries, mink_flow_entries, link)
		if (entry->index <= index)
			break;
	return entry;
}

static int hold_destinations(struct mink_function *fn, struct mink_cmd *cmd,
			     struct mink_flow_entry *entry, const u8 *fte)
{
	const u8 *dest = mink_at(fte, MINK_FTE_DESTINATION);
	u32 count = mink_get(fte, MINK_FTE_DESTINATIONS);
	u32 action = mink_get(fte, MINK_FTE_ACTION);

	if (action == MINK_FLOW_ACTION_DROP)
		return MINK_STATUS_OK;
	if (action != MINK_FLOW_ACTION_FWD_DEST || !count ||
	    count > ARRAY_SIZE(entry->destinations))
		return mink_bad_param(cmd, MINK_CAUSE_FTE_ACTION);
	if (dest - cmd->in + count * MINK_FLOW_DEST_BYTES > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH,
				   MINK_CAUSE_SHORT_DESTINATIONS);

	for (; entry->count < count; dest += MINK_FLOW_DEST_BYTES) {
		u8 type = mink_get(dest, MINK_FLOW_DEST_TYPE);
		u32 id = mink_get(dest, MINK_FLOW_DEST_ID);
		struct mink_obj *obj = NULL;

		if (type == MINK_FLOW_TO_TIR)
			obj = mink_hold(fn, MINK_OBJ_TIR, id);
		else if (type == MINK_FLOW_TO_FLOW_TABLE && find_higher(fn, cmd->obj, id))
			obj = mink_hold(fn, MINK_OBJ_FLOW_TABLE, id);
		if (!obj)
			return mink_bad_resource(cmd, MINK_CAUSE_NO_DESTINATION);
		entry->destinations[entry->count++] = obj;
	}
	return MINK_STATUS_OK;
}

int mink_set_flow_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *fte = mink_at(cmd->in, MINK_SET_FTE_IN_CONTEXT);
	u32 index = mink_get(cmd->in, MINK_SET_FTE_IN_INDEX);
	u32 group_id = mink_get(fte, MINK_FTE_GROUP_ID);
	struct mink_flow_group *group = mink_find(fn, MINK_OBJ_FLOW_GROUP, group_id);
	struct mink_flow_table *table = cmd->obj;
	struct mink_flow_entry *before = entry_up_to(table, index), *entry;
	bool replace = mink_get(cmd->in, MINK_IN_OP_MOD);
	int status;

	if (!group || group->table != table || index < group->first || index > group->last)
		return mink_bad_resource(cmd, MINK_CAUSE_FTE_INDEX);
	if (replace != (before && before->index == index))
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_FTE_STATE);
	entry = mink_obj_create(fn, MINK_OBJ_FLOW_ENTRY);
	if (!entry)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_FTES);

	entry->group = mink_hold(fn, MINK_OBJ_FLOW_GROUP, group_id);
	entry->index = index;
	entry->tag = mink_get(fte, MINK_FTE_FLOW_TAG);
	memcpy(entry->value, mink_at(fte, MINK_FTE_VALUE), sizeof(entry->value));
	if (before)
		TAILQ_INSERT_AFTER(&table->entries, before, entry, link);
	else
		TAILQ_INSERT_HEAD(&table->entries, entry, link);

	status = hold_destinations(fn, cmd, entry, fte);
	if (status || replace)
		mink_obj_destroy(fn, status ? entry : before);
	return status;
}

int mink_delete_flow_entry(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 index = mink_get(cmd->in, MINK_DELETE_FTE_IN_INDEX);
	struct mink_flow_entry *entry = entry_up_to(cmd->obj, index);

	if (!entry || entry->index != index)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_FTE);
	mink_obj_destroy(fn, entry);
	return MINK_STATUS_OK;
}

static void mink_release_flow_entry(struct mink_function *fn, void *obj)
{
	struct mink_flow_entry *entry = obj;

	TAILQ_REMOVE(&entry->group->table->entries, entry, link);
	mink_put(entry->group);
	for (u32 i = 0; i < entry->count; i++)
		mink_put(entry->destinations[i]);
}

const struct mink_class mink_flow_entry_class = { sizeof(struct mink_flow_entry),
						  mink_release_flow_entry };
