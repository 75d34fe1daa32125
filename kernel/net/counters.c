// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The counters of the interface, of its queues and of `ethtool -S`. The last have mlx5_core's names,
 * so that scripts work with both.
 */
#include <linux/ethtool.h>
#include <net/netdev_queues.h>

#include "net.h"

#define PRIORITIES 8

/* The stack's counters, in firmware's byte order, and the outputs of the commands. */
struct sources {
	__be64 stack[4];
	u8 vport[MINK_VPORT_COUNTER_BYTES];
	u8 vnic[MINK_VNIC_ENV_BYTES];
	u8 queue[MINK_Q_COUNTER_BYTES];
	u8 ieee[MINK_PPCNT_BYTES];
	u8 rfc2863[MINK_PPCNT_BYTES];
	u8 rfc2819[MINK_PPCNT_BYTES];
	u8 physical[MINK_PPCNT_BYTES];
	u8 priority[PRIORITIES][MINK_PPCNT_BYTES];
};

#define AT(part, offset) (offsetof(struct sources, part) + (offset))
#define VPORT(kind, what) AT(vport, MINK_OFFSET(MINK_VPORT_COUNTER_##kind)), MINK_TRAFFIC_##what
#define GROUP(group) AT(group, MINK_OFFSET(MINK_PPCNT_COUNTERS))

/* clang-format off */
#define STACK(name, index) { name, AT(stack[index], 0), MINK_FIELD64(0) }
#define TRAFFIC(name, kind) \
	{ name "_packets", VPORT(kind, PACKETS) }, \
	{ name "_bytes", VPORT(kind, OCTETS) }
