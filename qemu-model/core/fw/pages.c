// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Firmware pages.
 *
 * A card keeps its objects in host memory that the driver lends it. The model
 * keeps them in its own, but makes the same demands, and stamps each page so
 * as to notice a driver that reuses one while it is lent.
 *
 * A VF's driver sees no pages. Firmware asks the PF for them while the VF runs.
 */
#include "core/base/dma.h"
#include "core/base/trace.h"
#include "core/fw/firmware.h"
#include "core/queue/eq.h"
#include "core/queue/queues.h"
#include "firmware-iface/hca.h"

#define BOOT_PAGES 6
#define INIT_PAGES 16
#define OBJECTS_PER_PAGE 32
#define BATCH 64 /* pages in one request */
#define SLICE 512 /* pages that one step stamps or checks */
#define MAX_PAGES (1 << 21) /* enough for every type of object at its limit at once */
#define MAX_VF_PAGES (1 << 13)

static u32 max_pages(const struct mink_function *fn)
{
	return mink_is_vf(fn) ? MAX_VF_PAGES : MAX_PAGES;
}

static bool can_ask(const struct mink_function *fn)
{
	return mink_pf(fn->runtime)->queues->listeners[MINK_EVENT_PAGE_REQUEST];
}

static u64 needed(const struct mink_function *fn, u64 objects)
{
	if (fn->fw->phase != MINK_PHASE_RUNNING)
		return 0;
	return BOOT_PAGES + DIV_ROUND_UP(objects, OBJECTS_PER_PAGE);
}

bool mink_has_boot_pages(const struct mink_function *fn)
{
	return mink_is_vf(fn) || fn->fw->pages.count >= BOOT_PAGES;
}

bool mink_has_init_pages(const struct mink_function *fn)
{
	return mink_is_vf(fn) || fn->fw->pages.count >= BOOT_PAGES + INIT_PAGES;
}

/* Returns the number of pages to ask for or, below 0, to offer back. */
static s32 imbalance(const struct mink_function *fn)
{
	s32 held = fn->fw->pages.count, spare = held - needed(fn, fn->objects.count);

	if (fn->fw->phase != MINK_PHASE_RUNNING)
		return -held;
	if (spare < INIT_PAGES / 2)
		return mink_min(BATCH, (s32)max_pages(fn) - held);
	return spare > 4 * BATCH ? -2 * BATCH : 0;
}

void mink_pages_ask(struct mink_function *fn, s32 count)
{
	struct mink_eqe eqe = {
		.type = MINK_EVENT_PAGE_REQUEST,
		.pages.function = __cpu_to_be16(fn->number),
		.pages.count = __cpu_to_be32(count),
	};

	if (!can_ask(fn))
		return;
	fn->fw->pages.asked = true;
	mink_event(mink_pf(fn->runtime), &eqe);
}

static void ask(struct mink_function *fn)
{
	s32 count = imbalance(fn);

	if (count && !fn->fw->pages.asked)
		mink_pages_ask(fn, count);
}

static void give_up(struct mink_function *fn)
{
	fn->fw->pages.asked = false;
	fn->fw->pages.refused = true;
}

void mink_pages_balance(struct mink_function *fn)
{
	if (!fn->fw->pages.refused)
		ask(fn);
}

int mink_pages_admit(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_pages *pages = &fn->fw->pages;

	if (needed(fn, fn->objects.count + 1) <= fn->fw->pages.count)
		return MINK_STATUS_OK;

	/*
	 * If the driver gave no pages, fail the commands that waited for them. A later command
	 * asks again.
	 */
	if ((cmd->waited && pages->refused) || !can_ask(fn) || pages->count == max_pages(fn))
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_OUT_OF_PAGES);
	pages->refused = false;
	ask(fn);
	return MINK_STATUS_WAIT;
}

