// SPDX-License-Identifier: GPL-2.0-or-later
/* What a PF's driver does for its VFs. */
#include "vfs.h"

#define VF_PAGES 128
#define WRITE_STEPS 200

static uint32_t create_root(struct mink_drv *drv, enum mink_flow_table_type type, uint8_t vport)
{
	uint32_t table;

	mink_set(mink_rig_prepare_table(drv, 0), MINK_FLOW_CMD_TABLE_TYPE, type);
	table = mink_drv_run(drv);
	mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, table);
	mink_set(drv->in, MINK_FLOW_CMD_TABLE_TYPE, type);
	mink_set(drv->in, MINK_VPORT_CMD_OTHER_VPORT, !!vport);
	mink_set(drv->in, MINK_VPORT_CMD_VPORT_NUMBER, vport);
	mink_drv_run(drv);
	return table;
}

/* `field` is a MAC address to match, or -1. */
static uint32_t create_group(struct mink_drv *drv, uint32_t table, uint32_t first, int field)
{
	uint8_t *in = mink_rig_prepare_group(drv, table, first, first + 7);

	if (field >= 0)
		memset(mink_at(in, MINK_FLOW_GROUP_IN_MASK + field), 0xff, 6);
	return mink_drv_run(drv);
}

static void route(struct mink_drv *drv, uint32_t fdb, uint32_t group, const struct mink_drv *to)
{
	uint8_t *in = mink_rig_prepare_entry(drv, fdb, group, to->function, TO_VPORT(to->function));

	mink_drv_mac(to->id, mink_at(in, FTE(VALUE) + MINK_MATCH_DMAC));
	mink_drv_run(drv);
	mink_drv_prepare_l2_entry(drv, to->function, to->id);
	mink_drv_run(drv);
}

static void route_broadcast(struct mink_drv *drv, uint32_t fdb, uint32_t group)
{
	static const uint32_t vports[] = { MINK_VPORT_UPLINK, 0, 1, 2 };
	uint8_t *in = mink_rig_prepare_entry(drv, fdb, group, 7, 0);

	memset(mink_at(in, FTE(VALUE) + MINK_MATCH_DMAC), 0xff, 6);
	mink_set(in, FTE(DESTINATIONS), ARRAY_SIZE(vports));
	for (size_t i = 0; i < ARRAY_SIZE(vports); i++)
		mink_store32(mink_at(in, FTE(DESTINATION)) + i * MINK_FLOW_DEST_BYTES,
			     TO_VPORT(vports[i]));
	drv->in_len += (ARRAY_SIZE(vports) - 1) * MINK_FLOW_DEST_BYTES;
	mink_drv_run(drv);
}

uint32_t mink_rig_start_eswitch(struct mink_rig_node *pf)
{
	struct mink_drv *drv = &pf->drv;
	uint32_t fdb = create_root(drv, MINK_FLOW_TABLE_FDB, 0);
	uint32_t group = create_group(drv, fdb, 0, MINK_MATCH_DMAC);

	route(drv, fdb, group, drv);
	for (uint32_t i = 0; i < pf->config.vfs; i++)
		route(drv, fdb, group, &((struct mink_rig_node *)pf->config.vf_hosts[i])->drv);
	route_broadcast(drv, fdb, group);
	return fdb;
}

uint8_t *mink_rig_prepare_for(struct mink_rig_node *vf, uint16_t opcode)
{
	uint8_t *in = mink_drv_prepare(&vf->pf->drv, opcode, MINK_MODIFY_VPORT_IN_BYTES);

	mink_set(in, MINK_VPORT_CMD_OTHER_VPORT, 1);
	mink_set(in, MINK_VPORT_CMD_VPORT_NUMBER, vf->drv.function);
	return in;
}

uint8_t *mink_rig_prepare_link(struct mink_rig_node *vf, enum mink_vport_admin_state state)
{
	uint8_t *in = mink_rig_prepare_for(vf, MINK_OP_MODIFY_VPORT_STATE);

	mink_set(in, MINK_IN_OP_MOD, MINK_VPORT_STATE_OP_MOD_ESW_VPORT);
	mink_set(in, MINK_MODIFY_VPORT_STATE_IN_ADMIN_STATE, state);
	return in;
}

uint8_t *mink_rig_prepare_vlan(struct mink_rig_node *vf, uint16_t vlan)
{
	uint8_t *in = mink_rig_prepare_for(vf, MINK_OP_MODIFY_ESW_VPORT_CONTEXT);

	mink_set(in, MINK_ESW_VPORT_CMD_SELECT_INSERT, 1);
	mink_set(in, MINK_ESW_VPORT_CMD_SELECT_STRIP, 1);
	mink_set(in, ESW_VPORT(CVLAN_INSERT), !!vlan);
	mink_set(in, ESW_VPORT(CVLAN_STRIP), !!vlan);
	mink_set(in, ESW_VPORT(CVLAN_ID), vlan);
	return in;
}

