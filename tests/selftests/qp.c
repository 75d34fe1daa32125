// SPDX-License-Identifier: GPL-2.0-or-later
/* QP states and attributes. */
#include "lib/selftest.h"

#define BIT(state) (1U << IBV_QPS_##state)

TABLE(qp)
{
	enum ibv_qp_type type;
	int family;
};

ROW(qp, rc, IBV_QPT_RC, AF_INET);
ROW(qp, rc_ipv6, IBV_QPT_RC, AF_INET6);
ROW(qp, uc, IBV_QPT_UC, AF_INET);
ROW(qp, ud, IBV_QPT_UD, AF_INET);
ROW(qp, xrc, IBV_QPT_XRC_SEND, AF_INET);

/* The states that the specification lets software move a QP to, from each state. */
static const unsigned int successors[] = {
	[IBV_QPS_RESET] = BIT(RESET) | BIT(INIT),
	[IBV_QPS_INIT] = BIT(RESET) | BIT(ERR) | BIT(INIT) | BIT(RTR),
	[IBV_QPS_RTR] = BIT(RESET) | BIT(ERR) | BIT(RTS),
	[IBV_QPS_RTS] = BIT(RESET) | BIT(ERR) | BIT(RTS) | BIT(SQD),
	[IBV_QPS_SQD] = BIT(RESET) | BIT(ERR) | BIT(RTS) | BIT(SQD),
	[IBV_QPS_ERR] = BIT(RESET) | BIT(ERR),
};

static bool has_state(enum ibv_qp_state state)
{
	return state != IBV_QPS_SQD || mink_stack() != MINK_STACK_MLX5;
}

TEST_F(qp, every_transition)
{
	PAIR(p, .type = variant->type, .family = variant->family);

	for (enum ibv_qp_state from = IBV_QPS_RESET; from <= IBV_QPS_ERR; from++) {
		if (!successors[from] || !has_state(from))
			continue;
		for (enum ibv_qp_state to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++) {
			bool allowed = successors[from] & 1U << to && has_state(to);
			struct ibv_qp_attr attr = mink_qp_attr(&p->req, to);
			int mask = from < to ? mink_qp_mask(&p->req, to) : IBV_QP_STATE;

			mink_bring_to(&p->req, from);
			if (allowed != !ibv_modify_qp(p->req.qp, &attr, mask))
				mink_fail("state %d to %d was %s", from, to,
					  allowed ? "refused" : "allowed");
			mink_expect_state(&p->req, allowed ? to : from);
		}
	}
	mink_pair_connect(p);
	mink_exercise(p);
}

TEST_F(qp, every_required_attribute)
{
	PAIR(p, .type = variant->type, .family = variant->family);

	mink_bring_to(&p->req, IBV_QPS_RESET);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr = mink_qp_attr(&p->req, state);
		int mask = mink_qp_mask(&p->req, state);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
			if (mask & bit) {
				EXPECT_EQ(EINVAL, ibv_modify_qp(p->req.qp, &attr, mask & ~bit));
			}
		}
		ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, mask));
	}
	mink_exercise(p);
}

/* Compares those attributes that the mask has. */
static void expect_attributes(struct __test_metadata *_metadata, const struct mink_end *end,
			      const struct ibv_qp_attr *set, int mask)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr got;

#define SAME(bit, field)                                  \
	do {                                              \
		if (mask & IBV_QP_##bit) {                \
			EXPECT_EQ(set->field, got.field); \
		}                                         \
	} while (0)

	ASSERT_EQ(0, ibv_query_qp(end->qp, &got, mask, &init));
	SAME(STATE, qp_state);
	SAME(PORT, port_num);
	SAME(PKEY_INDEX, pkey_index);
	SAME(QKEY, qkey);
	SAME(PATH_MTU, path_mtu);
	SAME(DEST_QPN, dest_qp_num);
	SAME(RQ_PSN, rq_psn);
	SAME(SQ_PSN, sq_psn);
	SAME(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
	SAME(MAX_QP_RD_ATOMIC, max_rd_atomic);
	SAME(MIN_RNR_TIMER, min_rnr_timer);
	SAME(TIMEOUT, timeout);
	SAME(RETRY_CNT, retry_cnt);
	SAME(RNR_RETRY, rnr_retry);
	SAME(ACCESS_FLAGS, qp_access_flags & MINK_REMOTE_ACCESS);
	SAME(AV, ah_attr.is_global);
	SAME(AV, ah_attr.port_num);
	SAME(AV, ah_attr.grh.sgid_index);
	SAME(AV, ah_attr.grh.traffic_class);
	SAME(AV, ah_attr.grh.flow_label);
	SAME(AV, ah_attr.grh.dgid.global.subnet_prefix);
	SAME(AV, ah_attr.grh.dgid.global.interface_id);
#undef SAME
}

