// SPDX-License-Identifier: GPL-2.0-or-later
/* The responder's receive side, which carries out the requests of a connected peer. */
#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"
#include "firmware-iface/ext.h"

#define NO_MEMORY "no memory for a response"

/* One request packet. Each function that works on it returns the AETH syndrome that is due. */
struct job {
	struct mink_function *fn;
	struct mink_qp *qp;
	const struct mink_packet *packet;
	struct mink_target target;
	bool reported; /* a CQE has reported the error, so no asynchronous event is due */
	u8 syndrome; /* of that CQE */
};

/* `why` says the same as `cause`, with its numbers. */
static u8 invalid_as(const struct job *job, const char *cause, const char *why)
{
	mink_packet_drop(job->fn, job->packet, cause);
	mink_because(job->fn->runtime, cause, "%s", why);
	return MINK_AETH_NAK_INVALID;
}

static u8 invalid(const struct job *job, const char *cause)
{
	return invalid_as(job, cause, cause);
}

static u8 not_allowed(const struct job *job, unsigned int qp_access)
{
	return invalid_as(job, "operation that the QP does not allow",
			  mink_phrase("its qp_access_flags lack IBV_ACCESS_REMOTE_%s",
				      qp_access == MINK_QPC_RWE ? "WRITE" :
				      qp_access == MINK_QPC_RRE ? "READ" :
								  "ATOMIC")
				  .text);
}

static struct mink_key_addr key_addr_of(const struct mink_packet *packet)
{
	return (struct mink_key_addr){ packet->rkey, packet->addr };
}

/* Applications poll the end of a WRITE to see it arrive, so its last word is a polled one. */
static bool store(const struct job *job, struct mink_key_addr at, const u8 *data, u32 len)
{
	return mink_mkey_write(job->fn, &job->target.access_ctx, MINK_REMOTE_WRITE, at, data, len,
			       job->packet->flags & MINK_IS_LAST);
}

static u8 not_ready(const struct job *job)
{
	return MINK_AETH_RNR | mink_get(job->qp->ctx, MINK_QPC_MIN_RNR_NAK);
}

/* Makes sure of the pages for the next `len` of the `rest` bytes that the request writes. */
static u8 page_in(const struct job *job, enum mink_access access, struct mink_key_addr at, u32 len,
		  u32 rest)
{
	switch (mink_page_in_remote(job->qp, &job->target, access, at, len, rest)) {
	case MINK_PAGES_AWAITED:
		return not_ready(job);
	case MINK_PAGES_FAILED:
		return MINK_AETH_NAK_ACCESS;
	default:
		return MINK_AETH_ACK;
	}
}

static u8 take_receive(struct job *job, struct mink_receive *wqe)
{
	if (mink_target_receive(job->fn, job->qp, &job->target, wqe))
		return MINK_AETH_ACK;
	mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_OUT_OF_BUFFER);
	mink_because(job->fn->runtime, "no receive WQE", "no receive is posted%s",
		     job->target.srq ? " to its SRQ" : "");
	return not_ready(job);
}

static u8 complete_receive(struct job *job, const void *payload)
{
	struct mink_cqe cqe = mink_receive_cqe(job->packet, job->qp->resp.received);

	cqe.flags_rqpn = __cpu_to_be32(mink_get(job->qp->ctx, MINK_QPC_REMOTE_QPN));
	job->reported = !mink_target_complete(job->fn, job->qp, &job->target, &cqe, payload);
	return job->reported ? MINK_AETH_NAK_OPERATION : MINK_AETH_ACK;
}

static u8 fail_receive(struct job *job, u8 syndrome, u8 nak)
{
	struct mink_cqe cqe = mink_receive_error(syndrome);

	mink_target_complete(job->fn, job->qp, &job->target, &cqe, NULL);
	job->reported = true;
	job->syndrome = syndrome;
	return nak;
}

static u8 too_long(const struct job *job)
{
	mink_because(job->fn->runtime, "message longer than the device allows", "it is over 1 GiB");
	return MINK_SYNDROME_LOCAL_LENGTH_ERR;
}

