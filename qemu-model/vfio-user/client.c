// SPDX-License-Identifier: GPL-2.0-or-later
/* The client's connection: taking it, cutting its stream into messages, and ending it. */
#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device.h"

/* How long a reply may wait for room in the socket. */
#define PATIENCE_SECONDS 5

struct message {
	struct user_header header;
	union user_body body;
};

static void close_all(struct fds *fds)
{
	while (fds->count)
		if (fds->list[--fds->count] >= 0)
			close(fds->list[fds->count]);
}

/* The card keeps what it would keep through a reboot, and its counters, log and fault rules. */
static void drop_client(struct device *dev, const char *why)
{
	struct client *client = &dev->client;

	warnx("%s", why);
	/* This ends the connection even if the client has sent us a descriptor of it. */
	shutdown(client->watch.fd, SHUT_RDWR);
	mink_unwatch(dev->loop.epoll, &client->watch);
	close_all(&client->fds);
	client->len = 0;
	client->greeted = client->complained = client->told_to_share = false;

	mink_pci_reset(dev);
	for (unsigned int vector = 0; vector < MINK_VECTORS; vector++)
		mink_pci_set_eventfd(&dev->pci, vector, -1);
	mink_dma_unmap(&dev->dma, 0, UINT64_MAX);
	dev->dma.met_unshared = false;
	dev->dma.truncated = false;
	memset(dev->pci.memic, 0, sizeof(dev->pci.memic));
	malloc_trim(0);
}

/* Returns NULL, or why the connection must end. */
static const char *carry_out(struct device *dev, struct message *message, struct fds *fds)
{
	struct user_header *header = &message->header;
	struct client *client = &dev->client;
	ssize_t size = mink_command_run(dev, header->command, &message->body,
					header->size - sizeof(*header), fds);

	close_all(fds);
	if (header->flags & USER_NO_REPLY) {
		if (size < 0 && !client->complained)
			warnx("command %u, which wanted no reply, has failed: %s", header->command,
			      g_strerror(-size));
		client->complained |= size < 0;
		return NULL;
	}
	header->flags = USER_REPLY | (size < 0 ? USER_ERROR : 0);
	header->error = MAX(-size, 0);
	header->size = sizeof(*header) + MAX(size, 0);
	size = TEMP_FAILURE_RETRY(send(client->watch.fd, message, header->size, MSG_NOSIGNAL));
	return size == header->size ? NULL : "the client does not take its replies";
}

/*
 * A read ends with the first piece of the stream that has descriptors. So those that are `fresh`
 * belong to the message that has the last byte, and older ones to the first message.
 */
static const char *carry_out_all(struct device *dev, struct fds *fresh)
{
	struct client *client = &dev->client;
	const char *problem = NULL;
	struct message message;
	size_t done = 0;

	while (!problem && done < client->len) {
		size_t left = client->len - done;
		uint32_t size = UINT32_MAX;

		if (left >= sizeof(message.header)) {
			memcpy(&message.header, client->input + done, sizeof(message.header));
			size = message.header.size;
			if (size < sizeof(message.header) || size > sizeof(message))
				return "the client has sent a message of an impossible size";
			if (message.header.flags & USER_TYPE_MASK)
				return "the client has sent something that is not a request";
		}
		if (size >= left && fresh->count) {
			if (client->fds.count)
				return "the client has sent descriptors twice with one message";
			client->fds = *fresh;
			fresh->count = 0;
		}
		if (size > left)
			break;
		memcpy(&message, client->input + done, size);
		done += size;
		problem = carry_out(dev, &message, &client->fds);
	}
	client->len -= done;
	memmove(client->input, client->input + done, client->len);
	return problem;
}

static void mink_client_readable(struct device *dev, struct watch *watch)
{
	struct client *client = &dev->client;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(USER_MAX_FDS * sizeof(int))];
	} control;
	struct iovec room = { client->input + client->len, sizeof(client->input) - client->len };
	struct msghdr incoming = { .msg_iov = &room,
				   .msg_iovlen = 1,
				   .msg_control = &control,
				   .msg_controllen = sizeof(control) };
	ssize_t len = recvmsg(watch->fd, &incoming, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	struct fds fresh = {};
	const char *problem;

	if (len < 0 && errno == EAGAIN)
		return;
	if (len <= 0) {
		drop_client(dev, "the client has gone");
		return;
	}
	if (incoming.msg_controllen && control.header.cmsg_type == SCM_RIGHTS) {
		fresh.count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fresh.list, CMSG_DATA(&control.header), fresh.count * sizeof(int));
	}
	client->len += len;
	problem = incoming.msg_flags & MSG_CTRUNC ? "the client has sent too many descriptors" :
						    carry_out_all(dev, &fresh);
	close_all(&fresh);
	if (problem)
		drop_client(dev, problem);
}

void mink_client_check_memory(struct device *dev)
{
	if (dev->dma.truncated) {
		drop_client(dev, "the client has shrunk a file of the guest's memory");
	} else if (dev->dma.met_unshared && !dev->client.told_to_share) {
		warnx("a DMA has failed because the client does not share that memory: "
		      "give QEMU a memory-backend-memfd with share=on");
		dev->client.told_to_share = true;
	}
}

void mink_client_take(struct device *dev, int fd)
{
	struct timeval patience = { PATIENCE_SECONDS };

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	dev->client.watch = (struct watch){ fd, mink_client_readable };
	mink_watch(dev->loop.epoll, &dev->client.watch, EPOLLIN);
}

static void mink_client_knocks(struct device *dev, struct watch *watch)
{
	struct pollfd present = { dev->client.watch.fd, POLLRDHUP };
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		return;
	if (poll(&present, 1, 0) > 0)
		drop_client(dev, "the client has gone");
	if (dev->client.watch.fd < 0) {
		mink_client_take(dev, fd);
	} else {
		warnx("a second client is turned away: the card is in use");
		close(fd);
	}
}

void mink_client_listen(struct device *dev, int fd)
{
	dev->listener = (struct watch){ fd, mink_client_knocks };
	mink_watch(dev->loop.epoll, &dev->listener, EPOLLIN);
}
