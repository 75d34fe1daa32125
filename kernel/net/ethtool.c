// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ethtool: the link's speed and lanes, and the device's counters. */
#include <linux/ethtool.h>
#include <linux/linkmode.h>

#include <firmware-iface/counters.h>
#include <firmware-iface/port.h>

#include "net.h"

struct link_mode {
	enum ethtool_link_mode_bit_indices ethtool;
	s8 extended_bit;
	s8 legacy_bit;
};

/*
 * The PTYS register gives speed and lanes, but not the medium. Every ethtool link mode names a
 * medium, so report the copper (CR) modes.
 */
#define LANES_1(gbps) ETHTOOL_LINK_MODE_##gbps##000baseCR_Full_BIT
#define LANES_2(gbps) ETHTOOL_LINK_MODE_##gbps##000baseCR2_Full_BIT
#define LANES_4(gbps) ETHTOOL_LINK_MODE_##gbps##000baseCR4_Full_BIT
#define LANES_8(gbps) ETHTOOL_LINK_MODE_##gbps##000baseCR8_Full_BIT
#define LINK_MODE(gbps, lanes, extended, legacy) { LANES_##lanes(gbps), extended, legacy },

static const struct link_mode link_modes[] = { MINK_LINK_MODES(LINK_MODE) };

static int has_extended_modes(struct mink_dev *dev)
{
	u8 pcam[MINK_PCAM_BYTES] = {};
	int err;

	if (!mink_cap(dev, PCAM_REG))
		return 0;
	err = mink_reg_read(dev, MINK_REG_PCAM, pcam, sizeof(pcam));
	if (err)
		return err;
	return mink_get(mink_at(pcam, MINK_PCAM_FEATURES), MINK_PCAM_HAS_PTYS_EXTENDED_ETHERNET);
}

static int mink_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	struct mink_net *net = netdev_priv(netdev);
	int extended = has_extended_modes(net->dev);
	u32 supported, advertised, active;
	u8 ptys[MINK_PTYS_BYTES] = {};
	int err;

	if (extended < 0)
		return extended;
	mink_set(ptys, MINK_PTYS_LOCAL_PORT, MINK_PORT);
	mink_set(ptys, MINK_PTYS_PROTO_MASK, MINK_PTYS_PROTO_EN);
	err = mink_reg_read(net->dev, MINK_REG_PTYS, ptys, sizeof(ptys));
	if (err)
		return err;

	extended = extended && mink_get(ptys, MINK_PTYS_EXT_CAPABILITY);
	supported = mink_get(ptys, extended ? MINK_PTYS_EXT_CAPABILITY : MINK_PTYS_CAPABILITY);
	advertised = mink_get(ptys, extended ? MINK_PTYS_EXT_ADMIN : MINK_PTYS_ADMIN);
	active = mink_get(ptys, extended ? MINK_PTYS_EXT_OPER : MINK_PTYS_OPER);

	link->base.port = PORT_DA;
	link->base.speed = SPEED_UNKNOWN;
	link->base.duplex = DUPLEX_UNKNOWN;
	for (size_t i = 0; i < ARRAY_SIZE(link_modes); i++) {
		const struct link_mode *mode = &link_modes[i];
		int bit = extended ? mode->extended_bit : mode->legacy_bit;

		if (bit < 0)
			continue;
		linkmode_mod_bit(mode->ethtool, link->link_modes.supported,
				 !!(supported & BIT(bit)));
		linkmode_mod_bit(mode->ethtool, link->link_modes.advertising,
				 !!(advertised & BIT(bit)));
		if (active & BIT(bit) && netif_carrier_ok(netdev))
			ethtool_params_from_link_mode(link, mode->ethtool);
	}
	return 0;
}

static void mink_get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
	const struct mink_net *net = netdev_priv(netdev);
	const u16 *version = net->dev->fw_version;

	strscpy(info->driver, KBUILD_MODNAME);
	strscpy(info->bus_info, pci_name(net->dev->pdev));
	snprintf(info->fw_version, sizeof(info->fw_version), "%u.%u.%04u", version[0], version[1],
		 version[2]);
}

static void mink_get_ringparam(struct net_device *netdev, struct ethtool_ringparam *ring,
			       struct kernel_ethtool_ringparam *kernel_ring,
			       struct netlink_ext_ack *extack)
{
	ring->rx_max_pending = mink_ring_size(MINK_RX_LOG_ENTRIES);
	ring->rx_pending = ring->rx_max_pending;
	ring->tx_max_pending = mink_ring_size(MINK_TX_LOG_BLOCKS);
	ring->tx_pending = ring->tx_max_pending;
}

