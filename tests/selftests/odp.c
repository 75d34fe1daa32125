// SPDX-License-Identifier: GPL-2.0-or-later
/* On-demand paging: regions whose pages come and go while the device uses them. */
#include <sys/mman.h>

#include "lib/selftest.h"

#define PAGED .req_region = &mink_paged, .resp_region = &mink_paged
#define PRIVATE .req_region = &mink_paged_private, .resp_region = &mink_paged_private

static void expect_present(const struct mink_end *end, size_t first, size_t pages, size_t expected)
{
	size_t count = end->buffer ? mink_count_pages(end, first, pages, PRESENT) : expected;

	if (count != expected)
		mink_fail("the %s has %zu of the %zu pages from number %zu, instead of %zu",
			  end->name, count, pages, first, expected);
}

static void inject_at(const struct mink_end *end, const char *rule)
{
	if (end->qp)
		INJECT("%s,qp=%u", rule, end->address.qpn);
}

TEST(capabilities)
{
	const uint32_t reliable = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_WRITE |
				  IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC |
				  IBV_ODP_SUPPORT_SRQ_RECV;
	struct ibv_device_attr_ex attr;

	MUST(ibv_query_device_ex(mink_context(), NULL, &attr));
	EXPECT_EQ(IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT, attr.odp_caps.general_caps);
	EXPECT_EQ(reliable | IBV_ODP_SUPPORT_RECV, attr.odp_caps.per_transport_caps.rc_odp_caps);
	EXPECT_EQ(reliable, attr.xrc_odp_caps & reliable);
	EXPECT_TRUE(attr.odp_caps.per_transport_caps.ud_odp_caps & IBV_ODP_SUPPORT_SEND);
}

TABLE(traffic)
{
	enum ibv_qp_type type;
	const struct mink_region *requester, *responder;
	bool srq;
};

ROW(traffic, requester, IBV_QPT_RC, &mink_paged, NULL);
ROW(traffic, responder, IBV_QPT_RC, NULL, &mink_paged);
ROW(traffic, both, IBV_QPT_RC, &mink_paged, &mink_paged);
ROW(traffic, implicit, IBV_QPT_RC, &mink_implicit, &mink_implicit);
ROW(traffic, srq, IBV_QPT_RC, &mink_implicit, &mink_paged, .srq = true);
ROW(traffic, xrc, IBV_QPT_XRC_SEND, &mink_paged, &mink_implicit);

TEST_F(traffic, mixed)
{
	const struct mink_traffic traffic = {
		.operations = mink_operations(300),
		.max_length = 30 * KIB,
	};
	PAIR(p, .type = variant->type, .req_region = variant->requester,
	     .resp_region = variant->responder, .srq = variant->srq ? mink_create_srq(128) : NULL,
	     .buffer_size = 256 * KIB);

	mink_run_traffic(&p, 1, &traffic);
}

TABLE(absent)
{
	enum ibv_qp_type type;
	enum ibv_wr_opcode opcode;
	uint32_t length;
	bool srq;
};

/* A message starts just before page 2, so that each of its packets needs two pages. */
#define START (2 * PAGE - 24)
#define LONG (40 * PAGE)

