// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules in force: adding and clearing them, matching them, and their events. */
#include <stdio.h>

#include "core/qp.h"
#include "firmware-iface/hca.h"

void mink_fault_note(struct mink_dev *dev, struct mink_rule *rule, enum mink_key fault, u64 detail)
{
	rule->injected++;
	dev->stats.injected_faults++;
	dev->ops->trace_fault(dev->host, mink_key_name(fault), detail);
}

static void mink_end_flap(struct mink_dev *dev, struct mink_timer *timer)
{
	mink_timer_stop(timer);
	mink_port_set_flapping(dev, false);
}

static void mink_end_unplug(struct mink_dev *dev, struct mink_timer *timer)
{
	mink_timer_stop(timer);
	dev->ops->set_present(dev->host, true);
}

static void mink_inject_event(struct mink_dev *dev, struct mink_timer *timer)
{
	struct mink_rule *rule = container_of(timer, struct mink_rule, timer);
	u64 value = rule->values[rule->fault];

	mink_fault_note(dev, rule, rule->fault, value);
	if (rule->fault == MINK_KEY_ASK_PAGES) {
		mink_pages_ask(dev, value);
	} else if (rule->fault == MINK_KEY_FLAP) {
		mink_port_set_flapping(dev, true);
		mink_timer_start(dev, &dev->faults.flap_end, rule->values[MINK_KEY_FOR]);
	} else if (rule->fault == MINK_KEY_FATAL) {
		mink_firmware_die(dev, value, rule->values[MINK_KEY_RESET_REQUEST]);
	} else {
		mink_reset(dev);
		dev->ops->set_present(dev->host, false);
		mink_timer_start(dev, &dev->faults.unplug_end, rule->values[MINK_KEY_FOR]);
	}
}

static bool concerns(const struct mink_rule *rule, const struct mink_trigger *trigger)
{
	const u64 *values = rule->values;
	bool names_qp = mink_rule_has(rule, MINK_KEY_QP);

	if (rule->point != trigger->point ||
	    (names_qp ? trigger->qpn != values[MINK_KEY_QP] : trigger->internal))
		return false;
	if (rule->point != MINK_AT_PACKET)
		return values[MINK_KEY_COMMAND] == MINK_ANY ||
		       values[MINK_KEY_COMMAND] == trigger->opcode;
	if (mink_packet_bits(trigger->opcode) & ~values[MINK_KEY_PACKET])
		return false;
	return trigger->direction == values[MINK_KEY_DIRECTION] ||
	       (trigger->from_peer && !names_qp && !mink_rule_has(rule, MINK_KEY_DIRECTION));
}

bool mink_rule_applies(struct mink_dev *dev, struct mink_rule *rule,
		       const struct mink_trigger *trigger)
{
	u64 first = rule->values[MINK_KEY_NTH], seen;

	if (!concerns(rule, trigger))
		return false;
	seen = ++rule->seen[trigger->direction];
	if (seen < first || seen - first >= rule->values[MINK_KEY_COUNT])
		return false;
	if (!mink_rule_is_event(rule))
		return true;

	/* Not from here, where a queue or a command is half way through its work. */
	if (!rule->timer.deadline)
		mink_timer_start(dev, &rule->timer, rule->values[MINK_KEY_AFTER]);
	return false;
}

/* Every rule counts the occasion, and the first whose turn it is acts. */
static const struct mink_rule *consult(struct mink_dev *dev, struct mink_trigger trigger)
{
	struct mink_rule *rule, *chosen = NULL;

	TAILQ_FOREACH(rule, &dev->faults.rules, link)
	if (mink_rule_applies(dev, rule, &trigger) && !chosen)
		chosen = rule;
	if (chosen)
		mink_fault_note(dev, chosen, chosen->fault, trigger.opcode | trigger.qpn);
	return chosen;
}

const struct mink_rule *mink_fault_at_doorbell(struct mink_dev *dev, const u8 *in)
{
	return consult(dev,
		       (struct mink_trigger){ MINK_AT_DOORBELL, mink_get(in, MINK_IN_OPCODE) });
}

const struct mink_rule *mink_fault_at_command(struct mink_dev *dev, const u8 *in)
{
	u16 opcode = mink_get(in, MINK_IN_OPCODE);
	const struct mink_rule *rule =
		consult(dev, (struct mink_trigger){ MINK_AT_COMMAND, opcode });

	if (rule || opcode != MINK_OP_MANAGE_PAGES ||
	    mink_get(in, MINK_IN_OP_MOD) != MINK_PAGES_GIVE)
		return rule;
	return consult(dev, (struct mink_trigger){ MINK_AT_PAGES, opcode });
}

const struct mink_rule *mink_fault_at_qp(struct mink_dev *dev, enum mink_injection_point point,
					 u32 number)
{
	const struct mink_qp *qp = mink_find(dev, MINK_OBJ_QP, number);

	if (!qp)
		return NULL;
	return consult(dev, (struct mink_trigger){
				    .point = point,
				    .qpn = mink_qp_number(qp),
				    .internal = qp->service == MINK_QP_ST_QP1 ||
						qp->service == MINK_QP_ST_REG_UMR,
			    });
}

