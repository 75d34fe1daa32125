// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening, stopping, starting and closing a port. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "port.h"

static struct inbox *map_inboxes(int fd, unsigned int count)
{
	size_t size = count * sizeof(struct inbox);
	void *memory = MAP_FAILED;

	/*
	 * The seal stops a peer from shrinking the file under our mapping, which would crash us.
	 * The file is sparse, so a ring that is never used takes no memory.
	 */
	if (!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) && !ftruncate(fd, size))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

bool mink_link_open(struct port *port, int memfd, const int *eventfds, unsigned int count,
		    unsigned int index)
{
	port->inboxes = map_inboxes(memfd, count);
	if (!port->inboxes)
		return false;
	port->count = count;
	port->self = &port->peers[index];
	for (unsigned int i = 0; i < count; i++) {
		port->peers[i] = (struct peer){
			.port = port,
			.index = i,
			.inbox = &port->inboxes[i],
			.eventfd = eventfds[i],
			.tx.ring = &port->inboxes[i].from[index],
			.rx.ring = &port->inboxes[index].from[i],
		};
	}
	return true;
}

void mink_link_close(struct port *port)
{
	for (unsigned int i = 0; i < port->count; i++)
		mink_link_backlog_cleanup(&port->peers[i]);
	munmap(port->inboxes, port->count * sizeof(struct inbox));
}

void mink_link_stop(struct port *port)
{
	port->flowing = false;
	mink_link_wake_answered(port);
}

void mink_link_start(struct port *port)
{
	for (struct peer *peer = port->peers; peer < port->peers + port->count; peer++) {
		ring_attach_consumer(&peer->rx);
		/* With a backlog, we had the ring all along, and must still see that it has moved. */
		if (!peer->backlog_bytes)
			ring_attach_producer(&peer->tx);
	}
}
