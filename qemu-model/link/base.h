/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short names for the link's code, which is built both inside and outside QEMU. */
#ifndef MINK_LINK_BASE_H
#define MINK_LINK_BASE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#define MINK_LINK_MAX_PORTS 32
#define MAC_BYTES 6
/* A frame of this size is worth more to copy than to announce. */
#define LARGE_FRAME 1024

/*
 * A pause is asked for from inside the NIC's own call to send a frame. It ends when the peer
 * has taken some frames, or when it has stood still for so long that the link gives up on it.
 */
typedef void MinkLinkFlowHandler(void *opaque, unsigned int peer, bool paused);

#define link_load(at) __atomic_load_n(at, __ATOMIC_RELAXED)
#define link_load_acquire(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define link_store(at, value) __atomic_store_n(at, value, __ATOMIC_RELAXED)
#define link_store_release(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define link_swap(at, value) __atomic_exchange_n(at, value, __ATOMIC_SEQ_CST)
#define link_barrier() __atomic_thread_fence(__ATOMIC_SEQ_CST)

static inline int64_t link_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline void link_relax(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
}

/* Copies the first `size` bytes of a frame, which has at least that many. */
static inline void link_gather(uint8_t *to, const struct iovec *iov, size_t size)
{
	for (size_t part; size; iov++, to += part, size -= part) {
		part = MIN(size, iov->iov_len);
		memcpy(to, iov->iov_base, part);
	}
}

#endif
