/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The network device: a channel for each CPU, with a send and a receive queue under one NAPI. */
#ifndef MINK_NET_H
#define MINK_NET_H

#include <linux/if_vlan.h>
#include <linux/netdevice.h>
#include <linux/ptp_clock_kernel.h>
#include <linux/timecounter.h>

#include <firmware-iface/wq.h>
#include <firmware-iface/wq_size.h>

#include "../core/core.h"

#define MINK_NET_MIN_RING 64
#define MINK_NET_MAX_RING 4096
#define MINK_RSS_ENTRIES 256
#define MINK_RSS_KINDS 7

/* The bytes of a frame that the MTU does not count. */
#define MINK_FRAME_OVERHEAD (VLAN_ETH_HLEN + ETH_FCS_LEN)
/* Every receive WQE has room for a frame of this size, so a new MTU needs no new queues. */
#define MINK_RX_MAX_FRAME (3 * SZ_4K)

enum mink_net_way {
	MINK_NET_RX,
	MINK_NET_TX,
	MINK_NET_WAYS
};

/* A cyclic work queue and its CQ. */
struct mink_net_queue {
	struct mink_channel *channel;
	const struct mink_net_queue_kind *kind;
	u32 id;
	u8 log_size;
	struct mink_buf buf;
	struct mink_db record;
	struct mink_kernel_cq cq;
};

struct mink_tx {
	struct mink_net_queue queue;
	struct mink_tx_slot *slots; /* indexed by the first block of each WQE */
	struct mink_tx_mapping *mappings; /* indexed by each data segment's 16-byte unit */
	u32 head; /* blocks posted: written under the transmit lock */
	u32 tail; /* blocks completed: written by NAPI */
	u64 doorbell; /* the first 8 bytes of the last WQE, or 0 once the doorbell has been rung */
};

struct mink_rx {
	struct mink_net_queue queue;
	struct page_pool *pool;
	struct mink_rx_slot *slots;
	u32 posted;
};

struct mink_channel {
	struct mink_net *net;
	u32 index;
	unsigned int vector;
	struct napi_struct napi;
	struct mink_tx tx;
	struct mink_rx rx;
	/* Only NAPI writes these. They outlast the queues, and the channel's time out of use. */
	u64_stats_t packets[MINK_NET_WAYS], bytes[MINK_NET_WAYS];
};

/* The settings that only new queues can take. */
struct mink_net_shape {
	u32 channels;
	u8 log_size[MINK_NET_WAYS];
};

/* A CQ raises its event after this time, or this many CQEs. Without a time it does so at once. */
struct mink_coalescing {
	u16 usecs, frames;
};

struct mink_rss {
	u8 key[MINK_RSS_KEY_BYTES];
	u8 channels[MINK_RSS_ENTRIES];
};

struct mink_clock {
	struct ptp_clock *ptp;
	struct ptp_clock_info info;
	int index; /* -1 while there is no clock */
	spinlock_t lock; /* guards `cycles` and `time` */
	struct cyclecounter cycles;
	struct timecounter time;
	u32 nominal_mult;
	bool stamps_tx, stamps_rx;
};

/*
 * RTNL guards the three flags, the user's settings, and the creation and destruction of the queues
 * and the steering. The settings outlast a reset.
 */
struct mink_net {
	struct mink_dev *dev;
	struct net_device *netdev;
	struct notifier_block notifier;
	struct work_struct sync;
	struct delayed_work recover;
	atomic_t replace_queues; /* tells `recover` that restarting a queue will not be enough */
	bool open; /* the interface is up, and the device is not being reset */
	bool has_queues; /* the same as `open`, unless recovery has failed to replace the queues */
	bool running; /* NAPI and the stack's transmit queues are enabled */

	struct mink_net_shape shape;
	struct mink_coalescing coalescing[MINK_NET_WAYS];
	struct mink_rss rss;
	bool pause[MINK_NET_WAYS], sets_pause;
	struct mink_clock clock;

	u32 pdn;
	u32 transport_domain;
	u32 counter_set;
	u32 mkey;
	u32 tisn;
	u32 rqtn;
	u32 tirns[MINK_RSS_KINDS];
	struct mink_flow_table table, rss_table;
	struct mink_channel channels[]; /* as many as the network device can have queues */
};

#define mink_for_each_channel(net, channel)                  \
	for (struct mink_channel *channel = (net)->channels; \
	     channel < (net)->channels + (net)->shape.channels; channel++)

