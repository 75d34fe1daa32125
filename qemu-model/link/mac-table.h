/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The port at which each MAC address was last seen. If two addresses share a slot, frames for
 * the one that lost it are flooded.
 */
#ifndef MINK_LINK_MAC_TABLE_H
#define MINK_LINK_MAC_TABLE_H

#include "net/eth.h"

struct mac_entry {
	uint8_t mac[ETH_ALEN];
	bool valid;
	uint8_t port;
};

struct mac_table {
	struct mac_entry slots[UINT8_MAX + 1];
};

static inline uint8_t mac_hash(const uint8_t *mac)
{
	return mac[0] ^ mac[1] ^ mac[2] ^ mac[3] ^ mac[4] ^ mac[5];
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
