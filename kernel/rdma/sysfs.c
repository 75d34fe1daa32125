// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The files that describe the device in sysfs. They are mlx5_ib's, since monitors read them. */
#include "rdma.h"

static struct mink_rdma *rdma_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct mink_rdma, ibdev);
}

static ssize_t mink_show_board_id(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", rdma_of(device)->dev->board_id);
}
static DEVICE_ATTR(board_id, 0444, mink_show_board_id, NULL);

static ssize_t mink_show_hca_type(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "MT%u\n", rdma_of(device)->dev->pdev->device);
}
static DEVICE_ATTR(hca_type, 0444, mink_show_hca_type, NULL);

static ssize_t mink_show_hw_rev(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", rdma_of(device)->dev->pdev->revision);
}
static DEVICE_ATTR(hw_rev, 0444, mink_show_hw_rev, NULL);

static ssize_t mink_show_fw_pages(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", READ_ONCE(rdma_of(device)->dev->fw_page_count));
}
static DEVICE_ATTR(fw_pages, 0444, mink_show_fw_pages, NULL);

static ssize_t mink_show_reg_pages(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%ld\n", atomic_long_read(&rdma_of(device)->registered_pages));
}
static DEVICE_ATTR(reg_pages, 0444, mink_show_reg_pages, NULL);

static struct attribute *attributes[] = {
	&dev_attr_board_id.attr, &dev_attr_hca_type.attr,  &dev_attr_hw_rev.attr,
	&dev_attr_fw_pages.attr, &dev_attr_reg_pages.attr, NULL,
};

static const struct attribute_group group = { .attrs = attributes };

const struct ib_device_ops mink_sysfs_ops = {
	.device_group = &group,
};
