// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports about QPs, in the words and numbers that an application knows. */
#include "core/rdma/qp.h"
#include "core/wire/loss.h"

struct mink_phrase mink_describe_peer(const struct mink_qp *qp)
{
	return mink_phrase("QP 0x%x at %s", (u32)mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
			   mink_describe_gid(qp->av.dgid).text);
}

static const char *describe_packet(const struct mink_packet *packet)
{
	if (packet->flags & MINK_IS_SEND)
		return "a SEND";
	if (packet->flags & MINK_IS_WRITE)
		return "a WRITE";
	if (packet->flags & MINK_HAS_ATOMICETH)
		return "an atomic";
	return packet->operation == MINK_READ_REQUEST ? "a READ" : "a request";
}

static struct mink_phrase describe_request(const struct mink_request *request)
{
	const char *name = request->info->name;

	if (request->wqe.opcode == MINK_WQE_OP_UMR)
		return mink_phrase("%s of key 0x%x",
				   mink_umr_frees(&request->wqe) ? "invalidation" : "registration",
				   __be32_to_cpu(request->wqe.ctrl.imm));
	if (request->info->local)
		return mink_phrase("%s", name);
	if (!request->info->remote_address)
		return mink_phrase("%s of %u bytes", name, request->length);
	return mink_phrase("%s of %u bytes at 0x%" PRIx64 " with rkey 0x%x", name, request->length,
			   (u64)__be64_to_cpu(request->raddr->addr),
			   __be32_to_cpu(request->raddr->rkey));
}

struct mink_report *mink_draft_about(const struct mink_qp *qp)
{
	struct mink_report *draft = &qp->obj.fn->runtime->log.draft;

	draft->qpn = mink_qp_number(qp);
	if (qp->transport != MINK_UD) {
		draft->peer_qpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN);
		memcpy(draft->peer, qp->av.dmac, sizeof(draft->peer));
	}
	return draft;
}

/* Fills in the draft's numbers, and returns how its text starts. */
static struct mink_phrase draft_request(const struct mink_qp *qp, u16 index)
{
	struct mink_report *draft = mink_draft_about(qp);
	struct mink_request request;

	draft->wqe = index;
	if ((u16)(index - qp->sq.tail) >= (u16)(qp->sq.head - qp->sq.tail) ||
	    !mink_request_peek(qp, index, &request))
		return mink_phrase("QP 0x%x: WQE %u", mink_qp_number(qp), index);

	draft->length = request.length;
	if (!draft->key && request.info->remote_address) {
		draft->key = __be32_to_cpu(request.raddr->rkey);
		draft->addr = __be64_to_cpu(request.raddr->addr);
	}
	return mink_phrase("QP 0x%x: its %s (WQE %u)", mink_qp_number(qp),
			   describe_request(&request).text, index);
}

void mink_explain_request(const struct mink_qp *qp, enum mink_report_kind kind, u16 index,
			  const char *outcome)
{
	mink_report(qp->obj.fn, kind, "%s %s", draft_request(qp, index).text, outcome);
}

void mink_explain_send_error(const struct mink_qp *qp, u8 syndrome)
{
	struct mink_report *draft = mink_draft_about(qp);

	draft->syndrome = syndrome;
	draft->psn = qp->req.unacked;
	mink_explain_request(
		qp, MINK_REPORT_COMPLETION, qp->sq.tail,
		mink_phrase("failed with %s", mink_describe_status(syndrome).text).text);
}

void mink_explain_flush(const struct mink_qp *qp)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;

	mink_because(runtime, "QP in error", "%s",
		     qp->stopped ? "the program, or a disconnect, had moved it to the error state" :
				   "it had failed");
	mink_draft_about(qp)->syndrome = MINK_SYNDROME_WR_FLUSH_ERR;
	mink_report(qp->obj.fn, MINK_REPORT_FLUSH, "QP 0x%x completed its work with %s",
		    mink_qp_number(qp), mink_describe_status(MINK_SYNDROME_WR_FLUSH_ERR).text);
}

void mink_explain_packet(const struct mink_qp *qp, enum mink_report_kind kind,
			 const struct mink_packet *packet, const char *verb, const char *outcome)
{
	mink_draft_about(qp)->psn = packet->psn;
	mink_report(qp->obj.fn, kind, "QP 0x%x %s %s from %s%s", mink_qp_number(qp), verb,
		    describe_packet(packet), mink_describe_peer(qp).text, outcome);
}

/* Begins a draft and returns true if the QP's oldest request is getting nowhere. */
static bool is_stuck(const struct mink_qp *qp)
{
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	const struct mink_requester *req = &qp->req;

	if (!mink_qp_is_sending(qp) || qp->sq.tail == qp->sq.head)
		return false;
	if (mink_paging_waits(&qp->paging, MINK_PAGED_RESULT))
		mink_paging_explain(qp, MINK_PAGED_RESULT);
	else if (mink_paging_waits(&qp->paging, MINK_PAGED_SEND) && req->next == qp->sq.tail)
		mink_paging_explain(qp, MINK_PAGED_SEND);
	else if (req->rnr_naked)
		mink_because(
			runtime, "receiver not ready",
			"%s keeps answering with an RNR NAK (receiver not ready), and rnr_retry is %u",
			mink_describe_peer(qp).text, (u32)mink_get(qp->ctx, MINK_QPC_RNR_RETRY));
	else if (req->retries || req->paused_timeouts)
		mink_because(runtime, "no answer", "%s has not taken it in %u retries",
			     mink_describe_peer(qp).text, req->retries + req->paused_timeouts);
	else if (!mink_qp_ack_timeout(qp) && req->unacked != req->next_send_psn)
		mink_because(runtime, "no answer",
			     "%s has not answered, and a timeout of 0 waits for ever",
			     mink_describe_peer(qp).text);
	else
		return false;
	return true;
}

void mink_explain_stuck(struct mink_function *fn, mink_report_visitor *visit, void *context)
{
	struct mink_report *draft = &fn->runtime->log.draft;
	const struct mink_qp *qp;
	int count = 0;

	mink_table_for_each(fn->objects.table[MINK_OBJ_QP], qp) {
		if (qp->obj.type != MINK_OBJ_QP || !is_stuck(qp))
			continue;
		snprintf(draft->what, sizeof(draft->what), "%s is still waiting",
			 draft_request(qp, qp->sq.tail).text);
		draft->kind = MINK_REPORT_STUCK;
		draft->function = fn->number;
		memcpy(draft->mac, fn->mac, sizeof(draft->mac));
		draft->count = 1;
		draft->psn = qp->req.unacked;
		draft->first = draft->last = fn->runtime->now;
		visit(context, draft);
		if (++count == MINK_REPORTS_KEPT)
			return;
	}
}
