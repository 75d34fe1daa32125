/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A function's access to guest memory, by bus address. */
#ifndef MINK_CORE_BASE_DMA_H
#define MINK_CORE_BASE_DMA_H

#include "core/base/function.h"

/* Each reports a guest error and returns false if the range is not memory. */
bool mink_dma_read(struct mink_function *fn, u64 addr, void *buf, size_t len);
bool mink_dma_write(struct mink_function *fn, u64 addr, const void *buf, size_t len);
/* Writes a queue entry so that its last 8 bytes, which hold the owner bit, arrive last. */
bool mink_dma_publish(struct mink_function *fn, u64 addr, const void *entry, size_t len);

#endif
