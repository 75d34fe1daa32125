/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physical port: the card's end of the wire. */
#ifndef MINK_CORE_WIRE_PORT_H
#define MINK_CORE_WIRE_PORT_H

#include "core/wire/link_fault.h"
#include "core/wire/pause.h"
#include "core/wire/qos.h"
#include "core/wire/vport.h"

#define MINK_CACHE_LINE 64

struct mink_port {
	struct mink_runtime *runtime;
	/* The e-switch sets these two. */
	void (*receive)(struct mink_port *port, const struct mink_frame *frame);
	void (*link_changed)(struct mink_port *port);

	bool carrier;
	bool admin_up;
	bool flapping; /* a fault rule holds the link down */
	u16 mtu;
	u16 fec; /* the mode that the driver has chosen, or 0 */
	struct mink_qos qos;
	struct mink_wire_counters counters;
	struct mink_delay_line delay_line;
	struct mink_pause pause;
	struct mink_address_list l2_table; /* by index, with 0 for an entry that is free */

	/* The frame that the current step has built in `buffer`. Its length is 0 if there is none. */
	struct mink_frame built;
	u8 *buffer; /* MINK_MAX_PORT_MTU bytes within `room` */
	u8 room[MINK_MAX_PORT_MTU + MINK_CACHE_LINE];
};

static inline bool mink_port_is_up(const struct mink_port *port)
{
	return port->carrier && port->admin_up && !port->flapping;
}

extern const struct mink_saved_field mink_port_fields[];

void mink_port_init(struct mink_port *port, struct mink_runtime *runtime,
		    struct mink_faults *faults);
/* Undoes what the driver has set. The carrier and a pause belong to the link, and stay. */
void mink_port_reset(struct mink_port *port);
void mink_port_set_state(struct mink_port *port, bool carrier, bool admin_up);
void mink_port_set_flapping(struct mink_port *port, bool flapping);

void mink_port_send(struct mink_port *port, const struct mink_frame *frame);
/* For a frame that arrived when there was no room for it. */
void mink_port_count_no_room(struct mink_port *port, const struct mink_frame *frame);
void mink_port_receive(struct mink_port *port, const u8 *data, size_t len);
/* The part of receiving that comes after the link's faults. */
void mink_port_accept(struct mink_port *port, const struct mink_frame *frame);

#endif
