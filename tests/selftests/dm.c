// SPDX-License-Identifier: GPL-2.0-or-later
/* Device memory. A program reaches it by copies of whole words, and the device from address 0. */
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/selftest.h"

#define SIZE (32 * KIB)
/* The bytes of the allocation on each side of a region. */
#define MARGIN 200
#define MARK 0xa5
#define MAX_PIECES 4096

static struct ibv_dm *try_alloc(struct ibv_context *context, size_t length)
{
	return ibv_alloc_dm(context, &(struct ibv_alloc_dm_attr){ .length = length });
}

static size_t capacity(void)
{
	struct ibv_device_attr_ex attr;

	MUST(ibv_query_device_ex(mink_context(), NULL, &attr));
	if (attr.max_dm_size < 128 * KIB)
		mink_fail("the device has %zu bytes of memory", (size_t)attr.max_dm_size);
	return attr.max_dm_size;
}

static struct ibv_dm *fill(struct ibv_dm *dm, uint8_t byte, size_t size)
{
	uint8_t *data = memset(MUST_GET(malloc(size)), byte, size);

	MUST(ibv_memcpy_to_dm(dm, 0, data, size));
	free(data);
	return dm;
}

static size_t count_bytes(struct ibv_dm *dm, size_t offset, size_t size, uint8_t byte)
{
	uint8_t *data = MUST_GET(malloc(size));
	size_t count = 0;

	MUST(ibv_memcpy_from_dm(data, dm, offset, size));
	for (size_t i = 0; i < size; i++)
		count += data[i] == byte;
	free(data);
	return count;
}

static void create_region(struct mink_end *end)
{
	size_t size = end->conf.buffer_size, whole = size + 2 * MARGIN;

	end->backing = fill(MUST_GET(try_alloc(mink_context(), whole)), MARK, whole);
	end->mr = MUST_GET(ibv_reg_dm_mr(end->conf.pd, end->backing, MARGIN, size,
					 end->conf.mr_access | IBV_ACCESS_ZERO_BASED));
	end->buffer = mink_map(size);
	end->address.buffer = 0;
}

static void destroy_region(struct mink_end *end)
{
	if (count_bytes(end->backing, 0, MARGIN, MARK) != MARGIN ||
	    count_bytes(end->backing, MARGIN + end->conf.buffer_size, MARGIN, MARK) != MARGIN)
		mink_fail("the %s's device memory has changed outside its region", end->name);
	MUST(ibv_free_dm(end->backing));
	munmap(end->buffer, end->conf.buffer_size);
}

/* The bytes that fill up the first and last words are written with what they should hold. */
static void store(const struct mink_end *end, size_t offset, size_t size)
{
	size_t start = offset & ~3;

	MUST(ibv_memcpy_to_dm(end->backing, MARGIN + start, end->expected + start,
			      roundup(offset + size, 4) - start));
}

static void load(const struct mink_end *end, size_t offset, size_t size)
{
	size_t start = offset & ~3;

	MUST(ibv_memcpy_from_dm(end->buffer + start, end->backing, MARGIN + start,
				roundup(offset + size, 4) - start));
}

static const struct mink_region on_device = { create_region, destroy_region, store, load };

#define DM_PAIR(name, requester, responder, ...)                                            \
	PAIR(name, .buffer_size = SIZE, .foreign_addresses = true, .req_region = requester, \
	     .resp_region = responder, __VA_ARGS__)

TABLE(traffic)
{
	const struct mink_region *requester, *responder;
	enum ibv_qp_type type;
};

ROW(traffic, requester, &on_device, NULL, IBV_QPT_RC);
ROW(traffic, responder, NULL, &on_device, IBV_QPT_RC);
ROW(traffic, both, &on_device, &on_device, IBV_QPT_RC);
ROW(traffic, xrc, &on_device, &on_device, IBV_QPT_XRC_SEND);
ROW(traffic, paged_peer, &mink_paged, &on_device, IBV_QPT_RC);

TEST_F(traffic, mixed)
{
	const struct mink_traffic traffic = {
		.operations = mink_operations(200),
		.max_length = 9000,
	};
	DM_PAIR(p, variant->requester, variant->responder, .type = variant->type);

	mink_run_traffic(&p, 1, &traffic);
	mink_transfer(p, IBV_WR_RDMA_WRITE, 0, SIZE);
	mink_refresh(p);
	mink_transfer(p, IBV_WR_RDMA_READ, 0, SIZE);
}

TEST(unreliable_transports)
{
	for (enum ibv_qp_type type = IBV_QPT_UC; type <= IBV_QPT_UD; type++) {
		DM_PAIR(p, &on_device, &on_device, .type = type);

		mink_exercise(p);
	}
}

TEST(bounds)
{
	DM_PAIR(p, &on_device, &on_device);

	mink_expect_bounds(p);
}

TEST(read_only_region)
{
	DM_PAIR(p, &on_device, &on_device, .mr_access = IBV_ACCESS_REMOTE_READ);

	mink_expect_read_only(p);
}

