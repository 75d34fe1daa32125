// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads on several CPUs that race on one pair of QPs and one CQ.
 *
 * Each worker posts receives, posts sends and polls. Meanwhile one thread resizes the CQ, and
 * another creates and destroys QPs whose flushed receives complete on that CQ too. Every request
 * must complete exactly once, every message must arrive intact and in its sender's order, and no
 * completion of a QP may be polled after its destruction.
 */
#include <endian.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/selftest.h"

#define WORKERS 3
#define MESSAGES_PER_WORKER 3000
#define MESSAGES (WORKERS * MESSAGES_PER_WORKER)
#define DEPTH 63
#define BURST 8
#define DOOMED_RECEIVES 8
/* The queues cannot have more completions outstanding than this, so the CQ never overruns. */
#define CQ_ENTRIES 511

/* A wr_id has its kind in the upper half, and a number in the lower. */
enum kind {
	SEND,
	RECEIVE,
	DOOMED,
};

/* Message n is word n of the requester's buffer, and receive n has word n of the responder's. */
struct race {
	struct mink_pair *pair;
	struct ibv_cq_ex *cq;
	bool extended;
	atomic_uint workers;
	atomic_uint completions;
	/* How many more sends and receives may be outstanding. */
	atomic_int send_credits;
	atomic_int receive_credits;
	/* The doomed QPs with numbers below this have been destroyed. */
	atomic_uint destroyed;
	atomic_bool sent[MESSAGES];
	atomic_bool filled[MESSAGES];
	atomic_bool arrived[MESSAGES];
	/* The message that each receive got. */
	uint32_t contents[MESSAGES];
};

static uint64_t wr_id(enum kind kind, uint32_t number)
{
	return (uint64_t)kind << 32 | number;
}

static bool is_over(struct race *race)
{
	return race->completions >= 2 * MESSAGES;
}

static int post_receive(struct race *race, uint32_t number)
{
	struct mink_end *end = &race->pair->resp;
	struct ibv_sge sge = mink_sge(end, number * sizeof(uint64_t), sizeof(uint64_t));
	int err;

	err = --race->receive_credits < 0 ? ENOMEM :
					    mink_try_recv(end, wr_id(RECEIVE, number), &sge, 1);
	if (err)
		race->receive_credits++;
	return err;
}

static int post_send(struct race *race, uint32_t number)
{
	struct mink_end *end = &race->pair->req;
	struct mink_wr wr = mink_wr(end, IBV_WR_SEND_WITH_IMM, wr_id(SEND, number),
				    number * sizeof(uint64_t), sizeof(uint64_t));
	int err;

	wr.imm = number;
	err = --race->send_credits < 0 ? ENOMEM : mink_try_post(end, &wr);
	if (err)
		race->send_credits++;
	return err;
}

static void post_burst(struct race *race, int (*post)(struct race *race, uint32_t number),
		       uint32_t *next, uint32_t end)
{
	for (int i = 0; i < BURST && *next < end; i++, ++*next) {
		int err = post(race, *next);

		/* The queue is full until some thread polls. */
		if (err == ENOMEM)
			return;
		MUST(err);
	}
}

static int poll_extended(struct ibv_cq_ex *cq, struct ibv_wc wc[BURST])
{
	int err = ibv_start_poll(cq, &(struct ibv_poll_cq_attr){});
	int polled = 0;

	if (err)
		return err == ENOENT ? 0 : -err;
	do {
		wc[polled] = (struct ibv_wc){ .wr_id = cq->wr_id, .status = cq->status };
		if (!cq->status && cq->wr_id >> 32 == RECEIVE)
			wc[polled].imm_data = ibv_wc_read_imm_data(cq);
	} while (++polled < BURST && !(err = ibv_next_poll(cq)));
	ibv_end_poll(cq);
	return err && err != ENOENT ? -err : polled;
}

static bool mark_once(atomic_bool *marks, uint32_t number)
{
	return number < MESSAGES && !atomic_exchange(&marks[number], true);
}

