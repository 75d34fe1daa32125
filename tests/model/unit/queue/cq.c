// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues: entries, arming, moderation and overrun. */
#include "lib/loop.h"

#define expect_notice(cq) \
	expect_eq(__be32_to_cpu(expect_event(A->drv.completions, COMP).queue.number), (cq)->number)
#define expect_no_notice() expect_no_event(A->drv.completions)

static void modify(struct mink_drv_ring *cq, uint16_t period, uint16_t count, bool ignore_overrun)
{
	uint8_t *in = mink_drv_prepare(&A->drv, MINK_OP_MODIFY_CQ, MINK_OFFSET(MINK_CQ_CMD_PAS));

	mink_set(in, MINK_IN_OBJECT, cq->number);
	mink_set(in, MINK_CQ_CMD_SELECT,
		 MINK_CQ_MODIFY_PERIOD | MINK_CQ_MODIFY_COUNT | MINK_CQ_MODIFY_OVERRUN);
	mink_set(in, CQC(CQ_PERIOD), period);
	mink_set(in, CQC(CQ_MAX_COUNT), count);
	mink_set(in, CQC(OI), ignore_overrun);
	mink_drv_run(&A->drv);
}

static void send_to_self(struct mink_drv_qp *qp, uint8_t flags)
{
	mink_drv_receive_list(&qp->rq, NULL, 0);
	mink_drv_post(qp, WR(SEND, .flags = flags, .unsignaled = true));
}

UNIT_TEST(entries_of_both_sizes_over_several_laps)
{
	for (uint8_t log_stride = 6; log_stride <= 7; log_stride++) {
		struct mink_drv_qp *qp =
			loop_qp(mink_drv_create(mink_drv_prepare_cq(&A->drv, 7, log_stride)), NULL);

		for (int i = 0; i < 400; i++) {
			struct mink_rig_wc wc;

			mink_rig_wait(7);
			complete_nops(qp, 1);
			wc = expect_sent(qp);
			expect_eq(wc.index, i);
			expect_eq(__be64_to_cpu(wc.cqe.timestamp), mink_rig.now * 156250 / MSEC);
			expect_eq(__be32_to_cpu(wc.cqe.srqn_uidx), A->drv.qp_count);
			expect_no_cqe(qp->send_cq);
		}
	}
}

UNIT_TEST(one_event_for_each_arming)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	for (uint32_t sequence = 0; sequence < 9; sequence++) {
		complete_nops(qp, 1);
		expect_sent(qp);
		mink_drv_arm_cq(qp->send_cq, sequence, MINK_CQ_ARM_NEXT);
		expect_no_notice();
		complete_nops(qp, 2);
		expect_notice(qp->send_cq);
		expect_no_notice();
		expect_sent(qp);
		expect_sent(qp);
	}
}

UNIT_TEST(entry_that_beats_the_arming_gives_its_event)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	complete_nops(qp, 1);
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	expect_notice(qp->send_cq);

	/* Software has not seen that event yet. */
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	expect_no_notice();
	mink_drv_arm_cq(qp->send_cq, 1, MINK_CQ_ARM_NEXT);
	expect_notice(qp->send_cq);
}

UNIT_TEST(solicited_only)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);
	struct mink_drv_ring *cq = qp->recv_cq;

	send_to_self(qp, 0);
	mink_drv_arm_cq(cq, 0, MINK_CQ_ARM_SOLICITED);
	send_to_self(qp, 0);
	expect_no_notice();
	send_to_self(qp, MINK_WQE_SOLICITED);
	expect_notice(cq);
	for (int i = 0; i < 3; i++)
		expect_eq(!!(expect_received(qp).cqe.op_own & MINK_CQE_SOLICITED), i == 2);

	send_to_self(qp, MINK_WQE_SOLICITED);
	mink_drv_arm_cq(cq, 1, MINK_CQ_ARM_SOLICITED);
	expect_notice(cq);
	expect_received(qp);

	mink_drv_arm_cq(cq, 2, MINK_CQ_ARM_SOLICITED);
	expect_no_notice();
	mink_drv_receive_list(&qp->rq, NULL, 0);
	expect_status(mink_drv_on(&A->drv, MINK_OP_2ERR_QP, qp->number), OK);
	expect_notice(cq);
}

UNIT_TEST(arming_for_any_outranks_solicited)
{
	for (int any_first = 0; any_first <= 1; any_first++) {
		struct mink_drv_qp *qp = loop_qp(NULL, NULL);

		mink_drv_arm_cq(qp->recv_cq, 0,
				any_first ? MINK_CQ_ARM_NEXT : MINK_CQ_ARM_SOLICITED);
		mink_drv_arm_cq(qp->recv_cq, 0,
				any_first ? MINK_CQ_ARM_SOLICITED : MINK_CQ_ARM_NEXT);
		send_to_self(qp, 0);
		expect_notice(qp->recv_cq);
	}
}

