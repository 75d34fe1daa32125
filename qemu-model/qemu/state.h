/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The device, as QEMU knows it. */
#ifndef MINK_QEMU_STATE_H
#define MINK_QEMU_STATE_H

#include "hw/pci/pci_device.h"
#include "migration/vmstate.h"
#include "net/net.h"
#include "qemu/timer.h"
#include "system/runstate.h"

#include "common/config_space.h"
#include "common/properties.h"
#include "dma.h"

#define TYPE_MINK "mink"
OBJECT_DECLARE_SIMPLE_TYPE(MinkState, MINK)
#define TYPE_MINK_VF "mink-vf"
OBJECT_DECLARE_SIMPLE_TYPE(MinkVf, MINK_VF)

#define MINK_SRIOV_END (MINK_SRIOV_CAP + PCI_EXT_CAP_SRIOV_SIZEOF)

#define MINK_BAR_TYPE (PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH)

/* What the PF and each VF have. The core's `host` pointers are these. */
typedef struct MinkFunction {
	PCIDevice *pci;
	MinkState *card;
	unsigned int number;
	char *name; /* in trace events */
	MemoryRegion bar;
	MemoryRegion memic;
	MinkDma dma;
} MinkFunction;

struct MinkVf {
	PCIDevice pci;
	MinkFunction fn;
};

/* The frames that come from one of QEMU's own backends. See nic.c. */
typedef struct MinkBatch {
	int64_t last; /* when the last one came, unless that was within a batch */
	unsigned int streak;
	unsigned int frames; /* since the core last ran */
	unsigned int seen; /* of those, by `watch` */
	QEMUBH *watch;
	QEMUTimer nap;
} MinkBatch;

struct MinkState {
	PCIDevice pci;
	MinkFunction pf;
	PCIDevice *vfs[MINK_MAX_VFS];
	uint8_t sriov_caps[MINK_SRIOV_END - MINK_ARI_CAP]; /* as they are after a reset */
	uint8_t after_gateway; /* the capability that follows it in the list */
	MemoryRegion memic; /* that of all functions */
	NICConf conf;
	NICState *nic;
	MinkBatch batch;
	QEMUTimer timer;
	OnOffAuto brief_doorbells; /* never auto once the device is realized */
	struct mink_properties props;
	struct mink_card *core;
	/*
	 * An MSI-X message is being written. The guest chooses its address and may aim it at
	 * this device, so register writes are ignored meanwhile.
	 */
	bool interrupting;
	bool configuring; /* the guest is writing configuration space, so a reset is its own FLR */

	char *early_rules; /* fault rules that were set before the core existed */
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

static inline MinkState *mink_card_of(void *host)
{
	return ((MinkFunction *)host)->card;
}

/* A card that has been removed, or that is writing an MSI-X message, takes no writes. */
static inline bool mink_takes_writes(const MinkState *s)
{
	return !s->absent && !s->interrupting;
}

/* pci.c */
extern const struct mink_host_ops mink_qemu_host_ops;

/* nic.c */
void mink_nic_create(MinkState *s);
void mink_nic_destroy(MinkState *s);
bool mink_host_send(void *host, const void *frame, size_t len);
void mink_host_loop_back(void *host, const void *frame, size_t len);
int mink_host_find_peer(void *host, const uint8_t *mac);

/* function.c */
void mink_function_bind(MinkFunction *fn, PCIDevice *pci, MinkState *card, unsigned int number);
/* Adds the BAR, and the capabilities of the first 256 bytes of configuration space. */
void mink_function_realize(MinkFunction *fn);
void mink_function_add_extension(MinkFunction *fn, bool faults);
void mink_function_exit(MinkFunction *fn);
uint32_t mink_function_read_config(MinkFunction *fn, uint32_t addr, int len);
bool mink_host_dma_read(void *host, uint64_t addr, void *buf, size_t len);
bool mink_host_dma_write(void *host, uint64_t addr, const void *buf, size_t len);
bool mink_host_dma_write_once(void *host, uint64_t addr, const void *buf, size_t len);
void mink_host_interrupt(void *host, unsigned int vector);

/* sriov.c */
extern const VMStateInfo mink_sriov_info;
void mink_sriov_create_vfs(MinkState *s);
void mink_sriov_add_capabilities(MinkState *s);
void mink_sriov_reset(MinkState *s);
/* Stands for pci_default_write_config() on the PF. */
void mink_sriov_write_config(MinkState *s, uint32_t addr, uint32_t value, int len);
void mink_sriov_pre_load(MinkState *s);
void mink_sriov_exit(MinkState *s);
void mink_sriov_finalize(MinkState *s);

/* vf.c */
extern const VMStateDescription mink_vf_vmstate;
void mink_vf_set_decoding(PCIDevice *vf, bool on);

/* core_trace.c */
extern const struct mink_trace_ops mink_qemu_trace_ops;

/* properties.c */
void mink_properties_class_init(ObjectClass *class);
/* Turns what a function of common/ has returned into an error, and frees it. */
bool mink_passes(char *complaint, Error **errp);

/* reports.c */
void mink_reports_class_init(ObjectClass *class);

/* migration.c */
void mink_migration_class_init(ObjectClass *class);
void mink_migration_init(MinkState *s);

/* slot.c */
void mink_slot_init(MinkState *s);
void mink_host_set_present(void *host, bool present);

#endif
