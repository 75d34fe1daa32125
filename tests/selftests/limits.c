// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits that ibv_query_device() states can be reached, and cannot be exceeded. */
#include <sys/param.h>

#include "lib/selftest.h"

#define MANY 65536
#define GIB (1024 * MIB)
#define PERIOD_HUGE_PAGES 13
#define PERIOD (PERIOD_HUGE_PAGES * 2 * MIB)
#define LIST_IOVA 4096

TEST(stated_limits)
{
	struct ibv_device_attr attr = mink_device_attr();

	EXPECT_GE(attr.max_qp, MANY);
	EXPECT_GE(attr.max_cq, MANY);
	EXPECT_GE(attr.max_mr, MANY);
	EXPECT_GE(attr.max_cqe, 4000000);
	EXPECT_GE(attr.max_sge, 30);
	EXPECT_GE(mink_port_attr().max_msg_sz, GIB);
}

static struct ibv_qp *create_qp(struct ibv_cq *cq, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = cap,
	};

	return ibv_create_qp(mink_pd(), &attr);
}

TEST(one_past_each_limit_is_refused)
{
	struct ibv_device_attr max = mink_device_attr();
	/* mlx5_ib states the depth for send WQEs of four blocks, and takes more of smaller ones. */
	uint32_t depth = max.max_qp_wr * (mink_stack() == MINK_STACK_MLX5 ? 4 : 1);
	const struct ibv_qp_cap caps[] = {
		{ .max_send_wr = depth + 1 },
		{ .max_send_wr = 1, .max_recv_wr = depth + 1 },
		{ .max_send_wr = 1, .max_recv_wr = 1, .max_recv_sge = MINK_MAX_SGES + max.max_sge },
		{ .max_send_wr = 1, .max_send_sge = MINK_MAX_SGES + max.max_sge },
		{ .max_send_wr = 1, .max_inline_data = 64 * KIB },
	};
	struct ibv_srq_init_attr srqs[] = {
		{ .attr = { .max_wr = max.max_srq_wr + 1, .max_sge = 1 } },
		{ .attr = { .max_wr = 1, .max_sge = MINK_MAX_SGES + max.max_srq_sge } },
	};
	struct ibv_cq *cq = mink_create_cq(1);
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		EXPECT_EQ(NULL, create_qp(cq, caps[i]));
	for (size_t i = 0; i < ARRAY_SIZE(srqs); i++)
		EXPECT_EQ(NULL, ibv_create_srq(mink_pd(), &srqs[i]));
	EXPECT_EQ(NULL, ibv_create_cq(mink_context(), max.max_cqe + 1, NULL, NULL, 0));

	p->req.conf.rd_atomic = max.max_qp_rd_atom + 1;
	mink_bring_to(&p->req, IBV_QPS_INIT);
	EXPECT_EQ(EINVAL, mink_move_to(&p->req, IBV_QPS_RTR));
}

TEST(deepest_queues)
{
	struct ibv_device_attr max = mink_device_attr();
	struct ibv_srq_init_attr srq = { .attr = { .max_wr = max.max_srq_wr, .max_sge = 1 } };
	PAIR(p, .depth = max.max_qp_wr, .sges = 1, .inline_size = 0);

	EXPECT_NE(NULL, ibv_create_srq(mink_pd(), &srq));
	for (int id = 0; id < max.max_qp_wr; id++)
		mink_recv(&p->resp, id, 0, 0);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 0);
	mink_expect_ok(p->resp.recv_cq, 0);
	ASSERT_EQ(0, mink_move_to(&p->resp, IBV_QPS_ERR));
	mink_expect_run(p->resp.recv_cq, 1, max.max_qp_wr - 1, IBV_WC_WR_FLUSH_ERR);
}

TEST(longest_scatter_lists)
{
	const struct mink_traffic traffic = { .operations = 300,
					      .min_length = 64,
					      .max_length = 9000 };
	PAIR(p, .sges = mink_device_attr().max_sge, .depth = 16);

	mink_run_traffic(&p, 1, &traffic);
}

