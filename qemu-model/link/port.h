/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A port's state, which setup.c makes and port.c runs. */
#ifndef MINK_LINK_PORT_H
#define MINK_LINK_PORT_H

#include "net/net.h"
#include "qemu/event_notifier.h"
#include "qemu/thread.h"
#include "qemu/timer.h"

#include "mac-table.h"
#include "ring.h"

#define MAX_PORTS 32

/* The memfd holds one of these for each port, all zero at first. */
struct inbox {
	/* Clear while the port sleeps. Whoever sets it owes the port a wake-up. */
	uint32_t awake QEMU_ALIGNED(RING_ALIGN);
	struct ring from[MAX_PORTS];
};

struct peer {
	struct port *port;
	unsigned int index;
	struct inbox *inbox;
	EventNotifier wake;
	struct ring_end tx;
	struct ring_end rx;
	/* Whether it has let a full ring stand still, and the ring's tail at the time. */
	bool stalled;
	uint32_t stalled_tail;
	bool wake_due;
	/* Whether we count on it to take our answers unwoken, and its progress when we last did. */
	bool trusted;
	uint32_t trusted_at;
};

struct port {
	NetClientState nc;
	struct inbox *inboxes;
	unsigned int count;
	struct peer peers[MAX_PORTS];
	struct peer *self;
	struct mac_table macs;
	int pcap_fd;

	/* The peer whose full ring holds up our NIC. */
	struct peer *awaited;
	QEMUTimer stall_timer;

	/* Our NIC has refused a frame, which the net layer keeps for it. */
	bool nic_busy;
	unsigned int next_ring;
	QemuThread thread;
	/* The NIC's deferred calls are running, and they cannot defer further ones. */
	bool answering;
	/* We are inside the NIC's call, or it is inside ours. */
	bool nested;
	bool streaming;
	/* The stream had not paused when its section ended. */
	bool flowing;
	bool closing;
};

static inline struct port *to_port(NetClientState *nc)
{
	return container_of(nc, struct port, nc);
}

ssize_t mink_link_send(NetClientState *nc, const struct iovec *iov, int count);
void mink_link_stall(void *opaque);
void *mink_link_thread(void *opaque);

#endif
