/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The port at which each MAC address was last seen. If two addresses share a slot, frames for
 * the one that lost it are flooded.
 */
#ifndef MINK_LINK_MAC_TABLE_H
#define MINK_LINK_MAC_TABLE_H

#include "base.h"

/* A node with VFs has up to 128 addresses. */
#define LOG_MAC_SLOTS 12
#define MAC_MULTICAST 1

struct mac_entry {
	uint8_t mac[MAC_BYTES];
	bool valid;
	uint8_t port;
};

struct mac_table {
	struct mac_entry slots[1 << LOG_MAC_SLOTS];
};

static inline uint32_t mac_hash(const uint8_t *mac)
{
	uint32_t golden_ratio = 0x9e3779b1;
	uint32_t high = (mac[0] ^ mac[2]) << 8 | (mac[1] ^ mac[3]);

	return (high << 16 | mac[4] << 8 | mac[5]) * golden_ratio >> (32 - LOG_MAC_SLOTS);
}

static inline void mac_table_learn(struct mac_table *table, const uint8_t *mac, uint8_t port)
{
	struct mac_entry entry = { .valid = true, .port = port };

	memcpy(entry.mac, mac, MAC_BYTES);
	if (!(entry.mac[0] & MAC_MULTICAST))
		table->slots[mac_hash(entry.mac)] = entry;
}

/* Returns the address's port, or -1 if it is not known. */
static inline int mac_table_find(const struct mac_table *table, const uint8_t *mac)
{
	const struct mac_entry *entry = &table->slots[mac_hash(mac)];

	return entry->valid && !memcmp(entry->mac, mac, MAC_BYTES) ? entry->port : -1;
}

#endif
