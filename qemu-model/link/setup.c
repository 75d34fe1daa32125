// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating a port from the file descriptors in its options, and destroying it. */
#include "qemu/osdep.h"
#include "monitor/monitor.h"
#include "net/clients.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"

#include "port.h"

/* The port starts before any NIC can send to it, and stops after they all have. */
#define RUN_STATE_PRIORITY (-2)

static void mink_link_cleanup(NetClientState *nc)
{
	struct port *port = to_port(nc);

	if (port->inboxes) {
		port->closing = true;
		event_notifier_set(&port->self->wake);
		qemu_cond_signal(&port->started);
		qemu_del_vm_change_state_handler(port->run_state);
		bql_unlock();
		qemu_thread_join(&port->thread);
		bql_lock();
		qemu_cond_destroy(&port->started);
		qemu_purge_queued_packets(nc);
		for (unsigned int i = 0; i < port->count; i++)
			mink_link_backlog_cleanup(&port->peers[i]);
		munmap(port->inboxes, port->count * sizeof(struct inbox));
	}
	for (unsigned int i = 0; i < port->count; i++)
		event_notifier_cleanup(&port->peers[i].wake);
	if (port->pcap_fd >= 0)
		close(port->pcap_fd);
}

static NetClientInfo mink_link_info = {
	.type = NET_CLIENT_DRIVER_MINK_LINK,
	.size = sizeof(struct port),
	.receive_iov = mink_link_send,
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

static bool take_eventfds(struct port *port, const NetdevMinkLinkOptions *options, Error **errp)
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
	for (; port->count < count; port->count++) {
		int fd = take_fd(names[port->count], errp);

		if (fd < 0)
			return false;
		/* The eventfd must block, because the port's thread sleeps by reading it. */
		g_unix_set_fd_nonblocking(fd, false, NULL);
		event_notifier_init_fd(&port->peers[port->count].wake, fd);
	}
	port->self = &port->peers[options->port];
	return true;
}

static bool map_inboxes(struct port *port, const char *name, Error **errp)
{
	size_t size = port->count * sizeof(struct inbox);
	void *memory = MAP_FAILED;
	int fd = take_fd(name, errp);

	if (fd < 0)
		return false;
	/*
	 * The seal stops a peer from shrinking the file under our mapping, which would crash us.
	 * The file is sparse, so a ring that is never used takes no memory.
	 */
	if (!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) && !ftruncate(fd, size))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		error_setg_errno(errp, errno, "cannot seal, size and map memfd %s", name);
	else
		port->inboxes = memory;
	close(fd);
	return port->inboxes;
}

static bool take_fds(struct port *port, const NetdevMinkLinkOptions *options, Error **errp)
{
	port->pcap_fd = options->pcap_fd ? take_fd(options->pcap_fd, errp) : -1;
	if (options->pcap_fd && port->pcap_fd < 0)
		return false;
	return take_eventfds(port, options, errp) && map_inboxes(port, options->memfd, errp);
}

int mink_link_init(const Netdev *netdev, const char *name, NetClientState *nic, Error **errp)
{
	const NetdevMinkLinkOptions *options = &netdev->u.mink_link;
	struct port *port = to_port(qemu_new_net_client(&mink_link_info, nic, "mink-link", name));

	if (!take_fds(port, options, errp)) {
		qemu_del_net_client(&port->nc);
		return -1;
	}

	for (unsigned int i = 0; i < port->count; i++) {
		struct peer *peer = &port->peers[i];

		peer->port = port;
		peer->index = i;
		peer->inbox = &port->inboxes[i];
		peer->tx.ring = &peer->inbox->from[options->port];
		peer->rx.ring = &port->inboxes[options->port].from[i];
		mink_link_backlog_init(peer);
	}
	port->spare_core = options->spare_core;
	qemu_cond_init(&port->started);
	port->run_state = qemu_add_vm_change_state_handler_prio(mink_link_run_state_changed, port,
								RUN_STATE_PRIORITY);
	mink_link_run_state_changed(port, runstate_is_running(), runstate_get());
	qemu_thread_create(&port->thread, "mink-link", mink_link_thread, port,
			   QEMU_THREAD_JOINABLE);
	qemu_set_info_str(&port->nc, "port %u of %u", options->port, port->count);
	return 0;
}
