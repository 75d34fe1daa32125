// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checked RC traffic of one kind, for rxe_loss.py, built with the selftests' library. It posts
 * MINK_OPERATIONS requests of the opcode MINK_OPCODE and the length MINK_LENGTH. The library
 * follows them with a SEND of one byte, and checks every completion and every byte on both nodes.
 */
#include "lib/selftest.h"

#define OPCODE(name) { #name, MINK_OP(name) }

static unsigned int opcode_named(const char *name)
{
	static const struct {
		const char *name;
		unsigned int opcode;
	} rows[] = {
		OPCODE(SEND),
		OPCODE(SEND_WITH_IMM),
		OPCODE(RDMA_WRITE),
		OPCODE(RDMA_WRITE_WITH_IMM),
		OPCODE(RDMA_READ),
		OPCODE(ATOMIC_CMP_AND_SWP),
		OPCODE(ATOMIC_FETCH_AND_ADD),
		OPCODE(FLUSH),
		OPCODE(ATOMIC_WRITE),
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(rows[i].name, name))
			return rows[i].opcode;
	mink_fail("there is no opcode %s", name);
}

TEST(traffic)
{
	const struct mink_traffic traffic = {
		.operations = atoi(mink_env("MINK_OPERATIONS")),
		.opcodes = opcode_named(mink_env("MINK_OPCODE")),
		.min_length = atoi(mink_env("MINK_LENGTH")),
		.max_length = atoi(mink_env("MINK_LENGTH")),
	};
	struct mink_conf conf = *MINK_CONF(.mtu = IBV_MTU_1024);
	struct mink_pair *pair;

	/* Only ibv_wr_*() can post these two, and there rxe's provider mishandles scatter lists. */
	if (traffic.opcodes & (MINK_OP(FLUSH) | MINK_OP(ATOMIC_WRITE))) {
		conf.send_ops = IBV_QP_EX_WITH_FLUSH | IBV_QP_EX_WITH_ATOMIC_WRITE;
		conf.sges = 1;
		conf.inline_size = 0;
		conf.mr_access |= IBV_ACCESS_FLUSH_GLOBAL;
		conf.qp_access |= IBV_ACCESS_FLUSH_GLOBAL;
	}
	pair = mink_pair_open(&conf);
	mink_run_traffic(&pair, 1, &traffic);
	mink_pair_close(&pair);
}

GROUP_HARNESS_MAIN
