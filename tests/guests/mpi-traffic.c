// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * MPI's messages, collectives and one-sided operations, with every element checked on every rank.
 * The lengths take UCX from data in the WQE, through copies, to rendezvous transfers.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST (32 * 1024)
#define INCREMENTS 20

static const int counts[] = { 1, 13, 200, 1000, 5000, MOST };
static int rank, ranks, next, previous;
static long *out, *in;
/* It changes with every step, so that what an earlier one left behind is wrong. */
static long step;

static long element(int from, int to, int index)
{
	return step << 40 | (long)from << 32 | (long)to << 24 | index;
}

static void fill(long *buffer, int count, int to)
{
	for (int i = 0; i < count; i++)
		buffer[i] = element(rank, to, i);
}

static void expect(const char *what, int index, long seen, long expected)
{
	if (seen == expected)
		return;
	printf("rank %d: %s: element %d is %#lx, not %#lx\n", rank, what, index, seen, expected);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void check(const char *what, const long *buffer, int count, int from, int to)
{
	for (int i = 0; i < count; i++)
		expect(what, i, buffer[i], element(from, to, i));
}

static void ring(int count)
{
	fill(out, count, next);
	MPI_Sendrecv(out, count, MPI_LONG, next, 0, in, count, MPI_LONG, previous, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	check("ring", in, count, previous, rank);
}

static void broadcast(int count)
{
	int root = count % ranks;

	fill(in, count, 0);
	MPI_Bcast(in, count, MPI_LONG, root, MPI_COMM_WORLD);
	check("broadcast", in, count, root, 0);
}

static void all_to_all(int count)
{
	for (int to = 0; to < ranks; to++)
		fill(out + to * count, count, to);
	MPI_Alltoall(out, count, MPI_LONG, in, count, MPI_LONG, MPI_COMM_WORLD);
	for (int from = 0; from < ranks; from++)
		check("all-to-all", in + from * count, count, from, rank);
}

static void all_reduce(int count)
{
	fill(out, count, 0);
	MPI_Allreduce(out, in, count, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < count; i++) {
		long sum = 0;

		for (int from = 0; from < ranks; from++)
			sum += element(from, 0, i);
		expect("all-reduce", i, in[i], sum);
	}
}

static MPI_Win window;
static long *exposed;

static void put_and_get(int count)
{
	fill(out, count, next);
	MPI_Win_fence(0, window);
	MPI_Put(out, count, MPI_LONG, next, 0, count, MPI_LONG, window);
	MPI_Win_fence(0, window);
	check("put", exposed, count, previous, rank);
	MPI_Get(in, count, MPI_LONG, next, 0, count, MPI_LONG, window);
	MPI_Win_fence(0, window);
	check("get", in, count, rank, next);
}

/* All ranks take tickets from a counter on rank 0. Each ticket must be given out once. */
static void tickets(void)
{
	const long one = 1;

	exposed[0] = 0;
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	MPI_Win_lock_all(0, window);
	for (int i = 0; i < INCREMENTS; i++) {
		MPI_Fetch_and_op(&one, &out[i], MPI_LONG, 0, 0, MPI_SUM, window);
		MPI_Win_flush(0, window);
	}
	MPI_Win_unlock_all(window);
	MPI_Allgather(out, INCREMENTS, MPI_LONG, in, INCREMENTS, MPI_LONG, MPI_COMM_WORLD);
	for (int ticket = 0; ticket < ranks * INCREMENTS; ticket++) {
		int holders = 0;

		for (int i = 0; i < ranks * INCREMENTS; i++)
			holders += in[i] == ticket;
		expect("holders of tickets", ticket, holders, 1);
	}
}

int main(int argc, char **argv)
{
	void (*const steps[])(int) = { ring, broadcast, all_to_all, all_reduce, put_and_get };

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;
	out = calloc(ranks * MOST, sizeof(long));
	in = calloc(ranks * MOST, sizeof(long));
	if (!out || !in)
		MPI_Abort(MPI_COMM_WORLD, 1);
	MPI_Win_allocate(MOST * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed,
			 &window);

	for (size_t i = 0; i < sizeof(counts) / sizeof(*counts); i++) {
		for (size_t j = 0; j < sizeof(steps) / sizeof(*steps); j++) {
			step++;
			steps[j](counts[i]);
		}
	}
	tickets();

	MPI_Win_free(&window);
	printf("rank %d of %d: all data is right\n", rank, ranks);
	return MPI_Finalize();
}
