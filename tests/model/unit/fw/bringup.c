// SPDX-License-Identifier: GPL-2.0-or-later
/* The order of bring-up and teardown, capabilities, and reset. */
#include "lib/objects.h"

static int command(uint16_t opcode)
{
	return mink_drv_on(&A->drv, opcode, 0);
}

static int set_capability(unsigned int field, uint32_t value)
{
	uint8_t *in = mink_drv_prepare(&A->drv, MINK_OP_SET_HCA_CAP, MINK_HCA_CAP_BYTES);

	mink_set(in, CAP(CAP_LOG_MAX_QP), 17);
	mink_set(in, field, value);
	return mink_drv_try(&A->drv);
}

static uint32_t capability(uint16_t page, bool current, unsigned int field)
{
	mink_drv_prepare(&A->drv, MINK_OP_QUERY_HCA_CAP, MINK_IN_BYTES);
	mink_set(A->drv.in, MINK_IN_OP_MOD, page << 1 | current);
	mink_drv_run(&A->drv);
	return mink_get(A->drv.out, field);
}

UNIT_TEST(each_step_needs_the_one_before)
{
	struct mink_drv *drv = &A->drv;

	mink_rig_plug(A, MINK_RIG_CONFIG);
	mink_drv_init_cmdq(drv);
	expect_status(command(MINK_OP_QUERY_HCA_CAP), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_INIT_HCA), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_ENABLE_HCA), OK);

	expect_status(command(MINK_OP_INIT_HCA), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_QUERY_ISSI), OK);
	expect_eq(mink_get(drv->out, MINK_QUERY_ISSI_OUT_SUPPORTED), 1 << 1);
	expect_status(mink_drv_on(drv, MINK_OP_SET_ISSI, 2), BAD_PARAM);
	expect_status(mink_drv_on(drv, MINK_OP_SET_ISSI, 1), OK);

	expect_status(set_capability(CAP(CAP_CQE_VERSION), 1), NO_RESOURCES);
	mink_drv_give_pages(drv, mink_drv_query_pages(drv, MINK_QUERY_PAGES_BOOT));
	expect_status(set_capability(CAP(CAP_CQE_VERSION), 1), OK);

	mink_drv_give_pages(drv, mink_drv_query_pages(drv, MINK_QUERY_PAGES_INIT) - 1);
	expect_status(command(MINK_OP_INIT_HCA), NO_RESOURCES);
	mink_drv_give_pages(drv, 1);
	expect_status(command(MINK_OP_ALLOC_PD), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_TEARDOWN_HCA), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_INIT_HCA), OK);

	expect_status(command(MINK_OP_INIT_HCA), BAD_SYSTEM_STATE);
	expect_status(set_capability(CAP(CAP_CQE_VERSION), 1), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_DISABLE_HCA), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_TEARDOWN_HCA), OK);
	expect_status(command(MINK_OP_ALLOC_PD), BAD_SYSTEM_STATE);
	expect_status(command(MINK_OP_DISABLE_HCA), OK);
	expect_status(command(MINK_OP_QUERY_PAGES), BAD_SYSTEM_STATE);
}

UNIT_TEST(capabilities_that_are_set_take_effect)
{
	struct mink_drv *drv = &A->drv;
	uint32_t highest = capability(MINK_CAP_PAGE_GENERAL, false, CAP(CAP_LOG_MAX_QP));

	expect_status(command(MINK_OP_TEARDOWN_HCA), OK);
	expect_status(set_capability(CAP(CAP_LOG_MAX_QP), highest + 1), BAD_PARAM);
	expect_status(set_capability(CAP(CAP_CQE_VERSION), 2), BAD_PARAM);
	expect_status(set_capability(CAP(CAP_LOG_UAR_PAGE_SZ), 1), BAD_PARAM);
	expect_status(set_capability(MINK_IN_OP_MOD, MINK_CAP_PAGE_ETHERNET << 1), BAD_PARAM);
	expect_status(set_capability(CAP(CAP_LOG_MAX_QP), 2), OK);
	expect_eq(capability(MINK_CAP_PAGE_GENERAL, true, CAP(CAP_LOG_MAX_QP)), 2);
	expect_eq(capability(MINK_CAP_PAGE_GENERAL, false, CAP(CAP_LOG_MAX_QP)), highest);

	expect_status(command(MINK_OP_INIT_HCA), OK);
	drv->uar = mink_drv_allocate(drv, MINK_OP_ALLOC_UAR);
	drv->pd = mink_drv_allocate(drv, MINK_OP_ALLOC_PD);
	drv->completions = mink_drv_create(mink_drv_prepare_eq(drv, 4, 1, 0));
	for (int i = 0; i < 4; i++)
		mink_drv_create_qp(QP(A, RC));
	mink_drv_prepare_qp(QP(A, RC));
	expect_status(mink_drv_try(drv), LIMIT_EXCEEDED);
}

/* With less than these, Linux refuses the device or turns off one of its features. */
UNIT_TEST(capabilities_that_drivers_need)
{
	static const struct {
		uint16_t page;
		unsigned int field;
		uint32_t least;
	} needs[] = {
		{ MINK_CAP_PAGE_GENERAL, CAP(CAP_LOG_MAX_EQ), 6 },
		{ MINK_CAP_PAGE_GENERAL, CAP(CAP_MAX_WQE_SZ_SQ), 1024 },
		{ MINK_CAP_PAGE_ETHERNET, CAP(ETH_CAP_RSS_IND_TBL_CAP), 3 },
		{ MINK_CAP_PAGE_ATOMIC, CAP(ATOMIC_CAP_OPERATIONS), 3 },
		{ MINK_CAP_PAGE_ROCE, CAP(ROCE_CAP_L3_TYPE), 6 },
		{ MINK_CAP_PAGE_FLOW_TABLE, CAP(FLOW_CAP_RECEIVE) + MINK_FLOW_PROP_MAX_FT_LEVEL,
		  58 },
		{ MINK_EXT_CAP_PAGE_SEMANTICS, CAP(EXT_SEMANTICS_IMM_SIZE), 4 },
	};

	for_each_row(need, needs)
		expect(capability(need->page, true, need->field) >= need->least);
}

UNIT_TEST(what_a_driver_leaves_behind_is_counted)
{
	uint64_t objects, pages = stats(A)->pages;

	mink_rig_objects();
	objects = stats(A)->objects;
	mink_drv_start(&A->drv);
	expect_eq(stats(A)->leaked_objects, objects);
	expect_eq(stats(A)->leaked_pages, pages);
}

UNIT_TEST(reset_in_mid_transfer_stops_all_dma)
{
	struct mink_rig_job write = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 2000 * MTU);
	struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, 100 * MTU);
	struct mink_rig_pair writer = RC(), reader = RC();
	unsigned int sent;

	mink_rig_start(reader, &read);
	mink_rig_start(writer, &write);
	mink_reset(A->card);
	sent = A->sent_count;
	mink_rig_wait(SEC);
	expect_eq(A->sent_count, sent);
	expect(mink_rig_is_blank(A, read.on_a));
	expect_no_cqe(writer.a->send_cq);
	expect_eq(stats(A)->objects + stats(A)->pages, 0);

	mink_drv_start(&A->drv);
	reader = RC();
	read = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
	mink_rig_start(reader, &read);
	expect_done(reader, &read);
}
