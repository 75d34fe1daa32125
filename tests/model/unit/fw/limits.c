// SPDX-License-Identifier: GPL-2.0-or-later
/* The numbers of objects that the device advertises and holds, which are a ConnectX-5's. */
#include <stdlib.h>

#include "lib/objects.h"

#define OBJECTS_PER_PAGE 32

static const struct kind {
	uint16_t create, destroy;
	unsigned int capability;
	uint8_t log_max;
} kinds[] = {
	{ MINK_OP_CREATE_QP, MINK_OP_DESTROY_QP, CAP(CAP_LOG_MAX_QP), 18 },
	{ MINK_OP_CREATE_CQ, MINK_OP_DESTROY_CQ, CAP(CAP_LOG_MAX_CQ), 24 },
	{ MINK_OP_ALLOC_PD, MINK_OP_DEALLOC_PD, CAP(CAP_LOG_MAX_PD), 24 },
	{ MINK_OP_CREATE_MKEY, MINK_OP_DESTROY_MKEY, CAP(CAP_LOG_MAX_MKEY), 24 },
	{ MINK_OP_CREATE_RMP, MINK_OP_DESTROY_RMP, CAP(CAP_LOG_MAX_SRQ), 23 },
	{ MINK_OP_ALLOC_XRCD, MINK_OP_DEALLOC_XRCD, CAP(CAP_LOG_MAX_XRCD), 24 },
};

UNIT_TEST(advertised)
{
	expect_status(mink_drv_on(&A->drv, MINK_OP_QUERY_HCA_CAP, 0), OK);
	for_each_row(kind, kinds)
		expect_eq(mink_get(A->drv.out, kind->capability), kind->log_max);
	expect_eq(mink_get(A->drv.out, CAP(CAP_LOG_MAX_MCG)), 21);
	expect_eq(mink_get(A->drv.out, CAP(CAP_MAX_QP_MCG)), 240);
}

/* The same pages serve again and again, since the rig's memory is small. */
static void give_pages_for(uint32_t objects)
{
	mink_drv_prepare_pages(&A->drv, 512);
	for (uint32_t room = 0; room <= objects; room += 512 * OBJECTS_PER_PAGE)
		mink_drv_run(&A->drv);
}

/* MINK_OBJECTS is how many of each kind to try for. Only a few numbers are reserved. */
UNIT_TEST(held)
{
	const char *wanted = getenv("MINK_OBJECTS");
	uint32_t most = wanted ? atol(wanted) : (1 << 18) + 1;

	for_each_row(kind, kinds) {
		uint32_t limit = 1 << kind->log_max, made = 0, last = 0;
		struct mink_rig_objects objects;

		mink_rig_restart();
		objects = mink_rig_objects();
		give_pages_for(most < limit ? most : limit);
		mink_rig_prepare_valid(&objects, kind->create);
		A->drv.out_len = MINK_OUT_BYTES;
		for (; made < most && !mink_drv_try(&A->drv); made++)
			last = mink_get(A->drv.out, MINK_OUT_OBJECT);
		if (made < most) {
			expect_status(mink_get(A->drv.out, MINK_OUT_STATUS), LIMIT_EXCEEDED);
			expect(made < limit && made > limit - 32);
		}
		expect_status(mink_drv_on(&A->drv, kind->destroy, last), OK);
		expect_status(mink_drv_on(&A->drv, kind->destroy, last), BAD_RESOURCE);
	}
}

/* A Q counter's numbers go round soonest, and PDs' spread over many blocks of their table. */
UNIT_TEST(numbers_stay_apart_as_objects_come_and_go)
{
	static const uint16_t opcodes[][2] = {
		{ MINK_OP_ALLOC_Q_COUNTER, MINK_OP_DEALLOC_Q_COUNTER },
		{ MINK_OP_ALLOC_PD, MINK_OP_DEALLOC_PD },
	};

	for_each_row(pair, opcodes) {
		uint32_t held[100] = {};

		for (int round = 0; round < 20000; round++) {
			uint32_t *slot = &held[mink_rig_random(ARRAY_SIZE(held))], number;

			if (*slot) {
				expect_status(mink_drv_on(&A->drv, (*pair)[1], *slot), OK);
				*slot = 0;
				continue;
			}
			number = mink_drv_allocate(&A->drv, (*pair)[0]);
			for (size_t i = 0; i < ARRAY_SIZE(held); i++)
				expect(held[i] != number);
			*slot = number;
		}
	}
}
