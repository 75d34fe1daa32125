// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Memory regions and memory windows. To firmware, both are memory keys. */
#include "rdma.h"
#include "trace.h"

#define CREATE_BYTES MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)

/* Translations come in 16-byte octowords, and a UMR writes four of those at a time. */
#define PAGES_PER_OCTOWORD 2
#define UMR_OCTOWORDS 4
/* A ConnectX needs the page list of a fast registration to have this alignment. */
#define PAGE_LIST_ALIGN SZ_2K
/*
 * A longer page list is loaded by UMRs, because a command's length is limited and its mailboxes
 * hold a copy of the whole list. For a shorter one, setting up a QP would cost more than it saves.
 */
#define MAX_COMMAND_PAGES SZ_64K
/* The access flags that mlx5_ib allows on device memory. */
#define DM_ACCESS                                                                 \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ZERO_BASED)

void mink_mkc_set_access(void *mkc, int access)
{
	mink_set(mkc, MINK_MKC_LOCAL_READ, 1);
	mink_set(mkc, MINK_MKC_LOCAL_WRITE, !!(access & IB_ACCESS_LOCAL_WRITE));
	mink_set(mkc, MINK_MKC_REMOTE_READ, !!(access & IB_ACCESS_REMOTE_READ));
	mink_set(mkc, MINK_MKC_REMOTE_WRITE, !!(access & IB_ACCESS_REMOTE_WRITE));
	mink_set(mkc, MINK_MKC_ATOMIC, !!(access & IB_ACCESS_REMOTE_ATOMIC));
	/* The RDMA core passes this access flag only if the device supports FLUSH. */
	mink_set(mkc, MINK_EXT_MKC_FLUSH_GLOBAL, !!(access & IB_ACCESS_FLUSH_GLOBAL));
}

static bool is_relaxed(struct ib_device *ibdev, int access)
{
	return access & IB_ACCESS_RELAXED_ORDERING &&
	       mink_cap(to_mink_dev(ibdev), RELAXED_ORDERING_WRITE);
}

