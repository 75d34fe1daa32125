/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The PCI function: firmware, events and queue memory. net/ and rdma/ build on this. */
#ifndef MINK_CORE_H
#define MINK_CORE_H

#include <linux/completion.h>
#include <linux/if_ether.h>
#include <linux/if_link.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/notifier.h>
#include <linux/pci.h>
#include <linux/refcount.h>
#include <linux/semaphore.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <firmware-iface/bar.h>
#include <firmware-iface/caps.h>
#include <firmware-iface/cmd.h>
#include <firmware-iface/counters.h>
#include <firmware-iface/cq_ring.h>
#include <firmware-iface/eq.h>
#include <firmware-iface/eswitch.h>
#include <firmware-iface/ext.h>
#include <firmware-iface/hca.h>
#include <firmware-iface/paging.h>
#include <firmware-iface/port.h>

#include "flow.h"

/* The memory of a queue that the kernel allocates, as separate DMA-coherent pages. */
struct mink_buf {
	void **frags;
	dma_addr_t *dma;
	u32 count;
};

/* A doorbell record. */
struct mink_db {
	void *cpu;
	dma_addr_t dma;
};

/* The input of a command that ends with a queue's page list (PAS). Free `in` with kvfree(). */
struct mink_queue_cmd {
	void *in;
	size_t len;
	unsigned int log_page_size; /* in units of MINK_PAGE */
};

/*
 * Tells a CQ's owner that the device has failed and will write no more CQEs. It reuses the type of
 * completion events, because those never reach an object's event handler.
 */
#define MINK_EVENT_DEVICE_FATAL MINK_EVENT_COMP

/* A CQ, QP, SRQ or paged region that gets events. The handler may sleep. */
struct mink_object {
	u32 id;
	void (*event)(struct mink_object *object, enum mink_event type);
	refcount_t users;
	struct completion unused;
};

struct mink_hw_cq {
	struct mink_object object;
	void (*complete)(struct mink_hw_cq *cq); /* in hard interrupt context */
	unsigned int vector;
	bool ignore_overrun;
	struct mink_cq_ring ring;
	/* The fields below, and ring.frags, are used only if the kernel polls the CQ. */
	struct mink_cq_dbr *record;
	u32 consumer;
	u32 events;
};

/* A CQ for the driver's own use, with its memory. */
struct mink_kernel_cq {
	struct mink_hw_cq hw;
	struct mink_buf buf;
	struct mink_db record;
};

struct mink_eq {
	struct mink_dev *dev;
	struct xarray cqs; /* the struct mink_hw_cq whose completion events come here, by number */
	struct mink_buf buf;
	u8 log_size;
	u32 eqn;
	u32 consumer;
	int irq;
	char name[48];
};

struct mink_cmd_queue {
	void *slots;
	dma_addr_t dma;
	u8 log_stride;
	u8 page_slot; /* reserved for MANAGE_PAGES, since other commands may wait for pages */
	struct semaphore free_slots;
	struct mutex page_slot_lock;
	unsigned long busy;
	unsigned long pending_events; /* slots whose completion event has not arrived yet */
	spinlock_t event_lock; /* held by whoever takes events from the command EQ */
	bool use_events;
	wait_queue_head_t wait;
	atomic_t token;
	struct dma_pool *blocks;
};

struct mink_health {
	struct delayed_work poll;
	struct work_struct report;
	struct delayed_work recover;
	struct mutex lock; /* makes a second mink_fail() wait until DMA is off */
	bool failed;
	u32 counter;
	unsigned int stalls;
	u8 syndrome;
	char cause[96]; /* of the last failure */
	struct devlink_health_reporter *reporter;
	bool reported; /* devlink has heard of a failure, and not yet of its end */
};

struct mink_eswitch {
	struct mutex lock;
	u16 vfs; /* as many as PCI has */
	u16 running; /* those that firmware has enabled: none while the PF is being reset */
	u16 most_vfs; /* firmware may hold pages for any of these */
	struct mink_vport *vports;
	struct mink_flow_table fdb;
};

