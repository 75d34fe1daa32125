// SPDX-License-Identifier: GPL-2.0-or-later
/* RC when chosen packets are lost or come twice. */
#include "lib/verbs.h"

static const uint8_t opcodes[] = {
	MINK_WQE_OP_SEND,	    MINK_WQE_OP_SEND_IMM,  MINK_WQE_OP_RDMA_WRITE,
	MINK_WQE_OP_RDMA_WRITE_IMM, MINK_WQE_OP_RDMA_READ, MINK_WQE_OP_ATOMIC_CS,
	MINK_WQE_OP_ATOMIC_FA,	    MINK_EXT_WQE_OP_FLUSH, MINK_EXT_WQE_OP_ATOMIC_WRITE,
};

/* The rd_atomic requests, which an ACK does not complete, each with the response that does. */
static const struct rd_atomic {
	uint8_t opcode, request, answer;
} rd_atomics[] = {
	{ MINK_WQE_OP_RDMA_READ, READ_REQUEST, RESPONSE_ONLY },
	{ MINK_WQE_OP_ATOMIC_CS, COMPARE_SWAP, ATOMIC_ACKNOWLEDGE },
	{ MINK_WQE_OP_ATOMIC_FA, FETCH_ADD, ATOMIC_ACKNOWLEDGE },
	{ MINK_EXT_WQE_OP_FLUSH, FLUSH_REQUEST, RESPONSE_ONLY },
	{ MINK_EXT_WQE_OP_ATOMIC_WRITE, ATOMIC_WRITE_REQUEST, RESPONSE_ONLY },
};

UNIT_TEST(dead_link_fails_at_the_exact_time)
{
	static const struct {
		uint8_t timeout, retries;
	} settings[] = { { 1, 0 }, { 8, 1 }, { 14, 7 }, { 31, 3 } };

	A->mute = true;
	for_each_row(s, settings) {
		struct mink_rig_pair p = RC(.timeout = s->timeout, .retries = s->retries);

		mink_drv_post(p.a, WR(SEND));
		for (int attempt = 0; attempt <= s->retries; attempt++) {
			expect_frame(A, SEND_ONLY, 0);
			mink_rig_wait((4096ULL << s->timeout) - 1);
			expect_silence(A);
			expect_no_cqe(p.a->send_cq);
			mink_rig_wait(1);
		}
		expect_send_error(p.a, TRANSPORT_RETRY_EXC);
		expect_silence(A);
		expect_state(p.a, ERR);
	}
	expect_counter(A, LOCAL_ACK_TIMEOUT_ERR, 1 + 2 + 8 + 4);
	expect_counter(A, REQ_TRANSPORT_RETRIES_EXCEEDED, 4);
}

UNIT_TEST(timeout_of_zero_waits_for_ever)
{
	struct mink_rig_pair p = RC(.timeout = 0);

	A->mute = true;
	mink_drv_post(p.a, WR(SEND));
	mink_rig_wait(100000 * SEC);
	expect_eq(A->sent_count, 1);
	expect_state(p.a, RTS);
}

UNIT_TEST(later_requests_do_not_postpone_the_timeout)
{
	struct mink_rig_pair p = RC(.retries = 0);

	A->mute = true;
	for (int i = 0; i < 4; i++) {
		mink_drv_post(p.a, WR(SEND));
		mink_rig_wait(ACK_TIMEOUT / 4);
	}
	expect_eq(expect_send_error(p.a, TRANSPORT_RETRY_EXC).index, 0);
}

UNIT_TEST(many_timers_each_keep_their_time)
{
	struct mink_rig_pair pairs[40];
	uint64_t due[ARRAY_SIZE(pairs)], end = mink_rig.now + (4096 << 10);

	A->mute = true;
	for_each_row(p, pairs) {
		uint8_t timeout = 5 + mink_rig_random(5);

		*p = RC(.timeout = timeout, .retries = 0);
		mink_drv_post(p->a, WR(SEND));
		due[p - pairs] = mink_rig.now + (4096 << timeout);
		mink_rig_wait(USEC);
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i += 3) {
		mink_drv_reset_qp(pairs[i].a);
		due[i] = MINK_NEVER;
	}
	while (mink_rig.now < end) {
		mink_rig_wait(USEC);
		for_each_row(p, pairs) {
			bool is_due = due[p - pairs] <= mink_rig.now;

			expect_eq(mink_drv_poll_cq(p->a->send_cq, &(struct mink_cqe){}), is_due);
			if (is_due)
				due[p - pairs] = MINK_NEVER;
		}
	}
}

