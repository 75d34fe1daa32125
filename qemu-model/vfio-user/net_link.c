// SPDX-License-Identifier: GPL-2.0-or-later
/* The launcher's link as the card's port. The event loop is the port's thread. */
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "device.h"
#include "link/port.h"
#include "trace-formats.h"

struct link {
	struct port port;
	struct device *dev;
	struct watch wake;
	bool in_section;
	/* What the end of the section has to do: run the core, and end a burst to these peers. */
	bool delivered;
	uint32_t bursts;
	int64_t busy_at; /* when an event or a frame last came, if we have a core to poll on */
	uint64_t stall_at[MINK_LINK_MAX_PORTS];
};

static struct link *link_of(struct port *port)
{
	return container_of(port, struct link, port);
}

static void note_work(struct link *link)
{
	if (link->port.spare_core)
		link->busy_at = link_clock();
}

static bool mink_link_deliver(struct port *port, const uint8_t *frame, size_t size)
{
	struct link *link = link_of(port);

	mink_receive(link->dev->core, frame, size);
	if (link->in_section)
		link->delivered = true;
	else
		mink_run(link->dev->core);
	return true;
}

static void mink_link_begin_section(struct port *port)
{
	link_of(port)->in_section = true;
}

static void mink_link_end_section(struct port *port)
{
	struct link *link = link_of(port);

	link->in_section = false;
	if (link->delivered) {
		mink_run(link->dev->core);
		note_work(link);
	}
	link->delivered = false;
	for (; link->bursts; link->bursts &= link->bursts - 1)
		mink_link_burst_sent(&port->peers[__builtin_ctz(link->bursts)]);
}

static void mink_link_defer_burst(struct peer *peer)
{
	if (link_of(peer->port)->in_section)
		link_of(peer->port)->bursts |= 1U << peer->index;
	else
		mink_link_burst_sent(peer);
}

static void mink_link_set_stall_timer(struct peer *peer, bool on)
{
	struct link *link = link_of(peer->port);

	link->stall_at[peer->index] =
		on ? mink_loop_now(&link->dev->loop) + MINK_LINK_STALL_MS * 1000000ULL : MINK_NEVER;
}

/* We cannot see the guest's CPUs. They do not wait for us, so we never hold them up. */
static bool mink_link_guest_is_idle(void)
{
	return false;
}

static bool mink_link_others_are_idle(void)
{
	return true;
}

/* A guest that has filled a nap with doorbells does not wait for an answer. */
static bool mink_link_in_doorbell(struct port *port)
{
	const struct device *dev = link_of(port)->dev;

	return dev->rung && !dev->nap.taken;
}

static void mink_link_trace(struct port *port, enum link_event event, unsigned int peer,
			    size_t size)
{
	if (event == LINK_PUSH_BACK)
		mink_trace_line(link_of(port)->dev, FORMAT_link_push_back, peer);
	else if (event == LINK_STALLED)
		mink_trace_line(link_of(port)->dev, FORMAT_link_stalled, peer);
	else
		mink_trace_line(link_of(port)->dev, FORMAT_link_drop, peer, size);
}

static const struct port_ops port_ops = {
	.deliver = mink_link_deliver,
	.begin_section = mink_link_begin_section,
	.end_section = mink_link_end_section,
	.defer_burst = mink_link_defer_burst,
	.set_stall_timer = mink_link_set_stall_timer,
	.guest_is_idle = mink_link_guest_is_idle,
	.in_doorbell = mink_link_in_doorbell,
	.others_are_idle = mink_link_others_are_idle,
	.trace = mink_link_trace,
	.longest_exchange_ns = 250000,
};

static void mink_link_flow_changed(void *core, unsigned int peer, bool paused)
{
	(paused ? mink_pause_peer : mink_resume_peer)(core, peer);
}

static bool mink_link_net_send(struct device *dev, const void *frame, size_t len)
{
	return !ring_carries(len) ||
	       mink_link_send(dev->net.state, &(struct iovec){ (void *)frame, len }, len);
}

static void mink_link_net_loop_back(struct device *dev, const void *frame, size_t len)
{
	const struct port *port = dev->net.state;

	if (port->pcap_fd >= 0)
		mink_link_capture(port, &(struct iovec){ (void *)frame, len }, len);
}

