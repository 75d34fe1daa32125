// SPDX-License-Identifier: GPL-2.0-or-later
/* The client's commands. */
#include <errno.h>
#include <glib-unix.h>

#include "device.h"

typedef ssize_t handler(struct device *dev, union user_body *body, size_t size, struct fds *fds);

/* The client's own limits do not matter, because we send it no descriptors and no requests. */
static ssize_t mink_on_version(struct device *dev, union user_body *body, size_t size,
			       struct fds *fds)
{
	if (body->version.major)
		return -ENOTSUP;
	dev->client.greeted = true;
	body->version.minor = 0;
	return sizeof(body->version) + 1 +
	       sprintf((char *)body + sizeof(body->version),
		       "{\"capabilities\":{\"max_msg_fds\":%d,\"max_data_xfer_size\":%d,"
		       "\"max_dma_maps\":%d,\"write_multiple\":true}}",
		       USER_MAX_FDS, USER_MAX_DATA, USER_MAX_MAPS);
}

static ssize_t mink_on_dma_map(struct device *dev, union user_body *body, size_t size,
			       struct fds *fds)
{
	return mink_dma_map(&dev->dma, &body->map, fds->count ? fds->list[0] : -1);
}

static ssize_t mink_on_dma_unmap(struct device *dev, union user_body *body, size_t size,
				 struct fds *fds)
{
	const struct vfio_iommu_type1_dma_unmap *unmap = &body->unmap;

	if (unmap->flags == VFIO_DMA_UNMAP_FLAG_ALL)
		mink_dma_unmap(&dev->dma, 0, UINT64_MAX);
	else if (unmap->flags || !unmap->size || unmap->size - 1 > UINT64_MAX - unmap->iova)
		return -EINVAL;
	else
		mink_dma_unmap(&dev->dma, unmap->iova, unmap->iova + (unmap->size - 1));
	return sizeof(*unmap);
}

static ssize_t mink_on_get_info(struct device *dev, union user_body *body, size_t size,
				struct fds *fds)
{
	body->info = (struct user_device_info){
		.argsz = sizeof(body->info),
		.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET,
		.num_regions = VFIO_PCI_NUM_REGIONS,
		.num_irqs = VFIO_PCI_MSIX_IRQ_INDEX + 1,
	};
	return sizeof(body->info);
}

static const struct region {
	uint32_t bytes;
	bool (*read)(struct device *dev, uint32_t offset, uint8_t *data, uint32_t len);
	bool (*write)(struct device *dev, uint32_t offset, const uint8_t *data, uint32_t len);
} regions[VFIO_PCI_NUM_REGIONS] = {
	[VFIO_PCI_BAR0_REGION_INDEX] = { MINK_BAR_BYTES, mink_pci_read_bar, mink_pci_write_bar },
	[VFIO_PCI_CONFIG_REGION_INDEX] = { PCI_CFG_SPACE_EXP_SIZE, mink_pci_read_config,
					   mink_pci_write_config },
};

static ssize_t mink_on_get_region_info(struct device *dev, union user_body *body, size_t size,
				       struct fds *fds)
{
	uint32_t index = body->region.index;

	if (index >= G_N_ELEMENTS(regions))
		return -EINVAL;
	body->region = (struct vfio_region_info){
		.argsz = sizeof(body->region),
		.index = index,
		.size = regions[index].bytes,
	};
	if (regions[index].bytes)
		body->region.flags = VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE;
	return sizeof(body->region);
}

static uint32_t count_vectors(uint32_t index)
{
	return index == VFIO_PCI_MSIX_IRQ_INDEX ? MINK_VECTORS : 0;
}

static ssize_t mink_on_get_irq_info(struct device *dev, union user_body *body, size_t size,
				    struct fds *fds)
{
	if (body->irq.index > VFIO_PCI_MSIX_IRQ_INDEX)
		return -EINVAL;
	body->irq.argsz = sizeof(body->irq);
	body->irq.count = count_vectors(body->irq.index);
	body->irq.flags = body->irq.count ? VFIO_IRQ_INFO_EVENTFD : 0;
	return sizeof(body->irq);
}

/* Gives vectors their eventfds, or takes them away. */
static ssize_t mink_on_set_irqs(struct device *dev, union user_body *body, size_t size,
				struct fds *fds)
{
	struct vfio_irq_set *set = &body->irqs;
	uint32_t vectors = count_vectors(set->index);

