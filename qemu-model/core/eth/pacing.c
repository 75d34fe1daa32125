// SPDX-License-Identifier: GPL-2.0-or-later
/* Packet pacing: the table of rates, and holding an SQ to the one that it names. */
#include "core/base/uctx.h"
#include "core/eth/flow.h"
#include "core/wire/shaper.h"

int mink_set_rate_limit(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 index = mink_get(cmd->in, MINK_SET_RATE_IN_RATE_LIMIT_INDEX);
	struct mink_rate rate = { mink_get(cmd->in, MINK_SET_RATE_IN_RATE),
				  mink_get(cmd->in, MINK_IN_UID) };

	if (!index || index >= MINK_RATES || rate.kbps > MINK_MAX_RATE)
		return mink_bad_param(cmd, MINK_CAUSE_RATE);
	fn->eth->rates[index] = rate;
	return MINK_STATUS_OK;
}

int mink_pacer_set(struct mink_function *fn, struct mink_cmd *cmd, struct mink_pacer *pacer,
		   const u8 *sqc)
{
	u32 index = mink_get(sqc, MINK_SQC_PACKET_PACING_RATE_LIMIT_INDEX);
	const struct mink_rate *rate = &fn->eth->rates[index < MINK_RATES ? index : 0];

	if (index && !rate->kbps)
		return mink_bad_resource(cmd, MINK_CAUSE_NO_RATE);
	if (index && mink_caller_is_user(fn) && rate->uid != MINK_SHARED_UID &&
	    rate->uid != fn->caller.uctx->obj.id)
		return mink_bad_resource(cmd, MINK_CAUSE_FOREIGN_OBJECT);
	pacer->index = index;
	pacer->next = 0;
	return MINK_STATUS_OK;
}

bool mink_pacer_waits(struct mink_function *fn, struct mink_pacer *pacer)
{
	return mink_await_departure(fn->runtime, &pacer->timer, pacer->next);
}

void mink_pacer_charge(struct mink_function *fn, struct mink_pacer *pacer, u32 bytes)
{
	u32 kbps = fn->eth->rates[pacer->index].kbps;

	if (kbps)
		pacer->next = mink_next_departure(fn->runtime, pacer->next, bytes, kbps);
}

static void mink_move_next(struct mink_stream *s, void *structure)
{
	struct mink_pacer *pacer = structure;
	u64 left = mink_stream_time_left(s, pacer->next);

	if (s->loading)
		pacer->next = s->fn->runtime->now + left;
}

const struct mink_saved_field mink_pacer_fields[] = {
	MINK_SAVE_INT(mink_pacer, index, .max = MINK_RATES - 1),
	MINK_SAVE_CUSTOM(mink_pacer, next, mink_move_next),
	MINK_SAVE_TIMER(mink_pacer, timer),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_rate_fields[] = {
	MINK_SAVE_INT(mink_rate, kbps),
	MINK_SAVE_INT(mink_rate, uid),
	MINK_POST_LOAD(NULL),
};
