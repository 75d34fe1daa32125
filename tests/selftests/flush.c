// SPDX-License-Identifier: GPL-2.0-or-later
/* FLUSH and ATOMIC WRITE, from the group's first node to its last. mlx5 has neither. */
#include "lib/selftest.h"

#define OPS (IBV_QP_EX_WITH_FLUSH | IBV_QP_EX_WITH_ATOMIC_WRITE)
/* Use one SGE, because rxe's provider gets a list's length wrong in ibv_wr_set_sge_list(). */
#define FLUSH_PAIR(name, ...)                                         \
	PAIR(name, .send_ops = OPS, .sges = 1, .inline_size = 0,      \
	     .mr_access = MINK_FULL_ACCESS | IBV_ACCESS_FLUSH_GLOBAL, \
	     .qp_access = MINK_REMOTE_ACCESS | IBV_ACCESS_FLUSH_GLOBAL, __VA_ARGS__)

static struct mink_wr flush_request(const struct mink_pair *p, uint8_t placement, uint8_t level)
{
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_FLUSH, 0, 0, 4096);

	wr.placement = placement;
	wr.selectivity = level;
	return wr;
}

TABLE(extension)
{
	int family;
};

ROW(extension, ipv4, AF_INET);
ROW(extension, ipv6, AF_INET6);

TEST_F(extension, among_other_traffic)
{
	const struct mink_traffic traffic = {
		.operations = 200,
		.opcodes = MINK_OP(FLUSH) | MINK_OP(ATOMIC_WRITE) | MINK_OP(RDMA_WRITE) |
			   MINK_OP(RDMA_READ) | MINK_OP(SEND),
		.min_length = 1,
		.max_length = 9000,
	};
	enum mink_stack requester = mink_stack();

	/*
	 * rxe does not count a FLUSH against max_rd_atomic, so the queue's depth must limit them.
	 */
	mink_group_share(0, &requester, sizeof(requester));
	FLUSH_PAIR(p, .family = variant->family, .psn = MINK_PSN_MASK - 100,
		   .depth = requester == MINK_STACK_RXE ? 16 : 128);

	mink_run_traffic(&p, 1, &traffic);
}

TEST(flush_needs_its_access_flag)
{
	FLUSH_PAIR(p, .mr_access = MINK_FULL_ACCESS);
	struct mink_wr wr = flush_request(p, IBV_FLUSH_GLOBAL, IBV_FLUSH_RANGE);

	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
}

TEST(flush_range_must_be_inside_the_region)
{
	FLUSH_PAIR(p);
	struct mink_wr wr = flush_request(p, IBV_FLUSH_GLOBAL, IBV_FLUSH_MR);

	/* A FLUSH of the whole region ignores the length. */
	wr.sge[0].length = p->resp.conf.buffer_size + 1;
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	wr.selectivity = IBV_FLUSH_RANGE;
	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
}

TEST(ordinary_memory_is_not_persistent)
{
	FLUSH_PAIR(p);
	struct mink_wr wr = flush_request(p, IBV_FLUSH_PERSISTENT, IBV_FLUSH_RANGE);

	EXPECT_EQ(NULL, ibv_reg_mr(mink_pd(), mink_map(4096), 4096,
				   MINK_FULL_ACCESS | IBV_ACCESS_FLUSH_PERSISTENT));
	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
}

TEST(atomic_write_needs_remote_write)
{
	FLUSH_PAIR(p, .mr_access = MINK_FULL_ACCESS & ~IBV_ACCESS_REMOTE_WRITE);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_ATOMIC_WRITE, 0, 0, 0);

	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_check_memory(p);
}

TEST(atomic_write_must_be_aligned)
{
	FLUSH_PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_ATOMIC_WRITE, 0, 4, 0);

	mink_perform(&p->req, &wr, IBV_WC_REM_INV_REQ_ERR);
	mink_check_memory(p);
}

GROUP_HARNESS_MAIN