TEST_F(qp, query_returns_what_was_set)
{
	PAIR(p, .type = variant->type, .family = variant->family, .psn = 0xabcdef, .timeout = 17,
	     .retry_count = 3, .rnr_retry = 5, .rd_atomic = 4, .mtu = IBV_MTU_512,
	     .qp_access = IBV_ACCESS_REMOTE_WRITE);
	int so_far = 0;

	mink_bring_to(&p->req, IBV_QPS_RESET);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr = mink_qp_attr(&p->req, state);

		attr.rq_psn = 0x654321;
		attr.ah_attr.grh.traffic_class = 0x68;
		attr.ah_attr.grh.flow_label = 0x12345;
		ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, mink_qp_mask(&p->req, state)));
		so_far |= mink_qp_mask(&p->req, state);
		expect_attributes(_metadata, &p->req, &attr, so_far);
	}
}

TEST(query_follows_the_psns)
{
	PAIR(p, .psn = MINK_PSN_MASK - 1, .mtu = IBV_MTU_1024);
	const struct ibv_qp_attr attr = { .sq_psn = 3, .rq_psn = 3 };

	mink_send(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 5000);
	mink_expect_ok(p->req.send_cq, 0);
	expect_attributes(_metadata, &p->req, &attr, IBV_QP_SQ_PSN);
	expect_attributes(_metadata, &p->resp, &attr, IBV_QP_RQ_PSN);
}

TEST(access_changes_in_rts)
{
	PAIR(p);
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_RTS,
		.qp_access_flags = IBV_ACCESS_REMOTE_READ,
		.min_rnr_timer = 3,
	};
	int mask = IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;

	mink_exercise(p);
	ASSERT_EQ(0, ibv_modify_qp(p->resp.qp, &attr, mask));
	expect_attributes(_metadata, &p->resp, &attr, mask);
	mink_send(&p->req, IBV_WR_RDMA_READ, 0, 0, 100);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, 200, 100);
	mink_expect_ok(p->req.send_cq, 0);
	mink_expect(p->req.send_cq, 1, IBV_WC_REM_INV_REQ_ERR);
	mink_note_copy(&p->req, 0, 0, 100);
	mink_check_memory(p);
}

TEST(qkey_changes_in_rts)
{
	PAIR(p, .type = IBV_QPT_UD);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS, .qkey = 0x1234 };
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 1, 0, 2);

	ASSERT_EQ(0, ibv_modify_qp(p->resp.qp, &attr, IBV_QP_STATE | IBV_QP_QKEY));
	expect_attributes(_metadata, &p->resp, &attr, IBV_QP_QKEY);
	mink_recv(&p->resp, 0, 0, KIB);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 1);
	wr.qkey = attr.qkey;
	mink_post(&p->req, &wr);
	EXPECT_EQ(MINK_GRH_SIZE + 2, mink_expect_ok(p->resp.recv_cq, 0).byte_len);
}

TEST(first_packet_in_rtr_is_announced)
{
	PAIR(p);

	mink_bring_to(&p->resp, IBV_QPS_RTR);
	mink_deliver(p, 0, 2);
	mink_expect_run(p->resp.recv_cq, 0, 2, IBV_WC_SUCCESS);
	mink_expect_event(IBV_EVENT_COMM_EST, p->resp.qp);
	EXPECT_FALSE(mink_event_pending());
}

