// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands for flow tables and their groups. */
#include "core/eth/flow.h"

#define MATCH_OUTER_HEADERS 1
#define MISS_TO_TABLE 1
#define SELECT_MISS_TABLE 1

struct mink_flow_table *mink_flow_table_above(struct mink_function *fn,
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
	if (action && !mink_flow_table_above(fn, table, id))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_MISS_TABLE);
	mink_put(table->miss);
	table->miss = action ? mink_hold(fn, MINK_OBJ_FLOW_TABLE, id) : NULL;
	return MINK_STATUS_OK;
}

int mink_create_flow_table(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ftc = mink_at(cmd->in, MINK_FLOW_CMD_CONTEXT);
	struct mink_flow_table *table = cmd->obj;

	TAILQ_INIT(&table->groups);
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
	struct mink_flow_group *group = cmd->obj, *before;

	if (!table)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	if (criteria & ~MATCH_OUTER_HEADERS)
		return mink_bad_param(cmd, MINK_CAUSE_FG_CRITERIA);
	group->first = mink_get(cmd->in, MINK_FLOW_GROUP_IN_START);
	group->last = mink_get(cmd->in, MINK_FLOW_GROUP_IN_END);
	if (group->first > group->last || group->last >= BIT(table->log_size))
		return mink_bad_param(cmd, MINK_CAUSE_FG_RANGE);

	/* Drivers mostly add groups in rising order, so search from the end. */
	TAILQ_FOREACH_REVERSE(before, &table->groups, mink_flow_groups, link) {
		fn->runtime->budget.spent += MINK_COST_LIST_ENTRY;
		if (before->first <= group->last)
			break;
	}
	if (before && before->last >= group->first)
		return mink_bad_param(cmd, MINK_CAUSE_FG_OVERLAP);

	if (criteria)
		memcpy(group->mask, mink_at(cmd->in, MINK_FLOW_GROUP_IN_MASK), sizeof(group->mask));
	group->table = mink_hold(fn, MINK_OBJ_FLOW_TABLE, table_id);
	if (before)
		TAILQ_INSERT_AFTER(&table->groups, before, group, link);
	else
		TAILQ_INSERT_HEAD(&table->groups, group, link);
	return MINK_STATUS_OK;
}

static void mink_release_flow_group(struct mink_function *fn, void *obj)
{
	struct mink_flow_group *group = obj;

	if (group->table)
		TAILQ_REMOVE(&group->table->groups, group, link);
	mink_put(group->table);
}

const struct mink_class mink_flow_group_class = { sizeof(struct mink_flow_group),
						  mink_release_flow_group };
