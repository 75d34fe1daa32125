// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes to QPs, DCTs, CQs, SRQs and EQs that are in use. */
#include "life.h"

#define OPT(name) MINK_QP_OPTPAR_##name

static bool is_dct(const struct mink_drv_qp *qp)
{
	return qp->service == MINK_QP_ST_DCI && qp->srq;
}

void mink_fuzz_reconnect(struct mink_rig_pair pair)
{
	struct mink_drv_path path = mink_fuzz_path();

	mink_drv_reset_qp(pair.a);
	if (!is_dct(pair.b) && !one_in(16))
		mink_drv_reset_qp(pair.b);
	mink_rig_join(pair.a, pair.b, path);
	if (is_dct(pair.b) || !one_in(4))
		return;
	mink_drv_prepare_transition(pair.b, MINK_OP_RTS2RTS_QP, pair.a, path);
	mink_set(pair.b->drv->in, MINK_QP_CMD_OPTIONAL, OPT(RRE) | OPT(RWE) | OPT(RAE));
	mink_set(pair.b->drv->in, ONE_OF(QPC(RRE), QPC(RWE), QPC(RAE)), 0);
	mink_drv_try(pair.b->drv);
}

static void modify(struct mink_drv_qp *qp, const struct mink_drv_qp *peer, uint16_t opcode)
{
	uint8_t *in = mink_drv_prepare_transition(qp, opcode, peer, mink_fuzz_path());
	struct mink_drv *drv = qp->drv;

	mink_set(in, MINK_QP_CMD_OPTIONAL,
		 ONE_OF(0, 0, 0, OPT(RRE) | OPT(RWE) | OPT(RAE), OPT(Q_KEY), OPT(COUNTER_SET_ID),
			OPT(PRIMARY_ADDR_PATH), OPT(SRA_MAX) | OPT(RRA_MAX), OPT(PKEY_INDEX)));
	vary(drv, MINK_QP_CMD_MORE_OPTIONAL, 4);
	if (one_in(2))
		mink_set(in,
			 ONE_OF(QPC(RRE), QPC(RWE), QPC(RAE), QPC(Q_KEY), QPC(COUNTER_SET_ID),
				QPC(MTU), QPC(LOG_MSG_MAX), QPC(LOG_SRA_MAX), QPC(LOG_RRA_MAX),
				QPC(RLKY), QPC(REMOTE_QPN), QPC(NEXT_RCV_PSN), QPC(ATOMIC_MODE),
				QP_PATH(PORT), QP_PATH(PKEY_INDEX), QP_PATH(SRC_ADDR_INDEX)),
			 ONE_OF(0, 0, 1, 7, 0xff));
	mink_drv_try(drv);
}

static struct mink_wqe_av wrong_key(struct mink_wqe_av av)
{
	av.qkey ^= one_in(2);
	return av;
}

void mink_fuzz_change_qp(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);
	struct mink_drv_qp *qp = one_in(3) ? pair.b : pair.a,
			   *peer = qp == pair.a ? pair.b : pair.a;

	if (one_in(2)) {
		mink_fuzz_queue_receive(world, pair.b);
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		mink_fuzz_turn(below(4));
	}
	if (is_dct(qp)) {
		mink_drv_on(qp->drv,
			    ONE_OF(MINK_OP_QUERY_DCT, MINK_OP_ARM_DCT_FOR_KEY_VIOLATION,
				   MINK_OP_DRAIN_DCT, MINK_OP_DESTROY_DCT),
			    qp->number);
		mink_drv_post(pair.a, WR(SEND, .av = wrong_key(mink_drv_av(qp, MINK_DRV_IPV4))));
		return;
	}
	switch (below(8)) {
	case 0:
		mink_drv_on(qp->drv, MINK_OP_2ERR_QP, qp->number);
		break;
	case 1:
		mink_drv_on(qp->drv, MINK_OP_DESTROY_QP, qp->number);
		for (int kind = 0; kind < MINK_FUZZ_PAIRS; kind++)
			if (world->pairs[kind].a == pair.a)
				world->pairs[kind].a = NULL;
		break;
	case 2:
	case 3:
		mink_set(mink_drv_prepare(qp->drv, MINK_OP_RTS2SQD_QP, MINK_IN_BYTES),
			 MINK_IN_OBJECT, qp->number);
		mink_set(qp->drv->in, MINK_IN_OP_MOD, ONE_OF(0, MINK_EXT_SQD_EVENT));
		mink_drv_try(qp->drv);
		mink_fuzz_turn(below(8));
		modify(qp, peer, MINK_OP_SQD2SQD_QP);
		if (!one_in(4))
			modify(qp, peer, MINK_OP_SQD2RTS_QP);
		break;
	case 4:
	case 5:
		mink_drv_reset_qp(qp);
		for (int i = 0, count = ONE_OF(3, 3, 3, 2, 1, 0); i < count; i++)
			modify(qp, peer, MINK_OP_RST2INIT_QP + i);
		break;
	default:
		modify(qp, peer,
		       ONE_OF(MINK_OP_RTS2RTS_QP, MINK_OP_RTS2RTS_QP, MINK_OP_SQERR2RTS_QP,
			      MINK_OP_INIT2INIT_QP));
	}
	mink_drv_on(qp->drv, MINK_OP_QUERY_QP, qp->number);
	mink_fuzz_queue_receive(world, pair.b);
	mink_fuzz_queue_request(world, pair);
	mink_drv_ring_sq(&pair.a->sq);
	mink_fuzz_progress(world, pair);
}

