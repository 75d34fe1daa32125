// SPDX-License-Identifier: GPL-2.0-or-later
/* UMEMs: the memory that a user context may place queues and keys in. */
#include "core/base/runtime.h"
#include "core/mem/buffer.h"
#include "firmware-iface/bar.h"
#include "firmware-iface/mkey.h"

#define SLICE_PAGES 16384

static int begin(struct mink_function *fn, struct mink_cmd *cmd, const u8 *ctx)
{
	u8 log_page = MINK_LOG_PAGE + mink_get(ctx, MINK_UMEM_LOG_PAGE_SIZE);
	u64 count = mink_get(ctx, MINK_UMEM_NUM_OF_MTT);
	u64 start = mink_get(ctx, MINK_UMEM_PAGE_OFFSET);
	struct mink_umem *umem = cmd->obj;
	u64 *pages;

	if (!count || start >> log_page)
		return mink_bad_param(cmd, MINK_CAUSE_UMEM_SHAPE);
	if (count > (cmd->in + cmd->in_len - mink_at(ctx, MINK_UMEM_MTT)) / 8U)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_UMEM);
	pages = mink_list_alloc(fn, count * sizeof(*pages));
	if (!pages)
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_PAS_MEMORY);
	umem->buffer = (struct mink_buffer){ pages, count, log_page, start };
	umem->writable = true;
	return MINK_STATUS_OK;
}

int mink_create_umem(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *ctx = mink_at(cmd->in, MINK_CREATE_UMEM_IN_UMEM);
	int status = cmd->progress ? MINK_STATUS_OK : begin(fn, cmd, ctx);
	struct mink_umem *umem = cmd->obj;
	u32 end = mink_min(umem->buffer.count, cmd->progress + SLICE_PAGES);

	for (; !status && cmd->progress < end; cmd->progress++) {
		u64 mtt = mink_load64(mink_at(ctx, MINK_UMEM_MTT) + cmd->progress * 8);

		umem->buffer.pages[cmd->progress] = mtt - mtt % MINK_PAGE;
		umem->writable &= !!(mtt & MINK_MTT_WRITE);
		fn->runtime->budget.spent += MINK_COST_LIST_ENTRY;
	}
	return !status && end < umem->buffer.count ? MINK_STATUS_AGAIN : status;
}

int mink_umem_hold(struct mink_function *fn, struct mink_cmd *cmd, struct mink_umem_range range,
		   struct mink_umem **umem)
{
	*umem = mink_hold(fn, MINK_OBJ_UMEM, range.id);
	if (!*umem)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_UMEM);
	if (!mink_buffer_has_range(&(*umem)->buffer, range.offset, range.bytes))
		return mink_bad_param(cmd, MINK_CAUSE_UMEM_RANGE);
	if (((*umem)->buffer.start + range.offset) % range.alignment)
		return mink_bad_param(cmd, MINK_CAUSE_UMEM_ALIGNMENT);
	if (range.written && !(*umem)->writable)
		return mink_bad_param(cmd, MINK_CAUSE_UMEM_READ_ONLY);
	return MINK_STATUS_OK;
}

static void mink_release_umem(struct mink_function *fn, void *obj)
{
	mink_buffer_release(fn, &((struct mink_umem *)obj)->buffer);
}

static const struct mink_saved_field mink_umem_fields[] = {
	MINK_SAVE_STRUCT(mink_umem, obj, mink_obj),
	MINK_SAVE_STRUCT(mink_umem, buffer, mink_buffer, .since = 3),
	MINK_SAVE_INT(mink_umem, writable, .since = 3),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_umem_class = { sizeof(struct mink_umem), mink_release_umem,
					    mink_umem_fields };
