// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/iov.h"
#include "qemu/timer.h"

#include "capture.h"

struct pcap_record {
	uint32_t seconds;
	uint32_t nanoseconds;
	uint32_t captured_size;
	uint32_t size;
	uint8_t frame[];
};

void mink_link_capture(int fd, const struct iovec *iov, int count, size_t size)
{
	size_t total = sizeof(struct pcap_record) + size;
	g_autofree struct pcap_record *record = g_malloc(total);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	record->seconds = now.tv_sec;
	record->nanoseconds = now.tv_nsec;
	record->captured_size = size;
	record->size = size;
	iov_to_buf(iov, count, 0, record->frame, size);

	/* One write with O_APPEND keeps the ports' records from interleaving. */
	if (qemu_write_full(fd, record, total) != total) {
		error_report("mink-link: cannot write the capture: %s", strerror(errno));
		exit(EXIT_FAILURE);
	}
}