/* Adds the fields that all keys have to the key context in `in`, and creates the key. */
int mink_key_create(struct ib_pd *ibpd, void *in, size_t len, enum mink_access_mode mode,
		    int access, u32 *key)
{
	struct mink_rdma *rdma = to_mink_rdma(ibpd->device);
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	/*
	 * The variant is the key's low byte. It changes with each key, so that a stale key is
	 * unlikely to match a new one with the same index. It is never 0, which could make the key
	 * equal to MINK_LKEY_END.
	 */
	u8 variant = (u32)atomic_inc_return(&rdma->key_variant) % U8_MAX + 1;
	u32 index;
	int err;

	mink_mkc_set_access(mkc, access);
	mink_set(mkc, MINK_MKC_RELAXED_ORDERING_WRITE, is_relaxed(ibpd->device, access));
	mink_set(mkc, MINK_MKC_ACCESS_MODE, mode);
	mink_set(mkc, MINK_MKC_ACCESS_MODE_HIGH, mode >> MINK_FIELD_WIDTH(MINK_MKC_ACCESS_MODE));
	mink_set(mkc, MINK_MKC_UMR_EN,
		 mode != MINK_ACCESS_MODE_PA && mode != MINK_ACCESS_MODE_MEMIC);
	mink_set(mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(mkc, MINK_MKC_VARIANT, variant);
	mink_set(mkc, MINK_MKC_PD, to_mink_pd(ibpd)->pdn);
	err = mink_fw_create(rdma->dev, MINK_OP_CREATE_MKEY, in, len, &index);
	if (err)
		return err;
	*key = index << 8 | variant;
	trace_mink_ib_mkey_create(ibpd->device, *key, mkc, access);
	return 0;
}

void mink_key_destroy(struct ib_device *ibdev, u32 key)
{
	trace_mink_ib_mkey_destroy(ibdev, key);
	mink_fw_destroy(to_mink_dev(ibdev), MINK_OP_DESTROY_MKEY, key >> 8);
}

static void unpin(struct ib_umem *umem)
{
	if (umem)
		atomic_long_sub(ib_umem_num_pages(umem),
				&to_mink_rdma(umem->ibdev)->registered_pages);
	ib_umem_release(umem);
}

/* Returns the finished region, or frees it if `err` says that creating its key failed. */
static struct ib_mr *finish_mr(struct mink_mr *mr, int err)
{
	if (err) {
		unpin(mr->umem);
		kfree(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;
}

static struct ib_mr *mink_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct mink_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	u8 in[CREATE_BYTES] = {};

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mink_set(mink_at(in, MINK_MKEY_CMD_CONTEXT), MINK_MKC_LENGTH64, 1);
	return finish_mr(mr, mink_key_create(ibpd, in, sizeof(in), MINK_ACCESS_MODE_PA, access,
					     &mr->ibmr.lkey));
}

static void describe_region(const struct mink_mr *mr, void *in, u32 octowords)
{
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);

	mink_set(mkc, MINK_MKC_START_ADDR, mr->ibmr.iova);
	mink_set(mkc, MINK_MKC_LEN, mr->ibmr.length);
	mink_set(mkc, MINK_MKC_OCTOWORDS, octowords);
	mink_set(mkc, MINK_MKC_LOG_PAGE_SIZE, ilog2(mr->ibmr.page_size));
}

static int create_key_with_pages(struct ib_pd *ibpd, struct mink_mr *mr, size_t pages)
{
	size_t octowords = DIV_ROUND_UP(pages, PAGES_PER_OCTOWORD);
	size_t len = CREATE_BYTES + octowords * MINK_WQE_UNIT;
	void *in = kvzalloc(len, GFP_KERNEL | __GFP_NOWARN);
	int err;

	if (!in)
		return -ENOMEM;
	describe_region(mr, in, octowords);
	mink_set(in, MINK_MKEY_CMD_OCTOWORDS, octowords);
	mink_umem_list(mr->umem, mr->ibmr.page_size, mink_at(in, MINK_MKEY_CMD_TRANSLATIONS));
	err = mink_key_create(ibpd, in, len, MINK_ACCESS_MODE_MTT, mr->access, &mr->ibmr.lkey);
	kvfree(in);
	return err;
}

/* The key is created free, so that nothing can use it before its page list is whole. */
static int create_key_then_load_pages(struct ib_pd *ibpd, struct mink_mr *mr, size_t pages)
{
	u8 in[CREATE_BYTES] = {};
	int err;

	describe_region(mr, in, ALIGN(DIV_ROUND_UP(pages, PAGES_PER_OCTOWORD), UMR_OCTOWORDS));
	mink_set(mink_at(in, MINK_MKEY_CMD_CONTEXT), MINK_MKC_FREE, 1);
	err = mink_key_create(ibpd, in, sizeof(in), MINK_ACCESS_MODE_MTT, mr->access,
			      &mr->ibmr.lkey);
	if (err)
		return err;
	err = mink_umr_load_pages(to_mink_rdma(ibpd->device), mr, to_mink_pd(ibpd)->pdn);
	if (err)
		mink_key_destroy(ibpd->device, mr->ibmr.lkey);
	return err;
}

static int create_user_key(struct ib_pd *ibpd, struct mink_mr *mr, u64 iova)
{
	struct ib_device *ibdev = ibpd->device;
	unsigned long page_size =
		ib_umem_find_best_pgsz(mr->umem, ibdev->attrs.page_size_cap, iova);
	size_t pages;
	int err;

	if (!page_size)
		return mink_refuse(
			ibdev, -EINVAL,
			"MR iova %#llx must have the same offset in a page as the address %#lx",
			iova, mr->umem->address);
	mr->ibmr.iova = iova;
	mr->ibmr.length = mr->umem->length;
	mr->ibmr.page_size = page_size;

	pages = ib_umem_num_dma_blocks(mr->umem, page_size);
	if (pages > MAX_COMMAND_PAGES && mink_umr_can_load_pages(to_mink_dev(ibdev)))
		err = create_key_then_load_pages(ibpd, mr, pages);
	else
		err = create_key_with_pages(ibpd, mr, pages);
	/* No capability says how much room firmware has for page lists, so only it can refuse. */
	if (err == -ENOMEM)
		ibdev_dbg(ibdev, "no room for a key with a list of %zu pages of %lu bytes\n", pages,
			  page_size);
	return err;
}

/* Takes over `umem`, and releases it if registration fails. */
static struct ib_mr *register_pinned(struct ib_pd *ibpd, struct ib_umem *umem, u64 iova, int access)
{
	struct mink_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}
	atomic_long_add(ib_umem_num_pages(umem), &to_mink_rdma(ibpd->device)->registered_pages);
	mr->umem = umem;
	mr->access = access;
	return finish_mr(mr, create_user_key(ibpd, mr, iova));
}

