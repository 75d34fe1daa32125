// SPDX-License-Identifier: GPL-2.0-or-later
/* -device mink: the core behind a PCIe function and a NIC. All of it runs under the BQL. */
#include "qemu/osdep.h"
#include "hw/pci/pcie.h"
#include "hw/qdev-properties.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/defer-call.h"
#include "system/kvm.h"

#include "firmware-iface/bar.h"
#include "firmware-iface/port.h"
#include "state.h"

#define DEFAULT_VFS 16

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

static void add_capabilities(MinkState *s)
{
	pcie_cap_fill_link_ep_usp(&s->pci, QEMU_PCI_EXP_LNK_X16, QEMU_PCI_EXP_LNK_16GT);
	pcie_aer_init(&s->pci, PCI_ERR_VER, MINK_AER_CAP, PCI_ERR_SIZEOF, &error_fatal);
	mink_function_add_extension(&s->pf, s->guest_faults);
	if (s->guest_faults)
		mink_fault_open_window(s);
	mink_sriov_add_capabilities(s);
	mink_gateway_add_capability(s);
}

#define DESCRIBE_MODE(speed, lanes, extended_bit, legacy_bit) " " #speed "/" #lanes

static void mink_realize(PCIDevice *pci, Error **errp)
{
	MinkState *s = MINK(pci);

	if (!pci_bus_is_express(pci_get_bus(pci))) {
		error_setg(errp, "mink needs a PCI Express bus, such as q35's");
		return;
	}
	if (!mink_link_mode_exists(s->config.speed, s->config.lanes)) {
		error_setg(errp,
			   "no link mode has speed=%u and lanes=%u; the pairs of speed/lanes are%s",
			   s->config.speed, s->config.lanes, MINK_LINK_MODES(DESCRIBE_MODE));
		return;
	}
	if (s->config.vfs > MINK_MAX_VFS) {
		error_setg(errp, "vfs takes a number from 0 to %d, and not %u", MINK_MAX_VFS,
			   s->config.vfs);
		return;
	}
	if (!mink_fault_read_properties(s, errp))
		return;
	if (s->brief_doorbells == ON_OFF_AUTO_AUTO)
		s->brief_doorbells = kvm_enabled() ? ON_OFF_AUTO_ON : ON_OFF_AUTO_OFF;

	/* The core's saved state has what is in use of this memory. */
	if (!memory_region_init_ram_nomigrate(&s->memic, OBJECT(s), "mink-memic",
					      (1 + s->config.vfs) * MINK_MEMIC_WINDOW, errp))
		return;
	s->config.memic = memory_region_get_ram_ptr(&s->memic);
	qemu_macaddr_default_if_unset(&s->conf.macaddr);
	memcpy(s->config.mac, s->conf.macaddr.a, sizeof(s->config.mac));
	mink_function_bind(&s->pf, pci, s, MINK_PF);
	mink_sriov_create_vfs(s);
	s->core = mink_create(&s->config, &mink_qemu_host_ops, &s->pf);
	if (!s->core) {
		error_setg(errp, "no memory for the mink device");
		return;
	}
	timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, mink_timer_expired, s);
	mink_slot_init(s);
	if (s->strict)
		mink_set_strict(s->core, true, s->seed);
	if (s->early_rules && !mink_fault_add(s, s->early_rules, errp))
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

	if (mink_gateway_has(s, addr, len))
		return mink_gateway_read_config(s, addr);
	return mink_function_read_config(&s->pf, addr, len);
}

static void mink_write_config(PCIDevice *pci, uint32_t addr, uint32_t value, int len)
{
	MinkState *s = MINK(pci);

	if (!mink_takes_writes(s))
		return;
	if (mink_gateway_has(s, addr, len)) {
		mink_gateway_write_config(s, addr, value);
		return;
	}
	mink_sriov_write_config(s, addr, value, len);
	s->configuring = true;
	pcie_cap_flr_write_config(pci, addr, value, len);
	s->configuring = false;
	mink_fault_write_config(s, addr, len);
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

#define DESCRIBE_STAT(name) { #name, offsetof(struct mink_stats, name) },

static void mink_visit_stats(Object *obj, Visitor *v, const char *property, void *opaque,
			     Error **errp)
{
	static const struct {
		const char *name;
		size_t offset;
	} members[] = { MINK_STATS(DESCRIBE_STAT) };
	MinkState *s = MINK(obj);
	struct mink_stats stats = {};
	bool ok = true;

	if (s->core)
		stats = *mink_get_stats(s->core);
	if (!visit_start_struct(v, property, NULL, 0, errp))
		return;
	for (size_t i = 0; ok && i < ARRAY_SIZE(members); i++)
		ok = visit_type_uint64(v, members[i].name,
				       (uint64_t *)((char *)&stats + members[i].offset), errp);
	if (ok)
		visit_check_struct(v, errp);
	visit_end_struct(v, NULL);
}

static const Property properties[] = {
	DEFINE_NIC_PROPERTIES(MinkState, conf),
	DEFINE_PROP_UINT32("speed", MinkState, config.speed, 100),
	DEFINE_PROP_UINT32("lanes", MinkState, config.lanes, 4),
	DEFINE_PROP_UINT32("vfs", MinkState, config.vfs, DEFAULT_VFS),
	DEFINE_PROP_BOOL("blueflame", MinkState, config.blueflame, false),
	DEFINE_PROP_ON_OFF_AUTO("brief-doorbells", MinkState, brief_doorbells, ON_OFF_AUTO_AUTO),
	DEFINE_PROP_BOOL("roce-v1", MinkState, config.roce_v1, true),
	DEFINE_PROP_BOOL("tag-matching", MinkState, config.tag_matching, false),
	DEFINE_PROP_BOOL("rxe-flush-icrc", MinkState, config.rxe_flush_icrc, false),
	DEFINE_PROP_BOOL("guest-faults", MinkState, guest_faults, false),
	DEFINE_PROP_STRING("fault-peers", MinkState, fault_peers),
	DEFINE_PROP_STRING("fault-names", MinkState, fault_names),
	DEFINE_PROP_UINT32("fault-nic", MinkState, config.fault_nic, 0),
	DEFINE_PROP_UINT32("fault-last-nic", MinkState, config.fault_last_nic, 0),
};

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
	device_class_set_props(device, properties);
	object_class_property_set_description(class, "speed", "Link speed to report, in Gb/s");
	object_class_property_set_description(class, "lanes", "Lanes to report");
	object_class_property_set_description(class, "vfs",
					      "Virtual functions that the guest may enable");
	object_class_property_set_description(class, "blueflame",
					      "Take WQEs through the doorbell page too");
	object_class_property_set_description(
		class, "brief-doorbells",
		"Leave long transfers to the main loop (auto: under KVM)");
	object_class_property_set_description(
		class, "tag-matching", "Offer tag matching, which libmlx5 cannot use on RoCE");
	object_class_property_set_description(class, "roce-v1",
					      "Offer RoCEv1, and its GIDs, beside RoCEv2");
	object_class_property_set_description(class, "rxe-flush-icrc",
					      "Get the ICRC of FLUSH wrong as Soft-RoCE does");
	object_class_property_add(class, "stats", "MinkStats", mink_visit_stats, NULL, NULL, NULL);
	mink_fault_class_init(class);
	mink_strict_class_init(class);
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
