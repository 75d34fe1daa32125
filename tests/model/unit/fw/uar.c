// SPDX-License-Identifier: GPL-2.0-or-later
/* Doorbell pages: who may ring what, and BlueFlame. */
#include "lib/loop.h"
#include "lib/objects.h"

static struct mink_drv_ring from_page(const struct mink_drv_ring *ring, uint32_t uar)
{
	struct mink_drv_ring copy = *ring;

	copy.uar = uar;
	return copy;
}

UNIT_TEST(page_reaches_only_its_own_queues)
{
	uint32_t other = mink_drv_allocate(&A->drv, MINK_OP_ALLOC_UAR);
	const uint32_t pages[] = { other, other + 1, MINK_BAR_BYTES / MINK_PAGE - 1 };
	struct mink_rig_nic nic = mink_rig_nic(A);
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);
	struct mink_drv_wqe nop;

	complete_nops(qp, 1);
	mink_drv_queue(qp, WR(NOP));
	mink_drv_begin_wqe(&nop, MINK_WQE_OP_NOP, MINK_WQE_SIGNALED, 0);
	mink_drv_queue_wqe(nic.sq.wq, &nop);
	mink_set_carrier(A->card, false);

	for_each_row(page, pages) {
		struct mink_drv_ring sq = from_page(&qp->sq, *page),
				     eth = from_page(nic.sq.wq, *page);
		struct mink_drv_ring cq = from_page(qp->send_cq, *page);
		struct mink_drv_ring eq = from_page(A->drv.events, *page);

		mink_drv_ring_sq(&sq);
		mink_drv_ring_sq(&eth);
		mink_drv_arm_cq(&cq, 0, MINK_CQ_ARM_NEXT);
		mink_drv_ring_eq(&eq, MINK_UAR_EQ_ARM);
	}
	expect_eq(stats(A)->guest_errors, 4 * ARRAY_SIZE(pages));
	expect_eq(A->interrupts[0], 0);
	expect_no_event(A->drv.completions);
	expect_no_cqe(nic.sq.cq);
	expect_sent(qp);
	expect_no_cqe(qp->send_cq);

	mink_drv_ring_sq(&qp->sq);
	expect_sent(qp);
	mink_drv_ring_sq(nic.sq.wq);
	expect_cqe(nic.sq.cq, REQ);
}

UNIT_TEST(every_send_register_and_no_other)
{
	struct mink_drv_qp *qp = loop_qp(NULL, NULL);
	uint32_t page = A->drv.uar * MINK_PAGE;

	for (uint32_t reg = MINK_UAR_SEND; reg < MINK_PAGE; reg += 0x100) {
		mink_drv_queue(qp, WR(NOP));
		mink_bar_write(A->card, MINK_PF, page + reg + 8, qp->number << 8, 8);
		mink_bar_write(A->card, MINK_PF, page + reg, qp->number << 8, 4);
		expect_no_cqe(qp->send_cq);
		mink_bar_write(A->card, MINK_PF, page + reg, qp->number << 8, 8);
		expect_sent(qp);
	}
}

UNIT_TEST(send_counter_outside_the_ring_stops_the_qp)
{
	static const uint32_t counters[] = { 64 + 2, 0, 0x8000 };

	for_each_row(counter, counters) {
		struct mink_drv_qp *qp = loop_qp(NULL, NULL);

		complete_nops(qp, 1);
		mink_store32(A->drv.memory + qp->sq.dbr + offsetof(struct mink_wq_dbr, send),
			     *counter);
		mink_drv_ring_sq(&qp->sq);
		expect_queue_event(qp, WQ_CATAS_ERROR);
		expect_state(qp, ERR);
	}
}

static void write_block(struct mink_drv_qp *qp, const uint8_t *block, uint32_t len)
{
	for (uint32_t at = 0; at < len; at += 8)
		mink_bar_write(A->card, MINK_PF, qp->sq.uar * MINK_PAGE + MINK_UAR_SEND + at,
			       mink_load64(block + at), 8);
}

/* UCX posts like this whatever the device advertises. */
UNIT_TEST(whole_wqe_in_the_register_is_one_doorbell_at_its_first_word)
{
	for (int advertised = false; advertised <= true; advertised++) {
		struct mink_config config = MINK_RIG_CONFIG;
		struct mink_drv_span span;
		struct mink_drv_qp *qp;
		const uint8_t *block;

		config.blueflame = advertised;
		mink_rig_plug(A, config);
		mink_drv_start(&A->drv);
		qp = loop_qp(NULL, NULL);
		span = mink_rig_filled(A, 8);
		for (uint32_t len = 8; len <= MINK_WQE_BLOCK; len += MINK_WQE_BLOCK - 8) {
			block = mink_drv_entry(&qp->sq,
					       mink_drv_queue(qp, WR(RDMA_WRITE, .local = { span },
								     .remote = span)));
			write_block(qp, block, len);
			expect_sent(qp);
		}
		expect_eq(stats(A)->guest_errors, 0);
	}
}

UNIT_TEST(blueflame)
{
	struct mink_config config = MINK_RIG_CONFIG;
	uint8_t block[MINK_WQE_BLOCK];
	struct mink_drv_qp *qp;

	config.blueflame = true;
	mink_rig_plug(A, config);
	mink_drv_start(&A->drv);
	qp = loop_qp(NULL, NULL);

	/* Only the copy in the register asks for a completion, which is how Linux tests it. */
	memcpy(block, mink_drv_entry(&qp->sq, mink_drv_queue(qp, WR(NOP, .unsignaled = true))),
	       sizeof(block));
	block[offsetof(struct mink_wqe_ctrl, flags)] = MINK_WQE_SIGNALED;
	write_block(qp, block, sizeof(block));
	expect_eq(expect_sent(qp).index, 0);

	for (int i = 0; i < 2; i++)
		write_block(qp, mink_drv_entry(&qp->sq, mink_drv_queue(qp, WR(NOP))), 8);
	mink_rig_wait(MSEC);
	expect_eq(expect_sent(qp).index, 1);
	expect_eq(expect_sent(qp).index, 2);
}