/* `destroyed` was read before the poll that returned `wc`. */
static bool is_expected(struct race *race, const struct ibv_wc *wc, uint32_t destroyed)
{
	uint32_t number = wc->wr_id;

	switch (wc->wr_id >> 32) {
	case SEND:
		race->send_credits++;
		return !wc->status && mark_once(race->sent, number);
	case RECEIVE:
		race->receive_credits++;
		if (wc->status || !mark_once(race->filled, number))
			return false;
		race->contents[number] = be32toh(wc->imm_data);
		return mark_once(race->arrived, race->contents[number]);
	case DOOMED:
		return wc->status == IBV_WC_WR_FLUSH_ERR && number >= destroyed;
	default:
		return false;
	}
}

static void poll_burst(struct race *race)
{
	uint32_t destroyed = race->destroyed;
	struct ibv_wc wc[BURST];
	int polled = race->extended ? poll_extended(race->cq, wc) :
				      ibv_poll_cq(ibv_cq_ex_to_cq(race->cq), BURST, wc);

	if (polled < 0)
		mink_fail("polling returned %d", polled);
	for (int i = 0; i < polled; i++) {
		if (!is_expected(race, &wc[i], destroyed))
			mink_fail("unexpected completion %#lx (%s)", wc[i].wr_id,
				  ibv_wc_status_str(wc[i].status));
		race->completions += wc[i].wr_id >> 32 != DOOMED;
	}
}

static void *work(void *data)
{
	struct race *race = data;
	uint32_t end = ++race->workers * MESSAGES_PER_WORKER;
	uint32_t next_send = end - MESSAGES_PER_WORKER, next_receive = next_send;
	struct mink_wait wait = {};

	while (!is_over(race)) {
		unsigned int before = race->completions;

		post_burst(race, post_receive, &next_receive, end);
		post_burst(race, post_send, &next_send, end);
		poll_burst(race);
		if (race->completions == before)
			mink_keep_waiting(&wait, "the remaining completions");
		else
			wait = (struct mink_wait){};
	}
	return NULL;
}

static void *destroy_qps(void *data)
{
	struct race *race = data;
	struct mink_end end = { .conf = *MINK_CONF(), .peer = &end };

	do {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_RC,
			.send_cq = ibv_cq_ex_to_cq(race->cq),
			.recv_cq = ibv_cq_ex_to_cq(race->cq),
			.cap = { .max_send_wr = 1, .max_recv_wr = DOOMED_RECEIVES },
		};

		end.qp = MUST_GET(ibv_create_qp(mink_pd(), &attr));
		MUST(mink_move_to(&end, IBV_QPS_INIT));
		for (int i = 0; i < DOOMED_RECEIVES; i++)
			mink_recv(&end, wr_id(DOOMED, race->destroyed), 0, 0);
		MUST(mink_move_to(&end, IBV_QPS_ERR));
		MUST(ibv_destroy_qp(end.qp));
		race->destroyed++;
	} while (!is_over(race));
	return NULL;
}

static void *resize_cq(void *data)
{
	struct race *race = data;
	unsigned int round = 0;

	do {
		unsigned int before = race->completions;

		MUST(ibv_resize_cq(ibv_cq_ex_to_cq(race->cq), CQ_ENTRIES << ++round % 3));
		/* A resize holds the CQ's spinlock, so constant resizes would starve the pollers. */
		WAIT_UNTIL(race->completions - before >= 4 * DEPTH || is_over(race));
	} while (!is_over(race));
	return NULL;
}

/* Left to itself, the scheduler may keep short-lived threads on one CPU. */
static pthread_t start_on_next_cpu(void *(*run)(void *data), struct race *race)
{
	cpu_set_t allowed, chosen;
	pthread_attr_t attr;
	pthread_t thread;
	static int cpu;

	MUST(sched_getaffinity(0, sizeof(allowed), &allowed));
	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, &allowed));
	CPU_ZERO(&chosen);
	CPU_SET(cpu, &chosen);
	MUST(pthread_attr_init(&attr));
	MUST(pthread_attr_setaffinity_np(&attr, sizeof(chosen), &chosen));
	MUST(pthread_create(&thread, &attr, run, race));
	pthread_attr_destroy(&attr);
	return thread;
}

