/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The limits that the device advertises and enforces. */
#ifndef MINK_CORE_BASE_LIMITS_H
#define MINK_CORE_BASE_LIMITS_H

enum {
	/*
	 * Numbers of objects. Those that verbs can query are a ConnectX-5's. QPs, DCTs, SQs and
	 * RQs share one space of numbers, and so do both kinds of SRQ.
	 */
	MINK_LOG_MAX_QP = 18,
	MINK_LOG_MAX_CQ = 24,
	MINK_LOG_MAX_SRQ = 23,
	MINK_LOG_MAX_MKEY = 24,
	MINK_LOG_MAX_PD = 24,
	MINK_LOG_MAX_XRCD = 24,
	MINK_LOG_MAX_EQ = 7,
	MINK_LOG_MAX_UAR = 13,
	MINK_LOG_MAX_VF_UAR = 9,
	MINK_LOG_MAX_Q_COUNTER = 8,
	MINK_LOG_MAX_MCG = 21,
	MINK_LOG_MAX_MEMIC = 7,
	MINK_LOG_MAX_DCR = 16,
	MINK_LOG_MAX_UCTX = 16,
	MINK_LOG_MAX_UMEM = 20,
	MINK_LOG_MAX_FLOW_ENTRY = 16, /* enough for the FDB to have every address of every VF */
	MINK_LOG_MAX_SCHED_ELEMENT = 8,
	MINK_LOG_MAX_OTHER = 14,

	/* Numbers of entries. */
	MINK_LOG_MAX_WQ_SIZE = 15,
	MINK_LOG_MAX_CQ_SIZE = 22,
	MINK_LOG_MAX_EQ_SIZE = 22,
	MINK_LOG_MAX_KLM_LIST = 16,
	/*
	 * One packet may visit this many KLMs. The size of a list is no bound, because lists
	 * nest.
	 */
	MINK_MAX_KLM_VISITS = 1 << 17,
	MINK_LOG_MAX_RQT_SIZE = 8,
	MINK_LOG_MAX_FLOW_TABLE_SIZE = 16,
	MINK_LOG_MAX_FDB_SIZE = 20, /* mlx5_core needs this much for a bridge */
	MINK_LOG_MAX_FLOW_DESTS = 5,
	MINK_LOG_MAX_FDB_DESTS = 8,
	MINK_LOG_MAX_ADDRESS_LIST = 10,
	MINK_LOG_MAX_VF_UC_LIST = 7,
	MINK_LOG_MAX_VF_MC_LIST = 8,
	MINK_LOG_MAX_L2_TABLE = 15,
	MINK_MAX_FLOW_LEVEL = 127,
	MINK_MAX_FDB_LEVEL = 255,
	MINK_LOG_MAX_TAGS = 7,
	MINK_LOG_OWN_RING = 6, /* two WQEs for each rendezvous of a QP */
	MINK_MAX_REWRITES = 16,
	MINK_MAX_COMPRESSED_CQES = 32,
	MINK_RATES = 128,
	MINK_MAX_MCG_QPS = 240,
	MINK_MAX_INDIRECTION = 4,
	MINK_LOG_MAX_RD_ATOMIC = 4,
	MINK_GIDS = 256,
	MINK_PKEYS = 128,

	MINK_MAX_RATE = 100000000, /* kbit/s */

	/* Sizes in bytes. */
	MINK_LOG_MAX_MESSAGE = 30,
	MINK_LOG_MAX_LSO = 18,
	MINK_MAX_SEND_WQE = 1024,
	MINK_LOG_MAX_RECV_WQE = 9,
	MINK_MAX_PORT_MTU = 10000,
	MINK_MAX_ENCAP_HEADER = 128,
	MINK_MAX_COMMAND = 64 << 20,
	MINK_MAX_MEMIC = 128 << 10,
	MINK_LOG_MAX_MEMIC_ALIGNMENT = 6, /* of 64-byte units */
	/* Host memory for page lists and EQ backlogs: enough to map 500 GiB of 4 KiB pages. */
	MINK_MAX_LIST_MEMORY = 1 << 30,
	/* Host memory for the data and CQEs that strict mode holds back. Any more land at once. */
	MINK_MAX_POSTED_MEMORY = 8 << 20,
};

/* Host memory for the objects themselves, which is enough for any one type to reach its limit. */
#define MINK_MAX_OBJECT_MEMORY (4ULL << 30)

#endif
