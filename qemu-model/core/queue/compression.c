// SPDX-License-Identifier: GPL-2.0-or-later
/* Compressing the CQEs of Ethernet frames that arrive together. */
#include "core/queue/cq.h"

static u8 format_of(const struct mink_cq *cq)
{
	return mink_get(cq->ctx, MINK_CQC_MINI_CQE_RES_FORMAT);
}

bool mink_cq_compression_is_known(const struct mink_cq *cq)
{
	return !mink_get(cq->ctx, MINK_CQC_CQE_COMPRESSION_LAYOUT) &&
	       !mink_get(cq->ctx, MINK_CQC_CC) &&
	       (format_of(cq) <= MINK_MINI_CQE_CSUM || format_of(cq) == MINK_MINI_CQE_CSUM_STRIDX);
}

/* Each format loses either the checksum or the hash of every CQE but the first. */
static bool belongs(const struct mink_cqe_session *session, const struct mink_cqe *cqe)
{
	const struct mink_cqe *first = session->cqes;
	struct mink_cqe rest = *cqe;

	rest.rss_hash = first->rss_hash;
	rest.checksum = first->checksum;
	rest.byte_count = first->byte_count;
	rest.wqe_counter = first->wqe_counter;
	return session->count < ARRAY_SIZE(session->cqes) && !memcmp(&rest, first, sizeof(rest));
}

static struct mink_mini_cqe shrink(const struct mink_cqe *cqe, u8 format)
{
	struct mink_mini_cqe mini = { .byte_count = cqe->byte_count };

	if (format == MINK_MINI_CQE_HASH)
		mini.rss_hash = cqe->rss_hash;
	else
		mini.checksum = cqe->checksum;
	if (format == MINK_MINI_CQE_CSUM_STRIDX)
		mini.wqe_counter = cqe->wqe_counter;
	return mini;
}

bool mink_cqe_session_end(struct mink_function *fn, struct mink_cqe_session *session,
			  const struct mink_cq_binding *binding)
{
	struct mink_mini_cqe minis[ARRAY_SIZE(session->cqes)] = {};
	u32 count = session->count;
	bool ok = true;

	session->count = 0;
	if (count > 1 && mink_cq_takes_session(fn, binding->cq, count)) {
		for (u32 i = 0; i < count; i++)
			minis[i] = shrink(&session->cqes[i], format_of(binding->cq));
		return mink_cq_push_session(fn, binding, session->cqes, minis, count);
	}
	for (u32 i = 0; i < count && ok; i++)
		ok = mink_cq_push(fn, binding, &session->cqes[i], NULL);
	return ok;
}

bool mink_cqe_session_add(struct mink_function *fn, struct mink_cqe_session *session,
			  const struct mink_cq_binding *binding, struct mink_cqe *cqe)
{
	if (session->count && !belongs(session, cqe) && !mink_cqe_session_end(fn, session, binding))
		return false;
	if (mink_cqe_is_error(cqe) || !mink_get(binding->cq->ctx, MINK_CQC_CQE_COMP_EN))
		return mink_cq_push(fn, binding, cqe, NULL);
	session->cqes[session->count++] = *cqe;
	return true;
}

static void mink_move_session(struct mink_stream *s, void *structure)
{
	struct mink_cqe_session *session = structure;

	mink_stream_bytes(s, session->cqes, session->count * sizeof(*session->cqes));
}

const struct mink_saved_field mink_cqe_session_fields[] = {
	MINK_SAVE_INT(mink_cqe_session, count, .max = MINK_MAX_COMPRESSED_CQES),
	MINK_SAVE_CUSTOM(mink_cqe_session, cqes, mink_move_session),
	MINK_POST_LOAD(NULL),
};
