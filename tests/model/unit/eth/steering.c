// SPDX-License-Identifier: GPL-2.0-or-later
/* Flow tables and RSS. */
#include <arpa/inet.h>

#include "lib/objects.h"

#define MASK(field) (MINK_FLOW_GROUP_IN_MASK + (field))
#define VALUE(field) (FTE(VALUE) + (field))
#define WORD(region, at) ((region) + MINK_FIELD(at, 31, 0))

static struct mink_rig_queue stock(struct mink_rig_queue rq)
{
	for (int i = 0; i < 64; i++)
		mink_drv_receive(rq.wq, mink_rig_blank(B, 128));
	return rq;
}

static uint32_t new_tir(const struct mink_rig_nic *nic, struct mink_rig_queue *rq)
{
	*rq = stock(mink_rig_open(mink_rig_prepare_rq(nic)));
	mink_rig_prepare_tir(nic, *rq);
	return mink_drv_run(nic->drv);
}

/* Prepares an entry, in a group of its own, that matches one field. */
static uint8_t *prepare_rule(uint32_t table, uint32_t index, unsigned int field, uint32_t value,
			     uint32_t destination)
{
	struct mink_drv *drv = &B->drv;
	uint8_t *in;

	mink_set(mink_rig_prepare_group(drv, table, index, index), MASK(field), UINT32_MAX);
	in = mink_rig_prepare_entry(drv, table, mink_drv_run(drv), index, destination);
	mink_set(in, VALUE(field), value);
	return in;
}

static void remove_rule(uint32_t table, uint32_t index)
{
	mink_set(mink_rig_prepare_on_table(&B->drv, MINK_OP_DELETE_FLOW_TABLE_ENTRY, table),
		 MINK_DELETE_FTE_IN_INDEX, index);
	mink_drv_run(&B->drv);
}

UNIT_TEST(each_field_matches_its_value_and_no_other)
{
	static const struct {
		enum mink_drv_gid gid;
		uint8_t protocol;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_DRV_IPV4, UDP, MINK_MATCH_DMAC + MINK_FIELD(4, 31, 16), 2 },
		{ MINK_DRV_IPV4, UDP, MINK_MATCH_SMAC + MINK_FIELD(4, 31, 16), 1 },
		{ MINK_DRV_IPV6_VLAN, UDP, MINK_MATCH_ETHERTYPE, 0x86dd },
		{ MINK_DRV_IPV4_VLAN, UDP, MINK_MATCH_FIRST_VID, MINK_DRV_VLAN },
		{ MINK_DRV_IPV4_VLAN, UDP, MINK_MATCH_CVLAN_TAG, 1 },
		{ MINK_DRV_IPV6, TCP, MINK_MATCH_IP_VERSION, 6 },
		{ MINK_DRV_IPV6, TCP, MINK_MATCH_IP_PROTOCOL, TCP },
		{ MINK_DRV_IPV6, TCP, MINK_MATCH_TTL_HOPLIMIT, 64 },
		{ MINK_DRV_IPV4, TCP, MINK_MATCH_TCP_SPORT, 1000 },
		{ MINK_DRV_IPV4, TCP, MINK_MATCH_TCP_DPORT, 2000 },
		{ MINK_DRV_IPV4, TCP, MINK_MATCH_UDP_DPORT, 0 },
		{ MINK_DRV_IPV6, UDP, MINK_MATCH_UDP_SPORT, 1000 },
		{ MINK_DRV_IPV4, UDP, WORD(MINK_MATCH_SRC_IP, 12), 0xc0000201 },
		{ MINK_DRV_IPV6, UDP, WORD(MINK_MATCH_DST_IP, 0), 0x20010db8 },
	};
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_rig_queue chosen, rest = stock(nic.rq);
	uint32_t tir = new_tir(&nic, &chosen), index = 0;

	for_each_row(row, rows) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, row->gid);

		inet.protocol = row->protocol;
		for (int wrong = 0; wrong <= 1; wrong++) {
			prepare_rule(nic.table, index, row->field, row->value ^ wrong, TO_TIR(tir));
			mink_drv_run(&B->drv);
			mink_rig_arrive(B, &inet);
			expect_cqe(wrong ? rest.cq : chosen.cq, RESP_SEND);
			expect_no_cqe(wrong ? chosen.cq : rest.cq);
			remove_rule(nic.table, index++);
		}
	}
}

