// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests that a queue must not take, and the ways to post several at once. */
#include "lib/selftest.h"

TABLE(api)
{
	uint64_t send_ops;
};

ROW(api, post_send, 0);
ROW(api, builders, IBV_QP_EX_WITH_SEND);

TEST_F(api, too_many_sges)
{
	PAIR(p, .send_ops = variant->send_ops, .inline_size = 0);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 1);

	for (int i = 1; i < MINK_MAX_SGES; i++)
		wr.sge[i] = wr.sge[0];
	wr.num_sge = MINK_MAX_SGES;
	EXPECT_EQ(ENOMEM, mink_try_post(&p->req, &wr));
	wr.num_sge = p->req.cap.max_send_sge + 1;
	EXPECT_EQ(ENOMEM, mink_try_post(&p->req, &wr));
	EXPECT_EQ(EINVAL, mink_try_recv(&p->req, 0, wr.sge, p->req.cap.max_recv_sge + 1));
	mink_exercise(p);
}

TEST(too_many_sges_for_an_srq)
{
	struct ibv_sge sges[MINK_MAX_SGES] = {};
	PAIR(p, .srq = mink_create_srq(8));
	struct ibv_srq_attr granted;

	MUST(ibv_query_srq(p->resp.srq, &granted));
	EXPECT_EQ(EINVAL, mink_try_recv(&p->resp, 0, sges, granted.max_sge + 1));
	EXPECT_EQ(0, mink_try_recv(&p->resp, 0, sges, granted.max_sge));
}

/* ibv_post_send() counts inline pieces as SGEs, and the builders do not. */
TEST_F(api, more_inline_pieces_than_sges)
{
	PAIR(p, .send_ops = variant->send_ops);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 0);

	wr.flags |= IBV_SEND_INLINE;
	for (; wr.num_sge <= p->req.cap.max_send_sge; wr.num_sge++)
		wr.sge[wr.num_sge] = mink_sge(&p->req, wr.num_sge, 1);
	ASSERT_EQ(variant->send_ops ? 0 : ENOMEM, mink_try_post(&p->req, &wr));
	if (variant->send_ops) {
		mink_expect_ok(p->req.send_cq, 0);
		mink_note_copy(&p->resp, 0, 0, wr.num_sge);
	}
	mink_check_memory(p);
}

TEST_F(api, inline_pieces_that_fit_only_apart)
{
	PAIR(p, .send_ops = variant->send_ops);
	uint32_t room = p->req.cap.max_inline_data;
	const uint32_t lengths[][2] = { { room, room }, { room, 1 }, { 1, room }, { room + 1, 0 } };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, lengths[i][0]);

		wr.flags |= IBV_SEND_INLINE;
		wr.sge[wr.num_sge++] = mink_sge(&p->req, 0, lengths[i][1]);
		EXPECT_EQ(ENOMEM, mink_try_post(&p->req, &wr));
		mink_exercise(p);
	}
}

/* The send waits for a receive while the test overwrites its unregistered source buffer. */
TEST_F(api, inline_data_is_copied_at_once)
{
	PAIR(p, .send_ops = variant->send_ops, .inline_size = 200, .depth = 4);
	uint8_t source[KIB];

	ASSERT_LE(p->req.cap.max_inline_data, sizeof(source));
	/* Post WQEs of every size, so that some straddle the end of the ring. */
	for (uint32_t length = 1; length <= p->req.cap.max_inline_data; length += 3) {
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, length, 0, length);

		memcpy(source, p->req.buffer + length, length);
		wr.flags |= IBV_SEND_INLINE;
		wr.sge[0] = (struct ibv_sge){ .addr = (uintptr_t)source, .length = length };
		mink_post(&p->req, &wr);
		memset(source, 0, sizeof(source));
		mink_recv(&p->resp, length, 0, length);
		mink_expect_ok(p->req.send_cq, length);
		mink_expect_ok(p->resp.recv_cq, length);
		mink_note_copy(&p->resp, 0, length, length);
		mink_check_buffer(&p->resp, sizeof(source));
	}
}

