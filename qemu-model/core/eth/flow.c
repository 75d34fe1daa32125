// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands for flow tables and their groups. */
#include "core/eth/flow.h"

#include "core/base/uctx.h"

#define SELECT_MISS_TABLE 1

struct mink_flow_table *mink_flow_table_above(struct mink_function *fn,
					      const struct mink_flow_table *from, u32 id)
{
	struct mink_flow_table *table = mink_lookup(fn, MINK_OBJ_FLOW_TABLE, id);

	return table && table->level > from->level && table->domain == from->domain ? table : NULL;
}

/* Returns MINK_STEERING_DOMAINS for a type of table that the device does not have. */
static enum mink_steering_domain domain_of(const struct mink_cmd *cmd)
{
	switch (mink_get(cmd->in, MINK_FLOW_CMD_TABLE_TYPE)) {
	case MINK_FLOW_TABLE_NIC_RX:
		return MINK_STEER_RX;
	case MINK_FLOW_TABLE_RDMA_RX:
		return MINK_STEER_RDMA_RX;
	case MINK_FLOW_TABLE_NIC_TX:
		return MINK_STEER_TX;
	default:
		return MINK_STEERING_DOMAINS;
	}
}

static struct mink_flow_table **root_of(struct mink_function *fn, enum mink_steering_domain domain)
{
	if (domain == MINK_STEER_TX)
		return &fn->eth->tx_root;
	return domain == MINK_STEER_RX ? &fn->eth->root : &fn->eth->rdma_root;
}

static int set_miss(struct mink_function *fn, struct mink_cmd *cmd, struct mink_flow_table *table)
{
	const u8 *ftc = mink_at(cmd->in, MINK_FLOW_CMD_CONTEXT);
	u8 action = mink_get(ftc, MINK_FTC_MISS_ACTION);
	bool rdma = table->domain == MINK_STEER_RDMA_RX;
	u32 id = mink_get(ftc, MINK_FTC_MISS_ID);

	if (action > (rdma ? MINK_FLOW_MISS_SWITCH_DOMAIN : MINK_FLOW_MISS_FWD))
		return mink_bad_param(cmd, MINK_CAUSE_MISS_ACTION);
	if (action == MINK_FLOW_MISS_FWD && !mink_flow_table_above(fn, table, id))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_MISS_TABLE);
	mink_put(table->miss);
	table->miss = action == MINK_FLOW_MISS_FWD ? mink_hold(fn, MINK_OBJ_FLOW_TABLE, id) : NULL;
	table->switches_domain = action == MINK_FLOW_MISS_SWITCH_DOMAIN;
	return MINK_STATUS_OK;
}

int mink_create_flow_table(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ftc = mink_at(cmd->in, MINK_FLOW_CMD_CONTEXT);
	struct mink_flow_table *table = cmd->obj;

	TAILQ_INIT(&table->groups);
	table->level = mink_get(ftc, MINK_FTC_LEVEL);
	table->log_size = mink_get(ftc, MINK_FTC_LOG_SIZE);
	table->domain = domain_of(cmd);
	table->may_reformat = mink_get(ftc, MINK_FTC_REFORMAT_EN);
	table->may_decap = mink_get(ftc, MINK_FTC_DECAP_EN);
	if (table->domain == MINK_STEERING_DOMAINS ||
	    (table->may_reformat && table->domain == MINK_STEER_RDMA_RX) ||
	    (table->may_decap && table->domain != MINK_STEER_RX))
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
	enum mink_steering_domain domain = domain_of(cmd);
	struct mink_flow_table *root = NULL;

	if (domain == MINK_STEERING_DOMAINS)
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (!mink_get(cmd->in, MINK_IN_OP_MOD)) {
		root = mink_find(fn, MINK_OBJ_FLOW_TABLE,
				 mink_get(cmd->in, MINK_FLOW_CMD_TABLE_ID));
		if (!root || root->domain != domain)
			return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	}
	*root_of(fn, domain) = root;
	return MINK_STATUS_OK;
}

static void mink_release_flow_table(struct mink_function *fn, void *obj)
{
	struct mink_flow_table *table = obj;

	for (int domain = 0; domain < MINK_STEERING_DOMAINS; domain++)
		if (*root_of(fn, domain) == table)
			*root_of(fn, domain) = NULL;
	mink_put(table->miss);
}

/* Groups and entries enter themselves in their table as they are loaded. */
static void mink_flow_table_post_load(struct mink_stream *s, void *obj)
{
	TAILQ_INIT(&((struct mink_flow_table *)obj)->groups);
}

