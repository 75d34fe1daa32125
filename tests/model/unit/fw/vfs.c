// SPDX-License-Identifier: GPL-2.0-or-later
/* A VF's life, its pages, and all that it may not do to the other functions. */
#include "lib/reports.h"
#include "lib/user.h"
#include "lib/vfs.h"

#define PF_ONLY_SYNDROME 0x71c94e

static bool is_initializing(struct mink_rig_node *vf)
{
	return mink_bar_read(vf->card, vf->drv.function, MINK_ISEG_INITIALIZING, 4) &
	       MINK_NIC_INITIALIZING;
}

static bool has_lost_its_queue(struct mink_rig_node *vf)
{
	return mink_bar_read(vf->card, vf->drv.function, MINK_ISEG_CMDQ_ADDR_L, 4) &
	       MINK_NIC_DISABLED;
}

static void start_pf(void)
{
	mink_rig_plug_pf(A, MINK_RIG_CONFIG, VF1, VF2);
	mink_drv_start(&A->drv);
}

UNIT_TEST(a_vf_does_nothing_until_the_pf_enables_it)
{
	start_pf();
	expect(is_initializing(VF1));
	mink_drv_init_cmdq(&VF1->drv);
	expect(has_lost_its_queue(VF1));

	expect_status(mink_drv_on(&A->drv, MINK_OP_ENABLE_HCA, 3), BAD_PARAM);
	mink_rig_enable_vf(VF1, 16);
	expect(!is_initializing(VF1) && is_initializing(VF2));
	mink_drv_start(&VF1->drv);
	expect_write(mink_rig_between(VF1, VF1, PATH()));

	expect_status(mink_drv_on(&A->drv, MINK_OP_DISABLE_HCA, 1), OK);
	expect(is_initializing(VF1) && has_lost_its_queue(VF1));
}

UNIT_TEST(the_end_of_the_pf_is_the_end_of_its_vfs)
{
	for (int way = 0; way < 3 && mink_rig_note("way", way); way++) {
		mink_rig_start_vfs();
		if (way == 0)
			expect_status(mink_drv_on(&A->drv, MINK_OP_TEARDOWN_HCA, 0), OK);
		else if (way == 1)
			mink_reset_function(A->card, MINK_PF);
		else
			mink_rig_inject(A, "fatal");
		expect(is_initializing(VF1) && is_initializing(VF2));
		expect_eq(stats(A)->objects, 0);
	}
}

static int32_t expect_request(struct mink_drv_ring *eq, uint16_t function)
{
	struct mink_eqe eqe = expect_event(eq, PAGE_REQUEST);

	expect_eq(__be16_to_cpu(eqe.pages.function), function);
	return __be32_to_cpu(eqe.pages.count);
}

static uint32_t manage_pages(enum mink_manage_pages_mod mod, uint32_t count)
{
	mink_drv_prepare_pages(&A->drv, count);
	mink_set(A->drv.in, MINK_IN_OP_MOD, mod);
	mink_set(A->drv.in, MINK_MANAGE_PAGES_IN_FUNCTION_ID, 1);
	mink_drv_run(&A->drv);
	settle();
	return mink_get(A->drv.out, MINK_MANAGE_PAGES_OUT_NUM_PAGES);
}

/* Leaves VF1 with a command that waits for its first pages. */
static struct mink_drv_ring *wait_for_pages(void)
{
	struct mink_drv *drv = &VF1->drv;
	const struct mink_cmd_slot *slot;
	struct mink_drv_ring *eq;

	start_pf();
	eq = mink_drv_create(mink_drv_prepare_eq(&A->drv, 4, 2, 1 << MINK_EVENT_PAGE_REQUEST));
	mink_rig_enable_vf(VF1, 0);
	mink_drv_enable(drv);
	expect_eq(mink_drv_query_pages(drv, MINK_QUERY_PAGES_REGULAR), 0);
	mink_drv_prepare(drv, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
	slot = mink_drv_submit(drv, 0);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1, 4);
	settle();
	expect(slot->status_own & MINK_CMDQ_OWNER_DEVICE);
	return eq;
}

