// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating XRQs, and keeping their lists of tags. */
#include "core/queue/xrq.h"

#include "core/base/trace.h"

int mink_create_xrq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *xrqc = mink_at(cmd->in, MINK_XRQ_CMD_CONTEXT);
	struct mink_xrq *xrq = cmd->obj;
	struct mink_srq *srq = &xrq->srq;
	int status;

	xrq->log_tags = mink_get(xrqc, MINK_XRQC_LOG_TAGS);
	if (!fn->runtime->config.tag_matching)
		return mink_bad_param(cmd, MINK_CAUSE_NO_TAG_MATCHING);
	if (mink_get(xrqc, MINK_XRQC_TOPOLOGY) != MINK_XRQ_TAG_MATCHING ||
	    xrq->log_tags > MINK_LOG_MAX_TAGS)
		return mink_bad_param(cmd, MINK_CAUSE_XRQ_KIND);

	srq->binding.cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(xrqc, MINK_XRQC_CQN));
	srq->binding.user_index = mink_get(xrqc, MINK_XRQC_USER_INDEX);
	if (!srq->binding.cq)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_CQ);
	status = mink_rq_init(fn, cmd, &srq->rq, mink_at(xrqc, MINK_XRQC_WQ), MINK_WQ_TYPE_CYCLIC);
	srq->rq.has_header = true;
	return status ?:
			mink_wq_set_rlky(fn, cmd, &srq->rq.access_ctx,
					 mink_get(xrqc, MINK_XRQC_RLKEY));
}

int mink_query_xrq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *xrqc = mink_at(cmd->out, MINK_XRQ_CMD_CONTEXT);
	const struct mink_xrq *xrq = cmd->obj;

	mink_set(xrqc, MINK_XRQC_TOPOLOGY, MINK_XRQ_TAG_MATCHING);
	mink_set(xrqc, MINK_XRQC_USER_INDEX, xrq->srq.binding.user_index);
	mink_set(xrqc, MINK_XRQC_CQN, xrq->srq.binding.cq->obj.id);
	mink_set(xrqc, MINK_XRQC_LOG_TAGS, xrq->log_tags);
	mink_set(xrqc, MINK_XRQC_NEXT_INDEX, xrq->next_index);
	mink_set(xrqc, MINK_XRQC_SW_PHASE, xrq->sw_phase);
	mink_set(xrqc, MINK_XRQC_HW_PHASE, xrq->hw_phase);
	mink_rq_query(&xrq->srq.rq, mink_at(xrqc, MINK_XRQC_WQ));
	mink_set(mink_at(xrqc, MINK_XRQC_WQ), MINK_WQ_LWM, xrq->srq.limit);
	return MINK_STATUS_OK;
}

struct mink_tag *mink_xrq_match(struct mink_xrq *xrq, u64 value)
{
	for (struct mink_tag *tag = xrq->tags; tag < xrq->tags + xrq->eligible; tag++)
		if (!((tag->value ^ value) & tag->mask))
			return tag;
	return NULL;
}

void mink_xrq_remove(struct mink_xrq *xrq, struct mink_tag *tag)
{
	xrq->eligible -= tag < xrq->tags + xrq->eligible;
	xrq->count--;
	memmove(tag, tag + 1, (xrq->tags + xrq->count - tag) * sizeof(*tag));
}

static struct mink_tag *find(struct mink_xrq *xrq, u16 index)
{
	for (struct mink_tag *tag = xrq->tags; tag < xrq->tags + xrq->count; tag++)
		if (tag->index == index)
			return tag;
	return NULL;
}

/* Returns what is wrong with the WQE, or NULL. */
static const char *append(struct mink_xrq *xrq, const struct mink_wqe_tm *op, struct mink_wqe *wqe)
{
	const struct mink_wqe_data *buffer = mink_wqe_take(wqe, sizeof(*buffer));
	u16 next = __be16_to_cpu(op->index);

	if (!buffer || __be32_to_cpu(buffer->byte_count) & MINK_WQE_INLINE)
		return "tag without a buffer";
	if (xrq->count == BIT(xrq->log_tags) || next >= BIT(xrq->log_tags) ||
	    find(xrq, xrq->next_index))
		return "tag whose index is in use, or past the end of the list";
	xrq->tags[xrq->count++] = (struct mink_tag){ xrq->next_index, __be64_to_cpu(op->tag),
						     __be64_to_cpu(op->mask), *buffer };
	xrq->next_index = next;
	return NULL;
}

