// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The RDMA port, which follows its network device: state, MTU, speed and GIDs. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_mad.h>

#include "rdma.h"
#include "trace.h"

/*
 * Returns the largest RDMA MTU that fits the netdev's MTU after RoCE's headers. If none does,
 * returns the smallest, because verbs has no value that says so.
 */
enum ib_mtu mink_active_mtu(const struct mink_rdma *rdma)
{
	return iboe_get_mtu(READ_ONCE(rdma->netdev->mtu)) ?: IB_MTU_256;
}

static bool is_active(const struct mink_rdma *rdma)
{
	return netif_running(rdma->netdev) && netif_carrier_ok(rdma->netdev);
}

/* An address vector names its source GID by an 8-bit index, which limits the table. */
static int gid_table_size(const struct mink_dev *dev)
{
	return umin(mink_get(dev->roce_caps, MINK_ROCE_CAP_ADDRESS_TABLE_SIZE), U8_MAX + 1);
}

static int mink_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	const struct mink_rdma *rdma = to_mink_rdma(ibdev);
	bool active = is_active(rdma);

	attr->state = active ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	if (active)
		attr->phys_state = IB_PORT_PHYS_STATE_LINK_UP;
	else if (netif_running(rdma->netdev))
		attr->phys_state = IB_PORT_PHYS_STATE_POLLING;
	else
		attr->phys_state = IB_PORT_PHYS_STATE_DISABLED;

	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = mink_active_mtu(rdma);
	attr->max_msg_sz = BIT(mink_cap(rdma->dev, LOG_MAX_MSG));
	attr->gid_tbl_len = gid_table_size(rdma->dev);
	attr->ip_gids = true;
	attr->pkey_tbl_len = MINK_PKEYS;
	attr->port_cap_flags = IB_PORT_CM_SUP;
	attr->max_vl_num = 1;
	return ib_get_eth_speed(ibdev, port, &attr->active_speed, &attr->active_width);
}

static int mink_get_port_immutable(struct ib_device *ibdev, u32 port,
				   struct ib_port_immutable *immutable)
{
	const struct mink_dev *dev = to_mink_dev(ibdev);

	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	if (mink_get(dev->roce_caps, MINK_ROCE_CAP_VERSION) & MINK_ROCE_HAS_V1)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE;
	immutable->gid_tbl_len = gid_table_size(dev);
	immutable->pkey_tbl_len = MINK_PKEYS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer mink_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int mink_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	int err = mink_check_range(ibdev, "P_Key index", index, 0, MINK_PKEYS - 1);

	if (err)
		return err;
	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

static int set_address(const struct ib_gid_attr *attr, bool present)
{
	struct mink_dev *dev = to_mink_dev(attr->device);
	u8 in[MINK_SET_ROCE_ADDRESS_IN_BYTES] = {};
	void *address = mink_at(in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);
	bool ipv4 = present && ipv6_addr_v4mapped((const struct in6_addr *)&attr->gid);
	u8 mac[ETH_ALEN];
	u16 vlan;
	int err;

	if (present) {
		err = rdma_read_gid_l2_fields(attr, &vlan, mac);
		if (err)
			return err;
		memcpy(mink_at(address, MINK_ROCE_ADDR_GID), &attr->gid, sizeof(attr->gid));
		mink_set(address, MINK_ROCE_ADDR_MAC_HIGH, ether_addr_to_u64(mac) >> 32);
		mink_set(address, MINK_ROCE_ADDR_MAC_LOW, ether_addr_to_u64(mac));
		mink_set(address, MINK_ROCE_ADDR_VLAN_VALID, vlan < VLAN_N_VID);
		mink_set(address, MINK_ROCE_ADDR_VLAN_ID, vlan < VLAN_N_VID ? vlan : 0);
	}
	if (attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		mink_set(address, MINK_ROCE_ADDR_VERSION, MINK_ROCE_VERSION_2);
		mink_set(address, MINK_ROCE_ADDR_L3_TYPE,
			 ipv4 ? MINK_ROCE_L3_TYPE_IPV4 : MINK_ROCE_L3_TYPE_IPV6);
	} else {
		mink_set(address, MINK_ROCE_ADDR_VERSION, MINK_ROCE_VERSION_1);
	}
	mink_set(in, MINK_SET_ROCE_ADDRESS_IN_INDEX, attr->index);
	if (present)
		return mink_cmd_exec(dev, MINK_OP_SET_ROCE_ADDRESS, in, sizeof(in), NULL, 0);
	mink_fw_teardown(dev, MINK_OP_SET_ROCE_ADDRESS, in, sizeof(in));
	return 0;
}

static int mink_add_gid(const struct ib_gid_attr *attr, void **context)
{
	return set_address(attr, true);
}

static int mink_del_gid(const struct ib_gid_attr *attr, void **context)
{
	return set_address(attr, false);
}

const struct ib_device_ops mink_port_ops = {
	.query_port = mink_query_port,
	.get_port_immutable = mink_get_port_immutable,
	.get_link_layer = mink_get_link_layer,
	.query_pkey = mink_query_pkey,
	.add_gid = mink_add_gid,
	.del_gid = mink_del_gid,
};

static int mink_netdev_event(struct notifier_block *block, unsigned long type, void *info)
{
	struct mink_rdma *rdma = container_of(block, struct mink_rdma, netdev_notifier);
	bool active = is_active(rdma);
	const struct ib_event event = {
		.device = &rdma->ibdev,
		.element.port_num = MINK_PORT,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (netdev_notifier_info_to_dev(info) != rdma->netdev || active == rdma->port_active)
		return NOTIFY_DONE;
	rdma->port_active = active;
	trace_mink_ib_async_event(&event, MINK_PORT);
	if (!MINK_CORE_WATCHES_PORT)
		ib_dispatch_event(&event);
	return NOTIFY_OK;
}

/* This kind of notifier follows the netdev when it moves to another network namespace. */
int mink_port_watch(struct mink_rdma *rdma)
{
	rdma->netdev_notifier.notifier_call = mink_netdev_event;
	return register_netdevice_notifier_dev_net(rdma->netdev, &rdma->netdev_notifier,
						   &rdma->netdev_net_notifier);
}

void mink_port_unwatch(struct mink_rdma *rdma)
{
	unregister_netdevice_notifier_dev_net(rdma->netdev, &rdma->netdev_notifier,
					      &rdma->netdev_net_notifier);
}
