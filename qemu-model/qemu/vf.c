// SPDX-License-Identifier: GPL-2.0-or-later
/* A virtual function. Its PF creates it, and saves and loads its state. */
#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "qemu/defer-call.h"
#include "qemu/range.h"

#include "firmware-iface/bar.h"
#include "state.h"

#define NO_ID 0xffff /* a VF's ids are in its PF's capability */

static void mink_vf_realize(PCIDevice *pci, Error **errp)
{
	MinkFunction *fn = &MINK_VF(pci)->fn;

	mink_function_realize(fn);
	pcie_ari_init(pci, PCI_CONFIG_SPACE_SIZE);
	mink_function_add_extension(fn, false);
	pci_word_test_and_clear_mask(pci->wmask + PCI_COMMAND, PCI_COMMAND_IO | PCI_COMMAND_MEMORY);
}

static void mink_vf_exit(PCIDevice *pci)
{
	mink_function_exit(&MINK_VF(pci)->fn);
}

static void mink_vf_finalize(Object *obj)
{
	g_free(MINK_VF(obj)->fn.name);
}

/*
 * One bit of the PF's turns on the BARs of all VFs, whose own bits read as 0. QEMU looks only at a
 * VF's own bit, so that holds a copy which the guest cannot see.
 */
void mink_vf_set_decoding(PCIDevice *vf, bool on)
{
	pci_set_word_by_mask(vf->config + PCI_COMMAND, PCI_COMMAND_MEMORY, on);
	pci_default_write_config(vf, PCI_COMMAND, pci_get_word(vf->config + PCI_COMMAND), 2);
}

static uint32_t mink_vf_read_config(PCIDevice *pci, uint32_t addr, int len)
{
	MinkFunction *fn = &MINK_VF(pci)->fn;
	uint32_t value = mink_function_read_config(fn, addr, len);

	if (!fn->card->absent && range_covers_byte(addr, len, PCI_COMMAND))
		value &= ~((uint32_t)PCI_COMMAND_MEMORY << (PCI_COMMAND - addr) * 8);
	return value;
}

static void mink_vf_write_config(PCIDevice *pci, uint32_t addr, uint32_t value, int len)
{
	if (!mink_takes_writes(MINK_VF(pci)->fn.card))
		return;
	pci_default_write_config(pci, addr, value, len);
	pcie_cap_flr_write_config(pci, addr, value, len);
}

static void mink_vf_reset_hold(Object *obj, ResetType type)
{
	MinkFunction *fn = &MINK_VF(obj)->fn;

	defer_call_begin();
	mink_reset_function(fn->card->core, fn->number);
	defer_call_end();
}

const VMStateDescription mink_vf_vmstate = {
	.name = TYPE_MINK_VF,
	.version_id = 1,
	.minimum_version_id = 1,
	.fields =
		(const VMStateField[]){
			VMSTATE_PCI_DEVICE(pci, MinkVf),
			VMSTATE_MSIX(pci, MinkVf),
			VMSTATE_END_OF_LIST(),
		},
};

static void mink_vf_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = mink_vf_realize;
	pci->exit = mink_vf_exit;
	pci->config_read = mink_vf_read_config;
	pci->config_write = mink_vf_write_config;
	pci->vendor_id = NO_ID;
	pci->device_id = NO_ID;
	pci->subsystem_vendor_id = MINK_PCI_SUBSYSTEM_VENDOR;
	pci->subsystem_id = MINK_PCI_SUBSYSTEM;
	pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
	RESETTABLE_CLASS(class)->phases.hold = mink_vf_reset_hold;

	device->desc = "Virtual function of a mink device";
	device->user_creatable = false;
}

static const TypeInfo types[] = {
	{
		.name = TYPE_MINK_VF,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(MinkVf),
		.instance_finalize = mink_vf_finalize,
		.class_init = mink_vf_class_init,
		.interfaces = (InterfaceInfo[]){ { INTERFACE_PCIE_DEVICE }, {} },
	},
};

DEFINE_TYPES(types)
