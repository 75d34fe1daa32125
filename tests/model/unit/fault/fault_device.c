// SPDX-License-Identifier: GPL-2.0-or-later
/* Injected faults of the device, as its driver sees them. */
#include "lib/loop.h"

static int nop(void)
{
	return mink_drv_on(&A->drv, MINK_OP_NOP, 0);
}

static struct mink_cmd_slot *ring_command(uint16_t opcode, unsigned int number)
{
	struct mink_cmd_slot *slot;

	mink_drv_prepare(&A->drv, opcode, MINK_IN_BYTES);
	slot = mink_drv_submit(&A->drv, number);
	mink_bar_write(A->card, MINK_PF, MINK_ISEG_CMD_DOORBELL, 1 << number, 4);
	return slot;
}

static bool is_answered(const struct mink_cmd_slot *slot)
{
	return !(slot->status_own & MINK_CMDQ_OWNER_DEVICE);
}

UNIT_TEST(the_nth_command_fails_and_does_nothing)
{
	uint64_t objects = stats(A)->objects;

	mink_rig_inject(A, "fail-command=ALLOC_PD,nth=3,count=2,status=NO_RESOURCES");
	for (int i = 1; i <= 6; i++) {
		expect_status(nop(), OK);
		expect_eq(mink_drv_on(&A->drv, MINK_OP_ALLOC_PD, 0),
			  i == 3 || i == 4 ? MINK_STATUS_NO_RESOURCES : MINK_STATUS_OK);
	}
	expect_eq(stats(A)->objects, objects + 4);
	expect_eq(stats(A)->injected_faults, 2);
	expect_eq(A->traced_faults, 2);
	expect_eq(stats(A)->guest_errors, 0);
}

UNIT_TEST(a_stalled_command_runs_late_and_holds_up_no_other)
{
	struct mink_cmd_slot *slot;

	mink_rig_inject(A, "stall-command=ALLOC_PD,for=3s");
	slot = ring_command(MINK_OP_ALLOC_PD, 1);
	mink_bar_write(A->card, MINK_PF, MINK_ISEG_CMD_DOORBELL, 1 << 1, 4);
	expect_status(nop(), OK);
	mink_rig_wait(3 * SEC - 1);
	expect(!is_answered(slot));
	mink_rig_wait(1);
	expect_status(mink_drv_collect(&A->drv, 1), OK);
}

UNIT_TEST(an_endless_stall_ends_with_clear_and_a_reset_forgets_it)
{
	struct mink_cmd_slot *slot;

	mink_rig_inject(A, "stall-command");
	slot = ring_command(MINK_OP_NOP, 1);
	mink_rig_wait(10000 * SEC);
	expect(!is_answered(slot));
	mink_rig_inject(A, "clear");
	expect(is_answered(slot));

	mink_rig_inject(A, "stall-command,for=1s");
	slot = ring_command(MINK_OP_NOP, 1);
	mink_reset(A->card);
	mink_rig_wait(2 * SEC);
	expect(!is_answered(slot));
}

UNIT_TEST(pages_are_asked_for_and_refused)
{
	struct mink_drv *drv = &A->drv;
	struct mink_drv_ring *eq =
		mink_drv_create(mink_drv_prepare_eq(drv, 4, 2, 1 << MINK_EVENT_PAGE_REQUEST));
	uint64_t pages = stats(A)->pages;

	mink_rig_inject(A, "ask-pages=12; refuse-pages");
	expect_eq(__be32_to_cpu(expect_event(eq, PAGE_REQUEST).pages.count), 12);
	mink_drv_prepare_pages(drv, 12);
	expect_status(mink_drv_try(drv), NO_RESOURCES);
	expect_eq(stats(A)->pages, pages);
	mink_drv_give_pages(drv, 12);
	expect_eq(stats(A)->pages, pages + 12);

	mink_rig_inject(A, "ask-pages=-5");
	expect_eq((int32_t)__be32_to_cpu(expect_event(eq, PAGE_REQUEST).pages.count), -5);
}

