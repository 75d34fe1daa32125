// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests that must fail: with the right status, and without touching memory. */
#include "lib/selftest.h"

#define LENGTH 5000

enum mistake {
	UNKNOWN_KEY,
	STALE_KEY,
	KEY_OF_ANOTHER_PD,
	BEFORE_THE_START,
	PAST_THE_END,
	ADDRESS_WRAPS,
	NO_ACCESS,
};

/* Changes `key` or `address` so that an access of `length` bytes to the end's buffer fails. */
static void spoil(const struct mink_end *end, enum mistake mistake, uint32_t length,
		  uint64_t *address, uint32_t *key)
{
	size_t size = end->conf.buffer_size;
	struct ibv_pd *pd = mink_pd();
	struct ibv_mr *mr;

	switch (mistake) {
	case UNKNOWN_KEY:
		*key ^= 0x55;
		return;
	case BEFORE_THE_START:
		*address = end->address.buffer - sizeof(uint64_t);
		return;
	case PAST_THE_END:
		*address = end->address.buffer + size - length + sizeof(uint64_t);
		return;
	case ADDRESS_WRAPS:
		*address = -sizeof(uint64_t);
		return;
	case KEY_OF_ANOTHER_PD:
		pd = MUST_GET(ibv_alloc_pd(mink_context()));
		break;
	default:
		break;
	}
	if (!end->buffer)
		return;
	mr = MUST_GET(
		ibv_reg_mr(pd, end->buffer, size, mistake == NO_ACCESS ? 0 : MINK_FULL_ACCESS));
	*key = mr->lkey;
	if (mistake == STALE_KEY)
		MUST(ibv_dereg_mr(mr));
}

static uint32_t length_for(enum ibv_wr_opcode opcode)
{
	bool atomic = opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;

	return atomic ? sizeof(uint64_t) : LENGTH;
}

/* The request fails, the one behind it is flushed, and so is one posted afterwards. */
static void expect_failure(struct mink_pair *p, const struct mink_wr *wr, enum ibv_wc_status status)
{
	mink_barrier();
	mink_post(&p->req, wr);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, wr->id + 1, 0, 0);
	mink_expect(p->req.send_cq, wr->id, status);
	mink_expect(p->req.send_cq, wr->id + 1, IBV_WC_WR_FLUSH_ERR);
	mink_expect_state(&p->req, IBV_QPS_ERR);
	mink_send(&p->req, IBV_WR_RDMA_WRITE, wr->id + 2, 0, 8);
	mink_expect(p->req.send_cq, wr->id + 2, IBV_WC_WR_FLUSH_ERR);
	mink_barrier();
}

static void expect_responder_event(struct mink_pair *p, enum ibv_event_type type)
{
	if (p->resp.qp)
		mink_expect_event(type, p->resp.qp);
	mink_expect_state(&p->resp, IBV_QPS_ERR);
}

TABLE(key)
{
	enum mistake mistake;
};

ROW(key, unknown, UNKNOWN_KEY);
ROW(key, stale, STALE_KEY);
ROW(key, of_another_pd, KEY_OF_ANOTHER_PD);
ROW(key, before_the_start, BEFORE_THE_START);
ROW(key, past_the_end, PAST_THE_END);
ROW(key, address_wraps, ADDRESS_WRAPS);
ROW(key, no_access, NO_ACCESS);

static const enum ibv_wr_opcode keyed_opcodes[] = {
	IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_READ,
	IBV_WR_ATOMIC_FETCH_AND_ADD,
	IBV_WR_ATOMIC_CMP_AND_SWP,
};

TEST_F(key, remote)
{
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(keyed_opcodes); i++) {
		uint32_t length = length_for(keyed_opcodes[i]);
		struct mink_wr wr = mink_wr(&p->req, keyed_opcodes[i], 10 * i, 0, length);

		wr.operand = mink_expected_word(&p->resp, 0);
		spoil(&p->resp, variant->mistake, length, &wr.remote_addr, &wr.rkey);
		mink_group_share(mink_group_size() - 1, &wr.rkey, sizeof(wr.rkey));
		expect_failure(p, &wr, IBV_WC_REM_ACCESS_ERR);
		expect_responder_event(p, IBV_EVENT_QP_ACCESS_ERR);
		mink_check_memory(p);
		mink_pair_connect(p);
	}
	mink_exercise(p);
}