static inline void mink_channel_count(struct mink_channel *channel, enum mink_net_way way,
				      u32 packets, u32 bytes)
{
	u64_stats_add(&channel->packets[way], packets);
	u64_stats_add(&channel->bytes[way], bytes);
}

/* What differs between an SQ and an RQ, as firmware sees them. */
struct mink_net_queue_kind {
	enum mink_opcode create, query, modify, destroy;
	unsigned int state_field;
	unsigned int cqn_field;
	enum mink_net_way way;
	void (*fill_context)(const struct mink_net *net, void *context);
	/* Returns the driver's side of a queue in RST to the start of the ring. */
	void (*rewind)(struct mink_channel *channel);
};

/* channel.c: once the network device is registered, the caller holds RTNL. */
void mink_channels_init(struct mink_net *net);
int mink_net_open_queues(struct mink_net *net);
void mink_net_close_queues(struct mink_net *net);
int mink_net_reshape(struct mink_net *net, struct mink_net_shape shape);
void mink_net_pause(struct mink_net *net);
void mink_net_resume(struct mink_net *net);

/* counters.c */
struct ethtool_stats;
extern const struct netdev_stat_ops mink_stat_ops;
void mink_get_stats64(struct net_device *netdev, struct rtnl_link_stats64 *stats);
int mink_get_sset_count(struct net_device *netdev, int set);
void mink_get_strings(struct net_device *netdev, u32 set, u8 *names);
void mink_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values);

/* ethtool.c */
extern const struct ethtool_ops mink_ethtool_ops;

/* ptp.c */
struct kernel_ethtool_ts_info;
int mink_ptp_add(struct mink_net *net);
void mink_ptp_remove(struct mink_net *net);
ktime_t mink_cqe_time(struct mink_net *net, const struct mink_cqe *cqe);
int mink_get_ts_info(struct net_device *netdev, struct kernel_ethtool_ts_info *info);
int mink_hwtstamp_get(struct net_device *netdev, struct kernel_hwtstamp_config *config);
int mink_hwtstamp_set(struct net_device *netdev, struct kernel_hwtstamp_config *config,
		      struct netlink_ext_ack *extack);

/* queue.c */
int mink_net_queue_create(struct mink_channel *channel, struct mink_net_queue *queue,
			  const struct mink_net_queue_kind *kind);
void mink_net_queue_destroy(struct mink_net_queue *queue);
int mink_net_queue_coalesce(struct mink_net_queue *queue);
int mink_net_queue_state(const struct mink_net_queue *queue);
int mink_net_queue_restart(struct mink_net_queue *queue);

/* recover.c */
void mink_net_wqe_failed(const struct mink_net_queue *queue, u8 syndrome);
void mink_net_wq_failed(struct mink_net *net, u32 number);
void mink_net_cq_failed(struct mink_net *net, u32 cqn);
void mink_tx_timeout(struct net_device *netdev, unsigned int txqueue);
void mink_net_recover(struct work_struct *work);

/* rss.c */
int mink_rss_open(struct mink_net *net);
void mink_rss_close(struct mink_net *net);
int mink_rss_apply(struct mink_net *net);
void mink_rss_spread_evenly(struct mink_net *net);

/* rx.c */
int mink_rx_open(struct mink_channel *channel);
void mink_rx_close(struct mink_channel *channel);
int mink_rx_poll(struct mink_channel *channel, int budget);

/* steering.c */
int mink_steering_open(struct mink_net *net);
void mink_steering_close(struct mink_net *net);
int mink_steering_set_mode(struct mink_net *net);

/* tx.c */
int mink_tx_open(struct mink_channel *channel);
void mink_tx_close(struct mink_channel *channel);
bool mink_tx_poll(struct mink_channel *channel, int budget);
netdev_tx_t mink_start_xmit(struct sk_buff *skb, struct net_device *netdev);
netdev_features_t mink_features_check(struct sk_buff *skb, struct net_device *netdev,
				      netdev_features_t features);

/* vf.c */
int mink_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info);
int mink_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats);
int mink_set_vf_mac(struct net_device *netdev, int vf, u8 *mac);
int mink_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 qos, __be16 protocol);
int mink_set_vf_rate(struct net_device *netdev, int vf, int min_rate, int max_rate);
int mink_set_vf_spoofchk(struct net_device *netdev, int vf, bool on);
int mink_set_vf_trust(struct net_device *netdev, int vf, bool on);
int mink_set_vf_link_state(struct net_device *netdev, int vf, int state);

#endif
