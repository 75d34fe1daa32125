/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device's way to guest memory. All of it runs under the BQL. */
#ifndef MINK_QEMU_DMA_H
#define MINK_QEMU_DMA_H

#include "exec/memory.h"

/* A range of plain RAM on the bus. Behind an IOMMU, or without bus mastering, there is none. */
typedef struct MinkRam {
	uint64_t start;
	uint64_t bytes;
	MemoryRegionCache cache;
} MinkRam;

typedef struct MinkDma {
	AddressSpace *space; /* NULL while the function is not on its bus */
	MemoryListener listener;
	MinkRam ram[4];
} MinkDma;

void mink_dma_open(MinkDma *dma, AddressSpace *space);
void mink_dma_close(MinkDma *dma);

/* These reach memory only. They never reach a device's registers, and so never our own. */
bool mink_dma_load(MinkDma *dma, uint64_t addr, void *buf, size_t len);
bool mink_dma_store(MinkDma *dma, uint64_t addr, const void *buf, size_t len);
/* Stores each byte exactly once, in ascending order, and an aligned word with a single store. */
bool mink_dma_store_once(MinkDma *dma, uint64_t addr, const void *buf, size_t len);

#endif
