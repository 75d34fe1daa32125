// SPDX-License-Identifier: GPL-2.0-or-later
/* Commands that are refused: for their lengths, their fields, references and limits. */
#include "lib/objects.h"

#define NONE 0xfffff0
#define OPCODE(name, value) value,

static const uint16_t opcodes[] = { MINK_OPCODES(OPCODE) };

static void expect_refusal(enum mink_status status)
{
	uint64_t objects = stats(A)->objects;

	expect_eq(mink_drv_try(&A->drv), status);
	expect(mink_get(A->drv.out, MINK_OUT_SYNDROME));
	expect_eq(stats(A)->objects, objects);
}

UNIT_TEST(unknown_opcodes)
{
	for (uint32_t opcode = 0; opcode <= 0xffff; opcode += opcode < 0x1000 ? 1 : 0xfff) {
		if (strcmp(mink_opcode_name(opcode), "UNKNOWN"))
			continue;
		mink_drv_prepare(&A->drv, opcode, MINK_IN_BYTES);
		A->drv.out_len = MINK_OUT_BYTES;
		expect_refusal(MINK_STATUS_BAD_OPCODE);
	}
}

UNIT_TEST(input_cut_short)
{
	struct mink_rig_objects objects = mink_rig_objects();

	for_each_row(opcode, opcodes) {
		uint32_t len;

		if (!mink_rig_prepare_valid(&objects, *opcode) || A->drv.in_len == MINK_IN_BYTES)
			continue;
		len = A->drv.in_len;
		A->drv.in_len = *opcode == MINK_OP_ACCESS_REG ? 0x1f : len - 1;
		expect_refusal(MINK_STATUS_BAD_INPUT_LENGTH);
		A->drv.in_len = len;
		mink_drv_run(&A->drv);
	}
}

UNIT_TEST(output_cut_short)
{
	struct mink_rig_objects objects = mink_rig_objects();

	for_each_row(opcode, opcodes) {
		if (!mink_rig_prepare_valid(&objects, *opcode) ||
		    strncmp(mink_opcode_name(*opcode), "QUERY", 5))
			continue;
		A->drv.out_len = MINK_OUT_BYTES;
		expect_refusal(MINK_STATUS_BAD_OUTPUT_LENGTH);
	}
}

UNIT_TEST(lengths_that_leave_out_the_object_number)
{
	uint32_t pd = mink_drv_allocate(&A->drv, MINK_OP_ALLOC_PD);

	A->drv.out_len = 8;
	expect_refusal(MINK_STATUS_BAD_OUTPUT_LENGTH);
	mink_set(mink_drv_prepare(&A->drv, MINK_OP_DEALLOC_PD, 8), MINK_IN_OBJECT, pd);
	expect_refusal(MINK_STATUS_BAD_INPUT_LENGTH);
}

#define ROW(opcode, field, value, status) { MINK_OP_##opcode, field, value, MINK_STATUS_##status }

