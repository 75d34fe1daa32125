// SPDX-License-Identifier: GPL-2.0-or-later
/* RoCE frames that no correct peer sends. */
#include "lib/verbs.h"

/* Returns whether the SEND in `frame` arrived. It must have no other effect. */
static bool arrives(struct mink_rig_pair p, const uint8_t *frame, uint32_t len)
{
	bool arrived;

	mink_rig_deliver(B, frame, len);
	arrived = mink_drv_poll_cq(p.b->recv_cq, &(struct mink_cqe){});
	expect_silence(B);
	return arrived;
}

static uint32_t build_send(uint8_t *frame, struct mink_rig_pair p, enum mink_drv_gid gid,
			   uint32_t psn)
{
	return mink_wire_build_roce(frame, mink_wire_between(1, 2, gid),
				    PACKET(SEND_ONLY, .dqpn = p.b->number, .psn = psn, .len = 5));
}

/* Bytes that the ICRC leaves out or masks, and that no other check covers. */
static bool may_change(bool ipv6, uint32_t at)
{
	uint32_t udp = 14 + (ipv6 ? 40 : 20);

	if (ipv6 && ((at >= 14 && at < 18) || at == 14 + 7))
		return true;
	return (at >= 6 && at < 12) || at == udp + 6 || at == udp + 7 || at == udp + 8 + 4;
}

UNIT_TEST(every_damaged_byte_and_every_truncation)
{
	for (int gid = MINK_DRV_IPV4; gid <= MINK_DRV_IPV6; gid++) {
		struct mink_rig_pair p = RC(.gid = gid);
		uint8_t frame[128] = {};
		uint32_t len = build_send(frame, p, gid, 0), psn = 0;

		for (int i = 0; i < 32; i++)
			mink_drv_receive(&p.b->rq, mink_rig_blank(B, 8));
		for (uint32_t at = 0; at < len && mink_rig_note("byte", at); at++) {
			build_send(frame, p, gid, psn);
			expect(!arrives(p, frame, at));
			frame[at] ^= 2;
			expect_eq(arrives(p, frame, len), may_change(gid == MINK_DRV_IPV6, at));
			psn += may_change(gid == MINK_DRV_IPV6, at);
		}
		/* Ethernet may add padding. */
		expect(arrives(p, frame, build_send(frame, p, gid, psn) + 9));
	}
	expect(stats(B)->icrc_errors);
}

UNIT_TEST(packets_that_are_not_for_the_qp)
{
	struct mink_rig_pair p = RC();
	const uint32_t qpn = p.b->number;
	const struct {
		uint8_t from, to, gid;
		struct mink_wire_packet packet;
	} rows[] = {
		{ 3, 2, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = qpn } },
		{ 1, 3, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = qpn } },
		{ 1, 2, MINK_DRV_IPV6, { SEND_ONLY, .dqpn = qpn } },
		{ 1, 2, MINK_DRV_IPV4_VLAN, { SEND_ONLY, .dqpn = qpn } },
		{ 1, 2, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = qpn, .pkey = 0x8001 } },
		{ 1, 2, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = qpn, .version = 1 } },
		{ 1, 2, MINK_DRV_IPV4, { ON_UC | SEND_ONLY, .dqpn = qpn } },
		{ 1, 2, MINK_DRV_IPV4, { ON_UD | SEND_ONLY, .dqpn = qpn } },
		{ 3, 2, MINK_DRV_IPV4, { 0x81 /* a congestion notice */, .dqpn = qpn, .len = 16 } },
		{ 1, 2, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = 1 } },
		{ 1, 2, MINK_DRV_IPV4, { SEND_ONLY, .dqpn = 0xffffff } },
	};
	uint8_t frame[256];
	uint32_t len;

	mink_drv_receive(&p.b->rq, mink_rig_blank(B, 64));
	for_each_row(row, rows) {
		len = mink_wire_build_roce(frame, mink_wire_between(row->from, row->to, row->gid),
					   row->packet);
		expect(!arrives(p, frame, len));
	}

	/* An opcode whose headers are longer than the packet. */
	len = build_send(frame, p, MINK_DRV_IPV4, 0);
	frame[14 + 20 + 8] = FETCH_ADD;
	mink_wire_seal(frame, len);
	expect(!arrives(p, frame, len));

	expect_eq(stats(B)->dropped_frames, ARRAY_SIZE(rows) + 1);
	expect(arrives(p, frame, build_send(frame, p, MINK_DRV_IPV4, 0)));
}

/*
 * Sends `first`, unless it is empty, to begin a message. `bad` must then get a NAK, and write
 * nothing.
 */
static void expect_invalid(struct mink_wire_packet first, struct mink_wire_packet bad)
{
	struct mink_drv_span to = mink_rig_blank(B, 4 * MTU);
	struct mink_rig_pair p = RC();

	first.addr = bad.addr = to.addr;
	first.rkey = bad.rkey = to.key;
	bad.psn = first.len != 0;
	mink_drv_receive(&p.b->rq, to);
	if (first.len)
		mink_rig_forge(p.b, first);
	mink_rig_forge(p.b, bad);
	expect_ack(B, NAK_INVALID, bad.psn);
	expect_state(p.b, ERR);
	expect(mink_rig_is_blank(B, part(to, first.len, to.len - first.len)));
}

