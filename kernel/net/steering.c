// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The flow table that steers frames to the receive queue.
 *
 * Each rule matches on the destination MAC address alone. The entries of a flow group share one
 * mask and each rule has a different mask, so each has a group of its own. The device takes RoCE
 * frames before they reach this table.
 */
#include <linux/etherdevice.h>

#include <firmware-iface/flow.h>

#include "net.h"

#define LOG_TABLE_SIZE 2
static_assert(MINK_RULE_COUNT <= 1 << LOG_TABLE_SIZE);

static const u8 rule_masks[MINK_RULE_COUNT][ETH_ALEN] = {
	[MINK_RULE_OWN_ADDRESS] = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff },
	[MINK_RULE_MULTICAST] = { 0x01 },
	[MINK_RULE_PROMISC] = {},
};

static void set_table_id(const struct mink_net *net, void *in)
{
	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_NIC_RX);
	mink_set(in, MINK_FLOW_CMD_TABLE_ID, net->steering.table);
}

static int add_rule(struct mink_net *net, enum mink_rule rule, const u8 *address)
{
	size_t len = MINK_OFFSET(MINK_SET_FTE_IN_CONTEXT) + MINK_OFFSET(MINK_FTE_DESTINATION) +
		     MINK_FLOW_DEST_BYTES;
	void *in __free(kfree) = kzalloc(len, GFP_KERNEL);
	void *entry, *destination;
	int err;

	if (!in)
		return -ENOMEM;
	set_table_id(net, in);
	mink_set(in, MINK_SET_FTE_IN_INDEX, rule);

	entry = mink_at(in, MINK_SET_FTE_IN_CONTEXT);
	mink_set(entry, MINK_FTE_GROUP_ID, net->steering.groups[rule]);
	mink_set(entry, MINK_FTE_ACTION, MINK_FLOW_ACTION_FWD_DEST);
	mink_set(entry, MINK_FTE_DESTINATIONS, 1);
	memcpy(mink_at(mink_at(entry, MINK_FTE_VALUE), MINK_MATCH_DMAC), address, ETH_ALEN);

	destination = mink_at(entry, MINK_FTE_DESTINATION);
	mink_set(destination, MINK_FLOW_DEST_TYPE, MINK_FLOW_TO_TIR);
	mink_set(destination, MINK_FLOW_DEST_ID, net->steering.tirn);

	err = mink_cmd_exec(net->dev, MINK_OP_SET_FLOW_TABLE_ENTRY, in, len, NULL, 0);
	if (!err)
		__set_bit(rule, &net->steering.rules);
	return err;
}

static void delete_rule(struct mink_net *net, enum mink_rule rule)
{
	u8 in[MINK_DELETE_FTE_IN_BYTES] = {};

	if (!__test_and_clear_bit(rule, &net->steering.rules))
		return;
	set_table_id(net, in);
	mink_set(in, MINK_DELETE_FTE_IN_INDEX, rule);
	mink_fw_teardown(net->dev, MINK_OP_DELETE_FLOW_TABLE_ENTRY, in, sizeof(in));
}

static int create_group(struct mink_net *net, enum mink_rule rule)
{
	void *in __free(kfree) = kzalloc(MINK_FLOW_GROUP_IN_BYTES, GFP_KERNEL);

	if (!in)
		return -ENOMEM;
	set_table_id(net, in);
	mink_set(in, MINK_FLOW_GROUP_IN_START, rule);
	mink_set(in, MINK_FLOW_GROUP_IN_END, rule);
	mink_set(in, MINK_FLOW_GROUP_IN_CRITERIA, rule != MINK_RULE_PROMISC);
	memcpy(mink_at(mink_at(in, MINK_FLOW_GROUP_IN_MASK), MINK_MATCH_DMAC), rule_masks[rule],
	       ETH_ALEN);
	return mink_fw_create(net->dev, MINK_OP_CREATE_FLOW_GROUP, in, MINK_FLOW_GROUP_IN_BYTES,
			      &net->steering.groups[rule]);
}

