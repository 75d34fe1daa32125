// SPDX-License-Identifier: GPL-2.0-or-later
/* Parent and thread domains, and objects imported from another context. */
#include "lib/selftest.h"

struct ledger {
	unsigned int taken, returned;
};

static void *take(struct ibv_pd *pd, void *context, size_t size, size_t alignment, uint64_t type)
{
	struct ledger *ledger = context;
	void *memory = MUST_GET(aligned_alloc(alignment, size));

	ledger->taken++;
	return memset(memory, 0, size);
}

static void give_back(struct ibv_pd *pd, void *context, void *memory, uint64_t type)
{
	struct ledger *ledger = context;

	ledger->returned++;
	free(memory);
}

static void exercise_in(struct ibv_pd *pd)
{
	PAIR(p, .pd = pd);

	mink_exercise(p);
}

TEST(parent_domain_allocates_the_rings)
{
	struct ledger ledger = {};
	struct ibv_parent_domain_init_attr attr = {
		.pd = mink_pd(),
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
			     IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT,
		.alloc = take,
		.free = give_back,
		.pd_context = &ledger,
	};
	struct ibv_pd *parent = MUST_GET(ibv_alloc_parent_domain(mink_context(), &attr));

	exercise_in(parent);
	EXPECT_GE(ledger.taken, 2);
	EXPECT_EQ(ledger.taken, ledger.returned);
	EXPECT_EQ(0, ibv_dealloc_pd(parent));
}

/* On the mlx5 stack this needs the device property blueflame. */
TEST(thread_domain)
{
	struct ibv_td_init_attr td_attr = {};
	struct ibv_parent_domain_init_attr attr = {
		.pd = mink_pd(),
		.td = MUST_GET(ibv_alloc_td(mink_context(), &td_attr)),
	};
	struct ibv_pd *parent = MUST_GET(ibv_alloc_parent_domain(mink_context(), &attr));

	exercise_in(parent);
	EXPECT_EQ(EBUSY, ibv_dealloc_td(attr.td));
	EXPECT_EQ(0, ibv_dealloc_pd(parent));
	EXPECT_EQ(0, ibv_dealloc_td(attr.td));
}

TEST(imported_context_pd_and_mr)
{
	struct ibv_context *context = MUST_GET(ibv_import_device(dup(mink_context()->cmd_fd)));
	struct ibv_pd *pd = MUST_GET(ibv_import_pd(context, mink_pd()->handle));
	PAIR(original);
	PAIR(imported, .pd = pd);
	struct ibv_mr *mr = MUST_GET(ibv_import_mr(pd, original->resp.mr->handle));
	struct mink_wr wr = mink_wr(&imported->req, IBV_WR_RDMA_WRITE, 0, 0, 100);

	mink_exercise(imported);
	EXPECT_EQ(original->resp.mr->lkey, mr->lkey);
	EXPECT_EQ(original->resp.mr->length, mr->length);

	wr.rkey = mr->rkey;
	wr.remote_addr = original->resp.address.buffer;
	mink_perform(&imported->req, &wr, IBV_WC_SUCCESS);
	memcpy(original->resp.expected, imported->req.expected, 100);
	mink_check_memory(original);

	ibv_unimport_mr(mr);
	mink_exercise(original);
}

TEST_HARNESS_MAIN
