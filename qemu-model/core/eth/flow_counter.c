// SPDX-License-Identifier: GPL-2.0-or-later
/* Counters of the frames that match flow entries. */
#include "core/base/uctx.h"
#include "core/eth/flow.h"
#include "firmware-iface/counters.h"

int mink_alloc_flow_counter(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_ALLOC_FLOW_COUNTER_IN_BULK) ||
	    mink_get(cmd->in, MINK_ALLOC_FLOW_COUNTER_IN_LOG_BULK))
		return mink_bad_param(cmd, MINK_CAUSE_FLOW_COUNTER_BULK);
	return MINK_STATUS_OK;
}

/* Only the driver may read a range of numbers. Those in it that are free read as 0. */
int mink_query_flow_counter(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *out = mink_at(cmd->out, MINK_QUERY_FLOW_COUNTER_OUT_TRAFFIC);
	u32 first = mink_get(cmd->in, MINK_QUERY_FLOW_COUNTER_IN_ID);
	u32 count = mink_get(cmd->in, MINK_QUERY_FLOW_COUNTER_IN_COUNT) ?: 1;

	if (count > (mink_caller_is_user(fn) ? 1 : BIT(MINK_LOG_MAX_OTHER)))
		return mink_bad_param(cmd, MINK_CAUSE_FLOW_COUNTER_BULK);
	if (out - cmd->out + count * MINK_TRAFFIC_BYTES > cmd->out_len)
		return mink_refuse(cmd, MINK_STATUS_BAD_OUTPUT_LENGTH, MINK_CAUSE_SHORT_OUTPUT);
	if (count == 1 && !mink_lookup(fn, MINK_OBJ_FLOW_COUNTER, first))
		return mink_bad_resource(cmd, MINK_CAUSE_NO_OBJECT);

	fn->runtime->budget.spent += count * MINK_COST_LIST_ENTRY;
	for (u32 i = 0; i < count; i++, out += MINK_TRAFFIC_BYTES) {
		struct mink_flow_counter *counter = mink_find(fn, MINK_OBJ_FLOW_COUNTER, first + i);

		if (!counter)
			continue;
		mink_set(out, MINK_TRAFFIC_PACKETS, counter->traffic.packets);
		mink_set(out, MINK_TRAFFIC_OCTETS, counter->traffic.octets);
		if (mink_get(cmd->in, MINK_QUERY_FLOW_COUNTER_IN_CLEAR))
			counter->traffic = (struct mink_traffic){};
	}
	return MINK_STATUS_OK;
}

static const struct mink_saved_field mink_flow_counter_fields[] = {
	MINK_SAVE_STRUCT(mink_flow_counter, obj, mink_obj),
	MINK_SAVE_STRUCT(mink_flow_counter, traffic, mink_traffic),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_flow_counter_class = { sizeof(struct mink_flow_counter), NULL,
						    mink_flow_counter_fields };
