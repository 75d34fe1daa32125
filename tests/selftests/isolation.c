// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An unprivileged process on the mink stack, which knows all of another's keys and
 * numbers, and writes what it likes to its own rings, doorbells and device file.
 */
#include <rdma/ib_user_verbs.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "firmware-iface/bar.h"
#include "firmware-iface/cq_ring.h"
#include "firmware-iface/mkey.h"
#include "firmware-iface/wqe.h"
#include "kernel/uapi/mink-abi.h"
#include "lib/selftest.h"
#include "userspace/provider/minkdv.h"

#define NOBODY 65534
#define RESERVED_LKEY 0x200 /* lets the kernel's QPs use bus addresses */
#define CQN_SWEEP (1 << 16)

struct victim {
	struct ibv_mr mr;
	uint32_t qpn;
};

/*
 * Maps the process's UAR a second time, and replaces libmink's mapping with ordinary memory. From
 * then on only the test's own doorbells reach the device.
 */
static volatile uint8_t *take_doorbells(void)
{
	int device = mink_context()->cmd_fd;
	FILE *maps = MUST_GET(fopen("/proc/self/maps", "r"));
	unsigned long offset;
	char line[256];
	void *page;

	while (!strstr(MUST_GET(fgets(line, sizeof(line), maps)), "/uverbs"))
		;
	fclose(maps);
	MUST(sscanf(line, "%p-%*x %*s %lx", &page, &offset) != 2 ? EINVAL : 0);
	mmap(page, MINK_PAGE, PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return mmap(NULL, MINK_PAGE, PROT_WRITE, MAP_SHARED, device, offset);
}

static void ring(volatile uint8_t *doorbells, enum mink_uar_reg reg, uint64_t value)
{
	*(volatile uint64_t *)(doorbells + reg) = htobe64(value);
}

static void expect_refusal(struct mink_pair *p, const struct mink_wr *wr, enum ibv_wc_status status)
{
	mink_perform(&p->req, wr, status);
	mink_pair_connect(p);
}

static void try_key(struct mink_pair *p, uint32_t key, uint64_t addr)
{
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);

	wr.sge[0] = (struct ibv_sge){ addr, 8, key };
	expect_refusal(p, &wr, IBV_WC_LOC_PROT_ERR);
	wr.opcode = IBV_WR_RDMA_READ;
	expect_refusal(p, &wr, IBV_WC_LOC_PROT_ERR);

	wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);
	wr.rkey = key;
	wr.remote_addr = addr;
	expect_refusal(p, &wr, IBV_WC_REM_ACCESS_ERR);
	wr.opcode = IBV_WR_RDMA_READ;
	expect_refusal(p, &wr, IBV_WC_REM_ACCESS_ERR);
}

/* The driver makes its own keys first, so they have the lowest numbers and variants. */
static void foreign_keys(const struct victim *victim)
{
	PAIR(p);

	try_key(p, victim->mr.rkey, (uintptr_t)victim->mr.addr);
	for (uint32_t key = RESERVED_LKEY; key < RESERVED_LKEY + 0x300; key += 0x100)
		for (uint32_t variant = 0; variant < 4; variant++)
			if (key + variant != p->req.mr->lkey && key + variant != p->resp.mr->lkey)
				try_key(p, key + variant, MIB);
	mink_check_memory(p);
}

/* The device may refuse the bind itself, or accept it and refuse each access. */
static void window_onto_a_foreign_region(const struct victim *victim)
{
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), IBV_MW_TYPE_1));
	PAIR(p, .mr_access = MINK_FULL_ACCESS | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { p->resp.mr, (uintptr_t)victim->mr.addr, 64, MINK_REMOTE_ACCESS },
	};
	struct ibv_wc wc;

	p->resp.mr->lkey = victim->mr.lkey;
	MUST(ibv_bind_mw(p->resp.qp, mw, &bind));
	WAIT_UNTIL(ibv_poll_cq(p->resp.send_cq, 1, &wc));
	mink_pair_connect(p);
	try_key(p, mw->rkey, bind.bind_info.addr);
	mink_check_memory(p);
}