#define PHY(name, group, counter) \
	{ name, GROUP(group) + MINK_OFFSET(MINK_##counter), MINK_FIELD64(0) }
#define BY_SIZE(range, index) \
	{ "rx_" range "_bytes_phy", GROUP(rfc2819) + MINK_OFFSET(MINK_RFC2819_BY_SIZE), \
	  MINK_FIELD64((index) * sizeof(u64)) }
#define BY_PRIORITY(n) \
	PHY("rx_prio" #n "_bytes", priority[n], PRIORITY_RX_OCTETS), \
	PHY("rx_prio" #n "_packets", priority[n], PRIORITY_RX_FRAMES), \
	PHY("rx_prio" #n "_discards", priority[n], PRIORITY_RX_DISCARDS), \
	PHY("tx_prio" #n "_bytes", priority[n], PRIORITY_TX_OCTETS), \
	PHY("tx_prio" #n "_packets", priority[n], PRIORITY_TX_FRAMES)
/* clang-format on */

static const struct {
	const char *name;
	unsigned int offset;
	unsigned int field;
} counters[] = {
	STACK("rx_packets", 0),
	STACK("rx_bytes", 1),
	STACK("tx_packets", 2),
	STACK("tx_bytes", 3),
	{ "rx_out_of_buffer", AT(queue, 0), MINK_Q_COUNTER_OUT_OF_BUFFER },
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
	PHY("rx_packets_phy", ieee, IEEE_RX_FRAMES),
	PHY("tx_packets_phy", ieee, IEEE_TX_FRAMES),
	PHY("rx_bytes_phy", ieee, IEEE_RX_OCTETS),
	PHY("tx_bytes_phy", ieee, IEEE_TX_OCTETS),
	PHY("rx_multicast_phy", ieee, IEEE_RX_MULTICAST),
	PHY("tx_multicast_phy", ieee, IEEE_TX_MULTICAST),
	PHY("rx_broadcast_phy", ieee, IEEE_RX_BROADCAST),
	PHY("tx_broadcast_phy", ieee, IEEE_TX_BROADCAST),
	PHY("rx_crc_errors_phy", ieee, IEEE_RX_FCS_ERRORS),
	PHY("rx_in_range_len_errors_phy", ieee, IEEE_RX_WRONG_LENGTH),
	PHY("rx_out_of_range_len_phy", ieee, IEEE_RX_LENGTH_OUT_OF_RANGE),
	PHY("rx_oversize_pkts_phy", ieee, IEEE_RX_TOO_LONG),
	PHY("rx_symbol_err_phy", ieee, IEEE_RX_SYMBOL_ERRORS),
	PHY("rx_mac_control_phy", ieee, IEEE_RX_CONTROL),
	PHY("tx_mac_control_phy", ieee, IEEE_TX_CONTROL),
	PHY("rx_unsupported_op_phy", ieee, IEEE_RX_UNKNOWN_CONTROL),
	PHY("rx_pause_ctrl_phy", ieee, IEEE_RX_PAUSES),
	PHY("tx_pause_ctrl_phy", ieee, IEEE_TX_PAUSES),
	PHY("rx_discards_phy", rfc2863, RFC2863_RX_DISCARDS),
	PHY("tx_discards_phy", rfc2863, RFC2863_TX_DISCARDS),
	PHY("tx_errors_phy", rfc2863, RFC2863_TX_ERRORS),
	PHY("rx_undersize_pkts_phy", rfc2819, RFC2819_UNDERSIZE),
	PHY("rx_fragments_phy", rfc2819, RFC2819_FRAGMENTS),
	PHY("rx_jabbers_phy", rfc2819, RFC2819_JABBERS),
	BY_SIZE("64", 0),
	BY_SIZE("65_to_127", 1),
	BY_SIZE("128_to_255", 2),
	BY_SIZE("256_to_511", 3),
	BY_SIZE("512_to_1023", 4),
	BY_SIZE("1024_to_1518", 5),
	BY_SIZE("1519_to_2047", 6),
	BY_SIZE("2048_to_4095", 7),
	BY_SIZE("4096_to_8191", 8),
	BY_SIZE("8192_to_10239", 9),
	{ "link_down_events_phy", GROUP(physical), MINK_PHYSICAL_LINK_DOWN_EVENTS },
	BY_PRIORITY(0),
	BY_PRIORITY(1),
	BY_PRIORITY(2),
	BY_PRIORITY(3),
	BY_PRIORITY(4),
	BY_PRIORITY(5),
	BY_PRIORITY(6),
	BY_PRIORITY(7),
	PHY("rx_global_pause", priority[0], PRIORITY_RX_PAUSES),
	PHY("rx_global_pause_duration", priority[0], PRIORITY_RX_PAUSE_TIME),
	PHY("rx_global_pause_transition", priority[0], PRIORITY_RX_PAUSE_ENDS),
	PHY("tx_global_pause", priority[0], PRIORITY_TX_PAUSES),
	PHY("tx_global_pause_duration", priority[0], PRIORITY_TX_PAUSE_TIME),
	/* This comes last, so that a device that lacks it can leave it out. */
	{ "rx_steer_missed_packets", AT(vnic, 0), MINK_VNIC_ENV_STEERING_DISCARDS },
};

/* Adds up the counters of the channels from `first` to before `end`. */
static void sum(struct net_device *netdev, enum mink_net_way way, u32 first, u32 end, u64 *packets,
		u64 *bytes)
{
	const struct mink_net *net = netdev_priv(netdev);

	*packets = 0;
	*bytes = 0;
	for (u32 i = first; i < end; i++) {
		*packets += u64_stats_read(&net->channels[i].packets[way]);
		*bytes += u64_stats_read(&net->channels[i].bytes[way]);
	}
}

void mink_get_stats64(struct net_device *netdev, struct rtnl_link_stats64 *stats)
{
	netdev_stats_to_stats64(stats, &netdev->stats);
	sum(netdev, MINK_NET_RX, 0, netdev->num_rx_queues, &stats->rx_packets, &stats->rx_bytes);
	sum(netdev, MINK_NET_TX, 0, netdev->num_tx_queues, &stats->tx_packets, &stats->tx_bytes);
}

static void mink_get_rx_stats(struct net_device *netdev, int i, struct netdev_queue_stats_rx *rx)
{
	sum(netdev, MINK_NET_RX, i, i + 1, &rx->packets, &rx->bytes);
}

static void mink_get_tx_stats(struct net_device *netdev, int i, struct netdev_queue_stats_tx *tx)
{
	sum(netdev, MINK_NET_TX, i, i + 1, &tx->packets, &tx->bytes);
}

/* The counters of the queues that are out of use. */
static void mink_get_base_stats(struct net_device *netdev, struct netdev_queue_stats_rx *rx,
				struct netdev_queue_stats_tx *tx)
{
	sum(netdev, MINK_NET_RX, netdev->real_num_rx_queues, netdev->num_rx_queues, &rx->packets,
	    &rx->bytes);
	sum(netdev, MINK_NET_TX, netdev->real_num_tx_queues, netdev->num_tx_queues, &tx->packets,
	    &tx->bytes);
}

const struct netdev_stat_ops mink_stat_ops = {
	.get_queue_stats_rx = mink_get_rx_stats,
	.get_queue_stats_tx = mink_get_tx_stats,
	.get_base_stats = mink_get_base_stats,
};

static int count_counters(const struct mink_net *net)
{
	return ARRAY_SIZE(counters) - !mink_cap(net->dev, NIC_RECEIVE_STEERING_DISCARD);
}

int mink_get_sset_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? count_counters(netdev_priv(netdev)) : -EOPNOTSUPP;
}

void mink_get_strings(struct net_device *netdev, u32 set, u8 *names)
{
	for (int i = 0; set == ETH_SS_STATS && i < count_counters(netdev_priv(netdev)); i++)
		ethtool_puts(&names, counters[i].name);
}

static void read_stack(struct net_device *netdev, __be64 *stack)
{
	struct rtnl_link_stats64 stats;

	dev_get_stats(netdev, &stats);
	stack[0] = cpu_to_be64(stats.rx_packets);
	stack[1] = cpu_to_be64(stats.rx_bytes);
	stack[2] = cpu_to_be64(stats.tx_packets);
	stack[3] = cpu_to_be64(stats.tx_bytes);
}

static bool read_device(struct mink_net *net, struct sources *to)
{
	struct mink_dev *dev = net->dev;

	for (u8 i = 0; i < PRIORITIES; i++)
		if (mink_port_read_group(dev, MINK_PPCNT_GROUP_PRIORITY, i, to->priority[i]))
			return false;
	if (mink_cap(dev, NIC_RECEIVE_STEERING_DISCARD) &&
	    mink_fw_query(dev, MINK_OP_QUERY_VNIC_ENV, 0, to->vnic, sizeof(to->vnic)))
		return false;
	return !mink_port_read_counters(dev, 0, to->vport) &&
	       !mink_read_q_counters(dev, net->counter_set, to->queue) &&
	       !mink_port_read_group(dev, MINK_PPCNT_GROUP_IEEE_802_3, 0, to->ieee) &&
	       !mink_port_read_group(dev, MINK_PPCNT_GROUP_RFC_2863, 0, to->rfc2863) &&
	       !mink_port_read_group(dev, MINK_PPCNT_GROUP_RFC_2819, 0, to->rfc2819) &&
	       !mink_port_read_group(dev, MINK_PPCNT_GROUP_PHYSICAL, 0, to->physical);
}

/* This callback cannot return an error. If a command fails, `values` stay zero. */
void mink_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values)
{
	struct sources *sources __free(kfree) = kzalloc(sizeof(*sources), GFP_KERNEL);
	struct mink_net *net = netdev_priv(netdev);

	if (!sources || !read_device(net, sources))
		return;
	read_stack(netdev, sources->stack);
	for (int i = 0; i < count_counters(net); i++)
		values[i] = mink_get((u8 *)sources + counters[i].offset, counters[i].field);
}
