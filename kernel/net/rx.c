// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Receiving Ethernet frames into pages from a page pool.
 *
 * A page goes up the stack only after a new one has been allocated to replace it. Under memory
 * pressure frames are therefore dropped, but the RQ never runs out of buffers.
 */
#include <linux/etherdevice.h>
#include <net/page_pool/helpers.h>

#include "net.h"

#define SLOT_PAGES DIV_ROUND_UP(MINK_RX_MAX_FRAME, PAGE_SIZE)
static_assert(SLOT_PAGES < MINK_WQE_BLOCK_UNITS);

struct mink_rx_slot {
	struct page *pages[SLOT_PAGES];
};

/* The ring is always full, so the slot to post next is also the one to complete next. */
static u32 current_index(const struct mink_rx *rx)
{
	return mink_ring_slot(rx->posted, rx->queue.log_size);
}

static void post_slot(struct mink_rx *rx)
{
	const struct mink_rx_slot *slot = &rx->slots[current_index(rx)];
	struct mink_wqe_data *data =
		mink_buf_at(&rx->queue.buf, current_index(rx) * MINK_WQE_BLOCK);

	for (unsigned int i = 0; i < SLOT_PAGES; i++, data++) {
		data->byte_count = cpu_to_be32(PAGE_SIZE);
		data->lkey = cpu_to_be32(rx->queue.channel->net->mkey);
		data->addr = cpu_to_be64(page_pool_get_dma_addr(slot->pages[i]));
	}
	data->lkey = cpu_to_be32(MINK_LKEY_END);
	rx->posted++;
}

static void publish_slots(struct mink_rx *rx)
{
	struct mink_wq_dbr *record = rx->queue.record.cpu;

	/* Write the WQEs before the doorbell record, which lets the device fetch them. */
	dma_wmb();
	WRITE_ONCE(record->recv, cpu_to_be32((u16)rx->posted));
}

static int move_pages(struct mink_rx *rx, struct sk_buff *skb, unsigned int len)
{
	struct mink_rx_slot *slot = &rx->slots[current_index(rx)];

	skb_mark_for_recycle(skb);
	for (unsigned int i = 0; len; i++) {
		struct page *fresh = page_pool_dev_alloc_pages(rx->pool);
		unsigned int part = umin(len, PAGE_SIZE);

		if (!fresh)
			return -ENOMEM;
		page_pool_dma_sync_for_cpu(rx->pool, slot->pages[i], 0, part);
		skb_add_rx_frag(skb, i, slot->pages[i], 0, part, PAGE_SIZE);
		slot->pages[i] = fresh;
		len -= part;
	}
	return 0;
}

static void receive_frame(struct mink_channel *channel, const struct mink_cqe *cqe)
{
	const u8 verified = MINK_CQE_L3_OK | MINK_CQE_L4_OK;
	u32 len = be32_to_cpu(READ_ONCE(cqe->byte_count));
	struct mink_net *net = channel->net;
	struct net_device *netdev = net->netdev;
	struct sk_buff *skb;

	if (mink_cqe_opcode(cqe) == MINK_CQE_RESP_ERR)
		mink_net_wqe_failed(&channel->rx.queue, cqe->syndrome);
	if (mink_cqe_opcode(cqe) != MINK_CQE_RESP_SEND || len < ETH_HLEN ||
	    len > MINK_RX_MAX_FRAME) {
		DEV_STATS_INC(netdev, rx_errors);
		return;
	}
	skb = napi_get_frags(&channel->napi);
	if (!skb || move_pages(&channel->rx, skb, len)) {
		napi_free_frags(&channel->napi);
		DEV_STATS_INC(netdev, rx_dropped);
		return;
	}

	if (netdev->features & NETIF_F_RXCSUM && (cqe->checks & verified) == verified)
		skb->ip_summed = CHECKSUM_UNNECESSARY;
	if (is_multicast_ether_addr(skb_frag_address(&skb_shinfo(skb)->frags[0])))
		DEV_STATS_INC(netdev, multicast);
	if (netdev->features & NETIF_F_RXHASH && cqe->rss_type)
		skb_set_hash(skb, be32_to_cpu(cqe->rss_hash),
			     cqe->rss_type & (MINK_CQE_RSS_TCP | MINK_CQE_RSS_UDP) ?
				     PKT_HASH_TYPE_L4 :
				     PKT_HASH_TYPE_L3);
	skb_hwtstamps(skb)->hwtstamp = READ_ONCE(net->clock.stamps_rx) ? mink_cqe_time(net, cqe) :
									 0;
	skb_record_rx_queue(skb, channel->index);
	mink_channel_count(channel, MINK_NET_RX, 1, len);
	napi_gro_frags(&channel->napi);
}

