// SPDX-License-Identifier: GPL-2.0-or-later
/* Pauses of the whole port, and of single peers. */
#include "core/base/function.h"
#include "core/wire/port.h"

/*
 * A UD QP or an Ethernet SQ sends in order to many destinations, so while it waits for one it
 * holds up the others. It waits this long for a peer to move, and then sends regardless.
 */
#define SHARED_WAIT (20 * MINK_MSEC)

static int find_peer(const struct mink_port *port, const u8 *dmac)
{
	return port->runtime->ops->find_peer(port->runtime->host, dmac);
}

static void mink_end_shared_wait(struct mink_timer *timer)
{
	struct mink_peer *peer = container_of(timer, struct mink_peer, timer);

	mink_wait_queue_set_open(peer->port->runtime, &peer->shared, true);
}

void mink_pause_init(struct mink_port *port)
{
	struct mink_pause *pause = &port->pause;

	for (struct mink_peer *peer = pause->peers; peer < pause->peers + MINK_MAX_PEERS; peer++) {
		peer->port = port;
		peer->timer.fire = mink_end_shared_wait;
	}
}

void mink_pause_update(struct mink_port *port)
{
	mink_wait_queue_set_open(port->runtime, &port->pause.senders,
				 !port->pause.all && !mink_delay_line_is_full(&port->delay_line));
}

static bool holds_up_a_task(const struct mink_pause *pause)
{
	for (u32 left = pause->paused_peers; left; left &= left - 1) {
		const struct mink_peer *peer = &pause->peers[__builtin_ctz(left)];

		if (!mink_wait_queue_is_empty(&peer->connected) ||
		    !mink_wait_queue_is_empty(&peer->shared))
			return true;
	}
	return pause->all && !mink_wait_queue_is_empty(&pause->senders);
}

void mink_pause_count_time(struct mink_port *port)
{
	struct mink_pause *pause = &port->pause;
	u64 elapsed = port->runtime->now - pause->counted_to;

	pause->counted_to = port->runtime->now;
	if (pause->all || pause->paused_peers)
		port->counters.paused_time += elapsed;
	if (holds_up_a_task(pause))
		port->counters.waiting_time += elapsed;
}

static void count_change(struct mink_port *port, bool paused)
{
	mink_pause_count_time(port);
	if (paused)
		port->counters.pauses++;
	else
		port->counters.pause_ends++;
}

void mink_pause_port(struct mink_port *port, bool paused)
{
	struct mink_pause *pause = &port->pause;

	if (paused != pause->all)
		count_change(port, paused);
	if (paused) {
		port->runtime->stats.link_pauses++;
	} else if (pause->all) {
		pause->resumed = port->runtime->now;
		pause->forced_acks = 0;
	}
	pause->all = paused;
	mink_pause_update(port);
}

void mink_pause_one_peer(struct mink_port *port, unsigned int number, bool paused)
{
	struct mink_peer *peer = &port->pause.peers[number];
	struct mink_runtime *runtime = port->runtime;

	if (paused == !!(port->pause.paused_peers & BIT(number)))
		return;
	count_change(port, paused);
	port->pause.paused_peers ^= BIT(number);
	if (paused) {
		runtime->stats.link_pauses++;
		peer->paused_at = runtime->now;
	} else {
		peer->resumed = runtime->now;
		mink_timer_stop(&peer->timer);
	}
	mink_wait_queue_set_open(runtime, &peer->connected, !paused);
	mink_wait_queue_set_open(runtime, &peer->shared, !paused);
}

bool mink_pause_is_on(const struct mink_port *port, const u8 *dmac)
{
	int number = port->pause.paused_peers ? find_peer(port, dmac) : -1;

	return port->pause.all || (number >= 0 && port->pause.paused_peers & BIT(number));
}

enum mink_obstacle mink_pause_obstacle(const struct mink_function *fn, enum mink_sender sender,
				       struct mink_flow_class flow)
{
	const struct mink_port *port = fn->port;
	const struct mink_pause *pause = &port->pause;
	int number;

