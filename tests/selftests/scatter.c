// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Small payloads reach their buffers only when their completions are polled: always with libmlx5,
 * and with libmink if the device is strict.
 */
#include "lib/selftest.h"

#define DEPTH 4
#define PIECES 5
#define GAP 3

TABLE(entries)
{
	const char *size;
	uint32_t room; /* the largest payload that fits */
};

ROW(entries, of_64_bytes, "64", 32);
ROW(entries, of_128_bytes, "128", 64);

/* Returns the largest payload that must wait in its CQE. */
static uint32_t set_up(const FIXTURE_VARIANT(entries) * variant)
{
	setenv("MINK_CQE_SIZE", variant->size, 1);
	setenv("MLX5_CQE_SIZE", variant->size, 1);
	return mink_stack() == MINK_STACK_MLX5 || mink_device_is_strict() ? variant->room : 0;
}

/* Spreads `length` bytes over the start of the buffer, in pieces with gaps between them. */
static int split(const struct mink_end *end, struct ibv_sge *sges, uint32_t length, int pieces)
{
	for (int i = 0; i < pieces; i++) {
		uint32_t start = length * i / pieces;

		sges[i] = mink_sge(end, start + i * GAP, length * (i + 1) / pieces - start);
	}
	return pieces;
}

static void note_pieces(struct mink_end *end, const struct ibv_sge *sges, int pieces, size_t from)
{
	for (int i = 0; i < pieces; from += sges[i++].length)
		mink_note_copy(end, sges[i].addr - end->address.buffer, from, sges[i].length);
}

/* Waits for a completion without polling it, and checks the buffer before and after polling. */
static struct ibv_wc expect_pieces(struct mink_end *end, struct ibv_cq *cq, uint64_t id,
				   const struct ibv_sge *sges, int pieces, bool waits)
{
	struct ibv_wc wc;

	if (!mink_notified(cq, MINK_PATIENCE_SECONDS))
		mink_fail("no completion event came");
	if (waits)
		mink_check_buffer(end, KIB);
	note_pieces(end, sges, pieces, id);
	if (!waits)
		mink_check_buffer(end, KIB);
	wc = mink_expect_ok(cq, id);
	mink_check_buffer(end, KIB);
	return wc;
}

static void receive_each_length(enum ibv_qp_type type, struct ibv_srq *srq, uint32_t limit)
{
	static const uint32_t lengths[] = { 1, 28, 32, 33, 64, 65 };
	PAIR(p, .type = type, .depth = DEPTH, .buffer_size = KIB, .srq = srq,
	     .recv_cq = mink_create_cq(DEPTH));

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		uint64_t id = 100 * i;
		struct ibv_sge sges[PIECES];
		int pieces = split(&p->resp, sges, lengths[i], 1 + i % 4);

		MUST(mink_try_recv(&p->resp, id, sges, pieces));
		MUST(ibv_req_notify_cq(p->resp.recv_cq, 0));
		mink_send(&p->req, IBV_WR_SEND, id, id, lengths[i]);
		if (expect_pieces(&p->resp, p->resp.recv_cq, id, sges, pieces, lengths[i] <= limit)
			    .byte_len != lengths[i])
			mink_fail("the length of %u bytes is wrong", lengths[i]);
		mink_expect_ok(p->req.send_cq, id);
	}
}

TEST_F(entries, receives)
{
	uint32_t limit = set_up(variant);

	receive_each_length(IBV_QPT_RC, NULL, limit);
	receive_each_length(IBV_QPT_UC, NULL, limit);
	receive_each_length(IBV_QPT_RC, mink_create_srq(DEPTH), limit);
}

/* The device puts no result in an entry of 128 bytes. */
static uint32_t set_up_results(const FIXTURE_VARIANT(entries) * variant)
{
	uint32_t limit = set_up(variant);

	return limit > 32 ? 0 : limit;
}

/* WQEs of one block and of two take turns, so that some scatter lists wrap around the ring. */
static void read_each_length(bool signal_all, uint32_t limit)
{
	static const uint32_t lengths[] = { 8, 32, 33, 64, 65 };
	PAIR(p, .depth = DEPTH, .sges = PIECES, .inline_size = 0, .buffer_size = KIB,
	     .signal_all = signal_all, .send_cq = mink_create_cq(DEPTH));

	for (uint64_t id = 0; id < (signal_all ? 40 : 2); id++) {
		uint32_t length = lengths[id % ARRAY_SIZE(lengths)];
		struct mink_wr wr = mink_wr(&p->req, IBV_WR_RDMA_READ, id, id, length);

		wr.num_sge = split(&p->req, wr.sge, length, id % 2 ? PIECES : 1);
		MUST(ibv_req_notify_cq(p->req.send_cq, 0));
		mink_post(&p->req, &wr);
		expect_pieces(&p->req, p->req.send_cq, id, wr.sge, wr.num_sge, length <= limit);
	}
}

TEST_F(entries, reads)
{
	read_each_length(true, set_up_results(variant));
	read_each_length(false, 0);
}

TEST_F(entries, atomics)
{
	uint32_t limit = set_up_results(variant);
	PAIR(p, .buffer_size = KIB, .signal_all = true, .send_cq = mink_create_cq(DEPTH));

	for (uint64_t id = 8; id <= 16; id += 8) {
		enum ibv_wr_opcode opcode = id == 8 ? IBV_WR_ATOMIC_FETCH_AND_ADD :
						      IBV_WR_ATOMIC_CMP_AND_SWP;
		struct mink_wr wr = mink_wr(&p->req, opcode, id, id, 8);

		MUST(ibv_req_notify_cq(p->req.send_cq, 0));
		mink_post(&p->req, &wr);
		expect_pieces(&p->req, p->req.send_cq, id, wr.sge, 1, limit);
	}
}

TEST_F(entries, moved_by_a_resize)
{
	uint32_t limit = set_up(variant);
	PAIR(p, .buffer_size = KIB, .recv_cq = mink_create_cq(DEPTH));

	for (uint64_t id = 0; id < DEPTH; id++) {
		mink_recv(&p->resp, id, 100 * id, 100);
		mink_send(&p->req, IBV_WR_SEND, id, 100 * id, variant->room - 8 * id);
		mink_expect_ok(p->req.send_cq, id);
	}
	ASSERT_EQ(0, ibv_resize_cq(p->resp.recv_cq, 100));
	if (limit)
		mink_check_memory(p);
	mink_expect_run(p->resp.recv_cq, 0, DEPTH, IBV_WC_SUCCESS);
	for (uint64_t id = 0; id < DEPTH; id++)
		mink_note_copy(&p->resp, 100 * id, 100 * id, variant->room - 8 * id);
	mink_check_memory(p);
}

TEST_F(entries, polled_with_readers)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = DEPTH };
	struct ibv_poll_cq_attr poll = {};
	struct ibv_cq_ex *cq;

	set_up(variant);
	cq = MUST_GET(ibv_create_cq_ex(mink_context(), &attr));
	PAIR(p, .buffer_size = KIB, .recv_cq = ibv_cq_ex_to_cq(cq));

	mink_recv(&p->resp, 0, 0, 100);
	mink_send(&p->req, IBV_WR_SEND, 0, 0, variant->room);
	WAIT_UNTIL(!ibv_start_poll(cq, &poll));
	EXPECT_EQ(IBV_WC_SUCCESS, cq->status);
	mink_note_copy(&p->resp, 0, 0, variant->room);
	mink_check_memory(p);
	ibv_end_poll(cq);
}

TEST_HARNESS_MAIN
