// SPDX-License-Identifier: GPL-2.0-or-later
/* The e-switch: the FDB, the ACLs, what the PF sets for a vport, and the L2 table. */
#include "lib/reports.h"
#include "lib/vfs.h"

static struct mink_rig_node *const nodes[] = { A, B, VF1, VF2 };

static void expect_lost(struct mink_rig_pair pair)
{
	mink_drv_post(pair.a, WR(RDMA_WRITE));
	mink_rig_wait(SEC);
	expect_send_error(pair.a, TRANSPORT_RETRY_EXC);
}

UNIT_TEST(roce_goes_between_any_two_functions_and_the_wire)
{
	mink_rig_start_vfs();
	for_each_row(from, nodes) {
		for_each_row(to, nodes) {
			unsigned int before = A->sent_count;

			expect_write(mink_rig_between(*from, *to, PATH()));
			expect_eq(A->sent_count > before, (*from == B) != (*to == B));
		}
	}
	expect_eq(stats(A)->dropped_frames + stats(A)->guest_errors, 0);
}

UNIT_TEST(without_an_fdb_only_the_pf_has_the_wire)
{
	mink_rig_start_vfs();
	mink_rig_prepare_on_table(&A->drv, MINK_OP_SET_FLOW_TABLE_ROOT, 0);
	mink_set(A->drv.in, MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_FDB);
	mink_set(A->drv.in, MINK_IN_OP_MOD, 1);
	mink_drv_run(&A->drv);

	expect_write(mink_rig_between(A, B, PATH()));
	expect_lost(mink_rig_between(VF1, B, PATH()));
	expect_eq(expect_report(A, DROP, "has not set the e-switch up").mac[5], VF1->drv.id);
}

static struct mink_wire_inet broadcast_from(struct mink_rig_node *node)
{
	struct mink_wire_inet inet = mink_wire_between(node->drv.id, 9, MINK_DRV_IPV4);

	memset(inet.dmac, 0xff, sizeof(inet.dmac));
	return inet;
}

static struct mink_rig_nic listening_nic(struct mink_rig_node *node)
{
	struct mink_rig_nic nic = mink_rig_nic(node);

	for (int i = 0; i < 8; i++)
		mink_drv_receive(nic.rq.wq, mink_rig_blank(node, 2048));
	return nic;
}

UNIT_TEST(a_broadcast_reaches_every_other_once)
{
	struct mink_rig_nic nics[ARRAY_SIZE(nodes)];

	mink_rig_start_vfs();
	for_each_row(node, nodes)
		nics[node - nodes] = listening_nic(*node);
	for_each_row(from, nodes) {
		struct mink_wire_inet inet = broadcast_from(*from);

		mink_rig_transmit(nics[from - nodes].sq, mink_rig_frame_in(*from, &inet), 0, 0, 0);
		for_each_row(nic, nics) {
			if (nic->drv != &(*from)->drv)
				expect_cqe(nic->rq.cq, RESP_SEND);
			expect_no_cqe(nic->rq.cq);
		}
	}
}

UNIT_TEST(a_vf_may_not_send_a_pause_frame)
{
	struct mink_wire_inet inet;
	struct mink_drv_span frame;

	mink_rig_start_vfs();
	inet = broadcast_from(VF1);
	frame = mink_rig_frame_in(VF1, &inet);
	memcpy(bytes(VF1, frame) + 12, "\x88\x08", 2);
	mink_rig_transmit(mink_rig_nic(VF1).sq, frame, 0, 0, 0);
	expect_silence(A);
	expect_eq(stats(A)->dropped_frames, 1);
}

static void set_link(struct mink_rig_node *vf, enum mink_vport_admin_state state)
{
	mink_rig_prepare_link(vf, state);
	mink_drv_run(&A->drv);
}

static void expect_link(struct mink_rig_node *vf, bool up)
{
	expect_eq(expect_event(vf->drv.events, PORT_CHANGE).sub_type,
		  up ? MINK_PORT_CHANGE_ACTIVE : MINK_PORT_CHANGE_DOWN);
	expect_status(mink_drv_on(&vf->drv, MINK_OP_QUERY_VPORT_STATE, 0), OK);
	expect_eq(mink_get(vf->drv.out, MINK_VPORT_STATE_OUT_STATE), up);
}

UNIT_TEST(the_link_of_a_vf_is_as_the_pf_says)
{
	mink_rig_start_vfs();
	set_link(VF1, MINK_VPORT_ADMIN_STATE_DOWN);
	expect_link(VF1, false);
	expect_lost(mink_rig_between(VF1, VF2, PATH()));
	expect_lost(mink_rig_between(B, VF1, PATH()));
	expect_report(A, DROP, "did not leave: the VF's link is down");
	mink_rig_prepare_for(VF1, MINK_OP_QUERY_VNIC_ENV);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, MINK_VNIC_ENV_TX_DOWN_DISCARDS), 8);
	expect_eq(mink_get(A->drv.out, MINK_VNIC_ENV_RX_DOWN_DISCARDS), 8);

	set_link(VF1, MINK_VPORT_ADMIN_STATE_UP);
	expect_link(VF1, true);
	mink_set_carrier(A->card, false);
	expect_link(VF2, false);
	expect_no_event(VF1->drv.events);
	expect_write(mink_rig_between(VF1, A, PATH()));
}

