// SPDX-License-Identifier: GPL-2.0-or-later
/* The command queue: slots, mailbox chains and completion events. */
#include "core/eq.h"

#define MIN_LENGTH 8

static const char *const delivery_errors[] = {
	[MINK_DELIVERY_BAD_TOKEN] = "mailbox block with another command's token",
	[MINK_DELIVERY_BAD_BLOCK_NUMBER] = "mailbox block out of order",
	[MINK_DELIVERY_BAD_OUTPUT_POINTER] = "bad output mailbox pointer",
	[MINK_DELIVERY_BAD_INPUT_POINTER] = "bad input mailbox pointer",
	[MINK_DELIVERY_INTERNAL_ERROR] = "no host memory for a command",
	[MINK_DELIVERY_BAD_INPUT_LENGTH] = "command input too short or too long",
	[MINK_DELIVERY_BAD_OUTPUT_LENGTH] = "command output too short or too long",
	[MINK_DELIVERY_BAD_TYPE] = "command slot of an unknown type",
};

enum pass {
	READ_INPUT,
	CHECK_OUTPUT,
	WRITE_OUTPUT
};

/* Blocks are numbered, so a chain that loops fails on its second lap. */
static enum mink_delivery walk_mailbox(struct mink_dev *dev, const struct mink_cmd_slot *slot,
				       enum pass pass, u8 *buf)
{
	bool input = pass == READ_INPUT;
	enum mink_delivery bad_pointer = input ? MINK_DELIVERY_BAD_INPUT_POINTER :
						 MINK_DELIVERY_BAD_OUTPUT_POINTER;
	u64 addr = __be64_to_cpu(input ? slot->in_ptr : slot->out_ptr);
	u32 len = __be32_to_cpu(input ? slot->in_len : slot->out_len);
	u32 number = 0;

	for (u32 at = MINK_CMDQ_INLINE; at < len; at += MINK_CMDQ_BLOCK_DATA) {
		u32 piece = mink_min(len - at, MINK_CMDQ_BLOCK_DATA);
		struct mink_cmd_block block;

		if (!addr || addr % MINK_CMDQ_BLOCK_ALIGN ||
		    !mink_dma_read(dev, addr, &block, sizeof(block)))
			return bad_pointer;
		if (block.token != slot->token)
			return MINK_DELIVERY_BAD_TOKEN;
		if (__be32_to_cpu(block.number) != number++)
			return MINK_DELIVERY_BAD_BLOCK_NUMBER;

		if (input)
			memcpy(buf + at, block.data, piece);
		else if (pass == WRITE_OUTPUT && !mink_dma_write(dev, addr, buf + at, piece))
			return bad_pointer;
		addr = __be64_to_cpu(block.next);
	}
	return MINK_DELIVERY_OK;
}

/* Returns a delivery status, or MINK_STATUS_WAIT. */
static int deliver(struct mink_dev *dev, struct mink_cmd_slot *slot, bool waited)
{
	struct mink_cmd cmd = {
		.in_len = __be32_to_cpu(slot->in_len),
		.out_len = __be32_to_cpu(slot->out_len),
		.waited = waited,
	};
	int result;
	u8 *in;

	if (slot->type != MINK_CMDQ_TYPE_PCI)
		return MINK_DELIVERY_BAD_TYPE;
	if (cmd.in_len < MIN_LENGTH || cmd.in_len > MINK_MAX_COMMAND)
		return MINK_DELIVERY_BAD_INPUT_LENGTH;
	if (cmd.out_len < MIN_LENGTH || cmd.out_len > MINK_MAX_COMMAND)
		return MINK_DELIVERY_BAD_OUTPUT_LENGTH;

	/* Before the command runs, so that none takes effect without its answer. */
	result = walk_mailbox(dev, slot, CHECK_OUTPUT, NULL);
	if (result)
		return result;

	in = calloc(1, cmd.in_len < MINK_CMDQ_INLINE ? MINK_CMDQ_INLINE : cmd.in_len);
	cmd.out = calloc(1, cmd.out_len < MINK_CMDQ_INLINE ? MINK_CMDQ_INLINE : cmd.out_len);
	cmd.in = in;
	result = MINK_DELIVERY_INTERNAL_ERROR;
	if (!in || !cmd.out)
		goto out;

	memcpy(in, slot->in, MINK_CMDQ_INLINE);
	result = walk_mailbox(dev, slot, READ_INPUT, in);
	if (result)
		goto out;

	result = MINK_STATUS_WAIT;
	if (!mink_cmd_execute(dev, &cmd))
		goto out;

	memcpy(slot->out, cmd.out, MINK_CMDQ_INLINE);
	result = walk_mailbox(dev, slot, WRITE_OUTPUT, cmd.out);
out:
	free(in);
	free(cmd.out);
	return result;
}

