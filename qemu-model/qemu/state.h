/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device, as QEMU knows it. */
#ifndef MINK_QEMU_STATE_H
#define MINK_QEMU_STATE_H

#include "hw/pci/pci_device.h"
#include "net/net.h"
#include "qemu/timer.h"
#include "system/runstate.h"

#include "core/mink.h"
#include "dma.h"

#define TYPE_MINK "mink"
OBJECT_DECLARE_SIMPLE_TYPE(MinkState, MINK)

#define MINK_AER_CAP 0x100
#define MINK_EXTENSION_CAP (MINK_AER_CAP + PCI_ERR_SIZEOF)

struct MinkState {
	PCIDevice pci;
	MemoryRegion bar;
	MemoryRegion memic;
	MinkDma dma;
	NICConf conf;
	NICState *nic;
	QEMUTimer timer;
	struct mink_config config;
	struct mink_card *core;
	/*
	 * An MSI-X message is being written. The guest chooses its address and may aim it at
	 * this device, so register writes are ignored meanwhile.
	 */
	bool interrupting;
	bool configuring; /* the guest is writing configuration space, so a reset is its own FLR */

	char *early_rules; /* fault rules that were set before the core existed */
	char *fault_peers;
	char *fault_names;
	bool guest_faults;
	/* The property `strict`, until the core exists. */
	bool strict;
	uint64_t seed;

	/* After a surprise removal, reads give all ones and writes are lost. */
	bool absent;
	/*
	 * The guest has been told of the removal. It must be, however soon the device comes
	 * back.
	 */
	bool announced;
	bool returning;
	QEMUTimer slot_timer;

	VMChangeStateEntry *run_state;
	bool link_down; /* a copy of the net layer's flag, which that does not migrate */
	bool omit_core;
};

/* pci.c */
extern const struct mink_host_ops mink_qemu_host_ops;

/* core_trace.c */
extern const struct mink_trace_ops mink_qemu_trace_ops;

/* fault.c */
void mink_fault_class_init(ObjectClass *class);
bool mink_fault_read_properties(MinkState *s, Error **errp);
bool mink_fault_add(MinkState *s, const char *rules, Error **errp);
void mink_fault_open_window(MinkState *s);
void mink_fault_write_config(MinkState *s, uint32_t addr, int len);

/* reports.c */
void mink_reports_class_init(ObjectClass *class);

/* strict.c */
void mink_strict_class_init(ObjectClass *class);
/* Returns the bits that strict mode adds to a read of configuration space. */
uint32_t mink_strict_read_config(MinkState *s, uint32_t addr, int len);

/* migration.c */
void mink_migration_class_init(ObjectClass *class);
void mink_migration_init(MinkState *s);

/* slot.c */
void mink_slot_init(MinkState *s);
void mink_host_set_present(void *host, bool present);

#endif
