// SPDX-License-Identifier: GPL-2.0-or-later
/* An MPI all-reduce, with every element of the result checked on every rank. */
#include <mpi.h>
#include <stdio.h>

#define ELEMENTS (256 * 1024)

static long mine[ELEMENTS], sums[ELEMENTS];

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	/* From one eager message up to rendezvous transfers. */
	for (int count = 1; count <= ELEMENTS; count *= 64) {
		for (long i = 0; i < count; i++)
			mine[i] = (i + count) << rank;
		MPI_Allreduce(mine, sums, count, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
		for (long i = 0; i < count; i++) {
			if (sums[i] != (i + count) * ((1L << ranks) - 1)) {
				printf("rank %d: element %ld of %d is wrong\n", rank, i, count);
				MPI_Abort(MPI_COMM_WORLD, 1);
			}
		}
	}
	printf("rank %d of %d: all sums are right\n", rank, ranks);
	return MPI_Finalize();
}
