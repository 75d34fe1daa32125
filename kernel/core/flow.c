// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The commands for flow tables, their groups and their entries. */
#include <linux/etherdevice.h>

#include "core.h"

static void name_table(const struct mink_flow_table *table, void *in)
{
	mink_name_vport(in, table->vport);
	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, table->type);
	mink_set(in, MINK_FLOW_CMD_TABLE_ID, table->id);
}

static void put_match(void *headers, const struct mink_flow_match *match)
{
	u64_to_ether_addr(match->dmac, mink_at(headers, MINK_MATCH_DMAC));
	u64_to_ether_addr(match->smac, mink_at(headers, MINK_MATCH_SMAC));
	mink_set(headers, MINK_MATCH_CVLAN_TAG, match->tagged);
	mink_set(headers, MINK_MATCH_FIRST_VID, match->vlan);
	mink_set(headers, MINK_MATCH_ETHERTYPE, match->ethertype);
	mink_set(headers, MINK_MATCH_IP_PROTOCOL, match->protocol);
}

static u32 first_index(const struct mink_flow_table *table, unsigned int group)
{
	u32 index = 0;

	while (group--)
		index += table->groups[group].entries;
	return index;
}

void mink_flow_clear(struct mink_flow_table *table, u32 index)
{
	u8 in[MINK_DELETE_FTE_IN_BYTES] = {};

	if (!xa_erase(&table->entries, index))
		return;
	name_table(table, in);
	mink_set(in, MINK_DELETE_FTE_IN_INDEX, index);
	mink_fw_teardown(table->dev, MINK_OP_DELETE_FLOW_TABLE_ENTRY, in, sizeof(in));
}

static int set_entry(struct mink_flow_table *table, u32 index, const struct mink_flow_match *value,
		     enum mink_flow_action action, const u32 *destinations, u32 count)
{
	size_t len = MINK_OFFSET(MINK_SET_FTE_IN_CONTEXT) + MINK_OFFSET(MINK_FTE_DESTINATION) +
		     count * MINK_FLOW_DEST_BYTES;
	void *in __free(kfree) = kzalloc(len, GFP_KERNEL);
	unsigned int group = 0;
	void *entry;
	int err;

	mink_flow_clear(table, index);
	if (!in || xa_insert(&table->entries, index, xa_mk_value(1), GFP_KERNEL))
		return -ENOMEM;
	while (index >= first_index(table, group + 1))
		group++;
	name_table(table, in);
	mink_set(in, MINK_SET_FTE_IN_INDEX, index);

	entry = mink_at(in, MINK_SET_FTE_IN_CONTEXT);
	mink_set(entry, MINK_FTE_GROUP_ID, table->group_ids[group]);
	mink_set(entry, MINK_FTE_ACTION, action);
	mink_set(entry, MINK_FTE_DESTINATIONS, count);
	put_match(mink_at(entry, MINK_FTE_VALUE), value);
	for (u32 i = 0; i < count; i++)
		mink_store32(mink_at(entry, MINK_FTE_DESTINATION) + i * MINK_FLOW_DEST_BYTES,
			     destinations[i]);

	err = mink_cmd_exec(table->dev, MINK_OP_SET_FLOW_TABLE_ENTRY, in, len, NULL, 0);
	if (err)
		xa_erase(&table->entries, index);
	return err;
}

int mink_flow_set(struct mink_flow_table *table, u32 index, struct mink_flow_match value,
		  enum mink_flow_action action)
{
	return set_entry(table, index, &value, action, NULL, 0);
}

int mink_flow_forward(struct mink_flow_table *table, u32 index, struct mink_flow_match value,
		      const u32 *destinations, u32 count)
{
	return set_entry(table, index, &value, MINK_FLOW_ACTION_FWD_DEST, destinations, count);
}

static int create_group(struct mink_flow_table *table, unsigned int group)
{
	void *in __free(kfree) = kzalloc(MINK_FLOW_GROUP_IN_BYTES, GFP_KERNEL);
	void *mask;

	if (!in)
		return -ENOMEM;
	mask = mink_at(in, MINK_FLOW_GROUP_IN_MASK);
	name_table(table, in);
	mink_set(in, MINK_FLOW_GROUP_IN_START, first_index(table, group));
	mink_set(in, MINK_FLOW_GROUP_IN_END, first_index(table, group + 1) - 1);
	put_match(mask, &table->groups[group].mask);
	if (memchr_inv(mask, 0, MINK_MATCH_BYTES))
		mink_set(in, MINK_FLOW_GROUP_IN_CRITERIA, MINK_CRITERIA_OUTER_HEADERS);
	return mink_fw_create(table->dev, MINK_OP_CREATE_FLOW_GROUP, in, MINK_FLOW_GROUP_IN_BYTES,
			      &table->group_ids[group]);
}

/* Destroys the table, after those of its first `groups` that it has. */
static void destroy(struct mink_flow_table *table, unsigned int groups)
{
	u8 in[MINK_DESTROY_FLOW_GROUP_IN_BYTES] = {};

	name_table(table, in);
	while (groups--) {
		mink_set(in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, table->group_ids[groups]);
		if (table->groups[groups].entries)
			mink_fw_teardown(table->dev, MINK_OP_DESTROY_FLOW_GROUP, in, sizeof(in));
	}
	mink_set(in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, 0);
	mink_fw_teardown(table->dev, MINK_OP_DESTROY_FLOW_TABLE, in, sizeof(in));
}

int mink_flow_table_create(struct mink_flow_table *table)
{
	u8 in[MINK_FLOW_ROOT_IN_BYTES] = {};
	int err;

	xa_init(&table->entries);
	name_table(table, in);
	mink_set(mink_at(in, MINK_FLOW_CMD_CONTEXT), MINK_FTC_LOG_SIZE,
		 order_base_2(first_index(table, MINK_FLOW_GROUPS)));
	mink_set(mink_at(in, MINK_FLOW_CMD_CONTEXT), MINK_FTC_LEVEL, table->level);
	err = mink_fw_create(table->dev, MINK_OP_CREATE_FLOW_TABLE, in, sizeof(in), &table->id);
	if (err)
		return err;
	for (unsigned int group = 0; group < MINK_FLOW_GROUPS; group++) {
		err = table->groups[group].entries ? create_group(table, group) : 0;
		if (err) {
			destroy(table, group);
			return err;
		}
	}

	if (table->level)
		return 0;
	memset(in, 0, sizeof(in));
	name_table(table, in);
	err = mink_cmd_exec(table->dev, MINK_OP_SET_FLOW_TABLE_ROOT, in, sizeof(in), NULL, 0);
	if (err)
		destroy(table, MINK_FLOW_GROUPS);
	return err;
}

void mink_flow_table_destroy(struct mink_flow_table *table)
{
	u8 in[MINK_FLOW_ROOT_IN_BYTES] = {};
	unsigned long index;
	void *entry;

	name_table(table, in);
	mink_set(in, MINK_IN_OP_MOD, 1);
	if (!table->level)
		mink_fw_teardown(table->dev, MINK_OP_SET_FLOW_TABLE_ROOT, in, sizeof(in));
	xa_for_each(&table->entries, index, entry)
		mink_flow_clear(table, index);
	destroy(table, MINK_FLOW_GROUPS);
}