static uint8_t *last_ring;

static void *lend_ring(struct ibv_pd *pd, void *context, size_t size, size_t align, uint64_t type)
{
	if ((uint32_t)type != MINKDV_RESOURCE_QP)
		return IBV_ALLOCATOR_USE_DEFAULT;
	return last_ring = mink_map(size);
}

static void keep_ring(struct ibv_pd *pd, void *context, void *memory, uint64_t type)
{
}

/* The responder has no receive queue, so `last_ring` is its send queue. */
static struct mink_pair *open_with_bare_ring(void)
{
	struct ibv_parent_domain_init_attr attr = {
		.pd = mink_pd(),
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS,
		.alloc = lend_ring,
		.free = keep_ring,
	};
	struct ibv_pd *pd = MUST_GET(ibv_alloc_parent_domain(mink_context(), &attr));

	return mink_pair_open(MINK_CONF(.pd = pd, .srq = mink_create_srq(1), .timeout = 8,
					.rnr_retry = 0, .retry_count = 0));
}

struct raw_umr {
	struct mink_wqe_ctrl ctrl;
	struct mink_wqe_umr umr;
	uint8_t mkc[MINK_MKC_BYTES];
	uint64_t list[8];
};

/*
 * Runs a WQE that the test writes, and returns the QP's state afterwards. The posts through libmink
 * serve only to advance the doorbell record.
 */
static enum ibv_qp_state run_raw(struct mink_pair *p, volatile uint8_t *doorbells, uint8_t opcode,
				 uint32_t key, uint64_t mask)
{
	struct raw_umr wqe = {
		.ctrl = { htobe32(opcode),
			  htobe32(p->resp.qp->qp_num << 8 | sizeof(wqe) / MINK_WQE_UNIT),
			  .imm = htobe32(key) },
		.umr = { MINK_UMR_INLINE, .octowords = htobe16(4), .mask = htobe64(mask) },
		.list = { htobe64(MIB) },
	};

	mink_set(wqe.mkc, MINK_MKC_FREE, 1);
	mink_set(wqe.mkc, MINK_MKC_PD, 1);
	mink_pair_connect(p);
	for (size_t i = 0; i < sizeof(wqe) / MINK_WQE_BLOCK; i++)
		mink_send(&p->resp, IBV_WR_SEND, 0, 0, 0);
	memcpy(last_ring, &wqe, sizeof(wqe));
	ring(doorbells, MINK_UAR_SEND, p->resp.qp->qp_num << 8);
	return mink_state(&p->resp);
}

static void forged_key_changes(const struct victim *victim)
{
	struct mink_pair *p = open_with_bare_ring();
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), IBV_MW_TYPE_1));
	volatile uint8_t *doorbells = take_doorbells();
	const uint64_t changes[][2] = {
		{ p->resp.mr->lkey, 0 }, /* point the region's pages at bus addresses */
		{ p->resp.mr->lkey, MINK_UMR_MASK_PD },
		{ mw->rkey, MINK_UMR_MASK_PD },
		{ victim->mr.lkey, 0 },
		{ victim->mr.lkey, MINK_UMR_MASK_FREE },
	};

	if (run_raw(p, doorbells, MINK_WQE_OP_NOP, 0, 0) != IBV_QPS_RTS)
		mink_fail("a harmless WQE written by hand failed");
	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		if (run_raw(p, doorbells, MINK_WQE_OP_UMR, changes[i][0], changes[i][1]) !=
		    IBV_QPS_ERR)
			mink_fail("change %zu was not refused", i);
}

static void damage(void *memory, size_t size, uint64_t *random)
{
	for (int count = mink_random_between(random, 1, 3); count; count--)
		((uint8_t *)memory)[mink_random(random) % size] = mink_random(random);
}

