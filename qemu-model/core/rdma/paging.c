// SPDX-License-Identifier: GPL-2.0-or-later
/* Raising page faults, and taking the driver's answers. */
#include <inttypes.h>

#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/queue/queues.h"
#include "core/rdma/qp.h"
#include "firmware-iface/paging.h"

/* A token is a serial number above the QP's number, and then a bit that is set for a DCR. */
#define SERIAL_SHIFT MINK_LOG_MAX_QP
#define SERIALS 32
#define OF_DCR BIT(23)
#define NO_SUBJECT UINT64_MAX

/* An access that has found a page absent. */
struct miss {
	enum mink_page_fault_type type;
	struct mink_key_addr at;
	u32 packet_length;
	u32 rest; /* of a peer's request */
	/* Of a WQE. */
	u32 queue;
	u16 index;
	u32 offset;
};

static const struct {
	enum mink_paged_access access;
	const char *name;
} types[8] = {
	[MINK_PAGE_FAULT_SRQ] = { MINK_PAGED_ARRIVAL, "receive" },
	[MINK_PAGE_FAULT_SEND] = { MINK_PAGED_SEND, "send" },
	[MINK_PAGE_FAULT_RECEIVE] = { MINK_PAGED_ARRIVAL, "receive" },
	[MINK_PAGE_FAULT_RESULT] = { MINK_PAGED_RESULT, "result" },
	[MINK_PAGE_FAULT_REMOTE_READ] = { MINK_PAGED_READ, "remote read" },
	[MINK_PAGE_FAULT_REMOTE_WRITE] = { MINK_PAGED_ARRIVAL, "remote write" },
};

/*
 * As on a card, UC has no paging. The driver finds a request's pages in its WQE, which it cannot
 * read from the device's own ring.
 */
bool mink_paging_covers(const struct mink_qp *qp, enum mink_paged_access what)
{
	return qp->obj.fn->queues->listeners[MINK_EVENT_PAGE_FAULT] && qp->transport != MINK_UC &&
	       !(what <= MINK_PAGED_RESULT && qp->sq.own_ring);
}

static u64 subject_of(const struct miss *miss)
{
	return miss->type >= MINK_PAGE_FAULT_REMOTE_READ ? miss->at.addr :
							   (u64)miss->index << 32 | miss->offset;
}

static void raise_event(struct mink_qp *qp, struct mink_page_fault *fault, const struct miss *miss)
{
	struct mink_eqe eqe = { .type = MINK_EVENT_PAGE_FAULT };
	struct mink_runtime *runtime = qp->obj.fn->runtime;
	u32 token;

	fault->state = MINK_PAGE_FAULT_RAISED;
	fault->serial = (fault->serial + 1) % SERIALS;
	token = (qp->dc.dct ? OF_DCR : 0) | fault->serial << SERIAL_SHIFT | qp->obj.id;
	if (miss->type >= MINK_PAGE_FAULT_REMOTE_READ) {
		eqe.sub_type = MINK_PAGE_FAULT_OF_RDMA;
		eqe.rdma_fault.rkey = __cpu_to_be32(miss->at.key);
		eqe.rdma_fault.packet_length = __cpu_to_be16(miss->packet_length);
		eqe.rdma_fault.length = __cpu_to_be32(miss->rest);
		eqe.rdma_fault.addr = __cpu_to_be64(miss->at.addr);
		eqe.rdma_fault.type_token = __cpu_to_be32(miss->type << 24 | token);
	} else {
		eqe.sub_type = MINK_PAGE_FAULT_OF_WQE;
		eqe.wqe_fault.bytes_done = __cpu_to_be32(miss->offset);
		eqe.wqe_fault.index = __cpu_to_be16(miss->index);
		eqe.wqe_fault.packet_length = __cpu_to_be16(miss->packet_length);
		eqe.wqe_fault.token = __cpu_to_be32(token);
		eqe.wqe_fault.type_queue = __cpu_to_be32(miss->type << 24 | miss->queue);
	}
	runtime->stats.page_faults++;
	mink_trace(qp->obj.fn, page_fault, mink_qp_number(qp), types[miss->type].name, miss->at.key,
		   miss->at.addr);
	mink_event(qp->obj.fn, &eqe);
}