static const struct spoilt {
	uint16_t opcode;
	unsigned int field;
	uint32_t value;
	enum mink_status status;
} spoilt_commands[] = {
	ROW(CREATE_EQ, MINK_IN_UID, 1, BAD_PARAM),
	ROW(CREATE_EQ, EQC(UAR_PAGE), NONE, BAD_RESOURCE),
	ROW(CREATE_EQ, EQC(INTR), MINK_VECTORS, BAD_PARAM),
	ROW(CREATE_EQ, EQC(LOG_EQ_SIZE), 23, BAD_PARAM),
	ROW(CREATE_EQ, MINK_CREATE_EQ_IN_EVENT_MASK + 64, 1 << MINK_EVENT_CQ_ERROR, RESOURCE_BUSY),
	ROW(CREATE_CQ, CQC(UAR_PAGE), NONE, BAD_RESOURCE),
	ROW(CREATE_CQ, CQC(EQN), NONE, BAD_RESOURCE),
	ROW(CREATE_CQ, CQC(LOG_CQ_SIZE), 23, BAD_PARAM),
	ROW(CREATE_CQ, CQC(LOG_CQ_SIZE), 7, BAD_INPUT_LENGTH),
	ROW(CREATE_CQ, CQC(PAGE_OFFSET), 63, BAD_INPUT_LENGTH),
	ROW(CREATE_CQ, CQC(CQE_SZ), 3, BAD_PARAM),
	ROW(CREATE_CQ, CQC(CQ_PERIOD_MODE), 1, BAD_PARAM),
	ROW(CREATE_CQ, MINK_CQ_CMD_PAS + 64, MINK_PAGE + 64, BAD_PARAM),
	ROW(MODIFY_CQ, MINK_CQ_CMD_SELECT, 1 << 8, BAD_PARAM),
	ROW(MODIFY_CQ, MINK_IN_OBJECT, NONE, BAD_RESOURCE),
	ROW(CREATE_MKEY, MKC(PD), NONE, BAD_RESOURCE),
	ROW(CREATE_MKEY, MKC(ACCESS_MODE), 3, BAD_PARAM),
	ROW(CREATE_MKEY, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT, BAD_PARAM),
	ROW(CREATE_MKEY, MINK_MKEY_CMD_IN_UMEM, 1, BAD_PARAM),
	ROW(CREATE_UMEM, UMEM(NUM_OF_MTT), 0, BAD_PARAM),
	ROW(CREATE_UMEM, UMEM(NUM_OF_MTT), 2, BAD_INPUT_LENGTH),
	ROW(CREATE_UMEM, UMEM(PAGE_OFFSET), MINK_PAGE, BAD_PARAM),
	ROW(CREATE_MKEY, MINK_MKEY_CMD_OCTOWORDS, 1, BAD_PARAM),
	ROW(CREATE_MKEY, MKC(OCTOWORDS), UINT32_MAX, NO_RESOURCES),
	ROW(CREATE_QP, QPC(ST), 6, BAD_PARAM),
	ROW(CREATE_QP, QPC(ST), MINK_QP_ST_XRC, BAD_PARAM),
	ROW(CREATE_QP, QPC(PD), NONE, BAD_RESOURCE),
	ROW(CREATE_QP, QPC(UAR_PAGE), NONE, BAD_RESOURCE),
	ROW(CREATE_QP, QPC(CQN_SND), NONE, BAD_RESOURCE),
	ROW(CREATE_QP, QPC(CQN_RCV), NONE, BAD_RESOURCE),
	ROW(CREATE_QP, QPC(RQ_TYPE), MINK_RQ_TYPE_SRQ, BAD_RESOURCE),
	ROW(CREATE_QP, QPC(LOG_RQ_STRIDE), 6, BAD_PARAM),
	ROW(CREATE_QP, QPC(LOG_SQ_SIZE), 7, BAD_INPUT_LENGTH),
	ROW(RTS2RTS_QP, MINK_QP_CMD_OPTIONAL, MINK_QP_OPTPAR_RETRY_COUNT, BAD_PARAM),
	ROW(CREATE_DCT, DCTC(SRQN), NONE, BAD_RESOURCE),
	ROW(CREATE_DCT, DCTC(MTU), 6, BAD_PARAM),
	ROW(CREATE_DCT, DCTC(MY_ADDR_INDEX), 99, BAD_PARAM),
	ROW(CREATE_RMP, WQ(PD), NONE, BAD_RESOURCE),
	ROW(CREATE_RMP, WQ(LOG_SIZE), 16, BAD_PARAM),
	ROW(CREATE_RMP, WQ(LOG_STRIDE), 3, BAD_PARAM),
	ROW(CREATE_RMP, WQ(TYPE), 2, BAD_PARAM),
	ROW(CREATE_RMP, WQ_CONTEXT(RMPC_STATE), MINK_WQ_STATE_ERR, BAD_PARAM),
	ROW(ARM_RQ, MINK_ARM_SRQ_IN_LWM, 17, BAD_PARAM),
	ROW(CREATE_XRC_SRQ, XRC_SRQC(XRCD), NONE, BAD_RESOURCE),
	ROW(CREATE_XRC_SRQ, XRC_SRQC(CQN), NONE, BAD_RESOURCE),
	ROW(CREATE_XRC_SRQ, XRC_SRQC(LOG_STRIDE), 6, BAD_PARAM),
	ROW(CREATE_SQ, WQ_CONTEXT(SQC_TIS_NUM_0), NONE, BAD_RESOURCE),
	ROW(CREATE_SQ, WQ_CONTEXT(SQC_STATE), MINK_WQ_STATE_RDY, BAD_PARAM),
	ROW(CREATE_SQ, WQ(LOG_STRIDE), 7, BAD_PARAM),
	ROW(MODIFY_SQ, MINK_WQ_CMD_STATE, MINK_WQ_STATE_RST, BAD_RESOURCE_STATE),
	ROW(MODIFY_SQ, WQ_CONTEXT(SQC_STATE), 2, BAD_PARAM),
	ROW(MODIFY_SQ, MINK_WQ_CMD_SELECT, 2, BAD_PARAM),
	ROW(CREATE_RQ, WQ_CONTEXT(RQC_CQN), NONE, BAD_RESOURCE),
	ROW(CREATE_RQ, WQ_CONTEXT(RQC_SCATTER_FCS), 1, BAD_PARAM),
	ROW(MODIFY_RQ, MINK_WQ_CMD_SELECT, 1 << 2, BAD_PARAM),
	ROW(CREATE_TIS, WQ_CONTEXT(TISC_TRANSPORT_DOMAIN), NONE, BAD_RESOURCE),
	ROW(CREATE_TIR, WQ_CONTEXT(TIRC_INLINE_RQN), NONE, BAD_RESOURCE),
	ROW(CREATE_TIR, WQ_CONTEXT(TIRC_RX_HASH_FN), 3, BAD_PARAM),
	ROW(MODIFY_TIR, WQ_CONTEXT(TIRC_PACKET_MERGE_MASK), 1, BAD_PARAM),
	ROW(CREATE_RQT, WQ_CONTEXT(RQTC_MAX_SIZE), 512, BAD_PARAM),
	ROW(CREATE_RQT, WQ_CONTEXT(RQTC_ACTUAL_SIZE), 0, BAD_PARAM),
	ROW(CREATE_FLOW_TABLE, MINK_FLOW_CMD_TABLE_TYPE, 5, BAD_PARAM),
	ROW(CREATE_FLOW_TABLE, FTC(LOG_SIZE), 17, BAD_PARAM),
	ROW(CREATE_FLOW_TABLE, FTC(MISS_ACTION), 1, BAD_RESOURCE),
	ROW(CREATE_FLOW_GROUP, MINK_FLOW_GROUP_IN_END, 254, BAD_PARAM),
	ROW(CREATE_FLOW_GROUP, MINK_FLOW_GROUP_IN_END, 256, BAD_PARAM),
	ROW(CREATE_FLOW_GROUP, MINK_FLOW_GROUP_IN_CRITERIA, 4, BAD_PARAM),
	ROW(ALLOC_PACKET_REFORMAT_CONTEXT, REFORMAT(TYPE), 5, BAD_PARAM),
	ROW(ALLOC_PACKET_REFORMAT_CONTEXT, REFORMAT(DATA_SIZE), 13, BAD_PARAM),
	ROW(ALLOC_PACKET_REFORMAT_CONTEXT, REFORMAT(DATA_SIZE), 15, BAD_INPUT_LENGTH),
	ROW(ALLOC_PACKET_REFORMAT_CONTEXT, REFORMAT(DATA_SIZE), 129, BAD_PARAM),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, MINK_ALLOC_MODIFY_HEADER_IN_TABLE_TYPE, 7, BAD_PARAM),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS, 17, BAD_PARAM),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS, 2,
	    BAD_INPUT_LENGTH),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, REWRITE(ACTION_TYPE), MINK_ACTION_TYPE_ADD, BAD_PARAM),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, REWRITE(FIELD), 0x18, BAD_PARAM),
	ROW(ALLOC_MODIFY_HEADER_CONTEXT, REWRITE(OFFSET), 1, BAD_PARAM),
	ROW(SET_PP_RATE_LIMIT, MINK_SET_RATE_IN_RATE_LIMIT_INDEX, 128, BAD_PARAM),
	ROW(CREATE_GENERAL_OBJECT, MINK_GENERAL_OBJ_IN_OBJ_TYPE, 8, BAD_PARAM),
	ROW(CREATE_GENERAL_OBJECT, MINK_GENERAL_OBJ_IN_LOG_OBJ_RANGE, 1, BAD_PARAM),
	ROW(SET_PP_RATE_LIMIT, MINK_SET_RATE_IN_RATE, 100000001, BAD_PARAM),
	ROW(SET_FLOW_TABLE_ENTRY, MINK_SET_FTE_IN_INDEX, 253, BAD_RESOURCE),
	ROW(SET_FLOW_TABLE_ENTRY, MINK_SET_FTE_IN_INDEX, 255, BAD_RESOURCE_STATE),
	ROW(SET_FLOW_TABLE_ENTRY, FTE(DESTINATION) + MINK_FLOW_DEST_ID, NONE, BAD_RESOURCE),
	ROW(SET_FLOW_TABLE_ENTRY, FTE(DESTINATIONS), 33, BAD_PARAM),
	ROW(SET_FLOW_TABLE_ROOT, MINK_FLOW_CMD_TABLE_ID, NONE, BAD_RESOURCE),
	ROW(SET_ROCE_ADDRESS, MINK_SET_ROCE_ADDRESS_IN_INDEX, 256, BAD_INDEX),
	ROW(QUERY_HCA_VPORT_PKEY, MINK_QUERY_PKEY_IN_INDEX, 128, BAD_INDEX),
	ROW(QUERY_HCA_CAP, MINK_IN_OP_MOD, 5 << 1, BAD_PARAM),
	ROW(QUERY_NIC_VPORT_CONTEXT, MINK_QUERY_VPORT_IN_LIST_TYPE, 3, BAD_PARAM),
	ROW(ACCESS_REG, MINK_ACCESS_REG_ID, 0x1234, BAD_PARAM),
	ROW(ACCESS_REG, REG(PMTU_LOCAL_PORT), 2, BAD_PARAM),
	ROW(ACCESS_REG, MINK_IN_OP_MOD, MINK_ACCESS_REG_OP_WRITE, BAD_PARAM),
};

