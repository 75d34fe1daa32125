// SPDX-License-Identifier: GPL-2.0-or-later
/* Regions on a dma-buf, which /dev/udmabuf makes from a memfd. */
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/selftest.h"

#define SIZE (128 * KIB - 200)

/* Returns a dma-buf of zeros. The pages are made from last to first, to keep them apart. */
static int create_dmabuf(size_t size, uint8_t **memory)
{
	int memfd = memfd_create("dmabuf", MFD_ALLOW_SEALING);
	struct udmabuf_create request = { .memfd = memfd, .size = size };
	int device = open("/dev/udmabuf", O_RDWR), fd;

	MUST(device < 0 ? -1 : 0);
	MUST(ftruncate(memfd, size));
	MUST(fcntl(memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
	for (size_t end = size; end; end -= PAGE)
		(*memory)[end - 1] = 0;
	fd = ioctl(device, UDMABUF_CREATE, &request);
	MUST(fd < 0 ? -1 : 0);
	close(device);
	close(memfd);
	return fd;
}

/* Where a region starts in its dma-buf, and the address that it has there. */
struct layout {
	struct mink_region region;
	size_t offset;
	uint64_t iova;
};

static const struct layout *layout_of(const struct mink_end *end)
{
	return (const struct layout *)end->region;
}

static size_t whole_size(const struct mink_end *end)
{
	return roundup(layout_of(end)->offset + end->conf.buffer_size + PAGE, PAGE);
}

/* The descriptor is closed at once, so only the region keeps the dma-buf. */
static void create_region(struct mink_end *end)
{
	const struct layout *layout = layout_of(end);
	uint8_t *memory;
	int fd = create_dmabuf(whole_size(end), &memory);

	end->mr = MUST_GET(ibv_reg_dmabuf_mr(end->conf.pd, layout->offset, end->conf.buffer_size,
					     layout->iova, fd, end->conf.mr_access));
	close(fd);
	end->backing = memory;
	end->buffer = memory + layout->offset;
	end->address.buffer = layout->iova;
}

static void destroy_region(struct mink_end *end)
{
	uint8_t *zeros = mink_map(whole_size(end));

	memset(end->buffer, 0, end->conf.buffer_size);
	mink_compare("the dma-buf around the region", end->backing, zeros, whole_size(end));
	munmap(end->backing, whole_size(end));
	munmap(zeros, whole_size(end));
}

#define LAYOUT(offset, iova) { { create_region, destroy_region }, offset, iova }

static const struct layout from_zero = LAYOUT(0, 0);
static const struct layout later_page = LAYOUT(5 * PAGE, 0x7000);
static const struct layout within_a_page = LAYOUT(3 * PAGE + 0xa08, 0xa08);
static const struct layout high = LAYOUT(0xff8, 0xfedcba9876543ff8);

#define DMABUF_PAIR(name, ...) \
	PAIR(name, .buffer_size = SIZE, .foreign_addresses = true, __VA_ARGS__)

TABLE(traffic)
{
	const struct mink_region *requester, *responder;
	enum ibv_qp_type type;
};

ROW(traffic, requester, &from_zero.region, NULL, IBV_QPT_RC);
ROW(traffic, responder, NULL, &from_zero.region, IBV_QPT_RC);
ROW(traffic, offsets, &later_page.region, &within_a_page.region, IBV_QPT_RC);
ROW(traffic, high_iova, &high.region, &high.region, IBV_QPT_RC);
ROW(traffic, xrc, &within_a_page.region, &later_page.region, IBV_QPT_XRC_SEND);
ROW(traffic, paged_peer, &mink_paged, &within_a_page.region, IBV_QPT_RC);

TEST_F(traffic, mixed)
{
	const struct mink_traffic traffic = {
		.operations = mink_operations(200),
		.max_length = 20 * KIB,
	};
	DMABUF_PAIR(p, .type = variant->type, .req_region = variant->requester,
		    .resp_region = variant->responder);

	mink_run_traffic(&p, 1, &traffic);
	mink_transfer(p, IBV_WR_RDMA_WRITE, 0, SIZE);
	mink_refresh(p);
	mink_transfer(p, IBV_WR_RDMA_READ, 0, SIZE);
}

TEST(unreliable_transports)
{
	for (enum ibv_qp_type type = IBV_QPT_UC; type <= IBV_QPT_UD; type++) {
		DMABUF_PAIR(p, .type = type, .req_region = &high.region,
			    .resp_region = &within_a_page.region);

		mink_exercise(p);
	}
}

/* The dma-buf goes on at both sides of the region. */
TEST(bounds)
{
	DMABUF_PAIR(p, .req_region = &within_a_page.region, .resp_region = &later_page.region);

	mink_expect_bounds(p);
}

TEST(read_only_region)
{
	DMABUF_PAIR(p, .req_region = &from_zero.region, .resp_region = &from_zero.region,
		    .mr_access = IBV_ACCESS_REMOTE_READ);

	mink_expect_read_only(p);
}

/* Nothing but two regions holds the memory. The second keeps the data when the first has gone. */
TEST(outlives_descriptor_and_mapping)
{
	const size_t size = 8 * PAGE;
	struct ibv_mr *mrs[2];
	uint8_t *memory;
	int fd = create_dmabuf(size, &memory);
	PAIR(p);

	for (int i = 0; i < 2; i++)
		mrs[i] = MUST_GET(
			ibv_reg_dmabuf_mr(mink_pd(), 0, size, i * MIB, fd, MINK_FULL_ACCESS));
	close(fd);
	munmap(memory, size);
	for (int i = 0; i < 2; i++) {
		struct mink_wr wr = mink_wr(&p->req, i ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, i,
					    i * size, size);

		wr.sge[0] = (struct ibv_sge){ i * MIB, size, mrs[i]->lkey };
		mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
		MUST(ibv_dereg_mr(mrs[i]));
		/* Takes and fills any pages that have been freed. */
		memset(mink_map(MIB), 0xee, MIB);
	}
	memcpy(p->resp.expected + size, p->resp.expected, size);
	mink_check_memory(p);
}

TABLE(refused)
{
	uint64_t offset;
	size_t length;
	uint64_t iova;
	int access;
};

/* The dma-buf has four pages. */
ROW(refused, empty, 0, 0, 0);
ROW(refused, too_long, 0, 4 * PAGE + 1, 0);
ROW(refused, ends_outside, 3 * PAGE, 2 * PAGE, 0);
ROW(refused, starts_outside, 4 * PAGE, 1, 0);
ROW(refused, wraps, -(uint64_t)PAGE, 2 * PAGE, 0);
ROW(refused, iova_elsewhere_in_its_page, 8, PAGE, 16);
ROW(refused, remote_write_alone, 0, PAGE, 0, IBV_ACCESS_REMOTE_WRITE);
ROW(refused, on_demand, 0, PAGE, 0, IBV_ACCESS_ON_DEMAND);

TEST_F(refused, registration)
{
	uint8_t *memory;
	int fd = create_dmabuf(4 * PAGE, &memory);

	EXPECT_EQ(NULL, ibv_reg_dmabuf_mr(mink_pd(), variant->offset, variant->length,
					  variant->iova, fd, variant->access));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_NE(NULL, ibv_reg_dmabuf_mr(mink_pd(), 0, 4 * PAGE, 0, fd, 0));
}

TEST(other_descriptors)
{
	struct ibv_pd *pd = mink_pd();
	int fd = memfd_create("plain", 0);

	MUST(ftruncate(fd, PAGE));
	EXPECT_EQ(NULL, ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, fd, 0));
	EXPECT_EQ(EINVAL, errno);
	close(fd);
	EXPECT_EQ(NULL, ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, fd, 0));
	EXPECT_EQ(EBADF, errno);
}

GROUP_HARNESS_MAIN
