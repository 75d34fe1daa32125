/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Seeded, checked traffic. Each batch gets new buffer contents and operations
 * of random kinds, lengths, alignments, scatter lists and flags, with guard bytes
 * around every piece. Then every completion and every byte is checked.
 */
#ifndef MINK_TEST_TRAFFIC_H
#define MINK_TEST_TRAFFIC_H

#include "pair.h"

#define MINK_OP(name) (1U << IBV_WR_##name)

struct mink_traffic {
	/* The number of operations on each pair. */
	unsigned int operations;
	/* A set of MINK_OP() bits. The default is every opcode that the QP type supports. */
	unsigned int opcodes;
	/* Lengths are drawn from a range, small ones more often, or else from a list. */
	uint32_t min_length;
	uint32_t max_length;
	const uint32_t *lengths;
	unsigned int num_lengths;
	/* The pairs take turns after each request, and not after each batch. */
	bool in_turns;
};

/*
 * Runs on all the pairs at once. With MINK_FLIP set, the first requester flips
 * one bit that it is about to send, which the test must then notice.
 */
void mink_run_traffic(struct mink_pair *const *pairs, unsigned int count,
		      const struct mink_traffic *traffic);

/* MINK_OPERATIONS, or else the usual number. */
unsigned int mink_operations(unsigned int usual);

/* Runs a few operations of every kind, to show that a pair works. */
void mink_exercise(struct mink_pair *pair);

#endif
