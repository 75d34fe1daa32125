/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A port's state, which setup.c makes, and which port.c and send.c work on. */
#ifndef MINK_LINK_PORT_H
#define MINK_LINK_PORT_H

#include "net/net.h"
#include "qemu/event_notifier.h"
#include "qemu/thread.h"
#include "qemu/timer.h"
#include "system/runstate.h"

#include "mac-table.h"
#include "nic.h"
#include "ring.h"

/* The memfd holds one of these for each port, all zero at first. */
struct inbox {
	/* This is 0 while the port's thread sleeps. Whoever sets it to 1 must wake the thread. */
	uint32_t awake QEMU_ALIGNED(RING_ALIGN);
	struct ring from[MINK_LINK_MAX_PORTS];
};

struct waiting_frame {
	QSIMPLEQ_ENTRY(waiting_frame) link;
	size_t size;
	uint8_t data[];
};

struct peer {
	struct port *port;
	unsigned int index;
	struct inbox *inbox;
	EventNotifier wake;
	struct ring_end tx;
	struct ring_end rx;
	/* Frames that wait for room in the ring to this peer. */
	QSIMPLEQ_HEAD(, waiting_frame) backlog;
	size_t backlog_bytes;
	QEMUTimer stall_timer;
	bool wake_due;
	/*
	 * Whether we rely on the peer to collect our frames without being woken, and how far it
	 * had read when we last checked.
	 */
	bool trusted;
	uint32_t trusted_at;
};

/* The time since the guest's last burst, and what linger.c has learnt from those before. */
struct exchange {
	int64_t start;
	unsigned int frames; /* that have been delivered */
	bool woken; /* the port's thread has delivered some of them */
	bool lingered;
	int credit;
	unsigned int count;
	int64_t plain_ns; /* the length of the last one without lingering */
};

struct port {
	NetClientState nc;
	struct inbox *inboxes;
	unsigned int count;
	struct peer peers[MINK_LINK_MAX_PORTS];
	struct peer *self;
	struct mac_table macs;
	int pcap_fd;
	bool spare_core;

	/* One bit for each peer that has a backlog, and for each of those that stand still. */
	uint32_t backlogged;
	uint32_t stalled;
	MinkLinkFlowHandler *flow_handler;
	void *flow_opaque;
	/* Without a flow handler: the peer whose full backlog holds up the whole NIC. */
	struct peer *awaited;

	/* Our NIC has refused a frame, which the net layer keeps for it. */
	bool nic_busy;
	unsigned int next_ring;
	QemuThread thread;
	/* The NIC's deferred calls are running, during which no further call can be deferred. */
	bool answering;
	/* The NIC is calling us or we are calling it, so no frame may be delivered to it now. */
	bool nested;
	unsigned int small_frames; /* in the current section */
	/* The last section ended in the middle of a stream, so another will follow unasked. */
	bool flowing;
	int64_t stream_start;
	/* Counts the sections that have had frames since the guest last sent one. */
	unsigned int one_way;
	struct exchange exchange;
	bool closing;

	/*
	 * While the guest is stopped, we leave the rings and the eventfd alone. It may be
	 * migrating to another QEMU, which then takes over the port.
	 */
	bool stopped;
	QemuCond started;
	VMChangeStateEntry *run_state;
};

static inline struct port *to_port(NetClientState *nc)
{
	return container_of(nc, struct port, nc);
}

/* send.c */
ssize_t mink_link_send(NetClientState *nc, const struct iovec *iov, int count);
void mink_link_wake(struct peer *peer);
/* Whether a peer that has a backlog has made room in its ring. */
bool mink_link_can_drain(const struct port *port);
void mink_link_drain(struct port *port);
void mink_link_backlog_init(struct peer *peer);
void mink_link_backlog_cleanup(struct peer *peer);

/* linger.c: called at the end of each of the NIC's bursts. It may deliver frames. */
void mink_link_linger(struct port *port);

/* port.c */
bool mink_link_receive_batch(struct port *port, struct peer *peer);
/* Delivers a batch from each ring. Returns true if some ring may have more. */
bool mink_link_receive(struct port *port);
bool mink_link_has_frames(struct port *port);
/* If this returns true, the port counts as asleep, and its peers will wake its thread. */
bool mink_link_may_sleep(struct port *port);
void *mink_link_thread(void *opaque);
void mink_link_run_state_changed(void *opaque, bool running, RunState state);

#endif
