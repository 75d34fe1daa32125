// SPDX-License-Identifier: GPL-2.0-or-later
/* Commands of many megabytes, which must not keep the host waiting. */
#include <stdlib.h>

#include "lib/loop.h"

#define MIB (1 << 20)
#define MOST_FOR_ONE_CALL (2 * MIB)
#define PAGES MIB
#define TRANSLATIONS MINK_OFFSET(MINK_MKEY_CMD_TRANSLATIONS)
#define KEY_COMMAND (TRANSLATIONS + PAGES * 8)
#define SLOT 3

/* A mailbox whose blocks follow each other in memory. */
static __be64 new_mailbox(const uint8_t *data, uint32_t len)
{
	uint32_t blocks = (len - MINK_CMDQ_INLINE - 1) / MINK_CMDQ_BLOCK_DATA + 1;
	uint64_t first = mink_drv_alloc(&A->drv, blocks * MINK_CMDQ_BLOCK_ALIGN, MINK_PAGE);

	for (uint32_t i = 0, at = MINK_CMDQ_INLINE; i < blocks; i++, at += MINK_CMDQ_BLOCK_DATA) {
		uint64_t addr = first + i * MINK_CMDQ_BLOCK_ALIGN;
		struct mink_cmd_block *block = (void *)(A->drv.memory + addr);

		if (data)
			memcpy(block->data, data + at,
			       i + 1 < blocks ? sizeof(block->data) : len - at);
		block->next = __cpu_to_be64(addr + MINK_CMDQ_BLOCK_ALIGN);
		block->number = __cpu_to_be32(i);
		block->token = A->drv.token;
	}
	return __cpu_to_be64(first);
}

static uint64_t output_word(const struct mink_cmd_slot *slot, uint32_t at)
{
	at -= MINK_CMDQ_INLINE;
	return mink_load64(A->drv.memory + __be64_to_cpu(slot->out_ptr) +
			   at / MINK_CMDQ_BLOCK_DATA * MINK_CMDQ_BLOCK_ALIGN +
			   at % MINK_CMDQ_BLOCK_DATA);
}

/* Submits the prepared command with `count` addresses after it: `last`, and before it `rest`. */
static struct mink_cmd_slot *submit_with_list(uint32_t count, uint64_t rest, uint64_t last)
{
	uint32_t head = A->drv.in_len, len = head + count * 8;
	struct mink_cmd_slot *slot;
	uint8_t *in = malloc(len);

	expect(in);
	A->drv.out_len = MINK_OUT_BYTES;
	slot = mink_drv_submit(&A->drv, SLOT);
	memcpy(in, A->drv.in, head);
	for (uint32_t i = 0; i < count; i++)
		mink_store64(in + head + i * 8, i + 1 < count ? rest : last);
	slot->in_len = __cpu_to_be32(len);
	slot->in_ptr = new_mailbox(in, len);
	free(in);
	return slot;
}

static struct mink_cmd_slot *submit_long_output(uint32_t len)
{
	struct mink_cmd_slot *slot = mink_drv_submit(&A->drv, SLOT);

	slot->out_len = __cpu_to_be32(len);
	slot->out_ptr = new_mailbox(NULL, len);
	return slot;
}

/*
 * last_page should not be 0. The saved state would then be tiny, so MINK_MIGRATING would go on
 * for thousands of steps, and each of them starts the command again.
 */
static struct mink_cmd_slot *submit_key(uint64_t last_page)
{
	mink_drv_prepare_key(&A->drv, (struct mink_drv_span){});
	mink_set(A->drv.in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
	mink_set(A->drv.in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(A->drv.in, MKC(LEN), (uint64_t)PAGES * MINK_PAGE);
	mink_set(A->drv.in, MKC(OCTOWORDS), PAGES / 2);
	mink_set(A->drv.in, MINK_MKEY_CMD_OCTOWORDS, PAGES / 2);
	return submit_with_list(PAGES, 0, last_page);
}

static void ring(uint32_t slots)
{
	A->dma_bytes = 0;
	A->drv.write(&A->drv, MINK_ISEG_CMD_DOORBELL, slots, 4);
	expect(A->dma_bytes <= MOST_FOR_ONE_CALL);
}

static bool is_pending(const struct mink_cmd_slot *slot)
{
	return slot->status_own & MINK_CMDQ_OWNER_DEVICE;
}

/* Returns the number of calls that the command took. */
static int finish(const struct mink_cmd_slot *slot, enum mink_status status)
{
	int calls = 1;

	for (; is_pending(slot); calls++) {
		A->dma_bytes = 0;
		expect(mink_rig_step());
		expect(A->dma_bytes <= MOST_FOR_ONE_CALL);
	}
	expect_eq(slot->status_own, MINK_DELIVERY_OK);
	expect_eq(mink_get(slot->out, MINK_OUT_STATUS), status);
	return calls;
}

UNIT_TEST(long_key_is_made_and_queried_a_little_at_a_time)
{
	struct mink_drv_span page = { mink_drv_alloc(&A->drv, MINK_PAGE, MINK_PAGE), 8 };
	struct mink_drv_span end = { (PAGES - 1ULL) * MINK_PAGE, 8 };
	struct mink_cmd_slot *slot = submit_key(page.addr);
	struct mink_drv_qp *qp;

	ring(1 << SLOT);
	finish(slot, MINK_STATUS_OK);
	end.key = mink_get(slot->out, MINK_OUT_OBJECT) << 8 | mink_get(A->drv.in, MKC(VARIANT));
	qp = loop_qp(NULL, NULL);
	mink_drv_post(qp, WR(RDMA_WRITE, .local = { mink_rig_word(A, 77) }, .remote = end));
	expect_sent(qp);
	expect_eq(word(A, page), 77);

	mink_set(mink_drv_prepare(&A->drv, MINK_OP_QUERY_MKEY, MINK_IN_BYTES), MINK_IN_OBJECT,
		 end.key >> 8);
	slot = submit_long_output(KEY_COMMAND);
	ring(1 << SLOT);
	finish(slot, MINK_STATUS_OK);
	expect_eq(output_word(slot, KEY_COMMAND - 8), page.addr | MINK_MTT_READ | MINK_MTT_WRITE);
}

UNIT_TEST(many_pages_are_given_and_taken_a_little_at_a_time)
{
	uint64_t page = mink_drv_alloc(&A->drv, MINK_PAGE, MINK_PAGE), held = stats(A)->pages;
	struct mink_cmd_slot *slot;

	mink_drv_prepare_pages(&A->drv, 0);
	mink_set(A->drv.in, MINK_MANAGE_PAGES_IN_NUM_PAGES, 60000);
	slot = submit_with_list(60000, page, page);
	ring(1 << SLOT);
	expect(finish(slot, MINK_STATUS_OK) >= 4);
	expect_eq(stats(A)->pages, held + 60000);

	mink_set(A->drv.in, MINK_IN_OP_MOD, MINK_PAGES_TAKE);
	slot = submit_long_output(MINK_OUT_BYTES + 60000 * 8);
	ring(1 << SLOT);
	expect(finish(slot, MINK_STATUS_OK) >= 4);
	expect_eq(mink_get(slot->out, MINK_MANAGE_PAGES_OUT_NUM_PAGES), 60000);
	expect_eq(output_word(slot, MINK_OUT_BYTES + 59999 * 8), page);
	expect_eq(stats(A)->pages, held);
}

UNIT_TEST(traffic_and_other_slots_go_on_beside_a_long_command)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);
	struct mink_cmd_slot *slot = submit_key(MINK_PAGE);
	uint64_t objects = stats(A)->objects;

