/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Completion queues. */
#ifndef MINK_IFACE_CQ_H
#define MINK_IFACE_CQ_H

#include "ring.h"

/* The input of CREATE_CQ and MODIFY_CQ, and the output of QUERY_CQ. */
enum mink_cq_cmd_layout {
	MINK_CQ_CMD_SELECT = MINK_FIELD(0x0c, 31, 0), /* MODIFY_CQ only */
	MINK_CQ_CMD_CONTEXT = MINK_REGION(0x10),
	MINK_CQ_CMD_RING_UMEM = MINK_REGION(0x50),
	MINK_CQ_CMD_PAS = MINK_REGION(0x110),
};

enum mink_cqc_layout {
	MINK_CQC_STATUS = MINK_FIELD(0x00, 31, 28),
	MINK_CQC_DBR_UMEM_VALID = MINK_FIELD(0x00, 25, 25),
	MINK_CQC_CQE_SZ = MINK_FIELD(0x00, 23, 21), /* enum mink_cqe_stride */
	MINK_CQC_CC = MINK_FIELD(0x00, 20, 20), /* collapsed: every entry goes in the first slot */
	MINK_CQC_OI = MINK_FIELD(0x00, 17, 17), /* ignore overruns */
	MINK_CQC_CQ_PERIOD_MODE = MINK_FIELD(0x00, 16, 15),
	MINK_CQC_CQE_COMP_EN = MINK_FIELD(0x00, 14, 14),
	MINK_CQC_MINI_CQE_RES_FORMAT = MINK_FIELD(0x00, 13, 12), /* enum mink_mini_cqe_format */
	MINK_CQC_CQE_COMPRESSION_LAYOUT = MINK_FIELD(0x00, 1, 0),
	MINK_CQC_DBR_UMEM_ID = MINK_FIELD(0x04, 31, 0),
	MINK_CQC_PAGE_OFFSET = MINK_FIELD(0x08, 11, 6), /* in 64ths of a page */
	MINK_CQC_LOG_CQ_SIZE = MINK_FIELD(0x0c, 28, 24),
	MINK_CQC_UAR_PAGE = MINK_FIELD(0x0c, 23, 0),
	MINK_CQC_CQ_PERIOD = MINK_FIELD(0x10, 27, 16), /* microseconds */
	MINK_CQC_CQ_MAX_COUNT = MINK_FIELD(0x10, 15, 0),
	MINK_CQC_EQN = MINK_FIELD(0x14, 31, 0),
	MINK_CQC_LOG_PAGE_SIZE = MINK_FIELD(0x18, 28, 24),
	MINK_CQC_CONSUMER_COUNTER = MINK_FIELD(0x28, 23, 0),
	MINK_CQC_PRODUCER_COUNTER = MINK_FIELD(0x2c, 23, 0),
	MINK_CQC_DBR_ADDR = MINK_FIELD64(0x38),
	MINK_CQC_BYTES = 0x40,
};

enum mink_cqe_stride {
	MINK_CQE_STRIDE_64 = 0,
	MINK_CQE_STRIDE_128 = 1,
	MINK_CQE_STRIDE_128_PAD = 2, /* the device writes all 128 bytes of every entry */
};

enum mink_modify_cq_mod {
	MINK_CQ_OPMOD_MODIFY = 0,
	MINK_CQ_OPMOD_RESIZE = 1,
};

enum mink_modify_cq_select {
	MINK_CQ_MODIFY_PERIOD = 1 << 0,
	MINK_CQ_MODIFY_COUNT = 1 << 1,
	MINK_CQ_MODIFY_OVERRUN = 1 << 2,
	MINK_CQ_MODIFY_PERIOD_MODE = 1 << 4,
};

enum mink_resize_cq_select {
	MINK_CQ_RESIZE_LOG_SIZE = 1 << 0,
	MINK_CQ_RESIZE_PAGE_OFFSET = 1 << 1,
	MINK_CQ_RESIZE_PAGE_SIZE = 1 << 2,
};

