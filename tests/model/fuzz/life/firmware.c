// SPDX-License-Identifier: GPL-2.0-or-later
/* Objects that come and go, queries, the port's settings, and the firmware's pages. */
#include "life.h"

#define OP(name) MINK_OP_##name
#define MOST_OPTIONS 14

/* `options` are the fields in which one such object differs from another. */
static const struct kind {
	uint16_t create, query, destroy;
	unsigned int options[MOST_OPTIONS];
} kinds[] = {
	{ OP(CREATE_QP),
	  OP(QUERY_QP),
	  OP(DESTROY_QP),
	  { QPC(ST), QPC(PD), QPC(UAR_PAGE), QPC(NO_SQ), QPC(LOG_SQ_SIZE), QPC(CQN_SND),
	    QPC(RQ_TYPE), QPC(LOG_RQ_SIZE), QPC(LOG_RQ_STRIDE), QPC(CQN_RCV), QPC(CS_REQ),
	    QPC(CS_RES), QPC(OFFLOAD_TYPE), QPC(FRE) } },
	{ OP(CREATE_CQ),
	  OP(QUERY_CQ),
	  OP(DESTROY_CQ),
	  { CQC(LOG_CQ_SIZE), CQC(CQE_SZ), CQC(UAR_PAGE), CQC(EQN), CQC(DBR_ADDR), CQC(CQE_COMP_EN),
	    CQC(DBR_UMEM_VALID), CQC(DBR_UMEM_ID), CQC(LOG_PAGE_SIZE), CQC(PAGE_OFFSET) } },
	{ OP(CREATE_EQ),
	  OP(QUERY_EQ),
	  OP(DESTROY_EQ),
	  { EQC(LOG_EQ_SIZE), EQC(UAR_PAGE), EQC(INTR) } },
	{ OP(CREATE_MKEY),
	  OP(QUERY_MKEY),
	  OP(DESTROY_MKEY),
	  { MKC(ACCESS_MODE), MKC(ACCESS_MODE_HIGH), MKC(PD), MKC(LOG_PAGE_SIZE), MKC(OCTOWORDS),
	    MKC(FREE), MKC(UMR_EN), MKC(LENGTH64), MKC(LEN), MKC(START_ADDR),
	    MINK_MKEY_CMD_OCTOWORDS, MINK_MKEY_CMD_IN_UMEM, MINK_MKEY_CMD_UMEM_ID,
	    MINK_MKEY_CMD_UMEM_OFFSET } },
	{ OP(CREATE_UMEM),
	  0,
	  OP(DESTROY_UMEM),
	  { UMEM(LOG_PAGE_SIZE), UMEM(PAGE_OFFSET), UMEM(NUM_OF_MTT) } },
	{ OP(CREATE_DCT),
	  OP(QUERY_DCT),
	  OP(DESTROY_DCT),
	  { DCTC(PD), DCTC(SRQN), DCTC(CQN), DCTC(COUNTER_SET_ID), DCTC(MTU), DCTC(PORT),
	    DCTC(MY_ADDR_INDEX) } },
	{ OP(CREATE_RMP),
	  OP(QUERY_RMP),
	  OP(DESTROY_RMP),
	  { WQ(TYPE), WQ(PD), WQ(LOG_SIZE), WQ(LOG_STRIDE), WQ(UMEM_VALID), WQ(UMEM_ID),
	    WQ(UMEM_OFFSET), WQ(DBR_ADDR), WQ_CONTEXT(RMPC_STATE) } },
	{ OP(CREATE_XRC_SRQ),
	  OP(QUERY_XRC_SRQ),
	  OP(DESTROY_XRC_SRQ),
	  { XRC_SRQC(LOG_SIZE), XRC_SRQC(LOG_STRIDE), XRC_SRQC(XRCD), XRC_SRQC(CQN),
	    XRC_SRQC(PD) } },
	{ OP(CREATE_XRQ),
	  OP(QUERY_XRQ),
	  OP(DESTROY_XRQ),
	  { XRQC(TOPOLOGY), XRQC(LOG_TAGS), XRQC(CQN), XRQC(WQ) + MINK_WQ_PD } },
	{ OP(CREATE_SQ),
	  OP(QUERY_SQ),
	  OP(DESTROY_SQ),
	  { WQ(TYPE), WQ(PD), WQ(UAR_PAGE), WQ(LOG_SIZE), WQ(LOG_STRIDE), WQ_CONTEXT(SQC_CQN),
	    WQ_CONTEXT(RQC_STATE), WQ_CONTEXT(SQC_TIS_LST_SZ), WQ_CONTEXT(SQC_TIS_NUM_0),
	    WQ_CONTEXT(SQC_PACKET_PACING_RATE_LIMIT_INDEX) } },
	{ OP(CREATE_RQ),
	  OP(QUERY_RQ),
	  OP(DESTROY_RQ),
	  { WQ(TYPE), WQ(PD), WQ(LOG_SIZE), WQ(LOG_STRIDE), WQ_CONTEXT(RQC_CQN),
	    WQ_CONTEXT(RQC_STATE), WQ_CONTEXT(RQC_COUNTER_SET_ID) } },
	{ OP(CREATE_TIS), OP(QUERY_TIS), OP(DESTROY_TIS), { WQ_CONTEXT(TISC_TRANSPORT_DOMAIN) } },
	{ OP(CREATE_TIR),
	  OP(QUERY_TIR),
	  OP(DESTROY_TIR),
	  { WQ_CONTEXT(TIRC_TRANSPORT_DOMAIN), WQ_CONTEXT(TIRC_INLINE_RQN),
	    WQ_CONTEXT(TIRC_RX_HASH_FN), WQ_CONTEXT(TIRC_PACKET_MERGE_MASK) } },
	{ OP(CREATE_RQT),
	  0,
	  OP(DESTROY_RQT),
	  { WQ_CONTEXT(RQTC_MAX_SIZE), WQ_CONTEXT(RQTC_ACTUAL_SIZE) } },
	{ OP(CREATE_FLOW_TABLE),
	  0,
	  0,
	  { MINK_FLOW_CMD_TABLE_TYPE, FTC(LEVEL), FTC(LOG_SIZE), FTC(MISS_ACTION) } },
	{ OP(CREATE_FLOW_GROUP),
	  0,
	  0,
	  { MINK_FLOW_CMD_TABLE_ID, MINK_FLOW_GROUP_IN_START, MINK_FLOW_GROUP_IN_END,
	    MINK_FLOW_GROUP_IN_CRITERIA } },
	{ OP(SET_FLOW_TABLE_ENTRY),
	  0,
	  0,
	  { MINK_SET_FTE_IN_INDEX, FTE(GROUP_ID), FTE(ACTION), FTE(DESTINATIONS) } },
	{ OP(ALLOC_PACKET_REFORMAT_CONTEXT),
	  0,
	  OP(DEALLOC_PACKET_REFORMAT_CONTEXT),
	  { REFORMAT(TYPE), REFORMAT(DATA_SIZE) } },
	{ OP(ALLOC_MODIFY_HEADER_CONTEXT),
	  0,
	  OP(DEALLOC_MODIFY_HEADER_CONTEXT),
	  { MINK_ALLOC_MODIFY_HEADER_IN_TABLE_TYPE, MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS,
	    REWRITE(FIELD), REWRITE(ACTION_TYPE) } },
	{ OP(ALLOC_MEMIC),
	  0,
	  0,
	  { MINK_ALLOC_MEMIC_IN_RANGE_START, MINK_ALLOC_MEMIC_IN_RANGE_SIZE,
	    MINK_ALLOC_MEMIC_IN_SIZE } },
	{ OP(CREATE_UCTX), 0, OP(DESTROY_UCTX), { MINK_CREATE_UCTX_IN_RIGHTS } },
	{ OP(CREATE_GENERAL_OBJECT),
	  0,
	  OP(DESTROY_GENERAL_OBJECT),
	  { MINK_GENERAL_OBJ_IN_OBJ_TYPE } },
	{ OP(ALLOC_UAR), 0, OP(DEALLOC_UAR), { MINK_IN_UID } },
	{ OP(ALLOC_Q_COUNTER), 0, OP(DEALLOC_Q_COUNTER), { MINK_IN_UID } },
};

