// SPDX-License-Identifier: GPL-2.0-or-later
/* A tap device or a datagram socket as the card's port. Each read or write is one frame. */
#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <netdb.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "device.h"

/* Frames that are read before the core answers them, and the client gets a turn. */
#define BATCH 64
#define MAX_FRAME (68 << 10)
/* Linux caps this at net.core.rmem_max. */
#define SOCKET_BYTES (4 << 20)

struct frames {
	struct watch watch;
	/* The frames that have found no room. The core sends no more meanwhile. */
	GQueue waiting;
	uint8_t frame[MAX_FRAME];
};

/* Any other error means that nobody listens, and the frame is lost as it would be on a cable. */
static bool try_send(int fd, const void *frame, size_t len)
{
	return write(fd, frame, len) >= 0 || errno != EAGAIN;
}

static bool mink_frames_send(struct device *dev, const void *frame, size_t len)
{
	struct frames *frames = dev->net.state;

	if (!frames->waiting.length && try_send(frames->watch.fd, frame, len))
		return true;
	g_queue_push_tail(&frames->waiting, g_bytes_new(frame, len));
	mink_watch(dev->loop.epoll, &frames->watch, EPOLLIN | EPOLLOUT);
	return false;
}

static void send_waiting(struct device *dev, struct frames *frames)
{
	GBytes *frame;

	while ((frame = g_queue_peek_head(&frames->waiting))) {
		if (!try_send(frames->watch.fd, g_bytes_get_data(frame, NULL),
			      g_bytes_get_size(frame)))
			return;
		g_bytes_unref(g_queue_pop_head(&frames->waiting));
	}
	mink_watch(dev->loop.epoll, &frames->watch, EPOLLIN);
	mink_link_ready(dev->core);
}

static void mink_frames_ready(struct device *dev, struct watch *watch)
{
	struct frames *frames = dev->net.state;

	if (frames->waiting.length)
		send_waiting(dev, frames);
	for (int i = 0; i < BATCH; i++) {
		ssize_t len = read(watch->fd, frames->frame, sizeof(frames->frame));

		if (len < 0 && errno == EBADFD)
			errx(EXIT_FAILURE, "the tap device has been deleted");
		if (len < 0)
			break;
		mink_receive(dev->core, frames->frame, len);
	}
	mink_run(dev->core);
}

static bool carries_frames(int fd)
{
	socklen_t size = sizeof(int);
	struct ifreq request;
	int type;

	if (!getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size))
		return type == SOCK_DGRAM;
	return !ioctl(fd, TUNGETIFF, &request) &&
	       (request.ifr_flags & (IFF_TAP | IFF_VNET_HDR)) == IFF_TAP;
}

void mink_net_join_fd(struct device *dev, int fd)
{
	struct frames *frames = g_new0(struct frames, 1);

	if (!carries_frames(fd))
		errx(EXIT_USAGE,
		     "descriptor %d is neither a datagram socket nor a tap device without vnet_hdr",
		     fd);
	g_unix_set_fd_nonblocking(fd, true, NULL);
	frames->watch = (struct watch){ fd, mink_frames_ready };
	mink_watch(dev->loop.epoll, &frames->watch, EPOLLIN);
	dev->net = (struct net){ .state = frames, .send = mink_frames_send };
}

int mink_open_tap(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };
	int fd;

	/* Linux would make a new device, which is down and on no bridge. */
	if (!if_nametoindex(name))
		errx(EXIT_FAILURE, "there is no tap device '%s': make it with ip tuntap", name);
	g_strlcpy(request.ifr_name, name, sizeof(request.ifr_name));
	fd = open("/dev/net/tun", O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "cannot open /dev/net/tun");
	if (ioctl(fd, TUNSETIFF, &request))
		err(EXIT_FAILURE, "cannot use '%s' as a tap device%s", name,
		    errno == EPERM ? ", unless ip tuntap gives it to our user or group" : "");
	return fd;
}

static struct addrinfo *resolve(const char *text, int family)
{
	struct addrinfo *found, hints = { .ai_family = family, .ai_socktype = SOCK_DGRAM };
	g_autofree char *host = NULL;
	g_autofree char *uri = g_strconcat("udp://", text, NULL);
	g_autofree char *service = NULL;
	int port, error;

	if (!g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host, &port, NULL) || port <= 0)
		errx(EXIT_USAGE,
		     "--udp takes addresses such as 192.0.2.1:4000 or [::1]:4000, and not '%s'",
		     text);
	service = g_strdup_printf("%d", port);
	error = getaddrinfo(host, service, &hints, &found);
	if (error)
		errx(EXIT_FAILURE, "--udp: %s: %s", text, gai_strerror(error));
	return found;
}

int mink_open_udp(const char *local, const char *remote)
{
	struct addrinfo *ours = resolve(local, AF_UNSPEC);
	struct addrinfo *theirs = resolve(remote, ours->ai_family);
	int fd = socket(ours->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0 || bind(fd, ours->ai_addr, ours->ai_addrlen))
		err(EXIT_FAILURE, "cannot bind to %s", local);
	if (connect(fd, theirs->ai_addr, theirs->ai_addrlen))
		err(EXIT_FAILURE, "cannot send to %s", remote);
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ SOCKET_BYTES }, sizeof(int));
	freeaddrinfo(ours);
	freeaddrinfo(theirs);
	return fd;
}
