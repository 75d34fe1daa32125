// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * -netdev mink-link: creating a port from the file descriptors in its options, and its thread.
 * That sleeps on the eventfd alone, because a turn of QEMU's main loop costs more than the rest of
 * a frame's journey.
 */
#include "qemu/osdep.h"
#include <sys/eventfd.h>
#include "monitor/monitor.h"
#include "net/clients.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "qemu/rcu.h"

#include "netdev.h"

/* The port starts before any NIC can send to it, and stops after they all have. */
#define RUN_STATE_PRIORITY (-2)

static void *mink_link_thread(void *opaque)
{
	MinkLink *link = opaque;
	struct port *port = &link->port;

	mink_link_prepare_thread();
	rcu_register_thread();
	bql_lock();
	while (!link->closing) {
		eventfd_t count;
		bool idle, nap;

		if (link->stopped) {
			qemu_cond_wait_bql(&link->started);
			continue;
		}
		nap = mink_link_run_section(port);
		if (!port->flowing && mink_link_may_poll(port)) {
			bql_unlock();
			mink_link_poll(port, MINK_LINK_POLL_NS, 0);
			bql_lock();
		}
		idle = !port->flowing && mink_link_may_sleep(port);

		bql_unlock();
		if (idle)
			eventfd_read(port->self->eventfd, &count);
		else if (nap)
			g_usleep(MINK_LINK_NAP_NS / SCALE_US);
		bql_lock();
		/* The wake-up may have been meant for the QEMU that has taken over. */
		if (idle && link->stopped)
			mink_link_signal(port->self);
	}
	bql_unlock();
	rcu_unregister_thread();
	return NULL;
}

static void mink_link_run_state_changed(void *opaque, bool running, RunState state)
{
	MinkLink *link = opaque;

	link->stopped = !running;
	if (running) {
		mink_link_start(&link->port);
		qemu_cond_signal(&link->started);
	} else {
		mink_link_stop(&link->port);
		mink_link_signal(link->port.self);
	}
}

static void mink_link_cleanup(NetClientState *nc)
{
	MinkLink *link = mink_link_of(nc);

	if (link->port.inboxes) {
		link->closing = true;
		mink_link_signal(link->port.self);
		qemu_cond_signal(&link->started);
		qemu_del_vm_change_state_handler(link->run_state);
		bql_unlock();
		qemu_thread_join(&link->thread);
		bql_lock();
		qemu_cond_destroy(&link->started);
		qemu_purge_queued_packets(nc);
		mink_link_close(&link->port);
	}
	for (unsigned int i = 0; i < link->eventfd_count; i++)
		close(link->eventfds[i]);
	if (link->port.pcap_fd >= 0)
		close(link->port.pcap_fd);
}

static NetClientInfo mink_link_info = {
	.type = NET_CLIENT_DRIVER_MINK_LINK,
	.size = sizeof(MinkLink),
	.receive_iov = mink_link_send_iov,
	.cleanup = mink_link_cleanup,
};

static int take_fd(const char *name, Error **errp)
{
	int fd = monitor_fd_param(monitor_cur(), name, errp);

	if (fd >= 0 && fcntl(fd, F_SETFD, FD_CLOEXEC)) {
		error_setg_errno(errp, errno, "cannot use file descriptor %s", name);
		return -1;
	}
	return fd;
}

static bool take_eventfds(MinkLink *link, const NetdevMinkLinkOptions *options, Error **errp)
{
	g_auto(GStrv) names = g_strsplit(options->eventfds, ":", -1);
	unsigned int count = g_strv_length(names);

	if (count > MINK_LINK_MAX_PORTS) {
		error_setg(errp, "a link has at most %d ports, not %u", MINK_LINK_MAX_PORTS, count);
		return false;
	}
	if (options->port >= count) {
		error_setg(errp, "port %u is not among the %u eventfds", options->port, count);
		return false;
	}
	while (link->eventfd_count < count) {
		int fd = take_fd(names[link->eventfd_count], errp);

		if (fd < 0)
			return false;
		/* The eventfd must block, because the port's thread sleeps by reading it. */
		g_unix_set_fd_nonblocking(fd, false, NULL);
		link->eventfds[link->eventfd_count++] = fd;
	}
	return true;
}

static bool open_port(MinkLink *link, const NetdevMinkLinkOptions *options, Error **errp)
{
	struct port *port = &link->port;
	int memfd;

	port->ops = &mink_link_qemu_ops;
	port->spare_core = options->spare_core;
	port->pcap_fd = options->pcap_fd ? take_fd(options->pcap_fd, errp) : -1;
	if ((options->pcap_fd && port->pcap_fd < 0) || !take_eventfds(link, options, errp))
		return false;
	memfd = take_fd(options->memfd, errp);
	if (memfd < 0)
		return false;
	if (!mink_link_open(port, memfd, link->eventfds, link->eventfd_count, options->port))
		error_setg_errno(errp, errno, "cannot seal, size and map memfd %s", options->memfd);
	close(memfd);
	return port->inboxes;
}

int mink_link_init(const Netdev *netdev, const char *name, NetClientState *nic, Error **errp)
{
	const NetdevMinkLinkOptions *options = &netdev->u.mink_link;
	MinkLink *link = mink_link_of(qemu_new_net_client(&mink_link_info, nic, "mink-link", name));

	if (!open_port(link, options, errp)) {
		qemu_del_net_client(&link->nc);
		return -1;
	}

	for (unsigned int i = 0; i < link->port.count; i++)
		timer_init_ms(&link->stall_timers[i], QEMU_CLOCK_VIRTUAL, mink_link_stall,
			      &link->port.peers[i]);
	qemu_cond_init(&link->started);
	link->run_state = qemu_add_vm_change_state_handler_prio(mink_link_run_state_changed, link,
								RUN_STATE_PRIORITY);
	mink_link_run_state_changed(link, runstate_is_running(), runstate_get());
	qemu_thread_create(&link->thread, "mink-link", mink_link_thread, link,
			   QEMU_THREAD_JOINABLE);
	qemu_set_info_str(&link->nc, "port %u of %u", options->port, link->port.count);
	return 0;
}
