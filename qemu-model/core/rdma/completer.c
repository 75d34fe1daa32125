// SPDX-License-Identifier: GPL-2.0-or-later
/* The requester's receive side: it retires WQEs as responses come, and retries if they do not. */
#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

#define AWAITS_PAGE 0xff /* no CQE has this syndrome */

static const struct retry_reason {
	unsigned int counter;
	const char *text;
} ack_timed_out = { MINK_Q_COUNTER_LOCAL_ACK_TIMEOUT_ERR, "an ACK timeout" },
  sequence_nak = { MINK_Q_COUNTER_PACKET_SEQ_ERR, "a sequence NAK" },
  implied_nak = { MINK_Q_COUNTER_IMPLIED_NAK_SEQ_ERR, "a missing response" };

/*
 * An RNR timer's codes stand for 1, 2, 3, 4, 6, 8, 12, 16, ... times 10 µs. Code 0 is the
 * longest, as if it were 32.
 */
static u64 rnr_delay(u8 code)
{
	u32 n = code ? code : 32;
	u64 units = n == 1 ? 1 : (u64)(2 + n % 2) << (n / 2 - 1);

	return units * 10 * MINK_USEC;
}

void mink_completer_start_timer(struct mink_function *fn, struct mink_qp *qp)
{
	u64 timeout = mink_qp_ack_timeout(qp);

	qp->req.timeout_extended = false;
	mink_timer_start(fn->runtime, &qp->req.timer, timeout ? timeout : UINT64_MAX);
}

void mink_completer_check_drained(struct mink_function *fn, struct mink_qp *qp)
{
	if (qp->state != MINK_QP_STATE_SQ_DRAINING || qp->sq.tail != qp->req.unstarted)
		return;
	mink_qp_set_state(qp, MINK_QP_STATE_SQD);
	mink_hold_end(&qp->late.results);
	if (qp->req.drain_event && qp->state == MINK_QP_STATE_SQD)
		mink_queue_event(fn, MINK_EVENT_SQ_DRAINED, &qp->obj);
}

static void restart_at_tail(struct mink_qp *qp)
{
	struct mink_requester *req = &qp->req;

	req->next = qp->sq.tail;
	req->wqe_psn = req->tail_psn;
	req->psn = req->unacked;
	req->rd_atomics = 0;
	req->response_psns = 0;
}

void mink_completer_retire(struct mink_function *fn, struct mink_qp *qp,
			   const struct mink_request *request)
{
	struct mink_requester *req = &qp->req;
	/*
	 * During a retry, a late response to the first attempt can complete a WQE that has not
	 * been sent again yet. Sending then goes on after that WQE.
	 */
	bool overtakes = req->next == qp->sq.tail;

	req->tail_psn = mink_psn_add(req->tail_psn, request->psns);
	req->unacked = req->tail_psn;
	if (fn->runtime->strict.on && request->wqe.ctrl.flags & MINK_WQE_SIGNALED)
		mink_late_completion(qp);
	if (qp->sq.own_ring)
		mink_rendezvous_retire(qp, true);
	else if (!mink_sq_complete(fn, &qp->sq, &request->wqe, 0, request->length))
		mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);

	if (overtakes)
		restart_at_tail(qp);
	else
		req->rd_atomics -= request->rd_atomic;
	mink_completer_check_drained(fn, qp);
}

/* Fetches the oldest WQE that has been started. Returns false if there is none, or it is bad. */
static bool fetch_oldest(struct mink_function *fn, struct mink_qp *qp, struct mink_request *oldest)
{
	const struct mink_requester *req = &qp->req;
	u16 tail = qp->sq.tail;
	u8 syndrome;

	if (!mink_qp_is_sending(qp) || tail == req->unstarted)
		return false;

	/* The WQE was good when it was sent, so any error here is a later change by the guest. */
	syndrome = mink_request_fetch(fn, qp, tail, oldest);
	if (!syndrome &&
	    oldest->wqe.blocks > (u16)((req->next == tail ? req->unstarted : req->next) - tail))
		syndrome = mink_sq_refuse(fn, &qp->sq, &oldest->wqe, MINK_SYNDROME_LOCAL_QP_OP_ERR,
					  "WQE changed while it was being sent");
	if (syndrome)
		mink_qp_fail_send(fn, qp, syndrome);
	return !syndrome;
}

/*
 * Takes every PSN before `end` as acknowledged. Returns true if that stops at an rd_atomic
 * request which still lacks its response, and leaves that request in `oldest`.
 */
