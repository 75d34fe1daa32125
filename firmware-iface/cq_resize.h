/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Software's half of a CQ resize.
 *
 * MODIFY_CQ makes the device write a resize CQE to the old ring, as entry n, and
 * carry on with entry n + 1 in the new one. Unpolled entries move up by one as
 * they are copied, so that they end just before n + 1 and the marker is gone.
 */
#ifndef MINK_IFACE_CQ_RESIZE_H
#define MINK_IFACE_CQ_RESIZE_H

#include "cq_ring.h"

/*
 * `pending` is mink_cq_pending() of the old ring once MODIFY_CQ has succeeded.
 * Returns 0 and advances `consumer` past the marker. Returns -1, having changed
 * nothing, if the device left no marker or more entries than the new ring holds.
 */
static inline int mink_cq_resize_copy(const struct mink_cq_ring *new_ring,
				      const struct mink_cq_ring *old_ring, __u32 *consumer,
				      __u32 pending)
{
	__u32 first = *consumer;
	__u32 count = pending - 1;

	if (!pending || count > mink_ring_size(new_ring->shape.log_size) ||
	    mink_cqe_opcode(mink_cq_entry(old_ring, first + count)) != MINK_CQE_RESIZE_CQ)
		return -1;

	for (__u32 i = 0; i < count; i++)
		mink_cq_move(new_ring, first + i + 1, old_ring, first + i);
	*consumer = first + 1;
	return 0;
}

#endif
