// SPDX-License-Identifier: GPL-2.0-or-later
/* -device mink: the core behind a PCIe function and a NIC. All of it runs under the BQL. */
#include "qemu/osdep.h"
#include "hw/pci/pcie.h"
#include "qapi/error.h"
#include "qemu/defer-call.h"
#include "system/kvm.h"

#include "firmware-iface/bar.h"
#include "firmware-iface/gateway.h"
#include "state.h"

QEMU_BUILD_BUG_ON(MINK_AER_CAP + PCI_ERR_SIZEOF > MINK_EXTENSION_CAP);

static uint64_t mink_host_now(void *host)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void mink_host_set_timer(void *host, uint64_t deadline)
{
	MinkState *s = mink_card_of(host);

	timer_mod(&s->timer, deadline);
}

const struct mink_host_ops mink_qemu_host_ops = {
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
	.trace = &mink_qemu_trace_ops,
};

static void mink_timer_expired(void *opaque)
{
	MinkState *s = opaque;

	defer_call_begin();
	mink_run(s->core);
	defer_call_end();
}

static void add_gateway(MinkState *s)
{
	PCIDevice *pci = &s->pci;

	s->after_gateway = pci->config[PCI_CAPABILITY_LIST];
	pci_add_capability(pci, PCI_CAP_ID_VNDR, MINK_GATEWAY_CAP, MINK_GATEWAY_BYTES,
			   &error_abort);
	mink_gateway_fill(pci->config, s->after_gateway);
	/* A device that was saved without the capability loads, and then gains it. */
	memset(pci->cmask + MINK_GATEWAY_CAP, 0, MINK_GATEWAY_BYTES);
	pci->cmask[PCI_CAPABILITY_LIST] = 0;
}

static void add_capabilities(MinkState *s)
{
	pcie_cap_fill_link_ep_usp(&s->pci, QEMU_PCI_EXP_LNK_X16, QEMU_PCI_EXP_LNK_16GT);
	pcie_aer_init(&s->pci, PCI_ERR_VER, MINK_AER_CAP, PCI_ERR_SIZEOF, &error_fatal);
	mink_function_add_extension(&s->pf, s->props.guest_faults);
	mink_sriov_add_capabilities(s);
	add_gateway(s);
}

static void mink_realize(PCIDevice *pci, Error **errp)
{
	MinkState *s = MINK(pci);

	if (!pci_bus_is_express(pci_get_bus(pci))) {
		error_setg(errp, "mink needs a PCI Express bus, such as q35's");
		return;
	}
	if (!mink_passes(mink_properties_check(&s->props), errp))
		return;
	if (s->brief_doorbells == ON_OFF_AUTO_AUTO)
		s->brief_doorbells = kvm_enabled() ? ON_OFF_AUTO_ON : ON_OFF_AUTO_OFF;

	/* The core's saved state has what is in use of this memory. */
	if (!memory_region_init_ram_nomigrate(&s->memic, OBJECT(s), "mink-memic",
					      (1 + s->props.config.vfs) * MINK_MEMIC_WINDOW, errp))
		return;
	s->props.config.memic = memory_region_get_ram_ptr(&s->memic);
	qemu_macaddr_default_if_unset(&s->conf.macaddr);
	memcpy(s->props.config.mac, s->conf.macaddr.a, sizeof(s->props.config.mac));
	mink_function_bind(&s->pf, pci, s, MINK_PF);
	mink_sriov_create_vfs(s);
	s->core = mink_create(&s->props.config, &mink_qemu_host_ops, &s->pf);
	if (!s->core) {
		error_setg(errp, "no memory for the mink device");
		return;
	}
	timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, mink_timer_expired, s);
	mink_slot_init(s);
	if (s->strict)
		mink_set_strict(s->core, true, s->seed);
	if (s->early_rules && !mink_passes(mink_rules_add(s->core, s->early_rules), errp))
		return;

	mink_function_realize(&s->pf);
	add_capabilities(s);

	mink_nic_create(s);
	mink_migration_init(s);
}

/*
 * A guest can aim an interrupt at the slot's power control, which unplugs the device from inside
 * a call into the core. So nothing is freed until mink_finalize().
 */
static void mink_exit(PCIDevice *pci)
{
	MinkState *s = MINK(pci);

	mink_reset(s->core);
	mink_sriov_exit(s);
	pcie_aer_exit(pci);
	mink_function_exit(&s->pf);
}

static void mink_finalize(Object *obj)
{
	MinkState *s = MINK(obj);

	if (s->nic) {
		qemu_del_vm_change_state_handler(s->run_state);
		mink_nic_destroy(s);
	}
	if (s->core) {
		timer_del(&s->timer);
		timer_del(&s->slot_timer);
		mink_destroy(s->core);
	}
	mink_sriov_finalize(s);
	g_free(s->pf.name);
	g_free(s->early_rules);
}

static uint32_t mink_read_config(PCIDevice *pci, uint32_t addr, int len)
{
	MinkState *s = MINK(pci);

	if (!s->absent && mink_gateway_has(addr, len))
		return mink_gateway_read(s->core, addr - MINK_GATEWAY_CAP);
	return mink_function_read_config(&s->pf, addr, len);
}

static void mink_write_config(PCIDevice *pci, uint32_t addr, uint32_t value, int len)
{
	MinkState *s = MINK(pci);

	if (!mink_takes_writes(s))
		return;
	if (mink_gateway_has(addr, len)) {
		defer_call_begin();
		mink_gateway_write(s->core, addr - MINK_GATEWAY_CAP, value);
		defer_call_end();
		return;
	}
	mink_sriov_write_config(s, addr, value, len);
	s->configuring = true;
	pcie_cap_flr_write_config(pci, addr, value, len);
	s->configuring = false;
	if (s->props.guest_faults) {
		defer_call_begin();
		mink_extension_written(s->core, pci->config, addr, len);
		defer_call_end();
	}
}

static void mink_reset_hold(Object *obj, ResetType type)
{
	MinkState *s = MINK(obj);

	if (s->configuring)
		mink_reset_function(s->core, MINK_PF);
	else
		mink_reset(s->core);
	mink_sriov_reset(s);
}

static void mink_class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = mink_realize;
	pci->exit = mink_exit;
	pci->config_read = mink_read_config;
	pci->config_write = mink_write_config;
	pci->vendor_id = MINK_PCI_VENDOR;
	pci->device_id = MINK_PCI_DEVICE;
	pci->subsystem_vendor_id = MINK_PCI_SUBSYSTEM_VENDOR;
	pci->subsystem_id = MINK_PCI_SUBSYSTEM;
	pci->class_id = PCI_CLASS_NETWORK_ETHERNET;
	RESETTABLE_CLASS(class)->phases.hold = mink_reset_hold;

	device->desc = "RoCEv2 NIC with the hardware interface of a ConnectX-5";
	set_bit(DEVICE_CATEGORY_NETWORK, device->categories);
	mink_properties_class_init(class);
	mink_reports_class_init(class);
	mink_migration_class_init(class);
}

static const TypeInfo types[] = {
	{
		.name = TYPE_MINK,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(MinkState),
		.instance_finalize = mink_finalize,
		.class_init = mink_class_init,
		.interfaces = (InterfaceInfo[]){ { INTERFACE_PCIE_DEVICE }, {} },
	},
};

DEFINE_TYPES(types)
