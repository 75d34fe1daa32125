// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sending, with flow control for each destination.
 *
 * A frame that finds its ring full waits in that peer's backlog, so that frames for other
 * peers pass it. A NIC that has a flow handler is told to pause for that peer alone. Any
 * other NIC can only be paused as a whole, which is left until the backlog is full too.
 */
#include <sys/eventfd.h>

#include "port.h"

/* More than a TCP connection has in flight with Linux's default buffers. */
#define BACKLOG_BYTES (8 << 20)
#define ROOM_NS 10000
/*
 * Frames up to this size, such as READ requests, are announced at the end of their burst. On a
 * wire they follow each other too closely for the receiver to answer one before it has the next.
 */
#define SMALL_FRAME 124

struct waiting_frame {
	size_t size;
	uint8_t data[];
};

static uint32_t bit_of(const struct peer *peer)
{
	return 1U << peer->index;
}

void mink_link_signal(const struct peer *peer)
{
	eventfd_write(peer->eventfd, 1);
}

void mink_link_wake(struct peer *peer)
{
	/* Store the ring's head before loading the flag. Pairs with mink_link_may_sleep(). */
	link_barrier();
	if (!link_load(&peer->inbox->awake) && !link_swap(&peer->inbox->awake, 1))
		mink_link_signal(peer);
}

void mink_link_burst_sent(void *opaque)
{
	struct peer *peer = opaque;
	struct port *port = peer->port;

	ring_announce(&peer->tx);
	mink_link_wake(peer);
	if (port->nested || port->answering)
		return;
	port->nested = true;
	mink_link_linger(port);
	mink_link_receive_batch(port, peer);
	port->nested = false;
}

/* The ring must have room. */
static void push(struct port *port, struct peer *peer, const struct iovec *iov, size_t size)
{
	ring_push(&peer->tx, iov, size);

	if (size > SMALL_FRAME || port->answering)
		ring_announce(&peer->tx);
	/*
	 * Wake a sleeping peer at once, since waking takes longer than most bursts. One that looks
	 * awake, or that comes too early and sleeps again, is checked after the burst.
	 */
	if (!link_load(&peer->inbox->awake) && !(port->answering && port->flowing))
		mink_link_wake(peer);
	if (port->answering) {
		peer->wake_due = true;
	} else {
		bool nested = port->nested;

		port->one_way = 0;
		/* Outside a section, the host calls at once, and that must not receive. */
		port->nested = true;
		port->ops->defer_burst(peer);
		port->nested = nested;
	}
}

/* If this returns false, the peer will wake our thread when it has taken something. */
static bool has_room(struct peer *peer, size_t size)
{
	return ring_has_room(&peer->tx, size) || ring_request_room(&peer->tx, size);
}

/* A backlog would cost both ends a wake-up, so first give the receiver a moment. */
static bool gets_room(struct peer *peer, size_t size)
{
	if (ring_has_room(&peer->tx, size))
		return true;
	ring_announce(&peer->tx);
	for (int64_t end = link_clock() + ROOM_NS; link_clock() < end && !ring_moved(&peer->tx);)
		link_relax();
	return has_room(peer, size);
}

static void add_to_backlog(struct port *port, struct peer *peer, const struct iovec *iov,
			   size_t size)
{
	struct waiting_frame *frame = g_malloc(sizeof(*frame) + size);

	frame->size = size;
	link_gather(frame->data, iov, size);
	g_queue_push_tail(&peer->backlog, frame);
	peer->backlog_bytes += ring_span(size);
	if (port->backlogged & bit_of(peer))
		return;
	port->ops->trace(port, LINK_PUSH_BACK, peer->index, size);
	port->backlogged |= bit_of(peer);
	port->ops->set_stall_timer(peer, true);
}

static void drop_oldest(struct peer *peer)
{
	struct waiting_frame *frame = g_queue_pop_head(&peer->backlog);

	peer->backlog_bytes -= ring_span(frame->size);
	g_free(frame);
}

