// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Which frames reach the receive queues. The card's L2 table and its e-switch bring them to the
 * vport, whose flow table has the rules below and passes them on to rss.c's. The device takes RoCE
 * frames before either table.
 */
#include <linux/etherdevice.h>

#include "net.h"

enum rule {
	RULE_OWN_ADDRESS,
	RULE_MULTICAST,
	RULE_PROMISC,
};

static int add_rule(struct mink_net *net, enum rule rule, u64 dmac)
{
	u32 destination = MINK_TO_TABLE(net->rss_table.id);

	return mink_flow_forward(&net->table, rule, (struct mink_flow_match){ .dmac = dmac },
				 &destination, 1);
}

/* mlx5_core on the PF gives a VF that it does not trust only the groups that it has listed. */
static int list_groups(struct mink_net *net)
{
	u32 room = BIT(mink_cap(net->dev, LOG_MAX_CURRENT_MC_LIST)), count = 1;
	u64 *list __free(kfree) = kcalloc(room, sizeof(*list), GFP_KERNEL);
	struct netdev_hw_addr *group;

	if (!list)
		return -ENOMEM;
	list[0] = MINK_WHOLE_MAC;
	netif_addr_lock_bh(net->netdev);
	netdev_for_each_mc_addr(group, net->netdev)
		if (count < room)
			list[count++] = ether_addr_to_u64(group->addr);
	netif_addr_unlock_bh(net->netdev);
	return mink_port_set_list(net->dev, MINK_LIST_TYPE_MC, list, count);
}

int mink_steering_set_mode(struct mink_net *net)
{
	bool promisc = net->netdev->flags & IFF_PROMISC;
	int err = mink_port_set_promisc(net->dev, promisc);

	if (!promisc)
		mink_flow_clear(&net->table, RULE_PROMISC);
	else if (!err && !mink_flow_has(&net->table, RULE_PROMISC))
		err = add_rule(net, RULE_PROMISC, 0);
	return err || !net->dev->pdev->is_virtfn ? err : list_groups(net);
}

int mink_steering_open(struct mink_net *net)
{
	u64 mac = ether_addr_to_u64(net->netdev->dev_addr);
	int err;

	net->table = (struct mink_flow_table){
		.dev = net->dev,
		.type = MINK_FLOW_TABLE_NIC_RX,
		.groups[RULE_OWN_ADDRESS] = { 1, { .dmac = MINK_WHOLE_MAC } },
		.groups[RULE_MULTICAST] = { 1, { .dmac = MINK_MULTICAST_BIT } },
		.groups[RULE_PROMISC] = { 1 },
	};
	err = mink_port_set_list(net->dev, MINK_LIST_TYPE_UC, &mac, 1);
	if (err)
		return err;
	err = mink_rss_open(net);
	if (err)
		return err;
	err = mink_flow_table_create(&net->table);
	if (err)
		goto err_rss;
	err = add_rule(net, RULE_OWN_ADDRESS, mac);
	if (!err)
		err = add_rule(net, RULE_MULTICAST, MINK_MULTICAST_BIT);
	if (!err)
		return 0;

	mink_flow_table_destroy(&net->table);
err_rss:
	mink_rss_close(net);
	return err;
}

void mink_steering_close(struct mink_net *net)
{
	mink_flow_table_destroy(&net->table);
	mink_rss_close(net);
}