static void damaged_rings(const struct victim *victim)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_SEND };
	struct mink_pair *p = open_with_bare_ring();
	volatile uint8_t *doorbells = take_doorbells();
	uint64_t random = mink_seed();

	for (int round = 0; round < 200; round++) {
		struct mink_wr wr = mink_wr(&p->resp, opcodes[round % 4], 0, 0, 8);

		if (round / 4 % 2) {
			wr.rkey = victim->mr.rkey;
			wr.remote_addr = (uintptr_t)victim->mr.addr;
		}
		mink_post(&p->resp, &wr);
		damage(last_ring, MINK_WQE_BLOCK, &random);
		ring(doorbells, MINK_UAR_SEND, p->resp.qp->qp_num << 8);
		for (int i = 0; i < 50; i++)
			ring(doorbells, mink_random(&random) % MINK_PAGE & ~7,
			     mink_random(&random));
		mink_bring_to(&p->resp, IBV_QPS_RTS);
	}
}

static int create_raw_cq(uint64_t ring_addr, uint64_t record, uint32_t entries, uint64_t *random)
{
	struct ib_uverbs_create_cq common = { .cqe = entries, .comp_channel = -1 };
	struct mink_uapi_create_cq own = { ring_addr, record, .log_stride = 6 };

	if (random)
		damage(&own, sizeof(own), random);
	return mink_raw_command(IB_USER_VERBS_CMD_CREATE_CQ, &common, sizeof(common), &own,
				sizeof(own));
}

static int create_raw_qp(uint64_t memory, struct ibv_cq *cq, uint64_t *random)
{
	struct ib_uverbs_create_qp common = {
		.pd_handle = mink_pd()->handle,
		.send_cq_handle = cq->handle,
		.recv_cq_handle = cq->handle,
		.max_send_wr = 16,
		.max_send_sge = 1,
		.qp_type = IBV_QPT_RC,
	};
	struct mink_uapi_create_qp own = { memory, memory + MINK_PAGE, .log_sq_size = 4 };

	if (random)
		damage(&own, sizeof(own), random);
	return mink_raw_command(IB_USER_VERBS_CMD_CREATE_QP, &common, sizeof(common), &own,
				sizeof(own));
}

static void foreign_doorbells(const struct victim *victim)
{
	uint64_t memory = (uintptr_t)mink_map(2 * MINK_PAGE);
	volatile uint8_t *doorbells = take_doorbells();
	struct mink_uapi_create_cq_resp created;

	ring(doorbells, MINK_UAR_SEND, victim->qpn << 8);
	/* The victim's CQs were created just before this one, so their numbers are near its own. */
	MUST(create_raw_cq(memory, memory + MINK_PAGE, 15, NULL));
	memcpy(&created,
	       (const uint8_t *)mink_raw_response() + sizeof(struct ib_uverbs_create_cq_resp),
	       sizeof(created));
	for (int distance = -CQN_SWEEP; distance < CQN_SWEEP; distance++)
		ring(doorbells, MINK_UAR_CQ_ARM, (created.cqn + distance) & MINK_NUMBER_MASK);
	for (uint32_t eqn = 0; eqn <= UINT8_MAX; eqn++)
		*(volatile uint32_t *)(doorbells + MINK_UAR_EQ_UPDATE) = htobe32(eqn << 24 | 77);
}

