// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Taking the function from vfio-pci: its IOMMU group, its BAR and its interrupts. */
#include <fcntl.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <linux/vfio.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"

/*
 * Sets `name` to the last component of the target of the device's sysfs link `link`, or to "" if
 * there is no such link.
 */
static void read_link(struct mink_vfio *dev, const char *link, char name[NAME_MAX + 1])
{
	char path[PATH_MAX], target[PATH_MAX] = "";

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s%s", dev->pci, link);
	snprintf(name, NAME_MAX + 1, "%s",
		 readlink(path, target, sizeof(target) - 1) > 0 ? basename(target) : "");
}

static int open_group(struct mink_vfio *dev)
{
	struct vfio_group_status status = { .argsz = sizeof(status) };
	char name[NAME_MAX + 1], path[PATH_MAX];

	read_link(dev, "", name);
	if (!*name)
		return mink_vfio_fail(ENODEV, "there is no PCI device %s", dev->pci);
	read_link(dev, "/driver", name);
	if (strcmp(name, "vfio-pci"))
		return mink_vfio_fail(EBUSY, "%s is bound to %s, not to vfio-pci", dev->pci,
				      *name ? name : "no driver");
	read_link(dev, "/iommu_group", name);
	snprintf(path, sizeof(path), "/dev/vfio/%s", name);
	dev->group = open(path, O_RDWR | O_CLOEXEC);
	if (dev->group < 0)
		return mink_vfio_fail(errno, "cannot open %s: %m", path);
	if (ioctl(dev->group, VFIO_GROUP_GET_STATUS, &status) ||
	    !(status.flags & VFIO_GROUP_FLAGS_VIABLE))
		return mink_vfio_fail(EBUSY, "another driver has a device in IOMMU group %s", name);
	return 0;
}

static int open_device(struct mink_vfio *dev)
{
	dev->container = open("/dev/vfio/vfio", O_RDWR | O_CLOEXEC);
	if (dev->container < 0 || ioctl(dev->group, VFIO_GROUP_SET_CONTAINER, &dev->container) ||
	    ioctl(dev->container, VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU))
		return mink_vfio_fail(errno, "cannot set up the IOMMU: %m");
	/* vfio-pci resets the function when its descriptor is opened. */
	dev->fd = ioctl(dev->group, VFIO_GROUP_GET_DEVICE_FD, dev->pci);
	return dev->fd < 0 ? mink_vfio_fail(errno, "cannot open %s: %m", dev->pci) : 0;
}

static int write_command_register(struct mink_vfio *dev, uint16_t bits)
{
	uint16_t command = htole16(bits);

	return -(pwrite(dev->fd, &command, sizeof(command), dev->config_offset + PCI_COMMAND) < 0);
}

static int enable(struct mink_vfio *dev)
{
	struct vfio_region_info config = { sizeof(config), .index = VFIO_PCI_CONFIG_REGION_INDEX };
	uint16_t vendor;

	if (ioctl(dev->fd, VFIO_DEVICE_GET_REGION_INFO, &config) ||
	    pread(dev->fd, &vendor, sizeof(vendor), config.offset + PCI_VENDOR_ID) < 0)
		return mink_vfio_fail(errno, "cannot read configuration space: %m");
	dev->config_offset = config.offset;
	if (le16toh(vendor) != MINK_PCI_VENDOR)
		return mink_vfio_fail(ENODEV, "%s is not a ConnectX", dev->pci);
	if (write_command_register(dev, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER))
		return mink_vfio_fail(errno, "cannot enable %s: %m", dev->pci);
	return 0;
}

static int map_bar(struct mink_vfio *dev)
{
	struct vfio_region_info bar = { sizeof(bar), .index = VFIO_PCI_BAR0_REGION_INDEX };
	void *mapping = MAP_FAILED;

	if (!ioctl(dev->fd, VFIO_DEVICE_GET_REGION_INFO, &bar))
		mapping = mmap(NULL, bar.size, PROT_READ | PROT_WRITE, MAP_SHARED, dev->fd,
			       bar.offset);
	if (mapping == MAP_FAILED)
		return mink_vfio_fail(errno, "cannot map the BAR: %m");
	dev->bar = mapping;
	dev->bar_bytes = bar.size;
	return 0;
}

static int route_interrupts(struct mink_vfio *dev)
{
	union {
		struct vfio_irq_set set;
		uint8_t room[sizeof(struct vfio_irq_set) + MINK_VFIO_VECTORS * sizeof(int)];
	} request = { .set = {
			      .argsz = sizeof(request),
			      .flags = VFIO_IRQ_SET_DATA_EVENTFD | VFIO_IRQ_SET_ACTION_TRIGGER,
			      .index = VFIO_PCI_MSIX_IRQ_INDEX,
			      .count = MINK_VFIO_VECTORS,
		      } };

	for (int i = 0; i < MINK_VFIO_VECTORS; i++) {
		dev->eqs[i].eventfd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		if (dev->eqs[i].eventfd < 0)
			return mink_vfio_fail(errno, "cannot make an eventfd: %m");
		memcpy(request.set.data + i * sizeof(int), &dev->eqs[i].eventfd, sizeof(int));
	}
	if (ioctl(dev->fd, VFIO_DEVICE_SET_IRQS, &request))
		return mink_vfio_fail(errno, "cannot enable MSI-X: %m");
	return 0;
}

int mink_vfio_pci_open(struct mink_vfio *dev)
{
	dev->container = dev->group = dev->fd = -1;
	for (int i = 0; i < MINK_VFIO_VECTORS; i++)
		dev->eqs[i].eventfd = -1;
	return -(open_group(dev) || open_device(dev) || enable(dev) || map_bar(dev) ||
		 route_interrupts(dev));
}

/* The write fails only if the device has gone, and then it does no DMA either. */
void mink_vfio_pci_stop_dma(struct mink_vfio *dev)
{
	write_command_register(dev, PCI_COMMAND_MEMORY);
}

int mink_vfio_pci_close(struct mink_vfio *dev)
{
	if (dev->bar)
		munmap(dev->bar, dev->bar_bytes);
	close(dev->fd);
	close(dev->group);
	close(dev->container);
	for (int i = 0; i < MINK_VFIO_VECTORS; i++)
		close(dev->eqs[i].eventfd);
	return 0;
}
