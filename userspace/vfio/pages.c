// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Host memory that firmware keeps its state in. Pages that it returns stay mapped, and are reused
 * for its next request.
 */
#include <sys/param.h>
#include <unistd.h>

#include <firmware-iface/hca.h>

#include "device.h"

#define BATCH 1024
#define TIMEOUT_MS 5000
#define RETRY_US 20000
#define LIST MINK_OFFSET(MINK_MANAGE_PAGES_IN_PAS)

static int add_spare(struct mink_vfio *dev, size_t count)
{
	struct mink_vfio_pages *pages = &dev->pages;
	size_t total = pages->given + pages->spare_count + count;
	uint64_t *spare = reallocarray(pages->spare, total, sizeof(*spare));
	struct mink_vfio_dma *chunks =
		reallocarray(pages->chunks, pages->chunk_count + 1, sizeof(*chunks));

	pages->spare = spare ?: pages->spare;
	pages->chunks = chunks ?: pages->chunks;
	if (!spare || !chunks)
		return mink_vfio_fail(ENOMEM, "out of memory");
	if (mink_vfio_dma_alloc(dev, &chunks[pages->chunk_count], count * MINK_PAGE))
		return -1;
	for (size_t i = 0; i < count; i++)
		spare[pages->spare_count++] = chunks[pages->chunk_count].iova + i * MINK_PAGE;
	pages->chunk_count++;
	return 0;
}

static int give(struct mink_vfio *dev, uint32_t count)
{
	struct mink_vfio_pages *pages = &dev->pages;
	size_t len = LIST + count * sizeof(uint64_t);
	uint8_t *in;
	int result;

	if (pages->spare_count < count && add_spare(dev, count - pages->spare_count))
		return -1;
	in = mink_vfio_alloc(len);
	if (!in)
		return -1;
	mink_set(in, MINK_IN_OP_MOD, MINK_PAGES_GIVE);
	mink_set(in, MINK_MANAGE_PAGES_IN_NUM_PAGES, count);
	for (size_t i = 0; i < count; i++)
		mink_store64(in + LIST + i * sizeof(uint64_t),
			     pages->spare[pages->spare_count - 1 - i]);
	result = mink_vfio_exec(dev, MINK_OP_MANAGE_PAGES, in, len, NULL, 0);
	if (!result) {
		pages->spare_count -= count;
		pages->given += count;
	}
	free(in);
	return result;
}

/* Takes back up to `wanted` pages. It is no error if firmware returns fewer. */
static int take(struct mink_vfio *dev, size_t wanted)
{
	struct mink_vfio_pages *pages = &dev->pages;
	uint8_t in[MINK_IN_BYTES] = {}, out[LIST + BATCH * sizeof(uint64_t)];
	size_t count = 1;

	for (wanted = MIN(wanted, pages->given); wanted && count; wanted -= count) {
		count = MIN(wanted, BATCH);
		mink_set(in, MINK_IN_OP_MOD, MINK_PAGES_TAKE);
		mink_set(in, MINK_MANAGE_PAGES_IN_NUM_PAGES, count);
		if (mink_vfio_exec(dev, MINK_OP_MANAGE_PAGES, in, sizeof(in), out,
				   LIST + count * sizeof(uint64_t)))
			return -1;
		count = MIN(count, mink_get(out, MINK_MANAGE_PAGES_OUT_NUM_PAGES));
		for (size_t i = 0; i < count; i++)
			pages->spare[pages->spare_count++] =
				mink_load64(out + LIST + i * sizeof(uint64_t));
		pages->given -= count;
	}
	return 0;
}

int mink_vfio_pages_startup(struct mink_vfio *dev, unsigned int stage)
{
	uint8_t in[MINK_IN_BYTES] = {}, out[MINK_OUT_BYTES];
	int32_t count;

	mink_set(in, MINK_IN_OP_MOD, stage);
	if (mink_vfio_exec(dev, MINK_OP_QUERY_PAGES, in, sizeof(in), out, sizeof(out)))
		return -1;
	count = mink_get(out, MINK_QUERY_PAGES_OUT_NUM_PAGES);
	return count > 0 ? give(dev, count) : 0;
}

/* Answers a request with no pages. The command needs no mailbox, so only firmware can fail it. */
static int decline(struct mink_vfio *dev, unsigned int op_mod)
{
	int64_t deadline = mink_vfio_milliseconds() + TIMEOUT_MS;
	uint8_t in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OP_MOD, op_mod);
	while (mink_vfio_exec(dev, MINK_OP_MANAGE_PAGES, in, sizeof(in), NULL, 0)) {
		if (dev->failed || mink_vfio_milliseconds() > deadline) {
			mink_vfio_mark_failed(dev);
			return -1;
		}
		usleep(RETRY_US);
	}
	return 0;
}

/*
 * Firmware wants `count` more pages, or has -`count` to spare. It makes no further request until
 * this one has been answered, so every path answers it.
 */
int mink_vfio_pages_request(struct mink_vfio *dev, int32_t count)
{
	if (count > 0)
		return give(dev, count) ? decline(dev, MINK_PAGES_CANNOT_GIVE) : 0;
	if (!count || !dev->pages.given || take(dev, -(int64_t)count))
		return decline(dev, MINK_PAGES_TAKE);
	return 0;
}

/* A card can be slow to release its pages, so give up only after a while with no progress. */
static int take_all(struct mink_vfio *dev)
{
	int64_t deadline = mink_vfio_milliseconds() + TIMEOUT_MS;
	struct mink_vfio_pages *pages = &dev->pages;

	while (pages->given) {
		size_t before = pages->given;

		if (take(dev, before) && dev->failed)
			return -1;
		if (pages->given < before)
			deadline = mink_vfio_milliseconds() + TIMEOUT_MS;
		else if (mink_vfio_milliseconds() > deadline)
			return mink_vfio_fail(EIO, "firmware keeps %zu pages", pages->given);
		else
			usleep(RETRY_US);
	}
	return 0;
}

int mink_vfio_pages_reclaim(struct mink_vfio *dev)
{
	struct mink_vfio_pages *pages = &dev->pages;
	int result = take_all(dev);

	/* Firmware may still write to the pages that it has kept. */
	if (result)
		mink_vfio_mark_failed(dev);
	while (pages->chunk_count)
		mink_vfio_dma_free(dev, &pages->chunks[--pages->chunk_count]);
	free(pages->chunks);
	free(pages->spare);
	return result;
}
