// SPDX-License-Identifier: GPL-2.0-or-later
/* Marks, CNPs and rates. */
#include "lib/reports.h"

#define CNP 0x81
#define TOS 15 /* its offset in an IPv4 frame */
#define BTH 42
#define PACKETS 2000
#define RATE "rate=100Mbit"
/* What a link of that rate needs for a message of that many packets, with their headers. */
#define WIRE_TIME (PACKETS * (MTU + 62) * 80ULL)

static uint64_t counter(struct mink_rig_node *node, unsigned int region)
{
	settle();
	expect_status(mink_drv_on(&node->drv, MINK_OP_QUERY_CONG_STATISTICS, 0), OK);
	return mink_load64(mink_at(node->drv.out, region));
}

/* Returns how long it takes until every pair has moved one long message. */
static uint64_t transfer(uint8_t opcode, const struct mink_rig_pair *pairs, int count)
{
	struct mink_rig_job jobs[4];
	uint64_t start = mink_rig.now, end = start;

	mink_rig.no_capture = true;
	for (int i = 0; i < count; i++) {
		jobs[i] = mink_rig_job(opcode, PACKETS / count * MTU);
		mink_rig_start(pairs[i], &jobs[i]);
	}
	for (uint64_t before = 0; mink_rig_step();) {
		if (stats(A)->roce_rx_packets != before)
			end = mink_rig.now;
		before = stats(A)->roce_rx_packets;
	}
	for (int i = 0; i < count; i++)
		expect_done(pairs[i], &jobs[i]);
	return end - start;
}

UNIT_TEST(a_mark_is_answered_with_a_cnp)
{
	for (int gid = MINK_DRV_IPV4; gid <= MINK_DRV_IPV6; gid++) {
		struct mink_rig_pair p = RC(.gid = gid);
		const struct mink_rig_frame *cnp;

		mink_rig_inject(A, "clear; ecn,nth=2");
		mink_drv_post(p.a, WR(RDMA_WRITE));
		expect_ack(B, ACK, 0);
		mink_drv_post(p.a, WR(RDMA_WRITE));
		cnp = expect_frame(B, CNP, 0);
		expect_ack(B, ACK, 1);
		expect_eq(cnp->packet.dqpn, p.a->number);
		expect_eq(cnp->packet.len, 16);
		if (gid != MINK_DRV_IPV4)
			continue;
		expect_eq(expect_frame(A, WRITE_ONLY, 0)->data[TOS], 2);
		expect_eq(expect_frame(A, WRITE_ONLY, 1)->data[TOS], 3);
		expect_eq(cnp->data[TOS] >> 2, 48);
		expect_eq(cnp->data[BTH + 4], 0x40);
	}
	expect_eq(counter(B, MINK_CONG_NP_ECN_MARKED), 2);
	expect_eq(counter(B, MINK_CONG_NP_CNP_SENT), 2);
	expect_eq(counter(A, MINK_CONG_RP_CNP_HANDLED), 2);
}

UNIT_TEST(a_burst_of_marks_gets_one_cnp)
{
	struct mink_rig_pair pairs[] = { RC(), UC(), DC() };

	mink_rig_inject(A, "ecn");
	for_each_row(p, pairs) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 20 * MTU);

		mink_rig_start(*p, &job);
		mink_rig_wait(MSEC);
		expect_done(*p, &job);
		expect_eq(counter(A, MINK_CONG_RP_CNP_HANDLED), p - pairs + 1);
	}
}

UNIT_TEST(what_cannot_slow_down_is_not_marked)
{
	struct mink_rig_pair p = UD();

	mink_rig_inject(A, "ecn");
	mink_drv_post(p.a, WR(SEND, .av = mink_drv_av(p.b, MINK_DRV_IPV4)));
	expect_eq(counter(B, MINK_CONG_NP_ECN_MARKED), 0);
	expect_eq(stats(A)->injected_faults, 0);
}

