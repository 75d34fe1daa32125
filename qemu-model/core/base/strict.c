// SPDX-License-Identifier: GPL-2.0-or-later
/* Strict mode's random numbers, and its allowance of time. */
#include "core/base/runtime.h"

#define FULL_ALLOWANCE (1000 * MINK_MSEC)
/* The allowance grows by this many per cent of the time that passes without a delay. */
#define INCOME 40
/* No delay takes more than this part of the allowance, so delays shrink and never just stop. */
#define SHARE 8

void mink_strict_start(struct mink_runtime *runtime, bool on, u64 seed)
{
	runtime->strict = (struct mink_strict){ on, seed, FULL_ALLOWANCE, runtime->now };
}

u64 mink_strict_choose(const struct mink_runtime *runtime, u64 subject)
{
	u64 stream =
		mink_mix(mink_mix(0, runtime->strict.seed), mink_load32(runtime->config.mac + 2));

	return mink_mix(stream, subject);
}

u64 mink_strict_afford(struct mink_runtime *runtime, u64 delay)
{
	struct mink_strict *strict = &runtime->strict;

	if (runtime->now > strict->paid_until) {
		u64 income = (runtime->now - strict->paid_until) / 100 * INCOME;

		strict->allowance = mink_min(strict->allowance + income, FULL_ALLOWANCE);
		strict->paid_until = runtime->now;
	}
	return mink_min(delay, strict->allowance / SHARE);
}

/* Delays that overlap are paid for once. */
void mink_strict_pay(struct mink_runtime *runtime, u64 delay)
{
	struct mink_strict *strict = &runtime->strict;
	u64 end = mink_max(runtime->now + delay, strict->paid_until);

	strict->allowance -= mink_min(end - strict->paid_until, strict->allowance);
	strict->paid_until = end;
}

const struct mink_saved_field mink_strict_fields[] = {
	MINK_SAVE_INT(mink_strict, on),
	MINK_SAVE_INT(mink_strict, seed),
	MINK_SAVE_INT(mink_strict, allowance, .max = FULL_ALLOWANCE),
	MINK_SAVE_INT(mink_strict, paid_until),
	MINK_POST_LOAD(NULL),
};
