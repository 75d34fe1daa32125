// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Channels: polling them, and opening, closing and reshaping all of them together. */
#include <linux/ethtool.h>

#include "net.h"

static int mink_napi_poll(struct napi_struct *napi, int budget)
{
	struct mink_channel *channel = container_of(napi, struct mink_channel, napi);
	bool sends_done = mink_tx_poll(channel, budget);
	int received = mink_rx_poll(channel, budget);

	if (!sends_done || received == budget)
		return budget;
	if (napi_complete_done(napi, received)) {
		mink_hw_cq_arm(channel->net->dev, &channel->tx.queue.cq.hw, MINK_CQ_ARM_NEXT);
		mink_hw_cq_arm(channel->net->dev, &channel->rx.queue.cq.hw, MINK_CQ_ARM_NEXT);
	}
	return received;
}

void mink_channels_init(struct mink_net *net)
{
	for (u32 i = 0; i < net->netdev->num_tx_queues; i++) {
		net->channels[i].net = net;
		net->channels[i].index = i;
		netif_napi_add(net->netdev, &net->channels[i].napi, mink_napi_poll);
	}
}

void mink_net_resume(struct mink_net *net)
{
	net->running = true;
	mink_for_each_channel(net, channel)
		napi_enable(&channel->napi);
	/* The first poll arms the CQs. */
	local_bh_disable();
	mink_for_each_channel(net, channel)
		napi_schedule(&channel->napi);
	netif_tx_wake_all_queues(net->netdev);
	local_bh_enable();
}

/* Stops the driver's use of all queues, if it has not stopped already. */
void mink_net_pause(struct mink_net *net)
{
	if (!net->running)
		return;
	net->running = false;
	mink_for_each_channel(net, channel)
		napi_disable(&channel->napi);
	netif_tx_disable(net->netdev);
	/*
	 * A poll arms the CQs after napi_complete_done(), when napi_disable() may already have
	 * returned. Wait for it to finish before the CQs are changed or freed.
	 */
	synchronize_net();
}

/* Tells the stack which NAPI context polls the channel's queues, or that none does. */
static void link_queues(struct mink_channel *channel, struct napi_struct *napi)
{
	netif_queue_set_napi(channel->net->netdev, channel->index, NETDEV_QUEUE_TYPE_TX, napi);
	netif_queue_set_napi(channel->net->netdev, channel->index, NETDEV_QUEUE_TYPE_RX, napi);
}

static int open_channel(struct mink_channel *channel)
{
	struct mink_dev *dev = channel->net->dev;
	int err;

	/* After a reset, the device has fewer vectors if CPUs have gone offline. */
	channel->vector = channel->index % dev->comp_vectors;
	err = mink_tx_open(channel);
	if (err)
		return err;
	err = mink_rx_open(channel);
	if (err) {
		mink_tx_close(channel);
		return err;
	}
	netif_napi_set_irq(&channel->napi, mink_comp_eq(dev, channel->vector)->irq);
	link_queues(channel, &channel->napi);
	return 0;
}

static void close_channels(struct mink_net *net, u32 count)
{
	while (count--) {
		link_queues(&net->channels[count], NULL);
		mink_rx_close(&net->channels[count]);
		mink_tx_close(&net->channels[count]);
	}
}

int mink_net_open_queues(struct mink_net *net)
{
	int err = netif_set_real_num_queues(net->netdev, net->shape.channels, net->shape.channels);
	u32 opened = 0;

	while (!err && opened < net->shape.channels) {
		err = open_channel(&net->channels[opened]);
		opened += !err;
	}
	if (!err)
		err = mink_steering_open(net);
	if (err) {
		close_channels(net, opened);
		return err;
	}

	net->has_queues = true;
	mink_net_resume(net);
	/* The new flow table has no rule for promiscuous mode yet. */
	schedule_work(&net->sync);
	return 0;
}

void mink_net_close_queues(struct mink_net *net)
{
	if (!net->has_queues)
		return;
	net->has_queues = false;
	mink_net_pause(net);
	mink_steering_close(net);
	close_channels(net, net->shape.channels);
}

static int take_shape(struct mink_net *net, struct mink_net_shape shape)
{
	net->shape = shape;
	if (!netif_is_rxfh_configured(net->netdev))
		mink_rss_spread_evenly(net);
	if (net->open)
		return mink_net_open_queues(net);
	return netif_set_real_num_queues(net->netdev, shape.channels, shape.channels);
}

/*
 * Replaces the queues. The link stays up meanwhile, so RDMA traffic is not disturbed. If the new
 * queues cannot be had, the old shape comes back.
 */
int mink_net_reshape(struct mink_net *net, struct mink_net_shape shape)
{
	struct mink_net_shape old = net->shape;
	int err;

	mink_net_close_queues(net);
	err = take_shape(net, shape);
	if (err && take_shape(net, old))
		schedule_delayed_work(&net->recover, 0);
	return err;
}
