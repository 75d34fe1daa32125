// SPDX-License-Identifier: GPL-2.0-or-later
/* Receiving Ethernet frames. */
#include "lib/objects.h"

#define ALL_OK (MINK_CQE_L2_OK | MINK_CQE_L3_OK | MINK_CQE_L4_OK)

static struct mink_rig_wc receive(struct mink_rig_queue rq, struct mink_drv_span frame,
				  struct mink_drv_span to)
{
	mink_drv_receive(rq.wq, to);
	mink_rig_deliver(B, bytes(A, frame), frame.len);
	return expect_cqe(rq.cq, RESP_SEND);
}

UNIT_TEST(headers_and_checksums_are_reported)
{
	static const struct {
		uint8_t protocol, tcp_flags, len, header;
	} rows[] = {
		{ UDP, 0, 33, MINK_CQE_HDR_UDP },
		{ TCP, 0x02, 0, MINK_CQE_HDR_TCP },
		{ TCP, 0x10, 0, MINK_CQE_HDR_TCP_ACK },
		{ TCP, 0x10, 7, MINK_CQE_HDR_TCP_ACK_DATA },
	};
	struct mink_drv_span to = mink_rig_blank(B, 256);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;

	for (int gid = MINK_DRV_IPV4; gid <= MINK_DRV_IPV6; gid++) {
		for_each_row(row, rows) {
			struct mink_wire_inet inet = mink_wire_between(1, 2, gid);
			struct mink_drv_span frame;
			struct mink_rig_wc wc;

			inet.protocol = row->protocol;
			inet.tcp_flags = row->tcp_flags;
			inet.payload = bytes(A, mink_rig_filled(A, row->len));
			inet.len = row->len;
			frame = mink_rig_frame_in(A, &inet);
			bytes(A, frame)[frame.len] = 0x99;

			wc = receive(rq, part(frame, 0, frame.len + 1), to);
			expect_eq(wc.bytes, frame.len + 1);
			expect_same(frame, to);
			expect_eq(wc.cqe.checks, ALL_OK);
			expect_eq(wc.cqe.headers, row->header | (inet.ipv6 ? MINK_CQE_HDR_IPV6 :
									     MINK_CQE_HDR_IPV4));
			expect_eq(__be16_to_cpu(wc.cqe.checksum),
				  mink_wire_sum(bytes(A, frame) + 14, frame.len - 14, 0));

			bytes(A, frame)[frame.len - 1] ^= 1;
			expect_eq(receive(rq, frame, to).cqe.checks, ALL_OK & ~MINK_CQE_L4_OK);
		}
	}
}

UNIT_TEST(doubtful_ip_packets_are_not_vouched_for)
{
	static const struct {
		int at;
		uint8_t flip, checks;
	} rows[] = {
		{ 13, 0x06, MINK_CQE_L2_OK }, /* ARP */
		{ 14, 0x01, MINK_CQE_L2_OK }, /* a header of 16 bytes */
		{ 14 + 8, 0x01, MINK_CQE_L2_OK | MINK_CQE_L4_OK }, /* the TTL */
		{ 14 + 6, 0x20, MINK_CQE_L2_OK }, /* the fragment bits */
	};
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;

	for_each_row(row, rows) {
		struct mink_drv_span frame = mink_rig_frame_in(A, &inet);

		bytes(A, frame)[row->at] ^= row->flip;
		expect_eq(receive(rq, frame, mink_rig_blank(B, 64)).cqe.checks, row->checks);
	}
}

UNIT_TEST(vlan_tag_is_stripped_unless_disabled)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_drv_span plain = mink_rig_frame_in(A, &inet), tagged,
			     to = mink_rig_blank(B, 64);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;
	struct mink_rig_wc wc;
	uint8_t *in;

	inet.tci = 0xa123;
	tagged = mink_rig_frame_in(A, &inet);
	wc = receive(rq, tagged, to);
	expect(wc.cqe.headers & MINK_CQE_HDR_VLAN && __be16_to_cpu(wc.cqe.vlan) == 0xa123);
	expect_eq(wc.bytes, plain.len);
	expect_same(plain, to);

	in = mink_rig_prepare_move(rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY);
	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_RQ_VSD);
	mink_set(in, WQ_CONTEXT(RQC_VSD), 1);
	mink_drv_run(&B->drv);
	wc = receive(rq, tagged, to);
	expect(!(wc.cqe.headers & MINK_CQE_HDR_VLAN));
	expect_eq(wc.bytes, tagged.len);
	expect_same(tagged, to);
}

