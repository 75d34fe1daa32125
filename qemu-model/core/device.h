/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The state of one device, and its ways out to the host. */
#ifndef MINK_CORE_DEVICE_H
#define MINK_CORE_DEVICE_H

#include "core/fault.h"
#include "firmware-iface/wqe.h"

#define MINK_FIRST_UAR 16 /* the init segment and the MSI-X table come before */

/* A WQE on its way in through a BlueFlame register. */
struct mink_blueflame {
	u32 offset; /* in the BAR; 0 if there is none */
	u32 filled;
	u8 block[MINK_WQE_BLOCK];
	struct mink_timer timer;
};

struct mink_dev {
	const struct mink_host_ops *ops;
	void *host;
	struct mink_config config;
	struct mink_stats stats;

	u64 now; /* when the host last called */
	u64 wake_at; /* what the host's timer is set to */
	u64 interrupts; /* vectors to raise before returning to the host */
	bool running;

	struct mink_firmware fw;
	struct mink_timer stalls[BIT(MINK_LOG_CMD_SLOTS)];
	struct mink_objects objects;
	struct mink_eq *listeners[64]; /* by event type */
	struct mink_sched sched;
	struct mink_timers timers;
	struct mink_blueflame blueflame;
	struct mink_faults faults;
	struct mink_port port;
	struct mink_frame frame;
};

static inline void *mink_find(const struct mink_dev *dev, enum mink_type type, u32 id)
{
	const struct mink_table *table = dev->objects.table[type];
	struct mink_obj *obj = id < table->size ? table->slots[id] : NULL;

	return obj && obj->type == type ? obj : NULL;
}

/* Counts and traces a mistake of the guest's. `detail` is the number that locates it. */
void mink_guest_error(struct mink_dev *dev, const char *what, u64 detail);
/* The same for a frame that goes no further. */
void mink_drop(struct mink_dev *dev, const char *why, u64 detail);

bool mink_dma_read(struct mink_dev *dev, u64 addr, void *buf, size_t len);
bool mink_dma_write(struct mink_dev *dev, u64 addr, const void *buf, size_t len);
/* Writes a queue entry so that its last 8 bytes, which hand it over, arrive last. */
bool mink_dma_publish(struct mink_dev *dev, u64 addr, const void *entry, size_t len);

/* uar.c */
void mink_uar_write(struct mink_dev *dev, u32 offset, u64 value, unsigned int size);
void mink_uar_reset(struct mink_dev *dev);

#endif
