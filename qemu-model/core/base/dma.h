/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's access to guest memory, by bus address. */
#ifndef MINK_CORE_BASE_DMA_H
#define MINK_CORE_BASE_DMA_H

#include "core/base/function.h"

/* Software polls this many bytes at the end of a queue entry or of an RDMA WRITE. */
#define MINK_POLLED_BYTES 8

/* Each reports a guest error and returns false if the range is not memory. */
bool mink_dma_read(struct mink_function *fn, u64 addr, void *buf, size_t len);
bool mink_dma_write(struct mink_function *fn, u64 addr, const void *buf, size_t len);
/* Writes the last `tail` bytes after the others, and stores each of them exactly once. */
bool mink_dma_write_ordered(struct mink_function *fn, u64 addr, const void *buf, size_t len,
			    size_t tail);

/* Writes a queue entry whose last word holds the owner bit, which hands it to software. */
static inline bool mink_dma_publish(struct mink_function *fn, u64 addr, const void *entry,
				    size_t len)
{
	return mink_dma_write_ordered(fn, addr, entry, len, MINK_POLLED_BYTES);
}

#endif
