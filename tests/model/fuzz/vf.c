// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The steps of commands.c, taken by a VF. Whatever it does, the PF and the other VF must keep their
 * objects, be blamed for nothing, and get a WRITE through while the VF's work goes on.
 */
#include <assert.h>

#include "fuzz.h"

#define PF VF1
#define NEIGHBOUR VF2

static struct mink_rig_pair pair;

void mink_fuzz_start_neighbours(void)
{
	mink_rig_start_eswitch(PF);
	for (int i = 0; i < 2; i++) {
		mink_rig_enable_vf(i ? NEIGHBOUR : A, 256);
		mink_drv_start(&(i ? NEIGHBOUR : A)->drv);
	}
	pair = mink_rig_between(PF, NEIGHBOUR, PATH(.timeout = 0));
	PF->last_error = NEIGHBOUR->last_error = NULL;
}

void mink_fuzz_check_neighbours(void)
{
	mink_set_strict(PF->card, false, 0);
	expect_write(pair);
	expect_write(((struct mink_rig_pair){ pair.b, pair.a }));
	assert(!PF->last_error && !NEIGHBOUR->last_error);
	assert(!mink_drv_poll_eq(PF->drv.events, &(struct mink_eqe){}));
	assert(!mink_drv_poll_eq(NEIGHBOUR->drv.events, &(struct mink_eqe){}));
}
