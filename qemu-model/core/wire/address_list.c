// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists of MAC addresses. */
#include "core/wire/address_list.h"

#include "core/base/limits.h"

bool mink_address_list_resize(struct mink_address_list *list, u32 count)
{
	u64 *entries = count ? reallocarray(list->entries, count, sizeof(*entries)) : NULL;

	if (count && !entries)
		return false;
	if (!count)
		free(list->entries);
	for (u32 i = list->count; i < count; i++)
		entries[i] = 0;
	*list = (struct mink_address_list){ count, entries };
	return true;
}

bool mink_address_list_has(const struct mink_address_list *list, const u8 *mac,
			   struct mink_budget *budget)
{
	u64 number = mink_mac_number(mac);

	budget->spent += list->count * sizeof(number) / MINK_BYTES_PER_COST;
	for (u32 i = 0; i < list->count; i++)
		if (list->entries[i] == number)
			return true;
	return false;
}

static void mink_move_addresses(struct mink_stream *s, void *structure)
{
	struct mink_address_list *list = structure;
	u32 count = mink_stream_int(s, list->count, BIT(MINK_LOG_MAX_L2_TABLE));

	if (s->loading && !mink_stream_allocated(s, mink_address_list_resize(list, count)))
		return;
	for (u32 i = 0; i < count; i++)
		list->entries[i] = mink_stream_int(s, list->entries[i], UINT64_MAX);
}

const struct mink_saved_field mink_address_list_fields[] = {
	MINK_SAVE_CUSTOM(mink_address_list, entries, mink_move_addresses),
	MINK_NOT_SAVED(mink_address_list, count), /* it goes with the entries */
	MINK_POST_LOAD(NULL),
};
