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
	const char *right; /* as the key's owner knows it */
} accesses[] = {
	[MINK_LOCAL_READ] = { MINK_MKC_LOCAL_READ, "local read", "local read access" },
	[MINK_LOCAL_WRITE] = { MINK_MKC_LOCAL_WRITE, "local write", "IBV_ACCESS_LOCAL_WRITE" },
	[MINK_REMOTE_READ] = { MINK_MKC_REMOTE_READ, "remote read", "IBV_ACCESS_REMOTE_READ" },
	[MINK_REMOTE_WRITE] = { MINK_MKC_REMOTE_WRITE, "remote write", "IBV_ACCESS_REMOTE_WRITE" },
	[MINK_REMOTE_ATOMIC] = { MINK_MKC_ATOMIC, "remote atomic", "IBV_ACCESS_REMOTE_ATOMIC" },
	[MINK_REMOTE_FLUSH] = { MINK_EXT_MKC_FLUSH_GLOBAL, "remote flush",
				"IBV_ACCESS_FLUSH_GLOBAL" },
	[MINK_REMOTE_INVALIDATE] = { MINK_MKC_REMOTE_INVALIDATE, "remote invalidate",
				     "the right to be invalidated by a peer" },
};

/* What is asked of one key. An indirect key makes such a request of each key that it names. */
struct request {
	struct mink_function *fn;
	const struct mink_access_ctx *access_ctx;
	enum mink_access access;
	struct mink_key_addr at;
	u64 len;
};

/* The model's own end of a copy, which moves on as the copy does. A trial has neither end. */
struct transfer {
	u8 *to; /* when the guest's memory is read */
	const u8 *from; /* when it is written */
	bool writes;
	bool absent; /* it has stopped at a page that is absent */
	u32 unordered; /* bytes still to write before those that the guest may be polling */
	int depth; /* of indirect keys */
	struct mink_posted *posted;
	bool relaxed; /* nothing promises that its bytes land in order */
};

/* `why` follows the key's number. `limit` is the length of its region, if that matters. */
static struct mink_mkey *refuse_as(const struct request *r, const char *cause, u64 limit,
				   const char *why)
{
	struct mink_runtime *runtime = r->fn->runtime;
	struct mink_report *draft;

	if (runtime->peeking)
		return NULL;
	mink_blame(r->fn, cause, r->at.key);
	mink_trace(r->fn, bad_key, r->access_ctx->qpn, r->at.key, accesses[r->access].name,
		   r->at.addr, r->len, cause);
	draft = mink_because(runtime, cause, "%s 0x%x %s",
			     r->access <= MINK_LOCAL_WRITE ? "lkey" : "rkey", r->at.key, why);
	draft->key = r->at.key;
	draft->addr = r->at.addr;
	draft->length = r->len;
	draft->limit = limit;
	return NULL;
}

static struct mink_mkey *refuse(const struct request *r, const char *cause)
{
	return refuse_as(r, cause, 0, mink_phrase("cannot be followed: %s", cause).text);
}

static struct mink_mkey *find_key(const struct request *r)
{
	struct mink_mkey *mkey = mink_find(r->fn, MINK_OBJ_MKEY, r->at.key >> 8);
	u32 qpn;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_VARIANT) != (u8)r->at.key)
		return refuse_as(
			r, "no such memory key", 0,
			"names no region of this device: it is wrong, or is no longer registered");
	if (mink_get(mkey->ctx, MINK_MKC_FREE))
		return refuse_as(
			r, "memory key is not registered", 0,
			"is not registered: it has been deregistered or invalidated, or was never in use");
	if (mkey->pd != r->access_ctx->pd)
		return refuse_as(r, "memory key of another PD", 0,
				 "belongs to another protection domain (PD) than the queue");
	qpn = mink_get(mkey->ctx, MINK_MKC_QPN);
	if (qpn != MINK_MKEY_ANY_QP && qpn != r->access_ctx->qpn)
		return refuse_as(r, "memory key bound to another QP", 0,
				 mink_phrase("is a window of QP 0x%x", qpn).text);
	if (!mink_get(mkey->ctx, accesses[r->access].flag))
		return refuse_as(r, "memory key lacks the access right", 0,
				 mink_phrase("lacks %s, for a %s", accesses[r->access].right,
					     accesses[r->access].name)
					 .text);
	return mkey;
}

