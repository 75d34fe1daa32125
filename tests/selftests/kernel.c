// SPDX-License-Identifier: GPL-2.0-or-later
/* The verbs that only kernel users have. module/ does the work, and logs why a run failed. */
#include "lib/selftest.h"

#define ASSERT_RESIZES(test, request)                                      \
	do {                                                               \
		int result = mink_run_in_kernel(test, request);            \
                                                                           \
		if (result == ENOTTY)                                      \
			SKIP(return, "this kernel has no ib_resize_cq()"); \
		ASSERT_EQ(0, result);                                      \
	} while (0)

TABLE(resize)
{
	uint32_t size;
	uint32_t new_size;
};

ROW(resize, grow, 15, 255);
ROW(resize, grow_across_pages, 127, 1023);
ROW(resize, shrink, 255, 15);
ROW(resize, shrink_across_pages, 511, 127);
ROW(resize, smallest, 1, 3);

TEST_F(resize, keeps_every_completion)
{
	uint32_t room = variant->size < variant->new_size ? variant->size : variant->new_size;
	const uint32_t pending[] = { 0, room / 2, room };
	/* At the start, across the wrap, and with the owner bit flipped. */
	const uint32_t consumed[] = { 0, variant->size, variant->size + 2 };

	for (size_t i = 0; i < ARRAY_SIZE(pending) * ARRAY_SIZE(consumed); i++) {
		struct mink_test_request request = {
			.resize.size = variant->size,
			.resize.new_size = variant->new_size,
			.resize.consumed = consumed[i / ARRAY_SIZE(pending)],
			.resize.pending = pending[i % ARRAY_SIZE(pending)],
			.resize.armed = i % 2,
		};

		ASSERT_RESIZES(MINK_TEST_RESIZE, request);
	}
}

TEST(resize_below_what_is_pending_changes_nothing)
{
	const struct mink_test_request request = {
		.resize = { .size = 63, .new_size = 15, .consumed = 55, .pending = 16 },
	};

	ASSERT_RESIZES(MINK_TEST_RESIZE, request);
}

TEST(resize_under_traffic)
{
	const struct mink_test_request request = {};

	ASSERT_RESIZES(MINK_TEST_RESIZE_BUSY, request);
}

TABLE(fast_registration)
{
	uint32_t page_size;
	uint64_t iova;
};

ROW(fast_registration, pages_of_4k, 4 * KIB, 0x18f800);
ROW(fast_registration, pages_of_8k, 8 * KIB, 0x7fffffffe00);
ROW(fast_registration, pages_of_64k, 64 * KIB, 0x18f800);

/* The first segment runs from the iova to the end of its page; the second has 4 KiB. */
TEST_F(fast_registration, maps_both_segments_until_invalidated)
{
	uint32_t first = variant->page_size - variant->iova % variant->page_size;
	const uint32_t offsets[] = { first + 0x10, 0, first - 8, first + 4 * KIB - 16 };

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		struct mink_test_request request = {
			.fast_reg.page_size = variant->page_size,
			.fast_reg.iova = variant->iova,
			.fast_reg.offset = offsets[i],
			.fast_reg.by_send = i % 2,
		};

		EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_FAST_REG, request));
	}
}

/* tests/guests/verbs.py also checks the fences of these requests. */
TEST(list_after_a_registration)
{
	EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_UMR_LIST, (struct mink_test_request){}));
}

TEST(completions_and_vendor_error)
{
	const struct mink_test_request request = {
		.poisoned = mink_stack() == MINK_STACK_MINK && mink_device_is_strict(),
	};

	EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_COMPLETIONS, request));
}

TEST(one_more_than_was_granted)
{
	EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_OVERSIZE, (struct mink_test_request){}));
}

TABLE(absent_cq)
{
	struct mink_test_create qp;
};

ROW(absent_cq, of_an_absent_rq, { .send_wr = 4, .no_recv_cq = true });
ROW(absent_cq, of_an_absent_sq, { .recv_wr = 4, .no_send_cq = true });
ROW(absent_cq, of_both_absent_queues, { .no_send_cq = true, .no_recv_cq = true });
ROW(absent_cq, of_an_rq, { .send_wr = 4, .recv_wr = 4, .no_recv_cq = true, .error = EINVAL });
ROW(absent_cq, of_an_sq, { .send_wr = 4, .recv_wr = 4, .no_send_cq = true, .error = EINVAL });
ROW(absent_cq, of_an_srq, { .send_wr = 4, .with_srq = true, .no_recv_cq = true, .error = EINVAL });

TEST_F(absent_cq, is_allowed_only_without_a_queue)
{
	const struct mink_test_request request = { .create = variant->qp };

	SKIP_UNLESS_MINK("checks a kernel QP's CQs");
	EXPECT_EQ(0, mink_run_in_kernel(MINK_TEST_CREATE, request));
}

TEST_HARNESS_MAIN