static void set_option(struct mink_drv *drv, const struct kind *kind)
{
	unsigned int count = 0, field;

	while (count < MOST_OPTIONS && kind->options[count])
		count++;
	field = kind->options[below(count)];
	mink_set(drv->in, field,
		 ONE_OF(0, 1, 2, 3, 5, 12, 20, 0x1000, UINT64_MAX, mink_get(drv->in, field) + 1));
}

static void run_as(struct mink_drv *drv, uint16_t uid, uint16_t opcode, uint32_t number)
{
	mink_drv_prepare(drv, opcode, MINK_IN_BYTES);
	mink_set(drv->in, MINK_IN_UID, uid);
	mink_set(drv->in, MINK_IN_OBJECT, number);
	mink_drv_try(drv);
}

/* Creates an object for the driver or for a user context, and may query and destroy it. */
static void use_one(struct mink_fuzz_world *world)
{
	const struct kind *kind = &kinds[below(one_in(3) ? 4 : ARRAY_SIZE(kinds))];
	struct mink_rig_user *user = one_in(3) ? mink_fuzz_user(world) : NULL;
	struct mink_drv *drv = kind->create == OP(CREATE_XRQ) && !one_in(8) ? &B->drv : &A->drv;
	uint16_t uid = user && drv == user->drv ? user->uid : 0;
	uint32_t number;

	if (kind->create == OP(CREATE_XRQ))
		mink_rig_prepare_xrq(drv == &B->drv ? world->nic.sq.cq : world->objects.cq);
	else if (!user || one_in(8) || !mink_rig_prepare_as(user, kind->create))
		mink_rig_prepare_valid(&world->objects, kind->create);
	mink_set(drv->in, MINK_IN_UID, uid);
	for (int count = ONE_OF(0, 1, 1, 1, 2); count; count--)
		set_option(drv, kind);
	if (mink_drv_try(drv))
		return;
	number = mink_get(drv->out, MINK_OUT_OBJECT);
	if (kind->query)
		run_as(drv, uid, kind->query, number - one_in(8));
	if (kind->destroy && one_in(2))
		run_as(drv, uid, kind->destroy, number);
}