static const struct mink_saved_field mink_flow_table_fields[] = {
	MINK_SAVE_STRUCT(mink_flow_table, obj, mink_obj),
	MINK_SAVE_INT(mink_flow_table, level, .max = MINK_MAX_FLOW_LEVEL),
	MINK_SAVE_INT(mink_flow_table, log_size, .max = MINK_LOG_MAX_FLOW_TABLE_SIZE),
	MINK_SAVE_REF(mink_flow_table, miss, FLOW_TABLE, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_INT(mink_flow_table, domain, .since = 2, .max = MINK_STEER_TX),
	MINK_SAVE_INT(mink_flow_table, switches_domain, .since = 2),
	MINK_SAVE_INT(mink_flow_table, may_reformat, .since = 3),
	MINK_SAVE_INT(mink_flow_table, may_decap, .since = 3),
	MINK_NOT_SAVED(mink_flow_table, groups, entries),
	MINK_POST_LOAD(mink_flow_table_post_load),
};

const struct mink_class mink_flow_table_class = { sizeof(struct mink_flow_table),
						  mink_release_flow_table, mink_flow_table_fields };

const struct mink_saved_field mink_eth_vport_fields[] = {
	MINK_SAVE_REF(mink_eth_vport, root, FLOW_TABLE, .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK),
	MINK_SAVE_REF(mink_eth_vport, rdma_root, FLOW_TABLE,
		      .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK, .since = 2),
	MINK_SAVE_REF(mink_eth_vport, tx_root, FLOW_TABLE,
		      .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK, .since = 3),
	MINK_SAVE_STRUCTS(mink_eth_vport, rates, mink_rate, .since = 3),
	MINK_POST_LOAD(NULL),
};

static int add_to_table(struct mink_function *fn, struct mink_cmd *cmd,
			struct mink_flow_group *group)
{
	struct mink_flow_table *table = group->table;
	struct mink_flow_group *before;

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

	if (before)
		TAILQ_INSERT_AFTER(&table->groups, before, group, link);
	else
		TAILQ_INSERT_HEAD(&table->groups, group, link);
	group->listed = true;
	return MINK_STATUS_OK;
}

int mink_create_flow_group(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *mask = mink_at(cmd->in, MINK_FLOW_GROUP_IN_MASK);
	u8 criteria = mink_get(cmd->in, MINK_FLOW_GROUP_IN_CRITERIA);
	struct mink_flow_group *group = cmd->obj;

	group->table =
		mink_hold(fn, MINK_OBJ_FLOW_TABLE, mink_get(cmd->in, MINK_FLOW_CMD_TABLE_ID));
	if (!group->table)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	/* A context may lead to a table that is shared with it, but not fill one. */
	if (mink_caller_is_user(fn) && group->table->obj.uid != group->obj.uid)
		return mink_bad_resource(cmd, MINK_CAUSE_FOREIGN_OBJECT);
	if (criteria & MINK_CRITERIA_OUTER_HEADERS)
		memcpy(group->mask.outer, mask, MINK_MATCH_BYTES);
	if (criteria & MINK_CRITERIA_MISC_PARAMETERS)
		memcpy(group->mask.misc, mask + MINK_MATCH_BYTES, MINK_MISC_BYTES);
	if (criteria & ~(MINK_CRITERIA_OUTER_HEADERS | MINK_CRITERIA_MISC_PARAMETERS) ||
	    !mink_match_is_possible(&group->mask))
		return mink_bad_param(cmd, MINK_CAUSE_FG_CRITERIA);
	group->first = mink_get(cmd->in, MINK_FLOW_GROUP_IN_START);
	group->last = mink_get(cmd->in, MINK_FLOW_GROUP_IN_END);
	return add_to_table(fn, cmd, group);
}

static void mink_release_flow_group(struct mink_function *fn, void *obj)
{
	struct mink_flow_group *group = obj;

	if (group->listed)
		TAILQ_REMOVE(&group->table->groups, group, link);
	mink_put(group->table);
}

static void mink_flow_group_post_load(struct mink_stream *s, void *obj)
{
	mink_stream_check(s, !add_to_table(s->fn, &(struct mink_cmd){}, obj),
			  "has a flow group that does not fit in its table");
}

static const struct mink_saved_field mink_flow_group_fields[] = {
	MINK_SAVE_STRUCT(mink_flow_group, obj, mink_obj),
	MINK_SAVE_REF(mink_flow_group, table, FLOW_TABLE),
	MINK_SAVE_INT(mink_flow_group, first),
	MINK_SAVE_INT(mink_flow_group, last),
	MINK_SAVE_STRUCT(mink_flow_group, mask, mink_match),
	MINK_NOT_SAVED(mink_flow_group, entries, listed, link),
	MINK_POST_LOAD(mink_flow_group_post_load),
};

const struct mink_class mink_flow_group_class = { sizeof(struct mink_flow_group),
						  mink_release_flow_group, mink_flow_group_fields };
