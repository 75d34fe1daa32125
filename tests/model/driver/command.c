// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The command queue. A command of this size completes inside the doorbell write, so nothing here
 * waits.
 */
#include "driver.h"

#define BLOCKS (MINK_DRV_COMMAND_BYTES / MINK_CMDQ_BLOCK_DATA)
#define MAILBOX_BYTES (BLOCKS * MINK_CMDQ_BLOCK_ALIGN)

void mink_drv_init_cmdq(struct mink_drv *drv)
{
	drv->cmdq = mink_drv_alloc(drv, MINK_PAGE, MINK_PAGE);
	drv->write(drv, MINK_ISEG_CMDQ_ADDR_H, drv->cmdq >> 32, 4);
	drv->write(drv, MINK_ISEG_CMDQ_ADDR_L, (uint32_t)drv->cmdq, 4);
}

uint8_t *mink_drv_prepare(struct mink_drv *drv, uint16_t opcode, uint32_t in_len)
{
	memset(drv->in, 0, sizeof(drv->in));
	mink_set(drv->in, MINK_IN_OPCODE, opcode);
	drv->in_len = in_len;
	drv->out_len = MINK_HCA_CAP_BYTES;
	return drv->in;
}

static struct mink_cmd_slot *slot_at(struct mink_drv *drv, unsigned int slot)
{
	return (struct mink_cmd_slot *)(drv->memory + drv->cmdq) + slot;
}

/* The blocks lie in memory in reverse order, which catches a device that ignores their links. */
static __be64 build_chain(struct mink_drv *drv, uint64_t mailbox, const uint8_t *data, uint32_t len)
{
	uint64_t first = mailbox + MAILBOX_BYTES - MINK_CMDQ_BLOCK_ALIGN, addr = first;

	for (uint32_t at = MINK_CMDQ_INLINE; at < len; at += MINK_CMDQ_BLOCK_DATA) {
		struct mink_cmd_block *block = (void *)(drv->memory + addr);
		bool last = len - at <= MINK_CMDQ_BLOCK_DATA;

		addr -= MINK_CMDQ_BLOCK_ALIGN;
		memset(block->data, 0xee, sizeof(block->data));
		if (data)
			memcpy(block->data, data + at, last ? len - at : MINK_CMDQ_BLOCK_DATA);
		block->next = __cpu_to_be64(last ? 0 : addr);
		block->number = __cpu_to_be32(at / MINK_CMDQ_BLOCK_DATA);
		block->token = drv->token;
	}
	return __cpu_to_be64(len > MINK_CMDQ_INLINE ? first : 0);
}

struct mink_cmd_slot *mink_drv_submit(struct mink_drv *drv, unsigned int slot)
{
	struct mink_cmd_slot *entry = slot_at(drv, slot);
	uint64_t *mailbox = &drv->mailboxes[slot];

	if (!*mailbox)
		*mailbox = mink_drv_alloc(drv, 2 * MAILBOX_BYTES, MINK_CMDQ_BLOCK_ALIGN);
	drv->token++;
	*entry = (struct mink_cmd_slot){
		.type = MINK_CMDQ_TYPE_PCI,
		.in_len = __cpu_to_be32(drv->in_len),
		.in_ptr = build_chain(drv, *mailbox, drv->in, drv->in_len),
		.out_len = __cpu_to_be32(drv->out_len),
		.out_ptr = build_chain(drv, *mailbox + MAILBOX_BYTES, NULL, drv->out_len),
		.token = drv->token,
		.status_own = MINK_CMDQ_OWNER_DEVICE,
	};
	memcpy(entry->in, drv->in, sizeof(entry->in));
	return entry;
}

int mink_drv_collect(struct mink_drv *drv, unsigned int slot)
{
	const struct mink_cmd_slot *entry = slot_at(drv, slot);
	uint64_t addr = drv->mailboxes[slot] + 2 * MAILBOX_BYTES - MINK_CMDQ_BLOCK_ALIGN;
	uint32_t len = __be32_to_cpu(entry->out_len);

	expect_eq(entry->status_own, MINK_DELIVERY_OK);
	expect(len <= sizeof(drv->out));
	memcpy(drv->out, entry->out, sizeof(entry->out));
	for (uint32_t at = MINK_CMDQ_INLINE; at < len; at += MINK_CMDQ_BLOCK_DATA) {
		memcpy(drv->out + at, drv->memory + addr,
		       len - at < MINK_CMDQ_BLOCK_DATA ? len - at : MINK_CMDQ_BLOCK_DATA);
		addr -= MINK_CMDQ_BLOCK_ALIGN;
	}
	return mink_get(drv->out, MINK_OUT_STATUS);
}

int mink_drv_try(struct mink_drv *drv)
{
	mink_drv_submit(drv, 0);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1, 4);
	return mink_drv_collect(drv, 0);
}

uint32_t mink_drv_run(struct mink_drv *drv)
{
	int status = mink_drv_try(drv);

	if (status)
		mink_drv_fail(__FILE__, __LINE__, "%s failed with %s",
			      mink_opcode_name(mink_get(drv->in, MINK_IN_OPCODE)),
			      mink_status_name(status));
	return mink_get(drv->out, MINK_OUT_OBJECT);
}

int mink_drv_on(struct mink_drv *drv, uint16_t opcode, uint32_t object)
{
	mink_set(mink_drv_prepare(drv, opcode, MINK_IN_BYTES), MINK_IN_OBJECT, object);
	return mink_drv_try(drv);
}

uint32_t mink_drv_allocate(struct mink_drv *drv, uint16_t opcode)
{
	mink_drv_prepare(drv, opcode, MINK_IN_BYTES);
	drv->out_len = MINK_OUT_BYTES;
	return mink_drv_run(drv);
}
