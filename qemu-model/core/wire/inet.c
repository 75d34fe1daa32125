// SPDX-License-Identifier: GPL-2.0-or-later
/* Internet checksums. */
#include "core/wire/inet.h"

u16 mink_sum(const u8 *data, u32 len, u32 initial)
{
	u64 sum = initial;

	for (; len >= 4; len -= 4, data += 4)
		sum += mink_load32(data);
	for (u32 i = 0; i < len; i++)
		sum += data[i] << (i % 2 ? 0 : 8);
	return mink_fold_sum(sum);
}

u16 mink_ipv4_sum(const u8 *header)
{
	return mink_sum(header, mink_ipv4_header_len(header), 0);
}

void mink_adjust_checksum(u8 *checksum, u16 old_sum, u16 new_sum)
{
	if (new_sum != old_sum)
		mink_store16(checksum, mink_sum(checksum, 2, old_sum + (u16)~new_sum));
}

void mink_set_ipv4_checksum(u8 *header)
{
	mink_store16(header + MINK_IPV4_CHECKSUM, 0);
	mink_store16(header + MINK_IPV4_CHECKSUM, ~mink_ipv4_sum(header));
}
