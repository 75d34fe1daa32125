// SPDX-License-Identifier: GPL-2.0-or-later
/* The calls between a port and QEMU's NIC, in both directions. */
#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "net/eth.h"
#include "net/queue.h"
#include "qemu/defer-call.h"
#include "qemu/iov.h"
#include "qemu/rcu.h"
#include "system/cpus.h"

#include "netdev.h"
#include "nic.h"
#include "trace.h"

static MinkLink *link_of(struct port *port)
{
	return container_of(port, MinkLink, port);
}

static void mink_link_nic_took(NetClientState *nc, ssize_t size)
{
	mink_link_nic_ready(&mink_link_of(nc)->port);
}

static bool mink_link_deliver(struct port *port, const uint8_t *frame, size_t size)
{
	NetClientState *nc = &link_of(port)->nc;
	uint8_t padded[ETH_ZLEN];
	size_t padded_size = sizeof(padded);

	if (net_peer_needs_padding(nc) && eth_pad_short_frame(padded, &padded_size, frame, size)) {
		frame = padded;
		size = padded_size;
	}
	return qemu_send_packet_async(nc, frame, size, mink_link_nic_took);
}

static void mink_link_begin_section(struct port *port)
{
	/* Each of the NIC's DMAs takes this lock too, and needs no memory barrier when nested. */
	rcu_read_lock();
	defer_call_begin();
}

static void mink_link_end_section(struct port *port)
{
	defer_call_end();
	rcu_read_unlock();
}

static void mink_link_defer_burst(struct peer *peer)
{
	defer_call(mink_link_burst_sent, peer);
}

static void mink_link_set_stall_timer(struct peer *peer, bool on)
{
	QEMUTimer *timer = &link_of(peer->port)->stall_timers[peer->index];

	if (on)
		timer_mod(timer, qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + MINK_LINK_STALL_MS);
	else
		timer_del(timer);
}

static void mink_link_resume(struct port *port)
{
	NetClientState *nc = &link_of(port)->nc;

	if (!nc->peer || nc->peer->info->type != NET_CLIENT_DRIVER_NIC) {
		qemu_flush_queued_packets(nc);
		return;
	}
	/* qemu_flush_queued_packets() would also wake the main loop, which a NIC does not need. */
	nc->receive_disabled = 0;
	qemu_net_queue_flush(nc->incoming_queue);
}

static bool mink_link_in_doorbell(struct port *port)
{
	return current_cpu;
}

/* Any other CPU that runs might need the BQL. */
static bool mink_link_others_are_idle(void)
{
	CPUState *cpu;

	CPU_FOREACH(cpu) {
		if (cpu != current_cpu && !cpu_thread_is_idle(cpu))
			return false;
	}
	return true;
}

static void mink_link_trace(struct port *port, enum link_event event, unsigned int peer,
			    size_t size)
{
	if (event == LINK_PUSH_BACK)
		trace_mink_link_push_back(peer);
	else if (event == LINK_STALLED)
		trace_mink_link_stalled(peer);
	else
		trace_mink_link_drop(peer, size);
}

const struct port_ops mink_link_qemu_ops = {
	.deliver = mink_link_deliver,
	.begin_section = mink_link_begin_section,
	.end_section = mink_link_end_section,
	.defer_burst = mink_link_defer_burst,
	.set_stall_timer = mink_link_set_stall_timer,
	.resume = mink_link_resume,
	/* Under KVM the guest's CPUs idle inside the kernel, and so never seem to. */
	.guest_is_idle = all_cpu_threads_idle,
	.in_doorbell = mink_link_in_doorbell,
	.others_are_idle = mink_link_others_are_idle,
	.trace = mink_link_trace,
	.longest_exchange_ns = 100000,
};

ssize_t mink_link_send_iov(NetClientState *nc, const struct iovec *iov, int count)
{
	size_t size = iov_size(iov, count);

	if (!ring_carries(size)) {
		trace_mink_link_bad_size(size);
		return -EMSGSIZE;
	}
	return mink_link_send(&mink_link_of(nc)->port, iov, size) ? size : 0;
}

static struct port *port_of(NetClientState *nic)
{
	return mink_link_is_peer(nic) ? &mink_link_of(nic->peer)->port : NULL;
}

void mink_link_set_flow_handler(NetClientState *nic, MinkLinkFlowHandler *handler, void *opaque)
{
	struct port *port = port_of(nic);

	if (port) {
		port->flow_handler = handler;
		port->flow_opaque = opaque;
	}
}

int mink_link_find_peer(NetClientState *nic, const uint8_t *mac)
{
	struct port *port = port_of(nic);

	return port ? mac_table_find(&port->macs, mac) : -1;
}

void mink_link_record(NetClientState *nic, const void *frame, size_t size)
{
	const struct port *port = port_of(nic);

	if (port && port->pcap_fd >= 0)
		mink_link_capture(port, &(struct iovec){ (void *)frame, size }, size);
}
