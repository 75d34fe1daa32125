// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Keeping a paged region's page list in step with its process's page tables.
 *
 * The driver holds no reference to a page. Instead Linux calls the notifier before it takes a page
 * away, and that returns only when the device has lost the page. Reclaim calls it too, so nothing
 * may allocate memory under odp->lock.
 */
#include <linux/sched/mm.h>

#include "paging.h"

/* A UMR writes whole blocks of entries. */
#define BLOCK_PAGES (MINK_WQE_BLOCK / sizeof(__be64))
#define PRESENT cpu_to_be64(MINK_MTT_READ | MINK_MTT_WRITE)

struct chunk {
	__be64 entries[MINK_CHUNK_PAGES];
	struct page *pages[MINK_CHUNK_PAGES];
};

/* Gives the device the entries from `first` to `last`, which are pages of one chunk. */
static int publish(struct mink_odp *odp, const struct chunk *chunk, u64 first, u64 last)
{
	first = ALIGN_DOWN(first, BLOCK_PAGES);
	return mink_odp_write(odp, first, &chunk->entries[first % MINK_CHUNK_PAGES],
			      ALIGN(last + 1 - first, BLOCK_PAGES));
}

/* Unmaps the entries from `from` to `to` of the chunk that starts at page `base`, and counts them. */
static u32 unmap_in_chunk(struct mink_odp *odp, struct chunk *chunk, u64 base, u32 from, u32 to)
{
	u32 count = 0;

	/* The range may reach past the end of the key's list, but no mapped page lies there. */
	while (to > from && !chunk->pages[to])
		to--;
	for (u32 i = from; i <= to; i++) {
		/* Writeback cannot start on a page before the notifier has returned. */
		if (chunk->entries[i] & cpu_to_be64(MINK_MTT_WRITE))
			set_page_dirty(chunk->pages[i]);
		chunk->entries[i] &= ~PRESENT;
		count += !!chunk->pages[i];
	}
	/* If this fails then so has the device, and it can reach no page at all. */
	if (count)
		publish(odp, chunk, base + from, base + to);
	for (u32 i = from; i <= to; i++) {
		if (chunk->pages[i])
			ib_dma_unmap_page(&odp->rdma->ibdev, be64_to_cpu(chunk->entries[i]),
					  BIT(odp->page_shift), DMA_BIDIRECTIONAL);
		chunk->entries[i] = 0;
		chunk->pages[i] = NULL;
	}
	return count;
}

/* The caller holds odp->lock. */
void mink_mirror_unmap(struct mink_odp *odp, u64 first, u64 last)
{
	unsigned long index = first / MINK_CHUNK_PAGES;
	struct chunk *chunk;
	u64 count = 0;

	while ((chunk = xa_find(&odp->chunks, &index, last / MINK_CHUNK_PAGES, XA_PRESENT))) {
		u64 base = index * MINK_CHUNK_PAGES;

		count += unmap_in_chunk(odp, chunk, base, umax(first, base) - base,
					umin(last - base, MINK_CHUNK_PAGES - 1));
		if (!memchr_inv(chunk->pages, 0, sizeof(chunk->pages)))
			kfree(xa_erase(&odp->chunks, index));
		index++;
	}
	if (count)
		mink_odp_count(&odp->counters, invalidations, count);
}

static bool mink_invalidate(struct mmu_interval_notifier *notifier,
			    const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct mink_odp *odp = container_of(notifier, struct mink_odp, notifier);
	unsigned long start = notifier->interval_tree.start;

	if (!mmu_notifier_range_blockable(range))
		return false;
	guard(mutex)(&odp->lock);
	mmu_interval_set_seq(notifier, sequence);
	mink_mirror_unmap(odp, (max(range->start, start) - start) >> odp->page_shift,
			  (range->end - 1 - start) >> odp->page_shift);
	return true;
}

const struct mmu_interval_notifier_ops mink_mirror_ops = { .invalidate = mink_invalidate };

/* Only an invalidation frees the chunk, so it exists while the notifier's sequence is unchanged. */
static struct chunk *get_chunk(struct mink_odp *odp, u64 page)
{
	struct chunk *chunk;
	int err;

	guard(mutex)(&odp->grow_lock);
	chunk = xa_load(&odp->chunks, page / MINK_CHUNK_PAGES);
	if (chunk)
		return chunk;
	chunk = kzalloc(sizeof(*chunk), GFP_KERNEL);
	err = chunk ? mink_odp_add_leaf(odp, page) : -ENOMEM;
	err = err ?: xa_insert(&odp->chunks, page / MINK_CHUNK_PAGES, chunk, GFP_KERNEL);
	if (err)
		kfree(chunk);
	return err ? ERR_PTR(err) : chunk;
}

