// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues: events, overrun, cleaning, and the extended interface. */
#include <endian.h>

#include "lib/selftest.h"

/*
 * Returns whether the CQ has raised an event, without relying on a delay. It causes a later event
 * on the same vector and waits for that. Events arrive in order, so one that has not come by then
 * was never raised.
 */
static bool was_notified(struct ibv_cq *cq)
{
	struct ibv_cq *later = mink_create_cq(4);
	PAIR(p, .recv_cq = later);

	MUST(ibv_req_notify_cq(later, 0));
	mink_deliver(p, 0, 1);
	if (!mink_notified(later, MINK_PATIENCE_SECONDS))
		mink_fail("an armed CQ raised no event");
	return mink_notified(cq, 0);
}

TEST(one_event_for_each_arming)
{
	struct ibv_cq *cq = mink_create_cq(16);
	PAIR(p, .recv_cq = cq);

	/* Run enough rounds for the 2-bit sequence number in the arming doorbell to wrap. */
	for (int round = 0; round < 6; round++) {
		mink_deliver(p, 0, 1);
		mink_expect_ok(cq, 0);
		ASSERT_EQ(0, ibv_req_notify_cq(cq, 0));
		EXPECT_FALSE(was_notified(cq));
		mink_deliver(p, 1, 3);
		EXPECT_TRUE(mink_notified(cq, MINK_PATIENCE_SECONDS));
		mink_expect_run(cq, 1, 3, IBV_WC_SUCCESS);
	}
}

TEST(solicited_only)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND,
		IBV_WR_SEND_WITH_IMM,
		IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	struct ibv_cq *cq = mink_create_cq(16);
	PAIR(p, .recv_cq = cq);

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct mink_wr wr = mink_wr(&p->req, opcodes[i], 0, 0, 5000);

		ASSERT_EQ(0, ibv_req_notify_cq(cq, 1));
		mink_recv(&p->resp, 0, 0, 5000);
		mink_recv(&p->resp, 1, 0, 5000);
		mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		EXPECT_FALSE(was_notified(cq));
		wr.flags |= IBV_SEND_SOLICITED;
		mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		EXPECT_TRUE(mink_notified(cq, MINK_PATIENCE_SECONDS));
		mink_expect_run(cq, 0, 2, IBV_WC_SUCCESS);
	}

	/* An error counts as solicited. */
	ASSERT_EQ(0, ibv_req_notify_cq(cq, 1));
	mink_recv(&p->resp, 0, 0, 0);
	ASSERT_EQ(0, mink_move_to(&p->resp, IBV_QPS_ERR));
	EXPECT_TRUE(mink_notified(cq, MINK_PATIENCE_SECONDS));
}

TEST(every_vector_interrupts)
{
	struct ibv_comp_channel *channel = MUST_GET(ibv_create_comp_channel(mink_context()));
	int vectors = mink_context()->num_comp_vectors;

	ASSERT_GT(vectors, 0);
	for (int vector = 0; vector < vectors; vector++) {
		struct ibv_cq *cq =
			MUST_GET(ibv_create_cq(mink_context(), 4, NULL, channel, vector));
		PAIR(p, .recv_cq = cq);

		ASSERT_EQ(0, ibv_req_notify_cq(cq, 0));
		mink_deliver(p, 0, 1);
		EXPECT_TRUE(mink_notified(cq, MINK_PATIENCE_SECONDS));
	}
	EXPECT_EQ(NULL, ibv_create_cq(mink_context(), 4, NULL, channel, vectors));
}

TABLE(moderation)
{
	uint16_t count;
	uint16_t microseconds;
	unsigned int completions;
};

ROW(moderation, by_count, 8, 4095, 8);
ROW(moderation, by_period, 1000, 4000, 1);

