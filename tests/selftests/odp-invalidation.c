// SPDX-License-Identifier: GPL-2.0-or-later
/* Pages of a paged region that the process gives up while the device uses them. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>

#include "lib/selftest.h"

#define PRIVATE .req_region = &mink_paged_private, .resp_region = &mink_paged_private
#define SIZE (64 * PAGE)

/* Each of these takes the first SIZE bytes of a private buffer away from the device. */
static void map_over(uint8_t *memory)
{
	MUST(mmap(memory, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
		  0) == MAP_FAILED ?
		     -1 :
		     0);
}

static void unmap_and_map(uint8_t *memory)
{
	MUST(munmap(memory, SIZE));
	map_over(memory);
}

static void discard(uint8_t *memory)
{
	MUST(madvise(memory, SIZE, MADV_DONTNEED));
}

static void share_with_a_child(uint8_t *memory)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	MUST(waitpid(child, NULL, 0) == child ? 0 : -1);
}

static void page_out(uint8_t *memory)
{
	MUST(madvise(memory, SIZE, MADV_PAGEOUT));
}

/*
 * A pipe that refers to the pages themselves. It keeps them after the process has given them up,
 * and after a fork it makes the next write copy them, as a child would.
 */
struct witness {
	int pipe[2];
	uint8_t *seen;
};

static void open_pipe(int ends[2])
{
	MUST(pipe(ends));
	MUST(fcntl(ends[1], F_SETPIPE_SZ, SIZE) < 0 ? -1 : 0);
}

static void drain_pipe(int ends[2], void *to)
{
	MUST(read(ends[0], to, SIZE) == SIZE ? 0 : -1);
	close(ends[0]);
	close(ends[1]);
}

static struct witness give_up_pages(uint8_t *memory, void (*give_up)(uint8_t *))
{
	struct witness witness = { .seen = mink_map(2 * SIZE) };
	int copy[2];

	open_pipe(witness.pipe);
	open_pipe(copy);
	MUST(vmsplice(witness.pipe[1], &(struct iovec){ memory, SIZE }, 1, 0) == SIZE ? 0 : -1);
	give_up(memory);
	MUST(tee(witness.pipe[0], copy[1], SIZE, 0) == SIZE ? 0 : -1);
	drain_pipe(copy, witness.seen);
	return witness;
}

static void expect_untouched(struct witness *witness)
{
	drain_pipe(witness->pipe, witness->seen + SIZE);
	mink_compare("pages that were given up", witness->seen + SIZE, witness->seen, SIZE);
	munmap(witness->seen, 2 * SIZE);
}

TABLE(given_up)
{
	void (*how)(uint8_t *memory);
	/* A request would rightly fail between the two steps. */
	bool when_idle;
};

ROW(given_up, mapped_over, map_over);
ROW(given_up, unmapped, unmap_and_map, .when_idle = true);
ROW(given_up, discarded, discard);
ROW(given_up, forked, share_with_a_child);

#define BURST 24

/* The requests carry the two halves of the source in turn, so each changes the whole target. */
static void post_burst(struct mink_pair *p, enum ibv_wr_opcode opcode)
{
	for (int i = 0; opcode == IBV_WR_SEND && i < BURST; i++)
		mink_recv(&p->resp, i, 0, SIZE);
	mink_barrier();
	for (int i = 0; i < BURST; i++) {
		struct mink_wr wr = mink_wr(&p->req, opcode, i, 0, SIZE);

		if (opcode == IBV_WR_RDMA_READ)
			wr.remote_addr += i % 2 * SIZE;
		else
			wr.sge[0].addr += i % 2 * SIZE;
		mink_post(&p->req, &wr);
	}
}

static void await_burst(struct mink_pair *p, enum ibv_wr_opcode opcode)
{
	mink_expect_run(p->req.send_cq, 0, BURST, IBV_WC_SUCCESS);
	if (opcode == IBV_WR_SEND)
		mink_expect_run(p->resp.recv_cq, 0, BURST, IBV_WC_SUCCESS);
	mink_barrier();
}