ROW(absent, send, IBV_QPT_RC, IBV_WR_SEND, LONG);
ROW(absent, send_in_cqe, IBV_QPT_RC, IBV_WR_SEND, 30);
ROW(absent, send_to_srq, IBV_QPT_RC, IBV_WR_SEND, LONG, .srq = true);
ROW(absent, write, IBV_QPT_RC, IBV_WR_RDMA_WRITE, LONG);
ROW(absent, write_with_imm, IBV_QPT_RC, IBV_WR_RDMA_WRITE_WITH_IMM, LONG);
ROW(absent, read, IBV_QPT_RC, IBV_WR_RDMA_READ, LONG);
ROW(absent, add, IBV_QPT_RC, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
ROW(absent, swap, IBV_QPT_RC, IBV_WR_ATOMIC_CMP_AND_SWP, 8);
ROW(absent, xrc_send, IBV_QPT_XRC_SEND, IBV_WR_SEND, LONG);
ROW(absent, xrc_write, IBV_QPT_XRC_SEND, IBV_WR_RDMA_WRITE, LONG);
ROW(absent, xrc_read, IBV_QPT_XRC_SEND, IBV_WR_RDMA_READ, LONG);
ROW(absent, xrc_add, IBV_QPT_XRC_SEND, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
ROW(absent, ud_send, IBV_QPT_UD, IBV_WR_SEND, 1000);

/* Sets of a message's pages. The first leaves the device with all, so that the others are gaps. */
static const uint64_t gaps[] = { ~0ULL, 1, 1ULL << 20, 1ULL << 40, 0x30c0f01c02 };

static void transfer_with_gaps(struct mink_pair *p, const FIXTURE_VARIANT(absent) * row,
			       enum side sides, uint64_t gap)
{
	size_t first = START / PAGE, pages = (START + row->length - 1) / PAGE + 1 - first;
	struct mink_wr wr;

	mink_refresh(p);
	for (size_t page = 0; page < pages; page++)
		for (enum side side = REQUESTER; side <= RESPONDER; side++)
			if (sides & side && gap >> page & 1)
				mink_evict(mink_end_at(p, side), first + page, 1);
	wr = mink_request(p, row->opcode, START, row->length);
	mink_begin(p, &wr);
	mink_finish(p, &wr);
	/* The pages are back before the comparison touches them, so the request has fetched them. */
	expect_present(&p->req, first, pages, pages);
	expect_present(&p->resp, first, pages, pages);
	mink_check_memory(p);
}

static void try_all_gaps(const FIXTURE_VARIANT(absent) * row, const struct mink_region *region)
{
	/* A datagram cannot wait for a page, so a card offers paging only to its sender. */
	bool datagram = row->type == IBV_QPT_UD;
	PAIR(p, .type = row->type, .req_region = region, .resp_region = datagram ? NULL : region,
	     .srq = row->srq ? mink_create_srq(4) : NULL, .buffer_size = LONG + 4 * PAGE);

	for (enum side sides = datagram ? REQUESTER : BOTH; sides; sides--)
		for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
			if (row->length == LONG || gaps[i] & 3)
				transfer_with_gaps(p, row, sides, gaps[i]);
}

TEST_F(absent, explicit)
{
	try_all_gaps(variant, &mink_paged);
}

TEST_F(absent, implicit)
{
	try_all_gaps(variant, &mink_implicit);
}

TEST(datagrams)
{
	const struct mink_traffic traffic = { .operations = 200, .max_length = KIB };
	PAIR(p, .type = IBV_QPT_UD, .req_region = &mink_paged, .depth = 32);

	mink_run_traffic(&p, 1, &traffic);
}

/* The region is as large as the guest's memory. Only the pages that are used may be filled. */
TEST(sparse_region)
{
	const size_t size = 2048UL * MIB, far = size - 3 * PAGE - 100;
	uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct ibv_mr *mr = MUST_GET(
		ibv_reg_mr(mink_pd(), memory, size, MINK_FULL_ACCESS | IBV_ACCESS_ON_DEMAND));
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_READ, 0, 0, 3 * PAGE);

	wr.sge[0].addr = (uintptr_t)memory + far;
	wr.sge[0].lkey = mr->lkey;
	mink_perform(&p->req, &wr, IBV_WC_SUCCESS);
	if (p->req.qp)
		mink_compare("the region's end", memory + far, p->resp.expected, 3 * PAGE);
	expect_present(&(struct mink_end){ .name = "region", .buffer = memory }, 0, 64, 0);
	mink_check_memory(p);
	MUST(ibv_dereg_mr(mr));
}

/* A region without write access must not ask for writable pages. */
TEST(read_only_memory_is_a_source)
{
	PAIR(p, .mr_access = IBV_ACCESS_REMOTE_READ, PAGED);
	PAIR(sink);

	for (enum side side = REQUESTER; side <= RESPONDER; side++) {
		struct mink_end *source = mink_end_at(p, side),
				*to = mink_end_at(sink, BOTH - side);
		struct mink_wr wr = mink_wr(&sink->req, IBV_WR_RDMA_WRITE, 0, 0, 5 * PAGE);

		if (source->buffer)
			MUST(mprotect(source->buffer, source->conf.buffer_size, PROT_READ));
		mink_evict(source, 0, 5);
		if (side == REQUESTER) {
			wr.sge[0] = mink_sge(source, 0, 5 * PAGE);
		} else {
			wr.opcode = IBV_WR_RDMA_READ;
			wr.remote_addr = source->address.buffer;
			wr.rkey = source->address.rkey;
		}
		mink_barrier();
		mink_perform(&sink->req, &wr, IBV_WC_SUCCESS);
		memcpy(to->expected, source->expected, 5 * PAGE);
		mink_check_memory(sink);
	}
}

TABLE(window)
{
	enum ibv_mw_type type;
};

ROW(window, type_1, IBV_MW_TYPE_1);
ROW(window, type_2, IBV_MW_TYPE_2);

TEST_F(window, over_absent_pages)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	PAIR(p, PAGED, .mr_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = MUST_GET(ibv_alloc_mw(mink_pd(), variant->type));
	struct mink_wr wr;

	if (p->resp.qp)
		mink_bind(&p->resp, mw, START, 10 * PAGE, MINK_REMOTE_ACCESS, IBV_WC_SUCCESS);
	p->resp.address.rkey = mw->rkey;
	mink_group_share(p->resp.member, &p->resp.address, sizeof(p->resp.address));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(opcodes); i++) {
		mink_refresh(p);
		mink_evict(&p->resp, i % 2 ? 8 : 0, i % 2 ? 2 : 16);
		mink_transfer(p, opcodes[i / 2], START + PAGE, 9 * PAGE);
	}

	mink_evict(&p->resp, 0, 16);
	wr = mink_request(p, IBV_WR_RDMA_WRITE, START + 10 * PAGE, 1);
	mink_refuse(p, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_check_memory(p);
	MUST(ibv_dealloc_mw(mw));
}

FAULT_TABLE(prefetch)
{
	const struct mink_region *region;
	enum ibv_advise_mr_advice advice;
	uint32_t flags;
};

#define ADVICE(name) IBV_ADVISE_MR_ADVICE_##name
#define AT_ONCE IBV_ADVISE_MR_FLAG_FLUSH

ROW(prefetch, to_read, &mink_paged, ADVICE(PREFETCH), AT_ONCE);
ROW(prefetch, to_write, &mink_paged, ADVICE(PREFETCH_WRITE), AT_ONCE);
ROW(prefetch, implicit, &mink_implicit, ADVICE(PREFETCH_WRITE), AT_ONCE);
ROW(prefetch, no_fault, &mink_paged, ADVICE(PREFETCH_NO_FAULT), AT_ONCE);
ROW(prefetch, later, &mink_paged, ADVICE(PREFETCH_WRITE), 0);

TEST_F(prefetch, spares_the_faults)
{
	bool writes = variant->advice == ADVICE(PREFETCH_WRITE);
	bool fetches = variant->advice != ADVICE(PREFETCH_NO_FAULT);
	PAIR(p, .resp_region = variant->region);
	struct mink_end *end = &p->resp;
	struct ibv_sge ranges[] = { mink_sge(end, 2 * PAGE, 3 * PAGE),
				    mink_sge(end, 5 * PAGE, 3 * PAGE) };

	mink_evict(end, fetches ? 0 : 7, fetches ? 16 : 1);
	if (end->qp) {
		MUST(ibv_advise_mr(mink_pd(), variant->advice, variant->flags, ranges, 2));
		if (!variant->flags)
			WAIT_UNTIL(mink_count_pages(end, 2, 6, PRESENT) == 6);
	}
	expect_present(end, 2, 6, fetches ? 6 : 5);
	/* Linux maps the neighbours of a page that is read, but not of one that is written. */
	if (writes)
		expect_present(end, 0, 16, 6);
	/* Nothing tells when a prefetch that runs later has reached the device. */
	if (variant->flags)
		inject_at(end, "fail-page-fault");
	mink_transfer(p, writes ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, 2 * PAGE, 5 * PAGE);
}

static int advise(struct ibv_pd *pd, const struct ibv_mr *mr, int advice, uint32_t length)
{
	struct ibv_sge range = { (uintptr_t)mr->addr, length, mr->lkey };

	return ibv_advise_mr(pd, advice, AT_ONCE, &range, 1);
}

TEST(bad_advice)
{
	struct ibv_pd *pd = mink_pd(), *other = MUST_GET(ibv_alloc_pd(mink_context()));
	uint8_t *memory = mink_map(3 * PAGE);
	struct ibv_mr *pinned = MUST_GET(ibv_reg_mr(pd, memory, PAGE, 0));
	struct ibv_mr *mr = MUST_GET(ibv_reg_mr(pd, memory, 2 * PAGE, IBV_ACCESS_ON_DEMAND));

	EXPECT_EQ(0, advise(pd, mr, ADVICE(PREFETCH), 2 * PAGE));
	EXPECT_EQ(EFAULT, advise(pd, mr, ADVICE(PREFETCH), 3 * PAGE));
	EXPECT_EQ(EPERM, advise(pd, mr, ADVICE(PREFETCH_WRITE), PAGE));
	EXPECT_EQ(EPERM, advise(other, mr, ADVICE(PREFETCH), PAGE));
	EXPECT_EQ(ENOENT, advise(pd, pinned, ADVICE(PREFETCH), PAGE));
	MUST(munmap(memory + PAGE, PAGE));
	EXPECT_EQ(EFAULT, advise(pd, mr, ADVICE(PREFETCH), 2 * PAGE));
}

/* A page that the device has for reading may be shared, here with every reader of fresh memory. */
TEST(write_after_a_prefetch_to_read)
{
	static const uint8_t zeros[PAGE];
	PAIR(p, PRIVATE);
	struct ibv_sge range = mink_sge(&p->resp, 0, 4 * PAGE);

	mink_evict(&p->resp, 0, 4);
	memset(p->resp.expected, 0, 4 * PAGE);
	if (p->resp.qp)
		MUST(ibv_advise_mr(mink_pd(), ADVICE(PREFETCH), AT_ONCE, &range, 1));
	mink_transfer(p, IBV_WR_RDMA_WRITE, 0, 2 * PAGE);
	mink_transfer(p, IBV_WR_ATOMIC_FETCH_AND_ADD, 2 * PAGE, 8);
	if (p->resp.qp)
		mink_compare("the page of zeros", p->resp.buffer + 3 * PAGE, zeros, PAGE);
}

/* Every place where a request meets memory. */
/* clang-format off */
#define PLACES(X) \
	X(send_source, REQUESTER, SEND, LOC_PROT_ERR, false) \
	X(write_source, REQUESTER, RDMA_WRITE, LOC_PROT_ERR, false) \
	X(read_target, REQUESTER, RDMA_READ, LOC_PROT_ERR, true) \
	X(atomic_result, REQUESTER, ATOMIC_FETCH_AND_ADD, LOC_PROT_ERR, true) \
	X(receive, RESPONDER, SEND, REM_OP_ERR, true) \
	X(write_target, RESPONDER, RDMA_WRITE, REM_ACCESS_ERR, true) \
	X(read_source, RESPONDER, RDMA_READ, REM_ACCESS_ERR, false) \
	X(atomic_target, RESPONDER, ATOMIC_FETCH_AND_ADD, REM_ACCESS_ERR, true)
/* clang-format on */

FAULT_TABLE(place)
{
	enum side side;
	enum ibv_wr_opcode opcode;
	enum ibv_wc_status status;
	bool written;
	bool srq;
};

#define PLACE(name, side, opcode, status, written) \
	{ side, IBV_WR_##opcode, IBV_WC_##status, written },
#define PLACE_ROW(name, side, opcode, status, written) \
	ROW(place, name, side, IBV_WR_##opcode, IBV_WC_##status, written);
PLACES(PLACE_ROW)
ROW(place, srq_receive, RESPONDER, IBV_WR_SEND, IBV_WC_REM_OP_ERR, true, .srq = true);

/*
 * The page that cannot be had, in the middle of each message. A driver clears the device's entries
 * in blocks of eight, so this one leaves the pages before it alone.
 */
#define HOLE 8

static struct mink_wr across_the_hole(const struct mink_pair *p, enum ibv_wr_opcode opcode)
{
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		return mink_request(p, opcode, HOLE * PAGE, 8);
	return mink_request(p, opcode, (HOLE - 2) * PAGE, 5 * PAGE);
}

enum obstacle {
	UNMAPPED,
	NO_ACCESS,
	READ_ONLY,
	INJECTED,
};

/* An unmapped page is only moved away, so that its contents can be compared later. */
static void obstruct(const struct mink_end *end, enum obstacle obstacle, void *spare, bool undo)
{
	void *page = end->buffer + HOLE * PAGE;

	if (obstacle == UNMAPPED) {
		MUST(mremap(undo ? spare : page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			    undo ? page : spare) == MAP_FAILED ?
			     -1 :
			     0);
	} else if (undo) {
		MUST(mprotect(page, PAGE, PROT_READ | PROT_WRITE));
	} else if (obstacle == INJECTED) {
		mink_evict(end, HOLE, 1);
		inject_at(end, "fail-page-fault");
	} else {
		MUST(mprotect(page, PAGE, obstacle == READ_ONLY ? PROT_READ : PROT_NONE));
	}
}

static void meet_obstacle(const FIXTURE_VARIANT(place) * place, const struct mink_region *region,
			  enum obstacle obstacle)
{
	PAIR(p, .req_region = region, .resp_region = region,
	     .srq = place->srq ? mink_create_srq(4) : NULL);
	struct mink_end *end = mink_end_at(p, place->side);
	struct mink_wr wr = across_the_hole(p, place->opcode);
	size_t offset = wr.id, length = wr.sge[0].length;
	void *spare = mink_map(PAGE);

	mink_transfer(p, wr.opcode, offset, length);
	mink_refresh(p);
	if (end->buffer)
		obstruct(end, obstacle, spare, false);
	mink_refuse(p, &wr, place->status);
	if (end->buffer)
		obstruct(end, obstacle, spare, true);

	/* The rest of the message may or may not have arrived, and the atomic may have been done. */
	if (length == 8) {
		if (place->side == REQUESTER)
			mink_note_unspecified(&p->resp, offset, length);
	} else {
		struct mink_end *target = place->written ? end : end->peer;

		mink_note_unspecified(target, offset, 2 * PAGE);
		mink_note_unspecified(target, (HOLE + 1) * PAGE, 2 * PAGE);
	}
	mink_check_memory(p);
	mink_refresh(p);
	mink_transfer(p, wr.opcode, offset, length);
}

TEST_F(place, unmapped)
{
	meet_obstacle(variant, &mink_paged, UNMAPPED);
	meet_obstacle(variant, &mink_implicit, UNMAPPED);
}

TEST_F(place, protected)
{
	meet_obstacle(variant, &mink_paged, variant->written ? READ_ONLY : NO_ACCESS);
}

TEST_F(place, fault_fails)
{
	meet_obstacle(variant, &mink_paged, INJECTED);
}

FAULT_TABLE(rule)
{
	const char *text;
	/* A letter for each of several faults in a row: whether it is served or fails. */
	const char *outcomes;
};

ROW(rule, plain, "fail-page-fault", "fss");
ROW(rule, nth, "fail-page-fault,nth=3", "ssfs");
ROW(rule, count, "fail-page-fault,nth=2,count=2", "sffs");
ROW(rule, all, "fail-page-fault,count=all", "ffff");

TEST_F(rule, picks_its_faults)
{
	PAIR(p, PAGED);
	PAIR(spared, PAGED);

	inject_at(&p->req, variant->text);
	for (size_t page = 0; variant->outcomes[page]; page++) {
		struct mink_wr wr = mink_request(p, IBV_WR_RDMA_WRITE, page * PAGE, 500);

		mink_evict(&spared->req, page, 1);
		mink_transfer(spared, wr.opcode, wr.id, 500);
		mink_evict(&p->req, page, 1);
		if (variant->outcomes[page] == 'f')
			mink_refuse(p, &wr, IBV_WC_LOC_PROT_ERR);
		else
			mink_transfer(p, wr.opcode, wr.id, 500);
		mink_check_memory(p);
	}
}

FAULT_TABLE(delay){};

/* The retries after a time-out would last for 1.1 s. All the places wait at the same time. */
TEST_F(delay, fails_nothing)
{
	static const FIXTURE_VARIANT(place) places[] = { PLACES(PLACE) };
	struct mink_pair *pairs[ARRAY_SIZE(places)];
	struct mink_wr wrs[ARRAY_SIZE(places)];
	uint64_t began[ARRAY_SIZE(places)];

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		pairs[i] = mink_pair_open(MINK_CONF(PAGED, .timeout = 15));
		wrs[i] = across_the_hole(pairs[i], places[i].opcode);
		mink_transfer(pairs[i], wrs[i].opcode, wrs[i].id, wrs[i].sge[0].length);
		mink_refresh(pairs[i]);
		mink_evict(mink_end_at(pairs[i], places[i].side), HOLE, 1);
		inject_at(mink_end_at(pairs[i], places[i].side), "delay-page-fault=5s");
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		began[i] = mink_now_ns();
		mink_begin(pairs[i], &wrs[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		mink_finish(pairs[i], &wrs[i]);
		EXPECT_GE(mink_now_ns() - began[i], 4900000000);
		mink_check_memory(pairs[i]);
		mink_pair_close(&pairs[i]);
	}
}

TEST_F(delay, uses_up_rnr_retries)
{
	PAIR(p, PAGED, .rnr_retry = 3);
	struct mink_wr wr = mink_request(p, IBV_WR_RDMA_WRITE, 0, 500);

	mink_evict(&p->resp, 0, 1);
	inject_at(&p->resp, "delay-page-fault=3600s");
	mink_refuse(p, &wr, IBV_WC_RNR_RETRY_EXC_ERR);
	mink_check_memory(p);
}

/* A QP that waits for a page holds up no other, and can be flushed and used again. */
TEST_F(delay, holds_up_only_its_qp)
{
	for (enum side side = REQUESTER; side <= RESPONDER; side++) {
		PAIR(p, PAGED);
		PAIR(other, PAGED);
		struct mink_wr wr = mink_request(p, IBV_WR_RDMA_WRITE, 0, 500);

		mink_evict(mink_end_at(p, side), 0, 1);
		inject_at(mink_end_at(p, side), "delay-page-fault=3600s");
		mink_begin(p, &wr);
		mink_exercise(other);
		mink_expect_empty(p->req.send_cq);
		if (p->req.qp)
			MUST(mink_move_to(&p->req, IBV_QPS_ERR));
		mink_expect(p->req.send_cq, wr.id, IBV_WC_WR_FLUSH_ERR);
		mink_check_memory(p);
		mink_pair_connect(p);
		mink_exercise(p);
	}
}

/* A fault stays one fault while earlier requests are sent again. A second would not be delayed. */
TEST_F(delay, outlasts_retransmissions)
{
	PAIR(p, PAGED);
	PAIR(other, PAGED);
	struct mink_wr first = mink_request(p, IBV_WR_SEND, 0, 500);
	uint64_t before = mink_counter("hw_counters/out_of_buffer");

	mink_transfer(p, IBV_WR_RDMA_WRITE, 0, (HOLE + 1) * PAGE);
	mink_refresh(p);
	mink_evict(&p->req, HOLE, 1);
	inject_at(&p->req, "delay-page-fault=3600s");
	mink_barrier();
	mink_post(&p->req, &first);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 1, HOLE * PAGE, 500);
	if (p->resp.qp)
		WAIT_UNTIL(mink_counter("hw_counters/out_of_buffer") > before + 10);
	mink_recv(&p->resp, first.id, 0, 500);
	mink_finish(p, &first);
	mink_exercise(other);
	mink_expect_empty(p->req.send_cq);
	mink_check_memory(p);
}

GROUP_HARNESS_MAIN
