// SPDX-License-Identifier: GPL-2.0-or-later
/* The host's entry points, and the init segment. */
#include "core/device.h"

/* The four are BlueFlame's, the delay line's, and those that end a flap and an unplug. */
#define MAX_TIMERS \
	(BIT(MINK_LOG_MAX_QP) + BIT(MINK_LOG_MAX_CQ) + BIT(MINK_LOG_CMD_SLOTS) + MINK_MAX_RULES + 4)

void mink_guest_error(struct mink_dev *dev, const char *what, u64 detail)
{
	dev->stats.guest_errors++;
	dev->ops->trace_guest_error(dev->host, what, detail);
}

void mink_drop(struct mink_dev *dev, const char *why, u64 detail)
{
	dev->stats.dropped_frames++;
	dev->ops->trace_drop(dev->host, why, detail);
}

bool mink_dma_read(struct mink_dev *dev, u64 addr, void *buf, size_t len)
{
	if (dev->ops->dma_read(dev->host, addr, buf, len))
		return true;
	memset(buf, 0, len);
	mink_guest_error(dev, "DMA read outside memory", addr);
	return false;
}

bool mink_dma_write(struct mink_dev *dev, u64 addr, const void *buf, size_t len)
{
	if (dev->ops->dma_write(dev->host, addr, buf, len))
		return true;
	mink_guest_error(dev, "DMA write outside memory", addr);
	return false;
}

bool mink_dma_publish(struct mink_dev *dev, u64 addr, const void *entry, size_t len)
{
	size_t body = len - 8;

	return mink_dma_write(dev, addr, entry, body) &&
	       mink_dma_write(dev, addr + body, (const u8 *)entry + body, 8);
}

struct mink_dev *mink_create(const struct mink_config *config, const struct mink_host_ops *ops,
			     void *host)
{
	struct mink_dev *dev = calloc(1, sizeof(*dev));

	if (!dev)
		return NULL;
	dev->ops = ops;
	dev->host = host;
	dev->config = *config;
	dev->wake_at = MINK_NEVER;
	dev->port.carrier = true;
	mink_sched_init(&dev->sched);
	mink_faults_init(dev);
	dev->timers.heap = calloc(MAX_TIMERS + 1, sizeof(*dev->timers.heap));
	if (!dev->timers.heap || !mink_objects_init(&dev->objects)) {
		mink_destroy(dev);
		return NULL;
	}
	mink_reset(dev);
	return dev;
}

void mink_destroy(struct mink_dev *dev)
{
	mink_reset(dev);
	mink_faults_free(dev);
	mink_objects_free(&dev->objects);
	free(dev->timers.heap);
	free(dev);
}

void mink_reset(struct mink_dev *dev)
{
	mink_firmware_reset(dev);
	mink_uar_reset(dev);
	dev->fw.cmdq_addr = 0;
	dev->interrupts = 0;
}

const struct mink_stats *mink_get_stats(const struct mink_dev *dev)
{
	return &dev->stats;
}

static void run(struct mink_dev *dev)
{
	u64 deadline;

	dev->running = true;
	if (dev->wake_at <= dev->now)
		dev->wake_at = MINK_NEVER;
	mink_timers_run(dev);
	deadline = mink_sched_run(dev) ? dev->now : mink_timers_next(dev);
	if (deadline < dev->wake_at) {
		dev->wake_at = deadline;
		dev->ops->set_timer(dev->host, deadline);
	}
	dev->running = false;

	/* Last, because the guest chooses where an interrupt is written, and so what it does. */
	while (dev->interrupts) {
		unsigned int vector = __builtin_ctzll(dev->interrupts);

		dev->interrupts &= dev->interrupts - 1;
		dev->ops->interrupt(dev->host, vector);
	}
}

void mink_run(struct mink_dev *dev)
{
	if (dev->running)
		return;
	dev->now = dev->ops->now(dev->host);
	run(dev);
}

