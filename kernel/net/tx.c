// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sending Ethernet frames, with checksum and TCP segmentation offload. */
#include <linux/tcp.h>
#include <net/netdev_queues.h>

#include "net.h"

/* A WQE is a control and an Ethernet segment, the rest of the inline headers, and a gather list. */
#define INLINE_START sizeof_field(struct mink_wqe_eth, inline_start)
#define MAX_INLINE_UNITS 12
#define MAX_INLINE (INLINE_START + MAX_INLINE_UNITS * MINK_WQE_UNIT)
#define MAX_UNITS (2 + MAX_INLINE_UNITS + 1 + MAX_SKB_FRAGS)
static_assert(MAX_UNITS <= MINK_WQE_MAX_UNITS);

#define STOP_BLOCKS mink_wqe_blocks(MAX_UNITS)
#define WAKE_BLOCKS (4 * STOP_BLOCKS)

struct mink_tx_slot {
	struct sk_buff *skb;
	u8 first_data; /* the index of the WQE's first unit that is a data segment */
	u8 units;
};

struct mink_tx_mapping {
	dma_addr_t dma;
	u32 len;
};

static struct mink_net *net_of(const struct mink_tx *tx)
{
	return tx->queue.channel->net;
}

static struct netdev_queue *txq_of(const struct mink_tx *tx)
{
	return netdev_get_tx_queue(net_of(tx)->netdev, tx->queue.channel->index);
}

static u32 free_blocks(const struct mink_tx *tx)
{
	return mink_ring_size(tx->queue.log_size) - (READ_ONCE(tx->head) - READ_ONCE(tx->tail));
}

/* Returns the ring index of a 16-byte unit of the WQE that starts at `block`. */
static u32 unit_index(const struct mink_tx *tx, u32 block, unsigned int unit)
{
	return mink_ring_slot(block * MINK_WQE_BLOCK_UNITS + unit,
			      tx->queue.log_size + MINK_LOG_WQE_BLOCK - MINK_LOG_WQE_UNIT);
}

static void *next_unit(struct mink_tx *tx, struct mink_tx_slot *slot)
{
	return mink_buf_at(&tx->queue.buf, unit_index(tx, tx->head, slot->units++) * MINK_WQE_UNIT);
}

static void unmap_wqe(struct mink_tx *tx, const struct mink_tx_slot *slot, u32 block)
{
	for (unsigned int unit = slot->first_data; unit < slot->units; unit++) {
		const struct mink_tx_mapping *mapping = &tx->mappings[unit_index(tx, block, unit)];

		dma_unmap_page(&net_of(tx)->dev->pdev->dev, mapping->dma, mapping->len,
			       DMA_TO_DEVICE);
	}
}

/*
 * Copies headers into the WQE, and returns their length. Some cards need the Ethernet header inline
 * in every WQE, and all need the headers up to TCP's inline for segmentation.
 */
static unsigned int add_headers(struct mink_tx *tx, struct mink_tx_slot *slot,
				const struct sk_buff *skb)
{
	unsigned int len = skb_is_gso(skb) ? skb_tcp_all_headers(skb) :
					     min_t(unsigned int, skb_headlen(skb), VLAN_ETH_HLEN);
	struct mink_wqe_eth *eth = next_unit(tx, slot);

	*eth = (struct mink_wqe_eth){
		.mss = cpu_to_be16(skb_shinfo(skb)->gso_size),
		.inline_size = cpu_to_be16(len),
	};
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		eth->checksums = MINK_WQE_ETH_L3_CSUM | MINK_WQE_ETH_L4_CSUM;

	memcpy(eth->inline_start, skb->data, INLINE_START);
	for (unsigned int done = INLINE_START; done < len; done += MINK_WQE_UNIT)
		memcpy(next_unit(tx, slot), skb->data + done, umin(len - done, MINK_WQE_UNIT));
	return len;
}

static int add_data(struct mink_tx *tx, struct mink_tx_slot *slot, struct page *page,
		    unsigned int offset, unsigned int len)
{
	struct device *device = &net_of(tx)->dev->pdev->dev;
	struct mink_wqe_data *data;
	dma_addr_t dma;

	if (!len)
		return 0;
	dma = dma_map_page(device, page, offset, len, DMA_TO_DEVICE);
	if (dma_mapping_error(device, dma))
		return -ENOMEM;

	tx->mappings[unit_index(tx, tx->head, slot->units)] = (struct mink_tx_mapping){ dma, len };
	data = next_unit(tx, slot);
	data->byte_count = cpu_to_be32(len);
	data->lkey = cpu_to_be32(net_of(tx)->mkey);
	data->addr = cpu_to_be64(dma);
	return 0;
}

