// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Changing the PD and rights of a key that is in use.
 *
 * No command does that, only a WQE on a QP of a privileged type. It is rare, so each
 * change gets a QP of its own: there is nothing to share, and no error to recover from.
 */
#include "rdma.h"

#define UMR_TIMEOUT (60 * HZ)
#define LOG_WQE_BLOCKS 1

#define CHANGE_MASK                                                                  \
	(MINK_UMR_MASK_PD | MINK_UMR_MASK_LR | MINK_UMR_MASK_LW | MINK_UMR_MASK_RR | \
	 MINK_UMR_MASK_RW)

struct change_wqe {
	struct mink_wqe_ctrl ctrl;
	struct mink_wqe_umr umr;
	u8 mkc[MINK_MKC_BYTES];
};
static_assert(sizeof(struct change_wqe) == MINK_WQE_BLOCK << LOG_WQE_BLOCKS);

struct umr_queue {
	struct mink_rdma *rdma;
	struct mink_own_cq cq;
	struct mink_buf buf;
	struct mink_record record;
	u32 qpn;
};

static void mink_umr_complete(struct mink_hw_cq *cq)
{
	wake_up_all(&container_of(cq, struct umr_queue, cq.hw)->rdma->dev->cmd.wait);
}

static void describe_qp(const struct umr_queue *queue, void *qpc)
{
	mink_set(qpc, MINK_QPC_ST, MINK_QP_ST_REG_UMR);
	mink_set(qpc, MINK_QPC_PM_STATE, MINK_QP_PM_MIGRATED);
	mink_set(qpc, MINK_QPC_PD, queue->rdma->spare_pdn);
	mink_set(qpc, MINK_QPC_UAR_PAGE, queue->rdma->dev->uarn);
	mink_set(qpc, MINK_QPC_CQN_SND, queue->cq.hw.object.id);
	mink_set(qpc, MINK_QPC_CQN_RCV, queue->cq.hw.object.id);
	mink_set(qpc, MINK_QPC_DBR_ADDR, queue->record.dma);
	mink_set(qpc, MINK_QPC_LOG_SQ_SIZE, LOG_WQE_BLOCKS);
	mink_set(qpc, MINK_QPC_RQ_TYPE, MINK_RQ_TYPE_NONE);
	mink_set(qpc, MINK_QPC_FRE, 1);
	mink_set(qpc, MINK_QPC_MTU, IB_MTU_4096);
	mink_set(qpc, MINK_QPC_LOG_MSG_MAX, ilog2(SZ_4K));
	mink_set(qpc, MINK_QPC_COUNTER_SET_ID, queue->rdma->counter_set);
	mink_set(mink_at(qpc, MINK_QPC_PATH), MINK_PATH_PORT, MINK_PORT);
}

static int create_qp(struct umr_queue *queue)
{
	struct mink_queue_cmd cmd;
	void *qpc;
	int err;

	err = mink_buf_describe(&queue->buf, MINK_OFFSET(MINK_QP_CMD_PAS), &cmd);
	if (err)
		return err;
	qpc = mink_at(cmd.in, MINK_QP_CMD_CONTEXT);
	describe_qp(queue, qpc);
	mink_set(qpc, MINK_QPC_LOG_PAGE_SIZE, cmd.log_page_size);
	err = mink_fw_create(queue->rdma->dev, MINK_OP_CREATE_QP, cmd.in, cmd.len, &queue->qpn);
	kvfree(cmd.in);
	return err;
}

static int make_ready(const struct umr_queue *queue)
{
	static const enum mink_opcode steps[] = { MINK_OP_RST2INIT_QP, MINK_OP_INIT2RTR_QP,
						  MINK_OP_RTR2RTS_QP };
	u8 in[MINK_OFFSET(MINK_QP_CMD_PAS)] = {};
	int err = 0;

	mink_set(in, MINK_IN_OBJECT, queue->qpn);
	describe_qp(queue, mink_at(in, MINK_QP_CMD_CONTEXT));
	for (size_t i = 0; !err && i < ARRAY_SIZE(steps); i++)
		err = mink_cmd_exec(queue->rdma->dev, steps[i], in, sizeof(in), NULL, 0);
	return err;
}

static int run_wqe(struct umr_queue *queue, u32 key, u32 pdn, int access)
{
	struct change_wqe *wqe = mink_buf_at(&queue->buf, 0);
	struct mink_wq_dbr *record = queue->record.cpu;
	struct mink_dev *dev = queue->rdma->dev;
	const struct mink_cqe *cqe;

	wqe->ctrl.index_opcode = cpu_to_be32(MINK_WQE_OP_UMR);
	wqe->ctrl.qpn_units = cpu_to_be32(queue->qpn << 8 | sizeof(*wqe) / MINK_WQE_UNIT);
	wqe->ctrl.flags = MINK_WQE_SIGNALED | queue->rdma->umr_fence;
	wqe->ctrl.imm = cpu_to_be32(key);
	wqe->umr.flags = MINK_UMR_INLINE | MINK_UMR_CHECK_IN_USE;
	wqe->umr.mask = cpu_to_be64(CHANGE_MASK | (dev->has_atomics ? MINK_UMR_MASK_A : 0));
	mink_mkc_set_access(wqe->mkc, access);
	mink_set(wqe->mkc, MINK_MKC_PD, pdn);
	mink_set(wqe->mkc, MINK_MKC_QPN, MINK_MKEY_ANY_QP);
	mink_set(wqe->mkc, MINK_MKC_VARIANT, key);

	mink_hw_cq_arm(dev, &queue->cq.hw, MINK_CQ_ARM_NEXT);
	/* The device may fetch the WQE as soon as the record counts it. */
	dma_wmb();
	WRITE_ONCE(record->send, cpu_to_be32(mink_ring_size(LOG_WQE_BLOCKS)));
	mink_ring_doorbell(dev, MINK_UAR_SEND, mink_load64(&wqe->ctrl));

	/* Where commands wait, because a failure of the device wakes those. */
	wait_event_timeout(dev->cmd.wait,
			   (cqe = mink_hw_cq_next(&queue->cq.hw)) || mink_has_failed(dev),
			   UMR_TIMEOUT);
	if (!cqe) {
		/* We no longer know which rights the key has. */
		mink_fail(dev, "no completion for a change of key %#x", key);
		return -EIO;
	}
	return mink_cqe_opcode(cqe) == MINK_CQE_REQ ? 0 : -EIO;
}

int mink_umr_change_key(struct mink_rdma *rdma, u32 key, u32 pdn, int access)
{
	struct umr_queue queue = { .rdma = rdma };
	struct mink_dev *dev = rdma->dev;
	int err;

	err = mink_own_cq_create(dev, &queue.cq, mink_cq_log_size(1), mink_umr_complete);
	if (err)
		return err;
	err = mink_buf_alloc(dev, &queue.buf, sizeof(struct change_wqe));
	if (!err)
		err = mink_record_alloc(dev, &queue.record);
	if (!err)
		err = create_qp(&queue);
	if (!err) {
		err = make_ready(&queue);
		if (!err)
			err = run_wqe(&queue, key, pdn, access);
		mink_fw_destroy(dev, MINK_OP_2RST_QP, queue.qpn);
		mink_fw_destroy(dev, MINK_OP_DESTROY_QP, queue.qpn);
	}
	mink_record_free(dev, &queue.record);
	mink_buf_free(dev, &queue.buf);
	mink_own_cq_destroy(dev, &queue.cq);
	return err;
}