void mink_fuzz_use_object(struct mink_fuzz_world *world)
{
	for (int count = 0; count < 3; count++)
		use_one(world);
	if (world->user.drv && one_in(16))
		mink_drv_on(&A->drv, OP(DESTROY_UCTX), world->user.uid);
}

static void query_one(struct mink_drv *drv)
{
	static const struct query {
		uint16_t opcode;
		unsigned int field;
		uint32_t limit;
	} queries[] = {
		{ OP(QUERY_HCA_CAP), MINK_IN_OP_MOD, 34 },
		{ OP(QUERY_HCA_CAP), MINK_IN_OP_MOD, 68 },
		{ OP(QUERY_HCA_CAP) },
		{ OP(QUERY_ADAPTER) },
		{ OP(QUERY_ISSI) },
		{ OP(QUERY_LAG) },
		{ OP(QUERY_PAGES), MINK_IN_OP_MOD, 5 },
		{ OP(QUERY_VPORT_STATE), MINK_IN_UID, 3 },
		{ OP(QUERY_NIC_VPORT_CONTEXT), MINK_VPORT_CMD_OTHER_VPORT, 2 },
		{ OP(QUERY_ROCE_ADDRESS), MINK_SET_ROCE_ADDRESS_IN_INDEX, 5 },
		{ OP(QUERY_HCA_VPORT_PKEY), MINK_QUERY_PKEY_IN_INDEX, 3 },
		{ OP(QUERY_VNIC_ENV) },
		{ OP(QUERY_VPORT_COUNTER), MINK_QUERY_VPORT_COUNTER_IN_CLEAR, 2 },
		{ OP(QUERY_CONG_STATISTICS), MINK_QUERY_CONG_IN_CLEAR, 2 },
		{ OP(QUERY_Q_COUNTER), MINK_QUERY_Q_COUNTER_IN_CLEAR, 2 },
		{ OP(QUERY_SPECIAL_CONTEXTS), MINK_IN_UID, 3 },
		{ OP(MAD_IFC) },
		{ OP(NOP) },
	};
	const struct query *query = &CHOOSE(queries);

	mink_drv_prepare(drv, query->opcode, one_in(16) ? MINK_IN_BYTES : 0x40);
	if (query->opcode == OP(QUERY_Q_COUNTER))
		mink_set(drv->in, MINK_QUERY_Q_COUNTER_IN_ID, drv->counters);
	if (query->opcode == OP(QUERY_HCA_CAP))
		mink_set(drv->in, MINK_IN_OP_MOD,
			 ONE_OF(MINK_CAP_PAGE_GENERAL, MINK_CAP_PAGE_DEV_MEM,
				MINK_EXT_CAP_PAGE_SEMANTICS)
				 << 1);
	if (query->field)
		mink_set(drv->in, query->field, one_in(8) ? 0xfffe : below(query->limit));
	if (one_in(16))
		drv->out_len = ONE_OF(8, 16, 0x40);
	mink_drv_try(drv);
}

