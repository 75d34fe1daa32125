// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The network device: registration, opening and closing, MTU and carrier. */
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include <firmware-iface/mkey.h>

#include "net.h"

/* Long, because pause frames from the link partner can hold up a healthy queue for seconds. */
#define TX_TIMEOUT (15 * HZ)
#define DEFAULT_LOG_RX 9
#define DEFAULT_LOG_TX 10

static void update_carrier(struct mink_net *net)
{
	if (mink_port_has_link(net->dev))
		netif_carrier_on(net->netdev);
	else
		netif_carrier_off(net->netdev);
}

/*
 * Applies link events and changes of the receive mode. That needs RTNL and firmware commands, which
 * the contexts that report them cannot wait for.
 */
static void mink_net_sync(struct work_struct *work)
{
	struct mink_net *net = container_of(work, struct mink_net, sync);
	int err;

	rtnl_lock();
	if (net->open)
		update_carrier(net);
	if (net->has_queues) {
		err = mink_steering_set_mode(net);
		if (err && !mink_has_failed(net->dev))
			netdev_warn(net->netdev, "cannot set the receive mode: %pe\n",
				    ERR_PTR(err));
	}
	rtnl_unlock();
}

static int mink_net_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct mink_net *net = container_of(block, struct mink_net, notifier);

	if (event == MINK_DEV_WQ_FAILED)
		mink_net_wq_failed(net, *(u32 *)data);
	else if (event != MINK_DEV_PAGE_FAULT)
		schedule_work(&net->sync);
	return NOTIFY_OK;
}

/*
 * The flow table accepts all multicast, and the stack turns promiscuous mode on by itself if the
 * interface gets a second unicast address.
 */
static void mink_set_rx_mode(struct net_device *netdev)
{
	struct mink_net *net = netdev_priv(netdev);

	schedule_work(&net->sync);
}

static int mink_open(struct net_device *netdev)
{
	struct mink_net *net = netdev_priv(netdev);
	int err;

	err = mink_l2_set(net->dev, 0, ether_addr_to_u64(netdev->dev_addr));
	if (err)
		return err;
	err = mink_net_open_queues(net);
	if (!err)
		err = mink_port_set_up(net->dev, true);
	if (err) {
		mink_net_close_queues(net);
		mink_l2_clear(net->dev, 0);
		return err;
	}
	net->open = true;
	update_carrier(net);
	return 0;
}

static int mink_stop(struct net_device *netdev)
{
	struct mink_net *net = netdev_priv(netdev);

	if (!net->open)
		return 0;
	net->open = false;
	netif_carrier_off(netdev);
	mink_port_set_up(net->dev, false);
	mink_net_close_queues(net);
	mink_l2_clear(net->dev, 0);
	return 0;
}

static int mink_change_mtu(struct net_device *netdev, int mtu)
{
	struct mink_net *net = netdev_priv(netdev);
	int err;

	err = mink_port_set_frame(net->dev, mtu + MINK_FRAME_OVERHEAD);
	if (err) {
		netdev_dbg(netdev, "firmware refused mtu %d, although its limit is %u: %pe\n", mtu,
			   netdev->max_mtu, ERR_PTR(err));
		/* Setting the size takes two commands. Undo the first, in case it worked. */
		mink_port_set_frame(net->dev, netdev->mtu + MINK_FRAME_OVERHEAD);
		return err;
	}
	WRITE_ONCE(netdev->mtu, mtu);
	return 0;
}

static int mink_set_mac_address(struct net_device *netdev, void *sockaddr)
{
	int err = eth_mac_addr(netdev, sockaddr);

	if (err == -EBUSY)
		netdev_dbg(netdev, "the address can change only while the interface is down\n");
	else if (err)
		netdev_dbg(netdev, "the address must be unicast and not zero, and %pM is not\n",
			   ((struct sockaddr *)sockaddr)->sa_data);
	return err;
}