UNIT_TEST(a_frame_above_the_mtu_of_a_vf_is_dropped)
{
	mink_rig_start_vfs();
	mink_set(mink_drv_prepare_register(&VF1->drv, MINK_REG_PMTU, true), REG(PMTU_ADMIN_MTU),
		 64);
	mink_drv_run(&VF1->drv);
	expect_lost(mink_rig_between(VF2, VF1, PATH()));
	expect_report(A, DROP, "and the VF takes 64");
}

/* The VF uses its untagged GID, and its peer the one with the same address on the VLAN. */
UNIT_TEST(a_vlan_from_the_pf_is_hidden_from_the_vf)
{
	struct mink_drv_qp *a, *b;

	mink_rig_start_vfs();
	mink_rig_prepare_vlan(VF1, MINK_DRV_VLAN);
	mink_drv_run(&A->drv);
	mink_rig_prepare_for(VF1, MINK_OP_QUERY_ESW_VPORT_CONTEXT);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, ESW_VPORT(CVLAN_ID)), MINK_DRV_VLAN);
	expect_lost(mink_rig_between(VF1, B, PATH()));
	expect_eq(mink_load32(A->sent[0]->data + 12), 0x81000000 | MINK_DRV_VLAN);

	mink_wire_set_gid(&B->drv, MINK_DRV_IPV4, MINK_DRV_IPV4, false);
	mink_set(B->drv.in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS + MINK_ROCE_ADDR_VLAN_VALID, 1);
	mink_set(B->drv.in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS + MINK_ROCE_ADDR_VLAN_ID,
		 MINK_DRV_VLAN);
	mink_drv_run(&B->drv);
	a = mink_drv_create_qp(QP(VF1, RC));
	b = mink_drv_create_qp(QP(B, RC));
	expect_write(mink_rig_join(a, b, PATH()));
	expect_write(((struct mink_rig_pair){ b, a }));
}

UNIT_TEST(acls_filter_both_ways_and_outlast_a_reset_of_the_vf)
{
	mink_rig_start_vfs();
	mink_rig_allow_only(VF1, MINK_FLOW_TABLE_ESW_INGRESS_ACL, 9);
	mink_rig_allow_only(VF2, MINK_FLOW_TABLE_ESW_EGRESS_ACL, B->drv.id);
	mink_reset_function(A->card, 1);
	mink_drv_start(&VF1->drv);

	expect_lost(mink_rig_between(VF1, B, PATH()));
	expect_silence(A);
	expect_report(A, DROP, "does not allow its source MAC address");
	expect_write(mink_rig_between(B, VF2, PATH()));
	expect_lost(mink_rig_between(A, VF2, PATH()));

	mink_rig_allow_only(VF1, MINK_FLOW_TABLE_ESW_INGRESS_ACL, VF1->drv.id);
	expect_write(mink_rig_between(VF1, B, PATH()));
}

static uint64_t time_to_write(struct mink_rig_node *node, uint32_t len)
{
	struct mink_rig_pair pair = mink_rig_between(node, B, PATH());
	uint64_t start = mink_rig.now;

	mink_drv_post(pair.a, WR(RDMA_WRITE, .local = { mink_rig_blank(node, len) },
				 .remote = mink_rig_blank(B, len)));
	while (!mink_drv_poll_cq(pair.a->send_cq, &(struct mink_cqe){}))
		expect(mink_rig_step());
	return mink_rig.now - start;
}

UNIT_TEST(a_rate_limit_holds_up_its_vf_alone)
{
	uint32_t root, leaf;
	uint64_t time;

	mink_rig_start_vfs();
	root = mink_rig_create_element(VF1, 0, 0);
	leaf = mink_rig_create_element(VF1, root, 80);
	/* With their headers, these are 1.06 MB. */
	time = time_to_write(VF1, 1000000);
	expect(time > 104 * MSEC && time < 108 * MSEC);
	expect_eq(stats(A)->retransmitted_packets, 0);
	expect_eq(time_to_write(VF2, 1000000), 0);

	mink_rig_prepare_element(VF1, root, 800);
	expect_status(mink_drv_try(&A->drv), BAD_RESOURCE_STATE);
	mink_set(A->drv.in, MINK_IN_OPCODE, MINK_OP_MODIFY_SCHEDULING_ELEMENT);
	mink_set(A->drv.in, MINK_SCHED_CMD_ID, leaf);
	mink_set(A->drv.in, MINK_SCHED_CMD_SELECT, MINK_SCHED_SELECT_MAX_AVERAGE_BW);
	mink_drv_run(&A->drv);
	time = time_to_write(VF1, 1000000);
	expect(time > 10 * MSEC && time < 11 * MSEC);

	mink_set(mink_drv_prepare(&A->drv, MINK_OP_DESTROY_SCHEDULING_ELEMENT, MINK_IN_BYTES),
		 MINK_SCHED_CMD_ID, leaf);
	mink_drv_run(&A->drv);
	expect_eq(time_to_write(VF1, 1000000), 0);
}

