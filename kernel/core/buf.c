// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory that the kernel shares with the device: rings and doorbell records. */
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>

#include "core.h"

/* Allocates zeroed memory. */
int mink_buf_alloc(struct mink_dev *dev, struct mink_buf *buf, size_t bytes)
{
	u32 pages = DIV_ROUND_UP(bytes, PAGE_SIZE);

	buf->count = 0;
	buf->frags = kvmalloc_array(pages, sizeof(*buf->frags), GFP_KERNEL);
	buf->dma = kvmalloc_array(pages, sizeof(*buf->dma), GFP_KERNEL);
	if (!buf->frags || !buf->dma)
		goto err_free;

	for (; buf->count < pages; buf->count++) {
		buf->frags[buf->count] = dma_alloc_coherent(&dev->pdev->dev, PAGE_SIZE,
							    &buf->dma[buf->count], GFP_KERNEL);
		if (!buf->frags[buf->count])
			goto err_free;
		cond_resched();
	}
	return 0;

err_free:
	mink_buf_free(dev, buf);
	return -ENOMEM;
}

/* Does nothing if the struct is all zeros, or the buffer has already been freed. */
void mink_buf_free(struct mink_dev *dev, struct mink_buf *buf)
{
	for (u32 i = 0; i < buf->count; i++)
		dma_free_coherent(&dev->pdev->dev, PAGE_SIZE, buf->frags[i], buf->dma[i]);
	kvfree(buf->frags);
	kvfree(buf->dma);
	*buf = (struct mink_buf){};
}

int mink_queue_cmd_alloc(struct mink_queue_cmd *cmd, size_t list_offset, size_t pages,
			 unsigned int page_shift)
{
	cmd->len = list_offset + pages * sizeof(__be64);
	cmd->log_page_size = page_shift - MINK_LOG_PAGE;
	cmd->in = kvzalloc(cmd->len, GFP_KERNEL);
	return cmd->in ? 0 : -ENOMEM;
}

int mink_buf_describe(const struct mink_buf *buf, size_t list_offset, struct mink_queue_cmd *cmd)
{
	int err = mink_queue_cmd_alloc(cmd, list_offset, buf->count, PAGE_SHIFT);

	if (err)
		return err;
	for (u32 i = 0; i < buf->count; i++)
		mink_store64(cmd->in + list_offset + i * sizeof(__be64), buf->dma[i]);
	return 0;
}

int mink_db_alloc(struct mink_dev *dev, struct mink_db *record)
{
	record->cpu = dma_pool_zalloc(dev->records, GFP_KERNEL, &record->dma);
	return record->cpu ? 0 : -ENOMEM;
}

/* Does nothing if the struct is all zeros. */
void mink_db_free(struct mink_dev *dev, struct mink_db *record)
{
	if (record->cpu)
		dma_pool_free(dev->records, record->cpu, record->dma);
}