static void begin_fault(struct mink_qp *qp, struct mink_page_fault *fault, const struct miss *miss)
{
	struct mink_function *fn = qp->obj.fn;
	const struct mink_rule *rule =
		mink_fault_at_qp(fn->faults, MINK_AT_PAGE_FAULT, mink_qp_for_faults(qp));

	fault->subject = subject_of(miss);
	fault->at = miss->at;
	if (!rule) {
		raise_event(qp, fault, miss);
	} else if (rule->fault == MINK_KEY_FAIL_PAGE_FAULT) {
		fault->state = MINK_PAGE_FAULT_INJECTED;
	} else {
		fault->state = MINK_PAGE_FAULT_DELAYED;
		mink_timer_start(fn->runtime, &qp->paging.delay,
				 rule->values[MINK_KEY_DELAY_PAGE_FAULT]);
	}
}

void mink_paging_explain(const struct mink_qp *qp, enum mink_paged_access what)
{
	const struct mink_page_fault *fault = &qp->paging.faults[what];
	const char *cause = "page fault", *outcome = "the driver has yet to bring it in";
	struct mink_report *draft;

	if (fault->state == MINK_PAGE_FAULT_FAILED) {
		cause = "page fault failed";
		outcome = "the driver could not bring it in: "
			  "the process has not mapped all of the buffer, or may not write to it";
	} else if (fault->state != MINK_PAGE_FAULT_RAISED) {
		cause = "injected fault";
		outcome = fault->state == MINK_PAGE_FAULT_INJECTED ?
				  "a fault rule failed the page fault" :
				  "a fault rule delays the page fault";
	}
	draft = mink_because(qp->obj.fn->runtime, cause,
			     "key 0x%x lacks a page for the data at 0x%" PRIx64 ", and %s",
			     fault->at.key, fault->at.addr, outcome);
	draft->key = fault->at.key;
	draft->addr = fault->at.addr;
}

static enum mink_presence handle(struct mink_qp *qp, const struct miss *miss, bool absent)
{
	enum mink_paged_access what = types[miss->type].access;
	struct mink_page_fault *fault = &qp->paging.faults[what];

	if (!absent) {
		/* The page has come by another way, so the fault's outcome no longer matters. */
		if (fault->subject == subject_of(miss))
			fault->subject = NO_SUBJECT;
		return MINK_PAGES_PRESENT;
	}
	/* However often retries meet absent pages, only one fault is outstanding. */
	if (!mink_paging_waits(&qp->paging, what) &&
	    (!fault->state || fault->subject != subject_of(miss)))
		begin_fault(qp, fault, miss);
	else if (fault->state == MINK_PAGE_FAULT_DUE)
		raise_event(qp, fault, miss);

	mink_paging_explain(qp, what);
	if (fault->state < MINK_PAGE_FAULT_FAILED)
		return MINK_PAGES_AWAITED;
	/* A request fails only once it is the oldest, so it may come here again. */
	if (what != MINK_PAGED_SEND || qp->req.next == qp->sq.tail)
		fault->state = MINK_PAGE_FAULT_NONE;
	return MINK_PAGES_FAILED;
}

enum mink_presence mink_page_in_request(struct mink_qp *qp, const struct mink_request *request,
					u32 offset, u32 len)
{
	struct miss miss;

	if (!mink_paging_covers(qp, MINK_PAGED_SEND))
		return MINK_PAGES_PRESENT;
	miss = (struct miss){ request->rd_atomic ? MINK_PAGE_FAULT_RESULT : MINK_PAGE_FAULT_SEND,
			      .packet_length = len, .queue = qp->obj.id,
			      .index = request->wqe.index, .offset = offset };
	return handle(qp, &miss,
		      mink_sgl_lacks_page(qp->obj.fn, &qp->rq.access_ctx, request->sgl,
					  request->rd_atomic ? MINK_LOCAL_WRITE : MINK_LOCAL_READ,
					  offset, len, &miss.at));
}

