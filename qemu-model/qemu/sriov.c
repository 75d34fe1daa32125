// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The PF's SR-IOV capability.
 *
 * pcie_sriov_pf_init() would put every VF on the bus at once. That takes the addresses that later
 * devices ask for, and costs an address space for each. So it is asked for no VFs, and one is
 * realized here when the guest first enables it. Each reset, which comes after all devices have
 * their addresses, decides whether the PF shows the capability at all.
 */
#include "qemu/osdep.h"
#include "hw/pci/pci_bus.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/range.h"

#include "firmware-iface/bar.h"
#include "state.h"

#define CONTROL (MINK_SRIOV_CAP + PCI_SRIOV_CTRL)

static uint16_t read_word(const MinkState *s, unsigned int offset)
{
	return pci_get_word(s->pci.config + MINK_SRIOV_CAP + offset);
}

/* QEMU's failover needs a device with one function. */
static bool has_capability(const MinkState *s)
{
	return s->props.config.vfs && !s->pci.failover_pair_id;
}

/* ARI would hide any other function of the PF's own slot, so those addresses count too. */
static bool has_room(MinkState *s)
{
	unsigned int last = s->pci.devfn + MAX(s->props.config.vfs, PCI_FUNC_MAX - 1);
	PCIBus *bus = pci_get_bus(&s->pci);

	if (!has_capability(s) || PCI_FUNC(s->pci.devfn) || last >= PCI_DEVFN_MAX)
		return false;
	for (unsigned int devfn = s->pci.devfn + 1; devfn <= last; devfn++)
		if (bus->slot_reserved_mask & BIT(PCI_SLOT(devfn)) ||
		    (bus->devices[devfn] && pcie_sriov_get_pf(bus->devices[devfn]) != &s->pci))
			return false;
	return true;
}

void mink_sriov_create_vfs(MinkState *s)
{
	for (unsigned int i = 0; i < s->props.config.vfs; i++) {
		PCIDevice *vf = pci_new((s->pci.devfn + 1 + i) % PCI_DEVFN_MAX, TYPE_MINK_VF);

		DEVICE(vf)->hotplugged = false;
		vf->exp.sriov_vf = (PCIESriovVF){ .pf = &s->pci, .vf_number = i };
		mink_function_bind(&MINK_VF(vf)->fn, vf, s, i + 1);
		s->props.config.vf_hosts[i] = &MINK_VF(vf)->fn;
		s->vfs[i] = vf;
	}
}

void mink_sriov_add_capabilities(MinkState *s)
{
	PCIDevice *pci = &s->pci;

	if (!has_capability(s))
		return;
	pcie_ari_init(pci, MINK_ARI_CAP);
	pcie_sriov_pf_init(pci, MINK_SRIOV_CAP, TYPE_MINK_VF, MINK_PCI_VF_DEVICE,
			   s->props.config.vfs, 0, 1, 1, &error_abort);
	pcie_sriov_pf_init_vf_bar(pci, 0, MINK_BAR_TYPE, MINK_VF_BAR_BYTES);
	pci->exp.sriov_pf.vf = s->vfs;
	memcpy(s->sriov_caps, pci->config + MINK_ARI_CAP, sizeof(s->sriov_caps));

	/* A device that was saved without the capabilities loads, and goes on without them. */
	memset(pci->cmask + MINK_ARI_CAP, 0, sizeof(s->sriov_caps));
	pci_set_long(pci->cmask + MINK_EXTENSION_CAP, BIT(PCI_EXT_CAP_NEXT_SHIFT) - 1);
}

/* QEMU looks into the capability for any VF that decodes its BAR, enabled or not. */
static void disable_vfs(MinkState *s)
{
	for (unsigned int i = 0; i < s->props.config.vfs && qdev_is_realized(DEVICE(s->vfs[i]));
	     i++) {
		mink_vf_set_decoding(s->vfs[i], false);
		pci_set_enabled(s->vfs[i], false);
	}
}

