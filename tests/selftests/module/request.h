/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the selftests ask of the module, by ioctl on its file in debugfs. */
#ifndef MINK_TEST_REQUEST_H
#define MINK_TEST_REQUEST_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct mink_test_resize {
	__u32 size;
	__u32 new_size;
	/* The number of completions that are polled before the resize, and left unpolled for it. */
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

enum mink_test_object {
	MINK_TEST_QP,
	MINK_TEST_SRQ,
	MINK_TEST_MR,
};

struct mink_test_create {
	__u32 object; /* enum mink_test_object */
	__u32 send_wr;
	__u32 send_sge;
	__u32 inline_data;
	__u32 recv_wr;
	__u32 recv_sge;
	__u32 no_send_cq;
	__u32 no_recv_cq;
	__u32 with_srq;
	__u32 pages; /* of an MR for fast registration */
	__s32 error; /* the errno value that creation must fail with, or 0 */
};

struct mink_test_race {
	__u32 with_srq;
};

struct mink_test_request {
	__u32 ifindex;
	__u32 gid_index;
	struct mink_test_resize resize;
	struct mink_test_fast_reg fast_reg;
	struct mink_test_create create;
	struct mink_test_race race;
	__u32 poisoned; /* the undefined fields of completions must be poisoned */
};

#define MINK_TEST_RESIZE _IOW('m', 0, struct mink_test_request)
#define MINK_TEST_RESIZE_BUSY _IOW('m', 1, struct mink_test_request)
#define MINK_TEST_FAST_REG _IOW('m', 2, struct mink_test_request)
#define MINK_TEST_CREATE _IOW('m', 3, struct mink_test_request)
#define MINK_TEST_RACE _IOW('m', 4, struct mink_test_request)
#define MINK_TEST_OVERSIZE _IOW('m', 5, struct mink_test_request)
#define MINK_TEST_UMR_LIST _IOW('m', 6, struct mink_test_request)
#define MINK_TEST_COMPLETIONS _IOW('m', 7, struct mink_test_request)

#endif