/* Starts from several positions in the rings, so that one of the runs wraps. */
TEST(error_state_flushes_in_order)
{
	for (unsigned int used = 0; used < 16; used += 5) {
		PAIR(p, .depth = 16, .sges = 1, .inline_size = 0);
		struct mink_pair back = { .req = p->resp, .resp = p->req };

		mink_deliver(p, 0, used);
		mink_deliver(&back, 0, used);
		mink_expect_run(p->req.recv_cq, 0, used, IBV_WC_SUCCESS);

		for (int id = 0; id < 8; id++)
			mink_recv(&p->req, id, 0, 64);
		/* These sends stay queued for lack of a receive. Unsignalled ones flush too. */
		for (int id = 100; id < 104; id++) {
			struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, id, 0, 64);

			wr.flags = id % 2 ? IBV_SEND_SIGNALED : 0;
			mink_post(&p->req, &wr);
		}
		ASSERT_EQ(0, mink_move_to(&p->req, IBV_QPS_ERR));
		mink_expect_run(p->req.recv_cq, 0, 8, IBV_WC_WR_FLUSH_ERR);
		mink_expect_run(p->req.send_cq, 100, 4, IBV_WC_WR_FLUSH_ERR);
		mink_expect_empty(p->req.send_cq);

		mink_recv(&p->req, 8, 0, 64);
		mink_expect(p->req.recv_cq, 8, IBV_WC_WR_FLUSH_ERR);
		mink_expect_empty(p->req.recv_cq);
	}
}

TABLE(unreliable)
{
	enum ibv_qp_type type;
};

ROW(unreliable, uc, IBV_QPT_UC);
ROW(unreliable, ud, IBV_QPT_UD);

TEST_F(unreliable, send_error_stops_only_the_send_queue)
{
	PAIR(p, .type = variant->type);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_SQE };
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 64);

	mink_recv(&p->req, 7, 0, KIB);
	wr.sge[0].lkey ^= 0x55;
	mink_perform(&p->req, &wr, IBV_WC_LOC_PROT_ERR);
	mink_send(&p->req, IBV_WR_SEND, 1, 0, 64);
	mink_expect(p->req.send_cq, 1, IBV_WC_WR_FLUSH_ERR);
	mink_expect_state(&p->req, IBV_QPS_SQE);

	mink_send(&p->resp, IBV_WR_SEND, 2, 0, 0);
	mink_expect_ok(p->req.recv_cq, 7);
	mink_note_unspecified(&p->req, 0, MINK_GRH_SIZE);

	ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, IBV_QP_STATE | IBV_QP_CUR_STATE));
	mink_exercise(p);
}

TEST(drain_finishes_what_began_and_holds_the_rest)
{
	PAIR(p);
	PAIR(witness);
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_qp_init_attr init;

	SKIP_UNLESS_MINK("has the SQD state");
	/* The responder's event shows that the SEND has begun. It then waits for a receive. */
	mink_bring_to(&p->resp, IBV_QPS_RTR);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 0);
	mink_expect_event(IBV_EVENT_COMM_EST, p->resp.qp);
	ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, 0, 64);
	ASSERT_EQ(0, ibv_query_qp(p->req.qp, &attr, IBV_QP_STATE, &init));
	EXPECT_TRUE(attr.sq_draining);
	EXPECT_FALSE(mink_event_pending());

	mink_recv(&p->resp, 0, 0, 0);
	mink_expect_event(IBV_EVENT_SQ_DRAINED, p->req.qp);
	mink_expect_ok(p->req.send_cq, 0);
	ASSERT_EQ(0, ibv_query_qp(p->req.qp, &attr, IBV_QP_STATE, &init));
	EXPECT_FALSE(attr.sq_draining);

	attr.timeout = 19;
	ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT));
	expect_attributes(_metadata, &p->req, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT);
	mink_exercise(witness);
	mink_expect_empty(p->req.send_cq);
	mink_check_memory(p);

	attr.qp_state = IBV_QPS_RTS;
	ASSERT_EQ(0, ibv_modify_qp(p->req.qp, &attr, IBV_QP_STATE));
	mink_expect_ok(p->req.send_cq, 1);
	mink_note_copy(&p->resp, 0, 0, 64);
	mink_check_memory(p);
}

TEST(objects_in_use_stay)
{
	struct ibv_pd *pd = MUST_GET(ibv_alloc_pd(mink_context()));
	struct ibv_srq *srq = mink_create_srq(128);
	PAIR(p, .pd = pd);
	PAIR(shared, .srq = srq);

	EXPECT_EQ(EBUSY, ibv_dealloc_pd(pd));
	EXPECT_EQ(EBUSY, ibv_destroy_cq(p->req.send_cq));
	EXPECT_EQ(EBUSY, ibv_destroy_srq(srq));
	mink_exercise(p);
	mink_exercise(shared);
}

TEST_HARNESS_MAIN
