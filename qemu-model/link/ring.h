/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A ring of frames in shared memory, with one producer and one consumer.
 *
 * Indexes count bytes and run freely. Each end keeps the index that it owns in
 * private memory too, and checks whatever it reads from the ring, so the other
 * end can garble frames but cannot lead it outside the ring.
 */
#ifndef MINK_LINK_RING_H
#define MINK_LINK_RING_H

#include "base.h"

#define RING_LOG_SIZE 20
#define RING_SIZE (1U << RING_LOG_SIZE)
#define RING_ALIGN 64
#define RING_MIN_FRAME (2 * MAC_BYTES + 2)
#define RING_MAX_FRAME (68 << 10)
#define RING_ALIGNED __attribute__((aligned(RING_ALIGN)))

struct ring_record {
	uint32_t size;
	uint8_t frame[];
};

struct ring {
	/* Written by the producer. */
	uint32_t head RING_ALIGNED;
	/* Written by the consumer. */
	uint32_t tail RING_ALIGNED;
	/* Set by a producer that waits, cleared by the consumer that wakes it. */
	uint32_t wants_room;
	/* A record never wraps. One that starts near the end runs on into the extra room. */
	uint8_t data[RING_SIZE + RING_MAX_FRAME] RING_ALIGNED;
};

struct ring_end {
	struct ring *ring;
	uint32_t index;
	/* The other end's index as it was last read. Reading it again costs a cache miss. */
	uint32_t other;
};

/* These take over from whoever had the end before, which may have been another process. */
static inline void ring_attach_producer(struct ring_end *producer)
{
	producer->index = link_load(&producer->ring->head);
	producer->other = link_load_acquire(&producer->ring->tail);
}

static inline void ring_attach_consumer(struct ring_end *consumer)
{
	consumer->other = link_load(&consumer->ring->tail);
	link_store(&consumer->index, consumer->other);
}

static inline struct ring_record *ring_record(const struct ring_end *end)
{
	return (void *)&end->ring->data[end->index & (RING_SIZE - RING_ALIGN)];
}

static inline uint32_t ring_span(size_t size)
{
	return (sizeof(struct ring_record) + size + RING_ALIGN - 1) & -RING_ALIGN;
}

static inline bool ring_carries(size_t size)
{
	return size >= RING_MIN_FRAME && size <= RING_MAX_FRAME;
}

/* Returns the consumer's index, which equals the producer's once it has taken every frame. */
static inline uint32_t ring_progress(const struct ring_end *producer)
{
	return link_load(&producer->ring->tail);
}

/* Has the consumer taken anything since the producer last looked for room? */
static inline bool ring_moved(const struct ring_end *producer)
{
	return ring_progress(producer) != producer->other;
}

static inline bool ring_has_room(struct ring_end *producer, size_t size)
{
	uint32_t most_used = RING_SIZE - ring_span(size);

	if (producer->index - producer->other <= most_used)
		return true;
	/* Orders the consumer's reads of old records before our writes over them. */
	producer->other = link_load_acquire(&producer->ring->tail);
	return producer->index - producer->other <= most_used;
}

/* Asks the consumer to wake us when it has made room. Returns true if there is room already. */
static inline bool ring_request_room(struct ring_end *producer, size_t size)
{
	/* Store the request before loading the tail. Pairs with ring_take_request(). */
	link_store(&producer->ring->wants_room, 1);
	link_barrier();
	return ring_has_room(producer, size);
}

/*
 * The consumer's core has these cache lines. Ordinary stores would fetch each from there before
 * overwriting it, which halves the speed between cores that share no cache. x86's string move does
 * not, but it is slow to start.
 */
static inline void ring_copy(uint8_t *to, const struct iovec *iov, size_t size)
{
#ifdef __x86_64__
	if (iov->iov_len == size && size >= LARGE_FRAME) {
		const void *from = iov->iov_base;

		asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
		return;
	}
#endif
	link_gather(to, iov, size);
}

static inline void ring_push(struct ring_end *producer, const struct iovec *iov, size_t size)
{
	struct ring_record *record = ring_record(producer);

	record->size = size;
	ring_copy(record->frame, iov, size);
	producer->index += ring_span(size);
}

/* Shows the consumer all that has been pushed. */
static inline void ring_announce(struct ring_end *producer)
{
	/* Store the records before the head that announces them. Pairs with ring_is_empty(). */
	link_store_release(&producer->ring->head, producer->index);
}

static inline bool ring_is_empty(struct ring_end *consumer)
{
	if (consumer->index == consumer->other)
		consumer->other = link_load_acquire(&consumer->ring->head);
	return consumer->index == consumer->other;
}

/* The same as ring_is_empty(), for a thread that does not hold the consumer's lock. */
static inline bool ring_looks_empty(const struct ring_end *consumer)
{
	return link_load(&consumer->index) == link_load(&consumer->ring->head);
}

/* The oldest frame of a ring that is not empty, or NULL if the ring is corrupt. */
static inline const uint8_t *ring_peek(const struct ring_end *consumer, size_t *size)
{
	struct ring_record *record = ring_record(consumer);
	uint32_t used = consumer->other - consumer->index;

	*size = link_load(&record->size);
	if (used > RING_SIZE || !ring_carries(*size) || ring_span(*size) > used)
		return NULL;
	return record->frame;
}

static inline void ring_pop(struct ring_end *consumer, size_t size)
{
	link_store(&consumer->index, consumer->index + ring_span(size));
	/* Finish reading the record before the tail frees it. Pairs with ring_has_room(). */
	link_store_release(&consumer->ring->tail, consumer->index);
}

static inline void ring_discard(struct ring_end *consumer)
{
	link_store(&consumer->index, consumer->other);
	link_store_release(&consumer->ring->tail, consumer->index);
}

/* Called after making room. Returns true if the producer has asked to be woken. */
static inline bool ring_take_request(struct ring_end *consumer)
{
	/* Store the tail before loading the request. Pairs with ring_request_room(). */
	link_barrier();
	return link_load(&consumer->ring->wants_room) && link_swap(&consumer->ring->wants_room, 0);
}

#endif
