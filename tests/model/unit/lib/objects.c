// SPDX-License-Identifier: GPL-2.0-or-later
/* Valid commands, for tests to spoil. */
#include "objects.h"

void mink_rig_prepare_memic(struct mink_drv *drv, uint32_t page, uint32_t size)
{
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_ALLOC_MEMIC, MINK_ALLOC_MEMIC_IN_BYTES);

	mink_set(in, MINK_ALLOC_MEMIC_IN_RANGE_START, MEMIC_START + page * MINK_PAGE);
	mink_set(in, MINK_ALLOC_MEMIC_IN_RANGE_SIZE,
		 (size + MINK_PAGE - 1) / MINK_PAGE * MINK_PAGE);
	mink_set(in, MINK_ALLOC_MEMIC_IN_SIZE, size);
}

void mink_rig_prepare_memic_key(struct mink_drv *drv, uint32_t offset, uint32_t len)
{
	mink_drv_prepare_key(drv, (struct mink_drv_span){ MEMIC_START + offset, len });
	mink_set(drv->in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MEMIC);
	mink_set(drv->in, MKC(ACCESS_MODE_HIGH), MINK_ACCESS_MODE_MEMIC >> 2);
}

struct mink_rig_objects mink_rig_objects(void)
{
	struct mink_rig_objects o = { .nic = mink_rig_nic(A), .rc = RC(), .ud = UD() };
	struct mink_drv *drv = &A->drv;

	o.cq = mink_drv_create(mink_drv_prepare_cq(drv, 4, 6));
	o.xrcd = mink_drv_allocate(drv, MINK_OP_ALLOC_XRCD);
	o.srq = mink_drv_create(mink_drv_prepare_srq(drv, 4));
	o.xrc_srq = mink_drv_create(mink_drv_prepare_xrc_srq(o.cq, o.xrcd));
	o.dct = mink_rig_dct(A, PATH());
	return o;
}

static bool prepare_creation(const struct mink_rig_objects *o, uint16_t opcode)
{
	static const uint32_t new_address[][2] = { { MINK_ACTION_TYPE_SET << 28 | MINK_OUTER_SIPV4
											  << 16 } };
	const struct mink_rig_nic *nic = &o->nic;
	struct mink_drv *drv = nic->drv;

	switch (opcode) {
	case MINK_OP_CREATE_MKEY:
		mink_drv_prepare_key(drv, mink_rig_blank(A, 64));
		return true;
	case MINK_OP_CREATE_UMEM:
		mink_drv_prepare(drv, opcode, MINK_OFFSET(UMEM(MTT)) + 8);
		mink_set(drv->in, UMEM(NUM_OF_MTT), 1);
		return true;
	case MINK_OP_ALLOC_MEMIC:
		mink_rig_prepare_memic(drv, 9, 64);
		return true;
	case MINK_OP_CREATE_UCTX:
		return mink_drv_prepare(drv, opcode, MINK_CREATE_UCTX_IN_BYTES);
	case MINK_OP_CREATE_GENERAL_OBJECT:
		mink_drv_prepare(drv, opcode, MINK_IN_BYTES);
		mink_set(drv->in, MINK_GENERAL_OBJ_IN_OBJ_TYPE, MINK_GENERAL_RESERVED_QPN);
		return true;
	case MINK_OP_CREATE_EQ:
		return mink_drv_prepare_eq(drv, 4, 2, 0);
	case MINK_OP_CREATE_CQ:
		return mink_drv_prepare_cq(drv, 4, 6);
	case MINK_OP_CREATE_QP:
		return mink_drv_prepare_qp(QP(A, RC, .send_cq = o->cq, .recv_cq = o->cq));
	case MINK_OP_CREATE_DCT:
		return mink_drv_prepare_dct(*o->dct, PATH());
	case MINK_OP_CREATE_RMP:
		return mink_drv_prepare_srq(drv, 4);
	case MINK_OP_CREATE_XRC_SRQ:
		return mink_drv_prepare_xrc_srq(o->cq, o->xrcd);
	case MINK_OP_CREATE_SQ:
		return mink_rig_prepare_sq(nic).wq;
	case MINK_OP_CREATE_RQ:
		return mink_rig_prepare_rq(nic).wq;
	case MINK_OP_CREATE_TIS:
		return mink_rig_prepare_tis(nic);
	case MINK_OP_CREATE_TIR:
		return mink_rig_prepare_tir(nic, nic->rq);
	case MINK_OP_CREATE_RQT:
		return mink_rig_prepare_rqt(drv, &nic->rq, 1);
	case MINK_OP_CREATE_FLOW_TABLE:
		return mink_rig_prepare_table(drv, 0);
	case MINK_OP_ALLOC_PACKET_REFORMAT_CONTEXT:
		return mink_rig_prepare_reformat(drv, MINK_REFORMAT_L2_TO_L2_TUNNEL,
						 (uint8_t[14]){}, 14);
	case MINK_OP_ALLOC_MODIFY_HEADER_CONTEXT:
		return mink_rig_prepare_rewrite(drv, MINK_FLOW_TABLE_NIC_RX, new_address, 1);
	case MINK_OP_CREATE_FLOW_GROUP:
		return mink_rig_prepare_group(drv, nic->table, 0, 9);
	case MINK_OP_SET_FLOW_TABLE_ENTRY:
		return mink_rig_prepare_entry(drv, nic->table, nic->group, 254, TO_TIR(nic->tir));
	}
	return false;
}