static u8 run_send(struct job *job)
{
	const struct mink_packet *packet = job->packet;
	struct mink_responder *resp = &job->qp->resp;
	struct mink_receive wqe MINK_UNINITIALIZED;
	enum mink_presence presence = MINK_PAGES_PRESENT;
	const void *in_cqe = NULL;
	u8 result, syndrome = 0;

	result = mink_xrq_of(job->target.srq) ? mink_tags_receive(job->qp, &job->target, packet) :
						0;
	if (result)
		return result;
	result = take_receive(job, &wqe);
	if (result != MINK_AETH_ACK)
		return result;
	if (packet->flags & MINK_IS_FIRST &&
	    mink_qp_scatters_to_cqe(job->qp, MINK_QPC_CS_RES, job->target.binding.cq,
				    &job->target.receive_ctx, wqe.sgl, packet->payload_len))
		in_cqe = packet->payload;
	else
		presence = mink_page_in_receive(job->qp, &job->target, &wqe, resp->received,
						packet->payload_len);
	if (presence == MINK_PAGES_AWAITED)
		return not_ready(job);

	if (presence == MINK_PAGES_FAILED)
		syndrome = MINK_SYNDROME_LOCAL_PROT_ERR;
	else if (packet->payload_len > BIT(MINK_LOG_MAX_MESSAGE) - resp->received)
		syndrome = too_long(job);
	else if (!in_cqe)
		syndrome = mink_sgl_scatter(job->fn, &job->target.receive_ctx, wqe.sgl,
					    resp->received, packet->payload, packet->payload_len);
	if (syndrome)
		return fail_receive(job, syndrome,
				    syndrome == MINK_SYNDROME_LOCAL_LENGTH_ERR ?
					    MINK_AETH_NAK_INVALID :
					    MINK_AETH_NAK_OPERATION);
	resp->received += packet->payload_len;

	if (packet->flags & MINK_HAS_IETH) {
		struct mink_mkey *mkey = mink_mkey_lookup(job->fn, &job->target.access_ctx,
							  packet->imm, MINK_REMOTE_INVALIDATE);

		if (!mkey)
			return fail_receive(job, MINK_SYNDROME_LOCAL_ACCESS_ERR,
					    MINK_AETH_NAK_ACCESS);
		mink_late_land_data(job->fn);
		mink_set(mkey->ctx, MINK_MKC_FREE, 1);
	}
	return packet->flags & MINK_IS_LAST ? complete_receive(job, in_cqe) : MINK_AETH_ACK;
}

/* A message of no bytes touches no memory, so its key does not matter. */
static u8 check_range(const struct job *job, unsigned int qp_access, enum mink_access access,
		      u32 len)
{
	if (!mink_get(job->qp->ctx, qp_access))
		return not_allowed(job, qp_access);
	if (len > BIT(MINK_LOG_MAX_MESSAGE))
		return invalid(job, "message longer than the device allows");
	if (len && !mink_mkey_allows(job->fn, &job->target.access_ctx, access,
				     key_addr_of(job->packet), len))
		return MINK_AETH_NAK_ACCESS;
	return MINK_AETH_ACK;
}

/*
 * A packet with an immediate is meant to consume a receive WQE, so on a reliable QP that WQE
 * reports the access error. With no such WQE, the caller raises an asynchronous event.
 */
static u8 fail_write(struct job *job)
{
	struct mink_receive wqe;

	if (job->packet->flags & MINK_HAS_IMM && mink_qp_is_reliable(job->qp) &&
	    mink_target_receive(job->fn, job->qp, &job->target, &wqe))
		return fail_receive(job, MINK_SYNDROME_LOCAL_ACCESS_ERR, MINK_AETH_NAK_ACCESS);
	return MINK_AETH_NAK_ACCESS;
}

/* `left` is what the WRITE still has to bring. An immediate's receive is taken only once it can land. */
static u8 write_payload(struct job *job, u32 left)
{
	const struct mink_packet *packet = job->packet;
	struct mink_key_addr at = job->qp->resp.target;
	struct mink_receive wqe MINK_UNINITIALIZED;
	u8 result = MINK_AETH_ACK;

	if (packet->flags & MINK_HAS_IMM || job->qp->paging.faults[MINK_PAGED_ARRIVAL].state)
		result = page_in(job, MINK_REMOTE_WRITE, at, packet->payload_len, left);
	if (result == MINK_AETH_ACK && packet->flags & MINK_HAS_IMM)
		result = take_receive(job, &wqe);
	if (result != MINK_AETH_ACK)
		return result;

	job->target.access_ctx.paged = mink_paging_covers(job->qp, MINK_PAGED_ARRIVAL);
	if (store(job, at, packet->payload, packet->payload_len))
		return MINK_AETH_ACK;
	result = page_in(job, MINK_REMOTE_WRITE, at, packet->payload_len, left);
	return result == MINK_AETH_ACK ? MINK_AETH_NAK_ACCESS : result;
}