static void raw_requests(const struct victim *victim)
{
	uint64_t good = (uintptr_t)mink_map(2 * MINK_PAGE), random = mink_seed();
	const uint64_t bad[] = {
		0,
		good + 4,
		0xffff888000100000, /* a kernel address */
		-MINK_PAGE,
		(uintptr_t)mmap(NULL, MINK_PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
		(uintptr_t)take_doorbells(),
	};
	struct ibv_cq *cq = mink_create_cq(1);
	int mapped = 0;

	MUST(create_raw_cq(good, good + MINK_PAGE, 15, NULL));
	MUST(create_raw_qp(good, cq, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (!create_raw_cq(bad[i], good, 15, NULL) ||
		    !create_raw_cq(good, bad[i], 15, NULL) || !create_raw_qp(bad[i], cq, NULL))
			mink_fail("the kernel took %#lx for a queue", bad[i]);
	if (!create_raw_cq(good, good, INT32_MAX, NULL))
		mink_fail("the kernel took a CQ of any size");
	for (int round = 0; round < 300; round++) {
		create_raw_cq(good, good + MINK_PAGE, 15, &random);
		create_raw_qp(good, cq, &random);
	}

	for (off_t page = 0; page < 64; page++)
		for (size_t size = MINK_PAGE; size <= 2 * MINK_PAGE; size += MINK_PAGE)
			mapped += mmap(NULL, size, PROT_WRITE, MAP_SHARED, mink_context()->cmd_fd,
				       page * MINK_PAGE) != MAP_FAILED;
	if (mapped != 1)
		mink_fail("the device file has %d things to map, not one page", mapped);
}

static void locked_memory(const struct victim *victim)
{
	const struct rlimit limit = { MIB, MIB };
	char *memory = mink_map(2 * MIB);
	struct ibv_mr *mr;
	int cqs = 0;

	MUST(setrlimit(RLIMIT_MEMLOCK, &limit));
	mr = MUST_GET(ibv_reg_mr(mink_pd(), memory, MIB, 0));
	if (ibv_reg_mr(mink_pd(), memory + MIB, 1, 0) || errno != ENOMEM)
		mink_fail("a region past the limit gave \"%m\"");
	MUST(ibv_dereg_mr(mr));

	/* Each CQ pins one page for its ring and one for its doorbell record. */
	while (cqs < 1000 && ibv_create_cq(mink_context(), 1, NULL, NULL, 0))
		cqs++;
	if (cqs != MIB / MINK_PAGE / 2 || errno != ENOMEM)
		mink_fail("%d CQs fitted, and then \"%m\"", cqs);
}

TABLE(intruder)
{
	void (*act)(const struct victim *victim);
};

#define ACT(name) ROW(intruder, name, name)
ACT(foreign_doorbells);
ACT(foreign_keys);
ACT(window_onto_a_foreign_region);
ACT(forged_key_changes);
ACT(damaged_rings);
ACT(raw_requests);
ACT(locked_memory);

static void __attribute__((noreturn)) intrude(int news, void (*act)(const struct victim *victim))
{
	const struct rlimit limit = { 64 * MIB, 64 * MIB };
	struct victim victim;

	MUST(read(news, &victim, sizeof(victim)) == sizeof(victim) ? 0 : EPIPE);
	MUST(setrlimit(RLIMIT_MEMLOCK, &limit));
	MUST(setgid(NOBODY));
	MUST(setuid(NOBODY));
	act(&victim);
	_exit(0);
}

/*
 * The victim posts a WQE without ringing its doorbell, and leaves its CQ unarmed. If the intruder's
 * doorbells had any effect, the WQE would run or the CQ would raise an event.
 */
TEST_F(intruder, changes_nothing)
{
	volatile uint8_t *doorbells;
	struct victim victim;
	struct mink_pair *p;
	int news[2], status;
	pid_t child;

	ASSERT_EQ(0, pipe(news));
	child = fork();
	if (!child) {
		close(news[1]);
		intrude(news[0], variant->act);
	}
	p = mink_pair_open(MINK_CONF(.send_cq = mink_create_cq(8),
				     .mr_access = MINK_FULL_ACCESS | IBV_ACCESS_MW_BIND));
	doorbells = take_doorbells();
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, 0, 100);
	victim = (struct victim){ *p->resp.mr, p->req.qp->qp_num };
	ASSERT_EQ(sizeof(victim), write(news[1], &victim, sizeof(victim)));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);

	mink_expect_empty(p->req.send_cq);
	mink_check_memory(p);
	ring(doorbells, MINK_UAR_SEND, victim.qpn << 8);
	mink_expect_ok(p->req.send_cq, 1);
	mink_note_copy(&p->resp, 0, 0, 100);
	mink_check_memory(p);
	mink_expect_state(&p->resp, IBV_QPS_RTS);
	EXPECT_FALSE(mink_notified(p->req.send_cq, 0));
	EXPECT_FALSE(mink_event_pending());
}

TEST_HARNESS_MAIN
