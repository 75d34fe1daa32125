/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of PCI functions, and so of vports, by their numbers. */
#ifndef MINK_CORE_BASE_FUNCTION_SET_H
#define MINK_CORE_BASE_FUNCTION_SET_H

#include "core/base/base.h"

#define MINK_MAX_FUNCTIONS (1 + MINK_MAX_VFS)

struct mink_function_set {
	u64 words[MINK_MAX_FUNCTIONS / 64];
};

static inline bool mink_fnset_has(const struct mink_function_set *set, unsigned int number)
{
	return set->words[number / 64] >> number % 64 & 1;
}

static inline void mink_fnset_add(struct mink_function_set *set, unsigned int number)
{
	set->words[number / 64] |= 1ULL << number % 64;
}

static inline void mink_fnset_remove(struct mink_function_set *set, unsigned int number)
{
	set->words[number / 64] &= ~(1ULL << number % 64);
}

/* Returns the first member that is at least `number`, or MINK_MAX_FUNCTIONS if there is none. */
static inline unsigned int mink_fnset_next(const struct mink_function_set *set, unsigned int number)
{
	for (; number < MINK_MAX_FUNCTIONS; number = (number | 63) + 1) {
		u64 rest = set->words[number / 64] >> number % 64;

		if (rest)
			return number + __builtin_ctzll(rest);
	}
	return MINK_MAX_FUNCTIONS;
}

static inline bool mink_fnset_is_empty(const struct mink_function_set *set)
{
	return mink_fnset_next(set, 0) == MINK_MAX_FUNCTIONS;
}

#define mink_fnset_for_each(set, number)                                                 \
	for (unsigned int number = mink_fnset_next(set, 0); number < MINK_MAX_FUNCTIONS; \
	     number = mink_fnset_next(set, number + 1))

#endif
