// SPDX-License-Identifier: GPL-2.0-or-later
/* The PF's vendor capability. All of its registers are the core's. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"

#include "firmware-iface/gateway.h"
#include "state.h"

#define GATEWAY_CAP 0xc0

void mink_gateway_show(MinkState *s)
{
	uint8_t *config = s->pci.config;

	pci_set_long(config + GATEWAY_CAP,
		     MINK_GATEWAY_BYTES << 16 | s->after_gateway << 8 | PCI_CAP_ID_VNDR);
	config[PCI_CAPABILITY_LIST] = GATEWAY_CAP;
}

void mink_gateway_add_capability(MinkState *s)
{
	PCIDevice *pci = &s->pci;

	s->after_gateway = pci->config[PCI_CAPABILITY_LIST];
	pci_add_capability(pci, PCI_CAP_ID_VNDR, GATEWAY_CAP, MINK_GATEWAY_BYTES, &error_abort);
	mink_gateway_show(s);
	/* A device that was saved without the capability loads, and then gains it. */
	memset(pci->cmask + GATEWAY_CAP, 0, MINK_GATEWAY_BYTES);
	pci->cmask[PCI_CAPABILITY_LIST] = 0;
}

bool mink_gateway_has(const MinkState *s, uint32_t addr, int len)
{
	return !s->absent && len == 4 && addr % 4 == 0 && addr > GATEWAY_CAP &&
	       addr < GATEWAY_CAP + MINK_GATEWAY_BYTES;
}

uint32_t mink_gateway_read_config(MinkState *s, uint32_t addr)
{
	return mink_gateway_read(s->core, addr - GATEWAY_CAP);
}

void mink_gateway_write_config(MinkState *s, uint32_t addr, uint32_t value)
{
	defer_call_begin();
	mink_gateway_write(s->core, addr - GATEWAY_CAP, value);
	defer_call_end();
}
