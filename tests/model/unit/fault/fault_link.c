// SPDX-License-Identifier: GPL-2.0-or-later
/* Injected faults of the link, as the other end sees them. */
#include "lib/objects.h"

#define FRAMES 4000

static void send_on(struct mink_drv_qp *qp, int count)
{
	while (count--)
		mink_drv_post(qp, WR(SEND, .unsignaled = true));
}

/* The PSNs, below 10, of the frames that A has sent since the last look. */
static void expect_psns(const char *wanted)
{
	const struct mink_rig_frame *frame;
	char got[32] = "";

	for (int i = 0; i < 31 && (frame = mink_rig_next_frame(A)); i++)
		got[i] = '0' + frame->packet.psn;
	if (strcmp(got, wanted))
		mink_drv_fail(HERE, "the PSNs are %s, not %s", got, wanted);
}

UNIT_TEST(aimed_rules_hit_their_packets)
{
	static const char *const rows[][2] = {
		{ "drop,nth=3", "0134" },
		{ "drop,nth=2,count=3", "04" },
		{ "drop,nth=4,count=all", "012" },
		{ "drop,count=2", "234" },
		{ "drop", "" },
		{ "drop=0", "01234" },
		{ "duplicate,nth=2", "011234" },
		{ "reorder,nth=2", "02134" },
		{ "reorder,count=4", "10324" },
		{ "delay=1ms,nth=1", "12340" },
		{ "drop,nth=1; drop,nth=2; duplicate,nth=2", "234" },
		{ "drop,packet=SEND,nth=5", "0123" },
		{ "drop,packet=send_only,nth=5", "0123" },
		{ "drop,packet=0x24,nth=5", "0123" },
		{ "drop,packet=0x04", "01234" },
		{ "drop,packet=WRITE", "01234" },
		{ "drop,direction=receive", "01234" },
	};

	for_each_row(row, rows) {
		struct mink_rig_pair p = UC();

		mink_rig_inject(A, "clear; %s", (*row)[0]);
		send_on(p.a, 5);
		mink_rig_wait(SEC);
		expect_psns((*row)[1]);
	}
	expect_eq(A->traced_faults, stats(A)->injected_faults);
}

UNIT_TEST(a_rule_for_one_qp_spares_the_others)
{
	struct mink_rig_pair spared = UC(), hit = UC();

	mink_rig_inject(A, "drop,qp=%u,nth=2", hit.a->number);
	send_on(spared.a, 3);
	send_on(hit.a, 3);
	expect_psns("01202");
	expect_eq(stats(A)->injected_faults, 1);
}

UNIT_TEST(arriving_frames_are_hit_on_request_or_for_a_peer)
{
	struct mink_config config = MINK_RIG_CONFIG;

	for (int peer = 0; peer <= 1; peer++) {
		struct mink_rig_pair p;

		mink_drv_mac(A->drv.id, config.fault_peers[0]);
		config.fault_peer_count = peer;
		mink_rig_plug(B, config);
		mink_drv_start(&B->drv);
		p = UC();
		mink_rig_inject(B, "drop,nth=2; drop,direction=receive,qp=%u,nth=4", p.b->number);
		for (int i = 0; i < 5; i++)
			mink_drv_receive(&p.b->rq, mink_rig_blank(B, 8));
		send_on(p.a, 5);
		for (int i = 0; i < 4 - peer; i++)
			expect_received(p.b);
		expect_no_cqe(p.b->recv_cq);
	}
}

UNIT_TEST(other_traffic_is_spared)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);

	mink_rig_inject(A, "drop");
	mink_rig_inject(B, "drop,direction=receive");
	mink_drv_receive(b.rq.wq, mink_rig_blank(B, 256));
	mink_rig_transmit(a.sq, mink_rig_frame_in(A, &inet), 18, 0, 0);
	expect_cqe(b.rq.cq, RESP_SEND);
	expect_eq(stats(A)->injected_faults + stats(B)->injected_faults, 0);
}

#define A_TO_B 1
#define B_TO_A 2

static bool crosses(struct mink_drv_qp *from, struct mink_drv_qp *to)
{
	mink_drv_receive(&to->rq, mink_rig_blank(node_of(to->drv), 8));
	send_on(from, 1);
	settle();
	return mink_drv_poll_cq(to->recv_cq, &(struct mink_cqe){});
}