static const struct net_device_ops mink_netdev_ops = {
	.ndo_open = mink_open,
	.ndo_stop = mink_stop,
	.ndo_start_xmit = mink_start_xmit,
	.ndo_tx_timeout = mink_tx_timeout,
	.ndo_features_check = mink_features_check,
	.ndo_set_rx_mode = mink_set_rx_mode,
	.ndo_set_mac_address = mink_set_mac_address,
	.ndo_validate_addr = eth_validate_addr,
	.ndo_change_mtu = mink_change_mtu,
	.ndo_get_stats64 = mink_get_stats64,
	.ndo_hwtstamp_get = mink_hwtstamp_get,
	.ndo_hwtstamp_set = mink_hwtstamp_set,
	.ndo_get_vf_config = mink_get_vf_config,
	.ndo_get_vf_stats = mink_get_vf_stats,
	.ndo_set_vf_mac = mink_set_vf_mac,
	.ndo_set_vf_vlan = mink_set_vf_vlan,
	.ndo_set_vf_rate = mink_set_vf_rate,
	.ndo_set_vf_spoofchk = mink_set_vf_spoofchk,
	.ndo_set_vf_trust = mink_set_vf_trust,
	.ndo_set_vf_link_state = mink_set_vf_link_state,
};

/* Creates the memory key for all the queues' buffers. Its addresses are DMA addresses. */
static int create_mkey(struct mink_net *net)
{
	u8 in[MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)] = {};
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	u32 index;
	int err;

	mink_set(mkc, MINK_MKC_ACCESS_MODE, MINK_ACCESS_MODE_PA);
	mink_set(mkc, MINK_MKC_LENGTH64, 1);
	mink_set(mkc, MINK_MKC_LOCAL_READ, 1);
	mink_set(mkc, MINK_MKC_LOCAL_WRITE, 1);
	mink_set(mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(mkc, MINK_MKC_PD, net->pdn);
	/* With a key variant of 0, index 1 would give the reserved key MINK_LKEY_END. */
	mink_set(mkc, MINK_MKC_VARIANT, 1);
	err = mink_fw_create(net->dev, MINK_OP_CREATE_MKEY, in, sizeof(in), &index);
	if (!err)
		net->mkey = index << 8 | 1;
	return err;
}

static int create_tis(struct mink_net *net)
{
	u8 in[MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TISC_BYTES] = {};

	mink_set(mink_at(in, MINK_WQ_CMD_CONTEXT), MINK_TISC_TRANSPORT_DOMAIN,
		 net->transport_domain);
	return mink_fw_create(net->dev, MINK_OP_CREATE_TIS, in, sizeof(in), &net->tisn);
}

static int alloc_resources(struct mink_net *net)
{
	struct mink_dev *dev = net->dev;
	int err;

	err = mink_port_set_frame(dev, net->netdev->mtu + MINK_FRAME_OVERHEAD);
	if (!err && net->sets_pause)
		err = mink_port_set_pause(dev, net->pause[MINK_NET_RX], net->pause[MINK_NET_TX]);
	if (err)
		return err;
	err = mink_fw_alloc(dev, MINK_OP_ALLOC_PD, &net->pdn);
	if (err)
		return err;
	err = mink_fw_alloc(dev, MINK_OP_ALLOC_TRANSPORT_DOMAIN, &net->transport_domain);
	if (err)
		goto err_pd;
	err = mink_fw_alloc(dev, MINK_OP_ALLOC_Q_COUNTER, &net->counter_set);
	if (err)
		goto err_domain;
	err = create_mkey(net);
	if (err)
		goto err_counters;
	err = create_tis(net);
	if (err)
		goto err_mkey;
	err = mink_ptp_add(net);
	if (err)
		goto err_tis;
	return 0;

err_tis:
	mink_fw_destroy(dev, MINK_OP_DESTROY_TIS, net->tisn);
err_mkey:
	mink_fw_destroy(dev, MINK_OP_DESTROY_MKEY, net->mkey >> 8);
err_counters:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_Q_COUNTER, net->counter_set);
err_domain:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_TRANSPORT_DOMAIN, net->transport_domain);
err_pd:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_PD, net->pdn);
	return err;
}

static void free_resources(struct mink_net *net)
{
	mink_ptp_remove(net);
	mink_fw_destroy(net->dev, MINK_OP_DESTROY_TIS, net->tisn);
	mink_fw_destroy(net->dev, MINK_OP_DESTROY_MKEY, net->mkey >> 8);
	mink_fw_destroy(net->dev, MINK_OP_DEALLOC_Q_COUNTER, net->counter_set);
	mink_fw_destroy(net->dev, MINK_OP_DEALLOC_TRANSPORT_DOMAIN, net->transport_domain);
	mink_fw_destroy(net->dev, MINK_OP_DEALLOC_PD, net->pdn);
}