static void send_to_one(struct port *port, struct peer *peer, const struct iovec *iov, size_t size)
{
	if (!peer->backlog_bytes && gets_room(peer, size)) {
		push(port, peer, iov, size);
		return;
	}
	if (peer->backlog_bytes < BACKLOG_BYTES)
		add_to_backlog(port, peer, iov, size);
	else
		port->ops->trace(port, LINK_DROP, peer->index, size);
	if (port->flow_handler && !(port->stalled & bit_of(peer)))
		port->flow_handler(port->flow_opaque, peer->index, true);
}

/* A flooded frame waits for nobody, or one slow peer would hold it up for all. */
static void flood(struct port *port, const struct iovec *iov, size_t size)
{
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		if (peer == port->self)
			continue;
		if (!peer->backlog_bytes && ring_has_room(&peer->tx, size))
			push(port, peer, iov, size);
		else
			port->ops->trace(port, LINK_DROP, peer->index, size);
	}
}

bool mink_link_send(struct port *port, const struct iovec *iov, size_t size)
{
	uint8_t mac[MAC_BYTES];
	int target;

	link_gather(mac, iov, sizeof(mac));
	target = mac_table_find(&port->macs, mac);
	if (target >= 0 && port->peers[target].backlog_bytes >= BACKLOG_BYTES &&
	    !port->flow_handler && !(port->stalled & bit_of(&port->peers[target]))) {
		port->awaited = &port->peers[target];
		return false;
	}

	/* Capture the frame before sending it, so that no answer can precede it in the file. */
	if (port->pcap_fd >= 0)
		mink_link_capture(port, iov, size);

	if (target >= 0)
		send_to_one(port, &port->peers[target], iov, size);
	else
		flood(port, iov, size);
	return true;
}

static void stop_waiting_for(struct port *port, struct peer *peer)
{
	if (port->awaited == peer) {
		port->awaited = NULL;
		port->ops->resume(port);
	}
	if (port->flow_handler)
		port->flow_handler(port->flow_opaque, peer->index, false);
}

static bool has_moved(const struct peer *peer)
{
	return peer->backlog_bytes && ring_moved(&peer->tx);
}

bool mink_link_can_drain(const struct port *port)
{
	for (uint32_t left = port->backlogged; left; left &= left - 1) {
		if (has_moved(&port->peers[__builtin_ctz(left)]))
			return true;
	}
	return false;
}

static void drain(struct port *port, struct peer *peer)
{
	struct waiting_frame *frame;

	while ((frame = g_queue_peek_head(&peer->backlog)) && has_room(peer, frame->size)) {
		push(port, peer, &(struct iovec){ frame->data, frame->size }, frame->size);
		drop_oldest(peer);
	}
	port->stalled &= ~bit_of(peer);
	if (!frame)
		port->backlogged &= ~bit_of(peer);
	port->ops->set_stall_timer(peer, frame);
	stop_waiting_for(port, peer);
}

void mink_link_drain(struct port *port)
{
	for (uint32_t left = port->backlogged; left; left &= left - 1) {
		if (has_moved(&port->peers[__builtin_ctz(left)]))
			drain(port, &port->peers[__builtin_ctz(left)]);
	}
}

void mink_link_stall(void *opaque)
{
	struct peer *peer = opaque;

	/* If the ring has only just moved, our thread is about to drain the backlog. */
	if (has_moved(peer))
		return;
	peer->port->ops->trace(peer->port, LINK_STALLED, peer->index, 0);
	peer->port->stalled |= bit_of(peer);
	stop_waiting_for(peer->port, peer);
}

void mink_link_backlog_cleanup(struct peer *peer)
{
	struct port *port = peer->port;

	port->ops->set_stall_timer(peer, false);
	if (peer->backlog_bytes && port->flow_handler)
		port->flow_handler(port->flow_opaque, peer->index, false);
	while (peer->backlog_bytes)
		drop_oldest(peer);
}
