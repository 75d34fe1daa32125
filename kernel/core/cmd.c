// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The command queue, which carries a command's input to firmware and its output back.
 *
 * Commands run concurrently, one in each slot. The driver polls for their completion until the
 * command EQ exists. A command that times out fails the whole device, because firmware could
 * otherwise still write the output, or create an object, in memory that has been freed.
 */
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/iopoll.h>
#include <linux/module.h>

#include "core.h"
#include "trace.h"

#define CMD_POLL_US 200
#define CMD_MAX_LOG_SLOTS 5

static unsigned int command_timeout = 60;
module_param(command_timeout, uint, 0644);
MODULE_PARM_DESC(command_timeout, "Seconds, from 1 to 3600, that firmware may take over a command");

struct mailbox_block {
	struct mink_cmd_block *cpu;
	dma_addr_t dma;
};

/* The part of an input or output that does not fit the slot. */
struct mailbox {
	struct mailbox_block *blocks;
	u32 count;
};

struct command {
	enum mink_opcode op;
	u8 token;
	const void *in;
	void *out;
	size_t in_len;
	size_t out_len;
	struct mailbox in_box;
	struct mailbox out_box;
};

static void mailbox_free(struct mink_cmd_queue *queue, struct mailbox *box)
{
	for (u32 i = 0; i < box->count; i++)
		dma_pool_free(queue->blocks, box->blocks[i].cpu, box->blocks[i].dma);
	kvfree(box->blocks);
}

/* The caller must call mailbox_free(), even if this fails. */
static int mailbox_alloc(struct mink_cmd_queue *queue, struct mailbox *box, size_t len, u8 token)
{
	u32 count = DIV_ROUND_UP(len - MINK_CMDQ_INLINE, MINK_CMDQ_BLOCK_DATA);

	box->blocks = kvmalloc_array(count, sizeof(*box->blocks), GFP_KERNEL);
	if (!box->blocks)
		return -ENOMEM;

	for (; box->count < count; box->count++) {
		struct mailbox_block *block = &box->blocks[box->count];

		block->cpu = dma_pool_zalloc(queue->blocks, GFP_KERNEL, &block->dma);
		if (!block->cpu)
			return -ENOMEM;
		block->cpu->number = cpu_to_be32(box->count);
		block->cpu->token = token;
		if (box->count)
			block[-1].cpu->next = cpu_to_be64(block->dma);
	}
	return 0;
}

static __be64 mailbox_address(const struct mailbox *box)
{
	return cpu_to_be64(box->count ? box->blocks[0].dma : 0);
}

static size_t block_offset(u32 number)
{
	return MINK_CMDQ_INLINE + (size_t)number * MINK_CMDQ_BLOCK_DATA;
}

static size_t block_bytes(u32 number, size_t len)
{
	return min_t(size_t, len - block_offset(number), MINK_CMDQ_BLOCK_DATA);
}

static u8 slot_signature(const struct mink_cmd_slot *slot)
{
	u64 sum = 0;

	for (size_t i = 0; i < sizeof(*slot); i += sizeof(sum))
		sum ^= mink_load64((const u8 *)slot + i);
	sum ^= sum >> 32;
	sum ^= sum >> 16;
	return ~(sum ^ sum >> 8);
}

static void write_input(struct mink_cmd_slot *slot, const struct command *cmd)
{
	*slot = (struct mink_cmd_slot){
		.type = MINK_CMDQ_TYPE_PCI,
		.in_len = cpu_to_be32(cmd->in_len),
		.in_ptr = mailbox_address(&cmd->in_box),
		.out_ptr = mailbox_address(&cmd->out_box),
		.out_len = cpu_to_be32(cmd->out_len),
		.token = cmd->token,
		.status_own = MINK_CMDQ_OWNER_DEVICE,
	};
	memcpy(slot->in, cmd->in, MINK_CMDQ_INLINE);
	slot->signature = slot_signature(slot);

	for (u32 i = 0; i < cmd->in_box.count; i++)
		memcpy(cmd->in_box.blocks[i].cpu->data, cmd->in + block_offset(i),
		       block_bytes(i, cmd->in_len));
}

static void read_output(const struct mink_cmd_slot *slot, const struct command *cmd)
{
	memcpy(cmd->out, slot->out, MINK_CMDQ_INLINE);
	for (u32 i = 0; i < cmd->out_box.count; i++)
		memcpy(cmd->out + block_offset(i), cmd->out_box.blocks[i].cpu->data,
		       block_bytes(i, cmd->out_len));
}