/* Destroys the table, after its first `groups` flow groups and their rules. */
static void destroy_table(struct mink_net *net, unsigned int groups)
{
	u8 in[MINK_DESTROY_FLOW_GROUP_IN_BYTES] = {};

	set_table_id(net, in);
	while (groups--) {
		delete_rule(net, groups);
		mink_set(in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, net->steering.groups[groups]);
		mink_fw_teardown(net->dev, MINK_OP_DESTROY_FLOW_GROUP, in, sizeof(in));
	}
	mink_set(in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, 0);
	mink_fw_teardown(net->dev, MINK_OP_DESTROY_FLOW_TABLE, in, sizeof(in));
}

static int create_table(struct mink_net *net)
{
	u8 in[MINK_FLOW_ROOT_IN_BYTES] = {};
	int err;

	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_NIC_RX);
	mink_set(mink_at(in, MINK_FLOW_CMD_CONTEXT), MINK_FTC_LOG_SIZE, LOG_TABLE_SIZE);
	err = mink_fw_create(net->dev, MINK_OP_CREATE_FLOW_TABLE, in, sizeof(in),
			     &net->steering.table);

	for (unsigned int rule = 0; !err && rule < MINK_RULE_COUNT; rule++) {
		err = create_group(net, rule);
		if (err)
			destroy_table(net, rule);
	}
	return err;
}

static int connect_root(struct mink_net *net)
{
	u8 in[MINK_FLOW_ROOT_IN_BYTES] = {};

	set_table_id(net, in);
	return mink_cmd_exec(net->dev, MINK_OP_SET_FLOW_TABLE_ROOT, in, sizeof(in), NULL, 0);
}

static void disconnect_root(struct mink_net *net)
{
	u8 in[MINK_FLOW_ROOT_IN_BYTES] = {};

	mink_set(in, MINK_IN_OP_MOD, 1);
	mink_fw_teardown(net->dev, MINK_OP_SET_FLOW_TABLE_ROOT, in, sizeof(in));
}

static int create_tir(struct mink_net *net)
{
	u8 in[MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TIRC_BYTES] = {};
	void *tirc = mink_at(in, MINK_WQ_CMD_CONTEXT);

	mink_set(tirc, MINK_TIRC_INLINE_RQN, net->rx.queue.id);
	mink_set(tirc, MINK_TIRC_TRANSPORT_DOMAIN, net->transport_domain);
	return mink_fw_create(net->dev, MINK_OP_CREATE_TIR, in, sizeof(in), &net->steering.tirn);
}

int mink_steering_set_promisc(struct mink_net *net, bool promisc)
{
	int err = mink_port_set_promisc(net->dev, promisc);

	if (!promisc)
		delete_rule(net, MINK_RULE_PROMISC);
	else if (!err && !test_bit(MINK_RULE_PROMISC, &net->steering.rules))
		err = add_rule(net, MINK_RULE_PROMISC, rule_masks[MINK_RULE_PROMISC]);
	return err;
}

int mink_steering_open(struct mink_net *net)
{
	const u8 *mac = net->netdev->dev_addr;
	int err;

	err = mink_port_set_mac(net->dev, mac);
	if (err)
		return err;
	err = create_tir(net);
	if (err)
		return err;
	err = create_table(net);
	if (err)
		goto err_tir;
	err = add_rule(net, MINK_RULE_OWN_ADDRESS, mac);
	if (err)
		goto err_table;
	err = add_rule(net, MINK_RULE_MULTICAST, rule_masks[MINK_RULE_MULTICAST]);
	if (err)
		goto err_table;
	err = connect_root(net);
	if (err)
		goto err_table;
	return 0;

err_table:
	destroy_table(net, MINK_RULE_COUNT);
err_tir:
	mink_fw_destroy(net->dev, MINK_OP_DESTROY_TIR, net->steering.tirn);
	return err;
}

void mink_steering_close(struct mink_net *net)
{
	disconnect_root(net);
	destroy_table(net, MINK_RULE_COUNT);
	mink_fw_destroy(net->dev, MINK_OP_DESTROY_TIR, net->steering.tirn);
}
