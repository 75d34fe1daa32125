// SPDX-License-Identifier: GPL-2.0-or-later
/* Injected faults that act on the whole card: flaps, fatal errors, unplugs and page requests. */
#include "core/card.h"

static void mink_end_flap(struct mink_timer *timer)
{
	struct mink_card *card = container_of(timer, struct mink_card, flap_end);

	mink_timer_stop(timer);
	mink_port_set_flapping(&card->port, false);
}

static void mink_end_unplug(struct mink_timer *timer)
{
	struct mink_card *card = container_of(timer, struct mink_card, unplug_end);

	mink_timer_stop(timer);
	card->runtime.ops->set_present(card->runtime.host, true);
}

static void kill_firmware(struct mink_card *card, u8 syndrome, bool wants_reset)
{
	mink_cmdq_abort(&card->pf.fw.cmdq);
	mink_firmware_reset(&card->pf.fn);
	mink_uar_reset(&card->pf.fn);
	card->health = (struct mink_health){ syndrome, wants_reset, card->runtime.now };
}

static void mink_inject_event(struct mink_timer *timer)
{
	struct mink_rule *rule = container_of(timer, struct mink_rule, timer);
	struct mink_card *card = container_of(rule->faults, struct mink_card, faults);
	struct mink_runtime *runtime = &card->runtime;
	u64 value = rule->values[rule->fault];

	mink_fault_note(rule, rule->fault, value);
	if (rule->fault == MINK_KEY_ASK_PAGES) {
		mink_pages_ask(&card->pf.fn, value);
	} else if (rule->fault == MINK_KEY_FLAP) {
		mink_port_set_flapping(&card->port, true);
		mink_timer_start(runtime, &card->flap_end, rule->values[MINK_KEY_FOR]);
	} else if (rule->fault == MINK_KEY_FATAL) {
		kill_firmware(card, value, rule->values[MINK_KEY_RESET_REQUEST]);
	} else {
		mink_function_reset(&card->pf.fn);
		runtime->ops->set_present(runtime->host, false);
		mink_timer_start(runtime, &card->unplug_end, rule->values[MINK_KEY_FOR]);
	}
}

/* The rule `clear` removes every rule, and ends the faults that are still in progress. */
static void clear(struct mink_card *card)
{
	struct mink_function *fn;

	mink_faults_clear(&card->faults);
	if (card->runtime.stopped)
		mink_timer_start(&card->runtime, &card->flap_end, 0);
	else
		mink_end_flap(&card->flap_end);
	mink_end_unplug(&card->unplug_end);
	mink_for_each_function(&card->runtime, fn)
		mink_cmdq_resume(&fn->fw->cmdq, UINT32_MAX);
}

static void enforce(struct mink_card *card, struct mink_rule *rule)
{
	if (rule->fault == MINK_KEY_CLEAR) {
		free(rule);
		clear(card);
		return;
	}
	mink_faults_add(&card->faults, rule);
	if (rule->point == MINK_AT_ONCE && (rule->values[MINK_KEY_AFTER] || card->runtime.stopped))
		mink_timer_start(&card->runtime, &rule->timer, rule->values[MINK_KEY_AFTER]);
	else if (rule->point == MINK_AT_ONCE)
		mink_inject_event(&rule->timer);
}

bool mink_inject_rules(struct mink_card *card, const char *text, char error[MINK_ERROR_BYTES])
{
	struct mink_rule_list list = TAILQ_HEAD_INITIALIZER(list);
	struct mink_rule *rule;

	if (!mink_faults_parse(&card->faults, text, &list, error))
		return false;
	while ((rule = TAILQ_FIRST(&list))) {
		TAILQ_REMOVE(&list, rule, link);
		enforce(card, rule);
	}
	return true;
}

void mink_inject_init(struct mink_card *card)
{
	card->faults.inject_event = mink_inject_event;
	card->flap_end.fire = mink_end_flap;
	card->unplug_end.fire = mink_end_unplug;
}
