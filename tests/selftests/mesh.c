// SPDX-License-Identifier: GPL-2.0-or-later
/* Checked traffic among all the nodes of the group at once. */
#include "lib/selftest.h"

struct mesh {
	struct mink_pair *pairs[MINK_MAX_MEMBERS * MINK_MAX_MEMBERS];
	unsigned int count;
};

static void add_senders(struct mesh *mesh, const struct mink_conf *conf, unsigned int receiver)
{
	for (unsigned int sender = 0; sender < mink_group_size(); sender++)
		if (sender != receiver)
			mesh->pairs[mesh->count++] = mink_pair_create(conf, sender, receiver);
}

static void run(struct mesh *mesh, const struct mink_traffic *traffic)
{
	for (unsigned int i = 0; i < mesh->count; i++)
		mink_pair_connect(mesh->pairs[i]);
	mink_run_traffic(mesh->pairs, mesh->count, traffic);
	for (unsigned int i = 0; i < mesh->count; i++)
		mink_pair_close(&mesh->pairs[i]);
}

/* The senders have far more data in flight than the link can buffer, so it must push back. */
TEST(all_to_one)
{
	const struct mink_traffic traffic = {
		.operations = 100,
		.opcodes = MINK_OP(SEND) | MINK_OP(RDMA_WRITE),
		.min_length = 64 * KIB,
		.max_length = 256 * KIB,
	};
	struct mesh mesh = {};

	ASSERT_GT(mink_group_size(), 1);
	add_senders(&mesh, MINK_CONF(.buffer_size = 8 * MIB, .timeout = 22), 0);
	run(&mesh, &traffic);
}

TEST(all_to_all)
{
	const struct mink_traffic traffic = { .operations = 60, .max_length = 12 * KIB };
	struct mesh mesh = {};

	ASSERT_GT(mink_group_size(), 1);
	for (unsigned int receiver = 0; receiver < mink_group_size(); receiver++)
		add_senders(&mesh, MINK_CONF(.buffer_size = 128 * KIB), receiver);
	run(&mesh, &traffic);
}

GROUP_HARNESS_MAIN
