/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flow tables. */
#ifndef MINK_CORE_ETH_FLOW_H
#define MINK_CORE_ETH_FLOW_H

#include "core/eth/eth.h"
#include "core/wire/counters.h"
#include "firmware-iface/flow.h"

struct mink_flow_table {
	struct mink_obj obj;
	u8 level; /* a table leads only to tables of a higher level, so steering cannot loop */
	u8 log_size;
	bool rdma; /* its type is RDMA_RX, and so is that of every table that it leads to */
	bool switches_domain; /* a miss goes on to the Ethernet root */
	struct mink_flow_table *miss;
	TAILQ_HEAD(mink_flow_groups, mink_flow_group) groups; /* in the order of their indexes */
	void *entries; /* a tsearch() tree, ordered by index */
};

struct mink_flow_group {
	struct mink_obj obj;
	struct mink_flow_table *table;
	u32 first, last; /* the range of indexes that the group has in its table */
	u8 mask[MINK_MATCH_BYTES];
	/*
	 * A tsearch() tree, ordered by value and then by index. Unlike a hash table, a tree has
	 * no slow case that a guest could aim its values at.
	 */
	void *entries;
	bool listed; /* it is among its table's groups */
	TAILQ_ENTRY(mink_flow_group) link;
};

struct mink_flow_counter {
	struct mink_obj obj;
	struct mink_traffic traffic;
};

struct mink_flow_entry {
	struct mink_obj obj;
	struct mink_flow_group *group;
	u32 index;
	u32 tag;
	u8 value[MINK_MATCH_BYTES]; /* with the group's mask applied */
	bool allows; /* a RoCE packet goes on to its QP */
	struct mink_flow_counter *counter; /* may be NULL */
	u32 count; /* the number of destinations. With none, the frame is allowed or dropped. */
	struct mink_obj *destinations[BIT(MINK_LOG_MAX_FLOW_DESTS)]; /* TIRs and tables */
};

/* What Ethernet keeps for a vport. */
struct mink_eth_vport {
	struct mink_flow_table *root, *rdma_root;
};

/* flow.c */
extern const struct mink_class mink_flow_table_class, mink_flow_group_class;
extern const struct mink_saved_field mink_eth_vport_fields[];
mink_handler mink_create_flow_table, mink_modify_flow_table, mink_set_flow_table_root;
mink_handler mink_create_flow_group;
/* Returns the table with that number if `from` may lead to it, and otherwise NULL. */
struct mink_flow_table *mink_flow_table_above(struct mink_function *fn,
					      const struct mink_flow_table *from, u32 id);

/* flow_counter.c */
extern const struct mink_class mink_flow_counter_class;
mink_handler mink_alloc_flow_counter, mink_query_flow_counter;

/* flow_entry.c */
extern const struct mink_class mink_flow_entry_class;
mink_handler mink_set_flow_entry, mink_delete_flow_entry;
/* Returns the group's first entry that matches `headers`, which are laid out as a value is. */
const struct mink_flow_entry *mink_flow_group_match(const struct mink_flow_group *group,
						    const u8 *headers);

/* steering.c */
void mink_flow_steer(struct mink_function *fn, const struct mink_frame *frame);
/* Takes a RoCE packet through the RDMA tables. Returns true if it goes on to its QP. */
bool mink_flow_steer_roce(struct mink_function *fn, const struct mink_frame *frame);

#endif
