/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Running a test of the kernel's verbs in mink_test.ko, whose source is in module/. */
#ifndef MINK_TEST_KERNEL_H
#define MINK_TEST_KERNEL_H

#include "../module/request.h"

/*
 * Returns 0 if the test passes, or ENOTTY if the module lacks it on this kernel. If the test
 * fails, prints the reason that the module logged and returns -1.
 */
int mink_run_in_kernel(unsigned long test, struct mink_test_request request);

#endif
