// SPDX-License-Identifier: GPL-2.0-or-later
/* Shared receive queues. */
#include "lib/selftest.h"

static uint32_t limit_of(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	MUST(ibv_query_srq(srq, &attr));
	return attr.srq_limit;
}

TABLE(srq)
{
	enum ibv_qp_type type;
};

ROW(srq, rc, IBV_QPT_RC);
ROW(srq, ud, IBV_QPT_UD);
ROW(srq, xrc, IBV_QPT_XRC_SEND);

/* An XRC pair creates its own SRQ. */
#define SRQ_PAIR(name)                    \
	PAIR(name, .type = variant->type, \
	     .srq = variant->type == IBV_QPT_XRC_SEND ? NULL : mink_create_srq(128))

static void take_one(struct mink_pair *p, uint64_t id)
{
	mink_send(&p->req, IBV_WR_SEND, id, 0, 0);
	mink_expect_ok(p->req.send_cq, id);
	mink_expect_ok(p->resp.recv_cq, id);
}

TEST_F(srq, carries_checked_traffic)
{
	const struct mink_traffic traffic = { .operations = 600, .max_length = 6000 };
	SRQ_PAIR(p);

	mink_run_traffic(&p, 1, &traffic);
}

TEST_F(srq, limit_fires_once)
{
	struct ibv_srq_attr attr = { .srq_limit = 4 };
	SRQ_PAIR(p);

	for (int round = 0; round < 2; round++) {
		for (int id = 0; id < 8; id++)
			mink_recv(&p->resp, id, 0, KIB);
		ASSERT_EQ(0, ibv_modify_srq(p->resp.srq, &attr, IBV_SRQ_LIMIT));
		for (int id = 0; id < 4; id++)
			take_one(p, id);
		EXPECT_EQ(4, limit_of(p->resp.srq));
		EXPECT_FALSE(mink_event_pending());

		take_one(p, 4);
		mink_expect_event(IBV_EVENT_SRQ_LIMIT_REACHED, p->resp.srq);
		for (int id = 5; id < 8; id++)
			take_one(p, id);
		EXPECT_EQ(0, limit_of(p->resp.srq));
		EXPECT_FALSE(mink_event_pending());
	}
}

TEST_F(srq, refused_changes_leave_it_working)
{
	uint32_t too_many = mink_device_attr().max_srq_wr + 1;
	struct ibv_srq_attr attr = { .max_wr = too_many, .srq_limit = too_many };
	SRQ_PAIR(p);

	mink_recv(&p->resp, 0, 0, KIB);
	for (int i = 0; i < 2; i++) {
		EXPECT_NE(0, ibv_modify_srq(p->resp.srq, &attr, IBV_SRQ_MAX_WR));
		EXPECT_NE(0, ibv_modify_srq(p->resp.srq, &attr, IBV_SRQ_LIMIT));
	}
	take_one(p, 0);
	mink_note_unspecified(&p->resp, 0, MINK_GRH_SIZE);
	mink_exercise(p);
}

TEST(full_queue)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = 10, .max_sge = 1 } };
	PAIR(p, .srq = MUST_GET(ibv_create_srq(mink_pd(), &attr)));

	ASSERT_GE(attr.attr.max_wr, 10);
	for (uint32_t id = 0; id < attr.attr.max_wr; id++)
		mink_recv(&p->resp, id, 0, 0);
	EXPECT_EQ(ENOMEM, mink_try_recv(&p->resp, 0, NULL, 0));
	for (uint32_t id = 0; id < attr.attr.max_wr; id++)
		take_one(p, id);
}

/* Polling two CQs out of step returns the entries to the SRQ in ever new orders. */
TEST(entries_come_back_out_of_order)
{
	struct ibv_srq *srq = mink_create_srq(7);
	PAIR(a, .srq = srq);
	PAIR(b, .srq = srq);
	uint64_t random = mink_seed();

	for (int round = 0; round < 50; round++) {
		unsigned int to_b = mink_random(&random);

		for (int id = 0; id < 7; id++)
			mink_recv(&a->resp, id, id * 64, 64);
		for (int id = 0; id < 7; id++) {
			struct mink_pair *p = to_b >> id & 1 ? b : a;

			mink_send(&p->req, IBV_WR_SEND, id, round + id, 64);
			mink_expect_ok(p->req.send_cq, id);
			memcpy(a->resp.expected + id * 64, p->req.expected + round + id, 64);
		}
		for (unsigned int side = 0; side < 2; side++)
			for (int id = 0; id < 7; id++)
				if ((to_b >> id & 1) == side)
					mink_expect_ok((side ? b : a)->resp.recv_cq, id);
		mink_check_buffer(&a->resp, KIB);
	}
}

TEST(failed_qp_takes_its_last_wqe_and_leaves_the_rest)
{
	struct ibv_srq *srq = mink_create_srq(16);
	PAIR(fails, .srq = srq);
	PAIR(lives, .srq = srq);

	for (int id = 0; id < 3; id++)
		mink_recv(&fails->resp, id, 0, 0);
	take_one(fails, 0);
	ASSERT_EQ(0, mink_move_to(&fails->resp, IBV_QPS_ERR));
	mink_expect_event(IBV_EVENT_QP_LAST_WQE_REACHED, fails->resp.qp);
	mink_expect_empty(fails->resp.recv_cq);
	take_one(lives, 1);
	take_one(lives, 2);
}

static uint32_t add_xrc_srq(struct ibv_xrcd *xrcd, struct ibv_cq *cq, uint64_t id)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = { .max_wr = 1, .max_sge = 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = mink_pd(),
		.xrcd = xrcd,
		.cq = cq,
	};
	struct ibv_srq *srq = MUST_GET(ibv_create_srq_ex(mink_context(), &attr));
	struct ibv_recv_wr *bad, wr = { .wr_id = id };
	uint32_t number;

	MUST(ibv_post_srq_recv(srq, &wr, &bad));
	MUST(ibv_get_srq_num(srq, &number));
	return number;
}

TEST(xrc_request_chooses_an_srq_of_the_domain)
{
	/* The pair is never closed, because the second SRQ keeps its XRC domain busy. */
	struct mink_pair *p = mink_pair_open(MINK_CONF(.type = IBV_QPT_XRC_SEND));
	PAIR(foreign, .type = IBV_QPT_XRC_SEND);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 0);
	struct ibv_cq *cq = mink_create_cq(4);

	mink_recv(&p->resp, 1, 0, 0);
	mink_recv(&foreign->resp, 3, 0, 0);
	wr.srqn = add_xrc_srq(p->resp.xrcd, cq, 2);
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	mink_expect_ok(cq, 2);
	take_one(p, 1);

	wr.srqn = foreign->resp.address.srqn;
	mink_perform(&p->req, &wr, IBV_WC_REM_INV_REQ_ERR);
	mink_expect_empty(foreign->resp.recv_cq);
}

TEST_HARNESS_MAIN
