// SPDX-License-Identifier: GPL-2.0-or-later
/* Firmware pages. */
#include "lib/verbs.h"

#define SLOT 5

static struct mink_drv_ring *start_with_page_eq(void)
{
	struct mink_drv *drv = &A->drv;

	mink_rig_plug(A, MINK_RIG_CONFIG);
	mink_drv_enable(drv);
	drv->uar = mink_drv_allocate(drv, MINK_OP_ALLOC_UAR);
	return mink_drv_create(mink_drv_prepare_eq(drv, 4, 0, 1 << MINK_EVENT_PAGE_REQUEST));
}

static int32_t expect_request(struct mink_drv_ring *eq)
{
	return __be32_to_cpu(expect_event(eq, PAGE_REQUEST).pages.count);
}

/* Returns whether the command has finished. */
static bool submit_allocation(unsigned int slot)
{
	const struct mink_cmd_slot *entry;

	mink_drv_prepare(&A->drv, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
	A->drv.out_len = MINK_OUT_BYTES;
	entry = mink_drv_submit(&A->drv, slot);
	A->drv.write(&A->drv, MINK_ISEG_CMD_DOORBELL, 1 << slot, 4);
	return !(entry->status_own & MINK_CMDQ_OWNER_DEVICE);
}

static void allocate_until_one_waits(void)
{
	while (submit_allocation(SLOT))
		expect_status(mink_drv_collect(&A->drv, SLOT), OK);
}

static void refuse(void)
{
	expect_status(mink_drv_on(&A->drv, MINK_OP_MANAGE_PAGES, 0), OK);
}

UNIT_TEST(commands_wait_for_the_pages_that_were_asked_for)
{
	struct mink_drv_ring *eq = start_with_page_eq();

	for (int round = 0; round < 2; round++) {
		int32_t wanted;

		allocate_until_one_waits();
		expect(!submit_allocation(SLOT + 1));
		wanted = expect_request(eq);
		expect(wanted > 0);
		expect_no_event(eq);

		mink_drv_give_pages(&A->drv, wanted);
		expect_status(mink_drv_collect(&A->drv, SLOT), OK);
		expect_status(mink_drv_collect(&A->drv, SLOT + 1), OK);
	}
}

UNIT_TEST(refusal_fails_the_commands_that_wait)
{
	struct mink_drv_ring *eq = start_with_page_eq();

	allocate_until_one_waits();
	expect(!submit_allocation(SLOT + 1));
	expect_request(eq);
	refuse();
	expect_status(mink_drv_collect(&A->drv, SLOT), NO_RESOURCES);
	expect_status(mink_drv_collect(&A->drv, SLOT + 1), NO_RESOURCES);
}

UNIT_TEST(earlier_refusal_does_not_fail_a_later_command)
{
	struct mink_drv_ring *eq = start_with_page_eq();
	struct mink_eqe eqe;

	while (!mink_drv_poll_eq(eq, &eqe))
		mink_drv_allocate(&A->drv, MINK_OP_ALLOC_PD);
	refuse();
	expect_no_event(eq);

	allocate_until_one_waits();
	mink_drv_give_pages(&A->drv, expect_request(eq));
	expect_status(mink_drv_collect(&A->drv, SLOT), OK);
}

UNIT_TEST(with_nobody_to_ask_commands_fail)
{
	struct mink_drv_ring *eq = start_with_page_eq();
	int status;

	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_EQ, eq->number), OK);
	while (!(status = mink_drv_on(&A->drv, MINK_OP_ALLOC_PD, 0)))
		;
	expect_status(status, NO_RESOURCES);
	mink_drv_give_pages(&A->drv, mink_drv_query_pages(&A->drv, MINK_QUERY_PAGES_REGULAR));
	expect_status(mink_drv_on(&A->drv, MINK_OP_ALLOC_PD, 0), OK);
}

UNIT_TEST(teardown_ends_the_wait)
{
	start_with_page_eq();
	allocate_until_one_waits();
	expect_status(mink_drv_on(&A->drv, MINK_OP_TEARDOWN_HCA, 0), OK);
	expect_status(mink_drv_collect(&A->drv, SLOT), BAD_SYSTEM_STATE);
}

UNIT_TEST(surplus_is_offered_back_and_the_rest_is_kept)
{
	struct mink_drv_ring *eq = start_with_page_eq();
	struct mink_drv *drv = &A->drv;
	uint32_t kept;
	int32_t count;

	mink_drv_give_pages(drv, 300);
	count = expect_request(eq);
	expect(count < 0);
	expect_eq(mink_drv_take_pages(drv, -count), -count);

	mink_drv_take_pages(drv, 500);
	kept = stats(A)->pages;
	expect(kept);
	expect_eq(mink_drv_take_pages(drv, 500), 0);
	expect_status(mink_drv_on(drv, MINK_OP_TEARDOWN_HCA, 0), OK);
	expect_eq(-mink_drv_query_pages(drv, MINK_QUERY_PAGES_REGULAR), kept);
	expect_eq(mink_drv_take_pages(drv, 500), kept);
}

UNIT_TEST(bad_page_lists_are_refused_whole)
{
	static const uint64_t addresses[] = { MINK_PAGE + 8, 1ULL << 40 };
	struct mink_drv *drv = &A->drv;
	uint64_t held = stats(A)->pages;

	for_each_row(addr, addresses) {
		mink_drv_prepare_pages(drv, 3);
		mink_store64(mink_at(drv->in, MINK_MANAGE_PAGES_IN_PAS) + 16, *addr);
		expect_status(mink_drv_try(drv), BAD_PARAM);
	}
	mink_set(drv->in, MINK_MANAGE_PAGES_IN_NUM_PAGES, 1U << 29);
	expect_status(mink_drv_try(drv), BAD_INPUT_LENGTH);
	mink_set(drv->in, MINK_IN_OP_MOD, MINK_PAGES_TAKE);
	expect_status(mink_drv_try(drv), BAD_OUTPUT_LENGTH);
	expect_eq(stats(A)->pages, held);
}

UNIT_TEST(page_that_the_driver_reuses_is_reported)
{
	uint64_t page = mink_drv_prepare_pages(&A->drv, 1);

	mink_drv_run(&A->drv);
	memset(A->drv.memory + page, 0, MINK_PAGE);
	expect_eq(mink_drv_take_pages(&A->drv, 1), 1);
	expect_eq(stats(A)->guest_errors, 1);
}
