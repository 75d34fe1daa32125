/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The network device: one send queue and one receive queue under one NAPI context. */
#ifndef MINK_NET_H
#define MINK_NET_H

#include <linux/if_vlan.h>
#include <linux/netdevice.h>

#include <firmware-iface/wq.h>
#include <firmware-iface/wq_size.h>

#include "../core/core.h"

#define MINK_TX_LOG_BLOCKS 10
#define MINK_RX_LOG_ENTRIES 9

/* The bytes of a frame that the MTU does not count. */
#define MINK_FRAME_OVERHEAD (VLAN_ETH_HLEN + ETH_FCS_LEN)
/* Every receive WQE has room for a frame of this size, so a new MTU needs no new queues. */
#define MINK_RX_MAX_FRAME (3 * SZ_4K)

/* A cyclic work queue and its CQ. */
struct mink_net_queue {
	struct mink_net *net;
	const struct mink_net_queue_kind *kind;
	u32 id;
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
	u32 tisn;
};

struct mink_rx {
	struct mink_net_queue queue;
	struct page_pool *pool;
	struct mink_rx_slot *slots;
	u32 posted;
};

/* RTNL guards the three flags, and the creation and destruction of the queues and the steering. */
struct mink_net {
	struct mink_dev *dev;
	struct net_device *netdev;
	struct napi_struct napi;
	struct notifier_block notifier;
	struct work_struct sync;
	struct delayed_work recover;
	atomic_t replace_queues; /* tells `recover` that restarting a queue will not be enough */
	bool open; /* the interface is up, and the device is not being reset */
	bool has_queues; /* the same as `open`, unless recovery has failed to replace the queues */
	bool running; /* NAPI and the stack's transmit queue are enabled */
	u32 pdn;
	u32 transport_domain;
	u32 counter_set;
	u32 mkey;
	struct mink_tx tx;
	struct mink_rx rx;
	u32 tirn;
	struct mink_flow_table table;
};

/* What differs between an SQ and an RQ, as firmware sees them. */
struct mink_net_queue_kind {
	enum mink_opcode create, query, modify, destroy;
	unsigned int state_field;
	unsigned int cqn_field;
	u8 log_size;
	void (*fill_context)(const struct mink_net *net, void *context);
	/* Returns the driver's side of a queue in RST to the start of the ring. */
	void (*rewind)(struct mink_net *net);
};

/* counters.c */
struct ethtool_stats;
int mink_get_sset_count(struct net_device *netdev, int set);
void mink_get_strings(struct net_device *netdev, u32 set, u8 *names);
void mink_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values);

/* ethtool.c */
extern const struct ethtool_ops mink_ethtool_ops;

/* netdev.c: the caller holds RTNL. */
int mink_net_open_queues(struct mink_net *net);
void mink_net_close_queues(struct mink_net *net);
void mink_net_pause(struct mink_net *net);
void mink_net_resume(struct mink_net *net);

/* queue.c */
int mink_net_queue_create(struct mink_net *net, struct mink_net_queue *queue,
			  const struct mink_net_queue_kind *kind);
void mink_net_queue_destroy(struct mink_net_queue *queue);
int mink_net_queue_state(const struct mink_net_queue *queue);
int mink_net_queue_restart(struct mink_net_queue *queue);

/* recover.c */
void mink_net_wqe_failed(struct mink_net *net, const struct mink_net_queue *queue, u8 syndrome);
void mink_net_wq_failed(struct mink_net *net, u32 number);
void mink_net_cq_failed(struct mink_net *net, u32 cqn);
void mink_tx_timeout(struct net_device *netdev, unsigned int txqueue);
void mink_net_recover(struct work_struct *work);

/* rx.c */
int mink_rx_open(struct mink_net *net);
void mink_rx_close(struct mink_net *net);
int mink_rx_poll(struct mink_net *net, int budget);

/* steering.c */
int mink_steering_open(struct mink_net *net);
void mink_steering_close(struct mink_net *net);
int mink_steering_set_mode(struct mink_net *net);

/* tx.c */
int mink_tx_open(struct mink_net *net);
void mink_tx_close(struct mink_net *net);
bool mink_tx_poll(struct mink_net *net, int budget);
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
