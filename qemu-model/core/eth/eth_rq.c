// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet receive queues. */
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/eth/eth.h"
#include "core/queue/eq.h"
#include "core/queue/q_counter.h"

#define TCP_ACK 0x10
#define SHIFT 2
#define LOG_STRIDE_BASE 6
#define LOG_STRIDES_BASE 9
#define LOG_LEAST_STRIDES 3
#define LOG_MOST_STRIDES 16

static u8 describe_l4(const struct mink_frame *frame)
{
	const u8 *l4 = frame->data + frame->l4;

	if (frame->protocol == MINK_PROTO_UDP)
		return MINK_CQE_HDR_UDP;
	if (!(l4[MINK_TCP_FLAGS] & TCP_ACK))
		return MINK_CQE_HDR_TCP;
	return frame->l4 + (l4[MINK_TCP_OFFSET] >> 4) * 4 < frame->end ? MINK_CQE_HDR_TCP_ACK_DATA :
									 MINK_CQE_HDR_TCP_ACK;
}

/* `ip_sum` is the sum of the whole IP packet, from which that of its payload follows. */
static bool l4_is_good(const struct mink_frame *frame, u16 ip_sum)
{
	u16 headers = mink_sum(frame->data + frame->l3, frame->l4 - frame->l3, 0);

	if (frame->protocol == MINK_PROTO_UDP && frame->ip_version == 4 &&
	    !mink_load16(frame->data + frame->l4 + MINK_UDP_CHECKSUM))
		return true;
	return mink_fold_sum((u64)mink_pseudo_sum(frame) + ip_sum + (u16)~headers) == 0xffff;
}

static void describe(const struct mink_frame *frame, struct mink_cqe *cqe)
{
	const u8 *ip = frame->data + frame->l3;

	cqe->checks = MINK_CQE_L2_OK;
	if (!frame->ip_version)
		return;
	cqe->headers |= frame->ip_version == 4 ? MINK_CQE_HDR_IPV4 : MINK_CQE_HDR_IPV6;
	cqe->checksum = __cpu_to_be16(mink_sum(ip, frame->end - frame->l3, 0));
	if (!frame->truncated && (frame->ip_version == 6 || mink_ipv4_sum(ip) == 0xffff))
		cqe->checks |= MINK_CQE_L3_OK;
	if (!frame->l4)
		return;
	cqe->headers |= describe_l4(frame);
	if (l4_is_good(frame, __be16_to_cpu(cqe->checksum)))
		cqe->checks |= MINK_CQE_L4_OK;
}

static bool strips_tag(const struct mink_eth_rq *rq, const struct mink_frame *frame)
{
	return frame->tag_type == MINK_ETHERTYPE_CVLAN && !rq->keeps_vlan;
}

static u8 scatter(struct mink_function *fn, const struct mink_eth_rq *rq, struct mink_sgl sgl,
		  const struct mink_frame *frame, struct mink_cqe *cqe)
{
	u32 start = (rq->strides.next << rq->strides.log_bytes) + rq->strides.shifted * SHIFT;
	bool strip = strips_tag(rq, frame);
	u32 before = strip ? MINK_ETHERTYPE_AT : 0;
	u32 after = strip ? MINK_ETHERTYPE_AT + MINK_VLAN_TAG : 0;
	u8 syndrome = mink_sgl_scatter(fn, &rq->rq.access_ctx, sgl, start, frame->data, before);

	if (strip) {
		cqe->headers |= MINK_CQE_HDR_VLAN;
		cqe->vlan = __cpu_to_be16(frame->tci);
	}
	cqe->byte_count = __cpu_to_be32(before + frame->len - after);
	if (syndrome)
		return syndrome;
	return mink_sgl_scatter(fn, &rq->rq.access_ctx, sgl, start + before, frame->data + after,
				frame->len - after);
}

/* Any other RQ has one stride in each WQE, which each frame fills. */
static u32 strides_for(const struct mink_eth_rq *rq, const struct mink_frame *frame)
{
	u32 len = frame->len - strips_tag(rq, frame) * MINK_VLAN_TAG + rq->strides.shifted * SHIFT;

	return rq->strides.log_count ? DIV_ROUND_UP(len, BIT(rq->strides.log_bytes)) : 1;
}

static u32 strides_left(const struct mink_eth_rq *rq)
{
	return BIT(rq->strides.log_count) - rq->strides.next;
}

