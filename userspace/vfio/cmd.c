// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The command queue.
 *
 * One command runs at a time, in slot 0. While it waits, firmware may ask for pages, so the
 * MANAGE_PAGES commands that answer such requests use the last slot.
 */
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "device.h"

#define READY_MS 120000
#define COMMAND_MS 60000
#define HEALTH_PERIOD_MS 1000
#define MIN_LENGTH 8
#define MAX_LENGTH (64 << 20)

int64_t mink_vfio_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static int wait_for_firmware(struct mink_vfio *dev)
{
	int64_t deadline = mink_vfio_milliseconds() + READY_MS;
	uint32_t word;

	while ((word = mink_vfio_read32(dev, MINK_ISEG_INITIALIZING)) & MINK_NIC_INITIALIZING) {
		if (word == UINT32_MAX || mink_vfio_milliseconds() > deadline)
			return mink_vfio_fail(EIO, "firmware does not become ready");
		usleep(20000);
	}
	return 0;
}

int mink_vfio_cmd_start(struct mink_vfio *dev)
{
	uint32_t shape;

	if (wait_for_firmware(dev))
		return -1;
	shape = mink_vfio_read32(dev, MINK_ISEG_CMDQ_ADDR_L);
	dev->log_slots = shape >> 4 & 0xf;
	dev->log_slot_stride = shape & 0xf;
	if (mink_vfio_read32(dev, MINK_ISEG_CMDIF_REV) >> 16 != MINK_CMDIF_REVISION ||
	    dev->log_slots < 1 || dev->log_slots > 5 || dev->log_slot_stride < 6 ||
	    dev->log_slots + dev->log_slot_stride > MINK_LOG_PAGE)
		return mink_vfio_fail(ENODEV, "%s has an unknown command interface", dev->pci);
	if (mink_vfio_dma_alloc(dev, &dev->cmdq, MINK_PAGE))
		return -1;
	mink_vfio_write32(dev, MINK_ISEG_CMDQ_ADDR_H, dev->cmdq.iova >> 32);
	mink_vfio_write32(dev, MINK_ISEG_CMDQ_ADDR_L, dev->cmdq.iova);
	return wait_for_firmware(dev);
}

int mink_vfio_cmd_stop(struct mink_vfio *dev)
{
	mink_vfio_dma_free(dev, &dev->cmdq);
	return 0;
}

/*
 * Copies the part of a message that does not fit the slot. It goes from `from` into the mailbox, or
 * from the mailbox to `to`, and the other pointer is NULL.
 */
static void copy_mailbox(const struct mink_vfio_dma *mailbox, const uint8_t *from, uint8_t *to,
			 size_t len)
{
	uint8_t *block = mailbox->addr;

	for (size_t at = MINK_CMDQ_INLINE; at < len; at += MINK_CMDQ_BLOCK_DATA) {
		memcpy(to ? to + at : block, from ? from + at : block,
		       MIN(len - at, MINK_CMDQ_BLOCK_DATA));
		block += MINK_CMDQ_BLOCK_ALIGN;
	}
}

static int make_mailbox(struct mink_vfio *dev, struct mink_vfio_dma *mailbox, size_t len)
{
	size_t blocks =
		howmany(MAX(len, MINK_CMDQ_INLINE) - MINK_CMDQ_INLINE, MINK_CMDQ_BLOCK_DATA);

	if (blocks && mink_vfio_dma_alloc(dev, mailbox, blocks * MINK_CMDQ_BLOCK_ALIGN))
		return -1;
	for (size_t i = 0; i < blocks; i++) {
		struct mink_cmd_block *block = (void *)(mailbox->addr + i * MINK_CMDQ_BLOCK_ALIGN);

		if (i + 1 < blocks)
			block->next = htobe64(mailbox->iova + (i + 1) * MINK_CMDQ_BLOCK_ALIGN);
		block->number = htobe32(i);
		block->token = dev->token;
	}
	return 0;
}

void mink_vfio_mark_failed(struct mink_vfio *dev)
{
	mink_vfio_pci_stop_dma(dev);
	dev->failed = true;
}

/* The last value that firmware's health counter was seen to take, and when. */
struct heartbeat {
	uint32_t counter;
	int64_t time;
};

/* A card can report a syndrome, or stop its counter, and still work. Neither alone is fatal. */
static int check_health(struct mink_vfio *dev, struct heartbeat *last)
{
	const volatile uint8_t *bar = dev->bar;
	uint32_t counter = mink_vfio_read32(dev, MINK_ISEG_HEALTH_COUNTER);
	uint8_t syndrome = bar[MINK_ISEG_HEALTH_SYNDROME];
	int64_t now = mink_vfio_milliseconds();

	if (counter != last->counter)
		*last = (struct heartbeat){ counter, now };
	if (syndrome && bar[MINK_ISEG_HEALTH_SEVERITY] & MINK_HEALTH_WANTS_RESET)
		return mink_vfio_fail(EIO, "firmware asks for a reset, syndrome %#x", syndrome);
	if (syndrome && now - last->time > HEALTH_PERIOD_MS)
		return mink_vfio_fail(EIO, "firmware has stopped, syndrome %#x", syndrome);
	return 0;
}