static bool acknowledge(struct mink_function *fn, struct mink_qp *qp, u32 end,
			struct mink_request *oldest)
{
	struct mink_requester *req = &qp->req;

	while (fetch_oldest(fn, qp, oldest)) {
		if (oldest->rd_atomic)
			return true;
		if (mink_psn_diff(end, req->tail_psn) < (s32)oldest->psns) {
			if (mink_psn_diff(end, req->unacked) > 0)
				req->unacked = end;
			break;
		}
		mink_completer_retire(fn, qp, oldest);
	}
	return false;
}

static void retry_from_unacked(struct mink_function *fn, struct mink_qp *qp)
{
	restart_at_tail(qp);
	qp->req.retrying = true;
	if (mink_dci_is_connecting(qp))
		qp->dc.handshake = MINK_HANDSHAKE_DUE;
	mink_timer_stop(&qp->req.timer);
	mink_task_wake(fn, &qp->req.task);
}

/* Counts the reason for a retry. If the QP has none left, fails it and returns false. */
static bool may_retry(struct mink_function *fn, struct mink_qp *qp,
		      const struct retry_reason *reason)
{
	u8 used = qp->req.retries + qp->req.paused_timeouts;
	u8 limit = mink_get(qp->ctx, MINK_QPC_RETRY_COUNT);

	mink_qp_count(fn, qp, reason->counter);
	mink_trace(fn, retry, qp->obj.id, qp->req.unacked, reason->text, used, limit);
	if (used < limit)
		return true;
	mink_because(fn->runtime, "no answer",
		     "%s did not take %s in %u tries, the last of which ended in %s",
		     mink_describe_peer(qp).text,
		     mink_dci_is_connecting(qp) ? "a DC connection" :
						  mink_phrase("PSN 0x%x", qp->req.unacked).text,
		     used + 1, reason->text)
		->waited = (used + 1) * mink_qp_ack_timeout(qp);
	mink_qp_fail_send(fn, qp, MINK_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
	return false;
}

static void retry(struct mink_function *fn, struct mink_qp *qp, const struct retry_reason *reason)
{
	if (!may_retry(fn, qp, reason))
		return;
	qp->req.retries++;
	qp->req.rnr_naked = false;
	retry_from_unacked(fn, qp);
}

/* Every packet that follows a lost one reports the same loss, which must cost only one retry. */
static void retry_once(struct mink_function *fn, struct mink_qp *qp,
		       const struct retry_reason *reason)
{
	if (!qp->req.retrying)
		retry(fn, qp, reason);
}

static void take_rnr_nak(struct mink_function *fn, struct mink_qp *qp, u8 code)
{
	u8 limit = mink_get(qp->ctx, MINK_QPC_RNR_RETRY);
	struct mink_requester *req = &qp->req;

	if (req->rnr_wait)
		return;
	mink_qp_count(fn, qp, MINK_Q_COUNTER_RNR_NAK_RETRY_ERR);
	mink_trace(fn, retry, qp->obj.id, req->unacked, "an RNR NAK", req->rnr_retries, limit);
	if (limit != MINK_RNR_RETRY_FOREVER && req->rnr_retries++ >= limit) {
		mink_because(
			fn->runtime, "receiver not ready",
			"%s answered with an RNR NAK (receiver not ready), and rnr_retry is %u",
			mink_describe_peer(qp).text, limit);
		mink_qp_fail_send(fn, qp, MINK_SYNDROME_RNR_RETRY_EXC_ERR);
		return;
	}
	retry_from_unacked(fn, qp);
	req->retries = req->paused_timeouts = 0; /* an RNR NAK shows that the peer is alive */
	req->rnr_wait = req->rnr_naked = true;
	mink_timer_start(fn->runtime, &req->timer, rnr_delay(code));
}

/*
 * The link keeps every frame for a paused peer, so there is nothing to send again. But each
 * timeout through which the peer stands still uses up a retry, as it would if they were lost.
 */
static void time_out_paused(struct mink_function *fn, struct mink_qp *qp, bool peer_moved)
{
	if (!peer_moved && !may_retry(fn, qp, &ack_timed_out))
		return;
	qp->req.paused_timeouts = peer_moved ? 0 : qp->req.paused_timeouts + 1;
	mink_completer_start_timer(fn, qp);
}

static void time_out(struct mink_function *fn, struct mink_qp *qp)
{
	enum mink_obstacle obstacle =
		mink_pause_obstacle(fn, MINK_SENDER_CONNECTED, mink_av_flow(fn, &qp->av));
	bool resumed = mink_pause_ended_within(fn->port, qp->av.dmac, mink_qp_ack_timeout(qp));
	struct mink_requester *req = &qp->req;

	if (!mink_qp_is_sending(qp) ||
	    (req->unacked == req->psn && !req->task.list && !mink_dci_is_connecting(qp)))
		return;

	if (obstacle == MINK_OBSTACLE_PEER) {
		time_out_paused(fn, qp, resumed);
	} else if (obstacle || req->task.list || mink_paging_waits(&qp->paging, MINK_PAGED_SEND) ||
		   mink_qp_is_throttled(fn, qp)) {
		/* The packet that asks for the ACK may not have left, so nothing is lost yet. */
		mink_completer_start_timer(fn, qp);
	} else if (resumed && !req->timeout_extended) {
		/*
		 * The link resumed less than one ACK timeout ago, so the packet may just have
		 * been sent. Extend the timeout only once, or a link that pauses often would
		 * prevent all retransmission.
		 */
		mink_completer_start_timer(fn, qp);
		req->timeout_extended = true;
	} else {
		retry(fn, qp, &ack_timed_out);
	}
}

void mink_completer_timeout(struct mink_timer *timer)
{
	struct mink_qp *qp = container_of(timer, struct mink_qp, req.timer);
	struct mink_function *fn = qp->obj.fn;

	if (qp->state == MINK_QP_STATE_ERR) {
		mink_qp_flush_poll(fn, qp);
	} else if (qp->req.rnr_wait) {
		qp->req.rnr_wait = false;
		mink_task_wake(fn, &qp->req.task);
	} else {
		time_out(fn, qp);
	}
}

static void note_progress(struct mink_function *fn, struct mink_qp *qp, u32 unacked_before)
{
	struct mink_requester *req = &qp->req;

	if (req->unacked == unacked_before || !mink_qp_is_sending(qp))
		return;
	if (mink_psn_diff(req->unacked, req->psn) > 0)
		restart_at_tail(qp);
	req->retries = 0;
	req->paused_timeouts = 0;
	req->rnr_retries = 0;
	req->retrying = false;
	req->rnr_wait = req->rnr_naked = false;
	if (req->unacked == req->psn)
		mink_timer_stop(&req->timer);
	else
		mink_completer_start_timer(fn, qp);
	if (req->next != qp->sq.head)
		mink_task_wake(fn, &req->task);
}

static void refused(struct mink_function *fn, struct mink_qp *qp, u8 syndrome)
{
	mink_because(fn->runtime, "refused by the peer", "%s refused it",
		     mink_describe_peer(qp).text);
	mink_qp_fail_send(fn, qp, syndrome);
}

static u8 bad_response(struct mink_function *fn, const struct mink_qp *qp)
{
	mink_because(fn->runtime, "bad response",
		     "the response of %s does not fit it: their path MTUs may differ",
		     mink_describe_peer(qp).text);
	return MINK_SYNDROME_BAD_RESP_ERR;
}

static void take_nak(struct mink_function *fn, struct mink_qp *qp, u8 syndrome)
{
	if ((syndrome & MINK_AETH_KIND) == MINK_AETH_RNR)
		take_rnr_nak(fn, qp, syndrome & ~MINK_AETH_KIND);
	else if (syndrome == MINK_AETH_NAK_SEQUENCE)
		retry_once(fn, qp, &sequence_nak);
	else if (syndrome == MINK_AETH_NAK_INVALID)
		refused(fn, qp, MINK_SYNDROME_REMOTE_INVAL_REQ_ERR);
	else if (syndrome == MINK_AETH_NAK_ACCESS)
		refused(fn, qp, MINK_SYNDROME_REMOTE_ACCESS_ERR);
	else if (syndrome == MINK_AETH_NAK_OPERATION)
		refused(fn, qp, MINK_SYNDROME_REMOTE_OP_ERR);
	else
		mink_qp_fail_send(fn, qp, bad_response(fn, qp));
}

/*
 * Scatters a READ's data or an atomic's result, or leaves it for the request's CQE. `word` is room
 * for that result. Returns 0, a CQE syndrome or AWAITS_PAGE.
 */
static u8 store_response(struct mink_function *fn, struct mink_qp *qp, struct mink_request *request,
			 const struct mink_packet *packet, u32 part, u8 word[MINK_ATOMIC_BYTES])
{
	u32 offset = part * mink_qp_mtu(qp);
	bool atomic = mink_packet_flags(qp->transport, request->info->only) & MINK_HAS_ATOMICETH;
	u32 len = mink_min(request->length - offset, mink_qp_mtu(qp));
	bool last = packet->flags & MINK_IS_LAST;
	const u8 *data = atomic ? word : packet->payload;
	struct mink_access_ctx access_ctx = qp->rq.access_ctx;
	u8 syndrome;

	if (part >= request->psns || last != (part + 1 == request->psns) ||
	    atomic != (packet->operation == MINK_ATOMIC_ACKNOWLEDGE) ||
	    (!atomic && packet->payload_len != len))
		return bad_response(fn, qp);
	if (atomic) {
		bool swap = fn->settings.host_order_atomics && !fn->settings.big_endian_host;

		mink_store64(word, swap ? __builtin_bswap64(packet->original) : packet->original);
	}

	if (fn->runtime->strict.on)
		mink_late_result(qp);
	if (request->wqe.ctrl.flags & MINK_WQE_SIGNALED &&
	    mink_qp_scatters_to_cqe(qp, MINK_QPC_CS_REQ, qp->sq.binding.cq, &qp->rq.access_ctx,
				    request->sgl, request->length)) {
		request->wqe.result = data;
		return 0;
	}
	access_ctx.posted = &qp->late.results.posted;
	access_ctx.paged = mink_paging_covers(qp, MINK_PAGED_RESULT);
	syndrome = mink_sgl_scatter(fn, &access_ctx, request->sgl, offset, data, len);
	if (!syndrome && !qp->paging.faults[MINK_PAGED_RESULT].state)
		return 0;
	return mink_page_in_request(qp, request, offset, len) == MINK_PAGES_AWAITED ? AWAITS_PAGE :
										      syndrome;
}

static void take_response(struct mink_function *fn, struct mink_qp *qp,
			  struct mink_request *request, const struct mink_packet *packet)
{
	struct mink_requester *req = &qp->req;
	u32 part = mink_psn_diff(packet->psn, req->tail_psn);
	u8 word[MINK_ATOMIC_BYTES];
	u8 syndrome = store_response(fn, qp, request, packet, part, word);

	/* The response is lost. The requester asks for it again once the page has come. */
	if (syndrome == AWAITS_PAGE) {
		mink_packet_drop(fn, packet, "response for an absent page");
		retry_from_unacked(fn, qp);
		req->rnr_wait = req->rnr_naked = false;
		return;
	}
	if (syndrome) {
		mink_qp_fail_send(fn, qp, syndrome);
		return;
	}
	req->unacked = mink_psn_add(packet->psn, 1);
	req->response_psns -= req->response_psns > 0;
	if (part + 1 == request->psns) {
		mink_completer_retire(fn, qp, request);
		/*
		 * Retire the NOPs and UMRs that waited behind it, since no response comes for
		 * them.
		 */
		acknowledge(fn, qp, req->unacked, request);
	}
	note_progress(fn, qp, packet->psn);
}

void mink_completer_receive(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_packet *packet)
{
	struct mink_requester *req = &qp->req;
	bool has_result = packet->operation != MINK_ACKNOWLEDGE;
	bool is_ack = !has_result && !(packet->syndrome & MINK_AETH_KIND);
	u32 end = mink_psn_add(packet->psn, is_ack);
	u32 before = req->unacked;
	struct mink_request oldest MINK_UNINITIALIZED;
	bool awaits_response;

	if (!mink_qp_is_sending(qp) || mink_psn_diff(packet->psn, req->unacked) < 0 ||
	    mink_psn_diff(packet->psn, req->next_send_psn) >= 0) {
		mink_packet_drop(fn, packet, "response to no outstanding request");
		return;
	}

	if (!is_ack && !has_result)
		mink_trace(fn, nak_received, qp->obj.id, packet->psn, packet->syndrome,
			   mink_nak_name(packet->syndrome));
	awaits_response = acknowledge(fn, qp, end, &oldest);
	note_progress(fn, qp, before);
	if (!mink_qp_is_sending(qp))
		return;

	if (req->unacked != end)
		retry_once(fn, qp, &implied_nak);
	else if (has_result && awaits_response)
		take_response(fn, qp, &oldest, packet);
	else if (has_result)
		mink_qp_fail_send(fn, qp, bad_response(fn, qp));
	else if (!is_ack)
		take_nak(fn, qp, packet->syndrome);
}
