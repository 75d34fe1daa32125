// SPDX-License-Identifier: GPL-2.0-or-later
/* Access through a memory key: its checks, and the translation of its addresses. */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/mem/mkey.h"
#include "firmware-iface/ext.h"

static const struct {
	unsigned int flag; /* in the key's context */
	const char *name;
} accesses[] = {
	[MINK_LOCAL_READ] = { MINK_MKC_LOCAL_READ, "local read" },
	[MINK_LOCAL_WRITE] = { MINK_MKC_LOCAL_WRITE, "local write" },
	[MINK_REMOTE_READ] = { MINK_MKC_REMOTE_READ, "remote read" },
	[MINK_REMOTE_WRITE] = { MINK_MKC_REMOTE_WRITE, "remote write" },
	[MINK_REMOTE_ATOMIC] = { MINK_MKC_ATOMIC, "remote atomic" },
	[MINK_REMOTE_FLUSH] = { MINK_EXT_MKC_FLUSH_GLOBAL, "remote flush" },
	[MINK_REMOTE_INVALIDATE] = { MINK_MKC_REMOTE_INVALIDATE, "remote invalidate" },
};

/* What is asked of one key. An indirect key makes such a request of each key that it names. */
struct request {
	struct mink_function *fn;
	const struct mink_access_ctx *access_ctx;
	enum mink_access access;
	struct mink_key_addr at;
	u64 len;
};

/* The model's own end of a copy, which moves on as the copy does. */
struct transfer {
	u8 *to; /* when the guest's memory is read */
	const u8 *from; /* when it is written */
	u32 unordered; /* bytes still to write before those that the guest may be polling */
	int depth; /* of indirect keys */
};

static struct mink_mkey *refuse(const struct request *r, const char *why)
{
	if (r->fn->runtime->peeking)
		return NULL;
	mink_guest_error(r->fn->runtime, why, r->at.key);
	mink_trace(r->fn->runtime, bad_key, r->access_ctx->qpn, r->at.key, accesses[r->access].name,
		   r->at.addr, r->len, why);
	return NULL;
}

static struct mink_mkey *find_key(const struct request *r)
{
	struct mink_mkey *mkey = mink_find(r->fn, MINK_OBJ_MKEY, r->at.key >> 8);
	u32 qpn;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_VARIANT) != (u8)r->at.key)
		return refuse(r, "no such memory key");
	if (mink_get(mkey->ctx, MINK_MKC_FREE))
		return refuse(r, "memory key is not registered");
	if (mkey->pd != r->access_ctx->pd)
		return refuse(r, "memory key of another PD");
	qpn = mink_get(mkey->ctx, MINK_MKC_QPN);
	if (qpn != MINK_MKEY_ANY_QP && qpn != r->access_ctx->qpn)
		return refuse(r, "memory key bound to another QP");
	if (!mink_get(mkey->ctx, accesses[r->access].flag))
		return refuse(r, "memory key lacks the access right");
	return mkey;
}

static const struct mink_mkey *find_range(const struct request *r)
{
	const struct mink_mkey *mkey = find_key(r);
	u64 start, size;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_LENGTH64))
		return mkey;
	start = mink_get(mkey->ctx, MINK_MKC_START_ADDR);
	size = mink_get(mkey->ctx, MINK_MKC_LEN);
	if (r->at.addr < start || r->at.addr - start > size || r->len > size - (r->at.addr - start))
		return refuse(r, "range outside its memory key");
	return mkey;
}

struct mink_mkey *mink_mkey_lookup(struct mink_function *fn,
				   const struct mink_access_ctx *access_ctx, u32 key,
				   enum mink_access access)
{
	return find_key(&(struct request){ fn, access_ctx, access, .at.key = key });
}

