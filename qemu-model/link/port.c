// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The receiving side of one port of a learning Ethernet switch that has no process of its own.
 *
 * Every ordered pair of ports has a ring in one memfd, and every port has an eventfd. A sender
 * picks the ring itself (see send.c), and a thread of the receiver hands the frames to its NIC
 * without copying them, one batch in each section.
 *
 * After a burst, the sender itself collects what that peer has sent back. So a peer that
 * acknowledges a stream need not wake the sender's thread, which would preempt the very thread
 * that produces the stream.
 */
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "port.h"

/* Frames taken from one ring before the other rings and the host's other work get a turn. */
#define BATCH 64
/*
 * One section takes in frames for this long, or until it has this many small ones. Their sender
 * would otherwise run out of window before the ACK comes.
 */
#define SECTION_NS 25000
#define SECTION_SMALL_FRAMES 12
/* In a stream, we look at the rings only this often. Each look takes a cache line from the sender. */
#define LOOK_NS 2000
/*
 * A stream ends at a gap between two frames. Its sender may only have been interrupted, and waking
 * it would slow it further. But it may also have run out of window. So the gap is a share of the
 * stream's length so far, which is then the most that a sender can lose by it.
 */
#define GAP_SHARE 4
#define LEAST_GAP_NS 4000
#define MOST_GAP_NS 60000
#define SLICE_NS 100000
/*
 * Naps start after this many sections of a one-way stream, and one that brings no frames takes as
 * many off the count. So a peer that waits for each answer is held up only once in that many.
 */
#define NAP_SECTIONS 32
#define MAX_ONE_WAY (4 * NAP_SECTIONS)

void mink_link_nic_ready(struct port *port)
{
	port->nic_busy = false;
	mink_link_signal(port->self);
}

static void report_corruption(const struct peer *peer)
{
	static bool reported;

	if (!reported)
		g_warning("mink-link: the ring from port %u is corrupt", peer->index);
	reported = true;
}

/* Returns true if it took a whole batch. */
bool mink_link_receive_batch(struct port *port, struct peer *peer)
{
	unsigned int taken;

	for (taken = 0; taken < BATCH && !port->nic_busy && !ring_is_empty(&peer->rx); taken++) {
		size_t size;
		const uint8_t *frame = ring_peek(&peer->rx, &size);

		if (!frame) {
			report_corruption(peer);
			ring_discard(&peer->rx);
			continue;
		}
		mac_table_learn(&port->macs, frame + MAC_BYTES, peer->index);
		port->small_frames += size < LARGE_FRAME;
		port->nic_busy = !port->ops->deliver(port, frame, size);
		ring_pop(&peer->rx, size);
	}
	port->exchange.frames += taken;
	if (taken && ring_take_request(&peer->rx))
		mink_link_signal(peer);
	return taken == BATCH;
}

bool mink_link_has_frames(struct port *port)
{
	for (unsigned int i = 0; i < port->count; i++) {
		if (&port->peers[i] != port->self && !ring_looks_empty(&port->peers[i].rx))
			return true;
	}
	return false;
}

static bool has_work(struct port *port)
{
	return mink_link_can_drain(port) || (!port->nic_busy && mink_link_has_frames(port));
}

bool mink_link_may_sleep(struct port *port)
{
	if (has_work(port))
		return false;
	/* The flag before the look at the rings; pairs with mink_link_wake(). */
	link_store(&port->self->inbox->awake, port->nic_busy);
	link_barrier();
	if (!has_work(port))
		return true;
	link_store(&port->self->inbox->awake, 1);
	return false;
}

bool mink_link_receive(struct port *port)
{
	bool more = false;

	/* Start after the ring that filled the NIC last time, so that no sender starves. */
	for (unsigned int i = 0; i < port->count && !port->nic_busy; i++) {
		struct peer *peer = &port->peers[port->next_ring];

		port->next_ring = (port->next_ring + 1) % port->count;
		if (peer != port->self)
			more |= mink_link_receive_batch(port, peer);
	}
	return more;
}

