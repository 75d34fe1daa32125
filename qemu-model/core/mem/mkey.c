// SPDX-License-Identifier: GPL-2.0-or-later
/* Access through a memory key: its checks, and the translation of its addresses. */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/mem/mkey.h"
#include "firmware-iface/ext.h"

static const unsigned int access_fields[] = {
	[MINK_LOCAL_READ] = MINK_MKC_LOCAL_READ,   [MINK_LOCAL_WRITE] = MINK_MKC_LOCAL_WRITE,
	[MINK_REMOTE_READ] = MINK_MKC_REMOTE_READ, [MINK_REMOTE_WRITE] = MINK_MKC_REMOTE_WRITE,
	[MINK_REMOTE_ATOMIC] = MINK_MKC_ATOMIC,	   [MINK_REMOTE_FLUSH] = MINK_EXT_MKC_FLUSH_GLOBAL,
};

struct transfer {
	const struct mink_access_ctx *access_ctx;
	u8 *to; /* when reading */
	const u8 *from; /* when writing */
	u32 unordered; /* bytes still to write before those that the guest may be polling */
	int depth;
};

static struct mink_mkey *refuse(struct mink_function *fn, const char *why, u32 key)
{
	mink_guest_error(fn->runtime, why, key);
	return NULL;
}

static struct mink_mkey *find_live(struct mink_function *fn,
				   const struct mink_access_ctx *access_ctx, u32 key)
{
	struct mink_mkey *mkey = mink_find(fn, MINK_OBJ_MKEY, key >> 8);
	u32 qpn;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_VARIANT) != (u8)key)
		return refuse(fn, "no such memory key", key);
	if (mink_get(mkey->ctx, MINK_MKC_FREE))
		return refuse(fn, "memory key is not registered", key);
	if (mkey->pd != access_ctx->pd)
		return refuse(fn, "memory key of another PD", key);
	qpn = mink_get(mkey->ctx, MINK_MKC_QPN);
	if (qpn != MINK_MKEY_ANY_QP && qpn != access_ctx->qpn)
		return refuse(fn, "memory key bound to another QP", key);
	return mkey;
}

struct mink_mkey *mink_mkey_lookup(struct mink_function *fn,
				   const struct mink_access_ctx *access_ctx, u32 key,
				   enum mink_access access)
{
	struct mink_mkey *mkey = find_live(fn, access_ctx, key);

	if (mkey && !mink_get(mkey->ctx, access_fields[access]))
		return refuse(fn, "memory key lacks the access right", key);
	return mkey;
}

struct mink_mkey *mink_mkey_to_invalidate(struct mink_function *fn,
					  const struct mink_access_ctx *access_ctx, u32 key)
{
	struct mink_mkey *mkey = find_live(fn, access_ctx, key);

	if (mkey && !mink_get(mkey->ctx, MINK_MKC_REMOTE_INVALIDATE))
		return refuse(fn, "memory key cannot be invalidated", key);
	return mkey;
}

static const struct mink_mkey *find_range(struct mink_function *fn,
					  const struct mink_access_ctx *access_ctx,
					  enum mink_access access, struct mink_key_addr at, u64 len)
{
	const struct mink_mkey *mkey = mink_mkey_lookup(fn, access_ctx, at.key, access);
	u64 start, size;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_LENGTH64))
		return mkey;
	start = mink_get(mkey->ctx, MINK_MKC_START_ADDR);
	size = mink_get(mkey->ctx, MINK_MKC_LEN);
	if (at.addr < start || at.addr - start > size || len > size - (at.addr - start))
		return refuse(fn, "range outside its memory key", at.key);
	return mkey;
}

bool mink_mkey_allows(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		      enum mink_access access, struct mink_key_addr at, u64 len)
{
	return find_range(fn, access_ctx, access, at, len);
}

static bool move(struct mink_function *fn, struct transfer *t, u64 addr, u32 len)
{
	if (t->from) {
		u32 body = mink_min(len, t->unordered);

		t->from += len;
		t->unordered -= body;
		return mink_dma_write_ordered(fn, addr, t->from - len, len, len - body);
	}
	t->to += len;
	return mink_dma_read(fn, addr, t->to - len, len);
}

