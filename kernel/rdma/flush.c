// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Completing the work requests that a failed device never will.
 *
 * Kernel users wait for every request to complete before they release a device, so the driver
 * flushes their requests in software. A user CQ is marked as abandoned instead, which makes polling
 * it fail.
 */
#include <linux/highmem.h>

#include "rdma.h"
#include "trace.h"

static bool has_outstanding(struct mink_cq *cq)
{
	struct mink_wq *wq;
	bool found = false;

	spin_lock_irq(&cq->lock);
	list_for_each_entry(wq, &cq->queues, cq_link)
		found |= mink_wq_is_outstanding(wq);
	spin_unlock_irq(&cq->lock);
	return found;
}

static void mink_flush_notify(struct work_struct *work)
{
	struct mink_cq *cq = container_of(work, struct mink_cq, flush_work);

	if (has_outstanding(cq) && test_and_clear_bit(0, &cq->armed))
		cq->hw.complete(&cq->hw);
}

void mink_flush_init_cq(struct mink_cq *cq)
{
	INIT_LIST_HEAD(&cq->queues);
	INIT_WORK(&cq->flush_work, mink_flush_notify);
}

static void set_listed(struct mink_qp *qp, struct mink_wq *wq, struct ib_cq *ibcq, bool listed)
{
	struct mink_cq *cq = to_mink_cq(ibcq);

	if (!wq->slots || listed == !!wq->ibqp)
		return;
	spin_lock_irq(&cq->lock);
	wq->ibqp = listed ? &qp->ibqp : NULL;
	if (listed)
		list_add_tail(&wq->cq_link, &cq->queues);
	else
		list_del(&wq->cq_link);
	spin_unlock_irq(&cq->lock);
}

/*
 * These two put a QP's work queues on their CQs' lists, and take them off. They do nothing if
 * repeated, or for a user QP. The caller holds the QP's state lock.
 */
void mink_flush_add_qp(struct mink_qp *qp)
{
	set_listed(qp, &qp->sq, qp->ibqp.send_cq, true);
	set_listed(qp, &qp->rq, qp->ibqp.recv_cq, true);
}

void mink_flush_remove_qp(struct mink_qp *qp)
{
	set_listed(qp, &qp->sq, qp->ibqp.send_cq, false);
	set_listed(qp, &qp->rq, qp->ibqp.recv_cq, false);
}

/*
 * Returns flush errors for outstanding requests. The caller holds the CQ's lock, and has already
 * polled every CQE that the device wrote.
 */
int mink_flush_poll(struct mink_cq *cq, int count, struct ib_wc *wc)
{
	struct mink_wq *wq;
	int polled = 0;

	list_for_each_entry(wq, &cq->queues, cq_link) {
		for (; polled < count && mink_wq_is_outstanding(wq); polled++) {
			wc[polled] = (struct ib_wc){
				.qp = wq->ibqp,
				.status = IB_WC_WR_FLUSH_ERR,
				.port_num = MINK_PORT,
			};
			mink_wq_retire(wq, wq->oldest, &wc[polled]);
			trace_mink_ib_completion(cq, &wc[polled]);
		}
	}
	return polled;
}

/*
 * Called after posting or arming. If the device has failed, raises the completion event that it no
 * longer can. That happens in a work item, because the handler may post or arm again.
 */
void mink_flush_if_failed(struct ib_cq *ibcq)
{
	/*
	 * Order the caller's post or arming before the check. Then either we see the failure here,
	 * or the work that mink_cq_abandon() schedules sees the post or arming.
	 */
	smp_mb();
	if (ibcq && mink_has_failed(to_mink_dev(ibcq->device)))
		schedule_work(&to_mink_cq(ibcq)->flush_work);
}

/* Tells the CQ's user that the device will write no more CQEs to it. */
void mink_cq_abandon(struct mink_cq *cq)
{
	struct ib_umem *umem = cq->record.umem;
	struct mink_uapi_cq_record *record;

	if (!umem) {
		mink_flush_if_failed(&cq->ibcq);
		return;
	}
	record = kmap_local_page(sg_page(umem->sgt_append.sgt.sgl)) + ib_umem_offset(umem);
	WRITE_ONCE(record->abandoned, 1);
	kunmap_local(record);
}
