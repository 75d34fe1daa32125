// SPDX-License-Identifier: GPL-2.0-or-later
/* The physical port: where frames leave the card and arrive at it. */
#include "core/base/trace.h"
#include "core/wire/loss.h"
#include "core/wire/port.h"

void mink_port_init(struct mink_port *port, struct mink_runtime *runtime,
		    struct mink_faults *faults)
{
	port->runtime = runtime;
	/*
	 * The link's ring has each frame after a 4-byte length at the start of a cache line, and a
	 * copy is fastest if both of its ends are aligned alike.
	 */
	port->buffer = port->room + (sizeof(u32) - (uintptr_t)port->room) % MINK_CACHE_LINE;
	port->carrier = true;
	mink_pause_init(port);
	mink_delay_line_init(&port->delay_line, faults, &port->pause.all);
}

void mink_port_reset(struct mink_port *port)
{
	mink_delay_line_purge(&port->delay_line);
	mink_address_list_resize(&port->l2_table, 0);
	port->admin_up = false;
	port->mtu = MINK_DEFAULT_MTU;
	port->counters = (struct mink_wire_counters){};
	port->pause.counted_to = port->runtime->now;
	port->pause.resumed = 0;
	port->pause.forced_acks = 0;
}

static void report_change(struct mink_port *port, bool was_up)
{
	if (mink_port_is_up(port) == was_up)
		return;
	port->counters.link_downs += was_up;
	port->link_changed(port);
}

void mink_port_set_state(struct mink_port *port, bool carrier, bool admin_up)
{
	bool was_up = mink_port_is_up(port);

	port->carrier = carrier;
	port->admin_up = admin_up;
	report_change(port, was_up);
}

void mink_port_set_flapping(struct mink_port *port, bool flapping)
{
	bool was_up = mink_port_is_up(port);

	port->flapping = flapping;
	report_change(port, was_up);
}

static void turn_away(struct mink_port *port, const struct mink_frame *frame)
{
	struct mink_function *fn = mink_frame_owner(frame, port->runtime);
	bool up = mink_port_is_up(port);
	const char *cause = up ? "frame above the port's MTU" : "port is down";

	mink_drop(fn, cause, frame->len);
	if (up)
		mink_because(port->runtime, cause, "its frame has %u bytes, and the port takes %u",
			     frame->len + MINK_FCS, port->mtu);
	else
		mink_because(port->runtime, cause, "the port is down%s",
			     port->flapping ? ", by a fault rule" : "");
	mink_explain_loss(fn, frame, mink_frame_direction(frame));
}

/* The frame has left the card, and is lost as it would be in a switch. */
static void overrun_link(struct mink_port *port, const struct mink_frame *frame, u8 priority)
{
	struct mink_function *fn = mink_frame_owner(frame, port->runtime);
	const char *cause = "the link is full, and flow control is off";

	mink_drop(fn, cause, priority);
	mink_because(port->runtime, cause, "the link was full, and priority %u has no flow control",
		     priority);
	mink_explain_bad_luck(fn, frame, MINK_TX);
}

void mink_port_send(struct mink_port *port, const struct mink_frame *frame)
{
	u8 priority = mink_qos_priority(&port->qos, frame);
	struct mink_runtime *runtime = port->runtime;

	if (!mink_port_is_up(port) || frame->len + MINK_FCS > port->mtu) {
		if (mink_port_is_up(port))
			port->counters.tx_too_long++;
		else
			port->counters.discards[MINK_TX]++;
		turn_away(port, frame);
		return;
	}
	mink_count_wire(&port->counters, frame, priority);
	if (!mink_qos_is_lossless(&port->qos, priority) && mink_pause_is_on(port, frame->data))
		overrun_link(port, frame, priority);
	else if (!runtime->ops->send(runtime->host, frame->data, frame->len))
		mink_pause_port(port, true);
}

void mink_port_count_no_room(struct mink_port *port, const struct mink_frame *frame)
{
	port->counters.discards[MINK_RX]++;
	port->counters.rx_discards_by_priority[mink_qos_priority(&port->qos, frame)]++;
}

/* For a frame with a length where others have their EtherType. Bytes past it are padding. */
static bool check_length_field(struct mink_port *port, const struct mink_frame *frame)
{
	if (frame->ethertype > MINK_ETH_MAX_LENGTH)
		port->counters.rx_length_out_of_range++;
	else if (frame->ethertype > frame->len - frame->l3)
		port->counters.rx_wrong_length++;
	else
		return true;
	mink_drop(mink_pf(port->runtime), "frame with a wrong length field", frame->ethertype);
	return false;
}

void mink_port_accept(struct mink_port *port, const struct mink_frame *frame)
{
	if (frame->ethertype < MINK_ETHERTYPE_MIN && !check_length_field(port, frame))
		return;
	mink_count_wire(&port->counters, frame, mink_qos_priority(&port->qos, frame));
	/* Only the host pauses the port, so that one guest cannot stop another with a frame. */
	if (frame->ethertype == MINK_ETHERTYPE_MAC_CONTROL)
		mink_drop(mink_pf(port->runtime), "MAC control frame", frame->len);
	else
		port->receive(port, frame);
}

void mink_port_receive(struct mink_port *port, const u8 *data, size_t len)
{
	bool up = mink_port_is_up(port);
	struct mink_frame frame;

	if (len < MINK_ETH_HEADER) {
		port->counters.rx_too_short += up;
		mink_drop(mink_pf(port->runtime),
			  up ? "frame shorter than its header" : "port is down", len);
		return;
	}
	mink_frame_parse(&frame, data, len);
	if (!up || len + MINK_FCS > port->mtu) {
		port->counters.rx_too_long += up;
		turn_away(port, &frame);
	} else if (mink_link_faults_apply(&port->delay_line, &frame) == MINK_VERDICT_ACCEPT) {
		mink_port_accept(port, &frame);
	}
}

const struct mink_saved_field mink_port_fields[] = {
	MINK_NOT_SAVED(mink_port, runtime, receive, link_changed, built, buffer, room),
	MINK_SAVE_INT(mink_port, carrier),
	MINK_SAVE_INT(mink_port, admin_up),
	MINK_SAVE_INT(mink_port, flapping),
	MINK_SAVE_INT(mink_port, mtu, .max = MINK_MAX_PORT_MTU),
	MINK_SAVE_STRUCT(mink_port, counters, mink_wire_counters),
	MINK_SAVE_STRUCT(mink_port, delay_line, mink_delay_line),
	MINK_SAVE_STRUCT(mink_port, pause, mink_pause),
	MINK_SAVE_STRUCT(mink_port, l2_table, mink_address_list, .since = 4),
	MINK_SAVE_INT(mink_port, fec, .since = 4),
	MINK_SAVE_STRUCT(mink_port, qos, mink_qos, .since = 4),
	MINK_POST_LOAD(NULL),
};