static unsigned int take_slot(struct mink_cmd_queue *queue, enum mink_opcode op)
{
	unsigned int index = 0;

	if (op == MINK_OP_MANAGE_PAGES) {
		mutex_lock(&queue->page_slot_lock);
		return queue->page_slot;
	}
	/* The semaphore guarantees that a slot is free, but does not say which. */
	down(&queue->free_slots);
	while (test_and_set_bit_lock(index, &queue->busy))
		index = (index + 1) % queue->page_slot;
	return index;
}

static void release_slot(struct mink_cmd_queue *queue, unsigned int index)
{
	if (index == queue->page_slot) {
		mutex_unlock(&queue->page_slot_lock);
		return;
	}
	clear_bit_unlock(index, &queue->busy);
	up(&queue->free_slots);
}

static bool is_completed(const struct mink_cmd_slot *slot)
{
	return !(READ_ONCE(slot->status_own) & MINK_CMDQ_OWNER_DEVICE);
}

/*
 * With events, wait for the completion event as well as the owner bit. A slot is then not reused
 * while its event is outstanding, so the command EQ never holds more events than there are slots.
 */
static void wait_for_slot(struct mink_dev *dev, const struct mink_cmd_slot *slot,
			  unsigned int index)
{
	unsigned long seconds = clamp(READ_ONCE(command_timeout), 1, 3600);
	struct mink_cmd_queue *queue = &dev->cmd;
	bool completed;

	if (queue->use_events) {
		mink_eq_poll_commands(dev);
		wait_event_timeout(queue->wait,
				   (!test_bit(index, &queue->pending_events) &&
				    is_completed(slot)) ||
					   mink_has_failed(dev),
				   seconds * HZ);
	} else {
		read_poll_timeout(is_completed, completed, completed || mink_has_failed(dev),
				  CMD_POLL_US, seconds * USEC_PER_SEC, false, slot);
	}
}

static int run_in_slot(struct mink_dev *dev, const struct command *cmd, unsigned int index)
{
	struct mink_cmd_slot *slot = dev->cmd.slots + (index << dev->cmd.log_stride);
	u8 delivery;

	if (mink_has_failed(dev))
		return -EIO;

	write_input(slot, cmd);
	assign_bit(index, &dev->cmd.pending_events, dev->cmd.use_events);
	trace_mink_cmd_submit(dev, cmd->in, cmd->token, index);
	/* iowrite32be() orders the doorbell after the slot and its mailboxes. */
	iowrite32be(BIT(index), dev->iseg + MINK_ISEG_CMD_DOORBELL);
	wait_for_slot(dev, slot, index);
	if (!is_completed(slot)) {
		mink_fail(dev, "no answer to %s", mink_opcode_name(cmd->op));
		return -EIO;
	}

	/* Read the output only after the owner bit has shown that it is complete. */
	dma_rmb();
	delivery = slot->status_own >> 1;
	if (delivery != MINK_DELIVERY_OK) {
		pci_err(dev->pdev, "firmware could not fetch %s: status %#x\n",
			mink_opcode_name(cmd->op), delivery);
		return -EIO;
	}
	read_output(slot, cmd);
	return 0;
}

static int status_to_errno(u8 status)
{
	switch (status) {
	case MINK_STATUS_OK:
		return 0;
	case MINK_STATUS_BAD_OPCODE:
		return -EOPNOTSUPP;
	case MINK_STATUS_BAD_PARAM:
	case MINK_STATUS_BAD_RESOURCE:
	case MINK_STATUS_BAD_RESOURCE_STATE:
	case MINK_STATUS_BAD_INDEX:
	case MINK_STATUS_BAD_QP_STATE:
	case MINK_STATUS_BAD_CQ_SIZE:
		return -EINVAL;
	case MINK_STATUS_RESOURCE_BUSY:
		return -EBUSY;
	case MINK_STATUS_LIMIT_EXCEEDED:
	case MINK_STATUS_NO_RESOURCES:
		return -ENOMEM;
	default:
		return -EIO;
	}
}

#define STATUS_FORMAT "%s failed: %s, syndrome %#x\n"

/*
 * Any user can make firmware refuse a command by passing bad arguments. So by default only errors
 * of the device itself are logged, and the rest go to dynamic debug.
 */
static int check_status(struct mink_dev *dev, const struct command *cmd)
{
	u32 syndrome = mink_get(cmd->out, MINK_OUT_SYNDROME);
	u8 status = mink_get(cmd->out, MINK_OUT_STATUS);
	int err = status_to_errno(status);

	if (err == -EIO)
		dev_err_ratelimited(&dev->pdev->dev, STATUS_FORMAT, mink_opcode_name(cmd->op),
				    mink_status_name(status), syndrome);
	else if (err)
		pci_dbg(dev->pdev, STATUS_FORMAT, mink_opcode_name(cmd->op),
			mink_status_name(status), syndrome);
	return err;
}

