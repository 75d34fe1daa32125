// SPDX-License-Identifier: GPL-2.0-or-later
/* Completion queues: entries, arming, moderation and resizing. */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/queue/cq.h"
#include "core/queue/eq.h"
#include "firmware-iface/cq_ring.h"
#include "firmware-iface/qp.h"

#define STATUS_OVERFLOW 0x9
#define NO_SEQUENCE 0xff
#define SMALL_PAYLOAD 32

static u8 log_size(const u8 *cqc)
{
	return mink_get(cqc, MINK_CQC_LOG_CQ_SIZE);
}

static u8 log_stride(const u8 *cqc)
{
	return mink_get(cqc, MINK_CQC_CQE_SZ) == MINK_CQE_STRIDE_64 ? 6 : 7;
}

static u64 ring_bytes(const u8 *cqc)
{
	return 1ULL << (log_size(cqc) + log_stride(cqc));
}

/* How far the producer is ahead of `counter`. */
static u32 since(const struct mink_cq *cq, u32 counter)
{
	return (cq->producer - counter) & MINK_COUNTER_MASK;
}

u32 mink_cq_read_pending(struct mink_function *fn, struct mink_cq *cq)
{
	__be32 consumer;

	if (mink_dma_read(fn, cq->dbr, &consumer, sizeof(consumer)))
		cq->consumer = __be32_to_cpu(consumer);
	/* DPDK counts the CQEs of a send queue in 16 bits. */
	if (log_size(cq->ctx) < 16)
		cq->consumer = (cq->producer - (u16)since(cq, cq->consumer)) & MINK_COUNTER_MASK;
	return since(cq, cq->consumer);
}

static void fire(struct mink_function *fn, struct mink_cq *cq)
{
	mink_timer_stop(&cq->timer);
	cq->wait = MINK_CQ_UNARMED;
	cq->moderated = 0;
	cq->notified = cq->producer;
	cq->fired_sequence = cq->arm_sequence;
	mink_eq_post(fn, cq->eq,
		     &(struct mink_eqe){ .type = MINK_EVENT_COMP,
					 .queue.number = __cpu_to_be32(cq->obj.id) });
}

static void mink_cq_period_over(struct mink_timer *timer)
{
	struct mink_cq *cq = container_of(timer, struct mink_cq, timer);

	fire(cq->obj.fn, cq);
}

/* A host's timer takes longer than this to go off, and holds the guest up for as long again. */
#define SHORTEST_PERIOD (8 * MINK_USEC)

static void notify(struct mink_function *fn, struct mink_cq *cq, u32 entries)
{
	u64 period = mink_get(cq->ctx, MINK_CQC_CQ_PERIOD) * MINK_USEC;

	cq->moderated += entries;
	if (period <= SHORTEST_PERIOD || cq->moderated >= mink_get(cq->ctx, MINK_CQC_CQ_MAX_COUNT))
		fire(fn, cq);
	else if (!cq->timer.deadline)
		mink_timer_start(fn->runtime, &cq->timer, period);
}

void mink_cq_arm(struct mink_function *fn, struct mink_cq *cq, u32 arm_word)
{
	bool any = !(arm_word & MINK_CQ_ARM_SOLICITED);
	u32 unseen = since(cq, arm_word);

	/*
	 * If the sequence number is the one that the last event was raised for, software has yet
	 * to see that event. It covers the entries before it, so they must not raise another.
	 * Verbs promises no second event for them in any case, so strict mode raises none.
	 */
	cq->arm_sequence = arm_word >> 28 & 3;
	if (cq->arm_sequence == cq->fired_sequence || fn->runtime->strict.on)
		unseen = mink_min(unseen, since(cq, cq->notified));

	if (any || cq->wait == MINK_CQ_UNARMED)
		cq->wait = any ? MINK_CQ_WAITS_FOR_ANY : MINK_CQ_WAITS_FOR_SOLICITED;
	if (any ? unseen : cq->producer - cq->solicited < unseen) {
		cq->moderated = 0;
		notify(fn, cq, unseen);
	}
}