/*
 * A WRITE with immediate that fits one packet is meant to consume a receive. That receive reports
 * the error to the responder, so there is no asynchronous event.
 */
TEST_F(key, remote_with_immediate)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 0, 200);

	spoil(&p->resp, variant->mistake, 200, &wr.remote_addr, &wr.rkey);
	mink_group_share(mink_group_size() - 1, &wr.rkey, sizeof(wr.rkey));
	mink_recv(&p->resp, 1, 0, 0);
	mink_recv(&p->resp, 2, 0, 0);
	expect_failure(p, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_expect(p->resp.recv_cq, 1, IBV_WC_LOC_ACCESS_ERR);
	mink_expect(p->resp.recv_cq, 2, IBV_WC_WR_FLUSH_ERR);
	mink_expect_state(&p->resp, IBV_QPS_ERR);
	mink_check_memory(p);

	/* Events arrive in order, so a stray one would come before that of this second error. */
	mink_pair_connect(p);
	wr = mink_wr(&p->req, IBV_WR_ATOMIC_FETCH_AND_ADD, 10, 0, 8);
	wr.remote_addr++;
	expect_failure(p, &wr, IBV_WC_REM_INV_REQ_ERR);
	expect_responder_event(p, IBV_EVENT_QP_REQ_ERR);
}

TEST_F(key, local)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
		IBV_WR_RDMA_WRITE,
		IBV_WR_SEND,
	};
	/* Reading local memory needs no access flag. */
	size_t count = variant->mistake == NO_ACCESS ? 2 : ARRAY_SIZE(opcodes);
	PAIR(p);

	for (size_t i = 0; i < count; i++) {
		/* Use one packet, or the packets before the bad address would be delivered. */
		uint32_t length = length_for(opcodes[i]) % 4096;
		struct mink_wr wr = mink_wr(&p->req, opcodes[i], 10 * i, 0, length);

		spoil(&p->req, variant->mistake, length, &wr.sge[0].addr, &wr.sge[0].lkey);
		mink_recv(&p->resp, 0, 0, LENGTH);
		expect_failure(p, &wr, IBV_WC_LOC_PROT_ERR);
		mink_expect_empty(p->resp.recv_cq);
		mink_expect_state(&p->resp, IBV_QPS_RTS);
		mink_check_memory(p);
		mink_pair_connect(p);
	}
	mink_exercise(p);
}

TEST_F(key, receive)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, 512);
	struct ibv_sge sge = mink_sge(&p->resp, 0, 512);

	spoil(&p->resp, variant->mistake, sge.length, &sge.addr, &sge.lkey);
	MUST(mink_try_recv(&p->resp, 1, &sge, 1));
	mink_recv(&p->resp, 2, 0, 512);
	expect_failure(p, &wr, IBV_WC_REM_OP_ERR);
	mink_expect(p->resp.recv_cq, 1, IBV_WC_LOC_PROT_ERR);
	mink_expect(p->resp.recv_cq, 2, IBV_WC_WR_FLUSH_ERR);
	mink_check_memory(p);
}

TABLE(access_flag)
{
	enum ibv_wr_opcode opcode;
	unsigned int access;
};

ROW(access_flag, to_write, IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE);
ROW(access_flag, to_read, IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ);
ROW(access_flag, to_add, IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC);
ROW(access_flag, to_swap, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_ACCESS_REMOTE_ATOMIC);

TEST_F(access_flag, missing_from_the_mr)
{
	PAIR(p, .mr_access = MINK_FULL_ACCESS & ~variant->access);
	struct mink_wr wr = mink_wr(&p->req, variant->opcode, 0, 0, 8);

	wr.operand = mink_expected_word(&p->resp, 0);
	expect_failure(p, &wr, IBV_WC_REM_ACCESS_ERR);
	mink_check_memory(p);
}

TEST_F(access_flag, missing_from_the_qp)
{
	PAIR(p, .qp_access = MINK_REMOTE_ACCESS & ~variant->access);
	struct mink_wr wr = mink_wr(&p->req, variant->opcode, 0, 0, 8);

	wr.operand = mink_expected_word(&p->resp, 0);
	expect_failure(p, &wr, IBV_WC_REM_INV_REQ_ERR);
	mink_check_memory(p);
}

