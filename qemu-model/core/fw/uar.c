// SPDX-License-Identifier: GPL-2.0-or-later
/* The doorbell pages (UARs). A doorbell reaches only the queues that were created with its page. */
#include "core/base/trace.h"
#include "core/eth/eth.h"
#include "core/fw/firmware.h"
#include "core/queue/cq.h"
#include "core/queue/eq.h"
#include "core/queue/queues.h"
#include "core/rdma/qp.h"

#define SEND_REGISTER 0x100

/* How long the doorbell of a NOP waits to see whether it is the start of a BlueFlame write. */
#define BLUEFLAME_WAIT (50 * MINK_USEC)

static void refuse(struct mink_function *fn, u32 offset, u64 value, const char *why)
{
	mink_guest_error(fn, why, offset);
	mink_trace(fn, bad_doorbell, offset / MINK_PAGE, offset % MINK_PAGE, value, why);
}

static bool owns(struct mink_function *fn, u32 offset, u64 value, const struct mink_obj *uar)
{
	if (uar && uar->id == offset >> MINK_LOG_PAGE)
		return true;
	refuse(fn, offset, value, "doorbell for a queue that its page does not own");
	return false;
}

static void ring_eq(struct mink_function *fn, u32 offset, u32 value)
{
	struct mink_eq *eq = mink_find(fn, MINK_OBJ_EQ, value >> 24);

	if (owns(fn, offset, value, eq ? eq->uar : NULL))
		mink_eq_doorbell(fn, eq, value, offset % MINK_PAGE == MINK_UAR_EQ_ARM);
}

static void ring_cq(struct mink_function *fn, u32 offset, u64 value)
{
	struct mink_cq *cq = mink_find(fn, MINK_OBJ_CQ, value & MINK_COUNTER_MASK);

	if (owns(fn, offset, value, cq ? cq->uar : NULL))
		mink_cq_arm(fn, cq, value >> 32);
}

static void ring_send(struct mink_function *fn, u32 offset, u64 value)
{
	u32 number = (u32)value >> 8;
	struct mink_qp *qp = mink_find(fn, MINK_OBJ_QP, number);
	struct mink_eth_sq *eth;

	if (qp) {
		if (owns(fn, offset, value, qp->sq.uar))
			mink_qp_doorbell(fn, qp);
		return;
	}
	eth = mink_find(fn, MINK_OBJ_SQ, number);
	if (owns(fn, offset, value, eth ? eth->sq.uar : NULL))
		mink_eth_sq_doorbell(fn, eth);
}

static void mink_ring_blueflame(struct mink_timer *timer)
{
	struct mink_queues *queues = container_of(timer, struct mink_queues, blueflame.timer);

	mink_timer_stop(timer);
	ring_send(queues->fn, queues->blueflame.offset, mink_load64(queues->blueflame.block));
}

/*
 * A BlueFlame write repeats a WQE that is in its ring already, so its first 8 bytes serve as a
 * doorbell, and the rest can be ignored. Only a NOP waits for its first block, which
 * mink_sq_fetch() then prefers to the ring's: that is how Linux tests for write combining.
 */
static void write_send_register(struct mink_function *fn, u32 offset, u64 value)
{
	struct mink_blueflame *bf = &fn->queues->blueflame;

	if (offset % SEND_REGISTER == 0) {
		if (bf->timer.deadline)
			mink_ring_blueflame(&bf->timer);
		bf->filled = 0;
		if (!fn->runtime->config.blueflame || (u8)(value >> 32) != MINK_WQE_OP_NOP) {
			ring_send(fn, offset, value);
			return;
		}
		bf->offset = offset;
		mink_timer_start(fn->runtime, &bf->timer, BLUEFLAME_WAIT);
	}
	if (!bf->timer.deadline || offset != bf->offset + bf->filled)
		return;
	mink_store64(bf->block + bf->filled, value);
	bf->filled += 8;
	if (bf->filled == sizeof(bf->block))
		mink_ring_blueflame(&bf->timer);
}

bool mink_uar_ignores(const struct mink_function *fn, u32 offset, unsigned int size)
{
	return size == 8 && offset >= MINK_FIRST_UAR * MINK_PAGE &&
	       offset % MINK_PAGE >= MINK_UAR_SEND && offset % SEND_REGISTER &&
	       !fn->queues->blueflame.timer.deadline;
}

void mink_uar_write(struct mink_function *fn, u32 offset, u64 value, unsigned int size)
{
	u32 reg = offset % MINK_PAGE;

	if (size == 8 && reg >= MINK_UAR_SEND)
		write_send_register(fn, offset, value);
	else if (size == 8 && reg == MINK_UAR_CQ_ARM)
		ring_cq(fn, offset, value);
	else if (size == 4 && (reg == MINK_UAR_EQ_ARM || reg == MINK_UAR_EQ_UPDATE))
		ring_eq(fn, offset, value);
	else
		refuse(fn, offset, value, "no doorbell of that size at that offset");
}

void mink_uar_reset(struct mink_function *fn)
{
	mink_timer_remove(fn->runtime, &fn->queues->blueflame.timer);
	fn->queues->blueflame = (struct mink_blueflame){ .timer.fire = mink_ring_blueflame };
}

static void mink_blueflame_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_blueflame *bf = structure;

	mink_stream_check(s, !bf->timer.deadline || bf->filled + 8 <= sizeof(bf->block),
			  "waits for more than a block");
}

static const struct mink_saved_field mink_blueflame_fields[] = {
	MINK_SAVE_INT(mink_blueflame, offset),
	MINK_SAVE_INT(mink_blueflame, filled, .max = MINK_WQE_BLOCK),
	MINK_SAVE_BYTES(mink_blueflame, block),
	MINK_SAVE_TIMER(mink_blueflame, timer),
	MINK_POST_LOAD(mink_blueflame_post_load),
};

const struct mink_saved_field mink_queues_fields[] = {
	MINK_NOT_SAVED(mink_queues, fn),
	MINK_SAVE_REFS(mink_queues, listeners, EQ, .flags = MINK_REF_OPTIONAL | MINK_REF_WEAK),
	MINK_SAVE_STRUCT(mink_queues, blueflame, mink_blueflame),
	MINK_POST_LOAD(NULL),
};
