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

static u64 slot_addr(const struct mink_cmd_queue *cmdq)
{
	return cmdq->addr + (cmdq->number << MINK_LOG_CMD_STRIDE);
}

static void enter(struct mink_cmd_queue *cmdq, enum mink_cmd_stage stage)
{
	cmdq->stage = stage;
	cmdq->block_addr = __be64_to_cpu(stage == MINK_CMD_READ_INPUT ? cmdq->slot.in_ptr :
									cmdq->slot.out_ptr);
	cmdq->block_number = 0;
}

static void go_idle(struct mink_cmd_queue *cmdq)
{
	free(cmdq->cmd.in);
	free(cmdq->cmd.out);
	cmdq->cmd = (struct mink_cmd){};
	cmdq->stage = MINK_CMD_IDLE;
}

/* Commands that wait for pages get their turn before firmware asks for any more. */
void mink_cmdq_retry(struct mink_cmd_queue *cmdq)
{
	if (cmdq->waiting && !cmdq->fn->fw->pages.asked) {
		cmdq->pending |= cmdq->waiting;
		mink_task_wake(cmdq->fn, &cmdq->task);
	} else {
		mink_pages_balance(cmdq->fn);
	}
}

/* Hands the slot back to the driver. */
static void complete(struct mink_cmd_queue *cmdq, enum mink_delivery delivery)
{
	struct mink_function *fn = cmdq->fn;

	go_idle(cmdq);
	if (delivery)
		mink_guest_error(fn, delivery_errors[delivery], cmdq->number);
	cmdq->slot.status_own = delivery << 1;
	mink_dma_publish(fn, slot_addr(cmdq), &cmdq->slot, sizeof(cmdq->slot));
	if (cmdq->raises_event)
		mink_event(fn, &(struct mink_eqe){ .type = MINK_EVENT_CMD,
						   .cmd.slots = __cpu_to_be32(BIT(cmdq->number)) });
	mink_cmdq_retry(cmdq);
}

static void mink_end_stall(struct mink_timer *timer)
{
	struct mink_stall *stall = container_of(timer, struct mink_stall, timer);

	mink_cmdq_resume(stall->cmdq, BIT(stall - stall->cmdq->stalls));
}

static bool inject_stall(struct mink_cmd_queue *cmdq)
{
	const struct mink_rule *rule = mink_fault_at_doorbell(cmdq->fn->faults, cmdq->slot.in);

	if (!rule)
		return false;
	cmdq->stalled |= BIT(cmdq->number);
	mink_timer_start(cmdq->fn->runtime, &cmdq->stalls[cmdq->number].timer,
			 rule->values[MINK_KEY_FOR]);
	return true;
}

/* Slots take turns, so that a stream of commands in one cannot starve another. */
static void start_next(struct mink_cmd_queue *cmdq)
{
	u32 later = cmdq->pending & ~1U << cmdq->number;
	unsigned int number = __builtin_ctz(later ? later : cmdq->pending);
	bool waited = cmdq->waiting & BIT(number), stalled = cmdq->stalled & BIT(number);
	struct mink_function *fn = cmdq->fn;
	struct mink_cmd *cmd = &cmdq->cmd;

	cmdq->number = number;
	cmdq->pending &= ~BIT(number);
	cmdq->waiting &= ~BIT(number);
	cmdq->stalled &= ~BIT(number);
	if (!mink_dma_read(fn, slot_addr(cmdq), &cmdq->slot, sizeof(cmdq->slot)))
		return;
	if (!(cmdq->slot.status_own & MINK_CMDQ_OWNER_DEVICE)) {
		mink_guest_error(fn, "command doorbell for a slot that software owns", number);
		return;
	}
	if (!waited && !stalled && inject_stall(cmdq))
		return;

	/* Decided now, because the driver polls for the command that creates the command EQ. */
	cmdq->raises_event = fn->queues->listeners[MINK_EVENT_CMD];
	cmd->in_len = __be32_to_cpu(cmdq->slot.in_len);
	cmd->out_len = __be32_to_cpu(cmdq->slot.out_len);
	cmd->waited = waited;
	if (cmdq->slot.type != MINK_CMDQ_TYPE_PCI)
		complete(cmdq, MINK_DELIVERY_BAD_TYPE);
	else if (cmd->in_len < MIN_LENGTH || cmd->in_len > mink_share(fn, MINK_MAX_COMMAND))
		complete(cmdq, MINK_DELIVERY_BAD_INPUT_LENGTH);
	else if (cmd->out_len < MIN_LENGTH || cmd->out_len > mink_share(fn, MINK_MAX_COMMAND))
		complete(cmdq, MINK_DELIVERY_BAD_OUTPUT_LENGTH);
	else
		enter(cmdq, MINK_CMD_CHECK_OUTPUT);
}

/* Both buffers have room for the bytes in the slot itself, even if the command is shorter. */
enum mink_delivery mink_cmdq_allocate_buffers(struct mink_cmd_queue *cmdq)
{
	struct mink_cmd *cmd = &cmdq->cmd;

	cmd->in = calloc(1, mink_max(cmd->in_len, MINK_CMDQ_INLINE));
	cmd->out = calloc(1, mink_max(cmd->out_len, MINK_CMDQ_INLINE));
	if (!cmd->in || !cmd->out)
		return MINK_DELIVERY_INTERNAL_ERROR;
	memcpy(cmd->in, cmdq->slot.in, MINK_CMDQ_INLINE);
	return MINK_DELIVERY_OK;
}

