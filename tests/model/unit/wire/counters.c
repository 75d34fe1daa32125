// SPDX-License-Identifier: GPL-2.0-or-later
/* The counters of the port and of the vport. */
#include "lib/objects.h"

#define FCS 4

static uint8_t *read_group(struct mink_rig_node *node, uint8_t group, uint8_t priority)
{
	uint8_t *in = mink_drv_prepare_register(&node->drv, MINK_REG_PPCNT, false);

	mink_set(in, REG(PPCNT_GROUP), group);
	mink_set(in, REG(PPCNT_PRIO_TC), priority);
	mink_drv_run(&node->drv);
	return mink_at(node->drv.out, REG(PPCNT_COUNTERS));
}

static uint64_t wire_counter(struct mink_rig_node *node, uint8_t group, unsigned int region)
{
	return mink_load64(mink_at(read_group(node, group, 0), region));
}

#define IEEE(node, name) wire_counter(node, MINK_PPCNT_GROUP_IEEE_802_3, MINK_IEEE_##name)
#define RFC2863(node, name) wire_counter(node, MINK_PPCNT_GROUP_RFC_2863, MINK_RFC2863_##name)
#define GLOBAL(node, name) wire_counter(node, MINK_PPCNT_GROUP_PRIORITY, MINK_PRIORITY_##name)
#define IB(node, name) \
	mink_get(read_group(node, MINK_PPCNT_GROUP_INFINIBAND, 0), MINK_IB_PORT_##name)

static uint64_t congestion(unsigned int region)
{
	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_CONG_STATISTICS, 0), OK);
	return mink_load64(mink_at(B->drv.out, region));
}

static uint64_t steering_misses(void)
{
	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_VNIC_ENV, 0), OK);
	return mink_get(B->drv.out, MINK_VNIC_ENV_STEERING_DISCARDS);
}

/* Returns a frame of 60 bytes from A to B, whose payload starts with `first`. */
static struct mink_drv_span small_frame(uint16_t ethertype, uint16_t first)
{
	struct mink_drv_span frame = mink_rig_blank(A, 60);

	mink_drv_mac(B->drv.id, bytes(A, frame));
	mink_store32(bytes(A, frame) + 12, (uint32_t)ethertype << 16 | first);
	return frame;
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

UNIT_TEST(frames_of_a_wrong_size)
{
	struct mink_drv_span large = mink_rig_filled(A, MINK_DRV_PORT_MTU - FCS + 1);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);
	static const uint16_t lengths[] = { 0, 46, 47, 1500, 1501, 1535, 1536 };

	mink_rig_transmit(a.sq, large, 0, 0, 0);
	expect(RFC2863(A, TX_ERRORS) == 1 && IB(A, XMIT_DISCARDS) == 1);
	expect(!RFC2863(A, TX_DISCARDS) && !IEEE(A, TX_FRAMES));

	mink_rig_deliver(B, bytes(A, large), large.len);
	mink_rig_deliver(B, bytes(A, large), 13);
	for_each_row(length, lengths) {
		mink_drv_receive(b.rq.wq, mink_rig_blank(B, 64));
		mink_rig_deliver(B, bytes(A, small_frame(*length, 0)), 60);
	}
	for (int i = 0; i < 3; i++)
		expect_cqe(b.rq.cq, RESP_SEND);
	expect_no_cqe(b.rq.cq);
	expect_eq(IEEE(B, RX_TOO_LONG), 1);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_RFC_2819, MINK_RFC2819_UNDERSIZE), 1);
	expect_eq(IEEE(B, RX_WRONG_LENGTH), 2);
	expect_eq(IEEE(B, RX_LENGTH_OUT_OF_RANGE), 2);
	expect(IEEE(B, RX_FRAMES) == 3 && IB(B, RCV_ERRORS) == 6 && !RFC2863(B, RX_DISCARDS));
}

UNIT_TEST(mac_control_frames_end_at_the_port)
{
	static const uint16_t opcodes[] = { 0x0001, 0x0101, 0x0002 };
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);

	mink_drv_receive(b.rq.wq, mink_rig_blank(B, 64));
	for_each_row(opcode, opcodes)
		mink_rig_transmit(a.sq, small_frame(0x8808, *opcode), 0, 0, 0);
	mink_rig_deliver(B, bytes(A, small_frame(0x8808, 1)), 15);
	expect_no_cqe(b.rq.cq);
	expect(IEEE(A, TX_CONTROL) == 3 && IEEE(A, TX_PAUSES) == 2 && GLOBAL(A, TX_PAUSES) == 2);
	expect(IEEE(B, RX_CONTROL) == 4 && IEEE(B, RX_PAUSES) == 2 && GLOBAL(B, RX_PAUSES) == 2);
	expect_eq(IEEE(B, RX_UNKNOWN_CONTROL), 2);
}

UNIT_TEST(link_going_down)
{
	struct mink_rig_pair p = UC();

	mink_set_carrier(A->card, false);
	mink_drv_set_port(&A->drv, MINK_PORT_DOWN);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	expect(RFC2863(A, TX_DISCARDS) == 1 && IB(A, XMIT_DISCARDS) == 1 && !RFC2863(A, TX_ERRORS));
	mink_drv_set_port(&A->drv, MINK_PORT_UP);
	expect_eq(IB(A, LINK_DOWNED_COUNTER), 1);

	for (int i = 0; i < 299; i++) {
		mink_set_carrier(A->card, true);
		mink_set_carrier(A->card, false);
	}
	expect_eq(IB(A, LINK_DOWNED_COUNTER), 255);
	expect_eq(mink_get(read_group(A, MINK_PPCNT_GROUP_PHYSICAL, 0),
			   MINK_PHYSICAL_LINK_DOWN_EVENTS),
		  300);
}