TEST(message_over_the_limit)
{
	uint64_t limit = mink_port_attr().max_msg_sz;
	uint32_t piece = limit / 16;
	PAIR(p, .sges = 17, .depth = 1);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 1);
	void *source = mink_map_repeated(piece, 4 * MIB, 0);
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr(mink_pd(), source, piece, 0));
	int err;

	while (wr.num_sge < 17)
		wr.sge[wr.num_sge++] = (struct ibv_sge){ (uintptr_t)mr->addr, piece, mr->lkey };
	err = mink_try_post(&p->req, &wr);
	ASSERT_TRUE(!err || err == EINVAL);
	if (!err)
		mink_expect(p->req.send_cq, 0, IBV_WC_LOC_LEN_ERR);
}

/*
 * Returns a region of repeating huge pages, or NULL with errno set. Its iova is one small page
 * past a huge page's boundary, so the device needs a list entry for every 4 KiB of it. The period
 * is a prime number of huge pages, so entries that a driver misplaces point to different data.
 */
static struct ibv_mr *register_long_list(size_t size)
{
	uint64_t random = mink_seed();
	struct ibv_mr *mr;
	uint8_t *memory;

	mink_shell("[ $(cat /proc/sys/vm/nr_hugepages) -ge %d ] || sysctl -q vm.nr_hugepages=%d",
		   PERIOD_HUGE_PAGES, PERIOD_HUGE_PAGES);
	memory = mink_map_repeated(size, PERIOD, MFD_HUGETLB);
	mink_random_fill(&random, memory, PERIOD);
	mr = ibv_reg_mr_iova2(mink_pd(), memory, size, LIST_IOVA, MINK_FULL_ACCESS);
	/* Free the huge pages for the next region. A munmap() that succeeds leaves errno alone. */
	if (!mr)
		MUST(munmap(memory, roundup(size, PERIOD)));
	return mr;
}

static void read_region(struct mink_pair *p, const struct ibv_mr *mr, size_t offset,
			enum ibv_wc_status status)
{
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_READ, 0, 0, 16);

	wr.rkey = mr->rkey;
	wr.remote_addr = LIST_IOVA + offset;
	mink_perform(&p->req, &wr, status);
	if (status == IBV_WC_SUCCESS)
		mink_compare("region", p->req.buffer, (uint8_t *)mr->addr + offset, 16);
}

/* Reads both ends of the region, and across every boundary at which a driver may split its list. */
static void check_long_list(size_t size)
{
	struct ibv_mr *mr = MUST_GET(register_long_list(size));
	PAIR(p);

	read_region(p, mr, 0, IBV_WC_SUCCESS);
	for (size_t offset = 8 * MIB; offset < size; offset += 8 * MIB)
		read_region(p, mr, offset - 8, IBV_WC_SUCCESS);
	read_region(p, mr, size - 16, IBV_WC_SUCCESS);
	read_region(p, mr, size - 15, IBV_WC_REM_ACCESS_ERR);
	MUST(ibv_dereg_mr(mr));
}

/* mink.ko loads a list of this length in pieces, the last of which has a single entry. */
TEST(region_with_a_long_page_list)
{
	check_long_list(GIB + 100);
}

/* The tests of this fixture take long. */
TABLE(large){};

/* The source repeats, and the target is real memory, so that every byte can be checked. */
TEST_F(large, message)
{
	const size_t period = 4 * MIB + 4096;
	uint8_t *source = mink_map_repeated(GIB, period, 0), *target = mink_map(GIB + 4096);
	struct ibv_mr *from = MUST_GET(ibv_reg_mr(mink_pd(), source, GIB, 0));
	struct ibv_mr *to = MUST_GET(ibv_reg_mr(mink_pd(), target, GIB + 4096, MINK_FULL_ACCESS));
	struct ibv_sge sge = { (uintptr_t)target, GIB + 4096, to->lkey };
	uint64_t random = mink_seed();
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, GIB);

	mink_random_fill(&random, source, period);
	wr.sge[0] = (struct ibv_sge){ (uintptr_t)source, GIB, from->lkey };
	MUST(mink_try_recv(&p->resp, 0, &sge, 1));
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	EXPECT_EQ(GIB, mink_expect_ok(p->resp.recv_cq, 0).byte_len);
	mink_compare("message", target, source, GIB);
	mink_compare("guard", target + GIB, mink_map(4096), 4096);
}

