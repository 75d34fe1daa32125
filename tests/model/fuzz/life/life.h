/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What drivers, programs and hosts ordinarily do to a device, their usual mistakes included.
 *
 * A scene is one short piece of that, whose details the input chooses. It builds the parts of the
 * world that it needs, so that an input pays only for what it uses.
 */
#ifndef MINK_FUZZ_LIFE_H
#define MINK_FUZZ_LIFE_H

#include "fuzz/input.h"
#include "unit/lib/tags.h"
#include "unit/lib/user.h"
#include "unit/lib/vfs.h"

#define MINK_FUZZ_BUFFER_PAGES 8
#define MINK_FUZZ_BUFFER_BYTES (MINK_FUZZ_BUFFER_PAGES * MINK_PAGE)

enum mink_fuzz_pair_kind {
	MINK_FUZZ_RC,
	MINK_FUZZ_UC,
	MINK_FUZZ_UD,
	MINK_FUZZ_XRC,
	MINK_FUZZ_SHARED, /* RC into an SRQ */
	MINK_FUZZ_QP1,
	MINK_FUZZ_DC,
	MINK_FUZZ_LOOP, /* RC with both ends on A */
	MINK_FUZZ_USER, /* RC from a user context's QP */
	MINK_FUZZ_TAGGED, /* RC into an XRQ */
	MINK_FUZZ_PAIRS,
};

enum mink_fuzz_region_kind {
	MINK_FUZZ_PLAIN,
	MINK_FUZZ_PAGED,
	MINK_FUZZ_MTT,
	MINK_FUZZ_KLM,
	MINK_FUZZ_KSM,
	MINK_FUZZ_INTERLEAVED,
	MINK_FUZZ_MEMIC,
	MINK_FUZZ_REGIONS,
};

/* The pairs go from A to B. Everything from `pairs` on is zero until a scene has asked for it. */
struct mink_fuzz_world {
	struct mink_rig_objects objects; /* on A */
	struct mink_rig_nic nic; /* on B */
	struct mink_drv_ring *xrc_srq; /* on B */
	uint32_t xrcd;
	struct mink_drv_span on_a, on_b;

	struct mink_rig_pair pairs[MINK_FUZZ_PAIRS];
	struct mink_drv_span regions[2][MINK_FUZZ_REGIONS]; /* of each node */
	struct mink_rig_user user; /* on A */
	struct mink_drv_span user_region;
	struct mink_rig_tags tags;
	bool has_vfs;
};

typedef void mink_fuzz_scene(struct mink_fuzz_world *world);

static inline struct mink_rig_node *mink_fuzz_any_node(void)
{
	return one_in(2) ? B : A;
}

/* Now and then, gives a field of the prepared command a value below `limit`. */
static inline void vary(struct mink_drv *drv, unsigned int field, uint32_t limit)
{
	if (one_in(4))
		mink_set(drv->in, field, below(limit));
}

/* The harness has these two. */
void mink_fuzz_read_reports(struct mink_rig_node *node);
void mink_fuzz_migrate(struct mink_rig_node *node);

/* life.c: plays the scene that the input chooses. */
mink_fuzz_scene mink_fuzz_live;
/* Makes at most that many calls into the cores, and moves the clock to each. */
void mink_fuzz_turn(unsigned int turns);

/* world.c */
void mink_fuzz_build(struct mink_fuzz_world *world);
struct mink_drv_path mink_fuzz_path(void);
struct mink_rig_user *mink_fuzz_user(struct mink_fuzz_world *world);
struct mink_rig_pair mink_fuzz_pair(struct mink_fuzz_world *world, enum mink_fuzz_pair_kind kind);
struct mink_rig_pair mink_fuzz_any_pair(struct mink_fuzz_world *world);

/* regions.c */
struct mink_drv_span mink_fuzz_region(struct mink_fuzz_world *world, struct mink_rig_node *node,
				      enum mink_fuzz_region_kind kind);
struct mink_drv_span mink_fuzz_any_region(struct mink_fuzz_world *world, struct mink_drv *drv);
/* Answers the page faults of both nodes, well, badly or not yet. */
void mink_fuzz_serve_faults(struct mink_fuzz_world *world);
mink_fuzz_scene mink_fuzz_evict, mink_fuzz_change_key, mink_fuzz_deregister;

/* traffic.c: both queue a valid WQE that the input chooses, and return its index. */
uint16_t mink_fuzz_queue_request(struct mink_fuzz_world *world, struct mink_rig_pair pair);
uint16_t mink_fuzz_queue_receive(struct mink_fuzz_world *world, struct mink_drv_qp *qp);
/* Lets the pair's work go on for a while, takes its completions, and recovers from errors. */
void mink_fuzz_progress(struct mink_fuzz_world *world, struct mink_rig_pair pair);
mink_fuzz_scene mink_fuzz_traffic, mink_fuzz_multicast, mink_fuzz_match_tags;

/* queues.c */
void mink_fuzz_reconnect(struct mink_rig_pair pair);
mink_fuzz_scene mink_fuzz_change_qp, mink_fuzz_change_cq, mink_fuzz_change_srq, mink_fuzz_poll_eqs;
mink_fuzz_scene mink_fuzz_blueflame, mink_fuzz_flood_eq;

/* ethernet.c: builds a frame from A to B. The buffer has MINK_WIRE_MAX_FRAME bytes. */
uint32_t mink_fuzz_ethernet(struct mink_fuzz_world *world, uint8_t *frame);
uint32_t mink_fuzz_new_reformat(struct mink_drv *drv, bool transmit);
mink_fuzz_scene mink_fuzz_send_frames, mink_fuzz_control_frame, mink_fuzz_change_nic;

/* strides.c */
mink_fuzz_scene mink_fuzz_stride;

/* management.c */
mink_fuzz_scene mink_fuzz_operate;

/* flows.c */
mink_fuzz_scene mink_fuzz_steer;

/* firmware.c */
mink_fuzz_scene mink_fuzz_use_object, mink_fuzz_query, mink_fuzz_configure, mink_fuzz_manage_pages;
mink_fuzz_scene mink_fuzz_run_out_of_pages;

/* switching.c: prepares a command of the e-switch on A, or returns false for any other. */
bool mink_fuzz_prepare_switching(uint16_t opcode);
mink_fuzz_scene mink_fuzz_switch;

/* host.c */
const char *mink_fuzz_valid_rule(void);
mink_fuzz_scene mink_fuzz_inject, mink_fuzz_change_link, mink_fuzz_manage, mink_fuzz_restart;

#endif
