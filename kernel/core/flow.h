/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Flow tables, which steer the network device's frames and those of the e-switch. */
#ifndef MINK_FLOW_H
#define MINK_FLOW_H

#include <linux/xarray.h>

#include <firmware-iface/flow.h>

#define MINK_FLOW_GROUPS 3
#define MINK_WHOLE_MAC GENMASK_ULL(47, 0)
#define MINK_MULTICAST_BIT BIT_ULL(40)

#define MINK_TO_TIR(tirn) (MINK_FLOW_TO_TIR << 24 | (tirn))
#define MINK_TO_TABLE(id) (MINK_FLOW_TO_FLOW_TABLE << 24 | (id))
#define MINK_TO_VPORT(number) (MINK_FLOW_TO_VPORT << 24 | (number))

/* A mask, or the value that an entry matches. */
struct mink_flow_match {
	u64 dmac, smac;
	u16 vlan;
	bool tagged;
	u16 ethertype;
	u8 protocol;
};

/* The entries of a group share one mask. Each group's indexes follow those of the one before. */
struct mink_flow_group {
	u32 entries;
	struct mink_flow_match mask;
};

/* The owner of a table fills in its first five members. */
struct mink_flow_table {
	struct mink_dev *dev;
	enum mink_flow_table_type type;
	u16 vport;
	struct mink_flow_group groups[MINK_FLOW_GROUPS];
	u8 level; /* 0 makes it the root. Its entries lead only to tables of higher levels. */
	u32 id;
	u32 group_ids[MINK_FLOW_GROUPS];
	struct xarray entries; /* the indexes that are in use */
};

int mink_flow_table_create(struct mink_flow_table *table);
void mink_flow_table_destroy(struct mink_flow_table *table);
/* Both replace any entry at `index`. The first is for the actions that need no destination. */
int mink_flow_set(struct mink_flow_table *table, u32 index, struct mink_flow_match value,
		  enum mink_flow_action action);
int mink_flow_forward(struct mink_flow_table *table, u32 index, struct mink_flow_match value,
		      const u32 *destinations, u32 count);
void mink_flow_clear(struct mink_flow_table *table, u32 index);

static inline bool mink_flow_has(struct mink_flow_table *table, u32 index)
{
	return xa_load(&table->entries, index);
}

#endif
