// SPDX-License-Identifier: GPL-2.0-or-later
/* QP states: the transitions, and what a QP does in each. */
#include "lib/verbs.h"

#define STATE(name) MINK_QP_STATE_##name

static int move(struct mink_drv_qp *qp, uint16_t opcode, const struct mink_drv_qp *peer)
{
	mink_drv_prepare_transition(qp, opcode, peer, PATH());
	return mink_drv_try(qp->drv);
}

/*
 * Returns a pair with A's QP in the given state and B's in RTS. The pair is UC for SQER, and
 * otherwise RC, which alone can stay draining.
 */
static struct mink_rig_pair pair_in(enum mink_qp_state state)
{
	struct mink_rig_pair p = state == STATE(SQER) ? UC() : RC();

	if (state < STATE(RTS))
		mink_drv_reset_qp(p.a);
	if (state == STATE(INIT) || state == STATE(RTR))
		move(p.a, MINK_OP_RST2INIT_QP, p.b);
	if (state == STATE(RTR))
		move(p.a, MINK_OP_INIT2RTR_QP, p.b);
	if (state == STATE(SQER))
		mink_drv_post(p.a, WR(RDMA_READ));
	if (state == STATE(SQ_DRAINING))
		mink_drv_post(p.a, WR(SEND));
	if (state == STATE(SQD) || state == STATE(SQ_DRAINING))
		move(p.a, MINK_OP_RTS2SQD_QP, p.b);
	if (state == STATE(ERR))
		move(p.a, MINK_OP_2ERR_QP, p.b);
	expect_eq(mink_drv_qp_state(p.a), state);
	return p;
}

UNIT_TEST(every_transition_from_every_state)
{
	static const struct {
		uint16_t opcode;
		uint8_t from; /* one bit for each state */
		enum mink_qp_state to;
	} transitions[] = {
		{ MINK_OP_RST2INIT_QP, 1 << STATE(RST), STATE(INIT) },
		{ MINK_OP_INIT2INIT_QP, 1 << STATE(INIT), STATE(INIT) },
		{ MINK_OP_INIT2RTR_QP, 1 << STATE(INIT), STATE(RTR) },
		{ MINK_OP_RTR2RTS_QP, 1 << STATE(RTR), STATE(RTS) },
		{ MINK_OP_RTS2RTS_QP, 1 << STATE(RTS), STATE(RTS) },
		{ MINK_OP_SQERR2RTS_QP, 1 << STATE(SQER), STATE(RTS) },
		{ MINK_OP_RTS2SQD_QP, 1 << STATE(RTS), STATE(SQD) },
		{ MINK_OP_SQD2SQD_QP, 1 << STATE(SQD), STATE(SQD) },
		{ MINK_OP_SQD2RTS_QP, 1 << STATE(SQD), STATE(RTS) },
		{ MINK_OP_2ERR_QP, 0xff, STATE(ERR) },
		{ MINK_OP_2RST_QP, 0xff, STATE(RST) },
	};

	for_each_row(t, transitions) {
		for (int state = 0; state < 8 && mink_rig_note("state", state); state++) {
			struct mink_rig_pair p = pair_in(state);
			bool allowed = t->from >> state & 1;

			expect_eq(move(p.a, t->opcode, p.b),
				  allowed ? MINK_STATUS_OK : MINK_STATUS_BAD_QP_STATE);
			expect_eq(mink_drv_qp_state(p.a), allowed ? t->to : state);
		}
	}
}

UNIT_TEST(bad_attribute_leaves_the_state)
{
	static const struct {
		enum mink_qp_state state;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ STATE(RST), QP_PATH(PORT), 2 },
		{ STATE(RST), QP_PATH(PKEY_INDEX), 128 },
		{ STATE(RST), QPC(COUNTER_SET_ID), 99 },
		{ STATE(INIT), QPC(MTU), 0 },
		{ STATE(INIT), QPC(MTU), 6 },
		{ STATE(INIT), QPC(LOG_MSG_MAX), 31 },
		{ STATE(INIT), QP_PATH(SRC_ADDR_INDEX), 9 },
		{ STATE(INIT), QPC(LOG_RRA_MAX), 5 },
		{ STATE(RTR), QPC(LOG_SRA_MAX), 5 },
	};

	for_each_row(row, rows) {
		struct mink_rig_pair p = pair_in(row->state);
		uint16_t opcode = MINK_OP_RST2INIT_QP + row->state;

		mink_set(mink_drv_prepare_transition(p.a, opcode, p.b, PATH()), row->field,
			 row->value);
		expect_status(mink_drv_try(&A->drv), BAD_PARAM);
		expect_eq(mink_drv_qp_state(p.a), row->state);
		expect_status(move(p.a, opcode, p.b), OK);
	}
}

