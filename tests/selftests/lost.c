// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An application that loses its device. Once it has printed "busy", the caller takes the device
 * away. The program ends only if it is told of the loss and no verb blocks.
 */
#include <pthread.h>

#include "lib/selftest.h"

#define DEPTH 16

struct writer {
	struct mink_pair *pair;
	_Atomic unsigned int completed;
	_Atomic bool stop;
};

static void *write_on(void *argument)
{
	struct writer *w = argument;
	struct mink_end *end = &w->pair->req;
	struct mink_wr wr = mink_wr(end, IBV_WR_RDMA_WRITE, 0, 0, 32 * KIB);
	unsigned int posted = 0;
	struct ibv_wc wc;

	while (!w->stop) {
		if (posted - w->completed < DEPTH && !mink_try_post(end, &wr))
			posted++;
		else if (ibv_poll_cq(end->send_cq, 1, &wc) == 1)
			w->completed++;
		usleep(100);
	}
	return NULL;
}

static bool wakes(int fd)
{
	return mink_readable(fd, 4 * MINK_PATIENCE_SECONDS);
}

TEST(under_traffic)
{
	struct ibv_async_event event = {};
	struct writer w = {};
	struct ibv_cq *idle;
	pthread_t thread;
	struct ibv_wc wc;
	bool is_mink = mink_stack() == MINK_STACK_MINK;

	/* Without this, destroy verbs return EIO for objects that the kernel has destroyed. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 1);
	idle = mink_create_cq(1);
	MUST(ibv_req_notify_cq(idle, 0));
	w.pair = mink_pair_open(MINK_CONF());
	MUST(pthread_create(&thread, NULL, write_on, &w));
	WAIT_UNTIL(w.completed > 4 * DEPTH);
	TH_LOG("busy");

	while (event.event_type != IBV_EVENT_DEVICE_FATAL) {
		ASSERT_TRUE(wakes(mink_context()->async_fd));
		ASSERT_EQ(0, ibv_get_async_event(mink_context(), &event));
		ibv_ack_async_event(&event);
	}
	ASSERT_TRUE(wakes(idle->channel->fd));
	w.stop = true;
	MUST(pthread_join(thread, NULL));
	if (is_mink)
		EXPECT_EQ(-EIO, ibv_poll_cq(idle, 1, &wc));

	mink_pair_close(&w.pair);
	EXPECT_EQ(0, ibv_destroy_cq(idle));
	EXPECT_EQ(0, ibv_dealloc_pd(mink_pd()));
	EXPECT_EQ(0, ibv_close_device(mink_context()));
}

TEST_HARNESS_MAIN