TABLE(only_sends)
{
	enum ibv_qp_type type;
	uint32_t room;
};

ROW(only_sends, rc, IBV_QPT_RC, 1004);
ROW(only_sends, uc, IBV_QPT_UC, 1004);
ROW(only_sends, ud, IBV_QPT_UD, 956);
ROW(only_sends, xrc, IBV_QPT_XRC_SEND, 988);

#define ONLY_SENDS(size)                                                                   \
	.type = variant->type, .send_ops = IBV_QP_EX_WITH_SEND, .without_basic_ops = true, \
	.depth = 4, .inline_size = (size)

TEST_F(only_sends, is_granted_the_most_inline_data)
{
	uint32_t grh = variant->type == IBV_QPT_UD ? MINK_GRH_SIZE : 0;
	PAIR(p, ONLY_SENDS(variant->room));
	struct mink_wr wr;

	ASSERT_EQ(variant->room, p->req.cap.max_inline_data);
	/* Short requests come between long ones, so that some of those straddle the ring's end. */
	for (uint32_t id = 0; id < 12; id++) {
		uint32_t length = id % 2 ? variant->room : 100;

		wr = mink_wr(&p->req, IBV_WR_SEND, id, id, length);
		wr.flags |= IBV_SEND_INLINE;
		mink_recv(&p->resp, id, 0, 2 * KIB);
		mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		mink_expect_ok(p->resp.recv_cq, id);
		mink_note_unspecified(&p->resp, 0, grh);
		mink_note_copy(&p->resp, grh, id, length);
		mink_check_memory(p);
	}
	wr.sge[0].length = variant->room + 1;
	EXPECT_EQ(ENOMEM, mink_try_post(&p->req, &wr));
}

static bool is_granted(enum ibv_qp_type type, uint64_t send_ops, uint32_t inline_size)
{
	struct ibv_cq *cq = mink_create_cq(1);
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = type,
		.send_cq = cq,
		.recv_cq = type == IBV_QPT_XRC_SEND ? NULL : cq,
		.cap = { .max_send_wr = 1, .max_inline_data = inline_size },
		.comp_mask = IBV_QP_INIT_ATTR_PD | (send_ops ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.pd = mink_pd(),
		.send_ops_flags = send_ops,
	};

	return ibv_create_qp_ex(mink_context(), &attr);
}

TEST_F(only_sends, is_needed_for_that_much)
{
	uint64_t ops = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	EXPECT_TRUE(is_granted(variant->type, ops, variant->room));
	EXPECT_FALSE(is_granted(variant->type, ops, variant->room + 1));
	if (variant->type == IBV_QPT_UD)
		return;
	EXPECT_FALSE(is_granted(variant->type, ops | IBV_QP_EX_WITH_RDMA_WRITE, variant->room));
	EXPECT_FALSE(is_granted(variant->type, 0, variant->room));
}

TEST_F(api, full_queues)
{
	PAIR(p, .send_ops = variant->send_ops, .depth = 8);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 0);
	uint32_t sends = p->req.cap.max_send_wr;

	for (wr.id = 0; wr.id < sends; wr.id++)
		mink_post(&p->req, &wr);
	EXPECT_EQ(ENOMEM, mink_try_post(&p->req, &wr));
	for (uint32_t id = 0; id < sends; id++) {
		mink_recv(&p->resp, id, 0, 0);
		mink_expect_ok(p->resp.recv_cq, id);
		mink_expect_ok(p->req.send_cq, id);
	}
	mink_exercise(p);

	for (uint32_t id = 0; id < p->resp.cap.max_recv_wr; id++)
		mink_recv(&p->resp, id, 0, 0);
	EXPECT_EQ(ENOMEM, mink_try_recv(&p->resp, 0, NULL, 0));
}