TEST_F(moderation, delays_but_delivers)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { .cq_count = variant->count, .cq_period = variant->microseconds },
	};
	struct ibv_cq *cq = mink_create_cq(16);
	PAIR(p, .recv_cq = cq);

	ASSERT_EQ(0, ibv_modify_cq(cq, &attr));
	for (int round = 0; round < 10; round++) {
		uint64_t began = mink_now_ns();

		ASSERT_EQ(0, ibv_req_notify_cq(cq, 0));
		mink_deliver(p, 0, variant->completions);
		ASSERT_TRUE(mink_notified(cq, MINK_PATIENCE_SECONDS));
		/*
		 * Check only a lower bound, which load on the host cannot break. Allow half of the
		 * period, because the guest's clock and the device's differ.
		 */
		if (variant->completions < variant->count) {
			EXPECT_GE(mink_now_ns() - began, variant->microseconds * 1000 / 2);
		}
		mink_expect_run(cq, 0, variant->completions, IBV_WC_SUCCESS);
	}
}

TABLE(overrun)
{
	int entries;
	bool by_receives;
};

ROW(overrun, sends_into_32, 32);
ROW(overrun, sends_into_1, 1);
ROW(overrun, receives_into_32, 32, true);

TEST_F(overrun, spares_other_queues)
{
	const unsigned int count = 96;
	struct ibv_cq *cq = mink_create_cq(variant->entries);
	PAIR(victim, .send_cq = variant->by_receives ? NULL : cq,
	     .recv_cq = variant->by_receives ? cq : NULL);
	PAIR(healthy);

	ASSERT_LT(cq->cqe + 1, count);
	for (unsigned int id = 0; id < count; id++) {
		mink_recv(&victim->resp, id, 0, 8);
		mink_recv(&healthy->resp, id, 0, 8);
		mink_send(&victim->req, IBV_WR_SEND, id, 0, 8);
		mink_send(&healthy->req, IBV_WR_SEND, id, 0, 8);
	}
	mink_await_event(IBV_EVENT_CQ_ERR, cq);
	mink_expect_run(healthy->req.send_cq, 0, count, IBV_WC_SUCCESS);
	mink_expect_run(healthy->resp.recv_cq, 0, count, IBV_WC_SUCCESS);
	/* What was in the queue has not been overwritten. */
	mink_expect_run(cq, 0, variant->entries, IBV_WC_SUCCESS);
}

TEST(overrun_is_fatal_to_the_qp)
{
	struct ibv_cq *cq = mink_create_cq(1);
	PAIR(p, .send_cq = cq);

	for (int id = 0; id < cq->cqe + 3; id++)
		mink_send(&p->req, IBV_WR_RDMA_WRITE, id, 0, 0);
	mink_await_event(IBV_EVENT_QP_FATAL, p->req.qp);
	mink_expect_state(&p->req, IBV_QPS_ERR);
}

TABLE(cleaning)
{
	bool destroy;
	bool srq;
};

ROW(cleaning, on_reset, false, false);
ROW(cleaning, on_destroy, true, false);
ROW(cleaning, on_reset_with_srq, false, true);
ROW(cleaning, on_destroy_with_srq, true, true);

/*
 * Each round starts further along the CQ's ring. If purging did not return WQEs to the SRQ, the SRQ
 * would run out.
 */
TEST_F(cleaning, takes_only_the_qps_entries)
{
	struct ibv_srq *srq = variant->srq ? mink_create_srq(15) : NULL;
	struct ibv_cq *cq = mink_create_cq(15);
	PAIR(stays, .recv_cq = cq, .srq = srq);

	for (int round = 0; round < 8; round++) {
		PAIR(goes, .recv_cq = cq, .srq = srq);

		for (int id = 0; id < 5; id++) {
			mink_deliver(goes, 100, (id + round) % 3);
			mink_deliver(stays, id, 1);
		}
		mink_deliver(goes, 100, 1);
		if (variant->destroy) {
			ASSERT_EQ(0, ibv_destroy_qp(goes->resp.qp));
			goes->resp.qp = NULL;
		} else {
			ASSERT_EQ(0, mink_move_to(&goes->resp, IBV_QPS_RESET));
		}
		mink_deliver(stays, 5, 1);
		mink_expect_run(cq, 0, 6, IBV_WC_SUCCESS);
		mink_expect_empty(cq);
	}
}