/* Gives the reason to the queue that has lost a completion, and returns false. */
static bool has_failed(struct mink_function *fn, const struct mink_cq *cq)
{
	mink_because(fn->runtime, "CQ in error", "its CQ 0x%x has overrun or failed", cq->obj.id);
	return false;
}

static bool fail(struct mink_function *fn, struct mink_cq *cq, enum mink_cq_error syndrome)
{
	fn->runtime->log.draft.object = cq->obj.id;
	mink_report(fn, MINK_REPORT_EVENT, "CQ 0x%x %s, and raised IBV_EVENT_CQ_ERR", cq->obj.id,
		    syndrome == MINK_CQ_ERROR_OVERRUN ? "overran" : "failed");
	cq->in_error = true;
	mink_event(fn, &(struct mink_eqe){ .type = MINK_EVENT_CQ_ERROR,
					   .cq_error.cqn = __cpu_to_be32(cq->obj.id),
					   .cq_error.syndrome = syndrome });
	return has_failed(fn, cq);
}

/* libmlx5 looks for a requester's payload in the wrong place of a 128-byte entry, so it gets none. */
u32 mink_cq_payload_room(const struct mink_cq *cq, u8 mode)
{
	if (!mink_get(cq->ctx, MINK_CQC_CQE_SZ))
		return SMALL_PAYLOAD;
	if (mode == MINK_CS_RES_64)
		return sizeof(struct mink_cqe);
	return mode == MINK_CS_RES_32 ? SMALL_PAYLOAD : 0;
}

/* A small payload replaces the start of the CQE. A larger one goes in the entry's first half. */
static bool write_entry(struct mink_function *fn, struct mink_cq *cq, struct mink_cqe *cqe,
			const void *payload)
{
	struct mink_ring_shape shape = { log_size(cq->ctx), log_stride(cq->ctx), 0 };
	u64 start = mink_get(cq->ctx, MINK_CQC_CC) ? 0 : mink_ring_offset(shape, cq->producer);
	u64 end = start + BIT(shape.log_stride);
	u32 len = __be32_to_cpu(cqe->byte_count);

	if (mink_get(cq->ctx, MINK_CQC_CQE_SZ) == MINK_CQE_STRIDE_128_PAD &&
	    !mink_dma_write(fn, mink_buffer_addr(&cq->buffer, start), &(struct mink_cqe){},
			    sizeof(*cqe)))
		return false;
	if (payload && len <= SMALL_PAYLOAD) {
		cqe->op_own |= MINK_CQE_INLINE_32;
		memcpy(cqe, payload, len);
	} else if (payload) {
		cqe->op_own |= MINK_CQE_INLINE_64;
		if (!mink_dma_write(fn, mink_buffer_addr(&cq->buffer, start), payload, len))
			return false;
	}
	cqe->op_own |= mink_ring_owner(cq->producer++, shape.log_size);
	return mink_dma_publish(fn, mink_buffer_addr(&cq->buffer, end - sizeof(*cqe)), cqe,
				sizeof(*cqe));
}

static bool overrun(struct mink_function *fn, struct mink_cq *cq, u32 queue)
{
	u32 size = mink_ring_size(log_size(cq->ctx));
	struct mink_report *draft;

	mink_blame(fn, "CQ overrun", cq->obj.id);
	mink_trace(fn, cq_overrun, cq->obj.id, size, queue);
	draft = mink_because(fn->runtime, "CQ overrun",
			     "all of its %u entries were unpolled when QP 0x%x had one more", size,
			     queue);
	draft->qpn = queue;
	draft->limit = size;
	return fail(fn, cq, MINK_CQ_ERROR_OVERRUN);
}