UNIT_TEST(invalid_requests)
{
	static const struct mink_wire_packet rows[][2] = {
		{ {}, { 0x15 } },
		{ {}, { 0x1f } },
		{ {}, { SEND_MIDDLE, .len = MTU } },
		{ {}, { SEND_LAST, .len = 8 } },
		{ {}, { WRITE_LAST, .len = 8 } },
		{ {}, { SEND_FIRST, .len = MTU - 4 } },
		{ {}, { SEND_ONLY, .len = MTU + 4 } },
		{ {}, { WRITE_ONLY, .length = 8, .len = 12 } },
		{ {}, { WRITE_ONLY, .length = 8, .len = 4 } },
		{ {}, { WRITE_FIRST, .length = MTU, .len = MTU } },
		{ {}, { READ_REQUEST, .length = 8, .len = 4 } },
		{ {}, { READ_REQUEST, .length = UINT32_MAX } },
		{ {}, { ATOMIC_WRITE_REQUEST, .length = 8, .len = 4 } },
		{ {}, { ATOMIC_WRITE_REQUEST, .length = 16, .len = 16 } },
		{ { SEND_FIRST, .len = MTU }, { SEND_FIRST, .len = MTU } },
		{ { SEND_FIRST, .len = MTU }, { SEND_ONLY, .len = 8 } },
		{ { SEND_FIRST, .len = MTU }, { SEND_MIDDLE, .len = MTU - 1 } },
		{ { SEND_FIRST, .len = MTU }, { WRITE_LAST, .len = 8 } },
		{ { SEND_FIRST, .len = MTU }, { FETCH_ADD } },
		{ { WRITE_FIRST, .length = MTU + 8, .len = MTU }, { SEND_LAST, .len = 8 } },
		{ { WRITE_FIRST, .length = MTU + 8, .len = MTU }, { WRITE_LAST, .len = 9 } },
		{ { WRITE_FIRST, .length = MTU + 8, .len = MTU }, { WRITE_MIDDLE, .len = MTU } },
	};

	for_each_row(row, rows)
		expect_invalid((*row)[0], (*row)[1]);
}

UNIT_TEST(last_packet_that_is_empty)
{
	expect_invalid(PACKET(SEND_FIRST, .len = MTU), PACKET(SEND_LAST));
	expect_invalid(PACKET(SEND_FIRST, .len = MTU), PACKET(SEND_LAST_IMM));
}

UNIT_TEST(duplicate_of_a_request_that_was_never_made)
{
	struct mink_drv_span secret = mink_rig_filled(B, 8 * MTU);
	struct mink_rig_pair p = RC(.psn = 2);

	mink_rig_forge(p.b, PACKET(FETCH_ADD, .addr = secret.addr, .rkey = secret.key));
	mink_rig_forge(p.b, PACKET(READ_REQUEST, .addr = secret.addr, .rkey = secret.key,
				   .length = 3 * MTU));
	mink_rig_forge(p.b,
		       PACKET(READ_REQUEST, .addr = secret.addr, .rkey = BAD_KEY, .length = 8));
	expect_silence(B);
	expect_state(p.b, RTS);
}

static void expect_bad_response(uint8_t opcode, uint32_t len, struct mink_wire_packet response)
{
	struct mink_rig_job job = mink_rig_job(opcode, len);
	struct mink_rig_pair p = RC();

	A->mute = true;
	mink_rig_start(p, &job);
	mink_rig_forge(p.a, response);
	expect_send_error(p.a, BAD_RESP);
	expect_eq(bytes(A, job.on_a)[job.on_a.len], 0);
}

UNIT_TEST(bad_responses)
{
	expect_bad_response(MINK_WQE_OP_SEND, 8, PACKET(RESPONSE_ONLY, .len = 8));
	expect_bad_response(MINK_WQE_OP_RDMA_WRITE, 8, PACKET(ATOMIC_ACKNOWLEDGE));
	expect_bad_response(MINK_WQE_OP_RDMA_READ, 8, PACKET(ATOMIC_ACKNOWLEDGE));
	expect_bad_response(MINK_WQE_OP_RDMA_READ, 8, PACKET(RESPONSE_ONLY, .len = 9));
	expect_bad_response(MINK_WQE_OP_RDMA_READ, 8, PACKET(RESPONSE_ONLY, .len = 7));
	expect_bad_response(MINK_WQE_OP_ATOMIC_FA, 8, PACKET(RESPONSE_ONLY, .len = 8));
}

UNIT_TEST(read_response_that_ends_in_the_wrong_place)
{
	expect_bad_response(MINK_WQE_OP_RDMA_READ, 2 * MTU, PACKET(RESPONSE_ONLY, .len = MTU));
	expect_bad_response(MINK_WQE_OP_RDMA_READ, MTU, PACKET(RESPONSE_FIRST, .len = MTU));
}

UNIT_TEST(responses_outside_the_window_are_ignored)
{
	static const uint32_t psns[] = { 99, 101, 100 + (1 << 23) };
	struct mink_rig_pair p = RC(.psn = 100);

	A->mute = true;
	mink_drv_post(p.a, WR(SEND));
	for_each_row(psn, psns) {
		mink_rig_forge(p.a, PACKET(ACKNOWLEDGE, .psn = *psn, .syndrome = ACK));
		mink_rig_forge(p.a, PACKET(ACKNOWLEDGE, .psn = *psn, .syndrome = NAK_ACCESS));
		mink_rig_forge(p.a, PACKET(RESPONSE_ONLY, .psn = *psn));
	}
	expect_no_cqe(p.a->send_cq);

	/* An ACK is an ACK whatever credit count it carries. */
	mink_rig_forge(p.a, PACKET(ACKNOWLEDGE, .psn = 100, .syndrome = 3));
	expect_sent(p.a);
}