bool mink_mkey_allows(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		      enum mink_access access, struct mink_key_addr at, u64 len)
{
	return find_range(&(struct request){ fn, access_ctx, access, at, len });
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

static bool copy_pages(const struct request *r, struct transfer *t, const struct mink_mkey *mkey,
		       u64 offset)
{
	u8 log_page = mink_get(mkey->ctx, MINK_MKC_LOG_PAGE_SIZE);
	u64 mask = (1ULL << log_page) - 1;

	offset += mink_get(mkey->ctx, MINK_MKC_START_ADDR) & mask;
	for (u32 len = r->len, piece; len; len -= piece, offset += piece) {
		u64 index = offset >> log_page;
		u64 page;

		if (log_page < MINK_LOG_PAGE || index >= mkey->translation_bytes / 8)
			return refuse(r, "memory key longer than its pages");
		page = mink_load64(mkey->translations + index * 8);
		if (mkey->check_page_access && !(page & (t->from ? MINK_MTT_WRITE : MINK_MTT_READ)))
			return refuse(r, "page that lacks the access right");
		piece = mink_min(len, mask - (offset & mask) + 1);
		if (!move(r->fn, t, (page & ~(u64)MINK_MTT_FLAGS) + (offset & mask), piece))
			return false;
	}
	return true;
}

static bool copy(const struct request *r, struct transfer *t);

/* The indirect key grants remote access, so the keys that its KLMs name need only local access. */
static bool copy_klms(const struct request *r, struct transfer *t, const struct mink_mkey *mkey,
		      u64 offset)
{
	struct request inner = { r->fn, r->access_ctx,
				 t->from ? MINK_LOCAL_WRITE : MINK_LOCAL_READ };
	const struct mink_klm *klm = (const struct mink_klm *)mkey->translations;
	struct mink_budget *budget = &r->fn->runtime->budget;
	u32 len = r->len;

	if (t->depth++ == MINK_MAX_INDIRECTION)
		return refuse(r, "memory keys nested too deeply");

	for (size_t left = mkey->translation_bytes / sizeof(*klm); len && left; left--, klm++) {
		u32 size = __be32_to_cpu(klm->byte_count);

		budget->spent += MINK_COST_LIST_ENTRY;
		if (budget->packet_klms++ >= MINK_MAX_KLM_VISITS)
			return refuse(r, "too many KLMs for one packet");
		if (offset >= size) {
			offset -= size;
			continue;
		}
		inner.at.key = __be32_to_cpu(klm->key);
		inner.at.addr = __be64_to_cpu(klm->addr) + offset;
		inner.len = mink_min(len, size - offset);
		if (!copy(&inner, t))
			return false;
		offset = 0;
		len -= inner.len;
	}
	t->depth--;
	return !len || refuse(r, "memory key longer than its KLMs");
}

static bool copy(const struct request *r, struct transfer *t)
{
	const struct mink_mkey *mkey;
	u64 offset;

	if (r->at.key == MINK_RESERVED_LKEY && r->access_ctx->rlky && r->access <= MINK_LOCAL_WRITE)
		return move(r->fn, t, r->at.addr, r->len);

	mkey = find_range(r);
	if (!mkey)
		return false;
	offset = r->at.addr - mink_get(mkey->ctx, MINK_MKC_START_ADDR);

	switch (mink_get(mkey->ctx, MINK_MKC_ACCESS_MODE)) {
	case MINK_ACCESS_MODE_PA:
		return move(r->fn, t, r->at.addr, r->len);
	case MINK_ACCESS_MODE_MTT:
		return copy_pages(r, t, mkey, offset);
	default:
		return copy_klms(r, t, mkey, offset);
	}
}

bool mink_mkey_read(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    enum mink_access access, struct mink_key_addr at, void *to, u32 len)
{
	struct request r = { fn, access_ctx, access, at, len };

	return !len || copy(&r, &(struct transfer){ .to = to });
}

bool mink_mkey_write(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		     enum mink_access access, struct mink_key_addr at, const void *from, u32 len,
		     bool polled)
{
	struct request r = { fn, access_ctx, access, at, len };
	u32 tail = polled ? mink_min(len, MINK_POLLED_BYTES) : 0;

	return !len || copy(&r, &(struct transfer){ .from = from, .unordered = len - tail });
}
