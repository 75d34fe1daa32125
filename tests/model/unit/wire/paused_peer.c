// SPDX-License-Identifier: GPL-2.0-or-later
/* A link that pauses one peer at a time. The paused one is mostly a third node, C. */
#include "lib/objects.h"

#define C 3
#define SHARED_WAIT (20 * MSEC)

static struct mink_drv node_c = { .id = C };
static const struct mink_drv_qp on_c = { &node_c, .number = 0x77 };

static struct mink_drv_qp *connect_to_c(struct mink_drv_path path)
{
	struct mink_drv_qp *qp = mink_drv_create_qp(QP(A, RC));

	mink_drv_connect(qp, &on_c, path);
	return qp;
}

UNIT_TEST(other_peers_do_not_notice)
{
	struct mink_rig_job out = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 40 * MTU);
	struct mink_drv_qp *stuck = connect_to_c(PATH());
	struct mink_rig_pair p = RC(.retries = 0);

	mink_pause_peer(A->card, C);
	mink_drv_post(stuck, WR(SEND));
	expect_silence(A);

	mink_rig_start(p, &out);
	expect_done(p, &out);
	mink_drv_post(p.b, WR(RDMA_READ));
	expect_sent(p.b);

	skip_frames(A);
	mink_resume_peer(A->card, C);
	expect_eq(expect_packet(A, SEND_ONLY, 0).dqpn, on_c.number);
}

UNIT_TEST(loss_to_another_peer_is_noticed_on_time)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC();

	mink_pause_peer(A->card, C);
	A->losses = 1;
	mink_rig_start(p, &job);
	mink_rig_wait(ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(qp_to_a_stopped_peer_runs_out_of_retries_on_time)
{
	for (int sent = 0; sent <= 1; sent++) {
		for (int retries = 0; retries <= 7; retries += 7) {
			struct mink_drv_qp *qp;

			mink_rig_restart();
			qp = connect_to_c(PATH(.retries = retries));
			if (sent)
				mink_drv_post(qp, WR(SEND));
			mink_pause_peer(A->card, C);
			mink_drv_post(qp, WR(SEND));

			mink_rig_wait((retries + 1) * ACK_TIMEOUT - 1);
			expect_no_cqe(qp->send_cq);
			mink_rig_wait(1);
			expect_eq(expect_send_error(qp, TRANSPORT_RETRY_EXC).index, 0);
			if (sent)
				expect_send_error(qp, WR_FLUSH);
			expect_counter(A, LOCAL_ACK_TIMEOUT_ERR, retries + 1);
			expect_eq(A->sent_count, sent);
		}
	}
}

/* The link gives up on a peer by resuming it, and then drops its frames. */
UNIT_TEST(retries_used_in_a_pause_stay_used)
{
	struct mink_drv_qp *qp = connect_to_c(PATH());

	mink_pause_peer(A->card, C);
	mink_drv_post(qp, WR(SEND));
	mink_rig_wait(5 * ACK_TIMEOUT);
	mink_resume_peer(A->card, C);
	mink_rig_wait(3 * ACK_TIMEOUT);
	expect_send_error(qp, TRANSPORT_RETRY_EXC);
}

static void move_and_pause_again(unsigned int peer)
{
	mink_resume_peer(A->card, peer);
	mink_pause_peer(A->card, peer);
}

UNIT_TEST(peer_that_is_slow_but_moves_costs_no_retry)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC(.retries = 1);

	mink_rig.latency = 10 * ACK_TIMEOUT;
	mink_rig_start(p, &job);
	mink_pause_peer(A->card, B->drv.id);
	for (int i = 0; i < 11; i++) {
		mink_rig_wait(ACK_TIMEOUT * 19 / 10);
		move_and_pause_again(B->drv.id);
	}
	expect_done(p, &job);
	expect_eq(A->sent_count, 1);
}

UNIT_TEST(request_that_leaves_late_has_a_whole_timeout)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
	struct mink_rig_pair p = RC(.retries = 0);

	mink_rig.latency = ACK_TIMEOUT * 4 / 10;
	mink_pause_peer(A->card, B->drv.id);
	mink_rig_start(p, &job);
	mink_rig_wait(ACK_TIMEOUT - USEC);
	mink_resume_peer(A->card, B->drv.id);
	mink_rig_wait(ACK_TIMEOUT);
	expect_done(p, &job);
}

UNIT_TEST(responses_wait_for_their_peer)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 3 * MTU);
	struct mink_rig_pair p = RC();

	mink_pause_peer(B->card, A->drv.id);
	mink_rig_start(p, &job);
	expect_silence(B);
	mink_resume_peer(B->card, A->drv.id);
	expect_done(p, &job);
}

static void expect_short_wait_for_two_frames(void)
{
	mink_rig_wait(SHARED_WAIT - 1);
	expect_eq(A->sent_count, 0);
	mink_rig_wait(1);
	expect_eq(A->sent_count, 2);
}

UNIT_TEST(datagrams_wait_only_briefly_for_a_stopped_peer)
{
	struct mink_rig_pair p = UD();

	mink_pause_peer(A->card, C);
	mink_drv_post(p.a, WR(SEND, .av = mink_drv_av(&on_c, 0)));
	mink_drv_post(p.a, WR(SEND, .av = mink_drv_av(p.b, 0)));
	expect_short_wait_for_two_frames();

	mink_drv_post(p.a, WR(SEND, .av = mink_drv_av(&on_c, 0)));
	expect_eq(A->sent_count, 3);

	/* Once the peer has moved, it is worth waiting for again. */
	move_and_pause_again(C);
	mink_drv_post(p.a, WR(SEND, .av = mink_drv_av(&on_c, 0)));
	expect_eq(A->sent_count, 3);
	mink_resume_peer(A->card, C);
	expect_eq(A->sent_count, 4);
}

UNIT_TEST(ethernet_frames_wait_only_briefly_for_a_stopped_peer)
{
	struct mink_rig_nic nic = mink_rig_nic(A);

	mink_pause_peer(A->card, C);
	for (uint8_t to = C; to >= B->drv.id; to--) {
		struct mink_wire_inet inet = mink_wire_between(1, to, MINK_DRV_IPV4);

		mink_rig_transmit(nic.sq, mink_rig_frame_in(A, &inet), 0, 0, 0);
	}
	expect_short_wait_for_two_frames();
}
