// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <unistd.h>

#include "port.h"

struct pcap_record {
	uint32_t seconds;
	uint32_t nanoseconds;
	uint32_t captured_size;
	uint32_t size;
	uint8_t frame[];
};

void mink_link_capture(const struct port *port, const struct iovec *iov, size_t size)
{
	ssize_t total = sizeof(struct pcap_record) + size;
	g_autofree struct pcap_record *record = g_malloc(total);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	record->seconds = now.tv_sec;
	record->nanoseconds = now.tv_nsec;
	record->captured_size = size;
	record->size = size;
	link_gather(record->frame, iov, size);

	/* One write with O_APPEND keeps the ports' records from interleaving. */
	for (ssize_t done = 0, written; done < total; done += written) {
		written = TEMP_FAILURE_RETRY(
			write(port->pcap_fd, (char *)record + done, total - done));
		if (written < 0) {
			g_printerr("mink-link: cannot write the capture: %s\n", g_strerror(errno));
			exit(EXIT_FAILURE);
		}
	}
}
