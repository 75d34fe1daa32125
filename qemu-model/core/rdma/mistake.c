// SPDX-License-Identifier: GPL-2.0-or-later
/* What strict mode can prove, or only suspect, from the WQEs that wait to start. */
#include <libdeflate.h>

#include "core/rdma/qp.h"

#define MOST_WQES 256 /* that one check of one QP looks at */
#define SAMPLED_BYTES 2048 /* at each end of a payload */
#define LEAST_SAMPLED_DELAY (100 * MINK_USEC)

/* A process that ends gives its next command within this time, and the time to unpin a region. */
#define EXIT_PAUSE (200 * MINK_MSEC)
#define UNPIN_NS_PER_BYTE 1

/* Visits the WQEs from `first` up to `end`, and stops at a bad one. */
#define for_each_wqe(qp, request, first, end)                       \
	for (u16 index_ = (first), left_ = MOST_WQES;               \
	     index_ != (end) && index_ != (qp)->sq.head && left_ && \
	     mink_request_peek(qp, index_, request);                \
	     index_ += (request)->wqe.blocks, left_--)

static bool sum_payload(struct mink_qp *qp, const struct mink_request *request, u32 *crc)
{
	u32 len = mink_min(request->length, SAMPLED_BYTES);
	struct mink_function *fn = qp->obj.fn;
	u8 bytes[2 * SAMPLED_BYTES] MINK_UNINITIALIZED;
	bool ok;

	fn->runtime->peeking = true;
	ok = !mink_sgl_gather(fn, &qp->rq.access_ctx, request->sgl, 0, bytes, len) &&
	     !mink_sgl_gather(fn, &qp->rq.access_ctx, request->sgl, request->length - len,
			      bytes + len, len);
	fn->runtime->peeking = false;
	*crc = ok ? libdeflate_crc32(0, bytes, 2 * len) : 0;
	return ok;
}

/* A fenced request may be waiting for a READ to fill its buffer. */
void mink_sample_payloads(struct mink_qp *qp, u16 first)
{
	struct mink_request request MINK_UNINITIALIZED;
	struct mink_late_qp *late = &qp->late;

	if (qp->obj.fn->rdma->late.round_delay < LEAST_SAMPLED_DELAY)
		return;
	for_each_wqe(qp, &request, first, qp->sq.head) {
		struct mink_payload_sample *sample = &late->samples[late->sample_count];

		if (late->sample_count == MINK_PAYLOAD_SAMPLES)
			return;
		if (request.length && !request.rd_atomic && !mink_request_fence(&request) &&
		    sum_payload(qp, &request, &sample->crc)) {
			sample->index = request.wqe.index;
			late->sample_count++;
		}
	}
}

static void check_payload(struct mink_qp *qp, const struct mink_request *request)
{
	const struct mink_late_qp *late = &qp->late;
	u32 crc;

	for (u32 i = 0; i < late->sample_count; i++) {
		if (late->samples[i].index != request->wqe.index ||
		    !sum_payload(qp, request, &crc) || crc == late->samples[i].crc)
			continue;
		mink_because(
			qp->obj.fn->runtime, "buffer changed after its post",
			"the device may read a buffer at any time until its request completes");
		mink_explain_request(qp, MINK_REPORT_NOTE, request->wqe.index,
				     "had its buffer changed after it was posted");
	}
}

static void missing_fence(struct mink_qp *qp, u16 index, u32 key, const char *why)
{
	mink_because(qp->obj.fn->runtime, "missing fence", "%s", why)->key = key;
	mink_explain_request(qp, MINK_REPORT_MISTAKE, index, "lacks a fence");
}

/* A UMR that is not fenced may take a key from under the earlier requests of its batch. */
static void check_before_umr(struct mink_qp *qp, const struct mink_request *umr, u32 key)
{
	struct mink_request request MINK_UNINITIALIZED;
	bool sends = false, reads = false;
	u16 user = 0;

	if (mink_request_waits_for_all(umr))
		return;
	for_each_wqe(qp, &request, qp->late.batch, umr->wqe.index) {
		sends &= !mink_request_waits_for_all(&request);
		reads &= mink_request_fence(&request) <= MINK_WQE_SMALL_FENCE;
		if (mink_sgl_names(request.sgl, key >> 8)) {
			*(request.rd_atomic ? &reads : &sends) = true;
			user = request.wqe.index;
		}
	}
	if (sends || reads)
		missing_fence(qp, umr->wqe.index, key,
			      mink_phrase("it can take effect while WQE %u still needs that key",
					  user)
				      .text);
}

/* Without any fence, a later request may find the key as it was before. */
static void check_after_umr(struct mink_qp *qp, const struct mink_request *umr, u32 key)
{
	struct mink_request request MINK_UNINITIALIZED;

	if (mink_umr_frees(&umr->wqe))
		return;
	for_each_wqe(qp, &request, umr->wqe.index + umr->wqe.blocks, qp->sq.head) {
		if (mink_request_fence(&request))
			return;
		if (mink_sgl_names(request.sgl, key >> 8))
			missing_fence(
				qp, request.wqe.index, key,
				mink_phrase("it can start before WQE %u has registered key 0x%x",
					    umr->wqe.index, key)
					.text);
	}
}

