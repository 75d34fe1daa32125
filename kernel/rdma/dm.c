// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Device memory. Firmware allocates the memory itself, and the driver chooses where in a window of
 * BAR 0 it appears. Allocations never share a page of the window, because users map those pages.
 */
#include <firmware-iface/memic.h>

#include "rdma.h"

#define memic_cap(dev, name) mink_get((dev)->memic_caps, MINK_MEMIC_CAP_##name)

u32 mink_max_dm_size(const struct mink_dev *dev)
{
	return memic_cap(dev, MEMIC) ? memic_cap(dev, MAX_SIZE) : 0;
}

/* Offers firmware each free range of the window in turn, until it accepts one. */
static int place(struct mink_rdma *rdma, struct mink_dm *dm, u32 log_alignment)
{
	u8 in[MINK_ALLOC_MEMIC_IN_BYTES] = {}, out[MINK_OUT_BYTES];
	u64 range = memic_cap(rdma->dev, WINDOW_START);
	u64 end = range + memic_cap(rdma->dev, WINDOW_SIZE);
	u64 bytes = PAGE_ALIGN(dm->size);
	struct mink_dm *other;
	int err = -ENOMEM;

	mink_set(in, MINK_ALLOC_MEMIC_IN_LOG_ALIGNMENT, log_alignment);
	mink_set(in, MINK_ALLOC_MEMIC_IN_RANGE_SIZE, bytes);
	mink_set(in, MINK_ALLOC_MEMIC_IN_SIZE, dm->size);

	guard(mutex)(&rdma->dm_lock);
	for (; err == -ENOMEM && range + bytes <= end; range += PAGE_SIZE) {
		bool is_free = true;

		list_for_each_entry(other, &rdma->dms, link)
			is_free &= range + bytes <= other->start ||
				   range >= other->start + other->size;
		if (!is_free)
			continue;
		mink_set(in, MINK_ALLOC_MEMIC_IN_RANGE_START, range);
		err = mink_cmd_exec(rdma->dev, MINK_OP_ALLOC_MEMIC, in, sizeof(in), out,
				    sizeof(out));
	}
	if (err)
		return err;
	dm->start = mink_get(out, MINK_ALLOC_MEMIC_OUT_START);
	list_add(&dm->link, &rdma->dms);
	return 0;
}

static void mink_dm_release(struct mink_rdma *rdma, struct mink_mapping *mapping)
{
	struct mink_dm *dm = container_of(mapping, struct mink_dm, mapping);
	u8 in[MINK_DEALLOC_MEMIC_IN_BYTES] = {};

	mink_set(in, MINK_DEALLOC_MEMIC_IN_START, dm->start);
	mink_set(in, MINK_DEALLOC_MEMIC_IN_SIZE, dm->size);
	mink_fw_teardown(rdma->dev, MINK_OP_DEALLOC_MEMIC, in, sizeof(in));
	mutex_lock(&rdma->dm_lock);
	list_del(&dm->link);
	mutex_unlock(&rdma->dm_lock);
	kfree(dm);
}

static struct ib_dm *mink_alloc_dm(struct ib_device *ibdev, struct ib_ucontext *ibcontext,
				   struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct mink_rdma *rdma = to_mink_rdma(ibdev);
	u32 max_alignment = MINK_LOG_MEMIC_UNIT + memic_cap(rdma->dev, LOG_MAX_ALIGNMENT);
	struct mink_dm *dm;
	int err;

	err = mink_check_range(ibdev, "DM length", attr->length, 1, mink_max_dm_size(rdma->dev));
	if (!err)
		err = mink_check_range(ibdev, "DM log_align_req", attr->alignment, 0,
				       max_alignment);
	if (err)
		return ERR_PTR(err);
	dm = kzalloc(sizeof(*dm), GFP_KERNEL);
	if (!dm)
		return ERR_PTR(-ENOMEM);
	dm->size = ALIGN(attr->length, BIT(MINK_LOG_MEMIC_UNIT));
	err = place(rdma, dm, umax(attr->alignment, MINK_LOG_MEMIC_UNIT) - MINK_LOG_MEMIC_UNIT);
	if (err) {
		kfree(dm);
		return mink_refuse(ibdev, ERR_PTR(err), "DM of %llu bytes cannot be placed: %d",
				   attr->length, err);
	}

	dm->mapping.addr = pci_resource_start(rdma->dev->pdev, 0) + dm->start;
	dm->mapping.release = mink_dm_release;
	err = rdma_user_mmap_entry_insert(ibcontext, &dm->mapping.entry, dm->size);
	if (err) {
		mink_dm_release(rdma, &dm->mapping);
		return ERR_PTR(err);
	}
	return &dm->ibdm;
}

static int mink_dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	rdma_user_mmap_entry_remove(&to_mink_dm(ibdm)->mapping.entry);
	return 0;
}

const struct ib_device_ops mink_dm_ops = {
	.alloc_dm = mink_alloc_dm,
	.dealloc_dm = mink_dealloc_dm,
	.reg_dm_mr = mink_reg_dm_mr,
};
