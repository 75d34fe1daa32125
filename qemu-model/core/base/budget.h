/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Bounding the work that a guest can cause.
 *
 * QEMU calls the core under its big lock, so no call may take long. Most steps are small by
 * nature, and the scheduler just counts them. Work whose amount the guest chooses is also
 * charged here, in units of roughly 20 ns.
 */
#ifndef MINK_CORE_BASE_BUDGET_H
#define MINK_CORE_BASE_BUDGET_H

#include "core/base/base.h"

enum mink_cost {
	MINK_COST_LIST_ENTRY = 1, /* looking at one entry of a list, such as a KLM */
	MINK_COST_FIRMWARE_PAGE = 8, /* stamping a page, or checking its stamp */
	MINK_COST_WQE = 8, /* looking ahead at a send WQE */
	MINK_COST_FLOW_GROUP = 16, /* searching one flow group for a frame */
	MINK_COST_MAILBOX_BLOCK = 64,
	MINK_COST_DELIVERY = 128, /* giving a queue its copy of a frame */
	MINK_BYTES_PER_COST = 64, /* of host memory that is cleared or copied */

	/* The scheduler returns to the host after the step that passes this. */
	MINK_BUDGET = 1 << 16,
};

struct mink_budget {
	u64 spent; /* only ever grows, so users compare it with its value when they began */
	u32 packet_klms; /* KLMs visited for the packet that a queue is sending or receiving */
};

static inline bool mink_budget_is_spent(const struct mink_budget *budget, u64 since)
{
	return budget->spent - since >= MINK_BUDGET;
}

/*
 * Charges for giving a received frame to one more queue. Returns false instead if the frame,
 * which arrived when `spent` was `since`, has used up a whole budget.
 */
static inline bool mink_budget_deliver(struct mink_budget *budget, u64 since)
{
	if (mink_budget_is_spent(budget, since))
		return false;
	budget->spent += MINK_COST_DELIVERY;
	budget->packet_klms = 0;
	return true;
}

#endif
