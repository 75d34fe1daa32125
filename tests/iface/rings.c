// SPDX-License-Identifier: GPL-2.0-or-later
/* The ring arithmetic of firmware-iface/, over every small case. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <firmware-iface/cq_resize.h>
#include <firmware-iface/wq_size.h>

#define MAX_LOG_SIZE 4
#define MAX_SIZE (1U << MAX_LOG_SIZE)

/* A CQ whose fragments are allocated one by one, so that ASan sees any step past one. */
struct cq {
	struct mink_cq_ring ring;
	void *frags[MAX_SIZE];
};

struct scenario {
	struct mink_ring_shape shape;
	uint32_t consumer;
	uint32_t fill;
};

static void cq_open(struct cq *cq, struct mink_ring_shape shape)
{
	size_t frag = (size_t)1 << shape.log_frag, bytes = mink_ring_bytes(shape);

	*cq = (struct cq){ .ring = { cq->frags, shape } };
	for (size_t i = 0; i * frag < bytes; i++)
		cq->frags[i] = calloc(1, frag < bytes ? frag : bytes);
	mink_cq_ring_init(&cq->ring);
}

static void cq_close(struct cq *cq)
{
	for (size_t i = 0; i < MAX_SIZE; i++)
		free(cq->frags[i]);
}

/* The device's side, by division, so that it shares no arithmetic with what it checks. */
static uint8_t *device_slot(const struct cq *cq, uint32_t counter)
{
	struct mink_ring_shape shape = cq->ring.shape;
	size_t offset = (size_t)(counter % (1U << shape.log_size)) << shape.log_stride;
	size_t frag = (size_t)1 << shape.log_frag;

	return (uint8_t *)cq->frags[offset / frag] + offset % frag;
}

static uint8_t device_op_own(const struct cq *cq, uint32_t counter, enum mink_cqe_opcode opcode)
{
	return opcode << 4 | MINK_CQE_SOLICITED | counter / (1U << cq->ring.shape.log_size) % 2;
}

/* Every byte of the entry but its last is `tag`. */
static void device_write(struct cq *cq, uint32_t counter, enum mink_cqe_opcode opcode, uint8_t tag)
{
	size_t last = (1U << cq->ring.shape.log_stride) - 1;
	uint8_t *slot = memset(device_slot(cq, counter), tag, last);

	slot[last] = device_op_own(cq, counter, opcode);
}

static void expect_entry(const struct cq *cq, uint32_t counter, uint8_t tag)
{
	size_t last = (1U << cq->ring.shape.log_stride) - 1;
	uint8_t expected[1 << MINK_LOG_CQE_128];

	memset(expected, tag, last);
	expected[last] = device_op_own(cq, counter, MINK_CQE_RESP_SEND);
	assert_memory_equal(device_slot(cq, counter), expected, last + 1);
}

/* Leaves a lap of polled entries, then unpolled ones tagged from 0. */
static void cq_open_filled(struct cq *cq, const struct scenario *s)
{
	cq_open(cq, s->shape);
	for (uint32_t back = mink_ring_size(s->shape.log_size); back; back--)
		device_write(cq, s->consumer - back, MINK_CQE_REQ, 0xff);
	for (uint32_t i = 0; i < s->fill; i++)
		device_write(cq, s->consumer + i, MINK_CQE_RESP_SEND, i);
}

/* Two laps of the largest ring on each side of 0, and of the doorbell record's wrap. */
static void at_every_position(struct scenario *s, void (*check)(const struct scenario *s))
{
	for (uint32_t step = 0; step < 4 * MAX_SIZE; step++) {
		s->consumer = step - 2 * MAX_SIZE;
		check(s);
		s->consumer += MINK_COUNTER_MASK + 1;
		check(s);
	}
}

static void in_every_scenario(unsigned int max_log_size, void (*check)(const struct scenario *s))
{
	static const struct mink_ring_shape layouts[] = {
		{ .log_stride = MINK_LOG_CQE_64, .log_frag = 6 },
		{ .log_stride = MINK_LOG_CQE_64, .log_frag = 8 },
		{ .log_stride = MINK_LOG_CQE_128, .log_frag = 8 },
		{ .log_stride = MINK_LOG_CQE_128, .log_frag = 12 },
	};
	struct scenario s;

	for (size_t i = 0; i < sizeof(layouts) / sizeof(layouts[0]); i++) {
		s.shape = layouts[i];
		for (s.shape.log_size = 1; s.shape.log_size <= max_log_size; s.shape.log_size++)
			for (s.fill = 0; s.fill < mink_ring_size(s.shape.log_size); s.fill++)
				at_every_position(&s, check);
	}
}

