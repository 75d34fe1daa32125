// SPDX-License-Identifier: GPL-2.0-or-later
/* Payloads that arrive in their CQEs. */
#include "lib/verbs.h"

static const struct row {
	uint8_t log_stride;
	bool asks_for_64;
	uint32_t len;
	uint8_t bit;
} rows[] = {
	{ 6, false, 1, MINK_CQE_INLINE_32 },
	{ 6, false, 32, MINK_CQE_INLINE_32 },
	{ 6, false, 33, 0 },
	{ 6, true, 33, 0 },
	{ 7, false, 33, 0 },
	{ 7, true, 32, MINK_CQE_INLINE_32 },
	{ 7, true, 64, MINK_CQE_INLINE_64 },
	{ 7, true, 65, 0 },
};

static struct mink_drv_qp *scattering_qp(struct mink_rig_node *node, const struct row *row)
{
	struct mink_drv *drv = &node->drv;
	struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(drv, 4, row->log_stride));
	struct mink_drv_qp *qp = mink_drv_prepare_qp(QP(node, RC, .send_cq = cq, .recv_cq = cq));

	mink_set(drv->in, QPC(CS_REQ), row->asks_for_64 ? MINK_CS_REQ_64 : MINK_CS_REQ_32);
	mink_set(drv->in, QPC(CS_RES), row->asks_for_64 ? MINK_CS_RES_64 : MINK_CS_RES_32);
	return mink_drv_finish_qp(qp);
}

static struct mink_rig_pair scattering_pair(const struct row *row)
{
	return mink_rig_join(scattering_qp(A, row), scattering_qp(B, row), PATH());
}

static void expect_payload(const struct row *row, struct mink_drv_qp *qp, struct mink_rig_wc wc,
			   struct mink_drv_span buffer, const uint8_t *data)
{
	const void *place = row->bit == MINK_CQE_INLINE_32 ? &wc.cqe :
							     mink_drv_entry(qp->send_cq, 0);

	expect_eq(wc.cqe.op_own & (MINK_CQE_INLINE_32 | MINK_CQE_INLINE_64), row->bit);
	expect_eq(wc.bytes, row->len);
	expect_eq(mink_rig_is_blank(node_of(qp->drv), buffer), row->bit != 0);
	expect_bytes(row->bit ? place : bytes(node_of(qp->drv), buffer), data, row->len);
}

UNIT_TEST(of_sends_and_reads)
{
	for (int strict = 0; strict <= 1; strict++) {
		mink_set_strict(A->card, strict, 1);
		mink_set_strict(B->card, strict, 1);
		for_each_row(row, rows) {
			struct mink_rig_job read = mink_rig_job(MINK_WQE_OP_RDMA_READ, row->len);
			struct mink_rig_job send = mink_rig_job(MINK_WQE_OP_SEND, row->len);
			struct mink_rig_pair p = scattering_pair(row);
			struct row result = *row;

			if (row->log_stride == 7)
				result.bit = 0;
			mink_rig_start(p, &read);
			mink_rig_wait(SEC);
			mink_rig_start(p, &send);
			mink_rig_wait(SEC);
			expect_payload(&result, p.a, expect_sent(p.a), read.on_a,
				       bytes(B, read.on_b));
			expect_payload(row, p.b, expect_received(p.b), send.on_b,
				       bytes(A, send.on_a));
		}
	}
}

UNIT_TEST(an_unsignaled_read_fills_its_buffer)
{
	struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_RDMA_READ, 8);

	job.wr.unsignaled = true;
	mink_rig_start(scattering_pair(rows), &job);
	settle();
	expect_same(job.on_a, job.on_b);
}

UNIT_TEST(a_bad_receive_fails_as_for_a_long_message)
{
	for (int short_buffer = 0; short_buffer <= 1; short_buffer++) {
		struct mink_rig_job job = mink_rig_job(MINK_WQE_OP_SEND, 8);
		struct mink_rig_pair p = scattering_pair(rows);

		job.on_b = short_buffer ? part(job.on_b, 0, 7) : with_key(job.on_b, BAD_KEY);
		mink_rig_start(p, &job);
		if (short_buffer)
			expect_receive_error(p.b, LOCAL_LENGTH);
		else
			expect_receive_error(p.b, LOCAL_PROT);
		expect_eq(stats(B)->guest_errors, 1 + short_buffer);
	}
}
