/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Queue counters: a set of transport counters that QPs and RQs can be attached to. */
#ifndef MINK_CORE_QUEUE_Q_COUNTER_H
#define MINK_CORE_QUEUE_Q_COUNTER_H

#include "core/base/function.h"
#include "firmware-iface/counters.h"

struct mink_q_counter {
	struct mink_obj obj;
	u32 values[MINK_Q_COUNTER_BYTES / 4]; /* in the order of QUERY_Q_COUNTER's output */
};

/* Adds one to a MINK_Q_COUNTER_ field of a set, if the set exists. */
static inline void mink_q_counter_add(struct mink_function *fn, u8 set, unsigned int field)
{
	struct mink_q_counter *counter = mink_find(fn, MINK_OBJ_Q_COUNTER, set);

	if (counter)
		counter->values[MINK_OFFSET(field) / 4]++;
}

#endif