static bool deliver(struct mink_function *fn, struct mink_cq *cq, u32 queue, struct mink_cqe *cqe,
		    const void *payload)
{
	u32 size = mink_ring_size(log_size(cq->ctx));
	bool solicited = mink_cqe_is_error(cqe) || cqe->op_own & MINK_CQE_SOLICITED;

	if (cq->in_error)
		return has_failed(fn, cq);
	if (since(cq, cq->consumer) >= size && !mink_get(cq->ctx, MINK_CQC_OI) &&
	    mink_cq_read_pending(fn, cq) >= size)
		return overrun(fn, cq, queue);

	mink_cqe_trace(fn, cq->obj.id, queue, cqe);
	if (!write_entry(fn, cq, cqe, payload))
		return fail(fn, cq, MINK_CQ_ERROR_ACCESS);

	if (solicited)
		cq->solicited = cq->producer;
	if (cq->wait == MINK_CQ_WAITS_FOR_ANY ||
	    (cq->wait == MINK_CQ_WAITS_FOR_SOLICITED && solicited))
		notify(fn, cq, 1);
	return true;
}

/* A posted CQE is followed by its payload, if it has one. */
static bool land_entry(struct mink_function *fn, const struct mink_posted_write *write, bool failed)
{
	struct mink_cq *cq = mink_find(fn, MINK_OBJ_CQ, write->addr);
	struct mink_cqe entry[2] = {}, *cqe = entry;
	u32 len = write->len - sizeof(*cqe);

	memcpy(entry, write->data, mink_min(write->len, sizeof(entry)));
	if (failed && !mink_cqe_is_error(cqe)) {
		cqe->op_own = (cqe->op_own >> 4 ? MINK_CQE_RESP_ERR : MINK_CQE_REQ_ERR) << 4;
		cqe->syndrome = MINK_SYNDROME_LOCAL_PROT_ERR;
		mink_cqe_finish(fn, cqe);
		len = 0;
	}
	/* Only a forged state has a CQE without a CQ, or with a payload of another length. */
	if (!cq || len > sizeof(*cqe) || (len && len != __be32_to_cpu(cqe->byte_count)))
		return true;
	return deliver(fn, cq, __be32_to_cpu(cqe->opcode_qpn) & MINK_COUNTER_MASK, cqe,
		       len ? &entry[1] : NULL);
}

bool mink_cq_land(struct mink_function *fn, struct mink_posted *posted)
{
	struct mink_posted_write *write;
	bool ok;

	mink_posted_land_data(fn, posted);
	ok = !posted->failed;
	if (!ok)
		mink_because(fn->runtime, "DMA write outside memory",
			     "its data was for an address that is not memory");
	while ((write = TAILQ_FIRST(&posted->cqes))) {
		ok &= land_entry(fn, write, posted->failed);
		mink_posted_remove(fn->runtime, &posted->cqes, write);
	}
	posted->failed = false;
	return ok;
}

static bool post(struct mink_function *fn, const struct mink_cq_binding *binding,
		 struct mink_cqe *cqe, const void *payload)
{
	u32 len = payload ? __be32_to_cpu(cqe->byte_count) : 0;
	struct mink_posted_write *write = mink_posted_add(fn->runtime, &binding->posted->cqes,
							  binding->cq->obj.id, sizeof(*cqe) + len);

	if (!write)
		return mink_cq_land(fn, binding->posted) &&
		       deliver(fn, binding->cq, binding->number, cqe, payload);
	memcpy(write->data, cqe, sizeof(*cqe));
	if (payload)
		memcpy(write->data + sizeof(*cqe), payload, len);
	return true;
}

bool mink_cq_push(struct mink_function *fn, const struct mink_cq_binding *binding,
		  struct mink_cqe *cqe, const void *payload)
{
	struct mink_cq *cq = binding->cq;

	if (cq->in_error)
		return has_failed(fn, cq);
	if (mink_faults_watch(fn->faults, MINK_AT_CQE) &&
	    mink_fault_at_qp(fn->faults, MINK_AT_CQE, binding->fault_qp)) {
		mink_because(fn->runtime, "injected fault", "a fault rule made it overrun");
		return fail(fn, cq, MINK_CQ_ERROR_OVERRUN);
	}
	mink_cqe_finish(fn, cqe);
	if (binding->posted && fn->runtime->strict.on)
		mink_cqe_poison(cqe);
	if (mink_posted_is_open(binding->posted))
		return post(fn, binding, cqe, payload);
	return deliver(fn, cq, binding->number, cqe, payload);
}

