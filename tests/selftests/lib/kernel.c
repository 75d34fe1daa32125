// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "check.h"
#include "kernel.h"

int mink_run_in_kernel(unsigned long test, struct mink_test_request request)
{
	static int fd;

	if (!fd) {
		/* The launcher installs the module. In a kernel tree it is built in module/. */
		mink_shell("modprobe -q mink_test || [ -e /sys/module/mink_test ] || "
			   "insmod module/mink_test.ko");
		fd = open("/sys/kernel/debug/mink_test", O_RDWR);
	}
	request.ifindex = if_nametoindex(mink_env("MINK_NETDEV"));
	request.gid_index = atoi(mink_env("MINK_GID"));
	if (!ioctl(fd, test, &request))
		return 0;
	if (errno == ENOTTY)
		return ENOTTY;
	mink_shell("dmesg | grep mink_test: | tail -n 1 | sed 's/^/# /'");
	return -1;
}