static struct mink_mkey *find_range(const struct request *r)
{
	struct mink_mkey *mkey = find_key(r);
	u64 start, size;

	if (!mkey || mink_get(mkey->ctx, MINK_MKC_LENGTH64))
		return mkey;
	start = mkey->memic ? 0 : mink_get(mkey->ctx, MINK_MKC_START_ADDR);
	size = mink_get(mkey->ctx, MINK_MKC_LEN);
	if (!mink_range_holds(start, size, r->at.addr, r->len))
		return refuse_as(r, "range outside its memory key", size,
				 mink_phrase("covers %" PRIu64 " bytes at 0x%" PRIx64
					     ", which do not hold the %" PRIu64
					     " bytes at 0x%" PRIx64,
					     size, start, r->len, r->at.addr)
					 .text);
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

static bool store(struct mink_function *fn, struct transfer *t, u64 addr, u32 len, u32 polled)
{
	struct mink_posted_write *write;

	if (!mink_posted_is_open(t->posted))
		return mink_dma_write_ordered(fn, addr, t->from, len, polled);
	write = mink_posted_add(fn->runtime, &t->posted->data, addr, len);
	if (!write) {
		mink_posted_land_data(fn, t->posted);
		return mink_dma_write_ordered(fn, addr, t->from, len, polled);
	}
	memcpy(write->data, t->from, len);
	write->polled = polled;
	write->relaxed = t->relaxed;
	return true;
}

/* Device memory is not behind the bus, so writes to it are never posted. */
static void store_memic(struct mink_function *fn, struct transfer *t, u8 *to, u32 len, u32 polled)
{
	if (mink_posted_is_open(t->posted))
		mink_posted_land_data(fn, t->posted);
	mink_memic_store(to, t->from, len, polled);
}

static bool writes(enum mink_access access)
{
	return access != MINK_LOCAL_READ && access != MINK_REMOTE_READ;
}

/* Moves `len` bytes at a bus address or, if `memic` is not NULL, there. */
static bool move(struct mink_function *fn, struct transfer *t, u64 addr, u8 *memic, u32 len)
{
	u32 body = mink_min(len, t->unordered);
	bool moved = true;

	if (t->from) {
		if (memic)
			store_memic(fn, t, memic, len, len - body);
		else
			moved = store(fn, t, addr, len, len - body);
		t->from += len;
		t->unordered -= body;
	} else if (t->to) {
		if (memic)
			memcpy(t->to, memic, len);
		else
			moved = mink_dma_read(fn, addr, t->to, len);
		t->to += len;
	}
	return moved;
}

static bool lack_page(const struct request *r, struct transfer *t)
{
	t->absent = true;
	return !r->access_ctx->paged && refuse(r, "page that lacks the access right");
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
		if (!(page & (t->writes ? MINK_MTT_WRITE : MINK_MTT_READ)))
			return lack_page(r, t);
		piece = mink_min(len, mask - (offset & mask) + 1);
		if (!move(r->fn, t, (page & ~(u64)MINK_MTT_FLAGS) + (offset & mask), NULL, piece))
			return false;
	}
	return true;
}

static bool copy(const struct request *r, struct transfer *t);

/* The indirect key grants remote access, so the keys that it names need only local access. */
static bool copy_inner(const struct request *r, struct transfer *t, struct mink_key_addr at,
		       u32 len)
{
	enum mink_access access = t->writes ? MINK_LOCAL_WRITE : MINK_LOCAL_READ;

	if (at.key == MINK_NULL_MKEY)
		return lack_page(r, t);
	return copy(&(struct request){ r->fn, r->access_ctx, access, at, len }, t);
}

