// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Member 0 relays messages for the others. Each test makes new connections, so a test that ends
 * early on one member fails at once on the others, and leaves no data for the next test.
 */
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "check.h"
#include "group.h"

#define PORT "18600"

static char hosts[MINK_MAX_MEMBERS][16];
static unsigned int members = 1, self;
static struct addrinfo *leader;
static int listener;
static bool connected;
/* On member 0, the socket to each other member. The others use only sockets[0], to member 0. */
static int sockets[MINK_MAX_MEMBERS];

static void add_member(int rank)
{
	if (members == MINK_MAX_MEMBERS)
		mink_fail("a group has at most %d members", MINK_MAX_MEMBERS);
	if (rank == atoi(mink_env("MINK_RANK")))
		self = members;
	snprintf(hosts[members++], sizeof(hosts[0]), "node%d", rank);
}

static void list_members(void)
{
	char *ranks = getenv("MINK_GROUP");

	members = 0;
	self = MINK_MAX_MEMBERS;
	if (!ranks)
		for (int rank = 0; rank < atoi(mink_env("MINK_NODES")); rank++)
			add_member(rank);
	while (ranks)
		add_member(atoi(strsep(&ranks, ",")));
	if (self == MINK_MAX_MEMBERS)
		mink_fail("MINK_GROUP leaves this node out");
}

/* Accepted sockets inherit the options. */
static int open_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	int on = 1;

	MUST(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	MUST(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	return fd;
}

void mink_group_init(void)
{
	const struct addrinfo hints = { .ai_family = AF_INET, .ai_socktype = SOCK_STREAM };

	list_members();
	if (members == 1)
		return;
	if (getaddrinfo(hosts[0], PORT, &hints, &leader))
		mink_fail("%s has no address", hosts[0]);
	if (self) {
		mink_shell("mink-wait-port %s %s", hosts[0], PORT);
		return;
	}
	listener = open_socket();
	MUST(bind(listener, leader->ai_addr, leader->ai_addrlen));
	MUST(listen(listener, MINK_MAX_MEMBERS));
}

unsigned int mink_group_size(void)
{
	return members;
}

unsigned int mink_group_self(void)
{
	return self;
}

const char *mink_group_host(unsigned int member)
{
	return hosts[member];
}

static void put(int fd, const void *data, size_t size)
{
	if (send(fd, data, size, MSG_NOSIGNAL) != (ssize_t)size)
		mink_fail("the test has ended on another node");
}

static void get(int fd, void *data, size_t size)
{
	if (recv(fd, data, size, MSG_WAITALL) != (ssize_t)size)
		mink_fail("the test has ended on another node");
}

static void connect_once(void)
{
	if (connected)
		return;
	connected = true;
	if (self) {
		sockets[0] = open_socket();
		MUST(connect(sockets[0], leader->ai_addr, leader->ai_addrlen));
		put(sockets[0], &self, sizeof(self));
		return;
	}
	for (unsigned int i = 1; i < members; i++) {
		unsigned int member;
		int fd;

		if (!mink_readable(listener, MINK_PATIENCE_SECONDS))
			mink_fail("another node has not started the test");
		fd = accept(listener, NULL, NULL);
		get(fd, &member, sizeof(member));
		sockets[member % MINK_MAX_MEMBERS] = fd;
	}
}

void mink_group_share(unsigned int owner, void *data, size_t size)
{
	connect_once();
	if (self == owner && self) {
		put(sockets[0], data, size);
	} else if (self) {
		get(sockets[0], data, size);
	} else {
		if (owner)
			get(sockets[owner], data, size);
		for (unsigned int member = 1; member < members; member++)
			if (member != owner)
				put(sockets[member], data, size);
	}
}

void mink_barrier(void)
{
	char token = 0;

	connect_once();
	if (self)
		put(sockets[0], &token, 1);
	else
		for (unsigned int member = 1; member < members; member++)
			get(sockets[member], &token, 1);
	mink_group_share(0, &token, 1);
}
