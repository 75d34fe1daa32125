// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Firmware pages.
 *
 * A card keeps its objects in host memory that the driver lends it. The model
 * keeps them in its own, but makes the same demands, and stamps each page so
 * as to notice a driver that reuses one while it is lent.
 */
#include "core/eq.h"
#include "firmware-iface/hca.h"

#define BOOT_PAGES 6
#define INIT_PAGES 16
#define OBJECTS_PER_PAGE 32
#define BATCH 64 /* pages in one request */
#define MAX_PAGES 65536

static u64 needed(const struct mink_dev *dev, u64 objects)
{
	if (dev->fw.phase != MINK_PHASE_RUNNING)
		return 0;
	return BOOT_PAGES + DIV_ROUND_UP(objects, OBJECTS_PER_PAGE);
}

bool mink_has_boot_pages(const struct mink_dev *dev)
{
	return dev->stats.pages >= BOOT_PAGES;
}

bool mink_has_init_pages(const struct mink_dev *dev)
{
	return dev->stats.pages >= BOOT_PAGES + INIT_PAGES;
}

/* Pages to ask for or, below 0, to offer back. */
static s32 imbalance(const struct mink_dev *dev)
{
	s32 spare = dev->stats.pages - needed(dev, dev->stats.objects);

	if (spare < INIT_PAGES / 2)
		return BATCH;
	return spare > 4 * BATCH ? -2 * BATCH : 0;
}

void mink_pages_ask(struct mink_dev *dev, s32 count)
{
	if (!dev->listeners[MINK_EVENT_PAGE_REQUEST])
		return;
	dev->fw.pages.asked = true;
	mink_event(dev, &(struct mink_eqe){ .type = MINK_EVENT_PAGE_REQUEST,
					    .pages.count = __cpu_to_be32(count) });
}

static void ask(struct mink_dev *dev)
{
	s32 count = imbalance(dev);

	if (count && !dev->fw.pages.asked)
		mink_pages_ask(dev, count);
}

void mink_pages_give_up(struct mink_dev *dev)
{
	dev->fw.pages.asked = false;
	dev->fw.pages.refused = true;
}

void mink_pages_balance(struct mink_dev *dev)
{
	if (!dev->fw.pages.refused)
		ask(dev);
}

int mink_pages_admit(struct mink_dev *dev, struct mink_cmd *cmd)
{
	struct mink_pages *pages = &dev->fw.pages;

	if (needed(dev, dev->stats.objects + 1) <= dev->stats.pages)
		return MINK_STATUS_OK;

	/* A refusal fails the commands that waited for it. A later command asks again. */
	if ((cmd->waited && pages->refused) || !dev->listeners[MINK_EVENT_PAGE_REQUEST])
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, "out of firmware pages");
	pages->refused = false;
	ask(dev);
	return MINK_STATUS_WAIT;
}

void mink_pages_reset(struct mink_dev *dev)
{
	free(dev->fw.pages.list);
	dev->fw.pages = (struct mink_pages){};
	dev->stats.pages = 0;
}

int mink_query_pages(struct mink_dev *dev, struct mink_cmd *cmd)
{
	s32 held = dev->stats.pages;
	s32 count;

	switch (mink_get(cmd->in, MINK_IN_OP_MOD)) {
	case MINK_QUERY_PAGES_BOOT:
		count = mink_has_boot_pages(dev) ? 0 : BOOT_PAGES - held;
		break;
	case MINK_QUERY_PAGES_INIT:
		count = mink_has_init_pages(dev) ? 0 : BOOT_PAGES + INIT_PAGES - held;
		break;
	case MINK_QUERY_PAGES_REGULAR:
		count = dev->fw.phase == MINK_PHASE_RUNNING ? imbalance(dev) : -held;
		break;
	default:
		return mink_bad_param(cmd, "unknown kind of pages");
	}
	mink_set(cmd->out, MINK_QUERY_PAGES_OUT_NUM_PAGES, (u32)count);
	return MINK_STATUS_OK;
}

/* The stamp is the page's place in the list, so a page given twice loses its first. */
static u64 stamp_for(u64 position)
{
	return 0x6d696e6b00000000 | position;
}

static int accept_pages(struct mink_dev *dev, struct mink_cmd *cmd, u64 count)
{
	const u8 *pas = mink_at(cmd->in, MINK_MANAGE_PAGES_IN_PAS);
	struct mink_pages *pages = &dev->fw.pages;
	u64 held = dev->stats.pages;

	if (cmd->in_len < MINK_OFFSET(MINK_MANAGE_PAGES_IN_PAS) + count * 8)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, "page list too short");
	if (!pages->list)
		pages->list = calloc(MAX_PAGES, sizeof(*pages->list));
	if (!pages->list || held + count > MAX_PAGES)
		return mink_refuse(cmd, MINK_STATUS_LIMIT_EXCEEDED, "too many firmware pages");

	for (u64 i = 0; i < count; i++) {
		u64 addr = mink_load64(pas + i * 8);
		u64 stamp = stamp_for(held + i);

		if (addr % MINK_PAGE || !mink_dma_write(dev, addr, &stamp, sizeof(stamp)))
			return mink_bad_param(cmd, "firmware page unaligned or outside memory");
		pages->list[held + i] = addr;
	}
	dev->stats.pages += count;
	pages->refused = false;
	return MINK_STATUS_OK;
}

static int return_pages(struct mink_dev *dev, struct mink_cmd *cmd, u64 count)
{
	u8 *pas = mink_at(cmd->out, MINK_MANAGE_PAGES_OUT_PAS);

	if (cmd->out_len < MINK_OFFSET(MINK_MANAGE_PAGES_OUT_PAS) + count * 8)
		return mink_refuse(cmd, MINK_STATUS_BAD_OUTPUT_LENGTH, "no room for the page list");

	count = mink_min(count, dev->stats.pages - mink_min(dev->stats.pages,
							    needed(dev, dev->stats.objects)));
	for (u64 i = 0; i < count; i++) {
		u64 addr = dev->fw.pages.list[--dev->stats.pages];
		u64 stamp;

		if (mink_dma_read(dev, addr, &stamp, sizeof(stamp)) &&
		    stamp != stamp_for(dev->stats.pages))
			mink_guest_error(dev, "firmware page changed while lent", addr);
		mink_store64(pas + i * 8, addr);
	}
	mink_set(cmd->out, MINK_MANAGE_PAGES_OUT_NUM_PAGES, count);
	return MINK_STATUS_OK;
}

int mink_manage_pages(struct mink_dev *dev, struct mink_cmd *cmd)
{
	u32 count = mink_get(cmd->in, MINK_MANAGE_PAGES_IN_NUM_PAGES);

	if (mink_get(cmd->in, MINK_MANAGE_PAGES_IN_FUNCTION_ID))
		return mink_bad_param(cmd, "no such function");

	switch (mink_get(cmd->in, MINK_IN_OP_MOD)) {
	case MINK_PAGES_CANNOT_GIVE:
		mink_pages_give_up(dev);
		return MINK_STATUS_OK;
	case MINK_PAGES_GIVE:
		mink_pages_give_up(dev); /* unless the pages turn out to be good */
		return accept_pages(dev, cmd, count);
	case MINK_PAGES_TAKE:
		dev->fw.pages.asked = false;
		return return_pages(dev, cmd, count);
	default:
		return mink_bad_param(cmd, "unknown page operation");
	}
}
