// SPDX-License-Identifier: GPL-2.0-or-later
/* A's VFs: enabling them, what the PF sets for them, and their traffic through the e-switch. */
#include "life.h"

static struct mink_rig_node *any_vf(void)
{
	return one_in(2) ? VF1 : VF2;
}

static void prepare_vport_change(struct mink_rig_node *vf)
{
	uint8_t *in = mink_rig_prepare_for(vf, MINK_OP_MODIFY_NIC_VPORT_CONTEXT);

	mink_set(in,
		 MINK_MODIFY_VPORT_IN_SELECT +
			 ONE_OF(MINK_VPORT_SELECT_CHANGE_EVENT, MINK_VPORT_SELECT_NODE_GUID,
				MINK_VPORT_SELECT_PERMANENT_ADDRESS, MINK_VPORT_SELECT_MTU,
				MINK_VPORT_SELECT_ADDRESSES_LIST, MINK_VPORT_SELECT_PROMISC),
		 1);
	mink_store32(mink_at(in, VPORT(ARM_CHANGE_EVENT)), ONE_OF(0, UINT32_MAX));
	mink_set(in, VPORT(MTU), ONE_OF(100, MINK_DRV_PORT_MTU));
	mink_set(in, VPORT(LIST_TYPE), below(4));
	mink_set(in, VPORT(LIST_SIZE), 1);
	mink_drv_mac(vf->drv.id, mink_at(in, VPORT(LIST)) + 2);
	vf->pf->drv.in_len += 8;
}

static bool prepare(struct mink_rig_node *vf, uint16_t opcode)
{
	struct mink_drv *drv = &vf->pf->drv;

	switch (opcode) {
	case MINK_OP_MODIFY_VPORT_STATE:
		mink_rig_prepare_link(vf, below(4));
		break;
	case MINK_OP_MODIFY_ESW_VPORT_CONTEXT:
		mink_rig_prepare_vlan(vf, ONE_OF(0, MINK_DRV_VLAN));
		vary(drv, MINK_ESW_VPORT_CMD_SELECT_METADATA, 2);
		break;
	case MINK_OP_QUERY_ESW_VPORT_CONTEXT:
		mink_rig_prepare_for(vf, opcode);
		break;
	case MINK_OP_SET_L2_TABLE_ENTRY:
	case MINK_OP_DELETE_L2_TABLE_ENTRY:
		mink_drv_prepare_l2_entry(drv, below(4), below(5));
		break;
	case MINK_OP_CREATE_SCHEDULING_ELEMENT:
	case MINK_OP_MODIFY_SCHEDULING_ELEMENT:
	case MINK_OP_DESTROY_SCHEDULING_ELEMENT:
		mink_rig_prepare_element(vf, below(3), ONE_OF(0, 1, 1000, UINT32_MAX));
		mink_set(drv->in, MINK_SCHED_CMD_ID, 1 + below(3));
		mink_set(drv->in, MINK_SCHED_CMD_SELECT, below(5));
		break;
	default:
		return false;
	}
	mink_set(drv->in, MINK_IN_OPCODE, opcode);
	return true;
}

/* If A is a VF itself, it gives the command that its PF would. */
bool mink_fuzz_prepare_switching(uint16_t opcode)
{
	struct mink_drv *pf = &A->pf->drv;

	if (!prepare(VF2, opcode))
		return false;
	memmove(A->drv.in, pf->in, sizeof(pf->in));
	A->drv.in_len = pf->in_len;
	A->drv.out_len = pf->out_len;
	return true;
}

static void change(struct mink_rig_node *vf)
{
	switch (below(10)) {
	case 0:
		mink_rig_allow_only(vf, MINK_FLOW_TABLE_ESW_EGRESS_ACL + below(2), 1 + below(4));
		return;
	case 1:
		mink_reset_function(A->card, vf->drv.function);
		mink_drv_start(&vf->drv);
		return;
	case 2:
		mink_drv_on(&A->drv, MINK_OP_DISABLE_HCA, vf->drv.function);
		mink_rig_enable_vf(vf, ONE_OF(0, 64));
		mink_drv_start(&vf->drv);
		return;
	case 3:
		prepare_vport_change(vf);
		break;
	case 4:
		mink_rig_prepare_for(vf, ONE_OF(MINK_OP_QUERY_NIC_VPORT_CONTEXT,
						MINK_OP_QUERY_HCA_CAP, MINK_OP_QUERY_VPORT_STATE));
		break;
	case 5:
		mink_rig_create_element(vf, mink_rig_create_element(vf, 0, 0), ONE_OF(1, 1000));
		return;
	default:
		prepare(vf, ONE_OF(MINK_OP_MODIFY_VPORT_STATE, MINK_OP_MODIFY_ESW_VPORT_CONTEXT,
				   MINK_OP_QUERY_ESW_VPORT_CONTEXT, MINK_OP_DELETE_L2_TABLE_ENTRY,
				   MINK_OP_MODIFY_SCHEDULING_ELEMENT,
				   MINK_OP_DESTROY_SCHEDULING_ELEMENT));
	}
	mink_drv_try(&A->drv);
}

static void send_one(struct mink_rig_node *from, struct mink_rig_node *to)
{
	struct mink_wire_inet inet = mink_wire_between(from->drv.id, to->drv.id, below(4));
	struct mink_drv_span span = mink_rig_blank(from, ONE_OF(8, 4 * MTU));

	if (one_in(3)) {
		memset(inet.dmac, ONE_OF(0xff, 0x02), sizeof(inet.dmac));
		mink_rig_transmit(mink_rig_nic(from).sq, mink_rig_frame_in(from, &inet), 0, 0, 0);
		return;
	}
	mink_drv_post(mink_rig_between(from, to, mink_fuzz_path()).a,
		      WR(RDMA_WRITE, .local = { span }, .remote = mink_rig_blank(to, span.len)));
}

void mink_fuzz_switch(struct mink_fuzz_world *world)
{
	if (!world->has_vfs) {
		world->has_vfs = true;
		for (struct mink_rig_node *vf = VF1; vf <= VF2; vf++) {
			mink_rig_enable_vf(vf, 64);
			mink_drv_start(&vf->drv);
		}
		if (!one_in(8))
			mink_rig_start_eswitch(A);
	}
	for (int count = 0; count < 2; count++) {
		change(any_vf());
		send_one(&mink_rig_nodes[below(4)], &mink_rig_nodes[below(4)]);
		mink_fuzz_turn(4);
	}
}
