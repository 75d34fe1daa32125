// SPDX-License-Identifier: GPL-2.0-or-later
/* DC: its handshake, its sessions, and what one initiator's trouble does to a target. */
#include "lib/reports.h"
#include "lib/verbs.h"

static const struct mink_rig_frame *next_frame(struct mink_rig_node *node, uint8_t operation)
{
	const struct mink_rig_frame *frame = (settle(), mink_rig_next_frame(node));

	expect(frame);
	expect_eq(frame->packet.opcode, ON_DC | operation);
	return frame;
}

static void run(struct mink_rig_pair pair, uint8_t opcode, uint32_t len)
{
	struct mink_rig_job job = mink_rig_job(opcode, len);

	mink_rig_start(pair, &job);
	expect_done(pair, &job);
}

UNIT_TEST(handshake_comes_once_for_each_change_of_target)
{
	struct mink_rig_pair first = DC(.psn = 77), second = { first.a, mink_rig_dct(B, PATH()) };
	struct mink_wire_packet connect, accept, request;

	run(first, MINK_WQE_OP_SEND_IMM, 10);
	connect = next_frame(A, DC_CONNECT)->packet;
	accept = next_frame(B, DC_ACCEPT)->packet;
	request = next_frame(A, SEND_ONLY_IMM)->packet;
	expect_eq(connect.dc_key, MINK_DRV_DC_KEY);
	expect_eq(accept.psn, connect.psn);
	expect_eq(accept.dqpn, first.a->number);
	expect_eq(request.dqpn, first.b->number);
	expect_eq(request.sqpn, first.a->number);
	expect_eq(request.session, accept.session);
	expect_eq(request.first_psn, 77);

	run(first, MINK_WQE_OP_RDMA_READ, 3 * MTU);
	run(second, MINK_WQE_OP_ATOMIC_FA, 8);
	run(first, MINK_WQE_OP_RDMA_WRITE_IMM, 3 * MTU);
	expect_counter(B, RX_DCT_CONNECT, 3);
	mink_rig_wait(2 * SEC);
	run(first, MINK_WQE_OP_SEND, 0);
	expect_counter(B, RX_DCT_CONNECT, 4);
}

UNIT_TEST(lost_handshake_is_repeated)
{
	for (struct mink_rig_node *loser = A; loser <= B; loser++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_ATOMIC_FA, 8);
		struct mink_rig_pair pair = DC();

		loser->losses = 0x7f;
		mink_rig_start(pair, &job);
		mink_rig_wait(7 * ACK_TIMEOUT);
		expect_done(pair, &job);
	}
}

UNIT_TEST(packets_of_an_earlier_session_change_nothing)
{
	struct mink_rig_pair first = DC(), second = { first.a, mink_rig_dct(B, PATH()) };
	struct mink_rig_job add = mink_rig_job(MINK_WQE_OP_ATOMIC_FA, 8);
	const struct mink_rig_frame *old[2];

	mink_rig_start(first, &add);
	expect_done(first, &add);
	old[0] = next_frame(A, DC_CONNECT);
	old[1] = next_frame(A, FETCH_ADD);
	for (int i = 0; i < 3; i++) {
		for_each_row(frame, old)
			mink_rig_deliver(B, (*frame)->data, (*frame)->len);
		run(i == 1 ? second : first, MINK_WQE_OP_SEND, 100);
		expect_eq(word(B, add.on_b), add.before + add.wr.operand);
	}
}

UNIT_TEST(wrong_key_is_counted_and_never_answered)
{
	struct mink_rig_pair pair = DC(.retries = 2);
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(pair.b, 0));

	expect_status(mink_drv_on(&B->drv, MINK_OP_ARM_DCT_FOR_KEY_VIOLATION, pair.b->number), OK);
	wr.av.reserved0 = 1;
	mink_drv_post(pair.a, wr);
	mink_rig_wait(3 * ACK_TIMEOUT);
	expect_send_error(pair.a, TRANSPORT_RETRY_EXC);
	expect_silence(B);
	expect_queue_event(pair.b, DCT_KEY_VIOLATION);
	expect_no_event(B->drv.events);
	expect_status(mink_drv_on(&B->drv, MINK_OP_QUERY_DCT, pair.b->number), OK);
	expect_eq(mink_get(B->drv.out, DCTC(KEY_VIOLATIONS)), 3);
	expect_report(A, COMPLETION, "did not take a DC connection in 3 tries");
	expect_report(B, DROP, "that DCT has another");
}

UNIT_TEST(refused_request_ends_only_its_session)
{
	struct mink_rig_pair pair = DC(), other = { DC().a, pair.b };
	struct mink_rig_job bad = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);

	run(other, MINK_WQE_OP_SEND, 8);
	bad.wr.remote.key = BAD_KEY;
	mink_rig_start(pair, &bad);
	expect_send_error(pair.a, REMOTE_ACCESS);
	expect_eq(expect_report(B, REFUSAL, "names no region").qpn, pair.b->number);
	expect_no_event(B->drv.events);
	run(other, MINK_WQE_OP_SEND, 8);

	mink_drv_reset_qp(pair.a);
	mink_drv_connect(pair.a, pair.b, PATH());
	run(pair, MINK_WQE_OP_RDMA_WRITE, 8);
}

UNIT_TEST(receive_of_half_a_message_is_given_back)
{
	for (int drained = 0; drained <= 1; drained++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 2 * MTU);
		struct mink_rig_pair pair = DC();

		A->losses = 4;
		mink_rig_start(pair, &job);
		settle();
		mink_drv_reset_qp(pair.a);
		if (drained) {
			expect_status(mink_drv_on(&B->drv, MINK_OP_DRAIN_DCT, pair.b->number), OK);
			expect_queue_event(pair.b, DCT_DRAINED);
		} else {
			mink_drv_connect(pair.a, pair.b, PATH());
			run(pair, MINK_WQE_OP_RDMA_WRITE, 8);
		}
		expect_eq(expect_receive_error(pair.b, REMOTE_ABORTED).qpn, pair.b->number);
	}
}

UNIT_TEST(responders_go_with_their_dct)
{
	struct mink_rig_pair pair = DC(.retries = 0);
	uint64_t objects = stats(B)->objects;

	run(pair, MINK_WQE_OP_SEND, 8);
	expect_eq(stats(B)->objects, objects + 1);
	expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_DCT, pair.b->number), OK);
	expect_eq(stats(B)->objects, objects - 1);
	mink_drv_post(pair.a, WR(SEND, .av = mink_drv_av(pair.b, 0)));
	mink_rig_wait(ACK_TIMEOUT);
	expect_send_error(pair.a, TRANSPORT_RETRY_EXC);
	expect_report(B, DROP, "no such DCT");
}

UNIT_TEST(idle_responders_make_room_at_the_limit)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair pair = DC(.timeout = 21);
	uint64_t objects;

	mink_rig.no_capture = B->mute = true;
	for (uint32_t dci = 0; dci < 1 << 16; dci++)
		mink_rig_forge(pair.b, PACKET(ON_DC | DC_CONNECT, .sqpn = 1 << 20 | dci,
					      .dc_key = MINK_DRV_DC_KEY));
	settle();
	B->mute = false;
	objects = stats(B)->objects;
	mink_rig_start(pair, &job);
	mink_rig_wait(9 * SEC);
	expect_no_cqe(pair.a->send_cq);
	expect_report(B, DROP, "as many pairs");
	mink_rig_wait(9 * SEC);
	expect_done(pair, &job);
	expect_eq(stats(B)->objects, objects);
}
