// SPDX-License-Identifier: GPL-2.0-or-later
/* Usage: PROGRAM bug|fixed, on one node or on two. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "gallery.h"

#define TCP_PORT 18600
#define NODE0 0xc0000201 /* 192.0.2.1 */

static int peer;
static int patience = PATIENT_SECONDS;
static int server_rank;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static bool await_fd(int fd, short events, int seconds)
{
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, seconds * 1000) > 0;
}

bool mink_readable(int fd)
{
	return await_fd(fd, POLLIN, 0);
}

void mink_tell(const void *data, size_t length)
{
	EXPECT(send(peer, data, length, MSG_NOSIGNAL) == (ssize_t)length, "the peer has gone");
}

void mink_hear(void *data, size_t length)
{
	NEED(await_fd(peer, POLLIN, PATIENT_SECONDS));
	EXPECT(recv(peer, data, length, MSG_WAITALL) == (ssize_t)length, "the peer has gone");
}

void mink_meet(void)
{
	char word = 0;

	mink_tell(&word, 1);
	mink_hear(&word, 1);
}

void mink_outlive_peer(void)
{
	EXPECT(await_fd(peer, POLLRDHUP, PATIENT_SECONDS), "the peer is still there");
	exit(0);
}

struct mink_wait mink_begin_wait(const char *what)
{
	return (struct mink_wait){ .what = what, .seconds = patience };
}

void mink_keep_waiting(struct mink_wait *wait)
{
	if (++wait->spins % 64)
		return;
	if (!wait->deadline)
		wait->deadline = now() + wait->seconds;
	EXPECT(now() < wait->deadline, "waited %d s in vain for %s", wait->seconds, wait->what);
	EXPECT(!await_fd(peer, POLLRDHUP, 0), "the peer has gone");
	sched_yield();
}

static uint8_t message_byte(size_t offset, int message)
{
	return 1 + (offset + message) % 251;
}

void mink_fill(uint8_t *data, size_t length, int message)
{
	for (size_t i = 0; i < length; i++)
		data[i] = message_byte(i, message);
}

void mink_check(const uint8_t *data, size_t length, int message)
{
	for (size_t i = 0; i < length; i++) {
		uint8_t byte = data[i];

		EXPECT(byte == message_byte(i, message),
		       "byte %zu of message %d is %#x instead of %#x", i, message, byte,
		       message_byte(i, message));
	}
}

struct sockaddr_in mink_server_address(uint16_t port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(port),
				     .sin_addr.s_addr = htonl(NODE0 + server_rank) };
}

static int accept_client(void)
{
	struct sockaddr_in address = mink_server_address(TCP_PORT);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	NEED(!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	NEED(!bind(listener, (struct sockaddr *)&address, sizeof(address)));
	NEED(!listen(listener, 1));
	NEED(await_fd(listener, POLLIN, PATIENT_SECONDS));
	return accept(listener, NULL, NULL);
}

static int connect_to_server(void)
{
	struct sockaddr_in address = mink_server_address(TCP_PORT);
	double deadline = now() + PATIENT_SECONDS;

	for (;;) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
			return fd;
		NEED(errno == ECONNREFUSED && now() < deadline);
		close(fd);
		usleep(5000);
	}
}

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(2, "%s is not set, so this is not one of the launcher's guests", name);
	return value;
}

static struct ibv_device *find_device(void)
{
	const char *name = variable("MINK_DEV");

	for (struct ibv_device **device = ibv_get_device_list(NULL); device && *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			return *device;
	errx(2, "there is no device %s", name);
}

static _Noreturn void play(void (*role)(bool), bool fixed)
{
	role(fixed);
	mink_meet();
	exit(0);
}

/* Runs both roles as children, and returns the worse of their statuses. */
static int play_both(bool fixed)
{
	int sockets[2], status, worst = 0;

	NEED(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	for (int i = 0; i < 2; i++) {
		pid_t child = fork();

		NEED(child >= 0);
		if (!child) {
			peer = sockets[i];
			close(sockets[!i]);
			play(i ? mink_server : mink_client, fixed);
		}
	}
	close(sockets[0]);
	close(sockets[1]);
	while (wait(&status) > 0) {
		status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		worst = status > worst ? status : worst;
	}
	return worst;
}

int main(int argc, char **argv)
{
	int nodes = atoi(variable("MINK_NODES")), rank = atoi(variable("MINK_RANK"));
	bool fixed = argc == 2 && !strcmp(argv[1], "fixed");

	if (argc != 2 || (!fixed && strcmp(argv[1], "bug")) || nodes > 2)
		errx(2, "usage: %s bug|fixed, on one node or on two", argv[0]);
	if (!fixed)
		patience = BUG_SECONDS;
	mink_device = find_device();
	mink_gid_index = atoi(variable("MINK_GID"));
	server_rank = nodes == 1 ? rank : 1;
	if (nodes == 1)
		return play_both(fixed);

	peer = rank ? accept_client() : connect_to_server();
	NEED(!setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)));
	play(rank ? mink_server : mink_client, fixed);
}
