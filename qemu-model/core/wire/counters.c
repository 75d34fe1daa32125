// SPDX-License-Identifier: GPL-2.0-or-later
/* Counting the frames that cross the wire. */
#include "core/wire/counters.h"

void mink_count_wire(struct mink_wire_counters *counters, const struct mink_frame *frame)
{
	static const u16 largest[] = { 64, 127, 255, 511, 1023, 1518, 2047, 4095, 8191, 10239 };
	u8 priority = frame->tag_type == MINK_ETHERTYPE_CVLAN ? frame->tci >> 13 : 0;
	enum mink_direction direction = mink_frame_direction(frame);
	size_t bucket = 0;

	mink_traffic_add(&counters->by_cast[direction][mink_cast_of(frame->data)], frame->len);
	mink_traffic_add(&counters->by_priority[direction][priority], frame->len);
	if (direction == MINK_TX)
		return;
	while (frame->len + MINK_FCS > largest[bucket])
		bucket++;
	counters->rx_by_size[bucket]++;
}

static const struct mink_saved_field mink_traffic_fields[] = {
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

const struct mink_saved_field mink_wire_counters_fields[] = {
	MINK_SAVE_STRUCTS(mink_wire_counters, by_cast, mink_traffic),
	MINK_SAVE_STRUCTS(mink_wire_counters, by_priority, mink_traffic),
	MINK_SAVE_INTS(mink_wire_counters, rx_by_size),
	MINK_SAVE_INT(mink_wire_counters, rx_too_long),
	MINK_SAVE_INTS(mink_wire_counters, discards),
	MINK_POST_LOAD(NULL),
};
