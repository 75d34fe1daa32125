// SPDX-License-Identifier: GPL-2.0-or-later
/* What strict mode proves of a region that goes too early, and what it must not hold against one. */
#include "lib/reports.h"

enum age {
	OLDER,
	NEWER, /* the region is, so a process that ends loses it before the QP */
};

static struct mink_rig_pair pair;
static uint32_t key;

static void post_with_a_region(enum age age, uint8_t opcode)
{
	struct mink_rig_job job;

	mink_rig_restart();
	mink_set_strict(A->card, true, 1);
	job = mink_rig_job(opcode, 100);
	if (age == NEWER)
		pair = RC();
	mink_drv_prepare_key(&A->drv, job.on_a);
	key = job.wr.local[0].key = mink_drv_create_key(&A->drv);
	if (age == OLDER)
		pair = RC();
	mink_rig_start(pair, &job);
}

static void deregister(void)
{
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_MKEY, key >> 8), OK);
}

static void on_qp(uint16_t opcode)
{
	expect_status(mink_drv_on(&A->drv, opcode, pair.a->number), OK);
}

UNIT_TEST(an_older_region_is_proof_at_once)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_SEND, MINK_WQE_OP_RDMA_READ };

	for_each_row(opcode, opcodes) {
		post_with_a_region(OLDER, *opcode);
		deregister();
		expect_eq(expect_report(A, MISTAKE, "still needed lkey 0x%x", key).qpn,
			  pair.a->number);
		expect_eq(stats(A)->mistakes, 1);
	}
}

UNIT_TEST(a_newer_region_is_proof_if_the_program_polls_posts_or_stays)
{
	for (int sign = 0; sign < 3; sign++) {
		post_with_a_region(NEWER, MINK_WQE_OP_SEND);
		deregister();
		mink_rig_wait(100 * MSEC);
		expect_eq(stats(A)->mistakes, 0);
		if (sign == 0)
			expect_send_error(pair.a, LOCAL_PROT);
		else if (sign == 1)
			mink_drv_post(pair.a, WR(NOP));
		else
			mink_rig_wait(150 * MSEC);
		on_qp(MINK_OP_DESTROY_QP);
		expect_eq(stats(A)->mistakes, 1);
	}
}

UNIT_TEST(a_process_that_ends_slowly_gets_only_a_note)
{
	post_with_a_region(NEWER, MINK_WQE_OP_SEND);
	deregister();
	for (int i = 0; i < 20; i++) {
		mink_rig_wait(100 * MSEC);
		mink_drv_on(&A->drv, MINK_OP_NOP, 0);
	}
	on_qp(MINK_OP_DESTROY_QP);
	mink_rig_wait(SEC);
	expect_report(A, NOTE, "still needed lkey 0x%x", key);
	expect_eq(stats(A)->mistakes, 0);
}

UNIT_TEST(a_qp_that_has_stopped_or_finished_needs_no_region)
{
	static const uint16_t opcodes[] = { MINK_OP_2ERR_QP, MINK_OP_2RST_QP, MINK_OP_DESTROY_QP,
					    0 };

	for_each_row(opcode, opcodes) {
		post_with_a_region(OLDER, MINK_WQE_OP_SEND);
		if (*opcode)
			on_qp(*opcode);
		else
			mink_rig_wait(SEC);
		deregister();
		mink_rig_wait(SEC);
		expect_eq(stats(A)->mistakes, 0);
		if (*opcode && *opcode != MINK_OP_2ERR_QP)
			expect_report(A, NOTE, "SEND of 100 bytes (WQE 0) was never sent");
		else
			expect_reports(A, NOTE, 0);
	}
}

UNIT_TEST(sending_before_rts_is_a_mistake_only_in_strict_mode)
{
	for (int strict = 0; strict <= 1; strict++) {
		mink_set_strict(A->card, strict, 1);
		mink_drv_post(mink_drv_create_qp(QP(A, RC)), WR(SEND));
		expect_eq(stats(A)->mistakes, strict);
	}
	expect_report(A, GUEST_ERROR, "a send request in RESET");
	expect_report(A, MISTAKE, "a send request in RESET");
}
