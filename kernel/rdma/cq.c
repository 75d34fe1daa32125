// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating, resizing and destroying completion queues. */
#include <linux/module.h>

#include <firmware-iface/cq_resize.h>

#include "rdma.h"
#include "trace.h"

#define CREATE_FLAGS (IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION | IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN)

static bool wide_cqes;
module_param(wide_cqes, bool, 0644);
MODULE_PARM_DESC(wide_cqes, "Give new kernel CQs 128-byte entries, whatever the cache line");

static void mink_cq_complete(struct mink_hw_cq *hw)
{
	struct mink_cq *cq = container_of(hw, struct mink_cq, hw);
	struct ib_cq *ibcq = &cq->ibcq;

	clear_bit(0, &cq->armed);
	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void mink_cq_event(struct mink_object *object, enum mink_event type)
{
	struct ib_cq *ibcq = &container_of(object, struct mink_cq, hw.object)->ibcq;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (type == MINK_EVENT_DEVICE_FATAL) {
		mink_cq_abandon(to_mink_cq(ibcq));
		return;
	}
	trace_mink_ib_async_event(&event, object->id);
	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

/*
 * Pins or allocates the memory for `ring`, whose shape the caller has set, and allocates a command
 * that lists its pages.
 */
static int prepare_ring(struct ib_device *ibdev, struct mink_ring_mem *mem,
			struct mink_cq_ring *ring, const u64 *user_addr, struct mink_queue_cmd *cmd)
{
	int err = mink_ring_get(ibdev, mem, user_addr, mink_ring_bytes(ring->shape));

	if (err)
		return err;
	ring->frags = mem->buf.frags;
	if (ring->frags)
		mink_cq_ring_init(ring);
	return mink_ring_describe(mem, MINK_OFFSET(MINK_CQ_CMD_PAS), cmd);
}

static int read_create_request(struct ib_device *ibdev, struct ib_udata *udata,
			       struct mink_uapi_create_cq *request)
{
	int err;

	request->log_stride = READ_ONCE(wide_cqes) || cache_line_size() >= 128 ? MINK_LOG_CQE_128 :
										 MINK_LOG_CQE_64;
	err = mink_udata_read(ibdev, udata, request, sizeof(*request));
	if (!err)
		err = mink_udata_check_unused(ibdev, request->comp_mask, request->reserved,
					      sizeof(request->reserved));
	if (!err)
		err = mink_check_range(ibdev, "CQ log_stride", request->log_stride, MINK_LOG_CQE_64,
				       MINK_LOG_CQE_128);
	if (!err && !IS_ALIGNED(request->record, sizeof(struct mink_uapi_cq_record)))
		err = mink_refuse(ibdev, -EINVAL, "CQ record at %#llx must be aligned to %zu bytes",
				  request->record, sizeof(struct mink_uapi_cq_record));
	return err;
}

static int check_create_attr(struct ib_device *ibdev, const struct ib_cq_init_attr *attr)
{
	const struct mink_dev *dev = to_mink_dev(ibdev);
	int err;

	err = mink_check_flags(ibdev, "CQ flags", attr->flags, CREATE_FLAGS);
	err = err ?: mink_check_range(ibdev, "CQ cqe", attr->cqe, 0, mink_max_cqe(dev));
	err = err   ?:
		      mink_check_range(ibdev, "CQ comp_vector", attr->comp_vector, 0,
				       dev->comp_vectors - 1);
	return err;
}

static void put_memory(struct mink_cq *cq)
{
	mink_record_put(cq->ibcq.device, &cq->record);
	mink_ring_put(cq->ibcq.device, &cq->ring);
}

static int mink_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct mink_cq *cq = to_mink_cq(ibcq);

	mink_hw_cq_destroy(to_mink_dev(ibcq->device), &cq->hw);
	/*
	 * When the device is removed, the RDMA core destroys CQs that their processes still poll.
	 * Mark the CQ, so that polling fails and does not spin for ever.
	 */
	mink_cq_abandon(cq);
	cancel_work_sync(&cq->flush_work);
	put_memory(cq);
	return 0;
}

static int mink_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct mink_dev *dev = to_mink_dev(ibcq->device);
	struct mink_uapi_create_cq_resp response = {};
	struct mink_uapi_create_cq request = {};
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_queue_cmd cmd = {};
	int err;

	err = check_create_attr(ibcq->device, attr);
	if (err)
		return err;
	err = read_create_request(ibcq->device, udata, &request);
	if (err)
		return err;

	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->lock);
	mink_flush_init_cq(cq);
	cq->is_strict = !udata && mink_is_strict(dev);
	cq->hw = (struct mink_hw_cq){
		.object.event = mink_cq_event,
		.complete = mink_cq_complete,
		.vector = attr->comp_vector,
		.ignore_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
		.ring.shape = { mink_cq_log_size(attr->cqe), request.log_stride, PAGE_SHIFT },
	};
	ibcq->cqe = mink_ring_mask(cq->hw.ring.shape.log_size);

	err = prepare_ring(ibcq->device, &cq->ring, &cq->hw.ring, udata ? &request.ring : NULL,
			   &cmd);
	if (!err)
		err = mink_record_get(ibcq->device, &cq->record, udata ? &request.record : NULL);
	if (!err)
		err = mink_hw_cq_create(dev, &cq->hw, &cmd, cq->record.record.dma,
					mink_udata_uarn(dev, udata));
	kvfree(cmd.in);
	if (err) {
		put_memory(cq);
		return err;
	}
	cq->hw.record = cq->record.record.cpu;

	response.cqn = cq->hw.object.id;
	err = mink_udata_write(udata, &response, sizeof(response));
	if (err)
		mink_destroy_cq(ibcq, udata);
	return err;
}

