// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ethtool: the link's speed and lanes, and what describes the device. */
#include <linux/ethtool.h>
#include <linux/linkmode.h>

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

static int mink_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	struct mink_net *net = netdev_priv(netdev);
	u32 supported, advertised, active;
	u8 ptys[MINK_PTYS_BYTES] = {};
	bool extended;
	int err;

	mink_set(ptys, MINK_PTYS_LOCAL_PORT, MINK_PORT);
	mink_set(ptys, MINK_PTYS_PROTO_MASK, MINK_PTYS_PROTO_EN);
	err = mink_reg_read(net->dev, MINK_REG_PTYS, ptys, sizeof(ptys));
	if (err)
		return err;

	extended = mink_port_has(net->dev, PTYS_EXTENDED_ETHERNET) &&
		   mink_get(ptys, MINK_PTYS_EXT_CAPABILITY);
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