/* Uses up that many strides of the WQE at the head, and says so in `cqe`. */
static void consume(struct mink_function *fn, struct mink_eth_rq *rq,
		    const struct mink_receive *wqe, u32 strides, u32 number, struct mink_cqe *cqe)
{
	mink_rq_label(fn, &rq->binding, number, 0, wqe->index, cqe);
	if (rq->strides.log_count) {
		cqe->wqe_id = __cpu_to_be16(mink_ring_slot(wqe->index, rq->rq.log_size));
		cqe->wqe_counter = __cpu_to_be16(rq->strides.next);
		cqe->byte_count |=
			__cpu_to_be32(strides % MINK_CQE_STRIDES_FILLER << MINK_CQE_STRIDES_SHIFT);
	}
	rq->strides.next += strides;
	if (strides_left(rq))
		return;
	rq->strides.next = 0;
	mink_rq_consume(&rq->rq, wqe);
}

static void fail(struct mink_function *fn, struct mink_eth_rq *rq)
{
	rq->state = MINK_WQ_STATE_ERR;
	mink_task_wake(fn, &rq->task);
}

static void lose_cq(struct mink_function *fn, struct mink_eth_rq *rq)
{
	mink_queue_event(fn, MINK_EVENT_WQ_CATAS_ERROR, &rq->obj);
	fail(fn, rq);
}

static void end_session(struct mink_function *fn, struct mink_eth_rq *rq)
{
	if (!mink_cqe_session_end(fn, &rq->session, &rq->binding))
		lose_cq(fn, rq);
}

static void complete(struct mink_function *fn, struct mink_eth_rq *rq, struct mink_cqe *cqe)
{
	if (!mink_cqe_session_add(fn, &rq->session, &rq->binding, cqe))
		lose_cq(fn, rq);
	if (rq->session.count)
		mink_task_wake(fn, &rq->task);
}

/* A frame lies in one WQE. If too little is left of the first, a CQE without a frame ends that. */
static bool find_room(struct mink_function *fn, struct mink_eth_rq *rq, u32 strides,
		      struct mink_receive *wqe)
{
	if (rq->strides.next && strides > strides_left(rq) && mink_rq_peek(fn, &rq->rq, wqe)) {
		struct mink_cqe filler = {
			.op_own = MINK_CQE_RESP_SEND << 4,
			.byte_count = __cpu_to_be32((u32)MINK_CQE_STRIDES_FILLER
						    << MINK_CQE_STRIDES_SHIFT),
		};

		consume(fn, rq, wqe, strides_left(rq), rq->obj.id, &filler);
		complete(fn, rq, &filler);
	}
	return mink_rq_peek(fn, &rq->rq, wqe);
}

void mink_eth_receive(struct mink_function *fn, struct mink_eth_rq *rq,
		      const struct mink_frame *frame, u32 flow_tag, struct mink_cqe *cqe)
{
	u32 number = rq->obj.id, strides = strides_for(rq, frame);
	struct mink_receive wqe;
	u8 syndrome;

	if (rq->state != MINK_WQ_STATE_RDY) {
		/* While mlx5_core has no channels, it counts frames with an RQ that stays in reset. */
		if (rq->state == MINK_WQ_STATE_RST)
			mink_q_counter_add(fn, rq->counter_set, MINK_Q_COUNTER_OUT_OF_BUFFER);
		mink_drop(fn, "RQ is not ready", rq->obj.id);
		return;
	}
	if (!find_room(fn, rq, strides, &wqe)) {
		mink_q_counter_add(fn, rq->counter_set, MINK_Q_COUNTER_OUT_OF_BUFFER);
		mink_drop(fn, "no receive WQE for a frame", rq->obj.id);
		mink_because(fn->runtime, "no receive WQE for a frame", "it has no receive posted")
			->qpn = number;
		mink_report(fn, MINK_REPORT_DROP, "Ethernet queue 0x%x dropped a frame", number);
		return;
	}

	cqe->op_own = MINK_CQE_RESP_SEND << 4;
	describe(frame, cqe);
	syndrome = scatter(fn, rq, wqe.sgl, frame, cqe);
	if (syndrome) {
		mink_explain_queue_error(fn, number, "receive", wqe.index, syndrome);
		*cqe = mink_receive_error(syndrome);
		/* A frame that is too long is the sender's fault, so the RQ goes on. */
		if (syndrome != MINK_SYNDROME_LOCAL_LENGTH_ERR)
			fail(fn, rq);
	} else if (fn->settings.cqe_version) {
		/* The user index names the queue, so the field for its number is free for the tag. */
		number = flow_tag;
	}
	consume(fn, rq, &wqe, mink_min(strides, strides_left(rq)), number, cqe);
	complete(fn, rq, cqe);
}