static bool copy_pages(struct mink_function *fn, struct transfer *t, const struct mink_mkey *mkey,
		       u64 offset, u32 len)
{
	u8 log_page = mink_get(mkey->ctx, MINK_MKC_LOG_PAGE_SIZE);
	u64 mask = (1ULL << log_page) - 1;

	offset += mink_get(mkey->ctx, MINK_MKC_START_ADDR) & mask;
	while (len) {
		u32 piece = mink_min(len, mask - (offset & mask) + 1);
		u64 index = offset >> log_page;
		u64 page;

		if (log_page < MINK_LOG_PAGE || index >= mkey->translation_bytes / 8)
			return refuse(fn, "memory key longer than its pages", mkey->obj.id << 8);
		page = mink_load64(mkey->translations + index * 8);
		if (mkey->check_page_access && !(page & (t->from ? MINK_MTT_WRITE : MINK_MTT_READ)))
			return refuse(fn, "page that lacks the access right", mkey->obj.id << 8);
		if (!move(fn, t, (page & ~(u64)MINK_MTT_FLAGS) + (offset & mask), piece))
			return false;
		offset += piece;
		len -= piece;
	}
	return true;
}

static bool copy(struct mink_function *fn, struct transfer *t, enum mink_access access,
		 struct mink_key_addr at, u32 len);

/* The outer key grants the remote rights. The keys inside need only the local ones. */
static bool copy_klms(struct mink_function *fn, struct transfer *t, const struct mink_mkey *mkey,
		      u64 offset, u32 len)
{
	const struct mink_klm *klm = (const struct mink_klm *)mkey->translations;
	struct mink_budget *budget = &fn->runtime->budget;

	if (t->depth++ == MINK_MAX_INDIRECTION)
		return refuse(fn, "memory keys nested too deeply", mkey->obj.id << 8);

	for (size_t left = mkey->translation_bytes / sizeof(*klm); len && left; left--, klm++) {
		struct mink_key_addr at = { __be32_to_cpu(klm->key), __be64_to_cpu(klm->addr) };
		u32 size = __be32_to_cpu(klm->byte_count);
		u32 piece;

		budget->spent += MINK_COST_LIST_ENTRY;
		if (budget->packet_klms++ >= MINK_MAX_KLM_VISITS)
			return refuse(fn, "too many nested ranges for one packet",
				      mkey->obj.id << 8);
		if (offset >= size) {
			offset -= size;
			continue;
		}
		piece = mink_min(len, size - offset);
		at.addr += offset;
		if (!copy(fn, t, t->from ? MINK_LOCAL_WRITE : MINK_LOCAL_READ, at, piece))
			return false;
		offset = 0;
		len -= piece;
	}
	t->depth--;
	return !len || refuse(fn, "memory key longer than its ranges", mkey->obj.id << 8);
}

static bool copy(struct mink_function *fn, struct transfer *t, enum mink_access access,
		 struct mink_key_addr at, u32 len)
{
	const struct mink_mkey *mkey;
	u64 offset;

	if (at.key == MINK_RESERVED_LKEY && t->access_ctx->rlky && access <= MINK_LOCAL_WRITE)
		return move(fn, t, at.addr, len);

	mkey = find_range(fn, t->access_ctx, access, at, len);
	if (!mkey)
		return false;
	offset = at.addr - mink_get(mkey->ctx, MINK_MKC_START_ADDR);

	switch (mink_get(mkey->ctx, MINK_MKC_ACCESS_MODE)) {
	case MINK_ACCESS_MODE_PA:
		return move(fn, t, at.addr, len);
	case MINK_ACCESS_MODE_MTT:
		return copy_pages(fn, t, mkey, offset, len);
	default:
		return copy_klms(fn, t, mkey, offset, len);
	}
}

bool mink_mkey_read(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    enum mink_access access, struct mink_key_addr at, void *to, u32 len)
{
	return !len ||
	       copy(fn, &(struct transfer){ .access_ctx = access_ctx, .to = to }, access, at, len);
}

bool mink_mkey_write(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		     enum mink_access access, struct mink_key_addr at, const void *from, u32 len,
		     bool polled)
{
	struct transfer t = {
		.access_ctx = access_ctx,
		.from = from,
		.unordered = polled ? len - mink_min(len, MINK_POLLED_BYTES) : len,
	};

	return !len || copy(fn, &t, access, at, len);
}