UNIT_TEST(progress_restores_the_retry_count)
{
	struct mink_rig_pair p = RC(.retries = 1);

	for (int round = 0; round < 5; round++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);

		A->losses = 1;
		mink_rig_start(p, &job);
		mink_rig_wait(ACK_TIMEOUT);
		expect_done(p, &job);
	}
}

UNIT_TEST(gap_gets_one_nak_and_goes_back_to_it)
{
	for (uint32_t lost = 0; lost < 7; lost++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8 * MTU);
		uint32_t first = PSN_MASK - 3;
		struct mink_rig_pair p = RC(.psn = first);

		A->losses = 1 << lost;
		mink_rig_start(p, &job);
		expect_done(p, &job);
		expect_ack(B, NAK_SEQUENCE, first + lost);
		expect_ack(B, ACK, first + 7);
		expect_silence(B);
		expect_eq(A->sent_count, 8 + 8 - lost);
		expect_eq(A->sent[8]->packet.psn, (first + lost) & PSN_MASK);
	}
	expect_counter(B, OUT_OF_SEQUENCE, 7);
	expect_counter(A, PACKET_SEQ_ERR, 7);
	expect_eq(stats(A)->retransmitted_packets, 8 + 7 + 6 + 5 + 4 + 3 + 2);
}

/* Three requests of one opcode, with every choice of two frames lost. */
static void lose_two(uint8_t opcode, struct mink_rig_node *first, struct mink_rig_node *second)
{
	struct mink_rig_pair p = RC(.mtu = 1, .psn = PSN_MASK - 100);

	for (int choice = 0; choice < 8 * 10; choice++) {
		struct mink_rig_job jobs[3];

		mink_rig_note("choice", choice);
		A->losses = B->losses = 0;
		first->losses |= 1 << choice % 8;
		second->losses |= 1 << choice / 8;
		for (int i = 0; i < 3; i++) {
			jobs[i] = mink_rig_job(opcode, 600);
			mink_rig_start(p, &jobs[i]);
		}
		mink_rig_wait(2 * ACK_TIMEOUT);
		for (int i = 0; i < 3; i++)
			expect_done(p, &jobs[i]);
		expect_no_cqe(p.a->send_cq);
		expect_no_cqe(p.b->recv_cq);
	}
}

UNIT_TEST(any_two_losses_are_repaired)
{
	mink_rig.no_capture = true;
	for_each_row(opcode, opcodes) {
		lose_two(*opcode, A, A);
		lose_two(*opcode, A, B);
		lose_two(*opcode, B, B);
	}
}

UNIT_TEST(lost_response_is_replayed_not_redone)
{
	for_each_row(q, rd_atomics) {
		struct mink_rig_job job = mink_rig_job(q->opcode, 8);
		struct mink_rig_pair p = RC();

		B->losses = 1;
		mink_rig_start(p, &job);
		mink_rig_wait(ACK_TIMEOUT);
		expect_done(p, &job);
		for (int attempt = 0; attempt < 2; attempt++) {
			expect_frame(A, q->request, 0);
			expect_eq(expect_packet(B, q->answer, 0).len,
				  q->request == READ_REQUEST ? 8 : 0);
		}
	}
	expect_counter(B, DUPLICATE_REQUEST, ARRAY_SIZE(rd_atomics));
}

UNIT_TEST(a_full_window_of_atomics_is_replayed)
{
	struct mink_drv_span counter = mink_rig_word(B, 5), results = mink_rig_blank(A, 16 * 8);
	struct mink_rig_pair p = RC(.psn = PSN_MASK - 7);

	B->losses = 0xffff;
	for (int i = 0; i < 16; i++)
		mink_drv_post(p.a, WR(ATOMIC_FA, .local = { part(results, i * 8, 8) },
				      .remote = counter, .operand = 1));
	mink_rig_wait(ACK_TIMEOUT);
	for (int i = 0; i < 16; i++) {
		expect_sent(p.a);
		expect_eq(word(A, part(results, i * 8, 8)), 5 + i);
	}
	expect_eq(word(B, counter), 5 + 16);
}

