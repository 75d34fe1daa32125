/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Work queues outside QPs, and what connects them to the Ethernet port.
 *
 * An SQ sends through a TIS. A TIR delivers to one RQ, or hashes over a table of
 * them (RQT). An RMP is a shared receive queue.
 */
#ifndef MINK_IFACE_WQ_H
#define MINK_IFACE_WQ_H

#include "field.h"

/* The input of CREATE and MODIFY and the output of QUERY, for every object here. */
enum mink_wq_cmd_layout {
	MINK_WQ_CMD_STATE = MINK_FIELD(0x08, 31, 28), /* MODIFY only: the state it is in now */
	MINK_WQ_CMD_SELECT = MINK_FIELD64(0x10), /* MODIFY only */
	MINK_WQ_CMD_CONTEXT = MINK_REGION(0x20),
};

enum mink_query_tis_out_layout {
	MINK_QUERY_TIS_OUT_CONTEXT = MINK_REGION(0x10),
	MINK_QUERY_TIS_OUT_BYTES = 0xb0,
};

enum mink_wq_state {
	MINK_WQ_STATE_RST = 0,
	MINK_WQ_STATE_RDY = 1,
	MINK_WQ_STATE_ERR = 3,
};

enum mink_wq_type {
	MINK_WQ_TYPE_LINKED_LIST = 0,
	MINK_WQ_TYPE_CYCLIC = 1,
	/* In these two, a WQE's buffer is cut into strides, and each frame takes as few as it can. */
	MINK_WQ_TYPE_LINKED_LIST_STRIDING_RQ = 2,
	MINK_WQ_TYPE_CYCLIC_STRIDING_RQ = 3,
};

enum mink_wq_layout {
	MINK_WQ_TYPE = MINK_FIELD(0x00, 31, 28),
	MINK_WQ_SIGNATURE = MINK_FIELD(0x00, 27, 27),
	MINK_WQ_PAGE_OFFSET = MINK_FIELD(0x04, 20, 16), /* in 64ths of a page */
	MINK_WQ_LWM = MINK_FIELD(0x04, 15, 0),
	MINK_WQ_PD = MINK_FIELD(0x08, 23, 0),
	MINK_WQ_UAR_PAGE = MINK_FIELD(0x0c, 23, 0),
	MINK_WQ_DBR_ADDR = MINK_FIELD64(0x10),
	MINK_WQ_HW_COUNTER = MINK_FIELD(0x18, 31, 0),
	MINK_WQ_SW_COUNTER = MINK_FIELD(0x1c, 31, 0),
	MINK_WQ_LOG_STRIDE = MINK_FIELD(0x20, 19, 16), /* of bytes */
	MINK_WQ_LOG_PAGE_SIZE = MINK_FIELD(0x20, 12, 8),
	MINK_WQ_LOG_SIZE = MINK_FIELD(0x20, 4, 0),
	MINK_WQ_LOG_WQE_NUM_OF_STRIDES = MINK_FIELD(0x24, 11, 8), /* signed, and counts from 9 */
	MINK_WQ_TWO_BYTE_SHIFT_EN = MINK_FIELD(0x24, 7, 7),
	MINK_WQ_LOG_WQE_STRIDE_SIZE = MINK_FIELD(0x24, 2, 0), /* counts from 6 */
	MINK_WQ_DBR_UMEM_VALID = MINK_FIELD(0x24, 31, 31),
	MINK_WQ_UMEM_VALID = MINK_FIELD(0x24, 30, 30),
	MINK_WQ_DBR_UMEM_ID = MINK_FIELD(0x28, 31, 0),
	MINK_WQ_UMEM_ID = MINK_FIELD(0x2c, 31, 0),
	MINK_WQ_UMEM_OFFSET = MINK_FIELD64(0x30),
	MINK_WQ_PAS = MINK_REGION(0xc0),
};

enum mink_sqc_layout {
	MINK_SQC_RLKY = MINK_FIELD(0x00, 31, 31),
	MINK_SQC_FLUSH_IN_ERROR_EN = MINK_FIELD(0x00, 28, 28),
	MINK_SQC_MIN_WQE_INLINE_MODE = MINK_FIELD(0x00, 26, 24),
	MINK_SQC_STATE = MINK_FIELD(0x00, 23, 20),
	MINK_SQC_REG_UMR = MINK_FIELD(0x00, 19, 19),
	MINK_SQC_USER_INDEX = MINK_FIELD(0x04, 23, 0),
	MINK_SQC_CQN = MINK_FIELD(0x08, 23, 0),
	MINK_SQC_PACKET_PACING_RATE_LIMIT_INDEX = MINK_FIELD(0x1c, 15, 0), /* 0: no limit */
	MINK_SQC_TIS_LST_SZ = MINK_FIELD(0x20, 31, 16),
	MINK_SQC_TIS_NUM_0 = MINK_FIELD(0x2c, 23, 0),
	MINK_SQC_WQ = MINK_REGION(0x30),
};

enum mink_set_rate_in_layout {
	MINK_SET_RATE_IN_RATE_LIMIT_INDEX = MINK_FIELD(0x08, 15, 0),
	MINK_SET_RATE_IN_RATE = MINK_FIELD(0x10, 31, 0), /* kbit/s; 0 frees the index */
	MINK_SET_RATE_IN_BYTES = 0x40,
};