UNIT_TEST(only_a_qps_peer_can_slow_it)
{
	struct mink_rig_pair ud = UD(), v6 = RC(.gid = MINK_DRV_IPV6);
	struct mink_drv_qp *idle = mink_drv_create_qp(QP(B, RC));

	mink_rig_forge(ud.b, PACKET(CNP, .len = 16));
	mink_rig_forge(v6.b, PACKET(CNP, .len = 16));
	mink_rig_forge(idle, PACKET(CNP, .len = 16));
	expect_eq(counter(B, MINK_CONG_RP_CNP_IGNORED), 3);
	expect_eq(counter(B, MINK_CONG_RP_CNP_HANDLED), 0);
}

UNIT_TEST(cnps_slow_one_qp_which_then_recovers)
{
	struct mink_rig_pair p = RC(.retries = 0), other = RC();
	struct mink_rig_job slow = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 400 * MTU);

	for (int i = 0; i < 20; i++)
		mink_rig_forge(p.a, PACKET(CNP, .len = 16));
	mink_rig_start(p, &slow);
	mink_rig_wait(MSEC);
	expect(A->sent_count < 5);
	expect_eq(transfer(MINK_WQE_OP_RDMA_WRITE, &other, 1) < 40 * MSEC, true);
	expect_done(p, &slow);

	mink_rig_wait(SEC);
	expect_eq(transfer(MINK_WQE_OP_RDMA_WRITE, &p, 1), 0);
}

UNIT_TEST(a_rate_holds_one_sender_to_it_without_loss)
{
	struct mink_rig_pair p = RC(.timeout = 14, .retries = 0);
	uint64_t time;

	mink_rig_inject(B, RATE);
	time = transfer(MINK_WQE_OP_RDMA_WRITE, &p, 1);
	expect(time >= WIRE_TIME && time < WIRE_TIME * 101 / 100);
	expect_eq(stats(B)->injected_faults, 0);
}

UNIT_TEST(incast_overflows_a_small_buffer)
{
	struct mink_rig_pair pairs[] = { RC(.timeout = 14), RC(.timeout = 14) };

	mink_rig_inject(B, RATE ",buffer=300kB");
	transfer(MINK_WQE_OP_RDMA_WRITE, pairs, 2);
	expect(stats(A)->retransmitted_packets > PACKETS / 2);
	expect_report(B, SETBACK, "the buffer of a fault rule's rate was full");
}

/* The senders start slowed, because this link would take their whole windows in no time. */
UNIT_TEST(with_ecn_senders_share_the_rate_and_lose_nothing)
{
	for (int read = 0; read < 2 && mink_rig_note("read", read); read++) {
		struct mink_rig_node *sender = read ? B : A, *receiver = read ? A : B;
		struct mink_rig_pair pairs[2];

		mink_rig_restart();
		mink_rig.latency = 10 * USEC;
		for (int i = 0; i < 2; i++) {
			pairs[i] = RC(.timeout = 14, .retries = 0);
			for (int cut = 0; cut < 20; cut++)
				mink_rig_forge(read ? pairs[i].b : pairs[i].a,
					       PACKET(CNP, .len = 16));
		}
		mink_rig_inject(receiver, RATE ",buffer=300kB,ecn,threshold=30kB");
		expect(transfer(read ? MINK_WQE_OP_RDMA_READ : MINK_WQE_OP_RDMA_WRITE, pairs, 2) <
		       WIRE_TIME * 3 / 2);
		expect_eq(stats(A)->retransmitted_packets, 0);
		expect_eq(counter(sender, MINK_CONG_RP_CNP_HANDLED),
			  40 + counter(receiver, MINK_CONG_NP_CNP_SENT));
		expect(counter(receiver, MINK_CONG_NP_CNP_SENT) > 10);
	}
}

UNIT_TEST(a_rule_can_name_cnps_alone)
{
	struct mink_rig_pair p = RC();

	mink_rig_inject(A, "ecn");
	mink_rig_inject(B, "drop,packet=SEND");
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_rig_wait(MSEC);
	mink_rig_inject(B, "drop,packet=CNP");
	mink_drv_post(p.a, WR(RDMA_WRITE));
	expect_sent(p.a);
	expect_sent(p.a);
	expect_eq(counter(B, MINK_CONG_NP_CNP_SENT), 2);
	expect_eq(counter(A, MINK_CONG_RP_CNP_HANDLED), 1);
}
