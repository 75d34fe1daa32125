/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two cores, A and B, with a driver each, a link between them and a clock. A may have two
 * VFs, which are nodes too, with a driver and memory of their own.
 *
 * Nothing moves by itself. Frames cross the link when a test calls settle(), as it does whenever
 * it looks for a completion or an event. Time passes only in mink_rig_wait().
 */
#ifndef MINK_UNIT_RIG_H
#define MINK_UNIT_RIG_H

#include <stdio.h>

#include "core/mink.h"
#include "frame.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define USEC 1000ULL
#define MSEC 1000000ULL
#define SEC 1000000000ULL
#define ACK_TIMEOUT (4096ULL << PATH().timeout)
#define MEMIC_START (MINK_BAR_BYTES - MINK_MEMIC_WINDOW)
#define MTU 1024 /* the path MTU that PATH() gives */

/* Runs the statement that follows for each element of an array. */
#define for_each_row(row, table)                    \
	for (__typeof__(&(table)[0]) row = (table); \
	     row < (table) + ARRAY_SIZE(table) && mink_rig_note(#row, row - (table)); row++)

struct mink_rig_frame {
	uint64_t time;
	struct mink_wire_packet packet; /* zeros unless it is RoCE */
	uint32_t len;
	uint8_t *data;
};

/* See pager.h. */
struct mink_rig_pager {
	struct mink_drv_ring *eq;
	struct mink_drv_qp *qp;
	uint32_t key;
	uint64_t start, used;
	uint8_t flags[1024]; /* of each page's MTT */
};

struct mink_rig_node {
	struct mink_drv drv;
	struct mink_rig_pager pager;
	struct mink_card *card;
	struct mink_rig_node *pf; /* itself, unless it is a VF. It has the card's clock and link. */
	struct mink_config config;
	_Alignas(8) uint8_t memic[3 * MINK_MEMIC_WINDOW];
	uint64_t clock_skew; /* what the node's host has added to the rig's clock */
	uint64_t deadline;
	unsigned int interrupts[MINK_VECTORS];
	const char *last_error; /* the last guest error that the core traced */
	unsigned int traced_faults;
	unsigned int looped_back; /* frames that it has sent to itself */
	bool absent;
	uint64_t dma_bytes; /* read and written */
	uint64_t stored_once; /* the address of the last dma_write_once() */

	/* Every frame that the node has sent, even if the link lost it. */
	struct mink_rig_frame **sent;
	unsigned int sent_count, sent_seen;

	uint64_t losses; /* one bit for each of its next frames: 1 loses the frame */
	bool mute; /* all of its frames are lost */
	unsigned int credit; /* frames until the link asks for a pause; 0: no limit */
	bool paused;
	unsigned int sent_in_pause; /* frames sent in a pause */
};

struct mink_rig {
	uint64_t now;
	uint64_t latency;
	unsigned int drop, duplicate, reorder, corrupt; /* per cent of frames */
	bool instant; /* frames arrive inside the call that sends them */
	bool no_capture;
	/* Nodes migrate after each step and register write, until they have saved this many bytes. */
	int64_t migration_bytes;
};

extern struct mink_rig mink_rig;
extern struct mink_rig_node mink_rig_nodes[4];
#define A (&mink_rig_nodes[0])
#define B (&mink_rig_nodes[1])
#define VF1 (&mink_rig_nodes[2])
#define VF2 (&mink_rig_nodes[3])

/* main.c: each test starts with both drivers started, and nothing else. */
void mink_rig_register(const char *file, const char *name, void (*test)(void));
#define UNIT_TEST(name)                                                \
	static void name(void);                                        \
	static void __attribute__((constructor)) register_##name(void) \
	{                                                              \
		mink_rig_register(__FILE__, #name, name);              \
	}                                                              \
	static void name(void)

/* notes.c: remembers where a loop has got to, for the message of a failure. Returns true. */
bool mink_rig_note(const char *name, uint64_t value);
/* Returns a random number below `limit`. Every test starts with the same seed. */
uint32_t mink_rig_random(uint64_t limit);
void mink_rig_seed(uint64_t seed);
void mink_rig_forget_notes(void);
/* Prints the notes and each node's last guest error, for the end of a failure's message. */
void mink_rig_describe(FILE *text);

/* node.c: a new device in the node's place, with a driver that has done nothing. */
void mink_rig_plug(struct mink_rig_node *node, struct mink_config config);
/* The same for a device with two VFs, which are not enabled yet. */
void mink_rig_plug_pf(struct mink_rig_node *node, struct mink_config config,
		      struct mink_rig_node *first, struct mink_rig_node *second);
void mink_rig_unplug(struct mink_rig_node *node);
/* Replaces the node's device with one loaded from `state`. Returns NULL, or why it was refused. */
const char *mink_rig_load(struct mink_rig_node *node, const void *state, size_t len);
/* Moves the node's device to a host with another clock, and checks that it saves the same there. */
void mink_rig_migrate(struct mink_rig_node *node);
/* Puts the checksum of a state right, after a change to it. */
void mink_rig_seal_state(uint8_t *state, size_t len);
/* New devices and an empty link, with both drivers started. */
void mink_rig_restart(void);
/* Adds fault rules, which must be good. */
void mink_rig_inject(struct mink_rig_node *node, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
#define MINK_RIG_CONFIG ((struct mink_config){ .speed = 100, .lanes = 4, .roce_v1 = true })

/* link.c */
bool mink_rig_send(void *host, const void *frame, size_t len);
void mink_rig_clear_link(void);
unsigned int mink_rig_frames_in_flight(void);
void mink_rig_forget(struct mink_rig_node *node);
void mink_rig_resume(struct mink_rig_node *node);
/* Does all that is due, until `delay` has passed. */
void mink_rig_wait(uint64_t delay);
/* Does the next thing that is due, moving the clock to it. Returns false if there is none. */
bool mink_rig_step(void);
void mink_rig_deliver(struct mink_rig_node *to, const uint8_t *frame, uint32_t len);
/* The node's next frame that the test has not looked at, or NULL. */
const struct mink_rig_frame *mink_rig_next_frame(struct mink_rig_node *node);

static inline void settle(void)
{
	mink_rig_wait(0);
}

static inline struct mink_rig_node *node_of(const struct mink_drv *drv)
{
	return &mink_rig_nodes[drv->id - 1];
}

static inline const struct mink_stats *stats(const struct mink_rig_node *node)
{
	return mink_get_stats(node->card);
}

#endif