	if (set->flags == (VFIO_IRQ_SET_ACTION_TRIGGER | VFIO_IRQ_SET_DATA_NONE) && !set->count &&
	    !fds->count) {
		set->start = 0;
		set->count = vectors;
	} else if (set->flags != (VFIO_IRQ_SET_ACTION_TRIGGER | VFIO_IRQ_SET_DATA_EVENTFD)) {
		return -EINVAL;
	}
	if (set->index > VFIO_PCI_MSIX_IRQ_INDEX || set->start > vectors ||
	    set->count > vectors - set->start || (fds->count && fds->count != set->count))
		return -EINVAL;

	for (uint32_t i = 0; i < set->count; i++) {
		int fd = fds->count ? g_steal_fd(&fds->list[i]) : -1;

		if (fd >= 0)
			g_unix_set_fd_nonblocking(fd, true, NULL);
		mink_pci_set_eventfd(&dev->pci, set->start + i, fd);
	}
	return 0;
}

/* Returns the region that holds all of an access, if one does. */
static const struct region *region_of(const struct user_access *access, size_t most)
{
	const struct region *region;

	if (access->region >= G_N_ELEMENTS(regions) || !access->count || access->count > most)
		return NULL;
	region = &regions[access->region];
	return access->offset < region->bytes && access->count <= region->bytes - access->offset ?
		       region :
		       NULL;
}

static ssize_t mink_on_region_read(struct device *dev, union user_body *body, size_t size,
				   struct fds *fds)
{
	const struct user_access *access = &body->access;
	const struct region *region = region_of(access, sizeof(body->data));

	if (!region || !region->read(dev, access->offset, body->data, access->count))
		return -EINVAL;
	return sizeof(*access) + access->count;
}

static bool write_region(struct device *dev, const struct user_access *access, const uint8_t *data,
			 size_t size)
{
	const struct region *region = region_of(access, size);

	return region && region->write(dev, access->offset, data, access->count);
}

static ssize_t mink_on_region_write(struct device *dev, union user_body *body, size_t size,
				    struct fds *fds)
{
	if (!write_region(dev, &body->access, body->data, size - sizeof(body->access)))
		return -EINVAL;
	return sizeof(body->access);
}

static ssize_t mink_on_region_write_multi(struct device *dev, union user_body *body, size_t size,
					  struct fds *fds)
{
	const struct user_small_write *writes = body->multi.writes;
	bool ok = true;

	if (body->multi.count > (size - sizeof(body->multi.count)) / sizeof(*writes))
		return -EINVAL;
	for (uint64_t i = 0; i < body->multi.count; i++)
		ok &= write_region(dev, &writes[i].access, writes[i].data, sizeof(writes[i].data));
	return ok ? (ssize_t)sizeof(body->multi.count) : -EINVAL;
}

static ssize_t mink_on_reset(struct device *dev, union user_body *body, size_t size,
			     struct fds *fds)
{
	mink_pci_reset(dev);
	return 0;
}

static const struct command {
	handler *run;
	size_t least_bytes;
	unsigned int most_fds;
} commands[] = {
	[USER_VERSION] = { mink_on_version, sizeof(struct user_version) },
	[USER_DMA_MAP] = { mink_on_dma_map, sizeof(struct user_dma_map), 1 },
	[USER_DMA_UNMAP] = { mink_on_dma_unmap, sizeof(struct vfio_iommu_type1_dma_unmap) },
	[USER_GET_INFO] = { mink_on_get_info, sizeof(struct user_device_info) },
	[USER_GET_REGION_INFO] = { mink_on_get_region_info, sizeof(struct vfio_region_info) },
	[USER_GET_IRQ_INFO] = { mink_on_get_irq_info, sizeof(struct vfio_irq_info) },
	[USER_SET_IRQS] = { mink_on_set_irqs, sizeof(struct vfio_irq_set), USER_MAX_FDS },
	[USER_REGION_READ] = { mink_on_region_read, sizeof(struct user_access) },
	[USER_REGION_WRITE] = { mink_on_region_write, sizeof(struct user_access) },
	[USER_RESET] = { mink_on_reset },
	[USER_REGION_WRITE_MULTI] = { mink_on_region_write_multi, sizeof(uint64_t) },
};

ssize_t mink_command_run(struct device *dev, unsigned int command, union user_body *body,
			 size_t size, struct fds *fds)
{
	/* QEMU takes this error for "not supported". */
	if (command >= G_N_ELEMENTS(commands) || !commands[command].run)
		return -EINVAL;
	if (size < commands[command].least_bytes || fds->count > commands[command].most_fds ||
	    dev->client.greeted == (command == USER_VERSION))
		return -EINVAL;
	return commands[command].run(dev, body, size, fds);
}
