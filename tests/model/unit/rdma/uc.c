// SPDX-License-Identifier: GPL-2.0-or-later
/* The unreliable connected (UC) transport. */
#include "lib/verbs.h"

static const uint8_t opcodes[] = { MINK_WQE_OP_SEND, MINK_WQE_OP_SEND_IMM, MINK_WQE_OP_RDMA_WRITE,
				   MINK_WQE_OP_RDMA_WRITE_IMM };

UNIT_TEST(nothing_asks_for_an_ack_or_gets_one)
{
	static const uint32_t lengths[] = { 0, 5, MTU, 4 * MTU, 40 * MTU + 1 };
	struct mink_rig_pair p = UC(.psn = PSN_MASK - 30);

	for_each_row(opcode, opcodes) {
		for_each_row(len, lengths) {
			struct mink_rig_job job = mink_rig_job(*opcode, *len);

			mink_rig_start(p, &job);
			expect_done(p, &job);
		}
	}
	mink_rig_wait(SEC);
	for (unsigned int i = 0; i < A->sent_count; i++) {
		expect_eq(A->sent[i]->packet.opcode & 0xe0, ON_UC);
		expect_eq(A->sent[i]->packet.psn, (PSN_MASK - 30 + i) & PSN_MASK);
		expect(!A->sent[i]->packet.ack_request);
	}
	expect_silence(B);
}

UNIT_TEST(loss_costs_one_message_and_no_receive)
{
	for_each_row(opcode, opcodes) {
		for (int losses = 1; losses < 8; losses++) {
			struct mink_rig_job next = mink_rig_job(MINK_WQE_OP_SEND, 3 * MTU);
			struct mink_rig_pair p = UC();

			mink_drv_receive(&p.b->rq, next.on_b);
			A->losses = losses;
			mink_drv_post(p.a, mink_rig_job(*opcode, 3 * MTU).wr);
			expect_sent(p.a);
			expect_no_cqe(p.b->recv_cq);
			next.index = mink_drv_post(p.a, next.wr);
			expect_done(p, &next);
		}
	}
	expect_silence(B);
}

UNIT_TEST(bad_requests_are_dropped_in_silence)
{
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 2 * MTU);
	struct mink_rig_job good = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = UC();

	write.wr.remote.key = BAD_KEY;
	write.wr.unsignaled = true;
	mink_rig_start(p, &write);
	mink_drv_post(p.a, WR(SEND, .unsignaled = true));
	settle();
	mink_rig_forge(p.b, PACKET(ON_UC | READ_REQUEST, .psn = 3));
	mink_rig_start(p, &good);
	expect_done(p, &good);
	expect(mink_rig_is_blank(B, write.on_b));
	expect_silence(B);
	expect_no_event(B->drv.events);
}
