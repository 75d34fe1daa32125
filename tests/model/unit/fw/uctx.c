// SPDX-License-Identifier: GPL-2.0-or-later
/* User contexts: what they can build in a UMEM, and what they cannot reach. */
#include "lib/reports.h"
#include "lib/user.h"

#define UMEM_BYTES USER_UMEM_OFFSET((uint64_t)USER_UMEM_PAGES << 24)

UNIT_TEST(queues_and_keys_in_a_umem_carry_data)
{
	struct mink_rig_user a = mink_rig_user(A, 0), b = mink_rig_user(B, 0);
	struct mink_drv_span from = mink_rig_filled(A, 9000), to = mink_rig_blank(B, 9000);
	struct mink_rig_pair pair = mink_rig_join(mink_drv_finish_qp(mink_rig_prepare_user_qp(&a)),
						  mink_drv_finish_qp(mink_rig_prepare_user_qp(&b)),
						  PATH());

	mink_rig_prepare_user_key(&a, from);
	from.key = mink_drv_create_key(a.drv);
	mink_rig_prepare_user_key(&b, to);
	to.key = mink_drv_create_key(b.drv);
	/* The SRQ is cyclic, so its links mean nothing. */
	for (uint16_t index = 0; index < 20; index++) {
		mink_drv_receive_shared(b.srq, index, 7, to);
		mink_drv_post(pair.a, WR(SEND, .local = { from }));
		expect_sent(pair.a);
		expect_eq(expect_received(pair.b).index, index);
	}
	expect_same(from, to);
	expect_status(mink_drv_on(a.drv, MINK_OP_DESTROY_UMEM, a.umem), BAD_RESOURCE_STATE);
	expect_status(mink_drv_on(a.drv, MINK_OP_DESTROY_UCTX, a.uid), BAD_RESOURCE_STATE);
}

UNIT_TEST(context_takes_its_unused_uars_with_it)
{
	struct mink_drv *drv = &A->drv;
	uint64_t objects = stats(A)->objects;
	uint32_t uid;

	mink_drv_prepare(drv, MINK_OP_CREATE_UCTX, MINK_CREATE_UCTX_IN_BYTES);
	uid = mink_drv_run(drv);
	mink_set(mink_drv_prepare(drv, MINK_OP_ALLOC_UAR, MINK_IN_BYTES), MINK_IN_UID, uid);
	mink_drv_run(drv);
	expect_status(mink_drv_on(drv, MINK_OP_DESTROY_UCTX, uid), OK);
	expect_eq(stats(A)->objects, objects);
}

UNIT_TEST(context_names_only_its_own_objects)
{
	struct mink_rig_user user = mink_rig_user(A, MINK_UCTX_CAP_RAW_TX),
			     other = mink_rig_user(A, 0);
	const struct {
		uint16_t opcode;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_OP_CREATE_CQ, CQC(UAR_PAGE), other.uar },
		{ MINK_OP_CREATE_CQ, CQC(UAR_PAGE), A->drv.uar },
		{ MINK_OP_CREATE_CQ, CQC(EQN), A->drv.events->number },
		{ MINK_OP_CREATE_CQ, CQC(DBR_UMEM_ID), other.umem },
		{ MINK_OP_CREATE_CQ, MINK_CQ_CMD_RING_UMEM + MINK_RING_UMEM_ID, other.umem },
		{ MINK_OP_CREATE_QP, QPC(PD), A->drv.pd },
		{ MINK_OP_CREATE_QP, QPC(CQN_SND), other.cq->number },
		{ MINK_OP_CREATE_QP, QPC(CQN_RCV), other.cq->number },
		{ MINK_OP_CREATE_QP, QPC(SRQN), other.srq->number },
		{ MINK_OP_CREATE_QP, QPC(DBR_UMEM_ID), other.umem },
		{ MINK_OP_CREATE_RMP, WQ(PD), other.pd },
		{ MINK_OP_CREATE_RMP, WQ(UMEM_ID), other.umem },
		{ MINK_OP_CREATE_RQ, WQ_CONTEXT(RQC_COUNTER_SET_ID), A->drv.counters },
		{ MINK_OP_CREATE_SQ, WQ_CONTEXT(SQC_TIS_NUM_0), other.tis },
		{ MINK_OP_CREATE_TIS, WQ_CONTEXT(TISC_TRANSPORT_DOMAIN), other.domain },
		{ MINK_OP_CREATE_MKEY, MKC(PD), other.pd },
		{ MINK_OP_CREATE_MKEY, MINK_MKEY_CMD_UMEM_ID, other.umem },
		{ MINK_OP_QUERY_CQ, MINK_IN_OBJECT, other.cq->number },
		{ MINK_OP_DESTROY_TIS, MINK_IN_OBJECT, other.tis },
	};

	for_each_row(row, rows) {
		if (mink_rig_prepare_as(&user, row->opcode))
			mink_drv_run(user.drv);
		mink_set(user.drv->in, row->field, row->value);
		mink_clear_reports(A->card);
		expect_status(mink_drv_try(user.drv), BAD_RESOURCE);
		expect_report(A, COMMAND, "another user context");
	}
}