static int set_entry(struct mink_odp *odp, struct chunk *chunk, u32 i, unsigned long pfn)
{
	bool writable = pfn & HMM_PFN_WRITE && ib_access_writable(odp->access);
	struct page *page = hmm_pfn_to_page(pfn);
	u64 dma;

	if (PAGE_SHIFT + hmm_pfn_to_map_order(pfn) < odp->page_shift || is_pci_p2pdma_page(page))
		return -EINVAL;
	/* A page can become writable with no invalidation, but it cannot be replaced. */
	if (!chunk->pages[i]) {
		dma = ib_dma_map_page(&odp->rdma->ibdev, page, 0, BIT(odp->page_shift),
				      DMA_BIDIRECTIONAL);
		if (ib_dma_mapping_error(&odp->rdma->ibdev, dma))
			return -ENOMEM;
		chunk->entries[i] = cpu_to_be64(dma);
		chunk->pages[i] = page;
	}
	chunk->entries[i] |= writable ? PRESENT : cpu_to_be64(MINK_MTT_READ);
	return 0;
}

/* Maps `count` pages of one chunk. Returns -EBUSY if an invalidation came in between. */
static int try_map(struct mink_odp *odp, struct hmm_range *range, u64 first, u32 count)
{
	struct chunk *chunk;
	bool any = false;
	int err;

	range->start = odp->notifier.interval_tree.start + (first << odp->page_shift);
	range->end = range->start + count * PAGE_SIZE;
	range->notifier_seq = mmu_interval_read_begin(&odp->notifier);
	mmap_read_lock(odp->notifier.mm);
	err = hmm_range_fault(range);
	mmap_read_unlock(odp->notifier.mm);
	for (u32 i = 0; !err && i < count; i++)
		any |= !!(range->hmm_pfns[i] & HMM_PFN_VALID);
	if (!any)
		return err;
	chunk = get_chunk(odp, first);
	if (IS_ERR(chunk))
		return PTR_ERR(chunk);

	guard(mutex)(&odp->lock);
	if (mmu_interval_read_retry(&odp->notifier, range->notifier_seq))
		return -EBUSY;
	for (u32 i = 0; !err && i < count; i++)
		if (range->hmm_pfns[i] & HMM_PFN_VALID)
			err = set_entry(odp, chunk, first % MINK_CHUNK_PAGES + i,
					range->hmm_pfns[i]);
	return publish(odp, chunk, first, first + count - 1) ?: err;
}

static int map_pages(struct mink_odp *odp, struct hmm_range *range, u64 page, u64 end)
{
	unsigned long patience = msecs_to_jiffies(HMM_RANGE_DEFAULT_TIMEOUT), since = jiffies;

	while (page < end && !fatal_signal_pending(current)) {
		/* The first small page of a huge one tells all that is needed about it. */
		u32 count = odp->page_shift > PAGE_SHIFT ?
				    1 :
				    umin(end, ALIGN(page + 1, MINK_CHUNK_PAGES)) - page;
		int err = try_map(odp, range, page, count);

		if (!err) {
			page += count;
			since = jiffies;
		} else if (err != -EBUSY || time_after(jiffies, since + patience)) {
			return err;
		}
		cond_resched();
	}
	return page < end ? -EINTR : 0;
}

/* Returns the range's size in small pages, or -EBUSY if invalidations kept undoing the work. */
long mink_mirror_map(struct mink_odp *odp, u64 iova, u64 length, unsigned long need)
{
	u64 size = odp->notifier.interval_tree.last - odp->notifier.interval_tree.start + 1;
	u64 offset = iova - ALIGN_DOWN(odp->iova, BIT_ULL(odp->page_shift));
	u64 first = offset >> odp->page_shift;
	u64 end = length ? ((offset + length - 1) >> odp->page_shift) + 1 : first;
	struct hmm_range range = { .notifier = &odp->notifier, .default_flags = need };
	int err;

	if (iova < odp->iova || offset > size || length > size - offset)
		return -EFAULT;
	if (!mmget_not_zero(odp->notifier.mm))
		return -EFAULT;
	range.hmm_pfns = kcalloc(MINK_CHUNK_PAGES, sizeof(*range.hmm_pfns), GFP_KERNEL);
	err = range.hmm_pfns ? map_pages(odp, &range, first, end) : -ENOMEM;
	kfree(range.hmm_pfns);
	/* The last put tears down the address space, which deregistration should not wait for. */
	mmput_async(odp->notifier.mm);
	return err ?: (long)(end - first) << (odp->page_shift - PAGE_SHIFT);
}
