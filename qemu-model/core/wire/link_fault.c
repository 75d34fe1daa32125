// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Injected faults of the link.
 *
 * So that a run can be repeated, what happens to a frame depends only on the rule's seed,
 * the device's MAC address and the number of frames that the rule has seen.
 */
#include "core/base/function.h"
#include "core/base/trace.h"
#include "core/wire/port.h"
#include "core/wire/loss.h"
#include "core/wire/roce.h"

#define BTH_UNCHECKED 4 /* the offset of the one byte in the BTH that the ICRC does not cover */

/* The device's own senders stop when the line is full. Frames that arrive are dropped past this. */
#define CAPACITY (2 * MINK_DELAY_LINE_FULL)

#define REORDER_WAIT MINK_MSEC /* how long a reordered frame waits for another to pass it */
#define PAUSE_POLL (100 * MINK_USEC)
#define BATCH 256 /* frames released in one call */

struct mink_delayed_frame {
	TAILQ_ENTRY(mink_delayed_frame) link;
	u64 due;
	struct mink_frame frame;
	u8 data[];
};

/* What all the rules together do to one frame. */
struct effects {
	u32 faults; /* one bit for each key */
	bool overflowed; /* it is dropped because a queue for a rate is full */
	u64 delay;
	u64 damage; /* a random number that chooses the bit to flip */
};

static void add_fault(struct mink_rule *rule, enum mink_key fault, u32 psn, struct effects *effects)
{
	mink_fault_note(rule, fault, psn);
	effects->faults |= BIT(fault);
}

/* Puts the frame in the queue of a switch's port that has the rule's rate. Returns the bytes ahead. */
static u64 wait_for_rate(struct mink_rule *rule, const struct mink_frame *frame,
			 struct effects *effects)
{
	u64 *drained = &rule->drained[mink_frame_direction(frame)];
	u64 now = rule->faults->runtime->now, kbps = rule->values[MINK_KEY_RATE];
	u64 ahead = (mink_max(*drained, now) - now) / MINK_USEC * kbps / 8000;

	if (ahead > rule->values[MINK_KEY_BUFFER]) {
		effects->overflowed = true;
		return ahead;
	}
	*drained = mink_max(*drained, now) +
		   DIV_ROUND_UP((frame->len + MINK_FCS) * 8 * MINK_MSEC, kbps);
	effects->faults |= BIT(MINK_KEY_RATE);
	effects->delay += *drained - now;
	return ahead;
}

static void add_effects(struct mink_rule *rule, const struct mink_frame *frame, u32 psn,
			struct effects *effects)
{
	enum mink_direction direction = mink_frame_direction(frame);
	const u8 *mac = rule->faults->runtime->config.mac;
	u64 stream = mink_mix(mink_mix(0, rule->values[MINK_KEY_SEED]),
			      (u64)mink_load32(mac + 2) << 1 | direction);
	u64 random = mink_mix(stream, rule->seen[direction]);
	bool markable = mink_ecn_of(frame) != MINK_ECN_NOT_ECT;

	for (enum mink_key fault = MINK_KEY_DROP; fault <= MINK_KEY_ECN; fault++) {
		u64 value = rule->values[fault];

		if (!value || effects->faults & BIT(MINK_KEY_DROP))
			continue;
		if (fault == MINK_KEY_DELAY) {
			add_fault(rule, fault, psn, effects);
			effects->delay += value;
		} else if (fault == MINK_KEY_RATE) {
			markable &= wait_for_rate(rule, frame, effects) >
				    rule->values[MINK_KEY_THRESHOLD];
			if (effects->overflowed)
				add_fault(rule, MINK_KEY_DROP, psn, effects);
		} else if (mink_mix(random, fault) % MINK_CERTAIN < value &&
			   (fault != MINK_KEY_ECN || markable)) {
			add_fault(rule, fault, psn, effects);
			if (fault == MINK_KEY_CORRUPT)
				effects->damage = random;
		}
	}
}

