// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>
#include <linux/sched.h>

static int __init mink_hang_init(void)
{
	schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
	return 0;
}
module_init(mink_hang_init);

MODULE_DESCRIPTION("Never finishes loading");
MODULE_LICENSE("GPL");
