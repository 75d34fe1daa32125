/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fault rules in force, and the injection points at which the core consults them. */
#ifndef MINK_CORE_FAULT_FAULT_H
#define MINK_CORE_FAULT_FAULT_H

#include "core/base/runtime.h"
#include "core/fault/index.h"

TAILQ_HEAD(mink_rule_list, mink_rule);

/* The rules outlast a reset, so that one can be aimed at the next bring-up. */
struct mink_faults {
	struct mink_runtime *runtime;
	void (*inject_event)(struct mink_timer *timer); /* the callback of each rule's timer */
	struct mink_rule_list rules;
	u32 points; /* one bit for each injection point at which some rule waits */
	struct mink_rule_index index;
};

static inline bool mink_faults_watch(const struct mink_faults *faults,
				     enum mink_injection_point point)
{
	return faults->points & BIT(point);
}

extern const struct mink_saved_field mink_faults_fields[];

void mink_faults_init(struct mink_faults *faults, struct mink_runtime *runtime);
/* Appends every rule in `text` to `list`. If one is bad, or too many, it appends none. */
bool mink_faults_parse(struct mink_faults *faults, const char *text, struct mink_rule_list *list,
		       char error[MINK_ERROR_BYTES]);
/* Puts a parsed rule in force, and takes over its memory. */
void mink_faults_add(struct mink_faults *faults, struct mink_rule *rule);
void mink_faults_clear(struct mink_faults *faults);

/* Counts the trigger if it matches the rule. Returns true if the rule must now act on it. */
bool mink_rule_applies(struct mink_rule *rule, const struct mink_trigger *trigger);
/* Counts and traces an injected fault. */
void mink_fault_note(struct mink_rule *rule, enum mink_key fault, u64 detail);

/* These return the rule whose fault the caller must now inject, or NULL. */
const struct mink_rule *mink_fault_at_doorbell(struct mink_faults *faults, const u8 *in);
const struct mink_rule *mink_fault_at_command(struct mink_faults *faults, const u8 *in);
const struct mink_rule *mink_fault_at_qp(struct mink_faults *faults,
					 enum mink_injection_point point, struct mink_fault_qp qp);

#endif
