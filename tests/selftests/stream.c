// SPDX-License-Identifier: GPL-2.0-or-later
/* Checked TCP and UDP through the netdev, from the group's first node to its last. */
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/udp.h>

#include "lib/selftest.h"

#define PORT "18601"
#define TCP_BYTES (4 * MIB)
#define LONGEST_WRITE (200 * KIB)

FIXTURE(socket)
{
	struct addrinfo *address;
	uint8_t *sent, *received;
	uint64_t random;
	bool receiver;
};

FIXTURE_VARIANT(socket)
{
	int family;
};

ROW(socket, ipv4, AF_INET);
ROW(socket, ipv6, AF_INET6);

FIXTURE_SETUP(socket)
{
	const struct addrinfo hints = { .ai_family = variant->family };

	ASSERT_EQ(2, mink_group_size());
	ASSERT_EQ(0, getaddrinfo(mink_group_host(1), PORT, &hints, &self->address));
	self->receiver = mink_group_self();
	self->random = mink_seed();
	self->sent = mink_map(TCP_BYTES);
	self->received = mink_map(TCP_BYTES);
	mink_random_fill(&self->random, self->sent, TCP_BYTES);
}

FIXTURE_TEARDOWN(socket)
{
	freeaddrinfo(self->address);
}

static int open_socket(const FIXTURE_DATA(socket) * self, int type)
{
	const struct timeval patience = { .tv_sec = MINK_PATIENCE_SECONDS };
	const struct addrinfo *to = self->address;
	int fd = socket(to->ai_family, type, 0);
	int on = 1;

	MUST(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	MUST(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	if (self->receiver)
		MUST(bind(fd, to->ai_addr, to->ai_addrlen));
	if (self->receiver && type == SOCK_STREAM)
		MUST(listen(fd, 1));
	mink_barrier();
	if (!self->receiver)
		MUST(connect(fd, to->ai_addr, to->ai_addrlen));
	return fd;
}

TEST_F(socket, tcp)
{
	int fd = open_socket(self, SOCK_STREAM);

	if (self->receiver) {
		ASSERT_EQ(TCP_BYTES,
			  recv(accept(fd, NULL, NULL), self->received, TCP_BYTES, MSG_WAITALL));
		mink_compare("stream", self->received, self->sent, TCP_BYTES);
	}
	for (ssize_t done = 0, part; !self->receiver && done < TCP_BYTES; done += part) {
		part = mink_random_between(&self->random, 1, LONGEST_WRITE);
		if (part > TCP_BYTES - done)
			part = TCP_BYTES - done;
		ASSERT_EQ(part, send(fd, self->sent + done, part, 0));
	}
	mink_barrier();
}

/* Odd lengths, frames short enough to be padded, and datagrams long enough to be fragmented. */
TEST_F(socket, udp)
{
	static const ssize_t lengths[] = {
		0, 1, 2, 17, 18, 19, 255, 1473, 4097, 8951, 8972, 30001
	};
	int fd = open_socket(self, SOCK_DGRAM);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		if (self->receiver) {
			ASSERT_EQ(lengths[i], recv(fd, self->received, TCP_BYTES, 0));
			mink_compare("datagram", self->received, self->sent + i, lengths[i]);
		} else {
			ASSERT_EQ(lengths[i], send(fd, self->sent + i, lengths[i], 0));
		}
		mink_barrier();
	}
}

/* The device must not report a good checksum for a damaged datagram. */
TEST_F(socket, wrong_checksum_is_noticed)
{
	int fd = open_socket(self, SOCK_DGRAM);
	struct sockaddr_in6 to;
	struct {
		struct udphdr header;
		char payload[200];
	} damaged = { .header = { .len = htons(sizeof(damaged)), .check = 1 } };

	if (self->receiver) {
		EXPECT_EQ(100, recv(fd, self->received, TCP_BYTES, 0));
	} else {
		int raw = socket(variant->family, SOCK_RAW, IPPROTO_UDP);

		/* The port lies at the same offset in both families. */
		memcpy(&to, self->address->ai_addr, self->address->ai_addrlen);
		damaged.header.dest = to.sin6_port;
		to.sin6_port = 0;
		ASSERT_EQ(sizeof(damaged),
			  sendto(raw, &damaged, sizeof(damaged), 0, (struct sockaddr *)&to,
				 self->address->ai_addrlen));
		ASSERT_EQ(100, send(fd, self->sent, 100, 0));
	}
	mink_barrier();
}

GROUP_HARNESS_MAIN
