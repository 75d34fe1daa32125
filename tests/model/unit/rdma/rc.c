// SPDX-License-Identifier: GPL-2.0-or-later
/* RC on a link that loses nothing. */
#include "lib/verbs.h"

static const struct message {
	uint8_t opcode;
	uint8_t only, first, middle, last;
} messages[] = {
	{ MINK_WQE_OP_SEND, SEND_ONLY, SEND_FIRST, SEND_MIDDLE, SEND_LAST },
	{ MINK_WQE_OP_SEND_IMM, SEND_ONLY_IMM, SEND_FIRST, SEND_MIDDLE, SEND_LAST_IMM },
	{ MINK_WQE_OP_RDMA_WRITE, WRITE_ONLY, WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST },
	{ MINK_WQE_OP_RDMA_WRITE_IMM, WRITE_ONLY_IMM, WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST_IMM },
	{ MINK_WQE_OP_RDMA_READ, RESPONSE_ONLY, RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST },
};

/* Returns the PSN after the message. */
static uint32_t expect_segments(const struct message *m, uint32_t len, uint32_t mtu, uint32_t psn)
{
	struct mink_rig_node *from = m->opcode == MINK_WQE_OP_RDMA_READ ? B : A;
	uint32_t left = len;

	for (; left > mtu; left -= mtu)
		expect_eq(expect_packet(from, left == len ? m->first : m->middle, psn++).len, mtu);
	expect_eq(expect_packet(from, left == len ? m->only : m->last, psn++).len, left);
	expect_silence(from);
	return psn;
}

UNIT_TEST(segmentation_at_every_mtu_across_the_psn_wrap)
{
	for (uint8_t code = 1; code <= 5; code++) {
		uint32_t mtu = 128 << code, psn = PSN_MASK - 20;
		const uint32_t lengths[] = { 0,	      1,   2,	    3,	     5,
					     mtu - 1, mtu, mtu + 1, 2 * mtu, 3 * mtu + 2 };
		struct mink_rig_pair p = RC(.mtu = code, .psn = psn);

		for_each_row(m, messages) {
			for_each_row(len, lengths) {
				struct mink_rig_job job = mink_rig_job(m->opcode, *len);

				mink_rig_start(p, &job);
				expect_done(p, &job);
				psn = expect_segments(m, *len, mtu, psn);
				skip_frames(A);
				skip_frames(B);
			}
		}
	}
	expect_eq(stats(A)->guest_errors + stats(B)->guest_errors, 0);
	expect_eq(stats(A)->dropped_frames + stats(B)->dropped_frames, 0);
}

UNIT_TEST(headers_say_what_the_wqe_said)
{
	struct mink_rig_pair p = RC();
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE_IMM, MTU + 1);
	struct mink_rig_job swap = mink_rig_job(MINK_WQE_OP_ATOMIC_CS, 8);
	struct mink_wire_packet packet;

	write.wr.flags = MINK_WQE_SOLICITED;
	mink_rig_start(p, &write);
	packet = expect_packet(A, WRITE_FIRST, 0);
	expect(packet.dqpn == p.b->number && !packet.solicited);
	expect(packet.addr == write.on_b.addr && packet.rkey == B->drv.key);
	expect_eq(packet.length, MTU + 1);
	packet = expect_packet(A, WRITE_LAST_IMM, 1);
	expect(packet.solicited && packet.ack_request && packet.imm == write.wr.imm);
	packet = expect_packet(B, ACKNOWLEDGE, 1);
	expect(packet.dqpn == p.a->number && packet.syndrome == ACK && packet.msn == 1);

	mink_rig_start(p, &swap);
	packet = expect_packet(A, COMPARE_SWAP, 2);
	expect(packet.operand == swap.wr.operand && packet.compare == swap.before);
	packet = expect_packet(B, ATOMIC_ACKNOWLEDGE, 2);
	expect(packet.original == swap.before && packet.msn == 2);
}

