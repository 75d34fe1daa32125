// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests that are larger than their queue allows, and a list that starts with a UMR. */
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

/* Posts a registration and two empty WRITEs in one list, and then two more WRITEs one by one. */
int mink_test_umr_list(struct mink_loop *loop, const struct mink_test_request *request)
{
	struct ib_rdma_wr second = { .wr.opcode = IB_WR_RDMA_WRITE };
	struct ib_rdma_wr first = { .wr = { .next = &second.wr, .opcode = IB_WR_RDMA_WRITE } };
	struct ib_reg_wr reg = { .wr = { .next = &first.wr, .opcode = IB_WR_REG_MR } };
	int err = mink_loop_open(loop, request->gid_index, 1);
	struct scatterlist sg;

	if (err)
		return err;
	reg.mr = ib_alloc_mr(loop->pd, IB_MR_TYPE_MEM_REG, 1);
	if (IS_ERR(reg.mr))
		return PTR_ERR(reg.mr);
	reg.key = reg.mr->lkey;
	/* Nothing accesses the region, so any address will do. */
	sg_init_table(&sg, 1);
	sg_dma_address(&sg) = PAGE_SIZE;
	sg_dma_len(&sg) = PAGE_SIZE;
	if (ib_map_mr_sg(reg.mr, &sg, 1, NULL, PAGE_SIZE) != 1)
		err = mink_loop_fail(loop, "the page was not mapped");

	err = err ?: ib_post_send(loop->req, &reg.wr, NULL);
	for (int i = 0; !err && i < 2; i++)
		err = mink_loop_perform(loop, loop->req, &second.wr, IB_WC_SUCCESS);
	ib_dereg_mr(reg.mr);
	return err;
}
