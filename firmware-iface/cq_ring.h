/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A CQ's memory, as its consumer sees it.
 *
 * No function here has a memory barrier. After the caller has learnt that entries are ready, and
 * before it reads any of them, it must order its reads against the device's writes.
 */
#ifndef MINK_IFACE_CQ_RING_H
#define MINK_IFACE_CQ_RING_H

#include "cq.h"

enum mink_cqe_size {
	MINK_LOG_CQE_64 = 6,
	MINK_LOG_CQE_128 = 7,
};

/* Queue numbers and user indices have 24 bits. */
#define MINK_NUMBER_MASK 0xffffffU

MINK_INLINE enum mink_cqe_opcode mink_cqe_opcode(const struct mink_cqe *cqe)
{
	return (enum mink_cqe_opcode)(cqe->op_own >> 4);
}

MINK_INLINE int mink_cqe_is_send(enum mink_cqe_opcode opcode)
{
	return opcode == MINK_CQE_REQ || opcode == MINK_CQE_REQ_ERR;
}

MINK_INLINE __u32 mink_cqe_qpn(const struct mink_cqe *cqe)
{
	return __be32_to_cpu(cqe->opcode_qpn) & MINK_NUMBER_MASK;
}

MINK_INLINE __u32 mink_cqe_user_index(const struct mink_cqe *cqe)
{
	return __be32_to_cpu(cqe->srqn_uidx) & MINK_NUMBER_MASK;
}

/*
 * On a strict device, pollers fill the fields of a work completion that verbs leaves undefined
 * with this, or with as much of it as fits. As flags, it claims a GRH, an immediate and a key.
 */
#define MINK_POISON 0xdeadbeefU

/* No verbs opcode is either of these, and the bit that marks a receive is wrong in each. */
MINK_INLINE int mink_poisoned_opcode(int is_receive)
{
	return is_receive ? 0x7f : 0xff;
}

struct mink_cq_ring {
	void *const *frags;
	struct mink_ring_shape shape;
};

/* One slot always stays free, for the CQE that marks a resize. */
MINK_INLINE unsigned int mink_cq_log_size(__u32 entries)
{
	return 32 - __builtin_clz(entries | 1);
}

MINK_INLINE void *mink_cq_slot(const struct mink_cq_ring *ring, __u32 counter)
{
	return (__u8 *)ring->frags[mink_ring_frag(ring->shape, counter)] +
	       mink_ring_frag_offset(ring->shape, counter);
}

MINK_INLINE struct mink_cqe *mink_cq_entry(const struct mink_cq_ring *ring, __u32 counter)
{
	void *end = (__u8 *)mink_cq_slot(ring, counter) + (1U << ring->shape.log_stride);

	return (struct mink_cqe *)end - 1;
}

MINK_INLINE int mink_cq_entry_is_ready(const struct mink_cqe *cqe, __u32 counter,
				       unsigned int log_size)
{
	return mink_cqe_is_ready(*(const volatile __u8 *)&cqe->op_own, counter, log_size);
}

/* Prepares a ring for the device. */
static inline void mink_cq_ring_init(const struct mink_cq_ring *ring)
{
	for (__u32 i = 0; i < mink_ring_size(ring->shape.log_size); i++)
		mink_cq_entry(ring, i)->op_own = MINK_CQE_INVALID << 4;
}

/* How many entries are ready, from number `consumer` on. */
static inline __u32 mink_cq_pending(const struct mink_cq_ring *ring, __u32 consumer)
{
	unsigned int log_size = ring->shape.log_size;
	__u32 count = 0;

	while (count < mink_ring_size(log_size) &&
	       mink_cq_entry_is_ready(mink_cq_entry(ring, consumer + count), consumer + count,
				      log_size))
		count++;
	return count;
}

/* Makes entry `from` of `src` entry `to` of `dst`, with the owner bit of its new place. */
static inline void mink_cq_move(const struct mink_cq_ring *dst, __u32 to,
				const struct mink_cq_ring *src, __u32 from)
{
	struct mink_cqe *cqe = mink_cq_entry(dst, to);

	__builtin_memcpy(mink_cq_slot(dst, to), mink_cq_slot(src, from),
			 1U << dst->shape.log_stride);
	cqe->op_own = (cqe->op_own & ~MINK_CQE_OWNER) | mink_ring_owner(to, dst->shape.log_size);
}

/*
 * Removes those of the `pending` entries that `unwanted` picks. The others move towards the
 * producer to close the gaps, so this returns the new consumer counter.
 */
static inline __u32 mink_cq_purge(const struct mink_cq_ring *ring, __u32 consumer, __u32 pending,
				  int (*unwanted)(const struct mink_cqe *cqe, void *arg), void *arg)
{
	__u32 removed = 0;

	while (pending--) {
		__u32 counter = consumer + pending;

		if (unwanted(mink_cq_entry(ring, counter), arg))
			removed++;
		else if (removed)
			mink_cq_move(ring, counter + removed, ring, counter);
	}
	return consumer + removed;
}

#endif
