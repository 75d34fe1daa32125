// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Host memory that firmware keeps its state in. The PF lends it for its VFs too.
 *
 * The table of pages needs no lock. Bring-up and teardown use it only while the page EQ does not
 * exist, and otherwise only that EQ's single interrupt thread does.
 */
#include <linux/delay.h>
#include <linux/dma-mapping.h>

#include "core.h"
#include "trace.h"

#define TAKE_BATCH 1024
/* How long, and how often, to try again when firmware refuses a command or keeps pages. */
#define TIMEOUT_MS 5000
#define RETRY_MS 20

/* Firmware decides how much is allocated, so fail rather than invoke the OOM killer. */
#define GFP_FW (GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static int alloc_fw_page(struct mink_dev *dev, __be64 *entry)
{
	struct device *device = &dev->pdev->dev;
	void *page = kzalloc(MINK_PAGE, GFP_FW);
	dma_addr_t dma;

	if (!page)
		return -ENOMEM;
	dma = dma_map_single(device, page, MINK_PAGE, DMA_BIDIRECTIONAL);
	if (dma_mapping_error(device, dma))
		goto err_free;
	if (xa_insert(&dev->fw_pages, dma >> MINK_LOG_PAGE, page, GFP_FW))
		goto err_unmap;

	dev->fw_page_count++;
	*entry = cpu_to_be64(dma);
	return 0;

err_unmap:
	dma_unmap_single(device, dma, MINK_PAGE, DMA_BIDIRECTIONAL);
err_free:
	kfree(page);
	return -ENOMEM;
}

static void free_fw_page(struct mink_dev *dev, u64 dma)
{
	void *page = xa_erase(&dev->fw_pages, dma >> MINK_LOG_PAGE);

	if (!page) {
		dev_warn_ratelimited(&dev->pdev->dev, "firmware returned %#llx, not its page\n",
				     dma);
		return;
	}
	dma_unmap_single(&dev->pdev->dev, ALIGN_DOWN(dma, MINK_PAGE), MINK_PAGE, DMA_BIDIRECTIONAL);
	kfree(page);
	dev->fw_page_count--;
}

static int give_pages(struct mink_dev *dev, u16 function, u32 count)
{
	size_t len = MINK_OFFSET(MINK_MANAGE_PAGES_IN_PAS) + (size_t)count * sizeof(__be64);
	void *in = kvzalloc(len, GFP_FW);
	__be64 *list;
	u32 ready;
	int err;

	if (!in) {
		trace_mink_pages_give(dev, 0, -ENOMEM);
		return -ENOMEM;
	}

	list = mink_at(in, MINK_MANAGE_PAGES_IN_PAS);
	for (ready = 0; ready < count; ready++) {
		err = alloc_fw_page(dev, &list[ready]);
		if (err)
			goto out;
	}
	mink_set(in, MINK_IN_OP_MOD, MINK_PAGES_GIVE);
	mink_set(in, MINK_MANAGE_PAGES_IN_FUNCTION_ID, function);
	mink_set(in, MINK_MANAGE_PAGES_IN_NUM_PAGES, count);
	err = mink_cmd_exec(dev, MINK_OP_MANAGE_PAGES, in, len, NULL, 0);
out:
	while (err && ready)
		free_fw_page(dev, be64_to_cpu(list[--ready]));
	kvfree(in);
	trace_mink_pages_give(dev, ready, err);
	return err;
}

/* Returns how many pages came back, which may be fewer than were asked for. */
static int take_pages(struct mink_dev *dev, u16 function, unsigned long wanted)
{
	u32 count = min_t(unsigned long, wanted, TAKE_BATCH);
	size_t len = MINK_OFFSET(MINK_MANAGE_PAGES_OUT_PAS) + count * sizeof(__be64);
	unsigned long before = dev->fw_page_count;
	void *out = kvzalloc(len, GFP_FW);
	u8 in[MINK_IN_BYTES] = {};
	const __be64 *list;
	int err;

	if (!out) {
		trace_mink_pages_take(dev, 0, -ENOMEM);
		return -ENOMEM;
	}

	mink_set(in, MINK_IN_OP_MOD, MINK_PAGES_TAKE);
	mink_set(in, MINK_MANAGE_PAGES_IN_FUNCTION_ID, function);
	mink_set(in, MINK_MANAGE_PAGES_IN_NUM_PAGES, count);
	err = mink_cmd_exec(dev, MINK_OP_MANAGE_PAGES, in, sizeof(in), out, len);
	if (!err) {
		list = mink_at(out, MINK_MANAGE_PAGES_OUT_PAS);
		count = min_t(u32, count, mink_get(out, MINK_MANAGE_PAGES_OUT_NUM_PAGES));
		for (u32 i = 0; i < count; i++)
			free_fw_page(dev, be64_to_cpu(list[i]));
	}
	kvfree(out);
	trace_mink_pages_take(dev, before - dev->fw_page_count, err);
	return err ?: (int)(before - dev->fw_page_count);
}