/* The device may have gone on in the new ring, by `later` entries, before the copy. */
static void resize_once(const struct cq *old, const struct scenario *s, unsigned int log_size,
			uint32_t later)
{
	struct mink_ring_shape shape = { log_size, s->shape.log_stride, s->shape.log_frag };
	uint32_t consumer = s->consumer, total = s->fill + later;
	struct cq new;

	cq_open(&new, shape);
	for (uint32_t i = s->fill; i < total; i++)
		device_write(&new, s->consumer + 1 + i, MINK_CQE_RESP_SEND, i);

	assert_int_equal(mink_cq_resize_copy(&new.ring, &old->ring, &consumer,
					     mink_cq_pending(&old->ring, consumer)),
			 0);
	assert_int_equal(consumer, (uint32_t)(s->consumer + 1));
	assert_int_equal(mink_cq_pending(&new.ring, consumer), total);
	for (uint32_t i = 0; i < total; i++)
		expect_entry(&new, consumer + i, i);
	cq_close(&new);
}

static void expect_refusal(const struct cq *old, const struct scenario *s, unsigned int log_size)
{
	struct mink_ring_shape shape = { log_size, s->shape.log_stride, s->shape.log_frag };
	uint32_t consumer = s->consumer;
	struct cq new;

	cq_open(&new, shape);
	assert_int_equal(mink_cq_resize_copy(&new.ring, &old->ring, &consumer,
					     mink_cq_pending(&old->ring, consumer)),
			 -1);
	assert_int_equal(consumer, s->consumer);
	for (uint32_t i = 0; i < mink_ring_size(log_size); i++)
		assert_int_equal(mink_cqe_opcode(mink_cq_entry(&new.ring, i)), MINK_CQE_INVALID);
	cq_close(&new);
}

static void check_resize(const struct scenario *s)
{
	struct cq old;

	cq_open_filled(&old, s);
	expect_refusal(&old, s, MAX_LOG_SIZE); /* for there is no marker yet */
	device_write(&old, s->consumer + s->fill, MINK_CQE_RESIZE_CQ, 0xfe);

	for (unsigned int log_size = 1; log_size <= MAX_LOG_SIZE; log_size++) {
		if (s->fill > mink_ring_size(log_size)) {
			expect_refusal(&old, s, log_size);
			continue;
		}
		resize_once(&old, s, log_size, 0);
		resize_once(&old, s, log_size, mink_ring_size(log_size) - s->fill);
	}
	cq_close(&old);
}

static void resize_keeps_every_entry_in_order(void **state)
{
	in_every_scenario(MAX_LOG_SIZE, check_resize);
}

static int is_in_set(const struct mink_cqe *cqe, void *set)
{
	return *(uint32_t *)set >> cqe->signature & 1;
}

static void check_purge(const struct scenario *s)
{
	for (uint32_t set = 0; set < 1U << s->fill; set++) {
		uint32_t removed = __builtin_popcount(set), consumer;
		struct cq cq;

		cq_open_filled(&cq, s);
		consumer = mink_cq_purge(&cq.ring, s->consumer,
					 mink_cq_pending(&cq.ring, s->consumer), is_in_set, &set);
		assert_int_equal(consumer, (uint32_t)(s->consumer + removed));
		assert_int_equal(mink_cq_pending(&cq.ring, consumer), s->fill - removed);
		for (uint32_t i = 0; i < s->fill; i++)
			if (!(set >> i & 1))
				expect_entry(&cq, consumer++, i);
		cq_close(&cq);
	}
}

static void purge_takes_the_chosen_entries_and_no_others(void **state)
{
	in_every_scenario(3, check_purge);
}

static void cq_has_one_slot_to_spare(void **state)
{
	for (uint32_t entries = 1; entries <= 1 << 22; entries++) {
		uint32_t slots = mink_ring_size(mink_cq_log_size(entries));

		assert_true(slots > entries && slots / 2 <= entries);
	}
}

/* A ConnectX-5's. */
static const struct mink_wq_limits limits = { 8192, 32767, 30, 63, 32768 };
static const uint32_t depths[] = { 1, 2, 3, 4, 5, 127, 128, 129, 1000, 2048 };

