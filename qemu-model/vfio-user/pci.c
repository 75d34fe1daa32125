// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The PCI function. The client keeps the BAR's address and the MSI-X table, and we keep the rest.
 *
 * No part of the BAR can be mapped, not even device memory, because QEMU would then wait for a
 * reply to every doorbell.
 */
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/config_space.h"
#include "device.h"
#include "firmware-iface/bar.h"

#define MEMIC_START (MINK_BAR_BYTES - MINK_MEMIC_WINDOW)
#define MSIX_FLAGS (MINK_MSIX_CAP + PCI_MSIX_FLAGS)
#define DEVCTL (MINK_PCIE_CAP + PCI_EXP_DEVCTL)
#define LINK_16GT_X16 (PCI_EXP_LNKSTA_CLS_16_0GB | 16 << PCI_EXP_LNKSTA_NLW_SHIFT)
#define ETHERNET_CLASS 0x020000
#define UNCORRECTABLE_ERRORS 0x03fff030
#define CORRECTABLE_ERRORS 0xf1c1

/* PCI's standard registers, which have the same values as QEMU gives -device mink. */
static const struct standard_register {
	uint16_t addr;
	uint8_t bytes;
	uint32_t value;
	uint32_t writable;
} registers[] = {
	{ PCI_VENDOR_ID, 2, MINK_PCI_VENDOR },
	{ PCI_DEVICE_ID, 2, MINK_PCI_DEVICE },
	{ PCI_COMMAND, 2, 0,
	  PCI_COMMAND_IO | PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_SERR |
		  PCI_COMMAND_INTX_DISABLE },
	{ PCI_STATUS, 2, PCI_STATUS_CAP_LIST },
	{ PCI_CLASS_REVISION, 4, ETHERNET_CLASS << 8 },
	{ PCI_CACHE_LINE_SIZE, 1, 0, 0xff },
	{ PCI_BASE_ADDRESS_0, 4, PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH,
	  -MINK_BAR_BYTES },
	{ PCI_BASE_ADDRESS_1, 4, 0, UINT32_MAX },
	{ PCI_SUBSYSTEM_VENDOR_ID, 2, MINK_PCI_SUBSYSTEM_VENDOR },
	{ PCI_SUBSYSTEM_ID, 2, MINK_PCI_SUBSYSTEM },
	{ PCI_INTERRUPT_LINE, 1, 0, 0xff },

	{ MINK_PCIE_CAP, 2, MINK_MSIX_CAP << 8 | PCI_CAP_ID_EXP },
	{ MINK_PCIE_CAP + PCI_EXP_FLAGS, 2, PCI_EXP_TYPE_ENDPOINT << 4 | 2 },
	{ MINK_PCIE_CAP + PCI_EXP_DEVCAP, 4,
	  PCI_EXP_DEVCAP_EXT_TAG | PCI_EXP_DEVCAP_RBER | PCI_EXP_DEVCAP_FLR },
	{ DEVCTL, 2, 0, PCI_EXP_DEVCTL_BCR_FLR },
	{ MINK_PCIE_CAP + PCI_EXP_LNKCAP, 4, LINK_16GT_X16 | PCI_EXP_LNKCAP_ASPM_L0S },
	{ MINK_PCIE_CAP + PCI_EXP_LNKSTA, 2, LINK_16GT_X16 },
	/* Extended formats and TLP prefixes, and the bit that blocks those. */
	{ MINK_PCIE_CAP + PCI_EXP_DEVCAP2, 4, 0x300000 },
	{ MINK_PCIE_CAP + PCI_EXP_DEVCTL2, 2, 0, 0x8000 },
	{ MINK_PCIE_CAP + PCI_EXP_LNKCAP2, 4,
	  PCI_EXP_LNKCAP2_SLS_2_5GB | PCI_EXP_LNKCAP2_SLS_5_0GB | PCI_EXP_LNKCAP2_SLS_8_0GB |
		  PCI_EXP_LNKCAP2_SLS_16_0GB },
	{ MINK_PCIE_CAP + PCI_EXP_LNKCTL2, 2, PCI_EXP_LNKCTL2_TLS_16_0GT },

	{ MINK_MSIX_CAP, 2, PCI_CAP_ID_MSIX },
	{ MSIX_FLAGS, 2, MINK_VECTORS - 1, PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL },
	{ MINK_MSIX_CAP + PCI_MSIX_TABLE, 4, MINK_MSIX_TABLE },
	{ MINK_MSIX_CAP + PCI_MSIX_PBA, 4, MINK_MSIX_PBA },

	{ MINK_AER_CAP, 4, MINK_EXTENSION_CAP << 20 | 2 << 16 | PCI_EXT_CAP_ID_ERR },
	{ MINK_AER_CAP + PCI_ERR_UNCOR_MASK, 4, PCI_ERR_UNC_INTN | PCI_ERR_UNC_TLPPRE,
	  UNCORRECTABLE_ERRORS },
	{ MINK_AER_CAP + PCI_ERR_UNCOR_SEVER, 4,
	  PCI_ERR_UNC_DLP | PCI_ERR_UNC_SURPDN | PCI_ERR_UNC_FCP | PCI_ERR_UNC_RX_OVER |
		  PCI_ERR_UNC_MALF_TLP | PCI_ERR_UNC_INTN,
	  UNCORRECTABLE_ERRORS },
	{ MINK_AER_CAP + PCI_ERR_COR_MASK, 4,
	  PCI_ERR_COR_ADV_NFAT | PCI_ERR_COR_INTERNAL | PCI_ERR_COR_LOG_OVER, CORRECTABLE_ERRORS },
	{ MINK_AER_CAP + PCI_ERR_CAP, 4, PCI_ERR_CAP_ECRC_GENC | PCI_ERR_CAP_ECRC_CHKC,
	  PCI_ERR_CAP_ECRC_GENE | PCI_ERR_CAP_ECRC_CHKE },

	{ MINK_EXTENSION_CAP, 4, 1 << 16 | PCI_EXT_CAP_ID_VNDR },
};

