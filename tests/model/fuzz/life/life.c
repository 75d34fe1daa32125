// SPDX-License-Identifier: GPL-2.0-or-later
/* How often each scene is played. */
#include "life.h"

static const struct {
	mink_fuzz_scene *play;
	uint8_t weight;
	bool of_card; /* it takes the powers of a host or a PF */
} scenes[] = {
	{ mink_fuzz_traffic, 36 },
	{ mink_fuzz_blueflame, 3 },
	{ mink_fuzz_flood_eq, 2 },
	{ mink_fuzz_control_frame, 4 },
	{ mink_fuzz_run_out_of_pages, 3 },
	{ mink_fuzz_match_tags, 16 },
	{ mink_fuzz_multicast, 4 },
	{ mink_fuzz_evict, 4 },
	{ mink_fuzz_change_key, 12 },
	{ mink_fuzz_deregister, 4 },
	{ mink_fuzz_change_qp, 12 },
	{ mink_fuzz_change_cq, 10 },
	{ mink_fuzz_change_srq, 4 },
	{ mink_fuzz_poll_eqs, 3 },
	{ mink_fuzz_send_frames, 12 },
	{ mink_fuzz_steer, 14 },
	{ mink_fuzz_stride, 4 },
	{ mink_fuzz_change_nic, 12 },
	{ mink_fuzz_use_object, 18 },
	{ mink_fuzz_operate, 6 },
	{ mink_fuzz_query, 12 },
	{ mink_fuzz_configure, 8 },
	{ mink_fuzz_manage_pages, 4 },
	{ mink_fuzz_inject, 12, true },
	{ mink_fuzz_change_link, 12, true },
	{ mink_fuzz_manage, 10, true },
	{ mink_fuzz_restart, 3, true },
	{ mink_fuzz_switch, 12, true },
};

/* The weights add up to the 256 values of a byte. */
void mink_fuzz_live(struct mink_fuzz_world *world)
{
	unsigned int choice = mink_fuzz_take(1), i = 0;

	while (i < ARRAY_SIZE(scenes) - 1 && choice >= scenes[i].weight)
		choice -= scenes[i++].weight;
	if (!scenes[i].of_card || A == A->pf)
		scenes[i].play(world);
}

/*
 * A guest may ask for hours of work, and only each call into the core has to be short. So nothing
 * here waits for a device to become idle.
 */
void mink_fuzz_turn(unsigned int turns)
{
	while (turns-- && mink_rig_step())
		;
}
