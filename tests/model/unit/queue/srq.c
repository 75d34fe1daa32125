// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared receive queues. */
#include "lib/verbs.h"

static struct mink_drv_ring *new_srq(void)
{
	return mink_drv_create(mink_drv_prepare_srq(&B->drv, 4));
}

static struct mink_rig_pair sharing(struct mink_drv_ring *srq)
{
	return mink_rig_join(mink_drv_create_qp(QP(A, RC)),
			     mink_drv_create_qp(QP(B, RC, .srq = srq)), PATH());
}

UNIT_TEST(interleaved_messages_follow_the_links)
{
	struct mink_rig_job slow = mink_rig_job(MINK_WQE_OP_SEND, 3 * MTU);
	struct mink_rig_job fast = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
	struct mink_drv_ring *srq = new_srq();
	struct mink_rig_pair one = sharing(srq), two = sharing(srq);

	mink_drv_receive_shared(srq, 0, 11, slow.on_b);
	mink_drv_receive_shared(srq, 11, 4, fast.on_b);
	A->losses = 1 << 2;
	mink_drv_post(one.a, slow.wr);
	mink_drv_post(two.a, fast.wr);
	expect_eq(expect_received(two.b).index, 11);
	mink_rig_wait(ACK_TIMEOUT);
	expect_eq(expect_received(one.b).index, 0);
	expect_same(slow.on_a, slow.on_b);
	expect_same(fast.on_a, fast.on_b);

	mink_drv_post(two.a, WR(SEND));
	expect_counter(B, OUT_OF_BUFFER, 1);
	mink_drv_receive_shared(srq, 4, 0, fast.on_b);
	mink_rig_wait(MSEC);
	expect_eq(expect_received(two.b).index, 4);
}

static void modify_limit(struct mink_drv_ring *srq, uint16_t limit)
{
	uint8_t *in = mink_drv_prepare(&B->drv, MINK_OP_MODIFY_RMP, 0x110);

	mink_set(in, MINK_IN_OBJECT, srq->number);
	mink_set(in, MINK_WQ_CMD_STATE, MINK_WQ_STATE_RDY);
	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_RMP_LWM);
	mink_set(in, WQ_CONTEXT(RMPC_STATE), MINK_WQ_STATE_RDY);
	mink_set(in, WQ(LWM), limit);
	mink_drv_run(&B->drv);
}

UNIT_TEST(limit_event_comes_once_below_the_limit)
{
	struct mink_drv_ring *srq = new_srq();
	struct mink_rig_pair p = sharing(srq);

	for (int i = 0; i < 6; i++)
		mink_drv_receive_shared(srq, i, i + 1, mink_rig_blank(B, 8));
	modify_limit(srq, 3);
	for (int left = 5; left >= 0; left--) {
		mink_drv_post(p.a, WR(SEND));
		if (left == 2)
			expect_queue_event(srq, SRQ_RQ_LIMIT);
		expect_no_event(B->drv.events);
		expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_RMP, srq->number), OK);
		expect_eq(mink_get(B->drv.out, WQ(LWM)), left > 2 ? 3 : 0);
	}
}

UNIT_TEST(qp_in_error_flushes_only_the_wqe_that_it_holds)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
	struct mink_drv_ring *srq = new_srq();
	struct mink_rig_pair one = sharing(srq), two = sharing(srq);

	mink_drv_receive_shared(srq, 0, 1, job.on_b);
	mink_drv_receive_shared(srq, 1, 2, job.on_b);
	A->losses = 2;
	mink_drv_post(one.a, job.wr);
	settle();
	for (int again = 0; again <= 1; again++)
		expect_status(mink_drv_on(&B->drv, MINK_OP_2ERR_QP, one.b->number), OK);
	expect_eq(expect_receive_error(one.b, WR_FLUSH).index, 0);
	expect_queue_event(one.b, SRQ_LAST_WQE);
	mink_rig_wait(SEC);
	expect_no_cqe(one.b->recv_cq);
	expect_no_event(B->drv.events);

	mink_drv_post(two.a, job.wr);
	expect_eq(expect_received(two.b).index, 1);
}