static void expect_cover(const struct mink_wq_size *got, const struct mink_wq_size *wanted)
{
	assert_in_range(got->max_wr, wanted->max_wr, limits.max_srq_wr);
	assert_in_range(got->max_sge, wanted->max_sge, limits.max_sge);
	assert_true(got->max_inline >= wanted->max_inline);
}

static void check_send_queue(enum mink_qp_service service, const struct mink_wq_size *wanted)
{
	struct mink_wq_size got = *wanted, again;
	uint32_t header = mink_sq_header_units(service) * MINK_WQE_UNIT;
	uint32_t largest;

	assert_int_equal(mink_sq_fit(&got, service, &limits), 0);
	expect_cover(&got, wanted);

	largest = header + mink_max(got.max_sge * MINK_WQE_UNIT, 4 + got.max_inline);
	if (service != MINK_QP_ST_UD)
		largest = mink_max(largest, 3 * MINK_WQE_BLOCK);
	assert_true(largest <= limits.max_send_units * MINK_WQE_UNIT);
	assert_true(got.max_wr * ((largest + 63) / 64 * 64) <= mink_wq_bytes(&got));

	again = got;
	assert_int_equal(mink_sq_fit(&again, service, &limits), 0);
	assert_int_equal(mink_wq_bytes(&again), mink_wq_bytes(&got));
}

static void send_queue_holds_its_largest_requests(void **state)
{
	for (int service = MINK_QP_ST_RC; service <= MINK_QP_ST_XRC; service++)
		for (size_t i = 0; i < sizeof(depths) / sizeof(depths[0]); i++)
			for (uint32_t sges = 0; sges <= limits.max_sge; sges++)
				for (uint32_t bytes = 0; bytes <= 940; bytes++)
					check_send_queue(service, &(struct mink_wq_size){
									  depths[i], sges, bytes });
}

static void receive_queues_hold_their_largest_requests(void **state)
{
	for (size_t i = 0; i < sizeof(depths) / sizeof(depths[0]); i++) {
		for (uint32_t sges = 0; sges <= limits.max_sge; sges++) {
			struct mink_wq_size wanted = { depths[i], sges }, rq = wanted, srq = wanted;

			assert_int_equal(mink_rq_fit(&rq, &limits), 0);
			expect_cover(&rq, &wanted);
			assert_true(rq.max_sge * MINK_WQE_UNIT <= 1U << rq.log_stride);
			assert_true(rq.max_wr <= mink_ring_size(rq.log_size));
			assert_int_equal(mink_wq_bytes(&rq) % MINK_WQE_BLOCK, 0);

			assert_int_equal(mink_srq_fit(&srq, &limits), 0);
			expect_cover(&srq, &wanted);
			assert_true((1 + srq.max_sge) * MINK_WQE_UNIT <= 1U << srq.log_stride);
			assert_true(srq.max_wr < mink_ring_size(srq.log_size));
		}
	}
}

static void requests_beyond_the_limits_are_refused(void **state)
{
	static const struct mink_wq_size too_large[] = {
		{ 32768, 1 },
		{ UINT32_MAX, 1 },
		{ 1, 31 },
		{ 1, UINT32_MAX },
	};
	static const struct mink_wq_size too_large_to_send[] = {
		{ 8193, 1 },
		{ 8192, 30 },
		{ 1, 1, 973 },
		{ 1, 1, UINT32_MAX },
	};

	for (size_t i = 0; i < 4; i++) {
		struct mink_wq_size size = too_large[i], send = too_large_to_send[i];

		assert_int_equal(mink_sq_fit(&size, MINK_QP_ST_RC, &limits), -1);
		assert_int_equal(mink_rq_fit(&size, &limits), -1);
		assert_int_equal(mink_srq_fit(&size, &limits), -1);
		assert_int_equal(mink_sq_fit(&send, MINK_QP_ST_RC, &limits), -1);
	}
}

/* An argument picks tests by a pattern. */
int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(resize_keeps_every_entry_in_order),
		cmocka_unit_test(purge_takes_the_chosen_entries_and_no_others),
		cmocka_unit_test(cq_has_one_slot_to_spare),
		cmocka_unit_test(send_queue_holds_its_largest_requests),
		cmocka_unit_test(receive_queues_hold_their_largest_requests),
		cmocka_unit_test(requests_beyond_the_limits_are_refused),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