UNIT_TEST(moderation_by_count_and_by_period)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	modify(qp->send_cq, 100, 4, false);
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	complete_nops(qp, 3);
	expect_no_notice();
	complete_nops(qp, 1);
	expect_notice(qp->send_cq);
	for (int i = 0; i < 4; i++)
		expect_sent(qp);

	mink_drv_arm_cq(qp->send_cq, 1, MINK_CQ_ARM_NEXT);
	mink_rig_wait(SEC);
	complete_nops(qp, 1);
	mink_rig_wait(100 * USEC - 1);
	complete_nops(qp, 1);
	expect_no_notice();
	mink_rig_wait(1);
	expect_notice(qp->send_cq);
}

UNIT_TEST(period_too_short_for_a_timer_holds_nothing_back)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	modify(qp->send_cq, 8, 4, false);
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	complete_nops(qp, 1);
	expect_notice(qp->send_cq);
}

UNIT_TEST(destroyed_while_an_event_is_held_back)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);

	modify(qp->send_cq, 100, 4, false);
	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	complete_nops(qp, 1);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_QP, qp->number), OK);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_CQ, qp->send_cq->number), OK);
	mink_rig_wait(SEC);
	expect_no_notice();
}

static void expect_cq_error(struct mink_drv_ring *cq, enum mink_cq_error syndrome)
{
	struct mink_eqe eqe = expect_event(cq->drv->events, CQ_ERROR);

	expect_eq(__be32_to_cpu(eqe.cq_error.cqn), cq->number);
	expect_eq(eqe.cq_error.syndrome, syndrome);
}

UNIT_TEST(overrun_keeps_the_entries_and_spares_others)
{
	struct mink_drv_qp *qp = loop_qp(new_cq(3), NULL), *other = loop_qp(NULL, NULL);

	complete_nops(qp, 8);
	expect_no_event(A->drv.events);
	complete_nops(qp, 5);
	expect_cq_error(qp->send_cq, MINK_CQ_ERROR_OVERRUN);
	expect_queue_event(qp, WQ_CATAS_ERROR);
	expect_no_event(A->drv.events);
	expect_state(qp, ERR);
	for (int i = 0; i < 8; i++)
		expect_eq(expect_sent(qp).index, i);
	expect_no_cqe(qp->send_cq);

	complete_nops(other, 1);
	expect_sent(other);
}

/* Only the low 16 bits of a small CQ's doorbell record count, since DPDK keeps no more. */
UNIT_TEST(consumer_counter_may_lack_its_high_bits)
{
	struct mink_drv_qp *qp = loop_qp(new_cq(3), NULL);

	complete_nops(qp, 8);
	for (int i = 0; i < 8; i++)
		expect_sent(qp);
	mink_store32(A->drv.memory + qp->send_cq->dbr, 0xff0008);
	complete_nops(qp, 8);
	expect_no_event(A->drv.events);
	complete_nops(qp, 1);
	expect_cq_error(qp->send_cq, MINK_CQ_ERROR_OVERRUN);
}

UNIT_TEST(overrun_at_the_receiver_fails_the_sender)
{
	struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(&B->drv, 0, 6));
	struct mink_rig_pair p = mink_rig_join(mink_drv_create_qp(QP(A, RC)),
					       mink_drv_create_qp(QP(B, RC, .recv_cq = cq)),
					       PATH());

	for (int i = 0; i < 2; i++) {
		mink_drv_receive_list(&p.b->rq, NULL, 0);
		mink_drv_post(p.a, WR(SEND));
	}
	expect_sent(p.a);
	expect_send_error(p.a, REMOTE_OP);
	expect_cq_error(cq, MINK_CQ_ERROR_OVERRUN);
	expect_queue_event(p.b, WQ_CATAS_ERROR);
}

/* If the CQ has no room for the error CQE, an event must report that the QP has failed. */
UNIT_TEST(overrun_by_an_error_entry)
{
	static const enum mink_qp_service services[] = { MINK_QP_ST_RC, MINK_QP_ST_UC };

	for_each_row(service, services) {
		struct mink_drv_qp *qp =
			mink_drv_create_qp((struct mink_drv_qp){ &A->drv, *service, new_cq(0) });

		mink_drv_connect(qp, qp, PATH());
		complete_nops(qp, 1);
		mink_drv_post(qp, WR(LSO));
		expect_cq_error(qp->send_cq, MINK_CQ_ERROR_OVERRUN);
		expect_queue_event(qp, WQ_CATAS_ERROR);
		expect_state(qp, ERR);
	}
}

UNIT_TEST(overrun_can_be_ignored)
{
	struct mink_drv_qp *qp = loop_qp(new_cq(2), NULL);

	modify(qp->send_cq, 0, 0, true);
	complete_nops(qp, 10);
	expect_no_event(A->drv.events);
	qp->send_cq->counter = 9;
	expect_eq(expect_sent(qp).index, 9);
}

UNIT_TEST(buffer_outside_memory)
{
	struct mink_drv_ring *cq = mink_drv_prepare_cq(&A->drv, 2, 6);

	mink_store64(mink_at(A->drv.in, MINK_CQ_CMD_PAS), 1ULL << 40);
	complete_nops(loop_qp(mink_drv_create(cq), NULL), 1);
	expect_cq_error(cq, MINK_CQ_ERROR_ACCESS);
}