static int mink_link_net_find_peer(struct device *dev, const uint8_t *mac)
{
	return mac_table_find(&((struct port *)dev->net.state)->macs, mac);
}

static void mink_link_net_begin(struct device *dev)
{
	note_work(link_of(dev->net.state));
	mink_link_begin_section(dev->net.state);
}

static void mink_link_net_end(struct device *dev)
{
	mink_link_end_section(dev->net.state);
}

static void mink_link_net_stop(struct device *dev)
{
	mink_link_stop(dev->net.state);
}

/* Gives up on the peers that have stood still. Returns the time until it might again, or -1. */
static int64_t check_stalls(struct link *link)
{
	struct port *port = &link->port;
	uint64_t least = UINT64_MAX;

	for (uint32_t left = port->backlogged & ~port->stalled; left; left &= left - 1) {
		uint64_t now = mink_loop_now(&link->dev->loop);
		unsigned int peer = __builtin_ctz(left);

		if (link->stall_at[peer] <= now)
			mink_link_stall(&port->peers[peer]);
		least = MIN(least, MAX(link->stall_at[peer], now) - now);
	}
	return least;
}

static int64_t mink_link_net_turn(struct device *dev)
{
	struct port *port = dev->net.state;
	struct link *link = link_of(port);
	bool nap = mink_link_run_section(port);
	int64_t until_stall = check_stalls(link);

	if (port->flowing)
		return nap ? MINK_LINK_NAP_NS : 0;
	/* With a core of our own, we poll the client and the rings in turn. */
	if (mink_link_may_poll(port) && link_clock() - link->busy_at < MINK_LINK_POLL_NS)
		return 0;
	return mink_link_may_sleep(port) ? until_stall : 0;
}

/* The next turn does the work. */
static void mink_link_woken(struct device *dev, struct watch *watch)
{
}

static int read_number(const char *key, const char *text, unsigned int most)
{
	guint64 number;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, most, &number, NULL))
		errx(EXIT_USAGE, "--link needs %s, with a number of at most %u", key, most);
	return number;
}

enum {
	MEMFD,
	EVENTFDS,
	PORT,
	PCAP_FD,
	SPARE_CORE,
	KEYS
};

static void open_port(struct port *port, char *const values[KEYS])
{
	g_auto(GStrv) names = g_strsplit(values[EVENTFDS] ?: "", ":", MINK_LINK_MAX_PORTS);
	int memfd = read_number("memfd", values[MEMFD], INT_MAX);
	int eventfds[MINK_LINK_MAX_PORTS];
	unsigned int count = 0;

	do
		eventfds[count] = read_number("eventfds", names[count], INT_MAX);
	while (names[++count]);
	port->pcap_fd = values[PCAP_FD] ? read_number("pcap-fd", values[PCAP_FD], INT_MAX) : -1;
	port->spare_core = !g_strcmp0(values[SPARE_CORE], "on");
	if (!mink_link_open(port, memfd, eventfds, count,
			    read_number("port", values[PORT], count - 1)))
		err(EXIT_FAILURE, "cannot seal, size and map memfd %d", memfd);
	close(memfd);
}

void mink_net_join_link(struct device *dev, char *options)
{
	static char *const keys[] = { "memfd", "eventfds", "port", "pcap-fd", "spare-core", NULL };
	struct link *link = g_new0(struct link, 1);
	struct port *port = &link->port;
	char *values[KEYS] = {};

	while (*options) {
		char *value;
		int key = getsubopt(&options, keys, &value);

		if (key < 0)
			errx(EXIT_USAGE, "--link has no option '%s'", value);
		values[key] = value;
	}
	open_port(port, values);
	port->ops = &port_ops;
	port->flow_handler = mink_link_flow_changed;
	port->flow_opaque = dev->core;
	mink_link_start(port);

	link->dev = dev;
	link->wake = (struct watch){ port->self->eventfd, mink_link_woken };
	/* Each signal is an edge, so the eventfd need not be read. */
	mink_watch(dev->loop.epoll, &link->wake, EPOLLIN | EPOLLET);
	dev->net = (struct net){
		.state = port,
		.send = mink_link_net_send,
		.loop_back = mink_link_net_loop_back,
		.find_peer = mink_link_net_find_peer,
		.begin = mink_link_net_begin,
		.end = mink_link_net_end,
		.turn = mink_link_net_turn,
		.stop = mink_link_net_stop,
	};
}
