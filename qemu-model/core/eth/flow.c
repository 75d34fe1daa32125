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
	case MINK_FLOW_TABLE_FDB:
		return MINK_STEER_FDB;
	case MINK_FLOW_TABLE_ESW_INGRESS_ACL:
		return MINK_STEER_INGRESS;
	case MINK_FLOW_TABLE_ESW_EGRESS_ACL:
		return MINK_STEER_EGRESS;
	default:
		return MINK_STEERING_DOMAINS;
	}
}

/* Finds the root of the kind of table that the command is about. Only an ACL is of another vport. */
static int find_root(struct mink_function *fn, struct mink_cmd *cmd, struct mink_flow_table ***root)
{
	bool other = mink_get(cmd->in, MINK_VPORT_CMD_OTHER_VPORT);
	u32 vport = other ? mink_get(cmd->in, MINK_VPORT_CMD_VPORT_NUMBER) : MINK_PF;
	enum mink_steering_domain domain = domain_of(cmd);
	struct mink_eth_vport *eth = fn->eth;

	if (domain == MINK_STEERING_DOMAINS)
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (!eth->esw && (domain >= MINK_STEER_FDB || other))
		return mink_bad_param(cmd, MINK_CAUSE_PF_ONLY);
	if (domain == MINK_STEER_INGRESS && vport == MINK_VPORT_UPLINK)
		vport = MINK_UPLINK_ACL;
	else if (vport > (domain > MINK_STEER_FDB ? fn->runtime->config.vfs : MINK_PF))
		return mink_bad_param(cmd, MINK_CAUSE_OTHER_VPORT);

	switch (domain) {
	case MINK_STEER_RX:
		*root = &eth->root;
		break;
	case MINK_STEER_RDMA_RX:
		*root = &eth->rdma_root;
		break;
	case MINK_STEER_TX:
		*root = &eth->tx_root;
		break;
	case MINK_STEER_FDB:
		*root = &eth->esw->fdb;
		break;
	default:
		*root = (domain == MINK_STEER_INGRESS ? eth->esw->ingress : eth->esw->egress) +
			vport;
	}
	return MINK_STATUS_OK;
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
	struct mink_flow_table *table = cmd->obj, **root;
	bool fdb = domain_of(cmd) == MINK_STEER_FDB;
	int status = find_root(fn, cmd, &root);

	if (status)
		return status;
	TAILQ_INIT(&table->groups);
	table->level = mink_get(ftc, MINK_FTC_LEVEL);
	table->log_size = mink_get(ftc, MINK_FTC_LOG_SIZE);
	table->domain = domain_of(cmd);
	/* mlx5_core asks for this for a bridge, whether or not the FDB has any reformats. */
	table->may_reformat = mink_get(ftc, MINK_FTC_REFORMAT_EN) && !fdb;
	table->may_decap = mink_get(ftc, MINK_FTC_DECAP_EN);
	if ((table->may_reformat && table->domain != MINK_STEER_RX &&
	     table->domain != MINK_STEER_TX) ||
	    (table->may_decap && table->domain != MINK_STEER_RX))
		return mink_bad_param(cmd, MINK_CAUSE_FT_KIND);
	if (table->level > (fdb ? MINK_MAX_FDB_LEVEL : MINK_MAX_FLOW_LEVEL) ||
	    table->log_size > (fdb ? MINK_LOG_MAX_FDB_SIZE : MINK_LOG_MAX_FLOW_TABLE_SIZE))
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
	struct mink_flow_table *table = NULL, **root;
	int status = find_root(fn, cmd, &root);

	if (status)
		return status;
	if (!mink_get(cmd->in, MINK_IN_OP_MOD)) {
		table = mink_find(fn, MINK_OBJ_FLOW_TABLE,
				  mink_get(cmd->in, MINK_FLOW_CMD_TABLE_ID));
		if (!table || table->domain != domain_of(cmd))
			return mink_bad_resource(cmd, MINK_CAUSE_NO_FT);
	}
	*root = table;
	return MINK_STATUS_OK;
}

static void uproot(struct mink_flow_table **roots, size_t count,
		   const struct mink_flow_table *table)
{
	for (size_t i = 0; i < count; i++)
		if (roots[i] == table)
			roots[i] = NULL;
}

static void mink_release_flow_table(struct mink_function *fn, void *obj)
{
	struct mink_esw_tables *esw = fn->eth->esw;
	struct mink_flow_table *table = obj;

	uproot(&fn->eth->root, 1, table);
	uproot(&fn->eth->rdma_root, 1, table);
	uproot(&fn->eth->tx_root, 1, table);
	if (esw) {
		uproot(&esw->fdb, 1, table);
		uproot(esw->ingress, ARRAY_SIZE(esw->ingress), table);
		uproot(esw->egress, ARRAY_SIZE(esw->egress), table);
	}
	mink_put(table->miss);
}

/* Groups and entries enter themselves in their table as they are loaded. */
static void mink_flow_table_post_load(struct mink_stream *s, void *obj)
{
	TAILQ_INIT(&((struct mink_flow_table *)obj)->groups);
}

static const struct mink_saved_field mink_flow_table_fields[] = {
	MINK_SAVE_STRUCT(mink_flow_table, obj, mink_obj),
	MINK_SAVE_INT(mink_flow_table, level, .max = MINK_MAX_FDB_LEVEL),
	MINK_SAVE_INT(mink_flow_table, log_size, .max = MINK_LOG_MAX_FDB_SIZE),
	MINK_SAVE_REF(mink_flow_table, miss, FLOW_TABLE, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_INT(mink_flow_table, domain, .since = 2, .max = MINK_STEERING_DOMAINS - 1),
	MINK_SAVE_INT(mink_flow_table, switches_domain, .since = 2),
	MINK_SAVE_INT(mink_flow_table, may_reformat, .since = 3),
	MINK_SAVE_INT(mink_flow_table, may_decap, .since = 3),
	MINK_NOT_SAVED(mink_flow_table, groups, entries),
	MINK_POST_LOAD(mink_flow_table_post_load),
};

const struct mink_class mink_flow_table_class = { sizeof(struct mink_flow_table),
						  mink_release_flow_table, mink_flow_table_fields };

#define ROOT .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK

const struct mink_saved_field mink_esw_tables_fields[] = {
	MINK_SAVE_REF(mink_esw_tables, fdb, FLOW_TABLE, ROOT),
	MINK_SAVE_REFS(mink_esw_tables, ingress, FLOW_TABLE, ROOT),
	MINK_SAVE_REFS(mink_esw_tables, egress, FLOW_TABLE, ROOT),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_eth_vport_fields[] = {
	MINK_NOT_SAVED(mink_eth_vport, esw),
	MINK_SAVE_REF(mink_eth_vport, root, FLOW_TABLE, ROOT),
	MINK_SAVE_REF(mink_eth_vport, rdma_root, FLOW_TABLE, ROOT, .since = 2),
	MINK_SAVE_REF(mink_eth_vport, tx_root, FLOW_TABLE, ROOT, .since = 3),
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
	if (!mink_match_is_possible(fn, mask, criteria))
		return mink_bad_param(cmd, MINK_CAUSE_FG_CRITERIA);
	group->mask = mink_match_read(mask, criteria);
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