UNIT_TEST(optional_attribute_changes_only_when_named)
{
	struct mink_rig_pair p = RC(.rnr_timer = 3, .psn = 77);

	for (int named = 0; named <= 1; named++) {
		uint8_t *in = mink_drv_prepare_transition(p.a, MINK_OP_RTS2RTS_QP, p.b,
							  PATH(.rnr_timer = 9, .mtu = 5));

		mink_set(in, MINK_QP_CMD_OPTIONAL, named * MINK_QP_OPTPAR_RNR_TIMEOUT);
		mink_drv_run(&A->drv);
		expect_state(p.a, RTS);
		expect_eq(mink_get(A->drv.out, QPC(MIN_RNR_NAK)), named ? 9 : 3);
		expect_eq(mink_get(A->drv.out, QPC(MTU)), PATH().mtu);
		expect_eq(mink_get(A->drv.out, QPC(NEXT_SEND_PSN)), 77);
		expect_eq(mink_get(A->drv.out, QPC(NEXT_RCV_PSN)), 77);
	}
}

UNIT_TEST(which_states_receive_and_send)
{
	for (int state = 0; state < 8 && mink_rig_note("state", state); state++) {
		bool receives = state != STATE(RST) && state != STATE(INIT) && state != STATE(ERR);
		struct mink_drv_span from = mink_rig_filled(B, 8), to = mink_rig_blank(A, 8);
		struct mink_rig_pair p = pair_in(state);

		skip_frames(A);
		mink_drv_post(p.a, WR(RDMA_WRITE));
		expect_eq(mink_rig_next_frame(A) != NULL, state == STATE(RTS));
		mink_drv_post(p.b, WR(RDMA_WRITE, .local = { from }, .remote = to));
		settle();
		expect_eq(mink_rig_is_blank(A, to), !receives);
	}
}

UNIT_TEST(first_packet_in_rtr_is_announced_once)
{
	struct mink_rig_pair p = pair_in(STATE(RTR));

	mink_drv_post(p.b, WR(RDMA_WRITE));
	mink_drv_post(p.b, WR(RDMA_WRITE));
	expect_queue_event(p.a, COMM_EST);
	expect_no_event(A->drv.events);
}

UNIT_TEST(drain_finishes_what_has_started_and_holds_the_rest)
{
	struct mink_rig_job first = mink_rig_job(MINK_WQE_OP_SEND, 4 * MTU);
	struct mink_rig_job second = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC();

	A->credit = 2;
	A->losses = 1 << 3;
	mink_rig_start(p, &first);
	mink_rig_start(p, &second);
	mink_drv_prepare_transition(p.a, MINK_OP_RTS2SQD_QP, p.b, PATH());
	mink_set(A->drv.in, MINK_IN_OP_MOD, MINK_EXT_SQD_EVENT);
	mink_drv_run(&A->drv);
	mink_rig_resume(A);
	expect_no_event(A->drv.events);
	expect_state(p.a, SQ_DRAINING);

	mink_rig_wait(SEC);
	expect_done(p, &first);
	expect_queue_event(p.a, SQ_DRAINED);
	expect_state(p.a, SQD);
	expect_no_cqe(p.b->recv_cq);

	expect_status(move(p.a, MINK_OP_SQD2RTS_QP, p.b), OK);
	expect_done(p, &second);
}

UNIT_TEST(send_error_on_uc_and_ud_stops_only_the_send_queue)
{
	struct mink_rig_pair pairs[] = { UC(), UD() };

	for_each_row(p, pairs) {
		struct mink_drv_wr to_b = WR(SEND, .av = mink_drv_av(p->b, 0)), bad = to_b;

		bad.local[0] = with_key(mink_rig_blank(A, 8), BAD_KEY);
		mink_drv_receive(&p->a->rq, mink_rig_blank(A, 64));
		mink_drv_queue(p->a, bad);
		mink_drv_post(p->a, to_b);
		mink_drv_post(p->a, to_b);
		expect_send_error(p->a, LOCAL_PROT);
		expect_send_error(p->a, WR_FLUSH);
		expect_send_error(p->a, WR_FLUSH);
		expect_state(p->a, SQER);

		mink_drv_post(p->b, WR(SEND, .av = mink_drv_av(p->a, 0)));
		expect_received(p->a);

		expect_status(move(p->a, MINK_OP_SQERR2RTS_QP, p->b), OK);
		mink_drv_receive(&p->b->rq, mink_rig_blank(B, 64));
		mink_drv_post(p->a, to_b);
		expect_sent(p->a);
		expect_received(p->b);
	}
}

