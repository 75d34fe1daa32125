// SPDX-License-Identifier: GPL-2.0-or-later
/* The port: its state, its MTU, its link modes and its counters. */
#include "lib/objects.h"

#define FCS 4

static uint64_t read_register(struct mink_rig_node *node, enum mink_register id, unsigned int field)
{
	uint8_t *in = mink_drv_prepare_register(&node->drv, id, false);

	if (id == MINK_REG_PTYS)
		mink_set(in, REG(PTYS_PROTO_MASK), MINK_PTYS_PROTO_EN);
	mink_drv_run(&node->drv);
	return mink_get(node->drv.out, field);
}

static uint64_t wire_counter(struct mink_rig_node *node, uint8_t group, unsigned int region)
{
	mink_set(mink_drv_prepare_register(&node->drv, MINK_REG_PPCNT, false), REG(PPCNT_GROUP),
		 group);
	mink_drv_run(&node->drv);
	return mink_load64(mink_at(node->drv.out, REG(PPCNT_COUNTERS) + region));
}

UNIT_TEST(port_is_up_only_with_carrier_and_consent)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC();

	mink_set_carrier(A->card, false);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_DOWN);
	mink_rig_start(p, &job);
	mink_drv_set_port(&A->drv, MINK_PORT_DOWN);
	mink_set_carrier(A->card, true);
	expect_no_event(A->drv.events);
	expect_eq(read_register(A, MINK_REG_PAOS, REG(PAOS_OPER_STATUS)), MINK_PORT_DOWN);
	mink_rig_wait(ACK_TIMEOUT);
	expect_silence(A);

	mink_drv_set_port(&A->drv, MINK_PORT_UP);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_ACTIVE);
	mink_rig_wait(ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(mtu_holds_in_both_directions)
{
	struct mink_drv_span frame = mink_rig_filled(A, MINK_DRV_PORT_MTU);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);
	uint32_t largest = MINK_DRV_PORT_MTU - FCS;

	for (int i = 0; i < 2; i++)
		mink_drv_receive(b.rq.wq, mink_rig_blank(B, frame.len));
	mink_rig_transmit(a.sq, part(frame, 0, largest + 1), 0, 0, 0);
	expect_silence(A);
	mink_rig_deliver(B, bytes(A, frame), largest + 1);
	mink_rig_transmit(a.sq, part(frame, 0, largest), 0, 0, 0);
	expect_eq(expect_cqe(b.rq.cq, RESP_SEND).bytes, largest);
	expect_eq(wire_counter(A, MINK_PPCNT_GROUP_RFC_2863, MINK_RFC2863_TX_DISCARDS), 1);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_IEEE_802_3, MINK_IEEE_RX_TOO_LONG), 1);
}

UNIT_TEST(link_modes)
{
	static const struct {
		uint32_t speed, lanes, extended, legacy;
	} modes[] = { { 10, 1, 1 << 4, 1 << 12 },
		      { 100, 4, 1 << 9, 1 << 20 },
		      { 400, 8, 1 << 15 } };

	expect(!mink_link_mode_exists(100, 8));
	for_each_row(mode, modes) {
		expect(mink_link_mode_exists(mode->speed, mode->lanes));
		mink_rig_plug(A,
			      (struct mink_config){ .speed = mode->speed, .lanes = mode->lanes });
		mink_drv_enable(&A->drv);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_EXT_OPER)), 0);
		mink_drv_set_port(&A->drv, MINK_PORT_UP);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_EXT_OPER)), mode->extended);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_OPER)), mode->legacy);
	}
}

static uint64_t vport_counter(struct mink_rig_node *node, unsigned int field)
{
	mink_drv_prepare(&node->drv, MINK_OP_QUERY_VPORT_COUNTER,
			 MINK_QUERY_VPORT_COUNTER_IN_BYTES);
	mink_drv_run(&node->drv);
	return mink_get(node->drv.out, field);
}

UNIT_TEST(counters_agree_with_the_wire)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV6);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);
	struct mink_rig_pair p = RC();
	uint64_t roce, all;

	memset(inet.dmac, 0xff, sizeof(inet.dmac));
	mink_drv_receive(b.rq.wq, mink_rig_blank(B, 128));
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_rig_transmit(a.sq, mink_rig_frame_in(A, &inet), 0, 0, 0);
	expect_cqe(b.rq.cq, RESP_SEND);
	expect_no_cqe(b.rq.cq);
	roce = A->sent[0]->len + FCS;
	all = roce + A->sent[1]->len + FCS;

	expect_eq(vport_counter(A, MINK_VPORT_COUNTER_TX_ROCE_UNICAST + MINK_TRAFFIC_OCTETS), roce);
	expect_eq(vport_counter(B, MINK_VPORT_COUNTER_RX_ROCE_UNICAST + MINK_TRAFFIC_OCTETS), roce);
	expect_eq(vport_counter(B, MINK_VPORT_COUNTER_RX_BROADCAST + MINK_TRAFFIC_PACKETS), 1);
	expect_eq(vport_counter(B, MINK_VPORT_COUNTER_RX_UNICAST + MINK_TRAFFIC_PACKETS), 0);
	expect_eq(wire_counter(A, MINK_PPCNT_GROUP_IEEE_802_3, MINK_IEEE_TX_OCTETS), all);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_IEEE_802_3, MINK_IEEE_RX_BROADCAST), 1);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_PRIORITY, MINK_PRIORITY_RX_OCTETS), all);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_RFC_2819, MINK_RFC2819_BY_SIZE + MINK_REGION(8)),
		  2);
}

UNIT_TEST(qp_whose_gid_is_removed_falls_silent)
{
	struct mink_rig_pair p = RC(.retries = 0);

	mink_drv_prepare(&A->drv, MINK_OP_SET_ROCE_ADDRESS, MINK_SET_ROCE_ADDRESS_IN_BYTES);
	mink_drv_run(&A->drv);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_drv_post(p.b, WR(RDMA_WRITE));
	mink_rig_wait(ACK_TIMEOUT);
	expect_silence(A);
	expect_send_error(p.a, TRANSPORT_RETRY_EXC);
	expect_send_error(p.b, TRANSPORT_RETRY_EXC);
}

UNIT_TEST(register_writes_that_the_port_cannot_honour)
{
	static const struct {
		enum mink_register id;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_REG_PTYS, REG(PTYS_PROTO_MASK), 1 },
		{ MINK_REG_PTYS, REG(PTYS_PROTO_MASK), MINK_PTYS_PROTO_EN },
		{ MINK_REG_PAOS, REG(PAOS_ASE), 1 },
		{ MINK_REG_PMTU, REG(PMTU_ADMIN_MTU), 0xffff },
		{ MINK_REG_PFCC, REG(PFCC_PFCRX), 1 },
		{ MINK_REG_PPCNT, REG(PPCNT_GROUP), 0 },
	};

	for_each_row(row, rows) {
		mink_set(mink_drv_prepare_register(&A->drv, row->id, true), row->field, row->value);
		expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	}
	expect_eq(read_register(A, MINK_REG_PAOS, REG(PAOS_OPER_STATUS)), MINK_PORT_UP);
	expect_eq(read_register(A, MINK_REG_PMTU, REG(PMTU_OPER_MTU)), MINK_DRV_PORT_MTU);
}