UNIT_TEST(ipv4_ipv6_and_vlans)
{
	for (int gid = 0; gid < MINK_DRV_GIDS; gid++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, gid);
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 33);
		uint32_t ip = inet.tci ? 18 : 14, size = inet.ipv6 ? 16 : 4;
		struct mink_rig_pair p = RC(.gid = gid);
		uint8_t wanted[128];
		const uint8_t *got;

		mink_rig_start(p, &job);
		expect_done(p, &job);
		got = expect_frame(A, SEND_ONLY, 0)->data;
		mink_wire_build_inet(wanted, &inet);
		expect_bytes(got, wanted, ip);
		ip += inet.ipv6 ? 8 : 12;
		expect_bytes(got + ip, wanted + ip, 2 * size);
	}
}

UNIT_TEST(path_attributes_reach_the_frame)
{
	struct mink_drv_qp *a = mink_drv_create_qp(QP(A, RC));
	struct mink_drv_qp *b = mink_drv_create_qp(QP(B, RC));
	const uint8_t *frame;

	for (uint16_t opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP; opcode++) {
		uint8_t *in =
			mink_drv_prepare_transition(a, opcode, b, PATH(.gid = MINK_DRV_IPV6_VLAN));

		mink_set(in, QP_PATH(ETH_PRIO), 5);
		mink_set(in, QP_PATH(DSCP), 0x2e);
		mink_set(in, QP_PATH(FLOW_LABEL), 0x12345);
		mink_set(in, QP_PATH(HOP_LIMIT), 9);
		mink_set(in, QP_PATH(UDP_SPORT), 0xc123);
		mink_drv_run(&A->drv);
	}
	mink_drv_post(a, WR(SEND));
	frame = expect_frame(A, SEND_ONLY, 0)->data;
	expect_eq(mink_load32(frame + 12), 0x8100a000 | MINK_DRV_VLAN);
	expect_eq(mink_load32(frame + 18), 0x6ba12345);
	expect_eq(frame[18 + 7], 9);
	expect_eq(mink_load32(frame + 18 + 40), 0xc123U << 16 | 4791);
}

UNIT_TEST(gather_and_scatter_lists)
{
	struct mink_rig_pair p = RC();

	for (int round = 0; round < 50; round++) {
		uint32_t len = 4 + mink_rig_random(3 * MTU), cut[2];
		struct mink_drv_span from = mink_rig_filled(A, len), to[3];
		struct mink_drv_wr wr = WR(SEND);

		cut[0] = 1 + mink_rig_random(len < 900 ? len - 2 : 900);
		cut[1] = mink_rig_random(len);
		wr.inlined = round % 2;
		wr.local[0] = part(from, 0, cut[0]);
		wr.local[2] = part(from, cut[0], len - cut[0]);
		to[1] = mink_rig_blank(B, len - cut[1]);
		to[0] = mink_rig_blank(B, cut[1]);
		to[2] = mink_rig_blank(B, 16);

		mink_drv_receive_list(&p.b->rq, to, 3);
		mink_drv_post(p.a, wr);
		expect_sent(p.a);
		expect_eq(expect_received(p.b).bytes, len);
		expect_bytes(bytes(B, to[0]), bytes(A, from), cut[1]);
		expect_same(part(from, cut[1], len - cut[1]), to[1]);
		expect(mink_rig_is_blank(B, to[2]));
	}
}

UNIT_TEST(compare_and_swap_that_does_not_match)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_ATOMIC_CS, 8);
	struct mink_rig_pair p = RC();

	job.wr.compare ^= 1ULL << 63;
	mink_rig_start(p, &job);
	expect_sent(p.a);
	expect_eq(word(A, job.on_a), job.before);
	expect_eq(word(B, job.on_b), job.before);
}

UNIT_TEST(unsignaled_requests_and_nops)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 100);
	struct mink_rig_pair p = RC();
	uint16_t nop;

	job.wr.unsignaled = true;
	mink_drv_queue(p.a, job.wr);
	nop = mink_drv_post(p.a, WR(NOP));
	expect(!mink_drv_poll_cq(p.a->send_cq, &(struct mink_cqe){}));
	expect_eq(expect_sent(p.a).index, nop);
	expect_no_cqe(p.a->send_cq);
	expect_same(job.on_a, job.on_b);
}

