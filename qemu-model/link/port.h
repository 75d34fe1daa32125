/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One port of the link. Its host, which is QEMU (netdev.c) or mink-device, gives it a NIC and a
 * thread, and makes one call at a time.
 */
#ifndef MINK_LINK_PORT_H
#define MINK_LINK_PORT_H

#include "mac-table.h"
#include "ring.h"

/* How long a full ring may stand still before the NIC stops waiting for it. */
#define MINK_LINK_STALL_MS 2000
/* While it has a core, the port's thread polls this long before it sleeps. */
#define MINK_LINK_POLL_NS 100000
#define MINK_LINK_NAP_NS 25000

/* The memfd holds one of these for each port, all zero at first. */
struct inbox {
	/* This is 0 while the port's thread sleeps. Whoever sets it to 1 must wake the thread. */
	uint32_t awake RING_ALIGNED;
	struct ring from[MINK_LINK_MAX_PORTS];
};

struct peer {
	struct port *port;
	unsigned int index;
	struct inbox *inbox;
	int eventfd;
	struct ring_end tx;
	struct ring_end rx;
	/* Frames that wait for room in the ring to this peer. */
	GQueue backlog;
	size_t backlog_bytes;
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

enum link_event {
	LINK_PUSH_BACK,
	LINK_STALLED,
	LINK_DROP
};

/*
 * A "section" is a stretch of work whose follow-ups the host defers to its end. A NIC that sends a
 * burst inside one pays for a single memory barrier, and it answers the frames that are delivered
 * inside one all together.
 */
struct port_ops {
	/* Returns false if the NIC takes no more until mink_link_nic_ready(). */
	bool (*deliver)(struct port *port, const uint8_t *frame, size_t size);
	void (*begin_section)(struct port *port);
	void (*end_section)(struct port *port);
	/* Asks for one call of mink_link_burst_sent(), at the end of the section if there is one. */
	void (*defer_burst)(struct peer *peer);
	/* Asks for mink_link_stall() after MINK_LINK_STALL_MS from now, or no longer does. */
	void (*set_stall_timer)(struct peer *peer, bool on);
	/* Says that mink_link_send() may take the frame that it has turned down. */
	void (*resume)(struct port *port);
	bool (*guest_is_idle)(void);
	/* Whether this is the work of a doorbell, and whether the guest's other CPUs are idle. */
	bool (*in_doorbell)(struct port *port);
	bool (*others_are_idle)(void);
	void (*trace)(struct port *port, enum link_event event, unsigned int peer, size_t size);
	/* A longer one has little to gain from lingering, during which the host does nothing else. */
	int64_t longest_exchange_ns;
};

struct port {
	const struct port_ops *ops;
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

	/* Our NIC has refused a frame, which the host keeps for it. */
	bool nic_busy;
	unsigned int next_ring;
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
};

/* setup.c. The descriptors stay the caller's. If this fails, errno says why. */
bool mink_link_open(struct port *port, int memfd, const int *eventfds, unsigned int count,
		    unsigned int index);
void mink_link_close(struct port *port);
/* Between these two, the port leaves the rings alone, and another process may take it over. */
void mink_link_stop(struct port *port);
void mink_link_start(struct port *port);

/* send.c. Only for a NIC without a flow handler can this return false, and leave it the frame. */
bool mink_link_send(struct port *port, const struct iovec *iov, size_t size);
void mink_link_burst_sent(void *peer);
void mink_link_stall(void *peer);
void mink_link_signal(const struct peer *peer);
void mink_link_wake(struct peer *peer);
/* Whether a peer that has a backlog has made room in its ring. */
bool mink_link_can_drain(const struct port *port);
void mink_link_drain(struct port *port);
void mink_link_backlog_cleanup(struct peer *peer);

/* capture.c: appends a frame to the port's pcap file, which has nanosecond timestamps. */
void mink_link_capture(const struct port *port, const struct iovec *iov, size_t size);

/* linger.c: called at the end of each of the NIC's bursts. It may deliver frames. */
void mink_link_linger(struct port *port);

/* port.c */
void mink_link_nic_ready(struct port *port);
bool mink_link_receive_batch(struct port *port, struct peer *peer);
/* Delivers a batch from each ring. Returns true if some ring may have more. */
bool mink_link_receive(struct port *port);
bool mink_link_has_frames(struct port *port);
void mink_link_wake_answered(struct port *port);
/*
 * The port's thread calls these in turn. It runs a section, which returns true if it should nap
 * before the next. If no stream is flowing, it then polls if it may, and sleeps if it may.
 */
void mink_link_prepare_thread(void);
bool mink_link_run_section(struct port *port);
bool mink_link_may_poll(const struct port *port);
/* Spins until a frame arrives or `ns` have passed. Other calls may be made meanwhile. */
bool mink_link_poll(struct port *port, int64_t ns, int64_t interval);
/* If this returns true, the port counts as asleep, and its peers will signal its eventfd. */
bool mink_link_may_sleep(struct port *port);

#endif
