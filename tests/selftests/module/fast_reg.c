// SPDX-License-Identifier: GPL-2.0-or-later
/* Fast registration of two segments that lie apart, and invalidation. */
#include <linux/sizes.h>

#include "loop.h"

#define MAX_PAGE_SIZE SZ_64K
#define BLOCK_BYTES (4 * MAX_PAGE_SIZE)
#define SECOND_LENGTH SZ_4K
#define WRITE_LENGTH 16

/* Offsets in one zeroed block, which kmalloc() aligns to its size. */
#define SECOND_START 0
#define FIRST_END (3 * MAX_PAGE_SIZE)
#define SOURCE FIRST_END

struct region {
	const struct mink_test_fast_reg *test;
	u8 *block;
	u64 dma;
	u32 first_length;
	struct ib_mr *mr;
};

static int register_region(struct mink_loop *loop, struct region *r)
{
	struct ib_reg_wr wr = {
		.wr.opcode = IB_WR_REG_MR,
		.mr = r->mr,
		.access = IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};
	struct scatterlist sg[2];

	sg_init_table(sg, ARRAY_SIZE(sg));
	sg_dma_address(&sg[0]) = r->dma + FIRST_END - r->first_length;
	sg_dma_len(&sg[0]) = r->first_length;
	sg_dma_address(&sg[1]) = r->dma + SECOND_START;
	sg_dma_len(&sg[1]) = SECOND_LENGTH;
	if (ib_map_mr_sg(r->mr, sg, ARRAY_SIZE(sg), NULL, r->test->page_size) != ARRAY_SIZE(sg))
		return mink_loop_fail(loop, "not both segments were mapped");

	r->mr->iova = r->test->iova;
	ib_update_fast_reg_key(r->mr, ib_inc_rkey(r->mr->rkey));
	wr.key = r->mr->rkey;
	/* Half of the runs ask for a fence too, which must not weaken the driver's own. */
	wr.wr.send_flags = r->test->by_send ? IB_SEND_FENCE : 0;
	return mink_loop_perform(loop, loop->resp, &wr.wr, IB_WC_SUCCESS);
}

static int write_region(struct mink_loop *loop, const struct region *r, enum ib_wc_status status)
{
	struct ib_sge sge = {
		.addr = r->dma + SOURCE,
		.length = WRITE_LENGTH,
		.lkey = loop->pd->local_dma_lkey,
	};
	struct ib_rdma_wr wr = {
		.wr = { .opcode = IB_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1 },
		.remote_addr = r->test->iova + r->test->offset,
		.rkey = r->mr->rkey,
	};

	return mink_loop_perform(loop, loop->req, &wr.wr, status);
}

static int invalidate(struct mink_loop *loop, const struct region *r)
{
	struct ib_send_wr wr = { .opcode = IB_WR_LOCAL_INV, .ex.invalidate_rkey = r->mr->rkey };
	struct ib_recv_wr recv = {};
	struct ib_wc wc;
	int err;

	if (!r->test->by_send)
		return mink_loop_perform(loop, loop->resp, &wr, IB_WC_SUCCESS);

	wr.opcode = IB_WR_SEND_WITH_INV;
	err = ib_post_recv(loop->resp, &recv, NULL);
	err = err ?: mink_loop_perform(loop, loop->req, &wr, IB_WC_SUCCESS);
	err = err ?: mink_loop_expect(loop, loop->recv_cq, 0, IB_WC_SUCCESS, &wc);
	if (!err &&
	    (!(wc.wc_flags & IB_WC_WITH_INVALIDATE) || wc.ex.invalidate_rkey != r->mr->rkey))
		return mink_loop_fail(loop, "the receive does not name the invalidated key");
	return err;
}

static int use_region(struct mink_loop *loop, struct region *r)
{
	int err = 0;

	r->mr = ib_alloc_mr(loop->pd, IB_MR_TYPE_MEM_REG, 2);
	if (IS_ERR(r->mr))
		return PTR_ERR(r->mr);
	for (int round = 0; !err && round < 2; round++) {
		err = register_region(loop, r);
		err = err ?: write_region(loop, r, IB_WC_SUCCESS);
		err = err ?: invalidate(loop, r);
	}
	err = err ?: write_region(loop, r, IB_WC_REM_ACCESS_ERR);
	ib_dereg_mr(r->mr);
	return err;
}

/* Clears the bytes that should have been written, after which all must be zero. */
static int check_block(struct mink_loop *loop, const struct region *r)
{
	for (u32 i = 0; i < WRITE_LENGTH; i++) {
		u32 offset = r->test->offset + i;
		u32 index = offset - r->first_length +
			    (offset < r->first_length ? FIRST_END : SECOND_START);

		if (index >= SOURCE || r->block[index] != r->block[SOURCE + i])
			return mink_loop_fail(loop, "byte %#x of the region went astray", offset);
		r->block[index] = 0;
	}
	if (memchr_inv(r->block, 0, SOURCE))
		return mink_loop_fail(loop, "bytes outside the write have changed");
	return 0;
}

int mink_test_fast_reg(struct mink_loop *loop, const struct mink_test_request *request)
{
	struct region r = { .test = &request->fast_reg };
	int err;

	if (!is_power_of_2(r.test->page_size) || r.test->page_size > MAX_PAGE_SIZE)
		return -EINVAL;
	err = mink_loop_open(loop, request->gid_index, 1);
	if (err)
		return err;

	r.first_length = r.test->page_size - (r.test->iova & (r.test->page_size - 1));
	r.block = kzalloc(BLOCK_BYTES, GFP_KERNEL);
	if (!r.block)
		return -ENOMEM;
	for (int i = 0; i < WRITE_LENGTH; i++)
		r.block[SOURCE + i] = i + 1;

	r.dma = ib_dma_map_single(loop->device, r.block, BLOCK_BYTES, DMA_BIDIRECTIONAL);
	err = ib_dma_mapping_error(loop->device, r.dma);
	if (!err) {
		err = use_region(loop, &r);
		ib_dma_unmap_single(loop->device, r.dma, BLOCK_BYTES, DMA_BIDIRECTIONAL);
	}
	err = err ?: check_block(loop, &r);
	kfree(r.block);
	return err;
}
