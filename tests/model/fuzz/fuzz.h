/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A libFuzzer target is a step, which the harness repeats until the input is used up.
 *
 * A step makes something valid on the unit tests' rig and lets the input damage it,
 * so that the search starts beyond the first checks and needs no seed corpus.
 */
#ifndef MINK_FUZZ_H
#define MINK_FUZZ_H

#include "unit/lib/objects.h"

enum {
	MINK_FUZZ_RC,
	MINK_FUZZ_UC,
	MINK_FUZZ_UD,
	MINK_FUZZ_XRC,
	MINK_FUZZ_SHARED, /* RC into an SRQ */
	MINK_FUZZ_QP1,
	MINK_FUZZ_PAIRS,
};

/* What each input starts with. The pairs go from A to B. */
struct mink_fuzz_world {
	struct mink_rig_objects objects; /* on A */
	struct mink_rig_nic nic; /* on B */
	struct mink_rig_pair pairs[MINK_FUZZ_PAIRS];
	struct mink_drv_ring *srq, *xrc_srq; /* on B */
	struct mink_drv_span on_a, on_b;
};

/* Each target defines this. A check that fails in the test driver only ends the step. */
void mink_fuzz_step(struct mink_fuzz_world *world);

/* A target defines this if it loads states that no device could reach, which outlast a reset. */
extern const bool mink_fuzz_forges_states __attribute__((weak));

/* harness.c: takes bytes from the input. Past its end, they are zero. */
uint64_t mink_fuzz_take(unsigned int bytes);
#define CHOOSE(array) ((array)[mink_fuzz_take(1) % ARRAY_SIZE(array)])
void mink_fuzz_damage(void *data, uint32_t len);

/* world.c */
void mink_fuzz_build(struct mink_fuzz_world *world);
/* Both queue a valid WQE that the input chooses, and return its index. */
uint16_t mink_fuzz_queue_request(struct mink_fuzz_world *world, struct mink_rig_pair pair);
uint16_t mink_fuzz_queue_receive(struct mink_fuzz_world *world, struct mink_drv_qp *qp);
/* Posts a request and its receive, on the pair that the input chooses. */
void mink_fuzz_traffic(struct mink_fuzz_world *world);
/* Builds a TCP or UDP frame from A to B. The buffer has MINK_WIRE_MAX_FRAME bytes. */
uint32_t mink_fuzz_ethernet(struct mink_fuzz_world *world, uint8_t *frame);

#endif
