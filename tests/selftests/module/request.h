/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What kernel.c asks of the module, by ioctl on its file in debugfs. */
#ifndef MINK_TEST_REQUEST_H
#define MINK_TEST_REQUEST_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct mink_test_resize {
	__u32 size;
	__u32 new_size;
	/* Completions that come and go before the resize, and those that it finds. */
	__u32 consumed;
	__u32 pending;
	__u32 armed;
};

struct mink_test_fast_reg {
	__u64 iova;
	__u32 page_size;
	/* Where in the region to write. */
	__u32 offset;
	/* Invalidate by a SEND from the peer, and not locally. */
	__u32 by_send;
};

struct mink_test_request {
	__u32 ifindex;
	__u32 gid_index;
	struct mink_test_resize resize;
	struct mink_test_fast_reg fast_reg;
};

#define MINK_TEST_RESIZE _IOW('m', 0, struct mink_test_request)
#define MINK_TEST_RESIZE_BUSY _IOW('m', 1, struct mink_test_request)
#define MINK_TEST_FAST_REG _IOW('m', 2, struct mink_test_request)

#endif
