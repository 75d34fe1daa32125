// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading an input, and mutating it a step at a time. */
#include <string.h>

#include "input.h"

#define STEP MINK_FUZZ_STEP_BYTES

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static const uint8_t *next, *end;
static uint32_t generator;

void mink_fuzz_begin_step(const uint8_t *bytes)
{
	next = bytes;
	end = bytes + STEP;
	memcpy(&generator, end - sizeof(generator), sizeof(generator));
}

static uint8_t generate(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 24;
}

uint64_t mink_fuzz_take(unsigned int bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | (next < end ? *next++ : generate(&generator));
	return value;
}

/* Most of a context is reserved, and the fields that matter lie near those that are set. */
static uint32_t near_a_value(const uint8_t *data, uint32_t len)
{
	uint32_t count = 0, at = 0;

	for (uint32_t i = 0; i < len; i++)
		count += data[i] != 0;
	if (!count)
		return below(len);
	for (count = below(count); !data[at] || count--; at++)
		;
	at ^= one_in(2) ? below(8) : 0;
	return at < len ? at : len - 1;
}

void mink_fuzz_damage(void *data, uint32_t len)
{
	for (int count = ONE_OF(0, 1, 1, 1, 1, 2, 3, 7); count && len; count--) {
		uint32_t at = one_in(3) ? below(len) : near_a_value(data, len);
		uint8_t *byte = (uint8_t *)data + at;

		switch (below(6)) {
		case 0:
			*byte ^= 1 << below(8);
			break;
		case 1:
			*byte += one_in(2) ? 1 : -1;
			break;
		case 2:
			*byte = one_in(2) ? 0xff : 0;
			break;
		case 3:
			for (int width = 2 << below(3); width && at < len; width--, at++)
				*byte++ = mink_fuzz_take(1);
			break;
		default:
			*byte = mink_fuzz_take(1);
		}
	}
}

static void fill(uint8_t *data, size_t len, uint32_t *seed)
{
	while (len--)
		*data++ = generate(seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t steps = size / STEP, room = max_size / STEP - steps;
	size_t at = steps ? generate(&seed) % steps : 0, count = 1 + generate(&seed) % 16;
	uint8_t *step = data + at * STEP, kept = generate(&seed) % STEP / 2;

	switch (steps ? generate(&seed) % 8 : 0) {
	case 0:
	case 1:
	case 2:
		/* New steps push the last ones out of an input that is full. */
		steps += count < room ? count : room;
		count = count < steps - at ? count : steps - at;
		memmove(step + count * STEP, step, (steps - at - count) * STEP);
		fill(step, count * STEP, &seed);
		break;
	case 3:
		count = count < steps - at ? count : steps - at - 1;
		steps -= count;
		memmove(step, step + count * STEP, (steps - at) * STEP);
		break;
	case 4:
	case 5:
		fill(step + kept, STEP - kept, &seed);
		break;
	default:
		LLVMFuzzerMutate(step, STEP, STEP);
	}
	return steps * STEP;
}

/* The start of one input, and the end of the other. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second,
				 size_t second_size, uint8_t *out, size_t max_size,
				 unsigned int seed)
{
	size_t head = generate(&seed) % (first_size / STEP + 1) * STEP;
	size_t skip = generate(&seed) % (second_size / STEP + 1) * STEP, tail = second_size - skip;

	head = head < max_size ? head : max_size;
	tail = tail < max_size - head ? tail : max_size - head;
	memcpy(out, first, head);
	memcpy(out + head, second + skip, tail);
	return head + tail;
}
