// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCEv1: a GRH in place of IP and UDP, for the GIDs that ask for it. */
#include "lib/objects.h"

#define GRH 40

static const uint8_t group_gid[16] = { 0xff, 0x0e, [10] = 0xff, 0xff, 233, 252, 0, 1 };
static const uint8_t group_mac[6] = { 0x33, 0x33, 233, 252, 0, 1 };

/* Puts RoCEv1 entries where the driver's paths look, and their RoCEv2 twins after them. */
static void use_v1(struct mink_rig_node *node)
{
	for (int gid = 0; gid < MINK_DRV_GIDS; gid++) {
		mink_wire_set_gid(&node->drv, gid, gid, true);
		mink_wire_set_gid(&node->drv, MINK_DRV_GIDS + gid, gid, false);
	}
}

static void both_use_v1(void)
{
	use_v1(A);
	use_v1(B);
}

static struct mink_wire_inet from_a(enum mink_drv_gid gid)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, gid);

	inet.v1 = true;
	return inet;
}

static void arrive(struct mink_wire_inet inet, struct mink_wire_packet packet)
{
	uint8_t frame[MINK_WIRE_MAX_FRAME];
	uint32_t len = mink_wire_build_roce(frame, inet, packet);

	mink_rig_deliver(B, frame, len);
}

static struct mink_wire_packet datagram(uint32_t dqpn)
{
	return PACKET(.opcode = ON_UD | SEND_ONLY, .dqpn = dqpn, .qkey = MINK_DRV_QKEY, .len = 8);
}

static void join_group(struct mink_drv_qp *qp)
{
	uint8_t *in = mink_drv_prepare(qp->drv, MINK_OP_ATTACH_TO_MCG, MINK_MCG_IN_BYTES);

	mink_set(in, MINK_IN_OBJECT, qp->number);
	memcpy(mink_at(in, MINK_MCG_IN_GID), group_gid, sizeof(group_gid));
	mink_drv_run(qp->drv);
}

static uint32_t offered_versions(struct mink_rig_node *node)
{
	uint8_t *in = mink_drv_prepare(&node->drv, MINK_OP_QUERY_HCA_CAP, MINK_IN_BYTES);

	mink_set(in, MINK_IN_OP_MOD, MINK_CAP_PAGE_ROCE << 1);
	mink_drv_run(&node->drv);
	return mink_get(node->drv.out, CAP(ROCE_CAP_VERSION));
}

UNIT_TEST(every_operation_on_every_kind_of_address)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_SEND, MINK_WQE_OP_RDMA_WRITE_IMM,
					   MINK_WQE_OP_RDMA_READ, MINK_WQE_OP_ATOMIC_FA };

	both_use_v1();
	for (int gid = 0; gid < MINK_DRV_GIDS; gid++) {
		struct mink_wire_inet inet = from_a(gid);
		struct mink_rig_pair p = RC(.gid = gid);
		uint32_t grh = inet.tci ? 18 : 14;
		uint8_t wanted[128];

		for_each_row(opcode, opcodes) {
			struct mink_rig_job job = mink_rig_job(*opcode, 2 * MTU + 1);

			mink_rig_start(p, &job);
			expect_done(p, &job);
		}
		mink_wire_build_roce(wanted, inet, PACKET());
		expect_bytes(A->sent[0]->data, wanted, grh);
		expect_bytes(A->sent[0]->data + grh + 8, wanted + grh + 8, 32);
		expect_bytes(B->sent[0]->data + 12, wanted + 12, grh - 12);
	}
}

UNIT_TEST(grh_has_the_whole_traffic_class)
{
	static const uint8_t wanted[] = { 0x6a, 0x51, 0x23, 0x45 };
	struct mink_rig_pair p;
	uint8_t *in;

	both_use_v1();
	p = UC();
	mink_drv_reset_qp(p.a);
	mink_drv_prepare_transition(p.a, MINK_OP_RST2INIT_QP, p.b, PATH());
	mink_drv_run(&A->drv);
	in = mink_drv_prepare_transition(p.a, MINK_OP_INIT2RTR_QP, p.b, PATH());
	mink_set(in, QPC(PATH) + MINK_PATH_TCLASS, 0xa5);
	mink_set(in, QPC(PATH) + MINK_PATH_FLOW_LABEL, 0x12345);
	mink_drv_run(&A->drv);
	mink_drv_prepare_transition(p.a, MINK_OP_RTR2RTS_QP, p.b, PATH());
	mink_drv_run(&A->drv);
	mink_drv_post(p.a, WR(RDMA_WRITE));
	expect_bytes(expect_frame(A, ON_UC | WRITE_ONLY, 0)->data + 14, wanted, sizeof(wanted));
}

UNIT_TEST(datagram_comes_with_its_grh)
{
	both_use_v1();
	for (int gid = 0; gid < MINK_DRV_GIDS; gid++) {
		struct mink_drv_span from = mink_rig_filled(A, 3), to = mink_rig_blank(B, GRH + 3);
		struct mink_rig_pair p = UD();

		mink_drv_receive(&p.b->rq, to);
		mink_drv_post(p.a, WR(SEND, .local = { from }, .av = mink_drv_av(p.b, gid)));
		expect_eq(expect_received(p.b).source,
			  p.a->number | MINK_CQE_SRC_GRH | MINK_CQE_SRC_ROCE_V1);
		expect_bytes(bytes(B, to), A->sent[0]->data + (from_a(gid).tci ? 18 : 14), GRH);
		expect_same(from, part(to, GRH, 3));
	}
}

