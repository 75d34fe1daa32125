// SPDX-License-Identifier: GPL-2.0-or-later
/* The rings that the device writes: EQs and CQs. */
#include "driver.h"

struct mink_drv_ring *mink_drv_prepare_eq(struct mink_drv *drv, uint8_t log_size, uint8_t vector,
					  uint64_t types)
{
	struct mink_drv_ring *eq = mink_drv_ring(drv, log_size, 6);
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_CREATE_EQ, 0);

	for (uint32_t i = 0; i < mink_ring_size(log_size); i++)
		((struct mink_eqe *)mink_drv_entry(eq, i))->owner = 1;
	mink_set(in, EQC(LOG_EQ_SIZE), log_size);
	mink_set(in, EQC(UAR_PAGE), eq->uar);
	mink_set(in, EQC(INTR), vector);
	mink_store64(mink_at(in, MINK_CREATE_EQ_IN_EVENT_MASK), types);
	mink_drv_list_pages(eq, MINK_CREATE_EQ_IN_PAS);
	return eq;
}

static struct mink_cqe *cqe_at(const struct mink_drv_ring *cq, uint32_t counter)
{
	return (struct mink_cqe *)mink_drv_entry(cq, counter) + (cq->log_stride - 6);
}

struct mink_drv_ring *mink_drv_prepare_cq(struct mink_drv *drv, uint8_t log_size,
					  uint8_t log_stride)
{
	struct mink_drv_ring *cq = mink_drv_ring(drv, log_size, log_stride);
	uint8_t *in = mink_drv_prepare(drv, MINK_OP_CREATE_CQ, 0);

	for (uint32_t i = 0; i < mink_ring_size(log_size); i++)
		cqe_at(cq, i)->op_own = MINK_CQE_INVALID << 4;
	mink_set(in, CQC(LOG_CQ_SIZE), log_size);
	mink_set(in, CQC(CQE_SZ), log_stride - 6);
	mink_set(in, CQC(UAR_PAGE), cq->uar);
	mink_set(in, CQC(EQN), drv->completions->number);
	mink_set(in, CQC(DBR_ADDR), cq->dbr);
	mink_drv_list_pages(cq, MINK_CQ_CMD_PAS);
	return cq;
}

struct mink_drv_ring *mink_drv_create(struct mink_drv_ring *ring)
{
	ring->number = mink_drv_run(ring->drv);
	return ring;
}

void mink_drv_ring_eq(struct mink_drv_ring *eq, enum mink_uar_reg doorbell)
{
	eq->drv->write(eq->drv, eq->uar * MINK_PAGE + doorbell,
		       eq->number << 24 | (eq->counter & MINK_COUNTER_MASK), 4);
}

void mink_drv_arm_cq(struct mink_drv_ring *cq, uint32_t sequence, enum mink_cq_arm what)
{
	uint64_t word = mink_cq_arm_word(sequence, what, cq->counter);
	struct mink_drv *drv = cq->drv;

	mink_store32(drv->memory + cq->dbr + offsetof(struct mink_cq_dbr, arm), word);
	drv->write(drv, cq->uar * MINK_PAGE + MINK_UAR_CQ_ARM, word << 32 | cq->number, 8);
}

bool mink_drv_poll_eq(struct mink_drv_ring *eq, struct mink_eqe *eqe)
{
	memcpy(eqe, mink_drv_entry(eq, eq->counter), sizeof(*eqe));
	if ((eqe->owner & 1) != mink_ring_owner(eq->counter, eq->log_size))
		return false;
	eq->counter++;
	mink_drv_ring_eq(eq, MINK_UAR_EQ_UPDATE);
	return true;
}

bool mink_drv_poll_cq(struct mink_drv_ring *cq, struct mink_cqe *cqe)
{
	*cqe = *cqe_at(cq, cq->counter);
	if (!mink_cqe_is_ready(cqe->op_own, cq->counter, cq->log_size))
		return false;
	mink_store32(cq->drv->memory + cq->dbr, ++cq->counter & MINK_COUNTER_MASK);
	return true;
}
