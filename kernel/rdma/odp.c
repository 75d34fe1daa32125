// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Regions with on-demand paging, and their keys.
 *
 * An explicit region has one key with a page list. A list for a whole address space would be too
 * long, so an implicit region's key is a table of leaves: keys that each have the list of one GiB.
 */
#include <net/netlink.h>

#include "paging.h"

#define LEAF_SHIFT 30
#define LEAF_PAGES BIT_ULL(LEAF_SHIFT - PAGE_SHIFT)
#define BLOCK_LEAVES (MINK_WQE_BLOCK / sizeof(struct mink_klm))

static struct mink_klm table_entry(struct mink_odp *odp, unsigned long index)
{
	void *leaf = xa_load(&odp->leaves, index);

	return (struct mink_klm){
		.byte_count = cpu_to_be32(BIT(LEAF_SHIFT)),
		.key = cpu_to_be32(leaf ? xa_to_value(leaf) : odp->rdma->dev->null_key),
		.addr = cpu_to_be64(leaf ? index << LEAF_SHIFT : 0),
	};
}

/* Creates a key in which every page is absent. */
static int create_empty_key(struct mink_odp *odp, bool is_table, u64 iova, u64 length, u32 *key)
{
	u8 in[MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)] = {};
	void *mkc = mink_at(in, MINK_MKEY_CMD_CONTEXT);
	u32 shift = is_table ? LEAF_SHIFT : odp->page_shift;
	u64 entries = ((iova + length - 1) >> shift) - (iova >> shift) + 1;
	struct mink_klm blank = is_table ? table_entry(odp, 0) : (struct mink_klm){};
	u64 bytes = ALIGN(entries * (is_table ? sizeof(blank) : sizeof(__be64)), MINK_WQE_BLOCK);
	int err;

	if (bytes / MINK_WQE_UNIT > U32_MAX)
		return -ENOMEM;
	mink_set(mkc, MINK_MKC_FREE, 1);
	mink_set(mkc, MINK_MKC_START_ADDR, iova);
	mink_set(mkc, MINK_MKC_LEN, length);
	mink_set(mkc, MINK_MKC_OCTOWORDS, bytes / MINK_WQE_UNIT);
	mink_set(mkc, MINK_MKC_LOG_PAGE_SIZE, shift);
	err = mink_key_create(odp->pd, in, sizeof(in),
			      is_table ? MINK_ACCESS_MODE_KSM : MINK_ACCESS_MODE_MTT, odp->access,
			      key);
	if (err)
		return err;
	/* A card does not clear the list of a new key, so the key stays free until that is done. */
	for (u64 done = 0; !err && done < bytes; done += MINK_PIECE_BYTES)
		err = mink_loader_write(odp->rdma->loader, *key, done,
					umin(bytes - done, MINK_PIECE_BYTES), &blank, sizeof(blank),
					bytes - done <= MINK_PIECE_BYTES);
	/* A fault can name a leaf as well as the region, because a peer can guess its key. */
	err = err ?: xa_insert(&odp->rdma->paged_keys, *key >> 8, &odp->object, GFP_KERNEL);
	if (err)
		mink_key_destroy(&odp->rdma->ibdev, *key);
	return err;
}

static void destroy_leaf(struct mink_odp *odp, void *leaf)
{
	xa_erase(&odp->rdma->paged_keys, xa_to_value(leaf) >> 8);
	mink_key_destroy(&odp->rdma->ibdev, xa_to_value(leaf));
}

static int publish_leaf(struct mink_odp *odp, unsigned long index)
{
	struct mink_klm block[BLOCK_LEAVES];

	index = ALIGN_DOWN(index, BLOCK_LEAVES);
	for (u32 i = 0; i < BLOCK_LEAVES; i++)
		block[i] = table_entry(odp, index + i);
	return mink_loader_write(odp->rdma->loader, odp->key, index * sizeof(*block), sizeof(block),
				 block, sizeof(block), false);
}

/*
 * Makes sure that some key has an entry for `page`. The caller holds odp->grow_lock. Leaves without
 * pages are destroyed here, because an invalidation cannot run commands, which allocate memory.
 */