enum mink_cq_arm {
	MINK_CQ_ARM_NEXT = 0,
	MINK_CQ_ARM_SOLICITED = 1 << 24,
};

/* The doorbell record. Counters have 24 bits. */
struct mink_cq_dbr {
	__be32 consumer;
	__be32 arm;
};
MINK_ASSERT_SIZE(struct mink_cq_dbr, 8);

#define MINK_COUNTER_MASK 0xffffffU

/*
 * Returns the word that arms a CQ. Software writes it to the doorbell record, and then to the
 * UAR. `sequence` counts the events that the CQ has raised so far.
 */
MINK_INLINE __u32 mink_cq_arm_word(__u32 sequence, enum mink_cq_arm what, __u32 consumer)
{
	return (sequence & 3) << 28 | what | (consumer & MINK_COUNTER_MASK);
}

enum mink_cqe_opcode {
	MINK_CQE_REQ = 0,
	MINK_CQE_RESP_WR_IMM = 1,
	MINK_CQE_RESP_SEND = 2,
	MINK_CQE_RESP_SEND_IMM = 3,
	MINK_CQE_RESP_SEND_INV = 4,
	MINK_CQE_RESIZE_CQ = 5,
	MINK_CQE_NO_PACKET = 6,
	MINK_CQE_REQ_ERR = 13,
	MINK_CQE_RESP_ERR = 14,
	MINK_CQE_INVALID = 15, /* software fills a new CQ with these */
};

/* The syndromes of an error CQE, each with its verbs status, which follows IB_WC_ or IBV_WC_. */
/* clang-format off */
#define MINK_SYNDROMES(X) \
	X(LOCAL_LENGTH_ERR, 0x01, LOC_LEN_ERR) \
	X(LOCAL_QP_OP_ERR, 0x02, LOC_QP_OP_ERR) \
	X(LOCAL_PROT_ERR, 0x04, LOC_PROT_ERR) \
	X(WR_FLUSH_ERR, 0x05, WR_FLUSH_ERR) \
	X(MW_BIND_ERR, 0x06, MW_BIND_ERR) \
	X(BAD_RESP_ERR, 0x10, BAD_RESP_ERR) \
	X(LOCAL_ACCESS_ERR, 0x11, LOC_ACCESS_ERR) \
	X(REMOTE_INVAL_REQ_ERR, 0x12, REM_INV_REQ_ERR) \
	X(REMOTE_ACCESS_ERR, 0x13, REM_ACCESS_ERR) \
	X(REMOTE_OP_ERR, 0x14, REM_OP_ERR) \
	X(TRANSPORT_RETRY_EXC_ERR, 0x15, RETRY_EXC_ERR) \
	X(RNR_RETRY_EXC_ERR, 0x16, RNR_RETRY_EXC_ERR) \
	X(REMOTE_ABORTED_ERR, 0x22, REM_ABORT_ERR)
/* clang-format on */

#define MINK_DEFINE_SYNDROME(name, value, wc_status) MINK_SYNDROME_##name = value,
enum mink_syndrome {
	MINK_SYNDROMES(MINK_DEFINE_SYNDROME)
};

/* The low bits of op_own. */
enum mink_cqe_own {
	MINK_CQE_OWNER = 1 << 0,
	MINK_CQE_SOLICITED = 1 << 1,
	MINK_CQE_INLINE_32 = 1 << 2, /* the data is in the first 32 bytes of the CQE */
	MINK_CQE_INLINE_64 = 1 << 3, /* it is in the 64 bytes before the CQE */
	MINK_CQE_COMPRESSED = 3 << 2, /* the CQE is a title: see struct mink_mini_cqe */
};

enum mink_cqe_checks {
	MINK_CQE_L2_OK = 1 << 0,
	MINK_CQE_L3_OK = 1 << 1,
	MINK_CQE_L4_OK = 1 << 2,
};

