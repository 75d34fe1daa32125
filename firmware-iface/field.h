/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Named bit fields in big-endian buffers.
 *
 * Commands, contexts and registers are arrays of big-endian 32-bit words. A
 * field is one integer constant that holds its position and width, so that
 * mink_get() and mink_set() fold to a load, a swap and a mask.
 */
#ifndef MINK_IFACE_FIELD_H
#define MINK_IFACE_FIELD_H

#include <asm/byteorder.h>
#include <linux/types.h>

/* Bits hi to lo of the word at byte offset `at`. */
#define MINK_FIELD(at, hi, lo) (((at) * 8 + 31 - (hi)) << 8 | ((hi) - (lo) + 1))
/* A field of two words, of which the high one comes first. */
#define MINK_FIELD64(at) ((at) * 8 << 8 | 64)
/* The start of a string of bytes or of a nested layout, which mink_at() points to. */
#define MINK_REGION(at) ((at) * 8 << 8)

#define MINK_FIELD_BIT(field) ((field) >> 8)
#define MINK_FIELD_WIDTH(field) ((field) & 0xff)
/* Byte offset of a region, or of the word that holds a field. */
#define MINK_OFFSET(field) (MINK_FIELD_BIT(field) / 32 * 4)

/* Keeps the qualifiers of `buf`, which points to void or to bytes. */
#define mink_at(buf, field) ((buf) + MINK_OFFSET(field))

#define MINK_INLINE static inline __attribute__((__always_inline__))
#define MINK_ASSERT_SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type)

MINK_INLINE __u32 mink_load32(const void *p)
{
	__be32 word;

	__builtin_memcpy(&word, p, sizeof(word));
	return __be32_to_cpu(word);
}

MINK_INLINE __u64 mink_load64(const void *p)
{
	__be64 word;

	__builtin_memcpy(&word, p, sizeof(word));
	return __be64_to_cpu(word);
}

MINK_INLINE void mink_store32(void *p, __u32 value)
{
	__be32 word = __cpu_to_be32(value);

	__builtin_memcpy(p, &word, sizeof(word));
}

MINK_INLINE void mink_store64(void *p, __u64 value)
{
	__be64 word = __cpu_to_be64(value);

	__builtin_memcpy(p, &word, sizeof(word));
}

MINK_INLINE unsigned int mink_field_shift(unsigned int field)
{
	return 32 - MINK_FIELD_BIT(field) % 32 - MINK_FIELD_WIDTH(field);
}

MINK_INLINE __u32 mink_field_max(unsigned int field)
{
	return (__u32)((1ULL << MINK_FIELD_WIDTH(field)) - 1);
}

MINK_INLINE __u64 mink_get(const void *buf, unsigned int field)
{
	const __u8 *word = (const __u8 *)buf + MINK_OFFSET(field);

	if (MINK_FIELD_WIDTH(field) == 64)
		return mink_load64(word);
	return mink_load32(word) >> mink_field_shift(field) & mink_field_max(field);
}

/* Bits of `value` that do not fit the field are dropped. */
MINK_INLINE void mink_set(void *buf, unsigned int field, __u64 value)
{
	__u8 *word = (__u8 *)buf + MINK_OFFSET(field);
	__u32 mask;

	if (MINK_FIELD_WIDTH(field) == 64) {
		mink_store64(word, value);
		return;
	}
	mask = mink_field_max(field) << mink_field_shift(field);
	mink_store32(word, (mink_load32(word) & ~mask) |
				   ((__u32)value << mink_field_shift(field) & mask));
}

#endif