static bool do_work(struct port *port)
{
	unsigned int before = port->exchange.frames;
	bool more;

	mink_link_drain(port);
	more = mink_link_receive(port);
	port->exchange.woken |= port->exchange.frames != before;
	return more;
}

bool mink_link_poll(struct port *port, int64_t ns, int64_t interval)
{
	for (int64_t now = link_clock(), look = now, end = now + ns; now < end;
	     now = link_clock()) {
		if (now >= look) {
			if (mink_link_has_frames(port))
				return true;
			look = now + interval;
		}
		link_relax();
	}
	return mink_link_has_frames(port);
}

static bool has_own_core(const struct port *port)
{
	return port->spare_core || port->ops->guest_is_idle();
}

/* Only a wake-up tells the thread that there is room again in a full ring, or in the NIC. */
static bool is_held_up(const struct port *port)
{
	return port->backlogged & ~port->stalled || port->nic_busy;
}

bool mink_link_may_poll(const struct port *port)
{
	return has_own_core(port) && !is_held_up(port);
}

/*
 * A thread without a core preempts its guest whenever it is woken, and its answer does the same to
 * the sender. That costs far more than a small frame does. So while the guest only receives, the
 * thread takes naps, and counts as awake during them. Call this once before each section.
 */
static bool should_nap(struct port *port)
{
	if (!mink_link_has_frames(port)) {
		if (port->flowing)
			port->one_way -= MIN(port->one_way, NAP_SECTIONS);
		return false;
	}
	port->one_way = MIN(port->one_way + 1, MAX_ONE_WAY);
	return port->one_way >= NAP_SECTIONS && !has_own_core(port) && !is_held_up(port);
}

/*
 * A peer that is still streaming will collect our frames after its next burst, so it is not
 * woken. If it has taken none by the end of our next section, it is woken after all.
 */
static void wake_unless_busy(struct port *port, struct peer *peer)
{
	uint32_t progress = ring_progress(&peer->tx);

	peer->trusted = port->flowing && (!peer->trusted || progress != peer->trusted_at);
	peer->trusted_at = progress;
	peer->wake_due = peer->trusted && progress != peer->tx.index;
	if (!peer->trusted && progress != peer->tx.index)
		mink_link_wake(peer);
}

void mink_link_wake_answered(struct port *port)
{
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		if (peer->wake_due)
			wake_unless_busy(port, peer);
	}
}

/* Delivers as much of a stream as fits in one section, so that one ACK can cover it all. */
bool mink_link_run_section(struct port *port)
{
	int64_t now = link_clock(), end = now + SECTION_NS, gap;
	int64_t interval = port->flowing ? LOOK_NS : 0;
	bool nap = should_nap(port);

	if (!port->flowing)
		port->stream_start = now;
	gap = CLAMP((now - port->stream_start) / GAP_SHARE, LEAST_GAP_NS, MOST_GAP_NS);

	port->small_frames = 0;
	port->flowing = nap;
	port->ops->begin_section(port);
	if (do_work(port))
		nap = false;
	while (!port->flowing && mink_link_may_poll(port) && mink_link_poll(port, gap, interval)) {
		do_work(port);
		port->flowing = port->small_frames >= SECTION_SMALL_FRAMES || link_clock() >= end;
	}
	port->answering = true;
	port->ops->end_section(port);
	port->answering = false;
	mink_link_wake_answered(port);
	return nap;
}

/* From Linux 6.12, a thread with a short time slice preempts others when it wakes. */
void mink_link_prepare_thread(void)
{
	struct sched_attr attr = {
		.size = sizeof(attr),
		.sched_flags = SCHED_FLAG_KEEP_POLICY,
		.sched_nice = getpriority(PRIO_PROCESS, 0),
		.sched_runtime = SLICE_NS,
	};

	syscall(SYS_sched_setattr, 0, &attr, 0);
}
