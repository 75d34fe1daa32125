/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A libFuzzer target is a step, which the harness repeats until the input is used up.
 *
 * A step makes something valid on the unit tests' rig and lets the input damage it,
 * so that the search starts beyond the first checks and needs no seed corpus. Between
 * its own steps, every target plays the scenes of ordinary life in life/.
 */
#ifndef MINK_FUZZ_H
#define MINK_FUZZ_H

#include "life/life.h"

/* Each target defines this. A check that fails in the test driver only ends the step. */
void mink_fuzz_step(struct mink_fuzz_world *world);

/* A target defines this if it loads states that no device could reach, which outlast a reset. */
extern const bool mink_fuzz_forges_states __attribute__((weak));

/*
 * A target defines these two if node A is to be a VF, whose PF is in VF1's place. The first runs
 * once that PF has started, and the second after the input.
 */
void mink_fuzz_start_neighbours(void) __attribute__((weak));
void mink_fuzz_check_neighbours(void) __attribute__((weak));

/* A target defines this to see each register write of a driver before the device does. */
void mink_fuzz_before_write(struct mink_drv *drv, uint32_t offset, uint64_t value)
	__attribute__((weak));

/*
 * harness.c: a target that damages what a scene does calls the first before the scene. It calls
 * the second at each chance, and that returns true for one of the step's first `chances`.
 */
void mink_fuzz_aim(unsigned int chances);
bool mink_fuzz_is_hit(void);

#endif