int mink_odp_add_leaf(struct mink_odp *odp, u64 page)
{
	const unsigned long chunks = LEAF_PAGES / MINK_CHUNK_PAGES;
	unsigned long index, chunk;
	void *leaf;
	u32 key;
	int err;

	if (!odp->is_implicit || xa_load(&odp->leaves, page / LEAF_PAGES))
		return 0;
	xa_for_each(&odp->leaves, index, leaf) {
		chunk = index * chunks;
		if (xa_find(&odp->chunks, &chunk, chunk + chunks - 1, XA_PRESENT))
			continue;
		xa_erase(&odp->leaves, index);
		publish_leaf(odp, index);
		destroy_leaf(odp, leaf);
	}

	index = page / LEAF_PAGES;
	err = create_empty_key(odp, false, index << LEAF_SHIFT, BIT(LEAF_SHIFT), &key);
	if (err)
		return err;
	err = xa_insert(&odp->leaves, index, xa_mk_value(key), GFP_KERNEL);
	if (err)
		destroy_leaf(odp, xa_mk_value(key));
	return err ?: publish_leaf(odp, index);
}

/* Writes entries of the region's page list, to whichever key holds them. */
int mink_odp_write(struct mink_odp *odp, u64 page, const __be64 *entries, u32 count)
{
	u32 key = odp->key, bytes = count * sizeof(*entries);

	if (odp->is_implicit) {
		key = xa_to_value(xa_load(&odp->leaves, page / LEAF_PAGES));
		page %= LEAF_PAGES;
	}
	return mink_loader_write(odp->rdma->loader, key, page * sizeof(*entries), bytes, entries,
				 bytes, false);
}

void mink_odp_destroy(struct mink_odp *odp)
{
	unsigned long index;
	void *leaf;

	mink_object_remove(&odp->rdma->paged_keys, &odp->object);
	/* The notifier must stay while the device has any page, and needs the keys until then. */
	mutex_lock(&odp->lock);
	mink_mirror_unmap(odp, 0, U64_MAX);
	mutex_unlock(&odp->lock);
	mmu_interval_notifier_remove(&odp->notifier);
	mink_key_destroy(&odp->rdma->ibdev, odp->key);
	xa_for_each(&odp->leaves, index, leaf)
		destroy_leaf(odp, leaf);
	xa_destroy(&odp->leaves);
	mink_loader_put(odp->rdma);
	kfree(odp);
}

static int start_paging(struct mink_odp *odp, u64 start, u64 length)
{
	u64 page_size = BIT_ULL(odp->page_shift), first = ALIGN_DOWN(start, page_size);
	int err = mink_loader_get(odp->rdma);

	if (err)
		return err;
	err = mmu_interval_notifier_insert(&odp->notifier, current->mm, first,
					   ALIGN(start + length, page_size) - first,
					   &mink_mirror_ops);
	if (err)
		goto err_loader;
	err = create_empty_key(odp, odp->is_implicit, odp->iova, length, &odp->key);
	if (err)
		goto err_notifier;
	odp->object.id = odp->key >> 8;
	return 0;

err_notifier:
	mmu_interval_notifier_remove(&odp->notifier);
err_loader:
	mink_loader_put(odp->rdma);
	return err;
}