static void enqueue(struct mink_delay_line *line, struct mink_delayed_frame *delayed, u64 delay)
{
	struct mink_delayed_frame *before = TAILQ_LAST(&line->frames, mink_delayed_list);
	struct mink_runtime *runtime = line->faults->runtime;

	delayed->due = runtime->now + delay;
	while (before && before->due > delayed->due)
		before = TAILQ_PREV(before, mink_delayed_list, link);
	if (before) {
		TAILQ_INSERT_AFTER(&line->frames, before, delayed, link);
	} else {
		TAILQ_INSERT_HEAD(&line->frames, delayed, link);
		mink_timer_start(runtime, &line->timer, delay);
	}
	line->count++;
}

static void dequeue(struct mink_delay_line *line, struct mink_delayed_frame *delayed)
{
	enum mink_direction direction = mink_frame_direction(&delayed->frame);

	if (line->reordered[direction] == delayed)
		line->reordered[direction] = NULL;
	TAILQ_REMOVE(&line->frames, delayed, link);
	line->count--;
}

/* Takes over a frame that is in no list, and releases it after `delay`. */
static void dispatch(struct mink_delay_line *line, struct mink_delayed_frame *delayed, u64 delay)
{
	if (delay) {
		enqueue(line, delayed, delay);
	} else {
		line->release(line, &delayed->frame);
		free(delayed);
	}
}

static void mink_release_due_frames(struct mink_timer *timer)
{
	struct mink_delay_line *line = container_of(timer, struct mink_delay_line, timer);
	struct mink_runtime *runtime = line->faults->runtime;
	u64 since = runtime->budget.spent;
	struct mink_delayed_frame *delayed;

	for (int done = 0; (delayed = TAILQ_FIRST(&line->frames)); done++) {
		if (delayed->due > runtime->now) {
			mink_timer_start(runtime, timer, delayed->due - runtime->now);
			return;
		}
		if (*line->paused || done == BATCH ||
		    mink_budget_is_spent(&runtime->budget, since)) {
			mink_timer_start(runtime, timer, *line->paused ? PAUSE_POLL : 1);
			return;
		}
		dequeue(line, delayed);
		dispatch(line, delayed, 0);
	}
}

/*
 * Flips one bit that the ICRC covers. The headers before the BTH are spared, so that the
 * frame still reaches its receiver, whose ICRC check is what the fault is meant to test.
 */
static void corrupt(struct mink_delayed_frame *delayed, u64 random)
{
	u32 bth = delayed->frame.bth;
	u32 at = random / 8 % (delayed->frame.end - bth - 1);

	delayed->data[bth + at + (at >= BTH_UNCHECKED)] ^= 1 << random % 8;
}

static void mark(struct mink_delayed_frame *delayed)
{
	u8 *ip = delayed->data + delayed->frame.l3;
	u16 first = mink_load16(ip);

	if (delayed->frame.ip_version == 6) {
		mink_store16(ip, first | MINK_ECN_CE << 4);
		return;
	}
	mink_store16(ip, first | MINK_ECN_CE);
	mink_adjust_checksum(ip + MINK_IPV4_CHECKSUM, first, first | MINK_ECN_CE);
}

static struct mink_delayed_frame *copy(struct mink_delay_line *line, const struct mink_frame *frame,
				       const struct effects *effects)
{
	struct mink_delayed_frame *delayed =
		line->count < CAPACITY ? malloc(sizeof(*delayed) + frame->len) : NULL;

	if (!delayed) {
		struct mink_function *fn = mink_frame_owner(frame, line->faults->runtime);

		if (!frame->source)
			mink_port_count_no_room(container_of(line, struct mink_port, delay_line),
						frame);
		mink_drop(fn, "too many frames are being delayed", frame->len);
		mink_because(fn->runtime, "injected fault", "a fault rule was delaying too many");
		mink_explain_bad_luck(fn, frame, mink_frame_direction(frame));
		return NULL;
	}
	delayed->frame = *frame;
	delayed->frame.data = memcpy(delayed->data, frame->data, frame->len);
	if (effects->faults & BIT(MINK_KEY_CORRUPT))
		corrupt(delayed, effects->damage);
	if (effects->faults & BIT(MINK_KEY_ECN))
		mark(delayed);
	return delayed;
}

/*
 * A reordered frame, or its second copy if it is duplicated too, waits until the next frame
 * has passed. That next frame is never reordered itself, or the two would keep their order.
 */