UNIT_TEST(the_pf_lends_a_vf_its_pages_and_gets_them_back)
{
	struct mink_drv_ring *eq = wait_for_pages();
	uint64_t own = stats(A)->pages;
	int32_t count = expect_request(eq, 1);

	VF1->dma_bytes = 0;
	manage_pages(MINK_PAGES_GIVE, count);
	expect_status(mink_drv_collect(&VF1->drv, 0), OK);
	expect_no_event(eq);

	/* However often the VF is reset, the PF has one request to answer. */
	for (int i = 0; i < 3; i++)
		mink_reset_function(A->card, 1);
	expect_eq(expect_request(eq, 1), -count);
	expect_no_event(eq);
	expect_eq(manage_pages(MINK_PAGES_TAKE, count), count);
	expect_eq(stats(A)->pages, own);
	expect_eq(stats(A)->guest_errors, 0);
}

UNIT_TEST(a_vf_whose_pf_has_no_pages_fails_its_command)
{
	expect_request(wait_for_pages(), 1);
	manage_pages(MINK_PAGES_CANNOT_GIVE, 0);
	expect_status(mink_drv_collect(&VF1->drv, 0), NO_RESOURCES);
}

UNIT_TEST(pages_left_with_a_vf_are_a_leak_of_the_pf)
{
	start_pf();
	mink_rig_enable_vf(VF1, 9);
	expect_status(mink_drv_on(&A->drv, MINK_OP_TEARDOWN_HCA, 0), OK);
	mink_drv_take_pages(&A->drv, 400);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DISABLE_HCA, 0), OK);
	expect_eq(stats(A)->leaked_pages, 9);
}

UNIT_TEST(a_vf_may_not_give_the_commands_of_the_pf)
{
	static const struct {
		uint16_t opcode;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_OP_ENABLE_HCA, MINK_ENABLE_HCA_IN_FUNCTION_ID, 2 },
		{ MINK_OP_DISABLE_HCA, MINK_ENABLE_HCA_IN_FUNCTION_ID, 2 },
		{ MINK_OP_MANAGE_PAGES, MINK_IN_OP_MOD, MINK_PAGES_TAKE },
		{ MINK_OP_MODIFY_VPORT_STATE, MINK_IN_OP_MOD, MINK_VPORT_STATE_OP_MOD_ESW_VPORT },
		{ MINK_OP_QUERY_ESW_VPORT_CONTEXT, MINK_IN_OP_MOD },
		{ MINK_OP_MODIFY_ESW_VPORT_CONTEXT, MINK_ESW_VPORT_CMD_SELECT_STRIP, 1 },
		{ MINK_OP_SET_L2_TABLE_ENTRY, MINK_L2_ENTRY_IN_MAC_ADDRESS, 1 },
		{ MINK_OP_DELETE_L2_TABLE_ENTRY, MINK_L2_ENTRY_IN_TABLE_INDEX },
		{ MINK_OP_CREATE_SCHEDULING_ELEMENT, MINK_SCHED_CMD_HIERARCHY, 2 },
		{ MINK_OP_MODIFY_SCHEDULING_ELEMENT, MINK_SCHED_CMD_ID, 1 },
		{ MINK_OP_DESTROY_SCHEDULING_ELEMENT, MINK_SCHED_CMD_ID, 1 },
		{ MINK_OP_QUERY_HCA_CAP, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_QUERY_VPORT_STATE, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_QUERY_VPORT_COUNTER, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_QUERY_VNIC_ENV, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_QUERY_NIC_VPORT_CONTEXT, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_MODIFY_NIC_VPORT_CONTEXT, MINK_VPORT_CMD_OTHER_VPORT, 1 },
		{ MINK_OP_MODIFY_NIC_VPORT_CONTEXT,
		  MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_PERMANENT_ADDRESS, 1 },
		{ MINK_OP_MODIFY_NIC_VPORT_CONTEXT,
		  MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_NODE_GUID, 1 },
		{ MINK_OP_MODIFY_NIC_VPORT_CONTEXT,
		  MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_CHANGE_EVENT, 1 },
		{ MINK_OP_CREATE_FLOW_TABLE, MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_FDB },
		{ MINK_OP_SET_FLOW_TABLE_ROOT, MINK_FLOW_CMD_TABLE_TYPE,
		  MINK_FLOW_TABLE_ESW_INGRESS_ACL },
	};
	static const enum mink_register registers[] = { MINK_REG_PTYS, MINK_REG_PFCC };
	struct mink_drv *drv = &VF1->drv;

	mink_rig_start_vfs();
	for_each_row(row, rows) {
		mink_set(mink_drv_prepare(drv, row->opcode, 0x200), row->field, row->value);
		expect_status(mink_drv_try(drv), BAD_PARAM);
		expect_eq(mink_get(drv->out, MINK_OUT_SYNDROME), PF_ONLY_SYNDROME);
	}
	for_each_row(id, registers) {
		mink_drv_prepare_register(drv, *id, true);
		expect_status(mink_drv_try(drv), BAD_PARAM);
		expect_eq(mink_get(drv->out, MINK_OUT_SYNDROME), PF_ONLY_SYNDROME);
	}
	expect_eq(expect_report(A, COMMAND, "only the PF").function, 1);
	expect_write(mink_rig_between(VF2, B, PATH()));
}

