// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>

static int __init mink_warn_init(void)
{
	WARN_ON(true);
	return 0;
}
module_init(mink_warn_init);

MODULE_DESCRIPTION("Warns when it is loaded");
MODULE_LICENSE("GPL");