static uint32_t load_le(const uint8_t *from, unsigned int len)
{
	uint32_t value = 0;

	while (len--)
		value = value << 8 | from[len];
	return value;
}

static void store_le(uint8_t *to, uint64_t value, unsigned int len)
{
	for (unsigned int i = 0; i < len; i++)
		to[i] = value >> i * 8;
}

static void reset_config(struct device *dev)
{
	struct pci *pci = &dev->pci;

	memset(pci->config, 0, sizeof(pci->config));
	for (size_t i = 0; i < G_N_ELEMENTS(registers); i++) {
		const struct standard_register *each = &registers[i];

		store_le(pci->config + each->addr, each->value, each->bytes);
		store_le(pci->wmask + each->addr, each->writable, each->bytes);
	}
	mink_gateway_fill(pci->config, MINK_PCIE_CAP);
	mink_extension_fill(pci->config, pci->wmask, dev->props.guest_faults);
	pci->pending = 0;
}

void mink_pci_init(struct device *dev)
{
	memset(dev->pci.eventfds, -1, sizeof(dev->pci.eventfds));
	reset_config(dev);
}

void mink_pci_reset(struct device *dev)
{
	reset_config(dev);
	mink_reset(dev->core);
}

bool mink_pci_is_master(const struct pci *pci)
{
	return pci->config[PCI_COMMAND] & PCI_COMMAND_MASTER;
}

bool mink_pci_read_config(struct device *dev, uint32_t addr, uint8_t *data, uint32_t len)
{
	const uint8_t *bytes = dev->pci.config + addr;

	if (dev->pci.absent)
		memset(data, 0xff, len);
	else if (mink_gateway_has(addr, len))
		store_le(data, mink_gateway_read(dev->core, addr - MINK_GATEWAY_CAP), len);
	else if (len <= sizeof(uint32_t))
		store_le(data, load_le(bytes, len) | mink_extension_read(dev->core, addr, len),
			 len);
	else
		memcpy(data, bytes, len);
	return true;
}

bool mink_pci_write_config(struct device *dev, uint32_t addr, const uint8_t *data, uint32_t len)
{
	struct pci *pci = &dev->pci;

	if (len > sizeof(uint32_t))
		return false;
	if (pci->absent)
		return true;
	if (mink_gateway_has(addr, len)) {
		mink_gateway_write(dev->core, addr - MINK_GATEWAY_CAP, load_le(data, len));
		return true;
	}

	for (uint32_t i = 0; i < len; i++)
		pci->config[addr + i] ^= (pci->config[addr + i] ^ data[i]) & pci->wmask[addr + i];
	if (load_le(pci->config + DEVCTL, 2) & PCI_EXP_DEVCTL_BCR_FLR) {
		reset_config(dev);
		mink_reset_function(dev->core, MINK_PF);
	} else if (dev->props.guest_faults) {
		mink_extension_written(dev->core, pci->config, addr, len);
	}
	return true;
}

static bool is_register(uint32_t offset, uint32_t len)
{
	return (len == 1 || len == 2 || len == 4 || len == 8) && offset % len == 0;
}

bool mink_pci_read_bar(struct device *dev, uint32_t offset, uint8_t *data, uint32_t len)
{
	struct pci *pci = &dev->pci;

	if (offset >= MEMIC_START) {
		memcpy(data, pci->memic + (offset - MEMIC_START), len);
	} else if (!is_register(offset, len)) {
		return false;
	} else if (pci->absent) {
		memset(data, 0xff, len);
	} else if (offset - MINK_MSIX_PBA < sizeof(pci->pending)) {
		store_le(data, pci->pending >> (offset - MINK_MSIX_PBA) * 8, len);
	} else {
		uint64_t value = GUINT64_TO_BE(mink_bar_read(dev->core, MINK_PF, offset, len));

		memcpy(data, (uint8_t *)(&value + 1) - len, len);
	}
	return true;
}

bool mink_pci_write_bar(struct device *dev, uint32_t offset, const uint8_t *data, uint32_t len)
{
	uint64_t value = 0;

	if (offset >= MEMIC_START) {
		memcpy(dev->pci.memic + (offset - MEMIC_START), data, len);
		return true;
	}
	if (!is_register(offset, len))
		return false;
	if (dev->pci.absent)
		return true;

	memcpy((uint8_t *)(&value + 1) - len, data, len);
	dev->rung = true;
	dev->nap.writes++;
	mink_set_brief(dev->core, dev->brief_doorbells);
	mink_bar_write(dev->core, MINK_PF, offset, GUINT64_FROM_BE(value), len);
	mink_set_brief(dev->core, false);
	return true;
}

void mink_pci_interrupt(struct pci *pci, unsigned int vector)
{
	if (!(load_le(pci->config + MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE) ||
	    !mink_pci_is_master(pci))
		return;
	if (pci->eventfds[vector] < 0)
		pci->pending |= 1ULL << vector;
	else
		eventfd_write(pci->eventfds[vector], 1);
}

void mink_pci_set_eventfd(struct pci *pci, unsigned int vector, int fd)
{
	if (pci->eventfds[vector] >= 0)
		close(pci->eventfds[vector]);
	pci->eventfds[vector] = fd;
	if (fd >= 0 && pci->pending & 1ULL << vector) {
		pci->pending &= ~(1ULL << vector);
		mink_pci_interrupt(pci, vector);
	}
}
