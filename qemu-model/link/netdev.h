/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A port of the link as one of QEMU's net backends. The BQL guards all of it. */
#ifndef MINK_LINK_NETDEV_H
#define MINK_LINK_NETDEV_H

#include "net/net.h"
#include "qemu/thread.h"
#include "qemu/timer.h"
#include "system/runstate.h"

#include "port.h"

typedef struct MinkLink {
	NetClientState nc;
	struct port port;
	int eventfds[MINK_LINK_MAX_PORTS];
	unsigned int eventfd_count;
	QEMUTimer stall_timers[MINK_LINK_MAX_PORTS];
	QemuThread thread;
	bool closing;

	/*
	 * While the guest is stopped, we leave the rings and the eventfd alone. It may be
	 * migrating to another QEMU, which then takes over the port.
	 */
	bool stopped;
	QemuCond started;
	VMChangeStateEntry *run_state;
} MinkLink;

static inline MinkLink *mink_link_of(NetClientState *nc)
{
	return container_of(nc, MinkLink, nc);
}

/* netdev_ops.c */
extern const struct port_ops mink_link_qemu_ops;
ssize_t mink_link_send_iov(NetClientState *nc, const struct iovec *iov, int count);

#endif