UNIT_TEST(one_bad_field)
{
	struct mink_rig_objects objects = mink_rig_objects();

	for_each_row(row, spoilt_commands) {
		expect(mink_rig_prepare_valid(&objects, row->opcode));
		mink_set(A->drv.in, row->field, row->value);
		expect_refusal(row->status);
	}
}

UNIT_TEST(queue_pages_larger_than_any_address)
{
	struct mink_rig_objects objects = mink_rig_objects();

	for (uint8_t log_pages = 52; log_pages < 64; log_pages++) {
		mink_rig_prepare_valid(&objects, MINK_OP_CREATE_XRC_SRQ);
		mink_set(A->drv.in, XRC_SRQC(LOG_PAGE_SIZE), log_pages);
		expect_refusal(MINK_STATUS_BAD_PARAM);
	}
}

struct victim {
	uint16_t opcode;
	uint32_t number;
	bool in_use; /* an object earlier in the list refers to it */
};

static int destroy(const struct mink_rig_nic *nic, const struct victim *victim)
{
	uint8_t *in = mink_rig_prepare_on_table(nic->drv, victim->opcode, nic->table);

	mink_set(in, MINK_IN_OBJECT, victim->number);
	mink_set(in, MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID, nic->group);
	mink_set(in, MINK_DELETE_FTE_IN_INDEX, 255);
	return mink_drv_try(nic->drv);
}