TEST_F(given_up, is_not_written)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_SEND,
						      IBV_WR_RDMA_READ };
	PAIR(p, PRIVATE, .buffer_size = 2 * SIZE);

	for (size_t round = 0; round < 2 * ARRAY_SIZE(opcodes); round++) {
		enum ibv_wr_opcode opcode = opcodes[round / 2];
		struct mink_end *target = opcode == IBV_WR_RDMA_READ ? &p->req : &p->resp;
		struct witness witness = {};

		mink_refresh(p);
		post_burst(p, opcode);
		if (variant->when_idle)
			await_burst(p, opcode);
		if (target->buffer) {
			WAIT_UNTIL(memcmp(target->buffer, target->expected, 8));
			witness = give_up_pages(target->buffer, variant->how);
		}
		if (!variant->when_idle)
			await_burst(p, opcode);

		/* Only the source is new, so the device is the first to write each page. */
		mink_scramble(target->peer, 0, SIZE, &(uint64_t){ mink_seed() + round });
		mink_transfer(p, opcode, 0, SIZE);
		if (target->buffer)
			expect_untouched(&witness);
	}
}

TEST_F(given_up, is_not_read)
{
	PAIR(p, PRIVATE, .buffer_size = SIZE);

	for (enum side side = REQUESTER; side <= RESPONDER; side++) {
		enum ibv_wr_opcode opcode = side == REQUESTER ? IBV_WR_RDMA_WRITE :
								IBV_WR_RDMA_READ;
		struct mink_end *source = mink_end_at(p, side);
		struct witness witness = {};

		mink_transfer(p, opcode, 0, SIZE);
		if (source->buffer)
			witness = give_up_pages(source->buffer, variant->how);
		mink_refresh(p);
		mink_transfer(p, opcode, 0, SIZE);
		if (source->buffer)
			expect_untouched(&witness);
	}
}

/* These ways keep the data, so a write that went to an old page would be missed. */
TABLE(churn)
{
	const struct mink_region *region;
	void (*how)(uint8_t *memory);
};

ROW(churn, evicted, &mink_paged, discard);
ROW(churn, implicit, &mink_implicit, discard);
ROW(churn, forked, &mink_paged_private, share_with_a_child);
ROW(churn, swapped, &mink_paged_private, page_out);

struct churner {
	const FIXTURE_VARIANT(churn) * row;
	struct mink_pair *pair;
	atomic_uint rounds;
	atomic_bool stop;
	size_t swapped;
};

static void *keep_churning(void *argument)
{
	struct churner *churner = argument;
	uint64_t random = mink_seed();

	while (!churner->stop) {
		for (enum side side = REQUESTER; side <= RESPONDER; side++) {
			struct mink_end *end = mink_end_at(churner->pair, side);

			if (!end->buffer)
				continue;
			churner->row->how(end->buffer);
			churner->swapped += mink_count_pages(end, 0, SIZE / PAGE, SWAPPED);
		}
		churner->rounds++;
		usleep(mink_random_between(&random, 0, 40000));
	}
	return NULL;
}

TEST_F(churn, under_traffic)
{
	const struct mink_traffic traffic = { .operations = 100, .max_length = 30 * KIB };
	struct churner churner = { .row = variant };
	struct sysinfo system;
	pthread_t thread;

	MUST(sysinfo(&system));
	if (variant->how == page_out && !system.totalswap)
		SKIP(return, "there is no swap device");
	churner.pair =
		mink_pair_open(MINK_CONF(.req_region = variant->region,
					 .resp_region = variant->region, .buffer_size = SIZE));
	MUST(pthread_create(&thread, NULL, keep_churning, &churner));
	for (unsigned int rounds = 0; rounds < 40;) {
		mink_run_traffic(&churner.pair, 1, &traffic);
		rounds = churner.rounds;
		mink_group_share(0, &rounds, sizeof(rounds));
	}
	churner.stop = true;
	MUST(pthread_join(thread, NULL));
	if (variant->how == page_out)
		EXPECT_GT(churner.swapped, 0);
	mink_pair_close(&churner.pair);
}

GROUP_HARNESS_MAIN
