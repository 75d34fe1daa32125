/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* How large a work queue must be to hold what its user asks for. */
#ifndef MINK_IFACE_WQ_SIZE_H
#define MINK_IFACE_WQ_SIZE_H

#include "qp.h"
#include "ring.h"
#include "wqe.h"

enum mink_wqe_budget {
	MINK_LOG_WQE_UNIT = 4,
	MINK_WQE_BLOCK_UNITS = MINK_WQE_BLOCK / MINK_WQE_UNIT,
	MINK_WQE_UMR_UNITS = 12, /* a window bind: the largest WQE without a gather list */
};

struct mink_wq_limits {
	__u32 max_wr;
	__u32 max_srq_wr;
	__u32 max_sge;
	__u32 max_send_units; /* in one WQE */
	__u32 max_send_blocks; /* in one queue */
};

/*
 * The caller fills in what it needs. Each mink_*_fit() function below rounds that up to what the
 * ring really holds and fills in the ring's shape. It returns -1 if the need is beyond the
 * limits.
 */
struct mink_wq_size {
	__u32 max_wr; /* 0 on a QP: there is no such queue */
	__u32 max_sge;
	__u32 max_inline;
	__u8 log_size;
	__u8 log_stride;
};

MINK_INLINE __u32 mink_min(__u32 a, __u32 b)
{
	return a < b ? a : b;
}

MINK_INLINE __u32 mink_max(__u32 a, __u32 b)
{
	return a > b ? a : b;
}

MINK_INLINE unsigned int mink_log_ceil(__u32 n)
{
	return n > 1 ? 32 - __builtin_clz(n - 1) : 0;
}

MINK_INLINE __u32 mink_wqe_blocks(__u32 units)
{
	return (units + MINK_WQE_BLOCK_UNITS - 1) / MINK_WQE_BLOCK_UNITS;
}

MINK_INLINE __u32 mink_wqe_inline_units(__u32 bytes)
{
	return (MINK_WQE_INLINE_HEADER + bytes + MINK_WQE_UNIT - 1) / MINK_WQE_UNIT;
}

MINK_INLINE __u32 mink_wq_bytes(const struct mink_wq_size *size)
{
	return size->max_wr ? 1U << (size->log_size + size->log_stride) : 0;
}

/* The most units that come before a gather list or inline data. */
MINK_INLINE __u32 mink_sq_header_units(enum mink_qp_service service)
{
	if (service == MINK_QP_ST_UD || service == MINK_QP_ST_QP1)
		return 4;
	return service == MINK_QP_ST_XRC ? 3 : 2;
}

/* Sizes a send queue whose WQEs have up to `header` units before their data. */
static inline int mink_sq_fit_after(struct mink_wq_size *size, enum mink_qp_service service,
				    __u32 header, const struct mink_wq_limits *limits)
{
	__u32 units, blocks;

	if (size->max_wr > limits->max_wr || size->max_sge > limits->max_sge ||
	    size->max_inline > limits->max_send_units * MINK_WQE_UNIT)
		return -1;

	units = header + mink_max(size->max_sge, mink_wqe_inline_units(size->max_inline));
	if (service != MINK_QP_ST_UD && service != MINK_QP_ST_QP1)
		units = mink_max(units, MINK_WQE_UMR_UNITS);
	blocks = mink_wqe_blocks(units);
	if (units > limits->max_send_units || size->max_wr * blocks > limits->max_send_blocks)
		return -1;
	if (!size->max_wr)
		return 0;

	units = mink_min(blocks * MINK_WQE_BLOCK_UNITS, limits->max_send_units) - header;
	size->log_stride = MINK_LOG_WQE_BLOCK;
	size->log_size = mink_log_ceil(size->max_wr * blocks);
	size->max_wr = mink_min(mink_ring_size(size->log_size) / blocks, limits->max_wr);
	size->max_sge = mink_min(units, limits->max_sge);
	size->max_inline = units * MINK_WQE_UNIT - MINK_WQE_INLINE_HEADER;
	return 0;
}

static inline int mink_sq_fit(struct mink_wq_size *size, enum mink_qp_service service,
			      const struct mink_wq_limits *limits)
{
	return mink_sq_fit_after(size, service, mink_sq_header_units(service), limits);
}

static inline int mink_rq_fit(struct mink_wq_size *size, const struct mink_wq_limits *limits)
{
	unsigned int log_units = mink_log_ceil(size->max_sge);

	if (size->max_wr > limits->max_wr || size->max_sge > limits->max_sge)
		return -1;
	if (!size->max_wr)
		return 0;

	size->log_stride = log_units + MINK_LOG_WQE_UNIT;
	/*
	 * The receive queue takes at least one block, so that the send queue after it is
	 * aligned.
	 */
	size->log_size = mink_log_ceil(mink_max(size->max_wr, MINK_WQE_BLOCK_UNITS >> log_units));
	size->max_wr = mink_ring_size(size->log_size);
	size->max_sge = mink_min(1U << log_units, limits->max_sge);
	return 0;
}

/* Each WQE of an SRQ starts with a link to the next, and one WQE stays free to end the list. */
static inline int mink_srq_fit(struct mink_wq_size *size, const struct mink_wq_limits *limits)
{
	unsigned int log_units;

	if (!size->max_wr || size->max_wr > limits->max_srq_wr || size->max_sge > limits->max_sge)
		return -1;

	log_units = mink_log_ceil(1 + mink_max(size->max_sge, 1));
	size->log_stride = log_units + MINK_LOG_WQE_UNIT;
	size->log_size = mink_log_ceil(size->max_wr + 1);
	size->max_wr = mink_ring_size(size->log_size) - 1;
	size->max_sge = mink_min((1U << log_units) - 1, limits->max_sge);
	return 0;
}

#endif
