// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The module, and the order in which a PCI function comes up and goes down. */
#include <linux/dmapool.h>
#include <linux/module.h>

#include "core.h"
#include "trace.h"

#define ISEG_BYTES (2 * MINK_PAGE)

static int map_uar(struct mink_dev *dev)
{
	phys_addr_t addr;
	int err;

	err = mink_uar_alloc(dev, &dev->uarn, &addr);
	if (err)
		return err;
	dev->uar = ioremap(addr, PAGE_SIZE);
	if (!dev->uar) {
		mink_fw_destroy(dev, MINK_OP_DEALLOC_UAR, dev->uarn);
		return -ENOMEM;
	}
	return 0;
}

static void unmap_uar(struct mink_dev *dev)
{
	iounmap(dev->uar);
	mink_fw_destroy(dev, MINK_OP_DEALLOC_UAR, dev->uarn);
}

/* Each stage relies on those before it, and unwinds itself if it fails. */
static const struct {
	const char *name;
	int (*start)(struct mink_dev *dev);
	void (*stop)(struct mink_dev *dev);
} stages[] = {
	{ "firmware", mink_hca_start, mink_hca_stop },
	{ "doorbells", map_uar, unmap_uar },
	{ "event queues", mink_eqs_create, mink_eqs_destroy },
	{ "the network device", mink_net_attach, mink_net_detach },
	{ "the RDMA device", mink_rdma_add, mink_rdma_remove },
	{ "the e-switch", mink_eswitch_start, mink_eswitch_stop },
};

static void stop_stages(struct mink_dev *dev, size_t count)
{
	while (count--)
		stages[count].stop(dev);
	pci_clear_master(dev->pdev);
	mink_reset_if_needed(dev);
}

static int start_stages(struct mink_dev *dev)
{
	pci_set_master(dev->pdev);
	for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
		int err = stages[i].start(dev);

		if (err) {
			stop_stages(dev, i);
			return dev_err_probe(&dev->pdev->dev, err, "cannot start %s\n",
					     stages[i].name);
		}
	}
	return 0;
}

static int start_device(struct mink_dev *dev)
{
	int err;

	mink_reset_if_needed(dev);
	/* A failed device that could not be reset might still execute a command that timed out. */
	err = mink_has_failed(dev) ? -EIO : start_stages(dev);
	dev->started = !err;
	trace_mink_device_start(dev, err);
	if (!err)
		mink_devlink_restored(dev);
	return err;
}

static void stop_device(struct mink_dev *dev)
{
	if (!dev->started)
		return;
	if (!pci_device_is_present(dev->pdev))
		mink_fail(dev, "it was removed");
	stop_stages(dev, ARRAY_SIZE(stages));
	dev->started = false;
}

/* Stops the device and starts it again. If that fails, it stays down until its next reset. */
void mink_restart(struct mink_dev *dev)
{
	stop_device(dev);
	if (!start_device(dev))
		pci_info(dev->pdev, "the device is back\n");
}

/* Everything that this claims is device-managed, and is released when the driver is unbound. */
static int claim_function(struct mink_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	struct device *device = &pdev->dev;
	resource_size_t start = pci_resource_start(pdev, 0);
	resource_size_t len = pci_resource_len(pdev, 0);

	if (!(pci_resource_flags(pdev, 0) & IORESOURCE_MEM) || len < ISEG_BYTES)
		return dev_err_probe(device, -ENODEV,
				     "BAR 0 is %pR, but must be at least %u bytes of memory\n",
				     &pdev->resource[0], ISEG_BYTES);
	if (!devm_request_mem_region(device, start, len, KBUILD_MODNAME))
		return dev_err_probe(device, -EBUSY, "BAR 0 is in use\n");

	dma_set_mask_and_coherent(device, DMA_BIT_MASK(64));
	dma_set_max_seg_size(device, SZ_2G);
	dev->iseg = devm_ioremap(device, start, ISEG_BYTES);
	dev->records = dmam_pool_create("mink_records", device, L1_CACHE_BYTES, L1_CACHE_BYTES, 0);
	return dev->iseg && dev->records ? 0 : -ENOMEM;
}

static void mink_shutdown(struct pci_dev *pdev)
{
	struct mink_dev *dev = pci_get_drvdata(pdev);

	stop_device(dev);
	mink_health_cleanup(dev);
	mink_net_remove(dev);
	pci_disable_device(pdev);
}

