// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory windows onto the responder's buffer, which grants no remote access by itself. */
#include "lib/selftest.h"

#define START 5000
#define SIZE 9000
#define WINDOW_PAIR(name) PAIR(name, .mr_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND)

static void bind_window(struct mink_pair *p, struct ibv_mw *mw, unsigned int access)
{
	mink_bind(&p->resp, mw, START, SIZE, access, IBV_WC_SUCCESS);
}

static struct ibv_mw *open_window(struct mink_pair *p, enum ibv_mw_type type, unsigned int access)
{
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), type));

	bind_window(p, mw, access);
	return mw;
}

static void access_window(struct mink_pair *p, enum ibv_wr_opcode opcode, uint32_t rkey,
			  size_t offset, uint32_t length, enum ibv_wc_status status)
{
	struct mink_wr wr = mink_wr(&p->req, opcode, 0, offset, length);

	wr.rkey = rkey;
	mink_perform(&p->req, &wr, status);
	if (status == IBV_WC_SUCCESS)
		mink_note_copy(opcode == IBV_WR_RDMA_WRITE ? &p->resp : &p->req, offset, offset,
			       length);
	mink_check_memory(p);
}

static void expect_open(struct mink_pair *p, uint32_t rkey)
{
	access_window(p, IBV_WR_RDMA_WRITE, rkey, START, SIZE / 2, IBV_WC_SUCCESS);
	access_window(p, IBV_WR_RDMA_READ, rkey, START + SIZE / 2, SIZE / 2, IBV_WC_SUCCESS);
}

static void expect_shut(struct mink_pair *p, uint32_t rkey)
{
	access_window(p, IBV_WR_RDMA_READ, rkey, START, 8, IBV_WC_REM_ACCESS_ERR);
}

TABLE(window)
{
	enum ibv_mw_type type;
};

ROW(window, type1, IBV_MW_TYPE_1);
ROW(window, type2, IBV_MW_TYPE_2);

TEST_F(window, opens_only_its_range)
{
	static const size_t outside[] = { START - 1, START + SIZE - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		WINDOW_PAIR(p);
		struct ibv_mw *mw = open_window(p, variant->type, MINK_REMOTE_ACCESS);

		expect_open(p, mw->rkey);
		access_window(p, IBV_WR_RDMA_WRITE, mw->rkey, outside[i], 2, IBV_WC_REM_ACCESS_ERR);
		EXPECT_EQ(0, ibv_dealloc_mw(mw));
	}
}

TEST_F(window, grants_only_its_rights)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = open_window(p, variant->type, IBV_ACCESS_REMOTE_READ);

	access_window(p, IBV_WR_RDMA_READ, mw->rkey, START, 100, IBV_WC_SUCCESS);
	access_window(p, IBV_WR_RDMA_WRITE, mw->rkey, START + 100, 100, IBV_WC_REM_ACCESS_ERR);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TEST_F(window, is_shut_before_binding)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), variant->type));

	expect_shut(p, mw->rkey);
}

TEST_F(window, is_shut_once_freed)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = open_window(p, variant->type, MINK_REMOTE_ACCESS);
	uint32_t rkey = mw->rkey;

	expect_open(p, rkey);
	ASSERT_EQ(0, ibv_dealloc_mw(mw));
	expect_shut(p, rkey);
}

TEST(type1_rebinding_retires_the_old_key)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = open_window(p, IBV_MW_TYPE_1, MINK_REMOTE_ACCESS);
	uint32_t old = mw->rkey;

	bind_window(p, mw, MINK_REMOTE_ACCESS);
	expect_open(p, mw->rkey);
	expect_shut(p, old);

	/* A type 1 window stays bound after a QP reset, until a bind of length 0. */
	mink_pair_connect(p);
	expect_open(p, mw->rkey);
	mink_bind(&p->resp, mw, START, 0, MINK_REMOTE_ACCESS, IBV_WC_SUCCESS);
	expect_shut(p, mw->rkey);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TEST(type2_belongs_to_its_qp)
{
	WINDOW_PAIR(p);
	WINDOW_PAIR(other);
	struct ibv_mw *mw = open_window(p, IBV_MW_TYPE_2, MINK_REMOTE_ACCESS);
	struct mink_wr wr = mink_wr(&other->req, IBV_WR_RDMA_WRITE, 0, 0, 8);

	wr.rkey = mw->rkey;
	wr.remote_addr = p->resp.address.buffer + START;
	mink_perform(&other->req, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_check_memory(p);
	expect_open(p, mw->rkey);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TEST(type2_cannot_be_bound_twice)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = open_window(p, IBV_MW_TYPE_2, MINK_REMOTE_ACCESS);

	mink_bind(&p->resp, mw, START, SIZE, MINK_REMOTE_ACCESS, IBV_WC_MW_BIND_ERR);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TABLE(invalidate)
{
	enum ibv_wr_opcode opcode;
	uint32_t length;
};

ROW(invalidate, locally, IBV_WR_LOCAL_INV);
ROW(invalidate, by_a_send, IBV_WR_SEND_WITH_INV, 8);
ROW(invalidate, by_a_long_send, IBV_WR_SEND_WITH_INV, 4500);

TEST_F(invalidate, shuts_a_type2_window)
{
	WINDOW_PAIR(p);
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), IBV_MW_TYPE_2));
	struct mink_end *end = variant->opcode == IBV_WR_LOCAL_INV ? &p->resp : &p->req;
	struct mink_wr wr = mink_wr(end, variant->opcode, 1, 0, variant->length);

	for (int round = 0; round < 3; round++) {
		bind_window(p, mw, MINK_REMOTE_ACCESS);
		expect_open(p, mw->rkey);
		wr.imm = mw->rkey;
		if (end == &p->req)
			mink_recv(&p->resp, 2, 0, variant->length);
		mink_perform(end, &wr, IBV_WC_SUCCESS);
		if (end == &p->req) {
			struct ibv_wc wc = mink_expect_ok(p->resp.recv_cq, 2);

			EXPECT_EQ(IBV_WC_WITH_INV,
				  wc.wc_flags & (IBV_WC_WITH_INV | IBV_WC_WITH_IMM));
			EXPECT_EQ(mw->rkey, wc.invalidated_rkey);
			mink_note_copy(&p->resp, 0, 0, variant->length);
		}
	}
	expect_shut(p, mw->rkey);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TEST_HARNESS_MAIN