enum mink_cqe_headers {
	MINK_CQE_HDR_VLAN = 1 << 0, /* the tag is in `vlan`, not in the data */
	MINK_CQE_HDR_IPV6 = 1 << 2,
	MINK_CQE_HDR_IPV4 = 2 << 2,
	MINK_CQE_HDR_TCP = 1 << 4,
	MINK_CQE_HDR_UDP = 2 << 4,
	MINK_CQE_HDR_TCP_ACK = 3 << 4,
	MINK_CQE_HDR_TCP_ACK_DATA = 4 << 4,
};

enum mink_cqe_rss {
	MINK_CQE_RSS_IPV4 = 1 << 2,
	MINK_CQE_RSS_IPV6 = 2 << 2,
	MINK_CQE_RSS_TCP = 1 << 6,
	MINK_CQE_RSS_UDP = 2 << 6,
};

/* The high bits of flags_rqpn. */
enum mink_cqe_source {
	MINK_CQE_SRC_ROCE_V1 = 0 << 24,
	MINK_CQE_SRC_IPV6 = 1 << 24,
	MINK_CQE_SRC_IPV4 = 2 << 24,
	MINK_CQE_SRC_GRH = 1 << 28,
};

/* A CQE. In a CQ of 128-byte entries, this is the second half of each entry. */
/* In a striding RQ, the upper half of the byte count has the number of strides that were used. */
enum mink_cqe_strides {
	MINK_CQE_STRIDES_SHIFT = 16,
	MINK_CQE_STRIDES_FILLER = 1 << 15, /* they hold no frame, because the next did not fit */
};

struct mink_cqe {
	__u8 reserved0[2];
	__be16 wqe_id; /* in a striding RQ, whose wqe_counter is that of the first stride */
	__u8 reserved2[8];
	__be32 rss_hash;
	__u8 rss_type;
	__u8 reserved1[3];
	__be16 checksum; /* ones' complement sum of the IP packet: no tag, no padding */
	__be16 slid;
	__be32 flags_rqpn;
	__u8 checks;
	__u8 headers;
	__be16 vlan;
	__be32 srqn_uidx; /* cqe_version 0: the SRQ's number; 1: user_index */
	__be32 imm; /* the immediate, or the invalidated key, or QP1's P_Key */
	__u8 app; /* these three are for tag matching */
	__u8 app_op;
	__be16 app_info;
	__be32 byte_count;
	union {
		__be64 timestamp;
		struct {
			__u8 reserved3[6];
			__u8 vendor_syndrome;
			__u8 syndrome;
		};
	};
	__be32 opcode_qpn; /* the WQE's opcode << 24 for sends; the flow tag for raw receives */
	__be16 wqe_counter;
	__u8 signature;
	__u8 op_own; /* opcode << 4 | enum mink_cqe_own; the device writes it last */
};
MINK_ASSERT_SIZE(struct mink_cqe, 64);

/*
 * Receive CQEs that differ in little may be compressed into a session, which takes as many slots
 * as they would. The first slot has a title, whose byte_count is their number and whose other
 * fields stand for them all. An array of the first eight mini CQEs is in the second slot, and
 * further ones are in slots 8, 16 and so on. The device does not write the other slots.
 */
struct mink_mini_cqe {
	union {
		__be32 rss_hash;
		struct {
			__be16 checksum;
			__be16 wqe_counter;
		};
	};
	__be32 byte_count;
};
MINK_ASSERT_SIZE(struct mink_mini_cqe, 8);

enum mink_mini_cqe_format {
	MINK_MINI_CQE_HASH = 0,
	MINK_MINI_CQE_CSUM = 1,
	MINK_MINI_CQE_CSUM_STRIDX = 3, /* with wqe_counter too */
};

/* Whether `op_own`, read from the slot of entry number `counter`, is that entry's. */
MINK_INLINE int mink_cqe_is_ready(__u8 op_own, __u32 counter, unsigned int log_size)
{
	return op_own >> 4 != MINK_CQE_INVALID &&
	       (op_own & MINK_CQE_OWNER) == mink_ring_owner(counter, log_size);
}

#endif
