// SPDX-License-Identifier: GPL-2.0-or-later
/* The port: its state, its MTU and its link modes. */
#include "lib/objects.h"

#define FCS 4

static uint64_t read_register(struct mink_rig_node *node, enum mink_register id, unsigned int field)
{
	uint8_t *in = mink_drv_prepare_register(&node->drv, id, false);

	if (id == MINK_REG_PTYS)
		mink_set(in, REG(PTYS_PROTO_MASK), MINK_PTYS_PROTO_EN);
	mink_drv_run(&node->drv);
	return mink_get(node->drv.out, field);
}

UNIT_TEST(port_is_up_only_with_carrier_and_consent)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC();

	mink_set_carrier(A->card, false);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_DOWN);
	mink_rig_start(p, &job);
	mink_drv_set_port(&A->drv, MINK_PORT_DOWN);
	mink_set_carrier(A->card, true);
	expect_no_event(A->drv.events);
	expect_eq(read_register(A, MINK_REG_PAOS, REG(PAOS_OPER_STATUS)), MINK_PORT_DOWN);
	mink_rig_wait(ACK_TIMEOUT);
	expect_silence(A);

	mink_drv_set_port(&A->drv, MINK_PORT_UP);
	expect_eq(expect_event(A->drv.events, PORT_CHANGE).sub_type, MINK_PORT_CHANGE_ACTIVE);
	mink_rig_wait(ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(mtu_holds_in_both_directions)
{
	struct mink_drv_span frame = mink_rig_filled(A, MINK_DRV_PORT_MTU);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);
	uint32_t largest = MINK_DRV_PORT_MTU - FCS;

	for (int i = 0; i < 2; i++)
		mink_drv_receive(b.rq.wq, mink_rig_blank(B, frame.len));
	mink_rig_transmit(a.sq, part(frame, 0, largest + 1), 0, 0, 0);
	expect_silence(A);
	mink_rig_deliver(B, bytes(A, frame), largest + 1);
	mink_rig_transmit(a.sq, part(frame, 0, largest), 0, 0, 0);
	expect_eq(expect_cqe(b.rq.cq, RESP_SEND).bytes, largest);
}

UNIT_TEST(link_modes)
{
	static const struct {
		uint32_t speed, lanes, extended, legacy;
	} modes[] = { { 10, 1, 1 << 4, 1 << 12 },
		      { 100, 4, 1 << 9, 1 << 20 },
		      { 400, 8, 1 << 15 } };

	expect(!mink_link_mode_exists(100, 8));
	for_each_row(mode, modes) {
		expect(mink_link_mode_exists(mode->speed, mode->lanes));
		mink_rig_plug(A,
			      (struct mink_config){ .speed = mode->speed, .lanes = mode->lanes });
		mink_drv_enable(&A->drv);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_EXT_OPER)), 0);
		mink_drv_set_port(&A->drv, MINK_PORT_UP);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_EXT_OPER)), mode->extended);
		expect_eq(read_register(A, MINK_REG_PTYS, REG(PTYS_OPER)), mode->legacy);
	}
}

UNIT_TEST(qp_whose_gid_is_removed_falls_silent)
{
	struct mink_rig_pair p = RC(.retries = 0);

	mink_drv_prepare(&A->drv, MINK_OP_SET_ROCE_ADDRESS, MINK_SET_ROCE_ADDRESS_IN_BYTES);
	mink_drv_run(&A->drv);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	mink_drv_post(p.b, WR(RDMA_WRITE));
	mink_rig_wait(ACK_TIMEOUT);
	expect_silence(A);
	expect_send_error(p.a, TRANSPORT_RETRY_EXC);
	expect_send_error(p.b, TRANSPORT_RETRY_EXC);
}

UNIT_TEST(register_writes_that_the_port_cannot_honour)
{
	static const struct {
		enum mink_register id;
		unsigned int field;
		uint32_t value;
	} rows[] = {
		{ MINK_REG_PTYS, REG(PTYS_PROTO_MASK), 1 },
		{ MINK_REG_PTYS, REG(PTYS_PROTO_MASK), MINK_PTYS_PROTO_EN },
		{ MINK_REG_PAOS, REG(PAOS_ASE), 1 },
		{ MINK_REG_PMTU, REG(PMTU_ADMIN_MTU), 0xffff },
		{ MINK_REG_PPCNT, REG(PPCNT_GROUP), 0 },
	};

	for_each_row(row, rows) {
		mink_set(mink_drv_prepare_register(&A->drv, row->id, true), row->field, row->value);
		expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	}
	expect_eq(read_register(A, MINK_REG_PAOS, REG(PAOS_OPER_STATUS)), MINK_PORT_UP);
	expect_eq(read_register(A, MINK_REG_PMTU, REG(PMTU_OPER_MTU)), MINK_DRV_PORT_MTU);
}