TEST(list_stops_at_the_bad_request)
{
	PAIR(p);
	struct ibv_send_wr *bad = NULL, list[3];

	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = (struct ibv_send_wr){
			.wr_id = i,
			.next = i + 1 < ARRAY_SIZE(list) ? &list[i + 1] : NULL,
			.opcode = i == 1 ? 99 : IBV_WR_RDMA_WRITE,
			.send_flags = IBV_SEND_SIGNALED,
		};
	EXPECT_EQ(EINVAL, ibv_post_send(p->req.qp, list, &bad));
	EXPECT_EQ(&list[1], bad);
	mink_expect_ok(p->req.send_cq, 0);
	mink_exercise(p);
}

static void build_writes(const struct mink_end *end, uint64_t first, unsigned int count)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	ibv_wr_start(qp);
	for (uint64_t id = first; id < first + count; id++) {
		qp->wr_id = id;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_rdma_write(qp, end->peer->address.rkey, end->peer->address.buffer + id);
		ibv_wr_set_sge(qp, end->mr->lkey, end->address.buffer + id, 1);
	}
}

TEST(batch_is_posted_whole_or_not_at_all)
{
	PAIR(p, .send_ops = IBV_QP_EX_WITH_SEND, .depth = 16);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(p->req.qp);

	build_writes(&p->req, 100, 5);
	ibv_wr_abort(qp);

	build_writes(&p->req, 200, 5);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, p->req.buffer, p->req.cap.max_inline_data + 1);
	EXPECT_EQ(ENOMEM, ibv_wr_complete(qp));

	build_writes(&p->req, 300, 5);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	mink_expect_run(p->req.send_cq, 300, 5, IBV_WC_SUCCESS);
	mink_note_copy(&p->resp, 300, 300, 5);
	mink_check_memory(p);
}

TABLE(bad)
{
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	uint32_t length;
	enum ibv_wc_status status;
};

ROW(bad, read_on_uc, IBV_QPT_UC, IBV_WR_RDMA_READ, 8, IBV_WC_LOC_QP_OP_ERR);
ROW(bad, atomic_on_uc, IBV_QPT_UC, IBV_WR_ATOMIC_FETCH_AND_ADD, 8, IBV_WC_LOC_QP_OP_ERR);
ROW(bad, write_on_ud, IBV_QPT_UD, IBV_WR_RDMA_WRITE, 8, IBV_WC_LOC_QP_OP_ERR);
ROW(bad, datagram_over_mtu, IBV_QPT_UD, IBV_WR_SEND, 4097, IBV_WC_LOC_LEN_ERR);

/* A bad request may fail when it is posted, or complete with an error. Both are allowed. */
TEST_F(bad, request)
{
	PAIR(p, .type = variant->type);
	struct mink_wr wr = mink_wr(&p->req, variant->opcode, 1, 0, variant->length);
	int err;

	mink_recv(&p->resp, 0, 0, 8 * KIB);
	err = mink_try_post(&p->req, &wr);
	ASSERT_TRUE(!err || err == EINVAL);
	if (!err)
		mink_expect(p->req.send_cq, 1, variant->status);
	mink_expect_empty(p->resp.recv_cq);
	mink_check_memory(p);
}

TABLE(early)
{
	enum ibv_qp_state state;
};

ROW(early, in_reset, IBV_QPS_RESET);
ROW(early, in_init, IBV_QPS_INIT);
ROW(early, in_rtr, IBV_QPS_RTR);

/* libmlx5 returns ENOMEM, because it sets a send queue's SGE limit only when the QP is ready. */
TEST_F(early, send)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 64);

	mink_bring_to(&p->req, variant->state);
	EXPECT_EQ(mink_stack() == MINK_STACK_MLX5 ? ENOMEM : EINVAL, mink_try_post(&p->req, &wr));
	mink_check_memory(p);
	mink_pair_connect(p);
	mink_exercise(p);
}

TEST_HARNESS_MAIN