/*
 * Writes the opcode into `in` and runs the command. Both buffers must have at least 16 bytes. They
 * are copied, so they may be on the stack. `out` may be NULL if only the status matters.
 */
int mink_cmd_exec(struct mink_dev *dev, enum mink_opcode op, void *in, size_t in_len, void *out,
		  size_t out_len)
{
	struct mink_cmd_queue *queue = &dev->cmd;
	u8 status_only[MINK_OUT_BYTES];
	struct command cmd = {
		.op = op,
		.token = (u32)atomic_inc_return(&queue->token) % U8_MAX + 1,
		.in = in,
		.in_len = in_len,
		.out = out ?: status_only,
		.out_len = out ? out_len : sizeof(status_only),
	};
	unsigned int index;
	int err;

	mink_set(in, MINK_IN_OPCODE, op);
	err = mailbox_alloc(queue, &cmd.in_box, cmd.in_len, cmd.token);
	if (!err)
		err = mailbox_alloc(queue, &cmd.out_box, cmd.out_len, cmd.token);
	if (!err) {
		index = take_slot(queue, op);
		err = run_in_slot(dev, &cmd, index);
		release_slot(queue, index);
	}
	mailbox_free(queue, &cmd.out_box);
	mailbox_free(queue, &cmd.in_box);
	if (err) {
		trace_mink_cmd_complete(dev, op, cmd.token, NULL, err);
		return err;
	}
	err = check_status(dev, &cmd);
	trace_mink_cmd_complete(dev, op, cmd.token, cmd.out, err);
	return err;
}

void mink_cmd_complete(struct mink_dev *dev, unsigned long slots)
{
	unsigned int index;

	for_each_set_bit(index, &slots, BIT(CMD_MAX_LOG_SLOTS))
		clear_bit(index, &dev->cmd.pending_events);
	if (wq_has_sleeper(&dev->cmd.wait))
		wake_up_all(&dev->cmd.wait);
}

int mink_cmd_init(struct mink_dev *dev)
{
	u32 revision = ioread32be(dev->iseg + MINK_ISEG_CMDIF_REV) >> 16;
	u32 geometry = ioread32be(dev->iseg + MINK_ISEG_CMDQ_ADDR_L);
	unsigned int log_slots = geometry >> 4 & 0xf;
	struct mink_cmd_queue *queue = &dev->cmd;
	struct device *device = &dev->pdev->dev;

	if (revision != MINK_CMDIF_REVISION)
		return dev_err_probe(device, -ENODEV, "command interface revision is %u, not %u\n",
				     revision, MINK_CMDIF_REVISION);

	queue->log_stride = geometry & 0xf;
	if (!log_slots || log_slots > CMD_MAX_LOG_SLOTS ||
	    BIT(queue->log_stride) < sizeof(struct mink_cmd_slot) ||
	    log_slots + queue->log_stride > MINK_LOG_PAGE)
		return dev_err_probe(
			device, -ENODEV,
			"%lu command slots of %lu bytes: need 2 to %lu of at least %zu bytes, within %u\n",
			BIT(log_slots), BIT(queue->log_stride), BIT(CMD_MAX_LOG_SLOTS),
			sizeof(struct mink_cmd_slot), MINK_PAGE);

	queue->page_slot = mink_ring_size(log_slots) - 1;
	sema_init(&queue->free_slots, queue->page_slot);
	mutex_init(&queue->page_slot_lock);
	init_waitqueue_head(&queue->wait);
	spin_lock_init(&queue->event_lock);
	queue->pending_events = 0;

	queue->blocks = dma_pool_create("mink_cmd", device, sizeof(struct mink_cmd_block),
					MINK_CMDQ_BLOCK_ALIGN, 0);
	if (!queue->blocks)
		return -ENOMEM;
	queue->slots = dma_alloc_coherent(device, MINK_PAGE, &queue->dma, GFP_KERNEL);
	if (!queue->slots) {
		dma_pool_destroy(queue->blocks);
		return -ENOMEM;
	}

	iowrite32be(upper_32_bits(queue->dma), dev->iseg + MINK_ISEG_CMDQ_ADDR_H);
	iowrite32be(lower_32_bits(queue->dma), dev->iseg + MINK_ISEG_CMDQ_ADDR_L);
	return 0;
}

void mink_cmd_cleanup(struct mink_dev *dev)
{
	dma_free_coherent(&dev->pdev->dev, MINK_PAGE, dev->cmd.slots, dev->cmd.dma);
	dma_pool_destroy(dev->cmd.blocks);
}