static enum mink_step mink_eth_rq_step(struct mink_task *task)
{
	struct mink_eth_rq *rq = container_of(task, struct mink_eth_rq, task);
	struct mink_function *fn = rq->obj.fn;
	struct mink_cqe cqe = mink_receive_error(MINK_SYNDROME_WR_FLUSH_ERR);
	struct mink_receive wqe;

	end_session(fn, rq);
	if (rq->state != MINK_WQ_STATE_ERR || !rq->flushes || !mink_rq_peek(fn, &rq->rq, &wqe))
		return MINK_STEP_IDLE;
	consume(fn, rq, &wqe, strides_left(rq), rq->obj.id, &cqe);
	return mink_cq_push(fn, &rq->binding, &cqe, NULL) ? MINK_STEP_AGAIN : MINK_STEP_IDLE;
}

/* The driver may name a set that does not exist, which then counts nothing. */
static int set_counters(struct mink_function *fn, struct mink_cmd *cmd, struct mink_eth_rq *rq,
			const u8 *rqc)
{
	u8 set = mink_get(rqc, MINK_RQC_COUNTER_SET_ID);

	if (set && mink_caller_is_user(fn) && !mink_lookup(fn, MINK_OBJ_Q_COUNTER, set))
		return mink_bad_param(cmd, MINK_CAUSE_NO_COUNTER_SET);
	rq->counter_set = set;
	return MINK_STATUS_OK;
}

static int set_strides(struct mink_cmd *cmd, struct mink_strides *strides, const u8 *wq)
{
	u8 log_count = LOG_STRIDES_BASE + mink_get(wq, MINK_WQ_LOG_WQE_NUM_OF_STRIDES);

	if (mink_get(wq, MINK_WQ_TYPE) <= MINK_WQ_TYPE_CYCLIC)
		return MINK_STATUS_OK;
	if (log_count > LOG_MOST_STRIDES)
		log_count -= mink_field_max(MINK_WQ_LOG_WQE_NUM_OF_STRIDES) + 1;
	if (log_count < LOG_LEAST_STRIDES)
		return mink_bad_param(cmd, MINK_CAUSE_RQ_STRIDES);
	strides->log_count = log_count;
	strides->log_bytes = LOG_STRIDE_BASE + mink_get(wq, MINK_WQ_LOG_WQE_STRIDE_SIZE);
	strides->shifted = mink_get(wq, MINK_WQ_TWO_BYTE_SHIFT_EN);
	return MINK_STATUS_OK;
}

int mink_create_rq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *rqc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	const u8 *wq = mink_at(rqc, MINK_RQC_WQ);
	struct mink_eth_rq *rq = cmd->obj;

	if (mink_get(rqc, MINK_RQC_STATE) != MINK_WQ_STATE_RST)
		return mink_bad_param(cmd, MINK_CAUSE_RQ_FIRST_STATE);
	if (mink_get(rqc, MINK_RQC_MEM_RQ_TYPE) || mink_get(rqc, MINK_RQC_SCATTER_FCS))
		return mink_bad_param(cmd, MINK_CAUSE_RQ_KIND);

	rq->flushes = mink_get(rqc, MINK_RQC_FLUSH_IN_ERROR_EN);
	rq->keeps_vlan = mink_get(rqc, MINK_RQC_VSD);
	rq->task =
		(struct mink_task){ .step = mink_eth_rq_step, .priority = MINK_PRIORITY_REQUESTS };
	rq->binding = (struct mink_cq_binding){
		.cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(rqc, MINK_RQC_CQN)),
		.number = rq->obj.id,
		.user_index = mink_get(rqc, MINK_RQC_USER_INDEX),
	};
	if (!rq->binding.cq)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_CQ);
	return mink_wq_set_rlky(fn, cmd, &rq->rq.access_ctx, mink_get(rqc, MINK_RQC_RLKY)) ?:
		       set_counters(fn, cmd, rq, rqc)					   ?:
		       set_strides(cmd, &rq->strides, wq)				   ?:
		       mink_rq_init(fn, cmd, &rq->rq, wq, MINK_WQ_TYPE_CYCLIC_STRIDING_RQ);
}