static struct ib_mr *register_pages(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
				    struct ib_udata *udata)
{
	int err = mink_udata_expect_none(ibpd->device, udata);
	struct ib_umem *umem;
	struct mink_mr *mr;

	if (!err && !(access & IB_ACCESS_ON_DEMAND && length == U64_MAX))
		err = mink_check_range(ibpd->device, "MR length", length, 1,
				       ibpd->device->attrs.max_mr_size);
	if (err)
		return ERR_PTR(err);
	/*
	 * A zero-based region must start on a page boundary, because a key cannot shift addresses
	 * within a page. create_user_key() refuses any other.
	 */
	if (access & IB_ZERO_BASED)
		iova = 0;

	/* The RDMA core passes this flag only if the device has paging. */
	if (IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) && access & IB_ACCESS_ON_DEMAND) {
		mr = kzalloc(sizeof(*mr), GFP_KERNEL);
		if (!mr)
			return ERR_PTR(-ENOMEM);
		mr->access = access;
		return finish_mr(mr, mink_odp_create(ibpd, mr, start, length, iova));
	}
	umem = ib_umem_get_va(ibpd->device, start, length, access);
	if (IS_ERR(umem))
		return mink_refuse(
			ibpd->device, ERR_CAST(umem),
			"MR of %llu bytes at %#llx with access %#x cannot be pinned: %pe", length,
			start, access, umem);
	return register_pinned(ibpd, umem, iova, access);
}

static struct ib_mr *mink_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
				      int access MINK_DMAH, struct ib_udata *udata)
{
	return register_pages(ibpd, start, length, iova, access, udata);
}

/* The buffer is pinned, so its exporter never moves it, and the key never has to follow it. */
static struct ib_mr *mink_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length, u64 iova,
					int fd, int access MINK_DMAH,
					struct uverbs_attr_bundle *attrs)
{
	struct ib_umem_dmabuf *dmabuf =
		ib_umem_dmabuf_get_pinned(ibpd->device, offset, length, fd, access);

	if (IS_ERR(dmabuf))
		return mink_refuse(ibpd->device, ERR_CAST(dmabuf),
				   "MR of %llu bytes at %#llx in dma-buf %d cannot be pinned: %pe",
				   length, offset, fd, dmabuf);
	return register_pinned(ibpd, &dmabuf->umem, iova, access);
}

struct ib_mr *mink_reg_dm_mr(struct ib_pd *ibpd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
			     struct uverbs_attr_bundle *attrs)
{
	u8 in[CREATE_BYTES] = {};
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	struct mink_mr *mr;

	if (mink_check_flags(ibpd->device, "DM MR access", attr->access_flags, DM_ACCESS))
		return ERR_PTR(-EINVAL);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ibmr.length = attr->length;
	mink_set(mkc, MINK_MKC_START_ADDR, to_mink_dm(ibdm)->start + attr->offset);
	mink_set(mkc, MINK_MKC_LEN, attr->length);
	return finish_mr(mr, mink_key_create(ibpd, in, sizeof(in), MINK_ACCESS_MODE_MEMIC,
					     attr->access_flags, &mr->ibmr.lkey));
}

