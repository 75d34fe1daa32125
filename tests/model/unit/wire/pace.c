// SPDX-License-Identifier: GPL-2.0-or-later
/* What the card asks of its host's CPU: the work in one doorbell, and its timers. */
#include "core/wire/inet.h"
#include "lib/verbs.h"

UNIT_TEST(brief_doorbell_leaves_a_long_message_to_the_timer)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 200 * MTU);
	struct mink_rig_pair p = RC();

	mink_rig.migration_bytes = 0;
	mink_set_brief(A->card, true);
	mink_rig_start(p, &job);
	mink_run(A->card);
	mink_set_brief(A->card, false);
	expect_eq(A->sent_count, 32);
	expect(A->deadline <= mink_rig.now);

	settle();
	expect_done(p, &job);
	expect_eq(A->sent_count, 200);
}

UNIT_TEST(brief_doorbell_sends_a_short_message_at_once)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 16 * MTU);
	struct mink_rig_pair p = RC();

	mink_set_brief(A->card, true);
	mink_rig_start(p, &job);
	mink_set_brief(A->card, false);
	expect_eq(A->sent_count, 16);
	expect(A->deadline > mink_rig.now);
	expect_done(p, &job);
}

UNIT_TEST(acknowledged_qps_wake_the_host_once_together)
{
	unsigned int wakeups = 0;

	/* A migration leaves stopped timers behind, and they are what this is about. */
	mink_rig.migration_bytes = 0;
	for (int i = 0; i < 8; i++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8);
		struct mink_rig_pair p = RC();

		mink_rig_start(p, &job);
		mink_rig_wait(10 * USEC);
		expect_done(p, &job);
	}
	while (mink_rig_step())
		wakeups++;
	expect_eq(wakeups, 1);
}

UNIT_TEST(checksum_of_any_length_and_alignment)
{
	static uint8_t data[10000 + 64];

	for (int round = 0; round < 2000; round++) {
		uint32_t start = mink_rig_random(64),
			 len = mink_rig_random(round % 8 ? 300 : 10000);
		uint32_t initial = mink_rig_random(0x20000);
		uint64_t sum = initial;

		for (uint32_t i = 0; i < len; i++) {
			data[start + i] = round % 3 ? mink_rig_random(256) : 0xff * (round % 2);
			sum += data[start + i] << (i % 2 ? 0 : 8);
		}
		expect_eq(mink_sum(data + start, len, initial), sum ? (sum - 1) % 0xffff + 1 : 0);
	}
}