static void access_register(struct mink_drv *drv, bool write)
{
	enum mink_register id = ONE_OF(MINK_REG_PMTU, MINK_REG_PAOS, MINK_REG_PTYS, MINK_REG_PFCC,
				       MINK_REG_PPCNT, MINK_REG_PPCNT, MINK_REG_PPCNT,
				       MINK_REG_PCAM, MINK_REG_NODE_DESC, MINK_REG_HOST_ENDIANNESS,
				       1);
	uint8_t *in = mink_drv_prepare_register(drv, id, write);

	if (id == MINK_REG_PMTU) {
		mink_set(in, REG(PMTU_ADMIN_MTU), ONE_OF(MINK_DRV_PORT_MTU, 1522, 0, 0xffff));
	} else if (id == MINK_REG_PAOS) {
		mink_set(in, REG(PAOS_ASE), below(2));
		mink_set(in, REG(PAOS_ADMIN_STATUS), below(3));
	} else if (id == MINK_REG_PTYS) {
		mink_set(in, REG(PTYS_PROTO_MASK), one_in(8) ? 0 : MINK_PTYS_PROTO_EN);
		mink_set(in, ONE_OF(REG(PTYS_EXT_ADMIN), REG(PTYS_ADMIN)), ONE_OF(0, UINT32_MAX));
	} else if (id == MINK_REG_PFCC) {
		mink_set(in, REG(PFCC_PPRX), !one_in(4));
		mink_set(in, REG(PFCC_PPTX), !one_in(4));
		vary(drv, ONE_OF(REG(PFCC_PFCRX), REG(PFCC_PFCTX)), 4);
	} else if (id == MINK_REG_PPCNT) {
		mink_set(in, REG(PPCNT_GROUP),
			 ONE_OF(MINK_PPCNT_GROUP_IEEE_802_3, MINK_PPCNT_GROUP_RFC_2863,
				MINK_PPCNT_GROUP_RFC_2819, MINK_PPCNT_GROUP_EXTENDED,
				MINK_PPCNT_GROUP_PRIORITY, MINK_PPCNT_GROUP_PHYSICAL,
				MINK_PPCNT_GROUP_STATISTICAL, MINK_PPCNT_GROUP_INFINIBAND, 9));
		vary(drv, REG(PPCNT_CLEAR), 2);
	}
	if (one_in(16))
		mink_set(in, REG(PAOS_LOCAL_PORT), 2);
	if (one_in(16))
		*(one_in(2) ? &drv->in_len : &drv->out_len) = MINK_IN_BYTES;
	mink_drv_try(drv);
}

void mink_fuzz_query(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &mink_fuzz_any_node()->drv;

	for (int count = 0; count < 4; count++)
		query_one(drv);
	access_register(drv, false);
	access_register(drv, false);
}

static void modify_vport(struct mink_drv *drv)
{
	unsigned int context = MINK_MODIFY_VPORT_IN_CONTEXT;

	mink_drv_prepare(drv, OP(MODIFY_NIC_VPORT_CONTEXT), MINK_MODIFY_VPORT_IN_BYTES + 16);
	mink_set(drv->in,
		 MINK_MODIFY_VPORT_IN_SELECT +
			 ONE_OF(MINK_VPORT_SELECT_ROCE_EN, MINK_VPORT_SELECT_MTU,
				MINK_VPORT_SELECT_PROMISC, MINK_VPORT_SELECT_ADDRESSES_LIST),
		 1);
	mink_set(drv->in, context + MINK_VPORT_ROCE_EN, below(2));
	mink_set(drv->in, context + MINK_VPORT_MTU, ONE_OF(1500, 0xffff));
	mink_set(drv->in, context + MINK_VPORT_LIST_SIZE, ONE_OF(1, 3, 0xfff));
	mink_drv_try(drv);
}