UNIT_TEST(context_reaches_no_bus_address_and_nothing_past_its_umem)
{
	static const struct {
		uint16_t opcode;
		unsigned int field;
		uint64_t value;
	} rows[] = {
		{ MINK_OP_CREATE_QP, QPC(RLKY), 1 },
		{ MINK_OP_CREATE_QP, QPC(FRE), 1 },
		{ MINK_OP_CREATE_QP, QPC(ST), MINK_QP_ST_QP1 },
		{ MINK_OP_CREATE_QP, QPC(ST), MINK_QP_ST_REG_UMR },
		{ MINK_OP_CREATE_RQ, WQ_CONTEXT(RQC_RLKY), 1 },
		{ MINK_OP_CREATE_SQ, WQ_CONTEXT(SQC_RLKY), 1 },
		{ MINK_OP_CREATE_MKEY, MKC(ACCESS_MODE), MINK_ACCESS_MODE_PA },
		{ MINK_OP_CREATE_MKEY, MKC(ACCESS_MODE_HIGH), 1 },
		{ MINK_OP_CREATE_MKEY, MKC(LENGTH64), 1 },
		{ MINK_OP_CREATE_MKEY, MKC(LEN), UMEM_BYTES + 1 },
		{ MINK_OP_CREATE_MKEY, MINK_MKEY_CMD_UMEM_OFFSET, -50 },
		{ MINK_OP_CREATE_CQ, CQC(DBR_ADDR), UMEM_BYTES },
		{ MINK_OP_CREATE_CQ, CQC(DBR_ADDR), -MINK_PAGE },
		{ MINK_OP_CREATE_QP, QPC(DBR_ADDR), 4 },
		{ MINK_OP_CREATE_RMP, WQ(UMEM_OFFSET), 32 },
		{ MINK_OP_CREATE_RMP, WQ(UMEM_OFFSET), UMEM_BYTES - 64 },
	};
	struct mink_rig_user user = mink_rig_user(A, MINK_UCTX_CAP_RAW_TX);
	struct mink_drv_qp *qp = mink_drv_finish_qp(mink_rig_prepare_user_qp(&user));

	for_each_row(row, rows) {
		mink_rig_prepare_as(&user, row->opcode);
		mink_set(user.drv->in, row->field, row->value);
		expect_status(mink_drv_try(user.drv), BAD_PARAM);
	}
	mink_set(mink_drv_prepare_transition(qp, MINK_OP_RST2INIT_QP, qp, PATH()), QPC(RLKY), 1);
	mink_set(user.drv->in, MINK_IN_UID, user.uid);
	expect_status(mink_drv_try(user.drv), BAD_PARAM);
	expect_report(A, COMMAND, "reserved lkey");
}

UNIT_TEST(device_never_writes_to_a_read_only_umem)
{
	struct mink_rig_user user = mink_rig_user(A, 0);

	mink_rig_prepare_as(&user, MINK_OP_CREATE_UMEM);
	user.drv->in[user.drv->in_len - 1] = MINK_MTT_READ;
	user.umem = mink_drv_run(user.drv);
	mink_rig_prepare_as(&user, MINK_OP_CREATE_QP);
	expect_status(mink_drv_try(user.drv), OK);
	mink_rig_prepare_as(&user, MINK_OP_CREATE_CQ);
	expect_status(mink_drv_try(user.drv), BAD_PARAM);
	mink_rig_prepare_as(&user, MINK_OP_CREATE_MKEY);
	expect_status(mink_drv_try(user.drv), BAD_PARAM);
}

UNIT_TEST(sending_frames_needs_the_right)
{
	struct mink_rig_user user = mink_rig_user(A, 0);

	mink_rig_prepare_as(&user, MINK_OP_CREATE_SQ);
	expect_status(mink_drv_try(user.drv), BAD_PARAM);
	expect_report(A, COMMAND, "CAP_NET_RAW");
}

UNIT_TEST(context_cannot_set_up_the_device)
{
	static const uint16_t opcodes[] = {
		MINK_OP_TEARDOWN_HCA,	  MINK_OP_MANAGE_PAGES,	       MINK_OP_ACCESS_REG,
		MINK_OP_CREATE_EQ,	  MINK_OP_CREATE_UCTX,	       MINK_OP_ALLOC_MEMIC,
		MINK_OP_SET_ROCE_ADDRESS, MINK_OP_SET_FLOW_TABLE_ROOT, MINK_OP_PAGE_FAULT_RESUME,
	};
	struct mink_rig_user user = mink_rig_user(A, MINK_UCTX_CAP_RAW_TX);

	for_each_row(opcode, opcodes) {
		mink_set(mink_drv_prepare(user.drv, *opcode, 0x200), MINK_IN_UID, user.uid);
		mink_clear_reports(A->card);
		expect_status(mink_drv_try(user.drv), BAD_PARAM);
		expect_report(A, COMMAND, "only the driver");
	}
	mink_rig_prepare_as(&user, MINK_OP_QUERY_HCA_CAP);
	expect_status(mink_drv_try(user.drv), OK);
}
