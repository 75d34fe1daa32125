// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Faults of the link.
 *
 * A frame's fate depends on the rule's seed, the device's address and the frame's
 * place among those that the rule has seen, and on nothing else.
 */
#include "core/roce.h"

#define BTH_UNCHECKED 4 /* the byte that the ICRC does not cover */

/* The device stops sending at the first. Only what arrives can reach the second, and is lost. */
#define CONGESTION 4096
#define CAPACITY (2 * CONGESTION)

#define LONGEST_YIELD MINK_MSEC /* for a reordered frame that no other follows */
#define PAUSE_POLL (100 * MINK_USEC)
#define BUDGET 256

struct passage {
	enum mink_direction direction;
	u32 sender;
	u32 len;
};

struct mink_held {
	TAILQ_ENTRY(mink_held) link;
	u64 due;
	struct passage passage;
	u8 data[];
};

struct fate {
	u32 faults; /* one bit for each key */
	u64 delay;
	u64 damage; /* chooses the bit to flip */
};

static u64 mix(u64 state, u64 more)
{
	state = (state ^ more) + 0x9e3779b97f4a7c15;
	state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
	state = (state ^ state >> 27) * 0x94d049bb133111eb;
	return state ^ state >> 31;
}

static void add_faults(struct mink_dev *dev, struct mink_rule *rule, enum mink_direction direction,
		       u32 psn, struct fate *fate)
{
	u64 stream = mix(mix(0, rule->values[MINK_KEY_SEED]),
			 (u64)mink_load32(dev->config.mac + 2) << 1 | direction);
	u64 frame = mix(stream, rule->seen[direction]);

	for (enum mink_key fault = MINK_KEY_DROP; fault <= MINK_KEY_DELAY; fault++) {
		u64 value = rule->values[fault];

		if (fate->faults & BIT(MINK_KEY_DROP))
			return;
		if (fault == MINK_KEY_DELAY ? !value : mix(frame, fault) % MINK_CERTAIN >= value)
			continue;
		mink_fault_note(dev, rule, fault, psn);
		fate->faults |= BIT(fault);
		if (fault == MINK_KEY_CORRUPT)
			fate->damage = frame;
		else if (fault == MINK_KEY_DELAY)
			fate->delay += value;
	}
}

static void deliver(struct mink_dev *dev, struct passage passage, const u8 *data)
{
	if (passage.direction == MINK_TX)
		mink_port_forward(dev, data, passage.len, true, passage.sender);
	else
		mink_port_accept(dev, data, passage.len);
}

static void enqueue(struct mink_dev *dev, struct mink_held *held)
{
	struct mink_delay_line *line = &dev->faults.line;
	struct mink_held *before = TAILQ_LAST(&line->frames, mink_held_list);

	while (before && before->due > held->due)
		before = TAILQ_PREV(before, mink_held_list, link);
	if (before) {
		TAILQ_INSERT_AFTER(&line->frames, before, held, link);
	} else {
		TAILQ_INSERT_HEAD(&line->frames, held, link);
		mink_timer_start(dev, &line->timer, held->due - dev->now);
	}
	dev->port.congested = ++line->count >= CONGESTION;
}

static void dequeue(struct mink_dev *dev, struct mink_held *held)
{
	struct mink_delay_line *line = &dev->faults.line;

	if (line->yielding[held->passage.direction] == held)
		line->yielding[held->passage.direction] = NULL;
	TAILQ_REMOVE(&line->frames, held, link);
	dev->port.congested = --line->count >= CONGESTION;
}

/* Takes over `held`, which is in no list. */
static void dispatch(struct mink_dev *dev, struct mink_held *held, u64 delay)
{
	if (delay) {
		held->due = dev->now + delay;
		enqueue(dev, held);
	} else {
		deliver(dev, held->passage, held->data);
		free(held);
	}
}

static void mink_release_due_frames(struct mink_dev *dev, struct mink_timer *timer)
{
	struct mink_held *held;

	for (int done = 0; (held = TAILQ_FIRST(&dev->faults.line.frames)); done++) {
		if (held->due > dev->now) {
			mink_timer_start(dev, timer, held->due - dev->now);
			return;
		}
		if (dev->port.paused || done == BUDGET) {
			mink_timer_start(dev, timer, dev->port.paused ? PAUSE_POLL : 1);
			return;
		}
		dequeue(dev, held);
		dispatch(dev, held, 0);
	}
}