static bool udp_crosses(const struct mink_rig_nic *from, const struct mink_rig_nic *to)
{
	struct mink_wire_inet inet = mink_wire_between(from->drv->id, to->drv->id, MINK_DRV_IPV4);

	mink_drv_receive(to->rq.wq, mink_rig_blank(node_of(to->drv), 256));
	mink_rig_transmit(from->sq, mink_rig_frame_in(node_of(from->drv), &inet), 18, 0, 0);
	settle();
	return mink_drv_poll_cq(to->rq.cq, &(struct mink_cqe){});
}

UNIT_TEST(a_peer_is_cut_off)
{
	static const struct {
		const char *rule;
		int ipv4, ipv6, udp; /* the directions that still work */
	} rows[] = {
		{ "drop=1,peer=02:00:00:00:00:02", 0, 0, A_TO_B | B_TO_A },
		{ "drop,peer=02-00-00-00-00-02,traffic=all", 0, 0, 0 },
		{ "drop,peer=Other,direction=send", B_TO_A, B_TO_A, A_TO_B | B_TO_A },
		{ "drop,peer=other,direction=receive,traffic=all", A_TO_B, A_TO_B, A_TO_B },
		{ "drop,peer=192.0.2.2,traffic=all", 0, A_TO_B | B_TO_A, 0 },
		{ "drop,peer=::ffff:c000:202", 0, A_TO_B | B_TO_A, A_TO_B | B_TO_A },
		{ "drop,peer=2001:DB8::2,traffic=all", A_TO_B | B_TO_A, 0, A_TO_B | B_TO_A },
		{ "drop,peer=192.0.2.3,traffic=all", A_TO_B | B_TO_A, A_TO_B | B_TO_A,
		  A_TO_B | B_TO_A },
		{ "drop,peer=192.0.2.1,traffic=all", A_TO_B | B_TO_A, A_TO_B | B_TO_A,
		  A_TO_B | B_TO_A },
		{ "drop,traffic=all", B_TO_A, B_TO_A, B_TO_A },
		{ "drop,direction=both", 0, 0, A_TO_B | B_TO_A },
	};
	struct mink_config config = MINK_RIG_CONFIG;
	struct mink_rig_nic a, b;

	strcpy(config.fault_names[0].text, "other");
	mink_drv_mac(B->drv.id, config.fault_names[config.fault_name_count++].mac);
	mink_rig_plug(A, config);
	mink_drv_start(&A->drv);
	a = mink_rig_nic(A);
	b = mink_rig_nic(B);
	for_each_row(row, rows) {
		struct mink_rig_pair v4 = UC(), v6 = UC(.gid = MINK_DRV_IPV6);

		mink_rig_inject(A, "clear; %s", row->rule);
		mink_rig_migrate(A);
		expect_eq(crosses(v4.a, v4.b) * A_TO_B | crosses(v4.b, v4.a) * B_TO_A, row->ipv4);
		expect_eq(crosses(v6.a, v6.b) * A_TO_B | crosses(v6.b, v6.a) * B_TO_A, row->ipv6);
		expect_eq(udp_crosses(&a, &b) * A_TO_B | udp_crosses(&b, &a) * B_TO_A, row->udp);
	}
}

UNIT_TEST(arp_is_matched_by_the_address_in_it)
{
	uint8_t request[42] = { 0xff, 0xff,	   0xff, 0xff,	     0xff, 0xff,
				2,    [12] = 0x08, 0x06, [28] = 192, 0,	   2,
				2,    [38] = 192,  0,	 2,	     1 };

	mink_rig_inject(A, "drop,peer=192.0.2.1,traffic=all; drop,peer=192.0.2.2");
	mink_rig_deliver(A, request, sizeof(request));
	mink_rig_inject(A, "drop,peer=192.0.2.2,traffic=all");
	mink_rig_deliver(A, request, sizeof(request) - 1);
	expect_eq(stats(A)->injected_faults, 0);
	mink_rig_deliver(A, request, sizeof(request));
	expect_eq(stats(A)->injected_faults, 1);
}

UNIT_TEST(loopback_has_no_peer_and_is_shown_to_the_host)
{
	struct mink_rig_pair p =
		mink_rig_join(mink_drv_create_qp(QP(A, UC)), mink_drv_create_qp(QP(A, UC)), PATH());

	mink_rig_inject(A, "drop,peer=02:00:00:00:00:01; drop,peer=192.0.2.1");
	expect(crosses(p.a, p.b));
	expect_eq(A->looped_back, 1);
	expect_silence(A);
}

