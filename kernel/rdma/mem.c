// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Rings and doorbell records, which firmware treats alike in user and in kernel memory.
 *
 * `user_addr` points to the address that a user gave, or is NULL to allocate kernel memory. The put
 * functions do nothing to a structure that is all zeros, so they are safe after a failed get.
 */
#include "rdma.h"

#define RING_PAGE_SIZES GENMASK(30, MINK_LOG_PAGE)

static int pin(struct ib_device *ibdev, struct ib_umem **umem, const char *field, u64 addr,
	       size_t bytes, size_t align)
{
	struct ib_umem *pinned;

	if (!IS_ALIGNED(addr, align))
		return mink_refuse(ibdev, -EINVAL, "%s at %#llx must be aligned to %zu bytes",
				   field, addr, align);
	pinned = ib_umem_get_va(ibdev, addr, bytes, IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(pinned))
		return mink_refuse(ibdev, PTR_ERR(pinned),
				   "%s of %zu bytes at %#llx cannot be pinned: %pe", field, bytes,
				   addr, pinned);
	*umem = pinned;
	return 0;
}

int mink_ring_get(struct ib_device *ibdev, struct mink_ring_mem *mem, const u64 *user_addr,
		  size_t bytes)
{
	if (!bytes)
		return 0;
	if (user_addr)
		return pin(ibdev, &mem->umem, "ring", *user_addr, bytes, MINK_PAGE);
	return mink_buf_alloc(to_mink_dev(ibdev), &mem->buf, bytes);
}

void mink_ring_put(struct ib_device *ibdev, struct mink_ring_mem *mem)
{
	ib_umem_release(mem->umem);
	mink_buf_free(to_mink_dev(ibdev), &mem->buf);
}

void mink_umem_list(struct ib_umem *umem, unsigned long page_size, __be64 *list)
{
	struct ib_block_iter iter;

	rdma_umem_for_each_dma_block(umem, &iter, page_size)
		*list++ = cpu_to_be64(rdma_block_iter_dma_address(&iter));
}

int mink_ring_describe(const struct mink_ring_mem *mem, size_t list_offset,
		       struct mink_queue_cmd *cmd)
{
	unsigned long page_size;
	int err;

	if (!mem->umem)
		return mink_buf_describe(&mem->buf, list_offset, cmd);

	/* Choose the largest page size at which the ring starts on a page boundary. */
	page_size = ib_umem_find_best_pgsz(mem->umem, RING_PAGE_SIZES, 0);
	if (!page_size)
		return mink_refuse(mem->umem->ibdev, -EINVAL,
				   "ring at %#lx fits none of the page sizes %#lx",
				   mem->umem->address, RING_PAGE_SIZES);
	err = mink_queue_cmd_alloc(cmd, list_offset, ib_umem_num_dma_blocks(mem->umem, page_size),
				   ilog2(page_size));
	if (!err)
		mink_umem_list(mem->umem, page_size, cmd->in + list_offset);
	return err;
}

int mink_record_get(struct ib_device *ibdev, struct mink_record_mem *mem, const u64 *user_addr)
{
	int err;

	if (!user_addr)
		return mink_db_alloc(to_mink_dev(ibdev), &mem->record);

	err = pin(ibdev, &mem->umem, "record", *user_addr, sizeof(u64), sizeof(u64));
	if (!err)
		mem->record.dma =
			sg_dma_address(mem->umem->sgt_append.sgt.sgl) + ib_umem_offset(mem->umem);
	return err;
}

void mink_record_put(struct ib_device *ibdev, struct mink_record_mem *mem)
{
	ib_umem_release(mem->umem);
	mink_db_free(to_mink_dev(ibdev), &mem->record);
}
