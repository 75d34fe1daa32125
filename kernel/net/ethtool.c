// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ethtool: the link's speed and pauses, and the settings of the queues. */
#include <linux/ethtool.h>
#include <linux/linkmode.h>

#include "../compat.h"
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

	strscpy(info->driver, KBUILD_MODNAME);
	strscpy(info->bus_info, pci_name(net->dev->pdev));
	strscpy(info->fw_version, net->dev->fw_version_text);
}

static void mink_get_ringparam(struct net_device *netdev, struct ethtool_ringparam *ring,
			       struct kernel_ethtool_ringparam *kernel_ring,
			       struct netlink_ext_ack *extack)
{
	const struct mink_net *net = netdev_priv(netdev);

	ring->rx_max_pending = MINK_NET_MAX_RING;
	ring->tx_max_pending = MINK_NET_MAX_RING;
	ring->rx_pending = mink_ring_size(net->shape.log_size[MINK_NET_RX]);
	ring->tx_pending = mink_ring_size(net->shape.log_size[MINK_NET_TX]);
}

static int mink_set_ringparam(struct net_device *netdev, struct ethtool_ringparam *ring,
			      struct kernel_ethtool_ringparam *kernel_ring,
			      struct netlink_ext_ack *extack)
{
	struct mink_net *net = netdev_priv(netdev);
	struct mink_net_shape shape = net->shape;

	if (min(ring->rx_pending, ring->tx_pending) < MINK_NET_MIN_RING) {
		NL_SET_ERR_MSG_FMT_MOD(extack, "a ring has at least %u entries", MINK_NET_MIN_RING);
		return -EINVAL;
	}
	shape.log_size[MINK_NET_RX] = order_base_2(ring->rx_pending);
	shape.log_size[MINK_NET_TX] = order_base_2(ring->tx_pending);
	return mink_net_reshape(net, shape);
}

static void mink_get_channels(struct net_device *netdev, struct ethtool_channels *channels)
{
	channels->max_combined = netdev->num_rx_queues;
	channels->combined_count = netdev->real_num_rx_queues;
}

static int mink_set_channels(struct net_device *netdev, struct ethtool_channels *channels)
{
	struct mink_net *net = netdev_priv(netdev);
	struct mink_net_shape shape = net->shape;

	shape.channels = channels->combined_count;
	return mink_net_reshape(net, shape);
}

MINK_DEFINE_RX_RING_COUNT(mink_get_rx_ring_count)

static u32 mink_get_rxfh_key_size(struct net_device *netdev)
{
	return MINK_RSS_KEY_BYTES;
}

static u32 mink_get_rxfh_indir_size(struct net_device *netdev)
{
	return MINK_RSS_ENTRIES;
}

static int mink_get_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh)
{
	const struct mink_net *net = netdev_priv(netdev);

	rxfh->hfunc = ETH_RSS_HASH_TOP;
	if (rxfh->key)
		memcpy(rxfh->key, net->rss.key, sizeof(net->rss.key));
	for (u32 i = 0; rxfh->indir && i < MINK_RSS_ENTRIES; i++)
		rxfh->indir[i] = net->rss.channels[i];
	return 0;
}

static int mink_set_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh,
			 struct netlink_ext_ack *extack)
{
	struct mink_net *net = netdev_priv(netdev);
	struct mink_rss old = net->rss;
	int err;

	if (rxfh->hfunc != ETH_RSS_HASH_NO_CHANGE && rxfh->hfunc != ETH_RSS_HASH_TOP)
		return -EOPNOTSUPP;
	if (rxfh->key)
		memcpy(net->rss.key, rxfh->key, sizeof(net->rss.key));
	for (u32 i = 0; rxfh->indir && i < MINK_RSS_ENTRIES; i++)
		net->rss.channels[i] = rxfh->indir[i];
	err = net->has_queues ? mink_rss_apply(net) : 0;
	if (err) {
		net->rss = old;
		mink_rss_apply(net);
	}
	return err;
}

static int mink_get_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			     struct kernel_ethtool_coalesce *kernel_coalesce,
			     struct netlink_ext_ack *extack)
{
	const struct mink_net *net = netdev_priv(netdev);

	coalesce->rx_coalesce_usecs = net->coalescing[MINK_NET_RX].usecs;
	coalesce->rx_max_coalesced_frames = net->coalescing[MINK_NET_RX].frames;
	coalesce->tx_coalesce_usecs = net->coalescing[MINK_NET_TX].usecs;
	coalesce->tx_max_coalesced_frames = net->coalescing[MINK_NET_TX].frames;
	return mink_cap(net->dev, CQ_MODERATION) ? 0 : -EOPNOTSUPP;
}

static int coalesce_queues(struct mink_net *net, struct mink_coalescing rx,
			   struct mink_coalescing tx)
{
	int err = 0;

