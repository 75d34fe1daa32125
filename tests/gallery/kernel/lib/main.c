// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writing a name to the parameter `bug` or `fixed` runs that variant. The write fails with EBADMSG
 * if the bug has shown, and the kernel's log then says how.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <rdma/ib_cache.h>

#include "gallery.h"

#define PORT 1

static const struct {
	const char *name;
	int (*run)(struct mink_loop *loop, bool fixed);
} programs[] = {
	{ "early-rkey", mink_early_rkey },
	{ "free-request", mink_free_request },
	{ "lazy-invalidate", mink_lazy_invalidate },
	{ "no-drain", mink_no_drain },
	{ "unfenced-invalidate", mink_unfenced_invalidate },
};

static char *netdev = "";
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The network device of the RDMA device to use");

static unsigned int gid;
module_param(gid, uint, 0444);
MODULE_PARM_DESC(gid, "The index of the GID to use");

static int run(int (*program)(struct mink_loop *loop, bool fixed), bool fixed)
{
	struct net_device *net = dev_get_by_name(&init_net, netdev);
	struct mink_loop loop = { .patience = (fixed ? 30 : 1) * HZ };
	int err;

	if (net)
		loop.device = ib_device_get_by_netdev(net, RDMA_DRIVER_UNKNOWN);
	dev_put(net);
	if (!loop.device)
		return -ENODEV;
	loop.gid = rdma_get_gid_attr(loop.device, PORT, gid);
	err = PTR_ERR_OR_ZERO(loop.gid);
	if (!err) {
		err = mink_open(&loop) ?: program(&loop, fixed);
		mink_close(&loop);
		rdma_put_gid_attr(loop.gid);
	}
	ib_device_put(loop.device);
	return err;
}

static int mink_gallery_set(const char *name, const struct kernel_param *parameter)
{
	for (int i = 0; i < ARRAY_SIZE(programs); i++)
		if (sysfs_streq(name, programs[i].name))
			return run(programs[i].run, !strcmp(parameter->name, "fixed"));
	return -ENOENT;
}

static const struct kernel_param_ops operations = { .set = mink_gallery_set };

module_param_cb(bug, &operations, NULL, 0200);
MODULE_PARM_DESC(bug, "Runs the bug of this name");
module_param_cb(fixed, &operations, NULL, 0200);
MODULE_PARM_DESC(fixed, "Runs the corrected twin of the bug of this name");

MODULE_DESCRIPTION("Mistakes in the use of the kernel's verbs");
MODULE_LICENSE("GPL");
