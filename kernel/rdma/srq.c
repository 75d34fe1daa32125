// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Shared receive queues. Firmware calls a basic SRQ an RMP, and has separate commands for XRC SRQs.
 * In both kinds the free WQEs form a linked list, since WQEs can complete in any order.
 */
#include <firmware-iface/wq.h>

#include "rdma.h"
#include "trace.h"

#define RMP_WQ (MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_OFFSET(MINK_RMPC_WQ))
#define RMP_LIST (RMP_WQ + MINK_OFFSET(MINK_WQ_PAS))
#define XRC_LIST MINK_OFFSET(MINK_XRC_SRQ_CMD_PAS)

static void mink_srq_event(struct mink_object *object, enum mink_event type)
{
	struct ib_srq *ibsrq = &container_of(object, struct mink_srq, object)->ibsrq;
	struct ib_event event = {
		.device = ibsrq->device,
		.element.srq = ibsrq,
		.event = type == MINK_EVENT_SRQ_RQ_LIMIT ? IB_EVENT_SRQ_LIMIT_REACHED :
							   IB_EVENT_SRQ_ERR,
	};

	trace_mink_ib_async_event(&event, object->id);
	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static struct mink_wqe_next *wqe_at(const struct mink_srq *srq, u16 index)
{
	return mink_buf_at(&srq->ring.buf, (size_t)index << srq->size.log_stride);
}

static void append_free(struct mink_srq *srq, u16 index)
{
	srq->slots[srq->tail].next = index;
	wqe_at(srq, srq->tail)->index = cpu_to_be16(index);
	srq->tail = index;
}

/* Frees the WQE that a CQE names, and returns its wr_id. */
u64 mink_srq_complete(struct mink_srq *srq, u16 index)
{
	unsigned long flags;
	u64 wr_id;

	index = mink_ring_slot(index, srq->size.log_size);
	spin_lock_irqsave(&srq->lock, flags);
	append_free(srq, index);
	wr_id = srq->slots[index].wr_id;
	spin_unlock_irqrestore(&srq->lock, flags);
	return wr_id;
}

static int post_one(struct mink_srq *srq, const struct ib_recv_wr *wr)
{
	struct mink_srq_slot *slot = &srq->slots[srq->head];

	if ((u32)wr->num_sge > srq->size.max_sge)
		return -EINVAL;
	if (srq->head == srq->tail)
		return -ENOMEM;

	mink_fill_scatter_list((struct mink_wqe_data *)(wqe_at(srq, srq->head) + 1),
			       BIT(srq->size.log_stride) / MINK_WQE_UNIT - 1, wr);
	trace_mink_ib_post_srq_recv(srq->ibsrq.device, srq->object.id, wr, srq->head);
	slot->wr_id = wr->wr_id;
	srq->head = slot->next;
	srq->posted++;
	return 0;
}

static int mink_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			      const struct ib_recv_wr **bad_wr)
{
	struct mink_srq *srq = to_mink_srq(ibsrq);
	struct mink_wq_dbr *record = srq->record.record.cpu;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one(srq, wr);
		if (err)
			*bad_wr = wr;
	}
	/* Finish the WQEs first: the device may fetch them once the record counts them. */
	dma_wmb();
	WRITE_ONCE(record->recv, cpu_to_be32(srq->posted));
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

static int link_kernel_ring(struct mink_srq *srq)
{
	spin_lock_init(&srq->lock);
	srq->slots = kvcalloc(mink_ring_size(srq->size.log_size), sizeof(*srq->slots), GFP_KERNEL);
	if (!srq->slots)
		return -ENOMEM;
	for (u32 i = 1; i < mink_ring_size(srq->size.log_size); i++)
		append_free(srq, i);
	return 0;
}

static void describe_rmp(const struct mink_srq *srq, const struct mink_srq_links *links,
			 const struct mink_queue_cmd *cmd)
{
	void *wq = cmd->in + RMP_WQ;

	mink_set(mink_at(cmd->in, MINK_WQ_CMD_CONTEXT), MINK_RMPC_STATE, MINK_WQ_STATE_RDY);
	mink_set(wq, MINK_WQ_TYPE, MINK_WQ_TYPE_LINKED_LIST);
	mink_set(wq, MINK_WQ_PD, links->pdn);
	mink_set(wq, MINK_WQ_DBR_ADDR, srq->record.record.dma);
	mink_set(wq, MINK_WQ_LOG_SIZE, srq->size.log_size);
	mink_set(wq, MINK_WQ_LOG_STRIDE, srq->size.log_stride);
	mink_set(wq, MINK_WQ_LOG_PAGE_SIZE, cmd->log_page_size);
}

