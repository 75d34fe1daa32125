// SPDX-License-Identifier: GPL-2.0-or-later
/* A link that asks for pauses. */
#include "lib/verbs.h"

UNIT_TEST(long_pauses_cause_no_retransmission)
{
	struct mink_rig_pair pairs[] = { RC(.retries = 0), RC(.retries = 0), RC(.retries = 0) };
	struct mink_rig_job jobs[ARRAY_SIZE(pairs)];

	mink_rig.latency = 50 * USEC;
	A->credit = 5;
	for_each_row(p, pairs) {
		jobs[p - pairs] = mink_rig_job(MINK_WQE_OP_SEND, 40 * MTU);
		mink_rig_start(*p, &jobs[p - pairs]);
	}
	while (A->paused) {
		mink_rig_wait(ACK_TIMEOUT * 5 / 2);
		A->credit = 7;
		mink_rig_resume(A);
	}
	mink_rig_wait(MSEC);
	for_each_row(p, pairs)
		expect_done(*p, &jobs[p - pairs]);
	expect_eq(A->sent_count, 3 * 40);
	expect_eq(A->sent_in_pause, 0);
}

/* The time that a request spent waiting for the link must not count against its ACK timeout. */
UNIT_TEST(pause_that_ends_just_before_the_timeout)
{
	for (int periods = 1; periods <= 3; periods++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
		struct mink_rig_pair p = RC(.retries = 0);

		mink_rig.latency = 50 * USEC;
		A->credit = 1;
		mink_rig_start(p, &job);
		mink_rig_wait(periods * ACK_TIMEOUT - USEC);
		mink_rig_resume(A);
		mink_rig_wait(MSEC);
		expect_done(p, &job);
	}
}

UNIT_TEST(loss_is_still_noticed_after_a_pause)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC(.retries = 1);

	A->credit = 1;
	A->losses = 1;
	mink_rig_start(p, &job);
	mink_rig_wait(20 * ACK_TIMEOUT);
	mink_rig_resume(A);
	mink_rig_wait(2 * ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(pauses_that_others_cause_hide_no_loss)
{
	struct mink_rig_pair p = RC(.retries = 0), other = RC(.timeout = 0);

	A->mute = true;
	mink_drv_post(p.a, WR(SEND));
	for (int i = 0; i < 4 * 8; i++) {
		A->credit = 1;
		mink_drv_post(other.a, WR(SEND));
		mink_rig_resume(A);
		mink_rig_wait(ACK_TIMEOUT / 8);
	}
	expect_send_error(p.a, TRANSPORT_RETRY_EXC);
}

UNIT_TEST(responses_wait_their_turn)
{
	struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, 3 * MTU);
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_pair p = RC();

	B->credit = 1;
	mink_rig_start(p, &read);
	mink_rig_start(p, &write);
	expect_frame(B, RESPONSE_FIRST, 0);
	expect_silence(B);
	mink_rig_resume(B);
	expect_frame(B, RESPONSE_MIDDLE, 1);
	expect_frame(B, RESPONSE_LAST, 2);
	expect_ack(B, ACK, 3);
	expect_done(p, &read);
	expect_done(p, &write);
}

/* The receiver has seen the message, so its sender must not be left to time out. */
UNIT_TEST(qp_that_stops_still_sends_the_ack_it_owes)
{
	static const uint16_t endings[] = { MINK_OP_2ERR_QP, MINK_OP_2RST_QP, MINK_OP_DESTROY_QP };

	for_each_row(ending, endings) {
		struct mink_rig_pair p = RC();

		B->credit = 1;
		for (int i = 0; i < 2; i++) {
			mink_drv_receive_list(&p.b->rq, NULL, 0);
			mink_drv_post(p.a, WR(SEND));
			expect_received(p.b);
		}
		expect_status(mink_drv_on(&B->drv, *ending, p.b->number), OK);
		mink_rig_resume(B);
		expect_sent(p.a);
		expect_sent(p.a);
	}
}

UNIT_TEST(loopback_ignores_a_paused_link)
{
	struct mink_drv_qp *loop = mink_drv_create_qp(QP(A, RC));
	struct mink_rig_pair p = RC();

	mink_drv_connect(loop, loop, PATH());
	A->credit = 1;
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_drv_post(loop, WR(RDMA_WRITE));
	expect_sent(loop);
	expect_eq(A->sent_count, 1);
}