	/* Faults delay only RoCE frames, and they delay those in loopback too. */
	if (sender != MINK_SENDER_ETHERNET && mink_delay_line_is_full(&port->delay_line))
		return MINK_OBSTACLE_PORT;
	if ((!pause->all && !pause->paused_peers) ||
	    !mink_qos_is_lossless(&port->qos, flow.priority) ||
	    mink_vport_has_mac(fn->vport, flow.dmac))
		return MINK_OBSTACLE_NONE;
	if (pause->all)
		return MINK_OBSTACLE_PORT;

	number = find_peer(port, flow.dmac);
	if (number < 0 || !(pause->paused_peers & BIT(number)))
		return MINK_OBSTACLE_NONE;
	if (sender != MINK_SENDER_CONNECTED &&
	    port->runtime->now - pause->peers[number].paused_at >= SHARED_WAIT)
		return MINK_OBSTACLE_NONE;
	return MINK_OBSTACLE_PEER;
}

enum mink_obstacle mink_pause_wait(struct mink_function *fn, enum mink_sender sender,
				   struct mink_flow_class flow, struct mink_task *task)
{
	enum mink_obstacle obstacle = mink_pause_obstacle(fn, sender, flow);
	struct mink_runtime *runtime = fn->runtime;
	struct mink_port *port = fn->port;
	struct mink_peer *peer;

	if (obstacle == MINK_OBSTACLE_NONE)
		return mink_is_vf(fn) && mink_shaper_wait(&fn->esw->shaper, fn, task) ?
			       MINK_OBSTACLE_RATE :
			       obstacle;
	mink_pause_count_time(port);
	if (obstacle == MINK_OBSTACLE_PORT) {
		mink_task_wait(fn, task, &port->pause.senders);
		return obstacle;
	}

	peer = &port->pause.peers[find_peer(port, flow.dmac)];
	if (sender == MINK_SENDER_CONNECTED) {
		mink_task_wait(fn, task, &peer->connected);
	} else {
		mink_task_wait(fn, task, &peer->shared);
		mink_timer_start(runtime, &peer->timer,
				 peer->paused_at + SHARED_WAIT - runtime->now);
	}
	return obstacle;
}

bool mink_pause_ended_within(const struct mink_port *port, const u8 *dmac, u64 period)
{
	int number = find_peer(port, dmac);
	u64 ended =
		mink_max(port->pause.resumed, number < 0 ? 0 : port->pause.peers[number].resumed);

	return ended && port->runtime->now - ended < period;
}

static const struct mink_saved_field mink_peer_fields[] = {
	MINK_NOT_SAVED(mink_peer, port),
	MINK_SAVE_INT(mink_peer, paused_at, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_peer, resumed, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_STRUCT(mink_peer, connected, mink_wait_queue),
	MINK_SAVE_STRUCT(mink_peer, shared, mink_wait_queue),
	MINK_SAVE_TIMER(mink_peer, timer),
	MINK_POST_LOAD(NULL),
};

static void mink_pause_post_load(struct mink_stream *s, void *structure)
{
	struct mink_pause *pause = structure;

	if (s->version < 2)
		pause->counted_to = s->fn->runtime->now;
}

const struct mink_saved_field mink_pause_fields[] = {
	MINK_SAVE_INT(mink_pause, all),
	MINK_SAVE_INT(mink_pause, resumed, .max = MINK_STATE_MAX_TIME),
	MINK_SAVE_INT(mink_pause, forced_acks),
	MINK_SAVE_STRUCT(mink_pause, senders, mink_wait_queue),
	MINK_SAVE_INT(mink_pause, paused_peers),
	MINK_SAVE_STRUCTS(mink_pause, peers, mink_peer),
	MINK_SAVE_INT(mink_pause, counted_to, .max = MINK_STATE_MAX_TIME, .since = 2),
	MINK_POST_LOAD(mink_pause_post_load),
};