static u8 run_write(struct job *job)
{
	const struct mink_packet *packet = job->packet;
	struct mink_responder *resp = &job->qp->resp;
	bool last = packet->flags & MINK_IS_LAST;
	u8 result = MINK_AETH_ACK;
	u32 left;

	if (packet->flags & MINK_IS_FIRST) {
		result = check_range(job, MINK_QPC_RWE, MINK_REMOTE_WRITE, packet->length);
		resp->target = key_addr_of(packet);
		resp->length = packet->length;
	}
	if (result != MINK_AETH_ACK)
		return result == MINK_AETH_NAK_ACCESS ? fail_write(job) : result;
	left = resp->length - resp->received;
	if (last ? packet->payload_len != left : packet->payload_len >= left)
		return invalid(job, "WRITE whose packets disagree with its length");
	result = write_payload(job, left);
	if (result != MINK_AETH_ACK)
		return result == MINK_AETH_NAK_ACCESS ? fail_write(job) : result;

	resp->target.addr += packet->payload_len;
	resp->received += packet->payload_len;
	if (last)
		mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_RX_WRITE_REQUESTS);
	return packet->flags & MINK_HAS_IMM ? complete_receive(job, NULL) : MINK_AETH_ACK;
}

static u8 check_word(const struct job *job, unsigned int qp_access, enum mink_access access)
{
	u8 result;

	if (job->packet->addr % MINK_ATOMIC_BYTES)
		return invalid_as(job, "unaligned atomic",
				  mink_phrase("its address 0x%" PRIx64 " is not a multiple of 8",
					      job->packet->addr)
					  .text);
	result = check_range(job, qp_access, access, MINK_ATOMIC_BYTES);
	if (result != MINK_AETH_ACK)
		return result;
	return page_in(job, access, key_addr_of(job->packet), MINK_ATOMIC_BYTES, MINK_ATOMIC_BYTES);
}

/* Converts between a word's value and its bytes in guest memory, read as big-endian. */
static u64 guest_order(const struct mink_function *fn, u64 value)
{
	return fn->settings.big_endian_host ? value : __builtin_bswap64(value);
}

static u8 run_atomic(struct job *job, u64 *original)
{
	const struct mink_packet *packet = job->packet;
	const struct mink_access_ctx *access_ctx = &job->target.access_ctx;
	struct mink_responder *resp = &job->qp->resp;
	u8 result = check_word(job, MINK_QPC_RAE, MINK_REMOTE_ATOMIC);
	struct mink_function *fn = job->fn;
	u8 word[MINK_ATOMIC_BYTES];
	bool add = packet->operation == MINK_FETCH_ADD;

	if (result != MINK_AETH_ACK)
		return result;
	if (!mink_mkey_read(fn, access_ctx, MINK_REMOTE_ATOMIC, key_addr_of(packet), word,
			    sizeof(word)))
		return MINK_AETH_NAK_ACCESS;
	*original = guest_order(fn, mink_load64(word));
	mink_store64(word, guest_order(fn, packet->swap_add + (add ? *original : 0)));
	if ((add || *original == packet->compare) &&
	    !mink_mkey_write(fn, access_ctx, MINK_REMOTE_ATOMIC, key_addr_of(packet), word,
			     sizeof(word), true))
		return MINK_AETH_NAK_ACCESS;

	resp->next_atomic = (resp->next_atomic + 1) % MINK_MAX_RD_ATOMIC;
	resp->atomics[resp->next_atomic].original = *original;
	resp->atomics[resp->next_atomic].psn = packet->psn;
	resp->atomics[resp->next_atomic].valid = true;
	mink_qp_count(fn, job->qp, MINK_Q_COUNTER_RX_ATOMIC_REQUESTS);
	return MINK_AETH_ACK;
}

