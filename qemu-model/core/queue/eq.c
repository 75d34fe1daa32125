// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Event queues and their interrupts.
 *
 * An emulated CPU can fall further behind than any real one, so events that find their queue
 * full wait in a backlog. Only in strict mode do they overrun it, and get lost.
 */
#include "core/base/dma.h"
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/queue/queues.h"
#include "firmware-iface/cq.h"

struct mink_late_event {
	struct mink_eqe eqe;
	STAILQ_ENTRY(mink_late_event) link;
};

static u32 pending(const struct mink_eq *eq)
{
	return (eq->producer - eq->consumer) & MINK_COUNTER_MASK;
}

static bool has_room(const struct mink_eq *eq)
{
	return pending(eq) < mink_ring_size(eq->log_size);
}

static void interrupt_if_due(struct mink_function *fn, struct mink_eq *eq)
{
	if (eq->armed && pending(eq)) {
		eq->armed = false;
		mink_interrupt(fn, eq->vector);
	}
}

/* The number of the CQ, QP or other queue that an event is about, or 0. */
static u32 queue_of(const struct mink_eqe *eqe)
{
	switch (eqe->type) {
	case MINK_EVENT_CMD:
	case MINK_EVENT_PAGE_REQUEST:
	case MINK_EVENT_PAGE_FAULT:
	case MINK_EVENT_PORT_CHANGE:
	case MINK_EVENT_NIC_VPORT_CHANGE:
		return 0;
	case MINK_EVENT_CQ_ERROR:
		return __be32_to_cpu(eqe->cq_error.cqn);
	default:
		return __be32_to_cpu(eqe->queue.number);
	}
}

static void write_entry(struct mink_function *fn, struct mink_eq *eq, struct mink_eqe eqe)
{
	u64 offset = mink_ring_slot(eq->producer, eq->log_size) * sizeof(eqe);

	mink_trace(fn, eqe, eq->obj.id, eqe.type, eqe.sub_type, queue_of(&eqe));
	eqe.owner = mink_ring_owner(eq->producer++, eq->log_size);
	mink_dma_publish(fn, mink_buffer_addr(&eq->buffer, offset), &eqe, sizeof(eqe));
}

static bool add_late_event(struct mink_function *fn, struct mink_eq *eq, const struct mink_eqe *eqe)
{
	struct mink_late_event *late = mink_list_alloc(fn, sizeof(*late));

	if (!late)
		return false;
	late->eqe = *eqe;
	STAILQ_INSERT_TAIL(&eq->backlog, late, link);
	return true;
}

void mink_eq_post(struct mink_function *fn, struct mink_eq *eq, const struct mink_eqe *eqe)
{
	if (has_room(eq)) {
		write_entry(fn, eq, *eqe);
		interrupt_if_due(fn, eq);
	} else if (fn->runtime->strict.on || !add_late_event(fn, eq, eqe)) {
		mink_guest_error(fn, "EQ overrun", eq->obj.id);
	}
}

static struct mink_eqe take_late_event(struct mink_function *fn, struct mink_eq *eq)
{
	struct mink_late_event *late = STAILQ_FIRST(&eq->backlog);
	struct mink_eqe eqe = late->eqe;

	STAILQ_REMOVE_HEAD(&eq->backlog, link);
	mink_list_free(fn, late, sizeof(*late));
	return eqe;
}

void mink_eq_doorbell(struct mink_function *fn, struct mink_eq *eq, u32 consumer, bool arm)
{
	if (((consumer - eq->consumer) & MINK_COUNTER_MASK) > pending(eq)) {
		mink_guest_error(fn, "EQ consumer counter outside the pending events", eq->obj.id);
		return;
	}
	eq->consumer = consumer;
	eq->armed |= arm;
	while (!STAILQ_EMPTY(&eq->backlog) && has_room(eq))
		write_entry(fn, eq, take_late_event(fn, eq));
	interrupt_if_due(fn, eq);
}

void mink_event(struct mink_function *fn, const struct mink_eqe *eqe)
{
	if (fn->queues->listeners[eqe->type])
		mink_eq_post(fn, fn->queues->listeners[eqe->type], eqe);
}

void mink_queue_event(struct mink_function *fn, enum mink_event type, const struct mink_obj *queue)
{
	struct mink_eqe eqe = { .type = type, .queue.number = __cpu_to_be32(queue->id) };

	if (queue->type == MINK_OBJ_RQ)
		eqe.queue.type = MINK_QUEUE_TYPE_RQ;
	else if (queue->type == MINK_OBJ_SQ)
		eqe.queue.type = MINK_QUEUE_TYPE_SQ;
	mink_event(fn, &eqe);
}