enum mink_rqc_layout {
	MINK_RQC_RLKY = MINK_FIELD(0x00, 31, 31),
	MINK_RQC_SCATTER_FCS = MINK_FIELD(0x00, 29, 29),
	MINK_RQC_VSD = MINK_FIELD(0x00, 28, 28), /* leave VLAN tags in the frame */
	MINK_RQC_MEM_RQ_TYPE = MINK_FIELD(0x00, 27, 24),
	MINK_RQC_STATE = MINK_FIELD(0x00, 23, 20),
	MINK_RQC_FLUSH_IN_ERROR_EN = MINK_FIELD(0x00, 18, 18),
	MINK_RQC_USER_INDEX = MINK_FIELD(0x04, 23, 0),
	MINK_RQC_CQN = MINK_FIELD(0x08, 23, 0),
	MINK_RQC_COUNTER_SET_ID = MINK_FIELD(0x0c, 31, 24),
	MINK_RQC_WQ = MINK_REGION(0x30),
};

enum mink_rmpc_layout {
	MINK_RMPC_STATE = MINK_FIELD(0x00, 23, 20),
	/* Without this, the WQEs of a cyclic RMP start with a link too, which the device ignores. */
	MINK_RMPC_BASIC_CYCLIC_RCV_WQE = MINK_FIELD(0x04, 31, 31),
	MINK_RMPC_WQ = MINK_REGION(0x30),
};

enum mink_tisc_layout {
	MINK_TISC_PRIO = MINK_FIELD(0x00, 19, 16),
	MINK_TISC_TRANSPORT_DOMAIN = MINK_FIELD(0x24, 23, 0),
	MINK_TISC_BYTES = 0xa0,
};

#define MINK_RSS_KEY_BYTES 40

enum mink_tirc_layout {
	MINK_TIRC_DISP_TYPE = MINK_FIELD(0x04, 31, 28), /* 0: inline_rqn, 1: indirect_table */
	MINK_TIRC_PACKET_MERGE_MASK = MINK_FIELD(0x10, 11, 8),
	MINK_TIRC_INLINE_RQN = MINK_FIELD(0x1c, 23, 0),
	MINK_TIRC_RX_HASH_SYMMETRIC = MINK_FIELD(0x20, 31, 31),
	MINK_TIRC_INDIRECT_TABLE = MINK_FIELD(0x20, 23, 0),
	MINK_TIRC_RX_HASH_FN = MINK_FIELD(0x24, 31, 28),
	MINK_TIRC_SELF_LB_BLOCK = MINK_FIELD(0x24, 25, 24),
	MINK_TIRC_TRANSPORT_DOMAIN = MINK_FIELD(0x24, 23, 0),
	MINK_TIRC_KEY = MINK_REGION(0x28),
	MINK_TIRC_HASH = MINK_REGION(0x50),
	MINK_TIRC_BYTES = 0xf0,
};

enum mink_rx_hash_layout {
	MINK_RX_HASH_IPV6 = MINK_FIELD(0x00, 31, 31),
	MINK_RX_HASH_UDP = MINK_FIELD(0x00, 30, 30),
	MINK_RX_HASH_FIELDS = MINK_FIELD(0x00, 29, 0),
};

/* A 32-bit RQ number for each entry follows. */
enum mink_rqtc_layout {
	MINK_RQTC_MAX_SIZE = MINK_FIELD(0x14, 15, 0),
	MINK_RQTC_ACTUAL_SIZE = MINK_FIELD(0x18, 15, 0),
	MINK_RQTC_BYTES = 0xf0,
};

enum mink_hash_fn {
	MINK_HASH_FN_NONE = 0,
	MINK_HASH_FN_INVERTED_XOR8 = 1,
	MINK_HASH_FN_TOEPLITZ = 2,
};

enum mink_hash_field {
	MINK_HASH_SEL_SRC_IP = 1 << 0,
	MINK_HASH_SEL_DST_IP = 1 << 1,
	MINK_HASH_SEL_L4_SPORT = 1 << 2,
	MINK_HASH_SEL_L4_DPORT = 1 << 3,
};

/*
 * The bits of self_lb_block. Despite that name, setting one admits the frames that the TIR's own
 * transport domain sends.
 */
enum mink_self_lb {
	MINK_SELF_LB_BLOCK_UNICAST = 1,
	MINK_SELF_LB_BLOCK_MULTICAST = 2,
};

/* Bits of MINK_WQ_CMD_SELECT. */
enum mink_wq_select {
	MINK_SELECT_SQ_RATE = 1 << 0,
	MINK_SELECT_RQ_VSD = 1 << 1,
	MINK_SELECT_RQ_COUNTER_SET = 1 << 3,
	MINK_SELECT_RMP_LWM = 1 << 0,
	MINK_SELECT_RQT_LIST = 1 << 0,
	MINK_SELECT_TIS_PRIO = 1 << 0,
	MINK_SELECT_TIR_PACKET_MERGE = 1 << 0,
	MINK_SELECT_TIR_HASH = 1 << 2,
	MINK_SELECT_TIR_SELF_LB = 1 << 4,
};

#endif