static u8 run_atomic_write(const struct job *job)
{
	const struct mink_packet *packet = job->packet;
	u8 result;

	if (packet->length != MINK_ATOMIC_BYTES || packet->payload_len != MINK_ATOMIC_BYTES)
		return invalid(job, "ATOMIC WRITE of other than 8 bytes");
	result = check_word(job, MINK_QPC_RWE, MINK_REMOTE_WRITE);
	if (result != MINK_AETH_ACK)
		return result;
	return store(job, key_addr_of(packet), packet->payload, MINK_ATOMIC_BYTES) ?
		       MINK_AETH_ACK :
		       MINK_AETH_NAK_ACCESS;
}

/* Earlier WRITEs are already in memory, so a FLUSH only needs its access to be checked. */
static u8 run_flush(const struct job *job)
{
	const struct mink_packet *packet = job->packet;
	bool allowed;

	if (!mink_get(job->qp->ctx, MINK_QPC_RWE))
		return not_allowed(job, MINK_QPC_RWE);
	if (!packet->placement || packet->selectivity > MINK_EXT_FLUSH_REGION)
		return invalid(job, "FLUSH of an unknown kind");

	if (packet->selectivity == MINK_EXT_FLUSH_REGION)
		allowed = mink_mkey_lookup(job->fn, &job->target.access_ctx, packet->rkey,
					   MINK_REMOTE_FLUSH);
	else
		allowed = mink_mkey_allows(job->fn, &job->target.access_ctx, MINK_REMOTE_FLUSH,
					   key_addr_of(packet), packet->length);
	if (allowed && packet->placement == MINK_EXT_FLUSH_GLOBAL)
		return MINK_AETH_ACK;
	if (allowed)
		mink_because(job->fn->runtime, "FLUSH to persistence", "no memory is persistent");
	return MINK_AETH_NAK_ACCESS;
}

static struct mink_response response_to(const struct mink_qp *qp, const struct mink_packet *packet)
{
	return (struct mink_response){
		.value = packet->addr,
		.rkey = packet->rkey,
		.length = packet->operation == MINK_READ_REQUEST ? packet->length : 0,
		.psn = packet->psn,
		.msn = qp->resp.msn,
		.srqn = packet->srqn,
		.atomic = packet->flags & MINK_HAS_ATOMICETH,
	};
}

static u8 run_rd_atomic(struct job *job)
{
	struct mink_response response = response_to(job->qp, job->packet);
	u8 result;

	if (!mink_response_has_resource(job->qp))
		return invalid_as(
			job, "more READs and atomics than the QP allows",
			mink_phrase(
				"the sender has more READs and atomics outstanding than this QP's max_dest_rd_atomic of %u",
				BIT(mink_get(job->qp->ctx, MINK_QPC_LOG_RRA_MAX)))
				.text);
	if (!mink_response_reserve(job->qp, &response)) {
		mink_because(job->fn->runtime, NO_MEMORY, "the host is out of memory");
		return not_ready(job);
	}

	if (response.atomic) {
		result = run_atomic(job, &response.value);
	} else if (job->packet->operation == MINK_ATOMIC_WRITE) {
		result = run_atomic_write(job);
	} else if (job->packet->operation == MINK_FLUSH) {
		result = run_flush(job);
	} else {
		result = check_range(job, MINK_QPC_RRE, MINK_REMOTE_READ, response.length);
		mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_RX_READ_REQUESTS);
	}
	if (result != MINK_AETH_ACK)
		return result;

	response.msn = mink_psn_add(response.msn, 1);
	mink_response_queue(job->fn, job->qp, &response);
	return MINK_AETH_ACK;
}

/* Returns what is wrong with the packet's opcode or length at this point, or NULL. */
static const char *check_shape(const struct mink_qp *qp, const struct mink_packet *packet)
{
	u32 message = packet->flags & (MINK_IS_SEND | MINK_IS_WRITE);
	u32 len = packet->payload_len;

	if (!packet->flags)
		return "unknown opcode";
	if (qp->resp.message != (packet->flags & MINK_IS_FIRST ? 0 : message) ||
	    (qp->resp.message && packet->srqn != qp->resp.srqn))
		return "opcode out of sequence";
	if (!(packet->flags & MINK_HAS_PAYLOAD))
		return len ? "payload where there is none" : NULL;
	if (packet->flags & MINK_IS_LAST ? len > mink_qp_mtu(qp) : len != mink_qp_mtu(qp))
		return "payload that does not fit the path MTU";
	if (!len && !(packet->flags & MINK_IS_FIRST))
		return "empty packet at the end of a message";
	return NULL;
}

