// SPDX-License-Identifier: GPL-2.0-or-later
/* Large flow tables, and the work that they may cause for one frame. */
#include "lib/objects.h"

#define MANY 16000
#define LOG_SIZE 15

static struct mink_rig_nic nic;

static uint32_t new_table(uint8_t level)
{
	mink_set(mink_rig_prepare_table(&B->drv, level), FTC(LOG_SIZE), LOG_SIZE);
	return mink_drv_run(&B->drv);
}

static void set_root(uint32_t table)
{
	mink_rig_prepare_on_table(&B->drv, MINK_OP_SET_FLOW_TABLE_ROOT, table);
	mink_drv_run(&B->drv);
}

/* Returns a root table with nothing in it. */
static uint32_t start(void)
{
	uint32_t root;

	nic = mink_rig_nic(B);
	mink_drv_give_pages(&B->drv, 700);
	mink_drv_give_pages(&B->drv, 700);
	root = new_table(0);
	set_root(root);
	return root;
}

static uint32_t group_by_port(uint32_t table, uint32_t first, uint32_t last)
{
	mink_set(mink_rig_prepare_group(&B->drv, table, first, last),
		 MINK_FLOW_GROUP_IN_MASK + MINK_MATCH_UDP_DPORT, UINT16_MAX);
	return mink_drv_run(&B->drv);
}

/* The entry's flow tag is its index plus one. Its value has bits that the mask leaves out. */
static void add_entry(uint32_t table, uint32_t group, uint32_t index, uint16_t port)
{
	uint8_t *in = mink_rig_prepare_entry(&B->drv, table, group, index, TO_TIR(nic.tir));

	mink_set(in, FTE(VALUE) + MINK_MATCH_UDP_DPORT, port);
	mink_set(in, FTE(VALUE) + MINK_MATCH_UDP_SPORT, index);
	mink_set(in, FTE(FLOW_TAG), index + 1);
	mink_drv_run(&B->drv);
}

/* Returns the index of the entry that took a frame for `port`, or -1 if it was dropped. */
static int steer(uint16_t port)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	uint64_t dropped = stats(B)->dropped_frames;

	inet.dport = port;
	mink_drv_receive(nic.rq.wq, mink_rig_blank(B, 128));
	mink_rig_arrive(B, &inet);
	if (stats(B)->dropped_frames == dropped)
		return expect_cqe(nic.rq.cq, RESP_SEND).qpn - 1;
	expect_no_cqe(nic.rq.cq);
	return -1;
}

UNIT_TEST(every_entry_of_a_large_group_is_in_reach)
{
	uint32_t table = start(), group = group_by_port(table, 0, MANY);

	for (uint32_t index = 0; index < MANY; index++)
		add_entry(table, group, index, 10000 + index);
	for (uint32_t index = 0; index < MANY; index += index < MANY - 400 ? 397 : 99)
		expect_eq(steer(10000 + index), index);
	expect_eq(steer(9999), -1);
}

UNIT_TEST(lowest_index_wins_as_entries_come_and_go)
{
	enum {
		SIZE = 32,
		GROUP = 8,
		PORTS = 4
	};
	uint32_t table = start(), groups[SIZE / GROUP];
	uint16_t ports[SIZE] = {};

	for (uint32_t i = 0; i < ARRAY_SIZE(groups); i++) {
		uint32_t at = (i * 3 + 1) % ARRAY_SIZE(groups);

		groups[at] = group_by_port(table, at * GROUP, at * GROUP + GROUP - 1);
	}
	for (int round = 0; round < 2000 && mink_rig_note("round", round); round++) {
		uint32_t index = mink_rig_random(SIZE), first = 0;
		uint16_t port = 1 + mink_rig_random(PORTS);

		if (ports[index]) {
			mink_set(mink_rig_prepare_on_table(&B->drv, MINK_OP_DELETE_FLOW_TABLE_ENTRY,
							   table),
				 MINK_DELETE_FTE_IN_INDEX, index);
			mink_drv_run(&B->drv);
			ports[index] = 0;
		} else {
			ports[index] = 1 + mink_rig_random(PORTS);
			add_entry(table, groups[index / GROUP], index, ports[index]);
		}
		while (first < SIZE && ports[first] != port)
			first++;
		expect_eq(steer(port), first < SIZE ? (int)first : -1);
	}
}

UNIT_TEST(frame_that_passes_too_many_groups_is_dropped)
{
	uint32_t table = start();

	for (uint32_t index = 0; index < 5000; index++)
		add_entry(table, group_by_port(table, index, index), index, 10000 + index);
	expect_eq(steer(10000 + 4000), 4000);
	expect_eq(steer(10000 + 4999), -1);
}

/* Two levels of 32 destinations each ask for 1,024 copies of the frame. */
UNIT_TEST(copies_of_a_frame_are_limited)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	uint32_t tables[] = { start(), new_table(2) };

	for_each_row(table, tables) {
		uint32_t to = table == tables ? TO_TABLE(tables[1]) : TO_TIR(nic.tir);
		uint8_t *in;

		mink_rig_prepare_group(&B->drv, *table, 0, 0);
		in = mink_rig_prepare_entry(&B->drv, *table, mink_drv_run(&B->drv), 0, to);
		mink_set(in, FTE(DESTINATIONS), 32);
		for (int i = 1; i < 32; i++, B->drv.in_len += MINK_FLOW_DEST_BYTES)
			mink_store32(in + B->drv.in_len, to);
		mink_drv_run(&B->drv);
	}
	mink_rig_arrive(B, &inet);
	expect(mink_rig_counter(B, MINK_Q_COUNTER_OUT_OF_BUFFER) >= 256);
	expect(mink_rig_counter(B, MINK_Q_COUNTER_OUT_OF_BUFFER) <= 512);
}