	ring(1 << SLOT);
	complete_nops(qp, 1);
	expect(mink_drv_poll_cq(qp->send_cq, &(struct mink_cqe){}));
	expect(is_pending(slot));

	/* The second doorbell for the slot that is running must not run it twice. */
	mink_drv_prepare(&A->drv, MINK_OP_ALLOC_PD, MINK_IN_BYTES);
	mink_drv_submit(&A->drv, 0);
	ring(1 << SLOT | 1);
	finish(slot, MINK_STATUS_OK);
	settle();
	expect_status(mink_drv_collect(&A->drv, 0), OK);
	expect_eq(stats(A)->objects, objects + 2);
	expect_eq(stats(A)->guest_errors, 0);
}

UNIT_TEST(reset_at_any_point_abandons_a_long_command)
{
	for (int calls = 0; mink_rig_note("calls", calls); calls++) {
		struct mink_cmd_slot *slot;

		mink_rig_restart();
		slot = submit_key(MINK_PAGE);
		ring(1 << SLOT);
		for (int i = 0; i < calls; i++)
			mink_rig_step();
		if (!is_pending(slot))
			return;
		if (calls % 2)
			mink_reset(A->card);
		else
			mink_rig_inject(A, "fatal");
		A->dma_bytes = 0;
		settle();
		expect_eq(A->dma_bytes, 0);
		expect_eq(stats(A)->objects, 0);
	}
}

/* Runs the submitted command, and migrates the card once, after that many calls. */
static bool finish_after_migrating(const struct mink_cmd_slot *slot, int calls)
{
	bool pending;

	ring(1 << SLOT);
	while (calls-- && is_pending(slot))
		mink_rig_step();
	pending = is_pending(slot);
	mink_rig_migrate(A);
	finish(slot, MINK_STATUS_OK);
	return pending;
}

UNIT_TEST(long_key_is_made_once_wherever_a_migration_falls)
{
	for (int calls = 0, pending = true; pending && mink_rig_note("calls", calls); calls++) {
		struct mink_cmd_slot *slot;
		uint64_t objects;

		mink_rig_restart();
		mink_rig_inject(A, "fail-command=CREATE_MKEY,nth=2");
		objects = stats(A)->objects;
		slot = submit_key(MINK_PAGE);
		pending = finish_after_migrating(slot, calls);
		expect_eq(stats(A)->objects, objects + 1);
		expect_eq(stats(A)->guest_errors, 0);
	}
}

UNIT_TEST(pages_are_given_and_taken_once_wherever_a_migration_falls)
{
	uint64_t first = mink_drv_alloc(&A->drv, MINK_PAGE, MINK_PAGE), held = stats(A)->pages;

	for (int calls = 0, pending = true; pending && mink_rig_note("calls", calls); calls++) {
		struct mink_cmd_slot *slot;

		mink_drv_prepare_pages(&A->drv, 0);
		mink_set(A->drv.in, MINK_MANAGE_PAGES_IN_NUM_PAGES, 30000);
		pending = finish_after_migrating(submit_with_list(30000, first, first), calls);
		expect_eq(stats(A)->pages, held + 30000);

		mink_set(A->drv.in, MINK_IN_OP_MOD, MINK_PAGES_TAKE);
		slot = submit_long_output(MINK_OUT_BYTES + 30000 * 8);
		pending |= finish_after_migrating(slot, calls);
		expect_eq(output_word(slot, MINK_OUT_BYTES + 29999 * 8), first);
		expect_eq(stats(A)->pages, held);
	}
}
