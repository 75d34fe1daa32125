// SPDX-License-Identifier: GPL-2.0-or-later
/* The command queue: slots, mailboxes and the init segment. */
#include "lib/verbs.h"

#define OUTSIDE_MEMORY (1ULL << 40)

static void ring(uint32_t slots)
{
	A->drv.write(&A->drv, MINK_ISEG_CMD_DOORBELL, slots, 4);
}

/* Submits a command that has long mailboxes both ways, and makes an object if it runs. */
static struct mink_cmd_slot *submit(void)
{
	mink_drv_prepare(&A->drv, MINK_OP_ALLOC_PD, 2000);
	return mink_drv_submit(&A->drv, 0);
}

static void expect_undelivered(const struct mink_cmd_slot *slot, enum mink_delivery status)
{
	uint64_t objects = stats(A)->objects;

	ring(1);
	expect_eq(slot->status_own, status << 1);
	expect_eq(stats(A)->objects, objects);
}

static struct mink_cmd_block *block_at(__be64 pointer)
{
	return (void *)(A->drv.memory + __be64_to_cpu(pointer));
}

UNIT_TEST(bad_type_and_lengths)
{
	static const uint32_t lengths[] = { 0, 7, 1U << 31, UINT32_MAX };
	struct mink_cmd_slot *slot = submit();

	slot->type = 0;
	expect_undelivered(slot, MINK_DELIVERY_BAD_TYPE);
	for_each_row(len, lengths) {
		submit()->in_len = __cpu_to_be32(*len);
		expect_undelivered(slot, MINK_DELIVERY_BAD_INPUT_LENGTH);
		submit()->out_len = __cpu_to_be32(*len);
		expect_undelivered(slot, MINK_DELIVERY_BAD_OUTPUT_LENGTH);
	}
}

static __be64 *link_to(struct mink_cmd_slot *slot, bool output, int block)
{
	__be64 *link = output ? &slot->out_ptr : &slot->in_ptr;

	while (block--)
		link = &block_at(*link)->next;
	return link;
}

UNIT_TEST(broken_mailbox_chains)
{
	static const uint64_t pointers[] = { 0, MINK_PAGE + 512, OUTSIDE_MEMORY, -1024ULL };
	struct mink_cmd_slot *slot = submit();

	for (int output = 0; output <= 1; output++) {
		for (int block = 0; block < 4; block++) {
			for_each_row(pointer, pointers) {
				*link_to(submit(), output, block) = __cpu_to_be64(*pointer);
				expect_undelivered(slot, output ? MINK_DELIVERY_BAD_OUTPUT_POINTER :
								  MINK_DELIVERY_BAD_INPUT_POINTER);
			}
			block_at(*link_to(submit(), output, block))->token++;
			expect_undelivered(slot, MINK_DELIVERY_BAD_TOKEN);
			block_at(*link_to(submit(), output, block))->number ^= __cpu_to_be32(1);
			expect_undelivered(slot, MINK_DELIVERY_BAD_BLOCK_NUMBER);
		}
	}
}

UNIT_TEST(mailbox_chains_that_loop)
{
	for (int output = 0; output <= 1; output++) {
		for (int back_to = 0; back_to < 3; back_to++) {
			struct mink_cmd_slot *slot = submit();

			*link_to(slot, output, 3) = *link_to(slot, output, back_to);
			*(output ? &slot->out_len : &slot->in_len) = __cpu_to_be32(1 << 20);
			expect_undelivered(slot, MINK_DELIVERY_BAD_BLOCK_NUMBER);
		}
	}
}

UNIT_TEST(output_stops_at_its_length)
{
	struct mink_cmd_slot *slot;

	mink_drv_prepare(&A->drv, MINK_OP_NOP, MINK_IN_BYTES);
	A->drv.out_len = MINK_CMDQ_INLINE + 100;
	slot = mink_drv_submit(&A->drv, 0);
	ring(1);
	expect_eq(block_at(slot->out_ptr)->data[99], 0);
	expect_eq(block_at(slot->out_ptr)->data[100], 0xee);
}

UNIT_TEST(every_slot_runs_and_is_reported)
{
	struct mink_drv *drv = &A->drv;
	struct mink_drv_ring *eq =
		mink_drv_create(mink_drv_prepare_eq(drv, 6, 2, 1 << MINK_EVENT_CMD));
	uint64_t objects = stats(A)->objects;
	struct mink_eqe eqe;
	uint32_t reported = 0;

	expect_no_event(eq);
	mink_drv_prepare(drv, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
	for (int slot = 0; slot < 32; slot++)
		mink_drv_submit(drv, slot);
	ring(UINT32_MAX);
	for (int slot = 0; slot < 32; slot++)
		expect_status(mink_drv_collect(drv, slot), OK);
	while (mink_drv_poll_eq(eq, &eqe))
		reported += __be32_to_cpu(eqe.cmd.slots);
	expect_eq(reported, UINT32_MAX);

	/* Software owns the slots again, so another doorbell must run nothing. */
	ring(UINT32_MAX);
	expect_eq(stats(A)->objects, objects + 32);
	expect_no_event(eq);
}

UNIT_TEST(doorbell_without_a_queue)
{
	mink_rig_plug(A, MINK_RIG_CONFIG);
	ring(1);
	expect_eq(stats(A)->guest_errors, 1);
	A->drv.write(&A->drv, MINK_ISEG_CMDQ_ADDR_H, OUTSIDE_MEMORY >> 32, 4);
	ring(1);
	expect_eq(stats(A)->guest_errors, 2);
	expect_eq(stats(A)->commands, 0);
}

UNIT_TEST(init_segment)
{
	uint64_t version = mink_bar_read(A->card, MINK_PF, MINK_ISEG_FW_REV, 8);

	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_FW_REV, 4), version >> 32);
	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_CMDIF_REV, 2), MINK_CMDIF_REVISION);
	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_CMDQ_ADDR_H, 8), A->drv.cmdq | 0x56);
	mink_rig_wait(5 * SEC);
	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_TIMER_H, 8),
		  mink_rig.now * 156250 / MSEC);

	mink_bar_write(A->card, MINK_PF, MINK_ISEG_FW_REV, 0, 4);
	mink_bar_write(A->card, MINK_PF, MINK_ISEG_CMDQ_ADDR_L, 0, 2);
	expect_eq(mink_bar_read(A->card, MINK_PF, MINK_ISEG_FW_REV, 8), version);
	expect_status(mink_drv_on(&A->drv, MINK_OP_NOP, 0), OK);
}