bool mink_cq_takes_session(struct mink_function *fn, struct mink_cq *cq, u32 count)
{
	u32 size = mink_ring_size(log_size(cq->ctx));

	if (cq->in_error || mink_faults_watch(fn->faults, MINK_AT_CQE))
		return false;
	/* DPDK's vector code reads a session without wrapping around the ring. */
	if (cq->producer % size + count > size)
		return false;
	return mink_get(cq->ctx, MINK_CQC_OI) || mink_cq_read_pending(fn, cq) + count <= size;
}

/* The title is written last, because software looks at no other slot until it has seen that. */
bool mink_cq_push_session(struct mink_function *fn, const struct mink_cq_binding *binding,
			  const struct mink_cqe *cqes, const struct mink_mini_cqe *minis, u32 count)
{
	struct mink_cq *cq = binding->cq;
	struct mink_ring_shape shape = { log_size(cq->ctx), log_stride(cq->ctx), 0 };
	struct mink_cqe title = cqes[0];
	bool ok = true;

	for (u32 i = 0; i < count; i++)
		mink_cqe_trace(fn, cq->obj.id, binding->number, &cqes[i]);
	for (u32 i = 0; i < count; i += sizeof(title) / sizeof(*minis)) {
		u64 end = mink_ring_offset(shape, cq->producer + (i ?: 1)) + BIT(shape.log_stride);

		ok &= mink_dma_write(fn, mink_buffer_addr(&cq->buffer, end - sizeof(title)),
				     &minis[i], sizeof(title));
	}
	mink_cqe_finish(fn, &title);
	title.byte_count = __cpu_to_be32(count);
	title.op_own |= MINK_CQE_COMPRESSED;
	if (!ok || !write_entry(fn, cq, &title, NULL))
		return fail(fn, cq, MINK_CQ_ERROR_ACCESS);

	cq->producer += count - 1;
	if (cq->wait == MINK_CQ_WAITS_FOR_ANY)
		notify(fn, cq, count);
	return true;
}

static int init_buffer(struct mink_function *fn, struct mink_cmd *cmd, struct mink_buffer *buffer)
{
	const u8 *cqc = mink_at(cmd->in, MINK_CQ_CMD_CONTEXT);

	if (log_size(cqc) > MINK_LOG_MAX_CQ_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_CQ_SIZE);
	if (mink_get(cqc, MINK_CQC_CQE_SZ) > MINK_CQE_STRIDE_128_PAD)
		return mink_bad_param(cmd, MINK_CAUSE_CQE_SIZE);
	return mink_buffer_init(
		fn, cmd, buffer,
		(struct mink_buffer_spec){
			.pas = mink_at(cmd->in, MINK_CQ_CMD_PAS),
			.bytes = ring_bytes(cqc),
			.log_page_size = mink_get(cqc, MINK_CQC_LOG_PAGE_SIZE),
			.page_offset = mink_get(cqc, MINK_CQC_PAGE_OFFSET),
			.umem = mink_ring_umem(mink_at(cmd->in, MINK_CQ_CMD_RING_UMEM)),
			.written = true,
		});
}

static int init_dbr(struct mink_function *fn, struct mink_cmd *cmd, struct mink_cq *cq)
{
	struct mink_umem_place place = { mink_get(cq->ctx, MINK_CQC_DBR_UMEM_VALID),
					 mink_get(cq->ctx, MINK_CQC_DBR_UMEM_ID),
					 mink_get(cq->ctx, MINK_CQC_DBR_ADDR) };

	return mink_buffer_init_dbr(fn, cmd, &cq->buffer, place, &cq->dbr);
}

int mink_create_cq(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_cq *cq = cmd->obj;

	memcpy(cq->ctx, mink_at(cmd->in, MINK_CQ_CMD_CONTEXT), sizeof(cq->ctx));
	cq->fired_sequence = NO_SEQUENCE;
	cq->timer.fire = mink_cq_period_over;

	if ((mink_get(cq->ctx, MINK_CQC_CQE_COMP_EN) && !mink_cq_compression_is_known(cq)) ||
	    mink_get(cq->ctx, MINK_CQC_CQ_PERIOD_MODE))
		return mink_bad_param(cmd, MINK_CAUSE_CQ_MODE);
	cq->uar = mink_hold(fn, MINK_OBJ_UAR, mink_get(cq->ctx, MINK_CQC_UAR_PAGE));
	cq->eq = mink_hold(fn, MINK_OBJ_EQ, mink_get(cq->ctx, MINK_CQC_EQN));
	if (!cq->uar || !cq->eq)
		return mink_bad_resource(cmd, MINK_CAUSE_CQ_OBJECTS);
	return init_buffer(fn, cmd, &cq->buffer) ?: init_dbr(fn, cmd, cq);
}

