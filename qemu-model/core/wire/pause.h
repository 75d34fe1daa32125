/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pauses: when the link takes no frames, and the tasks that wait until it does.
 *
 * Most links can only pause the whole port. The launcher's link pauses one peer at a time,
 * so that a slow or stopped peer holds up only the queues that send to it.
 */
#ifndef MINK_CORE_WIRE_PAUSE_H
#define MINK_CORE_WIRE_PAUSE_H

#include "core/base/function.h"

struct mink_port;

struct mink_peer {
	struct mink_port *port;
	u64 paused_at;
	u64 resumed; /* when the last pause ended, or 0 if none has */
	struct mink_wait_queue connected; /* tasks that send to this peer alone */
	struct mink_wait_queue shared; /* tasks of queues that serve other destinations too */
	struct mink_timer timer; /* ends the wait of the shared queues */
};

struct mink_pause {
	bool all; /* the host has asked for no more frames at all */
	u64 resumed; /* when the last such pause ended, or 0 if none has */
	u32 forced_acks; /* ACKs that stopping QPs have sent during this pause */
	struct mink_wait_queue senders; /* tasks that wait for it, or for the delay line */

	u32 paused_peers; /* one bit for each */
	struct mink_peer peers[MINK_MAX_PEERS];

	u64 counted_to; /* the port's counters have the time of the pauses until then */
};

/* What holds up the frames for one destination. */
enum mink_obstacle {
	MINK_OBSTACLE_NONE,
	MINK_OBSTACLE_PORT,
	MINK_OBSTACLE_PEER,
	MINK_OBSTACLE_RATE, /* the vport's limit, which only mink_pause_wait() looks at */
};

/* What decides whether a pause applies to a frame. */
struct mink_flow_class {
	const u8 *dmac;
	u8 priority;
};

enum mink_sender {
	MINK_SENDER_CONNECTED, /* an RC, XRC or UC QP */
	MINK_SENDER_DATAGRAM,
	MINK_SENDER_ETHERNET,
};

extern const struct mink_saved_field mink_pause_fields[];

void mink_pause_init(struct mink_port *port);
void mink_pause_port(struct mink_port *port, bool paused);
void mink_pause_one_peer(struct mink_port *port, unsigned int number, bool paused);
/* Brings the port's counters of paused time up to date. */
void mink_pause_count_time(struct mink_port *port);
/* Lets the tasks that wait for the whole port run, unless something still holds them up. */
void mink_pause_update(struct mink_port *port);

/* Whether the link has asked for no more frames for `dmac`. */
bool mink_pause_is_on(const struct mink_port *port, const u8 *dmac);
enum mink_obstacle mink_pause_obstacle(const struct mink_function *fn, enum mink_sender sender,
				       struct mink_flow_class flow);
/* Makes `task` wait if it may not send such a frame now, in which case its step must go idle. */
enum mink_obstacle mink_pause_wait(struct mink_function *fn, enum mink_sender sender,
				   struct mink_flow_class flow, struct mink_task *task);
/* Whether a pause that held up the frames for `dmac` has ended in the last `period`. */
bool mink_pause_ended_within(const struct mink_port *port, const u8 *dmac, u64 period);

#endif