int mink_odp_create(struct ib_pd *ibpd, struct mink_mr *mr, u64 start, u64 length, u64 iova)
{
	u8 shift = mr->access & IB_ACCESS_HUGETLB ? PMD_SHIFT : PAGE_SHIFT;
	bool is_implicit = !start && length == U64_MAX;
	struct ib_device *ibdev = ibpd->device;
	struct mink_odp *odp;
	long err;

	if (is_implicit && (iova || shift != PAGE_SHIFT ||
			    !(ibdev->attrs.odp_caps.general_caps & IB_ODP_SUPPORT_IMPLICIT)))
		return mink_refuse(ibdev, -EINVAL,
				   "an implicit MR needs the capability, iova 0 and no HUGETLB");
	/* Linux maps nothing above the stack unless it is asked for such an address. */
	if (is_implicit)
		length = ALIGN((u64)STACK_TOP, BIT_ULL(LEAF_SHIFT));
	if ((start ^ iova) % BIT_ULL(shift) || length - 1 > U64_MAX - iova ||
	    size_add(start, length) > S64_MAX)
		return mink_refuse(
			ibdev, -EINVAL,
			"MR at %#llx with iova %#llx wraps, or they differ within a page", start,
			iova);

	odp = kmalloc(sizeof(*odp), GFP_KERNEL);
	if (!odp)
		return -ENOMEM;
	*odp = (struct mink_odp){ .rdma = to_mink_rdma(ibdev),
				  .pd = ibpd,
				  .access = mr->access,
				  .iova = iova,
				  .page_shift = shift,
				  .is_implicit = is_implicit };
	mink_object_init(&odp->object);
	mutex_init(&odp->grow_lock);
	mutex_init(&odp->lock);
	xa_init(&odp->leaves);
	xa_init(&odp->chunks);
	err = start_paging(odp, start, length);
	if (err) {
		kfree(odp);
		return err;
	}

	/* As with mlx5_ib, the pages that an explicit region already has need no fault. */
	err = is_implicit ? 0 : mink_mirror_map(odp, iova, length, 0);
	if (err < 0 && err != -EBUSY) {
		mink_odp_destroy(odp);
		return mink_refuse(ibdev, err, "MR's present pages cannot be mapped: %ld", err);
	}
	mr->odp = odp;
	mr->ibmr.lkey = odp->key;
	mr->ibmr.iova = iova;
	mr->ibmr.length = is_implicit ? U64_MAX : length;
	return 0;
}

static int mink_fill_stat_mr(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct mink_odp *odp = to_mink_mr(ibmr)->odp;
	struct nlattr *table;
	int err = 0;

	if (!odp)
		return 0;
	table = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!table)
		return -EMSGSIZE;
#define PUT(name)                                                      \
	err = err   ?:                                                 \
		      rdma_nl_stat_hwcounter_entry(msg, "page_" #name, \
						   atomic64_read(&odp->counters.name));
	MINK_ODP_COUNTERS(PUT)
	if (err)
		nla_nest_cancel(msg, table);
	else
		nla_nest_end(msg, table);
	return err;
}

const struct ib_device_ops mink_odp_ops = {
	.advise_mr = mink_advise_mr,
	.fill_stat_mr_entry = mink_fill_stat_mr,
};

static u32 operations(const void *has)
{
	return mink_get(has, MINK_ODP_HAS_SEND) * IB_ODP_SUPPORT_SEND |
	       mink_get(has, MINK_ODP_HAS_RECEIVE) * IB_ODP_SUPPORT_RECV |
	       mink_get(has, MINK_ODP_HAS_WRITE) * IB_ODP_SUPPORT_WRITE |
	       mink_get(has, MINK_ODP_HAS_READ) * IB_ODP_SUPPORT_READ |
	       mink_get(has, MINK_ODP_HAS_ATOMIC) * IB_ODP_SUPPORT_ATOMIC |
	       mink_get(has, MINK_ODP_HAS_SRQ_RECEIVE) * IB_ODP_SUPPORT_SRQ_RECV;
}

void mink_odp_describe(const struct mink_dev *dev, struct ib_device_attr *attr)
{
	struct ib_odp_caps *caps = &attr->odp_caps;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	caps->general_caps = IB_ODP_SUPPORT;
	if (mink_cap(dev, FIXED_BUFFER_SIZE) && mink_cap(dev, NULL_MKEY) &&
	    !mink_cap(dev, UMR_INDIRECT_MKEY_DISABLED))
		caps->general_caps |= IB_ODP_SUPPORT_IMPLICIT;
	caps->per_transport_caps.rc_odp_caps = operations(mink_at(dev->odp_caps, MINK_ODP_CAP_RC));
	caps->per_transport_caps.ud_odp_caps = operations(mink_at(dev->odp_caps, MINK_ODP_CAP_UD));
	caps->per_transport_caps.xrc_odp_caps =
		operations(mink_at(dev->odp_caps, MINK_ODP_CAP_XRC));
}
