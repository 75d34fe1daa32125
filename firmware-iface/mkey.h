/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Memory keys. A key is its index << 8 | a variant that software picks. */
#ifndef MINK_IFACE_MKEY_H
#define MINK_IFACE_MKEY_H

#include "field.h"

/* The input of CREATE_MKEY and the output of QUERY_MKEY. */
enum mink_mkey_cmd_layout {
	MINK_MKEY_CMD_PG_ACCESS = MINK_FIELD(0x0c, 31, 31), /* the pages come with flags */
	MINK_MKEY_CMD_IN_UMEM = MINK_FIELD(0x0c, 30, 30),
	MINK_MKEY_CMD_CONTEXT = MINK_REGION(0x10),
	MINK_MKEY_CMD_OCTOWORDS = MINK_FIELD(0x60, 31, 0), /* 16-byte units that follow */
	MINK_MKEY_CMD_UMEM_ID = MINK_FIELD(0x64, 31, 0),
	MINK_MKEY_CMD_UMEM_OFFSET = MINK_FIELD64(0x68),
	MINK_MKEY_CMD_TRANSLATIONS = MINK_REGION(0x110),
};

enum mink_mkc_layout {
	MINK_MKC_FREE = MINK_FIELD(0x00, 30, 30),
	MINK_MKC_ACCESS_MODE_HIGH = MINK_FIELD(0x00, 28, 26),
	MINK_MKC_RELAXED_ORDERING_WRITE = MINK_FIELD(0x00, 18, 18),
	MINK_MKC_UMR_EN = MINK_FIELD(0x00, 15, 15),
	MINK_MKC_ATOMIC = MINK_FIELD(0x00, 14, 14),
	MINK_MKC_REMOTE_WRITE = MINK_FIELD(0x00, 13, 13),
	MINK_MKC_REMOTE_READ = MINK_FIELD(0x00, 12, 12),
	MINK_MKC_LOCAL_WRITE = MINK_FIELD(0x00, 11, 11),
	MINK_MKC_LOCAL_READ = MINK_FIELD(0x00, 10, 10),
	MINK_MKC_ACCESS_MODE = MINK_FIELD(0x00, 9, 8),
	MINK_MKC_QPN =
		MINK_FIELD(0x04, 31, 8), /* MINK_MKEY_ANY_QP, or the only QP that may use the key */
	MINK_MKC_VARIANT = MINK_FIELD(0x04, 7, 0),
	MINK_MKC_LENGTH64 = MINK_FIELD(0x0c, 31, 31), /* the key covers every address */
	MINK_MKC_BSF_EN = MINK_FIELD(0x0c, 30, 30),
	MINK_MKC_REMOTE_INVALIDATE = MINK_FIELD(0x0c, 24, 24),
	MINK_MKC_PD = MINK_FIELD(0x0c, 23, 0),
	MINK_MKC_START_ADDR = MINK_FIELD64(0x10),
	MINK_MKC_LEN = MINK_FIELD64(0x18),
	MINK_MKC_OCTOWORDS = MINK_FIELD(0x34, 31, 0), /* room for translations */
	MINK_MKC_LOG_PAGE_SIZE = MINK_FIELD(0x38, 5, 0), /* of bytes, not of 4 KiB pages */
	MINK_MKC_BYTES = 0x40,
};

/* The low two bits of a mode go in ACCESS_MODE, and the others in ACCESS_MODE_HIGH. */
enum mink_access_mode {
	MINK_ACCESS_MODE_PA = 0, /* addresses are bus addresses */
	MINK_ACCESS_MODE_MTT = 1, /* a list of pages; the first holds start_addr */
	MINK_ACCESS_MODE_KLMS = 2, /* a list of KLMs, each naming a range of another key */
	MINK_ACCESS_MODE_KSM = 3, /* KLMs that all have the page size, whatever their byte_count */
	MINK_ACCESS_MODE_MEMIC = 5, /* start_addr is in device memory, and addresses count from 0 */
};

enum mink_mkey_misc {
	MINK_MKEY_ANY_QP = 0xffffff,
	MINK_MTT_FLAGS = 7, /* these low bits of a page entry are not part of its address */
	MINK_MTT_READ = 1 << 0,
	MINK_MTT_WRITE = 1 << 1,
};

struct mink_klm {
	__be32 byte_count;
	__be32 key;
	__be64 addr;
};
MINK_ASSERT_SIZE(struct mink_klm, 16);

/*
 * A list of KLMs may be replaced by this header and its entries, which make an interleaved key.
 * Each round takes some bytes from every entry, and then moves each on by its stride.
 */
#define MINK_REPEAT_OP 0x400U

struct mink_repeat_block {
	__be32 byte_count; /* of one round */
	__be32 op;
	__be32 rounds;
	__be16 reserved;
	__be16 entries;
};
MINK_ASSERT_SIZE(struct mink_repeat_block, 16);

struct mink_repeat_entry {
	__be16 stride;
	__be16 byte_count;
	__be32 key;
	__be64 addr;
};
MINK_ASSERT_SIZE(struct mink_repeat_entry, 16);

#endif
