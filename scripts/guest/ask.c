// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mink-ask, also called mink-barrier, mink-wait-port and mink-node: pass the command line to the
 * launcher, and await its response.
 */
#include <err.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "agent.h"

int main(int argc, char **argv)
{
	const struct sockaddr_un agent = { .sun_family = AF_UNIX, .sun_path = AGENT_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	char packet[AGENT_MAX_PACKET];
	size_t used = 0;
	ssize_t size;

	for (int i = 0; i < argc; i++) {
		const char *word = i ? argv[i] : basename(argv[0]);
		size_t length = strlen(word) + 1;

		if (length > sizeof(packet) - used)
			errx(2, "the arguments are too long");
		memcpy(packet + used, word, length);
		used += length;
	}

	if (fd < 0 || connect(fd, (const struct sockaddr *)&agent, sizeof(agent)) ||
	    send(fd, packet, used, 0) < 0)
		err(1, "cannot reach the launcher through " AGENT_SOCKET);
	size = recv(fd, packet, sizeof(packet), 0);
	if (size < 1)
		errx(1, "the launcher did not answer");
	if (size > 1)
		warnx("%.*s", (int)size - 1, packet + 1);
	return packet[0];
}