/* `stage` is MINK_QUERY_PAGES_BOOT or MINK_QUERY_PAGES_INIT. */
int mink_pages_give_startup(struct mink_dev *dev, unsigned int stage)
{
	u8 in[MINK_IN_BYTES] = {};
	u8 out[MINK_OUT_BYTES];
	s32 count;
	int err;

	mink_set(in, MINK_IN_OP_MOD, stage);
	err = mink_cmd_exec(dev, MINK_OP_QUERY_PAGES, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	count = mink_get(out, MINK_QUERY_PAGES_OUT_NUM_PAGES);
	return count > 0 ? give_pages(dev, 0, count) : 0;
}

/*
 * Answers a request with no pages, by MINK_PAGES_CANNOT_GIVE or MINK_PAGES_TAKE. This command fits
 * its slot, so it needs no memory. If firmware keeps refusing it, commands that need a page would
 * wait until they time out, so it is better to fail the device at once.
 */
static void decline_request(struct mink_dev *dev, u16 function, unsigned int op_mod)
{
	u8 in[MINK_IN_BYTES] = {};
	int err;

	mink_set(in, MINK_IN_OP_MOD, op_mod);
	mink_set(in, MINK_MANAGE_PAGES_IN_FUNCTION_ID, function);
	for (unsigned int waited_ms = 0; waited_ms < TIMEOUT_MS; waited_ms += RETRY_MS) {
		err = mink_cmd_exec(dev, MINK_OP_MANAGE_PAGES, in, sizeof(in), NULL, 0);
		if (!err || mink_has_failed(dev))
			return;
		msleep(RETRY_MS);
	}
	mink_fail(dev, "cannot answer a page request: %pe", ERR_PTR(err));
}

/* Stops early if firmware has changed its mind and keeps the rest. */
static int take_offered_pages(struct mink_dev *dev, u16 function, unsigned long count)
{
	int taken;

	do {
		taken = take_pages(dev, function, count);
		if (taken < 0)
			return taken;
		count -= taken;
	} while (count && taken);
	return 0;
}

/*
 * Handles a page request event: firmware wants `count` more pages, or has -`count` to spare.
 * Firmware makes no further request until this one has been answered, so every path answers it.
 */
void mink_pages_request(struct mink_dev *dev, u16 function, s32 count)
{
	int err;

	trace_mink_pages_request(dev, count);
	err = count > 0 ? give_pages(dev, function, count) :
			  take_offered_pages(dev, function, -(long)count);
	if (!err || mink_has_failed(dev))
		return;
	dev_warn_ratelimited(&dev->pdev->dev, "cannot %s %ld firmware pages: %pe\n",
			     count > 0 ? "give" : "take back", abs((long)count), ERR_PTR(err));
	decline_request(dev, function, count > 0 ? MINK_PAGES_CANNOT_GIVE : MINK_PAGES_TAKE);
}

void mink_pages_reclaim_all(struct mink_dev *dev)
{
	unsigned int idle_ms = 0;
	unsigned long index;
	void *page;

	while (dev->fw_page_count && !mink_has_failed(dev)) {
		unsigned long before = dev->fw_page_count;

		for (u16 function = 0; function <= dev->esw.most_vfs && dev->fw_page_count;
		     function++)
			take_pages(dev, function, dev->fw_page_count);
		if (dev->fw_page_count < before) {
			idle_ms = 0;
		} else if (idle_ms < TIMEOUT_MS) {
			msleep(RETRY_MS);
			idle_ms += RETRY_MS;
		} else {
			mink_fail(dev, "firmware keeps %lu pages", dev->fw_page_count);
		}
	}

	/* Pages are left only if the device has failed, and then its DMA has been stopped. */
	xa_for_each(&dev->fw_pages, index, page)
		free_fw_page(dev, (u64)index << MINK_LOG_PAGE);
}
