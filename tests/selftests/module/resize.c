// SPDX-License-Identifier: GPL-2.0-or-later
/* Resizing a kernel CQ: the loop's receive CQ. */
#include "loop.h"

#define BUSY_ROUNDS 40

static int post_message(struct mink_loop *loop)
{
	struct ib_recv_wr recv = { .wr_id = loop->sent };
	struct ib_send_wr send = {
		.wr_id = loop->sent++,
		.opcode = IB_WR_SEND,
		.send_flags = IB_SEND_SIGNALED,
	};

	return ib_post_recv(loop->resp, &recv, NULL) ?: ib_post_send(loop->req, &send, NULL);
}

static int expect_run(struct mink_loop *loop, struct ib_cq *cq, u64 first, u32 count)
{
	struct ib_wc wc;
	int err = 0;

	for (u32 i = 0; !err && i < count; i++)
		err = mink_loop_expect(loop, cq, first + i, IB_WC_SUCCESS, &wc);
	return err;
}

/* Delivers messages. A send completes after its receive, so waiting for the send is enough. */
static int deliver(struct mink_loop *loop, u32 count)
{
	int err = 0;

	while (!err && count--)
		err = post_message(loop) ?: expect_run(loop, loop->send_cq, loop->sent - 1, 1);
	return err;
}

static int consume_all(struct mink_loop *loop)
{
	int err = expect_run(loop, loop->recv_cq, loop->received, loop->sent - loop->received);
	struct ib_wc wc;

	loop->received = loop->sent;
	if (!err && ib_poll_cq(loop->recv_cq, 1, &wc))
		return mink_loop_fail(loop, "a completion too many");
	return err;
}

/* Resizes the receive CQ, which must succeed exactly if the unpolled completions fit. */
static int resize(struct mink_loop *loop, u32 size)
{
	bool fits = loop->sent - loop->received <= size;
	int old_size = loop->recv_cq->cqe;
	int err = ib_resize_cq(loop->recv_cq, size);

	if (fits ? err || loop->recv_cq->cqe != size : !err || loop->recv_cq->cqe != old_size)
		return mink_loop_fail(loop, "resizing from %d to %u returned %d and left %d",
				      old_size, size, err, loop->recv_cq->cqe);
	return 0;
}

int mink_test_resize(struct mink_loop *loop, const struct mink_test_request *request)
{
	const struct mink_test_resize *test = &request->resize;
	int err = mink_loop_open(loop, request->gid_index, test->size);

	for (u32 i = 0; !err && i < test->consumed; i++)
		err = deliver(loop, 1) ?: consume_all(loop);
	err = err ?: deliver(loop, test->pending);
	if (!err && test->armed)
		err = ib_req_notify_cq(loop->recv_cq, IB_CQ_NEXT_COMP);
	err = err ?: resize(loop, test->new_size);

	/*
	 * Fill the new ring before polling the copied CQEs, to catch any that new ones overwrite.
	 * Then go round the ring once more.
	 */
	err = err ?: deliver(loop, loop->recv_cq->cqe - test->pending);
	err = err ?: consume_all(loop);
	err = err ?: deliver(loop, loop->recv_cq->cqe);
	err = err ?: consume_all(loop);
	if (!err && test->armed &&
	    !wait_for_completion_timeout(&loop->recv_event, MINK_LOOP_PATIENCE))
		return mink_loop_fail(loop, "the armed CQ raised no event");
	return err;
}

/* Posts the sends before their receives, so that RNR retries deliver them during the resize. */
static int resize_amid_retries(struct mink_loop *loop, u32 size)
{
	const u32 count = MINK_LOOP_DEPTH - 1;
	struct ib_send_wr send = { .opcode = IB_WR_SEND, .send_flags = IB_SEND_SIGNALED };
	struct ib_recv_wr recv = {};
	u64 first = loop->sent;
	int err = 0;

	loop->sent += count;
	for (send.wr_id = first; !err && send.wr_id < loop->sent; send.wr_id++)
		err = ib_post_send(loop->req, &send, NULL);
	for (recv.wr_id = first; !err && recv.wr_id < loop->sent; recv.wr_id++)
		err = ib_post_recv(loop->resp, &recv, NULL);
	err = err ?: resize(loop, size);
	err = err ?: consume_all(loop);
	return err ?: expect_run(loop, loop->send_cq, first, count);
}

int mink_test_resize_busy(struct mink_loop *loop, const struct mink_test_request *request)
{
	int err = mink_loop_open(loop, request->gid_index, MINK_LOOP_DEPTH);

	for (int round = 0; !err && round < BUSY_ROUNDS; round++)
		err = resize_amid_retries(loop, (MINK_LOOP_DEPTH << round * 3 % 4) - 1);
	return err;
}
