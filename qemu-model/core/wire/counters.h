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

/* The frames that have crossed the wire. */
struct mink_wire_counters {
	struct mink_traffic by_cast[2][MINK_CASTS];
	struct mink_traffic by_priority[2][8];
	u64 rx_by_size[10];
	u64 rx_too_long;
	u64 discards[2];
};

static inline void mink_traffic_add(struct mink_traffic *traffic, u32 len)
{
	traffic->packets++;
	traffic->octets += len + MINK_FCS;
}

void mink_count_wire(struct mink_wire_counters *counters, const struct mink_frame *frame);

extern const struct mink_saved_field mink_vport_counters_fields[], mink_wire_counters_fields[];

#endif
