// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Completion queues. */
#include <firmware-iface/cq_resize.h>

#include "device.h"

#define ONE_FRAGMENT 31
#define COMMAND_BYTES MINK_OFFSET(MINK_CQ_CMD_PAS)

static struct mink_cq_ring view(const struct mink_vfio_dma *ring, uint8_t log_size)
{
	return (struct mink_cq_ring){ (void *const *)&ring->addr,
				      { log_size, MINK_LOG_CQE_64, ONE_FRAGMENT } };
}

static int make_ring(struct mink_vfio *dev, struct mink_vfio_dma *ring, uint32_t entries)
{
	uint32_t max = mink_ring_mask(mink_get(dev->caps, MINK_CAP_LOG_MAX_CQ_SZ));
	struct mink_cq_ring whole = view(ring, mink_cq_log_size(entries));

	if (!entries || entries > max)
		return mink_vfio_fail(EINVAL, "a CQ has 1 to %u entries", max);
	if (mink_vfio_dma_alloc(dev, ring, mink_ring_bytes(whole.shape)))
		return -1;
	mink_cq_ring_init(&whole);
	return 0;
}

static void release_entries(struct mink_vfio_cq *cq)
{
	/* Finish reading the CQEs before the consumer index lets the device overwrite them. */
	mink_vfio_barrier();
	((volatile struct mink_cq_dbr *)cq->record.addr)->consumer =
		htobe32(cq->consumer & MINK_COUNTER_MASK);
}

static void free_cq(struct mink_vfio_cq *cq)
{
	mink_vfio_dma_free(cq->dev, &cq->ring);
	mink_vfio_dma_free(cq->dev, &cq->record);
	free(cq);
}

struct mink_vfio_cq *mink_vfio_cq_create(struct mink_vfio *dev, uint32_t entries)
{
	struct mink_vfio_cq *cq = mink_vfio_alloc(sizeof(*cq));
	uint8_t in[COMMAND_BYTES] = {};
	uint8_t *context = mink_at(in, MINK_CQ_CMD_CONTEXT);

	if (!cq)
		return NULL;
	cq->dev = dev;
	cq->log_size = mink_cq_log_size(entries);
	if (make_ring(dev, &cq->ring, entries) ||
	    mink_vfio_dma_alloc(dev, &cq->record, sizeof(struct mink_cq_dbr)))
		goto fail;
	mink_set(context, MINK_CQC_LOG_CQ_SIZE, cq->log_size);
	mink_set(context, MINK_CQC_UAR_PAGE, dev->uar);
	mink_set(context, MINK_CQC_EQN, dev->eqs[MINK_VFIO_COMPLETIONS].number);
	mink_set(context, MINK_CQC_DBR_ADDR, cq->record.iova);
	if (mink_vfio_exec_ring(dev, MINK_OP_CREATE_CQ, in, sizeof(in), &cq->ring, &cq->number))
		goto fail;
	LIST_INSERT_HEAD(&dev->cqs, cq, link);
	return cq;
fail:
	free_cq(cq);
	return NULL;
}

/*
 * The CQ is freed even if firmware refuses to destroy it. That is safe because its memory is
 * unmapped, so the IOMMU blocks any further DMA to it.
 */
int mink_vfio_cq_destroy(struct mink_vfio_cq *cq)
{
	int result;

	if (!LIST_EMPTY(&cq->qps))
		return mink_vfio_fail(EBUSY, "a QP still uses the CQ");
	result = mink_vfio_exec_on(cq->dev, MINK_OP_DESTROY_CQ, cq->number, NULL);
	LIST_REMOVE(cq, link);
	free_cq(cq);
	return result;
}

static uint32_t count_pending(const struct mink_vfio_cq *cq)
{
	struct mink_cq_ring ring = view(&cq->ring, cq->log_size);
	uint32_t pending = mink_cq_pending(&ring, cq->consumer);

	/* Read the CQEs only after their owner bits have shown that they are complete. */
	mink_vfio_barrier();
	return pending;
}

