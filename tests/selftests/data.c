// SPDX-License-Identifier: GPL-2.0-or-later
/* Every byte of every kind of transfer, from the group's first node to its last. */
#include "lib/selftest.h"

TABLE(data)
{
	enum ibv_qp_type type;
	int family;
	uint64_t send_ops;
	enum ibv_mtu mtu;
};

ROW(data, rc_ipv4, IBV_QPT_RC, AF_INET);
ROW(data, rc_ipv6, IBV_QPT_RC, AF_INET6, IBV_QP_EX_WITH_SEND, IBV_MTU_1024);
ROW(data, uc_ipv4, IBV_QPT_UC, AF_INET, IBV_QP_EX_WITH_SEND, IBV_MTU_2048);
ROW(data, uc_ipv6, IBV_QPT_UC, AF_INET6);
ROW(data, ud_ipv4, IBV_QPT_UD, AF_INET);
ROW(data, ud_ipv6, IBV_QPT_UD, AF_INET6, IBV_QP_EX_WITH_SEND);
ROW(data, xrc_ipv4, IBV_QPT_XRC_SEND, AF_INET, IBV_QP_EX_WITH_SEND);
ROW(data, xrc_ipv6, IBV_QPT_XRC_SEND, AF_INET6, 0, IBV_MTU_512);

/* rxe's provider gets the length of a list wrong in ibv_wr_set_sge_list(). */
#define VARIANT_CONF                                                           \
	.type = variant->type, .family = variant->family, .mtu = variant->mtu, \
	.send_ops = mink_stack() == MINK_STACK_RXE ? 0 : variant->send_ops

TEST_F(data, mixed_across_psn_wrap)
{
	const struct mink_traffic traffic = { .operations = 200, .max_length = 20 * KIB };
	PAIR(p, VARIANT_CONF, .psn = MINK_PSN_MASK - 100, .buffer_size = 256 * KIB);

	mink_run_traffic(&p, 1, &traffic);
}

/*
 * The lengths cover every amount of padding, which is part of the ICRC, and both sides of each
 * packet boundary.
 */
TEST_F(data, edge_lengths)
{
	static const uint32_t lengths[] = { 0,	  1,	2,    3,    4,	  5,	63,   64,  65,
					    1023, 1024, 1025, 4095, 4096, 4097, 8192, 8193 };
	const struct mink_traffic traffic = {
		.operations = 200,
		.lengths = lengths,
		.num_lengths = ARRAY_SIZE(lengths),
	};
	PAIR(p, VARIANT_CONF, .buffer_size = 256 * KIB);

	mink_run_traffic(&p, 1, &traffic);
}

TABLE(one)
{
	unsigned int opcodes;
};

ROW(one, send, MINK_OP(SEND));
ROW(one, write, MINK_OP(RDMA_WRITE));
ROW(one, read, MINK_OP(RDMA_READ));

/* The PSN wraps in the middle of the message. */
TEST_F(one, megabyte)
{
	const struct mink_traffic traffic = {
		.operations = 1,
		.opcodes = variant->opcodes,
		.min_length = MIB,
		.max_length = MIB + 4 * KIB,
	};
	PAIR(p, .psn = MINK_PSN_MASK - 100, .buffer_size = MIB + 8 * KIB);

	mink_run_traffic(&p, 1, &traffic);
}

TEST_F(one, padded)
{
	static const uint32_t lengths[] = { 1, 2, 3, 5, 1025 };
	PAIR(p, .mtu = IBV_MTU_1024);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		const struct mink_traffic traffic = {
			.operations = 1,
			.opcodes = variant->opcodes,
			.min_length = lengths[i],
			.max_length = lengths[i],
		};

		mink_run_traffic(&p, 1, &traffic);
	}
}

/*
 * The device counts WQEs in 16 bits. Each of these operations also consumes a receive, so the
 * counters of both queues wrap.
 */
TEST(wqe_counter_wrap)
{
	const struct mink_traffic traffic = {
		.operations = 66000,
		.opcodes = MINK_OP(SEND) | MINK_OP(RDMA_WRITE_WITH_IMM),
		.max_length = 48,
	};
	PAIR(p, .depth = 1000, .sges = 2, .buffer_size = 256 * KIB);

	mink_run_traffic(&p, 1, &traffic);
}

GROUP_HARNESS_MAIN
