/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the files of the VFIO driver, and minkctl, share. */
#ifndef MINK_VFIO_DEVICE_H
#define MINK_VFIO_DEVICE_H

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include <firmware-iface/bar.h>
#include <firmware-iface/caps.h>
#include <firmware-iface/cmd.h>
#include <firmware-iface/cq_ring.h>

#include "minkvfio.h"

enum mink_vfio_vector {
	MINK_VFIO_PAGE_REQUESTS,
	MINK_VFIO_COMPLETIONS,
	MINK_VFIO_VECTORS,
};

/* Zeroed pages that are contiguous both in the process and in the device's IOVA space. */
struct mink_vfio_dma {
	uint8_t *addr;
	uint64_t iova;
	size_t bytes;
};

struct mink_vfio_eq {
	struct mink_vfio_dma ring;
	uint32_t number;
	uint32_t consumer;
	int eventfd;
	bool live;
};

struct mink_vfio_cq {
	LIST_ENTRY(mink_vfio_cq) link;
	LIST_HEAD(, mink_vfio_qp) qps;
	struct mink_vfio *dev;
	struct mink_vfio_dma ring, record;
	uint8_t log_size;
	uint32_t number;
	uint32_t consumer;
	uint32_t events;
};

struct mink_vfio_wq {
	uint64_t *ids;
	uint32_t posted;
	uint32_t completed;
};

struct mink_vfio_qp {
	LIST_ENTRY(mink_vfio_qp) link;
	struct mink_vfio_cq *cq;
	struct mink_vfio_dma rings, record;
	struct mink_vfio_wq rq, sq;
	uint8_t log_size;
	uint32_t number;
	bool connected;
};

struct mink_vfio_pages {
	struct mink_vfio_dma *chunks;
	uint64_t *spare; /* the IOVAs of pages that are mapped but not given to firmware */
	size_t chunk_count, spare_count, given;
};

struct mink_vfio {
	char pci[16];
	int container, group, fd;
	uint64_t config_offset; /* of PCI configuration space in `fd` */
	uint8_t *bar;
	size_t bar_bytes;
	uint64_t next_iova;

	struct mink_vfio_dma cmdq;
	uint8_t log_slots, log_slot_stride, token;
	bool failed;

	unsigned int stages; /* how many stages of bring-up closing must undo */
	struct mink_vfio_pages pages;
	struct mink_vfio_eq eqs[MINK_VFIO_VECTORS];
	uint8_t caps[MINK_CAP_BYTES];
	uint32_t uar, pd;
	uint8_t key_variant;
	uint16_t udp_port;
	uint8_t mac[6], gid[16];
	LIST_HEAD(, mink_vfio_cq) cqs;
};

/* A full barrier, which orders accesses to the BAR as well as those to memory. */
static inline void mink_vfio_barrier(void)
{
#ifdef __aarch64__
	__asm__ volatile("dsb sy" ::: "memory");
#else
	__sync_synchronize();
#endif
}

static inline uint32_t mink_vfio_read32(struct mink_vfio *dev, size_t offset)
{
	return be32toh(*(volatile uint32_t *)(dev->bar + offset));
}

/* The barrier makes earlier writes to memory visible before the register write announces them. */
static inline void mink_vfio_write32(struct mink_vfio *dev, size_t offset, uint32_t value)
{
	mink_vfio_barrier();
	*(volatile uint32_t *)(dev->bar + offset) = htobe32(value);
}

static inline void mink_vfio_ring(struct mink_vfio *dev, enum mink_uar_reg doorbell, uint64_t value)
{
	mink_vfio_barrier();
	*(volatile uint64_t *)(dev->bar + dev->uar * MINK_PAGE + doorbell) = htobe64(value);
}

/* error.c: mink_vfio_fail() sets errno and the text of mink_vfio_error(), and returns -1. */
int mink_vfio_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Runs a clean-up function, and preserves errno and the text of the error that came before it. */
void mink_vfio_unwind(int (*undo)(struct mink_vfio *dev), struct mink_vfio *dev);
void *mink_vfio_alloc(size_t bytes);

/* pci.c */
int mink_vfio_pci_open(struct mink_vfio *dev);
void mink_vfio_pci_stop_dma(struct mink_vfio *dev);
int mink_vfio_pci_close(struct mink_vfio *dev);

/* memory.c */
int mink_vfio_dma_alloc(struct mink_vfio *dev, struct mink_vfio_dma *dma, size_t bytes);
void mink_vfio_dma_free(struct mink_vfio *dev, struct mink_vfio_dma *dma);

/* cmd.c */
int64_t mink_vfio_milliseconds(void);
int mink_vfio_cmd_start(struct mink_vfio *dev);
int mink_vfio_cmd_stop(struct mink_vfio *dev);
/* Stops the device's DMA, so that its memory may be unmapped. Every later command fails. */
void mink_vfio_mark_failed(struct mink_vfio *dev);
/*
 * These fail unless firmware's status is OK. `id` receives the number of a new object. `out` and
 * `id` may be NULL.
 */
int mink_vfio_exec(struct mink_vfio *dev, enum mink_opcode op, void *in, size_t in_len, void *out,
		   size_t out_len);
int mink_vfio_exec_on(struct mink_vfio *dev, enum mink_opcode op, uint32_t object, uint32_t *id);
/* Runs a command whose input is the `in_len` bytes at `in`, followed by the ring's page list. */
int mink_vfio_exec_ring(struct mink_vfio *dev, enum mink_opcode op, const void *in, size_t in_len,
			const struct mink_vfio_dma *ring, uint32_t *id);

/* pages.c */
int mink_vfio_pages_startup(struct mink_vfio *dev, unsigned int stage);
int mink_vfio_pages_request(struct mink_vfio *dev, int32_t count);
int mink_vfio_pages_reclaim(struct mink_vfio *dev);

/* eq.c */
int mink_vfio_eqs_start(struct mink_vfio *dev);
int mink_vfio_eqs_stop(struct mink_vfio *dev);
/* Waits up to `milliseconds` for interrupts, and handles the events of the EQs that had one. */
int mink_vfio_eqs_poll(struct mink_vfio *dev, int milliseconds);

/* hca.c: reads a page's current capabilities into `caps`, which has MINK_CAP_BYTES. */
int mink_vfio_query_caps(struct mink_vfio *dev, enum mink_cap_page page, uint8_t *caps);

/* port.c */
int mink_vfio_register_access(struct mink_vfio *dev, unsigned int id, bool write, uint8_t *data,
			      size_t bytes);

/* cq.c */
void mink_vfio_cq_purge(struct mink_vfio_cq *cq, uint32_t qpn);

#endif
