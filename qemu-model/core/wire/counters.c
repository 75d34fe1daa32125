// SPDX-License-Identifier: GPL-2.0-or-later
/* Counting the frames that cross the wire. */
#include "core/wire/counters.h"

#define CONTROL_PAUSE 0x0001
#define CONTROL_PRIORITY_PAUSE 0x0101

static void count_control(struct mink_wire_counters *counters, const struct mink_frame *frame)
{
	u16 opcode = frame->l3 + 2 <= frame->len ? mink_load16(frame->data + frame->l3) : 0;
	enum mink_direction direction = mink_frame_direction(frame);

	counters->control[direction]++;
	if (opcode == CONTROL_PAUSE || opcode == CONTROL_PRIORITY_PAUSE)
		counters->pause_frames[direction]++;
	else if (direction == MINK_RX)
		counters->rx_unknown_control++;
}

void mink_count_wire(struct mink_wire_counters *counters, const struct mink_frame *frame,
		     u8 priority)
{
	static const u16 largest[] = { 64, 127, 255, 511, 1023, 1518, 2047, 4095, 8191, 10239 };
	enum mink_direction direction = mink_frame_direction(frame);
	size_t bucket = 0;

	mink_traffic_add(&counters->by_cast[direction][mink_cast_of(frame->data)], frame->len);
	mink_traffic_add(&counters->by_priority[direction][priority], frame->len);
	if (frame->ethertype == MINK_ETHERTYPE_MAC_CONTROL)
		count_control(counters, frame);
	if (direction == MINK_TX)
		return;
	while (frame->len + MINK_FCS > largest[bucket])
		bucket++;
	counters->rx_by_size[bucket]++;
}

const struct mink_saved_field mink_traffic_fields[] = {
	MINK_SAVE_INT(mink_traffic, packets),
	MINK_SAVE_INT(mink_traffic, octets),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_vport_counters_fields[] = {
	MINK_SAVE_STRUCTS(mink_vport_counters, roce, mink_traffic),
	MINK_SAVE_STRUCTS(mink_vport_counters, eth, mink_traffic),
	MINK_SAVE_STRUCTS(mink_vport_counters, errors, mink_traffic),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_congestion_counters_fields[] = {
	MINK_SAVE_INT(mink_congestion_counters, marked),
	MINK_SAVE_INT(mink_congestion_counters, cnps_ignored),
	MINK_SAVE_INT(mink_congestion_counters, cnps_sent, .since = 4),
	MINK_SAVE_INT(mink_congestion_counters, cnps_handled, .since = 4),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_wire_counters_fields[] = {
	MINK_SAVE_STRUCTS(mink_wire_counters, by_cast, mink_traffic),
	MINK_SAVE_STRUCTS(mink_wire_counters, by_priority, mink_traffic),
	MINK_SAVE_INTS(mink_wire_counters, rx_by_size),
	MINK_SAVE_INT(mink_wire_counters, rx_too_long),
	MINK_SAVE_INTS(mink_wire_counters, discards),
	MINK_SAVE_INTS(mink_wire_counters, rx_discards_by_priority, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, tx_too_long, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_too_short, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_wrong_length, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_length_out_of_range, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_bad_roce, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_bad_icrc, .since = 2),
	MINK_SAVE_INTS(mink_wire_counters, control, .since = 2),
	MINK_SAVE_INTS(mink_wire_counters, pause_frames, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, rx_unknown_control, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, link_downs, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, pauses, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, pause_ends, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, paused_time, .since = 2),
	MINK_SAVE_INT(mink_wire_counters, waiting_time, .since = 2),
	MINK_POST_LOAD(NULL),
};
