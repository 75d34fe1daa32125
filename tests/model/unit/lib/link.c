// SPDX-License-Identifier: GPL-2.0-or-later
/* The link and its faults, and the passing of time. */
#include <stdlib.h>
#include <sys/queue.h>

#include "rig.h"

/* This is more than any test needs, so only a core that never goes idle reaches it. */
#define MAX_STEPS 2000000
#define MAX_REORDER_DELAY (20 * USEC)

struct flight {
	TAILQ_ENTRY(flight) link;
	struct mink_rig_node *to;
	uint64_t arrival;
	uint32_t len;
	uint8_t data[];
};

static TAILQ_HEAD(flight_list, flight) flights = TAILQ_HEAD_INITIALIZER(flights);

static bool chance(unsigned int per_cent)
{
	return per_cent && mink_rig_random(100) < per_cent;
}

static void capture(struct mink_rig_node *node, const void *data, size_t len)
{
	struct mink_rig_frame *frame = calloc(1, sizeof(*frame) + len + 64);

	if (node->sent_count % 256 == 0)
		node->sent = reallocarray(node->sent, node->sent_count + 256, sizeof(frame));
	expect(frame && node->sent);
	node->sent[node->sent_count++] = frame;
	frame->time = mink_rig.now;
	frame->len = len;
	frame->data = memcpy(frame + 1, data, len);
	mink_wire_parse_roce(frame->data, len, &frame->packet);
}

void mink_rig_forget(struct mink_rig_node *node)
{
	while (node->sent_count)
		free(node->sent[--node->sent_count]);
	free(node->sent);
	node->sent = NULL;
	node->sent_seen = 0;
}

const struct mink_rig_frame *mink_rig_next_frame(struct mink_rig_node *node)
{
	settle();
	return node->sent_seen < node->sent_count ? node->sent[node->sent_seen++] : NULL;
}

static void launch(struct mink_rig_node *to, const void *data, size_t len)
{
	struct flight *flight = malloc(sizeof(*flight) + len), *before;

	expect(flight);
	flight->to = to;
	flight->arrival = mink_rig.now + mink_rig.latency;
	flight->len = len;
	memcpy(flight->data, data, len);
	if (chance(mink_rig.reorder))
		flight->arrival += 1 + mink_rig_random(MAX_REORDER_DELAY);
	if (chance(mink_rig.corrupt))
		flight->data[mink_rig_random(len)] ^= 1 << mink_rig_random(8);

	before = TAILQ_LAST(&flights, flight_list);
	while (before && before->arrival > flight->arrival)
		before = TAILQ_PREV(before, flight_list, link);
	if (before)
		TAILQ_INSERT_AFTER(&flights, before, flight, link);
	else
		TAILQ_INSERT_HEAD(&flights, flight, link);
}

bool mink_rig_send(void *host, const void *frame, size_t len)
{
	struct mink_rig_node *node = host;
	bool lost = node->mute || node->losses & 1 || chance(mink_rig.drop);

	if (!mink_rig.no_capture)
		capture(node, frame, len);
	node->losses >>= 1;
	for (int copies = lost ? 0 : 1 + chance(mink_rig.duplicate); copies; copies--) {
		if (mink_rig.instant)
			mink_rig_deliver(node == B ? A->pf : B, frame, len);
		else
			launch(node == B ? A->pf : B, frame, len);
	}

	node->sent_in_pause += node->paused;
	if (node->credit && !--node->credit)
		node->paused = true;
	return !node->paused;
}

void mink_rig_resume(struct mink_rig_node *node)
{
	node->pf->paused = false;
	mink_link_ready(node->card);
}

unsigned int mink_rig_frames_in_flight(void)
{
	unsigned int count = 0;

	for (struct flight *flight = TAILQ_FIRST(&flights); flight;
	     flight = TAILQ_NEXT(flight, link))
		count++;
	return count;
}

void mink_rig_clear_link(void)
{
	struct flight *flight;

	while ((flight = TAILQ_FIRST(&flights))) {
		TAILQ_REMOVE(&flights, flight, link);
		free(flight);
	}
}

/* Delivers a copy of exactly the frame's size, so that ASan catches a read past its end. */
void mink_rig_deliver(struct mink_rig_node *to, const uint8_t *frame, uint32_t len)
{
	uint8_t *copy = malloc(len);

	expect(copy);
	mink_receive(to->card, memcpy(copy, frame, len), len);
	free(copy);
	mink_run(to->card);
}

static bool step_until(uint64_t end)
{
	struct mink_rig_node *node = A->pf->deadline <= B->deadline ? A->pf : B;
	struct flight *flight = TAILQ_FIRST(&flights);
	bool arrives = flight && flight->arrival <= node->deadline;
	uint64_t next = arrives ? flight->arrival : node->deadline;

	if (next > end)
		return false;
	if (next > mink_rig.now)
		mink_rig.now = next;
	if (arrives) {
		node = flight->to;
		mink_receive(node->card, flight->data, flight->len);
		mink_run(node->card);
		TAILQ_REMOVE(&flights, flight, link);
		free(flight);
	} else {
		node->deadline = MINK_NEVER;
		mink_run(node->card);
	}
	if (mink_rig.migration_bytes > 0)
		mink_rig_migrate(node);
	return true;
}

bool mink_rig_step(void)
{
	return step_until(MINK_NEVER - 1);
}

void mink_rig_wait(uint64_t delay)
{
	uint64_t end = mink_rig.now + delay;

	for (int steps = 0; step_until(end); steps++)
		expect(steps < MAX_STEPS);
	mink_rig.now = end;
}