/* Refused commands come first, to show that none of them keeps a reference. */
UNIT_TEST(objects_go_only_after_their_users)
{
	struct mink_rig_objects o = mink_rig_objects();
	struct mink_drv *drv = &A->drv;
	struct mink_drv_qp *qp =
		mink_drv_create_qp(QP(A, RC, .send_cq = o.cq, .recv_cq = o.cq, .srq = o.srq));
	const struct victim victims[] = {
		{ MINK_OP_DELETE_FLOW_TABLE_ENTRY },
		{ MINK_OP_DESTROY_FLOW_GROUP, 0, true },
		{ MINK_OP_DESTROY_FLOW_TABLE, 0, true },
		{ MINK_OP_DESTROY_TIR, o.nic.tir, true },
		{ MINK_OP_DESTROY_RQT, o.nic.rqt },
		{ MINK_OP_DESTROY_RQ, o.nic.rq.wq->number, true },
		{ MINK_OP_DESTROY_SQ, o.nic.sq.wq->number },
		{ MINK_OP_DESTROY_TIS, o.nic.tis, true },
		{ MINK_OP_DEALLOC_TRANSPORT_DOMAIN, o.nic.domain, true },
		{ MINK_OP_DESTROY_QP, qp->number },
		{ MINK_OP_DESTROY_QP, o.rc.a->number },
		{ MINK_OP_DESTROY_QP, o.ud.a->number },
		{ MINK_OP_DESTROY_DCT, o.dct->number },
		{ MINK_OP_DESTROY_RMP, o.dct->srq->number, true },
		{ MINK_OP_DESTROY_CQ, o.dct->recv_cq->number, true },
		{ MINK_OP_DESTROY_RMP, o.srq->number, true },
		{ MINK_OP_DESTROY_XRC_SRQ, o.xrc_srq->number },
		{ MINK_OP_DEALLOC_XRCD, o.xrcd, true },
		{ MINK_OP_DESTROY_CQ, o.cq->number, true },
		{ MINK_OP_DESTROY_MKEY, drv->key >> 8 },
		{ MINK_OP_DEALLOC_PD, drv->pd, true },
		{ MINK_OP_DEALLOC_Q_COUNTER, drv->counters },
	};

	for_each_row(row, spoilt_commands) {
		mink_rig_prepare_valid(&o, row->opcode);
		mink_set(drv->in, row->field, row->value);
		mink_drv_try(drv);
	}
	for_each_row(victim, victims)
		if (victim->in_use)
			expect_status(destroy(&o.nic, victim), BAD_RESOURCE_STATE);
	for_each_row(victim, victims) {
		expect_status(destroy(&o.nic, victim), OK);
		expect_status(destroy(&o.nic, victim), BAD_RESOURCE);
	}

	expect_status(mink_drv_on(drv, MINK_OP_DESTROY_EQ, drv->completions->number),
		      BAD_RESOURCE_STATE);
	for (uint32_t i = 0; i < drv->ring_count; i++)
		mink_drv_on(drv, MINK_OP_DESTROY_CQ, drv->rings[i].number);
	expect_status(mink_drv_on(drv, MINK_OP_DESTROY_EQ, drv->completions->number), OK);
	expect_status(mink_drv_on(drv, MINK_OP_DEALLOC_UAR, drv->uar), BAD_RESOURCE_STATE);
	expect_status(mink_drv_on(drv, MINK_OP_DESTROY_EQ, drv->events->number), OK);
	expect_status(mink_drv_on(drv, MINK_OP_DEALLOC_UAR, drv->uar), OK);
	expect_eq(stats(A)->objects, 0);
}

UNIT_TEST(number_of_another_kind_of_queue)
{
	struct mink_rig_objects o = mink_rig_objects();

	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_QP, o.nic.sq.wq->number), BAD_RESOURCE);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_SQ, o.rc.a->number), BAD_RESOURCE);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_RMP, o.xrc_srq->number), BAD_RESOURCE);
}

UNIT_TEST(limit_is_the_advertised_one)
{
	struct mink_drv *drv = &A->drv;
	uint32_t limit;

	expect_status(mink_drv_on(drv, MINK_OP_QUERY_HCA_CAP, 0), OK);
	limit = mink_get(drv->out, CAP(CAP_MAX_QP_CNT));
	for (uint32_t made = 1; made < limit; made++)
		mink_drv_allocate(drv, MINK_OP_ALLOC_Q_COUNTER);
	expect_refusal(MINK_STATUS_LIMIT_EXCEEDED);
	expect_status(mink_drv_on(drv, MINK_OP_DEALLOC_Q_COUNTER, 77), OK);
	expect_eq(mink_drv_allocate(drv, MINK_OP_ALLOC_Q_COUNTER), 77);
}
