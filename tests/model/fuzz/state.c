// SPDX-License-Identifier: GPL-2.0-or-later
/* Damaged states that have a good checksum, and then all kinds of work for those that load. */
#include <assert.h>
#include <stdlib.h>

#include "fuzz.h"

#define HEADER_BYTES 8
#define CHECKSUM_BYTES 4
#define MOST_GROWTH 64

const bool mink_fuzz_forges_states = true;

/* Replaces the integer at `at`, and returns the state's new length. */
static size_t replace_integer(uint8_t *state, size_t len, size_t at)
{
	uint64_t value = mink_fuzz_take(1 << mink_fuzz_take(1) % 4);
	size_t end = at, size = 0;
	uint8_t encoded[10];

	while (state[end++] & 0x80 && end < len - CHECKSUM_BYTES)
		;
	for (; value >= 0x80; value >>= 7)
		encoded[size++] = value | 0x80;
	encoded[size++] = value;
	memmove(state + at + size, state + end, len - end);
	memcpy(state + at, encoded, size);
	return len + size - (end - at);
}

static void forge(struct mink_rig_node *node)
{
	size_t len;
	uint8_t *saved = mink_save(node->card, &len), *state = malloc(len + MOST_GROWTH);
	const char *error;

	assert(saved && state);
	memcpy(state, saved, len);
	free(saved);
	for (int count = ONE_OF(1, 1, 1, 2, 4, 0); count; count--) {
		size_t at =
			HEADER_BYTES + mink_fuzz_take(2) % (len - HEADER_BYTES - CHECKSUM_BYTES);

		if (mink_fuzz_take(1) % 2)
			state[at] = mink_fuzz_take(1);
		else
			len = replace_integer(state, len, at);
	}
	if (one_in(16))
		state[ONE_OF(0, HEADER_BYTES - 1)] = below(MINK_STATE_VERSION + 2);
	else if (one_in(32))
		len = CHECKSUM_BYTES + below(len - CHECKSUM_BYTES);
	if (!one_in(32))
		mink_rig_seal_state(state, len);
	error = mink_rig_load(node, state, len);
	assert(!error || *error);
	free(state);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();

	/* A scene leaves its work in flight, and saving takes longer than several of them. */
	mink_fuzz_live(world);
	if (one_in(2))
		forge(node);
}