/*
 * A resize CQE is the last entry in the old buffer. Software copies the entries that it has not
 * polled into the new buffer, each one slot further on, which closes the gap that the resize CQE
 * would leave.
 */
static int resize(struct mink_function *fn, struct mink_cmd *cmd, struct mink_cq *cq)
{
	const u8 *cqc = mink_at(cmd->in, MINK_CQ_CMD_CONTEXT);
	struct mink_cqe mark = { .op_own = MINK_CQE_RESIZE_CQ << 4 };
	u32 pending = mink_cq_read_pending(fn, cq);
	struct mink_buffer buffer = {};
	int status;

	if (cq->in_error)
		return mink_refuse(cmd, MINK_STATUS_BAD_RESOURCE_STATE, MINK_CAUSE_CQ_IN_ERROR);
	if (mink_get(cq->ctx, MINK_CQC_OI) && pending > mink_ring_size(log_size(cq->ctx)))
		/* The owner of a CQ that ignores overruns need not update its doorbell record. */
		pending = 0;
	if (pending >= mink_ring_size(mink_min(log_size(cqc), log_size(cq->ctx))))
		return mink_refuse(cmd, MINK_STATUS_BAD_CQ_SIZE, MINK_CAUSE_CQ_TOO_FULL);
	status = init_buffer(fn, cmd, &buffer);
	if (status) {
		mink_buffer_release(fn, &buffer);
		return status;
	}

	if (!write_entry(fn, cq, &mark, NULL))
		fail(fn, cq, MINK_CQ_ERROR_ACCESS);
	cq->solicited++;
	cq->notified++;

	buffer.dbr_umem = cq->buffer.dbr_umem;
	cq->buffer.dbr_umem = NULL;
	mink_buffer_release(fn, &cq->buffer);
	cq->buffer = buffer;
	mink_copy_field(cq->ctx, cqc, MINK_CQC_LOG_CQ_SIZE);
	mink_copy_field(cq->ctx, cqc, MINK_CQC_CQE_SZ);
	mink_copy_field(cq->ctx, cqc, MINK_CQC_LOG_PAGE_SIZE);
	mink_copy_field(cq->ctx, cqc, MINK_CQC_PAGE_OFFSET);
	return MINK_STATUS_OK;
}

int mink_modify_cq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *cqc = mink_at(cmd->in, MINK_CQ_CMD_CONTEXT);
	u32 select = mink_get(cmd->in, MINK_CQ_CMD_SELECT);
	u16 op_mod = mink_get(cmd->in, MINK_IN_OP_MOD);
	struct mink_cq *cq = cmd->obj;

	if (op_mod == MINK_CQ_OPMOD_RESIZE &&
	    select == (MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET |
		       MINK_CQ_RESIZE_PAGE_SIZE))
		return resize(fn, cmd, cq);
	/* The device has one mode, but mlx5_core's representors ask for that all the same. */
	if (!mink_get(cqc, MINK_CQC_CQ_PERIOD_MODE))
		select &= ~MINK_CQ_MODIFY_PERIOD_MODE;
	if (op_mod != MINK_CQ_OPMOD_MODIFY ||
	    select & ~(MINK_CQ_MODIFY_PERIOD | MINK_CQ_MODIFY_COUNT | MINK_CQ_MODIFY_OVERRUN))
		return mink_bad_param(cmd, MINK_CAUSE_CQ_FIELD);

	if (select & MINK_CQ_MODIFY_PERIOD)
		mink_copy_field(cq->ctx, cqc, MINK_CQC_CQ_PERIOD);
	if (select & MINK_CQ_MODIFY_COUNT)
		mink_copy_field(cq->ctx, cqc, MINK_CQC_CQ_MAX_COUNT);
	if (select & MINK_CQ_MODIFY_OVERRUN)
		mink_copy_field(cq->ctx, cqc, MINK_CQC_OI);
	return MINK_STATUS_OK;
}

