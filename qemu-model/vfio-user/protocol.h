/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The messages of vfio-user, which QEMU's docs/interop/vfio-user.rst specifies. They are in the
 * host's byte order. Most bodies are the structures of <linux/vfio.h>.
 */
#ifndef MINK_VFIO_USER_PROTOCOL_H
#define MINK_VFIO_USER_PROTOCOL_H

#include <linux/vfio.h>
#include <stdint.h>

enum user_command {
	USER_VERSION = 1,
	USER_DMA_MAP = 2,
	USER_DMA_UNMAP = 3,
	USER_GET_INFO = 4,
	USER_GET_REGION_INFO = 5,
	USER_GET_IRQ_INFO = 7,
	USER_SET_IRQS = 8,
	USER_REGION_READ = 9,
	USER_REGION_WRITE = 10,
	USER_RESET = 13,
	USER_REGION_WRITE_MULTI = 15,
};

enum user_flag {
	USER_TYPE_MASK = 0xf,
	USER_REPLY = 1,
	USER_NO_REPLY = 1 << 4,
	USER_ERROR = 1 << 5,
};

/* Our own limits, which the reply to USER_VERSION announces. */
#define USER_MAX_FDS 16
#define USER_MAX_DATA 8192
#define USER_MAX_MAPS 65535

struct user_header {
	uint16_t id;
	uint16_t command;
	uint32_t size; /* with this header */
	uint32_t flags;
	uint32_t error;
};

struct user_version {
	uint16_t major;
	uint16_t minor;
	char capabilities[];
};

struct user_dma_map {
	uint32_t argsz;
	uint32_t flags;
	uint64_t offset; /* in the file that comes with the message */
	uint64_t iova;
	uint64_t size;
};

struct user_device_info {
	uint32_t argsz;
	uint32_t flags;
	uint32_t num_regions;
	uint32_t num_irqs;
};

struct user_access {
	uint64_t offset;
	uint32_t region;
	uint32_t count;
};

struct user_small_write {
	struct user_access access;
	uint8_t data[8];
};

/* What follows a header. */
union user_body {
	struct user_version version;
	struct user_dma_map map;
	struct vfio_iommu_type1_dma_unmap unmap;
	struct user_device_info info;
	struct vfio_region_info region;
	struct vfio_irq_info irq;
	struct vfio_irq_set irqs;
	struct {
		struct user_access access;
		uint8_t data[USER_MAX_DATA];
	};
	struct {
		uint64_t count;
		struct user_small_write writes[USER_MAX_DATA / sizeof(struct user_small_write)];
	} multi;
};

#endif
