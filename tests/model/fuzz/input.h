/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The input, as a source of choices and of damage. */
#ifndef MINK_FUZZ_INPUT_H
#define MINK_FUZZ_INPUT_H

#include <stdbool.h>
#include <stdint.h>

/* Each step has its own bytes, so that a change to one leaves the meaning of the others alone. */
#define MINK_FUZZ_STEP_BYTES 32

void mink_fuzz_begin_step(const uint8_t *bytes);
/* Takes the step's bytes, and after them those of a generator that its last ones seed. */
uint64_t mink_fuzz_take(unsigned int bytes);
void mink_fuzz_damage(void *data, uint32_t len);

static inline uint32_t below(uint32_t limit)
{
	return mink_fuzz_take(limit > 256 ? 3 : 1) % limit;
}

static inline bool one_in(uint32_t times)
{
	return below(times) == 1;
}

#define CHOOSE(array) ((array)[below(sizeof(array) / sizeof((array)[0]))])
#define ONE_OF(...) CHOOSE(((const uint64_t[]){ __VA_ARGS__ }))

#endif
