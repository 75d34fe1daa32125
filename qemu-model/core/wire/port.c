// SPDX-License-Identifier: GPL-2.0-or-later
/* The physical port: where frames leave the card and arrive at it. */
#include "core/base/trace.h"
#include "core/wire/port.h"

void mink_port_init(struct mink_port *port, struct mink_runtime *runtime,
		    struct mink_faults *faults)
{
	port->runtime = runtime;
	port->carrier = true;
	mink_wait_queue_init(&port->senders);
	mink_delay_line_init(&port->delay_line, faults, &port->paused);
}

void mink_port_reset(struct mink_port *port)
{
	mink_delay_line_purge(&port->delay_line);
	port->admin_up = false;
	port->mtu = MINK_DEFAULT_MTU;
	port->counters = (struct mink_wire_counters){};
	port->resumed = 0;
	port->forced_acks = 0;
}

void mink_port_set_state(struct mink_port *port, bool carrier, bool admin_up)
{
	bool was_up = mink_port_is_up(port);

	port->carrier = carrier;
	port->admin_up = admin_up;
	if (mink_port_is_up(port) != was_up)
		port->link_changed(port);
}

void mink_port_set_flapping(struct mink_port *port, bool flapping)
{
	bool was_up = mink_port_is_up(port);

	port->flapping = flapping;
	if (mink_port_is_up(port) != was_up)
		port->link_changed(port);
}

bool mink_port_can_send(const struct mink_port *port, const struct mink_vport *vport,
			const u8 *dmac)
{
	return !mink_delay_line_is_full(&port->delay_line) &&
	       (!port->paused || mink_vport_has_mac(vport, dmac));
}

void mink_port_update_senders(struct mink_port *port)
{
	mink_wait_queue_set_open(port->runtime, &port->senders,
				 !port->paused && !mink_delay_line_is_full(&port->delay_line));
}

void mink_port_resume(struct mink_port *port)
{
	if (port->paused)
		port->resumed = port->runtime->now;
	port->paused = false;
	port->forced_acks = 0;
	mink_port_update_senders(port);
}

void mink_port_send(struct mink_port *port, const struct mink_frame *frame)
{
	struct mink_runtime *runtime = port->runtime;

	if (!mink_port_is_up(port) || frame->len + MINK_FCS > port->mtu) {
		port->counters.discards[MINK_TX]++;
		mink_drop(runtime,
			  mink_port_is_up(port) ? "frame above the port's MTU" : "port is down",
			  frame->len);
		return;
	}
	mink_count_wire(&port->counters, frame);
	if (!runtime->ops->send(runtime->host, frame->data, frame->len)) {
		port->paused = true;
		runtime->stats.link_pauses++;
		mink_port_update_senders(port);
	}
}

void mink_port_accept(struct mink_port *port, const struct mink_frame *frame)
{
	mink_count_wire(&port->counters, frame);
	port->receive(port, frame);
}

void mink_port_receive(struct mink_port *port, const u8 *data, size_t len)
{
	struct mink_frame frame;

	if (!mink_port_is_up(port)) {
		mink_drop(port->runtime, "port is down", len);
	} else if (len < MINK_ETH_HEADER) {
		port->counters.discards[MINK_RX]++;
		mink_drop(port->runtime, "frame shorter than its header", len);
	} else if (len + MINK_FCS > port->mtu) {
		port->counters.rx_too_long++;
		mink_drop(port->runtime, "frame above the port's MTU", len);
	} else {
		mink_frame_parse(&frame, data, len);
		if (mink_link_faults_apply(&port->delay_line, &frame) == MINK_VERDICT_ACCEPT)
			mink_port_accept(port, &frame);
	}
}
