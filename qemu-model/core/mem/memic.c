// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocating device memory, and storing in it. */
#include "core/mem/memic.h"

#include "core/base/limits.h"
#include "core/base/runtime.h"
#include "firmware-iface/bar.h"

u8 *mink_memic_bytes(const struct mink_memic *memic, u64 start, u64 len)
{
	const struct mink_function *fn = memic->obj.fn;
	u8 *window = (u8 *)fn->runtime->config.memic + fn->number * MINK_MEMIC_WINDOW;

	if (!mink_range_holds(memic->start, memic->size, start, len))
		return NULL;
	return window + (start - mink_memic_start(fn));
}

struct mink_memic *mink_memic_find(struct mink_function *fn, u64 start, u64 len)
{
	struct mink_memic *memic;

	mink_table_for_each(fn->objects.table[MINK_OBJ_MEMIC], memic)
		if (mink_memic_bytes(memic, start, len))
			return memic;
	return NULL;
}

void mink_memic_store(u8 *to, const u8 *from, u32 len, u32 tail)
{
	u32 done = len - tail;
	u64 word;

	__atomic_thread_fence(__ATOMIC_RELEASE);
	memcpy(to, from, done);
	if (tail == sizeof(word) && (uintptr_t)(to + done) % sizeof(word) == 0) {
		memcpy(&word, from + done, sizeof(word));
		__atomic_store_n((u64 *)(to + done), word, __ATOMIC_RELEASE);
		return;
	}
	for (; done < len; done++)
		__atomic_store_n(to + done, from[done], __ATOMIC_RELEASE);
}

static bool is_in_window(const struct mink_function *fn, u64 start, u64 size)
{
	return start % MINK_PAGE == 0 && size &&
	       mink_range_holds(mink_memic_start(fn), MINK_MEMIC_WINDOW, start, size);
}

int mink_create_memic(struct mink_function *fn, struct mink_cmd *cmd)
{
	u64 start = mink_get(cmd->in, MINK_ALLOC_MEMIC_IN_RANGE_START);
	u32 range = mink_get(cmd->in, MINK_ALLOC_MEMIC_IN_RANGE_SIZE);
	u32 size = mink_get(cmd->in, MINK_ALLOC_MEMIC_IN_SIZE);
	struct mink_memic *memic = cmd->obj;
	const struct mink_memic *other;
	u64 used = size;

	if (!size || size % BIT(MINK_LOG_MEMIC_UNIT) || size > range ||
	    mink_get(cmd->in, MINK_ALLOC_MEMIC_IN_LOG_ALIGNMENT) > MINK_LOG_MAX_MEMIC_ALIGNMENT)
		return mink_bad_param(cmd, MINK_CAUSE_MEMIC_SHAPE);
	mink_table_for_each(fn->objects.table[MINK_OBJ_MEMIC], other) {
		if (other->start < start + size && start < other->start + other->size)
			return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_MEMIC_TAKEN);
		used += other->size;
	}
	if (used > MINK_MAX_MEMIC)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_MEMIC_FULL);
	if (!is_in_window(fn, start, range))
		return mink_bad_param(cmd, MINK_CAUSE_MEMIC_WINDOW);

	memic->start = start;
	memic->size = size;
	/* Its owner maps whole pages, and must find nothing of an earlier owner's in them. */
	memset(mink_memic_bytes(memic, start, size), 0, DIV_ROUND_UP(size, MINK_PAGE) * MINK_PAGE);
	mink_set(cmd->out, MINK_ALLOC_MEMIC_OUT_START, start);
	return MINK_STATUS_OK;
}

int mink_destroy_memic(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 size = mink_get(cmd->in, MINK_DEALLOC_MEMIC_IN_SIZE);
	struct mink_memic *memic =
		mink_memic_find(fn, mink_get(cmd->in, MINK_DEALLOC_MEMIC_IN_START), size);

	if (!memic || memic->size != size)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_MEMIC);
	if (memic->obj.users)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_OBJECT_IN_USE);
	mink_obj_destroy(memic);
	return MINK_STATUS_OK;
}

static void mink_move_contents(struct mink_stream *s, void *obj)
{
	const struct mink_memic *memic = obj;

	if (mink_stream_check(s, is_in_window(s->fn, memic->start, memic->size),
			      "is outside its window"))
		mink_stream_bytes(s, mink_memic_bytes(memic, memic->start, memic->size),
				  memic->size);
}

static const struct mink_saved_field mink_memic_fields[] = {
	MINK_SAVE_STRUCT(mink_memic, obj, mink_obj),
	MINK_SAVE_INT(mink_memic, start),
	MINK_SAVE_INT(mink_memic, size),
	MINK_SAVE_CUSTOM(mink_memic, start, mink_move_contents),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_memic_class = { sizeof(struct mink_memic), NULL, mink_memic_fields };
