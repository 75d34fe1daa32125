/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The port at which each MAC address was last seen. If two addresses share a slot, frames for
 * the one that lost it are flooded.
 */
#ifndef MINK_LINK_MAC_TABLE_H
#define MINK_LINK_MAC_TABLE_H

#include "net/eth.h"

/* A node with VFs has up to 128 addresses. */
#define LOG_MAC_SLOTS 12

struct mac_entry {
	uint8_t mac[ETH_ALEN];
	bool valid;
	uint8_t port;
};

struct mac_table {
	struct mac_entry slots[1 << LOG_MAC_SLOTS];
};

static inline uint32_t mac_hash(const uint8_t *mac)
{
	uint32_t golden_ratio = 0x9e3779b1;

	return (ldl_be_p(mac + 2) ^ (uint32_t)lduw_be_p(mac) << 16) * golden_ratio >>
	       (32 - LOG_MAC_SLOTS);
}

static inline void mac_table_learn(struct mac_table *table, const uint8_t *mac, uint8_t port)
{
	struct mac_entry entry = { .valid = true, .port = port };

	memcpy(entry.mac, mac, ETH_ALEN);
	if (!is_multicast_ether_addr(entry.mac))
		table->slots[mac_hash(entry.mac)] = entry;
}

/* Returns the address's port, or -1 if it is not known. */
static inline int mac_table_find(const struct mac_table *table, const uint8_t *mac)
{
	const struct mac_entry *entry = &table->slots[mac_hash(mac)];

	return entry->valid && !memcmp(entry->mac, mac, ETH_ALEN) ? entry->port : -1;
}

#endif