UNIT_TEST(settings_that_the_device_lacks_are_refused)
{
	static const struct {
		unsigned int field;
		uint32_t value;
	} elements[] = {
		{ MINK_SCHED_CMD_HIERARCHY, 3 },   { SCHEDC(ELEMENT_TYPE), 2 },
		{ SCHEDC(BW_SHARE), 1 },	   { SCHEDC(ELEMENT_ATTRIBUTES), 0 },
		{ SCHEDC(ELEMENT_ATTRIBUTES), 3 }, { SCHEDC(PARENT_ELEMENT_ID), 99 },
	};
	uint32_t root;

	mink_rig_start_vfs();
	root = mink_rig_create_element(VF1, 0, 0);
	for_each_row(row, elements) {
		mink_set(mink_rig_prepare_element(VF1, root, 1), row->field, row->value);
		expect(mink_drv_try(&A->drv));
	}
	mink_rig_prepare_link(VF1, 3);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_set(mink_rig_prepare_link(VF1, 1), MINK_VPORT_CMD_VPORT_NUMBER, 3);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_rig_prepare_vlan(A, 5);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_set(mink_rig_prepare_vlan(VF1, 5), MINK_ESW_VPORT_CMD_SELECT_METADATA, 1);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_drv_prepare_l2_entry(&A->drv, 1 << 15, 1);
	expect_status(mink_drv_try(&A->drv), BAD_INDEX);
}

static void arm(struct mink_rig_node *vf)
{
	uint8_t *in = mink_rig_prepare_for(vf, MINK_OP_MODIFY_NIC_VPORT_CONTEXT);

	mink_set(in, MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_CHANGE_EVENT, 1);
	mink_set(in, VPORT(ARM_CHANGE_EVENT), 1);
	mink_set(in, VPORT(EVENT_ON_UC_ADDRESS_CHANGE), 1);
	mink_drv_run(&A->drv);
}

/* The list has the addresses of the nodes from `first` on. */
static int set_list(struct mink_rig_node *node, enum mink_list_type type, uint8_t first,
		    uint32_t count)
{
	uint8_t *in = mink_drv_prepare(&node->drv, MINK_OP_MODIFY_NIC_VPORT_CONTEXT,
				       MINK_MODIFY_VPORT_IN_BYTES + 8 * count);

	mink_set(in, MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_ADDRESSES_LIST, 1);
	mink_set(in, VPORT(LIST_TYPE), type);
	mink_set(in, VPORT(LIST_SIZE), count);
	for (uint32_t i = 0; i < count; i++)
		mink_drv_mac(first + i, mink_at(in, VPORT(LIST)) + 8 * i + 2);
	return mink_drv_try(&node->drv);
}

static uint32_t expect_change(struct mink_rig_node *vf)
{
	expect_eq(__be16_to_cpu(expect_event(A->drv.events, NIC_VPORT_CHANGE).vport.number),
		  vf->drv.function);
	expect_no_event(A->drv.events);
	mink_rig_prepare_for(vf, MINK_OP_QUERY_NIC_VPORT_CONTEXT);
	mink_drv_run(&A->drv);
	return mink_get(A->drv.out, MINK_QUERY_VPORT_OUT_CONTEXT + MINK_VPORT_LIST_SIZE);
}

UNIT_TEST(the_pf_hears_of_each_change_once_for_each_time_that_it_asks)
{
	mink_rig_start_vfs();
	arm(VF2);
	expect_status(set_list(VF2, MINK_LIST_TYPE_MC, 0, 1), OK);
	expect_status(set_list(VF2, MINK_LIST_TYPE_UC, 0, 129), BAD_PARAM);
	expect_no_event(A->drv.events);

	expect_status(set_list(VF2, MINK_LIST_TYPE_UC, 7, 1), OK);
	expect_status(set_list(VF2, MINK_LIST_TYPE_UC, 7, 2), OK);
	expect_eq(expect_change(VF2), 2);
	expect_eq(mink_at(A->drv.out, MINK_QUERY_VPORT_OUT_CONTEXT + MINK_VPORT_LIST)[15], 8);
	/* The second change came while the PF was not listening. */
	arm(VF2);
	expect_change(VF2);

	arm(VF2);
	expect_no_event(A->drv.events);
	mink_reset_function(A->card, 2);
	expect_eq(expect_change(VF2), 0);
}