UNIT_TEST(the_nth_wqe_fails_after_those_before_it)
{
	struct mink_rig_pair spared = RC(), p = RC();
	struct mink_rig_job other = mink_rig_job(MINK_WQE_OP_SEND, 8), jobs[4];

	mink_rig_inject(A, "fail-wqe=REM_ACCESS_ERR,qp=%u,nth=3", p.a->number);
	mink_rig_start(spared, &other);
	/* Each WQE is fetched for every packet, and again when one is lost. */
	A->losses = 2;
	for_each_row(job, jobs) {
		*job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 3 * MTU);
		mink_rig_start(p, job);
	}
	mink_rig_wait(SEC);
	expect_done(spared, &other);
	expect_done(p, &jobs[0]);
	expect_done(p, &jobs[1]);
	expect_eq(expect_send_error(p.a, REMOTE_ACCESS).index, jobs[2].index);
	expect_send_error(p.a, WR_FLUSH);
	expect(mink_rig_is_blank(B, jobs[2].on_b));
	expect_state(p.a, ERR);
}

UNIT_TEST(a_cq_overruns_at_the_nth_entry)
{
	struct mink_drv_ring *cq = new_cq(6);
	struct mink_drv_qp *qp = loop_qp(cq, cq), *spared = loop_qp(NULL, NULL);

	mink_rig_inject(A, "overrun-cq,qp=%u,nth=3", qp->number);
	complete_nops(spared, 4);
	complete_nops(qp, 4);
	for (int i = 0; i < 4; i++)
		expect_sent(spared);
	expect_sent(qp);
	expect_sent(qp);
	expect_no_cqe(cq);
	expect_event(A->drv.events, CQ_ERROR);
}

UNIT_TEST(traffic_outlasts_a_flap)
{
	struct mink_rig_pair p = RC(.timeout = 14);
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8 * MTU);

	mink_rig_inject(A, "flap,for=200ms,packet=SEND,nth=2");
	A->losses = 4;
	mink_rig_start(p, &job);
	mink_rig_wait(199 * MSEC);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_DOWN);
	expect_no_cqe(p.a->send_cq);
	mink_rig_wait(SEC);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_ACTIVE);
	expect_done(p, &job);
}

UNIT_TEST(dead_firmware_does_nothing_until_a_reset)
{
	for (int request = 0; request <= 1; request++) {
		struct mink_rig_pair p = RC();
		uint32_t counter;

		mink_rig_inject(A, "fatal=0x8,reset-request=%s,command=NOP,after=1ms",
				request ? "on" : "off");
		expect_status(nop(), OK);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1), 0);
		mink_rig_wait(MSEC);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1), 8);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SEVERITY, 1),
			  request << 7);

		counter = mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_COUNTER, 4);
		mink_drv_post(p.a, WR(SEND));
		expect(!is_answered(ring_command(MINK_OP_NOP, 1)));
		mink_rig_wait(SEC);
		expect_silence(A);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_COUNTER, 4), counter);

		mink_bar_write(A->card, MINK_PF, MINK_ISEG_CMDQ_ADDR_L, MINK_NIC_RESET, 4);
		expect(mink_bar_read(A->card, MINK_PF, MINK_ISEG_CMDQ_ADDR_L, 4) &
		       MINK_NIC_DISABLED);
		expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_HEALTH_SYNDROME, 1), 0);
		mink_drv_start(&A->drv);
	}
}

UNIT_TEST(an_unplug_in_mid_transfer_leaves_nothing)
{
	struct mink_rig_pair p = RC();
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 4000 * MTU);

	mink_rig_inject(B, "unplug,for=2s,direction=receive,nth=100");
	mink_rig_start(p, &job);
	mink_rig_wait(SEC);
	expect(B->absent);
	expect_eq(stats(B)->objects + stats(B)->pages, 0);
	expect(mink_rig_is_blank(B, part(job.on_b, 100 * MTU, MTU)));
	expect_send_error(p.a, TRANSPORT_RETRY_EXC);
	mink_rig_wait(2 * SEC);
	expect(!B->absent);
	mink_drv_start(&B->drv);
}