static bool may_visit(const struct request *r, u32 klms)
{
	struct mink_budget *budget = &r->fn->runtime->budget;

	budget->spent += klms * MINK_COST_LIST_ENTRY;
	budget->packet_klms += klms;
	return budget->packet_klms <= MINK_MAX_KLM_VISITS ||
	       refuse(r, "too many KLMs for one packet");
}

/*
 * A KSM's entries all have one size, so the first that is needed can be found without a search. In
 * a list of KLMs, the packets of a message each go on from where the one before has ended.
 */
static bool copy_klms(const struct request *r, struct transfer *t, struct mink_mkey *mkey,
		      u64 offset)
{
	const struct mink_klm *klms = (const struct mink_klm *)mkey->translations;
	struct mink_klm_cursor at = mkey->cursor;
	u32 len = r->len, piece;
	u64 fixed = 0, size;

	if (mink_access_mode(mkey->ctx) == MINK_ACCESS_MODE_KSM) {
		fixed = 1ULL << mink_get(mkey->ctx, MINK_MKC_LOG_PAGE_SIZE);
		at = (struct mink_klm_cursor){ offset / fixed, offset - offset % fixed };
	}
	while (offset < at.start) {
		if (!may_visit(r, 1))
			return false;
		at.start -= __be32_to_cpu(klms[--at.index].byte_count);
	}
	for (; len && at.index < mkey->translation_bytes / sizeof(*klms);
	     at.index++, at.start += size) {
		const struct mink_klm *klm = &klms[at.index];
		struct mink_key_addr inner = { __be32_to_cpu(klm->key),
					       __be64_to_cpu(klm->addr) + offset - at.start };

		size = fixed ?: __be32_to_cpu(klm->byte_count);
		if (!may_visit(r, 1))
			return false;
		if (offset - at.start >= size)
			continue;
		piece = mink_min(len, size - (offset - at.start));
		mkey->cursor = at;
		if (!copy_inner(r, t, inner, piece))
			return false;
		offset += piece;
		len -= piece;
	}
	return !len || refuse(r, "memory key longer than its KLMs");
}

/* The header's op stands where a KLM has its key, so the rest must agree that it is a header. */
static bool is_interleaved(const struct request *r, const struct mink_mkey *mkey)
{
	const struct mink_repeat_block *block = (const void *)mkey->translations;
	const struct mink_repeat_entry *entries = (const void *)(block + 1);
	u32 room = mkey->translation_bytes / sizeof(*block), count, bytes = 0;

	if (mink_access_mode(mkey->ctx) != MINK_ACCESS_MODE_KLMS || !room ||
	    __be32_to_cpu(block->op) != MINK_REPEAT_OP)
		return false;
	count = __be16_to_cpu(block->entries);
	if (count >= room || !may_visit(r, count))
		return false;
	while (count)
		bytes += __be16_to_cpu(entries[--count].byte_count);
	return bytes && bytes == __be32_to_cpu(block->byte_count);
}

static bool copy_interleaved(const struct request *r, struct transfer *t,
			     const struct mink_mkey *mkey, u64 offset)
{
	const struct mink_repeat_block *block = (const void *)mkey->translations;
	const struct mink_repeat_entry *entries = (const void *)(block + 1);
	u32 count = __be16_to_cpu(block->entries), len = r->len;
	u64 first = offset / __be32_to_cpu(block->byte_count);

	offset %= __be32_to_cpu(block->byte_count);
	for (u32 i = 0; len; i++) {
		const struct mink_repeat_entry *entry = &entries[i % count];
		u32 size = __be16_to_cpu(entry->byte_count), piece;
		u64 round = first + i / count;
		struct mink_key_addr at = { __be32_to_cpu(entry->key),
					    __be64_to_cpu(entry->addr) + offset +
						    round * __be16_to_cpu(entry->stride) };

		if (round >= __be32_to_cpu(block->rounds))
			return refuse(r, "memory key longer than its KLMs");
		if (!may_visit(r, 1))
			return false;
		piece = offset < size ? mink_min(len, size - offset) : 0;
		if (piece && !copy_inner(r, t, at, piece))
			return false;
		offset -= mink_min(offset, size);
		len -= piece;
	}
	return true;
}

