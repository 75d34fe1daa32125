/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Device memory. The host owns the bytes, so that its guest can map them. */
#ifndef MINK_CORE_MEM_MEMIC_H
#define MINK_CORE_MEM_MEMIC_H

#include "core/base/command.h"
#include "core/base/function.h"
#include "firmware-iface/memic.h"

/* An allocation. It has whole pages of the window to itself, and starts in the first. */
struct mink_memic {
	struct mink_obj obj;
	u32 start; /* in the BAR */
	u32 size;
};

extern const struct mink_class mink_memic_class;
mink_handler mink_create_memic, mink_destroy_memic;
/* Returns the allocation that holds the whole range, or NULL. */
struct mink_memic *mink_memic_find(struct mink_function *fn, u64 start, u64 len);
/* Returns the bytes at an address in the BAR, or NULL if the allocation lacks any of the range. */
u8 *mink_memic_bytes(const struct mink_memic *memic, u64 start, u64 len);
/* Stores the last `tail` bytes after the others, and each of them exactly once. */
void mink_memic_store(u8 *to, const u8 *from, u32 len, u32 tail);

#endif