UNIT_TEST(loopback_stays_off_the_wire)
{
	struct mink_rig_pair p;

	use_v1(A);
	p = mink_rig_join(mink_drv_create_qp(QP(A, RC)), mink_drv_create_qp(QP(A, RC)), PATH());
	mink_drv_post(p.a, WR(RDMA_WRITE));
	expect_sent(p.a);
	expect_eq(A->looped_back, 2);
	expect_silence(A);
}

UNIT_TEST(connected_qp_takes_only_its_own_version)
{
	for (int v1 = 0; v1 <= 1; v1++) {
		struct mink_wire_inet inet = from_a(MINK_DRV_IPV6);
		struct mink_rig_pair p;

		mink_wire_set_gid(&B->drv, MINK_DRV_IPV6, MINK_DRV_IPV6, v1);
		mink_wire_set_gid(&B->drv, MINK_DRV_GIDS, MINK_DRV_IPV6, !v1);
		p = UC(.gid = MINK_DRV_IPV6);
		mink_drv_receive(&p.b->rq, mink_rig_blank(B, 8));
		inet.v1 = !v1;
		arrive(inet, PACKET(.opcode = ON_UC | SEND_ONLY, .dqpn = p.b->number));
		expect_no_cqe(p.b->recv_cq);
		inet.v1 = v1;
		arrive(inet, PACKET(.opcode = ON_UC | SEND_ONLY, .dqpn = p.b->number));
		expect_received(p.b);
	}
}

UNIT_TEST(frame_for_no_v1_gid_is_plain_ethernet)
{
	struct mink_wire_inet inet = from_a(MINK_DRV_IPV6), to_group = inet;
	struct mink_rig_nic nic = mink_rig_nic(B);
	struct mink_drv_qp *qp = UD().b;

	memcpy(to_group.dmac, group_mac, sizeof(group_mac));
	memcpy(to_group.destination, group_gid, sizeof(group_gid));
	join_group(qp);
	for (int i = 0; i < 4; i++) {
		mink_drv_receive(&qp->rq, mink_rig_blank(B, 128));
		mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
	}
	arrive(inet, datagram(qp->number));
	arrive(to_group, datagram(0xffffff));
	for (int i = 0; i < 2; i++)
		expect_eq(expect_cqe(nic.rq.cq, RESP_SEND).cqe.headers, 0);
	expect_no_cqe(qp->recv_cq);

	use_v1(B);
	arrive(inet, datagram(qp->number));
	arrive(to_group, datagram(0xffffff));
	expect_received(qp);
	expect_received(qp);
	expect_no_cqe(nic.rq.cq);

	inet.destination[15]++;
	arrive(inet, datagram(qp->number));
	expect_cqe(nic.rq.cq, RESP_SEND);
	expect_no_cqe(qp->recv_cq);
}

UNIT_TEST(only_what_routers_may_change_escapes_the_icrc)
{
	uint8_t good[MINK_WIRE_MAX_FRAME], frame[MINK_WIRE_MAX_FRAME];
	struct mink_drv_qp *qp = UD().b;
	uint32_t len = mink_wire_build_roce(good, from_a(0), datagram(qp->number));

	use_v1(B);
	mink_drv_receive(&qp->rq, mink_rig_blank(B, 128));
	for (uint32_t cut = 1; cut < len; cut++)
		mink_rig_deliver(B, good, cut);
	expect_no_cqe(qp->recv_cq);

	for (uint32_t at = 14; at < len && mink_rig_note("at", at); at++) {
		memcpy(frame, good, len);
		frame[at] ^= 1;
		/* Ethernet may pad a frame, so its GRH says where it ends. */
		mink_rig_deliver(B, frame, len + at % 3);
		if (at < 14 + 4 || at == 14 + 7 || at == 14 + GRH + 4) {
			expect_eq(expect_received(qp).bytes, GRH + 8);
			mink_drv_receive(&qp->rq, mink_rig_blank(B, 128));
		}
		expect_no_cqe(qp->recv_cq);
	}
}

UNIT_TEST(fault_rules_apply)
{
	static const char *const rules[] = {
		"drop,count=1",
		"corrupt,count=1",
		"duplicate",
		"reorder",
		"delay=10us",
		"drop,count=1,peer=192.0.2.2",
		"drop,count=1,direction=receive,peer=192.0.2.2",
	};

	both_use_v1();
	for_each_row(rule, rules) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 3 * MTU);
		uint64_t before = stats(A)->injected_faults;
		struct mink_rig_pair p = RC();

		mink_rig.no_capture = true;
		mink_rig_inject(A, "clear; %s", *rule);
		mink_rig_start(p, &job);
		mink_rig_migrate(A);
		mink_rig_wait(2 * ACK_TIMEOUT);
		expect_done(p, &job);
		expect(stats(A)->injected_faults > before);
	}
	expect_eq(stats(B)->icrc_errors, 1);
}

UNIT_TEST(property_turns_it_off)
{
	struct mink_config config = MINK_RIG_CONFIG;
	struct mink_drv_qp *qp;

	config.roce_v1 = false;
	mink_rig_plug(B, config);
	mink_drv_start(&B->drv);
	expect_eq(offered_versions(A), MINK_ROCE_HAS_V1 | MINK_ROCE_HAS_V2);
	expect_eq(offered_versions(B), MINK_ROCE_HAS_V2);

	use_v1(B);
	qp = UD().b;
	mink_drv_receive(&qp->rq, mink_rig_blank(B, 128));
	arrive(from_a(0), datagram(qp->number));
	expect_no_cqe(qp->recv_cq);
	arrive(mink_wire_between(1, 2, 0), datagram(qp->number));
	expect_received(qp);
}
