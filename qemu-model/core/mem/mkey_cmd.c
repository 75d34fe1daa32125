// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that create and query memory keys. */
#include "core/base/limits.h"
#include "core/mem/mkey.h"
#include "firmware-iface/hca.h"
#include "firmware-iface/wqe.h"

#define SLICE_BYTES (256 << 10)

static int check_context(struct mink_cmd *cmd, const u8 *mkc)
{
	enum mink_access_mode mode = mink_access_mode(mkc);
	bool in_umem = mink_get(cmd->in, MINK_MKEY_CMD_IN_UMEM);

	if ((mode > MINK_ACCESS_MODE_KSM && mode != MINK_ACCESS_MODE_MEMIC) ||
	    mink_get(mkc, MINK_MKC_BSF_EN) || (in_umem && mode != MINK_ACCESS_MODE_MTT))
		return mink_bad_param(cmd, MINK_CAUSE_MKEY_KIND);
	if (mode != MINK_ACCESS_MODE_PA && mink_get(mkc, MINK_MKC_LENGTH64))
		return mink_bad_param(cmd, MINK_CAUSE_MKEY_LENGTH64);
	if (mode == MINK_ACCESS_MODE_KLMS &&
	    mink_get(mkc, MINK_MKC_OCTOWORDS) > BIT(MINK_LOG_MAX_KLM_LIST))
		return mink_bad_param(cmd, MINK_CAUSE_MKEY_KLMS);
	if ((mode == MINK_ACCESS_MODE_MTT || mode == MINK_ACCESS_MODE_KSM) &&
	    !mink_get(mkc, MINK_MKC_FREE) && mink_get(mkc, MINK_MKC_LOG_PAGE_SIZE) < MINK_LOG_PAGE)
		return mink_bad_param(cmd, MINK_CAUSE_MKEY_PAGE_SIZE);
	return MINK_STATUS_OK;
}

static int hold_memory(struct mink_function *fn, struct mink_cmd *cmd, const u8 *mkc)
{
	struct mink_umem_range range = {
		.id = mink_get(cmd->in, MINK_MKEY_CMD_UMEM_ID),
		.offset = mink_get(cmd->in, MINK_MKEY_CMD_UMEM_OFFSET),
		.bytes = mink_get(mkc, MINK_MKC_LEN),
		.alignment = 1,
		.written = mink_get(mkc, MINK_MKC_LOCAL_WRITE) ||
			   mink_get(mkc, MINK_MKC_REMOTE_WRITE) || mink_get(mkc, MINK_MKC_ATOMIC),
	};
	struct mink_mkey *mkey = cmd->obj;

	if (mink_get(cmd->in, MINK_MKEY_CMD_IN_UMEM)) {
		mkey->umem_offset = range.offset;
		return mink_umem_hold(fn, cmd, range, &mkey->umem);
	}
	if (mink_access_mode(mkc) != MINK_ACCESS_MODE_MEMIC)
		return MINK_STATUS_OK;
	mkey->memic = mink_memic_find(fn, mink_get(mkc, MINK_MKC_START_ADDR), range.bytes);
	if (!mkey->memic)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_MEMIC);
	mkey->memic->obj.users++;
	return MINK_STATUS_OK;
}

static int begin_mkey(struct mink_function *fn, struct mink_cmd *cmd, u64 given)
{
	const u8 *mkc = mink_at(cmd->in, MINK_MKEY_CMD_CONTEXT);
	struct mink_mkey *mkey = cmd->obj;
	int status;

	status = check_context(cmd, mkc);
	if (status)
		return status;
	mkey->pd = mink_hold(fn, MINK_OBJ_PD, mink_get(mkc, MINK_MKC_PD));
	if (!mkey->pd)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_PD);

	mkey->registered = fn->runtime->stats.commands;
	status = hold_memory(fn, cmd, mkc);
	if (status)
		return status;
	mkey->translation_bytes = mkey->umem ? 0 :
					       mink_get(mkc, MINK_MKC_OCTOWORDS) * MINK_WQE_UNIT;
	if (given > mkey->translation_bytes)
		return mink_bad_param(cmd, MINK_CAUSE_EXCESS_TRANSLATIONS);
	if (MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS) + given > cmd->in_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH,
				   MINK_CAUSE_SHORT_TRANSLATIONS);
	mkey->translations = mink_list_alloc(fn, mkey->translation_bytes);
	if (!mkey->translations)
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_TRANSLATION_MEMORY);
	return MINK_STATUS_OK;
}

/* Copies the next slice of a list of translations. Returns MINK_STATUS_AGAIN until the last. */
static int copy_slice(struct mink_function *fn, struct mink_cmd *cmd, u8 *to, const u8 *from,
		      u32 len)
{
	u32 slice = mink_min(len - cmd->progress, SLICE_BYTES);

	memcpy(to + cmd->progress, from + cmd->progress, slice);
	fn->runtime->budget.spent += slice / MINK_BYTES_PER_COST;
	cmd->progress += slice;
	return cmd->progress < len ? MINK_STATUS_AGAIN : MINK_STATUS_OK;
}