/* One bit that the ICRC covers, from the BTH on, so that the frame still finds its receiver. */
static void damage(u8 *data, const struct mink_headers *h, u64 random)
{
	u32 bth = h->l4 + MINK_UDP_HEADER;
	u32 at = random / 8 % (h->end - bth - 1);

	data[bth + at + (at >= BTH_UNCHECKED)] ^= 1 << random % 8;
}

static struct mink_held *copy(struct mink_dev *dev, const struct mink_headers *h,
			      struct passage passage, const struct fate *fate)
{
	struct mink_held *held =
		dev->faults.line.count < CAPACITY ? malloc(sizeof(*held) + h->len) : NULL;

	if (!held) {
		mink_drop(dev, "too many frames are being delayed", h->len);
		return NULL;
	}
	held->passage = passage;
	memcpy(held->data, h->frame, h->len);
	if (fate->faults & BIT(MINK_KEY_CORRUPT))
		damage(held->data, h, fate->damage);
	return held;
}

/*
 * A reordered frame, or its second copy, changes places with the next one, which
 * cannot then yield in its turn.
 */
static void meet_fate(struct mink_dev *dev, const struct mink_headers *h, struct passage passage,
		      const struct fate *fate)
{
	struct mink_held **yielding = &dev->faults.line.yielding[passage.direction];
	bool yields = fate->faults & BIT(MINK_KEY_REORDER) && !*yielding;
	int copies = fate->faults & BIT(MINK_KEY_DUPLICATE) ? 2 : 1;
	struct mink_held *held = NULL;

	while (copies-- && (held = copy(dev, h, passage, fate)))
		dispatch(dev, held, fate->delay + (yields && !copies ? LONGEST_YIELD : 0));

	if (yields) {
		*yielding = held;
	} else if (*yielding) {
		held = *yielding;
		dequeue(dev, held);
		dispatch(dev, held, fate->delay);
	}
}

static void pass(struct mink_dev *dev, const struct mink_headers *h, struct passage passage,
		 struct mink_trigger trigger)
{
	const u8 *bth = h->frame + h->l4 + MINK_UDP_HEADER;
	struct fate fate = {};
	struct mink_rule *rule;

	trigger.point = MINK_AT_PACKET;
	trigger.opcode = bth[0];
	trigger.direction = passage.direction;
	TAILQ_FOREACH(rule, &dev->faults.rules, link)
	if (mink_rule_applies(dev, rule, &trigger))
		add_faults(dev, rule, passage.direction, mink_load32(bth + 8) & MINK_PSN_MASK,
			   &fate);

	if (!fate.faults && !dev->faults.line.yielding[passage.direction])
		deliver(dev, passage, h->frame);
	else if (!(fate.faults & BIT(MINK_KEY_DROP)))
		meet_fate(dev, h, passage, &fate);
}

void mink_fault_transmit(struct mink_dev *dev, const struct mink_frame *frame, u32 len)
{
	struct mink_headers h;

	mink_parse_headers(&h, frame->data, len);
	pass(dev, &h, (struct passage){ MINK_TX, frame->sender, len },
	     (struct mink_trigger){ .qpn = frame->qpn });
}

static bool is_fault_peer(const struct mink_config *config, const u8 *mac)
{
	for (u32 i = 0; i < config->fault_peer_count; i++)
		if (!memcmp(config->fault_peers[i], mac, MINK_MAC_LEN))
			return true;
	return false;
}

void mink_fault_receive(struct mink_dev *dev, const u8 *frame, u32 len)
{
	struct mink_headers h;
	u32 bth;

	mink_parse_headers(&h, frame, len);
	bth = h.l4 + MINK_UDP_HEADER;
	if (!mink_is_roce(&h) || h.end < bth + MINK_BTH_BYTES + MINK_ICRC_BYTES) {
		mink_port_accept(dev, frame, len);
		return;
	}
	pass(dev, &h, (struct passage){ MINK_RX, 0, len },
	     (struct mink_trigger){
		     .qpn = mink_load32(frame + bth + 4) & MINK_PSN_MASK,
		     .from_peer = is_fault_peer(&dev->config, frame + MINK_MAC_LEN),
	     });
}

void mink_delay_line_reset(struct mink_dev *dev)
{
	struct mink_held *held;

	while ((held = TAILQ_FIRST(&dev->faults.line.frames))) {
		dequeue(dev, held);
		free(held);
	}
	dev->faults.line.timer.fire = mink_release_due_frames;
}
