// SPDX-License-Identifier: GPL-2.0-or-later
/* Requests that cannot be carried out, for other reasons than their keys. */
#include "lib/verbs.h"

UNIT_TEST(malformed_wqes)
{
	static const struct {
		int at; /* in the WQE of a fetch-and-add */
		uint8_t flip;
		uint8_t syndrome;
	} rows[] = {
		{ 2, 0x01, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* index */
		{ 3, 0x80, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* opcode */
		{ 6, 0x01, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* QP number */
		{ 7, 0x04, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* no size */
		{ 7, 0x06, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* no operands */
		{ 7, 0x20, MINK_SYNDROME_LOCAL_QP_OP_ERR }, /* past the send counter */
		{ 51, 0x0c, MINK_SYNDROME_LOCAL_LENGTH_ERR }, /* 4 bytes */
	};

	for_each_row(row, rows) {
		struct mink_rig_job good = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
		struct mink_rig_pair p = RC();
		uint16_t index;

		mink_drv_queue(p.a, good.wr);
		index = mink_drv_queue(p.a, mink_rig_job(MINK_WQE_OP_ATOMIC_FA, 8).wr);
		((uint8_t *)mink_drv_entry(&p.a->sq, index))[row->at] ^= row->flip;
		mink_drv_ring_sq(&p.a->sq);

		expect_done(p, &good);
		expect_eq(expect_send_syndrome(p.a, row->syndrome).index, index);
		expect_eq(A->sent_count, 1);
		expect_state(p.a, ERR);
	}
}

UNIT_TEST(opcodes_that_a_service_lacks)
{
	static const struct {
		enum mink_qp_service service;
		uint8_t opcode;
	} rows[] = {
		{ MINK_QP_ST_RC, MINK_WQE_OP_LSO },	  { MINK_QP_ST_UC, MINK_WQE_OP_RDMA_READ },
		{ MINK_QP_ST_UC, MINK_WQE_OP_ATOMIC_FA }, { MINK_QP_ST_UC, MINK_WQE_OP_SEND_INVAL },
		{ MINK_QP_ST_UC, MINK_EXT_WQE_OP_FLUSH }, { MINK_QP_ST_UD, MINK_WQE_OP_RDMA_WRITE },
		{ MINK_QP_ST_REG_UMR, MINK_WQE_OP_SEND },
	};

	for_each_row(row, rows) {
		struct mink_rig_pair p = mink_rig_connect(row->service, PATH());
		struct mink_rig_job job = mink_rig_job(row->opcode, 8);

		job.wr.av = mink_drv_av(p.b, 0);
		mink_drv_post(p.a, job.wr);
		expect_send_error(p.a, LOCAL_QP_OP);
		expect_silence(A);
	}
}

UNIT_TEST(message_longer_than_the_device_allows)
{
	struct mink_drv_span half = { MINK_PAGE, (1 << 29) + 1, A->drv.key };
	struct mink_rig_pair p = RC();

	mink_drv_post(p.a, WR(SEND, .local = { half, half }));
	expect_send_error(p.a, LOCAL_LENGTH);
	expect_silence(A);
}

UNIT_TEST(receive_too_small)
{
	static const uint32_t lengths[] = { 1, MTU, MTU + 1, 3 * MTU };

	for_each_row(len, lengths) {
		struct mink_drv_span to = mink_rig_blank(B, *len - 1);
		struct mink_rig_pair p = RC();

		mink_drv_receive(&p.b->rq, to);
		mink_drv_receive(&p.b->rq, to);
		mink_drv_post(p.a, WR(SEND, .local = { mink_rig_filled(A, *len) }));
		expect_receive_error(p.b, LOCAL_LENGTH);
		expect_receive_error(p.b, WR_FLUSH);
		expect_send_error(p.a, REMOTE_INVAL_REQ);
		expect_ack(B, NAK_INVALID, (*len - 1) / MTU);
		expect_eq(bytes(B, to)[to.len], 0);
	}
	expect_no_event(B->drv.events);
	expect_counter(B, RESP_LOCAL_LENGTH_ERROR, ARRAY_SIZE(lengths));
}

static void expect_invalid_request(struct mink_rig_pair p, const struct mink_rig_job *job)
{
	uint64_t before = word(B, job->on_b);

	mink_drv_post(p.a, job->wr);
	expect_send_error(p.a, REMOTE_INVAL_REQ);
	expect_ack(B, NAK_INVALID, 0);
	expect_queue_event(p.b, WQ_INVAL_REQ_ERROR);
	expect_state(p.b, ERR);
	expect_eq(word(B, job->on_b), before);
}

UNIT_TEST(operation_that_the_qp_does_not_allow)
{
	static const struct {
		uint8_t opcode;
		uint32_t parameter;
		unsigned int access;
	} rows[] = {
		{ MINK_WQE_OP_RDMA_WRITE, MINK_QP_OPTPAR_RWE, QPC(RWE) },
		{ MINK_WQE_OP_RDMA_READ, MINK_QP_OPTPAR_RRE, QPC(RRE) },
		{ MINK_WQE_OP_ATOMIC_CS, MINK_QP_OPTPAR_RAE, QPC(RAE) },
		{ MINK_EXT_WQE_OP_FLUSH, MINK_QP_OPTPAR_RWE, QPC(RWE) },
		{ MINK_EXT_WQE_OP_ATOMIC_WRITE, MINK_QP_OPTPAR_RWE, QPC(RWE) },
	};

	for_each_row(row, rows) {
		struct mink_rig_job job = mink_rig_job(row->opcode, 8);
		struct mink_rig_pair p = RC();
		uint8_t *in = mink_drv_prepare_transition(p.b, MINK_OP_RTS2RTS_QP, p.a, PATH());

		mink_set(in, MINK_QP_CMD_OPTIONAL, row->parameter);
		mink_set(in, row->access, 0);
		mink_drv_run(&B->drv);
		expect_invalid_request(p, &job);
	}
}

UNIT_TEST(unaligned_words)
{
	static const uint8_t opcodes[] = { MINK_WQE_OP_ATOMIC_CS, MINK_WQE_OP_ATOMIC_FA,
					   MINK_EXT_WQE_OP_ATOMIC_WRITE };

	for_each_row(opcode, opcodes) {
		for (int offset = 1; offset < 8; offset *= 2) {
			struct mink_rig_job job = mink_rig_job(*opcode, 8);

			job.wr.remote.addr += offset;
			expect_invalid_request(RC(), &job);
		}
	}
}

UNIT_TEST(flush_placements_and_selectivities)
{
	static const struct {
		uint8_t placement, selectivity;
		uint32_t len;
		uint8_t syndrome;
	} rows[] = {
		{ MINK_EXT_FLUSH_GLOBAL, MINK_EXT_FLUSH_RANGE, 64 },
		{ MINK_EXT_FLUSH_GLOBAL, MINK_EXT_FLUSH_REGION, 9999 },
		{ MINK_EXT_FLUSH_GLOBAL, MINK_EXT_FLUSH_RANGE, 65,
		  MINK_SYNDROME_REMOTE_ACCESS_ERR },
		{ MINK_EXT_FLUSH_PERSISTENT, 0, 64, MINK_SYNDROME_REMOTE_ACCESS_ERR },
		{ MINK_EXT_FLUSH_GLOBAL | MINK_EXT_FLUSH_PERSISTENT, 0, 64,
		  MINK_SYNDROME_REMOTE_ACCESS_ERR },
		{ 0, MINK_EXT_FLUSH_RANGE, 64, MINK_SYNDROME_REMOTE_INVAL_REQ_ERR },
		{ MINK_EXT_FLUSH_GLOBAL, 2, 64, MINK_SYNDROME_REMOTE_INVAL_REQ_ERR },
	};
	struct mink_drv_span region = mink_rig_blank(B, 64);

	mink_drv_prepare_key(&B->drv, region);
	region.key = mink_drv_create_key(&B->drv);
	for_each_row(row, rows) {
		struct mink_rig_pair p = RC();
		struct mink_wire_packet packet;

		mink_drv_post(p.a, (struct mink_drv_wr){ MINK_EXT_WQE_OP_FLUSH,
							 .remote = part(region, 0, row->len),
							 .placement = row->placement,
							 .selectivity = row->selectivity });
		packet = expect_packet(A, FLUSH_REQUEST, 0);
		expect(packet.placement == row->placement &&
		       packet.selectivity == row->selectivity);
		expect(packet.addr == region.addr && packet.length == row->len && !packet.len);
		if (row->syndrome)
			expect_send_syndrome(p.a, row->syndrome);
		else
			expect_sent(p.a);
	}
}

UNIT_TEST(more_reads_than_the_responder_takes)
{
	struct mink_drv_qp *a = mink_drv_create_qp(QP(A, RC)), *b = mink_drv_create_qp(QP(B, RC));

	mink_drv_connect(a, b, PATH(.log_reads = 4));
	mink_drv_connect(b, a, PATH(.log_reads = 1));
	B->credit = 1;
	for (int i = 0; i < 3; i++)
		mink_drv_post(a, mink_rig_job(MINK_WQE_OP_RDMA_READ, 2 * MTU).wr);
	settle();
	mink_rig_resume(B);
	expect_sent(a);
	expect_sent(a);
	expect_send_error(a, REMOTE_INVAL_REQ);
}

UNIT_TEST(nak_fails_its_own_request_and_no_earlier_one)
{
	struct mink_rig_job jobs[] = { mink_rig_job(MINK_WQE_OP_RDMA_READ, 3 * MTU),
				       mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8),
				       mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8),
				       mink_rig_job(MINK_WQE_OP_RDMA_WRITE, 8) };
	struct mink_rig_pair p = RC();

	B->credit = 1;
	jobs[2].wr.remote.key = BAD_KEY;
	for_each_row(job, jobs)
		mink_rig_start(p, job);
	settle();
	mink_rig_resume(B);
	expect_done(p, &jobs[0]);
	expect_done(p, &jobs[1]);
	expect_eq(expect_send_error(p.a, REMOTE_ACCESS).index, 2);
	expect_eq(expect_send_error(p.a, WR_FLUSH).index, 3);
	expect(mink_rig_is_blank(B, jobs[3].on_b));
}

UNIT_TEST(wqe_that_shrinks_while_it_is_sent)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 4 * MTU);
	struct mink_rig_pair p = RC();

	A->credit = 2;
	mink_rig_start(p, &job);
	mink_store32((uint8_t *)mink_drv_entry(&p.a->sq, 0) + sizeof(struct mink_wqe_ctrl), MTU);
	mink_rig_resume(A);
	expect_send_error(p.a, LOCAL_QP_OP);
	expect_eq(A->sent_count, 2);
}

UNIT_TEST(read_into_inline_data)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);
	struct mink_rig_pair p = RC();

	job.wr.inlined = true;
	mink_rig_start(p, &job);
	expect_send_error(p.a, LOCAL_QP_OP);
}