/* The entries that the old ring still has are given up. */
static void resize(struct mink_drv_ring *cq)
{
	struct mink_drv_ring *next = mink_drv_prepare_cq(cq->drv, 1 + below(8), cq->log_stride);
	struct mink_drv *drv = cq->drv;

	mink_set(drv->in, MINK_IN_OPCODE, MINK_OP_MODIFY_CQ);
	mink_set(drv->in, MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE);
	mink_set(drv->in, MINK_IN_OBJECT, cq->number);
	mink_set(drv->in, MINK_CQ_CMD_SELECT,
		 MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET | MINK_CQ_RESIZE_PAGE_SIZE);
	if (one_in(4))
		mink_set(drv->in, ONE_OF(MINK_CQ_CMD_SELECT, CQC(CQE_SZ), CQC(LOG_CQ_SIZE)),
			 below(32));
	mink_drv_run(drv);
	for (struct mink_cqe cqe;
	     mink_drv_poll_cq(cq, &cqe) && cqe.op_own >> 4 != MINK_CQE_RESIZE_CQ;)
		;
	cq->addr = next->addr;
	cq->pages = next->pages;
	cq->log_size = next->log_size;
}

void mink_fuzz_change_cq(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);
	struct mink_drv_ring *cq = one_in(2) ? pair.a->send_cq : pair.b->recv_cq;
	struct mink_drv *drv = cq->drv;

	for (int count = 1 + below(3); count; count--) {
		uint8_t how = below(8);

		if (how == 0) {
			resize(cq);
		} else if (how <= 2) {
			mink_drv_prepare(drv, MINK_OP_MODIFY_CQ, MINK_OFFSET(MINK_CQ_CMD_PAS));
			mink_set(drv->in, MINK_IN_OBJECT, cq->number);
			mink_set(drv->in, MINK_CQ_CMD_SELECT, below(ONE_OF(4, 8, 32)));
			mink_set(drv->in, CQC(CQ_PERIOD), below(100));
			mink_set(drv->in, CQC(CQ_MAX_COUNT), below(4));
			vary(drv, CQC(OI), 2);
			mink_drv_try(drv);
		} else if (how == 3) {
			mink_drv_on(drv, ONE_OF(MINK_OP_QUERY_CQ, MINK_OP_DESTROY_CQ), cq->number);
		} else {
			mink_drv_arm_cq(cq, one_in(2) ? below(4) : 0,
					how % 2 ? MINK_CQ_ARM_NEXT : MINK_CQ_ARM_SOLICITED);
		}
		mink_fuzz_queue_receive(world, pair.b);
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		mink_fuzz_turn(below(8));
	}
}

