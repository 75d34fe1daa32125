// SPDX-License-Identifier: GPL-2.0-or-later
/* The requester's send side, which decides what a QP may send next. */
#include "core/base/trace.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"

/*
 * The most packets of SENDs and WRITEs that may be unacknowledged. This bounds what has to be sent
 * again after a loss. It is not flow control: the link's pauses slow a fast sender.
 */
#define WINDOW 512
/* With the PSNs of READs, this many may be outstanding, or old and new could not be told apart. */
#define PSN_WINDOW (BIT(23) - 1)

void mink_requester_start(struct mink_qp *qp, u32 psn)
{
	struct mink_requester *req = &qp->req;

	req->next = req->unstarted = qp->sq.tail;
	req->tail_psn = req->unacked = req->wqe_psn = req->psn = req->next_send_psn = psn;
	req->faults_checked = false;
	qp->late.stage = MINK_START_FREE;
}

static bool has_work(const struct mink_qp *qp)
{
	const struct mink_requester *req = &qp->req;

	if (req->rnr_wait || mink_paging_waits(&qp->paging, MINK_PAGED_RESULT) ||
	    (qp->late.stage && req->next == qp->late.batch))
		return false;
	if (qp->state == MINK_QP_STATE_SQ_DRAINING)
		return req->next != req->unstarted;
	return qp->state == MINK_QP_STATE_RTS && req->next != qp->sq.head;
}

/* A UMR takes effect as it starts, so the small fence, which waits for UMRs, has nothing to do. */
static bool must_wait(const struct mink_qp *qp, const struct mink_request *request)
{
	const struct mink_requester *req = &qp->req;
	bool fenced = mink_request_fence(request) > MINK_WQE_SMALL_FENCE;
	s32 outstanding = mink_psn_diff(req->psn, req->unacked);

	if (fenced &&
	    (req->rd_atomics || (req->next != qp->sq.tail && mink_request_waits_for_all(request))))
		return true;
	if (request->info->local || !mink_qp_is_reliable(qp))
		return false;
	if (request->rd_atomic)
		return req->rd_atomics >= BIT(mink_get(qp->ctx, MINK_QPC_LOG_SRA_MAX)) ||
		       outstanding + request->psns > PSN_WINDOW;
	return outstanding - (s32)req->response_psns >= WINDOW || outstanding >= (s32)PSN_WINDOW;
}

/* Completions come in order, so a bad WQE only holds up the queue until it is the oldest. */
static enum mink_step fail(struct mink_function *fn, struct mink_qp *qp, u8 syndrome)
{
	if (qp->req.next == qp->sq.tail)
		mink_qp_fail_send(fn, qp, syndrome);
	return MINK_STEP_IDLE;
}

static void trace(struct mink_function *fn, const struct mink_qp *qp,
		  const struct mink_request *request)
{
	bool remote = request->info->remote_address;

	mink_trace(fn, wqe, mink_qp_number(qp), request->wqe.index, request->info->name,
		   request->length, request->wqe.ctrl.flags,
		   remote ? __be64_to_cpu(request->raddr->addr) : 0,
		   remote ? __be32_to_cpu(request->raddr->rkey) : 0);
}

static void mark_started(struct mink_function *fn, struct mink_qp *qp,
			 const struct mink_request *request)
{
	struct mink_requester *req = &qp->req;

	if (req->next != req->unstarted)
		return;
	trace(fn, qp, request);
	req->unstarted += request->wqe.blocks;
	req->faults_checked = false;
}

/* A WQE may be fetched several times, but the fault rules must count it only once. */
static u8 injected_syndrome(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_requester *req = &qp->req;

	if (req->next != req->unstarted)
		return 0;
	if (!req->faults_checked && mink_faults_watch(fn->faults, MINK_AT_WQE)) {
		const struct mink_rule *rule =
			mink_fault_at_qp(fn->faults, MINK_AT_WQE, mink_qp_for_faults(qp));

		req->injected_syndrome = rule ? rule->values[MINK_KEY_FAIL_WQE] : 0;
		req->faults_checked = true;
	}
	if (!req->faults_checked || !req->injected_syndrome)
		return 0;
	mink_because(fn->runtime, "injected fault", "a fault rule chose that");
	return req->injected_syndrome;
}

static void move_on(struct mink_function *fn, struct mink_qp *qp,
		    const struct mink_request *request)
{
	struct mink_requester *req = &qp->req;
	bool oldest = req->next == qp->sq.tail;

	req->next += request->wqe.blocks;
	req->wqe_psn = req->psn;
	if (oldest && (request->info->local || !mink_qp_is_reliable(qp)))
		mink_completer_retire(fn, qp, request);
}

static u8 change_key(struct mink_function *fn, const struct mink_qp *qp, struct mink_wqe *wqe)
{
	const struct mink_mkey *mkey = mink_umr_key(fn, wqe);
	const struct mink_umr_queue queue = {
		.number = qp->obj.id,
		.access_ctx = &qp->rq.access_ctx,
		.any_pd = qp->service == MINK_QP_ST_REG_UMR,
		.bus_addresses = mink_get(qp->ctx, MINK_QPC_FRE),
	};

	if (queue.any_pd && mkey && mink_umr_frees(wqe))
		mink_check_deregistration(fn, mkey);
	mink_late_land_data(fn);
	return mink_umr_execute(fn, &queue, wqe);
}

