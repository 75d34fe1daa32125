/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Commands that bring the function up, and the pages that firmware lives in. */
#ifndef MINK_IFACE_HCA_H
#define MINK_IFACE_HCA_H

#include "field.h"

/* The version of the command set (interface step sequence id) that these headers describe. */
#define MINK_ISSI 1

enum mink_query_issi_out_layout {
	MINK_QUERY_ISSI_OUT_CURRENT = MINK_FIELD(0x08, 15, 0),
	MINK_QUERY_ISSI_OUT_SUPPORTED = MINK_FIELD(0x6c, 31, 0), /* one bit for each */
	MINK_QUERY_ISSI_OUT_BYTES = 0x70,
};

enum mink_set_issi_in_layout {
	MINK_SET_ISSI_IN_CURRENT = MINK_FIELD(0x08, 15, 0),
};

enum mink_query_pages_mod {
	MINK_QUERY_PAGES_BOOT = 1,
	MINK_QUERY_PAGES_INIT = 2,
	MINK_QUERY_PAGES_REGULAR = 3,
};

enum mink_query_pages_out_layout {
	MINK_QUERY_PAGES_OUT_FUNCTION_ID = MINK_FIELD(0x08, 15, 0),
	MINK_QUERY_PAGES_OUT_NUM_PAGES =
		MINK_FIELD(0x0c, 31, 0), /* signed: below 0, pages to take back */
};

enum mink_manage_pages_mod {
	MINK_PAGES_CANNOT_GIVE = 0,
	MINK_PAGES_GIVE = 1,
	MINK_PAGES_TAKE = 2,
};

enum mink_manage_pages_in_layout {
	MINK_MANAGE_PAGES_IN_FUNCTION_ID = MINK_FIELD(0x08, 15, 0),
	MINK_MANAGE_PAGES_IN_NUM_PAGES = MINK_FIELD(0x0c, 31, 0),
	MINK_MANAGE_PAGES_IN_PAS = MINK_REGION(0x10),
};

enum mink_manage_pages_out_layout {
	MINK_MANAGE_PAGES_OUT_NUM_PAGES = MINK_FIELD(0x08, 31, 0),
	MINK_MANAGE_PAGES_OUT_PAS = MINK_REGION(0x10),
};

enum mink_query_adapter_out_layout {
	MINK_QUERY_ADAPTER_OUT_ADAPTER = MINK_REGION(0x10),
	MINK_QUERY_ADAPTER_OUT_BYTES = 0x110,
};

#define MINK_PSID_BYTES 16

enum mink_adapter_layout {
	MINK_ADAPTER_IEEE_VENDOR_ID = MINK_FIELD(0x18, 23, 0),
	MINK_ADAPTER_VSD_VENDOR_ID = MINK_FIELD(0x1c, 15, 0),
	MINK_ADAPTER_PSID = MINK_REGION(0xf0), /* the board's id, as text */
};

enum mink_special_contexts_out_layout {
	MINK_SPECIAL_CONTEXTS_OUT_RESERVED_LKEY = MINK_FIELD(0x0c, 31, 0),
	/* In a KSM, this key stands for a range whose pages are all absent. */
	MINK_SPECIAL_CONTEXTS_OUT_NULL_MKEY = MINK_FIELD(0x10, 31, 0),
	MINK_SPECIAL_CONTEXTS_OUT_BYTES = 0x20,
};

#endif