static int post_frame(struct mink_tx *tx, struct sk_buff *skb)
{
	const struct skb_shared_info *shinfo = skb_shinfo(skb);
	struct mink_tx_slot *slot = &tx->slots[mink_ring_slot(tx->head, tx->queue.log_size)];
	u32 opcode = skb_is_gso(skb) ? MINK_WQE_OP_LSO : MINK_WQE_OP_SEND;
	struct mink_wqe_ctrl *ctrl;
	unsigned int inlined;
	int err;

	*slot = (struct mink_tx_slot){ .skb = skb };
	ctrl = next_unit(tx, slot);
	inlined = add_headers(tx, slot, skb);

	slot->first_data = slot->units;
	err = add_data(tx, slot, virt_to_page(skb->data + inlined),
		       offset_in_page(skb->data + inlined), skb_headlen(skb) - inlined);
	for (unsigned int i = 0; !err && i < shinfo->nr_frags; i++)
		err = add_data(tx, slot, skb_frag_page(&shinfo->frags[i]),
			       skb_frag_off(&shinfo->frags[i]), skb_frag_size(&shinfo->frags[i]));
	if (err) {
		unmap_wqe(tx, slot, tx->head);
		return err;
	}

	*ctrl = (struct mink_wqe_ctrl){
		.index_opcode = cpu_to_be32((u16)tx->head << 8 | opcode),
		.qpn_units = cpu_to_be32(tx->queue.id << 8 | slot->units),
		.flags = MINK_WQE_SIGNALED,
	};
	tx->doorbell = mink_load64(ctrl);
	WRITE_ONCE(tx->head, tx->head + mink_wqe_blocks(slot->units));
	return 0;
}

static void ring_doorbell(struct mink_tx *tx)
{
	struct mink_wq_dbr *record = tx->queue.record.cpu;

	if (!tx->doorbell)
		return;
	/* Write the WQEs before the doorbell record, which lets the device fetch them. */
	dma_wmb();
	WRITE_ONCE(record->send, cpu_to_be32((u16)tx->head));
	mink_ring_doorbell(net_of(tx)->dev, MINK_UAR_SEND, tx->doorbell);
	tx->doorbell = 0;
}

netdev_tx_t mink_start_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct mink_net *net = netdev_priv(netdev);
	struct mink_tx *tx = &net->channels[skb_get_queue_mapping(skb)].tx;
	struct netdev_queue *txq = txq_of(tx);

	if (post_frame(tx, skb)) {
		DEV_STATS_INC(netdev, tx_dropped);
		dev_kfree_skb_any(skb);
		ring_doorbell(tx);
		return NETDEV_TX_OK;
	}

	if (skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP && READ_ONCE(net->clock.stamps_tx))
		skb_shinfo(skb)->tx_flags |= SKBTX_IN_PROGRESS;
	skb_tx_timestamp(skb);
	netif_txq_maybe_stop(txq, free_blocks(tx), STOP_BLOCKS, WAKE_BLOCKS);
	if (__netdev_tx_sent_queue(txq, skb->len, netdev_xmit_more()))
		ring_doorbell(tx);
	return NETDEV_TX_OK;
}

netdev_features_t mink_features_check(struct sk_buff *skb, struct net_device *netdev,
				      netdev_features_t features)
{
	if (skb_is_gso_tcp(skb) && skb_tcp_all_headers(skb) > umin(MAX_INLINE, skb_headlen(skb)))
		features &= ~NETIF_F_GSO_MASK;
	return vlan_features_check(skb, features);
}

/* Frees the blocks of the oldest WQE, and returns its frame. */
static struct sk_buff *retire_wqe(struct mink_tx *tx)
{
	const struct mink_tx_slot *slot = &tx->slots[mink_ring_slot(tx->tail, tx->queue.log_size)];
	struct sk_buff *skb = slot->skb;

	unmap_wqe(tx, slot, tx->tail);
	/* Finish reading the slot before mink_start_xmit() can see that it is free. */
	smp_store_release(&tx->tail, tx->tail + mink_wqe_blocks(slot->units));
	return skb;
}