UNIT_TEST(lowest_index_wins_and_can_drop_or_be_replaced)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_rig_queue low, high;
	uint32_t low_tir = new_tir(&nic, &low), high_tir = new_tir(&nic, &high);
	uint8_t *in;

	prepare_rule(nic.table, 9, MINK_MATCH_IP_VERSION, 4, TO_TIR(high_tir));
	mink_drv_run(&B->drv);
	in = prepare_rule(nic.table, 3, MINK_MATCH_IP_PROTOCOL, UDP, TO_TIR(low_tir));
	mink_set(in, FTE(FLOW_TAG), 0x777);
	mink_drv_run(&B->drv);
	mink_rig_arrive(B, &inet);
	expect_eq(expect_cqe(low.cq, RESP_SEND).qpn, 0x777);

	mink_set(in, MINK_IN_OP_MOD, 1);
	mink_set(in, FTE(ACTION), MINK_FLOW_ACTION_DROP);
	mink_drv_run(&B->drv);
	mink_rig_arrive(B, &inet);
	expect_no_cqe(low.cq);
	expect_no_cqe(high.cq);

	remove_rule(nic.table, 3);
	mink_rig_arrive(B, &inet);
	expect_cqe(high.cq, RESP_SEND);
}

UNIT_TEST(tables_lead_only_to_higher_levels)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_rig_queue rq = stock(nic.rq);
	struct mink_drv *drv = &B->drv;
	uint32_t root;
	uint8_t *in;

	mink_rig_prepare_table(drv, 0);
	root = mink_drv_run(drv);
	mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, root);
	mink_drv_run(drv);
	mink_rig_arrive(B, &inet);
	expect_no_cqe(rq.cq);

	prepare_rule(root, 0, MINK_MATCH_IP_VERSION, 4, TO_TABLE(nic.table));
	mink_drv_run(drv);
	mink_rig_arrive(B, &inet);
	expect_cqe(rq.cq, RESP_SEND);
	prepare_rule(nic.table, 0, MINK_MATCH_IP_VERSION, 4, TO_TABLE(root));
	expect_status(mink_drv_try(drv), BAD_RESOURCE);
	remove_rule(root, 0);

	in = mink_rig_prepare_on_table(drv, MINK_OP_MODIFY_FLOW_TABLE, root);
	mink_set(in, MINK_FLOW_CMD_SELECT, 1);
	mink_set(in, FTC(MISS_ACTION), 1);
	mink_set(in, FTC(MISS_ID), root);
	expect_status(mink_drv_try(drv), BAD_RESOURCE);
	mink_set(in, FTC(MISS_ID), nic.table);
	mink_drv_run(drv);
	mink_rig_arrive(B, &inet);
	expect_cqe(rq.cq, RESP_SEND);
}

/* The key and the results of Microsoft's RSS verification suite. */
static const uint8_t rss_key[40] = {
	0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67, 0x25, 0x3d, 0x43, 0xa3,
	0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb, 0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3,
	0x80, 0x30, 0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa,
};

static const struct vector {
	const char *destination, *source;
	uint16_t dport, sport;
	uint32_t hash[2]; /* of the addresses, and with the ports */
} vectors[] = {
	{ "161.142.100.80", "66.9.149.187", 1766, 2794, { 0x323e8fc2, 0x51ccc178 } },
	{ "65.69.140.83", "199.92.111.2", 4739, 14230, { 0xd718262a, 0xc626b0ea } },
	{ "12.22.207.184", "24.19.198.95", 38024, 12898, { 0xd2d0a5de, 0x5c2b394a } },
	{ "209.142.163.6", "38.27.205.30", 2217, 48228, { 0x82989176, 0xafc7327f } },
	{ "202.188.127.2", "153.39.163.191", 1303, 44251, { 0x5d1809c5, 0x10e828a2 } },
	{ "3ffe:2501:200:3::1", "3ffe:2501:200:1fff::7", 1766, 2794, { 0x2cc18cd5, 0x40207d3d } },
	{ "ff02::1", "3ffe:501:8::260:97ff:fe40:efab", 4739, 14230, { 0x0f0c461c, 0xdde51bbf } },
	{ "fe80::200:f8ff:fe21:67cf",
	  "3ffe:1900:4545:3:200:f8ff:fe21:67cf",
	  38024,
	  44251,
	  { 0x4b61e985, 0x02d1feef } },
};

struct spread {
	struct mink_rig_nic nic;
	struct mink_rig_queue rqs[4];
	uint32_t rqt, index;
	enum mink_hash_fn function;
};