/* No WQE of a batch has started, so the program cannot have known that one of them was done. */
void mink_check_batch(struct mink_qp *qp)
{
	struct mink_request request MINK_UNINITIALIZED;
	const struct mink_budget *budget = &qp->obj.fn->runtime->budget;
	u64 since = budget->spent;

	for_each_wqe(qp, &request, qp->late.batch, qp->sq.head) {
		u32 key = __be32_to_cpu(request.wqe.ctrl.imm);

		if (mink_budget_is_spent(budget, since))
			return;
		check_payload(qp, &request);
		if (request.wqe.opcode == MINK_WQE_OP_UMR) {
			check_before_umr(qp, &request, key);
			check_after_umr(qp, &request, key);
		}
	}
}

/* By now the request may have failed, and its WQE been used again. */
static void report_lost_key(struct mink_qp *qp, enum mink_report_kind kind)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	const struct mink_late_qp *late = &qp->late;
	struct mink_report *draft;

	mink_because(
		runtime, "region deregistered while in use",
		"a region must stay registered until its requests complete, or their QP stops");
	draft = mink_draft_about(qp);
	draft->key = late->lost_key;
	draft->wqe = late->lost_index;
	draft->length = late->lost_length;
	mink_report(
		qp->obj.fn, kind,
		"QP 0x%x: its %s of %u bytes (WQE %u) still needed lkey 0x%x when that was deregistered",
		mink_qp_number(qp), mink_wqe_opcode_name(late->lost_opcode), late->lost_length,
		late->lost_index, late->lost_key);
}

static u32 consumer_of(struct mink_qp *qp)
{
	struct mink_cq *cq = qp->sq.binding.cq;

	if (!cq)
		return 0;
	mink_cq_read_pending(qp->obj.fn, cq);
	return cq->consumer;
}

void mink_give_verdict(struct mink_qp *qp, bool alive)
{
	if (!qp->late.suspected)
		return;
	qp->late.suspected = false;
	alive |= consumer_of(qp) != qp->late.consumer;
	report_lost_key(qp, alive ? MINK_REPORT_MISTAKE : MINK_REPORT_NOTE);
}

void mink_check_teardown(struct mink_qp *qp)
{
	mink_give_verdict(qp, false);
	if (qp->late.stage == MINK_START_FREE || !mink_qp_is_sending(qp))
		return;
	mink_because(qp->obj.fn->runtime, "QP torn down before its work started",
		     "the QP was destroyed or reset first, which only a completion makes safe");
	mink_explain_request(qp, MINK_REPORT_NOTE, qp->late.batch, "was never sent");
}

static void await_verdict(struct mink_function *fn, u64 bytes)
{
	struct mink_late *late = &fn->rdma->late;

	late->commands = fn->runtime->stats.commands;
	mink_timer_start(fn->runtime, &late->verdict,
			 EXIT_PAUSE + mink_min(bytes, 1ULL << 40) * UNPIN_NS_PER_BYTE);
}

void mink_give_verdicts(struct mink_timer *timer)
{
	struct mink_late *late = container_of(timer, struct mink_late, verdict);
	bool quiet = late->commands == late->fn->runtime->stats.commands;
	struct mink_qp *qp;

	mink_late_for_each(late->fn, qp) {
		if (quiet)
			mink_give_verdict(qp, true);
		else if (qp->late.suspected)
			await_verdict(late->fn, 0);
	}
}

/* What has been sent once is left out: a peer's reply may have told the program that it is there. */
static bool still_needs_buffers(const struct mink_qp *qp, const struct mink_request *request)
{
	const struct mink_requester *req = &qp->req;
	u16 index = request->wqe.index;

	return request->rd_atomic ||
	       (u16)(index - qp->sq.tail) >= (u16)(req->unstarted - qp->sq.tail) ||
	       (index == req->next && req->psn == req->next_send_psn);
}

/*
 * When a process ends, Linux destroys its objects from the newest to the oldest. So if the region
 * is newer than a user's QP, the verdict waits until the process shows that it goes on.
 */
static void check_qp(struct mink_qp *qp, const struct mink_mkey *mkey)
{
	struct mink_request request MINK_UNINITIALIZED;
	struct mink_late_qp *late = &qp->late;

	for_each_wqe(qp, &request, qp->sq.tail, qp->sq.head) {
		if (!still_needs_buffers(qp, &request) ||
		    !mink_sgl_names(request.sgl, mkey->obj.id))
			continue;
		late->lost_key = mkey->obj.id << 8 | mink_get(mkey->ctx, MINK_MKC_VARIANT);
		late->lost_index = request.wqe.index;
		late->lost_opcode = request.wqe.opcode;
		late->lost_length = request.length;
		late->consumer = consumer_of(qp);
		late->suspected = true;
		if (mkey->registered <= late->created || mink_get(qp->ctx, MINK_QPC_FRE))
			mink_give_verdict(qp, true);
		else
			await_verdict(qp->obj.fn, 0);
		return;
	}
}

void mink_check_deregistration(struct mink_function *fn, const struct mink_mkey *mkey)
{
	u64 since = fn->runtime->budget.spent;
	struct mink_qp *qp;

	if (!fn->runtime->strict.on)
		return;
	mink_late_for_each(fn, qp)
		if (mink_qp_is_sending(qp) && qp->rq.access_ctx.pd == mkey->pd &&
		    !mink_budget_is_spent(&fn->runtime->budget, since))
			check_qp(qp, mkey);
	if (fn->rdma->late.verdict.deadline)
		await_verdict(fn, mink_get(mkey->ctx, MINK_MKC_LEN));
}

int mink_destroy_mkey(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_check_deregistration(fn, cmd->obj);
	/* This command has yet to be counted, and must not look like the next. */
	fn->rdma->late.commands++;
	mink_late_land_data(fn);
	return MINK_STATUS_OK;
}