static int check_new_access(const struct mink_mr *mr, int access)
{
	struct ib_device *ibdev = mr->ibmr.device;

	if ((access | mr->access) & IB_ACCESS_ON_DEMAND)
		return mink_refuse(ibdev, -EOPNOTSUPP,
				   "MR with ON_DEMAND can change only if its pages change too");
	if ((access ^ mr->access) & IB_ZERO_BASED)
		return mink_refuse(
			ibdev, -EOPNOTSUPP,
			"MR access cannot change ZERO_BASED unless the pages change too");
	/*
	 * Pages that were pinned for reading may be shared copy-on-write, or read-only to the
	 * caller, so the device must not be allowed to write to them.
	 */
	if (ib_access_writable(access) && !mr->umem->writable)
		return mink_refuse(
			ibdev, -EACCES,
			"MR access %#x allows writing, but the pages were pinned for reading",
			access);
	return 0;
}

/* Returns a new region, which takes over the pages of `old`. The RDMA core then destroys `old`. */
static struct ib_mr *replace_key(struct mink_mr *old, struct ib_pd *ibpd, int access)
{
	struct mink_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	int err;

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->umem = old->umem;
	mr->access = access;
	err = create_user_key(ibpd, mr, old->ibmr.iova);
	if (err)
		mr->umem = NULL;
	else
		old->umem = NULL;
	return finish_mr(mr, err);
}

/*
 * The region keeps its keys unless its pages change, or its ordering, which no UMR can change. A
 * failure leaves it as it was.
 */
static struct ib_mr *mink_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					u64 iova, int access, struct ib_pd *ibpd,
					struct ib_udata *udata)
{
	struct mink_mr *mr = to_mink_mr(ibmr);
	int err;

	if (!(flags & IB_MR_REREG_PD))
		ibpd = ibmr->pd;
	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (flags & IB_MR_REREG_TRANS)
		return register_pages(ibpd, start, length, iova, access, udata);

	err = check_new_access(mr, access);
	if (!err)
		err = mink_udata_expect_none(ibmr->device, udata);
	if (err)
		return ERR_PTR(err);
	if (is_relaxed(ibmr->device, access) != is_relaxed(ibmr->device, mr->access))
		return replace_key(mr, ibpd, access);

	err = mink_umr_change_key(to_mink_rdma(ibmr->device), ibmr->lkey, to_mink_pd(ibpd)->pdn,
				  access);
	if (!err)
		mr->access = access;
	return ERR_PTR(err);
}

static size_t page_list_bytes(const struct mink_mr *mr)
{
	return mr->max_pages * sizeof(*mr->pages);
}

static int alloc_page_list(struct device *device, struct mink_mr *mr)
{
	/* kmalloc() aligns a power of two to its size. */
	mr->pages =
		kzalloc(roundup_pow_of_two(umax(page_list_bytes(mr), PAGE_LIST_ALIGN)), GFP_KERNEL);
	if (!mr->pages)
		return -ENOMEM;
	mr->pages_dma = dma_map_single(device, mr->pages, page_list_bytes(mr), DMA_TO_DEVICE);
	if (dma_mapping_error(device, mr->pages_dma)) {
		kfree(mr->pages);
		return -ENOMEM;
	}
	return 0;
}

static void free_page_list(struct device *device, struct mink_mr *mr)
{
	dma_unmap_single(device, mr->pages_dma, page_list_bytes(mr), DMA_TO_DEVICE);
	kfree(mr->pages);
}