static bool report(struct mink_function *fn, const struct mink_xrq *xrq, const struct mink_sq *sq,
		   enum mink_tm_event event, u16 index, bool success)
{
	struct mink_tm_result result = { __cpu_to_be32((u32)success << 31),
					 __cpu_to_be16(xrq->hw_phase) };
	struct mink_cqe cqe = { .op_own = MINK_CQE_NO_PACKET << 4 };
	struct mink_cq_binding binding = xrq->srq.binding;

	memcpy(&cqe, &result, sizeof(result));
	mink_cqe_set_tag(&cqe, event, index);
	binding.number = sq->binding.number;
	binding.fault_qp = sq->binding.fault_qp;
	return mink_rq_complete(fn, &binding, binding.number, xrq->srq.obj.id, 0, &cqe);
}

u8 mink_xrq_execute(struct mink_function *fn, struct mink_xrq *xrq, const struct mink_sq *sq,
		    struct mink_wqe *wqe)
{
	const struct mink_wqe_tm *op = mink_wqe_take(wqe, sizeof(*op));
	enum mink_tm_event event = MINK_TM_SYNCED;
	const char *error = NULL;
	struct mink_tag *tag = NULL;
	u16 index = 0;

	if (!xrq || !op || op->opcode >> 4 > MINK_TM_REMOVE) {
		error = "bad tag operation, or one on a QP that has no XRQ";
	} else if (op->opcode >> 4 == MINK_TM_APPEND) {
		event = MINK_TM_APPENDED;
		index = xrq->next_index;
		error = append(xrq, op, wqe);
	} else if (op->opcode >> 4 == MINK_TM_REMOVE) {
		event = MINK_TM_REMOVED;
		index = __be16_to_cpu(op->index);
		tag = find(xrq, index);
	}
	if (error)
		return mink_sq_refuse(fn, sq, wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR, error);

	if (tag)
		mink_xrq_remove(xrq, tag);
	if (op->flags & MINK_TM_SW_PHASE)
		xrq->sw_phase = __be16_to_cpu(op->sw_phase);
	if (xrq->sw_phase == xrq->hw_phase)
		xrq->eligible = xrq->count;
	if (op->flags & MINK_TM_SIGNALED &&
	    !report(fn, xrq, sq, event, index, tag || event != MINK_TM_REMOVED))
		return MINK_SYNDROME_LOCAL_QP_OP_ERR;
	return 0;
}

const struct mink_saved_field mink_tag_fields[] = {
	MINK_SAVE_INT(mink_tag, index), MINK_SAVE_INT(mink_tag, value),
	MINK_SAVE_INT(mink_tag, mask),	MINK_SAVE_BYTES(mink_tag, buffer),
	MINK_POST_LOAD(NULL),
};

static void mink_move_tags(struct mink_stream *s, void *obj)
{
	struct mink_xrq *xrq = obj;

	for (u32 i = 0; i < xrq->count; i++)
		mink_stream_struct(s, mink_tag_fields, &xrq->tags[i]);
}

static void mink_xrq_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_xrq *xrq = obj;

	mink_stream_check(s,
			  xrq->srq.binding.cq && xrq->eligible <= xrq->count &&
				  xrq->count <= BIT(xrq->log_tags),
			  "has an XRQ with no CQ, or too many tags");
}

static const struct mink_saved_field mink_xrq_fields[] = {
	MINK_SAVE_STRUCT(mink_xrq, srq, mink_srq),
	MINK_SAVE_INT(mink_xrq, log_tags, .max = MINK_LOG_MAX_TAGS),
	MINK_SAVE_INT(mink_xrq, next_index),
	MINK_SAVE_INT(mink_xrq, sw_phase),
	MINK_SAVE_INT(mink_xrq, hw_phase),
	MINK_SAVE_INT(mink_xrq, count, .max = BIT(MINK_LOG_MAX_TAGS)),
	MINK_SAVE_INT(mink_xrq, eligible),
	MINK_SAVE_CUSTOM(mink_xrq, tags, mink_move_tags),
	MINK_POST_LOAD(mink_xrq_post_load),
};

const struct mink_class mink_xrq_class = { sizeof(struct mink_xrq), mink_release_srq,
					   mink_xrq_fields };
