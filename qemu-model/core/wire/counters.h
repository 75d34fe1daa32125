/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counters of the frames that cross the wire, and of those that cross a vport. */
#ifndef MINK_CORE_WIRE_COUNTERS_H
#define MINK_CORE_WIRE_COUNTERS_H

#include "core/base/state.h"
#include "core/wire/frame.h"

struct mink_traffic {
	u64 packets;
	u64 octets;
};

/* The frames that a function's queues have sent and received, those in loopback too. */
struct mink_vport_counters {
	struct mink_traffic roce[2][MINK_CASTS];
	struct mink_traffic eth[2][MINK_CASTS];
	struct mink_traffic errors[2];
};

/* The signs of congestion among a vport's RoCE packets. */
struct mink_congestion_counters {
	u64 marked; /* received with ECN's CE */
	u64 cnps_sent, cnps_handled, cnps_ignored;
};

/* The frames that have crossed the wire. */
struct mink_wire_counters {
	struct mink_traffic by_cast[2][MINK_CASTS];
	struct mink_traffic by_priority[2][8];
	u64 rx_by_size[10];
	u64 rx_too_long;
	u64 discards[2];
	u64 rx_discards_by_priority[8];
	u64 tx_too_long;
	u64 rx_too_short;
	u64 rx_wrong_length; /* the frame is shorter than its length field says */
	u64 rx_length_out_of_range;
	u64 rx_bad_roce, rx_bad_icrc; /* the first includes the second */
	u64 control[2], pause_frames[2], rx_unknown_control; /* MAC control frames */
	u64 link_downs;
	/* Pauses that the host has asked for, of the whole port or of one peer. */
	u64 pauses, pause_ends;
	u64 paused_time, waiting_time; /* the second: while a queue had something to send */
};

static inline void mink_traffic_add(struct mink_traffic *traffic, u32 len)
{
	traffic->packets++;
	traffic->octets += len + MINK_FCS;
}

void mink_count_wire(struct mink_wire_counters *counters, const struct mink_frame *frame,
		     u8 priority);

extern const struct mink_saved_field mink_vport_counters_fields[], mink_wire_counters_fields[];
extern const struct mink_saved_field mink_traffic_fields[], mink_congestion_counters_fields[];

#endif
