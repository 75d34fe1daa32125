// SPDX-License-Identifier: GPL-2.0-or-later
/* The saved state of a QP. */
#include "core/rdma/qp.h"

static const struct mink_saved_field mink_av_fields[] = {
	MINK_SAVE_BYTES(mink_av, dmac),
	MINK_SAVE_BYTES(mink_av, dgid),
	MINK_SAVE_INT(mink_av, sgid_index),
	MINK_SAVE_INT(mink_av, tclass),
	MINK_SAVE_INT(mink_av, hop_limit),
	MINK_SAVE_INT(mink_av, priority),
	MINK_SAVE_INT(mink_av, udp_sport),
	MINK_SAVE_INT(mink_av, flow_label),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_requester_fields[] = {
	MINK_SAVE_TASK(mink_requester, task),
	MINK_SAVE_TIMER(mink_requester, timer),
	MINK_SAVE_INT(mink_requester, tail_psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_requester, unacked, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_requester, next),
	MINK_SAVE_INT(mink_requester, wqe_psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_requester, psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_requester, unstarted),
	MINK_SAVE_INT(mink_requester, next_send_psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_requester, rd_atomics),
	MINK_SAVE_INT(mink_requester, retries),
	MINK_SAVE_INT(mink_requester, paused_timeouts),
	MINK_SAVE_INT(mink_requester, rnr_retries),
	MINK_SAVE_INT(mink_requester, retrying),
	MINK_SAVE_INT(mink_requester, rnr_wait),
	MINK_SAVE_INT(mink_requester, timeout_extended),
	MINK_SAVE_INT(mink_requester, drain_event),
	MINK_SAVE_INT(mink_requester, faults_checked),
	MINK_SAVE_INT(mink_requester, injected_syndrome),
	MINK_SAVE_INT(mink_requester, flush_delay, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_requester, response_psns, .since = 2),
	MINK_SAVE_INT(mink_requester, rnr_naked, .since = 2),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_response_fields[] = {
	MINK_SAVE_INT(mink_response, value),
	MINK_SAVE_INT(mink_response, rkey),
	MINK_SAVE_INT(mink_response, length),
	MINK_SAVE_INT(mink_response, psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_response, msn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_response, srqn),
	MINK_SAVE_INT(mink_response, atomic),
	MINK_SAVE_INT(mink_response, started),
	MINK_SAVE_INT(mink_response, duplicate),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_atomic_result_fields[] = {
	MINK_SAVE_INT(mink_atomic_result, original),
	MINK_SAVE_INT(mink_atomic_result, psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_atomic_result, valid),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_responder_fields[] = {
	MINK_SAVE_TASK(mink_responder, task),
	MINK_SAVE_INT(mink_responder, psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_responder, rd_atomic_psns),
	MINK_SAVE_INT(mink_responder, msn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_responder, established),
	MINK_SAVE_INT(mink_responder, nak_sent),
	MINK_SAVE_INT(mink_responder, message),
	MINK_SAVE_INT(mink_responder, srqn),
	MINK_SAVE_INT(mink_responder, received),
	MINK_SAVE_INT(mink_responder, length),
	MINK_SAVE_STRUCT(mink_responder, target, mink_key_addr),
	MINK_SAVE_INT(mink_responder, holds_receive),
	MINK_SAVE_INT(mink_responder, receive),
	MINK_SAVE_HEAP_STRUCTS(mink_responder, resources, mink_response, MINK_MAX_RD_ATOMIC),
	MINK_SAVE_INT(mink_responder, resource_count, .max = MINK_MAX_RD_ATOMIC),
	MINK_SAVE_INT(mink_responder, ack),
	MINK_SAVE_INT(mink_responder, ack_psn, .max = MINK_PSN_MASK),
	MINK_SAVE_HEAP_STRUCTS(mink_responder, atomics, mink_atomic_result, MINK_MAX_RD_ATOMIC),
	MINK_SAVE_INT(mink_responder, next_atomic, .max = MINK_MAX_RD_ATOMIC - 1),
	MINK_SAVE_INT(mink_responder, stalled, .since = 3),
	MINK_SAVE_STRUCT(mink_responder, tagged, mink_tagged, .since = 3),
	MINK_POST_LOAD(NULL),
};

static const struct mink_saved_field mink_dc_fields[] = {
	MINK_SAVE_REF(mink_dc, dct, DCT, .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK),
	MINK_SAVE_INT(mink_dc, key),
	MINK_SAVE_INT(mink_dc, last_used),
	MINK_SAVE_INT(mink_dc, session),
	MINK_SAVE_INT(mink_dc, first_psn, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_dc, nonce, .max = MINK_PSN_MASK),
	MINK_SAVE_INT(mink_dc, handshake, .max = MINK_HANDSHAKE_DONE),
	MINK_NOT_SAVED(mink_dc, entered),
	MINK_POST_LOAD(NULL),
};

/* The MTU is checked on the way to RTR, so a QP that has never been there can have any. */
static bool has_sound_mtu(const struct mink_qp *qp)
{
	bool idle = qp->state <= MINK_QP_STATE_INIT || qp->state == MINK_QP_STATE_ERR;

	return mink_get(qp->ctx, MINK_QPC_MTU) <= MINK_MAX_PATH_MTU ||
	       (idle && !qp->resp.resource_count);
}

static bool has_sound_receive_side(const struct mink_qp *qp)
{
	if (mink_xrq_of(qp->srq) ? qp->transport != MINK_RC : qp->resp.tagged.event)
		return false;
	if (!qp->has_rq && !qp->srq)
		return !qp->resp.holds_receive || qp->transport == MINK_XRC;
	return qp->recv_binding.cq && (!qp->has_rq || mink_rq_is_sound(&qp->rq));
}

/* Without a send queue, the requester does nothing but flush receives. */
static bool has_sound_send_side(const struct mink_qp *qp)
{
	const struct mink_requester *req = &qp->req;

	if (qp->sq.uar)
		return mink_sq_is_sound(&qp->sq);
	if (qp->sq.own_ring)
		return qp->sq.binding.cq && mink_xrq_of(qp->srq) &&
		       qp->sq.log_size == MINK_LOG_OWN_RING;
	return !(qp->sq.head | qp->sq.tail | req->next | req->unstarted) &&
	       req->unacked == req->next_send_psn &&
	       (!req->timer.deadline || qp->state == MINK_QP_STATE_ERR);
}

static void mink_qp_post_load(struct mink_stream *s, void *obj)
{
	struct mink_qp *qp = obj;

	mink_qp_init_engines(qp);
	mink_late_init_qp(qp);
	qp->sq.buffer = &qp->rq.buffer;
	if (qp->congestion)
		qp->congestion->qp = qp;
	mink_stream_check(s, !mink_qp_set_service(s->fn, &(struct mink_cmd){}, qp),
			  "has a QP of an unknown service, or a second QP1");
	mink_stream_check(s, !qp->dc.dct || qp->obj.type == MINK_OBJ_DCR, "has a QP with a DCT");
	mink_stream_check(s, qp->resp.resources || !qp->resp.resource_count,
			  "has a QP that lacks its responses");
	mink_stream_check(s, has_sound_mtu(qp), "has a QP with a bad MTU");
	mink_stream_check(s, has_sound_receive_side(qp), "has a QP with a bad receive queue");
	mink_stream_check(s, has_sound_send_side(qp), "has a QP with a bad send queue");
}

const struct mink_saved_field mink_qp_fields[] = {
	MINK_SAVE_STRUCT(mink_qp, obj, mink_obj),
	MINK_SAVE_BYTES(mink_qp, ctx),
	MINK_SAVE_INT(mink_qp, state, .max = MINK_QP_STATE_SQ_DRAINING),
	MINK_NOT_SAVED(mink_qp, service, transport),
	MINK_SAVE_STRUCT(mink_qp, av, mink_av),
	MINK_SAVE_STRUCT(mink_qp, sq, mink_sq),
	MINK_SAVE_STRUCT(mink_qp, rq, mink_rq),
	MINK_SAVE_INT(mink_qp, has_rq),
	MINK_SAVE_REF_AMONG(mink_qp, srq, MINK_TYPE_BIT(RMP) | MINK_TYPE_BIT(XRQ),
			    .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_REF(mink_qp, xrcd, XRCD, .flags = MINK_REF_OPTIONAL),
	MINK_SAVE_STRUCT(mink_qp, recv_binding, mink_cq_binding),
	MINK_SAVE_STRUCT(mink_qp, req, mink_requester),
	MINK_SAVE_STRUCT(mink_qp, resp, mink_responder),
	MINK_SAVE_INT(mink_qp, stopped, .since = 2),
	MINK_SAVE_STRUCT(mink_qp, late, mink_late_qp, .since = 2),
	MINK_SAVE_STRUCT(mink_qp, paging, mink_paging, .since = 3),
	MINK_SAVE_STRUCT(mink_qp, dc, mink_dc, .since = 3),
	MINK_SAVE_HEAP_STRUCTS(mink_qp, congestion, mink_congestion, 1, .since = 4),
	MINK_POST_LOAD(mink_qp_post_load),
};

/* QP1 and the multicast groups enter themselves here as they are loaded. */
const struct mink_saved_field mink_rdma_vport_fields[] = {
	MINK_NOT_SAVED(mink_rdma_vport, qp1, groups, sender, request),
	MINK_SAVE_STRUCT(mink_rdma_vport, late, mink_late, .since = 2),
	MINK_POST_LOAD(NULL),
};