UNIT_TEST(receive_counter_outside_the_ring_posts_nothing)
{
	struct mink_rig_pair p = RC(.rnr_retries = 0);

	mink_store32(B->drv.memory + p.b->rq.dbr, mink_ring_size(p.b->rq.log_size) + 1);
	mink_drv_post(p.a, WR(SEND));
	expect_send_error(p.a, RNR_RETRY_EXC);
}

UNIT_TEST(more_reads_than_the_responder_allows_fail_at_any_size)
{
	for (uint32_t len = 16 << 10; len <= 1 << 20 && mink_rig_note("length", len); len *= 4) {
		struct mink_drv_qp *a = mink_drv_create_qp(QP(A, RC));
		struct mink_drv_qp *b = mink_drv_create_qp(QP(A, RC));
		struct mink_drv_span span = mink_rig_blank(A, len);

		mink_drv_connect(a, b, PATH());
		mink_drv_connect(b, a, PATH(.log_reads = 3));
		for (int i = 0; i < 16; i++)
			mink_drv_queue(a, WR(RDMA_READ, .local = { span }, .remote = span));
		mink_drv_ring_sq(&a->sq);
		for (int i = 0; i < 8; i++)
			expect_sent(a);
		expect_eq(expect_send_error(a, REMOTE_INVAL_REQ).cqe.vendor_syndrome, 0x8a);
	}
}
