/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The expected contents of the buffers. A test notes each transfer that should happen, and then the
 * whole buffer is compared, so a stray write to any other byte is caught.
 */
#ifndef MINK_TEST_MEMORY_H
#define MINK_TEST_MEMORY_H

#include "pair.h"

/* Maps zeroed pages, which the caller may free with munmap(). */
void *mink_map(size_t size);

/*
 * A range of `size` bytes in which the same `period` bytes of memory appear again and again, so
 * that a small guest can register a huge region. `memfd_flags` may be MFD_HUGETLB.
 */
void *mink_map_repeated(size_t size, size_t period, unsigned int memfd_flags);

/* Gives part of the buffer new contents. */
void mink_scramble(struct mink_end *end, size_t offset, size_t size, uint64_t *random);
/* Gives both buffers new contents, so that a transfer which is repeated shows again. */
void mink_refresh(struct mink_pair *pair);
/* Stores a word in the buffer. */
void mink_store(struct mink_end *end, size_t offset, uint64_t value);

/* Notes that bytes of the peer's buffer arrive in this end's. */
void mink_note_copy(struct mink_end *end, size_t offset, size_t peer_offset, size_t size);
void mink_note_word(struct mink_end *end, size_t offset, uint64_t value);
/* Accepts the present contents of these bytes, where the specification leaves them undefined. */
void mink_note_unspecified(struct mink_end *end, size_t offset, size_t size);
uint64_t mink_expected_word(const struct mink_end *end, size_t offset);

void mink_compare(const char *what, const void *seen, const void *expected, size_t size);
/* Compares the start of one buffer. */
void mink_check_buffer(const struct mink_end *end, size_t size);
/* Waits for all members, then compares both buffers whole. */
void mink_check_memory(const struct mink_pair *pair);

#endif
