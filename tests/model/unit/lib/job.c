// SPDX-License-Identifier: GPL-2.0-or-later
/* One request of any opcode from A to B, and what it must leave behind. */
#include "verbs.h"

static bool is_atomic(uint8_t opcode)
{
	return opcode == MINK_WQE_OP_ATOMIC_CS || opcode == MINK_WQE_OP_ATOMIC_FA;
}

static uint64_t random_word(void)
{
	uint64_t high = 1 + mink_rig_random(UINT32_MAX);

	return high << 32 | mink_rig_random(1ULL << 32);
}

struct mink_rig_job mink_rig_job(uint8_t opcode, uint32_t len)
{
	struct mink_rig_job job = { .wr = { opcode, .imm = random_word(),
					    .operand = random_word() } };

	if (is_atomic(opcode)) {
		job.before = job.wr.compare = random_word();
		job.on_a = mink_rig_blank(A, 8);
		job.on_b = mink_rig_word(B, job.before);
	} else if (opcode == MINK_EXT_WQE_OP_ATOMIC_WRITE) {
		job.on_b = mink_rig_blank(B, 8);
	} else if (opcode == MINK_EXT_WQE_OP_FLUSH) {
		job.on_b = mink_rig_blank(B, len);
		job.wr.placement = MINK_EXT_FLUSH_GLOBAL;
	} else if (opcode == MINK_WQE_OP_RDMA_READ) {
		job.on_a = mink_rig_blank(A, len);
		job.on_b = mink_rig_filled(B, len);
	} else {
		job.on_a = mink_rig_filled(A, len);
		job.on_b = mink_rig_blank(B, len);
	}
	job.wr.local[0] = job.on_a;
	job.wr.remote = job.on_b;
	return job;
}

bool mink_rig_job_receives(const struct mink_rig_job *job)
{
	return job->wr.opcode == MINK_WQE_OP_SEND || job->wr.opcode == MINK_WQE_OP_SEND_IMM ||
	       job->wr.opcode == MINK_WQE_OP_RDMA_WRITE_IMM;
}

void mink_rig_start(struct mink_rig_pair pair, struct mink_rig_job *job)
{
	if (job->wr.opcode == MINK_WQE_OP_RDMA_WRITE_IMM)
		mink_drv_receive_list(&pair.b->rq, NULL, 0);
	else if (mink_rig_job_receives(job))
		mink_drv_receive(&pair.b->rq, job->on_b);
	job->wr.av = mink_drv_av(pair.b, MINK_DRV_IPV4);
	job->index = mink_drv_post(pair.a, job->wr);
}

static void check_receive(const char *file, int line, struct mink_drv_qp *qp,
			  const struct mink_rig_job *job)
{
	static const uint8_t opcodes[] = {
		[MINK_WQE_OP_SEND] = MINK_CQE_RESP_SEND,
		[MINK_WQE_OP_SEND_IMM] = MINK_CQE_RESP_SEND_IMM,
		[MINK_WQE_OP_RDMA_WRITE_IMM] = MINK_CQE_RESP_WR_IMM,
	};
	struct mink_rig_wc wc =
		mink_rig_expect_cqe(file, line, qp->recv_cq, opcodes[job->wr.opcode], 0);

	check_equal(file, line, "the received length", wc.bytes, job->on_a.len);
	check_equal(file, line, "the receiving QP", wc.qpn, qp->number);
	if (job->wr.opcode != MINK_WQE_OP_SEND)
		check_equal(file, line, "the immediate", wc.imm, job->wr.imm);
}

void mink_rig_expect_done(const char *file, int line, struct mink_rig_pair pair,
			  const struct mink_rig_job *job)
{
	struct mink_rig_wc wc = mink_rig_expect_cqe(file, line, pair.a->send_cq, MINK_CQE_REQ, 0);
	uint8_t opcode = job->wr.opcode;

	check_equal(file, line, "the completed WQE", wc.index, job->index);
	check_equal(file, line, "its opcode and QP", __be32_to_cpu(wc.cqe.opcode_qpn),
		    opcode << 24 | pair.a->number);
	if (mink_rig_job_receives(job))
		check_receive(file, line, pair.b, job);
	if (opcode == MINK_WQE_OP_RDMA_READ)
		check_equal(file, line, "the length read", wc.bytes, job->on_a.len);

	if (is_atomic(opcode))
		check_equal(file, line, "the original word", word(A, job->on_a), job->before);
	if (is_atomic(opcode) || opcode == MINK_EXT_WQE_OP_ATOMIC_WRITE)
		check_equal(file, line, "the remote word", word(B, job->on_b),
			    job->wr.operand + (opcode == MINK_WQE_OP_ATOMIC_FA ? job->before : 0));
	else if (opcode != MINK_EXT_WQE_OP_FLUSH &&
		 memcmp(bytes(A, job->on_a), bytes(B, job->on_b), job->on_a.len + 8))
		mink_drv_fail(file, line, "the data differs");
}
