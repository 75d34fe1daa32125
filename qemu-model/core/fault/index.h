/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding the rules that could match a trigger, so that the others cost it nothing.
 *
 * Each u64 here is a set of rules, with one bit for each in the order that they were added.
 */
#ifndef MINK_CORE_FAULT_INDEX_H
#define MINK_CORE_FAULT_INDEX_H

#include "core/fault/rule.h"

#define MINK_MAX_RULES 64
#define MINK_LOG_RULE_BUCKETS 8

/* The rules by a hash of one of their options, and those that lack the option. */
struct mink_rule_buckets {
	u64 any;
	u64 hashed[1 << MINK_LOG_RULE_BUCKETS];
};

struct mink_rule_index {
	u32 count;
	struct mink_rule *rules[MINK_MAX_RULES];
	u64 at[MINK_INJECTION_POINTS];
	u64 packet[MINK_NOT_ROCE + 1];
	u64 direction[2][2]; /* by a trigger's `direction` and `from_peer` */
	struct mink_rule_buckets qp;
	struct mink_rule_buckets peer;
};

void mink_rule_index_add(struct mink_rule_index *index, struct mink_rule *rule);
/* Returns a set that has every rule that matches the trigger, and rarely any other. */
u64 mink_rule_index_find(const struct mink_rule_index *index, const struct mink_trigger *trigger);

/* Removes the oldest rule from a set and returns it, or NULL if the set is empty. */
static inline struct mink_rule *mink_rule_index_take(const struct mink_rule_index *index, u64 *set)
{
	struct mink_rule *rule = *set ? index->rules[__builtin_ctzll(*set)] : NULL;

	*set &= *set - 1;
	return rule;
}

#endif
