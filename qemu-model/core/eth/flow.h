/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Flow tables. */
#ifndef MINK_CORE_ETH_FLOW_H
#define MINK_CORE_ETH_FLOW_H

#include "core/eth/eth.h"
#include "core/wire/counters.h"
#include "firmware-iface/flow.h"

/* Saved state holds these numbers. */
enum mink_steering_domain {
	MINK_STEER_RX,
	MINK_STEER_RDMA_RX,
	MINK_STEER_TX,
	/* Those of the e-switch. */
	MINK_STEER_FDB,
	MINK_STEER_INGRESS,
	MINK_STEER_EGRESS,
	MINK_STEERING_DOMAINS,
};

/* The parts of a mask or a value that the device knows. */
struct mink_match {
	u8 outer[MINK_MATCH_BYTES];
	u8 misc[MINK_MISC_BYTES];
	u8 metadata[4];
};

/* Where the FDB sends a frame. */
struct mink_route {
	struct mink_function_set vports;
	bool uplink;
};

struct mink_flow_table {
	struct mink_obj obj;
	u8 level; /* a table leads only to tables of a higher level, so steering cannot loop */
	u8 log_size;
	enum mink_steering_domain domain; /* and that of every table that it leads to */
	bool may_reformat, may_decap;
	bool switches_domain; /* a miss goes on to the Ethernet root */
	struct mink_flow_table *miss;
	TAILQ_HEAD(mink_flow_groups, mink_flow_group) groups; /* in the order of their indexes */
	void *entries; /* a tsearch() tree, ordered by index */
};

struct mink_flow_group {
	struct mink_obj obj;
	struct mink_flow_table *table;
	u32 first, last; /* the range of indexes that the group has in its table */
	struct mink_match mask;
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

struct mink_reformat {
	struct mink_obj obj;
	enum mink_reformat_type type;
	u16 size;
	u8 headers[MINK_MAX_ENCAP_HEADER];
};

struct mink_rewrite {
	struct mink_obj obj;
	bool transmit; /* it is for NIC_TX tables, and not for NIC_RX tables */
	bool of_metadata; /* it is for ingress ACLs instead, and sets nothing else */
	u8 count;
	u8 actions[MINK_MAX_REWRITES][MINK_REWRITE_BYTES];
};

struct mink_flow_entry {
	struct mink_obj obj;
	struct mink_flow_group *group;
	u32 index;
	u32 tag;
	struct mink_match value; /* with the group's mask applied */
	bool allows; /* a RoCE packet goes on to its QP, or a frame that is sent to the port */
	bool decap;
	/* Each of these may be NULL. */
	struct mink_flow_counter *counter;
	struct mink_reformat *reformat;
	struct mink_rewrite *rewrite;
	/* Without any of these destinations, the frame is allowed or dropped. */
	struct mink_route route;
	u32 count;
	struct mink_obj *destinations[BIT(MINK_LOG_MAX_FLOW_DESTS)]; /* TIRs and tables */
};

/* The place of the uplink's ingress ACL, after those of the functions. */
#define MINK_UPLINK_ACL MINK_MAX_FUNCTIONS

/* The roots of the e-switch's tables, which are all the PF's objects. */
struct mink_esw_tables {
	struct mink_flow_table *fdb;
	struct mink_flow_table *ingress[MINK_UPLINK_ACL + 1], *egress[MINK_MAX_FUNCTIONS];
};

/* What Ethernet keeps for a vport. */
struct mink_eth_vport {
	struct mink_esw_tables *esw; /* NULL for a VF */
	struct mink_flow_table *root, *rdma_root, *tx_root;
	struct mink_rate rates[MINK_RATES];
};

/* flow.c */
extern const struct mink_class mink_flow_table_class, mink_flow_group_class;
extern const struct mink_saved_field mink_eth_vport_fields[], mink_esw_tables_fields[];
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
/* Returns the group's first entry that matches. */
const struct mink_flow_entry *mink_flow_group_match(const struct mink_flow_group *group,
						    const struct mink_match *headers);

/* match.c */
extern const struct mink_saved_field mink_match_fields[];
struct mink_match mink_match_of(const struct mink_frame *frame);
/* Takes those parts of a command's mask or value that `criteria` names. */
struct mink_match mink_match_read(const u8 *param, u8 criteria);
/* Returns false if the mask asks for a field that the device lacks, or hides from the function. */
bool mink_match_is_possible(const struct mink_function *fn, const u8 *mask, u8 criteria);

/* reformat.c. Both functions write the new frame to `to`, and return its length. */
extern const struct mink_class mink_reformat_class;
mink_handler mink_alloc_reformat;
u32 mink_encapsulate(const struct mink_reformat *reformat, const struct mink_frame *frame, u8 *to);
/*
 * With `reformat`, the tunnel must carry IP, and without it Ethernet. For any other frame this
 * returns 0.
 */
u32 mink_decapsulate(const struct mink_reformat *reformat, const struct mink_frame *frame, u8 *to);

/* rewrite.c */
extern const struct mink_class mink_rewrite_class;
mink_handler mink_alloc_rewrite;
/* Leaves out the actions for headers that the frame does not have. */
void mink_rewrite_headers(const struct mink_rewrite *rewrite, u8 *data, u32 len);
u32 mink_rewrite_metadata(const struct mink_rewrite *rewrite, u32 metadata);

/* steering.c */
void mink_flow_steer(struct mink_function *fn, const struct mink_frame *frame);
/* Takes a RoCE packet through the RDMA tables. Returns true if it goes on to its QP. */
bool mink_flow_steer_roce(struct mink_function *fn, const struct mink_frame *frame);
/* Takes the frame that an SQ has built through the transmit tables. Returns true if it is sent. */
bool mink_flow_steer_built(struct mink_function *fn);
/* Takes a frame through an ACL, which may be NULL, or set its metadata. Returns true if it passes. */
bool mink_flow_filter(struct mink_function *pf, const struct mink_flow_table *acl,
		      struct mink_frame *frame);
/* Takes a frame through the FDB. The route may lead back to where the frame has come from. */
struct mink_route mink_flow_route(struct mink_function *pf, const struct mink_frame *frame);

#endif