/*
 * Receives are consumed in the order of their posting, and so are sends. Among the receives of
 * one worker, the messages of any one worker must therefore rise.
 */
static void check_messages(struct race *race)
{
	uint32_t least[WORKERS][WORKERS] = {};

	for (uint32_t number = 0; number < MESSAGES; number++) {
		uint32_t message = race->contents[number];
		uint32_t *bound =
			&least[number / MESSAGES_PER_WORKER][message / MESSAGES_PER_WORKER];

		if (message < *bound)
			mink_fail("message %u arrived after message %u", message, *bound);
		*bound = message;
		mink_note_copy(&race->pair->resp, number * sizeof(uint64_t),
			       message * sizeof(uint64_t), sizeof(uint64_t));
	}
	mink_check_memory(race->pair);
}

#define SKIP_ON_ONE_CPU()                                               \
	do {                                                            \
		if (sysconf(_SC_NPROCESSORS_ONLN) < 2)                  \
			SKIP(return, "a race needs at least two CPUs"); \
	} while (0)

TABLE(user)
{
	/* Post through ibv_wr_*(), and poll through ibv_start_poll(). */
	bool extended;
	bool with_srq;
};

ROW(user, classic, false, false);
ROW(user, extended, true, false);
ROW(user, srq, false, true);

TEST_F(user, posts_polls_resizes_and_destroys)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = CQ_ENTRIES, .wc_flags = IBV_WC_EX_WITH_IMM };
	pthread_t threads[WORKERS + 2];
	static struct race race;
	struct ibv_cq *cq;

	SKIP_ON_ONE_CPU();
	race.cq = MUST_GET(ibv_create_cq_ex(mink_context(), &attr));
	race.extended = variant->extended;
	/*
	 * On a full send queue, libmlx5's ibv_wr_send_imm() overwrites the immediate of the previous
	 * WQE, which may not have been sent yet. So only there, the test avoids overfilling the queue.
	 */
	race.send_credits = variant->extended && mink_stack() == MINK_STACK_MLX5 ? DEPTH : MESSAGES;
	/*
	 * libmlx5 frees a receive's WQE before it reads from it where the payload in the CQE belongs.
	 * On a full receive queue, another thread can post into that WQE in between.
	 */
	race.receive_credits = mink_stack() == MINK_STACK_MLX5 ? DEPTH : MESSAGES;
	cq = ibv_cq_ex_to_cq(race.cq);
	race.pair =
		mink_pair_open(MINK_CONF(.depth = DEPTH, .send_cq = cq, .recv_cq = cq,
					 .srq = variant->with_srq ? mink_create_srq(DEPTH) : NULL,
					 .send_ops = variant->extended ? IBV_QP_EX_WITH_SEND : 0,
					 .buffer_size = MESSAGES * sizeof(uint64_t)));

	threads[0] = start_on_next_cpu(destroy_qps, &race);
	threads[1] = start_on_next_cpu(resize_cq, &race);
	for (size_t i = 2; i < ARRAY_SIZE(threads); i++)
		threads[i] = start_on_next_cpu(work, &race);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));

	check_messages(&race);
	mink_expect_empty(cq);
	EXPECT_FALSE(mink_event_pending());
	mink_pair_close(&race.pair);
}

TABLE(kernel)
{
	bool with_srq;
};

ROW(kernel, own_rq, false);
ROW(kernel, srq, true);

/* module/race.c has the threads. It resizes only on kernels that have ib_resize_cq(). */
TEST_F(kernel, posts_polls_resizes_and_destroys)
{
	const struct mink_test_request request = { .race.with_srq = variant->with_srq };

	SKIP_ON_ONE_CPU();
	EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_RACE, request));
}

TEST_HARNESS_MAIN
