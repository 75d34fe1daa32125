/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Device memory (MEMIC). Software sees it through a window of BAR 0, and every address here is an
 * offset in that BAR. The driver chooses which pages of the window an allocation gets.
 */
#ifndef MINK_IFACE_MEMIC_H
#define MINK_IFACE_MEMIC_H

#include "field.h"

/* Sizes are multiples of this, and alignments are given as powers of two of it. */
#define MINK_LOG_MEMIC_UNIT 6

enum mink_memic_cap_layout {
	MINK_MEMIC_CAP_MEMIC = MINK_FIELD(0x00, 31, 31),
	MINK_MEMIC_CAP_LOG_MIN_SIZE = MINK_FIELD(0x04, 20, 16),
	MINK_MEMIC_CAP_LOG_MAX_ALIGNMENT = MINK_FIELD(0x04, 7, 0),
	MINK_MEMIC_CAP_WINDOW_START = MINK_FIELD64(0x08),
	MINK_MEMIC_CAP_WINDOW_SIZE = MINK_FIELD(0x10, 31, 0),
	MINK_MEMIC_CAP_MAX_SIZE = MINK_FIELD(0x14, 31, 0), /* of all allocations together */
};

/* The status NO_RESOURCES means that this range will not do, though another may. */
enum mink_alloc_memic_in_layout {
	MINK_ALLOC_MEMIC_IN_LOG_ALIGNMENT = MINK_FIELD(0x0c, 7, 0),
	MINK_ALLOC_MEMIC_IN_RANGE_START = MINK_FIELD64(0x10),
	MINK_ALLOC_MEMIC_IN_RANGE_SIZE = MINK_FIELD(0x18, 31, 0),
	MINK_ALLOC_MEMIC_IN_SIZE = MINK_FIELD(0x1c, 31, 0),
	MINK_ALLOC_MEMIC_IN_BYTES = 0x20,
};

enum mink_alloc_memic_out_layout {
	MINK_ALLOC_MEMIC_OUT_START = MINK_FIELD64(0x08), /* anywhere in the range */
};

enum mink_dealloc_memic_in_layout {
	MINK_DEALLOC_MEMIC_IN_START = MINK_FIELD64(0x10),
	MINK_DEALLOC_MEMIC_IN_SIZE = MINK_FIELD(0x18, 31, 0),
	MINK_DEALLOC_MEMIC_IN_BYTES = 0x20,
};

#endif