static enum mink_step run_local(struct mink_function *fn, struct mink_qp *qp,
				struct mink_request *request)
{
	bool retry = qp->req.next != qp->req.unstarted; /* the WQE has taken effect already */
	u8 syndrome = 0;

	if (!retry && request->wqe.opcode == MINK_WQE_OP_UMR)
		syndrome = change_key(fn, qp, &request->wqe);
	else if (!retry && request->wqe.opcode == MINK_WQE_OP_TAG_MATCHING)
		syndrome = mink_xrq_execute(fn, mink_xrq_of(qp->srq), &qp->sq, &request->wqe);
	if (syndrome)
		return fail(fn, qp, syndrome);
	mark_started(fn, qp, request);
	move_on(fn, qp, request);
	return MINK_STEP_AGAIN;
}

bool mink_requester_is_paused(struct mink_function *fn, struct mink_qp *qp,
			      const struct mink_av *av)
{
	enum mink_sender sender = qp->transport == MINK_UD ? MINK_SENDER_DATAGRAM :
							     MINK_SENDER_CONNECTED;
	enum mink_obstacle obstacle =
		mink_pause_wait(fn, sender, mink_av_flow(fn, av), &qp->req.task);

	/* A request that cannot even leave for a stopped peer must time out all the same. */
	if (obstacle == MINK_OBSTACLE_PEER && mink_qp_is_reliable(qp) && !qp->req.timer.deadline)
		mink_completer_start_timer(fn, qp);
	return obstacle;
}

static enum mink_presence page_in(struct mink_qp *qp, const struct mink_request *request, u32 part)
{
	u32 mtu = mink_qp_mtu(qp), offset = part * mtu;

	if (request->rd_atomic)
		return MINK_PAGES_PRESENT;
	return mink_page_in_request(qp, request, offset, mink_min(request->length - offset, mtu));
}

static enum mink_step send_packet(struct mink_function *fn, struct mink_qp *qp,
				  const struct mink_request *request)
{
	struct mink_requester *req = &qp->req;
	u32 part = mink_psn_diff(req->psn, req->wqe_psn);
	const struct mink_av *av = &qp->av;
	struct mink_av datagram_av;
	u32 psns;
	u8 syndrome;

	if (qp->transport == MINK_DC && !mink_dci_reach(fn, qp, request))
		return MINK_STEP_IDLE;
	if (qp->transport == MINK_UD) {
		mink_datagram_av(request->wqe_av, &datagram_av);
		av = &datagram_av;
	}
	if (mink_qp_is_throttled(fn, qp) || mink_requester_is_paused(fn, qp, av))
		return MINK_STEP_IDLE;
	if (part >= request->psns)
		return fail(fn, qp,
			    mink_sq_refuse(fn, &qp->sq, &request->wqe,
					   MINK_SYNDROME_LOCAL_QP_OP_ERR,
					   "WQE changed while it was being sent"));
	syndrome = mink_request_build(fn, qp, request, av, part);
	if ((syndrome || qp->paging.faults[MINK_PAGED_SEND].state) &&
	    page_in(qp, request, part) == MINK_PAGES_AWAITED)
		return MINK_STEP_IDLE;
	if (syndrome)
		return fail(fn, qp, syndrome);

	if (qp->congestion)
		mink_congestion_charge(fn, qp->congestion);
	if (mink_qp_is_reliable(qp) && (!req->timer.deadline || req->psn == req->unacked))
		mink_completer_start_timer(fn, qp);
	if (req->psn != req->next_send_psn)
		fn->runtime->stats.retransmitted_packets++;
	psns = request->rd_atomic ? request->psns - part : 1;
	req->psn = mink_psn_add(req->psn, psns);
	if (mink_psn_diff(req->psn, req->next_send_psn) > 0)
		req->next_send_psn = req->psn;
	req->rd_atomics += request->rd_atomic;
	req->response_psns += request->rd_atomic ? psns : 0;
	mark_started(fn, qp, request);

	if (part + psns == request->psns)
		move_on(fn, qp, request);
	return MINK_STEP_AGAIN;
}

static enum mink_step step(struct mink_function *fn, struct mink_qp *qp)
{
	struct mink_request *request = &fn->rdma->request;
	u8 syndrome = 0;

	if (qp->state == MINK_QP_STATE_ERR || qp->state == MINK_QP_STATE_SQER)
		return mink_qp_flush_step(fn, qp);
	if (!has_work(qp))
		return MINK_STEP_IDLE;

	if (fn->rdma->sender != qp || request->wqe.index != qp->req.next ||
	    qp->req.psn == qp->req.wqe_psn)
		syndrome = mink_request_fetch(fn, qp, qp->req.next, request);
	if (!syndrome)
		syndrome = injected_syndrome(fn, qp);
	if (syndrome)
		return fail(fn, qp, syndrome);
	if (must_wait(qp, request))
		return MINK_STEP_IDLE;
	/* The READs that a fence waits for are done only once their data is in memory. */
	if (qp->late.results.posted.open && mink_request_fence(request) > MINK_WQE_SMALL_FENCE)
		mink_posted_land_data(fn, &qp->late.results.posted);
	return request->info->local ? run_local(fn, qp, request) : send_packet(fn, qp, request);
}

enum mink_step mink_requester_step(struct mink_task *task)
{
	struct mink_qp *qp = container_of(task, struct mink_qp, req.task);
	struct mink_function *fn = qp->obj.fn;
	enum mink_step result = step(fn, qp);

	fn->rdma->sender = result == MINK_STEP_AGAIN ? qp : NULL;
	return result;
}