int mink_vfio_cq_resize(struct mink_vfio_cq *cq, uint32_t entries)
{
	struct mink_vfio_dma ring = {};
	struct mink_cq_ring from = view(&cq->ring, cq->log_size);
	struct mink_cq_ring to = view(&ring, mink_cq_log_size(entries));
	uint8_t in[COMMAND_BYTES] = {};
	int result;

	if (make_ring(cq->dev, &ring, entries))
		return -1;
	mink_set(in, MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE);
	mink_set(in, MINK_IN_OBJECT, cq->number);
	mink_set(in, MINK_CQ_CMD_SELECT,
		 MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET | MINK_CQ_RESIZE_PAGE_SIZE);
	mink_set(mink_at(in, MINK_CQ_CMD_CONTEXT), MINK_CQC_LOG_CQ_SIZE, to.shape.log_size);
	if (mink_vfio_exec_ring(cq->dev, MINK_OP_MODIFY_CQ, in, sizeof(in), &ring, NULL)) {
		mink_vfio_dma_free(cq->dev, &ring);
		return -1;
	}

	result = mink_cq_resize_copy(&to, &from, &cq->consumer, count_pending(cq));
	mink_vfio_dma_free(cq->dev, &cq->ring);
	cq->ring = ring;
	cq->log_size = to.shape.log_size;
	release_entries(cq);
	return result ? mink_vfio_fail(EIO, "the device did not mark the resize") : 0;
}

static int mink_vfio_is_of_qp(const struct mink_cqe *cqe, void *qpn)
{
	return mink_cqe_qpn(cqe) == *(uint32_t *)qpn;
}

void mink_vfio_cq_purge(struct mink_vfio_cq *cq, uint32_t qpn)
{
	struct mink_cq_ring ring = view(&cq->ring, cq->log_size);

	cq->consumer =
		mink_cq_purge(&ring, cq->consumer, count_pending(cq), mink_vfio_is_of_qp, &qpn);
	release_entries(cq);
}

static int complete(struct mink_vfio_cq *cq, const struct mink_cqe *cqe,
		    struct mink_vfio_completion *completion)
{
	enum mink_cqe_opcode opcode = mink_cqe_opcode(cqe);
	bool failed = opcode == MINK_CQE_REQ_ERR || opcode == MINK_CQE_RESP_ERR;
	struct mink_vfio_qp *qp = LIST_FIRST(&cq->qps);
	struct mink_vfio_wq *wq;

	while (qp && qp->number != mink_cqe_qpn(cqe))
		qp = LIST_NEXT(qp, link);
	if (!qp)
		return mink_vfio_fail(EIO, "a completion names the unknown QP %#x",
				      mink_cqe_qpn(cqe));
	wq = mink_cqe_is_send(opcode) ? &qp->sq : &qp->rq;
	*completion = (struct mink_vfio_completion){
		.id = wq->ids[mink_ring_slot(wq->completed++, qp->log_size)],
		.bytes = failed || wq == &qp->sq ? 0 : be32toh(cqe->byte_count),
		.syndrome = failed ? cqe->syndrome : 0,
		.is_send = wq == &qp->sq,
	};
	return 1;
}

int mink_vfio_cq_poll(struct mink_vfio_cq *cq, struct mink_vfio_completion *completion)
{
	struct mink_cq_ring ring = view(&cq->ring, cq->log_size);
	const struct mink_cqe *cqe = mink_cq_entry(&ring, cq->consumer);
	int result;

	if (!mink_cq_entry_is_ready(cqe, cq->consumer, cq->log_size))
		return 0;
	/* Read the CQE, and the data that it reports, only after its owner bit. */
	mink_vfio_barrier();
	result = complete(cq, cqe, completion);
	cq->consumer++;
	release_entries(cq);
	return result;
}

int mink_vfio_cq_wait(struct mink_vfio_cq *cq, int milliseconds)
{
	int64_t deadline = mink_vfio_milliseconds() + milliseconds, left = milliseconds;
	uint32_t before = cq->events;
	uint64_t word = mink_cq_arm_word(before, MINK_CQ_ARM_NEXT, cq->consumer);

	((volatile struct mink_cq_dbr *)cq->record.addr)->arm = htobe32(word);
	mink_vfio_ring(cq->dev, MINK_UAR_CQ_ARM, word << 32 | cq->number);
	for (; left >= 0; left = deadline - mink_vfio_milliseconds()) {
		if (mink_vfio_eqs_poll(cq->dev, left))
			return -1;
		if (cq->events != before)
			return 0;
	}
	return mink_vfio_fail(ETIMEDOUT, "no completion interrupt came in %d ms", milliseconds);
}
