/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What the model has and cards lack.
 *
 * A PCIe vendor-specific extended capability announces each extension, in
 * little-endian like the rest of configuration space. Use none without its bit.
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
};

/* op_mod of RTS2SQD_QP: report MINK_EVENT_SQ_DRAINED. */
enum mink_ext_sqd_mod {
	MINK_EXT_SQD_EVENT = 1,
};

/*
 * On RC and XRC QPs, each has a remote address segment, then its own. They take
 * a READ's place in log_sra_max, and the responder's QP must allow writes.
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

/* In bits that a card's key context reserves. ATOMIC WRITE needs only remote write. */
enum mink_ext_mkc_layout {
	MINK_EXT_MKC_FLUSH_GLOBAL = MINK_FIELD(0x08, 0, 0),
};

/* A UMR changes that right together with remote write, under MINK_UMR_MASK_RW. */

#endif