static int wait_for_slot(struct mink_vfio *dev, const struct mink_cmd_slot *slot, bool poll_events)
{
	const char *name = mink_opcode_name(mink_get(slot->in, MINK_IN_OPCODE));
	struct heartbeat heartbeat = { .time = mink_vfio_milliseconds() };
	int64_t deadline = heartbeat.time + COMMAND_MS;

	while (*(const volatile uint8_t *)&slot->status_own & MINK_CMDQ_OWNER_DEVICE) {
		int result = dev->failed || mink_vfio_milliseconds() > deadline ?
				     mink_vfio_fail(EIO, "firmware did not answer %s", name) :
				     check_health(dev, &heartbeat);

		/* The device still owns the slot and its mailboxes, so no command can follow. */
		if (result) {
			mink_vfio_mark_failed(dev);
			return result;
		}
		if (poll_events)
			mink_vfio_eqs_poll(dev, 1);
		else
			usleep(1000);
	}
	mink_vfio_barrier();
	if (slot->status_own)
		return mink_vfio_fail(EIO, "firmware could not fetch %s: delivery status %#x", name,
				      slot->status_own >> 1);
	return 0;
}

static void sign(struct mink_cmd_slot *slot)
{
	uint8_t sum = 0xff;

	for (size_t i = 0; i < sizeof(*slot); i++)
		sum ^= ((uint8_t *)slot)[i];
	slot->signature = sum;
}

int mink_vfio_command(struct mink_vfio *dev, const void *in, size_t in_len, void *out,
		      size_t out_len)
{
	struct mink_vfio_dma inbox = {}, outbox = {};
	struct mink_cmd_slot *slot;
	unsigned int index;
	int result = -1;

	if (MIN(in_len, out_len) < MIN_LENGTH || MAX(in_len, out_len) > MAX_LENGTH)
		return mink_vfio_fail(EINVAL, "a command and its answer take 8 bytes to 64 MiB");
	if (dev->failed)
		return mink_vfio_fail(EIO, "firmware has stopped answering");
	index = mink_get(in, MINK_IN_OPCODE) == MINK_OP_MANAGE_PAGES ?
			mink_ring_mask(dev->log_slots) :
			0;
	dev->token++;
	if (make_mailbox(dev, &inbox, in_len) || make_mailbox(dev, &outbox, out_len))
		goto out;

	slot = (void *)(dev->cmdq.addr + (index << dev->log_slot_stride));
	*slot = (struct mink_cmd_slot){
		.type = MINK_CMDQ_TYPE_PCI,
		.in_len = htobe32(in_len),
		.in_ptr = htobe64(inbox.iova),
		.out_len = htobe32(out_len),
		.out_ptr = htobe64(outbox.iova),
		.token = dev->token,
		.status_own = MINK_CMDQ_OWNER_DEVICE,
	};
	memcpy(slot->in, in, MIN(in_len, MINK_CMDQ_INLINE));
	copy_mailbox(&inbox, in, NULL, in_len);
	sign(slot);
	mink_vfio_write32(dev, MINK_ISEG_CMD_DOORBELL, 1U << index);

	result = wait_for_slot(dev, slot, !index);
	if (!result) {
		memcpy(out, slot->out, MIN(out_len, MINK_CMDQ_INLINE));
		copy_mailbox(&outbox, NULL, out, out_len);
	}
out:
	mink_vfio_dma_free(dev, &inbox);
	mink_vfio_dma_free(dev, &outbox);
	return result;
}

int mink_vfio_exec(struct mink_vfio *dev, enum mink_opcode op, void *in, size_t in_len, void *out,
		   size_t out_len)
{
	uint8_t header[MINK_OUT_BYTES];

	if (!out) {
		out = header;
		out_len = sizeof(header);
	}
	mink_set(in, MINK_IN_OPCODE, op);
	if (mink_vfio_command(dev, in, in_len, out, out_len))
		return -1;
	if (mink_get(out, MINK_OUT_STATUS))
		return mink_vfio_fail(EREMOTEIO, "%s failed with %s, syndrome %#x",
				      mink_opcode_name(op),
				      mink_status_name(mink_get(out, MINK_OUT_STATUS)),
				      (uint32_t)mink_get(out, MINK_OUT_SYNDROME));
	return 0;
}

static int exec_create(struct mink_vfio *dev, enum mink_opcode op, void *in, size_t in_len,
		       uint32_t *id)
{
	uint8_t out[MINK_OUT_BYTES];

	if (mink_vfio_exec(dev, op, in, in_len, out, sizeof(out)))
		return -1;
	if (id)
		*id = mink_get(out, MINK_OUT_OBJECT);
	return 0;
}

int mink_vfio_exec_on(struct mink_vfio *dev, enum mink_opcode op, uint32_t object, uint32_t *id)
{
	uint8_t in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OBJECT, object);
	return exec_create(dev, op, in, sizeof(in), id);
}

int mink_vfio_exec_ring(struct mink_vfio *dev, enum mink_opcode op, const void *in, size_t in_len,
			const struct mink_vfio_dma *ring, uint32_t *id)
{
	size_t pages = ring->bytes / MINK_PAGE, len = in_len + pages * sizeof(uint64_t);
	uint8_t *whole = mink_vfio_alloc(len);
	int result;

	if (!whole)
		return -1;
	memcpy(whole, in, in_len);
	for (size_t i = 0; i < pages; i++)
		mink_store64(whole + in_len + i * sizeof(uint64_t), ring->iova + i * MINK_PAGE);
	result = exec_create(dev, op, whole, len, id);
	free(whole);
	return result;
}
