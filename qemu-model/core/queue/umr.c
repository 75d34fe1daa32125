// SPDX-License-Identifier: GPL-2.0-or-later
/* UMR: a WQE that changes a memory key. */
#include "core/base/trace.h"
#include "core/queue/wq.h"
#include "firmware-iface/ext.h"

static const struct {
	u64 mask;
	unsigned int field;
} fields[] = {
	{ MINK_UMR_MASK_LEN, MINK_MKC_LEN },
	{ MINK_UMR_MASK_LEN, MINK_MKC_LENGTH64 },
	{ MINK_UMR_MASK_PAGE_SIZE, MINK_MKC_LOG_PAGE_SIZE },
	{ MINK_UMR_MASK_START_ADDR, MINK_MKC_START_ADDR },
	{ MINK_UMR_MASK_PD, MINK_MKC_PD },
	{ MINK_UMR_MASK_EN_RINVAL, MINK_MKC_REMOTE_INVALIDATE },
	{ MINK_UMR_MASK_KEY, MINK_MKC_VARIANT },
	{ MINK_UMR_MASK_QPN, MINK_MKC_QPN },
	{ MINK_UMR_MASK_LR, MINK_MKC_LOCAL_READ },
	{ MINK_UMR_MASK_LW, MINK_MKC_LOCAL_WRITE },
	{ MINK_UMR_MASK_RR, MINK_MKC_REMOTE_READ },
	{ MINK_UMR_MASK_RW, MINK_MKC_REMOTE_WRITE },
	{ MINK_UMR_MASK_RW, MINK_EXT_MKC_FLUSH_GLOBAL },
	{ MINK_UMR_MASK_A, MINK_MKC_ATOMIC },
	{ MINK_UMR_MASK_FREE, MINK_MKC_FREE },
};

/*
 * User space writes WQEs too. So an ordinary QP may change only indirect keys of its own PD,
 * which can reach nothing that the PD could not. A key that holds bus addresses needs a QP with
 * `fre` (fast register enable) or an SQ with `reg_umr`, which only the kernel can create.
 */
static const char *check_authority(const struct mink_umr_queue *queue, const struct mink_mkey *mkey,
				   u64 mask)
{
	if (!mkey || !mink_get(mkey->ctx, MINK_MKC_UMR_EN))
		return "UMR of a key that does not exist or allow it";
	if (queue->any_pd)
		return NULL;
	if (mkey->pd != queue->access_ctx->pd || mask & MINK_UMR_MASK_PD)
		return "UMR outside the QP's PD";
	if (!mink_mkey_is_indirect(mkey->ctx) && !queue->bus_addresses)
		return "UMR of bus addresses on a QP without fre";
	return NULL;
}

/* Any QP may invalidate a key that a user context has made and bound to none. A window differs. */
static bool is_unbound(const struct mink_mkey *mkey)
{
	return mkey->obj.uid && mink_get(mkey->ctx, MINK_MKC_QPN) == MINK_MKEY_ANY_QP;
}

static const char *check_conditions(const struct mink_umr_queue *queue,
				    const struct mink_mkey *mkey, u8 flags)
{
	bool is_free = mink_get(mkey->ctx, MINK_MKC_FREE);
	u32 qpn = mink_get(mkey->ctx, MINK_MKC_QPN);

	if (flags & MINK_UMR_CHECK_FREE && !is_free)
		return "UMR expects a free key";
	if (flags & MINK_UMR_CHECK_IN_USE && is_free)
		return "UMR expects a key in use";
	if (flags & MINK_UMR_CHECK_QPN && qpn != queue->number && !is_unbound(mkey))
		return "UMR expects a key bound to its QP";
	return NULL;
}

static const char *load_translations(struct mink_function *fn, const struct mink_umr_queue *queue,
				     struct mink_wqe *wqe, const struct mink_wqe_umr *umr,
				     struct mink_mkey *mkey)
{
	u32 bytes = __be16_to_cpu(umr->octowords) * MINK_WQE_UNIT;
	const void *list;
	u64 offset = 0;

	if (!bytes)
		return NULL;
	if (umr->flags & MINK_UMR_OFFSET)
		offset = ((u64)__be32_to_cpu(umr->offset_high) << 16 |
			  __be16_to_cpu(umr->offset_low)) *
			 MINK_WQE_UNIT;
	/* Translations come in whole 64-byte blocks, so the last may reach past the key's room. */
	if (offset >= mkey->translation_bytes ||
	    offset + bytes >= mkey->translation_bytes + MINK_WQE_BLOCK)
		return "UMR with more translations than the key has room for";
	bytes = mink_min(bytes, mkey->translation_bytes - offset);
	mkey->cursor = (struct mink_klm_cursor){};
	fn->runtime->budget.spent += bytes / MINK_BYTES_PER_COST;

	if (!(umr->flags & MINK_UMR_INLINE))
		return mink_sgl_gather(fn, queue->access_ctx, mink_wqe_rest(wqe), 0,
				       mkey->translations + offset, bytes) ?
			       "UMR translations cannot be read" :
			       NULL;

	/* A driver need not write the padding of the last block. */
	list = wqe->next;
	if (wqe->end - wqe->next + MINK_WQE_BLOCK <= bytes)
		return "UMR too short for its translations";
	memcpy(mkey->translations + offset, list, mink_min(bytes, wqe->end - wqe->next));
	return NULL;
}

bool mink_umr_frees(const struct mink_wqe *wqe)
{
	const struct mink_wqe_umr *umr = (const void *)(wqe->raw + sizeof(wqe->ctrl));
	const u8 *mkc = (const u8 *)(umr + 1);

	return mkc + MINK_MKC_BYTES <= wqe->end && __be64_to_cpu(umr->mask) & MINK_UMR_MASK_FREE &&
	       mink_get(mkc, MINK_MKC_FREE);
}

static const char *apply(struct mink_function *fn, const struct mink_umr_queue *queue,
			 struct mink_wqe *wqe)
{
	struct mink_mkey *mkey = mink_umr_key(fn, wqe);
	const struct mink_wqe_umr *umr = mink_wqe_take(wqe, sizeof(*umr));
	const u8 *mkc = mink_wqe_take(wqe, MINK_MKC_BYTES);
	const char *error;
	u32 pdn;
	u64 mask;

	if (!umr || !mkc)
		return "UMR too short for its segments";
	mask = __be64_to_cpu(umr->mask);
	error = check_authority(queue, mkey, mask);
	if (!error)
		error = check_conditions(queue, mkey, umr->flags);
	if (error)
		return error;

	pdn = mink_get(mask & MINK_UMR_MASK_PD ? mkc : mkey->ctx, MINK_MKC_PD);
	if (!mink_find(fn, MINK_OBJ_PD, pdn))
		return "UMR names no PD";
	error = load_translations(fn, queue, wqe, umr, mkey);
	if (error)
		return error;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (mask & fields[i].mask)
			mink_copy_field(mkey->ctx, mkc, fields[i].field);
	mkey->registered = fn->runtime->stats.commands;
	mink_put(mkey->pd);
	mkey->pd = mink_hold(fn, MINK_OBJ_PD, pdn);
	return NULL;
}

u8 mink_umr_execute(struct mink_function *fn, const struct mink_umr_queue *queue,
		    struct mink_wqe *wqe)
{
	const char *error = apply(fn, queue, wqe);

	if (!error)
		return 0;
	mink_blame(fn, error, __be32_to_cpu(wqe->ctrl.imm));
	mink_trace(fn, bad_wqe, queue->number, wqe->index, wqe->opcode, error);
	return MINK_SYNDROME_MW_BIND_ERR;
}
