// SPDX-License-Identifier: GPL-2.0-or-later
/* UD, QP1 and multicast. */
#include "lib/verbs.h"

#define GRH 40

static struct mink_drv_span offer(struct mink_drv_qp *qp, uint32_t len)
{
	struct mink_drv_span to = mink_rig_blank(node_of(qp->drv), GRH + len);

	mink_drv_receive(&qp->rq, to);
	return to;
}

UNIT_TEST(datagram_and_its_header_on_every_kind_of_address)
{
	static const uint32_t lengths[] = { 0, 3, MTU };

	for (int gid = 0; gid < MINK_DRV_GIDS; gid++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, gid);
		uint32_t ip_len = inet.ipv6 ? 40 : 20;
		struct mink_rig_pair p = UD();

		for_each_row(len, lengths) {
			struct mink_drv_span from = mink_rig_filled(A, *len), to = offer(p.b, *len);
			const struct mink_rig_frame *frame;
			struct mink_rig_wc wc;

			mink_drv_post(p.a, WR(SEND_IMM, .imm = 77, .local = { from },
					      .av = mink_drv_av(p.b, gid)));
			expect_sent(p.a);
			frame = expect_frame(A, ON_UD | SEND_ONLY_IMM, len - lengths);
			expect(!frame->packet.ack_request && frame->packet.qkey == MINK_DRV_QKEY);

			wc = expect_cqe(p.b->recv_cq, RESP_SEND_IMM);
			expect(wc.bytes == GRH + *len && wc.imm == 77);
			expect_eq(wc.source,
				  p.a->number | MINK_CQE_SRC_GRH |
					  (inet.ipv6 ? MINK_CQE_SRC_IPV6 : MINK_CQE_SRC_IPV4));
			expect_eq(__be16_to_cpu(wc.cqe.vlan), inet.tci);
			expect_bytes(bytes(B, to) + GRH - ip_len,
				     frame->data + (inet.tci ? 18 : 14), ip_len);
			expect_same(from, part(to, GRH, *len));
		}
	}
	expect_silence(B);
}

UNIT_TEST(q_keys)
{
	struct mink_rig_pair p = UD();
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, 0));

	offer(p.b, 0);
	wr.av.qkey = __cpu_to_be32(MINK_DRV_QKEY + 1);
	mink_drv_post(p.a, wr);
	expect_no_cqe(p.b->recv_cq);
	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_NIC_VPORT_CONTEXT, 0), OK);
	expect_eq(mink_get(B->drv.out,
			   MINK_QUERY_VPORT_OUT_CONTEXT + MINK_VPORT_QKEY_VIOLATION_COUNTER),
		  1);

	/* A Q_Key with its high bit set stands for the sending QP's own Q_Key. */
	wr.av.qkey = __cpu_to_be32(0x80000000);
	mink_drv_post(p.a, wr);
	expect_received(p.b);
}

UNIT_TEST(no_receive_a_small_one_and_a_long_message)
{
	struct mink_rig_pair p = UD();
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, 0), .unsignaled = true,
				   .local = { mink_rig_filled(A, 9) });
	struct mink_drv_span to;

	mink_drv_post(p.a, wr);
	expect_counter(B, OUT_OF_BUFFER, 1);
	to = offer(p.b, 8);
	expect_no_cqe(p.b->recv_cq);
	mink_drv_post(p.a, wr);
	expect_receive_error(p.b, LOCAL_LENGTH);
	expect_eq(bytes(B, to)[to.len], 0);

	wr.local[0] = mink_rig_filled(A, MTU + 1);
	mink_drv_post(p.a, wr);
	expect_send_error(p.a, LOCAL_LENGTH);
	expect_silence(B);
}

UNIT_TEST(qp1_is_number_one_on_the_wire)
{
	struct mink_rig_pair p = mink_rig_connect(MINK_QP_ST_QP1, PATH());
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(p.b, 0));
	struct mink_rig_wc wc;

	offer(p.b, 0);
	wr.av.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | 1);
	mink_drv_post(p.a, wr);
	wc = expect_received(p.b);
	expect(wc.qpn == p.b->number && (wc.source & 0xffffff) == 1 && wc.imm == 0xffff);

	mink_drv_prepare_qp(QP(B, QP1));
	expect_status(mink_drv_try(&B->drv), RESOURCE_BUSY);
	mink_drv_post(p.a, wr);
	expect_counter(B, OUT_OF_BUFFER, 1);
}

