// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Surprise removal, which QEMU's hot-plug slots do not have.
 *
 * The device stays in QEMU with its rules and its netdev, but stops answering,
 * and its slot tells the guest that the card has gone.
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_bus.h"
#include "hw/pci/pcie_port.h"

#include "state.h"

#define RETRY_MS 100
#define SLOT_OFF (PCI_EXP_SLTCTL_PWR_OFF | PCI_EXP_SLTCTL_PWR_IND_OFF)

/* Returns the port above the device if the guest takes hot-plug events from it, or NULL. */
static PCIDevice *find_slot(MinkState *s)
{
	PCIDevice *port = pci_bridge_get_device(pci_get_bus(&s->pci));
	uint16_t control, status;

	if (!object_dynamic_cast(OBJECT(port), TYPE_PCIE_SLOT))
		return NULL;
	pcie_cap_slot_get(port, &control, &status);
	return control & PCI_EXP_SLTCTL_HPIE ? port : NULL;
}

static void report_presence(PCIDevice *port, bool present)
{
	uint8_t *cap = port->config + port->exp.exp_cap;
	uint16_t control, status;

	pcie_cap_slot_get(port, &control, &status);
	if (present == !!(status & PCI_EXP_SLTSTA_PDS))
		return;
	pci_set_word_by_mask(cap + PCI_EXP_SLTSTA, PCI_EXP_SLTSTA_PDS, present);
	pci_set_word_by_mask(cap + PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_DLLLA, present);
	pci_word_test_and_set_mask(cap + PCI_EXP_SLTSTA, PCI_EXP_SLTSTA_PDC);
	/*
	 * QEMU exports no call that raises a slot's interrupt, but any write to the slot's
	 * control register does. So write the value that it already has.
	 */
	pcie_cap_slot_write_config(port, control, status, port->exp.exp_cap + PCI_EXP_SLTCTL,
				   control, sizeof(control));
}

/*
 * QEMU deletes a device if its slot is turned off while it is present. So the device must not
 * come back until the guest has finished turning the empty slot off.
 */
static bool is_being_emptied(PCIDevice *port)
{
	uint16_t control, status;

	pcie_cap_slot_get(port, &control, &status);
	return !(status & PCI_EXP_SLTSTA_PDS) && (control & SLOT_OFF) != SLOT_OFF;
}

static void update_later(MinkState *s, int64_t ms)
{
	timer_mod(&s->slot_timer, qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + ms);
}

static void mink_slot_update(void *opaque)
{
	MinkState *s = opaque;
	PCIDevice *port = qdev_is_realized(DEVICE(s)) ? find_slot(s) : NULL;

	if (port && !s->announced)
		report_presence(port, false);
	s->announced = true;
	if (!s->returning)
		return;

	if (port && is_being_emptied(port)) {
		update_later(s, RETRY_MS);
		return;
	}
	s->absent = false;
	if (port)
		report_presence(port, true);
}

void mink_host_set_present(void *host, bool present)
{
	MinkState *s = mink_card_of(host);

	if (present && !s->absent)
		return;
	s->announced &= s->absent;
	s->absent = true;
	s->returning = present;
	update_later(s, 0);
}

void mink_slot_init(MinkState *s)
{
	timer_init_ms(&s->slot_timer, QEMU_CLOCK_VIRTUAL, mink_slot_update, s);
}