static void mink_remove(struct pci_dev *pdev)
{
	mink_sriov_configure(pdev, 0);
	mink_shutdown(pdev);
}

static int mink_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct mink_dev *dev = devm_kzalloc(&pdev->dev, sizeof(*dev), GFP_KERNEL);
	int err;

	if (!dev)
		return -ENOMEM;
	dev->pdev = pdev;
	BLOCKING_INIT_NOTIFIER_HEAD(&dev->notifier);
	xa_init(&dev->fw_pages);
	xa_init(&dev->cqs);
	xa_init(&dev->qps);
	xa_init(&dev->srqs);
	mutex_init(&dev->esw.lock);
	mink_health_init(dev);
	pci_set_drvdata(pdev, dev);

	err = pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* An earlier kernel may have left this on, and restoring the configuration must not. */
	pci_clear_master(pdev);
	err = claim_function(dev);
	if (!err)
		err = mink_config_save(dev);
	if (!err)
		err = mink_devlink_add(dev);
	if (!err)
		err = start_device(dev);
	if (err)
		mink_remove(pdev);
	return err;
}

static void mink_reset_prepare(struct pci_dev *pdev)
{
	stop_device(pci_get_drvdata(pdev));
}

static void mink_reset_done(struct pci_dev *pdev)
{
	mink_restart(pci_get_drvdata(pdev));
}

/*
 * Even a non-fatal error means that a transaction was lost, and the driver cannot tell which.
 * So every uncorrectable error fails the device, and it is reset before it starts again.
 */
static pci_ers_result_t mink_error_detected(struct pci_dev *pdev, pci_channel_state_t state)
{
	struct mink_dev *dev = pci_get_drvdata(pdev);

	if (dev->started)
		mink_fail(dev, "it had an uncorrectable PCIe error");
	stop_device(dev);
	return state == pci_channel_io_perm_failure ? PCI_ERS_RESULT_DISCONNECT :
						      PCI_ERS_RESULT_NEED_RESET;
}

static pci_ers_result_t mink_slot_reset(struct pci_dev *pdev)
{
	if (!pci_device_is_present(pdev))
		return PCI_ERS_RESULT_DISCONNECT;
	mink_config_restore(pci_get_drvdata(pdev));
	return PCI_ERS_RESULT_RECOVERED;
}

static const struct pci_error_handlers mink_error_handlers = {
	.error_detected = mink_error_detected,
	.slot_reset = mink_slot_reset,
	.resume = mink_reset_done,
	.reset_prepare = mink_reset_prepare,
	.reset_done = mink_reset_done,
};

/*
 * Firmware's state does not survive system sleep, so RDMA users lose their device as they do in a
 * reset. The network device keeps its configuration. The PCI core looks after the power state.
 */
static int mink_suspend(struct device *device)
{
	stop_device(dev_get_drvdata(device));
	return 0;
}

static int mink_resume(struct device *device)
{
	return start_device(dev_get_drvdata(device));
}

static DEFINE_SIMPLE_DEV_PM_OPS(mink_pm_ops, mink_suspend, mink_resume);

/* Match only the model. A real card has other subsystem ids, and needs driver_override. */
static const struct pci_device_id mink_pci_ids[] = {
	{ PCI_DEVICE_SUB(MINK_PCI_VENDOR, MINK_PCI_DEVICE, MINK_PCI_SUBSYSTEM_VENDOR,
			 MINK_PCI_SUBSYSTEM) },
	{ PCI_DEVICE_SUB(MINK_PCI_VENDOR, MINK_PCI_VF_DEVICE, MINK_PCI_SUBSYSTEM_VENDOR,
			 MINK_PCI_SUBSYSTEM) },
	{}
};
MODULE_DEVICE_TABLE(pci, mink_pci_ids);

static struct pci_driver mink_driver = {
	.name = KBUILD_MODNAME,
	.id_table = mink_pci_ids,
	.probe = mink_probe,
	.remove = mink_remove,
	.sriov_configure = mink_sriov_configure,
	.err_handler = &mink_error_handlers,
	.driver.pm = pm_sleep_ptr(&mink_pm_ops),
	/* kexec does not reset the device, so leave firmware ready for the next kernel. */
	.shutdown = mink_shutdown,
};
module_pci_driver(mink_driver);

MODULE_DESCRIPTION("Ethernet and RoCE driver for the mink NIC");
MODULE_LICENSE("Dual BSD/GPL");