static void remove_rule(struct mink_dev *dev, struct mink_rule_list *list, struct mink_rule *rule)
{
	mink_timer_remove(dev, &rule->timer);
	TAILQ_REMOVE(list, rule, link);
	free(rule);
}

static void remove_all(struct mink_dev *dev, struct mink_rule_list *list)
{
	while (!TAILQ_EMPTY(list))
		remove_rule(dev, list, TAILQ_FIRST(list));
}

static void clear(struct mink_dev *dev)
{
	remove_all(dev, &dev->faults.rules);
	dev->faults.points = 0;
	mink_end_flap(dev, &dev->faults.flap_end);
	mink_end_unplug(dev, &dev->faults.unplug_end);
	mink_cmdq_resume(dev, UINT32_MAX);
}

static bool is_spent(const struct mink_rule *rule)
{
	u64 seen = rule->seen[rule->seen[MINK_TX] > rule->seen[MINK_RX] ? MINK_TX : MINK_RX];
	u64 first = rule->values[MINK_KEY_NTH];

	return !rule->timer.deadline &&
	       (rule->point == MINK_AT_ONCE ||
		(seen >= first && seen - first + 1 >= rule->values[MINK_KEY_COUNT]));
}

/* Spent rules stay for their counts, until their room is needed. */
static void forget_spent_rules(struct mink_dev *dev, u32 count)
{
	for (struct mink_rule *rule = TAILQ_FIRST(&dev->faults.rules), *next; rule; rule = next) {
		next = TAILQ_NEXT(rule, link);
		if (count > MINK_MAX_RULES && is_spent(rule)) {
			remove_rule(dev, &dev->faults.rules, rule);
			count--;
		}
	}
}

static void enforce(struct mink_dev *dev, struct mink_rule *rule)
{
	struct mink_rule *other;
	u32 count = 1;

	if (rule->fault == MINK_KEY_CLEAR) {
		free(rule);
		clear(dev);
		return;
	}
	TAILQ_FOREACH(other, &dev->faults.rules, link)
	count++;
	forget_spent_rules(dev, count);

	TAILQ_INSERT_TAIL(&dev->faults.rules, rule, link);
	dev->faults.points |= BIT(rule->point);
	rule->timer.fire = mink_inject_event;
	if (rule->point == MINK_AT_ONCE && rule->values[MINK_KEY_AFTER])
		mink_timer_start(dev, &rule->timer, rule->values[MINK_KEY_AFTER]);
	else if (rule->point == MINK_AT_ONCE)
		mink_inject_event(dev, &rule->timer);
}

static bool parse_all(const struct mink_dev *dev, const char *text, struct mink_rule_list *list,
		      char *error)
{
	static const char gaps[] = ";\n \t\r";
	struct mink_rule *rule;
	u32 live = 0;

	TAILQ_FOREACH(rule, &dev->faults.rules, link)
	live += !is_spent(rule);

	for (size_t len; *(text += strspn(text, gaps)); text += len) {
		len = strcspn(text, ";\n");
		rule = calloc(1, sizeof(*rule));
		if (!rule) {
			strcpy(error, "no memory for a rule");
			return false;
		}
		TAILQ_INSERT_TAIL(list, rule, link);
		if (!mink_rule_parse(rule, text, len, error))
			return false;
		live = rule->fault == MINK_KEY_CLEAR ? 0 : live + 1;
		if (live > MINK_MAX_RULES) {
			snprintf(error, MINK_ERROR_BYTES, "'%s': at most %d rules can be in force",
				 rule->text, MINK_MAX_RULES);
			return false;
		}
	}
	return true;
}

bool mink_add_faults(struct mink_dev *dev, const char *text, char error[MINK_ERROR_BYTES])
{
	struct mink_rule_list list = TAILQ_HEAD_INITIALIZER(list);
	struct mink_rule *rule;

	if (!parse_all(dev, text, &list, error)) {
		remove_all(dev, &list);
		return false;
	}
	dev->now = dev->ops->now(dev->host);
	dev->running = true;
	while ((rule = TAILQ_FIRST(&list))) {
		TAILQ_REMOVE(&list, rule, link);
		enforce(dev, rule);
	}
	dev->running = false;
	mink_run(dev);
	return true;
}

void mink_list_faults(const struct mink_dev *dev, mink_rule_visitor *visit, void *context)
{
	const struct mink_rule *rule;

	TAILQ_FOREACH(rule, &dev->faults.rules, link)
	visit(context, rule->text, rule->seen[MINK_RX] + rule->seen[MINK_TX], rule->injected);
}

void mink_faults_init(struct mink_dev *dev)
{
	TAILQ_INIT(&dev->faults.rules);
	TAILQ_INIT(&dev->faults.line.frames);
	dev->faults.flap_end.fire = mink_end_flap;
	dev->faults.unplug_end.fire = mink_end_unplug;
}

void mink_faults_free(struct mink_dev *dev)
{
	remove_all(dev, &dev->faults.rules);
}