/* The outputs of the commands that read counters. */
struct counter_outputs {
	u8 vport[MINK_VPORT_COUNTER_BYTES];
	u8 ieee[MINK_PPCNT_BYTES];
	u8 rfc2863[MINK_PPCNT_BYTES];
	u8 queue[MINK_Q_COUNTER_BYTES];
};

#define AT(part, offset) (offsetof(struct counter_outputs, part) + (offset))
#define VPORT(kind, what) AT(vport, MINK_OFFSET(MINK_VPORT_COUNTER_##kind)), MINK_TRAFFIC_##what
#define TRAFFIC(name, kind)                        \
	{ name "_packets", VPORT(kind, PACKETS) }, \
	{                                          \
		name "_bytes", VPORT(kind, OCTETS) \
	}
#define PHY(name, group, counter) \
	{ name, AT(group, MINK_OFFSET(MINK_PPCNT_COUNTERS)), MINK_FIELD64(MINK_OFFSET(counter)) }

/* The counters have mlx5_core's names, so that the same scripts work with both drivers. */
static const struct {
	const char *name;
	unsigned int offset;
	unsigned int field;
} counters[] = {
	TRAFFIC("rx_vport_unicast", RX_UNICAST),
	TRAFFIC("tx_vport_unicast", TX_UNICAST),
	TRAFFIC("rx_vport_multicast", RX_MULTICAST),
	TRAFFIC("tx_vport_multicast", TX_MULTICAST),
	TRAFFIC("rx_vport_broadcast", RX_BROADCAST),
	TRAFFIC("tx_vport_broadcast", TX_BROADCAST),
	TRAFFIC("rx_vport_rdma_unicast", RX_ROCE_UNICAST),
	TRAFFIC("tx_vport_rdma_unicast", TX_ROCE_UNICAST),
	TRAFFIC("rx_vport_rdma_multicast", RX_ROCE_MULTICAST),
	TRAFFIC("tx_vport_rdma_multicast", TX_ROCE_MULTICAST),
	PHY("rx_packets_phy", ieee, MINK_IEEE_RX_FRAMES),
	PHY("tx_packets_phy", ieee, MINK_IEEE_TX_FRAMES),
	PHY("rx_bytes_phy", ieee, MINK_IEEE_RX_OCTETS),
	PHY("tx_bytes_phy", ieee, MINK_IEEE_TX_OCTETS),
	PHY("rx_oversize_pkts_phy", ieee, MINK_IEEE_RX_TOO_LONG),
	PHY("rx_discards_phy", rfc2863, MINK_RFC2863_RX_DISCARDS),
	PHY("tx_discards_phy", rfc2863, MINK_RFC2863_TX_DISCARDS),
	{ "rx_out_of_buffer", AT(queue, 0), MINK_Q_COUNTER_OUT_OF_BUFFER },
};

static int mink_get_sset_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(counters) : -EOPNOTSUPP;
}

static void mink_get_strings(struct net_device *netdev, u32 set, u8 *names)
{
	for (size_t i = 0; set == ETH_SS_STATS && i < ARRAY_SIZE(counters); i++)
		ethtool_puts(&names, counters[i].name);
}

static int read_phy_counters(struct mink_dev *dev, enum mink_ppcnt_group group, void *ppcnt)
{
	mink_set(ppcnt, MINK_PPCNT_LOCAL_PORT, MINK_PORT);
	mink_set(ppcnt, MINK_PPCNT_GROUP, group);
	return mink_reg_read(dev, MINK_REG_PPCNT, ppcnt, MINK_PPCNT_BYTES);
}

/* This callback cannot return an error. If a command fails, `values` stay zero. */
static void mink_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats,
				   u64 *values)
{
	struct counter_outputs *outputs __free(kfree) = kzalloc(sizeof(*outputs), GFP_KERNEL);
	struct mink_net *net = netdev_priv(netdev);

	if (!outputs || mink_port_read_counters(net->dev, outputs->vport) ||
	    read_phy_counters(net->dev, MINK_PPCNT_GROUP_IEEE_802_3, outputs->ieee) ||
	    read_phy_counters(net->dev, MINK_PPCNT_GROUP_RFC_2863, outputs->rfc2863) ||
	    mink_read_q_counters(net->dev, net->counter_set, outputs->queue))
		return;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		values[i] = mink_get((u8 *)outputs + counters[i].offset, counters[i].field);
}

const struct ethtool_ops mink_ethtool_ops = {
	.cap_link_lanes_supported = true,
	.get_drvinfo = mink_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = mink_get_link_ksettings,
	.get_ringparam = mink_get_ringparam,
	.get_sset_count = mink_get_sset_count,
	.get_strings = mink_get_strings,
	.get_ethtool_stats = mink_get_ethtool_stats,
	.get_ts_info = ethtool_op_get_ts_info,
};