static struct ibv_cq_ex *create_extended(uint64_t fields)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = 16, .wc_flags = fields };

	return MUST_GET(ibv_create_cq_ex(mink_context(), &attr));
}

static void start_poll(struct ibv_cq_ex *cq)
{
	struct ibv_poll_cq_attr attr = {};
	int err;

	WAIT_UNTIL((err = ibv_start_poll(cq, &attr)) != ENOENT);
	MUST(err);
}

TEST(extended_fields)
{
	struct ibv_cq_ex *cq = create_extended(IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_IMM |
					       IBV_WC_EX_WITH_QP_NUM | IBV_WC_EX_WITH_SRC_QP);
	PAIR(p, .type = IBV_QPT_UD, .recv_cq = ibv_cq_ex_to_cq(cq));
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND_WITH_IMM, 0, 0, 77);

	wr.imm = 0x89abcdef;
	mink_recv(&p->resp, 5, 0, KIB);
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	start_poll(cq);
	EXPECT_EQ(5, cq->wr_id);
	EXPECT_EQ(IBV_WC_SUCCESS, cq->status);
	EXPECT_EQ(IBV_WC_RECV, ibv_wc_read_opcode(cq));
	EXPECT_EQ(MINK_GRH_SIZE + 77, ibv_wc_read_byte_len(cq));
	EXPECT_EQ(wr.imm, be32toh(ibv_wc_read_imm_data(cq)));
	EXPECT_EQ(p->resp.address.qpn, ibv_wc_read_qp_num(cq));
	EXPECT_EQ(p->req.address.qpn, ibv_wc_read_src_qp(cq));
	EXPECT_EQ(IBV_WC_GRH | IBV_WC_WITH_IMM,
		  ibv_wc_read_wc_flags(cq) & (IBV_WC_GRH | IBV_WC_WITH_IMM));
	EXPECT_EQ(ENOENT, ibv_next_poll(cq));
	ibv_end_poll(cq);
}

static uint64_t device_clock(void)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	MUST(ibv_query_rt_values_ex(mink_context(), &values));
	return values.raw_clock.tv_sec * 1000000000 + values.raw_clock.tv_nsec;
}

TEST(timestamps_lie_between_readings_of_the_clock)
{
	struct ibv_cq_ex *cq = create_extended(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP);
	PAIR(p, .recv_cq = ibv_cq_ex_to_cq(cq));

	for (uint64_t id = 0; id < 8; id++) {
		uint64_t before = device_clock();

		mink_deliver(p, id, 1);
		start_poll(cq);
		EXPECT_EQ(id, cq->wr_id);
		EXPECT_LT(before, ibv_wc_read_completion_ts(cq));
		EXPECT_GE(device_clock(), ibv_wc_read_completion_ts(cq));
		ibv_end_poll(cq);
	}
}

/*
 * The system's clock is read just outside and just inside two readings of the device's. That bounds
 * the device's interval from both sides, whatever the load on the host.
 */
TEST(clock_runs_at_its_stated_rate)
{
	uint64_t outer = mink_now_ns(), ticks = device_clock(), inner = mink_now_ns();
	struct ibv_device_attr_ex attr;
	uint64_t elapsed;

	ASSERT_EQ(0, ibv_query_device_ex(mink_context(), NULL, &attr));
	ASSERT_NE(0, attr.hca_core_clock);
	usleep(100000);
	inner = mink_now_ns() - inner;
	ticks = device_clock() - ticks;
	outer = mink_now_ns() - outer;
	elapsed = ticks * 1000000 / attr.hca_core_clock;
	EXPECT_GE(elapsed, inner * 9 / 10);
	EXPECT_LE(elapsed, outer * 11 / 10);
}

TEST_HARNESS_MAIN
