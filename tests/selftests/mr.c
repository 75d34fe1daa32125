// SPDX-License-Identifier: GPL-2.0-or-later
/* Memory regions. */
#include "lib/selftest.h"

#define PAGE 4096
#define HUGE_PAGE (2 * MIB)
#define LENGTH 10000

/* Writes the start of the requester's buffer there, and reads it back behind that. */
static void write_and_read(struct mink_pair *p, uint32_t rkey, uint64_t iova, const void *landing)
{
	struct mink_wr write = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, LENGTH);
	struct mink_wr read = mink_wr(&p->req, IBV_WR_RDMA_READ, 1, LENGTH, LENGTH);
	static uint64_t random;

	mink_scramble(&p->req, 0, 2 * LENGTH, &random);
	write.rkey = read.rkey = rkey;
	write.remote_addr = read.remote_addr = iova;
	mink_perform(&p->req, &write, IBV_WC_SUCCESS);
	mink_perform(&p->req, &read, IBV_WC_SUCCESS);
	mink_compare("written", landing, p->req.expected, LENGTH);
	memcpy(p->req.expected + LENGTH, p->req.expected, LENGTH);
}

static void expect_refused(struct mink_pair *p, enum ibv_wr_opcode opcode, uint32_t rkey,
			   uint64_t iova)
{
	struct mink_wr wr = mink_wr(&p->req, opcode, 0, 0, 1);

	wr.rkey = rkey;
	wr.remote_addr = iova;
	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_pair_connect(p);
}

TABLE(iova)
{
	uint64_t iova;
};

ROW(iova, zero, 0);
ROW(iova, unaligned, 0x18f7ff);
ROW(iova, across_4_gib, 0xfffff123);
ROW(iova, near_the_top, 0xffffffffffff0008);

/* The kernel maps by pages, so the iova and the address agree in their low bits. */
TEST_F(iova, maps_exactly_the_region)
{
	PAIR(p);
	size_t start = PAGE + variant->iova % PAGE, size = LENGTH + 77;
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr_iova(mink_pd(), p->resp.buffer + start, size,
						     variant->iova, MINK_FULL_ACCESS));
	struct ibv_sge sge = { .addr = variant->iova + 5, .length = 50, .lkey = mr->lkey };

	write_and_read(p, mr->rkey, variant->iova + 77, p->resp.buffer + start + 77);
	mink_note_copy(&p->resp, start + 77, 0, LENGTH);

	MUST(mink_try_recv(&p->resp, 0, &sge, 1));
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 50);
	mink_expect_ok(p->req.send_cq, 0);
	mink_expect_ok(p->resp.recv_cq, 0);
	mink_note_copy(&p->resp, start + 5, 0, 50);

	expect_refused(p, IBV_WR_RDMA_WRITE, mr->rkey, variant->iova - 1);
	expect_refused(p, IBV_WR_RDMA_WRITE, mr->rkey, variant->iova + size);
	mink_check_memory(p);
}

/* Touching the pages backwards and in strides makes them physically scattered. */
TEST(many_scattered_pages)
{
	const size_t size = 16 * MIB;
	uint8_t *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;
	PAIR(p);

	/* EINVAL means that the kernel has no transparent huge pages, which is as good. */
	ASSERT_TRUE(!madvise(memory, size, MADV_NOHUGEPAGE) || errno == EINVAL);
	for (size_t i = 0; i < size / PAGE; i++)
		memory[i * 1021 * PAGE % size] = 1;
	mr = MUST_GET(ibv_reg_mr(mink_pd(), memory, size, MINK_FULL_ACCESS));
	for (size_t end = size; end >= LENGTH; end -= end > MIB ? MIB + 1 : end)
		write_and_read(p, mr->rkey, (uintptr_t)memory + end - LENGTH,
			       memory + end - LENGTH);
	mink_check_memory(p);
}

TEST(huge_pages)
{
	const size_t size = 2 * HUGE_PAGE, starts[] = { 0, PAGE + 1, HUGE_PAGE - LENGTH / 2 };
	uint8_t *memory;
	PAIR(p);

	mink_shell("[ $(cat /proc/sys/vm/nr_hugepages) -ge 2 ] || sysctl -q vm.nr_hugepages=2");
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB,
		      -1, 0);
	ASSERT_NE(MAP_FAILED, memory);
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		uint8_t *start = memory + starts[i], *across = memory + starts[2];
		/* The second iova is not aligned to a huge page, which forces 4 KiB pages. */
		uint64_t iovas[] = { (uintptr_t)start, (uintptr_t)start + PAGE };

		for (size_t j = 0; j < ARRAY_SIZE(iovas); j++) {
			struct ibv_mr *mr = MUST_GET(ibv_reg_mr_iova(
				mink_pd(), start, size - starts[i], iovas[j], MINK_FULL_ACCESS));

			write_and_read(p, mr->rkey, iovas[j], start);
			write_and_read(p, mr->rkey, iovas[j] + (across - start), across);
			ASSERT_EQ(0, ibv_dereg_mr(mr));
		}
	}
	mink_check_memory(p);
}