static uint64_t own_field(struct mink_rig_node *node, unsigned int field)
{
	expect_status(mink_drv_on(&node->drv, MINK_OP_QUERY_NIC_VPORT_CONTEXT, 0), OK);
	return mink_get(node->drv.out, MINK_QUERY_VPORT_OUT_CONTEXT + field);
}

UNIT_TEST(a_vf_gets_its_address_and_guid_from_the_pf)
{
	uint8_t *in;

	mink_rig_start_vfs();
	expect_eq(own_field(VF1, MINK_VPORT_MAC), 0);
	expect(own_field(VF1, MINK_VPORT_NODE_GUID) != own_field(VF2, MINK_VPORT_NODE_GUID));
	mink_set_strict(A->card, true, 1);
	expect_eq(own_field(VF1, MINK_VPORT_NODE_GUID), 0);

	in = mink_rig_prepare_for(VF1, MINK_OP_MODIFY_NIC_VPORT_CONTEXT);
	mink_set(in, MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_PERMANENT_ADDRESS, 1);
	mink_set(in, MINK_MODIFY_VPORT_IN_SELECT + MINK_VPORT_SELECT_NODE_GUID, 1);
	mink_set(in, VPORT(MAC), 0x020000000042);
	mink_set(in, VPORT(NODE_GUID), 77);
	mink_drv_run(&A->drv);
	mink_reset_function(A->card, 1);
	mink_drv_enable(&VF1->drv);
	expect_eq(own_field(VF1, MINK_VPORT_MAC), 0x020000000042);
	expect_eq(own_field(VF1, MINK_VPORT_NODE_GUID), 77);
	expect_eq(own_field(VF1, MINK_VPORT_SYSTEM_IMAGE_GUID), own_field(A, MINK_VPORT_NODE_GUID));
}

UNIT_TEST(vfs_that_start_rdma_without_a_guid_share_one_note)
{
	mink_rig_start_vfs();
	mink_drv_set_roce(&VF1->drv, true);
	mink_set_strict(A->card, true, 1);
	mink_drv_set_roce(&A->drv, true);
	mink_drv_set_roce(&VF1->drv, false);
	expect_reports(A, NOTE, 0);

	mink_drv_set_roce(&VF1->drv, true);
	mink_drv_set_roce(&VF2->drv, true);
	expect_reports(A, NOTE, 1);
	expect_eq(expect_report(A, NOTE, "the GUID 0: rdma_cm fails").count, 2);
}

static int delete_l2_entry(uint32_t index)
{
	mink_set(mink_drv_prepare_l2_entry(&A->drv, index, 0), MINK_IN_OPCODE,
		 MINK_OP_DELETE_L2_TABLE_ENTRY);
	return mink_drv_try(&A->drv);
}

UNIT_TEST(only_strict_mode_demands_an_entry_in_the_l2_table)
{
	expect_status(delete_l2_entry(0), OK);
	expect_status(delete_l2_entry(0), BAD_RESOURCE);
	expect_write(mink_rig_between(B, A, PATH()));

	mink_set_strict(A->card, true, 1);
	expect_lost(mink_rig_between(B, A, PATH()));
	expect_report(A, DROP, "SET_L2_TABLE_ENTRY");
	mink_drv_prepare_l2_entry(&A->drv, 300, A->drv.id);
	mink_drv_run(&A->drv);
	expect_write(mink_rig_between(B, A, PATH(.timeout = 18)));
}

UNIT_TEST(strict_mode_demands_the_addresses_of_vfs_too)
{
	mink_rig_start_vfs();
	expect_status(set_list(VF1, MINK_LIST_TYPE_UC, VF1->drv.id, 1), OK);
	expect_status(delete_l2_entry(1), OK);
	mink_set_strict(A->card, true, 1);
	expect_lost(mink_rig_between(B, VF1, PATH()));
	expect_write(mink_rig_between(VF2, VF1, PATH(.timeout = 18)));
}

UNIT_TEST(delayed_frames_and_a_rate_limit_migrate)
{
	struct mink_rig_pair pair;

	mink_rig_start_vfs();
	mink_rig_create_element(VF1, mink_rig_create_element(VF1, 0, 0), 10);
	mink_rig_allow_only(VF1, MINK_FLOW_TABLE_ESW_INGRESS_ACL, VF1->drv.id);
	pair = mink_rig_between(VF1, VF2, PATH(.timeout = 18));
	mink_rig_inject(A, "delay=1ms");
	mink_rig.migration_bytes = 1 << 20;
	expect_write(pair);
	expect(mink_rig.migration_bytes > 0);
}