uint8_t *mink_rig_prepare_element(struct mink_rig_node *vf, uint32_t parent, uint32_t mbps)
{
	uint8_t *in = mink_drv_prepare(&vf->pf->drv, MINK_OP_CREATE_SCHEDULING_ELEMENT,
				       MINK_SCHED_CMD_BYTES);

	mink_set(in, MINK_SCHED_CMD_HIERARCHY, MINK_SCHED_HIERARCHY_E_SWITCH);
	mink_set(in, SCHEDC(ELEMENT_TYPE), parent ? MINK_SCHED_TYPE_VPORT : MINK_SCHED_TYPE_TSAR);
	mink_set(in, SCHEDC(ELEMENT_ATTRIBUTES), parent ? vf->drv.function : 0);
	mink_set(in, SCHEDC(PARENT_ELEMENT_ID), parent);
	mink_set(in, SCHEDC(MAX_AVERAGE_BW), mbps);
	return in;
}

uint32_t mink_rig_create_element(struct mink_rig_node *vf, uint32_t parent, uint32_t mbps)
{
	mink_rig_prepare_element(vf, parent, mbps);
	mink_drv_run(&vf->pf->drv);
	return mink_get(vf->pf->drv.out, MINK_CREATE_SCHED_OUT_ID);
}

static void add_verdict(struct mink_drv *drv, uint32_t table, uint32_t index, uint8_t id)
{
	uint32_t group = create_group(drv, table, index, id ? MINK_MATCH_SMAC : -1);
	uint8_t *in = mink_rig_prepare_entry(drv, table, group, index, 0);

	mink_set(in, FTE(ACTION), id ? MINK_FLOW_ACTION_ALLOW : MINK_FLOW_ACTION_DROP);
	mink_set(in, FTE(DESTINATIONS), 0);
	if (id)
		mink_drv_mac(id, mink_at(in, FTE(VALUE) + MINK_MATCH_SMAC));
	mink_drv_run(drv);
}

uint32_t mink_rig_allow_only(struct mink_rig_node *vf, enum mink_flow_table_type type, uint8_t id)
{
	uint32_t table = create_root(&vf->pf->drv, type, vf->drv.function);

	add_verdict(&vf->pf->drv, table, 0, id);
	add_verdict(&vf->pf->drv, table, 8, 0);
	return table;
}

void mink_rig_enable_vf(struct mink_rig_node *vf, uint32_t pages)
{
	struct mink_drv *drv = &vf->pf->drv;

	expect_status(mink_drv_on(drv, MINK_OP_ENABLE_HCA, vf->drv.function), OK);
	mink_rig_prepare_link(vf, MINK_VPORT_ADMIN_STATE_AUTO);
	mink_drv_run(drv);
	mink_drv_prepare_pages(drv, pages);
	mink_set(drv->in, MINK_MANAGE_PAGES_IN_FUNCTION_ID, vf->drv.function);
	mink_drv_run(drv);
}

uint32_t mink_rig_start_vfs(void)
{
	mink_rig_plug_pf(A, MINK_RIG_CONFIG, VF1, VF2);
	mink_drv_start(&A->drv);
	for (struct mink_rig_node *vf = VF1; vf <= VF2; vf++) {
		mink_rig_enable_vf(vf, VF_PAGES);
		mink_drv_start(&vf->drv);
	}
	return mink_rig_start_eswitch(A);
}

struct mink_rig_pair mink_rig_between(struct mink_rig_node *a, struct mink_rig_node *b,
				      struct mink_drv_path path)
{
	struct mink_drv_qp *first = mink_drv_create_qp(QP(a, RC));

	return mink_rig_join(first, mink_drv_create_qp(QP(b, RC)), path);
}

void mink_rig_expect_write(const char *file, int line, struct mink_rig_pair pair)
{
	struct mink_rig_node *a = node_of(pair.a->drv), *b = node_of(pair.b->drv);
	struct mink_drv_span from = mink_rig_filled(a, 3 * MTU), to = mink_rig_blank(b, from.len);
	/* Each frame that is already on the link takes a step to arrive. */
	unsigned int steps = WRITE_STEPS + mink_rig_frames_in_flight();
	struct mink_cqe cqe;

	mink_drv_post(pair.a, WR(RDMA_WRITE, .local = { from }, .remote = to));
	while (!mink_drv_poll_cq(pair.a->send_cq, &cqe))
		if (!steps-- || !mink_rig_step())
			mink_drv_fail(file, line, "the WRITE has not completed");
	check_equal(file, line, "the CQE's opcode", cqe.op_own >> 4, MINK_CQE_REQ);
	if (memcmp(bytes(a, from), bytes(b, to), from.len))
		mink_drv_fail(file, line, "the WRITE has not landed");
}