TEST(bad_registrations)
{
	uint8_t *memory = mink_map(3 * PAGE);

	ASSERT_EQ(0, munmap(memory + 2 * PAGE, PAGE));
	ASSERT_EQ(0, mprotect(memory + PAGE, PAGE, PROT_READ));
	EXPECT_EQ(NULL, ibv_reg_mr(mink_pd(), memory, 3 * PAGE, 0));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(NULL, ibv_reg_mr(mink_pd(), memory, 2 * PAGE, IBV_ACCESS_LOCAL_WRITE));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(NULL, ibv_reg_mr(mink_pd(), memory, PAGE, IBV_ACCESS_REMOTE_WRITE));
	EXPECT_EQ(EINVAL, errno);
	EXPECT_EQ(NULL, ibv_reg_mr(mink_pd(), memory, SIZE_MAX, 0));
	EXPECT_NE(NULL, ibv_reg_mr(mink_pd(), memory, 2 * PAGE, IBV_ACCESS_REMOTE_READ));
}

TEST(reregister_translation)
{
	uint8_t *memory = mink_map(MIB);
	PAIR(p);
	struct ibv_mr *mr = p->resp.mr;

	for (size_t size = LENGTH; size <= MIB; size *= 10) {
		ASSERT_EQ(0,
			  ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, memory, size, 0));
		write_and_read(p, mr->rkey, (uintptr_t)memory + size - LENGTH,
			       memory + size - LENGTH);
		expect_refused(p, IBV_WR_RDMA_WRITE, mr->rkey, (uintptr_t)memory + size);
		expect_refused(p, IBV_WR_RDMA_WRITE, mr->rkey, p->resp.address.buffer);
	}
	mink_check_memory(p);
}

TEST(reregister_access)
{
	PAIR(p, .mr_access = IBV_ACCESS_LOCAL_WRITE);
	struct ibv_mr *mr = p->resp.mr;

	expect_refused(p, IBV_WR_RDMA_READ, mr->rkey, p->resp.address.buffer);
	ASSERT_EQ(0, ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, MINK_FULL_ACCESS));
	write_and_read(p, mr->rkey, p->resp.address.buffer, p->resp.buffer);
	mink_note_copy(&p->resp, 0, 0, LENGTH);
	ASSERT_EQ(0, ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				  IBV_ACCESS_REMOTE_READ));
	expect_refused(p, IBV_WR_RDMA_WRITE, mr->rkey, p->resp.address.buffer + LENGTH);
	mink_check_memory(p);
}

/* Only a new key can have another ordering. The region keeps its pages and its iova. */
TEST(reregister_ordering)
{
	const unsigned int orderings[] = { IBV_ACCESS_RELAXED_ORDERING, 0 };
	const uint64_t iova = 16 * MIB;
	uint8_t *memory = mink_map(LENGTH);
	struct ibv_mr *mr =
		MUST_GET(ibv_reg_mr_iova2(mink_pd(), memory, LENGTH, iova, MINK_FULL_ACCESS));
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(orderings); i++) {
		uint32_t old_key = mr->rkey;

		ASSERT_EQ(0, ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
					  MINK_FULL_ACCESS | orderings[i]));
		ASSERT_NE(old_key, mr->rkey);
		memset(memory, 0, LENGTH);
		write_and_read(p, mr->rkey, iova, memory);
		expect_refused(p, IBV_WR_RDMA_WRITE, old_key, iova);
	}
	EXPECT_EQ(0, ibv_dereg_mr(mr));
}

TEST(reregister_pd)
{
	PAIR(p);
	PAIR(other, .pd = MUST_GET(ibv_alloc_pd(mink_context())));
	struct ibv_mr *mr = p->resp.mr;

	ASSERT_EQ(0, ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other->resp.conf.pd, NULL, 0, 0));
	expect_refused(p, IBV_WR_RDMA_READ, mr->rkey, p->resp.address.buffer);
	write_and_read(other, mr->rkey, p->resp.address.buffer, p->resp.buffer);
}

TABLE(fork)
{
	bool announced;
};

ROW(fork, plain, false);
ROW(fork, after_fork_init, true);

static void use_a_context_of_its_own(void)
{
	PAIR(own, .pd = MUST_GET(ibv_alloc_pd(mink_open_context())));

	mink_exercise(own);
}

/*
 * If fork() shared the pinned pages with the child, the parent's next write would copy a page and
 * leave the device with the old one.
 */
TEST_F(fork, parent_keeps_its_pages)
{
	int ready[2], release[2], status;
	struct mink_pair *p;
	char token = 0;
	pid_t child;

	if (variant->announced)
		MUST(ibv_fork_init());
	p = mink_pair_open(MINK_CONF());
	mink_exercise(p);
	MUST(pipe(ready) || pipe(release) ? -1 : 0);

	child = fork();
	if (!child) {
		close(release[1]);
		use_a_context_of_its_own();
		_exit(write(ready[1], &token, 1) != 1 || read(release[0], &token, 1));
	}
	close(ready[1]);
	mink_exercise(p);
	ASSERT_EQ(1, read(ready[0], &token, 1));
	mink_exercise(p);

	close(release[1]);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	mink_exercise(p);
	mink_pair_close(&p);
}

TEST_HARNESS_MAIN