/* Blocks are numbered, so a chain that loops fails on its second lap. */
static enum mink_delivery visit_block(struct mink_cmd_queue *cmdq, u32 at, u32 len)
{
	enum mink_delivery bad_pointer = cmdq->stage == MINK_CMD_READ_INPUT ?
						 MINK_DELIVERY_BAD_INPUT_POINTER :
						 MINK_DELIVERY_BAD_OUTPUT_POINTER;
	struct mink_function *fn = cmdq->fn;
	struct mink_cmd *cmd = &cmdq->cmd;
	u64 addr = cmdq->block_addr;
	struct mink_cmd_block block;

	fn->runtime->budget.spent += MINK_COST_MAILBOX_BLOCK;
	if (!addr || addr % MINK_CMDQ_BLOCK_ALIGN ||
	    !mink_dma_read(fn, addr, &block, sizeof(block)))
		return bad_pointer;
	if (block.token != cmdq->slot.token)
		return MINK_DELIVERY_BAD_TOKEN;
	if (__be32_to_cpu(block.number) != cmdq->block_number++)
		return MINK_DELIVERY_BAD_BLOCK_NUMBER;
	cmdq->block_addr = __be64_to_cpu(block.next);

	if (cmdq->stage == MINK_CMD_READ_INPUT)
		memcpy(cmd->in + at, block.data, len);
	if (cmdq->stage != MINK_CMD_WRITE_OUTPUT)
		return MINK_DELIVERY_OK;
	/* A refused command returns nothing of what its handler had begun to write. */
	if (cmd->cause)
		memset(cmd->out + at, 0, len);
	return mink_dma_write(fn, addr, cmd->out + at, len) ? MINK_DELIVERY_OK : bad_pointer;
}

/* Visits the next block of the stage's mailbox, or ends the stage if there is none. */
static void walk_mailbox(struct mink_cmd_queue *cmdq)
{
	u32 len = cmdq->stage == MINK_CMD_READ_INPUT ? cmdq->cmd.in_len : cmdq->cmd.out_len;
	u32 at = MINK_CMDQ_INLINE + cmdq->block_number * MINK_CMDQ_BLOCK_DATA;
	enum mink_delivery error = MINK_DELIVERY_OK;

	if (at < len) {
		error = visit_block(cmdq, at, mink_min(len - at, MINK_CMDQ_BLOCK_DATA));
	} else if (cmdq->stage == MINK_CMD_CHECK_OUTPUT) {
		error = mink_cmdq_allocate_buffers(cmdq);
		enter(cmdq, MINK_CMD_READ_INPUT);
	} else if (cmdq->stage == MINK_CMD_READ_INPUT) {
		enter(cmdq, MINK_CMD_EXECUTE);
	} else {
		complete(cmdq, MINK_DELIVERY_OK);
	}
	if (error)
		complete(cmdq, error);
}

static void execute(struct mink_cmd_queue *cmdq)
{
	int result = mink_cmd_execute(cmdq->fn, &cmdq->cmd);

	if (result == MINK_STATUS_WAIT) {
		cmdq->waiting |= BIT(cmdq->number);
		go_idle(cmdq);
	} else if (result != MINK_STATUS_AGAIN) {
		memcpy(cmdq->slot.out, cmdq->cmd.out, MINK_CMDQ_INLINE);
		enter(cmdq, MINK_CMD_WRITE_OUTPUT);
	}
}

static enum mink_step mink_cmdq_step(struct mink_task *task)
{
	struct mink_cmd_queue *cmdq = container_of(task, struct mink_cmd_queue, task);

	if (cmdq->stage == MINK_CMD_EXECUTE)
		execute(cmdq);
	else if (cmdq->stage != MINK_CMD_IDLE)
		walk_mailbox(cmdq);
	else if (cmdq->pending)
		start_next(cmdq);
	else
		return MINK_STEP_IDLE;
	return MINK_STEP_AGAIN;
}

/* Commands of an ordinary size finish here. The scheduler takes over what is left of long ones. */
static void serve(struct mink_cmd_queue *cmdq, u32 slots)
{
	struct mink_runtime *runtime = cmdq->fn->runtime;
	u64 since = runtime->budget.spent;

	cmdq->pending |= slots;
	while (!runtime->stopped && !mink_budget_is_spent(&runtime->budget, since))
		if (mink_cmdq_step(&cmdq->task) == MINK_STEP_IDLE)
			return;
	mink_task_wake(cmdq->fn, &cmdq->task);
}

void mink_cmdq_doorbell(struct mink_cmd_queue *cmdq, u32 slots)
{
	u32 running = cmdq->stage == MINK_CMD_IDLE ? 0 : BIT(cmdq->number);

	if (cmdq->addr)
		serve(cmdq, slots & ~cmdq->stalled & ~running);
	else
		mink_guest_error(cmdq->fn, "command doorbell before the queue's address", slots);
}

void mink_cmdq_resume(struct mink_cmd_queue *cmdq, u32 slots)
{
	if (slots & cmdq->stalled)
		serve(cmdq, slots & cmdq->stalled);
}

void mink_cmdq_abort(struct mink_cmd_queue *cmdq)
{
	mink_task_cancel(&cmdq->task);
	go_idle(cmdq);
	cmdq->pending = cmdq->waiting = cmdq->stalled = 0;
}

void mink_cmdq_init(struct mink_cmd_queue *cmdq, struct mink_function *fn)
{
	cmdq->fn = fn;
	cmdq->task = (struct mink_task){ mink_cmdq_step, MINK_PRIORITY_RESPONSES };
	for (size_t i = 0; i < ARRAY_SIZE(cmdq->stalls); i++)
		cmdq->stalls[i] = (struct mink_stall){ cmdq, .timer.fire = mink_end_stall };
}
