// SPDX-License-Identifier: GPL-2.0-or-later
/* The command queue: slots, mailbox chains and completion events. */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/fault/fault.h"
#include "core/fw/firmware.h"
#include "core/queue/eq.h"
#include "core/queue/queues.h"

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
static enum mink_delivery walk_mailbox(struct mink_function *fn, const struct mink_cmd_slot *slot,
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
		    !mink_dma_read(fn, addr, &block, sizeof(block)))
			return bad_pointer;
		if (block.token != slot->token)
			return MINK_DELIVERY_BAD_TOKEN;
		if (__be32_to_cpu(block.number) != number++)
			return MINK_DELIVERY_BAD_BLOCK_NUMBER;

		if (input)
			memcpy(buf + at, block.data, piece);
		else if (pass == WRITE_OUTPUT && !mink_dma_write(fn, addr, buf + at, piece))
			return bad_pointer;
		addr = __be64_to_cpu(block.next);
	}
	return MINK_DELIVERY_OK;
}

/* Returns a delivery status, or MINK_STATUS_WAIT. */
static int deliver(struct mink_function *fn, struct mink_cmd_slot *slot, bool waited)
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
	result = walk_mailbox(fn, slot, CHECK_OUTPUT, NULL);
	if (result)
		return result;

	in = calloc(1, cmd.in_len < MINK_CMDQ_INLINE ? MINK_CMDQ_INLINE : cmd.in_len);
	cmd.out = calloc(1, cmd.out_len < MINK_CMDQ_INLINE ? MINK_CMDQ_INLINE : cmd.out_len);
	cmd.in = in;
	result = MINK_DELIVERY_INTERNAL_ERROR;
	if (!in || !cmd.out)
		goto out;

	memcpy(in, slot->in, MINK_CMDQ_INLINE);
	result = walk_mailbox(fn, slot, READ_INPUT, in);
	if (result)
		goto out;

	result = MINK_STATUS_WAIT;
	if (!mink_cmd_execute(fn, &cmd))
		goto out;

	memcpy(slot->out, cmd.out, MINK_CMDQ_INLINE);
	result = walk_mailbox(fn, slot, WRITE_OUTPUT, cmd.out);
out:
	free(in);
	free(cmd.out);
	return result;
}

static void mink_end_stall(struct mink_timer *timer)
{
	struct mink_stall *stall = container_of(timer, struct mink_stall, timer);

	mink_cmdq_resume(stall->fn, BIT(stall - stall->fn->fw->stalls));
}

static bool stall(struct mink_function *fn, unsigned int number, const struct mink_cmd_slot *slot)
{
	const struct mink_rule *rule = mink_fault_at_doorbell(fn->faults, slot->in);

	if (!rule)
		return false;
	fn->fw->stalled_slots |= BIT(number);
	fn->fw->stalls[number].fn = fn;
	fn->fw->stalls[number].timer.fire = mink_end_stall;
	mink_timer_start(fn->runtime, &fn->fw->stalls[number].timer, rule->values[MINK_KEY_FOR]);
	return true;
}

static void run_slot(struct mink_function *fn, unsigned int number)
{
	u64 addr = fn->fw->cmdq_addr + (number << MINK_LOG_CMD_STRIDE);
	/* The command that creates the command EQ is itself polled for. */
	bool event = fn->queues->listeners[MINK_EVENT_CMD];
	bool waited = fn->fw->waiting_slots & BIT(number);
	bool stalled = fn->fw->stalled_slots & BIT(number);
	struct mink_cmd_slot slot;
	int result;

	fn->fw->waiting_slots &= ~BIT(number);
	fn->fw->stalled_slots &= ~BIT(number);
	if (!mink_dma_read(fn, addr, &slot, sizeof(slot)))
		return;
	if (!(slot.status_own & MINK_CMDQ_OWNER_DEVICE)) {
		mink_guest_error(fn->runtime, "command doorbell for a slot that software owns",
				 number);
		return;
	}
	if (!waited && !stalled && stall(fn, number, &slot))
		return;

	result = deliver(fn, &slot, waited);
	if (result == MINK_STATUS_WAIT) {
		fn->fw->waiting_slots |= BIT(number);
		return;
	}
	if (result)
		mink_guest_error(fn->runtime, delivery_errors[result], number);

	slot.status_own = result << 1;
	mink_dma_publish(fn, addr, &slot, sizeof(slot));
	if (event)
		mink_event(fn, &(struct mink_eqe){ .type = MINK_EVENT_CMD,
						   .cmd.slots = __cpu_to_be32(BIT(number)) });
}

static void run_slots(struct mink_function *fn, u32 slots)
{
	for (; slots; slots &= slots - 1)
		run_slot(fn, __builtin_ctz(slots));
}

static void serve(struct mink_function *fn, u32 slots)
{
	run_slots(fn, slots);
	if (!fn->fw->pages.asked)
		run_slots(fn, fn->fw->waiting_slots);
	mink_pages_balance(fn);
}

void mink_cmdq_doorbell(struct mink_function *fn, u32 slots)
{
	if (fn->fw->cmdq_addr)
		serve(fn, slots & ~fn->fw->stalled_slots);
	else
		mink_guest_error(fn->runtime, "command doorbell before the queue's address", slots);
}

void mink_cmdq_resume(struct mink_function *fn, u32 slots)
{
	if (slots & fn->fw->stalled_slots)
		serve(fn, slots & fn->fw->stalled_slots);
}
