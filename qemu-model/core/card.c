// SPDX-License-Identifier: GPL-2.0-or-later
/* The host's entry points. */
#include "core/card.h"

#define FRAMES_PER_CLOCK 8

/* The six more are for BlueFlame, the delay line, a flap, an unplug, and two for strict mode. */
_Static_assert(BIT(MINK_LOG_CMD_SLOTS) + MINK_MAX_RULES + MINK_MAX_PEERS + 6 <= MINK_CARD_TIMERS,
	       "too many timers");
/* A VF has the three for BlueFlame and strict mode, and one for its rate. */
_Static_assert(BIT(MINK_LOG_CMD_SLOTS) + 4 <= MINK_VF_TIMERS, "too many timers");

struct mink_card *mink_create(const struct mink_config *config, const struct mink_host_ops *ops,
			      void *host)
{
	struct mink_function_state *vfs = calloc(config->vfs ?: 1, sizeof(*vfs));
	struct mink_card *card = calloc(1, sizeof(*card));
	u32 timers = config->vfs * MINK_VF_TIMERS;
	struct mink_runtime *runtime;

	if (!vfs || !card || !mink_timers_reserve(&card->runtime.timers, timers)) {
		free(vfs);
		free(card);
		return NULL;
	}
	card->vfs = vfs;
	runtime = &card->runtime;
	runtime->timers.of_objects = timers;
	runtime->ops = ops;
	runtime->host = host;
	runtime->config = *config;
	runtime->wake_at = MINK_NEVER;
	card->board.next = mink_nv_defaults(config);
	mink_faults_init(&card->faults, runtime);
	mink_port_init(&card->port, runtime, &card->faults);
	mink_eswitch_init(card);
	mink_inject_init(card);
	mink_function_init(&card->pf, card, MINK_PF);
	for (u32 i = 0; i < config->vfs; i++)
		mink_function_init(&vfs[i], card, i + 1);
	mink_reset(card);
	return card;
}

void mink_destroy(struct mink_card *card)
{
	mink_reset(card);
	mink_faults_clear(&card->faults);
	free(card->runtime.timers.heap);
	free(card->vfs);
	free(card);
}

void mink_reset(struct mink_card *card)
{
	mink_function_reset(&card->pf.fn);
	card->gateway = (struct mink_gateway){};
	card->board.current = card->board.next;
}

unsigned int mink_total_vfs(const struct mink_card *card)
{
	return card->board.current.sriov ? card->board.current.vfs : 0;
}

void mink_reset_function(struct mink_card *card, unsigned int function)
{
	struct mink_health health = card->health;

	mink_function_reset(card->runtime.functions[function]);
	if (card->runtime.strict.on && health.wants_reset)
		card->health = health;
	/* The PF is told of what a VF has lost. */
	if (function != MINK_PF)
		mink_run(card);
}

const struct mink_stats *mink_get_stats(const struct mink_card *card)
{
	return &card->runtime.stats;
}

static void read_clock(struct mink_card *card)
{
	struct mink_runtime *runtime = &card->runtime;

	runtime->now = runtime->ops->now(runtime->host) + runtime->clock_offset;
}

static void set_timer(struct mink_runtime *runtime, bool busy)
{
	u64 deadline = busy ? runtime->now : mink_timers_next(runtime);

	if (deadline >= runtime->wake_at)
		return;
	runtime->wake_at = deadline;
	runtime->ops->set_timer(runtime->host,
				mink_max(deadline, runtime->now) - runtime->clock_offset);
}

static void run(struct mink_card *card)
{
	struct mink_runtime *runtime = &card->runtime;

	card->received = 0;
	runtime->running = !runtime->stopped;
	if (runtime->stopped)
		return;
	if (runtime->wake_at <= runtime->now)
		runtime->wake_at = MINK_NEVER;
	mink_timers_run(runtime);
	set_timer(runtime, mink_sched_run(runtime));
	runtime->running = false;

	/*
	 * Raise interrupts last. An MSI-X message is a write to an address that the guest
	 * chose, so it can re-enter or unplug this device.
	 */
	mink_raise_interrupts(runtime);
}

void mink_run(struct mink_card *card)
{
	if (card->runtime.running)
		return;
	read_clock(card);
	run(card);
}

void mink_set_brief(struct mink_card *card, bool brief)
{
	card->runtime.sched.brief = brief;
	card->runtime.sched.steps = 0;
}

