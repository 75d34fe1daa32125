// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The copy that ends a CQ resize, for every small size, position and fill level.
 *
 * The rings are read and written here by arithmetic of this file's own. Each
 * fragment is an allocation, so the sanitizer sees any access outside one.
 */
#include <stdlib.h>

#include "firmware-iface/cq_resize.h"
#include "lib/rig.h"

#define MAX_LOG_SIZE 4
#define LAP (2 << MAX_LOG_SIZE) /* after which slots and owner bits repeat */

typedef int copy_function(const struct mink_cq_ring *to, const struct mink_cq_ring *from,
			  __u32 *consumer, __u32 pending);

struct ring {
	struct mink_cq_ring cq;
	uint32_t size, stride, per_frag;
	/* One more than it needs, as the memory that lies after the ring. */
	void *frags[(1 << MAX_LOG_SIZE) + 1];
};

static void make_ring(struct ring *ring, uint8_t log_size, uint8_t log_stride, uint8_t log_per_frag)
{
	*ring = (struct ring){ { ring->frags, { log_size, log_stride, log_stride + log_per_frag } },
			       1 << log_size,
			       1 << log_stride,
			       1 << log_per_frag };
	for (uint32_t i = 0; i <= ring->size / ring->per_frag; i++)
		ring->frags[i] = calloc(ring->per_frag, ring->stride);
}

static void free_ring(struct ring *ring)
{
	for (size_t i = 0; i < ARRAY_SIZE(ring->frags); i++)
		free(ring->frags[i]);
}

static uint8_t *slot_at(const struct ring *ring, uint32_t slot)
{
	return (uint8_t *)ring->frags[slot / ring->per_frag] + slot % ring->per_frag * ring->stride;
}

static void make_entry(const struct ring *ring, uint8_t *entry, uint32_t counter, uint8_t opcode,
		       uint8_t name)
{
	memset(entry, name, ring->stride);
	entry[ring->stride - 1] = opcode << 4 | MINK_CQE_SOLICITED | counter / ring->size % 2;
}

static void put(struct ring *ring, uint32_t counter, uint8_t opcode, uint8_t name)
{
	make_entry(ring, slot_at(ring, counter % ring->size), counter, opcode, name);
}

static bool holds(const struct ring *ring, uint32_t counter, uint8_t opcode, uint8_t name)
{
	uint8_t wanted[128];

	make_entry(ring, wanted, counter, opcode, name);
	return !memcmp(slot_at(ring, counter % ring->size), wanted, ring->stride);
}

/* The old ring has polled entries, `fill` more and the marker. The new one has none. */
static void prepare(struct ring *to, struct ring *from, uint32_t first, uint32_t fill)
{
	for (uint32_t i = 0; i < from->size; i++)
		put(from, first - from->size + i, MINK_CQE_REQ, 0xff);
	for (uint32_t i = 0; i < fill; i++)
		put(from, first + i, MINK_CQE_RESP_SEND, i + 1);
	put(from, first + fill, MINK_CQE_RESIZE_CQ, 0);
	for (uint32_t i = 0; i < to->size; i++)
		put(to, first + 1 + i, MINK_CQE_INVALID, 0);
}

static bool copy_is_right(copy_function *copy, struct ring *to, struct ring *from, uint32_t first,
			  uint32_t fill)
{
	uint32_t consumer = first, copied = fill <= to->size ? fill : 0;
	int result;

	prepare(to, from, first, fill);
	result = copy(&to->cq, &from->cq, &consumer, mink_cq_pending(&from->cq, first));
	if (result != (fill <= to->size ? 0 : -1) || consumer != first + !result)
		return false;
	for (uint32_t i = 0; i < to->size; i++)
		if (i < copied ? !holds(to, first + 1 + i, MINK_CQE_RESP_SEND, i + 1) :
				 !holds(to, first + 1 + i, MINK_CQE_INVALID, 0))
			return false;
	return true;
}

static unsigned int count_wrong_between(copy_function *copy, struct ring *to, struct ring *from)
{
	static const uint32_t wraps[] = { 1 << 24, 0 };
	unsigned int wrong = 0;

	for (size_t wrap = 0; wrap < ARRAY_SIZE(wraps); wrap++)
		for (int position = -LAP / 2; position < LAP / 2; position++)
			for (uint32_t fill = 0; fill < from->size; fill++)
				wrong += !copy_is_right(copy, to, from, wraps[wrap] + position,
							fill);
	return wrong;
}

static unsigned int count_wrong(copy_function *copy, uint8_t log_stride, uint8_t log_per_frag)
{
	unsigned int wrong = 0;

	for (uint8_t log_old = 0; log_old <= MAX_LOG_SIZE; log_old++) {
		for (uint8_t log_new = 0; log_new <= MAX_LOG_SIZE; log_new++) {
			struct ring from, to;

			make_ring(&from, log_old, log_stride, log_per_frag);
			make_ring(&to, log_new, log_stride, log_per_frag);
			wrong += count_wrong_between(copy, &to, &from);
			free_ring(&from);
			free_ring(&to);
		}
	}
	return wrong;
}

UNIT_TEST(every_size_position_and_fill_level)
{
	for (uint8_t log_stride = 6; log_stride <= 7; log_stride++)
		for (uint8_t log_per_frag = 0; log_per_frag <= 2; log_per_frag++)
			expect_eq(count_wrong(mink_cq_resize_copy, log_stride, log_per_frag), 0);
}

static uint32_t mask_excess;

/* A second copy, whose destination mask is the entry count when mask_excess is 1. */
static int mink_copy_with_mask(const struct mink_cq_ring *new_ring,
			       const struct mink_cq_ring *old_ring, __u32 *consumer, __u32 pending)
{
	const struct ring *to = (const struct ring *)new_ring;

	if (pending - 1 > to->size)
		return -1;
	for (uint32_t i = 0; i < pending - 1; i++) {
		uint32_t counter = *consumer + i + 1;
		uint8_t *slot = slot_at(to, counter & (to->size - 1 + mask_excess));

		memcpy(slot, mink_cq_slot(old_ring, counter - 1), to->stride);
		slot[to->stride - 1] &= ~MINK_CQE_OWNER;
		slot[to->stride - 1] |= mink_ring_owner(counter, new_ring->shape.log_size);
	}
	++*consumer;
	return 0;
}

UNIT_TEST(entry_count_used_as_the_mask_is_caught)
{
	mask_excess = 0;
	expect_eq(count_wrong(mink_copy_with_mask, 6, 1), 0);
	mask_excess = 1;
	expect(count_wrong(mink_copy_with_mask, 6, 1) > 0);
}

UNIT_TEST(ring_without_a_marker_is_left_alone)
{
	struct ring from, to;
	uint32_t consumer = 6;

	make_ring(&from, 3, 6, 1);
	make_ring(&to, 4, 6, 1);
	prepare(&to, &from, consumer, 4);
	expect_eq(mink_cq_resize_copy(&to.cq, &from.cq, &consumer, 0), -1);
	expect_eq(mink_cq_resize_copy(&to.cq, &from.cq, &consumer, 4), -1);
	expect_eq(consumer, 6);
	expect(holds(&to, 7, MINK_CQE_INVALID, 0));
	free_ring(&from);
	free_ring(&to);
}
