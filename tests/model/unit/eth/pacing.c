// SPDX-License-Identifier: GPL-2.0-or-later
/* Rate limits of SQs. */
#include "lib/objects.h"

#define INDEX 5

static uint8_t try_rate(struct mink_rig_queue sq, uint16_t index)
{
	uint8_t *in =
		mink_rig_prepare_move(sq, MINK_OP_MODIFY_SQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY);

	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_SQ_RATE);
	mink_set(in, WQ_CONTEXT(SQC_PACKET_PACING_RATE_LIMIT_INDEX), index);
	return mink_drv_try(&A->drv);
}

/* A frame of 1,000 bytes takes 10 ms at 800 kbit/s. */
UNIT_TEST(an_sq_keeps_to_its_rate_until_it_is_lifted)
{
	struct mink_rig_queue sq = mink_rig_nic(A).sq;
	struct mink_drv_span frame = mink_rig_blank(A, 1000);
	uint8_t *in;

	expect_status(try_rate(sq, INDEX), BAD_RESOURCE);
	in = mink_drv_prepare(&A->drv, MINK_OP_SET_PP_RATE_LIMIT, MINK_SET_RATE_IN_BYTES);
	mink_set(in, MINK_SET_RATE_IN_RATE_LIMIT_INDEX, INDEX);
	mink_set(in, MINK_SET_RATE_IN_RATE, 800);
	mink_drv_run(&A->drv);
	expect_status(try_rate(sq, INDEX), OK);

	for (int i = 0; i < 30; i++)
		mink_rig_transmit(sq, frame, 0, 0, 0);
	mink_rig_wait(45 * MSEC);
	mink_rig_migrate(A);
	mink_rig_wait(50 * MSEC);
	expect_eq(A->sent_count, 10);

	expect_status(try_rate(sq, 0), OK);
	settle();
	expect_eq(A->sent_count, 30);
}