void mink_receive(struct mink_dev *dev, const void *frame, size_t len)
{
	dev->now = dev->ops->now(dev->host);
	mink_port_receive(dev, frame, len);
}

void mink_link_ready(struct mink_dev *dev)
{
	if (dev->port.paused)
		dev->port.resumed = dev->ops->now(dev->host);
	dev->port.paused = false;
	dev->port.forced_acks = 0;
	mink_run(dev);
}

void mink_set_carrier(struct mink_dev *dev, bool up)
{
	mink_port_set_state(dev, up, dev->port.admin_up);
	mink_run(dev);
}

static u32 read_word(const struct mink_dev *dev, u32 offset)
{
	const struct mink_firmware *fw = &dev->fw;

	switch (offset) {
	case MINK_ISEG_FW_REV:
		return MINK_FW_MINOR << 16 | MINK_FW_MAJOR;
	case MINK_ISEG_CMDIF_REV:
		return MINK_CMDIF_REVISION << 16 | MINK_FW_SUBMINOR;
	case MINK_ISEG_CMDQ_ADDR_H:
		return fw->cmdq_addr >> 32;
	case MINK_ISEG_CMDQ_ADDR_L:
		return (fw->cmdq_addr ? (u32)fw->cmdq_addr : MINK_NIC_DISABLED) |
		       MINK_LOG_CMD_SLOTS << 4 | MINK_LOG_CMD_STRIDE;
	case MINK_ISEG_INITIALIZING:
		return MINK_NIC_CAN_RESET;
	case MINK_ISEG_HEALTH_SEVERITY:
		return fw->wants_reset ? (u32)MINK_HEALTH_WANTS_RESET << 24 : 0;
	case MINK_ISEG_HEALTH_SYNDROME - 1:
		return fw->syndrome << 16;
	case MINK_ISEG_TIMER_H:
		return dev->now >> 32;
	case MINK_ISEG_TIMER_L:
		return dev->now;
	case MINK_ISEG_HEALTH_COUNTER:
		return (fw->syndrome ? fw->died : dev->now) / MINK_MSEC & 0xffffff;
	default:
		return 0;
	}
}

uint64_t mink_bar_read(struct mink_dev *dev, uint32_t offset, unsigned int size)
{
	u32 start = offset & ~7U;
	u64 pair;

	if (offset % size) {
		mink_guest_error(dev, "unaligned register read", offset);
		return 0;
	}
	dev->now = dev->ops->now(dev->host);
	pair = (u64)read_word(dev, start) << 32 | read_word(dev, start + 4);
	return pair << (offset - start) * 8 >> (8 - size) * 8;
}

static void write_init_segment(struct mink_dev *dev, u32 offset, u32 value, unsigned int size)
{
	struct mink_firmware *fw = &dev->fw;

	if (size != 4)
		mink_guest_error(dev, "init segment write of the wrong size", offset);
	else if (offset == MINK_ISEG_CMDQ_ADDR_L && (value & MINK_NIC_RESET) == MINK_NIC_RESET)
		mink_reset(dev);
	else if (fw->syndrome)
		return;
	else if (offset == MINK_ISEG_CMDQ_ADDR_H)
		fw->cmdq_addr = (u64)value << 32 | (u32)fw->cmdq_addr;
	else if (offset == MINK_ISEG_CMDQ_ADDR_L)
		fw->cmdq_addr = fw->cmdq_addr >> 32 << 32 | (value - value % MINK_PAGE);
	else if (offset == MINK_ISEG_CMD_DOORBELL)
		mink_cmdq_doorbell(dev, value);
	else
		mink_guest_error(dev, "write to a read-only register", offset);
}

void mink_bar_write(struct mink_dev *dev, uint32_t offset, uint64_t value, unsigned int size)
{
	dev->now = dev->ops->now(dev->host);
	dev->running = true;
	if (offset < MINK_FIRST_UAR * MINK_PAGE)
		write_init_segment(dev, offset, value, size);
	else if (!dev->fw.syndrome)
		mink_uar_write(dev, offset, value, size);
	run(dev);
}