UNIT_TEST(queue_counters_wrap)
{
	struct mink_drv_qp *qp = mink_drv_create_qp(QP(A, RC));

	mink_drv_connect(qp, qp, PATH());
	for (uint32_t done = 0; done < 0x10040; done += 32) {
		for (int i = 0; i < 32; i++) {
			mink_drv_receive_list(&qp->rq, NULL, 0);
			mink_drv_queue(qp, WR(SEND, .unsignaled = i < 31));
		}
		mink_drv_ring_sq(&qp->sq);
		expect_eq(expect_sent(qp).index, (uint16_t)(done + 31));
		for (int i = 0; i < 32; i++)
			expect_eq(expect_received(qp).index, (uint16_t)(done + i));
	}
	expect_silence(A);
}

UNIT_TEST(fence_waits_for_earlier_reads)
{
	struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, 3 * MTU);
	struct mink_drv_span copy = mink_rig_blank(B, 3 * MTU);
	struct mink_rig_pair p = RC();

	mink_drv_queue(p.a, read.wr);
	mink_drv_post(p.a, WR(RDMA_WRITE, .flags = MINK_WQE_FENCE, .local = { read.on_a },
			      .remote = copy));
	expect_done(p, &read);
	expect_sent(p.a);
	expect_bytes(bytes(B, copy), bytes(B, read.on_b), copy.len);
}

UNIT_TEST(outstanding_reads_are_limited)
{
	for (uint8_t log_reads = 0; log_reads <= 4; log_reads++) {
		struct mink_rig_pair p = RC(.log_reads = log_reads);
		struct mink_rig_job jobs[20];

		for_each_row(job, jobs) {
			*job = mink_rig_job((job - jobs) % 2 ? MINK_WQE_OP_RDMA_READ :
							       MINK_WQE_OP_ATOMIC_FA,
					    2 * MTU);
			mink_rig_start(p, job);
		}
		expect_eq(A->sent_count, 1 << log_reads);
		for_each_row(job, jobs)
			expect_done(p, job);
	}
}

UNIT_TEST(a_flush_counts_against_the_limit_of_reads)
{
	struct mink_rig_pair p = RC(.log_reads = 0);
	struct mink_drv_span word = mink_rig_blank(B, 8);

	B->paused = true;
	mink_drv_post(p.b, WR(RDMA_WRITE));
	for (uint32_t psn = 0; psn < 2; psn++)
		mink_rig_forge(p.b, PACKET(.opcode = psn ? READ_REQUEST : FLUSH_REQUEST, .psn = psn,
					   .addr = word.addr, .rkey = word.key, .length = 8,
					   .placement = MINK_EXT_FLUSH_GLOBAL));
	expect_state(p.b, ERR);
}

UNIT_TEST(a_duplicate_write_is_not_acknowledged_with_a_later_atomic_s_psn)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_ATOMIC_FA };
	struct mink_rig_pair p = RC();

	for_each_row(opcode, opcodes) {
		struct mink_rig_job job = mink_rig_job(*opcode, 8);

		mink_rig_start(p, &job);
		expect_done(p, &job);
	}
	skip_frames(B);
	mink_rig_deliver(B, A->sent[0]->data, A->sent[0]->len);
	expect_ack(B, ACK, 0);
}

UNIT_TEST(long_message_needs_no_time_out)
{
	struct mink_rig_pair p = RC(.mtu = 1);

	for_each_row(m, messages) {
		struct mink_rig_job job = mink_rig_job(m->opcode, 300000);

		mink_rig_start(p, &job);
		expect_done(p, &job);
	}
	expect_eq(stats(A)->retransmitted_packets, 0);
}

UNIT_TEST(requests_are_counted)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_READ,
					   MINK_WQE_OP_RDMA_READ, MINK_WQE_OP_ATOMIC_FA };
	struct mink_rig_pair p = RC();

	for_each_row(opcode, opcodes)
		mink_drv_post(p.a, mink_rig_job(*opcode, 3 * MTU).wr);
	expect_counter(B, RX_WRITE_REQUESTS, 1);
	expect_counter(B, RX_READ_REQUESTS, 2);
	expect_counter(B, RX_ATOMIC_REQUESTS, 1);
	expect_eq(stats(A)->roce_tx_packets, A->sent_count);
	expect_eq(stats(B)->roce_rx_bytes, stats(A)->roce_tx_bytes);
}
