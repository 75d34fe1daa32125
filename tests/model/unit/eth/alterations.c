// SPDX-License-Identifier: GPL-2.0-or-later
/* Transmit tables, header rewrites and tunnels. */
#include <stdlib.h>

#include "lib/objects.h"

#define MISC(field) (MINK_REGION(MINK_MATCH_BYTES) + MINK_MISC_##field)
#define SET(field) (MINK_ACTION_TYPE_SET << 28 | MINK_OUTER_##field << 16)
#define ADD(field) (MINK_ACTION_TYPE_ADD << 28 | MINK_OUTER_##field << 16)
#define GRE 47

/* A table with one rule for every frame, whose preparation is left for the caller to finish. */
static uint8_t *prepare_rule(struct mink_drv *drv, uint8_t type, uint32_t action, uint32_t tir)
{
	bool transmit = type == MINK_FLOW_TABLE_NIC_TX;
	uint8_t *in = mink_rig_prepare_table(drv, 0);
	uint32_t table;

	mink_set(in, MINK_FLOW_CMD_TABLE_TYPE, type);
	mink_set(in, FTC(REFORMAT_EN), 1);
	mink_set(in, FTC(DECAP_EN), !transmit);
	table = mink_drv_run(drv);
	mink_set(mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, table),
		 MINK_FLOW_CMD_TABLE_TYPE, type);
	mink_drv_run(drv);
	mink_rig_prepare_group(drv, table, 0, 0);
	in = mink_rig_prepare_entry(drv, table, mink_drv_run(drv), 0, TO_TIR(tir));
	mink_set(in, FTE(ACTION), action);
	mink_set(in, FTE(DESTINATIONS), !transmit);
	return in;
}

/* Every frame gets the action, whose object is `id`. */
static void alter(const struct mink_rig_nic *nic, uint8_t type, uint32_t action, uint32_t id)
{
	uint32_t fate = type == MINK_FLOW_TABLE_NIC_TX ? MINK_FLOW_ACTION_ALLOW :
							 MINK_FLOW_ACTION_FWD_DEST;
	uint8_t *in = prepare_rule(nic->drv, type, action | fate, nic->tir);

	mink_set(in, FTE(PACKET_REFORMAT_ID), id);
	mink_set(in, FTE(MODIFY_HEADER_ID), id);
	mink_drv_run(nic->drv);
}

static void expect_arrival(const struct mink_rig_nic *nic, struct mink_drv_span to,
			   struct mink_drv_span wanted)
{
	expect_eq(expect_cqe(nic->rq.cq, RESP_SEND).bytes, wanted.len);
	expect_bytes(bytes(B, to), bytes(A, wanted), wanted.len);
}

static struct mink_wire_inet sample(enum mink_drv_gid gid, uint8_t protocol)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, gid);

	inet.protocol = protocol;
	inet.len = 101;
	inet.payload = bytes(A, mink_rig_filled(A, inet.len));
	return inet;
}

UNIT_TEST(transmit_tables_drop_and_let_a_miss_pass)
{
	struct mink_wire_inet inet = sample(MINK_DRV_IPV4, UDP);
	struct mink_drv_span frame = mink_rig_frame_in(A, &inet);
	struct mink_rig_nic nic = mink_rig_nic(A);
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_pair rc = RC();
	uint8_t *in = prepare_rule(&A->drv, MINK_FLOW_TABLE_NIC_TX, MINK_FLOW_ACTION_DROP, 0);
	uint32_t table = mink_get(in, MINK_FLOW_CMD_TABLE_ID);

	mink_drv_run(&A->drv);
	mink_rig_transmit(nic.sq, frame, 0, 0, 0);
	expect_cqe(nic.sq.cq, REQ);
	expect(!mink_rig_next_frame(A));

	/* RoCE does not pass through them. */
	mink_rig_start(rc, &write);
	expect_done(rc, &write);

	mink_rig_forget(A);
	mink_rig_prepare_on_table(&A->drv, MINK_OP_DELETE_FLOW_TABLE_ENTRY, table);
	mink_drv_run(&A->drv);
	mink_rig_transmit(nic.sq, frame, 0, 0, 0);
	expect_eq(mink_rig_next_frame(A)->len, frame.len);
}