/* What mink_dev.notifier reports, in process context. */
enum mink_dev_event {
	MINK_DEV_LINK_CHANGED,
	MINK_DEV_FAILED,
	MINK_DEV_WQ_FAILED, /* an Ethernet SQ or RQ; the data points to its number, a u32 */
	MINK_DEV_PAGE_FAULT, /* the data points to the EQE */
};

struct mink_dev {
	struct pci_dev *pdev;
	struct pci_saved_state *config; /* PCI configuration space, as it was at probe */
	void __iomem *iseg;
	bool started; /* all the stages in pci.c are up; guarded by the device lock */
	struct mink_cmd_queue cmd;
	struct mink_health health;
	struct mink_eswitch esw;
	struct blocking_notifier_head notifier;

	struct xarray fw_pages; /* indexed by DMA address / MINK_PAGE */
	unsigned long fw_page_count;

	u16 fw_version[3];
	char fw_version_text[sizeof("65535.65535.65535")];
	char board_id[MINK_PSID_BYTES + 1];
	u8 caps[MINK_CAP_BYTES];
	u8 eth_caps[MINK_CAP_BYTES];
	u8 roce_caps[MINK_CAP_BYTES];
	u8 odp_caps[MINK_CAP_BYTES];
	u8 memic_caps[MINK_CAP_BYTES]; /* all zeros if the device has no memory of its own */
	u8 semantics[MINK_CAP_BYTES]; /* all zeros if the device lacks the extension */
	u8 port_features[MINK_PCAM_HAS_BYTES];
	bool has_atomics;
	u32 null_key;
	u32 extensions; /* enum mink_ext_feature */

	u8 mac[ETH_ALEN];
	u64 node_guid;
	u64 system_guid;

	u32 uarn;
	void __iomem *uar;
	struct dma_pool *records;

	struct mink_eq *eqs;
	unsigned int comp_vectors;
	struct xarray cqs;
	struct xarray qps;
	struct xarray srqs;

	struct mink_net *net;
	struct mink_rdma *rdma;
};

#define mink_cap(dev, name) ((u32)mink_get((dev)->caps, MINK_CAP_##name))
#define mink_port_has(dev, name) ((bool)mink_get((dev)->port_features, MINK_PCAM_HAS_##name))

/* Paging needs UMRs that reach any entry of a long page list. */
#define mink_has_paging(dev)                                                    \
	(IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) && mink_cap(dev, PG) && \
	 mink_cap(dev, UMR_EXTENDED_TRANSLATION_OFFSET))

/* buf.c */
int mink_buf_alloc(struct mink_dev *dev, struct mink_buf *buf, size_t bytes);
void mink_buf_free(struct mink_dev *dev, struct mink_buf *buf);
int mink_queue_cmd_alloc(struct mink_queue_cmd *cmd, size_t list_offset, size_t pages,
			 unsigned int page_shift);
int mink_buf_describe(const struct mink_buf *buf, size_t list_offset, struct mink_queue_cmd *cmd);
int mink_db_alloc(struct mink_dev *dev, struct mink_db *record);
void mink_db_free(struct mink_dev *dev, struct mink_db *record);

static inline void *mink_buf_at(const struct mink_buf *buf, size_t offset)
{
	return (u8 *)buf->frags[offset >> PAGE_SHIFT] + offset_in_page(offset);
}

/* cmd.c */
int mink_cmd_init(struct mink_dev *dev);
void mink_cmd_cleanup(struct mink_dev *dev);
void mink_cmd_complete(struct mink_dev *dev, unsigned long slots);
int mink_cmd_exec(struct mink_dev *dev, enum mink_opcode op, void *in, size_t in_len, void *out,
		  size_t out_len);

/* cq.c */
int mink_hw_cq_create(struct mink_dev *dev, struct mink_hw_cq *cq, struct mink_queue_cmd *cmd,
		      dma_addr_t record, u32 uarn);
