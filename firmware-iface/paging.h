/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * On-demand paging.
 *
 * A page is absent while its MTT entry lacks the flag that an access needs. The device then raises
 * a page fault event (see eq.h). The driver loads the entries with a UMR, and answers with
 * PAGE_FAULT_RESUME. Once a UMR that clears entries has completed, the device leaves those pages
 * alone.
 */
#ifndef MINK_IFACE_PAGING_H
#define MINK_IFACE_PAGING_H

#include "field.h"

/* The capability page has a word of these for each transport. */
enum mink_odp_has_layout {
	MINK_ODP_HAS_SEND = MINK_FIELD(0x00, 31, 31),
	MINK_ODP_HAS_RECEIVE = MINK_FIELD(0x00, 30, 30),
	MINK_ODP_HAS_WRITE = MINK_FIELD(0x00, 29, 29),
	MINK_ODP_HAS_READ = MINK_FIELD(0x00, 28, 28),
	MINK_ODP_HAS_ATOMIC = MINK_FIELD(0x00, 27, 27),
	MINK_ODP_HAS_SRQ_RECEIVE = MINK_FIELD(0x00, 26, 26),
};

/* A driver turns on XRC's bits, and those for SRQs, by writing them back with SET_HCA_CAP. */
enum mink_odp_cap_layout {
	MINK_ODP_CAP_RC = MINK_REGION(0x10),
	MINK_ODP_CAP_UD = MINK_REGION(0x18),
	MINK_ODP_CAP_XRC = MINK_REGION(0x1c),
	MINK_ODP_CAP_DC = MINK_REGION(0x20),
};

/* The event's sub_type. */
enum mink_page_fault_kind {
	MINK_PAGE_FAULT_OF_WQE = 0, /* the driver reads the WQE, and maps its data segments */
	MINK_PAGE_FAULT_OF_RDMA = 1, /* the event names the key and the range */
};

/* The type of a fault, which the driver repeats in PAGE_FAULT_RESUME. */
enum mink_page_fault_type {
	MINK_PAGE_FAULT_SRQ = 0, /* the queue's number is an SRQ's */
	MINK_PAGE_FAULT_SEND = 1, /* of a SEND or a WRITE */
	MINK_PAGE_FAULT_RECEIVE = 2,
	MINK_PAGE_FAULT_RESULT = 3, /* of a READ or an atomic */
	MINK_PAGE_FAULT_REMOTE_READ = 4,
	MINK_PAGE_FAULT_REMOTE_WRITE = 6, /* or an atomic */
};

enum mink_page_fault_resume_in_layout {
	MINK_PAGE_FAULT_RESUME_IN_INFO = MINK_REGION(0x08),
};

enum mink_resume_layout {
	MINK_RESUME_ERROR = MINK_FIELD(0x00, 31, 31), /* the access is to fail */
	MINK_RESUME_TYPE = MINK_FIELD(0x00, 26, 24),
	MINK_RESUME_QUEUE = MINK_FIELD(0x00, 23, 0), /* for an RDMA fault, its token again */
	MINK_RESUME_TOKEN = MINK_FIELD(0x04, 23, 0),
};

#endif