static struct spread new_spread(void)
{
	struct spread s = { mink_rig_nic(B), .function = MINK_HASH_FN_TOEPLITZ };
	uint8_t *in;

	for (size_t i = 0; i < ARRAY_SIZE(s.rqs); i++)
		s.rqs[i] = stock(mink_rig_open(mink_rig_prepare_rq(&s.nic)));
	mink_rig_prepare_rqt(
		&B->drv, (struct mink_rig_queue[]){ s.nic.rq, s.nic.rq, s.nic.rq, s.nic.rq }, 4);
	s.rqt = mink_drv_run(&B->drv);

	in = mink_rig_prepare_rqt(&B->drv, s.rqs, 4);
	mink_set(in, MINK_IN_OPCODE, MINK_OP_MODIFY_RQT);
	mink_set(in, MINK_IN_OBJECT, s.rqt);
	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_RQT_LIST);
	mink_drv_run(&B->drv);
	return s;
}

/* Checks that the frame goes to the queue that its hash picks. */
static uint32_t hash_of(struct spread *s, const struct vector *v, bool ports, bool symmetric)
{
	bool ipv6 = strchr(v->source, ':');
	struct mink_wire_inet inet = mink_wire_between(1, 2, ipv6 ? MINK_DRV_IPV6 : MINK_DRV_IPV4);
	uint8_t *in = mink_rig_prepare_tir(&s->nic, s->nic.rq);
	struct mink_cqe cqe;
	uint32_t queue = 0;

	mink_set(in, WQ_CONTEXT(TIRC_DISP_TYPE), 1);
	mink_set(in, WQ_CONTEXT(TIRC_INDIRECT_TABLE), s->rqt);
	mink_set(in, WQ_CONTEXT(TIRC_RX_HASH_FN), s->function);
	mink_set(in, WQ_CONTEXT(TIRC_RX_HASH_SYMMETRIC), symmetric);
	mink_set(in, WQ_CONTEXT(TIRC_HASH) + MINK_RX_HASH_IPV6, ipv6);
	mink_set(in, WQ_CONTEXT(TIRC_HASH) + MINK_RX_HASH_FIELDS, ports ? 0xf : 0x3);
	memcpy(mink_at(in, WQ_CONTEXT(TIRC_KEY)), rss_key, sizeof(rss_key));
	prepare_rule(s->nic.table, s->index, MINK_MATCH_IP_PROTOCOL, TCP,
		     TO_TIR(mink_drv_run(&B->drv)));
	mink_drv_run(&B->drv);

	inet.protocol = TCP;
	inet.sport = v->sport;
	inet.dport = v->dport;
	inet_pton(ipv6 ? AF_INET6 : AF_INET, v->source, inet.source + (ipv6 ? 0 : 12));
	inet_pton(ipv6 ? AF_INET6 : AF_INET, v->destination, inet.destination + (ipv6 ? 0 : 12));
	mink_rig_arrive(B, &inet);
	remove_rule(s->nic.table, s->index++);

	while (!mink_drv_poll_cq(s->rqs[queue].cq, &cqe))
		expect(++queue < ARRAY_SIZE(s->rqs));
	expect_eq(__be32_to_cpu(cqe.rss_hash) % 4, queue);
	expect_eq(cqe.rss_type,
		  (ipv6 ? MINK_CQE_RSS_IPV6 : MINK_CQE_RSS_IPV4) | (ports ? MINK_CQE_RSS_TCP : 0));
	return __be32_to_cpu(cqe.rss_hash);
}

UNIT_TEST(toeplitz_gives_the_published_hashes)
{
	struct spread s = new_spread();

	for_each_row(v, vectors)
		for (int ports = 0; ports <= 1; ports++)
			expect_eq(hash_of(&s, v, ports, false), v->hash[ports]);
}

UNIT_TEST(symmetric_hash_is_the_same_both_ways)
{
	struct spread s = new_spread();

	for_each_row(v, vectors) {
		struct vector back = { v->source, v->destination, v->sport, v->dport };

		expect_eq(hash_of(&s, v, true, true), hash_of(&s, &back, true, true));
	}
}

UNIT_TEST(xor_hash_spreads_flows)
{
	struct spread s = new_spread();
	struct vector v = vectors[0];
	unsigned int used = 0;

	s.function = MINK_HASH_FN_INVERTED_XOR8;
	for (v.sport = 0; v.sport < 256; v.sport += 15)
		used |= 1 << hash_of(&s, &v, true, false) % 4;
	expect_eq(used, 0xf);
}
