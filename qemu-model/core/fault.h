/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Injected faults: the rules in force, and the places where the core consults them. */
#ifndef MINK_CORE_FAULT_H
#define MINK_CORE_FAULT_H

#include "core/port.h"
#include "core/rule.h"

#define MINK_MAX_RULES 64

TAILQ_HEAD(mink_rule_list, mink_rule);

/* The frames that are on their way through a delay. */
struct mink_delay_line {
	TAILQ_HEAD(mink_held_list, mink_held) frames; /* by the time that they are due */
	u32 count;
	struct mink_held *yielding[2]; /* to the next frame, by direction */
	struct mink_timer timer;
};

/* All of this outlasts a reset, so that a rule can be aimed at the next bring-up. */
struct mink_faults {
	struct mink_rule_list rules;
	u32 points; /* where some rule waits */
	struct mink_delay_line line;
	struct mink_timer flap_end;
	struct mink_timer unplug_end;
};

/* Something that a rule may be waiting for. */
struct mink_trigger {
	enum mink_injection_point point;
	u16 opcode; /* of a packet or a command */
	u32 qpn; /* on this device */
	bool internal; /* the QP is one of the driver's own, which a rule must name */
	enum mink_direction direction;
	bool from_peer; /* one that config.fault_peers has */
};

static inline bool mink_faults_watch(const struct mink_faults *faults,
				     enum mink_injection_point point)
{
	return faults->points & BIT(point);
}

/* fault.c */
void mink_faults_init(struct mink_dev *dev);
void mink_faults_free(struct mink_dev *dev);
/* Counts the occasion if it concerns the rule. True if it is the rule's turn to act on it. */
bool mink_rule_applies(struct mink_dev *dev, struct mink_rule *rule,
		       const struct mink_trigger *trigger);
/* Counts and traces a fault. */
void mink_fault_note(struct mink_dev *dev, struct mink_rule *rule, enum mink_key fault, u64 detail);

/* These three return the rule whose fault the caller must now inject, or NULL. */
const struct mink_rule *mink_fault_at_doorbell(struct mink_dev *dev, const u8 *in);
const struct mink_rule *mink_fault_at_command(struct mink_dev *dev, const u8 *in);
const struct mink_rule *mink_fault_at_qp(struct mink_dev *dev, enum mink_injection_point point,
					 u32 number);

/* fault_link.c: these two take a RoCE frame over from the port, and hand back what is left. */
void mink_fault_transmit(struct mink_dev *dev, const struct mink_frame *frame, u32 len);
void mink_fault_receive(struct mink_dev *dev, const u8 *frame, u32 len);
void mink_delay_line_reset(struct mink_dev *dev);

#endif