static const struct group {
	enum mink_drv_gid source;
	uint8_t gid[16], mac[6];
} groups[] = {
	{ MINK_DRV_IPV4, { [10] = 0xff, 0xff, 233, 252, 0, 1 }, { 1, 0, 0x5e, 0x7c, 0, 1 } },
	{ MINK_DRV_IPV6, { 0xff, 0x0e, [10] = 0x0d, 0xb8, [15] = 1 }, { 0x33, 0x33, 0, 0, 0, 1 } },
};

static int membership(struct mink_drv_qp *qp, uint16_t opcode, const struct group *group)
{
	uint8_t *in = mink_drv_prepare(qp->drv, opcode, MINK_MCG_IN_BYTES);

	mink_set(in, MINK_IN_OBJECT, qp->number);
	memcpy(mink_at(in, MINK_MCG_IN_GID), group->gid, sizeof(group->gid));
	return mink_drv_try(qp->drv);
}

static void send_to_group(struct mink_drv_qp *qp, const struct group *group)
{
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(qp, group->source));

	wr.av.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | 0xffffff);
	memcpy(wr.av.rgid, group->gid, sizeof(group->gid));
	memcpy(wr.av.rmac, group->mac, sizeof(group->mac));
	mink_drv_post(qp, wr);
	expect_sent(qp);
}

UNIT_TEST(multicast_reaches_each_member_once)
{
	for_each_row(group, groups) {
		struct mink_rig_pair one = UD(), two = UD(), outside = UD();
		struct mink_drv_qp *members[] = { one.a, one.b, two.a, two.b };

		offer(outside.b, 0);
		for (int again = 0; again <= 1; again++) {
			for_each_row(qp, members) {
				offer(*qp, 0);
				expect_status(membership(*qp, MINK_OP_ATTACH_TO_MCG, group), OK);
			}
		}
		send_to_group(one.a, group);
		for_each_row(qp, members) {
			expect_received(*qp);
			expect_no_cqe((*qp)->recv_cq);
		}

		expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_QP, one.b->number),
			      BAD_RESOURCE_STATE);
		expect_status(membership(one.b, MINK_OP_DETACH_FROM_MCG, group), OK);
		expect_status(membership(one.b, MINK_OP_DETACH_FROM_MCG, group), BAD_RESOURCE);
		send_to_group(one.a, group);
		expect_received(two.b);
		expect_no_cqe(one.b->recv_cq);
		expect_no_cqe(outside.b->recv_cq);
		expect_status(membership(two.b, MINK_OP_DETACH_FROM_MCG, group), OK);
	}
}

UNIT_TEST(sender_can_block_its_own_multicast)
{
	struct mink_drv_qp *other = UD().a, *qp = mink_drv_prepare_qp(QP(A, UD));

	mink_set(A->drv.in, QPC(BLOCK_LB_MC), 1);
	mink_drv_connect(mink_drv_finish_qp(qp), other, PATH());
	expect_status(membership(qp, MINK_OP_ATTACH_TO_MCG, groups), OK);
	expect_status(membership(other, MINK_OP_ATTACH_TO_MCG, groups), OK);
	offer(qp, 0);
	offer(other, 0);
	send_to_group(qp, groups);
	expect_received(other);
	expect_no_cqe(qp->recv_cq);
}

UNIT_TEST(who_may_join_a_group)
{
	uint32_t limit;

	expect_status(membership(RC().a, MINK_OP_ATTACH_TO_MCG, groups), BAD_PARAM);
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_HCA_CAP, 0), OK);
	limit = mink_get(A->drv.out, CAP(CAP_MAX_QP_MCG));
	for (uint32_t i = 0; i <= limit; i++)
		expect_eq(membership(mink_drv_create_qp(QP(A, UD)), MINK_OP_ATTACH_TO_MCG, groups),
			  i < limit ? MINK_STATUS_OK : MINK_STATUS_LIMIT_EXCEEDED);
}
