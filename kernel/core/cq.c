// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The firmware side of completion queues, which Ethernet and RDMA share. */
#include "core.h"

static void set_shape(const struct mink_queue_cmd *cmd, struct mink_ring_shape shape)
{
	void *cqc = mink_at(cmd->in, MINK_CQ_CMD_CONTEXT);

	mink_set(cqc, MINK_CQC_CQE_SZ, shape.log_stride - MINK_LOG_CQE_64);
	mink_set(cqc, MINK_CQC_LOG_CQ_SIZE, shape.log_size);
	mink_set(cqc, MINK_CQC_LOG_PAGE_SIZE, cmd->log_page_size);
}

/* The caller must have set the CQ's handlers, its vector and the shape of its ring. */
int mink_hw_cq_create(struct mink_dev *dev, struct mink_hw_cq *cq, struct mink_queue_cmd *cmd,
		      dma_addr_t record, u32 uarn)
{
	void *cqc = mink_at(cmd->in, MINK_CQ_CMD_CONTEXT);
	struct mink_eq *eq = mink_comp_eq(dev, cq->vector);
	int err;

	set_shape(cmd, cq->ring.shape);
	mink_set(cqc, MINK_CQC_OI, cq->ignore_overrun);
	mink_set(cqc, MINK_CQC_UAR_PAGE, uarn);
	mink_set(cqc, MINK_CQC_EQN, eq->eqn);
	mink_set(cqc, MINK_CQC_DBR_ADDR, record);
	err = mink_fw_create(dev, MINK_OP_CREATE_CQ, cmd->in, cmd->len, &cq->object.id);
	if (err)
		return err;

	err = mink_object_add(&dev->cqs, &cq->object);
	if (err)
		goto err_destroy;
	err = xa_insert(&eq->cqs, cq->object.id, cq, GFP_KERNEL);
	if (err)
		goto err_remove;
	return 0;

err_remove:
	mink_object_remove(&dev->cqs, &cq->object);
err_destroy:
	mink_fw_destroy(dev, MINK_OP_DESTROY_CQ, cq->object.id);
	return err;
}

void mink_hw_cq_destroy(struct mink_dev *dev, struct mink_hw_cq *cq)
{
	struct mink_eq *eq = mink_comp_eq(dev, cq->vector);

	xa_erase(&eq->cqs, cq->object.id);
	mink_object_remove(&dev->cqs, &cq->object);
	mink_fw_destroy(dev, MINK_OP_DESTROY_CQ, cq->object.id);
	synchronize_irq(eq->irq);
}

/*
 * Makes the device write further CQEs to the pages that `cmd` lists. The CQ's consumer must then
 * move the unpolled CQEs over with mink_cq_resize_copy().
 */
int mink_hw_cq_resize(struct mink_dev *dev, struct mink_hw_cq *cq, struct mink_queue_cmd *cmd,
		      struct mink_ring_shape shape)
{
	set_shape(cmd, shape);
	mink_set(cmd->in, MINK_IN_OP_MOD, MINK_CQ_OPMOD_RESIZE);
	mink_set(cmd->in, MINK_IN_OBJECT, cq->object.id);
	mink_set(cmd->in, MINK_CQ_CMD_SELECT,
		 MINK_CQ_RESIZE_LOG_SIZE | MINK_CQ_RESIZE_PAGE_OFFSET | MINK_CQ_RESIZE_PAGE_SIZE);
	return mink_cmd_exec(dev, MINK_OP_MODIFY_CQ, cmd->in, cmd->len, NULL, 0);
}

int mink_hw_cq_moderate(struct mink_dev *dev, struct mink_hw_cq *cq, u16 count, u16 usecs)
{
	u8 in[MINK_OFFSET(MINK_CQ_CMD_PAS)] = {};
	void *cqc = mink_at(in, MINK_CQ_CMD_CONTEXT);
	u32 max_usecs = mink_field_max(MINK_CQC_CQ_PERIOD);

	if (!mink_cap(dev, CQ_MODERATION)) {
		pci_dbg(dev->pdev, "cannot moderate a CQ: capability cq_moderation is 0\n");
		return -EOPNOTSUPP;
	}
	if (usecs > max_usecs) {
		pci_dbg(dev->pdev, "cq_period %u is above the limit of %u microseconds\n", usecs,
			max_usecs);
		return -EINVAL;
	}

	mink_set(in, MINK_IN_OP_MOD, MINK_CQ_OPMOD_MODIFY);
	mink_set(in, MINK_IN_OBJECT, cq->object.id);
	mink_set(in, MINK_CQ_CMD_SELECT, MINK_CQ_MODIFY_PERIOD | MINK_CQ_MODIFY_COUNT);
	mink_set(cqc, MINK_CQC_CQ_PERIOD, usecs);
	mink_set(cqc, MINK_CQC_CQ_MAX_COUNT, count);
	return mink_cmd_exec(dev, MINK_OP_MODIFY_CQ, in, sizeof(in), NULL, 0);
}

/* If CQEs are already waiting, the device sends the event at once, so none can be missed. */
void mink_hw_cq_arm(struct mink_dev *dev, struct mink_hw_cq *cq, enum mink_cq_arm what)
{
	u32 word = mink_cq_arm_word(READ_ONCE(cq->events), what, cq->consumer);

	WRITE_ONCE(cq->record->arm, cpu_to_be32(word));
	mink_ring_doorbell(dev, MINK_UAR_CQ_ARM, (u64)word << 32 | cq->object.id);
}

int mink_kernel_cq_create(struct mink_dev *dev, struct mink_kernel_cq *cq, unsigned int log_size,
			  unsigned int vector, void (*complete)(struct mink_hw_cq *cq))
{
	struct mink_ring_shape shape = { log_size, MINK_LOG_CQE_64, PAGE_SHIFT };
	struct mink_queue_cmd cmd = {};
	int err;

	*cq = (struct mink_kernel_cq){ .hw.complete = complete, .hw.vector = vector };
	err = mink_buf_alloc(dev, &cq->buf, mink_ring_bytes(shape));
	if (!err)
		err = mink_db_alloc(dev, &cq->record);
	if (!err)
		err = mink_buf_describe(&cq->buf, MINK_OFFSET(MINK_CQ_CMD_PAS), &cmd);
	if (!err) {
		cq->hw.ring = (struct mink_cq_ring){ cq->buf.frags, shape };
		cq->hw.record = cq->record.cpu;
		mink_cq_ring_init(&cq->hw.ring);
		err = mink_hw_cq_create(dev, &cq->hw, &cmd, cq->record.dma, dev->uarn);
	}
	kvfree(cmd.in);
	if (err) {
		mink_db_free(dev, &cq->record);
		mink_buf_free(dev, &cq->buf);
	}
	return err;
}

void mink_kernel_cq_destroy(struct mink_dev *dev, struct mink_kernel_cq *cq)
{
	mink_hw_cq_destroy(dev, &cq->hw);
	mink_db_free(dev, &cq->record);
	mink_buf_free(dev, &cq->buf);
}