	net->coalescing[MINK_NET_RX] = rx;
	net->coalescing[MINK_NET_TX] = tx;
	mink_for_each_channel(net, channel)
		if (net->has_queues && !err)
			err = mink_net_queue_coalesce(&channel->rx.queue) ?:
				      mink_net_queue_coalesce(&channel->tx.queue);
	return err;
}

static int mink_set_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			     struct kernel_ethtool_coalesce *kernel_coalesce,
			     struct netlink_ext_ack *extack)
{
	struct mink_coalescing rx = { coalesce->rx_coalesce_usecs,
				      coalesce->rx_max_coalesced_frames };
	struct mink_coalescing tx = { coalesce->tx_coalesce_usecs,
				      coalesce->tx_max_coalesced_frames };
	u32 max_usecs = mink_field_max(MINK_CQC_CQ_PERIOD);
	struct mink_net *net = netdev_priv(netdev);
	struct mink_coalescing old_rx = net->coalescing[MINK_NET_RX],
			       old_tx = net->coalescing[MINK_NET_TX];
	int err;

	if (max(coalesce->rx_coalesce_usecs, coalesce->tx_coalesce_usecs) > max_usecs ||
	    max(coalesce->rx_max_coalesced_frames, coalesce->tx_max_coalesced_frames) > U16_MAX) {
		NL_SET_ERR_MSG_FMT_MOD(extack, "the limits are %u usecs and %u frames", max_usecs,
				       U16_MAX);
		return -ERANGE;
	}
	err = coalesce_queues(net, rx, tx);
	if (err)
		coalesce_queues(net, old_rx, old_tx);
	return err;
}

static void mink_get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct mink_net *net = netdev_priv(netdev);
	u8 pfcc[MINK_PFCC_BYTES] = {};

	mink_set(pfcc, MINK_PFCC_LOCAL_PORT, MINK_PORT);
	mink_reg_read(net->dev, MINK_REG_PFCC, pfcc, sizeof(pfcc));
	pause->rx_pause = mink_get(pfcc, MINK_PFCC_PPRX);
	pause->tx_pause = mink_get(pfcc, MINK_PFCC_PPTX);
}

static int mink_set_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct mink_net *net = netdev_priv(netdev);
	int err;

	if (pause->autoneg || !mink_cap(net->dev, VPORT_GROUP_MANAGER))
		return -EOPNOTSUPP;
	err = mink_port_set_pause(net->dev, pause->rx_pause, pause->tx_pause);
	if (err)
		return err;
	net->pause[MINK_NET_RX] = pause->rx_pause;
	net->pause[MINK_NET_TX] = pause->tx_pause;
	net->sets_pause = true;
	return 0;
}

static void mink_get_pause_stats(struct net_device *netdev, struct ethtool_pause_stats *stats)
{
	struct mink_net *net = netdev_priv(netdev);
	u8 ppcnt[MINK_PPCNT_BYTES];
	const void *ieee = mink_at(ppcnt, MINK_PPCNT_COUNTERS);

	if (mink_port_read_group(net->dev, MINK_PPCNT_GROUP_IEEE_802_3, 0, ppcnt))
		return;
	stats->rx_pause_frames = mink_load64(mink_at(ieee, MINK_IEEE_RX_PAUSES));
	stats->tx_pause_frames = mink_load64(mink_at(ieee, MINK_IEEE_TX_PAUSES));
}

const struct ethtool_ops mink_ethtool_ops = {
	.cap_link_lanes_supported = true,
	.supported_coalesce_params = ETHTOOL_COALESCE_USECS | ETHTOOL_COALESCE_MAX_FRAMES,
	.get_drvinfo = mink_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = mink_get_link_ksettings,
	.get_ringparam = mink_get_ringparam,
	.set_ringparam = mink_set_ringparam,
	.get_channels = mink_get_channels,
	.set_channels = mink_set_channels,
	.MINK_RX_RING_COUNT_OP = mink_get_rx_ring_count,
	.get_rxfh_key_size = mink_get_rxfh_key_size,
	.get_rxfh_indir_size = mink_get_rxfh_indir_size,
	.get_rxfh = mink_get_rxfh,
	.set_rxfh = mink_set_rxfh,
	.get_coalesce = mink_get_coalesce,
	.set_coalesce = mink_set_coalesce,
	.get_pauseparam = mink_get_pauseparam,
	.set_pauseparam = mink_set_pauseparam,
	.get_pause_stats = mink_get_pause_stats,
	.get_sset_count = mink_get_sset_count,
	.get_strings = mink_get_strings,
	.get_ethtool_stats = mink_get_ethtool_stats,
	.get_ts_info = mink_get_ts_info,
};
