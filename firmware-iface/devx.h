/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * DEVX: commands that a process writes itself.
 *
 * The driver puts the number of the process's user context (uid) in each, and passes the rest on
 * unread. So the device must keep a context to its own objects. A process cannot know bus
 * addresses. It registers memory as a UMEM, and places queues, doorbell records and keys there. The
 * driver sets the *_UMEM_VALID bits of its commands, and a dbr_addr is then an offset in its UMEM.
 */
#ifndef MINK_IFACE_DEVX_H
#define MINK_IFACE_DEVX_H

#include "field.h"

/* CREATE_UCTX returns the uid as its object, and DESTROY_UCTX takes it as that. */
enum mink_create_uctx_in_layout {
	MINK_CREATE_UCTX_IN_RIGHTS = MINK_FIELD(0x10, 31, 0),
	MINK_CREATE_UCTX_IN_BYTES = 0x40,
};

enum mink_uctx_rights {
	MINK_UCTX_CAP_RAW_TX = 1 << 0, /* it may send Ethernet frames of its own making */
};

/* A UMEM is a list of pages with a number. */
enum mink_create_umem_in_layout {
	MINK_CREATE_UMEM_IN_UMEM = MINK_REGION(0x10),
};

enum mink_umem_layout {
	MINK_UMEM_LOG_PAGE_SIZE = MINK_FIELD(0x10, 4, 0),
	MINK_UMEM_PAGE_OFFSET = MINK_FIELD(0x14, 31, 0), /* of its first byte, in bytes */
	MINK_UMEM_NUM_OF_MTT = MINK_FIELD64(0x18),
	MINK_UMEM_MTT = MINK_REGION(0x20),
};

/* Where in a UMEM a ring lies. The commands for CQs, QPs and XRC SRQs each have this once. */
enum mink_ring_umem_layout {
	MINK_RING_UMEM_OFFSET = MINK_FIELD64(0x00),
	MINK_RING_UMEM_ID = MINK_FIELD(0x08, 31, 0),
	MINK_RING_UMEM_VALID = MINK_FIELD(0x0c, 31, 31),
};

/* Newer kinds of object share their commands. The capabilities have a bit for each kind. */
enum mink_general_obj_in_layout {
	MINK_GENERAL_OBJ_IN_OBJ_TYPE = MINK_FIELD(0x04, 15, 0),
	MINK_GENERAL_OBJ_IN_LOG_OBJ_RANGE = MINK_FIELD(0x0c, 28, 24), /* to make several at once */
};

enum mink_general_obj_type {
	MINK_GENERAL_RESERVED_QPN = 0x2c, /* a number that no QP gets, for rdma_cm to name */
};

#endif
