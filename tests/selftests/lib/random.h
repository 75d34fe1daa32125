/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded numbers, the same on every node. */
#ifndef MINK_TEST_RANDOM_H
#define MINK_TEST_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* MINK_SEED, or 1. */
uint64_t mink_seed(void);
uint64_t mink_random(uint64_t *state);
/* Returns a number from `low` to `high`, both included. */
uint32_t mink_random_between(uint64_t *state, uint32_t low, uint32_t high);
void mink_random_fill(uint64_t *state, void *memory, size_t size);

#endif
