// SPDX-License-Identifier: GPL-2.0-or-later
/* The responder's send side: responses in the order of their PSNs, then one ACK or NAK. */
#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

/*
 * The most ACKs that stopping QPs may send while the port is paused, since the host must queue
 * them.
 */
#define MAX_FORCED_ACKS 4096

/* A later acknowledgement covers an earlier one, so a batch of requests gets just one. */
void mink_response_ack(struct mink_function *fn, struct mink_qp *qp, u8 syndrome, u32 psn)
{
	qp->resp.ack = syndrome;
	qp->resp.ack_psn = psn;
	mink_task_wake(fn, &qp->resp.task);
}

bool mink_response_has_resource(const struct mink_qp *qp)
{
	u32 owed = 0;

	for (u32 i = 0; i < qp->resp.resource_count; i++)
		owed += !qp->resp.resources[i].duplicate;
	return owed < BIT(mink_get(qp->ctx, MINK_QPC_LOG_RRA_MAX));
}

bool mink_response_reserve(struct mink_qp *qp, const struct mink_response *response)
{
	struct mink_responder *resp = &qp->resp;

	if (!resp->resources)
		resp->resources = calloc(MINK_MAX_RD_ATOMIC, sizeof(*resp->resources));
	if (!resp->atomics && response->atomic)
		resp->atomics = calloc(MINK_MAX_RD_ATOMIC, sizeof(*resp->atomics));
	return resp->resources && (resp->atomics || !response->atomic);
}

static void free_resource(struct mink_responder *resp, u32 i)
{
	memmove(&resp->resources[i], &resp->resources[i + 1],
		(--resp->resource_count - i) * sizeof(resp->resources[0]));
}

static u32 end_psn(const struct mink_qp *qp, const struct mink_response *response)
{
	return mink_psn_add(response->psn, mink_packet_count(response->length, mink_qp_mtu(qp)));
}

/*
 * If the queue is full, drop the response to a duplicate request. The requester retransmits if
 * it still needs it.
 */
static bool evict_duplicate(struct mink_responder *resp)
{
	for (u32 i = 0; i < resp->resource_count; i++) {
		if (resp->resources[i].duplicate) {
			free_resource(resp, i);
			return true;
		}
	}
	return false;
}

void mink_response_queue(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_response *response)
{
	struct mink_responder *resp = &qp->resp;
	struct mink_response *resources = resp->resources;
	u32 i;

	/* A requester that asks again must hear again that the QP is not ready. */
	if (response->duplicate && resp->stalled) {
		resp->stalled = false;
		mink_task_wake(fn, &resp->task);
	}

	/*
	 * If the response to a duplicate request is still being sent, move it back to the PSN
	 * that the duplicate asks for, and queue no second one.
	 */
	for (i = 0; response->duplicate && i < resp->resource_count; i++) {
		bool duplicate = resources[i].duplicate;

		if (end_psn(qp, &resources[i]) != end_psn(qp, response))
			continue;
		if (mink_psn_diff(response->psn, resources[i].psn) < 0) {
			resources[i] = *response;
			resources[i].duplicate = duplicate;
		}
		return;
	}

	if (resp->resource_count == MINK_MAX_RD_ATOMIC && !evict_duplicate(resp))
		return;
	for (i = resp->resource_count++;
	     i && mink_psn_diff(resources[i - 1].psn, response->psn) > 0; i--)
		resources[i] = resources[i - 1];
	resources[i] = *response;
	mink_task_wake(fn, &resp->task);
}

static enum mink_presence read_for(struct mink_function *fn, struct mink_qp *qp,
				   const struct mink_response *response, u8 *to, u32 len)
{
	struct mink_key_addr at = { response->rkey, response->value };
	struct mink_target target MINK_UNINITIALIZED;
	enum mink_presence presence;
	bool read;

	if (!mink_target_find(fn, qp, response->srqn, &target))
		return MINK_PAGES_FAILED;
	target.access_ctx.paged = mink_paging_covers(qp, MINK_PAGED_READ);
	read = mink_mkey_read(fn, &target.access_ctx, MINK_REMOTE_READ, at, to, len);
	if (read && !qp->paging.faults[MINK_PAGED_READ].state)
		return MINK_PAGES_PRESENT;
	presence = mink_page_in_remote(qp, &target, MINK_REMOTE_READ, at, len, response->length);
	return presence || read ? presence : MINK_PAGES_FAILED;
}

/* Builds any packet that a responder sends, unless a READ's data cannot be had. */
static enum mink_presence build(struct mink_function *fn, struct mink_qp *qp,
				enum mink_operation operation, u8 syndrome,
				const struct mink_response *response)
{
	struct mink_packet packet = {
		.transport = qp->transport,
		.operation = operation,
		.flags = mink_packet_flags(qp->transport, operation),
		.dqpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = mink_qp_number(qp),
		.psn = response->psn,
		.syndrome = syndrome,
		.msn = response->msn,
		.original = response->value,
		.payload_len = mink_min(response->length, mink_qp_mtu(qp)),
	};
	u8 *payload = mink_roce_begin(fn, &qp->av, &packet);
	enum mink_presence presence = MINK_PAGES_PRESENT;

	if (packet.payload_len)
		presence = read_for(fn, qp, response, payload, packet.payload_len);
	if (!presence)
		mink_roce_finish(fn, &qp->av, &packet, payload);
	return presence;
}

