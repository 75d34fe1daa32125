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
	for (int count = 1 + mink_fuzz_take(1) % 4; count; count--) {
		size_t at =
			HEADER_BYTES + mink_fuzz_take(2) % (len - HEADER_BYTES - CHECKSUM_BYTES);

		if (mink_fuzz_take(1) % 2)
			state[at] = mink_fuzz_take(1);
		else
			len = replace_integer(state, len, at);
	}
	mink_rig_seal_state(state, len);
	error = mink_rig_load(node, state, len);
	assert(!error || *error);
	free(state);
}

static void run_command(struct mink_fuzz_world *world)
{
	static const uint16_t opcodes[] = {
		MINK_OP_QUERY_CQ,      MINK_OP_QUERY_QP,      MINK_OP_QUERY_RMP,
		MINK_OP_QUERY_XRC_SRQ, MINK_OP_QUERY_SQ,      MINK_OP_QUERY_RQ,
		MINK_OP_QUERY_MKEY,    MINK_OP_CREATE_QP,     MINK_OP_CREATE_MKEY,
		MINK_OP_RTS2RTS_QP,    MINK_OP_ATTACH_TO_MCG, MINK_OP_SET_FLOW_TABLE_ENTRY,
	};

	mink_rig_prepare_valid(&world->objects, CHOOSE(opcodes));
	mink_drv_try(&A->drv);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	static const char *const rules[] = { "delay=1ms", "reorder",	    "stall-command,for=1ms",
					     "drop=0.5",  "flap,after=1ms", "fail-wqe" };
	struct mink_rig_node *node = mink_fuzz_take(1) % 2 ? B : A;
	uint8_t frame[MINK_WIRE_MAX_FRAME] = {};

	switch (mink_fuzz_take(1) % 10) {
	case 0:
		mink_rig_inject(node, "%s", CHOOSE(rules));
		break;
	case 1:
		run_command(world);
		break;
	case 2:
		mink_drv_receive(world->nic.rq.wq, world->on_b);
		mink_rig_deliver(node, frame, mink_fuzz_ethernet(world, frame));
		mink_rig_transmit(world->objects.nic.sq, part(world->on_a, 0, 100), 18, 0, 0);
		break;
	case 3:
		node->credit = mink_fuzz_take(1) % 4;
		mink_rig_resume(node);
		break;
	case 4:
	case 5:
	case 6:
		mink_fuzz_traffic(world);
		break;
	default:
		forge(node);
	}
}
