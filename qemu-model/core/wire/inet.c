// SPDX-License-Identifier: GPL-2.0-or-later
/* Internet checksums. */
#include "core/wire/inet.h"

#define LANES 8
#define BLOCK (LANES * sizeof(u64))

/* A sum has the byte order of its words, so these can be added unswapped, and as vectors. */
static u16 sum_blocks(const u8 *data, u32 blocks)
{
	u64 lanes[LANES] = {}, sum = 0;

	for (; blocks; blocks--, data += BLOCK) {
#pragma GCC unroll 8
		for (size_t i = 0; i < LANES; i++) {
			u64 words;

			memcpy(&words, data + i * sizeof(words), sizeof(words));
			lanes[i] += (u32)words + (words >> 32);
		}
	}
	for (size_t i = 0; i < LANES; i++)
		sum += lanes[i];
	return __be16_to_cpu(mink_fold_sum(sum));
}

u16 mink_sum(const u8 *data, u32 len, u32 initial)
{
	u64 sum = initial;

	if (len >= BLOCK) {
		sum += sum_blocks(data, len / BLOCK);
		data += len - len % BLOCK;
		len %= BLOCK;
	}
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
