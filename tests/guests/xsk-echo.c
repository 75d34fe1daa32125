// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: xsk-echo NETDEV CHUNK-BYTES [unaligned]
 * Sends every frame of queue 0 back with its MAC addresses swapped, through a zero-copy AF_XDP
 * socket. It runs until it is killed.
 *
 * It busy-polls, and must run on the queue's CPU. Otherwise the kernel would wake the queue up,
 * which has a bug in Linux 6.12.123: see docs/ethernet.md.
 */
#include <err.h>
#include <linux/if_ether.h>
#include <linux/if_link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <xdp/xsk.h>

#define CHUNKS 2048

static struct xsk_ring_prod fill, tx;
static struct xsk_ring_cons done, rx;
static char *memory;

static void offer(__u64 addr)
{
	__u32 index;

	if (!xsk_ring_prod__reserve(&fill, 1, &index))
		errx(1, "the fill ring is full");
	*xsk_ring_prod__fill_addr(&fill, index) = addr;
	xsk_ring_prod__submit(&fill, 1);
}

static void echo(const struct xdp_desc *received)
{
	char *frame = memory + xsk_umem__add_offset_to_addr(received->addr), mac[ETH_ALEN];
	__u32 index;

	memcpy(mac, frame, ETH_ALEN);
	memcpy(frame, frame + ETH_ALEN, ETH_ALEN);
	memcpy(frame + ETH_ALEN, mac, ETH_ALEN);
	if (!xsk_ring_prod__reserve(&tx, 1, &index))
		errx(1, "the send ring is full");
	*xsk_ring_prod__tx_desc(&tx, index) = *received;
	xsk_ring_prod__submit(&tx, 1);
}

static void prefer_busy_polling(int fd)
{
	const int on = 1, usecs = 20;

	if (setsockopt(fd, SOL_SOCKET, SO_PREFER_BUSY_POLL, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_SOCKET, SO_BUSY_POLL, &usecs, sizeof(usecs)))
		err(1, "setsockopt");
}

int main(int argc, char **argv)
{
	struct xsk_umem_config area = { CHUNKS, CHUNKS, argc > 2 ? atoi(argv[2]) : 0,
					.flags = argc > 3 ? XDP_UMEM_UNALIGNED_CHUNK_FLAG : 0 };
	const struct xsk_socket_config rings = { CHUNKS, CHUNKS, .xdp_flags = XDP_FLAGS_DRV_MODE,
						 .bind_flags = XDP_ZEROCOPY };
	size_t bytes = (size_t)CHUNKS * area.frame_size;
	struct xsk_socket *xsk;
	struct xsk_umem *umem;
	__u32 index;
	int error;

	memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	error = xsk_umem__create(&umem, memory, bytes, &fill, &done, &area) ?:
			xsk_socket__create(&xsk, argv[1], 0, umem, &rx, &tx, &rings);
	if (error)
		errx(1, "cannot make the socket: %s", strerror(-error));
	prefer_busy_polling(xsk_socket__fd(xsk));
	for (size_t addr = 0; addr < bytes; addr += area.frame_size)
		offer(addr);
	puts("ready");
	fflush(stdout);

	for (;;) {
		for (; xsk_ring_cons__peek(&rx, 1, &index); xsk_ring_cons__release(&rx, 1))
			echo(xsk_ring_cons__rx_desc(&rx, index));
		sendto(xsk_socket__fd(xsk), NULL, 0, MSG_DONTWAIT, NULL, 0);
		for (; xsk_ring_cons__peek(&done, 1, &index); xsk_ring_cons__release(&done, 1))
			offer(xsk_umem__extract_addr(*xsk_ring_cons__comp_addr(&done, index)));
	}
}