static struct ib_mr *mink_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	u8 in[CREATE_BYTES] = {};
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	struct mink_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(mink_refuse(ibpd->device, -EOPNOTSUPP,
					   "MR type is %d, but must be IB_MR_TYPE_MEM_REG", type));
	err = mink_check_range(ibpd->device, "MR max_num_sg", max_pages, 1,
			       ibpd->device->attrs.max_fast_reg_page_list_len);
	if (err)
		return ERR_PTR(err);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->max_pages = ALIGN(max_pages, UMR_OCTOWORDS * PAGES_PER_OCTOWORD);
	err = alloc_page_list(ibpd->device->dma_device, mr);
	if (err)
		return finish_mr(mr, err);

	mink_set(mkc, MINK_MKC_FREE, 1);
	mink_set(mkc, MINK_MKC_OCTOWORDS, mr->max_pages / PAGES_PER_OCTOWORD);
	mink_set(mkc, MINK_MKC_LOG_PAGE_SIZE, PAGE_SHIFT);
	err = mink_key_create(ibpd, in, sizeof(in), MINK_ACCESS_MODE_MTT, 0, &mr->ibmr.lkey);
	if (err)
		free_page_list(ibpd->device->dma_device, mr);
	return finish_mr(mr, err);
}

static int mink_add_page(struct ib_mr *ibmr, u64 addr)
{
	struct mink_mr *mr = to_mink_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->page_count++] = cpu_to_be64(addr | MINK_MTT_READ | MINK_MTT_WRITE);
	return 0;
}

static int mink_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
			  unsigned int *offset)
{
	u64 page_sizes = ibmr->device->attrs.page_size_cap;
	struct device *device = ibmr->device->dma_device;
	struct mink_mr *mr = to_mink_mr(ibmr);
	int mapped;

	if (!mr->pages)
		return mink_refuse(ibmr->device, -EINVAL, "MR %#x is not for fast registration",
				   ibmr->lkey);
	if (!is_power_of_2(ibmr->page_size) || !(ibmr->page_size & page_sizes))
		return mink_refuse(ibmr->device, -EINVAL,
				   "MR page_size is %#x, but must be one bit of %#llx",
				   ibmr->page_size, page_sizes);

	mr->page_count = 0;
	dma_sync_single_for_cpu(device, mr->pages_dma, page_list_bytes(mr), DMA_TO_DEVICE);
	mapped = ib_sg_to_pages(ibmr, sg, count, offset, mink_add_page);
	dma_sync_single_for_device(device, mr->pages_dma, page_list_bytes(mr), DMA_TO_DEVICE);
	return mapped;
}

static int mink_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mink_mr *mr = to_mink_mr(ibmr);

	if (IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) && mr->odp)
		mink_odp_destroy(mr->odp);
	else
		mink_key_destroy(ibmr->device, ibmr->lkey);
	if (mr->pages)
		free_page_list(ibmr->device->dma_device, mr);
	unpin(mr->umem);
	kfree(mr);
	return 0;
}

/* A window is an indirect key with room for one KLM, which the UMR that binds it fills in. */
static int mink_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	u8 in[CREATE_BYTES] = {};
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	int err;

	mink_set(mkc, MINK_MKC_FREE, 1);
	mink_set(mkc, MINK_MKC_OCTOWORDS, UMR_OCTOWORDS);
	mink_set(mkc, MINK_MKC_REMOTE_INVALIDATE, ibmw->type == IB_MW_TYPE_2);
	err = mink_udata_expect_none(ibmw->device, udata);
	if (err)
		return err;
	return mink_key_create(ibmw->pd, in, sizeof(in), MINK_ACCESS_MODE_KLMS, 0, &ibmw->rkey);
}

static int mink_dealloc_mw(struct ib_mw *ibmw)
{
	mink_key_destroy(ibmw->device, ibmw->rkey);
	return 0;
}

const struct ib_device_ops mink_mr_ops = {
	.get_dma_mr = mink_get_dma_mr,
	.reg_user_mr = mink_reg_user_mr,
	.reg_user_mr_dmabuf = mink_reg_dmabuf_mr,
	.rereg_user_mr = mink_rereg_user_mr,
	.alloc_mr = mink_alloc_mr,
	.map_mr_sg = mink_map_mr_sg,
	.dereg_mr = mink_dereg_mr,
	.alloc_mw = mink_alloc_mw,
	.dealloc_mw = mink_dealloc_mw,
	INIT_RDMA_OBJ_SIZE(ib_mw, mink_mw, ibmw),
};