UNIT_TEST(error_flushes_each_queue_in_order)
{
	struct mink_drv_span wide = mink_rig_filled(A, 100);
	struct mink_rig_pair p = RC();
	uint16_t indexes[6];

	for (int i = 0; i < 8; i++)
		mink_drv_receive_list(&p.a->rq, NULL, 0);
	for (int i = 0; i < 6; i++) {
		indexes[i] = mink_drv_queue(p.a, WR(SEND, .unsignaled = i % 2, .inlined = i % 3,
						    .local = { wide }));
		if (i < 4)
			mink_drv_ring_sq(&p.a->sq);
	}
	expect_status(move(p.a, MINK_OP_2ERR_QP, p.b), OK);

	for_each_row(index, indexes)
		expect_eq(expect_send_error(p.a, WR_FLUSH).index, *index);
	for (int i = 0; i < 8; i++)
		expect_eq(expect_receive_error(p.a, WR_FLUSH).index, i);
	mink_rig_wait(SEC);
	expect_no_cqe(p.a->send_cq);
	expect_no_cqe(p.a->recv_cq);
	expect_no_event(A->drv.events);
	expect_counter(A, REQ_CQE_FLUSH_ERROR, 6);
	expect_counter(A, RESP_CQE_FLUSH_ERROR, 8);
}

UNIT_TEST(error_flushes_the_receive_that_was_half_filled)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
	struct mink_rig_pair p = RC();

	A->losses = 2;
	mink_rig_start(p, &job);
	mink_drv_receive_list(&p.b->rq, NULL, 0);
	settle();
	expect_status(move(p.b, MINK_OP_2ERR_QP, p.a), OK);
	expect_eq(expect_receive_error(p.b, WR_FLUSH).index, 0);
	expect_eq(expect_receive_error(p.b, WR_FLUSH).index, 1);
}

UNIT_TEST(requests_posted_after_the_error_are_flushed)
{
	struct mink_rig_pair p = pair_in(STATE(ERR));

	for (int i = 0; i < 3; i++) {
		mink_rig_wait(i * 100 * SEC);
		mink_drv_post(p.a, WR(SEND));
		expect_eq(expect_send_error(p.a, WR_FLUSH).index, i);
		mink_drv_receive_list(&p.a->rq, NULL, 0);
		mink_rig_wait(SEC / 2);
		expect_eq(expect_receive_error(p.a, WR_FLUSH).index, i);
	}
	expect_silence(A);
}

UNIT_TEST(reset_forgets_everything)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 3 * MTU);
	struct mink_rig_pair p = RC(.psn = 500);

	A->losses = 4;
	mink_rig_start(p, &job);
	skip_frames(A);
	mink_drv_reset_qp(p.a);
	mink_drv_reset_qp(p.b);
	mink_rig_wait(SEC);
	expect_silence(A);
	expect_no_cqe(p.a->send_cq);
	expect_no_cqe(p.b->recv_cq);

	mink_rig_join(p.a, p.b, PATH(.psn = 9, .mtu = 1));
	job = mink_rig_job(MINK_WQE_OP_SEND, 300);
	mink_rig_start(p, &job);
	expect_done(p, &job);
	expect_frame(A, SEND_FIRST, 9);
}

UNIT_TEST(pd_can_be_named_as_late_as_init)
{
	uint32_t pd = mink_drv_allocate(&A->drv, MINK_OP_ALLOC_PD);
	struct mink_drv_qp *qp = mink_drv_prepare_qp(QP(A, REG_UMR));

	mink_set(A->drv.in, QPC(PD), 0);
	mink_drv_finish_qp(qp);
	expect_status(move(qp, MINK_OP_RST2INIT_QP, qp), BAD_PARAM);
	mink_set(A->drv.in, QPC(PD), pd);
	mink_drv_run(&A->drv);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DEALLOC_PD, pd), BAD_RESOURCE_STATE);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_QP, qp->number), OK);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DEALLOC_PD, pd), OK);
}
