// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests with one more SGE or inline byte than the queue was granted. */
#include <linux/sizes.h>

#include "loop.h"

#define MAX_SGES 32

static int expect_errno(struct mink_loop *loop, const char *what, int err, int expected)
{
	if (err != -expected)
		return mink_loop_fail(loop, "%s gave %d instead of %d", what, err, -expected);
	return 0;
}

int mink_test_oversize(struct mink_loop *loop, const struct mink_test_request *request)
{
	static const u8 data[SZ_1K];
	struct ib_sge sges[MAX_SGES] = {};
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .sg_list = sges };
	struct ib_recv_wr recv = { .sg_list = sges };
	int err = mink_loop_open(loop, request->gid_index, 1);
	const struct ib_qp_cap *cap = &loop->cap;

	if (err)
		return err;
	if (cap->max_send_sge >= MAX_SGES || cap->max_recv_sge >= MAX_SGES ||
	    cap->max_inline_data >= sizeof(data))
		return mink_loop_fail(loop, "the QP was granted too much for this test");

	recv.num_sge = cap->max_recv_sge + 1;
	err = expect_errno(loop, "a scatter list", ib_post_recv(loop->resp, &recv, NULL), EINVAL);
	send.num_sge = cap->max_send_sge + 1;
	err = err ?: expect_errno(loop, "SGEs", ib_post_send(loop->req, &send, NULL), EINVAL);
	send.send_flags = IB_SEND_INLINE;
	err = err ?: expect_errno(loop, "pieces", ib_post_send(loop->req, &send, NULL), EINVAL);
	send.num_sge = 1;
	sges[0] = (struct ib_sge){ (uintptr_t)data, cap->max_inline_data + 1 };
	return err ?: expect_errno(loop, "bytes", ib_post_send(loop->req, &send, NULL), ENOMEM);
}
