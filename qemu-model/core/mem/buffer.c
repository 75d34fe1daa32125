// SPDX-License-Identifier: GPL-2.0-or-later
/* Page lists of queues. */
#include "core/base/dma.h"
#include "core/mem/buffer.h"

/*
 * An XRC SRQ's context can name larger pages than any other queue's, which would overflow a
 * shift.
 */
#define MAX_LOG_PAGE_SIZE 31
#define MAX_LOG_PAGE (MINK_LOG_PAGE + MAX_LOG_PAGE_SIZE)

int mink_buffer_init(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer,
		     struct mink_buffer_spec spec)
{
	u8 log_page = MINK_LOG_PAGE + spec.log_page_size;
	u64 start, count, *pages;

	if (spec.log_page_size > MAX_LOG_PAGE_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_QUEUE_PAGE_SIZE);
	start = (u64)spec.page_offset << (log_page - 6);
	count = spec.bytes ? DIV_ROUND_UP(start + spec.bytes, 1ULL << log_page) : 0;
	if (spec.pas - cmd->in + count * 8 > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_PAS);
	for (u64 i = 0; i < count; i++)
		if (mink_load64(spec.pas + i * 8) % MINK_PAGE)
			return mink_bad_param(cmd, MINK_CAUSE_UNALIGNED_PAS);

	pages = mink_list_alloc(fn->runtime, count * sizeof(*pages));
	if (!pages)
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_PAS_MEMORY);
	for (u64 i = 0; i < count; i++)
		pages[i] = mink_load64(spec.pas + i * 8);

	*buffer = (struct mink_buffer){ pages, count, log_page, start };
	return MINK_STATUS_OK;
}

void mink_buffer_release(struct mink_function *fn, struct mink_buffer *buffer)
{
	mink_list_free(fn->runtime, buffer->pages, buffer->count * sizeof(*buffer->pages));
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
		buffer->pages = mink_list_alloc(s->fn->runtime, buffer->count * sizeof(u64));
	for (u32 i = 0; i < buffer->count && mink_stream_allocated(s, buffer->pages); i++)
		buffer->pages[i] = mink_stream_int(s, buffer->pages[i], UINT64_MAX);
}

/* The queue that owns the buffer checks that it is large enough. */
const struct mink_saved_field mink_buffer_fields[] = {
	MINK_SAVE_INT(mink_buffer, count),
	MINK_SAVE_CUSTOM(mink_buffer, pages, mink_move_page_list),
	MINK_SAVE_INT(mink_buffer, log_page, .max = MAX_LOG_PAGE),
	MINK_SAVE_INT(mink_buffer, start, .max = 1ULL << MAX_LOG_PAGE),
	MINK_POST_LOAD(NULL),
};