static void mink_end_stall(struct mink_dev *dev, struct mink_timer *timer)
{
	mink_cmdq_resume(dev, BIT(timer - dev->stalls));
}

static bool stall(struct mink_dev *dev, unsigned int number, const struct mink_cmd_slot *slot)
{
	const struct mink_rule *rule = mink_fault_at_doorbell(dev, slot->in);

	if (!rule)
		return false;
	dev->fw.stalled_slots |= BIT(number);
	dev->stalls[number].fire = mink_end_stall;
	mink_timer_start(dev, &dev->stalls[number], rule->values[MINK_KEY_FOR]);
	return true;
}

static void run_slot(struct mink_dev *dev, unsigned int number)
{
	u64 addr = dev->fw.cmdq_addr + (number << MINK_LOG_CMD_STRIDE);
	/* The command that creates the command EQ is itself polled for. */
	bool event = dev->listeners[MINK_EVENT_CMD];
	bool waited = dev->fw.waiting_slots & BIT(number);
	bool stalled = dev->fw.stalled_slots & BIT(number);
	struct mink_cmd_slot slot;
	int result;

	dev->fw.waiting_slots &= ~BIT(number);
	dev->fw.stalled_slots &= ~BIT(number);
	if (!mink_dma_read(dev, addr, &slot, sizeof(slot)))
		return;
	if (!(slot.status_own & MINK_CMDQ_OWNER_DEVICE)) {
		mink_guest_error(dev, "command doorbell for a slot that software owns", number);
		return;
	}
	if (!waited && !stalled && stall(dev, number, &slot))
		return;

	result = deliver(dev, &slot, waited);
	if (result == MINK_STATUS_WAIT) {
		dev->fw.waiting_slots |= BIT(number);
		return;
	}
	if (result)
		mink_guest_error(dev, delivery_errors[result], number);

	slot.status_own = result << 1;
	mink_dma_publish(dev, addr, &slot, sizeof(slot));
	if (event)
		mink_event(dev, &(struct mink_eqe){ .type = MINK_EVENT_CMD,
						    .cmd.slots = __cpu_to_be32(BIT(number)) });
}

static void run_slots(struct mink_dev *dev, u32 slots)
{
	for (; slots; slots &= slots - 1)
		run_slot(dev, __builtin_ctz(slots));
}

static void serve(struct mink_dev *dev, u32 slots)
{
	run_slots(dev, slots);
	if (!dev->fw.pages.asked)
		run_slots(dev, dev->fw.waiting_slots);
	mink_pages_balance(dev);
}

void mink_cmdq_doorbell(struct mink_dev *dev, u32 slots)
{
	if (dev->fw.cmdq_addr)
		serve(dev, slots & ~dev->fw.stalled_slots);
	else
		mink_guest_error(dev, "command doorbell before the queue's address", slots);
}

void mink_cmdq_resume(struct mink_dev *dev, u32 slots)
{
	if (slots & dev->fw.stalled_slots)
		serve(dev, slots & dev->fw.stalled_slots);
}