static void describe_xrc(const struct mink_srq *srq, const struct mink_srq_links *links,
			 const struct mink_queue_cmd *cmd)
{
	void *context = mink_at(cmd->in, MINK_XRC_SRQ_CMD_CONTEXT);

	mink_set(context, MINK_XRC_SRQC_PD, links->pdn);
	mink_set(context, MINK_XRC_SRQC_XRCD, links->xrcdn);
	mink_set(context, MINK_XRC_SRQC_CQN, links->cqn);
	mink_set(context, MINK_XRC_SRQC_USER_INDEX, links->user_index);
	mink_store64(mink_at(context, MINK_XRC_SRQC_DBR_ADDR), srq->record.record.dma);
	mink_set(context, MINK_XRC_SRQC_LOG_SIZE, srq->size.log_size);
	mink_set(context, MINK_XRC_SRQC_LOG_STRIDE, srq->size.log_stride - MINK_LOG_WQE_UNIT);
	mink_set(context, MINK_XRC_SRQC_LOG_PAGE_SIZE, cmd->log_page_size);
}

static int arm_rmp(struct mink_dev *dev, u32 id, u16 limit)
{
	u8 in[RMP_LIST] = {};

	mink_set(in, MINK_IN_OBJECT, id);
	mink_set(in, MINK_WQ_CMD_STATE, MINK_WQ_STATE_RDY);
	mink_set(in, MINK_WQ_CMD_SELECT, MINK_SELECT_RMP_LWM);
	mink_set(mink_at(in, MINK_WQ_CMD_CONTEXT), MINK_RMPC_STATE, MINK_WQ_STATE_RDY);
	mink_set(in + RMP_WQ, MINK_WQ_LWM, limit);
	return mink_cmd_exec(dev, MINK_OP_MODIFY_RMP, in, sizeof(in), NULL, 0);
}

static int arm_xrc(struct mink_dev *dev, u32 id, u16 limit)
{
	u8 in[MINK_IN_BYTES] = {};

	mink_set(in, MINK_IN_OP_MOD, MINK_ARM_SRQ);
	mink_set(in, MINK_IN_OBJECT, id);
	mink_set(in, MINK_ARM_SRQ_IN_LWM, limit);
	return mink_cmd_exec(dev, MINK_OP_ARM_XRC_SRQ, in, sizeof(in), NULL, 0);
}

/* The commands and layouts of each kind of SRQ, indexed by is_xrc. */
static const struct srq_kind {
	enum mink_opcode create, query, destroy;
	size_t limit_offset;
	unsigned int limit_field;
	void (*describe)(const struct mink_srq *srq, const struct mink_srq_links *links,
			 const struct mink_queue_cmd *cmd);
	int (*arm)(struct mink_dev *dev, u32 id, u16 limit);
} kinds[] = {
	{ MINK_OP_CREATE_RMP, MINK_OP_QUERY_RMP, MINK_OP_DESTROY_RMP, RMP_WQ, MINK_WQ_LWM,
	  describe_rmp, arm_rmp },
	{ MINK_OP_CREATE_XRC_SRQ, MINK_OP_QUERY_XRC_SRQ, MINK_OP_DESTROY_XRC_SRQ,
	  MINK_OFFSET(MINK_XRC_SRQ_CMD_CONTEXT), MINK_XRC_SRQC_LWM, describe_xrc, arm_xrc },
};

/* The page list has the same offset in both kinds of command, so RMP_LIST serves for both. */
static_assert(RMP_LIST == XRC_LIST);

static void put_memory(struct mink_rdma *rdma, struct mink_srq *srq)
{
	kvfree(srq->slots);
	mink_record_put(&rdma->ibdev, &srq->record);
	mink_ring_put(&rdma->ibdev, &srq->ring);
}

/* The caller has set srq->size and srq->is_xrc. `request` is NULL for a kernel SRQ. */
int mink_srq_open(struct mink_rdma *rdma, struct mink_srq *srq, const struct mink_srq_links *links,
		  const struct mink_uapi_create_srq *request)
{
	const struct srq_kind *kind = &kinds[srq->is_xrc];
	struct mink_queue_cmd cmd;
	int err;

	err = mink_ring_get(&rdma->ibdev, &srq->ring, request ? &request->ring : NULL,
			    mink_wq_bytes(&srq->size));
	if (!err)
		err = mink_record_get(&rdma->ibdev, &srq->record,
				      request ? &request->record : NULL);
	if (!err && !request)
		err = link_kernel_ring(srq);
	if (!err)
		err = mink_ring_describe(&srq->ring, RMP_LIST, &cmd);
	if (err)
		goto err_memory;

	kind->describe(srq, links, &cmd);
	err = mink_fw_create(rdma->dev, kind->create, cmd.in, cmd.len, &srq->object.id);
	kvfree(cmd.in);
	if (err)
		goto err_memory;
	err = mink_object_add(&rdma->dev->srqs, &srq->object);
	if (err)
		goto err_destroy;
	return 0;

err_destroy:
	mink_fw_destroy(rdma->dev, kind->destroy, srq->object.id);
err_memory:
	put_memory(rdma, srq);
	return err;
}

void mink_srq_close(struct mink_rdma *rdma, struct mink_srq *srq)
{
	mink_object_remove(&rdma->dev->srqs, &srq->object);
	mink_fw_destroy(rdma->dev, kinds[srq->is_xrc].destroy, srq->object.id);
	put_memory(rdma, srq);
}