enum mink_presence mink_page_in_receive(struct mink_qp *qp, const struct mink_target *target,
					const struct mink_receive *wqe, u32 offset, u32 len)
{
	struct miss miss;

	if (!mink_paging_covers(qp, MINK_PAGED_ARRIVAL))
		return MINK_PAGES_PRESENT;
	miss = (struct miss){ target->srq ? MINK_PAGE_FAULT_SRQ : MINK_PAGE_FAULT_RECEIVE,
			      .packet_length = len,
			      .queue = target->srq ? target->srq->obj.id : qp->obj.id,
			      .index = wqe->index, .offset = offset };
	return handle(qp, &miss,
		      mink_sgl_lacks_page(qp->obj.fn, &target->receive_ctx, wqe->sgl,
					  MINK_LOCAL_WRITE, offset, len, &miss.at));
}

enum mink_presence mink_page_in_remote(struct mink_qp *qp, const struct mink_target *target,
				       enum mink_access access, struct mink_key_addr at, u32 len,
				       u32 rest)
{
	struct miss miss;

	if (!mink_paging_covers(qp, MINK_PAGED_ARRIVAL))
		return MINK_PAGES_PRESENT;
	miss = (struct miss){ access == MINK_REMOTE_READ ? MINK_PAGE_FAULT_REMOTE_READ :
							   MINK_PAGE_FAULT_REMOTE_WRITE,
			      at, len, rest };
	return handle(qp, &miss,
		      mink_mkey_lacks_page(qp->obj.fn, &target->access_ctx, access, at, len));
}

void mink_paging_end_delay(struct mink_timer *timer)
{
	struct mink_qp *qp = container_of(timer, struct mink_qp, paging.delay);

	for (int what = 0; what < MINK_PAGED_ACCESSES; what++)
		if (qp->paging.faults[what].state == MINK_PAGE_FAULT_DELAYED)
			qp->paging.faults[what].state = MINK_PAGE_FAULT_DUE;
	mink_qp_wake(qp);
}

/* The QP may have gone on, or gone, while the driver was at work. That is no error. */
int mink_resume_page_fault(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *info = mink_at(cmd->in, MINK_PAGE_FAULT_RESUME_IN_INFO);
	u32 token = mink_get(info, MINK_RESUME_TOKEN);
	struct mink_qp *qp = mink_find(fn, token & OF_DCR ? MINK_OBJ_DCR : MINK_OBJ_QP,
				       token % BIT(SERIAL_SHIFT));
	u8 type = mink_get(info, MINK_RESUME_TYPE);
	struct mink_page_fault *fault;

	if (!types[type].name)
		return mink_bad_param(cmd, MINK_CAUSE_PAGE_FAULT_TYPE);
	fault = qp ? &qp->paging.faults[types[type].access] : NULL;
	if (fault && fault->state == MINK_PAGE_FAULT_RAISED &&
	    fault->serial == (token >> SERIAL_SHIFT) % SERIALS) {
		fault->state = mink_get(info, MINK_RESUME_ERROR) ? MINK_PAGE_FAULT_FAILED :
								   MINK_PAGE_FAULT_NONE;
		mink_qp_wake(qp);
	}
	return MINK_STATUS_OK;
}

void mink_paging_reset(struct mink_qp *qp)
{
	mink_timer_remove(qp->obj.fn->runtime, &qp->paging.delay);
	for (int what = 0; what < MINK_PAGED_ACCESSES; what++)
		qp->paging.faults[what].state = MINK_PAGE_FAULT_NONE;
}

static const struct mink_saved_field mink_page_fault_fields[] = {
	MINK_SAVE_INT(mink_page_fault, subject),
	MINK_SAVE_STRUCT(mink_page_fault, at, mink_key_addr),
	MINK_SAVE_INT(mink_page_fault, state, .max = MINK_PAGE_FAULT_INJECTED),
	MINK_SAVE_INT(mink_page_fault, serial, .max = SERIALS - 1),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_paging_fields[] = {
	MINK_SAVE_STRUCTS(mink_paging, faults, mink_page_fault),
	MINK_SAVE_TIMER(mink_paging, delay),
	MINK_POST_LOAD(NULL),
};
