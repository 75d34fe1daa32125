/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Short names that the whole core uses. */
#ifndef MINK_CORE_BASE_BASE_H
#define MINK_CORE_BASE_BASE_H

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "core/mink.h"
#include "firmware-iface/bar.h"
#include "firmware-iface/ring.h"

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;

#define BIT(n) (1U << (n))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d) - 1) / (d))
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

/* Marks a large local on the data path, which a hardened build would zero at every call. */
#define MINK_UNINITIALIZED __attribute__((uninitialized))
/* Marks a function that only failures call, so that the compiler moves them off the data path. */
#define MINK_COLD __attribute__((cold))

#define MINK_USEC 1000ULL
#define MINK_MSEC 1000000ULL

static inline u64 mink_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 mink_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

/* Whether the `size` bytes from `start` on include the `len` bytes at `addr`. */
static inline bool mink_range_holds(u64 start, u64 size, u64 addr, u64 len)
{
	return addr >= start && addr - start <= size && len <= size - (addr - start);
}

/* Returns a random number that depends on both arguments, and on nothing else. */
static inline u64 mink_mix(u64 state, u64 more)
{
	state = (state ^ more) + 0x9e3779b97f4a7c15;
	state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
	state = (state ^ state >> 27) * 0x94d049bb133111eb;
	return state ^ state >> 31;
}

static inline u16 mink_load16(const u8 *p)
{
	return p[0] << 8 | p[1];
}

static inline void mink_store16(u8 *p, u16 value)
{
	p[0] = value >> 8;
	p[1] = value;
}

static inline void mink_copy_field(void *to, const void *from, unsigned int field)
{
	mink_set(to, field, mink_get(from, field));
}

static inline bool mink_is_zero(const u8 *bytes, size_t len)
{
	return !len || (!bytes[0] && !memcmp(bytes, bytes + 1, len - 1));
}

#endif
