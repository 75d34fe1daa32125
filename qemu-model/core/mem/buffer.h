/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest memory that holds a queue, as a list of pages of one size. */
#ifndef MINK_CORE_MEM_BUFFER_H
#define MINK_CORE_MEM_BUFFER_H

#include "core/base/command.h"
#include "core/base/function.h"

struct mink_buffer {
	u64 *pages;
	u32 count;
	u8 log_page;
	u64 start; /* the offset of the queue in the first page */
};

/* A buffer as a command describes it. */
struct mink_buffer_spec {
	const u8 *pas; /* the page addresses, in the command's input */
	u64 bytes;
	u8 log_page_size; /* in units of 4 KiB */
	u8 page_offset; /* in 64ths of a page */
};

extern const struct mink_saved_field mink_buffer_fields[];

int mink_buffer_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
		     struct mink_buffer_spec spec);
void mink_buffer_release(struct mink_function *fn, struct mink_buffer *buffer);
bool mink_buffer_holds(const struct mink_buffer *buffer, u64 bytes);
bool mink_buffer_read(struct mink_function *fn, const struct mink_buffer *buffer, u64 offset,
		      void *to, u32 len);

/* Returns the bus address of an offset. The 64 bytes at an aligned one never cross a page. */
static inline u64 mink_buffer_addr(const struct mink_buffer *buffer, u64 offset)
{
	offset += buffer->start;
	return buffer->pages[offset >> buffer->log_page] +
	       (offset & ((1ULL << buffer->log_page) - 1));
}

#endif
