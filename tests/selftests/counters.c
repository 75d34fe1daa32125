// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The port's counters in sysfs must match the traffic exactly, so nothing else may use the device.
 */
#include "lib/selftest.h"

static void succeed(enum ibv_wr_opcode opcode, uint32_t length)
{
	PAIR(p);

	for (int id = 0; id < 5; id++)
		mink_send(&p->req, opcode, id, 0, length);
	mink_expect_run(p->req.send_cq, 0, 5, IBV_WC_SUCCESS);
}

static void five_writes(void)
{
	succeed(IBV_WR_RDMA_WRITE, 10000);
}

static void five_reads(void)
{
	succeed(IBV_WR_RDMA_READ, 10000);
}

static void five_atomics(void)
{
	succeed(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
}

static void no_receive_three_times(void)
{
	PAIR(p, .rnr_retry = 2);

	mink_send(&p->req, IBV_WR_SEND, 0, 0, 8);
	mink_expect(p->req.send_cq, 0, IBV_WC_RNR_RETRY_EXC_ERR);
}

static void wrong_rkey(void)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);

	wr.rkey ^= 0x55;
	mink_perform(&p->req, &wr, IBV_WC_REM_ACCESS_ERR);
}

static void short_receive(void)
{
	PAIR(p);

	mink_recv(&p->resp, 0, 0, 4);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, 8);
	mink_expect(p->req.send_cq, 0, IBV_WC_REM_INV_REQ_ERR);
}

static void no_answer_three_times(void)
{
	PAIR(p, .timeout = 8, .retry_count = 2);

	MUST(mink_move_to(&p->resp, IBV_QPS_RESET));
	mink_send(&p->req, IBV_WR_RDMA_WRITE, 0, 0, 8);
	mink_expect(p->req.send_cq, 0, IBV_WC_RETRY_EXC_ERR);
}

static void flush_four_receives(void)
{
	PAIR(p);

	for (int id = 0; id < 4; id++)
		mink_recv(&p->resp, id, 0, 8);
	MUST(mink_move_to(&p->resp, IBV_QPS_ERR));
	mink_expect_run(p->resp.recv_cq, 0, 4, IBV_WC_WR_FLUSH_ERR);
}

static void flush_three_sends(void)
{
	PAIR(p);

	MUST(mink_move_to(&p->req, IBV_QPS_ERR));
	for (int id = 0; id < 3; id++)
		mink_send(&p->req, IBV_WR_SEND, id, 0, 8);
	mink_expect_run(p->req.send_cq, 0, 3, IBV_WC_WR_FLUSH_ERR);
}

TABLE(counter)
{
	const char *file;
	void (*cause)(void);
	uint64_t rise;
};

#define COUNTER(name, cause, rise) ROW(counter, name, "hw_counters/" #name, cause, rise)

COUNTER(rx_write_requests, five_writes, 5);
COUNTER(rx_read_requests, five_reads, 5);
COUNTER(rx_atomic_requests, five_atomics, 5);
COUNTER(out_of_buffer, no_receive_three_times, 3);
COUNTER(rnr_nak_retry_err, no_receive_three_times, 3);
COUNTER(req_remote_access_errors, wrong_rkey, 1);
COUNTER(resp_remote_access_errors, wrong_rkey, 1);
COUNTER(req_cqe_error, wrong_rkey, 1);
COUNTER(req_remote_invalid_request, short_receive, 1);
COUNTER(resp_local_length_error, short_receive, 1);
COUNTER(local_ack_timeout_err, no_answer_three_times, 3);
COUNTER(resp_cqe_flush_error, flush_four_receives, 4);
COUNTER(resp_cqe_error, flush_four_receives, 4);
COUNTER(req_cqe_flush_error, flush_three_sends, 3);
COUNTER(req_rnr_retries_exceeded, no_receive_three_times, 1);
COUNTER(req_transport_retries_exceeded, no_answer_three_times, 1);
COUNTER(out_of_sequence, five_writes, 0);
COUNTER(duplicate_request, five_reads, 0);

TEST_F(counter, counts)
{
	uint64_t before = mink_counter(variant->file);

	variant->cause();
	EXPECT_EQ(variant->rise, mink_counter(variant->file) - before);
}

TEST_HARNESS_MAIN
