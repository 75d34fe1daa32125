// SPDX-License-Identifier: GPL-2.0-or-later
/* The effects of single work requests, from the group's first node to its last. */
#include "lib/selftest.h"

TEST(zero_length_rdma_needs_no_key)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_READ,
		IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	static const uint32_t keys[] = { 0, 0xdeadbeef, UINT32_MAX };
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		mink_recv(&p->resp, i, 0, 0);
		for (size_t j = 0; j < ARRAY_SIZE(opcodes); j++) {
			struct mink_wr wr = mink_wr(&p->req, opcodes[j], j, 0, 0);

			wr.rkey = keys[i];
			wr.remote_addr = keys[j];
			mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		}
		mink_expect_ok(p->resp.recv_cq, i);
	}
	mink_expect_state(&p->req, IBV_QPS_RTS);
	mink_expect_state(&p->resp, IBV_QPS_RTS);
	mink_exercise(p);
}

TEST(empty_and_full_messages_alternate)
{
	const unsigned int count = 2000, length = 64;
	PAIR(p, .depth = count, .sges = 1, .inline_size = 0, .buffer_size = count * length);

	for (unsigned int i = 0; i < count; i++)
		mink_recv(&p->resp, i, i * length, length);
	mink_barrier();
	for (unsigned int i = 0; i < count; i++) {
		mink_send(&p->req, IBV_WR_SEND, i, i * length, i % 2 * length);
		mink_note_copy(&p->resp, i * length, i * length, i % 2 * length);
	}
	mink_expect_run(p->req.send_cq, 0, count, IBV_WC_SUCCESS);
	for (unsigned int i = 0; p->resp.qp && i < count; i++)
		ASSERT_EQ(i % 2 * length, mink_expect_ok(p->resp.recv_cq, i).byte_len);
	mink_check_memory(p);
}

/* The provider must drop empty SGEs, because the device takes a byte count of 0 for 2 GiB. */
TEST(empty_sges_are_passed_over)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 0);
	struct ibv_sge sges[4];

	for (wr.num_sge = 0; wr.num_sge < 4; wr.num_sge++) {
		int i = wr.num_sge;

		wr.sge[i] = mink_sge(&p->req, 100 * i, i % 2 * 10);
		sges[i] = mink_sge(&p->resp, 100 * i, !(i % 2) * 10);
	}
	MUST(mink_try_recv(&p->resp, 0, sges, 4));
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	mink_expect_ok(p->resp.recv_cq, 0);
	mink_note_copy(&p->resp, 0, 100, 10);
	mink_note_copy(&p->resp, 200, 300, 10);
	mink_check_memory(p);
}

TABLE(late)
{
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	uint32_t length;
};

ROW(late, send, IBV_QPT_RC, IBV_WR_SEND, 64);
ROW(late, long_send, IBV_QPT_RC, IBV_WR_SEND, 10000);
ROW(late, write_with_immediate, IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM, 10000);
ROW(late, xrc_send, IBV_QPT_XRC_SEND, IBV_WR_SEND, 64);

static uint64_t rnr_naks(void)
{
	return mink_counter(mink_stack() == MINK_STACK_RXE ? "hw_counters/rcvd_rnr_err" :
							     "hw_counters/rnr_nak_retry_err");
}

TEST_F(late, receive_after_100_rnr_naks)
{
	PAIR(p, .type = variant->type);
	uint64_t before = rnr_naks();

	mink_send(&p->req, variant->opcode, 1, 0, variant->length);
	if (p->req.qp)
		WAIT_UNTIL(rnr_naks() >= before + 100);
	mink_expect_empty(p->req.send_cq);
	mink_barrier();
	mink_recv(&p->resp, 2, 0, variant->length);
	mink_expect_ok(p->req.send_cq, 1);
	mink_expect_ok(p->resp.recv_cq, 2);
	mink_note_copy(&p->resp, 0, 0, variant->length);
	mink_check_memory(p);
}

TABLE(fence)
{
	enum ibv_wr_opcode opcode;
	uint32_t length;
};

ROW(fence, after_read, IBV_WR_RDMA_READ, 100 * KIB);
ROW(fence, after_atomic, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);

/* Without the fence, the write would gather its source before the response filled it. */
TEST_F(fence, holds_back_a_write)
{
	PAIR(p, .buffer_size = 256 * KIB);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 1, 0, variant->length);

	wr.flags |= IBV_SEND_FENCE;
	wr.remote_addr += 128 * KIB;
	/* Both requests queue behind a send that waits for its receive, and so start together. */
	mink_send(&p->req, IBV_WR_SEND, 9, 0, 0);
	mink_send(&p->req, variant->opcode, 0, 0, variant->length);
	mink_post(&p->req, &wr);
	mink_barrier();
	mink_recv(&p->resp, 9, 0, 0);
	mink_expect_ok(p->req.send_cq, 9);
	mink_expect_run(p->req.send_cq, 0, 2, IBV_WC_SUCCESS);
	mink_note_copy(&p->req, 0, 0, variant->length);
	mink_note_copy(&p->resp, 128 * KIB, 0, variant->length);
	mink_check_memory(p);
}

TEST(signal_all_overrides_the_flag)
{
	for (int all = 0; all < 2; all++) {
		PAIR(p, .signal_all = all);
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 0);

		for (wr.id = 0; wr.id < 10; wr.id++) {
			wr.flags = wr.id == 9 ? IBV_SEND_SIGNALED : 0;
			mink_post(&p->req, &wr);
		}
		mink_expect_run(p->req.send_cq, all ? 0 : 9, all ? 10 : 1, IBV_WC_SUCCESS);
		mink_expect_empty(p->req.send_cq);
	}
}

/* Posts more atomics than max_rd_atomic. Each must return the sum of those before it. */
TEST(atomics_on_one_word_add_up)
{
	for (int outstanding = 1; outstanding <= 16; outstanding *= 4) {
		PAIR(p, .rd_atomic = outstanding);
		uint64_t sum = UINT32_MAX - 50;

		mink_store(&p->resp, 0, sum);
		mink_barrier();
		for (int i = 0; i < 100; i++) {
			struct mink_wr wr =
				mink_wr(&p->req, IBV_WR_ATOMIC_FETCH_AND_ADD, i, 8 * i, 8);

			wr.remote_addr = p->resp.address.buffer;
			wr.operand = i;
			mink_post(&p->req, &wr);
			mink_note_word(&p->req, 8 * i, sum);
			sum += i;
		}
		mink_expect_run(p->req.send_cq, 0, 100, IBV_WC_SUCCESS);
		mink_note_word(&p->resp, 0, sum);
		mink_check_memory(p);
	}
}

TEST(uc_drops_a_message_that_finds_no_receive)
{
	PAIR(p, .type = IBV_QPT_UC);
	const size_t flag = 32 * KIB;

	mink_store(&p->req, flag, 1);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 10000);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, flag, 8);
	mink_expect_run(p->req.send_cq, 0, 2, IBV_WC_SUCCESS);
	if (p->resp.qp)
		WAIT_UNTIL(*(volatile uint64_t *)(p->resp.buffer + flag) == 1);
	mink_note_word(&p->resp, flag, 1);
	mink_check_memory(p);
	mink_exercise(p);
}

GROUP_HARNESS_MAIN
