// SPDX-License-Identifier: GPL-2.0-or-later
/* Mixed requests over a link that drops, duplicates, reorders, corrupts and pauses at random. */
#include <stdlib.h>

#include "lib/pager.h"

#define DEPTH 24
#define JOBS 400
#define STREAMS 2 /* one on RC, and one from a DCI to two DCTs */

struct stream {
	struct mink_rig_pair pair;
	struct mink_drv_qp *other_dct;
	struct mink_rig_job jobs[DEPTH];
	struct mink_rig_pair pairs[DEPTH]; /* of each job */
	unsigned int started, done;
};

static struct mink_rig_job random_job(void)
{
	static const uint8_t opcodes[] = {
		MINK_WQE_OP_SEND,	MINK_WQE_OP_SEND_IMM,
		MINK_WQE_OP_RDMA_WRITE, MINK_WQE_OP_RDMA_WRITE_IMM,
		MINK_WQE_OP_RDMA_READ,	MINK_WQE_OP_RDMA_READ,
		MINK_WQE_OP_ATOMIC_CS,	MINK_WQE_OP_ATOMIC_FA,
		MINK_EXT_WQE_OP_FLUSH,	MINK_EXT_WQE_OP_ATOMIC_WRITE,
	};
	uint8_t opcode = opcodes[mink_rig_random(ARRAY_SIZE(opcodes))];
	struct mink_rig_job job =
		mink_rig_job(opcode, mink_rig_random(mink_rig_random(8) ? 600 : 6000));

	job.wr.flags = mink_rig_random(10) ? 0 : MINK_WQE_FENCE;
	for (struct mink_rig_node *node = A; node <= B; node++)
		if (node->pager.key && mink_rig_random(2))
			mink_rig_page_job(node, &job);
	return job;
}

static bool has_completion(const struct mink_drv_ring *cq)
{
	const struct mink_cqe *cqe = mink_drv_entry(cq, cq->counter);

	return mink_cqe_is_ready(cqe->op_own, cq->counter, cq->log_size);
}

/* In strict mode, a receive may complete after its SEND. */
static bool oldest_is_done(const struct stream *s)
{
	return has_completion(s->pair.a->send_cq) &&
	       (!mink_rig_job_receives(&s->jobs[s->done % DEPTH]) ||
		has_completion(s->pairs[s->done % DEPTH].b->recv_cq));
}

static void tend(struct stream *s)
{
	for (; oldest_is_done(s); s->done++)
		expect_done(s->pairs[s->done % DEPTH], &s->jobs[s->done % DEPTH]);
	while (s->started < JOBS && s->started - s->done < DEPTH) {
		struct mink_rig_pair *pair = &s->pairs[s->started % DEPTH];
		struct mink_rig_job *job = &s->jobs[s->started++ % DEPTH];

		*pair = s->pair;
		if (s->other_dct && !mink_rig_random(4))
			pair->b = s->other_dct;
		*job = random_job();
		if (!mink_rig_random(10))
			mink_drv_queue(s->pair.a, WR(NOP, .unsignaled = true));
		mink_rig_start(*pair, job);
	}
}

static void jostle(struct mink_rig_node *node)
{
	struct mink_rig_pager *pager = &node->pager;

	if (pager->used && !mink_rig_random(8))
		mink_rig_serve_faults(node);
	if (pager->used > 4 * MINK_PAGE && !mink_rig_random(16)) {
		uint64_t recent = pager->start + pager->used - mink_rig_random(4 * MINK_PAGE);

		mink_rig_map(node, (struct mink_drv_span){ recent, 1 },
			     mink_rig_random(2) * MINK_MTT_READ);
	}
	if (node->paused && !mink_rig_random(4)) {
		node->credit = 1 + mink_rig_random(40);
		mink_rig_resume(node);
	}
}