static void make_present(u8 *mtts, size_t start, size_t end)
{
	for (size_t at = start; at + 8 <= end; at += 8)
		mtts[at + 7] |= MINK_MTT_READ | MINK_MTT_WRITE;
}

int mink_create_mkey(struct mink_function *fn, struct mink_cmd *cmd)
{
	u64 given = mink_get(cmd->in, MINK_MKEY_CMD_IN_UMEM) ?
			    0 :
			    mink_get(cmd->in, MINK_MKEY_CMD_OCTOWORDS) * MINK_WQE_UNIT;
	int status = cmd->progress ? MINK_STATUS_OK : begin_mkey(fn, cmd, given);
	const u8 *mkc = mink_at(cmd->in, MINK_MKEY_CMD_CONTEXT);
	struct mink_mkey *mkey = cmd->obj;
	u32 start = cmd->progress;

	if (status)
		return status;
	status = copy_slice(fn, cmd, mkey->translations,
			    mink_at(cmd->in, MINK_MKEY_CMD_TRANSLATIONS), given);
	if (mink_access_mode(mkc) == MINK_ACCESS_MODE_MTT &&
	    !mink_get(cmd->in, MINK_MKEY_CMD_PG_ACCESS))
		make_present(mkey->translations, start, cmd->progress);
	/* The context comes last. While it is all zero, it allows no access to the half-made key. */
	if (!status)
		memcpy(mkey->ctx, mkc, sizeof(mkey->ctx));
	return status;
}

int mink_query_mkey(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_mkey *mkey = cmd->obj;
	u32 room = cmd->out_len - MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS);

	memcpy(mink_at(cmd->out, MINK_MKEY_CMD_CONTEXT), mkey->ctx, sizeof(mkey->ctx));
	return copy_slice(fn, cmd, mink_at(cmd->out, MINK_MKEY_CMD_TRANSLATIONS),
			  mkey->translations, mink_min(mkey->translation_bytes, room));
}

int mink_query_special_contexts(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_set(cmd->out, MINK_SPECIAL_CONTEXTS_OUT_RESERVED_LKEY, MINK_RESERVED_LKEY);
	if (cmd->out_len >= MINK_SPECIAL_CONTEXTS_OUT_BYTES)
		mink_set(cmd->out, MINK_SPECIAL_CONTEXTS_OUT_NULL_MKEY, MINK_NULL_MKEY);
	return MINK_STATUS_OK;
}

static void mink_release_mkey(struct mink_function *fn, void *obj)
{
	struct mink_mkey *mkey = obj;

	mink_list_free(fn, mkey->translations, mkey->translation_bytes);
	mink_put(mkey->pd);
	mink_put(mkey->memic);
	mink_put(mkey->umem);
}

static void mink_move_translations(struct mink_stream *s, void *obj)
{
	struct mink_mkey *mkey = obj;

	if (s->loading)
		mkey->translations = mink_list_alloc(s->fn, mkey->translation_bytes);
	if (mink_stream_allocated(s, mkey->translations))
		mink_stream_bytes(s, mkey->translations, mkey->translation_bytes);
	/* Up to version 2, a flag followed that said whether the pages' own flags count. */
	if (s->version < 3 && !mink_stream_int(s, 0, 1) && !mink_stream_failed(s) &&
	    mink_access_mode(mkey->ctx) == MINK_ACCESS_MODE_MTT)
		make_present(mkey->translations, 0, mkey->translation_bytes);
}

static const struct mink_saved_field mink_mkey_fields[] = {
	MINK_NOT_SAVED(mink_mkey, cursor),
	MINK_SAVE_STRUCT(mink_mkey, obj, mink_obj),
	MINK_SAVE_REF(mink_mkey, pd, PD),
	MINK_SAVE_BYTES(mink_mkey, ctx),
	MINK_SAVE_INT(mink_mkey, translation_bytes),
	MINK_SAVE_CUSTOM(mink_mkey, translations, mink_move_translations),
	MINK_SAVE_INT(mink_mkey, registered, .since = 2),
	MINK_SAVE_REF(mink_mkey, memic, MEMIC, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_SAVE_REF(mink_mkey, umem, UMEM, .flags = MINK_REF_OPTIONAL, .since = 3),
	MINK_SAVE_INT(mink_mkey, umem_offset, .since = 3),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_mkey_class = { sizeof(struct mink_mkey), mink_release_mkey,
					    mink_mkey_fields };

const struct mink_saved_field mink_key_addr_fields[] = {
	MINK_SAVE_INT(mink_key_addr, key),
	MINK_SAVE_INT(mink_key_addr, addr),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_access_ctx_fields[] = {
	MINK_SAVE_REF(mink_access_ctx, pd, PD, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_INT(mink_access_ctx, qpn),
	MINK_SAVE_INT(mink_access_ctx, rlky),
	MINK_NOT_SAVED(mink_access_ctx, paged, posted),
	MINK_POST_LOAD(NULL),
};