void mink_fuzz_change_srq(struct mink_fuzz_world *world)
{
	static const struct kind {
		enum mink_fuzz_pair_kind pair;
		uint16_t arm, query, destroy;
	} kinds[] = {
		{ MINK_FUZZ_SHARED, MINK_OP_ARM_RQ, MINK_OP_QUERY_RMP, MINK_OP_DESTROY_RMP },
		{ MINK_FUZZ_XRC, MINK_OP_ARM_XRC_SRQ, MINK_OP_QUERY_XRC_SRQ,
		  MINK_OP_DESTROY_XRC_SRQ },
		{ MINK_FUZZ_TAGGED, MINK_OP_ARM_XRQ, MINK_OP_QUERY_XRQ, MINK_OP_DESTROY_XRQ },
	};
	const struct kind *kind = &CHOOSE(kinds);
	uint32_t number = mink_fuzz_pair(world, kind->pair).b->srq->number;
	struct mink_drv *drv = &B->drv;

	if (one_in(4)) {
		mink_drv_prepare(drv, MINK_OP_MODIFY_RMP, 0x110);
		mink_set(drv->in, MINK_WQ_CMD_STATE, MINK_WQ_STATE_RDY);
		mink_set(drv->in, WQ_CONTEXT(RMPC_STATE),
			 ONE_OF(MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY, MINK_WQ_STATE_ERR));
		mink_set(drv->in, MINK_WQ_CMD_SELECT, below(3));
		mink_set(drv->in, WQ(LWM), below(20));
	} else {
		mink_drv_prepare(drv, kind->arm, MINK_IN_BYTES);
		mink_set(drv->in, MINK_IN_OP_MOD, one_in(8) ? below(4) : MINK_ARM_SRQ);
		mink_set(drv->in, MINK_ARM_SRQ_IN_LWM, below(20));
	}
	mink_set(drv->in, MINK_IN_OBJECT, number);
	mink_drv_try(drv);
	mink_drv_on(drv, one_in(8) ? kind->destroy : kind->query, number);
}

void mink_fuzz_poll_eqs(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &mink_fuzz_any_node()->drv;
	struct mink_drv_ring *eq = one_in(2) ? drv->events : drv->completions;
	struct mink_eqe eqe;

	for (int count = below(8); count && mink_drv_poll_eq(eq, &eqe); count--)
		;
	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	mink_drv_on(drv, one_in(8) ? MINK_OP_DESTROY_EQ : MINK_OP_QUERY_EQ, eq->number);
}

/* Gives a small EQ more events than it holds, or a CQ a ring that is not memory. */
void mink_fuzz_flood_eq(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &A->drv;
	struct mink_drv_ring *eq = mink_drv_create(mink_drv_prepare_eq(drv, 1, 4, 0));
	struct mink_drv_ring *cq = mink_drv_prepare_cq(drv, 3, 6);
	struct mink_drv_qp *qp;
	struct mink_cqe cqe;
	struct mink_eqe eqe;

	mink_set(drv->in, CQC(EQN), eq->number);
	if (one_in(3))
		mink_store64(mink_at(drv->in, MINK_CQ_CMD_PAS), drv->size);
	mink_drv_create(cq);
	qp = mink_drv_create_qp(QP(A, RC, cq, cq));
	mink_drv_connect(qp, qp, PATH());
	for (int i = 0, count = below(12); i < count; i++) {
		mink_drv_arm_cq(cq, i % 4, MINK_CQ_ARM_NEXT);
		mink_drv_post(qp, WR(RDMA_WRITE));
		mink_fuzz_turn(2);
		if (!one_in(4))
			mink_drv_poll_cq(cq, &cqe);
	}
	if (one_in(2))
		mink_drv_poll_eq(eq, &eqe);
	resize(cq);
}

/* Writes some or all of a NOP to the send register, as Linux does to test write combining. */
void mink_fuzz_blueflame(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);
	struct mink_drv_ring *sq = &pair.a->sq;
	uint16_t index = mink_drv_queue(pair.a, WR(NOP));
	const uint8_t *block = mink_drv_entry(sq, index);

	if (one_in(4))
		mink_drv_queue(pair.a, WR(NOP));
	for (int at = 0, end = ONE_OF(64, 64, 72, 8, 32); at < end; at += 8)
		sq->drv->write(sq->drv, sq->uar * MINK_PAGE + MINK_UAR_SEND + at,
			       mink_load64(block + at % MINK_WQE_BLOCK), 8);
	if (one_in(4))
		mink_fuzz_migrate(A);
}