static void run_streams(bool pauses, uint64_t tick)
{
	struct stream streams[STREAMS] = {};

	for_each_row(s, streams) {
		struct mink_drv_path path = PATH(.mtu = 1, .timeout = 7);
		bool dc = s != streams;

		path.psn = PSN_MASK - mink_rig_random(JOBS);
		path.gid = dc ? MINK_DRV_IPV4 : mink_rig_random(MINK_DRV_GIDS);
		path.log_reads = mink_rig_random(5);
		s->pair = mink_rig_connect(dc ? MINK_QP_ST_DCI : MINK_QP_ST_RC, path);
		s->other_dct = dc ? mink_rig_dct(B, path) : NULL;
	}
	A->credit = B->credit = pauses;

	for (int round = 0; streams[0].done < JOBS || streams[1].done < JOBS; round++) {
		expect(round < 1000000);
		tend(&streams[0]);
		tend(&streams[1]);
		jostle(A);
		jostle(B);
		mink_rig_wait(tick);
	}

	A->credit = B->credit = 0;
	mink_rig_resume(A);
	mink_rig_resume(B);
	mink_rig_wait(SEC);
	for_each_row(s, streams) {
		expect_no_cqe(s->pair.a->send_cq);
		expect_no_cqe(s->pair.b->recv_cq);
		expect_state(s->pair.a, RTS);
	}
	expect_state(streams[0].pair.b, RTS);
}

static void run_on_bad_links(uint64_t seeds, bool migrating, uint64_t tick)
{
	static const struct mink_rig links[] = {
		{ .drop = 5, .duplicate = 1, .reorder = 1, .corrupt = 1 },
		{ .drop = 1, .duplicate = 20, .reorder = 5 },
		{ .drop = 3, .duplicate = 3, .instant = true },
	};

	for (uint64_t seed = 1; seed <= seeds; seed++) {
		uint64_t now = mink_rig.now;

		mink_rig = links[seed % ARRAY_SIZE(links)];
		mink_rig.now = now;
		mink_rig.latency = 3 * USEC;
		mink_rig.no_capture = true;
		mink_rig.migration_bytes = migrating ? INT64_MAX : 0;
		mink_rig_seed(seed);
		run_streams(seed % 2, tick);
	}
	expect(stats(A)->retransmitted_packets && stats(A)->icrc_errors && stats(B)->link_pauses);
	expect_eq(stats(A)->guest_errors + stats(B)->guest_errors, 0);
}

UNIT_TEST(requests_arrive_once_in_order_and_whole)
{
	run_on_bad_links(12, false, 2 * USEC);
}

UNIT_TEST(saving_and_loading_after_every_step_changes_nothing)
{
	run_on_bad_links(3, true, 2 * USEC);
}

UNIT_TEST(strict_mode_keeps_every_promise)
{
	for (int migrating = 0; migrating <= 1; migrating++) {
		mink_set_strict(A->card, true, migrating);
		mink_set_strict(B->card, true, migrating);
		run_on_bad_links(migrating ? 1 : 6, migrating, 20 * USEC);
	}
	expect_eq(stats(A)->mistakes + stats(B)->mistakes, 0);
}

UNIT_TEST(pages_come_and_go_under_traffic)
{
	mink_rig_start_pager(A);
	mink_rig_start_pager(B);
	run_on_bad_links(3, false, 2 * USEC);
	run_on_bad_links(1, true, 2 * USEC);
	mink_set_strict(A->card, true, 1);
	mink_set_strict(B->card, true, 1);
	run_on_bad_links(2, false, 20 * USEC);
	expect(stats(A)->page_faults > 100 && stats(B)->page_faults > 100);
}

/* The suite full/million raises the number of operations through MINK_OPERATIONS. */
UNIT_TEST(injected_faults_cost_no_request)
{
	const char *wanted = getenv("MINK_OPERATIONS");
	long rounds = (wanted ? atol(wanted) : 8000) / (STREAMS * JOBS);

	mink_rig.latency = 3 * USEC;
	mink_rig.no_capture = true;
	for (long seed = 1; seed <= rounds; seed++) {
		mink_rig_restart();
		mink_rig_seed(seed);
		for (struct mink_rig_node *node = A; node <= B; node++)
			mink_rig_inject(
				node, "drop=0.05,duplicate=0.01,reorder=0.01,corrupt=0.01,seed=%ld",
				seed);
		run_streams(false, 2 * USEC);
		expect(stats(A)->retransmitted_packets && stats(B)->injected_faults);
	}
}