UNIT_TEST(no_corrupt_packet_is_accepted)
{
	struct mink_rig_pair p = UC();

	mink_rig.no_capture = true;
	mink_drv_receive(&p.b->rq, mink_rig_blank(B, 8));
	mink_rig_inject(A, "corrupt");
	send_on(p.a, FRAMES);
	expect_no_cqe(p.b->recv_cq);
	expect_eq(stats(B)->icrc_errors, FRAMES);
}

UNIT_TEST(a_delay_is_exact_and_keeps_the_order)
{
	struct mink_rig_pair p = UC();
	uint64_t start = mink_rig.now;

	mink_rig_inject(A, "delay=5ms");
	for (int i = 0; i < 4; i++) {
		send_on(p.a, 1);
		mink_rig_wait(i % 2 * MSEC);
	}
	expect_silence(A);
	mink_rig_wait(SEC);
	for (int i = 0; i < 4; i++)
		expect_eq(expect_frame(A, ON_UC | SEND_ONLY, i)->time, start + (5 + i / 2) * MSEC);
}

UNIT_TEST(a_long_delay_slows_the_sender_and_loses_nothing)
{
	struct mink_rig_pair p = RC(.mtu = 1, .timeout = 20);
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 256 * 20000);

	mink_rig.no_capture = true;
	mink_rig_inject(A, "delay=100ms");
	mink_rig_start(p, &job);
	mink_rig_wait(100 * SEC);
	expect_done(p, &job);
	expect_eq(stats(A)->retransmitted_packets + stats(A)->dropped_frames, 0);
}

UNIT_TEST(a_reset_empties_the_delay_and_keeps_the_rules)
{
	mink_rig_inject(A, "delay=1s");
	send_on(UC().a, 3);
	mink_reset(A->card);
	mink_rig_wait(2 * SEC);
	expect_silence(A);

	mink_drv_start(&A->drv);
	send_on(UC().a, 2);
	expect_silence(A);
	mink_rig_wait(SEC);
	expect_psns("01");
}

/* A digest of the order in which frames left. */
static uint64_t verdicts(const char *rules, uint64_t pause)
{
	struct mink_rig_pair p = UC();
	uint64_t digest = 0;

	mink_rig_inject(A, "clear; %s", rules);
	for (int i = 0; i < FRAMES; i++) {
		send_on(p.a, 1);
		mink_rig_wait(pause);
	}
	mink_rig_wait(SEC);
	for (unsigned int i = 0; i < A->sent_count; i++)
		digest = digest * 1000003 + A->sent[i]->packet.psn;
	return digest;
}

UNIT_TEST(the_seed_and_the_traffic_decide_the_faults)
{
	uint64_t first = verdicts("drop=0.1,duplicate=0.1,reorder=0.1,seed=7", 0);

	expect_eq(verdicts("seed=7,reorder=0.1,duplicate=0.1,drop=0.1", 10 * USEC), first);
	expect(verdicts("drop=0.1,duplicate=0.1,reorder=0.1,seed=8", 0) != first);
}

UNIT_TEST(probabilities_are_kept)
{
	for (int per_cent = 1; per_cent < 100; per_cent += 14) {
		uint64_t before = stats(A)->injected_faults;
		double expected = FRAMES * per_cent / 100.0, off;
		char rule[32];

		snprintf(rule, sizeof(rule), "drop=0.%02d", per_cent);
		verdicts(rule, 0);
		expect_eq(stats(A)->injected_faults - before, FRAMES - A->sent_count);
		off = FRAMES - A->sent_count - expected;
		/* Four standard deviations. */
		expect(off * off < 16 * expected * (100 - per_cent) / 100);
	}
}

UNIT_TEST(a_dead_link_ends_when_the_settings_say)
{
	for (uint8_t timeout = 8; timeout <= 20; timeout += 6) {
		for (uint8_t retries = 0; retries <= 7; retries++) {
			struct mink_rig_pair p = RC(.timeout = timeout, .retries = retries);

			mink_rig_inject(A, "clear; drop");
			mink_drv_post(p.a, WR(SEND));
			mink_rig_wait((retries + 1) * (4096ULL << timeout) - 1);
			expect_no_cqe(p.a->send_cq);
			mink_rig_wait(1);
			expect_send_error(p.a, TRANSPORT_RETRY_EXC);
		}
	}
}
