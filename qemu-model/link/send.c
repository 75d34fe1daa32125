// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sending, with flow control for each destination.
 *
 * A frame that finds its ring full waits in that peer's backlog, so that frames for other
 * peers pass it. A NIC that has a flow handler is told to pause for that peer alone. Any
 * other NIC can only be paused as a whole, which is left until the backlog is full too.
 */
#include "qemu/osdep.h"
#include "net/queue.h"
#include "qemu/defer-call.h"
#include "qemu/processor.h"

#include "capture.h"
#include "port.h"
#include "trace.h"

/* More than a TCP connection has in flight with Linux's default buffers. */
#define BACKLOG_BYTES (8 * MiB)
/* How long a full ring may stand still before the NIC stops waiting for it. */
#define STALL_MS 2000
#define ROOM_NS 10000
/*
 * Frames up to this size, such as READ requests, are announced at the end of their burst. On a
 * wire they follow each other too closely for the receiver to answer one before it has the next.
 */
#define SMALL_FRAME 124

void mink_link_wake(struct peer *peer)
{
	/* Store the ring's head before loading the flag. Pairs with mink_link_may_sleep(). */
	smp_mb();
	if (!qatomic_read(&peer->inbox->awake) && !qatomic_xchg(&peer->inbox->awake, 1))
		event_notifier_set(&peer->wake);
}

static void mink_link_burst_sent(void *opaque)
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
static void push(struct port *port, struct peer *peer, const struct iovec *iov, int count,
		 size_t size)
{
	ring_push(&peer->tx, iov, count, size);

	if (size > SMALL_FRAME || port->answering)
		ring_announce(&peer->tx);
	/*
	 * Wake a sleeping peer at once, since waking takes longer than most bursts. One that looks
	 * awake, or that comes too early and sleeps again, is checked after the burst.
	 */
	if (!qatomic_read(&peer->inbox->awake) && !(port->answering && port->flowing))
		mink_link_wake(peer);
	if (port->answering) {
		peer->wake_due = true;
	} else {
		bool nested = port->nested;

		port->one_way = 0;
		/* Outside a deferred section, defer_call() calls at once, and that must not receive. */
		port->nested = true;
		defer_call(mink_link_burst_sent, peer);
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
	for (int64_t end = get_clock() + ROOM_NS; get_clock() < end && !ring_moved(&peer->tx);)
		cpu_relax();
	return has_room(peer, size);
}

static void start_stall_timer(struct peer *peer)
{
	timer_mod(&peer->stall_timer, qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + STALL_MS);
}

static void add_to_backlog(struct port *port, struct peer *peer, const struct iovec *iov, int count,
			   size_t size)
{
	struct waiting_frame *frame = g_malloc(sizeof(*frame) + size);

	frame->size = iov_to_buf(iov, count, 0, frame->data, size);
	QSIMPLEQ_INSERT_TAIL(&peer->backlog, frame, link);
	peer->backlog_bytes += ring_span(size);
	if (port->backlogged & BIT(peer->index))
		return;
	trace_mink_link_push_back(peer->index);
	port->backlogged |= BIT(peer->index);
	start_stall_timer(peer);
}

static void drop_oldest(struct peer *peer)
{
	struct waiting_frame *frame = QSIMPLEQ_FIRST(&peer->backlog);

	QSIMPLEQ_REMOVE_HEAD(&peer->backlog, link);
	peer->backlog_bytes -= ring_span(frame->size);
	g_free(frame);
}

static void send_to_one(struct port *port, struct peer *peer, const struct iovec *iov, int count,
			size_t size)
{
	if (!peer->backlog_bytes && gets_room(peer, size)) {
		push(port, peer, iov, count, size);
		return;
	}
	if (peer->backlog_bytes < BACKLOG_BYTES)
		add_to_backlog(port, peer, iov, count, size);
	else
		trace_mink_link_drop(peer->index, size);
	if (port->flow_handler && !(port->stalled & BIT(peer->index)))
		port->flow_handler(port->flow_opaque, peer->index, true);
}

/* A flooded frame waits for nobody, or one slow peer would hold it up for all. */
static void flood(struct port *port, const struct iovec *iov, int count, size_t size)
{
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		if (peer == port->self)
			continue;
		if (!peer->backlog_bytes && ring_has_room(&peer->tx, size))
			push(port, peer, iov, count, size);
		else
			trace_mink_link_drop(peer->index, size);
	}
}

