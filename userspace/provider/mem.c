// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Memory for rings and doorbell records.
 *
 * It comes from the heap, and needs no MADV_DONTFORK: at fork(), every kernel that mink.ko runs on
 * gives the child its own copy of a pinned page, and the parent keeps the original.
 */
#include <stdlib.h>
#include <string.h>

#include "mink.h"

/* Each doorbell record gets a whole cache line, so that queues do not contend for one. */
#define RECORD_BYTES 64

static uint64_t resource_type(const struct mink_buf *buf)
{
	return (uint64_t)MINK_DRIVER_ID << 32 | buf->type;
}

/* The memory comes zeroed. `domain` may be NULL. */
int mink_buf_alloc(struct mink_context *context, struct mink_pd *domain, struct mink_buf *buf,
		   size_t bytes, enum minkdv_resource type)
{
	size_t page = context->page_size;
	void *addr = IBV_ALLOCATOR_USE_DEFAULT;

	*buf = (struct mink_buf){ .type = type };
	if (!bytes)
		return 0;

	bytes = (bytes + page - 1) / page * page;
	if (domain && domain->parent.alloc)
		addr = domain->parent.alloc(&domain->ibv, domain->parent.pd_context, bytes, page,
					    resource_type(buf));
	buf->from_domain = addr != IBV_ALLOCATOR_USE_DEFAULT;
	buf->addr = buf->from_domain ? addr : aligned_alloc(page, bytes);
	if (!buf->addr)
		return ENOMEM;
	memset(buf->addr, 0, bytes);
	return 0;
}

void mink_buf_free(struct mink_pd *domain, const struct mink_buf *buf)
{
	if (!buf->from_domain)
		free(buf->addr);
	else if (buf->addr)
		domain->parent.free(&domain->ibv, domain->parent.pd_context, buf->addr,
				    resource_type(buf));
}

/* `pd` may be NULL. The caller frees the memory, even after a failure. */
int mink_queue_mem_alloc(struct mink_context *context, struct ibv_pd *pd,
			 struct mink_queue_mem *mem, size_t bytes, enum minkdv_resource type)
{
	if (pd && to_mink_pd(pd)->parent.pd) {
		mem->domain = to_mink_pd(pd);
		mem->domain->users++;
	}
	mem->record = aligned_alloc(RECORD_BYTES, RECORD_BYTES);
	if (!mem->record)
		return ENOMEM;
	memset(mem->record, 0, RECORD_BYTES);
	return mink_buf_alloc(context, mem->domain, &mem->ring, bytes, type);
}

/* Does nothing if `mem` is all zeros, so it is safe before or after a failed allocation. */
void mink_queue_mem_free(struct mink_queue_mem *mem)
{
	mink_buf_free(mem->domain, &mem->ring);
	free(mem->record);
	if (mem->domain)
		mem->domain->users--;
}