UNIT_TEST(no_buffer_and_a_short_one)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_drv_span to = mink_rig_blank(B, 30);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;

	mink_rig_arrive(B, &inet);
	expect_counter(B, OUT_OF_BUFFER, 1);
	mink_drv_receive(rq.wq, to);
	mink_drv_receive(rq.wq, mink_rig_blank(B, 64));
	mink_rig_arrive(B, &inet);
	mink_rig_arrive(B, &inet);
	mink_rig_expect_cqe(HERE, rq.cq, MINK_CQE_RESP_ERR, MINK_SYNDROME_LOCAL_LENGTH_ERR);
	expect_cqe(rq.cq, RESP_SEND);
	expect_eq(bytes(B, to)[to.len], 0);
}

UNIT_TEST(own_frames_come_back_only_when_admitted)
{
	struct mink_wire_inet inet = mink_wire_between(1, 1, MINK_DRV_IPV4);
	struct mink_rig_nic nic = mink_rig_nic(A);
	struct mink_drv_span frame = mink_rig_frame_in(A, &inet);
	uint8_t *in;

	mink_drv_receive(nic.rq.wq, mink_rig_blank(A, 64));
	mink_rig_transmit(nic.sq, frame, 0, 0, 0);
	expect_no_cqe(nic.rq.cq);

	in = mink_drv_prepare(&A->drv, MINK_OP_MODIFY_TIR, 0x110);
	mink_set(in, MINK_IN_OBJECT, nic.tir);
	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_TIR_SELF_LB);
	mink_set(in, WQ_CONTEXT(TIRC_SELF_LB_BLOCK), MINK_SELF_LB_BLOCK_UNICAST);
	mink_drv_run(&A->drv);
	mink_rig_transmit(nic.sq, frame, 0, 0, 0);
	expect_cqe(nic.rq.cq, RESP_SEND);
	expect_silence(A);
}

UNIT_TEST(cq_overrun_stops_either_kind_of_queue)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_drv_span frame = mink_rig_frame_in(A, &inet), to = mink_rig_blank(B, 64);
	struct mink_rig_nic a = mink_rig_nic(A), b = mink_rig_nic(B);

	for (uint32_t i = 0; i < mink_ring_size(a.sq.cq->log_size) + 5; i++) {
		mink_drv_receive(b.rq.wq, to);
		mink_rig_transmit(a.sq, frame, 0, 0, 0);
		settle();
	}
	for (int sends = 0; sends <= 1; sends++) {
		struct mink_drv_ring *wq = sends ? a.sq.wq : b.rq.wq;
		struct mink_eqe eqe;

		expect_event(wq->drv->events, CQ_ERROR);
		eqe = expect_event(wq->drv->events, WQ_CATAS_ERROR);
		expect_eq(eqe.queue.type, sends ? MINK_QUEUE_TYPE_SQ : MINK_QUEUE_TYPE_RQ);
		expect_eq(__be32_to_cpu(eqe.queue.number), wq->number);
		expect_no_event(wq->drv->events);
		expect_status(mink_drv_on(wq->drv, sends ? MINK_OP_QUERY_SQ : MINK_OP_QUERY_RQ,
					  wq->number),
			      OK);
		expect_eq(mink_get(wq->drv->out, WQ_CONTEXT(SQC_STATE)), MINK_WQ_STATE_ERR);
	}
}

UNIT_TEST(queue_in_reset_takes_nothing_and_starts_again)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	struct mink_drv_span frame = mink_rig_frame_in(A, &inet), to = mink_rig_blank(B, 64);
	struct mink_rig_queue rq = mink_rig_nic(B).rq;

	receive(rq, frame, to);
	mink_drv_receive(rq.wq, to);
	mink_rig_prepare_move(rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RST);
	mink_drv_run(&B->drv);
	mink_rig_arrive(B, &inet);
	expect_no_cqe(rq.cq);

	mink_rig_prepare_move(rq, MINK_OP_MODIFY_RQ, MINK_WQ_STATE_RST, MINK_WQ_STATE_RDY);
	mink_drv_run(&B->drv);
	rq.wq->counter = 0;
	expect_eq(receive(rq, frame, to).index, 0);
}
