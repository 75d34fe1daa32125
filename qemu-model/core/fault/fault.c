// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules in force: adding, removing and matching them. */
#include <stdio.h>

#include "core/base/trace.h"
#include "core/fault/fault.h"
#include "firmware-iface/cmd.h"
#include "firmware-iface/hca.h"

void mink_fault_note(struct mink_rule *rule, enum mink_key fault, u64 detail)
{
	struct mink_runtime *runtime = rule->faults->runtime;

	rule->injected++;
	runtime->stats.injected_faults++;
	mink_trace(mink_pf(runtime), fault, mink_key_name(fault), detail);
}

bool mink_rule_applies(struct mink_rule *rule, const struct mink_trigger *trigger)
{
	u64 first = rule->values[MINK_KEY_NTH], seen;

	if (!mink_rule_matches(rule, trigger))
		return false;
	seen = ++rule->seen[trigger->direction];
	if (seen < first || seen - first >= rule->values[MINK_KEY_COUNT])
		return false;
	if (!mink_rule_is_event(rule))
		return true;

	/*
	 * An event such as a fatal error is injected from a timer, because the caller is half
	 * way through the work of a queue or a command that the event would destroy.
	 */
	if (!rule->timer.deadline)
		mink_timer_start(rule->faults->runtime, &rule->timer, rule->values[MINK_KEY_AFTER]);
	return false;
}

/* Every rule that matches counts the trigger. Of those that must act, the first is returned. */
static const struct mink_rule *consult(struct mink_faults *faults, struct mink_trigger trigger)
{
	u64 candidates = mink_rule_index_find(&faults->index, &trigger);
	struct mink_rule *rule, *chosen = NULL;

	while ((rule = mink_rule_index_take(&faults->index, &candidates)))
		if (mink_rule_applies(rule, &trigger) && !chosen)
			chosen = rule;
	if (chosen)
		mink_fault_note(chosen, chosen->fault, trigger.opcode | trigger.qp.qpn);
	return chosen;
}

const struct mink_rule *mink_fault_at_doorbell(struct mink_faults *faults, const u8 *in)
{
	return consult(faults,
		       (struct mink_trigger){ MINK_AT_DOORBELL, mink_get(in, MINK_IN_OPCODE) });
}

const struct mink_rule *mink_fault_at_command(struct mink_faults *faults, const u8 *in)
{
	u16 opcode = mink_get(in, MINK_IN_OPCODE);
	const struct mink_rule *rule =
		consult(faults, (struct mink_trigger){ MINK_AT_COMMAND, opcode });

	if (rule || opcode != MINK_OP_MANAGE_PAGES ||
	    mink_get(in, MINK_IN_OP_MOD) != MINK_PAGES_GIVE)
		return rule;
	return consult(faults, (struct mink_trigger){ MINK_AT_PAGES, opcode });
}

const struct mink_rule *mink_fault_at_qp(struct mink_faults *faults,
					 enum mink_injection_point point, struct mink_fault_qp qp)
{
	return qp.qpn ? consult(faults, (struct mink_trigger){ .point = point, .qp = qp }) : NULL;
}

static void remove_rule(struct mink_faults *faults, struct mink_rule_list *list,
			struct mink_rule *rule)
{
	mink_timer_remove(faults->runtime, &rule->timer);
	TAILQ_REMOVE(list, rule, link);
	free(rule);
}

static void remove_all(struct mink_faults *faults, struct mink_rule_list *list)
{
	while (!TAILQ_EMPTY(list))
		remove_rule(faults, list, TAILQ_FIRST(list));
}

static bool is_spent(const struct mink_rule *rule)
{
	u64 sent = rule->seen[MINK_TX], received = rule->seen[MINK_RX];
	u64 first = rule->values[MINK_KEY_NTH], seen = mink_max(sent, received);

	return !rule->timer.deadline &&
	       (rule->point == MINK_AT_ONCE ||
		(seen >= first && seen - first + 1 >= rule->values[MINK_KEY_COUNT]));
}

/*
 * A rule that has done its work stays so that its counts can be listed, until room is needed.
 * mink_faults_parse() has made sure that there is such a rule.
 */
static void forget_spent_rule(struct mink_faults *faults)
{
	struct mink_rule *rule = TAILQ_FIRST(&faults->rules);

	while (!is_spent(rule) && TAILQ_NEXT(rule, link))
		rule = TAILQ_NEXT(rule, link);
	remove_rule(faults, &faults->rules, rule);
}

static void rebuild_index(struct mink_faults *faults)
{
	struct mink_rule *rule;

	faults->index = (struct mink_rule_index){};
	TAILQ_FOREACH(rule, &faults->rules, link)
		mink_rule_index_add(&faults->index, rule);
}

