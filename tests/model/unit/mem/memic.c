// SPDX-License-Identifier: GPL-2.0-or-later
/* Device memory: allocating it, and keys over it. */
#include <stdlib.h>

#include "lib/objects.h"

#define MOST (128 << 10)

static int allocate(uint32_t page, uint32_t size)
{
	mink_rig_prepare_memic(&B->drv, page, size);
	return mink_drv_try(&B->drv);
}

static int deallocate(uint32_t page, uint32_t size)
{
	uint8_t *in = mink_drv_prepare(&B->drv, MINK_OP_DEALLOC_MEMIC, MINK_DEALLOC_MEMIC_IN_BYTES);

	mink_set(in, MINK_DEALLOC_MEMIC_IN_START, MEMIC_START + page * MINK_PAGE);
	mink_set(in, MINK_DEALLOC_MEMIC_IN_SIZE, size);
	return mink_drv_try(&B->drv);
}

UNIT_TEST(allocations_share_the_memory_and_no_page)
{
	expect_status(allocate(1, MINK_PAGE + 64), OK);
	expect_eq(mink_get(B->drv.out, MINK_ALLOC_MEMIC_OUT_START), MEMIC_START + MINK_PAGE);
	expect_status(allocate(2, 64), NO_RESOURCES);
	expect_status(allocate(0, MINK_PAGE + 64), NO_RESOURCES);
	expect_status(allocate(3, MOST - MINK_PAGE), LIMIT_EXCEEDED);
	expect_status(allocate(3, 100), BAD_PARAM);
	expect_status(allocate(MINK_MEMIC_WINDOW / MINK_PAGE - 1, MINK_PAGE + 64), BAD_PARAM);
	expect_status(deallocate(1, 64), BAD_RESOURCE);

	memset(B->memic, 0xff, sizeof(B->memic));
	expect_status(deallocate(1, MINK_PAGE + 64), OK);
	expect_status(allocate(0, MOST - 64), OK);
	expect(!B->memic[0] && !memcmp(B->memic, B->memic + 1, MOST - 1));
}

UNIT_TEST(key_counts_from_zero_and_keeps_its_memory)
{
	struct mink_drv_span from = mink_rig_filled(A, 2000), back = mink_rig_blank(A, 2000);
	struct mink_drv_span span = { 0, 3000 };
	struct mink_rig_pair pair = RC();
	size_t len;
	void *state;

	expect_status(allocate(1, MINK_PAGE), OK);
	mink_rig_prepare_memic_key(&B->drv, MINK_PAGE + 64, MINK_PAGE);
	expect_status(mink_drv_try(&B->drv), BAD_RESOURCE);
	mink_rig_prepare_memic_key(&B->drv, MINK_PAGE + 64, span.len);
	span.key = mink_drv_create_key(&B->drv);

	mink_drv_post(pair.a, WR(RDMA_WRITE, .local = { from }, .remote = part(span, 1000, 2000)));
	expect_sent(pair.a);
	expect_bytes(B->memic + MINK_PAGE + 64 + 1000, bytes(A, from), from.len + 1);

	/* The memory of the new host starts out empty. */
	state = mink_save(B->card, &len);
	memset(B->memic, 0, sizeof(B->memic));
	expect(!mink_rig_load(B, state, len));
	free(state);
	mink_drv_post(pair.a, WR(RDMA_READ, .local = { back }, .remote = part(span, 1000, 2000)));
	expect_sent(pair.a);
	expect_bytes(bytes(A, back), bytes(A, from), from.len);

	mink_drv_post(pair.a, WR(RDMA_READ, .local = { back }, .remote = part(span, 1001, 2000)));
	expect_send_error(pair.a, REMOTE_ACCESS);
	expect_status(deallocate(1, MINK_PAGE), BAD_RESOURCE_STATE);
	expect_status(mink_drv_on(&B->drv, MINK_OP_DESTROY_MKEY, span.key >> 8), OK);
	expect_status(deallocate(1, MINK_PAGE), OK);
}
