// SPDX-License-Identifier: GPL-2.0-or-later
/* RC when the receiver is not ready. */
#include "lib/verbs.h"

/* The specification's table of delays, in microseconds. */
static const uint32_t delays[32] = {
	655360, 10,    20,    30,    40,    60,	    80,	    120,    160,    240,    320,
	480,	640,   960,   1280,  1920,  2560,   3840,   5120,   7680,   10240,  15360,
	20480,	30720, 40960, 61440, 81920, 122880, 163840, 245760, 327680, 491520,
};

UNIT_TEST(every_timer_code_waits_its_time)
{
	for_each_row(delay, delays) {
		uint8_t code = delay - delays;
		struct mink_rig_pair p = RC(.rnr_timer = code, .timeout = 1, .retries = 0);

		mink_drv_post(p.a, WR(SEND));
		expect_frame(A, SEND_ONLY, 0);
		expect_ack(B, RNR_NAK | code, 0);
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_rig_wait(*delay * USEC - 1);
		expect_silence(A);
		mink_rig_wait(1);
		expect_sent(p.a);
	}
}

UNIT_TEST(retries_run_out)
{
	for (uint8_t retries = 0; retries < 7; retries++) {
		struct mink_rig_pair p = RC(.rnr_retries = retries);

		mink_drv_queue(p.a, WR(SEND));
		mink_drv_post(p.a, WR(SEND));
		mink_rig_wait(SEC);
		expect_eq(B->sent_count, retries + 1);
		expect_eq(expect_send_error(p.a, RNR_RETRY_EXC).index, 0);
		expect_eq(expect_send_error(p.a, WR_FLUSH).index, 1);
		expect_state(p.b, RTS);
	}
	expect_counter(A, REQ_RNR_RETRIES_EXCEEDED, 7);
}

UNIT_TEST(seven_retries_means_no_limit)
{
	static const struct {
		uint8_t opcode;
		uint32_t len, refused_psn;
	} rows[] = {
		{ MINK_WQE_OP_SEND, 0, 0 },
		{ MINK_WQE_OP_SEND_IMM, 3 * MTU, 0 },
		{ MINK_WQE_OP_RDMA_WRITE_IMM, 8, 0 },
		{ MINK_WQE_OP_RDMA_WRITE_IMM, 3 * MTU, 2 },
	};

	for_each_row(row, rows) {
		struct mink_rig_job job = mink_rig_job(row->opcode, row->len);
		struct mink_rig_pair p = RC(.rnr_retries = 7, .retries = 0);

		mink_drv_post(p.a, job.wr);
		for (int i = 0; i < 300; i++) {
			expect_ack(B, RNR_NAK | 1, row->refused_psn);
			expect_silence(B);
			if (i == 299)
				mink_drv_receive(&p.b->rq, job.on_b);
			mink_rig_wait(10 * USEC);
		}
		expect_done(p, &job);
	}
	expect_counter(B, OUT_OF_BUFFER, 300 * ARRAY_SIZE(rows));
}

UNIT_TEST(nak_acknowledges_what_came_before)
{
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
	struct mink_rig_pair p = RC();

	B->losses = 1;
	mink_drv_queue(p.a, write.wr);
	mink_drv_post(p.a, WR(SEND));
	expect_done(p, &write);
	expect_no_cqe(p.a->send_cq);
}

UNIT_TEST(each_request_has_its_own_retries)
{
	struct mink_rig_pair p = RC(.rnr_retries = 1);

	for (int i = 0; i < 4; i++)
		mink_drv_post(p.a, WR(SEND));
	for (int i = 0; i < 4; i++) {
		settle();
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_rig_wait(10 * USEC);
		expect_eq(expect_sent(p.a).index, i);
	}
}

UNIT_TEST(lost_or_duplicate_nak)
{
	struct mink_rig_pair p = RC(.rnr_retries = 1);

	B->losses = 1;
	mink_rig.duplicate = 100;
	mink_drv_post(p.a, WR(SEND));
	mink_rig_wait(1);
	mink_drv_receive_list(&p.b->rq, NULL, 0);
	mink_rig_wait(ACK_TIMEOUT);
	expect_sent(p.a);
	expect_received(p.b);
}
