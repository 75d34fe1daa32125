/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vport: one function's attachment to the e-switch, with its addresses and counters. */
#ifndef MINK_CORE_WIRE_VPORT_H
#define MINK_CORE_WIRE_VPORT_H

#include "core/base/limits.h"
#include "core/wire/address_list.h"
#include "core/wire/counters.h"
#include "core/wire/shaper.h"
#include "firmware-iface/port.h"

#define MINK_DEFAULT_MTU 1522

struct mink_gid {
	u8 ip[16]; /* IPv4 addresses are mapped into IPv6 */
	u8 mac[MINK_MAC_LEN];
	u16 vlan;
	bool valid;
	bool tagged;
	bool ipv4;
	bool v1; /* its packets are RoCEv1, whatever kind of address it has */
};

/* What the function's own driver sets, and what a reset of the function clears. */
struct mink_vport {
	u8 mac[MINK_MAC_LEN]; /* the permanent address, which stays. A VF's is up to the PF. */
	u16 mtu;
	/* For a VF, the first is all that the register PAOS sets. */
	bool admin_up, reported_up;
	struct mink_address_list lists[MINK_LIST_TYPE_VLAN + 1];
	bool promisc_uc, promisc_mc, promisc_all;
	bool roce_enabled;
	struct mink_gid gids[MINK_GIDS];
	u32 gids_end; /* no entry from this index on is valid */
	u16 qkey_violations;
	struct mink_vport_counters counters;
	struct mink_congestion_counters congestion;
	u64 steering_misses; /* frames from others that no flow entry matched */
	u64 down_discards[2];
};

/* The changes of a vport that the PF can ask to hear of. The first three are those of its lists. */
enum mink_vport_change {
	MINK_CHANGE_PROMISC = MINK_LIST_TYPE_VLAN + 1,
	MINK_CHANGE_MTU,
	MINK_VPORT_CHANGES,
};

/* The e-switch's side of a vport. The PF sets it, and it outlasts a VF's reset. */
struct mink_esw_vport {
	bool enabled; /* by the PF's ENABLE_HCA */
	enum mink_vport_admin_state state;
	u64 node_guid;
	bool inserts_tag, strips_tag;
	u16 tci;
	bool keeps_metadata;
	/* Both have a bit for each kind of change: that will raise an event, and that has not yet. */
	u8 armed, changed;
	struct mink_shaper shaper;
};

extern const struct mink_saved_field mink_vport_fields[], mink_esw_vport_fields[];

void mink_vport_reset(struct mink_vport *vport);
void mink_esw_vport_reset(struct mink_esw_vport *esw);
bool mink_vport_is_up(const struct mink_function *fn);
/* Whether `mac` is the vport's own address, or that of one of its GIDs. */
bool mink_vport_has_mac(const struct mink_vport *vport, const u8 *mac);

#endif
