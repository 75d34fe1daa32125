// SPDX-License-Identifier: GPL-2.0-or-later
/* Sending Ethernet frames: checksums, segmentation and errors. */
#include "lib/objects.h"

#define BOTH_CHECKSUMS (MINK_WQE_ETH_L3_CSUM | MINK_WQE_ETH_L4_CSUM)
#define FIN 0x01
#define PSH 0x08
#define TCP_ACK 0x10
#define CWR 0x80

static uint32_t l4_offset(const struct mink_wire_inet *inet)
{
	return (inet->tci ? 18 : 14) + (inet->ipv6 ? 40 : 20);
}

/* The frame as a driver hands it over, with rubbish for checksums. */
static struct mink_drv_span unsummed(const struct mink_wire_inet *inet)
{
	struct mink_drv_span frame = mink_rig_frame_in(A, inet);
	uint8_t *l4 = bytes(A, frame) + l4_offset(inet);

	l4[inet->protocol == TCP ? 16 : 6] ^= 0x55;
	if (!inet->ipv6)
		l4[-10] ^= 0x55;
	return frame;
}

static void expect_on_wire(struct mink_drv_span wanted)
{
	const struct mink_rig_frame *frame = mink_rig_next_frame(A);

	expect(frame);
	expect_eq(frame->len, wanted.len < 60 ? 60 : wanted.len);
	expect_bytes(frame->data, bytes(A, wanted), frame->len);
}

UNIT_TEST(checksums_only_when_asked_for)
{
	static const uint32_t lengths[] = { 0, 1, 2, 3, 1400, 8001 };
	struct mink_rig_nic nic = mink_rig_nic(A);

	for (int kind = 0; kind < 2 * MINK_DRV_GIDS; kind++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, kind / 2);

		inet.protocol = kind % 2 ? TCP : UDP;
		for_each_row(len, lengths) {
			struct mink_drv_span frame;

			inet.payload = bytes(A, mink_rig_filled(A, *len));
			inet.len = *len;
			frame = unsummed(&inet);
			mink_rig_transmit(nic.sq, frame, 0, 0, 0);
			expect_on_wire(frame);
			mink_rig_transmit(nic.sq, frame, 18, BOTH_CHECKSUMS, 0);
			expect_on_wire(mink_rig_frame_in(A, &inet));
			expect_cqe(nic.sq.cq, REQ);
			expect_cqe(nic.sq.cq, REQ);
		}
	}
}

UNIT_TEST(udp_checksum_of_zero_is_sent_as_ones)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV6);
	struct mink_rig_nic nic = mink_rig_nic(A);
	uint8_t payload[2] = {};

	inet.payload = payload;
	inet.len = sizeof(payload);
	memcpy(payload, bytes(A, mink_rig_frame_in(A, &inet)) + l4_offset(&inet) + 6, 2);
	mink_rig_transmit(nic.sq, unsummed(&inet), 0, BOTH_CHECKSUMS, 0);
	expect_bytes(A->sent[0]->data + l4_offset(&inet) + 6, "\xff\xff", 2);
}

static void expect_segments(struct mink_wire_inet whole, uint16_t mss)
{
	struct mink_wire_inet segment = whole;

	for (uint32_t at = 0; at < whole.len; at += mss) {
		bool last = whole.len - at <= mss;

		segment.payload = whole.payload + at;
		segment.len = last ? whole.len - at : mss;
		segment.sequence = whole.sequence + at;
		segment.tcp_flags = TCP_ACK | (at ? 0 : CWR) | (last ? FIN | PSH : 0);
		expect_on_wire(mink_rig_frame_in(A, &segment));
		segment.id++;
	}
	expect_silence(A);
}

UNIT_TEST(lso_through_a_link_that_pauses)
{
	static const uint32_t lengths[] = { 1, 1448, 1449, 3 * 1448, 60001 };
	struct mink_rig_nic nic = mink_rig_nic(A);

	for (int kind = 0; kind < 2 * MINK_DRV_GIDS; kind++) {
		struct mink_wire_inet inet = mink_wire_between(1, 2, kind / 2);

		inet.protocol = kind % 2 ? TCP : UDP;
		inet.id = 0xfffe;
		inet.sequence = -2000;
		inet.tcp_flags = TCP_ACK | CWR | FIN | PSH;
		for_each_row(len, lengths) {
			struct mink_drv_span frame;

			inet.payload = bytes(A, mink_rig_filled(A, *len));
			inet.len = *len;
			frame = unsummed(&inet);
			A->credit = 2;
			mink_rig_transmit(nic.sq, frame, frame.len - *len, BOTH_CHECKSUMS, 1448);
			A->credit = 0;
			mink_rig_resume(A);
			expect_segments(inet, 1448);
			expect_cqe(nic.sq.cq, REQ);
			expect_no_cqe(nic.sq.cq);
		}
	}
	expect_eq(A->sent_in_pause, 0);
}

static void move(struct mink_rig_queue sq, enum mink_wq_state from, enum mink_wq_state to)
{
	mink_rig_prepare_move(sq, MINK_OP_MODIFY_SQ, from, to);
	mink_drv_run(&A->drv);
}

UNIT_TEST(bad_wqe_stops_the_queue_until_it_is_reset)
{
	struct mink_drv_span frame = mink_rig_filled(A, 20000);
	const struct {
		struct mink_drv_span frame;
		uint16_t mss;
		uint8_t syndrome;
	} rows[] = {
		{ part(frame, 0, 13), 0, MINK_SYNDROME_LOCAL_LENGTH_ERR },
		{ frame, 0, MINK_SYNDROME_LOCAL_LENGTH_ERR },
		{ with_key(part(frame, 0, 64), BAD_KEY), 0, MINK_SYNDROME_LOCAL_PROT_ERR },
		{ frame, 1000, MINK_SYNDROME_LOCAL_QP_OP_ERR },
	};
	struct mink_rig_queue sq = mink_rig_nic(A).sq;

	for_each_row(row, rows) {
		mink_rig_transmit(sq, row->frame, 0, 0, row->mss);
		mink_rig_transmit(sq, part(frame, 0, 64), 0, 0, 0);
		mink_rig_expect_cqe(HERE, sq.cq, MINK_CQE_REQ_ERR, row->syndrome);
		mink_rig_expect_cqe(HERE, sq.cq, MINK_CQE_REQ_ERR, MINK_SYNDROME_WR_FLUSH_ERR);
		expect_silence(A);

		move(sq, MINK_WQ_STATE_ERR, MINK_WQ_STATE_RST);
		move(sq, MINK_WQ_STATE_RST, MINK_WQ_STATE_RDY);
		sq.wq->counter = 0;
	}
	mink_rig_transmit(sq, part(frame, 0, 64), 0, 0, 0);
	expect_cqe(sq.cq, REQ);
}

UNIT_TEST(a_high_queue_number_skips_no_low_one)
{
	struct mink_rig_nic nic = mink_rig_nic(A);
	struct mink_rig_queue high = mink_rig_prepare_sq(&nic);

	mink_set(A->drv.in, MINK_IN_OP_MOD, MINK_EXT_OP_MOD_HIGH_NUMBER);
	mink_rig_open(high);
	expect(high.wq->number > 0x10000);
	expect_eq(mink_rig_open(mink_rig_prepare_rq(&nic)).wq->number, nic.rq.wq->number + 1);
}