UNIT_TEST(pauses_and_the_time_that_they_hold_up_a_queue)
{
	struct mink_rig_pair p = UC();

	mink_rig_wait(SEC);
	A->credit = 1;
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_rig_wait(300 * USEC);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_rig_wait(100 * USEC);
	expect(GLOBAL(A, RX_PAUSE_TIME) == 400 && !GLOBAL(A, RX_PAUSE_ENDS));
	mink_rig_migrate(A);
	mink_rig_wait(100 * USEC);
	mink_rig_resume(A);
	mink_rig_wait(SEC);
	expect(GLOBAL(A, RX_PAUSES) == 1 && IEEE(A, RX_PAUSES) == 1 && IEEE(A, RX_CONTROL) == 1);
	expect(GLOBAL(A, RX_PAUSE_TIME) == 500 && GLOBAL(A, RX_PAUSE_ENDS) == 1);
	expect_eq(IB(A, XMIT_WAIT), 200);

	mink_pause_peer(A->card, B->drv.id);
	mink_rig_wait(30 * USEC);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_rig_wait(20 * USEC);
	mink_resume_peer(A->card, B->drv.id);
	mink_rig_wait(SEC);
	expect(GLOBAL(A, RX_PAUSES) == 2 && GLOBAL(A, RX_PAUSE_ENDS) == 2);
	expect(GLOBAL(A, RX_PAUSE_TIME) == 550 && IB(A, XMIT_WAIT) == 220);
}

UNIT_TEST(frames_that_find_no_room)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4_VLAN);

	inet.tci |= 5 << 13;
	mink_rig_inject(B, "delay=1s,direction=receive,traffic=all");
	while (stats(B)->dropped_frames < 3)
		mink_rig_arrive(B, &inet);
	expect_eq(RFC2863(B, RX_DISCARDS), 3);
	expect_eq(mink_load64(mink_at(read_group(B, MINK_PPCNT_GROUP_PRIORITY, 5),
				      MINK_PRIORITY_RX_DISCARDS)),
		  3);
	expect_eq(GLOBAL(B, RX_DISCARDS), 0);
}

UNIT_TEST(bad_roce_packets)
{
	uint8_t frame[MINK_WIRE_MAX_FRAME];
	uint32_t len =
		mink_wire_build_roce(frame, mink_wire_between(1, 2, 0), PACKET(.version = 1));

	mink_rig_deliver(B, frame, len);
	frame[len - 1] ^= 1;
	mink_rig_deliver(B, frame, len);
	expect_eq(wire_counter(B, MINK_PPCNT_GROUP_EXTENDED, MINK_EXTENDED_RX_ICRC_ERRORS), 1);
	expect_eq(IB(B, RCV_ERRORS), 2);
}

UNIT_TEST(marked_packets_and_cnps)
{
	struct mink_rig_pair p = UD();

	for (int gid = MINK_DRV_IPV4; gid <= MINK_DRV_IPV6; gid++) {
		struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, gid));

		for (wr.av.tclass = 0xfc; wr.av.tclass; wr.av.tclass++)
			mink_drv_post(p.a, wr);
	}
	settle();
	expect_eq(congestion(MINK_CONG_NP_ECN_MARKED), 2);

	p = RC();
	mink_rig_forge(p.b, PACKET(.opcode = 0x81, .len = 16));
	expect_eq(congestion(MINK_CONG_RP_CNP_HANDLED), 1);
	expect_state(p.b, RTS);
	expect_silence(B);

	mink_set(mink_drv_prepare(&B->drv, MINK_OP_QUERY_CONG_STATISTICS, MINK_IN_BYTES),
		 MINK_QUERY_CONG_IN_CLEAR, 1);
	mink_drv_run(&B->drv);
	expect_eq(congestion(MINK_CONG_NP_ECN_MARKED), 0);
}

UNIT_TEST(a_miss_is_not_a_drop_by_a_rule)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, 0);
	struct mink_rig_nic nic;

	mink_rig_arrive(B, &inet);
	expect_eq(steering_misses(), 1);
	nic = mink_rig_nic(B);
	mink_rig_arrive(B, &inet);
	mink_set(mink_rig_prepare_entry(nic.drv, nic.table, nic.group, 254, 0), FTE(ACTION),
		 MINK_FLOW_ACTION_DROP);
	mink_drv_run(nic.drv);
	mink_rig_arrive(B, &inet);
	expect_eq(steering_misses(), 1);
}

UNIT_TEST(rq_in_reset_counts_what_it_drops)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, 0);
	struct mink_rig_nic nic = mink_rig_nic(B);

	mink_rig_prepare_move(nic.rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RST);
	mink_drv_run(nic.drv);
	mink_rig_arrive(B, &inet);
	expect_counter(B, OUT_OF_BUFFER, 1);
}

UNIT_TEST(a_set_of_counters_can_be_shared_and_a_pd_cannot)
{
	mink_set(mink_drv_prepare(&A->drv, MINK_OP_ALLOC_Q_COUNTER, MINK_IN_BYTES), MINK_IN_UID,
		 MINK_SHARED_UID);
	expect_status(mink_drv_try(&A->drv), OK);
	mink_set(mink_drv_prepare(&A->drv, MINK_OP_ALLOC_PD, MINK_IN_BYTES), MINK_IN_UID,
		 MINK_SHARED_UID);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
}
