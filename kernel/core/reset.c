// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Resetting firmware or the PCI function, and detecting resets that someone else has done. */
#include <linux/iopoll.h>

#include "core.h"
#include "trace.h"

/* The three bits of the interface's state. MINK_NIC_RESET is the value that has them all set. */
#define NIC_STATE_MASK MINK_NIC_RESET

#define FW_RESET_TIMEOUT_US (60 * USEC_PER_SEC)
#define FW_RESET_POLL_US (20 * USEC_PER_MSEC)

static void free_config(void *config)
{
	kfree(config);
}

/*
 * Keeps a copy of the PCI configuration for as long as the driver is bound. After a PCIe error or
 * an unannounced reset it is too late to save one, and the PCI core restores its own only once.
 */
int mink_config_save(struct mink_dev *dev)
{
	int err = pci_save_state(dev->pdev);

	if (err)
		return err;
	dev->config = pci_store_saved_state(dev->pdev);
	if (!dev->config)
		return -ENOMEM;
	return devm_add_action_or_reset(&dev->pdev->dev, free_config, dev->config);
}

void mink_config_restore(struct mink_dev *dev)
{
	pci_load_saved_state(dev->pdev, dev->config);
	pci_restore_state(dev->pdev);
}

/*
 * Every PCI reset clears the command register. A device that is gone reads as all ones instead.
 * A VF's BAR stays on, and mink_interface_is_disabled() then tells of the reset.
 */
bool mink_config_was_reset(struct mink_dev *dev)
{
	u16 command;

	pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
	return !dev->pdev->is_virtfn && !(command & PCI_COMMAND_MEMORY);
}

/* While its PF is being reset, a VF is first off the bus, and then not enabled by firmware. */
bool mink_waits_for_pf(struct mink_dev *dev)
{
	u16 command;

	pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
	return dev->pdev->is_virtfn &&
	       (PCI_POSSIBLE_ERROR(command) ||
		ioread32be(dev->iseg + MINK_ISEG_INITIALIZING) & MINK_NIC_INITIALIZING);
}

/* The interface is disabled from a reset until the driver gives it a command queue. */
bool mink_interface_is_disabled(struct mink_dev *dev)
{
	u32 state = ioread32be(dev->iseg + MINK_ISEG_CMDQ_ADDR_L) & NIC_STATE_MASK;

	return state == MINK_NIC_DISABLED;
}

bool mink_firmware_wants_reset(struct mink_dev *dev)
{
	return ioread8(dev->iseg + MINK_ISEG_HEALTH_SYNDROME) &&
	       ioread8(dev->iseg + MINK_ISEG_HEALTH_SEVERITY) & MINK_HEALTH_WANTS_RESET;
}

static int reset_firmware(struct mink_dev *dev)
{
	void __iomem *reg = dev->iseg + MINK_ISEG_CMDQ_ADDR_L;
	bool disabled;
	int err;

	iowrite32be(ioread32be(reg) | MINK_NIC_RESET, reg);
	err = readx_poll_timeout(mink_interface_is_disabled, dev, disabled,
				 disabled || !pci_device_is_present(dev->pdev), FW_RESET_POLL_US,
				 FW_RESET_TIMEOUT_US);
	return err ?: (disabled ? 0 : -ENODEV);
}

static int reset_function(struct mink_dev *dev)
{
	int err = pcie_reset_flr(dev->pdev, false);

	mink_config_restore(dev);
	return err;
}

/* On a card, a function reset does not restart firmware, which all the functions share. */
static bool needs_firmware_reset(struct mink_dev *dev)
{
	return !PCI_POSSIBLE_ERROR(ioread32be(dev->iseg + MINK_ISEG_HEALTH_FW_VER)) &&
	       mink_firmware_wants_reset(dev) &&
	       ioread32be(dev->iseg + MINK_ISEG_INITIALIZING) & MINK_NIC_CAN_RESET;
}

/*
 * Resets the device if the driver has marked it as failed, or firmware reports a syndrome.
 * Nothing may be using the device. It stays marked as failed if the reset does not work.
 */
void mink_reset_if_needed(struct mink_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	int err;

	if (pci_channel_offline(pdev) || !pci_device_is_present(pdev))
		return;
	if (mink_config_was_reset(dev))
		mink_config_restore(dev);
	if (!dev->health.failed && !ioread8(dev->iseg + MINK_ISEG_HEALTH_SYNDROME))
		return;

	if (needs_firmware_reset(dev)) {
		err = reset_firmware(dev);
		trace_mink_reset_firmware(dev, err);
		if (!err) {
			dev->health.failed = false;
			return;
		}
		pci_err(pdev, "cannot reset firmware: %pe\n", ERR_PTR(err));
	}
	err = reset_function(dev);
	trace_mink_reset_function(dev, err);
	if (err)
		pci_err(pdev, "cannot reset the function: %pe\n", ERR_PTR(err));
	else
		dev->health.failed = false;
}
