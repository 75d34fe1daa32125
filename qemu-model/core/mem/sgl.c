// SPDX-License-Identifier: GPL-2.0-or-later
/* Copying between a packet and the data segments of a WQE. */
#include "core/base/trace.h"
#include "core/mem/sgl.h"

struct segment {
	u64 len;
	struct mink_key_addr at;
	const u8 *inline_data;
};

/*
 * Takes the next segment. Returns false at the end of the list, and also at a malformed segment,
 * which the caller can tell because the list is then not empty.
 */
static bool next_segment(struct mink_sgl *sgl, struct segment *seg)
{
	const struct mink_wqe_data *data = (const struct mink_wqe_data *)sgl->start;
	u32 count;

	if (sgl->start == sgl->end)
		return false;
	count = __be32_to_cpu(data->byte_count);
	seg->len = count & ~MINK_WQE_INLINE;

	if (count & MINK_WQE_INLINE && !sgl->receive) {
		u64 size = DIV_ROUND_UP(MINK_WQE_INLINE_HEADER + seg->len, MINK_WQE_UNIT) *
			   MINK_WQE_UNIT;

		if (size > (u64)(sgl->end - sgl->start))
			return false;
		seg->inline_data = sgl->start + MINK_WQE_INLINE_HEADER;
		sgl->start += size;
		return true;
	}

	seg->inline_data = NULL;
	seg->at = (struct mink_key_addr){ __be32_to_cpu(data->lkey), __be64_to_cpu(data->addr) };
	if (sgl->receive && seg->at.key == MINK_LKEY_END)
		return false;
	if (!seg->len)
		seg->len = 1ULL << 31;
	sgl->start += sizeof(*data);
	return true;
}

bool mink_sgl_length(struct mink_sgl sgl, u64 *length)
{
	struct segment seg;

	for (*length = 0; next_segment(&sgl, &seg);)
		*length += seg.len;
	return sgl.start == sgl.end;
}

struct mink_sgl mink_sgl_segment(struct mink_sgl sgl, u32 index)
{
	struct segment seg;
	const u8 *start;

	do
		start = sgl.start;
	while (next_segment(&sgl, &seg) && index--);
	return (struct mink_sgl){ start, sgl.start, sgl.receive };
}

bool mink_sgl_names(struct mink_sgl sgl, u32 key_index)
{
	struct segment seg;

	while (next_segment(&sgl, &seg))
		if (!seg.inline_data && seg.at.key >> 8 == key_index)
			return true;
	return false;
}

/* Skips `*offset` bytes of the list, and takes at most `len` bytes of the segment there. */
static bool next_piece(struct mink_sgl *sgl, u64 *offset, u32 len, struct segment *seg)
{
	while (next_segment(sgl, seg)) {
		if (*offset >= seg->len) {
			*offset -= seg->len;
			continue;
		}
		if (seg->inline_data)
			seg->inline_data += *offset;
		else
			seg->at.addr += *offset;
		seg->len = mink_min(len, seg->len - *offset);
		*offset = 0;
		return true;
	}
	return false;
}

u8 mink_sgl_gather(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		   struct mink_sgl sgl, u64 offset, void *to, u32 len)
{
	struct segment seg;

	for (u32 done = 0; done < len; done += seg.len) {
		u8 *piece = (u8 *)to + done;

		if (!next_piece(&sgl, &offset, len - done, &seg)) {
			mink_because(fn->runtime, "gather list too short",
				     "its data ends too soon");
			return MINK_SYNDROME_LOCAL_LENGTH_ERR;
		}
		if (seg.inline_data)
			memcpy(piece, seg.inline_data, seg.len);
		else if (!mink_mkey_read(fn, access_ctx, MINK_LOCAL_READ, seg.at, piece, seg.len))
			return MINK_SYNDROME_LOCAL_PROT_ERR;
	}
	return 0;
}

static u8 too_long(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		   struct mink_sgl sgl, u64 needed)
{
	const char *cause = "message longer than its scatter list";
	struct mink_report *draft;
	u64 room;

	mink_sgl_length(sgl, &room);
	mink_blame(fn, cause, access_ctx->qpn);
	draft = mink_because(fn->runtime, cause,
			     "the receive has room for %" PRIu64 " bytes, and %" PRIu64
			     " have come",
			     room, needed);
	draft->length = needed;
	draft->limit = room;
	return MINK_SYNDROME_LOCAL_LENGTH_ERR;
}

u8 mink_sgl_scatter(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    struct mink_sgl sgl, u64 offset, const void *from, u32 len)
{
	struct mink_sgl rest = sgl;
	u64 skip = offset;
	struct segment seg;

	for (u32 done = 0; done < len; done += seg.len) {
		if (!next_piece(&rest, &skip, len - done, &seg))
			return too_long(fn, access_ctx, sgl, offset + len);
		if (seg.inline_data) {
			mink_blame(fn, "inline segment in a scatter list", access_ctx->qpn);
			return MINK_SYNDROME_LOCAL_QP_OP_ERR;
		}
		if (!mink_mkey_write(fn, access_ctx, MINK_LOCAL_WRITE, seg.at,
				     (const u8 *)from + done, seg.len, false))
			return MINK_SYNDROME_LOCAL_PROT_ERR;
	}
	return 0;
}

bool mink_sgl_lacks_page(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
			 struct mink_sgl sgl, enum mink_access access, u64 offset, u32 len,
			 struct mink_key_addr *at)
{
	struct segment seg;

	for (; len && next_piece(&sgl, &offset, len, &seg); len -= seg.len) {
		if (!seg.inline_data &&
		    mink_mkey_lacks_page(fn, access_ctx, access, seg.at, seg.len)) {
			*at = seg.at;
			return true;
		}
	}
	return false;
}

bool mink_sgl_takes(struct mink_function *fn, const struct mink_access_ctx *access_ctx,
		    struct mink_sgl sgl, u32 len)
{
	struct segment seg;
	u64 offset = 0;
	bool ok = true;

	fn->runtime->peeking = true;
	for (; ok && len; len -= ok ? seg.len : 0)
		ok = next_piece(&sgl, &offset, len, &seg) && !seg.inline_data &&
		     mink_mkey_allows(fn, access_ctx, MINK_LOCAL_WRITE, seg.at, seg.len);
	fn->runtime->peeking = false;
	return ok;
}
