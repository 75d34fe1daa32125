/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Buffers in regions with on-demand paging. */
#ifndef MINK_TEST_PAGING_H
#define MINK_TEST_PAGING_H

#include "pair.h"

#define PAGE 4096

/*
 * Shared memory, which keeps its contents when its pages are taken from the device. Traffic does
 * that to random pages before each batch. The implicit region's buffer lies across a multiple of
 * 1 GiB, where a driver goes from one child key to the next.
 */
extern const struct mink_region mink_paged, mink_implicit;
/* Private memory in an explicit region, which only the test itself disturbs. */
extern const struct mink_region mink_paged_private;

/* Unmaps pages of the buffer from the process, and so from the device. */
void mink_evict(const struct mink_end *end, size_t first_page, size_t pages);

/* Bits of an entry of /proc/self/pagemap. */
#define PRESENT (1ULL << 63)
#define SWAPPED (1ULL << 62)

/* Counts the buffer's pages that have one of those bits. */
size_t mink_count_pages(const struct mink_end *end, size_t first, size_t pages, uint64_t state);

enum side {
	REQUESTER = 1,
	RESPONDER = 2,
	BOTH = REQUESTER | RESPONDER,
};

static inline struct mink_end *mink_end_at(struct mink_pair *p, enum side side)
{
	return side == REQUESTER ? &p->req : &p->resp;
}

#endif
