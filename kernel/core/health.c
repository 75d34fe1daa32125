// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Detecting that the device has failed, stopping its DMA, and scheduling its recovery. */
#include <linux/module.h>

#include "core.h"
#include "trace.h"

#define HEALTH_PERIOD HZ
#define HEALTH_MAX_STALLS 5
#define RECOVERY_DELAY (HZ / 4)

static bool recover = true;
module_param(recover, bool, 0644);
MODULE_PARM_DESC(recover, "Reset a device that has failed, and start it again");

/*
 * Marks the device as failed, and turns off its bus mastering. Once this returns, the device can no
 * longer reach memory and every command fails at once. Teardown may then free memory to which
 * firmware still holds references.
 */
void mink_fail(struct mink_dev *dev, const char *fmt, ...)
{
	struct mink_health *health = &dev->health;
	va_list args;

	guard(mutex)(&health->lock);
	if (health->failed)
		return;

	va_start(args, fmt);
	vsnprintf(health->cause, sizeof(health->cause), fmt, args);
	va_end(args);
	pci_err(dev->pdev, "the device has failed: %s\n", health->cause);
	trace_mink_device_failed(dev, health->cause);

	pci_clear_master(dev->pdev);
	/* Pairs with mink_has_failed(). */
	smp_store_release(&health->failed, true);
	wake_up_all(&dev->cmd.wait);
	/* Notify from a work item, because the caller may hold locks that the listeners take. */
	schedule_work(&health->report);
}

static void recover_later(struct mink_dev *dev)
{
	queue_delayed_work(system_unbound_wq, &dev->health.recover, RECOVERY_DELAY);
}

static void mink_health_report(struct work_struct *work)
{
	struct mink_dev *dev = container_of(work, struct mink_dev, health.report);

	mink_devlink_report(dev);
	blocking_notifier_call_chain(&dev->notifier, MINK_DEV_FAILED, NULL);
	if (READ_ONCE(recover))
		recover_later(dev);
}

/*
 * Removal cancels this work while it holds the device lock. Waiting for that lock here would
 * deadlock, so try again later if it is taken.
 */
static void mink_health_recover(struct work_struct *work)
{
	struct mink_dev *dev = container_of(work, struct mink_dev, health.recover.work);

	if (!device_trylock(&dev->pdev->dev)) {
		recover_later(dev);
		return;
	}
	if (dev->started && mink_has_failed(dev) && mink_waits_for_pf(dev))
		recover_later(dev);
	else if (dev->started && mink_has_failed(dev))
		mink_restart(dev);
	device_unlock(&dev->pdev->dev);
}

/*
 * Firmware can still carry traffic while it reports a syndrome, or while its health counter has
 * stopped, so either alone is only logged. Both together, or a request for a reset, are fatal.
 */
static void check_firmware(struct mink_dev *dev)
{
	u32 counter = ioread32be(dev->iseg + MINK_ISEG_HEALTH_COUNTER);
	u8 syndrome = ioread8(dev->iseg + MINK_ISEG_HEALTH_SYNDROME);
	struct mink_health *health = &dev->health;

	trace_mink_health_poll(dev, counter, syndrome);
	if (mink_firmware_wants_reset(dev))
		mink_fail(dev, "firmware asks for a reset, syndrome %#x", syndrome);
	else if (syndrome && counter == health->counter)
		mink_fail(dev, "firmware has stopped, syndrome %#x", syndrome);
	else if (syndrome && syndrome != health->syndrome)
		pci_warn(dev->pdev, "firmware reports syndrome %#x\n", syndrome);
	health->syndrome = syndrome;

	health->stalls = counter == health->counter ? health->stalls + 1 : 0;
	health->counter = counter;
	if (health->stalls == HEALTH_MAX_STALLS)
		pci_warn(dev->pdev, "firmware's health counter has stopped\n");
}

static void mink_health_poll(struct work_struct *work)
{
	struct mink_dev *dev = container_of(work, struct mink_dev, health.poll.work);

	/* A function reset turns the BAR off, so look for one before reading any register. */
	if (mink_config_was_reset(dev))
		mink_fail(dev, "it was reset without notice, and has lost its PCI configuration");
	else if (!pci_device_is_present(dev->pdev) ||
		 PCI_POSSIBLE_ERROR(ioread32be(dev->iseg + MINK_ISEG_HEALTH_FW_VER)))
		mink_fail(dev, "it does not answer on PCI");
	else if (mink_interface_is_disabled(dev))
		mink_fail(dev, "it was reset without notice, and has lost its command queue");
	else
		check_firmware(dev);

	if (!mink_has_failed(dev))
		schedule_delayed_work(&dev->health.poll, round_jiffies_relative(HEALTH_PERIOD));
}

void mink_health_init(struct mink_dev *dev)
{
	mutex_init(&dev->health.lock);
	INIT_WORK(&dev->health.report, mink_health_report);
	INIT_DELAYED_WORK(&dev->health.poll, mink_health_poll);
	INIT_DELAYED_WORK(&dev->health.recover, mink_health_recover);
}

void mink_health_cleanup(struct mink_dev *dev)
{
	cancel_delayed_work_sync(&dev->health.recover);
}

void mink_health_start(struct mink_dev *dev)
{
	schedule_delayed_work(&dev->health.poll, HEALTH_PERIOD);
}

void mink_health_stop(struct mink_dev *dev)
{
	cancel_delayed_work_sync(&dev->health.poll);
	/* devlink counts every failure, also one that is found as the device stops. */
	flush_work(&dev->health.report);
}