UNIT_TEST(a_user_context_of_the_pf_may_not_name_a_vf)
{
	struct mink_rig_user user;

	mink_rig_start_vfs();
	user = mink_rig_user(A, 0);
	mink_rig_prepare_for(VF1, MINK_OP_QUERY_VPORT_COUNTER);
	expect_status(mink_drv_try(&A->drv), OK);
	mink_set(A->drv.in, MINK_IN_UID, user.uid);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
}

UNIT_TEST(a_vf_has_a_port_state_and_an_mtu_of_its_own)
{
	struct mink_rig_pair pair;

	mink_rig_start_vfs();
	pair = mink_rig_between(VF2, B, PATH());
	mink_drv_set_port(&VF1->drv, MINK_PORT_DOWN);
	mink_set(mink_drv_prepare_register(&VF1->drv, MINK_REG_PMTU, true), REG(PMTU_ADMIN_MTU),
		 64);
	mink_drv_run(&VF1->drv);
	expect_write(pair);

	mink_drv_prepare_register(&VF1->drv, MINK_REG_PPCNT, false);
	mink_drv_run(&VF1->drv);
	expect_eq(mink_load64(mink_at(VF1->drv.out, REG(PPCNT_COUNTERS) + MINK_IEEE_TX_FRAMES)), 0);
}

UNIT_TEST(numbers_and_keys_of_other_functions_lead_nowhere)
{
	struct mink_rig_pair theirs, own;
	struct mink_drv_span secret, to;

	mink_rig_start_vfs();
	theirs = mink_rig_between(VF2, A, PATH());
	own = mink_rig_between(VF1, VF1, PATH());
	secret = mink_rig_filled(VF2, 64);
	to = mink_rig_blank(VF1, 64);

	expect_status(mink_drv_on(&VF1->drv, MINK_OP_DESTROY_QP, theirs.a->number), BAD_RESOURCE);
	expect_status(mink_drv_on(&VF1->drv, MINK_OP_DESTROY_QP, theirs.b->number), BAD_RESOURCE);
	mink_drv_queue(theirs.a, WR(NOP));
	VF1->drv.write(&VF1->drv, theirs.a->sq.uar * MINK_PAGE + MINK_UAR_SEND,
		       theirs.a->number << 8, 8);
	expect_no_cqe(theirs.a->send_cq);

	A->dma_bytes = VF2->dma_bytes = 0;
	mink_drv_post(own.a, WR(RDMA_READ, .local = { to }, .remote = secret));
	expect_send_error(own.a, REMOTE_ACCESS);
	expect_eq(A->dma_bytes + VF2->dma_bytes, 0);
	expect(!A->last_error && !VF2->last_error);
}