UNIT_TEST(late_copy_of_a_request_changes_nothing)
{
	for_each_row(opcode, opcodes) {
		struct mink_rig_job job = mink_rig_job(*opcode, 2 * MTU), next;
		struct mink_rig_pair p = RC();
		unsigned int requests, answers;

		mink_rig_start(p, &job);
		expect_done(p, &job);
		memset(bytes(B, job.on_b), 0, job.on_b.len);
		next = mink_rig_job(MINK_WQE_OP_SEND, 8);
		mink_drv_receive(&p.b->rq, next.on_b);

		requests = A->sent_count;
		answers = B->sent_count;
		for (unsigned int i = 0; i < requests; i++)
			mink_rig_deliver(B, A->sent[i]->data, A->sent[i]->len);
		expect_no_cqe(p.a->send_cq);
		expect_no_cqe(p.b->recv_cq);
		expect(mink_rig_is_blank(B, job.on_b));
		expect_eq(B->sent_count, 2 * answers);

		next.index = mink_drv_post(p.a, next.wr);
		expect_done(p, &next);
	}
}

UNIT_TEST(ack_beyond_a_missing_response_causes_a_retry)
{
	for_each_row(q, rd_atomics) {
		struct mink_rig_job jobs[] = { mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 64),
					       mink_rig_job(q->opcode, 64),
					       mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 64) };
		struct mink_rig_pair p = RC();

		B->losses = 3;
		for_each_row(job, jobs)
			mink_rig_start(p, job);
		for_each_row(job, jobs)
			expect_done(p, job);
		A->sent_seen = 3;
		expect_frame(A, q->request, 1);
	}
	expect_counter(A, IMPLIED_NAK_SEQ_ERR, ARRAY_SIZE(rd_atomics));
}

static void expect_read_from(const struct mink_rig_job *job, uint32_t first_psn, uint32_t packet)
{
	struct mink_wire_packet request = expect_packet(A, READ_REQUEST, first_psn + packet);

	expect_eq(request.addr, job->on_b.addr + packet * MTU);
	expect_eq(request.length, job->on_b.len - packet * MTU);
}

UNIT_TEST(read_resumes_where_its_data_stopped)
{
	for (uint32_t first = 0; first < 15; first++) {
		for (uint32_t second = first; second < 16; second++) {
			struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 16 * MTU - 3);
			uint32_t psn = PSN_MASK - 8;
			struct mink_rig_pair p = RC(.psn = psn);

			B->losses = 1ULL << first | 1ULL << (16 + second - first);
			mink_rig_start(p, &job);
			mink_rig_wait(ACK_TIMEOUT);
			expect_done(p, &job);
			expect_read_from(&job, psn, 0);
			expect_read_from(&job, psn, first);
			expect_read_from(&job, psn, second);
			expect_silence(A);
			B->sent_seen = 16;
			expect_frame(B, RESPONSE_FIRST, psn + first);
		}
	}
}

UNIT_TEST(one_ack_completes_all_before_it)
{
	struct mink_rig_pair p = RC();
	struct mink_rig_job jobs[5];

	B->losses = 0xf;
	for_each_row(job, jobs) {
		*job = mink_rig_job(MINK_WQE_OP_SEND, 10);
		mink_rig_start(p, job);
	}
	for_each_row(job, jobs)
		expect_done(p, job);
	expect_eq(stats(A)->retransmitted_packets, 0);
}

UNIT_TEST(responses_that_were_only_late_complete_once)
{
	mink_rig.latency = ACK_TIMEOUT * 3 / 2;
	for_each_row(opcode, opcodes) {
		struct mink_rig_job job = mink_rig_job(*opcode, 3 * MTU);
		struct mink_rig_pair p = RC();

		mink_rig_start(p, &job);
		mink_rig_wait(10 * ACK_TIMEOUT);
		expect_done(p, &job);
		expect_no_cqe(p.a->send_cq);
		expect_no_cqe(p.b->recv_cq);
		expect_state(p.a, RTS);
	}
}

UNIT_TEST(stray_copies_do_not_crowd_out_new_reads)
{
	struct mink_rig_job jobs[16];
	struct mink_rig_pair p = RC();

	for (int i = 0; i < 20; i++) {
		jobs[0] = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
		mink_rig_start(p, &jobs[0]);
		expect_done(p, &jobs[0]);
	}
	B->credit = 1;
	for (int i = 0; i < 20; i++)
		mink_rig_deliver(B, A->sent[i]->data, A->sent[i]->len);
	for_each_row(job, jobs) {
		*job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
		mink_rig_start(p, job);
	}
	settle();
	mink_rig_deliver(B, A->sent[0]->data, A->sent[0]->len);
	mink_rig_resume(B);
	for_each_row(job, jobs)
		expect_done(p, job);
}
