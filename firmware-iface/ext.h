/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The extensions: what the model has and a card lacks.
 *
 * A PCIe vendor-specific extended capability announces each with a bit, in little-endian like
 * the rest of configuration space. A driver must not use an extension whose bit is clear.
 */
#ifndef MINK_IFACE_EXT_H
#define MINK_IFACE_EXT_H

#include "field.h"

enum mink_ext_capability {
	MINK_EXT_VSEC_ID = 0x6d6b,
	MINK_EXT_VSEC_REVISION = 1,
	MINK_EXT_VSEC_BYTES = 12,
	MINK_EXT_VSEC_FEATURES = 8, /* offset of the feature bits */
};

enum mink_ext_feature {
	MINK_EXT_HAS_SQD = 1 << 0, /* RTS2SQD_QP, SQD2SQD_QP and SQD2RTS_QP */
	MINK_EXT_HAS_FLUSH = 1 << 1, /* to global visibility: no memory is persistent */
	MINK_EXT_HAS_ATOMIC_WRITE = 1 << 2,
	MINK_EXT_HAS_SEMANTICS = 1 << 3, /* MINK_EXT_CAP_PAGE_SEMANTICS */
	MINK_EXT_HAS_FAULTS = 1 << 4, /* the capability has enum mink_ext_faults too */
	MINK_EXT_IS_STRICT =
		1 << 5, /* the device is in strict mode, which can change at any time */
	MINK_EXT_HAS_HIGH_NUMBERS = 1 << 6, /* MINK_EXT_OP_MOD_HIGH_NUMBER */
};

/* In CREATE_SQ and CREATE_RQ: leave alone the sequence of numbers that the next QPs will get. */
#define MINK_EXT_OP_MOD_HIGH_NUMBER 0x6d6b

/*
 * Fault rules go through configuration space, so that giving them needs no driver. Write the
 * text, and then a request. The request's byte then holds the result, and the text holds the
 * list of rules or an error message. Each text ends with a zero byte.
 */
enum mink_ext_faults {
	MINK_EXT_FAULT_REQUEST = 12, /* offsets in the capability */
	MINK_EXT_FAULT_TEXT = 16,
	MINK_EXT_FAULT_TEXT_BYTES = 3072,

	MINK_EXT_FAULT_DONE = 0,
	MINK_EXT_FAULT_ADD = 1,
	MINK_EXT_FAULT_LIST = 2,
	MINK_EXT_FAULT_REFUSED = 3,
};

/* op_mod of RTS2SQD_QP: report MINK_EVENT_SQ_DRAINED. */
enum mink_ext_sqd_mod {
	MINK_EXT_SQD_EVENT = 1,
};

/*
 * These are for RC and XRC QPs. Each WQE has a remote address segment, and then a segment of its
 * own. Like a READ, each counts against log_sra_max. The responder's QP must allow remote
 * writes.
 */
enum mink_ext_wqe_opcode {
	MINK_EXT_WQE_OP_FLUSH = 0x3c,
	MINK_EXT_WQE_OP_ATOMIC_WRITE = 0x3d,
};

enum mink_ext_flush {
	MINK_EXT_FLUSH_GLOBAL = 1 << 0, /* placement types */
	MINK_EXT_FLUSH_PERSISTENT = 1 << 1,
	MINK_EXT_FLUSH_RANGE = 0, /* selectivity levels */
	MINK_EXT_FLUSH_REGION = 1,
};

struct mink_wqe_flush {
	__be32 length;
	__u8 placement;
	__u8 selectivity;
	__u8 reserved[10];
};
MINK_ASSERT_SIZE(struct mink_wqe_flush, 16);

struct mink_wqe_atomic_write {
	__u8 data[8];
	__u8 reserved[8];
};
MINK_ASSERT_SIZE(struct mink_wqe_atomic_write, 16);

/*
 * The access flag for FLUSH, in a bit that a card's key context reserves. ATOMIC WRITE needs no
 * flag of its own, only remote write.
 */
enum mink_ext_mkc_layout {
	MINK_EXT_MKC_FLUSH_GLOBAL = MINK_FIELD(0x08, 0, 0),
};

/* A UMR changes that flag together with remote write, under MINK_UMR_MASK_RW. */

/* A page of QUERY_HCA_CAP: what each service guarantees, for RC, UC, UD and XRC in that order. */
enum mink_ext_cap_page {
	MINK_EXT_CAP_PAGE_SEMANTICS = 0x6d6b,
};

enum mink_ext_operation {
	MINK_EXT_OP_SEND = 1 << 0,
	MINK_EXT_OP_WRITE = 1 << 1,
	MINK_EXT_OP_READ = 1 << 2,
	MINK_EXT_OP_ATOMIC = 1 << 3,
};

/* The first six are sets of enum mink_ext_operation. */
enum mink_ext_semantics_layout {
	MINK_EXT_SEMANTICS_OPERATIONS = MINK_FIELD(0x00, 31, 24),
	MINK_EXT_SEMANTICS_DATA_IN_ORDER = MINK_FIELD(0x00, 23, 16), /* within a message */
	MINK_EXT_SEMANTICS_SEND_AFTER = MINK_FIELD(0x04, 31, 24), /* what a SEND never passes */
	MINK_EXT_SEMANTICS_WRITE_AFTER = MINK_FIELD(0x04, 23, 16),
	MINK_EXT_SEMANTICS_READ_AFTER = MINK_FIELD(0x04, 15, 8),
	MINK_EXT_SEMANTICS_ATOMIC_AFTER = MINK_FIELD(0x04, 7, 0),
	MINK_EXT_SEMANTICS_MAX_RAW_SIZE = MINK_FIELD(0x08, 31, 0), /* READ after WRITE, in bytes */
	MINK_EXT_SEMANTICS_MAX_WAR_SIZE = MINK_FIELD(0x0c, 31, 0),
	MINK_EXT_SEMANTICS_MAX_WAW_SIZE = MINK_FIELD(0x10, 31, 0),
	MINK_EXT_SEMANTICS_MAX_PAYLOAD = MINK_FIELD(0x14, 31, 16), /* of a packet */
	MINK_EXT_SEMANTICS_MAX_OVERHEAD = MINK_FIELD(0x14, 15, 0), /* the rest of that IP packet */
	MINK_EXT_SEMANTICS_IMM_USES_RECV = MINK_FIELD(0x18, 8, 8),
	MINK_EXT_SEMANTICS_IMM_SIZE = MINK_FIELD(0x18, 7, 0),
	MINK_EXT_SEMANTICS_BYTES = 0x20,
};

#endif