TEST(misaligned_atomic)
{
	PAIR(p);

	for (int offset = 1; offset < 8; offset++) {
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 0, 8);

		wr.remote_addr += offset;
		wr.operand = 1;
		expect_failure(p, &wr, IBV_WC_REM_INV_REQ_ERR);
		expect_responder_event(p, IBV_EVENT_QP_REQ_ERR);
		mink_check_memory(p);
		mink_pair_connect(p);
	}
}

TEST(receive_too_short)
{
	static const uint32_t rooms[] = { 0, 1, 1023, 4096, 8191 };
	PAIR(p);

	for (size_t i = 0; i < ARRAY_SIZE(rooms); i++) {
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, rooms[i] + 1);

		mink_recv(&p->resp, i, 0, rooms[i]);
		expect_failure(p, &wr, IBV_WC_REM_INV_REQ_ERR);
		mink_expect(p->resp.recv_cq, i, IBV_WC_LOC_LEN_ERR);
		mink_note_unspecified(&p->resp, 0, rooms[i]);
		mink_check_memory(p);
		mink_pair_connect(p);
	}
}

TEST(rnr_retries_run_out)
{
	for (int retries = 0; retries < MINK_RNR_FOREVER; retries += 3) {
		PAIR(p, .rnr_retry = retries);
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_SEND, 0, 0, LENGTH);

		expect_failure(p, &wr, IBV_WC_RNR_RETRY_EXC_ERR);
		mink_expect_state(&p->resp, IBV_QPS_RTS);
		mink_check_memory(p);
	}
}

TABLE(responder)
{
	enum ibv_qp_state state;
};

ROW(responder, in_reset, IBV_QPS_RESET);
ROW(responder, in_init, IBV_QPS_INIT);
ROW(responder, in_error, IBV_QPS_ERR);

TEST_F(responder, does_not_respond)
{
	PAIR(p, .timeout = 10, .retry_count = 2);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_WRITE, 0, 0, LENGTH);

	if (p->resp.qp)
		mink_bring_to(&p->resp, variant->state);
	expect_failure(p, &wr, IBV_WC_RETRY_EXC_ERR);
	mink_check_memory(p);
}

/* People search for these numbers, so they must be the ones that cards report. */
static void expect_vendor_error(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status,
				uint32_t vendor_err)
{
	struct ibv_wc wc = mink_expect(cq, id, status);

	if (cq && wc.vendor_err != vendor_err)
		mink_fail("\"%s\" came with vendor_err %#x; expected %#x",
			  ibv_wc_status_str(status), wc.vendor_err, vendor_err);
}

TEST(vendor_errors_after_the_peer_is_destroyed)
{
	PAIR(p, .timeout = 10, .retry_count = 2);

	if (p->resp.qp)
		MUST(ibv_destroy_qp(p->resp.qp));
	p->resp.qp = NULL;
	mink_barrier();
	for (int id = 0; id < 3; id++)
		mink_send(&p->req, IBV_WR_RDMA_WRITE, id, 0, 8);
	expect_vendor_error(p->req.send_cq, 0, IBV_WC_RETRY_EXC_ERR, 0x81);
	expect_vendor_error(p->req.send_cq, 1, IBV_WC_WR_FLUSH_ERR, 0xf9);
	expect_vendor_error(p->req.send_cq, 2, IBV_WC_WR_FLUSH_ERR, 0xf9);
	mink_check_memory(p);
}

TEST(vendor_error_of_a_read_from_another_pd)
{
	PAIR(p);
	struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_READ, 0, 0, LENGTH);

	spoil(&p->resp, KEY_OF_ANOTHER_PD, LENGTH, &wr.remote_addr, &wr.rkey);
	mink_group_share(mink_group_size() - 1, &wr.rkey, sizeof(wr.rkey));
	mink_post(&p->req, &wr);
	expect_vendor_error(p->req.send_cq, 0, IBV_WC_REM_ACCESS_ERR, 0x88);
	mink_check_memory(p);
}

GROUP_HARNESS_MAIN
