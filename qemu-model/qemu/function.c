// SPDX-License-Identifier: GPL-2.0-or-later
/* What the PF and the VFs have alike: a BAR, MSI-X, DMA, and most of configuration space. */
#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"

#include "firmware-iface/ext.h"
#include "state.h"

bool mink_host_dma_read(void *host, uint64_t addr, void *buf, size_t len)
{
	MinkFunction *fn = host;

	return mink_dma_load(&fn->dma, addr, buf, len);
}

bool mink_host_dma_write(void *host, uint64_t addr, const void *buf, size_t len)
{
	MinkFunction *fn = host;

	return mink_dma_store(&fn->dma, addr, buf, len);
}

bool mink_host_dma_write_once(void *host, uint64_t addr, const void *buf, size_t len)
{
	MinkFunction *fn = host;

	return mink_dma_store_once(&fn->dma, addr, buf, len);
}

void mink_host_interrupt(void *host, unsigned int vector)
{
	MinkFunction *fn = host;

	if (!msix_enabled(fn->pci))
		return;
	fn->card->interrupting = true;
	msix_notify(fn->pci, vector);
	fn->card->interrupting = false;
}

static uint64_t mink_mmio_read(void *opaque, hwaddr offset, unsigned int size)
{
	MinkFunction *fn = opaque;

	return fn->card->absent ? UINT64_MAX :
				  mink_bar_read(fn->card->core, fn->number, offset, size);
}

/* A deferred section lets the netdev treat a burst of frames as one. */
static void mink_mmio_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	MinkFunction *fn = opaque;

	if (!mink_takes_writes(fn->card))
		return;
	mink_set_brief(fn->card->core, fn->card->brief_doorbells == ON_OFF_AUTO_ON);
	defer_call_begin();
	mink_bar_write(fn->card->core, fn->number, offset, value, size);
	defer_call_end();
	mink_set_brief(fn->card->core, false);
}

static const MemoryRegionOps bar_ops = {
	.read = mink_mmio_read,
	.write = mink_mmio_write,
	.endianness = DEVICE_BIG_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8 },
	.impl = { .min_access_size = 1, .max_access_size = 8 },
};

void mink_function_bind(MinkFunction *fn, PCIDevice *pci, MinkState *card, unsigned int number)
{
	const char *id = DEVICE(card)->id ?: TYPE_MINK;

	fn->pci = pci;
	fn->card = card;
	fn->number = number;
	fn->name = number == MINK_PF ? g_strdup(id) : g_strdup_printf("%s/vf%u", id, number - 1);
}

void mink_function_realize(MinkFunction *fn)
{
	uint64_t bytes = fn->number == MINK_PF ? MINK_BAR_BYTES : MINK_VF_BAR_BYTES;
	PCIDevice *pci = fn->pci;

	memory_region_init_io(&fn->bar, OBJECT(pci), &bar_ops, fn, "mink-bar", bytes);
	memory_region_init_alias(&fn->memic, OBJECT(pci), "mink-memic-window", &fn->card->memic,
				 fn->number * MINK_MEMIC_WINDOW, MINK_MEMIC_WINDOW);
	memory_region_add_subregion(&fn->bar, bytes - MINK_MEMIC_WINDOW, &fn->memic);
	pci_register_bar(pci, 0, MINK_BAR_TYPE, &fn->bar);

	msix_init(pci, MINK_VECTORS, &fn->bar, 0, MINK_MSIX_TABLE, &fn->bar, 0, MINK_MSIX_PBA,
		  MINK_MSIX_CAP, &error_fatal);
	for (unsigned int vector = 0; vector < MINK_VECTORS; vector++)
		msix_vector_use(pci, vector);
	pcie_endpoint_cap_init(pci, MINK_PCIE_CAP);
	pcie_cap_flr_init(pci);
	mink_dma_open(&fn->dma, pci_get_address_space(pci));
}

void mink_function_add_extension(MinkFunction *fn, bool faults)
{
	pcie_add_capability(fn->pci, PCI_EXT_CAP_ID_VNDR, 1, MINK_EXTENSION_CAP,
			    mink_extension_bytes(faults));
	mink_extension_fill(fn->pci->config, fn->pci->wmask, faults);
	/* A device that was saved without this one loads, and goes on without it. */
	fn->pci->cmask[MINK_EXTENSION_CAP + MINK_EXT_VSEC_FEATURES] &= ~MINK_EXT_HAS_HIGH_NUMBERS;
}

void mink_function_exit(MinkFunction *fn)
{
	mink_dma_close(&fn->dma);
	pcie_cap_exit(fn->pci);
	msix_uninit(fn->pci, &fn->bar, &fn->bar);
	/* A subregion holds its owner, which could then never be finalized. */
	memory_region_del_subregion(&fn->bar, &fn->memic);
}

uint32_t mink_function_read_config(MinkFunction *fn, uint32_t addr, int len)
{
	if (fn->card->absent)
		return MAKE_64BIT_MASK(0, len * 8);
	return pci_default_read_config(fn->pci, addr, len) |
	       mink_extension_read(fn->card->core, addr, len);
}