static bool copy_indirect(const struct request *r, struct transfer *t, struct mink_mkey *mkey,
			  u64 offset)
{
	bool copied;

	if (t->depth++ == MINK_MAX_INDIRECTION)
		return refuse(r, "memory keys nested too deeply");
	copied = is_interleaved(r, mkey) ? copy_interleaved(r, t, mkey, offset) :
					   copy_klms(r, t, mkey, offset);
	t->depth--;
	return copied;
}

static bool copy_umem(const struct request *r, struct transfer *t, const struct mink_mkey *mkey,
		      u64 offset)
{
	const struct mink_buffer *buffer = &mkey->umem->buffer;

	offset += mkey->umem_offset;
	if (!mink_buffer_has_range(buffer, offset, r->len) || (t->writes && !mkey->umem->writable))
		return refuse(r, "access that the key's UMEM does not allow");
	for (u32 len = r->len, piece; len; len -= piece, offset += piece) {
		u64 addr = mink_buffer_addr(buffer, offset);

		piece = mink_min(len, MINK_PAGE - addr % MINK_PAGE);
		if (!move(r->fn, t, addr, NULL, piece))
			return false;
	}
	return true;
}

static bool copy_memic(const struct request *r, struct transfer *t, const struct mink_mkey *mkey)
{
	u64 start = mink_get(mkey->ctx, MINK_MKC_START_ADDR) + r->at.addr;
	u8 *bytes = mkey->memic ? mink_memic_bytes(mkey->memic, start, r->len) : NULL;

	if (!bytes)
		return refuse(r, "memory key longer than its device memory");
	return move(r->fn, t, 0, bytes, r->len);
}

static bool copy(const struct request *r, struct transfer *t)
{
	struct mink_mkey *mkey;
	u64 offset;

	if (r->at.key == MINK_RESERVED_LKEY && r->access_ctx->rlky && r->access <= MINK_LOCAL_WRITE)
		return move(r->fn, t, r->at.addr, NULL, r->len);
	mkey = find_range(r);
	if (!mkey)
		return false;

	offset = r->at.addr - mink_get(mkey->ctx, MINK_MKC_START_ADDR);
	if (!t->depth)
		t->relaxed |= mink_get(mkey->ctx, MINK_MKC_RELAXED_ORDERING_WRITE);
	switch (mink_access_mode(mkey->ctx)) {
	case MINK_ACCESS_MODE_PA:
		return move(r->fn, t, r->at.addr, NULL, r->len);
	case MINK_ACCESS_MODE_MTT:
		return mkey->umem ? copy_umem(r, t, mkey, offset) : copy_pages(r, t, mkey, offset);
	case MINK_ACCESS_MODE_MEMIC:
		return copy_memic(r, t, mkey);
	default:
		return copy_indirect(r, t, mkey, offset);
	}
}

bool mink_mkey_lacks_page(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
			  enum mink_access access, struct mink_key_addr at, u32 len)
{
	struct transfer t = { .writes = writes(access) };
	u32 klms = fn->runtime->budget.packet_klms;

	fn->runtime->peeking = true;
	/* The access itself may have used up the limit on its way to that page. */
	fn->runtime->budget.packet_klms = 0;
	if (len)
		copy(&(struct request){ fn, access_ctx, access, at, len }, &t);
	fn->runtime->peeking = false;
	fn->runtime->budget.packet_klms = klms;
	return t.absent;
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
	struct transfer t = {
		.from = from,
		.writes = true,
		.unordered = len - (polled ? mink_min(len, MINK_POLLED_BYTES) : 0),
		.posted = access_ctx->posted,
		.relaxed = access == MINK_LOCAL_WRITE,
	};

	return !len || copy(&r, &t);
}
