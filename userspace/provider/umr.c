// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Binding and invalidating memory windows, with UMR WQEs that rewrite the window's key. */
#include <firmware-iface/mkey.h>

#include "wqe.h"

#define WRITES (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define WINDOW_ACCESS \
	(WRITES | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ZERO_BASED)
/* A window is one KLM, whose byte count cannot exceed this. */
#define MAX_WINDOW_BYTES (1ULL << 31)

#define KEY_MASK (MINK_UMR_MASK_FREE | MINK_UMR_MASK_KEY)
#define BIND_MASK                                                                             \
	(MINK_UMR_MASK_LEN | MINK_UMR_MASK_START_ADDR | MINK_UMR_MASK_LW | MINK_UMR_MASK_RR | \
	 MINK_UMR_MASK_RW | MINK_UMR_MASK_A)

static void *add_block(const struct mink_qp *qp, struct mink_wqe *wqe)
{
	return memset(mink_wqe_add_wrapping(qp, wqe, MINK_WQE_BLOCK), 0, MINK_WQE_BLOCK);
}

/* Adds the UMR segments that change the key `target`. Returns the key context to fill in. */
static void *add_change(const struct mink_qp *qp, struct mink_wqe *wqe, uint32_t target,
			uint8_t checks, uint64_t mask)
{
	struct mink_wqe_umr *umr = mink_wqe_add(wqe, sizeof(*umr));

	wqe->ctrl->imm = htobe32(target);
	*umr = (struct mink_wqe_umr){
		.flags = MINK_UMR_INLINE | MINK_UMR_OFFSET | checks,
		.octowords = htobe16(mask & MINK_UMR_MASK_LEN ? MINK_WQE_BLOCK_UNITS : 0),
		.mask = htobe64(mask),
	};
	return add_block(qp, wqe);
}

/* A type 2 window belongs to the QP that bound it, and only that QP may invalidate it. */
static void add_unbind(const struct mink_qp *qp, struct mink_wqe *wqe, uint32_t target,
		       uint32_t rkey, bool is_type2)
{
	void *mkc = add_change(qp, wqe, target, is_type2 ? MINK_UMR_CHECK_QPN : 0,
			       KEY_MASK | (is_type2 ? MINK_UMR_MASK_QPN : 0));

	mink_set(mkc, MINK_MKC_FREE, 1);
	mink_set(mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(mkc, MINK_MKC_VARIANT, rkey);
}

/*
 * The device checks the region's bounds and access flags on each access, but not at the bind. Check
 * here, so that a bad bind fails when it is posted.
 */
static int check_bind(const struct ibv_mw *mw, const struct ibv_mw_bind_info *info)
{
	const struct verbs_mr *mr = info->mr ? verbs_get_mr(info->mr) : NULL;
	int needed = IBV_ACCESS_MW_BIND |
		     (info->mw_access_flags & WRITES ? IBV_ACCESS_LOCAL_WRITE : 0);

	if (!mr || info->mw_access_flags & ~WINDOW_ACCESS || info->length > info->mr->length ||
	    (mw->type == IBV_MW_TYPE_1 && info->mw_access_flags & IBV_ACCESS_ZERO_BASED))
		return EINVAL;
	/* libibverbs does not know the access flags of an imported region, so skip those. */
	if (mr->mr_type == IBV_MR_TYPE_MR && (mr->access & needed) != needed)
		return EINVAL;
	return info->length > MAX_WINDOW_BYTES ? EOPNOTSUPP : 0;
}

int mink_wqe_add_bind(struct mink_qp *qp, struct mink_wqe *wqe, const struct ibv_mw *mw,
		      uint32_t rkey, const struct ibv_mw_bind_info *info)
{
	unsigned int access = info->mw_access_flags;
	bool is_type2 = mw->type == IBV_MW_TYPE_2;
	struct mink_klm *klm;
	void *mkc;
	int err;

	if (!info->length) {
		add_unbind(qp, wqe, mw->rkey, rkey, is_type2);
		return 0;
	}
	err = check_bind(mw, info);
	if (err)
		return err;

	mkc = add_change(qp, wqe, mw->rkey, is_type2 ? MINK_UMR_CHECK_FREE : 0,
			 KEY_MASK | BIND_MASK | (is_type2 ? MINK_UMR_MASK_QPN : 0));
	mink_set(mkc, MINK_MKC_QPN, is_type2 ? qp->verbs.qp.qp_num : MINK_MKEY_ANY_QP);
	mink_set(mkc, MINK_MKC_VARIANT, rkey);
	mink_set(mkc, MINK_MKC_LOCAL_WRITE, !!(access & IBV_ACCESS_LOCAL_WRITE));
	mink_set(mkc, MINK_MKC_REMOTE_READ, !!(access & IBV_ACCESS_REMOTE_READ));
	mink_set(mkc, MINK_MKC_REMOTE_WRITE, !!(access & IBV_ACCESS_REMOTE_WRITE));
	mink_set(mkc, MINK_MKC_ATOMIC, !!(access & IBV_ACCESS_REMOTE_ATOMIC));
	mink_set(mkc, MINK_MKC_START_ADDR, access & IBV_ACCESS_ZERO_BASED ? 0 : info->addr);
	mink_set(mkc, MINK_MKC_LEN, info->length);

	klm = add_block(qp, wqe);
	klm->byte_count = htobe32(info->length);
	klm->key = htobe32(info->mr->lkey);
	klm->addr = htobe64(info->addr);
	return 0;
}

void mink_wqe_add_invalidate(struct mink_qp *qp, struct mink_wqe *wqe, uint32_t rkey)
{
	add_unbind(qp, wqe, rkey, 0, true);
}
