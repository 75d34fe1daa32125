// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* User contexts, each with its own UAR, and the copying of driver-specific requests. */
#include "rdma.h"

/*
 * Copies the user's request, which may be shorter or longer than ours if libmink is from another
 * release. Missing bytes read as zero, and extra bytes must be zero. `udata` is NULL for kernel
 * users.
 */
int mink_udata_read(struct ib_device *ibdev, struct ib_udata *udata, void *request, size_t len)
{
	int err;

	if (!udata)
		return 0;
	if (len)
		err = copy_struct_from_user(request, len, udata->inbuf, udata->inlen);
	else
		err = ib_is_udata_cleared(udata, 0, udata->inlen) ? 0 : -E2BIG;
	if (err == -E2BIG)
		return mink_refuse(ibdev, -EOPNOTSUPP,
				   "request has %zu bytes, but those after the first %zu must be 0",
				   udata->inlen, len);
	return err;
}

/* Refuses a request that uses the fields which are kept for later releases. */
int mink_udata_check_unused(struct ib_device *ibdev, u32 comp_mask, const void *reserved,
			    size_t len)
{
	if (memchr_inv(reserved, 0, len))
		return mink_refuse(ibdev, -EOPNOTSUPP, "request's reserved field must be 0");
	return mink_check_flags(ibdev, "request's comp_mask", comp_mask, 0);
}

int mink_udata_write(struct ib_udata *udata, void *response, size_t len)
{
	if (!udata)
		return 0;
	len = min(len, udata->outlen);
	if (clear_user(udata->outbuf + len, udata->outlen - len))
		return -EFAULT;
	return ib_copy_to_udata(udata, response, len);
}

/* Returns the UAR for a new queue. The device ignores doorbells for it on any other UAR. */
u32 mink_udata_uarn(struct mink_dev *dev, struct ib_udata *udata)
{
	struct mink_context *context =
		rdma_udata_to_drv_context(udata, struct mink_context, ibcontext);

	return udata ? context->uar->uarn : dev->uarn;
}

/* Strict mode can start and end at any time, so `dev->extensions` does not tell. */
bool mink_is_strict(const struct mink_dev *dev)
{
	u16 vsec = pci_find_vsec_capability(dev->pdev, MINK_PCI_VENDOR, MINK_EXT_VSEC_ID);
	u32 features;

	if (!vsec || pci_read_config_dword(dev->pdev, vsec + MINK_EXT_VSEC_FEATURES, &features))
		return false;
	return !PCI_POSSIBLE_ERROR(features) && features & MINK_EXT_IS_STRICT;
}

static void mink_uar_release(struct mink_rdma *rdma, struct mink_mapping *mapping)
{
	struct mink_uar *uar = container_of(mapping, struct mink_uar, mapping);

	mink_fw_destroy(rdma->dev, MINK_OP_DEALLOC_UAR, uar->uarn);
	kfree(uar);
}

static int mink_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata)
{
	struct mink_dev *dev = to_mink_dev(ibcontext->device);
	struct mink_uar *uar;
	int err;

	err = mink_udata_expect_none(ibcontext->device, udata);
	if (err)
		return err;
	uar = kzalloc(sizeof(*uar), GFP_KERNEL);
	if (!uar)
		return -ENOMEM;
	err = mink_uar_alloc(dev, &uar->uarn, &uar->mapping.addr);
	if (err)
		goto err_free;
	uar->mapping.release = mink_uar_release;
	err = rdma_user_mmap_entry_insert(ibcontext, &uar->mapping.entry, PAGE_SIZE);
	if (err)
		goto err_uar;

	to_mink_context(ibcontext)->uar = uar;
	return 0;

err_uar:
	mink_fw_destroy(dev, MINK_OP_DEALLOC_UAR, uar->uarn);
err_free:
	kfree(uar);
	return err;
}

static void mink_dealloc_ucontext(struct ib_ucontext *ibcontext)
{
	rdma_user_mmap_entry_remove(&to_mink_context(ibcontext)->uar->mapping.entry);
}

/* Gives libmink the context's limits and UAR, whether it created the context or imported it. */
static int mink_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs)
{
	const struct mink_rdma *rdma = to_mink_rdma(ibcontext->device);
	const struct mink_dev *dev = rdma->dev;
	struct mink_uapi_context response = {
		.uar_offset =
			rdma_user_mmap_get_offset(&to_mink_context(ibcontext)->uar->mapping.entry),
		.max_cqe = mink_max_cqe(dev),
		.max_wr = rdma->limits.max_wr,
		.max_srq_wr = rdma->limits.max_srq_wr,
		.max_sge = rdma->limits.max_sge,
		.max_send_units = rdma->limits.max_send_units,
		.max_send_blocks = rdma->limits.max_send_blocks,
	};

	if (dev->has_atomics)
		response.features |= MINK_UAPI_FEATURE_ATOMIC;
	if (dev->extensions & MINK_EXT_HAS_FLUSH)
		response.features |= MINK_UAPI_FEATURE_FLUSH;
	if (dev->extensions & MINK_EXT_HAS_ATOMIC_WRITE)
		response.features |= MINK_UAPI_FEATURE_ATOMIC_WRITE;
	if (mink_cap(dev, SCTR_DATA_CQE))
		response.features |= MINK_UAPI_FEATURE_SCATTER_TO_CQE;
	if (mink_is_strict(dev))
		response.features |= MINK_UAPI_FEATURE_STRICT;
	return uverbs_copy_to_struct_or_zero(attrs, MINK_ATTR_QUERY_CONTEXT_RESP, &response,
					     sizeof(response));
}

/*
 * Mappings are uncached and not write-combining. A doorbell is a single store, and an uncached store
 * reaches the device without a flush after it, and after any earlier store to device memory.
 */
static int mink_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ibcontext, vma);
	int err;

	if (!entry)
		return mink_refuse(ibcontext->device, -EINVAL,
				   "mmap of %lu bytes at page %#lx is not a UAR or device memory",
				   vma->vm_end - vma->vm_start, vma->vm_pgoff);
	err = rdma_user_mmap_io(ibcontext, vma,
				PHYS_PFN(container_of(entry, struct mink_mapping, entry)->addr),
				entry->npages * PAGE_SIZE, pgprot_noncached(vma->vm_page_prot),
				entry);
	rdma_user_mmap_entry_put(entry);
	return err;
}

static void mink_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct mink_mapping *mapping = container_of(entry, struct mink_mapping, entry);

	mapping->release(to_mink_rdma(entry->ucontext->device), mapping);
}

/*
 * The RDMA core removes a device with open contexts only if the driver has this callback. There is
 * nothing to do in it, because the core revokes the contexts' mappings itself.
 */
static void mink_disassociate_ucontext(struct ib_ucontext *ibcontext)
{
}

const struct ib_device_ops mink_context_ops = {
	.alloc_ucontext = mink_alloc_ucontext,
	.dealloc_ucontext = mink_dealloc_ucontext,
	.query_ucontext = mink_query_ucontext,
	.disassociate_ucontext = mink_disassociate_ucontext,
	.mmap = mink_mmap,
	.mmap_free = mink_mmap_free,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mink_context, ibcontext),
};
