// SPDX-License-Identifier: GPL-2.0-or-later
/* A DC initiator's change from one target to the next. */
#include "core/base/trace.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

static void send_connect(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_packet packet = {
		.transport = MINK_DC,
		.operation = MINK_DC_CONNECT,
		.flags = mink_packet_flags(MINK_DC, MINK_DC_CONNECT),
		.dqpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = qp->obj.id,
		.psn = qp->dc.nonce,
		.dc_key = qp->dc.key,
	};

	mink_roce_finish(fn, &qp->av, &packet, mink_roce_begin(fn, &qp->av, &packet));
	qp->dc.handshake = MINK_HANDSHAKE_SENT;
	mink_completer_start_timer(fn, qp);
}

/* A target may have forgotten a session that has been idle, or may be a new one by now. */
static bool is_stale(const struct mink_qp *qp, u64 now)
{
	const struct mink_requester *req = &qp->req;

	return qp->dc.handshake == MINK_HANDSHAKE_DONE && now - qp->dc.last_used > MINK_DCI_IDLE &&
	       req->tail_psn == req->next_send_psn && req->next == qp->sq.tail;
}

bool mink_dci_reach(struct mink_function *fn, struct mink_qp *qp,
		    const struct mink_request *request)
{
	u32 dctn = __be32_to_cpu(request->wqe_av->dqpn) & MINK_PSN_MASK;
	u64 key = mink_load64(request->wqe_av), now = fn->runtime->now;
	struct mink_dc *dc = &qp->dc;
	struct mink_av av;

	mink_datagram_av(request->wqe_av, &av);
	if (!dc->handshake || is_stale(qp, now) || key != dc->key ||
	    dctn != mink_get(qp->ctx, MINK_QPC_REMOTE_QPN) || memcmp(&av, &qp->av, sizeof(av))) {
		/* Requests complete in order, so the last target must first have answered all. */
		if (qp->req.next != qp->sq.tail)
			return false;
		qp->av = av;
		mink_set(qp->ctx, MINK_QPC_REMOTE_QPN, dctn);
		dc->key = key;
		dc->first_psn = qp->req.psn;
		dc->nonce = mink_mix(dc->nonce, now) & MINK_PSN_MASK;
		dc->handshake = MINK_HANDSHAKE_DUE;
	}
	dc->last_used = now;
	if (dc->handshake == MINK_HANDSHAKE_DUE && !mink_requester_is_paused(fn, qp, &qp->av))
		send_connect(fn, qp);
	return dc->handshake == MINK_HANDSHAKE_DONE;
}

void mink_dci_take_accept(struct mink_function *fn, struct mink_qp *qp,
			  const struct mink_packet *packet)
{
	struct mink_requester *req = &qp->req;

	if (!mink_dci_is_connecting(qp) || packet->psn != qp->dc.nonce) {
		mink_packet_drop(fn, packet, "response to no outstanding request");
		return;
	}
	qp->dc.session = packet->session;
	qp->dc.handshake = MINK_HANDSHAKE_DONE;
	qp->dc.last_used = fn->runtime->now;
	req->retries = req->paused_timeouts = 0;
	req->retrying = false;
	mink_timer_stop(&req->timer);
	mink_task_wake(fn, &req->task);
}