void mink_sriov_reset(MinkState *s)
{
	uint8_t *config = s->pci.config;
	unsigned int total = mink_total_vfs(s->core);
	bool shown = total && has_room(s);

	disable_vfs(s);
	s->pci.exp.sriov_cap = shown ? MINK_SRIOV_CAP : 0;
	pci_set_long(config + MINK_EXTENSION_CAP,
		     PCI_EXT_CAP(PCI_EXT_CAP_ID_VNDR, 1, shown ? (uint32_t)MINK_ARI_CAP : 0));
	memset(config + MINK_ARI_CAP, 0, sizeof(s->sriov_caps));
	if (!shown)
		return;
	memcpy(config + MINK_ARI_CAP, s->sriov_caps, sizeof(s->sriov_caps));
	pci_set_word(config + MINK_SRIOV_CAP + PCI_SRIOV_INITIAL_VF, total);
	pci_set_word(config + MINK_SRIOV_CAP + PCI_SRIOV_TOTAL_VF, total);
}

static bool realize_vfs(MinkState *s)
{
	Error *error = NULL;

	for (unsigned int i = 0; i < MIN(read_word(s, PCI_SRIOV_NUM_VF), s->props.config.vfs);
	     i++) {
		DeviceState *vf = DEVICE(s->vfs[i]);

		if (!qdev_is_realized(vf) &&
		    !qdev_realize(vf, qdev_get_parent_bus(DEVICE(s)), &error)) {
			warn_reportf_err(error, "%s: cannot enable VF %u: ", s->pf.name, i);
			return false;
		}
	}
	return true;
}

void mink_sriov_write_config(MinkState *s, uint32_t addr, uint32_t value, int len)
{
	PCIDevice *pci = &s->pci;
	bool ours = pci->exp.sriov_cap &&
		    ranges_overlap(addr, len, MINK_SRIOV_CAP, PCI_EXT_CAP_SRIOV_SIZEOF);

	if (ours && range_covers_byte(addr, len, CONTROL) &&
	    value >> (CONTROL - addr) * 8 & PCI_SRIOV_CTRL_VFE && !realize_vfs(s))
		return;
	pci_default_write_config(pci, addr, value, len);
	for (unsigned int i = 0; ours && i < pcie_sriov_num_vfs(pci); i++)
		mink_vf_set_decoding(s->vfs[i], read_word(s, PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_MSE);
}

/* QEMU must not act on the capability that it loads until mink_get_vfs() has checked it. */
void mink_sriov_pre_load(MinkState *s)
{
	disable_vfs(s);
	s->pci.exp.sriov_cap = 0;
}

static int mink_put_vfs(QEMUFile *f, void *opaque, size_t size, const VMStateField *field,
			JSONWriter *description)
{
	MinkState *s = opaque;
	int error = 0;

	for (unsigned int i = 0; !error && i < pcie_sriov_num_vfs(&s->pci); i++)
		error = vmstate_save_state(f, &mink_vf_vmstate, s->vfs[i], NULL);
	return error;
}

static int mink_get_vfs(QEMUFile *f, void *opaque, size_t size, const VMStateField *field)
{
	MinkState *s = opaque;
	bool enabled = read_word(s, PCI_SRIOV_CTRL) & PCI_SRIOV_CTRL_VFE;
	uint16_t total = read_word(s, PCI_SRIOV_TOTAL_VF);
	int error = 0;

	if (!total)
		return 0;
	if (total > s->props.config.vfs || !has_room(s) || read_word(s, PCI_SRIOV_VF_OFFSET) != 1 ||
	    read_word(s, PCI_SRIOV_VF_STRIDE) != 1 ||
	    (enabled && (read_word(s, PCI_SRIOV_NUM_VF) > total || !realize_vfs(s)))) {
		error_report("mink: cannot load the device: it needs vfs=%u, and room for them",
			     total);
		return -EINVAL;
	}
	s->pci.exp.sriov_cap = MINK_SRIOV_CAP;
	pcie_sriov_pf_post_load(&s->pci);
	for (unsigned int i = 0; !error && i < pcie_sriov_num_vfs(&s->pci); i++)
		error = vmstate_load_state(f, &mink_vf_vmstate, s->vfs[i], 1);
	return error;
}

/* The PF's configuration space says how many VFs follow. With none, this adds no byte. */
const VMStateInfo mink_sriov_info = {
	.name = "mink VFs",
	.get = mink_get_vfs,
	.put = mink_put_vfs,
};

void mink_sriov_exit(MinkState *s)
{
	for (unsigned int i = 0; i < s->props.config.vfs; i++)
		object_unparent(OBJECT(s->vfs[i]));
}

void mink_sriov_finalize(MinkState *s)
{
	for (size_t i = 0; i < ARRAY_SIZE(s->vfs); i++)
		object_unref(s->vfs[i]);
}