/* Random pieces go to several allocations, of which none may show another's. */
TEST(copies)
{
	static const size_t sizes[] = { 4, 60, 64, 68, PAGE, PAGE + 4, 5 * PAGE };
	uint8_t *expected = mink_map(ARRAY_SIZE(sizes) * SIZE), *seen = mink_map(SIZE);
	struct ibv_dm *dms[ARRAY_SIZE(sizes)];
	uint64_t random = mink_seed();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		dms[i] = fill(MUST_GET(try_alloc(mink_context(), sizes[i])), 0, sizes[i]);
	for (size_t step = 0; step < 20 * ARRAY_SIZE(sizes); step++) {
		size_t i = step % ARRAY_SIZE(sizes);
		size_t offset = 4 * mink_random_between(&random, 0, sizes[i] / 4 - 1);
		size_t length = 4 * mink_random_between(&random, 1, (sizes[i] - offset) / 4);
		uint8_t *copy = expected + i * SIZE;

		MUST(ibv_memcpy_from_dm(seen, dms[i], 0, sizes[i]));
		mink_compare("an allocation", seen, copy, sizes[i]);
		mink_random_fill(&random, copy + offset, length);
		MUST(ibv_memcpy_to_dm(dms[i], offset, copy + offset, length));
		MUST(ibv_memcpy_from_dm(seen, dms[i], offset, length));
		mink_compare("a piece", seen, copy + offset, length);
	}
}

TEST(bad_arguments)
{
	const unsigned int access = IBV_ACCESS_ZERO_BASED | IBV_ACCESS_LOCAL_WRITE;
	struct ibv_dm *dm = fill(MUST_GET(try_alloc(mink_context(), 256)), MARK, 256);
	struct ibv_pd *pd = mink_pd();
	uint8_t data[512] = {};
	struct ibv_mr *mr;

	EXPECT_EQ(NULL, try_alloc(mink_context(), 0));
	EXPECT_EQ(NULL, try_alloc(mink_context(), capacity() + 1));
	EXPECT_EQ(NULL, ibv_alloc_dm(mink_context(), &(struct ibv_alloc_dm_attr){ 64, 40 }));

	EXPECT_NE(0, ibv_memcpy_to_dm(dm, 0, data, 260));
	EXPECT_NE(0, ibv_memcpy_to_dm(dm, 256, data, 4));
	EXPECT_NE(0, ibv_memcpy_from_dm(data, dm, 252, 8));
	EXPECT_EQ(256, count_bytes(dm, 0, 256, MARK));

	EXPECT_EQ(NULL, ibv_reg_dm_mr(pd, dm, 0, 256, IBV_ACCESS_LOCAL_WRITE));
	EXPECT_EQ(NULL, ibv_reg_dm_mr(pd, dm, 0, 257, access));
	EXPECT_EQ(NULL, ibv_reg_dm_mr(pd, dm, 200, 57, access));
	EXPECT_EQ(NULL, ibv_reg_dm_mr(pd, dm, -8, 16, access));
	EXPECT_EQ(NULL, ibv_reg_dm_mr(pd, dm, 0, 256, access | IBV_ACCESS_ON_DEMAND));

	mr = MUST_GET(ibv_reg_dm_mr(pd, dm, 200, 56, access));
	EXPECT_EQ(EBUSY, ibv_free_dm(dm));
	EXPECT_EQ(0, ibv_dereg_mr(mr));
	EXPECT_EQ(0, ibv_free_dm(dm));
}

/* Takes pieces until there are no more, checks that they hold no MARK, and leaves them full of it. */
static size_t exhaust(struct ibv_context *context, size_t size, struct ibv_dm **pieces)
{
	size_t count = 0;

	for (; count < MAX_PIECES && (pieces[count] = try_alloc(context, size)); count++) {
		if (count_bytes(pieces[count], 0, size, MARK))
			mink_fail("piece %zu of %zu bytes holds another's data", count, size);
		fill(pieces[count], MARK, size);
	}
	if (!count || count * size > capacity())
		mink_fail("%zu pieces of %zu bytes were to be had", count, size);
	return count;
}

TEST(runs_out_and_comes_back_clean)
{
	const size_t sizes[] = { PAGE, 64, 3 * PAGE, capacity(), PAGE };
	static struct ibv_dm *pieces[2 * MAX_PIECES];
	struct ibv_context *other = mink_open_context();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t count = exhaust(mink_context(), sizes[i], pieces);

		if (sizes[i] == PAGE)
			EXPECT_EQ(capacity() / PAGE, count);
		EXPECT_EQ(NULL, try_alloc(other, sizes[i]));
		MUST(ibv_free_dm(pieces[count / 2]));
		ASSERT_EQ(1, exhaust(other, sizes[i], pieces + count));
		pieces[count / 2] = pieces[count];
		while (count--)
			MUST(ibv_free_dm(pieces[count]));
	}
}

TEST(owner_that_dies_leaves_nothing)
{
	static struct ibv_dm *pieces[MAX_PIECES];
	pid_t child = fork();
	int status;

	if (!child) {
		exhaust(mink_context(), PAGE, pieces);
		raise(SIGKILL);
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(SIGKILL, status);
	EXPECT_EQ(1, exhaust(mink_context(), capacity(), pieces));
}

GROUP_HARNESS_MAIN
