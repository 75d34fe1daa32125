/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stores of the core's dma_write_once(). memcpy() will not do, as it may store a byte twice. */
#ifndef MINK_COMMON_STORE_H
#define MINK_COMMON_STORE_H

#include <stdint.h>
#include <string.h>

/* Whatever the word reports, and its lower bytes, must be visible before it. */
#define MINK_STORE_AS(type, to, from)                                   \
	({                                                              \
		type word;                                              \
		memcpy(&word, from, sizeof(word));                      \
		__atomic_store_n((type *)(to), word, __ATOMIC_RELEASE); \
		sizeof(word);                                           \
	})

/* Stores the largest aligned piece that starts at `to`, and returns its size. */
static inline size_t mink_store_piece(void *to, const void *from, size_t len)
{
	if (len >= 8 && (uintptr_t)to % 8 == 0)
		return MINK_STORE_AS(uint64_t, to, from);
	if (len >= 4 && (uintptr_t)to % 4 == 0)
		return MINK_STORE_AS(uint32_t, to, from);
	if (len >= 2 && (uintptr_t)to % 2 == 0)
		return MINK_STORE_AS(uint16_t, to, from);
	return MINK_STORE_AS(uint8_t, to, from);
}

static inline void mink_store_once(uint8_t *to, const uint8_t *from, size_t len)
{
	for (size_t done = 0; done < len;)
		done += mink_store_piece(to + done, from + done, len - done);
}

#endif
