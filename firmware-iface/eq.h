/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Event queues. */
#ifndef MINK_IFACE_EQ_H
#define MINK_IFACE_EQ_H

#include "field.h"

enum mink_create_eq_in_layout {
	MINK_CREATE_EQ_IN_CONTEXT = MINK_REGION(0x10),
	MINK_CREATE_EQ_IN_EVENT_MASK = MINK_REGION(0x58), /* 64 bits, one for each event type */
	MINK_CREATE_EQ_IN_PAS = MINK_REGION(0x110),
};

enum mink_query_eq_out_layout {
	MINK_QUERY_EQ_OUT_CONTEXT = MINK_REGION(0x10),
	MINK_QUERY_EQ_OUT_BYTES = 0x110,
};

enum mink_eqc_layout {
	MINK_EQC_PAGE_OFFSET = MINK_FIELD(0x08, 11, 6),
	MINK_EQC_LOG_EQ_SIZE = MINK_FIELD(0x0c, 28, 24),
	MINK_EQC_UAR_PAGE = MINK_FIELD(0x0c, 23, 0),
	MINK_EQC_INTR = MINK_FIELD(0x14, 11, 0), /* MSI-X vector */
	MINK_EQC_LOG_PAGE_SIZE = MINK_FIELD(0x18, 28, 24),
	MINK_EQC_CONSUMER_COUNTER = MINK_FIELD(0x28, 23, 0),
	MINK_EQC_PRODUCER_COUNTER = MINK_FIELD(0x2c, 23, 0),
	MINK_EQC_BYTES = 0x40,
};

enum mink_event {
	MINK_EVENT_COMP = 0x00,
	MINK_EVENT_COMM_EST = 0x02,
	MINK_EVENT_SQ_DRAINED = 0x03,
	MINK_EVENT_CQ_ERROR = 0x04,
	MINK_EVENT_WQ_CATAS_ERROR = 0x05,
	MINK_EVENT_PORT_CHANGE = 0x09,
	MINK_EVENT_CMD = 0x0a,
	MINK_EVENT_PAGE_REQUEST = 0x0b,
	MINK_EVENT_PAGE_FAULT = 0x0c,
	MINK_EVENT_NIC_VPORT_CHANGE = 0x0d,
	MINK_EVENT_WQ_INVAL_REQ_ERROR = 0x10,
	MINK_EVENT_WQ_ACCESS_ERROR = 0x11,
	MINK_EVENT_SRQ_CATAS_ERROR = 0x12,
	MINK_EVENT_SRQ_LAST_WQE = 0x13,
	MINK_EVENT_SRQ_RQ_LIMIT = 0x14,
	MINK_EVENT_DCT_DRAINED = 0x1c,
	MINK_EVENT_DCT_KEY_VIOLATION = 0x1d,
};

enum mink_port_change {
	MINK_PORT_CHANGE_DOWN = 1,
	MINK_PORT_CHANGE_ACTIVE = 4,
};

enum mink_event_queue_type {
	MINK_QUEUE_TYPE_QP = 0,
	MINK_QUEUE_TYPE_RQ = 1,
	MINK_QUEUE_TYPE_SQ = 2,
};

enum mink_cq_error {
	MINK_CQ_ERROR_OVERRUN = 1,
	MINK_CQ_ERROR_ACCESS = 2,
};

/* An EQE. Software sets the owner bit of every entry in a new EQ to 1. */
struct mink_eqe {
	__u8 reserved0;
	__u8 type;
	__u8 reserved1;
	__u8 sub_type;
	__u8 reserved2[28];
	union {
		struct {
			__u8 reserved[20];
			__u8 type;
			__u8 reserved1[3];
			__be32 number; /* of the CQ, QP, SRQ or DCT */
		} queue;
		struct {
			__be32 cqn;
			__u8 reserved[7];
			__u8 syndrome;
		} cq_error;
		struct {
			__u8 reserved[8];
			__u8 number; /* in the high four bits */
		} port;
		struct {
			__be32 slots;
		} cmd;
		struct {
			__be16 reserved;
			__be16 function;
			__be32 count; /* signed: below 0, pages to take back */
		} pages;
		struct {
			__be16 reserved;
			__be16 number;
		} vport;
		struct {
			__be32 bytes_done; /* of the WQE's data, which need no pages any more */
			__be16 reserved0;
			__be16 index;
			__be16 reserved1;
			__be16 packet_length;
			__be32 token;
			__u8 reserved2[8];
			__be32 type_queue; /* type << 24 | the number of the QP or SRQ */
		} wqe_fault;
		struct __attribute__((packed)) {
			__be32 bytes_done; /* of the range */
			__be32 rkey;
			__be16 reserved;
			__be16 packet_length;
			__be32 length; /* 0 if the device knows only that of the packet */
			__be64 addr;
			__be32 type_token; /* type << 24 | token */
		} rdma_fault;
	};
	__u8 reserved3[3];
	__u8 owner;
};
MINK_ASSERT_SIZE(struct mink_eqe, 64);

#endif
