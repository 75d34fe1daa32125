/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the buffers should hold. A test notes each transfer that it means to
 * happen, and the whole buffer is then compared: every other byte is a guard.
 */
#ifndef MINK_TEST_MEMORY_H
#define MINK_TEST_MEMORY_H

#include "pair.h"

/* Zeroed pages, for munmap(). */
void *mink_map(size_t size);

/*
 * A range of `size` bytes in which the same `period` bytes of memory appear again and again, so
 * that a small guest can register a huge region. `memfd_flags` may be MFD_HUGETLB.
 */
void *mink_map_repeated(size_t size, size_t period, unsigned int memfd_flags);

/* Gives part of the buffer new contents. */
void mink_scramble(struct mink_end *end, size_t offset, size_t size, uint64_t *random);
/* Stores a word in the buffer. */
void mink_store(struct mink_end *end, size_t offset, uint64_t value);

/* Notes that bytes of the peer's buffer arrive in this end's. */
void mink_note_copy(struct mink_end *end, size_t offset, size_t peer_offset, size_t size);
void mink_note_word(struct mink_end *end, size_t offset, uint64_t value);
/* Notes that whatever these bytes hold now is right. */
void mink_note_unspecified(struct mink_end *end, size_t offset, size_t size);
uint64_t mink_expected_word(const struct mink_end *end, size_t offset);

void mink_compare(const char *what, const void *seen, const void *expected, size_t size);
/* Compares the start of one buffer. */
void mink_check_buffer(const struct mink_end *end, size_t size);
/* Waits for all members, then compares both buffers whole. */
void mink_check_memory(const struct mink_pair *pair);

#endif
