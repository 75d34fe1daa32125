/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Tag matching.
 *
 * An XRQ is an SRQ with a list of tagged buffers beside it. Every SEND to one of its QPs starts
 * with a struct mink_tmh, and goes to the oldest buffer whose tag matches. Any other is
 * "unexpected", and takes a WQE of the SRQ. Software and the device both count those. A tag that is
 * added while the counts differ matches nothing until they agree, because the message that it is
 * for may be among those that software has not seen.
 */
#ifndef MINK_IFACE_TAGS_H
#define MINK_IFACE_TAGS_H

#include "field.h"

/* The input of CREATE_XRQ, and the output of QUERY_XRQ. */
enum mink_xrq_cmd_layout {
	MINK_XRQ_CMD_CONTEXT = MINK_REGION(0x10),
	MINK_XRQ_CMD_BYTES = 0x150,
};

enum mink_xrqc_layout {
	MINK_XRQC_RLKEY = MINK_FIELD(0x00, 27, 27),
	MINK_XRQC_TOPOLOGY = MINK_FIELD(0x00, 11, 8),
	MINK_XRQC_USER_INDEX = MINK_FIELD(0x04, 23, 0),
	MINK_XRQC_CQN = MINK_FIELD(0x08, 23, 0),
	MINK_XRQC_LOG_TAGS = MINK_FIELD(0x20, 31, 28),
	MINK_XRQC_NEXT_INDEX = MINK_FIELD(0x20, 15, 0), /* of the next tag that is added */
	MINK_XRQC_SW_PHASE = MINK_FIELD(0x24, 31, 16), /* the two counts */
	MINK_XRQC_HW_PHASE = MINK_FIELD(0x24, 15, 0),
	MINK_XRQC_WQ = MINK_REGION(0x80),
};

#define MINK_XRQ_TAG_MATCHING 1 /* a topology */
#define MINK_QP_OFFLOAD_RNDV 1 /* the device takes the send side of the QP for rendezvous */

/* Follows the control segment of a TAG_MATCHING WQE. APPEND has one data segment after it. */
struct mink_wqe_tm {
	__u8 opcode; /* enum mink_tm_opcode << 4 */
	__u8 flags;
	__be16 index; /* of the tag to remove, or of the one that will be added after this one */
	__u8 reserved0[2];
	__be16 sw_phase;
	__u8 reserved1[8];
	__be64 tag;
	__be64 mask;
};
MINK_ASSERT_SIZE(struct mink_wqe_tm, 32);

enum mink_tm_opcode {
	MINK_TM_NOP = 0,
	MINK_TM_APPEND = 1,
	MINK_TM_REMOVE = 2,
};

enum mink_tm_flags {
	MINK_TM_SW_PHASE = 1 << 6, /* sw_phase is valid */
	MINK_TM_SIGNALED = 1 << 7, /* the XRQ's CQ gets a NO_PACKET CQE */
};

#define MINK_TM_APP 1 /* a CQE's `app` */

/* A CQE's app_op. Its app_info is the tag's index. */
enum mink_tm_event {
	MINK_TM_CONSUMED = 0x1, /* a message has matched, and EXPECTED or CANCELED will follow */
	MINK_TM_EXPECTED = 0x2,
	MINK_TM_UNEXPECTED = 0x3,
	MINK_TM_NO_TAG = 0x4,
	MINK_TM_APPENDED = 0x5,
	MINK_TM_REMOVED = 0x6,
	MINK_TM_SYNCED = 0x7,
	MINK_TM_CONSUMED_MSG = 0xa, /* CONSUMED and EXPECTED in one */
	MINK_TM_CONSUMED_MSG_SW_RNDV = 0xb, /* the same, but software must READ the data */
	MINK_TM_CANCELED = 0xc,
};

/* The start of the CQE for a TAG_MATCHING WQE. That of a CONSUMED* CQE is the message's header. */
struct mink_tm_result {
	__be32 success; /* in the top bit */
	__be16 hw_phase;
	__u8 reserved[2];
};
MINK_ASSERT_SIZE(struct mink_tm_result, 8);

struct mink_tmh {
	__u8 opcode;
	__u8 reserved[3];
	__be32 app_ctx;
	__be64 tag;
};
MINK_ASSERT_SIZE(struct mink_tmh, 16);

enum mink_tmh_opcode {
	MINK_TMH_NO_TAG = 0,
	MINK_TMH_RNDV = 1, /* a struct mink_rvh says where the receiver can READ the data */
	MINK_TMH_FIN = 2, /* the receiver has done that, and sends the two headers back */
	MINK_TMH_EAGER = 3,
};

struct mink_rvh {
	__be64 addr;
	__be32 rkey;
	__be32 length;
};
MINK_ASSERT_SIZE(struct mink_rvh, 16);

#endif
