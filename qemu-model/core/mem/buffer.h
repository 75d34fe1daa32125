/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest memory that holds a queue, as a list of pages of one size. */
#ifndef MINK_CORE_MEM_BUFFER_H
#define MINK_CORE_MEM_BUFFER_H

#include "core/base/command.h"
#include "core/base/function.h"
#include "firmware-iface/devx.h"

struct mink_buffer {
	u64 *pages;
	u32 count;
	u8 log_page;
	u64 start; /* the offset of the queue in the first page */
	/* The UMEMs that hold the queue and its doorbell record, if they are in any. */
	struct mink_umem *umem, *dbr_umem;
};

struct mink_umem {
	struct mink_obj obj;
	struct mink_buffer buffer;
	bool writable;
};

/* A place in a UMEM, as a command names it. */
struct mink_umem_place {
	bool valid;
	u32 id;
	u64 offset;
};

/* A buffer as a command describes it. */
struct mink_buffer_spec {
	const u8 *pas; /* the page addresses, in the command's input */
	u64 bytes;
	u8 log_page_size; /* in units of 4 KiB */
	u8 page_offset; /* in 64ths of a page */
	struct mink_umem_place umem; /* if this is valid, it replaces the pages */
	bool written; /* by the device */
};

/* What a queue, a doorbell record or a key needs of a UMEM. */
struct mink_umem_range {
	u32 id;
	u64 offset, bytes;
	u32 alignment;
	bool written;
};

/* umem.c */
extern const struct mink_class mink_umem_class;
mink_handler mink_create_umem;
/* Returns a firmware status. The caller must put `*umem` even if that is a refusal. */
int mink_umem_hold(struct mink_function *fn, struct mink_cmd *cmd, struct mink_umem_range range,
		   struct mink_umem **umem);

static inline struct mink_umem_place mink_ring_umem(const u8 *place)
{
	return (struct mink_umem_place){ mink_get(place, MINK_RING_UMEM_VALID),
					 mink_get(place, MINK_RING_UMEM_ID),
					 mink_get(place, MINK_RING_UMEM_OFFSET) };
}

/* buffer.c */
extern const struct mink_saved_field mink_buffer_fields[];

int mink_buffer_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
		     struct mink_buffer_spec spec);
/* Finds a doorbell record. Unless `place` is valid, its offset is the bus address already. */
int mink_buffer_init_dbr(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
			 struct mink_umem_place place, u64 *addr);
void mink_buffer_release(struct mink_function *fn, struct mink_buffer *buffer);
bool mink_buffer_has_range(const struct mink_buffer *buffer, u64 offset, u64 bytes);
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