/* The frame that is expected is built anew, with checksums that the model had no part in. */
UNIT_TEST(rewritten_fields_have_right_checksums)
{
	static const uint32_t actions[][2] = {
		{ SET(SMAC_47_16), 0x0a0b0c0d },  { SET(DMAC_15_0) | 8 << 8 | 4, 0xff },
		{ SET(SIPV4), 0x01020304 },	  { SET(DIPV6_127_96), 0x05060708 },
		{ SET(UDP_DPORT) | 16, 7 },	  { SET(TCP_SPORT) | 16, 9 },
		{ ADD(TCP_SEQ_NUM), 0xfffffff0 }, { SET(FIRST_VID) | 12, 0x123 },
	};

	for (int kind = 0; kind < 4 * MINK_DRV_GIDS; kind++) {
		uint8_t type = kind & 2 ? MINK_FLOW_TABLE_NIC_TX : MINK_FLOW_TABLE_NIC_RX;
		struct mink_rig_nic sender, receiver, *nic = kind & 2 ? &sender : &receiver;
		struct mink_wire_inet inet;
		struct mink_drv_span to;

		mink_rig_restart();
		mink_rig_note("kind", kind);
		sender = mink_rig_nic(A);
		receiver = mink_rig_nic(B);
		mink_set(mink_rig_prepare_move(receiver.rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RDY,
					       MINK_WQ_STATE_RDY),
			 MINK_WQ_CMD_SELECT, MINK_SELECT_RQ_VSD);
		mink_set(B->drv.in, WQ_CONTEXT(RQC_VSD), 1);
		mink_drv_run(&B->drv);
		mink_rig_prepare_rewrite(nic->drv, type, actions, ARRAY_SIZE(actions));
		alter(nic, type, MINK_FLOW_ACTION_MOD_HDR, mink_drv_run(nic->drv));
		mink_rig_migrate(node_of(nic->drv));

		inet = sample(kind / 4, kind & 1 ? TCP : UDP);
		to = mink_rig_blank(B, 256);
		mink_drv_receive(receiver.rq.wq, to);
		mink_rig_transmit(sender.sq, mink_rig_frame_in(A, &inet), 0, 0, 0);

		mink_store32(inet.smac, 0x0a0b0c0d);
		inet.dmac[4] |= 0xf;
		mink_store32(inet.ipv6 ? inet.destination : inet.source + 12,
			     inet.ipv6 ? 0x05060708 : 0x01020304);
		if (inet.protocol == TCP)
			inet.sport = 9;
		else
			inet.dport = 7;
		inet.sequence -= 16;
		inet.tci = inet.tci ? (inet.tci & ~0xfff) | 0x123 : 0;
		expect_arrival(&receiver, to, mink_rig_frame_in(A, &inet));
	}
}

static const struct tunnel {
	uint16_t port; /* 0 for GRE */
	bool ethernet;
	uint8_t len, header[16];
	unsigned int field;
	uint32_t value;
} tunnels[] = {
	{ 4789, true, 8, { 8, 0, 0, 0, 1, 2, 3 }, MISC(VXLAN_VNI), 0x010203 },
	{ 6081, true, 8, { 0, 0x80, 0x65, 0x58, 4, 5, 6 }, MISC(GENEVE_OAM), 1 },
	{ 6081, false, 16, { 2, 0, 8, 0, 4, 5, 6 }, MISC(GENEVE_VNI), 0x040506 },
	{ 6081, false, 16, { 2, 0, 8, 0 }, MISC(GENEVE_OPT_LEN), 2 },
	{ 0, true, 4, { 0, 0, 0x65, 0x58 }, MISC(GRE_PROTOCOL), 0x6558 },
	{ 0, false, 16, { 0xb0, 0, 8, 0, [8] = 9, 8, 7, 6 }, MISC(GRE_KEY), 0x09080706 },
};

/* Ethernet, IPv4, UDP unless it is GRE, and the tunnel's header. Returns their length. */
static uint32_t outer_headers(uint8_t *to, const struct tunnel *tunnel)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	uint32_t at = tunnel->port ? 42 : 34;

	inet.dport = tunnel->port;
	mink_wire_build_inet(to, &inet);
	to[40] = to[41] = 0;
	if (!tunnel->port)
		to[23] = GRE;
	memcpy(to + at, tunnel->header, tunnel->len);
	return at + tunnel->len;
}

