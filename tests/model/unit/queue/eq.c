// SPDX-License-Identifier: GPL-2.0-or-later
/* Event queues and interrupts. */
#include "lib/verbs.h"

#define VECTOR 63

static struct mink_drv_ring *command_eq(uint8_t log_size)
{
	return mink_drv_create(mink_drv_prepare_eq(&A->drv, log_size, VECTOR, 1 << MINK_EVENT_CMD));
}

static void cause_event(unsigned int slot)
{
	mink_drv_prepare(&A->drv, MINK_OP_NOP, MINK_IN_BYTES);
	A->drv.out_len = MINK_OUT_BYTES;
	mink_drv_submit(&A->drv, slot);
	A->drv.write(&A->drv, MINK_ISEG_CMD_DOORBELL, 1U << slot, 4);
}

static void expect_slot(struct mink_drv_ring *eq, unsigned int slot)
{
	expect_eq(__be32_to_cpu(expect_event(eq, CMD).cmd.slots), 1U << slot);
}

UNIT_TEST(one_interrupt_for_each_arming)
{
	struct mink_drv_ring *eq = command_eq(4);

	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	expect_eq(A->interrupts[VECTOR], 0);
	cause_event(0);
	cause_event(1);
	expect_eq(A->interrupts[VECTOR], 1);

	expect_slot(eq, 0);
	expect_eq(A->interrupts[VECTOR], 1);
	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	expect_eq(A->interrupts[VECTOR], 2);

	expect_slot(eq, 1);
	cause_event(2);
	expect_eq(A->interrupts[VECTOR], 2);
}

UNIT_TEST(owner_bit_over_several_laps_and_pages)
{
	struct mink_drv_ring *eq = command_eq(7);

	for (int i = 0; i < 400; i++) {
		cause_event(i % 32);
		expect_slot(eq, i % 32);
		expect_no_event(eq);
	}
}

UNIT_TEST(full_queue_loses_nothing)
{
	struct mink_drv_ring *eq = command_eq(1);

	for (int slot = 0; slot < 32; slot++)
		cause_event(slot);
	for (int slot = 0; slot < 20; slot++)
		expect_slot(eq, slot);
	expect_status(mink_drv_on(&A->drv, MINK_OP_DESTROY_EQ, eq->number), OK);
}

UNIT_TEST(consumer_counter_past_the_producer_is_ignored)
{
	struct mink_drv_ring *eq = command_eq(2);

	eq->counter = 3;
	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	expect_eq(stats(A)->guest_errors, 1);
	expect_eq(A->interrupts[VECTOR], 0);
	eq->counter = 0;
	cause_event(7);
	expect_slot(eq, 7);
}

UNIT_TEST(query)
{
	const uint8_t *eqc = mink_at(A->drv.out, MINK_QUERY_EQ_OUT_CONTEXT);
	struct mink_drv_ring *eq = command_eq(4);

	cause_event(1);
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_EQ, eq->number), OK);
	expect_eq(mink_get(eqc, MINK_EQC_LOG_EQ_SIZE), 4);
	expect_eq(mink_get(eqc, MINK_EQC_INTR), VECTOR);
	expect_eq(mink_get(eqc, MINK_EQC_PRODUCER_COUNTER), 1);
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_EQ, eq->number + 1), BAD_RESOURCE);
}