static void finish_frame(struct mink_channel *channel, const struct mink_cqe *cqe,
			 struct sk_buff *skb)
{
	if (mink_cqe_opcode(cqe) != MINK_CQE_REQ) {
		DEV_STATS_INC(channel->net->netdev, tx_errors);
		mink_net_wqe_failed(&channel->tx.queue, cqe->syndrome);
		return;
	}
	mink_channel_count(channel, MINK_NET_TX, skb_shinfo(skb)->gso_segs ?: 1, skb->len);
	if (skb_shinfo(skb)->tx_flags & SKBTX_IN_PROGRESS)
		skb_tstamp_tx(skb, &(struct skb_shared_hwtstamps){
					   .hwtstamp = mink_cqe_time(channel->net, cqe) });
}

/* Returns whether the CQ has been emptied. Every WQE is signaled, so each CQE retires one. */
bool mink_tx_poll(struct mink_channel *channel, int budget)
{
	struct mink_tx *tx = &channel->tx;
	unsigned int frames = 0, bytes = 0;
	const struct mink_cqe *cqe;

	while (frames < NAPI_POLL_WEIGHT && (cqe = mink_hw_cq_next(&tx->queue.cq.hw))) {
		struct sk_buff *skb;

		if (tx->tail == READ_ONCE(tx->head))
			break;
		skb = retire_wqe(tx);
		finish_frame(channel, cqe, skb);
		frames++;
		bytes += skb->len;
		napi_consume_skb(skb, budget);
	}
	mink_hw_cq_release(&tx->queue.cq.hw);
	netif_txq_completed_wake(txq_of(tx), frames, bytes, free_blocks(tx), WAKE_BLOCKS);
	return frames < NAPI_POLL_WEIGHT;
}

static void fill_sq_context(const struct mink_net *net, void *sqc)
{
	mink_set(sqc, MINK_SQC_FLUSH_IN_ERROR_EN, 1);
	/*
	 * If the vport context decides the inline mode, ask for mode 1, in which WQEs carry the
	 * Ethernet header inline.
	 */
	mink_set(sqc, MINK_SQC_MIN_WQE_INLINE_MODE,
		 mink_get(net->dev->eth_caps, MINK_ETH_CAP_WQE_INLINE_MODE) ==
			 MINK_CAP_INLINE_MODE_VPORT_CONTEXT);
	mink_set(sqc, MINK_SQC_TIS_LST_SZ, 1);
	mink_set(sqc, MINK_SQC_TIS_NUM_0, net->tisn);
	mink_set(mink_at(sqc, MINK_SQC_WQ), MINK_WQ_UAR_PAGE, net->dev->uarn);
}

/* Frees the frames whose WQEs have not completed. The device must have stopped using them. */
static void drop_frames(struct mink_tx *tx)
{
	while (tx->tail != tx->head) {
		DEV_STATS_INC(net_of(tx)->netdev, tx_dropped);
		dev_kfree_skb(retire_wqe(tx));
	}
	netdev_tx_reset_queue(txq_of(tx));
}

static void rewind_sq(struct mink_channel *channel)
{
	struct mink_tx *tx = &channel->tx;
	struct mink_wq_dbr *record = tx->queue.record.cpu;

	drop_frames(tx);
	tx->head = 0;
	tx->tail = 0;
	tx->doorbell = 0;
	WRITE_ONCE(record->send, 0);
}

static const struct mink_net_queue_kind sq_kind = {
	.create = MINK_OP_CREATE_SQ,
	.query = MINK_OP_QUERY_SQ,
	.modify = MINK_OP_MODIFY_SQ,
	.destroy = MINK_OP_DESTROY_SQ,
	.state_field = MINK_SQC_STATE,
	.cqn_field = MINK_SQC_CQN,
	.way = MINK_NET_TX,
	.fill_context = fill_sq_context,
	.rewind = rewind_sq,
};

int mink_tx_open(struct mink_channel *channel)
{
	u32 blocks = mink_ring_size(channel->net->shape.log_size[MINK_NET_TX]);
	struct mink_tx *tx = &channel->tx;
	int err = -ENOMEM;

	*tx = (struct mink_tx){
		.slots = kvcalloc(blocks, sizeof(*tx->slots), GFP_KERNEL),
		.mappings =
			kvcalloc(blocks * MINK_WQE_BLOCK_UNITS, sizeof(*tx->mappings), GFP_KERNEL),
	};
	if (tx->slots && tx->mappings)
		err = mink_net_queue_create(channel, &tx->queue, &sq_kind);
	if (err) {
		kvfree(tx->mappings);
		kvfree(tx->slots);
	}
	return err;
}

void mink_tx_close(struct mink_channel *channel)
{
	struct mink_tx *tx = &channel->tx;

	mink_net_queue_destroy(&tx->queue);
	drop_frames(tx);
	kvfree(tx->mappings);
	kvfree(tx->slots);
}