UNIT_TEST(frames_go_into_tunnels_and_come_out_whole)
{
	for_each_row(tunnel, tunnels) {
		struct mink_rig_nic sender, receiver;
		const struct mink_rig_frame *sent;
		struct mink_drv_span frame, to;
		struct mink_wire_inet inet;
		uint32_t len, skip = tunnel->ethernet ? 0 : 14;
		uint8_t outer[128];

		mink_rig_restart();
		sender = mink_rig_nic(A);
		receiver = mink_rig_nic(B);
		inet = sample(MINK_DRV_IPV4, TCP);
		frame = mink_rig_frame_in(A, &inet);
		len = outer_headers(outer, tunnel);
		mink_rig_prepare_reformat(&A->drv,
					  skip ? MINK_REFORMAT_L2_TO_L3_TUNNEL :
						 MINK_REFORMAT_L2_TO_L2_TUNNEL,
					  outer, len);
		alter(&sender, MINK_FLOW_TABLE_NIC_TX, MINK_FLOW_ACTION_PACKET_REFORMAT,
		      mink_drv_run(&A->drv));
		mink_rig_prepare_reformat(&B->drv, MINK_REFORMAT_L3_TUNNEL_TO_L2, bytes(A, frame),
					  14);
		alter(&receiver, MINK_FLOW_TABLE_NIC_RX,
		      skip ? MINK_FLOW_ACTION_PACKET_REFORMAT : MINK_FLOW_ACTION_DECAP,
		      mink_drv_run(&B->drv));
		mink_rig_migrate(A);
		mink_rig_migrate(B);

		to = mink_rig_blank(B, 256);
		mink_drv_receive(receiver.rq.wq, to);
		mink_rig_transmit(sender.sq, frame, 0, 0, 0);
		expect_arrival(&receiver, to, frame);

		sent = mink_rig_next_frame(A);
		expect_eq(sent->len, len + frame.len - skip);
		expect_eq(mink_load32(sent->data + 16) >> 16, sent->len - 14);
		expect_eq(mink_wire_sum(sent->data + 14, 20, 0), 0xffff);
		expect(!tunnel->port || mink_load32(sent->data + 38) >> 16 == sent->len - 34);
		expect_bytes(sent->data + len, bytes(A, frame) + skip, frame.len - skip);

		/* A frame that is in no tunnel passes unchanged. */
		mink_drv_receive(receiver.rq.wq, to);
		mink_rig_arrive(B, &inet);
		expect_arrival(&receiver, to, frame);
	}
}

/*
 * A forged state can hold rules that no command would take, such as one that leaves a tunnel and
 * enters another. ASan watches a frame that is in a tunnel already go through them, both ways.
 */
UNIT_TEST(forged_rules_stay_within_their_buffers)
{
	static const uint32_t action[][2] = { { ADD(IP_TTL), -1 } };
	struct mink_drv_span frame = mink_rig_blank(A, 128);
	struct mink_rig_nic nic = mink_rig_nic(A);
	uint8_t outer[128] = {}, *state, *in;
	uint32_t reformat, rewrite, sent = 0;
	size_t len;

	outer_headers(bytes(A, frame), &tunnels[ARRAY_SIZE(tunnels) - 1]);
	bytes(A, frame)[17] = frame.len - 14;
	mink_rig_prepare_reformat(&A->drv, MINK_REFORMAT_L2_TO_L2_TUNNEL, outer, sizeof(outer));
	reformat = mink_drv_run(&A->drv);
	mink_rig_prepare_rewrite(&A->drv, MINK_FLOW_TABLE_NIC_TX, action, 1);
	rewrite = mink_drv_run(&A->drv);
	in = prepare_rule(&A->drv, MINK_FLOW_TABLE_NIC_TX,
			  MINK_FLOW_ACTION_ALLOW | MINK_FLOW_ACTION_PACKET_REFORMAT |
				  MINK_FLOW_ACTION_MOD_HDR,
			  0);
	mink_set(in, FTE(PACKET_REFORMAT_ID), reformat);
	mink_set(in, FTE(MODIFY_HEADER_ID), rewrite);
	mink_drv_run(&A->drv);
	state = mink_save(A->card, &len);
	A->mute = true;
	mink_rig_transmit(nic.sq, frame, 0, 0, 0);
	expect_eq(mink_rig_next_frame(A)->len, sizeof(outer) + frame.len);

	for (size_t at = 0; at < len - 4 && mink_rig_note("byte", at); state[at++]--) {
		state[at]++;
		mink_rig_seal_state(state, len);
		if (mink_rig_load(A, state, len))
			continue;
		mink_rig_forget(A);
		mink_rig_deliver(A, bytes(A, frame), frame.len);
		mink_drv_ring_sq(nic.sq.wq);
		sent += !!mink_rig_next_frame(A);
	}
	expect(sent > len / 2);
	free(state);
}