/* This page list is longer than the longest command that the model takes. */
TEST_F(large, region)
{
	check_long_list(33UL * GIB);
}

/* The model has 1 GiB for all page lists together, and this one alone needs more. */
TEST_F(large, region_past_the_limit)
{
	ASSERT_EQ(NULL, register_long_list(513UL * GIB));
	/* mlx5_core has its own translation of firmware's status. */
	EXPECT_EQ(mink_stack() == MINK_STACK_MLX5 ? EAGAIN : ENOMEM, errno);
	check_long_list(GIB);
}

/* Fills the largest CQ, with flushed receives because those are the cheapest completions. */
TEST_F(large, cq)
{
	const unsigned int depth = 8192;
	struct ibv_cq *cq = mink_create_cq(mink_device_attr().max_cqe);
	unsigned int rounds = cq->cqe / depth;
	unsigned int *polled = MUST_GET(calloc(rounds, sizeof(*polled)));
	const char *flushes = "hw_counters/resp_cqe_flush_error";
	uint64_t before = mink_counter(flushes);
	struct ibv_recv_wr *bad, *list = MUST_GET(calloc(depth, sizeof(*list)));

	for (unsigned int round = 0; round < rounds; round++) {
		struct ibv_qp_cap cap = { .max_send_wr = 1,
					  .max_recv_wr = depth,
					  .max_recv_sge = 1 };
		struct mink_end end = { .qp = MUST_GET(create_qp(cq, cap)), .conf = *MINK_CONF() };

		end.peer = &end;
		for (unsigned int i = 0; i < depth; i++) {
			list[i].wr_id = round * depth + i;
			list[i].next = i + 1 < depth ? &list[i + 1] : NULL;
		}
		ASSERT_EQ(0, mink_move_to(&end, IBV_QPS_INIT));
		ASSERT_EQ(0, ibv_post_recv(end.qp, list, &bad));
		ASSERT_EQ(0, mink_move_to(&end, IBV_QPS_ERR));
	}
	ASSERT_GE(rounds * depth, 4000000);
	WAIT_UNTIL(mink_counter(flushes) - before == rounds * depth);

	/* Each QP's completions are in order, but those of different QPs may be interleaved. */
	for (unsigned int left = rounds * depth; left; left--) {
		struct ibv_wc wc;

		ASSERT_EQ(1, ibv_poll_cq(cq, 1, &wc));
		ASSERT_EQ(IBV_WC_WR_FLUSH_ERR, wc.status);
		ASSERT_LT(wc.wr_id, rounds * depth);
		ASSERT_EQ(polled[wc.wr_id / depth]++, wc.wr_id % depth);
	}
	mink_expect_empty(cq);
	EXPECT_FALSE(mink_event_pending());
}

static void *make_qp(struct ibv_cq *cq)
{
	return create_qp(cq, (struct ibv_qp_cap){ .max_send_wr = 1, .max_send_sge = 1 });
}

static void *make_cq(struct ibv_cq *cq)
{
	return ibv_create_cq(mink_context(), 1, NULL, NULL, 0);
}

static void *make_mr(struct ibv_cq *cq)
{
	return ibv_reg_mr(mink_pd(), cq, 1, 0);
}

TABLE(many)
{
	void *(*make)(struct ibv_cq *cq);
};

ROW(many, qps, make_qp);
ROW(many, cqs, make_cq);
ROW(many, mrs, make_mr);

/* The newest objects, with the highest numbers, must work too. */
TEST_F(many, at_once)
{
	struct ibv_cq *cq = mink_create_cq(1);
	struct mink_pair *p;

	mink_shell("sysctl -q vm.max_map_count=%d", 16 * MANY);
	for (int made = 0; made < MANY; made++)
		if (!variant->make(cq))
			mink_fail("only %d could be made: %m", made);
	p = mink_pair_open(MINK_CONF());
	mink_exercise(p);
	mink_pair_close(&p);
}

TEST_HARNESS_MAIN
