// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* DMA mappings, and memory keys for them. */
#include <linux/vfio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <firmware-iface/mkey.h>

#include "device.h"

/* IOVAs start above the range below 4 GiB that x86 reserves for MSI messages. */
#define FIRST_IOVA (1ULL << 32)

/*
 * No IOVA is used twice, and an unmapped page follows each mapping. DMA to a stale address, or past
 * the end of a buffer, therefore always faults in the IOMMU.
 */
int mink_vfio_map(struct mink_vfio *dev, void *pages, size_t bytes, uint64_t *iova)
{
	struct vfio_iommu_type1_dma_map map = {
		.argsz = sizeof(map),
		.flags = VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE,
		.vaddr = (uintptr_t)pages,
		.iova = FIRST_IOVA + dev->next_iova,
		.size = bytes,
	};

	if (ioctl(dev->container, VFIO_IOMMU_MAP_DMA, &map))
		return mink_vfio_fail(errno, "cannot map %zu bytes for DMA: %m%s", bytes,
				      errno == ENOMEM ? " (see ulimit -l)" : "");
	dev->next_iova += bytes + getpagesize();
	*iova = map.iova;
	return 0;
}

int mink_vfio_unmap(struct mink_vfio *dev, uint64_t iova, size_t bytes)
{
	struct vfio_iommu_type1_dma_unmap unmap = { sizeof(unmap), .iova = iova, .size = bytes };

	if (ioctl(dev->container, VFIO_IOMMU_UNMAP_DMA, &unmap))
		return mink_vfio_fail(errno, "cannot unmap %zu bytes: %m", bytes);
	return 0;
}

int mink_vfio_dma_alloc(struct mink_vfio *dev, struct mink_vfio_dma *dma, size_t bytes)
{
	size_t page = getpagesize();
	void *addr;

	bytes = (bytes + page - 1) / page * page;
	/*
	 * The mapping is shared so that it is never copied on write. After a fork(), the process
	 * could otherwise get new pages while the device kept using the old ones.
	 */
	addr = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (addr == MAP_FAILED)
		return mink_vfio_fail(errno, "cannot allocate %zu bytes: %m", bytes);
	if (mink_vfio_map(dev, addr, bytes, &dma->iova)) {
		munmap(addr, bytes);
		return -1;
	}
	dma->addr = addr;
	dma->bytes = bytes;
	return 0;
}

void mink_vfio_dma_free(struct mink_vfio *dev, struct mink_vfio_dma *dma)
{
	if (!dma->addr)
		return;
	mink_vfio_unmap(dev, dma->iova, dma->bytes);
	munmap(dma->addr, dma->bytes);
	dma->addr = NULL;
}

/* The IOMMU makes a range contiguous, so a key needs no list of pages. */
int mink_vfio_register(struct mink_vfio *dev, uint64_t iova, uint64_t bytes, uint32_t *key)
{
	uint8_t in[MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)] = {}, out[MINK_OUT_BYTES];
	uint8_t *context = mink_at(in, MINK_MKEY_CMD_CONTEXT);

	mink_set(context, MINK_MKC_ACCESS_MODE, MINK_ACCESS_MODE_PA);
	mink_set(context, MINK_MKC_LOCAL_READ, 1);
	mink_set(context, MINK_MKC_LOCAL_WRITE, 1);
	mink_set(context, MINK_MKC_REMOTE_READ, 1);
	mink_set(context, MINK_MKC_REMOTE_WRITE, 1);
	mink_set(context, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(context, MINK_MKC_VARIANT, ++dev->key_variant);
	mink_set(context, MINK_MKC_PD, dev->pd);
	mink_set(context, MINK_MKC_START_ADDR, iova);
	mink_set(context, MINK_MKC_LEN, bytes);
	if (mink_vfio_exec(dev, MINK_OP_CREATE_MKEY, in, sizeof(in), out, sizeof(out)))
		return -1;
	*key = mink_get(out, MINK_OUT_OBJECT) << 8 | dev->key_variant;
	return 0;
}

int mink_vfio_deregister(struct mink_vfio *dev, uint32_t key)
{
	return mink_vfio_exec_on(dev, MINK_OP_DESTROY_MKEY, key >> 8, NULL);
}