static u8 execute(struct job *job)
{
	const struct mink_packet *packet = job->packet;
	struct mink_responder *resp = &job->qp->resp;
	const char *error = check_shape(job->qp, packet);
	u32 psns = 1;
	u8 result;

	if (error)
		return invalid_as(job, error,
				  mink_phrase("%s: opcode 0x%x, %u bytes, and a path MTU of %u",
					      error, packet->operation, packet->payload_len,
					      mink_qp_mtu(job->qp))
					  .text);
	if (!mink_target_find(job->fn, job->qp, packet->srqn, &job->target))
		return invalid(job, "no such SRQ in the QP's XRC domain");
	if (packet->flags & MINK_IS_FIRST) {
		resp->srqn = packet->srqn;
		resp->received = 0;
	}

	if (job->fn->runtime->strict.on)
		mink_late_arrival(job->qp, packet);
	if (packet->flags & MINK_IS_SEND)
		result = run_send(job);
	else if (packet->flags & MINK_IS_WRITE)
		result = run_write(job);
	else
		result = run_rd_atomic(job);
	if (result != MINK_AETH_ACK)
		return result;

	if (packet->operation == MINK_READ_REQUEST)
		psns = mink_packet_count(packet->length, mink_qp_mtu(job->qp));
	resp->psn = mink_psn_add(packet->psn, psns);
	resp->rd_atomic_psns = packet->flags & MINK_IS_RD_ATOMIC ? resp->rd_atomic_psns + psns : 0;
	resp->message = packet->flags & (MINK_IS_SEND | MINK_IS_WRITE);
	if (packet->flags & MINK_IS_LAST) {
		resp->message = 0;
		resp->msn = mink_psn_add(resp->msn, 1);
	}
	return MINK_AETH_ACK;
}

static bool recall_atomic(const struct mink_responder *resp, struct mink_response *response)
{
	for (size_t age = 0; age < MINK_MAX_RD_ATOMIC; age++) {
		size_t i = (resp->next_atomic - age) % MINK_MAX_RD_ATOMIC;

		if (resp->atomics[i].valid && resp->atomics[i].psn == response->psn) {
			response->value = resp->atomics[i].original;
			return true;
		}
	}
	return false;
}

static void explain_psn(const struct mink_qp *qp, const struct mink_packet *packet,
			const char *cause, const char *verb)
{
	mink_because(qp->obj.fn->runtime, cause, "it had PSN 0x%x, and the QP expected PSN 0x%x%s",
		     packet->psn, qp->resp.psn,
		     qp->resp.psn == mink_get(qp->ctx, MINK_QPC_NEXT_RCV_PSN) ? ", its rq_psn" :
										"");
	mink_explain_packet(qp, MINK_REPORT_SETBACK, packet, verb, "");
}

/* Responds to a duplicate request, without changing memory a second time. */
static void receive_duplicate(struct mink_function *fn, struct mink_qp *qp,
			      const struct mink_packet *packet)
{
	struct mink_responder *resp = &qp->resp;
	struct mink_response response = response_to(qp, packet);

	mink_qp_count(fn, qp, MINK_Q_COUNTER_DUPLICATE_REQUEST);
	explain_psn(qp, packet, "duplicate packet", "saw a duplicate in");
	/* The requester has lost patience. */
	if (mink_hold_stops_responses(&qp->late.arrivals))
		mink_hold_end(&qp->late.arrivals);
	if (!(packet->flags & MINK_IS_RD_ATOMIC)) {
		/*
		 * Acknowledge the last SEND or WRITE packet, and not the last PSN. Soft-RoCE
		 * would take an ACK with the PSN of an rd_atomic request for that request's
		 * response.
		 */
		if (packet->ack_request && !resp->ack)
			mink_response_ack(fn, qp, MINK_AETH_ACK,
					  mink_psn_add(resp->psn, -1 - resp->rd_atomic_psns));
		return;
	}

	response.duplicate = true;
	if (!mink_response_reserve(qp, &response))
		mink_packet_drop(fn, packet, NO_MEMORY);
	else if (mink_packet_count(response.length, mink_qp_mtu(qp)) >
			 (u32)mink_psn_diff(resp->psn, response.psn) ||
		 (response.length && !mink_get(qp->ctx, MINK_QPC_RRE)) ||
		 (response.atomic && !recall_atomic(resp, &response)))
		mink_packet_drop(fn, packet,
				 "duplicate of a request that was never made, or is long gone");
	else
		mink_response_queue(fn, qp, &response);
}

