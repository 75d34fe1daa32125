// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Posting receives to a QP or an SRQ. It updates a doorbell record, and needs no MMIO. */
#include "mink.h"

/* Writes a receive's SGEs from `start`, and a terminator if the WQE has room before `end`. */
MINK_INLINE void fill_scatter_list(void *start, const void *end, const struct ibv_recv_wr *wr)
{
	struct mink_wqe_data *data = start;

	for (const struct ibv_sge *sge = wr->sg_list; sge < wr->sg_list + wr->num_sge; sge++)
		if (likely(sge->length))
			mink_set_data(data++, sge->addr, mink_min(sge->length, ~MINK_WQE_INLINE),
				      sge->lkey);
	if (data != end)
		mink_set_data(data, 0, 0, MINK_LKEY_END);
}

MINK_INLINE void publish(const struct mink_queue_mem *mem, uint16_t posted)
{
	struct mink_wq_dbr *record = mem->record;

	/* Finish the WQEs first: the device may fetch them once the record counts them. */
	udma_to_device_barrier();
	record->recv = htobe32(posted);
}

MINK_INLINE int post_to_rq(struct mink_wq *rq, const struct ibv_recv_wr *wr)
{
	uint32_t index = mink_ring_slot(rq->posted, rq->size.log_size);
	uint8_t *wqe = rq->start + ((size_t)index << rq->size.log_stride);

	if (unlikely(mink_wq_is_full(rq)))
		return ENOMEM;
	if (unlikely((uint32_t)wr->num_sge > rq->size.max_sge))
		return EINVAL;

	fill_scatter_list(wqe, wqe + (1U << rq->size.log_stride), wr);
	rq->slots[index] = (struct mink_wq_slot){ wr->wr_id, ++rq->posted, IBV_WC_RECV };
	return 0;
}

static int mink_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct mink_qp *qp = to_mink_qp(ibqp);
	int err = 0;

	if (unlikely(!qp->rq.slots || ibqp->state == IBV_QPS_RESET)) {
		*bad_wr = wr;
		return EINVAL;
	}

	mink_lock(&qp->rq.lock);
	for (; wr; wr = wr->next) {
		err = post_to_rq(&qp->rq, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	publish(&qp->mem, qp->rq.posted);
	mink_unlock(&qp->rq.lock);
	return err;
}

static void append_free(struct mink_srq *srq, uint16_t index)
{
	mink_srq_wqe(srq, srq->tail)->index = htobe16(index);
	srq->tail = index;
}

void mink_srq_link_ring(struct mink_srq *srq)
{
	for (uint32_t i = 1; i < mink_ring_size(srq->size.log_size); i++)
		append_free(srq, i);
}

/* Frees the WQE that a CQE names, and returns its wr_id. */
uint64_t mink_srq_complete(struct mink_srq *srq, uint16_t index)
{
	uint64_t wr_id;

	index = mink_ring_slot(index, srq->size.log_size);
	mink_lock(&srq->lock);
	wr_id = srq->wr_ids[index];
	append_free(srq, index);
	mink_unlock(&srq->lock);
	return wr_id;
}

MINK_INLINE int post_to_srq(struct mink_srq *srq, const struct ibv_recv_wr *wr)
{
	struct mink_wqe_next *wqe = mink_srq_wqe(srq, srq->head);

	if (unlikely((uint32_t)wr->num_sge > srq->size.max_sge))
		return EINVAL;
	if (unlikely(srq->head == srq->tail))
		return ENOMEM;

	fill_scatter_list(wqe + 1, mink_srq_wqe(srq, srq->head + 1), wr);
	srq->wr_ids[srq->head] = wr->wr_id;
	srq->head = mink_ring_slot(be16toh(wqe->index), srq->size.log_size);
	srq->posted++;
	return 0;
}

static int mink_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr,
			      struct ibv_recv_wr **bad_wr)
{
	struct mink_srq *srq = to_mink_srq(ibsrq);
	int err = 0;

	mink_lock(&srq->lock);
	for (; wr; wr = wr->next) {
		err = post_to_srq(srq, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	publish(&srq->mem, srq->posted);
	mink_unlock(&srq->lock);
	return err;
}

const struct verbs_context_ops mink_recv_ops = {
	.post_recv = mink_post_recv,
	.post_srq_recv = mink_post_srq_recv,
};
