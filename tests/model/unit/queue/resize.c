// SPDX-License-Identifier: GPL-2.0-or-later
/* The device's half of a CQ resize, joined to the copy that drivers share. */
#include "firmware-iface/cq_resize.h"
#include "lib/loop.h"

#define MAX_PAGES 16

static struct mink_cq_ring view(const struct mink_drv_ring *cq, void **pages)
{
	for (uint32_t i = 0; i < cq->pages; i++)
		pages[i] = mink_drv_entry(cq, i * MINK_PAGE >> cq->log_stride);
	return (struct mink_cq_ring){ pages, { cq->log_size, cq->log_stride, MINK_LOG_PAGE } };
}

/* `meanwhile` more entries come between the command and the copy. */
static int resize(struct mink_drv_qp *qp, uint8_t log_size, int meanwhile)
{
	struct mink_drv_ring *cq = qp->send_cq;
	struct mink_drv_ring *next = mink_drv_prepare_cq(&A->drv, log_size, cq->log_stride);
	void *old_pages[MAX_PAGES], *new_pages[MAX_PAGES];
	struct mink_cq_ring from = view(cq, old_pages), to = view(next, new_pages);
	uint8_t *in = A->drv.in;
	int status;

	mink_set(in, MINK_IN_OPCODE, MINK_OP_MODIFY_CQ);
	mink_set(in, MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE);
	mink_set(in, MINK_IN_OBJECT, cq->number);
	mink_set(in, MINK_CQ_CMD_SELECT,
		 MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET | MINK_CQ_RESIZE_PAGE_SIZE);
	status = mink_drv_try(&A->drv);
	if (status)
		return status;

	complete_nops(qp, meanwhile);
	expect(!mink_cq_resize_copy(&to, &from, &cq->counter, mink_cq_pending(&from, cq->counter)));
	mink_store32(A->drv.memory + cq->dbr, cq->counter);
	cq->addr = next->addr;
	cq->pages = next->pages;
	cq->log_size = log_size;
	return MINK_STATUS_OK;
}

static void drain(struct mink_drv_qp *qp, int count)
{
	for (; count; count--)
		expect_eq(expect_sent(qp).index, (uint16_t)(qp->sq.counter - count));
	expect_no_cqe(qp->send_cq);
}

UNIT_TEST(random_resizes_under_traffic_lose_nothing)
{
	for (uint8_t log_stride = 6; log_stride <= 7; log_stride++) {
		struct mink_drv_qp *qp =
			loop_qp(mink_drv_create(mink_drv_prepare_cq(&A->drv, 4, log_stride)), NULL);

		for (int round = 0; round < 300; round++) {
			uint8_t log_size = 1 + mink_rig_random(8);
			int pending = mink_rig_random((1 << qp->send_cq->log_size) + 1);
			int room = (1 << log_size) - pending - 1;
			int meanwhile = room > 0 ? mink_rig_random(room + 1) : 0;

			complete_nops(qp, pending);
			if (room < 0 || pending == 1 << qp->send_cq->log_size) {
				expect_status(resize(qp, log_size, 0), BAD_CQ_SIZE);
			} else {
				expect_status(resize(qp, log_size, meanwhile), OK);
				pending += meanwhile;
			}
			drain(qp, pending);
		}
	}
	expect_no_event(A->drv.events);
}

UNIT_TEST(armed_cq_stays_armed_and_the_marker_is_no_completion)
{
	struct mink_drv_qp *qp = loop_qp(new_cq(3), NULL);

	mink_drv_arm_cq(qp->send_cq, 0, MINK_CQ_ARM_NEXT);
	expect_status(resize(qp, 5, 0), OK);
	expect_no_event(A->drv.completions);
	complete_nops(qp, 1);
	expect_event(A->drv.completions, COMP);
	drain(qp, 1);
}

UNIT_TEST(new_size_is_the_limit)
{
	struct mink_drv_qp *qp = loop_qp(new_cq(5), NULL);

	expect_status(resize(qp, 2, 0), OK);
	complete_nops(qp, 4);
	expect_no_event(A->drv.events);
	complete_nops(qp, 1);
	expect_event(A->drv.events, CQ_ERROR);
	expect_status(resize(qp, 5, 0), BAD_RESOURCE_STATE);
}