static void explain_refusal(const struct job *job, enum mink_report_kind kind, const char *verb,
			    const char *event)
{
	struct mink_phrase outcome = {};

	job->fn->runtime->log.draft.syndrome = job->syndrome;
	if (job->syndrome)
		outcome = mink_phrase(", and its receive (WQE %u) failed with %s",
				      job->qp->resp.receive,
				      mink_describe_status(job->syndrome).text);
	else if (event && !job->reported && !job->qp->dc.dct)
		outcome = mink_phrase(", and raised IBV_EVENT_QP_%s_ERR", event);
	mink_explain_packet(job->qp, kind, job->packet, verb, outcome.text);
}

static void fail(struct job *job, u8 nak)
{
	explain_refusal(job, MINK_REPORT_REFUSAL, "refused",
			nak == MINK_AETH_NAK_ACCESS ? "ACCESS" : "REQ");
	if (nak == MINK_AETH_NAK_ACCESS)
		mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_RESP_REMOTE_ACCESS_ERRORS);
	if (job->reported)
		mink_qp_fail(job->fn, job->qp);
	else
		mink_qp_fail_with_event(job->fn, job->qp,
					nak == MINK_AETH_NAK_ACCESS ?
						MINK_EVENT_WQ_ACCESS_ERROR :
						MINK_EVENT_WQ_INVAL_REQ_ERROR);
}

static void receive_reliable(struct job *job)
{
	const struct mink_packet *packet = job->packet;
	struct mink_responder *resp = &job->qp->resp;
	s32 ahead = mink_psn_diff(packet->psn, resp->psn);
	u8 result;

	if (ahead < 0) {
		receive_duplicate(job->fn, job->qp, packet);
		return;
	}
	if (ahead > 0) {
		mink_packet_drop(job->fn, job->packet, "packet ahead of the expected PSN");
		if (resp->nak_sent)
			return;
		explain_psn(job->qp, packet, "packet ahead of the expected PSN", "dropped");
		mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_OUT_OF_SEQUENCE);
		resp->nak_sent = true;
		mink_response_ack(job->fn, job->qp, MINK_AETH_NAK_SEQUENCE, resp->psn);
		return;
	}

	result = execute(job);
	resp->nak_sent = result != MINK_AETH_ACK;
	if (result == MINK_AETH_ACK && packet->flags & MINK_IS_RD_ATOMIC)
		resp->ack = 0; /* the response acknowledges all earlier packets too */
	else if (result != MINK_AETH_ACK || packet->ack_request || resp->ack)
		mink_response_ack(job->fn, job->qp, result, packet->psn);
	if (result > MINK_AETH_NAK_SEQUENCE)
		fail(job, result);
	else if (result != MINK_AETH_ACK)
		explain_refusal(job, MINK_REPORT_SETBACK, "could not take", NULL);
}

/* On UC, an error drops the rest of the message, and its receive WQE is kept for the next one. */
static void receive_unreliable(struct job *job)
{
	const struct mink_packet *packet = job->packet;
	struct mink_responder *resp = &job->qp->resp;

	if (packet->psn != resp->psn)
		mink_qp_count(job->fn, job->qp, MINK_Q_COUNTER_OUT_OF_SEQUENCE);
	if (packet->psn != resp->psn || packet->flags & MINK_IS_FIRST)
		resp->message = 0;
	resp->psn = mink_psn_add(packet->psn, 1);

	if (execute(job) != MINK_AETH_ACK) {
		explain_refusal(job, MINK_REPORT_DROP, "dropped", NULL);
		resp->message = 0;
	}
	if (job->reported)
		mink_qp_fail(job->fn, job->qp);
}

void mink_responder_receive(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_packet *packet)
{
	struct job job = { .fn = fn, .qp = qp, .packet = packet };

	if (qp->state == MINK_QP_STATE_RTR && !qp->resp.established) {
		qp->resp.established = true;
		mink_qp_event(fn, qp, MINK_EVENT_COMM_EST);
	}
	if (mink_qp_is_reliable(qp))
		receive_reliable(&job);
	else
		receive_unreliable(&job);
}
