// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "random.h"

uint64_t mink_seed(void)
{
	const char *seed = getenv("MINK_SEED");

	return seed ? strtoull(seed, NULL, 0) : 1;
}

/* SplitMix64. */
uint64_t mink_random(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

uint32_t mink_random_between(uint64_t *state, uint32_t low, uint32_t high)
{
	return low + mink_random(state) % ((uint64_t)high - low + 1);
}

void mink_random_fill(uint64_t *state, void *memory, size_t size)
{
	uint8_t *next = memory;
	uint64_t word;

	for (; size >= sizeof(word); size -= sizeof(word), next += sizeof(word)) {
		word = mink_random(state);
		memcpy(next, &word, sizeof(word));
	}
	word = mink_random(state);
	memcpy(next, &word, size);
}