int mink_create_eq(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *eqc = mink_at(cmd->in, MINK_CREATE_EQ_IN_CONTEXT);
	u64 events = mink_load64(mink_at(cmd->in, MINK_CREATE_EQ_IN_EVENT_MASK));
	struct mink_eq *eq = cmd->obj;

	STAILQ_INIT(&eq->backlog);
	eq->log_size = mink_get(eqc, MINK_EQC_LOG_EQ_SIZE);
	if (eq->log_size > MINK_LOG_MAX_EQ_SIZE)
		return mink_bad_param(cmd, MINK_CAUSE_EQ_SIZE);
	if (mink_get(eqc, MINK_EQC_INTR) >= MINK_VECTORS)
		return mink_bad_param(cmd, MINK_CAUSE_NO_VECTOR);
	eq->vector = mink_get(eqc, MINK_EQC_INTR);
	eq->uar = mink_hold(fn, MINK_OBJ_UAR, mink_get(eqc, MINK_EQC_UAR_PAGE));
	if (!eq->uar)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_UAR);

	for (size_t type = 0; type < ARRAY_SIZE(fn->queues->listeners); type++) {
		if (!(events >> type & 1))
			continue;
		if (fn->queues->listeners[type])
			return mink_refuse(cmd, MINK_STATUS_RESOURCE_BUSY, MINK_CAUSE_EVENT_TAKEN);
		fn->queues->listeners[type] = eq;
	}

	return mink_buffer_init(fn, cmd, &eq->buffer,
				(struct mink_buffer_spec){
					.pas = mink_at(cmd->in, MINK_CREATE_EQ_IN_PAS),
					.bytes = sizeof(struct mink_eqe) << eq->log_size,
					.log_page_size = mink_get(eqc, MINK_EQC_LOG_PAGE_SIZE),
					.page_offset = mink_get(eqc, MINK_EQC_PAGE_OFFSET),
				});
}

int mink_query_eq(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *eqc = mink_at(cmd->out, MINK_QUERY_EQ_OUT_CONTEXT);
	const struct mink_eq *eq = cmd->obj;

	mink_set(eqc, MINK_EQC_LOG_EQ_SIZE, eq->log_size);
	mink_set(eqc, MINK_EQC_UAR_PAGE, eq->uar->id);
	mink_set(eqc, MINK_EQC_INTR, eq->vector);
	mink_set(eqc, MINK_EQC_LOG_PAGE_SIZE, eq->buffer.log_page - MINK_LOG_PAGE);
	mink_set(eqc, MINK_EQC_CONSUMER_COUNTER, eq->consumer);
	mink_set(eqc, MINK_EQC_PRODUCER_COUNTER, eq->producer);
	return MINK_STATUS_OK;
}

static void mink_release_eq(struct mink_function *fn, void *obj)
{
	struct mink_eq *eq = obj;

	for (size_t type = 0; type < ARRAY_SIZE(fn->queues->listeners); type++)
		if (fn->queues->listeners[type] == eq)
			fn->queues->listeners[type] = NULL;
	while (!STAILQ_EMPTY(&eq->backlog))
		take_late_event(fn, eq);
	mink_buffer_release(fn, &eq->buffer);
	mink_put(eq->uar);
}

/* Each event is preceded by a 1, and the last is followed by a 0. */
static void mink_move_backlog(struct mink_stream *s, void *obj)
{
	struct mink_late_event *late;
	struct mink_eq *eq = obj;

	if (!s->loading) {
		STAILQ_FOREACH(late, &eq->backlog, link) {
			mink_stream_int(s, 1, 1);
			mink_stream_bytes(s, &late->eqe, sizeof(late->eqe));
		}
		mink_stream_int(s, 0, 1);
		return;
	}
	STAILQ_INIT(&eq->backlog);
	while (mink_stream_int(s, 0, 1)) {
		struct mink_eqe eqe = {};

		mink_stream_bytes(s, &eqe, sizeof(eqe));
		mink_stream_allocated(s, add_late_event(s->fn, eq, &eqe));
	}
}

static void mink_eq_post_load(struct mink_stream *s, void *obj)
{
	const struct mink_eq *eq = obj;

	mink_stream_check(s,
			  mink_buffer_holds(&eq->buffer, sizeof(struct mink_eqe) << eq->log_size),
			  "has an EQ that is larger than its buffer");
}

static const struct mink_saved_field mink_eq_fields[] = {
	MINK_SAVE_STRUCT(mink_eq, obj, mink_obj),
	MINK_SAVE_REF(mink_eq, uar, UAR),
	MINK_SAVE_STRUCT(mink_eq, buffer, mink_buffer),
	MINK_SAVE_INT(mink_eq, log_size, .max = MINK_LOG_MAX_EQ_SIZE),
	MINK_SAVE_INT(mink_eq, vector, .max = MINK_VECTORS - 1),
	MINK_SAVE_INT(mink_eq, armed),
	MINK_SAVE_INT(mink_eq, producer),
	MINK_SAVE_INT(mink_eq, consumer),
	MINK_SAVE_CUSTOM(mink_eq, backlog, mink_move_backlog),
	MINK_POST_LOAD(mink_eq_post_load),
};

const struct mink_class mink_eq_class = { sizeof(struct mink_eq), mink_release_eq, mink_eq_fields };
