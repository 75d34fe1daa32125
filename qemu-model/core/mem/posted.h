/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Posted writes: those that the device has made, and that have not reached memory yet. Only strict
 * mode has any. Their keys have been checked, so each is a bus address and its bytes.
 */
#ifndef MINK_CORE_MEM_POSTED_H
#define MINK_CORE_MEM_POSTED_H

#include "core/base/function.h"

struct mink_posted_write {
	TAILQ_ENTRY(mink_posted_write) link;
	u64 addr; /* for a CQE, the number of its CQ */
	u32 room; /* of `data` */
	u32 len;
	u8 polled; /* the bytes at its end that the guest may be polling */
	bool relaxed; /* it may pass earlier writes */
	u8 data[];
};

TAILQ_HEAD(mink_posted_list, mink_posted_write);

/* The writes of one side of a QP. Its CQEs land after all of its data. */
struct mink_posted {
	bool open; /* new writes wait here. Otherwise both lists are empty. */
	bool failed; /* some data has turned out to have no memory to land in */
	struct mink_posted_list data, cqes;
};

extern const struct mink_saved_field mink_posted_fields[];

void mink_posted_init(struct mink_posted *posted);
/* Appends a write of `len` zeros. Returns NULL if the card holds too many already. */
struct mink_posted_write *mink_posted_add(struct mink_runtime *runtime,
					  struct mink_posted_list *list, u64 addr, u32 len);
void mink_posted_remove(struct mink_runtime *runtime, struct mink_posted_list *list,
			struct mink_posted_write *write);
/* Lands the first and the last cache line of the data, as far as ordering allows. */
void mink_posted_land_ends(struct mink_function *fn, struct mink_posted *posted);
void mink_posted_land_data(struct mink_function *fn, struct mink_posted *posted);
void mink_posted_discard(struct mink_runtime *runtime, struct mink_posted *posted);

static inline bool mink_posted_is_open(const struct mink_posted *posted)
{
	return posted && posted->open;
}

#endif