static bool prepare_change(const struct mink_rig_objects *o, uint16_t opcode)
{
	const struct {
		uint16_t opcode, len;
		uint32_t object;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_OP_MODIFY_CQ, 0x110, o->cq->number },
		{ MINK_OP_RTS2RTS_QP, 0x110, o->rc.a->number },
		{ MINK_OP_ATTACH_TO_MCG, 0x20, o->ud.a->number },
		{ MINK_OP_ARM_RQ, 0x10, o->srq->number, MINK_IN_OP_MOD, MINK_ARM_SRQ },
		{ MINK_OP_ARM_XRC_SRQ, 0x10, o->xrc_srq->number, MINK_IN_OP_MOD, MINK_ARM_SRQ },
		{ MINK_OP_MODIFY_TIS, 0xc0, o->nic.tis, MINK_WQ_CMD_SELECT, MINK_SELECT_TIS_PRIO },
		{ MINK_OP_MODIFY_TIR, 0x110, o->nic.tir, MINK_WQ_CMD_SELECT, MINK_SELECT_TIR_HASH },
		{ MINK_OP_MODIFY_NIC_VPORT_CONTEXT, 0x200 },
		{ MINK_OP_SET_ROCE_ADDRESS, 0x30, 0, MINK_SET_ROCE_ADDRESS_IN_INDEX, 9 },
		{ MINK_OP_SET_FLOW_TABLE_ROOT, 0x40, 0, MINK_FLOW_CMD_TABLE_ID, o->nic.table },
		{ MINK_OP_SET_PP_RATE_LIMIT, MINK_SET_RATE_IN_BYTES, 1 },
		{ MINK_OP_QUERY_HCA_CAP, 0x10 },
		{ MINK_OP_QUERY_HCA_VPORT_PKEY, 0x10 },
		{ MINK_OP_QUERY_NIC_VPORT_CONTEXT, 0x10 },
		{ MINK_OP_QUERY_MKEY, 0x10, o->nic.drv->key >> 8 },
		{ MINK_OP_QUERY_CQ, 0x10, o->cq->number },
		{ MINK_OP_QUERY_QP, 0x10, o->rc.a->number },
		{ MINK_OP_QUERY_DCT, 0x10, o->dct->number },
		{ MINK_OP_QUERY_RMP, 0x10, o->srq->number },
		{ MINK_OP_QUERY_XRC_SRQ, 0x10, o->xrc_srq->number },
		{ MINK_OP_QUERY_ROCE_ADDRESS, 0x10 },
		{ MINK_OP_QUERY_TIS, 0x10, o->nic.tis },
		{ MINK_OP_QUERY_TIR, 0x10, o->nic.tir },
		{ MINK_OP_QUERY_SQ, 0x10, o->nic.sq.wq->number },
		{ MINK_OP_QUERY_RQ, 0x10, o->nic.rq.wq->number },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (rows[i].opcode == opcode) {
			uint8_t *in = mink_drv_prepare(o->nic.drv, opcode, rows[i].len);

			mink_set(in, MINK_IN_OBJECT, rows[i].object);
			if (rows[i].field)
				mink_set(in, rows[i].field, rows[i].value);
			return true;
		}
	}
	return false;
}

bool mink_rig_prepare_valid(const struct mink_rig_objects *objects, uint16_t opcode)
{
	const struct mink_rig_nic *nic = &objects->nic;

	if (opcode == MINK_OP_ACCESS_REG)
		return mink_drv_prepare_register(nic->drv, MINK_REG_PMTU, false);
	if (opcode == MINK_OP_MODIFY_SQ || opcode == MINK_OP_MODIFY_RQ)
		return mink_rig_prepare_move(opcode == MINK_OP_MODIFY_SQ ? nic->sq : nic->rq,
					     opcode, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY);
	if (prepare_creation(objects, opcode) || prepare_change(objects, opcode))
		return true;
	mink_drv_prepare(nic->drv, opcode, MINK_IN_BYTES);
	return false;
}