void mink_set_stopped(struct mink_card *card, bool stopped)
{
	card->runtime.stopped = stopped;
	mink_run(card);
}

void *mink_save(struct mink_card *card, size_t *len)
{
	read_clock(card);
	return mink_card_save(card, len);
}

struct mink_card *mink_load(const struct mink_config *config, const struct mink_host_ops *ops,
			    void *host, const void *state, size_t len, char error[MINK_ERROR_BYTES])
{
	struct mink_card *card = mink_create(config, ops, host);

	if (!card) {
		strcpy(error, "no memory for a card");
		return NULL;
	}
	if (!mink_card_load(card, state, len, error)) {
		mink_destroy(card);
		return NULL;
	}
	set_timer(&card->runtime, !mink_fnset_is_empty(&card->runtime.interrupting) ||
					  mink_sched_has_work(&card->runtime.sched));
	return card;
}

void mink_receive(struct mink_card *card, const void *frame, size_t len)
{
	/* Reading the clock takes a tenth of a frame's time, so a few frames of a batch share one. */
	if (card->received++ % FRAMES_PER_CLOCK == 0)
		read_clock(card);
	mink_port_receive(&card->port, frame, len);
}

void mink_link_ready(struct mink_card *card)
{
	read_clock(card);
	mink_pause_port(&card->port, false);
	mink_run(card);
}

void mink_pause_peer(struct mink_card *card, unsigned int peer)
{
	mink_pause_one_peer(&card->port, peer, true);
}

void mink_resume_peer(struct mink_card *card, unsigned int peer)
{
	read_clock(card);
	mink_pause_one_peer(&card->port, peer, false);
	mink_run(card);
}

void mink_set_carrier(struct mink_card *card, bool up)
{
	mink_port_set_state(&card->port, up, card->port.admin_up);
	mink_run(card);
}

uint64_t mink_bar_read(struct mink_card *card, unsigned int function, uint32_t offset,
		       unsigned int size)
{
	read_clock(card);
	return mink_function_read(card->runtime.functions[function], offset, size);
}

void mink_bar_write(struct mink_card *card, unsigned int function, uint32_t offset, uint64_t value,
		    unsigned int size)
{
	struct mink_function *fn = card->runtime.functions[function];

	if (mink_uar_ignores(fn, offset, size))
		return;
	read_clock(card);
	card->runtime.running = true;
	mink_function_write(fn, offset, value, size);
	run(card);
}

uint32_t mink_gateway_read(struct mink_card *card, uint32_t offset)
{
	return mink_gateway_load(&card->gateway, offset);
}

void mink_gateway_write(struct mink_card *card, uint32_t offset, uint32_t value)
{
	read_clock(card);
	card->runtime.running = true;
	mink_gateway_store(&card->gateway, &card->pf.fn, offset, value);
	run(card);
}

uint64_t mink_list_reports(struct mink_card *card, mink_report_visitor *visit, void *context)
{
	struct mink_function *fn;

	read_clock(card);
	mink_log_list(&card->runtime.log, visit, context);
	mink_for_each_function(&card->runtime, fn)
		mink_explain_stuck(fn, visit, context);
	return card->runtime.now;
}

void mink_clear_reports(struct mink_card *card)
{
	mink_log_clear(&card->runtime.log);
}

void mink_set_strict(struct mink_card *card, bool on, uint64_t seed)
{
	struct mink_function *fn;

	read_clock(card);
	mink_strict_start(&card->runtime, on, seed);
	mink_for_each_function(&card->runtime, fn) {
		mink_objects_renumber(fn);
		mink_late_restart(fn);
	}
}

bool mink_get_strict(const struct mink_card *card, uint64_t *seed)
{
	*seed = card->runtime.strict.seed;
	return card->runtime.strict.on;
}

bool mink_add_faults(struct mink_card *card, const char *text, char error[MINK_ERROR_BYTES])
{
	bool added;

	read_clock(card);
	card->runtime.running = true;
	added = mink_inject_rules(card, text, error);
	run(card);
	return added;
}

void mink_list_faults(const struct mink_card *card, mink_rule_visitor *visit, void *context)
{
	const struct mink_rule *rule;

	TAILQ_FOREACH(rule, &card->faults.rules, link)
		visit(context, rule->text, rule->seen[MINK_RX] + rule->seen[MINK_TX],
		      rule->injected);
}
