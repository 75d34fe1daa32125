// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Receive side scaling. A flow table sorts frames by their protocols. Each kind has a TIR, which
 * hashes the fields that it has, and looks the hash up in one table of RQs (the RQT).
 */
#include <linux/ethtool.h>

#include "net.h"

#define ADDRESSES (MINK_HASH_SEL_SRC_IP | MINK_HASH_SEL_DST_IP)
#define PORTS (MINK_HASH_SEL_L4_SPORT | MINK_HASH_SEL_L4_DPORT)

/* In the order of the flow table's groups, from the most exact match to the least. */
static const struct mink_flow_match kinds[MINK_RSS_KINDS] = {
	{ .ethertype = ETH_P_IP, .protocol = IPPROTO_TCP },
	{ .ethertype = ETH_P_IP, .protocol = IPPROTO_UDP },
	{ .ethertype = ETH_P_IPV6, .protocol = IPPROTO_TCP },
	{ .ethertype = ETH_P_IPV6, .protocol = IPPROTO_UDP },
	{ .ethertype = ETH_P_IP },
	{ .ethertype = ETH_P_IPV6 },
	{},
};

void mink_rss_spread_evenly(struct mink_net *net)
{
	for (u32 i = 0; i < MINK_RSS_ENTRIES; i++)
		net->rss.channels[i] = ethtool_rxfh_indir_default(i, net->shape.channels);
}

/* Runs a command that creates an object, or one that modifies the parts of it that `select` names. */
static int put_object(struct mink_net *net, enum mink_opcode op, void *in, size_t len, u32 select,
		      u32 *id)
{
	if (!select)
		return mink_fw_create(net->dev, op, in, len, id);
	mink_set(in, MINK_IN_OBJECT, *id);
	mink_set(in, MINK_WQ_CMD_SELECT, select);
	return mink_cmd_exec(net->dev, op, in, len, NULL, 0);
}

static int put_rqt(struct mink_net *net, enum mink_opcode op, u32 select)
{
	const size_t list = MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_RQTC_BYTES;
	const size_t len = list + MINK_RSS_ENTRIES * sizeof(u32);
	void *in __free(kfree) = kzalloc(len, GFP_KERNEL);

	if (!in)
		return -ENOMEM;
	mink_set(mink_at(in, MINK_WQ_CMD_CONTEXT), MINK_RQTC_MAX_SIZE, MINK_RSS_ENTRIES);
	mink_set(mink_at(in, MINK_WQ_CMD_CONTEXT), MINK_RQTC_ACTUAL_SIZE, MINK_RSS_ENTRIES);
	for (u32 i = 0; i < MINK_RSS_ENTRIES; i++)
		mink_store32(in + list + i * sizeof(u32),
			     net->channels[net->rss.channels[i]].rx.queue.id);
	return put_object(net, op, in, len, select, &net->rqtn);
}

static int put_tir(struct mink_net *net, u32 kind, enum mink_opcode op, u32 select)
{
	u8 in[MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_TIRC_BYTES] = {};
	void *tirc = mink_at(in, MINK_WQ_CMD_CONTEXT);
	void *hash = mink_at(tirc, MINK_TIRC_HASH);

	mink_set(tirc, MINK_TIRC_DISP_TYPE, 1);
	mink_set(tirc, MINK_TIRC_INDIRECT_TABLE, net->rqtn);
	mink_set(tirc, MINK_TIRC_TRANSPORT_DOMAIN, net->transport_domain);
	if (kinds[kind].ethertype) {
		mink_set(tirc, MINK_TIRC_RX_HASH_FN, MINK_HASH_FN_TOEPLITZ);
		memcpy(mink_at(tirc, MINK_TIRC_KEY), net->rss.key, sizeof(net->rss.key));
		mink_set(hash, MINK_RX_HASH_IPV6, kinds[kind].ethertype == ETH_P_IPV6);
		mink_set(hash, MINK_RX_HASH_UDP, kinds[kind].protocol == IPPROTO_UDP);
		mink_set(hash, MINK_RX_HASH_FIELDS, ADDRESSES | (kinds[kind].protocol ? PORTS : 0));
	}
	return put_object(net, op, in, sizeof(in), select, &net->tirns[kind]);
}

/* Gives the device the key and the channels of net->rss. No frame is lost meanwhile. */
int mink_rss_apply(struct mink_net *net)
{
	int err = put_rqt(net, MINK_OP_MODIFY_RQT, MINK_SELECT_RQT_LIST);

	for (u32 kind = 0; !err && kind < MINK_RSS_KINDS; kind++)
		err = put_tir(net, kind, MINK_OP_MODIFY_TIR, MINK_SELECT_TIR_HASH);
	return err;
}

static void destroy_hashing(struct mink_net *net, u32 tirs)
{
	while (tirs--)
		mink_fw_destroy(net->dev, MINK_OP_DESTROY_TIR, net->tirns[tirs]);
	mink_fw_destroy(net->dev, MINK_OP_DESTROY_RQT, net->rqtn);
}

void mink_rss_close(struct mink_net *net)
{
	mink_flow_table_destroy(&net->rss_table);
	destroy_hashing(net, MINK_RSS_KINDS);
}

int mink_rss_open(struct mink_net *net)
{
	int err = put_rqt(net, MINK_OP_CREATE_RQT, 0);
	u32 tirs = 0;

	if (err)
		return err;
	net->rss_table = (struct mink_flow_table){
		.dev = net->dev,
		.type = MINK_FLOW_TABLE_NIC_RX,
		.level = 1,
		.groups = { { 4, { .ethertype = U16_MAX, .protocol = U8_MAX } },
			    { 2, { .ethertype = U16_MAX } },
			    { 1 } },
	};
	while (!err && tirs < MINK_RSS_KINDS) {
		err = put_tir(net, tirs, MINK_OP_CREATE_TIR, 0);
		tirs += !err;
	}
	if (!err)
		err = mink_flow_table_create(&net->rss_table);
	if (err) {
		destroy_hashing(net, tirs);
		return err;
	}

	for (u32 kind = 0; !err && kind < MINK_RSS_KINDS; kind++)
		err = mink_flow_forward(&net->rss_table, kind, kinds[kind],
					&(u32){ MINK_TO_TIR(net->tirns[kind]) }, 1);
	if (err)
		mink_rss_close(net);
	return err;
}