static void acknowledge(struct mink_function *fn, struct mink_qp *qp, u8 syndrome, u32 psn)
{
	if (syndrome != MINK_AETH_ACK)
		mink_trace(fn, nak_sent, mink_qp_number(qp), psn, syndrome,
			   mink_nak_name(syndrome));
	build(fn, qp, MINK_ACKNOWLEDGE, syndrome,
	      &(struct mink_response){ .psn = psn, .msn = qp->resp.msn });
}

static void send_ack(struct mink_function *fn, struct mink_qp *qp)
{
	acknowledge(fn, qp, qp->resp.ack, qp->resp.ack_psn);
	qp->resp.ack = 0;
}

static void explain_read(const struct mink_qp *qp, enum mink_report_kind kind,
			 const struct mink_response *response, const char *verb,
			 const char *outcome)
{
	struct mink_packet packet = { .operation = MINK_READ_REQUEST, .psn = response->psn };

	mink_explain_packet(qp, kind, &packet, verb, outcome);
}

/* An RNR NAK keeps the requester from timing out while a READ waits for a page. */
static void stall(struct mink_function *fn, struct mink_qp *qp,
		  const struct mink_response *response)
{
	if (qp->resp.stalled)
		return;
	explain_read(qp, MINK_REPORT_SETBACK, response, "could not go on with", "");
	acknowledge(fn, qp, MINK_AETH_RNR | mink_get(qp->ctx, MINK_QPC_MIN_RNR_NAK), response->psn);
	qp->resp.stalled = true;
}

static enum mink_operation operation_of(const struct mink_response *response, bool last)
{
	if (response->atomic)
		return MINK_ATOMIC_ACKNOWLEDGE;
	if (response->started)
		return last ? MINK_READ_RESPONSE_LAST : MINK_READ_RESPONSE_MIDDLE;
	return last ? MINK_READ_RESPONSE_ONLY : MINK_READ_RESPONSE_FIRST;
}

static void send_response(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_responder *resp = &qp->resp;
	struct mink_response *response = &resp->resources[0];
	u32 mtu = mink_qp_mtu(qp);
	bool last = response->length <= mtu;
	enum mink_presence presence =
		build(fn, qp, operation_of(response, last), MINK_AETH_ACK, response);

	if (presence == MINK_PAGES_AWAITED) {
		stall(fn, qp, response);
		return;
	}
	resp->stalled = false;
	if (!presence) {
		if (qp->congestion)
			mink_congestion_charge(fn, qp->congestion);
		response->started = true;
		response->psn = mink_psn_add(response->psn, 1);
		response->value += mtu;
		response->length -= mtu;
		if (last)
			free_resource(resp, 0);
	} else if (response->duplicate) {
		/*
		 * This duplicate is of a READ that has finished, so the owner had every right to
		 * deregister its key since. That must not fail the QP.
		 */
		free_resource(resp, 0);
	} else {
		explain_read(qp, MINK_REPORT_REFUSAL, response, "could not finish",
			     qp->dc.dct ? "" : ", and raised IBV_EVENT_QP_ACCESS_ERR");
		resp->resource_count = 0;
		mink_response_ack(fn, qp, MINK_AETH_NAK_ACCESS, response->psn);
		mink_qp_count(fn, qp, MINK_Q_COUNTER_RESP_REMOTE_ACCESS_ERRORS);
		mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_ACCESS_ERROR);
	}
}

enum mink_step mink_response_step(struct mink_task *task)
{
	struct mink_qp *qp = container_of(task, struct mink_qp, resp.task);
	struct mink_function *fn = qp->obj.fn;
	bool accepts = qp->dc.dct && qp->dc.handshake == MINK_HANDSHAKE_DUE;
	const struct mink_responder *resp = &qp->resp;

	if (qp->congestion && qp->congestion->cnp_due) {
		if (mink_pause_wait(fn, MINK_SENDER_CONNECTED, mink_av_flow(fn, &qp->av), task))
			return MINK_STEP_IDLE;
		mink_congestion_send_cnp(fn, qp);
		return MINK_STEP_AGAIN;
	}
	if (!accepts && ((!resp->resource_count && !resp->ack) ||
			 mink_hold_stops_responses(&qp->late.arrivals)))
		return MINK_STEP_IDLE;
	if ((resp->resource_count && mink_qp_is_throttled(fn, qp)) ||
	    mink_pause_wait(fn, MINK_SENDER_CONNECTED, mink_av_flow(fn, &qp->av), task))
		return MINK_STEP_IDLE;
	if (accepts)
		mink_dcr_send_accept(fn, qp);
	else if (resp->resource_count)
		send_response(fn, qp);
	else
		send_ack(fn, qp);
	return !resp->stalled && (resp->resource_count || resp->ack) ? MINK_STEP_AGAIN :
								       MINK_STEP_IDLE;
}

void mink_response_stop(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_responder *resp = &qp->resp;

	if (resp->ack && !resp->resource_count && fn->port->pause.forced_acks < MAX_FORCED_ACKS) {
		fn->port->pause.forced_acks += fn->port->pause.all;
		send_ack(fn, qp);
		fn->runtime->sched.transmit(fn->runtime);
	}
	resp->resource_count = 0;
	resp->stalled = false;
	resp->ack = 0;
}
