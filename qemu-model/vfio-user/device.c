// SPDX-License-Identifier: GPL-2.0-or-later
/* Making the card, and what it calls. */
#include "device.h"

static bool mink_host_dma_read(void *host, uint64_t addr, void *buf, size_t len)
{
	struct device *dev = host;

	return mink_pci_is_master(&dev->pci) && mink_dma_load(&dev->dma, addr, buf, len);
}

static bool mink_host_dma_write(void *host, uint64_t addr, const void *buf, size_t len)
{
	struct device *dev = host;

	return mink_pci_is_master(&dev->pci) && mink_dma_store(&dev->dma, addr, buf, len, false);
}

static bool mink_host_dma_write_once(void *host, uint64_t addr, const void *buf, size_t len)
{
	struct device *dev = host;

	return mink_pci_is_master(&dev->pci) && mink_dma_store(&dev->dma, addr, buf, len, true);
}

static void mink_host_interrupt(void *host, unsigned int vector)
{
	mink_pci_interrupt(&((struct device *)host)->pci, vector);
}

static bool mink_host_send(void *host, const void *frame, size_t len)
{
	struct device *dev = host;

	return !dev->net.send || dev->net.send(dev, frame, len);
}

static void mink_host_loop_back(void *host, const void *frame, size_t len)
{
	struct device *dev = host;

	if (dev->net.loop_back)
		dev->net.loop_back(dev, frame, len);
}

static int mink_host_find_peer(void *host, const uint8_t *mac)
{
	struct device *dev = host;

	return dev->net.find_peer ? dev->net.find_peer(dev, mac) : -1;
}

static uint64_t mink_host_now(void *host)
{
	return mink_loop_now(&((struct device *)host)->loop);
}

static void mink_host_set_timer(void *host, uint64_t deadline)
{
	((struct device *)host)->loop.deadline = deadline;
}

/* The protocol has no way to tell the guest's slot. */
static void mink_host_set_present(void *host, bool present)
{
	((struct device *)host)->pci.absent = !present;
}

static const struct mink_host_ops host_ops = {
	.dma_read = mink_host_dma_read,
	.dma_write = mink_host_dma_write,
	.dma_write_once = mink_host_dma_write_once,
	.interrupt = mink_host_interrupt,
	.send = mink_host_send,
	.loop_back = mink_host_loop_back,
	.find_peer = mink_host_find_peer,
	.now = mink_host_now,
	.set_timer = mink_host_set_timer,
	.set_present = mink_host_set_present,
	.trace = &mink_device_trace_ops,
};

void mink_device_init(struct device *dev)
{
	dev->client.watch.fd = -1;
	mink_properties_init(dev);
	mink_loop_init(dev);
	mink_dma_init(&dev->dma);
}

char *mink_device_start(struct device *dev)
{
	char *complaint = mink_properties_check(&dev->props);

	if (complaint)
		return complaint;
	dev->props.config.memic = dev->pci.memic;
	dev->core = mink_create(&dev->props.config, &host_ops, dev);
	if (!dev->core)
		return g_strdup("no memory for the card");
	mink_pci_init(dev);
	mink_set_carrier(dev->core, true);
	return NULL;
}
