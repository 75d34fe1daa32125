// SPDX-License-Identifier: GPL-2.0-or-later
/* MINK_OPERATIONS checked operations of every kind, for a link that the caller has made bad. */
#include "lib/selftest.h"

/* Use several pairs, because each spends most of its time waiting for an ACK time-out. */
#define PAIRS 16

TEST(mixed)
{
	const struct mink_traffic traffic = {
		.operations = atoi(mink_env("MINK_OPERATIONS")) / PAIRS,
		/* rxe warns and fails on a duplicate READ after an empty WRITE or READ. */
		.min_length = 1,
		.max_length = 3000,
	};
	struct mink_pair *pairs[PAIRS];

	for (int i = 0; i < PAIRS; i++)
		pairs[i] = mink_pair_open(MINK_CONF(.mtu = IBV_MTU_1024, .depth = 64,
						    .psn = MINK_PSN_MASK - 100 * i));
	mink_run_traffic(pairs, PAIRS, &traffic);
	for (int i = 0; i < PAIRS; i++)
		mink_pair_close(&pairs[i]);
}

GROUP_HARNESS_MAIN
