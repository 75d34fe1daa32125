// SPDX-License-Identifier: GPL-2.0-or-later
/* The words that software polls, which the device must store once, and last. */
#include "lib/loop.h"

UNIT_TEST(end_of_a_write_and_word_of_an_atomic)
{
	static const struct {
		uint8_t opcode;
		uint32_t len, polled;
	} rows[] = {
		{ MINK_WQE_OP_RDMA_WRITE, 3, 3 },	{ MINK_WQE_OP_RDMA_WRITE, 8, 8 },
		{ MINK_WQE_OP_RDMA_WRITE, 101, 8 },	{ MINK_WQE_OP_RDMA_WRITE, 3 * MTU, 8 },
		{ MINK_WQE_OP_RDMA_WRITE, MTU + 4, 4 }, { MINK_WQE_OP_ATOMIC_FA, 8, 8 },
		{ MINK_WQE_OP_ATOMIC_CS, 8, 8 },	{ MINK_EXT_WQE_OP_ATOMIC_WRITE, 8, 8 },
	};

	for_each_row(row, rows) {
		struct mink_rig_job job = mink_rig_job(row->opcode, row->len);
		struct mink_rig_pair p = RC();

		mink_rig_start(p, &job);
		expect_done(p, &job);
		expect_eq(B->stored_once, job.on_b.addr + row->len - row->polled);
	}
}

static void expect_owner_word(const void *entry)
{
	expect_eq(A->stored_once, (const uint8_t *)entry + 56 - A->drv.memory);
}

UNIT_TEST(owner_words)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	expect_owner_word(A->drv.memory + A->drv.cmdq);
	complete_nops(qp, 1);
	expect_owner_word(mink_drv_entry(qp->send_cq, 0));
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	expect_owner_word(mink_drv_entry(A->drv.completions, 0));
}
