/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Strict mode: the seed, and the choices that follow from it. docs/strict.md describes the mode. */
#ifndef MINK_CORE_BASE_STRICT_H
#define MINK_CORE_BASE_STRICT_H

#include "core/base/state.h"

struct mink_runtime;

struct mink_strict {
	bool on;
	u64 seed;
	/*
	 * Delays are paid for from an allowance, which grows while nothing is being delayed. That
	 * bounds how much longer any program takes.
	 */
	u64 allowance;
	u64 paid_until; /* the end of the latest delay, or when the allowance was last topped up */
};

extern const struct mink_saved_field mink_strict_fields[];

void mink_strict_start(struct mink_runtime *runtime, bool on, u64 seed);
/* Returns a random number that depends on nothing but the seed, the MAC address and `subject`. */
u64 mink_strict_choose(const struct mink_runtime *runtime, u64 subject);
/* Returns as much of a delay that starts now as the allowance can bear. */
u64 mink_strict_afford(struct mink_runtime *runtime, u64 delay);
void mink_strict_pay(struct mink_runtime *runtime, u64 delay);

#endif