static void steal(struct mink_delay_line *line, const struct mink_frame *frame,
		  const struct effects *effects)
{
	struct mink_delayed_frame **reordered = &line->reordered[mink_frame_direction(frame)];
	bool reorder = effects->faults & BIT(MINK_KEY_REORDER) && !*reordered;
	int copies = effects->faults & BIT(MINK_KEY_DUPLICATE) ? 2 : 1;
	struct mink_delayed_frame *delayed = NULL;

	while (copies-- && (delayed = copy(line, frame, effects)))
		dispatch(line, delayed, effects->delay + (reorder && !copies ? REORDER_WAIT : 0));

	if (reorder) {
		*reordered = delayed;
	} else if (*reordered) {
		delayed = *reordered;
		dequeue(line, delayed);
		dispatch(line, delayed, effects->delay);
	}
}

static bool is_fault_peer(const struct mink_config *config, const u8 *mac)
{
	for (u32 i = 0; i < config->fault_peer_count; i++)
		if (!memcmp(config->fault_peers[i], mac, MINK_MAC_LEN))
			return true;
	return false;
}

/* A frame that the device sends to itself has no peer. */
static struct mink_frame_peer peer_of(const struct mink_frame *frame)
{
	static const u8 ipv4_prefix[12] = { [10] = 0xff, 0xff };
	struct mink_frame_peer peer = { .mac_len = MINK_MAC_LEN };
	bool sent = frame->source;

	if (!memcmp(frame->data, frame->data + MINK_MAC_LEN, MINK_MAC_LEN))
		return (struct mink_frame_peer){};
	peer.mac = frame->data + (sent ? 0 : MINK_MAC_LEN);
	if (frame->ip_version || mink_is_roce(frame)) {
		peer.ip_len = mink_ip_address_len(frame);
		peer.ip = mink_ip_addresses(frame) + (sent ? peer.ip_len : 0);
		/* A rule names an IPv4 address as such, and a GRH holds it mapped into IPv6. */
		if (!frame->ip_version && !memcmp(peer.ip, ipv4_prefix, sizeof(ipv4_prefix))) {
			peer.ip += sizeof(ipv4_prefix);
			peer.ip_len -= sizeof(ipv4_prefix);
		}
	} else if (frame->ethertype == MINK_ETHERTYPE_ARP &&
		   frame->l3 + MINK_ARP_BYTES <= frame->len) {
		peer.ip_len = MINK_ARP_BYTES - MINK_ARP_TARGET_IP;
		peer.ip =
			frame->data + frame->l3 + (sent ? MINK_ARP_TARGET_IP : MINK_ARP_SENDER_IP);
	}
	return peer;
}

enum mink_verdict mink_link_faults_apply(struct mink_delay_line *line,
					 const struct mink_frame *frame)
{
	struct mink_faults *faults = line->faults;
	struct effects effects = {};
	struct mink_trigger trigger;
	struct mink_rule *rule;
	u64 candidates;
	const u8 *bth;

	if (!mink_faults_watch(faults, MINK_AT_PACKET))
		return MINK_VERDICT_ACCEPT;
	bth = mink_find_bth(frame);
	if (!bth && !faults->index.packet[MINK_NOT_ROCE])
		return MINK_VERDICT_ACCEPT;

	trigger = (struct mink_trigger){
		.point = MINK_AT_PACKET,
		.opcode = bth ? bth[0] : MINK_NOT_ROCE,
		.direction = mink_frame_direction(frame),
		.qp.qpn = bth && !frame->source ? mink_load32(bth + 4) & MINK_PSN_MASK : frame->qpn,
		.from_peer = !frame->source &&
			     is_fault_peer(&faults->runtime->config, frame->data + MINK_MAC_LEN),
		.peer = peer_of(frame),
	};
	candidates = mink_rule_index_find(&faults->index, &trigger);
	while ((rule = mink_rule_index_take(&faults->index, &candidates)))
		if (mink_rule_applies(rule, &trigger))
			add_effects(rule, frame, bth ? mink_load32(bth + 8) & MINK_PSN_MASK : 0,
				    &effects);

	if (effects.faults & BIT(MINK_KEY_DROP)) {
		mink_because(faults->runtime, "injected fault", "%s",
			     effects.overflowed ? "the buffer of a fault rule's rate was full" :
						  "it was lost to a fault rule");
		mink_explain_bad_luck(mink_frame_owner(frame, faults->runtime), frame,
				      trigger.direction);
		return MINK_VERDICT_DROP;
	}
	if (!effects.faults && !line->reordered[trigger.direction])
		return MINK_VERDICT_ACCEPT;
	steal(line, frame, &effects);
	return MINK_VERDICT_STOLEN;
}