void mink_pages_reset(struct mink_function *pf)
{
	struct mink_function *fn;

	mink_for_each_function(pf->runtime, fn) {
		free(fn->fw->pages.list);
		fn->fw->pages = (struct mink_pages){};
	}
	pf->runtime->stats.pages = 0;
}

int mink_query_pages(struct mink_function *fn, struct mink_cmd *cmd)
{
	s32 held = fn->fw->pages.count;
	s32 count;

	switch (mink_get(cmd->in, MINK_IN_OP_MOD)) {
	case MINK_QUERY_PAGES_BOOT:
		count = mink_has_boot_pages(fn) ? 0 : BOOT_PAGES - held;
		break;
	case MINK_QUERY_PAGES_INIT:
		count = mink_has_init_pages(fn) ? 0 : BOOT_PAGES + INIT_PAGES - held;
		break;
	case MINK_QUERY_PAGES_REGULAR:
		count = mink_is_vf(fn) ? 0 : imbalance(fn);
		break;
	default:
		return mink_bad_param(cmd, MINK_CAUSE_QUERY_PAGES_MOD);
	}
	mink_set(cmd->out, MINK_QUERY_PAGES_OUT_NUM_PAGES, (u32)count);
	return MINK_STATUS_OK;
}

/*
 * A stamp holds the page's position in the list. If a page is given twice, the second stamp
 * overwrites the first, which is reported when the page is taken back.
 */
static u64 stamp_for(u64 position)
{
	return 0x6d696e6b00000000 | position;
}

static bool reserve(struct mink_pages *pages, u32 count)
{
	u64 *list;

	if (count <= pages->capacity)
		return true;
	list = reallocarray(pages->list, 2 * count, sizeof(*list));
	if (!list)
		return false;
	pages->list = list;
	pages->capacity = 2 * count;
	return true;
}

/*
 * Moves the command on by one slice of its `count` pages, and returns where the slice ends. A VF's
 * needs could change between two slices, so its pages, which are few, go in one.
 */
static u32 take_slice(struct mink_function *fn, struct mink_cmd *cmd, u32 count)
{
	u32 slice = mink_min(count - cmd->progress, mink_is_vf(cmd->target) ? MAX_VF_PAGES : SLICE);

	fn->runtime->budget.spent += slice * MINK_COST_FIRMWARE_PAGE;
	cmd->progress += slice;
	return cmd->progress;
}

static int accept_pages(struct mink_function *fn, struct mink_cmd *cmd, u64 count)
{
	const u8 *pas = mink_at(cmd->in, MINK_MANAGE_PAGES_IN_PAS);
	struct mink_pages *pages = &cmd->target->fw->pages;
	u64 held = pages->count;

	if (cmd->in_len < MINK_OFFSET(MINK_MANAGE_PAGES_IN_PAS) + count * 8)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_PAGE_INPUT);
	if (held + count > max_pages(cmd->target) || !reserve(pages, held + count))
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, MINK_CAUSE_TOO_MANY_PAGES);

	for (u64 i = cmd->progress, end = take_slice(fn, cmd, count); i < end; i++) {
		u64 addr = mink_load64(pas + i * 8);
		u64 stamp = stamp_for(held + i);

		if (addr % MINK_PAGE || !mink_dma_write(fn, addr, &stamp, sizeof(stamp)))
			return mink_bad_param(cmd, MINK_CAUSE_BAD_PAGE);
		pages->list[held + i] = addr;
	}
	if (cmd->progress < count)
		return MINK_STATUS_AGAIN;
	pages->count += count;
	fn->runtime->stats.pages += count;
	pages->refused = false;
	return MINK_STATUS_OK;
}