int mink_rx_poll(struct mink_channel *channel, int budget)
{
	struct mink_hw_cq *cq = &channel->rx.queue.cq.hw;
	const struct mink_cqe *cqe;
	int done;

	for (done = 0; done < budget && (cqe = mink_hw_cq_next(cq)); done++) {
		receive_frame(channel, cqe);
		post_slot(&channel->rx);
	}
	if (done) {
		mink_hw_cq_release(cq);
		publish_slots(&channel->rx);
	}
	return done;
}

static void free_slots(struct mink_rx *rx)
{
	for (u32 i = 0; i < mink_ring_size(rx->queue.log_size); i++)
		for (unsigned int j = 0; j < SLOT_PAGES && rx->slots[i].pages[j]; j++)
			page_pool_put_full_page(rx->pool, rx->slots[i].pages[j], false);
	kvfree(rx->slots);
}

static int alloc_slots(struct mink_rx *rx)
{
	rx->slots = kvcalloc(mink_ring_size(rx->queue.log_size), sizeof(*rx->slots), GFP_KERNEL);
	if (!rx->slots)
		return -ENOMEM;

	for (u32 i = 0; i < mink_ring_size(rx->queue.log_size); i++) {
		for (unsigned int j = 0; j < SLOT_PAGES; j++) {
			rx->slots[i].pages[j] = page_pool_alloc_pages(rx->pool, GFP_KERNEL);
			if (!rx->slots[i].pages[j]) {
				free_slots(rx);
				return -ENOMEM;
			}
		}
	}
	return 0;
}

static void fill_rq_context(const struct mink_net *net, void *rqc)
{
	mink_set(rqc, MINK_RQC_VSD, 1);
	mink_set(rqc, MINK_RQC_COUNTER_SET_ID, net->counter_set);
}

/* Every slot always has its pages, so filling the ring cannot fail. */
static void post_all_slots(struct mink_channel *channel)
{
	struct mink_rx *rx = &channel->rx;

	rx->posted = 0;
	while (rx->posted < mink_ring_size(rx->queue.log_size))
		post_slot(rx);
	publish_slots(rx);
}

static const struct mink_net_queue_kind rq_kind = {
	.create = MINK_OP_CREATE_RQ,
	.query = MINK_OP_QUERY_RQ,
	.modify = MINK_OP_MODIFY_RQ,
	.destroy = MINK_OP_DESTROY_RQ,
	.state_field = MINK_RQC_STATE,
	.cqn_field = MINK_RQC_CQN,
	.way = MINK_NET_RX,
	.fill_context = fill_rq_context,
	.rewind = post_all_slots,
};

int mink_rx_open(struct mink_channel *channel)
{
	struct mink_net *net = channel->net;
	const struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV,
		.pool_size = mink_ring_size(net->shape.log_size[MINK_NET_RX]) * SLOT_PAGES,
		.nid = NUMA_NO_NODE,
		.dev = &net->dev->pdev->dev,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE,
		.netdev = net->netdev,
		.queue_idx = channel->index,
	};
	struct mink_rx *rx = &channel->rx;
	int err;

	*rx = (struct mink_rx){ .pool = page_pool_create(&params) };
	if (IS_ERR(rx->pool))
		return PTR_ERR(rx->pool);
	err = mink_net_queue_create(channel, &rx->queue, &rq_kind);
	if (err)
		goto err_pool;
	err = alloc_slots(rx);
	if (err)
		goto err_queue;

	post_all_slots(channel);
	return 0;

err_queue:
	mink_net_queue_destroy(&rx->queue);
err_pool:
	page_pool_destroy(rx->pool);
	return err;
}

void mink_rx_close(struct mink_channel *channel)
{
	mink_net_queue_destroy(&channel->rx.queue);
	free_slots(&channel->rx);
	page_pool_destroy(channel->rx.pool);
}
