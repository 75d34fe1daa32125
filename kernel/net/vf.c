// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* `ip link set PF vf N`. RTNL keeps two changes of one VF's settings apart. */
#include <linux/etherdevice.h>

#include "net.h"

static struct mink_dev *dev_of(struct net_device *netdev)
{
	return ((struct mink_net *)netdev_priv(netdev))->dev;
}

int mink_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info)
{
	return mink_eswitch_get(dev_of(netdev), vf, info);
}

int mink_set_vf_mac(struct net_device *netdev, int vf, u8 *mac)
{
	struct ifla_vf_info info;
	int err = is_multicast_ether_addr(mac) ? -EINVAL : mink_get_vf_config(netdev, vf, &info);

	memcpy(info.mac, mac, ETH_ALEN);
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

int mink_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 qos, __be16 protocol)
{
	struct ifla_vf_info info;
	int err = mink_get_vf_config(netdev, vf, &info);

	if (protocol != htons(ETH_P_8021Q))
		return -EPROTONOSUPPORT;
	if (vlan >= VLAN_N_VID || qos > VLAN_PRIO_MASK >> VLAN_PRIO_SHIFT)
		return -EINVAL;
	info.vlan = vlan;
	info.qos = qos;
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

int mink_set_vf_rate(struct net_device *netdev, int vf, int min_rate, int max_rate)
{
	struct ifla_vf_info info;
	int err = min_rate ? -EOPNOTSUPP : mink_get_vf_config(netdev, vf, &info);

	info.max_tx_rate = max_rate;
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

int mink_set_vf_spoofchk(struct net_device *netdev, int vf, bool on)
{
	struct ifla_vf_info info;
	int err = mink_get_vf_config(netdev, vf, &info);

	info.spoofchk = on;
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

int mink_set_vf_trust(struct net_device *netdev, int vf, bool on)
{
	struct ifla_vf_info info;
	int err = mink_get_vf_config(netdev, vf, &info);

	info.trusted = on;
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

int mink_set_vf_link_state(struct net_device *netdev, int vf, int state)
{
	struct ifla_vf_info info;
	int err = mink_get_vf_config(netdev, vf, &info);

	if (state < 0 || state > IFLA_VF_LINK_STATE_DISABLE)
		return -EINVAL;
	info.linkstate = state;
	return err ?: mink_eswitch_set(dev_of(netdev), &info);
}

/* Each kind's counters of sent frames follow those of received ones. */
int mink_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats)
{
	static const unsigned int kinds[] = {
		MINK_VPORT_COUNTER_RX_UNICAST,	      MINK_VPORT_COUNTER_RX_MULTICAST,
		MINK_VPORT_COUNTER_RX_BROADCAST,      MINK_VPORT_COUNTER_RX_ROCE_UNICAST,
		MINK_VPORT_COUNTER_RX_ROCE_MULTICAST,
	};
	u8 out[MINK_VPORT_COUNTER_BYTES];
	struct ifla_vf_info info;
	int err = mink_get_vf_config(netdev, vf, &info);

	if (!err)
		err = mink_port_read_counters(dev_of(netdev), vf + 1, out);
	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const u8 *rx = mink_at(out, kinds[i]), *tx = rx + MINK_TRAFFIC_BYTES;

		stats->rx_packets += mink_get(rx, MINK_TRAFFIC_PACKETS);
		stats->rx_bytes += mink_get(rx, MINK_TRAFFIC_OCTETS);
		stats->tx_packets += mink_get(tx, MINK_TRAFFIC_PACKETS);
		stats->tx_bytes += mink_get(tx, MINK_TRAFFIC_OCTETS);
	}
	stats->multicast = mink_get(mink_at(out, kinds[1]), MINK_TRAFFIC_PACKETS);
	stats->broadcast = mink_get(mink_at(out, kinds[2]), MINK_TRAFFIC_PACKETS);
	return 0;
}
