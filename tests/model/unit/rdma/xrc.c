// SPDX-License-Identifier: GPL-2.0-or-later
/* XRC: each request names the SRQ, and with it the CQ and the PD, that it goes to. */
#include "lib/verbs.h"

struct target {
	struct mink_drv_ring *srq, *cq;
};

static struct target new_target(uint32_t xrcd)
{
	struct target target = { .cq = mink_drv_create(mink_drv_prepare_cq(&B->drv, 4, 6)) };

	target.srq = mink_drv_create(mink_drv_prepare_xrc_srq(target.cq, xrcd));
	return target;
}

static struct mink_rig_pair connect_to(uint32_t xrcd)
{
	return mink_rig_join(mink_drv_create_qp(QP(A, XRC)),
			     mink_drv_create_qp(QP(B, XRC, .xrcd = xrcd)), PATH());
}

static uint32_t new_domain(void)
{
	return mink_drv_allocate(&B->drv, MINK_OP_ALLOC_XRCD);
}

UNIT_TEST(sends_go_to_the_srq_that_they_name)
{
	uint32_t xrcd = new_domain();
	struct target targets[] = { new_target(xrcd), new_target(xrcd) };
	struct mink_rig_pair p = connect_to(xrcd);

	for_each_row(target, targets) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
		uint32_t psn = 2 * (target - targets);

		job.wr.srqn = target->srq->number;
		mink_drv_receive_shared(target->srq, 0, 1, job.on_b);
		mink_drv_post(p.a, job.wr);
		expect_sent(p.a);
		expect_eq(expect_cqe(target->cq, RESP_SEND).bytes, 2 * MTU);
		expect_same(job.on_a, job.on_b);
		expect_eq(expect_packet(A, ON_XRC | SEND_FIRST, psn).srqn, job.wr.srqn);
		expect_eq(expect_packet(A, ON_XRC | SEND_LAST, psn + 1).srqn, job.wr.srqn);
		expect_frame(B, ON_XRC | ACKNOWLEDGE, psn + 1);
	}
}

UNIT_TEST(one_sided_requests_use_the_srq_s_pd_and_survive_loss)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_READ,
					   MINK_WQE_OP_ATOMIC_FA, MINK_EXT_WQE_OP_FLUSH,
					   MINK_EXT_WQE_OP_ATOMIC_WRITE };
	uint32_t xrcd = new_domain();
	struct target right = new_target(xrcd), wrong;

	B->drv.pd = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_PD);
	wrong = new_target(xrcd);
	for_each_row(opcode, opcodes) {
		struct mink_rig_job job = mink_rig_job(*opcode, 3 * MTU);
		struct mink_rig_pair p = connect_to(xrcd);

		B->losses = 1;
		job.wr.srqn = right.srq->number;
		mink_rig_start(p, &job);
		mink_rig_wait(ACK_TIMEOUT);
		expect_done(p, &job);

		job.wr.srqn = wrong.srq->number;
		mink_rig_start(p, &job);
		expect_send_error(p.a, REMOTE_ACCESS);
	}
}

UNIT_TEST(srq_outside_the_domain)
{
	struct target foreign = new_target(new_domain());
	const uint32_t numbers[] = { foreign.srq->number, 0xffffff,
				     mink_drv_create(mink_drv_prepare_srq(&B->drv, 4))->number };

	mink_drv_receive_shared(foreign.srq, 0, 1, mink_rig_blank(B, 8));
	for_each_row(number, numbers) {
		struct mink_rig_pair p = connect_to(new_domain());

		mink_drv_post(p.a, WR(SEND, .srqn = *number));
		expect_send_error(p.a, REMOTE_INVAL_REQ);
	}
	expect_no_cqe(foreign.cq);
}

UNIT_TEST(srq_destroyed_in_mid_message)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
	uint32_t xrcd = new_domain();
	struct target target = new_target(xrcd);
	struct mink_rig_pair p = connect_to(xrcd);

	job.wr.srqn = target.srq->number;
	mink_drv_receive_shared(target.srq, 0, 1, job.on_b);
	A->credit = 1;
	mink_drv_post(p.a, job.wr);
	settle();
	expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_XRC_SRQ, target.srq->number), OK);
	mink_rig_resume(A);
	expect_send_error(p.a, REMOTE_INVAL_REQ);
	expect(mink_rig_is_blank(B, part(job.on_b, MTU, MTU)));
}