void mink_delay_line_purge(struct mink_delay_line *line)
{
	struct mink_delayed_frame *delayed;

	while ((delayed = TAILQ_FIRST(&line->frames))) {
		dequeue(line, delayed);
		free(delayed);
	}
}

void mink_delay_line_init(struct mink_delay_line *line, struct mink_faults *faults,
			  const bool *paused)
{
	line->faults = faults;
	line->paused = paused;
	TAILQ_INIT(&line->frames);
	line->timer.fire = mink_release_due_frames;
}

static void mink_frame_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_runtime *runtime = s->fn->runtime;
	struct mink_frame *frame = structure;

	if (frame->source &&
	    mink_stream_check(s, frame->source_port <= runtime->config.vfs, "is from no function"))
		frame->source = runtime->functions[frame->source_port];
}

/* The caller moves the bytes, and parses them again. */
static const struct mink_saved_field mink_frame_fields[] = {
	MINK_NOT_SAVED(mink_frame, data, len, tag_type, tci, ethertype, ip_version, protocol),
	MINK_NOT_SAVED(mink_frame, fragment, truncated, l3, ip_payload, l4, bth, end),
	MINK_NOT_SAVED(mink_frame, metadata, source),
	MINK_SAVE_INT(mink_frame, qpn),
	MINK_SAVE_INT(mink_frame, block_loopback),
	MINK_SAVE_INT(mink_frame, transport_domain),
	MINK_SAVE_INT(mink_frame, source_port, .since = 4),
	MINK_SAVE_INT(mink_frame, sqn, .since = 4),
	MINK_POST_LOAD(mink_frame_post_load),
};

/* Moves all but the frame's length. When loading, `delayed` is zeroed and has room for it. */
static void move_delayed(struct mink_stream *s, struct mink_delay_line *line,
			 struct mink_delayed_frame *delayed, u32 len)
{
	enum mink_direction direction =
		mink_stream_int(s, mink_frame_direction(&delayed->frame), MINK_TX);
	bool reordered = mink_stream_int(s, line->reordered[direction] == delayed, 1);
	u64 left = mink_stream_time_left(s, delayed->due);

	mink_stream_bytes(s, delayed->data, len);
	if (s->loading) {
		mink_frame_parse(&delayed->frame, delayed->data, len);
		if (direction == MINK_TX) {
			delayed->frame.source = s->fn;
			delayed->frame.source_port = MINK_PF;
		}
		enqueue(line, delayed, left);
		if (reordered)
			line->reordered[direction] = delayed;
	}
	mink_stream_struct(s, mink_frame_fields, &delayed->frame);
}

static void mink_move_frames(struct mink_stream *s, void *structure)
{
	struct mink_delay_line *line = structure;
	struct mink_delayed_frame *delayed;
	u32 count = mink_stream_int(s, line->count, CAPACITY);

	TAILQ_FOREACH(delayed, &line->frames, link)
		move_delayed(s, line, delayed, mink_stream_int(s, delayed->frame.len, UINT16_MAX));

	while (line->count < count) {
		u32 len = mink_stream_int(s, 0, UINT16_MAX);

		if (!mink_stream_check(s, len >= MINK_ETH_HEADER, "has too short a frame"))
			return;
		delayed = calloc(1, sizeof(*delayed) + len);
		if (mink_stream_allocated(s, delayed))
			move_delayed(s, line, delayed, len);
	}
}

const struct mink_saved_field mink_delay_line_fields[] = {
	MINK_NOT_SAVED(mink_delay_line, faults, paused, release, count, reordered, timer),
	MINK_SAVE_CUSTOM(mink_delay_line, frames, mink_move_frames),
	MINK_POST_LOAD(NULL),
};
