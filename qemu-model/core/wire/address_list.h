/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists of MAC addresses: those of a vport, and the card's L2 table. */
#ifndef MINK_CORE_WIRE_ADDRESS_LIST_H
#define MINK_CORE_WIRE_ADDRESS_LIST_H

#include "core/base/function.h"

struct mink_address_list {
	u32 count;
	u64 *entries;
};

extern const struct mink_saved_field mink_address_list_fields[];

/* Gives an address as commands and these lists hold it. */
static inline u64 mink_mac_number(const u8 *mac)
{
	return (u64)mink_load16(mac) << 32 | mink_load32(mac + 2);
}

/* Any new entries are 0. Without memory for them, this returns false and changes nothing. */
bool mink_address_list_resize(struct mink_address_list *list, u32 count);
bool mink_address_list_has(const struct mink_address_list *list, const u8 *mac,
			   struct mink_budget *budget);

#endif
