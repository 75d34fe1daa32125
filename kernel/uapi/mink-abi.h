/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * What mink.ko and libmink exchange, on top of the uverbs commands.
 *
 * Structures grow only at their end. The kernel refuses a request with
 * EOPNOTSUPP if comp_mask, a reserved field or any byte that it does not know is
 * not zero. It fills with zeros whatever part of a response it does not know.
 *
 * Rings start on a 4 KiB boundary and doorbell records on an 8-byte one. Both
 * stay pinned until their object is destroyed.
 */
#ifndef MINK_ABI_H
#define MINK_ABI_H

#include <linux/types.h>
#include <rdma/ib_user_ioctl_cmds.h>

/* libmlx5 claims any device with a ConnectX PCI id and ABI version 1, so ours must differ. */
#define MINK_UVERBS_ABI_VERSION 2

/* enum rdma_driver_id has no value for mink. This one is far from any that it will reach. */
#define MINK_DRIVER_ID 0x6d696e6b

enum mink_uapi_feature {
	MINK_UAPI_FEATURE_ATOMIC = 1 << 0,
	MINK_UAPI_FEATURE_FLUSH = 1 << 1,
	MINK_UAPI_FEATURE_ATOMIC_WRITE = 1 << 2,
	MINK_UAPI_FEATURE_STRICT = 1 << 3, /* the device was in strict mode at this query */
	MINK_UAPI_FEATURE_SCATTER_TO_CQE = 1 << 4, /* MINK_UAPI_QP_SCATTER_TO_CQE */
};

struct mink_uapi_context {
	__aligned_u64 features;
	__aligned_u64 uar_offset; /* for mmap(): one page of doorbells */
	__u32 max_cqe;
	__u32 max_wr;
	__u32 max_srq_wr;
	__u32 max_sge;
	__u32 max_send_units; /* 16-byte units in one send WQE */
	__u32 max_send_blocks; /* 64-byte blocks in one send queue */
};

/* A CQ's doorbell record, on a 16-byte boundary. */
struct mink_uapi_cq_record {
	__u8 for_device[8];
	__u32 abandoned; /* the kernel sets it when the device has failed or gone */
	__u32 reserved;
};

/* The ring's number of entries is the smallest power of two greater than the CQ's size. */
struct mink_uapi_create_cq {
	__aligned_u64 ring;
	__aligned_u64 record;
	__u32 comp_mask;
	__u8 log_stride;
	__u8 reserved[3];
};

struct mink_uapi_create_cq_resp {
	__u32 cqn;
	__u32 reserved;
};

struct mink_uapi_resize_cq {
	__aligned_u64 ring;
	__u32 comp_mask;
	__u32 reserved;
};

enum mink_uapi_qp_flags {
	/* The device may put small payloads in CQEs, and the poller copies them to their buffers. */
	MINK_UAPI_QP_SCATTER_TO_CQE = 1 << 0,
};

/*
 * A QP has a send or receive queue if its capabilities allow work requests on that queue. An XRC
 * target QP has neither.
 */
struct mink_uapi_create_qp {
	__aligned_u64 ring; /* the receive queue, then the send queue */
	__aligned_u64 record;
	__u32 comp_mask;
	__u32 user_index; /* 24 bits that come back in each CQE */
	__u8 log_sq_size;
	__u8 log_rq_size;
	__u8 log_rq_stride;
	__u8 flags; /* enum mink_uapi_qp_flags */
	__u8 reserved[4];
};

struct mink_uapi_create_srq {
	__aligned_u64 ring;
	__aligned_u64 record;
	__u32 comp_mask;
	__u32 user_index; /* XRC only: other SRQs complete with their QP's user index */
	__u8 log_size;
	__u8 log_stride;
	__u8 reserved[6];
};

struct mink_uapi_create_ah_resp {
	__u8 av[48]; /* a struct mink_wqe_av, without the destination QP and Q_Key */
};

struct mink_uapi_dm {
	__aligned_u64 mmap_offset;
	__aligned_u64 length;
	__u32 start; /* of the memory in the mapping's first page */
	__u32 reserved;
};

enum mink_uapi_operation {
	MINK_UAPI_OP_SEND = 1 << 0,
	MINK_UAPI_OP_WRITE = 1 << 1,
	MINK_UAPI_OP_READ = 1 << 2,
	MINK_UAPI_OP_ATOMIC = 1 << 3,
};

enum mink_uapi_semantics_flags {
	MINK_UAPI_IMM_CONSUMES_RECV = 1 << 0,
};

/* minkdv_query_qp_semantics(3) describes each field. */
struct mink_uapi_qp_semantics {
	__u32 flags;
	__u32 operations;
	__u32 send_after;
	__u32 write_after;
	__u32 read_after;
	__u32 atomic_after;
	__u32 data_in_order;
	__u32 max_raw_size;
	__u32 max_war_size;
	__u32 max_waw_size;
	__u32 max_payload;
	__u32 max_packet;
	__u32 imm_size;
	__u32 reserved;
};

enum mink_uapi_query_context_attrs {
	MINK_ATTR_QUERY_CONTEXT_RESP = 1U << UVERBS_ID_NS_SHIFT, /* struct mink_uapi_context */
};

/* Methods of UVERBS_OBJECT_DEVICE. */
enum mink_uapi_device_methods {
	MINK_METHOD_READ_CLOCK = 1U << UVERBS_ID_NS_SHIFT,
	MINK_METHOD_QUERY_QP_SEMANTICS,
};

enum mink_uapi_read_clock_attrs {
	MINK_ATTR_READ_CLOCK_CYCLES = 1U << UVERBS_ID_NS_SHIFT, /* __u64, as in CQE timestamps */
};

enum mink_uapi_qp_semantics_attrs {
	MINK_ATTR_QP_SEMANTICS_TYPE = 1U << UVERBS_ID_NS_SHIFT, /* enum ib_uverbs_qp_type */
	MINK_ATTR_QP_SEMANTICS_RESP, /* struct mink_uapi_qp_semantics */
};

/* Methods of UVERBS_OBJECT_DM. */
enum mink_uapi_dm_methods {
	MINK_METHOD_QUERY_DM = 1U << UVERBS_ID_NS_SHIFT,
};

enum mink_uapi_query_dm_attrs {
	MINK_ATTR_QUERY_DM_HANDLE = 1U << UVERBS_ID_NS_SHIFT,
	MINK_ATTR_QUERY_DM_RESP, /* struct mink_uapi_dm */
};

#endif
