// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * -netdev mink-link: one port of a learning Ethernet switch that has no process of its own.
 *
 * Every ordered pair of ports has a ring in one memfd, and every port has an eventfd. A sender
 * picks the ring itself (see send.c), and a thread of the receiver hands the frames to its NIC
 * without copying them. That thread sleeps on the eventfd alone, because a turn of QEMU's main
 * loop costs more than the rest of a frame's journey. It works under the BQL, which guards all
 * of struct port.
 *
 * A "section" below is the time between defer_call_begin() and defer_call_end(). A NIC that
 * sends a burst inside one pays for a single memory barrier, and each batch of received frames
 * is delivered inside one. After a burst, the sender itself collects what that peer has sent
 * back. So a peer that acknowledges a stream need not wake the sender's thread, which would
 * preempt the very thread that produces the stream.
 */
#include "qemu/osdep.h"
#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include "qemu/defer-call.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/processor.h"
#include "qemu/rcu.h"
#include "system/cpus.h"

#include "port.h"

/* Frames taken from one ring before the other rings and the BQL's other users get a turn. */
#define BATCH 64
/* While the guest is idle, the thread polls this long before it sleeps. */
#define POLL_NS 100000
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
#define NAP_US 25

static void mink_link_nic_ready(NetClientState *nc, ssize_t size)
{
	struct port *port = to_port(nc);

	port->nic_busy = false;
	event_notifier_set(&port->self->wake);
}

static void deliver(struct port *port, const uint8_t *frame, size_t size)
{
	uint8_t padded[ETH_ZLEN];
	size_t padded_size = sizeof(padded);

	if (net_peer_needs_padding(&port->nc) &&
	    eth_pad_short_frame(padded, &padded_size, frame, size)) {
		frame = padded;
		size = padded_size;
	}
	port->nic_busy = !qemu_send_packet_async(&port->nc, frame, size, mink_link_nic_ready);
}

/* Returns true if it took a whole batch. */
bool mink_link_receive_batch(struct port *port, struct peer *peer)
{
	unsigned int taken;

	for (taken = 0; taken < BATCH && !port->nic_busy && !ring_is_empty(&peer->rx); taken++) {
		size_t size;
		const uint8_t *frame = ring_peek(&peer->rx, &size);

		if (!frame) {
			warn_report_once("mink-link: the ring from port %u is corrupt",
					 peer->index);
			ring_discard(&peer->rx);
			continue;
		}
		mac_table_learn(&port->macs, frame + ETH_ALEN, peer->index);
		port->small_frames += size < KiB;
		deliver(port, frame, size);
		ring_pop(&peer->rx, size);
	}
	port->exchange.frames += taken;
	if (taken && ring_take_request(&peer->rx))
		event_notifier_set(&peer->wake);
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
	qatomic_set_mb(&port->self->inbox->awake, port->nic_busy);
	if (!has_work(port))
		return true;
	qatomic_set(&port->self->inbox->awake, 1);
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

/* Spins until a frame arrives or `ns` have passed. The caller need not hold the BQL. */
static bool poll_rings(struct port *port, int64_t ns, int64_t interval)
{
	for (int64_t now = get_clock(), look = now, end = now + ns; now < end; now = get_clock()) {
		if (now >= look) {
			if (mink_link_has_frames(port))
				return true;
			look = now + interval;
		}
		cpu_relax();
	}
	return mink_link_has_frames(port);
}

/* Under KVM the guest's CPUs idle inside the kernel, and so never seem to. */
static bool has_own_core(const struct port *port)
{
	return port->spare_core || all_cpu_threads_idle();
}

/* Only a wake-up tells the thread that there is room again in a full ring, or in the NIC. */
static bool is_held_up(const struct port *port)
{
	return port->backlogged & ~port->stalled || port->nic_busy;
}

static bool may_poll(const struct port *port)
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

static void wake_answered(struct port *port)
{
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		if (peer->wake_due)
			wake_unless_busy(port, peer);
	}
}

/*
 * Delivers as much of a stream as fits in one section, so that one ACK can cover it all. Returns
 * true if the thread should nap before the next.
 */
static bool run_section(struct port *port)
{
	int64_t now = get_clock(), end = now + SECTION_NS, gap;
	int64_t interval = port->flowing ? LOOK_NS : 0;
	bool nap = should_nap(port);

	if (!port->flowing)
		port->stream_start = now;
	gap = CLAMP((now - port->stream_start) / GAP_SHARE, LEAST_GAP_NS, MOST_GAP_NS);

	/* Each of the NIC's DMAs takes this lock too, and needs no memory barrier when nested. */
	RCU_READ_LOCK_GUARD();
	port->small_frames = 0;
	port->flowing = nap;
	defer_call_begin();
	if (do_work(port))
		nap = false;
	while (!port->flowing && may_poll(port) && poll_rings(port, gap, interval)) {
		do_work(port);
		port->flowing = port->small_frames >= SECTION_SMALL_FRAMES || get_clock() >= end;
	}
	port->answering = true;
	defer_call_end();
	port->answering = false;
	wake_answered(port);
	return nap;
}

/* From Linux 6.12, a thread with a short time slice preempts others when it wakes. */
static void ask_for_short_slice(void)
{
	struct sched_attr attr = {
		.size = sizeof(attr),
		.sched_flags = SCHED_FLAG_KEEP_POLICY,
		.sched_nice = getpriority(PRIO_PROCESS, 0),
		.sched_runtime = SLICE_NS,
	};

	syscall(SYS_sched_setattr, 0, &attr, 0);
}

void *mink_link_thread(void *opaque)
{
	struct port *port = opaque;

	ask_for_short_slice();
	rcu_register_thread();
	bql_lock();
	while (!port->closing) {
		bool idle, nap;

		if (port->stopped) {
			qemu_cond_wait_bql(&port->started);
			continue;
		}
		nap = run_section(port);
		if (!port->flowing && may_poll(port)) {
			bql_unlock();
			poll_rings(port, POLL_NS, 0);
			bql_lock();
		}
		idle = !port->flowing && mink_link_may_sleep(port);

		bql_unlock();
		if (idle)
			event_notifier_test_and_clear(&port->self->wake);
		else if (nap)
			g_usleep(NAP_US);
		bql_lock();
		/* The wake-up may have been meant for the QEMU that has taken over. */
		if (idle && port->stopped)
			event_notifier_set(&port->self->wake);
	}
	bql_unlock();
	rcu_unregister_thread();
	return NULL;
}

void mink_link_run_state_changed(void *opaque, bool running, RunState state)
{
	struct port *port = opaque;

	port->stopped = !running;
	if (!running) {
		port->flowing = false;
		wake_answered(port);
		event_notifier_set(&port->self->wake);
		return;
	}
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		ring_attach_consumer(&peer->rx);
		/* With a backlog, we had the ring all along, and must still see that it has moved. */
		if (!peer->backlog_bytes)
			ring_attach_producer(&peer->tx);
	}
	qemu_cond_signal(&port->started);
}