static int mink_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	return mink_hw_cq_moderate(to_mink_dev(ibcq->device), &to_mink_cq(ibcq)->hw, count, usecs);
}

/* Copies the unpolled CQEs to the new ring, and makes the poller continue there. */
static int follow_resize(struct mink_cq *cq)
{
	struct mink_hw_cq *hw = &cq->hw;
	u32 pending;
	int err;

	pending = mink_cq_pending(&hw->ring, hw->consumer);
	/* Copy the CQEs only after reading the owner bits that showed them to be ready. */
	dma_rmb();
	err = mink_cq_resize_copy(&cq->next_ring, &hw->ring, &hw->consumer, pending);
	hw->ring = cq->next_ring;
	mink_hw_cq_release(hw);
	return err;
}

/*
 * The CQ can be polled while firmware resizes it. A poller may then reach the resize CQE before the
 * command returns, so the new ring is published first.
 */
static int resize_kernel_cq(struct mink_cq *cq, const struct mink_cq_ring *ring,
			    struct mink_queue_cmd *cmd)
{
	struct mink_dev *dev = to_mink_dev(cq->ibcq.device);
	bool lost = false;
	int err;

	spin_lock_irq(&cq->lock);
	cq->next_ring = *ring;
	spin_unlock_irq(&cq->lock);

	err = mink_hw_cq_resize(dev, &cq->hw, cmd, ring->shape);

	spin_lock_irq(&cq->lock);
	/*
	 * If a poller reached the resize CQE, it has switched to the new ring. The resize has then
	 * happened, whatever status the command returned.
	 */
	if (!cq->next_ring.frags)
		err = 0;
	else if (!err)
		lost = follow_resize(cq);
	cq->next_ring.frags = NULL;
	spin_unlock_irq(&cq->lock);

	if (lost)
		mink_fail(dev, "it resized CQ %#x and left no marker", cq->hw.object.id);
	return err;
}

/* For a user CQ, libmink blocks polling and copies the CQEs itself once this returns. */
static int resize_user_cq(struct mink_cq *cq, const struct mink_cq_ring *ring,
			  struct mink_queue_cmd *cmd)
{
	int err = mink_hw_cq_resize(to_mink_dev(cq->ibcq.device), &cq->hw, cmd, ring->shape);

	if (!err)
		cq->hw.ring = *ring;
	return err;
}

static int mink_resize_cq(struct ib_cq *ibcq, MINK_CQ_ENTRIES entries, struct ib_udata *udata)
{
	struct mink_dev *dev = to_mink_dev(ibcq->device);
	struct mink_uapi_resize_cq request = {};
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_queue_cmd cmd = {};
	struct mink_ring_mem mem = {};
	struct mink_cq_ring ring;
	int err;

	if (!mink_cap(dev, CQ_RESIZE))
		return mink_refuse(ibcq->device, -EOPNOTSUPP, "the device cannot resize a CQ");
	err = mink_udata_read(ibcq->device, udata, &request, sizeof(request));
	if (!err)
		err = mink_udata_check_unused(ibcq->device, request.comp_mask, &request.reserved,
					      sizeof(request.reserved));
	if (!err)
		err = mink_check_range(ibcq->device, "CQ cqe", entries, 1, mink_max_cqe(dev));
	if (err)
		return err;

	guard(mutex)(&cq->resize_lock);
	ring.shape = cq->hw.ring.shape;
	ring.shape.log_size = mink_cq_log_size(entries);
	if (!udata && ring.shape.log_size == cq->hw.ring.shape.log_size)
		return 0;

	err = prepare_ring(ibcq->device, &mem, &ring, udata ? &request.ring : NULL, &cmd);
	if (!err)
		err = udata ? resize_user_cq(cq, &ring, &cmd) : resize_kernel_cq(cq, &ring, &cmd);
	if (!err) {
		swap(cq->ring, mem);
		ibcq->cqe = mink_ring_mask(ring.shape.log_size);
	}
	kvfree(cmd.in);
	mink_ring_put(ibcq->device, &mem);
	return err;
}

const struct ib_device_ops mink_cq_ops = {
	.create_cq = mink_create_cq,
	.modify_cq = mink_modify_cq,
	.MINK_RESIZE_CQ_OP = mink_resize_cq,
	.destroy_cq = mink_destroy_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, mink_cq, ibcq),
};
