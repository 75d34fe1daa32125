/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vport: one function's attachment to the e-switch, with its addresses and counters. */
#ifndef MINK_CORE_WIRE_VPORT_H
#define MINK_CORE_WIRE_VPORT_H

#include "core/base/limits.h"
#include "core/wire/counters.h"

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

struct mink_vport {
	u8 mac[MINK_MAC_LEN];
	u16 mtu;
	bool promisc_uc, promisc_mc, promisc_all;
	bool roce_enabled;
	struct mink_gid gids[MINK_GIDS];
	u32 gids_end; /* no entry from this index on is valid */
	u16 qkey_violations;
	struct mink_vport_counters counters;
	struct mink_congestion_counters congestion;
	u64 steering_misses; /* frames from the wire that no flow entry matched */
};

extern const struct mink_saved_field mink_vport_fields[];

void mink_vport_reset(struct mink_vport *vport, const u8 *mac);
/* Whether `mac` is the vport's own address, or that of one of its GIDs. */
bool mink_vport_has_mac(const struct mink_vport *vport, const u8 *mac);

#endif