UNIT_TEST(tunnel_fields_match_their_value_and_no_other)
{
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_drv *drv = &B->drv;
	uint32_t index = 0;

	for_each_row(tunnel, tunnels) {
		uint8_t frame[128] = {};

		outer_headers(frame, tunnel);
		frame[17] = sizeof(frame) - 14;
		for (int wrong = 0; wrong <= 1; wrong++, index++) {
			uint8_t *in = mink_rig_prepare_group(drv, nic.table, index, index);

			mink_set(in, MINK_FLOW_GROUP_IN_CRITERIA, MINK_CRITERIA_MISC_PARAMETERS);
			mink_set(in, MINK_FLOW_GROUP_IN_MASK + tunnel->field, UINT32_MAX);
			mink_rig_prepare_entry(drv, nic.table, mink_drv_run(drv), index,
					       TO_TIR(nic.tir));
			mink_set(in, FTE(VALUE) + tunnel->field, tunnel->value ^ wrong);
			mink_set(in, FTE(FLOW_TAG), 7);
			mink_drv_run(drv);
			mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
			mink_rig_deliver(B, frame, sizeof(frame));
			expect_eq(expect_cqe(nic.rq.cq, RESP_SEND).qpn, wrong ? 0 : 7);

			mink_rig_prepare_on_table(drv, MINK_OP_DELETE_FLOW_TABLE_ENTRY, nic.table);
			mink_set(in, MINK_DELETE_FTE_IN_INDEX, index);
			mink_drv_run(drv);
		}
	}
}

UNIT_TEST(alterations_are_refused_in_the_wrong_tables)
{
	static const uint8_t header[14];
	static const uint32_t action[][2] = { { ADD(IP_TTL), -1 } };
	static const struct {
		uint8_t type;
		uint32_t action;
	} rows[] = {
		{ MINK_FLOW_TABLE_NIC_RX,
		  MINK_FLOW_ACTION_DROP | MINK_FLOW_ACTION_PACKET_REFORMAT },
		{ MINK_FLOW_TABLE_NIC_RX, MINK_FLOW_ACTION_ALLOW },
		{ MINK_FLOW_TABLE_NIC_TX, MINK_FLOW_ACTION_ALLOW | MINK_FLOW_ACTION_DECAP },
		{ MINK_FLOW_TABLE_NIC_TX, MINK_FLOW_ACTION_ALLOW | MINK_FLOW_ACTION_MOD_HDR },
	};
	struct mink_rig_nic nic = mink_rig_nic(A);
	uint32_t reformat, rewrite;

	mink_rig_prepare_reformat(&A->drv, MINK_REFORMAT_L2_TO_L2_TUNNEL, header, sizeof(header));
	reformat = mink_drv_run(&A->drv);
	mink_rig_prepare_rewrite(&A->drv, MINK_FLOW_TABLE_NIC_RX, action, 1);
	rewrite = mink_drv_run(&A->drv);
	for_each_row(row, rows) {
		uint8_t *in = prepare_rule(&A->drv, row->type, row->action, nic.tir);

		mink_set(in, FTE(PACKET_REFORMAT_ID), reformat);
		mink_set(in, FTE(MODIFY_HEADER_ID), rewrite);
		expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	}
	expect_status(mink_drv_on(&A->drv, MINK_OP_DEALLOC_PACKET_REFORMAT_CONTEXT, reformat), OK);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DEALLOC_MODIFY_HEADER_CONTEXT, rewrite), OK);
}