static int size_kernel_ring(struct mink_rdma *rdma, struct mink_wq_size *size)
{
	const struct mink_wq_limits *limits = &rdma->limits;

	if (mink_srq_fit(size, limits))
		return mink_refuse(
			&rdma->ibdev, -EINVAL,
			"SRQ max_wr is %u and max_sge %u, but must be from 1 to %u and at most %u",
			size->max_wr, size->max_sge, limits->max_srq_wr, limits->max_sge);
	return 0;
}

/* libmink lays out a user SRQ's ring, so only check that firmware can accept its shape. */
static int size_user_ring(struct mink_rdma *rdma, struct mink_wq_size *size,
			  const struct mink_uapi_create_srq *request)
{
	unsigned int max_log_stride = MINK_LOG_WQE_UNIT + mink_log_ceil(rdma->limits.max_sge + 1);
	unsigned int max_log_size = mink_log_ceil(rdma->limits.max_srq_wr);
	struct ib_device *ibdev = &rdma->ibdev;
	int err;

	err = mink_udata_check_unused(ibdev, request->comp_mask, request->reserved,
				      sizeof(request->reserved));
	err = err   ?:
		      mink_check_range(ibdev, "SRQ user_index", request->user_index, 0,
				       MINK_NUMBER_MASK);
	err = err ?: mink_check_range(ibdev, "SRQ log_size", request->log_size, 0, max_log_size);
	err = err   ?:
		      mink_check_range(ibdev, "SRQ log_stride", request->log_stride,
				       MINK_LOG_WQE_UNIT + 1, max_log_stride);
	if (err)
		return err;
	if (!size->max_wr)
		return mink_refuse(ibdev, -EINVAL, "SRQ max_wr must be at least 1");

	size->log_size = request->log_size;
	size->log_stride = request->log_stride;
	return 0;
}

static int mink_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			   struct ib_udata *udata)
{
	struct mink_srq_links links = { .pdn = to_mink_pd(ibsrq->pd)->pdn };
	struct mink_rdma *rdma = to_mink_rdma(ibsrq->device);
	struct mink_uapi_create_srq request = {};
	struct mink_srq *srq = to_mink_srq(ibsrq);
	int err;

	srq->is_xrc = init->srq_type == IB_SRQT_XRC;
	if (srq->is_xrc ? !udata : init->srq_type != IB_SRQT_BASIC)
		return mink_refuse(ibsrq->device, -EOPNOTSUPP,
				   "SRQ srq_type is %d, but must be BASIC, or XRC in user space",
				   init->srq_type);
	err = mink_udata_read(ibsrq->device, udata, &request, sizeof(request));
	if (err)
		return err;

	srq->size = (struct mink_wq_size){ init->attr.max_wr, init->attr.max_sge };
	err = udata ? size_user_ring(rdma, &srq->size, &request) :
		      size_kernel_ring(rdma, &srq->size);
	if (err)
		return err;

	if (srq->is_xrc) {
		links.xrcdn = to_mink_xrcd(init->ext.xrc.xrcd)->xrcdn;
		links.cqn = to_mink_cq(init->ext.cq)->hw.object.id;
		links.user_index = request.user_index;
	}
	srq->object.event = mink_srq_event;
	err = mink_srq_open(rdma, srq, &links, udata ? &request : NULL);
	if (err)
		return err;

	if (srq->is_xrc)
		ibsrq->ext.xrc.srq_num = srq->object.id;
	init->attr.max_wr = srq->size.max_wr;
	init->attr.max_sge = srq->size.max_sge;
	return 0;
}

static int mink_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			   enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mink_srq *srq = to_mink_srq(ibsrq);
	int err = mink_udata_expect_none(ibsrq->device, udata);

	if (err || !mask)
		return err;
	/* Firmware cannot resize an SRQ. */
	err = mink_check_flags(ibsrq->device, "SRQ attr_mask", mask, IB_SRQ_LIMIT);
	if (!err)
		err = mink_check_range(ibsrq->device, "SRQ srq_limit", attr->srq_limit, 0,
				       mink_ring_mask(srq->size.log_size));
	if (err)
		return err;
	return kinds[srq->is_xrc].arm(to_mink_dev(ibsrq->device), srq->object.id, attr->srq_limit);
}

static int mink_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mink_srq *srq = to_mink_srq(ibsrq);
	const struct srq_kind *kind = &kinds[srq->is_xrc];
	u8 out[RMP_LIST];
	int err;

	err = mink_fw_query(to_mink_dev(ibsrq->device), kind->query, srq->object.id, out,
			    sizeof(out));
	if (err)
		return err;
	attr->max_wr = srq->size.max_wr;
	attr->max_sge = srq->size.max_sge;
	attr->srq_limit = mink_get(out + kind->limit_offset, kind->limit_field);
	return 0;
}

static int mink_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	mink_srq_close(to_mink_rdma(ibsrq->device), to_mink_srq(ibsrq));
	return 0;
}

const struct ib_device_ops mink_srq_ops = {
	.create_srq = mink_create_srq,
	.modify_srq = mink_modify_srq,
	.query_srq = mink_query_srq,
	.destroy_srq = mink_destroy_srq,
	.post_srq_recv = mink_post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, mink_srq, ibsrq),
};