ssize_t mink_link_send(NetClientState *nc, const struct iovec *iov, int count)
{
	struct port *port = to_port(nc);
	size_t size = iov_size(iov, count);
	uint8_t mac[ETH_ALEN];
	int target;

	if (!ring_carries(size)) {
		trace_mink_link_bad_size(size);
		return -EMSGSIZE;
	}

	iov_to_buf(iov, count, 0, mac, sizeof(mac));
	target = mac_table_find(&port->macs, mac);
	if (target >= 0 && port->peers[target].backlog_bytes >= BACKLOG_BYTES &&
	    !port->flow_handler && !(port->stalled & BIT(target))) {
		port->awaited = &port->peers[target];
		return 0;
	}

	/* Capture the frame before sending it, so that no answer can precede it in the file. */
	if (port->pcap_fd >= 0)
		mink_link_capture(port->pcap_fd, iov, count, size);

	if (target >= 0)
		send_to_one(port, &port->peers[target], iov, count, size);
	else
		flood(port, iov, count, size);
	return size;
}

static void resume_sending(struct port *port)
{
	port->awaited = NULL;
	if (!port->nc.peer || port->nc.peer->info->type != NET_CLIENT_DRIVER_NIC) {
		qemu_flush_queued_packets(&port->nc);
		return;
	}
	/* qemu_flush_queued_packets() would also wake the main loop, which a NIC does not need. */
	port->nc.receive_disabled = 0;
	qemu_net_queue_flush(port->nc.incoming_queue);
}

static void stop_waiting_for(struct port *port, struct peer *peer)
{
	if (port->awaited == peer)
		resume_sending(port);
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
		if (has_moved(&port->peers[ctz32(left)]))
			return true;
	}
	return false;
}

static void drain(struct port *port, struct peer *peer)
{
	struct waiting_frame *frame;

	while ((frame = QSIMPLEQ_FIRST(&peer->backlog)) && has_room(peer, frame->size)) {
		push(port, peer, &(struct iovec){ frame->data, frame->size }, 1, frame->size);
		drop_oldest(peer);
	}
	port->stalled &= ~BIT(peer->index);
	if (frame) {
		start_stall_timer(peer);
	} else {
		port->backlogged &= ~BIT(peer->index);
		timer_del(&peer->stall_timer);
	}
	stop_waiting_for(port, peer);
}

void mink_link_drain(struct port *port)
{
	for (uint32_t left = port->backlogged; left; left &= left - 1) {
		if (has_moved(&port->peers[ctz32(left)]))
			drain(port, &port->peers[ctz32(left)]);
	}
}

static void mink_link_stall(void *opaque)
{
	struct peer *peer = opaque;

	/* If the ring has only just moved, our thread is about to drain the backlog. */
	if (has_moved(peer))
		return;
	trace_mink_link_stalled(peer->index);
	peer->port->stalled |= BIT(peer->index);
	stop_waiting_for(peer->port, peer);
}

void mink_link_backlog_init(struct peer *peer)
{
	QSIMPLEQ_INIT(&peer->backlog);
	timer_init_ms(&peer->stall_timer, QEMU_CLOCK_VIRTUAL, mink_link_stall, peer);
}

void mink_link_backlog_cleanup(struct peer *peer)
{
	struct port *port = peer->port;

	timer_del(&peer->stall_timer);
	if (peer->backlog_bytes && port->flow_handler)
		port->flow_handler(port->flow_opaque, peer->index, false);
	while (peer->backlog_bytes)
		drop_oldest(peer);
}

static struct port *port_of(NetClientState *nic)
{
	return mink_link_is_peer(nic) ? to_port(nic->peer) : NULL;
}

void mink_link_set_flow_handler(NetClientState *nic, MinkLinkFlowHandler *handler, void *opaque)
{
	struct port *port = port_of(nic);

	if (port) {
		port->flow_handler = handler;
		port->flow_opaque = opaque;
	}
}

int mink_link_find_peer(NetClientState *nic, const uint8_t *mac)
{
	struct port *port = port_of(nic);

	return port ? mac_table_find(&port->macs, mac) : -1;
}

void mink_link_record(NetClientState *nic, const void *frame, size_t size)
{
	const struct port *port = port_of(nic);

	if (port && port->pcap_fd >= 0)
		mink_link_capture(port->pcap_fd, &(struct iovec){ (void *)frame, size }, 1, size);
}
