// SPDX-License-Identifier: GPL-2.0-or-later
/* Page lists of queues. */
#include "core/base/dma.h"
#include "core/mem/buffer.h"
#include "firmware-iface/wqe.h"

/*
 * An XRC SRQ's context can name larger pages than any other queue's, which would overflow a
 * shift.
 */
#define MAX_LOG_PAGE_SIZE 31
#define MAX_LOG_PAGE (MINK_LOG_PAGE + MAX_LOG_PAGE_SIZE)

static int alloc_pages(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
		       u64 count)
{
	buffer->pages = mink_list_alloc(fn, count * sizeof(*buffer->pages));
	if (!buffer->pages)
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_PAS_MEMORY);
	buffer->count = count;
	return MINK_STATUS_OK;
}

static u64 count_pages(const struct mink_buffer *buffer, u64 bytes)
{
	return bytes ? DIV_ROUND_UP(buffer->start + bytes, 1ULL << buffer->log_page) : 0;
}

/* The queue gets a list of its own, so that nothing else needs to know where it came from. */
static int init_from_umem(struct mink_function *fn, struct mink_cmd *cmd,
			  struct mink_buffer *buffer, struct mink_buffer_spec spec)
{
	struct mink_umem_range range = { spec.umem.id, spec.umem.offset, spec.bytes, MINK_WQE_BLOCK,
					 spec.written };
	int status = mink_umem_hold(fn, cmd, range, &buffer->umem);
	const struct mink_buffer *whole;
	u64 first;

	if (status)
		return status;
	whole = &buffer->umem->buffer;
	first = (whole->start + range.offset) >> whole->log_page;
	buffer->log_page = whole->log_page;
	buffer->start = whole->start + range.offset - (first << whole->log_page);
	status = alloc_pages(fn, cmd, buffer, count_pages(buffer, spec.bytes));
	if (!status)
		memcpy(buffer->pages, whole->pages + first, buffer->count * sizeof(*buffer->pages));
	return status;
}

int mink_buffer_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
		     struct mink_buffer_spec spec)
{
	u64 count;
	int status;

	/* A QP with neither queue has no ring, and need not name a UMEM for it. */
	if (spec.umem.valid)
		return spec.bytes ? init_from_umem(fn, cmd, buffer, spec) : MINK_STATUS_OK;
	if (spec.log_page_size > MAX_LOG_PAGE_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_QUEUE_PAGE_SIZE);
	buffer->log_page = MINK_LOG_PAGE + spec.log_page_size;
	buffer->start = (u64)spec.page_offset << (buffer->log_page - 6);
	count = count_pages(buffer, spec.bytes);
	if (spec.pas - cmd->in + count * 8 > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_PAS);
	for (u64 i = 0; i < count; i++)
		if (mink_load64(spec.pas + i * 8) % MINK_PAGE)
			return mink_bad_param(cmd, MINK_CAUSE_UNALIGNED_PAS);

	status = alloc_pages(fn, cmd, buffer, count);
	for (u32 i = 0; i < buffer->count; i++)
		buffer->pages[i] = mink_load64(spec.pas + i * 8);
	return status;
}

int mink_buffer_init_dbr(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
			 struct mink_umem_place place, u64 *addr)
{
	struct mink_umem_range range = { place.id, place.offset, sizeof(struct mink_wq_dbr),
					 sizeof(struct mink_wq_dbr) };
	int status = place.valid ? mink_umem_hold(fn, cmd, range, &buffer->dbr_umem) :
				   MINK_STATUS_OK;

	if (!status)
		*addr = place.valid ? mink_buffer_addr(&buffer->dbr_umem->buffer, place.offset) :
				      place.offset;
	return status;
}

void mink_buffer_release(struct mink_function *fn, struct mink_buffer *buffer)
{
	mink_list_free(fn, buffer->pages, buffer->count * sizeof(*buffer->pages));
	mink_put(buffer->umem);
	mink_put(buffer->dbr_umem);
}

bool mink_buffer_has_range(const struct mink_buffer *buffer, u64 offset, u64 bytes)
{
	u64 end;

	return !__builtin_add_overflow(offset, bytes, &end) && end < 1ULL << 63 &&
	       mink_buffer_holds(buffer, end);
}

bool mink_buffer_holds(const struct mink_buffer *buffer, u64 bytes)
{
	return (buffer->start + bytes - 1) >> buffer->log_page < buffer->count;
}

bool mink_buffer_read(struct mink_function *fn, const struct mink_buffer *buffer, u64 offset,
		      void *to, u32 len)
{
	for (u32 done = 0, piece; done < len; done += piece) {
		u64 addr = mink_buffer_addr(buffer, offset + done);

		piece = mink_min(len - done, MINK_PAGE - addr % MINK_PAGE);
		if (!mink_dma_read(fn, addr, (u8 *)to + done, piece))
			return false;
	}
	return true;
}

static void mink_move_page_list(struct mink_stream *s, void *structure)
{
	struct mink_buffer *buffer = structure;

	if (s->loading)
		buffer->pages = mink_list_alloc(s->fn, buffer->count * sizeof(u64));
	for (u32 i = 0; i < buffer->count && mink_stream_allocated(s, buffer->pages); i++)
		buffer->pages[i] = mink_stream_int(s, buffer->pages[i], UINT64_MAX);
}

/* The queue that owns the buffer checks that it is large enough. */
const struct mink_saved_field mink_buffer_fields[] = {
	MINK_SAVE_INT(mink_buffer, count),
	MINK_SAVE_CUSTOM(mink_buffer, pages, mink_move_page_list),
	MINK_SAVE_INT(mink_buffer, log_page, .max = MAX_LOG_PAGE),
	MINK_SAVE_INT(mink_buffer, start, .max = 1ULL << MAX_LOG_PAGE),
	MINK_SAVE_REF(mink_buffer, umem, UMEM, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_SAVE_REF(mink_buffer, dbr_umem, UMEM, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_POST_LOAD(NULL),
};
