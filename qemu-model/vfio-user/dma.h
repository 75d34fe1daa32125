/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's memory, as far as the client has mapped it for the device. */
#ifndef MINK_VFIO_USER_DMA_H
#define MINK_VFIO_USER_DMA_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

#include "protocol.h"

struct dma_range {
	uint64_t iova;
	uint64_t size;
	uint32_t flags; /* VFIO_DMA_MAP_FLAG_* */
	/* Both are NULL for memory that came without a file, such as a ROM. */
	struct dma_file *file;
	uint8_t *host;
};

struct dma {
	GTree *ranges;
	GQueue files;
	/* The last two that were used. A PC has RAM both below and above 4 GiB. */
	const struct dma_range *recent[2];
	/* An access has gone to memory without a file, or a file has shrunk under one. */
	bool met_unshared;
	volatile sig_atomic_t truncated;
};

void mink_dma_init(struct dma *dma);
/* Returns 0 or a negative errno. `fd` may be -1, and stays the caller's. */
int mink_dma_map(struct dma *dma, const struct user_dma_map *map, int fd);
/* Removes every range that has a byte from `first` to `last`. */
void mink_dma_unmap(struct dma *dma, uint64_t first, uint64_t last);

bool mink_dma_load(struct dma *dma, uint64_t addr, void *buf, size_t len);
bool mink_dma_store(struct dma *dma, uint64_t addr, const void *buf, size_t len, bool once);

#endif