static netdev_features_t offloads(const struct mink_dev *dev)
{
	netdev_features_t features = NETIF_F_SG | NETIF_F_RXHASH;

	if (!mink_get(dev->eth_caps, MINK_ETH_CAP_CSUM_CAP))
		return features;
	features |= NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_RXCSUM;
	if (BIT(mink_get(dev->eth_caps, MINK_ETH_CAP_MAX_LSO_CAP)) > GSO_LEGACY_MAX_SIZE)
		features |= NETIF_F_TSO | NETIF_F_TSO6;
	return features;
}

static int describe_netdev(struct mink_net *net)
{
	struct net_device *netdev = net->netdev;
	struct mink_dev *dev = net->dev;
	unsigned int max_frame;
	int err;

	err = mink_port_max_frame(dev, &max_frame);
	if (err)
		return err;
	netdev->max_mtu = clamp(max_frame, netdev->mtu + MINK_FRAME_OVERHEAD, MINK_RX_MAX_FRAME) -
			  MINK_FRAME_OVERHEAD;

	SET_NETDEV_DEV(netdev, &dev->pdev->dev);
	netdev->netdev_ops = &mink_netdev_ops;
	netdev->ethtool_ops = &mink_ethtool_ops;
	netdev->stat_ops = &mink_stat_ops;
	netdev->watchdog_timeo = TX_TIMEOUT;
	netdev->hw_features = offloads(dev);
	netdev->features = netdev->hw_features | NETIF_F_HIGHDMA;
	netdev->vlan_features = netdev->features;
	if (is_valid_ether_addr(dev->mac))
		eth_hw_addr_set(netdev, dev->mac);
	else
		eth_hw_addr_random(netdev);
	netif_carrier_off(netdev);
	return 0;
}

static int add_netdev(struct mink_dev *dev)
{
	struct net_device *netdev;
	struct mink_net *net;
	int err;

	netdev =
		alloc_etherdev_mq(struct_size(net, channels, dev->comp_vectors), dev->comp_vectors);
	if (!netdev)
		return -ENOMEM;
	net = netdev_priv(netdev);
	net->dev = dev;
	net->netdev = netdev;
	net->notifier.notifier_call = mink_net_event;
	INIT_WORK(&net->sync, mink_net_sync);
	INIT_DELAYED_WORK(&net->recover, mink_net_recover);
	net->shape =
		(struct mink_net_shape){ dev->comp_vectors, { DEFAULT_LOG_RX, DEFAULT_LOG_TX } };
	net->clock.index = -1;
	netdev_rss_key_fill(net->rss.key, sizeof(net->rss.key));
	mink_rss_spread_evenly(net);
	mink_channels_init(net);

	err = describe_netdev(net);
	if (err)
		goto err_free;
	err = alloc_resources(net);
	if (err)
		goto err_free;
	blocking_notifier_chain_register(&dev->notifier, &net->notifier);
	err = register_netdev(netdev);
	if (err)
		goto err_notifier;
	dev->net = net;
	return 0;

err_notifier:
	blocking_notifier_chain_unregister(&dev->notifier, &net->notifier);
	cancel_delayed_work_sync(&net->recover);
	cancel_work_sync(&net->sync);
	free_resources(net);
err_free:
	free_netdev(netdev);
	return err;
}

/* After a reset, the network device comes back as it was, with its addresses. */
static int reattach(struct mink_net *net)
{
	int err = alloc_resources(net);

	if (err)
		return err;
	err = netif_running(net->netdev) ? mink_open(net->netdev) : 0;
	if (err) {
		free_resources(net);
		return err;
	}
	netif_device_attach(net->netdev);
	return 0;
}

int mink_net_attach(struct mink_dev *dev)
{
	int err;

	if (!dev->net)
		return add_netdev(dev);
	rtnl_lock();
	err = reattach(dev->net);
	rtnl_unlock();
	return err;
}

void mink_net_detach(struct mink_dev *dev)
{
	rtnl_lock();
	netif_device_detach(dev->net->netdev);
	mink_stop(dev->net->netdev);
	rtnl_unlock();
	free_resources(dev->net);
}

/* Frees the network device, if probe got far enough to add it. It must have been detached. */
void mink_net_remove(struct mink_dev *dev)
{
	struct mink_net *net = dev->net;

	if (!net)
		return;
	unregister_netdev(net->netdev);
	blocking_notifier_chain_unregister(&dev->notifier, &net->notifier);
	cancel_delayed_work_sync(&net->recover);
	cancel_work_sync(&net->sync);
	free_netdev(net->netdev);
}

struct net_device *mink_net_device(struct mink_dev *dev)
{
	return dev->net->netdev;
}