void mink_hw_cq_destroy(struct mink_dev *dev, struct mink_hw_cq *cq);
int mink_hw_cq_resize(struct mink_dev *dev, struct mink_hw_cq *cq, struct mink_queue_cmd *cmd,
		      struct mink_ring_shape shape);
int mink_hw_cq_moderate(struct mink_dev *dev, struct mink_hw_cq *cq, u16 count, u16 usecs);
void mink_hw_cq_arm(struct mink_dev *dev, struct mink_hw_cq *cq, enum mink_cq_arm what);
int mink_kernel_cq_create(struct mink_dev *dev, struct mink_kernel_cq *cq, unsigned int log_size,
			  unsigned int vector, void (*complete)(struct mink_hw_cq *cq));
void mink_kernel_cq_destroy(struct mink_dev *dev, struct mink_kernel_cq *cq);

/*
 * Consumes the next CQE, if there is one. The device does not overwrite it until
 * mink_hw_cq_release() has been called.
 */
static inline const struct mink_cqe *mink_hw_cq_next(struct mink_hw_cq *cq)
{
	const struct mink_cqe *cqe = mink_cq_entry(&cq->ring, cq->consumer);

	if (!mink_cq_entry_is_ready(cqe, cq->consumer, cq->ring.shape.log_size))
		return NULL;
	/* Read the rest of the CQE only after its owner bit has shown that it is complete. */
	dma_rmb();
	cq->consumer++;
	return cqe;
}

static inline void mink_hw_cq_release(struct mink_hw_cq *cq)
{
	/* Finish reading and moving entries before the device may overwrite their slots. */
	dma_mb();
	WRITE_ONCE(cq->record->consumer, cpu_to_be32(cq->consumer & MINK_COUNTER_MASK));
}

/* devlink.c */
int mink_devlink_add(struct mink_dev *dev);
void mink_devlink_report(struct mink_dev *dev);
void mink_devlink_restored(struct mink_dev *dev);

/* eq.c */
int mink_eqs_create(struct mink_dev *dev);
void mink_eqs_destroy(struct mink_dev *dev);
struct mink_eq *mink_comp_eq(struct mink_dev *dev, unsigned int vector);
void mink_eq_poll_commands(struct mink_dev *dev);
void mink_eq_rearm(struct mink_eq *eq);

/* eswitch.c */
int mink_sriov_configure(struct pci_dev *pdev, int vfs);
int mink_eswitch_start(struct mink_dev *dev);
void mink_eswitch_stop(struct mink_dev *dev);
void mink_eswitch_event(struct mink_dev *dev, u16 number);
int mink_eswitch_get(struct mink_dev *dev, unsigned int vf, struct ifla_vf_info *settings);
int mink_eswitch_set(struct mink_dev *dev, struct ifla_vf_info *settings);

/* Makes a command be about that vport. To any function, 0 is its own. Returns `in`. */
static inline void *mink_name_vport(void *in, u16 number)
{
	mink_set(in, MINK_VPORT_CMD_OTHER_VPORT, !!number);
	mink_set(in, MINK_VPORT_CMD_VPORT_NUMBER, number);
	return in;
}

/* hca.c */
int mink_hca_start(struct mink_dev *dev);
void mink_hca_stop(struct mink_dev *dev);
u64 mink_read_clock(struct mink_dev *dev);

/* health.c */
void mink_health_init(struct mink_dev *dev);
void mink_health_cleanup(struct mink_dev *dev);
void mink_health_start(struct mink_dev *dev);
void mink_health_stop(struct mink_dev *dev);
__printf(2, 3) void mink_fail(struct mink_dev *dev, const char *fmt, ...);

static inline bool mink_has_failed(const struct mink_dev *dev)
{
	/* Pairs with mink_fail(): a caller that sees the flag knows that DMA has stopped. */
	return smp_load_acquire(&dev->health.failed);
}