int mink_query_cq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *cqc = mink_at(cmd->out, MINK_CQ_CMD_CONTEXT);
	struct mink_cq *cq = cmd->obj;

	mink_cq_read_pending(fn, cq);
	memcpy(cqc, cq->ctx, sizeof(cq->ctx));
	mink_set(cqc, MINK_CQC_STATUS, cq->in_error ? STATUS_OVERFLOW : 0);
	mink_set(cqc, MINK_CQC_PRODUCER_COUNTER, cq->producer);
	mink_set(cqc, MINK_CQC_CONSUMER_COUNTER, cq->consumer);
	return MINK_STATUS_OK;
}

static void mink_release_cq(struct mink_function *fn, void *obj)
{
	struct mink_cq *cq = obj;

	mink_timer_remove(fn->runtime, &cq->timer);
	mink_buffer_release(fn, &cq->buffer);
	mink_put(cq->uar);
	mink_put(cq->eq);
}

static void mink_cq_post_load(struct mink_stream *s, void *obj)
{
	struct mink_cq *cq = obj;

	cq->timer.fire = mink_cq_period_over;
	if (s->version < 3)
		cq->dbr = mink_get(cq->ctx, MINK_CQC_DBR_ADDR);
	mink_stream_check(s,
			  log_size(cq->ctx) <= MINK_LOG_MAX_CQ_SIZE &&
				  mink_get(cq->ctx, MINK_CQC_CQE_SZ) <= MINK_CQE_STRIDE_128_PAD &&
				  mink_buffer_holds(&cq->buffer, ring_bytes(cq->ctx)),
			  "has a CQ that is too large for the device or for its buffer");
}

static const struct mink_saved_field mink_cq_fields[] = {
	MINK_SAVE_STRUCT(mink_cq, obj, mink_obj),
	MINK_SAVE_REF(mink_cq, uar, UAR),
	MINK_SAVE_REF(mink_cq, eq, EQ),
	MINK_SAVE_STRUCT(mink_cq, buffer, mink_buffer),
	MINK_SAVE_BYTES(mink_cq, ctx),
	MINK_SAVE_INT(mink_cq, in_error),
	MINK_SAVE_INT(mink_cq, producer),
	MINK_SAVE_INT(mink_cq, consumer),
	MINK_SAVE_INT(mink_cq, solicited),
	MINK_SAVE_INT(mink_cq, notified),
	MINK_SAVE_INT(mink_cq, wait, .max = MINK_CQ_WAITS_FOR_ANY),
	MINK_SAVE_INT(mink_cq, arm_sequence),
	MINK_SAVE_INT(mink_cq, fired_sequence),
	MINK_SAVE_INT(mink_cq, moderated),
	MINK_SAVE_TIMER(mink_cq, timer),
	MINK_SAVE_INT(mink_cq, dbr, .since = 3),
	MINK_POST_LOAD(mink_cq_post_load),
};

const struct mink_class mink_cq_class = { sizeof(struct mink_cq), mink_release_cq, mink_cq_fields };

static const struct mink_saved_field mink_fault_qp_fields[] = {
	MINK_SAVE_INT(mink_fault_qp, qpn),
	MINK_SAVE_INT(mink_fault_qp, internal),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_cq_binding_fields[] = {
	MINK_SAVE_REF(mink_cq_binding, cq, CQ, .flags = MINK_REF_OPTIONAL),
	MINK_NOT_SAVED(mink_cq_binding, posted),
	MINK_SAVE_INT(mink_cq_binding, number),
	MINK_SAVE_INT(mink_cq_binding, user_index),
	MINK_SAVE_STRUCT(mink_cq_binding, fault_qp, mink_fault_qp),
	MINK_POST_LOAD(NULL),
};
