// SPDX-License-Identifier: GPL-2.0-or-later
/* Snapshots and migration. The core's state is one field, in the core's own format. */
#include "qemu/osdep.h"
#include "hw/pci/msix.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "qemu/defer-call.h"
#include "qemu/error-report.h"
#include "qemu/units.h"

#include "state.h"

/* More than a card at all of its limits needs. */
#define MAX_CORE_BYTES (16 * GiB)

/* The device stops after the net layer has flushed its queues, and starts before it does. */
#define RUN_STATE_PRIORITY (-1)

static void mink_run_state_changed(void *opaque, bool running, RunState state)
{
	MinkState *s = opaque;

	defer_call_begin();
	mink_set_stopped(s->core, !running);
	if (running)
		mink_set_carrier(s->core, !qemu_get_queue(s->nic)->link_down);
	defer_call_end();
}

void mink_migration_init(MinkState *s)
{
	s->run_state = qemu_add_vm_change_state_handler_prio(mink_run_state_changed, s,
							     RUN_STATE_PRIORITY);
}

static int mink_put_core(QEMUFile *f, void *opaque, size_t size, const VMStateField *field,
			 JSONWriter *description)
{
	MinkState *s = opaque;
	size_t len;
	void *state = mink_save(s->core, &len);

	if (!state) {
		error_report("mink: no memory to save the device's state");
		return -ENOMEM;
	}
	qemu_put_be64(f, len);
	qemu_put_buffer(f, state, len);
	free(state);
	return 0;
}

/* The link that had paused the saved card is not this one, so it would never resume it. */
static void end_pauses(struct mink_card *core)
{
	mink_link_ready(core);
	for (unsigned int peer = 0; peer < MINK_MAX_PEERS; peer++)
		mink_resume_peer(core, peer);
}

static int mink_get_core(QEMUFile *f, void *opaque, size_t size, const VMStateField *field)
{
	char error[MINK_ERROR_BYTES] = "the state is cut short, or its length is wrong";
	uint64_t len = qemu_get_be64(f);
	g_autofree void *state = len <= MAX_CORE_BYTES ? g_try_malloc(len) : NULL;
	struct mink_card *core = NULL;
	MinkState *s = opaque;

	if (state && qemu_get_buffer(f, state, len) == len)
		core = mink_load(&s->props.config, &mink_qemu_host_ops, &s->pf, state, len, error);
	if (!core) {
		error_report("mink: cannot load the device: %s", error);
		return -EINVAL;
	}
	mink_destroy(s->core);
	s->core = core;
	mink_set_stopped(core, true);
	end_pauses(core);
	return 0;
}

static const VMStateInfo core_info = {
	.name = "mink core",
	.get = mink_get_core,
	.put = mink_put_core,
};

static bool mink_core_is_needed(void *opaque)
{
	return !((MinkState *)opaque)->omit_core;
}

static const VMStateDescription core_vmstate = {
	.name = "mink/core",
	.version_id = 1,
	.minimum_version_id = 1,
	.needed = mink_core_is_needed,
	.fields =
		(const VMStateField[]){
			{ .name = "core", .info = &core_info, .flags = VMS_SINGLE },
			VMSTATE_END_OF_LIST(),
		},
};

static int mink_pre_save(void *opaque)
{
	MinkState *s = opaque;

	s->link_down = qemu_get_queue(s->nic)->link_down;
	return 0;
}

static int mink_pre_load(void *opaque)
{
	mink_sriov_pre_load(opaque);
	return 0;
}

static int mink_post_load(void *opaque, int version)
{
	MinkState *s = opaque;

	qemu_get_queue(s->nic)->link_down = s->link_down;
	mink_gateway_fill(s->pci.config, s->after_gateway);
	return 0;
}

static const VMStateDescription vmstate = {
	.name = TYPE_MINK,
	.version_id = 1,
	.minimum_version_id = 1,
	.pre_save = mink_pre_save,
	.pre_load = mink_pre_load,
	.post_load = mink_post_load,
	.fields =
		(const VMStateField[]){
			VMSTATE_PCI_DEVICE(pci, MinkState),
			VMSTATE_MSIX(pci, MinkState),
			VMSTATE_STRUCT(pci.exp.aer_log, MinkState, 0, vmstate_pcie_aer_log,
				       PCIEAERLog),
			VMSTATE_BOOL(link_down, MinkState),
			VMSTATE_BOOL(absent, MinkState),
			VMSTATE_BOOL(announced, MinkState),
			VMSTATE_BOOL(returning, MinkState),
			VMSTATE_TIMER(slot_timer, MinkState),
			{ .name = "vfs", .info = &mink_sriov_info, .flags = VMS_SINGLE },
			VMSTATE_END_OF_LIST(),
		},
	.subsections = (const VMStateDescription *const[]){ &core_vmstate, NULL },
};

static void mink_set_omit_core(Object *obj, bool omit, Error **errp)
{
	MINK(obj)->omit_core = omit;
}

void mink_migration_class_init(ObjectClass *class)
{
	DEVICE_CLASS(class)->vmsd = &vmstate;
	object_class_property_add_bool(class, "x-omit-core", NULL, mink_set_omit_core);
	object_class_property_set_description(
		class, "x-omit-core",
		"Save only the PCI function, so that a device with any address can load it");
}