UNIT_TEST(each_function_has_its_own_device_memory)
{
	static const uint32_t start = MINK_VF_BAR_BYTES - MINK_MEMIC_WINDOW;
	struct mink_drv_span from, to = { 0, 64 };

	mink_rig_start_vfs();
	mink_rig_prepare_memic(&VF2->drv, 0, 64);
	expect_status(mink_drv_try(&VF2->drv), BAD_PARAM);
	mink_set(VF2->drv.in, MINK_ALLOC_MEMIC_IN_RANGE_START, start);
	mink_drv_run(&VF2->drv);
	mink_rig_prepare_memic_key(&VF2->drv, start - MEMIC_START, 64);
	to.key = mink_drv_create_key(&VF2->drv);

	from = mink_rig_filled(VF1, 64);
	mink_drv_post(mink_rig_between(VF1, VF2, PATH()).a,
		      WR(RDMA_WRITE, .local = { from }, .remote = to));
	settle();
	expect_bytes(A->memic + 2 * MINK_MEMIC_WINDOW, bytes(VF1, from), 64);
}

UNIT_TEST(a_reset_of_a_vf_under_traffic_disturbs_no_other)
{
	struct mink_rig_pair pairs[3];

	mink_rig_start_vfs();
	mink_rig.latency = 5 * USEC;
	pairs[0] = mink_rig_between(VF2, B, PATH());
	pairs[1] = mink_rig_between(A, B, PATH());
	pairs[2] = mink_rig_between(A, VF2, PATH());
	for (int way = 0; way < 3 && mink_rig_note("way", way); way++) {
		struct mink_drv_span big = mink_rig_blank(VF1, 1 << 22);

		mink_drv_post(mink_rig_between(VF1, B, PATH()).a,
			      WR(RDMA_WRITE, .local = { big },
				 .remote = mink_rig_blank(B, big.len)));
		mink_drv_post(pairs[0].a, WR(RDMA_WRITE));
		if (way == 0)
			mink_reset_function(A->card, 1);
		else if (way == 1)
			VF1->drv.write(&VF1->drv, MINK_ISEG_CMDQ_ADDR_L, MINK_NIC_RESET, 4);
		else
			expect_status(mink_drv_on(&VF1->drv, MINK_OP_TEARDOWN_HCA, 0), OK);
		mink_rig_wait(MSEC);
		expect_sent(pairs[0].a);
		for_each_row(pair, pairs)
			expect_write(*pair);
		mink_drv_start(&VF1->drv);
	}
	expect_eq(stats(A)->retransmitted_packets, 0);
}

UNIT_TEST(a_vf_cannot_revive_dead_firmware)
{
	mink_rig_start_vfs();
	mink_rig_inject(A, "fatal=8");
	mink_reset_function(A->card, 1);
	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1), 8);
	expect_eq(mink_bar_read(A->card, 1, MINK_ISEG_HEALTH_SYNDROME, 1), 8);
}

static void write_much(struct mink_rig_pair pair)
{
	struct mink_drv_span from = mink_rig_blank(node_of(pair.a->drv), 400 * MTU);

	mink_drv_post(pair.a,
		      WR(RDMA_WRITE, .local = { from }, .remote = mink_rig_blank(B, from.len)));
}

UNIT_TEST(a_vf_with_many_queues_gets_no_more_of_the_link)
{
	unsigned int frames[5] = {};

	mink_rig_start_vfs();
	A->credit = 1;
	for (int i = 0; i < 20; i++)
		write_much(mink_rig_between(VF1, B, PATH()));
	write_much(mink_rig_between(VF2, B, PATH()));
	for (int turn = 0; turn < 40; turn++) {
		A->credit = 10;
		mink_rig_resume(A);
		settle();
	}
	for (unsigned int i = 0; i < A->sent_count; i++)
		frames[A->sent[i]->data[11]]++;
	expect(frames[VF2->drv.id] >= A->sent_count * 2 / 5);
	expect(frames[VF1->drv.id] >= A->sent_count * 2 / 5);
}

/* Otherwise a VF could take all the host's memory that the card may have. */
UNIT_TEST(a_vf_has_a_share_of_the_memory_for_page_lists)
{
	mink_rig_start_vfs();
	for (struct mink_rig_node *node = VF1; node <= VF2; node++) {
		mink_drv_prepare_key(&node->drv, (struct mink_drv_span){});
		mink_set(node->drv.in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
		mink_set(node->drv.in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
		mink_set(node->drv.in, MKC(OCTOWORDS), (300 << 20) / 16);
		expect_status(mink_drv_try(&node->drv), OK);
		expect_status(mink_drv_try(&node->drv), NO_RESOURCES);
	}
}
