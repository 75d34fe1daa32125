// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet receive queues. */
#include "core/base/trace.h"
#include "core/base/uctx.h"
#include "core/eth/eth.h"
#include "core/queue/eq.h"
#include "core/queue/q_counter.h"

#define TCP_ACK 0x10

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

static bool l4_is_good(const struct mink_frame *frame)
{
	if (frame->protocol == MINK_PROTO_UDP && frame->ip_version == 4 &&
	    !mink_load16(frame->data + frame->l4 + MINK_UDP_CHECKSUM))
		return true;
	return mink_l4_sum(frame) == 0xffff;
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
	if (l4_is_good(frame))
		cqe->checks |= MINK_CQE_L4_OK;
}

static u8 scatter(struct mink_function *fn, const struct mink_eth_rq *rq, struct mink_sgl sgl,
		  const struct mink_frame *frame, struct mink_cqe *cqe)
{
	bool strip = frame->tag_type == MINK_ETHERTYPE_CVLAN && !rq->keeps_vlan;
	u32 before = strip ? MINK_ETHERTYPE_AT : 0;
	u32 after = strip ? MINK_ETHERTYPE_AT + MINK_VLAN_TAG : 0;
	u8 syndrome = mink_sgl_scatter(fn, &rq->rq.access_ctx, sgl, 0, frame->data, before);

	if (strip) {
		cqe->headers |= MINK_CQE_HDR_VLAN;
		cqe->vlan = __cpu_to_be16(frame->tci);
	}
	cqe->byte_count = __cpu_to_be32(before + frame->len - after);
	if (syndrome)
		return syndrome;
	return mink_sgl_scatter(fn, &rq->rq.access_ctx, sgl, before, frame->data + after,
				frame->len - after);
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

void mink_eth_receive(struct mink_function *fn, struct mink_eth_rq *rq,
		      const struct mink_frame *frame, u32 flow_tag, struct mink_cqe *cqe)
{
	u32 number = rq->obj.id;
	struct mink_receive wqe;
	u8 syndrome;

	if (rq->state != MINK_WQ_STATE_RDY) {
		/* While mlx5_core has no channels, it counts frames with an RQ that stays in reset. */
		if (rq->state == MINK_WQ_STATE_RST)
			mink_q_counter_add(fn, rq->counter_set, MINK_Q_COUNTER_OUT_OF_BUFFER);
		mink_drop(fn, "RQ is not ready", rq->obj.id);
		return;
	}
	if (!mink_rq_take(fn, &rq->rq, &wqe)) {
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
	mink_rq_label(fn, &rq->binding, number, 0, wqe.index, cqe);
	if (!mink_cqe_session_add(fn, &rq->session, &rq->binding, cqe))
		lose_cq(fn, rq);
	if (rq->session.count)
		mink_task_wake(fn, &rq->task);
}

static enum mink_step mink_eth_rq_step(struct mink_task *task)
{
	struct mink_eth_rq *rq = container_of(task, struct mink_eth_rq, task);
	struct mink_function *fn = rq->obj.fn;
	struct mink_cqe cqe = mink_receive_error(MINK_SYNDROME_WR_FLUSH_ERR);
	struct mink_receive wqe;

	end_session(fn, rq);
	if (rq->state != MINK_WQ_STATE_ERR || !rq->flushes || !mink_rq_take(fn, &rq->rq, &wqe))
		return MINK_STEP_IDLE;
	return mink_rq_complete(fn, &rq->binding, rq->obj.id, 0, wqe.index, &cqe) ?
		       MINK_STEP_AGAIN :
		       MINK_STEP_IDLE;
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

int mink_create_rq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *rqc = mink_at(cmd->in, MINK_WQ_CMD_CONTEXT);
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
		       mink_rq_init(fn, cmd, &rq->rq, mink_at(rqc, MINK_RQC_WQ));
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
		rq->rq.posted = rq->rq.taken = rq->rq.next = 0;
	mink_task_wake(fn, &rq->task);
	return MINK_STATUS_OK;
}

int mink_query_rq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *rqc = mink_at(cmd->out, MINK_WQ_CMD_CONTEXT);
	const struct mink_eth_rq *rq = cmd->obj;

	mink_set(rqc, MINK_RQC_STATE, rq->state);
	mink_set(rqc, MINK_RQC_VSD, rq->keeps_vlan);
	mink_set(rqc, MINK_RQC_CQN, rq->binding.cq->obj.id);
	mink_set(rqc, MINK_RQC_USER_INDEX, rq->binding.user_index);
	mink_set(rqc, MINK_RQC_COUNTER_SET_ID, rq->counter_set);
	mink_rq_query(&rq->rq, mink_at(rqc, MINK_RQC_WQ));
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
	mink_stream_check(s, rq->binding.cq && mink_rq_is_sound(&rq->rq), "has a bad Ethernet RQ");
}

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
	MINK_POST_LOAD(mink_eth_rq_post_load),
};

const struct mink_class mink_eth_rq_class = { sizeof(struct mink_eth_rq), mink_release_eth_rq,
					      mink_eth_rq_fields };
