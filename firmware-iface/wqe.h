/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Work queue entries.
 *
 * A send WQE is a control segment and others, in 16-byte units. It fills whole
 * 64-byte blocks and may wrap around the end of its ring.
 */
#ifndef MINK_IFACE_WQE_H
#define MINK_IFACE_WQE_H

#include "field.h"

enum mink_wqe_size {
	MINK_WQE_UNIT = 16,
	MINK_WQE_INLINE_HEADER = 4, /* bytes before inline data */
	MINK_LOG_WQE_BLOCK = 6,
	MINK_WQE_BLOCK = 1 << 6,
	MINK_WQE_MAX_UNITS = 63,
};

enum mink_wqe_opcode {
	MINK_WQE_OP_NOP = 0x00,
	MINK_WQE_OP_SEND_INVAL = 0x01,
	MINK_WQE_OP_RDMA_WRITE = 0x08,
	MINK_WQE_OP_RDMA_WRITE_IMM = 0x09,
	MINK_WQE_OP_SEND = 0x0a,
	MINK_WQE_OP_SEND_IMM = 0x0b,
	MINK_WQE_OP_LSO = 0x0e,
	MINK_WQE_OP_RDMA_READ = 0x10,
	MINK_WQE_OP_ATOMIC_CS = 0x11,
	MINK_WQE_OP_ATOMIC_FA = 0x12,
	MINK_WQE_OP_UMR = 0x25,
	MINK_WQE_OP_TAG_MATCHING = 0x28,
	MINK_WQE_OP_ENHANCED_MPSW =
		0x29, /* one Ethernet segment, and a frame for each data segment */
};

enum mink_wqe_flags {
	MINK_WQE_SOLICITED = 1 << 1,
	MINK_WQE_SIGNALED = 2 << 2,
	MINK_WQE_SMALL_FENCE = 1 << 5, /* wait for earlier UMRs */
	MINK_WQE_STRONG_ORDERING = 3 << 5, /* wait for all earlier WQEs */
	MINK_WQE_FENCE = 4 << 5, /* wait for earlier UMRs, READs and atomics */
	MINK_WQE_FENCE_MASK = 7 << 5,
};

/*
 * A flag in a data segment's byte_count. On a send it means that the data follows inline, and on
 * a receive that the segment is padding.
 */
#define MINK_WQE_INLINE 0x80000000U
/* Ends a scatter list that is shorter than its WQE. */
#define MINK_LKEY_END 0x100U
/* In an address vector's dqpn: the vector has all 48 bytes. */
#define MINK_AV_EXTENDED 0x80000000U

/* The doorbell record. Counters have 16 bits; the send counter counts blocks. */
struct mink_wq_dbr {
	__be32 recv;
	__be32 send;
};
MINK_ASSERT_SIZE(struct mink_wq_dbr, 8);

struct mink_wqe_ctrl {
	__be32 index_opcode; /* modifier << 24 | the WQE's counter << 8 | opcode */
	__be32 qpn_units; /* queue number << 8 | size */
	__u8 signature;
	__u8 reserved[2];
	__u8 flags;
	__be32 imm; /* the immediate, or the key to invalidate, or the key that a UMR changes */
};
MINK_ASSERT_SIZE(struct mink_wqe_ctrl, 16);

/* Follows the control segment on an XRC QP. */
struct mink_wqe_xrc {
	__be32 srqn;
	__u8 reserved[12];
};
MINK_ASSERT_SIZE(struct mink_wqe_xrc, 16);

/* Follows the control segment on a UD QP. On a DCI, its first 8 bytes are the access key. */
struct mink_wqe_av {
	__be32 qkey;
	__be32 reserved0;
	__be32 dqpn;
	__u8 rate_sl; /* rate << 4 | VLAN priority << 1 */
	__u8 reserved1;
	__be16 udp_sport;
	__u8 reserved2[4];
	__u8 rmac[6];
	__u8 tclass;
	__u8 hop_limit;
	__be32 gid_flow; /* 1 << 30 | source GID index << 20 | flow label */
	__u8 rgid[16];
};
MINK_ASSERT_SIZE(struct mink_wqe_av, 48);

struct mink_wqe_raddr {
	__be64 addr;
	__be32 rkey;
	__be32 reserved;
};
MINK_ASSERT_SIZE(struct mink_wqe_raddr, 16);

struct mink_wqe_atomic {
	__be64 swap_add;
	__be64 compare;
};
MINK_ASSERT_SIZE(struct mink_wqe_atomic, 16);

/* A byte_count of 0 means 2 GiB, so an empty buffer must get no segment at all. */
struct mink_wqe_data {
	__be32 byte_count;
	__be32 lkey;
	__be64 addr;
};
MINK_ASSERT_SIZE(struct mink_wqe_data, 16);

/* Starts each WQE of a shared or linked receive queue. */
struct mink_wqe_next {
	__u8 reserved0[2];
	__be16 index;
	__u8 reserved1[12];
};
MINK_ASSERT_SIZE(struct mink_wqe_next, 16);

enum mink_wqe_eth_flags {
	MINK_WQE_ETH_L3_CSUM = 1 << 6,
	MINK_WQE_ETH_L4_CSUM = 1 << 7,
};

/* Follows the control segment on an SQ. Inline headers run on into the next units. */
struct mink_wqe_eth {
	__u8 reserved0[4];
	__u8 checksums;
	__u8 reserved1;
	__be16 mss;
	__u8 reserved2[4];
	__be16 inline_size;
	__u8 inline_start[2];
};
MINK_ASSERT_SIZE(struct mink_wqe_eth, 16);

enum mink_umr_flags {
	MINK_UMR_CHECK_QPN = 1 << 3, /* fail unless the key is bound to this QP */
	MINK_UMR_OFFSET = 1 << 4,
	MINK_UMR_CHECK_FREE = 1 << 5, /* fail unless the key is free */
	MINK_UMR_CHECK_IN_USE = 1 << 6, /* fail if the key is free */
	MINK_UMR_INLINE = 1 << 7,
};

/* The parts of the key context that a UMR changes. */
enum mink_umr_mask {
	MINK_UMR_MASK_LEN = 1 << 0,
	MINK_UMR_MASK_PAGE_SIZE = 1 << 1,
	MINK_UMR_MASK_START_ADDR = 1 << 6,
	MINK_UMR_MASK_PD = 1 << 7,
	MINK_UMR_MASK_EN_RINVAL = 1 << 8,
	MINK_UMR_MASK_KEY = 1 << 13,
	MINK_UMR_MASK_QPN = 1 << 14,
	MINK_UMR_MASK_LR = 1 << 17,
	MINK_UMR_MASK_LW = 1 << 18,
	MINK_UMR_MASK_RR = 1 << 19,
	MINK_UMR_MASK_RW = 1 << 20,
	MINK_UMR_MASK_A = 1 << 21,
	MINK_UMR_MASK_FREE = 1 << 29,
};

/*
 * A UMR WQE has a control segment, this segment and a key context. Then come the translations
 * themselves, or one data segment that points to them.
 */
struct mink_wqe_umr {
	__u8 flags;
	__u8 reserved0[3];
	__be16 octowords;
	__be16 offset_low; /* in octowords */
	__be64 mask;
	__be32 offset_high;
	__u8 reserved1[28];
};
MINK_ASSERT_SIZE(struct mink_wqe_umr, 48);

#endif
