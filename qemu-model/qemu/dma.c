// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DMA. A packet takes several small accesses, and looking each up in the address space costs more
 * than the copy. So each large range of RAM is looked up once, when the memory map changes.
 */
#include "qemu/osdep.h"
#include "qemu/units.h"

#include "common/store.h"
#include "dma.h"

/* The table has few entries, so it leaves out the many small ranges that a PC has. */
#define LEAST_RAM MiB

static const MemTxAttrs memory_only = { .memory = true };

/* Returns the range that holds all of the bytes, if one does. */
static MinkRam *find_ram(MinkDma *dma, uint64_t addr, size_t len)
{
	for (MinkRam *ram = dma->ram; ram < dma->ram + ARRAY_SIZE(dma->ram); ram++)
		if (addr - ram->start < ram->bytes && len <= ram->bytes - (addr - ram->start))
			return ram;
	return NULL;
}

static void mink_dma_region_add(MemoryListener *listener, MemoryRegionSection *section)
{
	MinkDma *dma = container_of(listener, MinkDma, listener);
	MemoryRegion *region = section->mr;

	if (!memory_region_is_ram(region) || memory_region_is_ram_device(region) ||
	    section->readonly || int128_get64(section->size) < LEAST_RAM)
		return;
	for (MinkRam *ram = dma->ram; ram < dma->ram + ARRAY_SIZE(dma->ram); ram++) {
		if (ram->bytes)
			continue;
		ram->start = section->offset_within_address_space;
		ram->bytes = int128_get64(section->size);
		return;
	}
}

static void mink_dma_region_del(MemoryListener *listener, MemoryRegionSection *section)
{
	MinkRam *ram = find_ram(container_of(listener, MinkDma, listener),
				section->offset_within_address_space, 1);

	if (ram)
		ram->bytes = 0;
}

/* A cache holds on to the whole map that it was made from, so each is made again. */
static void mink_dma_commit(MemoryListener *listener)
{
	MinkDma *dma = container_of(listener, MinkDma, listener);

	for (MinkRam *ram = dma->ram; ram < dma->ram + ARRAY_SIZE(dma->ram); ram++) {
		address_space_cache_destroy(&ram->cache);
		if (ram->bytes)
			ram->bytes = address_space_cache_init(&ram->cache, dma->space, ram->start,
							      ram->bytes, true);
	}
}

void mink_dma_open(MinkDma *dma, AddressSpace *space)
{
	dma->space = space;
	dma->listener = (MemoryListener){
		.name = "mink",
		.region_add = mink_dma_region_add,
		.region_del = mink_dma_region_del,
		.commit = mink_dma_commit,
	};
	memory_listener_register(&dma->listener, space);
}

void mink_dma_close(MinkDma *dma)
{
	memory_listener_unregister(&dma->listener);
	dma->space = NULL;
}

bool mink_dma_load(MinkDma *dma, uint64_t addr, void *buf, size_t len)
{
	MinkRam *ram = find_ram(dma, addr, len);

	/* Read a doorbell record before the WQEs that it announces. */
	smp_rmb();
	if (!ram)
		return dma->space &&
		       address_space_read_full(dma->space, addr, memory_only, buf, len) == MEMTX_OK;
	return address_space_read_cached(&ram->cache, addr - ram->start, buf, len) == MEMTX_OK;
}

bool mink_dma_store(MinkDma *dma, uint64_t addr, const void *buf, size_t len)
{
	MinkRam *ram = find_ram(dma, addr, len);

	/* Make every earlier access of the device's visible before this write. */
	smp_mb_release();
	if (!ram)
		return dma->space &&
		       address_space_write(dma->space, addr, memory_only, buf, len) == MEMTX_OK;
	address_space_write_cached(&ram->cache, addr - ram->start, buf, len);
	/* This marks the pages dirty, and discards any code that TCG has translated from them. */
	address_space_cache_invalidate(&ram->cache, addr - ram->start, len);
	return true;
}

static bool store_once_slowly(MinkDma *dma, uint64_t addr, const void *buf, size_t len)
{
	for (size_t done = 0, stored; done < len; done += stored) {
		hwaddr mapped = len - done;
		void *to = address_space_map(dma->space, addr + done, &mapped, true, memory_only);
		ram_addr_t offset;

		if (!to)
			return false;
		/* For anything but RAM we were given a bounce buffer, which must stay unused. */
		stored = memory_region_from_host(to, &offset) ?
				 mink_store_piece(to, (const uint8_t *)buf + done, mapped) :
				 0;
		/* This marks the page dirty, and discards any code that TCG translated from it. */
		address_space_unmap(dma->space, to, mapped, true, stored);
		if (!stored)
			return false;
	}
	return true;
}

/*
 * address_space_write() copies with memmove(), which may store a byte twice. If the guest
 * saw the first store and changed the byte, the second store would undo its change.
 */
bool mink_dma_store_once(MinkDma *dma, uint64_t addr, const void *buf, size_t len)
{
	MinkRam *ram = find_ram(dma, addr, len);

	if (!ram || !ram->cache.ptr)
		return dma->space && store_once_slowly(dma, addr, buf, len);
	mink_store_once(ram->cache.ptr + (addr - ram->start), buf, len);
	address_space_cache_invalidate(&ram->cache, addr - ram->start, len);
	return true;
}
