// SPDX-License-Identifier: GPL-2.0-or-later
/* Loading and clearing the pages of a paged key, and answering its faults. */
#include "pager.h"

#define BLOCK_PAGES (MINK_WQE_BLOCK / 8)

void mink_rig_start_pager(struct mink_rig_node *node)
{
	struct mink_rig_pager *pager = &node->pager;
	struct mink_drv *drv = &node->drv;

	pager->eq = mink_drv_create(mink_drv_prepare_eq(drv, 6, 2, 1 << MINK_EVENT_PAGE_FAULT));
	pager->qp = mink_drv_create_qp(QP(node, REG_UMR));
	mink_drv_connect(pager->qp, pager->qp, PATH());
	pager->start = mink_drv_alloc(drv, sizeof(pager->flags) * MINK_PAGE, MINK_PAGE);
	mink_drv_prepare_key(drv, (struct mink_drv_span){ pager->start,
							  sizeof(pager->flags) * MINK_PAGE });
	mink_set(drv->in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
	mink_set(drv->in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(drv->in, MKC(OCTOWORDS), sizeof(pager->flags) / 2);
	mink_set(drv->in, MKC(UMR_EN), 1);
	pager->key = mink_drv_create_key(drv);
}

struct mink_drv_span mink_rig_paged(struct mink_rig_node *node, struct mink_drv_span span)
{
	struct mink_rig_pager *pager = &node->pager;
	struct mink_drv_span copy = { pager->start + pager->used, span.len, pager->key };

	pager->used += (span.len + 15) / 8 * 8;
	expect(pager->used <= sizeof(pager->flags) * MINK_PAGE);
	memcpy(bytes(node, copy), bytes(node, span), span.len);
	return copy;
}

void mink_rig_page_job(struct mink_rig_node *node, struct mink_rig_job *job)
{
	if (node == A)
		job->wr.local[0] = job->on_a = mink_rig_paged(A, job->on_a);
	else
		job->wr.remote = job->on_b = mink_rig_paged(B, job->on_b);
}

static void load_block(struct mink_rig_pager *pager, uint32_t first, const uint8_t *flags)
{
	struct mink_wqe_umr control = {
		.flags = MINK_UMR_CHECK_IN_USE | MINK_UMR_OFFSET | MINK_UMR_INLINE,
		.octowords = __cpu_to_be16(BLOCK_PAGES / 2),
		.offset_low = __cpu_to_be16(first / 2),
	};
	uint8_t mkc[MINK_MKC_BYTES] = {}, list[MINK_WQE_BLOCK];
	struct mink_drv_wqe wqe;
	struct mink_cqe cqe;

	for (uint32_t i = 0; i < BLOCK_PAGES; i++)
		mink_store64(list + 8 * i, (pager->start + (first + i) * MINK_PAGE) | flags[i]);
	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED, pager->key);
	mink_drv_append(&wqe, &control, sizeof(control));
	mink_drv_append(&wqe, mkc, sizeof(mkc));
	mink_drv_append(&wqe, list, sizeof(list));
	mink_drv_queue_wqe(&pager->qp->sq, &wqe);
	mink_drv_ring_sq(&pager->qp->sq);
	while (!mink_drv_poll_cq(pager->qp->send_cq, &cqe))
		expect(mink_rig_step());
	expect_eq(cqe.op_own >> 4, MINK_CQE_REQ);
}

/* A page counts as present from before the UMR that loads it, until after the one that clears it. */
void mink_rig_map(struct mink_rig_node *node, struct mink_drv_span span, uint8_t flags)
{
	struct mink_rig_pager *pager = &node->pager;
	uint32_t last = (span.addr + span.len - 1 - pager->start) / MINK_PAGE;

	for (uint32_t page = (span.addr - pager->start) / MINK_PAGE; page <= last; page++) {
		uint32_t first = page - page % BLOCK_PAGES;
		uint8_t block[BLOCK_PAGES];

		expect(page < sizeof(pager->flags));
		pager->flags[page] |= flags;
		memcpy(block, &pager->flags[first], sizeof(block));
		block[page - first] = flags;
		load_block(pager, first, block);
		pager->flags[page] = flags;
	}
}

static const struct mink_drv_ring *ring_of(const struct mink_drv *drv,
					   const struct mink_rig_fault *fault)
{
	for (const struct mink_drv_qp *qp = drv->qps; qp < drv->qps + drv->qp_count; qp++) {
		if (fault->type == MINK_PAGE_FAULT_SRQ && qp->srq &&
		    qp->srq->number == fault->queue)
			return qp->srq;
		if (fault->type != MINK_PAGE_FAULT_SRQ && qp->number == fault->queue)
			return fault->type == MINK_PAGE_FAULT_RECEIVE ? &qp->rq : &qp->sq;
	}
	return NULL;
}

/* Returns the WQE's first data segment that has the paged key. */
static struct mink_drv_span find_segment(const struct mink_rig_node *node,
					 const struct mink_rig_fault *fault)
{
	const struct mink_drv_ring *ring = ring_of(&node->drv, fault);
	bool sends = fault->type == MINK_PAGE_FAULT_SEND || fault->type == MINK_PAGE_FAULT_RESULT;

	expect(ring);
	for (uint32_t unit = sends; unit < 8; unit++) {
		const struct mink_wqe_data *data = mink_drv_entry(ring, fault->index + unit / 4);

		data += unit % 4;
		if (__be32_to_cpu(data->lkey) == node->pager.key)
			return (struct mink_drv_span){ __be64_to_cpu(data->addr),
						       __be32_to_cpu(data->byte_count),
						       node->pager.key };
	}
	return (struct mink_drv_span){};
}

bool mink_rig_poll_fault(struct mink_rig_node *node, struct mink_rig_fault *fault)
{
	struct mink_eqe eqe;

	if (!mink_drv_poll_eq(node->pager.eq, &eqe))
		return false;
	expect_eq(eqe.type, MINK_EVENT_PAGE_FAULT);
	if (eqe.sub_type == MINK_PAGE_FAULT_OF_RDMA) {
		uint32_t word = __be32_to_cpu(eqe.rdma_fault.type_token);

		*fault = (struct mink_rig_fault){ word >> 24, word & PSN_MASK, word & PSN_MASK };
		fault->range = (struct mink_drv_span){ __be64_to_cpu(eqe.rdma_fault.addr),
						       __be32_to_cpu(eqe.rdma_fault.length),
						       __be32_to_cpu(eqe.rdma_fault.rkey) };
	} else {
		uint32_t word = __be32_to_cpu(eqe.wqe_fault.type_queue);

		*fault = (struct mink_rig_fault){ word >> 24, __be32_to_cpu(eqe.wqe_fault.token),
						  word & PSN_MASK,
						  __be16_to_cpu(eqe.wqe_fault.index),
						  __be32_to_cpu(eqe.wqe_fault.bytes_done) };
		fault->range = find_segment(node, fault);
	}
	return true;
}

void mink_rig_resume_fault(struct mink_rig_node *node, struct mink_rig_fault fault, bool error)
{
	uint8_t *in = mink_drv_prepare(&node->drv, MINK_OP_PAGE_FAULT_RESUME, MINK_IN_BYTES);
	uint8_t *info = mink_at(in, MINK_PAGE_FAULT_RESUME_IN_INFO);

	mink_set(info, MINK_RESUME_ERROR, error);
	mink_set(info, MINK_RESUME_TYPE, fault.type);
	mink_set(info, MINK_RESUME_QUEUE, fault.queue);
	mink_set(info, MINK_RESUME_TOKEN, fault.token);
	mink_drv_run(&node->drv);
}

unsigned int mink_rig_serve_faults(struct mink_rig_node *node)
{
	struct mink_rig_fault fault;
	unsigned int count = 0;

	for (; mink_rig_poll_fault(node, &fault); count++) {
		if (fault.range.len)
			mink_rig_map(node, fault.range, PRESENT);
		mink_rig_resume_fault(node, fault, !fault.range.len);
	}
	return count;
}
