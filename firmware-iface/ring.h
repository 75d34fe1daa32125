/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Ring arithmetic.
 *
 * Producers and consumers keep free-running counters. A ring's size is stored
 * as its logarithm, and only mink_ring_mask() turns that into a mask.
 */
#ifndef MINK_IFACE_RING_H
#define MINK_IFACE_RING_H

#include "field.h"

MINK_INLINE __u32 mink_ring_size(unsigned int log_size)
{
	return 1U << log_size;
}

MINK_INLINE __u32 mink_ring_mask(unsigned int log_size)
{
	return mink_ring_size(log_size) - 1;
}

MINK_INLINE __u32 mink_ring_slot(__u32 counter, unsigned int log_size)
{
	return counter & mink_ring_mask(log_size);
}

/* The owner bit that entry number `counter` carries once the device has written it. */
MINK_INLINE __u8 mink_ring_owner(__u32 counter, unsigned int log_size)
{
	return counter >> log_size & 1;
}

/* A ring whose memory is a list of equal fragments. */
struct mink_ring_shape {
	__u8 log_size; /* entries */
	__u8 log_stride; /* bytes in an entry */
	__u8 log_frag; /* bytes in a fragment: at least log_stride */
};

MINK_INLINE __u64 mink_ring_bytes(struct mink_ring_shape shape)
{
	return 1ULL << (shape.log_size + shape.log_stride);
}

/* Where entry number `counter` would start if the ring were contiguous. */
MINK_INLINE __u64 mink_ring_offset(struct mink_ring_shape shape, __u32 counter)
{
	return (__u64)mink_ring_slot(counter, shape.log_size) << shape.log_stride;
}

/* The fragment that holds entry number `counter`. */
MINK_INLINE __u32 mink_ring_frag(struct mink_ring_shape shape, __u32 counter)
{
	return (__u32)(mink_ring_offset(shape, counter) >> shape.log_frag);
}

/* Where in that fragment the entry starts. */
MINK_INLINE __u32 mink_ring_frag_offset(struct mink_ring_shape shape, __u32 counter)
{
	return (__u32)(mink_ring_offset(shape, counter) & ((1ULL << shape.log_frag) - 1));
}

#endif