static int return_pages(struct mink_function *fn, struct mink_cmd *cmd, u64 count)
{
	u8 *pas = mink_at(cmd->out, MINK_MANAGE_PAGES_OUT_PAS);
	struct mink_pages *pages = &cmd->target->fw->pages;
	u64 kept = needed(cmd->target, cmd->target->objects.count);

	if (cmd->out_len < MINK_OFFSET(MINK_MANAGE_PAGES_OUT_PAS) + count * 8)
		return mink_refuse(cmd, MINK_STATUS_BAD_OUTPUT_LENGTH,
				   MINK_CAUSE_SHORT_PAGE_OUTPUT);

	count = mink_min(count, pages->count - mink_min(pages->count, kept));
	for (u64 i = cmd->progress, end = take_slice(fn, cmd, count); i < end; i++) {
		u64 position = pages->count - 1 - i, addr = pages->list[position];
		u64 stamp;

		if (mink_dma_read(fn, addr, &stamp, sizeof(stamp)) && stamp != stamp_for(position))
			mink_guest_error(fn, "firmware page changed while lent", addr);
		mink_store64(pas + i * 8, addr);
	}
	if (cmd->progress < count)
		return MINK_STATUS_AGAIN;
	pages->count -= count;
	fn->runtime->stats.pages -= count;
	mink_set(cmd->out, MINK_MANAGE_PAGES_OUT_NUM_PAGES, count);
	return MINK_STATUS_OK;
}

static int manage(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 count = mink_get(cmd->in, MINK_MANAGE_PAGES_IN_NUM_PAGES);

	switch (mink_get(cmd->in, MINK_IN_OP_MOD)) {
	case MINK_PAGES_CANNOT_GIVE:
		give_up(cmd->target);
		return MINK_STATUS_OK;
	case MINK_PAGES_GIVE:
		/* Assume the worst. accept_pages() undoes this if the pages are good. */
		give_up(cmd->target);
		return accept_pages(fn, cmd, count);
	case MINK_PAGES_TAKE:
		cmd->target->fw->pages.asked = false;
		return return_pages(fn, cmd, count);
	default:
		return mink_bad_param(cmd, MINK_CAUSE_MANAGE_PAGES_MOD);
	}
}

static bool find_target(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 number = mink_get(cmd->in, MINK_MANAGE_PAGES_IN_FUNCTION_ID);

	if (mink_is_vf(fn) || number > fn->runtime->config.vfs)
		return false;
	cmd->target = fn->runtime->functions[number];
	return true;
}

int mink_manage_pages(struct mink_function *fn, struct mink_cmd *cmd)
{
	int status;

	if (!find_target(fn, cmd))
		return mink_bad_param(cmd, MINK_CAUSE_NO_FUNCTION);
	status = manage(fn, cmd);
	if (mink_is_vf(cmd->target))
		mink_cmdq_retry(&cmd->target->fw->cmdq);
	return status;
}

void mink_pages_give_up(struct mink_function *pf, struct mink_cmd *cmd)
{
	if (!find_target(pf, cmd))
		return;
	give_up(cmd->target);
	if (mink_is_vf(cmd->target))
		mink_cmdq_retry(&cmd->target->fw->cmdq);
}

static void mink_move_lent_pages(struct mink_stream *s, void *structure)
{
	struct mink_pages *pages = structure;

	if (s->loading) {
		mink_stream_check(s, pages->count <= max_pages(s->fn), "has too many pages");
		s->fn->runtime->stats.pages += pages->count;
		mink_stream_allocated(s, reserve(pages, pages->count));
	}
	for (u32 i = 0; i < pages->count && !mink_stream_failed(s); i++)
		pages->list[i] = mink_stream_int(s, s->loading ? 0 : pages->list[i], UINT64_MAX);
}

const struct mink_saved_field mink_pages_fields[] = {
	MINK_SAVE_INT(mink_pages, count, .max = MAX_PAGES),
	MINK_SAVE_CUSTOM(mink_pages, list, mink_move_lent_pages),
	MINK_NOT_SAVED(mink_pages, capacity),
	MINK_SAVE_INT(mink_pages, asked),
	MINK_SAVE_INT(mink_pages, refused),
	MINK_POST_LOAD(NULL),
};