/* object.c */
int mink_fw_create(struct mink_dev *dev, enum mink_opcode op, void *in, size_t len, u32 *id);
int mink_fw_alloc(struct mink_dev *dev, enum mink_opcode op, u32 *id);
int mink_fw_run(struct mink_dev *dev, enum mink_opcode op, u32 id);
int mink_fw_query(struct mink_dev *dev, enum mink_opcode op, u32 id, void *out, size_t len);
void mink_fw_teardown(struct mink_dev *dev, enum mink_opcode op, void *in, size_t len);
void mink_fw_destroy(struct mink_dev *dev, enum mink_opcode op, u32 id);
int mink_uar_alloc(struct mink_dev *dev, u32 *uarn, phys_addr_t *addr);
void mink_object_init(struct mink_object *object);
int mink_object_add(struct xarray *table, struct mink_object *object);
void mink_object_remove(struct xarray *table, struct mink_object *object);
struct mink_object *mink_object_get(struct xarray *table, u32 id);
void mink_object_put(struct mink_object *object);
void mink_object_event(struct xarray *table, u32 id, enum mink_event type);

/* pages.c */
int mink_pages_give_startup(struct mink_dev *dev, unsigned int stage);
void mink_pages_request(struct mink_dev *dev, u16 function, s32 count);
void mink_pages_reclaim_all(struct mink_dev *dev);

/* pci.c: the caller holds the device lock. */
void mink_restart(struct mink_dev *dev);

/* port.c */
int mink_reg_read(struct mink_dev *dev, u16 reg, void *data, size_t len);
int mink_reg_write(struct mink_dev *dev, u16 reg, void *data, size_t len);
int mink_port_read_addresses(struct mink_dev *dev);
int mink_port_read_features(struct mink_dev *dev);
int mink_port_max_frame(struct mink_dev *dev, unsigned int *bytes);
int mink_port_set_frame(struct mink_dev *dev, unsigned int bytes);
int mink_port_set_up(struct mink_dev *dev, bool up);
int mink_port_set_pause(struct mink_dev *dev, bool rx, bool tx);
bool mink_port_has_link(struct mink_dev *dev);
int mink_port_set_roce(struct mink_dev *dev, bool enable);
int mink_port_set_list(struct mink_dev *dev, enum mink_list_type type, const u64 *macs, u32 count);
int mink_port_set_promisc(struct mink_dev *dev, bool promisc);
int mink_l2_set(struct mink_dev *dev, u32 index, u64 mac);
void mink_l2_clear(struct mink_dev *dev, u32 index);
int mink_port_read_counters(struct mink_dev *dev, u16 vport, void *out);
int mink_port_read_group(struct mink_dev *dev, enum mink_ppcnt_group group, u8 priority, void *out);
int mink_read_q_counters(struct mink_dev *dev, u32 set, void *out);

/* reset.c */
int mink_config_save(struct mink_dev *dev);
void mink_config_restore(struct mink_dev *dev);
bool mink_config_was_reset(struct mink_dev *dev);
bool mink_interface_is_disabled(struct mink_dev *dev);
bool mink_waits_for_pf(struct mink_dev *dev);
bool mink_firmware_wants_reset(struct mink_dev *dev);
void mink_reset_if_needed(struct mink_dev *dev);

/* Doorbells are big-endian. writeq() orders them after our writes to rings and records. */
static inline void mink_ring_doorbell(struct mink_dev *dev, enum mink_uar_reg reg, u64 value)
{
	writeq(swab64(value), dev->uar + reg);
}

/*
 * The network device and the RDMA device, which pci.c adds to a running function. A reset removes
 * the RDMA device, but only detaches the network device.
 */
int mink_net_attach(struct mink_dev *dev);
void mink_net_detach(struct mink_dev *dev);
void mink_net_remove(struct mink_dev *dev);
struct net_device *mink_net_device(struct mink_dev *dev);
int mink_rdma_add(struct mink_dev *dev);
void mink_rdma_remove(struct mink_dev *dev);

#endif
