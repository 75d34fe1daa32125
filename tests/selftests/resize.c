// SPDX-License-Identifier: GPL-2.0-or-later
/* Resizing a user's CQ, which receives from the group's first node on its last. */
#include <sys/resource.h>

#include "lib/selftest.h"

FIXTURE(resize)
{
	struct ibv_cq *cq;
	struct mink_pair *pair;
	uint64_t delivered, polled;
};

FIXTURE_VARIANT(resize)
{
	const char *cqe_size;
};

ROW(resize, cqe64, "64");
ROW(resize, cqe128, "128");

FIXTURE_SETUP(resize)
{
	setenv("MLX5_CQE_SIZE", variant->cqe_size, 1);
	setenv("MINK_CQE_SIZE", variant->cqe_size, 1);
	if (mink_group_self() == mink_group_size() - 1)
		self->cq = mink_create_cq(16);
	self->pair = mink_pair_open(MINK_CONF(.recv_cq = self->cq, .depth = 512, .sges = 1));
}

FIXTURE_TEARDOWN(resize)
{
	mink_expect_empty(self->cq);
	mink_pair_close(&self->pair);
}

/* The messages are short, so a device may deliver them inside the CQE. */
static uint32_t length_of(uint64_t id)
{
	return id % 64;
}

static size_t slot_of(uint64_t id)
{
	return id % 512 * 64;
}

static void post_receive(FIXTURE_DATA(resize) * self, uint64_t id)
{
	mink_recv(&self->pair->resp, id, slot_of(id), 64);
}

static void post_send(FIXTURE_DATA(resize) * self, uint64_t id)
{
	mink_send(&self->pair->req, IBV_WR_SEND, id, id % 1000, length_of(id));
}

static void deliver(FIXTURE_DATA(resize) * self, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		post_receive(self, self->delivered + i);
	mink_barrier();
	for (unsigned int i = 0; i < count; i++)
		post_send(self, self->delivered + i);
	mink_expect_run(self->pair->req.send_cq, self->delivered, count, IBV_WC_SUCCESS);
	mink_barrier();
	self->delivered += count;
}

static void consume(FIXTURE_DATA(resize) * self, unsigned int count)
{
	for (; count; count--) {
		uint64_t id = self->polled++;

		if (!self->cq)
			continue;
		if (mink_expect_ok(self->cq, id).byte_len != length_of(id))
			mink_fail("completion %ju has the wrong length", (uintmax_t)id);
		mink_compare("message", self->pair->resp.buffer + slot_of(id),
			     self->pair->req.expected + id % 1000, length_of(id));
	}
}

static void resize_to(FIXTURE_DATA(resize) * self, int entries)
{
	if (!self->cq)
		return;
	MUST(ibv_resize_cq(self->cq, entries));
	if (self->cq->cqe < entries || self->cq->cqe > 2 * entries)
		mink_fail("asked for %d entries and got %d", entries, self->cq->cqe);
}

TEST_F(resize, grow_across_the_wrap_then_shrink)
{
	/* A CQ of 16 has a ring of 32. */
	for (int i = 0; i < 2; i++) {
		deliver(self, 14);
		consume(self, 14);
	}
	deliver(self, 10);
	resize_to(self, 256);
	deliver(self, 100);
	consume(self, 110);
	resize_to(self, 32);
	deliver(self, 32);
	consume(self, 32);
}

/* Covers rings of up to several pages, from empty to as full as the smaller size allows. */
TEST_F(resize, between_any_sizes)
{
	static const int sizes[] = { 1, 3, 7, 15, 63, 127, 255 };
	uint64_t random = mink_seed();
	int size = 16;

	for (int round = 0; round < 60; round++) {
		int next = sizes[mink_random(&random) % ARRAY_SIZE(sizes)];
		int room = size < next ? size : next;
		int pending = round % 3 ? mink_random_between(&random, 0, room) : room;

		deliver(self, pending);
		resize_to(self, next);
		/* Fill the new ring before polling, to catch copied CQEs that are overwritten. */
		deliver(self, next - pending);
		consume(self, next);
		mink_expect_empty(self->cq);
		size = next;
	}
}

/*
 * libmlx5 releases the slot of a resize CQE only at the next poll, so each resize without a poll
 * leaves it one slot fewer.
 */
TEST_F(resize, twice_without_polling)
{
	unsigned int pending = mink_stack() == MINK_STACK_MLX5 ? 29 : 31;

	deliver(self, 10);
	resize_to(self, 200);
	deliver(self, pending - 10);
	resize_to(self, 31);
	resize_to(self, 100);
	deliver(self, 100 - pending);
	consume(self, 100);
}

TEST_F(resize, stays_armed)
{
	for (int round = 0; round < 6; round++) {
		if (self->cq) {
			ASSERT_EQ(0, ibv_req_notify_cq(self->cq, 0));
		}
		resize_to(self, round % 2 ? 7 : 100);
		deliver(self, 3);
		if (self->cq) {
			EXPECT_TRUE(mink_notified(self->cq, MINK_PATIENCE_SECONDS));
		}
		consume(self, 3);
	}
}

TEST_F(resize, too_small_or_too_large_changes_nothing)
{
	deliver(self, 16);
	if (self->cq) {
		int entries = self->cq->cqe;

		EXPECT_NE(0, ibv_resize_cq(self->cq, 15));
		EXPECT_NE(0, ibv_resize_cq(self->cq, 1));
		EXPECT_NE(0, ibv_resize_cq(self->cq, -1));
		EXPECT_NE(0, ibv_resize_cq(self->cq, 1 << 26));
		EXPECT_EQ(entries, self->cq->cqe);
	}
	consume(self, 1);
	resize_to(self, 15);
	consume(self, 15);
}

TEST_F(resize, failed_allocation_changes_nothing)
{
	struct rlimit old, none = { .rlim_cur = 0, .rlim_max = RLIM_INFINITY };

	deliver(self, 10);
	if (self->cq) {
		int err;

		ASSERT_EQ(0, getrlimit(RLIMIT_AS, &old));
		ASSERT_EQ(0, setrlimit(RLIMIT_AS, &none));
		err = ibv_resize_cq(self->cq, 100000);
		ASSERT_EQ(0, setrlimit(RLIMIT_AS, &old));
		EXPECT_NE(0, err);
	}
	deliver(self, 6);
	resize_to(self, 100);
	consume(self, 16);
}

/* No more completions can be pending than receives are posted, so every size here is enough. */
TEST_F(resize, under_traffic)
{
	const unsigned int window = 100, total = 4000;
	struct mink_end *req = &self->pair->req;
	uint64_t random = mink_seed();

	resize_to(self, window);
	for (unsigned int id = 0; id < window; id++)
		post_receive(self, id);
	mink_barrier();
	for (unsigned int step = 0; step < total + window; step++) {
		if (step >= window) {
			mink_expect_ok(req->send_cq, step - window);
			consume(self, 1);
		}
		if (step >= window && step < total)
			post_receive(self, step);
		if (step < total)
			post_send(self, step);
		if (step % 50 == 0)
			resize_to(self, window << mink_random_between(&random, 0, 4));
	}
}

GROUP_HARNESS_MAIN