static void append(struct mink_faults *faults, struct mink_rule *rule)
{
	TAILQ_INSERT_TAIL(&faults->rules, rule, link);
	rule->faults = faults;
	rule->timer.fire = faults->inject_event;
}

void mink_faults_add(struct mink_faults *faults, struct mink_rule *rule)
{
	if (faults->index.count == MINK_MAX_RULES) {
		forget_spent_rule(faults);
		rebuild_index(faults);
	}
	append(faults, rule);
	mink_rule_index_add(&faults->index, rule);
	faults->points |= BIT(rule->point);
}

static bool parse_all(struct mink_faults *faults, const char *text, struct mink_rule_list *list,
		      char *error)
{
	const struct mink_config *config = &faults->runtime->config;
	static const char gaps[] = ";\n \t\r";
	struct mink_rule *rule;
	u32 live = 0;

	TAILQ_FOREACH(rule, &faults->rules, link)
		live += !is_spent(rule);

	for (size_t len; *(text += strspn(text, gaps)); text += len) {
		len = strcspn(text, ";\n");
		rule = calloc(1, sizeof(*rule));
		if (!rule) {
			strcpy(error, "no memory for a rule");
			return false;
		}
		TAILQ_INSERT_TAIL(list, rule, link);
		if (!mink_rule_parse(rule, text, len, config, error))
			return false;
		if (mink_rule_has(rule, MINK_KEY_NIC) &&
		    rule->values[MINK_KEY_NIC] != config->fault_nic) {
			remove_rule(faults, list, rule);
			continue;
		}
		live = rule->fault == MINK_KEY_CLEAR ? 0 : live + 1;
		if (live > MINK_MAX_RULES) {
			snprintf(error, MINK_ERROR_BYTES, "'%s': at most %d rules can be in force",
				 rule->text, MINK_MAX_RULES);
			return false;
		}
	}
	return true;
}

bool mink_faults_parse(struct mink_faults *faults, const char *text, struct mink_rule_list *list,
		       char error[MINK_ERROR_BYTES])
{
	if (parse_all(faults, text, list, error))
		return true;
	remove_all(faults, list);
	return false;
}

void mink_faults_clear(struct mink_faults *faults)
{
	remove_all(faults, &faults->rules);
	rebuild_index(faults);
	faults->points = 0;
}

void mink_faults_init(struct mink_faults *faults, struct mink_runtime *runtime)
{
	faults->runtime = runtime;
	TAILQ_INIT(&faults->rules);
}

static void mink_rule_post_load(struct mink_stream *s, void *structure)
{
	char text[MINK_MAX_RULE_TEXT + 1], error[MINK_ERROR_BYTES];
	struct mink_rule *rule = structure;

	memcpy(text, rule->text, sizeof(text));
	mink_stream_check(s,
			  !text[MINK_MAX_RULE_TEXT] &&
				  mink_rule_parse(rule, text, strlen(text),
						  &rule->faults->runtime->config, error),
			  "has a rule that this mink does not know");
}

/* A rule is saved as its text, whose meaning stays the same from one release to the next. */
static const struct mink_saved_field mink_rule_fields[] = {
	MINK_NOT_SAVED(mink_rule, keys, values, peer, fault, point, faults, link),
	MINK_SAVE_BYTES(mink_rule, text),
	MINK_SAVE_INTS(mink_rule, seen),
	MINK_SAVE_INT(mink_rule, injected),
	MINK_SAVE_TIMER(mink_rule, timer),
	MINK_SAVE_INTS(mink_rule, drained, .max = MINK_STATE_MAX_TIME, .since = 4),
	MINK_POST_LOAD(mink_rule_post_load),
};

static void mink_move_rules(struct mink_stream *s, void *structure)
{
	struct mink_faults *faults = structure;
	struct mink_rule *rule;
	u32 count = 0;

	TAILQ_FOREACH(rule, &faults->rules, link)
		count++;
	count = mink_stream_int(s, count, MINK_MAX_RULES);
	for (; s->loading && count; count--) {
		rule = calloc(1, sizeof(*rule));
		if (rule)
			append(faults, rule);
		mink_stream_allocated(s, rule);
	}
	TAILQ_FOREACH(rule, &faults->rules, link)
		mink_stream_struct(s, mink_rule_fields, rule);
}

static void mink_faults_post_load(struct mink_stream *s, void *structure)
{
	rebuild_index(structure);
}

const struct mink_saved_field mink_faults_fields[] = {
	MINK_NOT_SAVED(mink_faults, runtime, inject_event, index),
	MINK_SAVE_CUSTOM(mink_faults, rules, mink_move_rules),
	MINK_SAVE_INT(mink_faults, points),
	MINK_POST_LOAD(mink_faults_post_load),
};
