/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MINK_LINK_CAPTURE_H
#define MINK_LINK_CAPTURE_H

/* Appends a frame to a pcap file that all ports share. Ends QEMU if it cannot. */
void mink_link_capture(int fd, const struct iovec *iov, int count, size_t size);

#endif
