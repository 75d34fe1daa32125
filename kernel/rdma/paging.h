/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Regions with on-demand paging, as odp.c, mirror.c and fault.c share them. */
#ifndef MINK_PAGING_H
#define MINK_PAGING_H

#include <linux/hmm.h>
#include <linux/mmu_notifier.h>

#include "rdma.h"

/* What an access needs of its pages. With 0, only the pages that are present get mapped. */
#define MINK_NEED_READ HMM_PFN_REQ_FAULT
#define MINK_NEED_WRITE (HMM_PFN_REQ_FAULT | HMM_PFN_REQ_WRITE)

/* The driver keeps its copy of a page list in chunks of this many entries, each one page long. */
#define MINK_CHUNK_PAGES (PAGE_SIZE / 16)

/* Pages are numbered from the start of the notifier's range, which is that of whole pages. */
struct mink_odp {
	struct mink_object object; /* in rdma->paged_keys, for the region's key and its leaves */
	struct mink_rdma *rdma;
	struct ib_pd *pd;
	u32 key;
	int access;
	u64 iova;
	u8 page_shift;
	bool is_implicit;
	struct mmu_interval_notifier notifier;
	struct mutex grow_lock; /* guards `leaves`, and adding to `chunks` */
	struct xarray leaves; /* an implicit region's key for each GiB, as a value */
	struct mutex lock; /* keeps the chunks' entries equal to the device's; reclaim takes it */
	struct xarray chunks;
	struct ib_odp_counters counters;
};

/* mirror.c */
extern const struct mmu_interval_notifier_ops mink_mirror_ops;
long mink_mirror_map(struct mink_odp *odp, u64 iova, u64 length, unsigned long need);
void mink_mirror_unmap(struct mink_odp *odp, u64 first, u64 last);

/* odp.c */
int mink_odp_add_leaf(struct mink_odp *odp, u64 page);
int mink_odp_write(struct mink_odp *odp, u64 page, const __be64 *entries, u32 count);

/* fault.c */
int mink_advise_mr(struct ib_pd *ibpd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		   struct ib_sge *sges, u32 count, struct uverbs_attr_bundle *attrs);

#endif
