// SPDX-License-Identifier: GPL-2.0-or-later
#include "transfer.h"
#include "check.h"
#include "group.h"
#include "memory.h"

#define ADDEND 0x0102030405060708

static bool is_atomic(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

/* The request's id is its offset, so that a test may change its addresses and keys. */
struct mink_wr mink_request(const struct mink_pair *pair, enum ibv_wr_opcode opcode, size_t offset,
			    uint32_t length)
{
	struct mink_wr wr =
		mink_wr(&pair->req, opcode, offset, offset, is_atomic(opcode) ? 8 : length);

	wr.operand = ADDEND;
	if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
		wr.operand = mink_expected_word(&pair->resp, offset);
		wr.swap = wr.operand + ADDEND;
	}
	return wr;
}

static uint32_t header_size(const struct mink_pair *pair)
{
	return pair->req.conf.type == IBV_QPT_UD ? MINK_GRH_SIZE : 0;
}

void mink_begin(struct mink_pair *pair, const struct mink_wr *wr)
{
	uint32_t header = header_size(pair);

	if (wr->opcode == IBV_WR_SEND)
		mink_recv(&pair->resp, wr->id, wr->id - header, header + wr->sge[0].length);
	if (wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		mink_recv(&pair->resp, wr->id, 0, 0);
	mink_barrier();
	mink_post(&pair->req, wr);
}

void mink_finish(struct mink_pair *pair, const struct mink_wr *wr)
{
	uint32_t header = header_size(pair), length = wr->sge[0].length;
	size_t offset = wr->id;

	mink_expect_ok(pair->req.send_cq, wr->id);
	if (pair->resp.qp &&
	    (wr->opcode == IBV_WR_SEND || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)) {
		struct ibv_wc wc = mink_expect_ok(pair->resp.recv_cq, wr->id);

		if (wc.byte_len != header + length)
			mink_fail("%u bytes arrived instead of %u", wc.byte_len, header + length);
		mink_note_unspecified(&pair->resp, offset - header, header);
	}
	mink_barrier();

	if (wr->opcode == IBV_WR_RDMA_READ || is_atomic(wr->opcode))
		mink_note_copy(&pair->req, offset, offset, length);
	else
		mink_note_copy(&pair->resp, offset, offset, length);
	if (is_atomic(wr->opcode))
		mink_note_word(&pair->resp, offset,
			       mink_expected_word(&pair->resp, offset) + ADDEND);
}

void mink_transfer(struct mink_pair *pair, enum ibv_wr_opcode opcode, size_t offset,
		   uint32_t length)
{
	struct mink_wr wr = mink_request(pair, opcode, offset, length);

	mink_begin(pair, &wr);
	mink_finish(pair, &wr);
	mink_check_memory(pair);
}

void mink_refuse(struct mink_pair *pair, const struct mink_wr *wr, enum ibv_wc_status status)
{
	mink_begin(pair, wr);
	mink_expect(pair->req.send_cq, wr->id, status);
	if (status == IBV_WC_REM_OP_ERR)
		mink_expect(pair->resp.recv_cq, wr->id, IBV_WC_LOC_PROT_ERR);
	mink_barrier();
	mink_pair_connect(pair);
}

void mink_expect_bounds(struct mink_pair *pair)
{
	const int64_t size = pair->req.conf.buffer_size, starts[] = { -1, size - 99, size + 8 };

	for (size_t i = 0; i < 2 * sizeof(starts) / sizeof(*starts); i++) {
		enum ibv_wr_opcode opcode = i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
		struct mink_wr local = mink_request(pair, opcode, 0, 100), remote = local;

		local.sge[0].addr += starts[i / 2];
		mink_refuse(pair, &local, IBV_WC_LOC_PROT_ERR);
		remote.remote_addr += starts[i / 2];
		mink_refuse(pair, &remote, IBV_WC_REM_ACCESS_ERR);
		mink_check_memory(pair);
	}
}

void mink_expect_read_only(struct mink_pair *pair)
{
	struct mink_wr write = mink_request(pair, IBV_WR_RDMA_WRITE, 0, 100);
	struct mink_wr read = mink_request(pair, IBV_WR_RDMA_READ, 0, 100);

	mink_refuse(pair, &write, IBV_WC_REM_ACCESS_ERR);
	mink_refuse(pair, &read, IBV_WC_LOC_PROT_ERR);
	mink_check_memory(pair);
}
