// SPDX-License-Identifier: GPL-2.0-or-later
/* A kernel user of the verbs, which runs one test for each ioctl. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/netdevice.h>

#include "loop.h"

static const struct {
	unsigned int command;
	int (*run)(struct mink_loop *loop, const struct mink_test_request *request);
} tests[] = {
#ifdef HAS_RESIZE
	[_IOC_NR(MINK_TEST_RESIZE)] = { MINK_TEST_RESIZE, mink_test_resize },
	[_IOC_NR(MINK_TEST_RESIZE_BUSY)] = { MINK_TEST_RESIZE_BUSY, mink_test_resize_busy },
#endif
	[_IOC_NR(MINK_TEST_FAST_REG)] = { MINK_TEST_FAST_REG, mink_test_fast_reg },
	[_IOC_NR(MINK_TEST_CREATE)] = { MINK_TEST_CREATE, mink_test_create },
	[_IOC_NR(MINK_TEST_RACE)] = { MINK_TEST_RACE, mink_test_race },
	[_IOC_NR(MINK_TEST_OVERSIZE)] = { MINK_TEST_OVERSIZE, mink_test_oversize },
	[_IOC_NR(MINK_TEST_UMR_LIST)] = { MINK_TEST_UMR_LIST, mink_test_umr_list },
	[_IOC_NR(MINK_TEST_COMPLETIONS)] = { MINK_TEST_COMPLETIONS, mink_test_completions },
};

static struct dentry *control;

static struct ib_device *find_device(u32 ifindex)
{
	struct net_device *netdev = dev_get_by_index(&init_net, ifindex);
	struct ib_device *device = NULL;

	if (netdev)
		device = ib_device_get_by_netdev(netdev, RDMA_DRIVER_UNKNOWN);
	dev_put(netdev);
	return device;
}

static long mink_test_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct mink_test_request request;
	struct mink_loop loop = {};
	int err;

	if (_IOC_NR(command) >= ARRAY_SIZE(tests) || tests[_IOC_NR(command)].command != command)
		return -ENOTTY;
	if (copy_from_user(&request, (void __user *)argument, sizeof(request)))
		return -EFAULT;
	loop.device = find_device(request.ifindex);
	if (!loop.device)
		return -ENODEV;

	err = tests[_IOC_NR(command)].run(&loop, &request);
	if (err && err != -EIO)
		err = mink_loop_fail(&loop, "a verb failed: %pe", ERR_PTR(err));
	mink_loop_close(&loop);
	ib_device_put(loop.device);
	return err;
}

static const struct file_operations mink_test_operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = mink_test_ioctl,
};

static int __init mink_test_init(void)
{
	control = debugfs_create_file("mink_test", 0600, NULL, NULL, &mink_test_operations);
	return PTR_ERR_OR_ZERO(control);
}

static void __exit mink_test_exit(void)
{
	debugfs_remove(control);
}

module_init(mink_test_init);
module_exit(mink_test_exit);
MODULE_DESCRIPTION("Tests of the kernel's verbs");
MODULE_LICENSE("GPL");