void mink_fuzz_configure(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &mink_fuzz_any_node()->drv;
	uint8_t gid = below(MINK_DRV_GIDS);
	uint16_t opcode;

	switch (below(6)) {
	case 0:
		modify_vport(drv);
		break;
	case 1:
		/* The version of RoCE changes under the QPs that use the address. */
		mink_wire_set_gid(&A->drv, gid, gid, !one_in(4));
		mink_wire_set_gid(&B->drv, gid, gid, !one_in(4));
		break;
	case 2:
		mink_drv_prepare(drv, OP(SET_ROCE_ADDRESS), MINK_SET_ROCE_ADDRESS_IN_BYTES);
		mink_set(drv->in, MINK_SET_ROCE_ADDRESS_IN_INDEX, ONE_OF(gid, gid, 0xffff));
		mink_drv_try(drv);
		break;
	case 3:
		opcode = ONE_OF(OP(MODIFY_TIS), OP(MODIFY_TIR), OP(MODIFY_RQT));
		if (!mink_rig_prepare_valid(&world->objects, opcode)) {
			mink_rig_prepare_rqt(&A->drv, &world->objects.nic.rq, 1);
			mink_set(A->drv.in, MINK_IN_OPCODE, opcode);
			mink_set(A->drv.in, MINK_IN_OBJECT, world->objects.nic.rqt);
		}
		mink_set(A->drv.in, MINK_WQ_CMD_SELECT, 1 << ONE_OF(0, 0, 1, 2, 4));
		vary(&A->drv, WQ_CONTEXT(TIRC_SELF_LB_BLOCK), 4);
		mink_drv_try(&A->drv);
		break;
	default:
		for (int count = 0; count < 3; count++)
			access_register(drv, true);
	}
}

void mink_fuzz_manage_pages(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &mink_fuzz_any_node()->drv;

	if (one_in(4))
		mink_drv_create(mink_drv_prepare_eq(
			drv, 2, 3, 1 << MINK_EVENT_PAGE_REQUEST | 1 << MINK_EVENT_CMD));
	if (one_in(2)) {
		mink_drv_take_pages(drv, ONE_OF(0, 1, 100, 400));
		return;
	}
	mink_drv_prepare_pages(drv, ONE_OF(1, 0, 64, 600));
	vary(drv, MINK_IN_OP_MOD, 4);
	vary(drv, MINK_MANAGE_PAGES_IN_NUM_PAGES, 4);
	mink_drv_run(drv);
	/* The same pages a second time. */
	if (one_in(4))
		mink_drv_try(drv);
}

/* Creates objects until a command has to wait for pages, and then gives some or refuses to. */
void mink_fuzz_run_out_of_pages(struct mink_fuzz_world *world)
{
	struct mink_drv *drv = &mink_fuzz_any_node()->drv;

	mink_drv_prepare_eq(drv, 4, 3, 1 << MINK_EVENT_PAGE_REQUEST);
	mink_drv_try(drv);
	mink_drv_take_pages(drv, 400);
	mink_drv_prepare(drv, OP(ALLOC_PD), MINK_IN_BYTES);
	drv->out_len = MINK_OUT_BYTES;
	for (int left = 80; left; left--) {
		const struct mink_cmd_slot *slot = mink_drv_submit(drv, 1);

		drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1 << 1, 4);
		if (slot->status_own & MINK_CMDQ_OWNER_DEVICE)
			break;
	}
	if (one_in(3))
		mink_fuzz_migrate(node_of(drv));
	if (one_in(2)) {
		mink_drv_prepare(drv, OP(MANAGE_PAGES), MINK_IN_BYTES);
		mink_drv_try(drv);
	}
	mink_drv_give_pages(drv, 128);
}