int mink_modify_rq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *rqc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
	u64 select = mink_get(cmd->in, MINK_WQ_CMD_SELECT);
	struct mink_eth_rq *rq = cmd->obj;
	int status = mink_wq_check_transition(cmd, rq->state, mink_get(rqc, MINK_RQC_STATE));

	if (status)
		return status;
	if (select & ~(u64)(MINK_SELECT_RQ_VSD | MINK_SELECT_RQ_COUNTER_SET))
		return mink_bad_param(cmd, MINK_CAUSE_RQ_FIELD);

	status = select & MINK_SELECT_RQ_COUNTER_SET ? set_counters(fn, cmd, rq, rqc) :
						       MINK_STATUS_OK;
	if (status)
		return status;
	if (select & MINK_SELECT_RQ_VSD)
		rq->keeps_vlan = mink_get(rqc, MINK_RQC_VSD);
	end_session(fn, rq);
	rq->state = mink_get(rqc, MINK_RQC_STATE);
	if (rq->state == MINK_WQ_STATE_RST)
		rq->rq.posted = rq->rq.taken = rq->rq.next = rq->strides.next = 0;
	mink_task_wake(fn, &rq->task);
	return MINK_STATUS_OK;
}

int mink_query_rq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *rqc = mink_at(cmd->out, MINK_WQ_CMD_CONTEXT);
	const struct mink_eth_rq *rq = cmd->obj;
	u8 *wq = mink_at(rqc, MINK_RQC_WQ);

	mink_set(rqc, MINK_RQC_STATE, rq->state);
	mink_set(rqc, MINK_RQC_VSD, rq->keeps_vlan);
	mink_set(rqc, MINK_RQC_CQN, rq->binding.cq->obj.id);
	mink_set(rqc, MINK_RQC_USER_INDEX, rq->binding.user_index);
	mink_set(rqc, MINK_RQC_COUNTER_SET_ID, rq->counter_set);
	mink_rq_query(&rq->rq, wq);
	if (rq->strides.log_count) {
		mink_set(wq, MINK_WQ_TYPE,
			 mink_get(wq, MINK_WQ_TYPE) + MINK_WQ_TYPE_LINKED_LIST_STRIDING_RQ);
		mink_set(wq, MINK_WQ_LOG_WQE_NUM_OF_STRIDES,
			 rq->strides.log_count - LOG_STRIDES_BASE);
		mink_set(wq, MINK_WQ_LOG_WQE_STRIDE_SIZE, rq->strides.log_bytes - LOG_STRIDE_BASE);
		mink_set(wq, MINK_WQ_TWO_BYTE_SHIFT_EN, rq->strides.shifted);
	}
	return MINK_STATUS_OK;
}

static void mink_release_eth_rq(struct mink_function *fn, void *obj)
{
	struct mink_eth_rq *rq = obj;

	mink_task_cancel(&rq->task);
	mink_rq_release(fn, &rq->rq);
	mink_put(rq->binding.cq);
}

static void mink_eth_rq_post_load(struct mink_stream *s, void *obj)
{
	struct mink_eth_rq *rq = obj;

	rq->task = (struct mink_task){ mink_eth_rq_step, MINK_PRIORITY_REQUESTS };
	mink_stream_check(s,
			  rq->binding.cq && mink_rq_is_sound(&rq->rq) &&
				  rq->strides.next < BIT(rq->strides.log_count),
			  "has a bad Ethernet RQ");
}

static const struct mink_saved_field mink_strides_fields[] = {
	MINK_SAVE_INT(mink_strides, log_count, .max = LOG_MOST_STRIDES),
	MINK_SAVE_INT(mink_strides, log_bytes, .max = LOG_STRIDE_BASE + 7),
	MINK_SAVE_INT(mink_strides, shifted),
	MINK_SAVE_INT(mink_strides, next),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_eth_rq_fields[] = {
	MINK_SAVE_STRUCT(mink_eth_rq, obj, mink_obj),
	MINK_SAVE_INT(mink_eth_rq, state, .max = MINK_WQ_STATE_ERR),
	MINK_SAVE_INT(mink_eth_rq, flushes),
	MINK_SAVE_INT(mink_eth_rq, keeps_vlan),
	MINK_SAVE_INT(mink_eth_rq, counter_set),
	MINK_SAVE_STRUCT(mink_eth_rq, rq, mink_rq),
	MINK_SAVE_STRUCT(mink_eth_rq, binding, mink_cq_binding),
	MINK_SAVE_TASK(mink_eth_rq, task),
	MINK_SAVE_STRUCT(mink_eth_rq, session, mink_cqe_session, .since = 3),
	MINK_SAVE_STRUCT(mink_eth_rq, strides, mink_strides, .since = 4),
	MINK_POST_LOAD(mink_eth_rq_post_load),
};

const struct mink_class mink_eth_rq_class = { sizeof(struct mink_eth_rq), mink_release_eth_rq,
					      mink_eth_rq_fields };
