// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating and destroying queue pairs, their events, and their multicast groups. */
#include "rdma.h"
#include "trace.h"

static const struct {
	enum mink_event type;
	enum ib_event_type event;
} qp_events[] = {
	{ MINK_EVENT_COMM_EST, IB_EVENT_COMM_EST },
	{ MINK_EVENT_SQ_DRAINED, IB_EVENT_SQ_DRAINED },
	{ MINK_EVENT_SRQ_LAST_WQE, IB_EVENT_QP_LAST_WQE_REACHED },
	{ MINK_EVENT_WQ_CATAS_ERROR, IB_EVENT_QP_FATAL },
	{ MINK_EVENT_WQ_INVAL_REQ_ERROR, IB_EVENT_QP_REQ_ERR },
	{ MINK_EVENT_WQ_ACCESS_ERROR, IB_EVENT_QP_ACCESS_ERR },
};

static void mink_qp_event(struct mink_object *object, enum mink_event type)
{
	struct ib_qp *ibqp = &container_of(object, struct mink_qp, object)->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };

	for (size_t i = 0; i < ARRAY_SIZE(qp_events); i++) {
		if (qp_events[i].type != type)
			continue;
		event.event = qp_events[i].event;
		trace_mink_ib_async_event(&event, object->id);
		if (ibqp->event_handler)
			ibqp->event_handler(&event, ibqp->qp_context);
	}
}

/* Returns an enum mink_qp_service, or an error. */
int mink_qp_service(const struct mink_dev *dev, enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return MINK_QP_ST_RC;
	case IB_QPT_UC:
		return MINK_QP_ST_UC;
	case IB_QPT_UD:
		return MINK_QP_ST_UD;
	case IB_QPT_GSI:
		return MINK_QP_ST_QP1;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return mink_cap(dev, XRC) ? MINK_QP_ST_XRC : -EOPNOTSUPP;
	default:
		return -EOPNOTSUPP;
	}
}

static int check_init_attr(struct ib_device *ibdev, const struct ib_qp_init_attr *attr,
			   bool is_user)
{
	const struct mink_dev *dev = to_mink_dev(ibdev);
	u32 flags = mink_cap(dev, BLOCK_LB_MC) ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0;

	if (mink_qp_service(dev, attr->qp_type) < 0)
		return mink_refuse(ibdev, -EOPNOTSUPP,
				   "QP qp_type is %d, but must be RC, UC, UD%s or GSI",
				   attr->qp_type, mink_cap(dev, XRC) ? ", XRC" : "");
	/* A kernel work request has no field for the number of a remote SRQ. */
	if (attr->qp_type == IB_QPT_XRC_INI && !is_user)
		return mink_refuse(ibdev, -EOPNOTSUPP, "QP qp_type XRC_INI is for user space only");
	if (attr->rwq_ind_tbl)
		return mink_refuse(ibdev, -EOPNOTSUPP, "QP rwq_ind_tbl is not supported");
	return mink_check_flags(ibdev, "QP create_flags", attr->create_flags, flags);
}

static int size_kernel_queues(struct mink_qp *qp, const struct mink_wq_limits *limits)
{
	u32 max_inline =
		(limits->max_send_units - mink_sq_header_units(qp->service)) * MINK_WQE_UNIT -
		MINK_WQE_INLINE_HEADER;
	struct mink_wq_size *sq = &qp->sq.size, *rq = &qp->rq.size;
	struct ib_device *ibdev = qp->ibqp.device;
	int err;

	err = mink_check_range(ibdev, "QP max_send_wr", sq->max_wr, 0, limits->max_wr);
	err = err ?: mink_check_range(ibdev, "QP max_send_sge", sq->max_sge, 0, limits->max_sge);
	err = err ?: mink_check_range(ibdev, "QP max_inline_data", sq->max_inline, 0, max_inline);
	err = err ?: mink_check_range(ibdev, "QP max_recv_wr", rq->max_wr, 0, limits->max_wr);
	err = err ?: mink_check_range(ibdev, "QP max_recv_sge", rq->max_sge, 0, limits->max_sge);
	if (err)
		return err;
	/* Each value is within its own limit, so only the send queue's total can be too large. */
	if (mink_sq_fit(sq, qp->service, limits) || mink_rq_fit(rq, limits))
		return mink_refuse(
			ibdev, -EINVAL,
			"QP max_send_wr %u with %u SGEs and %u inline bytes needs more than %u blocks",
			sq->max_wr, sq->max_sge, sq->max_inline, limits->max_send_blocks);
	return 0;
}

static int check_user_rq(struct ib_device *ibdev, const struct mink_wq_limits *limits,
			 const struct mink_uapi_create_qp *request)
{
	int err = mink_check_range(ibdev, "QP log_rq_stride", request->log_rq_stride,
				   MINK_LOG_WQE_UNIT,
				   MINK_LOG_WQE_UNIT + mink_log_ceil(limits->max_sge));

	if (err)
		return err;
	/* The send queue follows the receive queue, and must start on a block's boundary. */
	if (request->log_rq_size + request->log_rq_stride < MINK_LOG_WQE_BLOCK)
		return mink_refuse(ibdev, -EINVAL,
				   "QP log_rq_size + log_rq_stride is %u, but must be at least %u",
				   request->log_rq_size + request->log_rq_stride,
				   MINK_LOG_WQE_BLOCK);
	return 0;
}

/* libmink lays out a user QP's rings, so only check that firmware can accept their shape. */
static int size_user_queues(struct mink_qp *qp, const struct mink_wq_limits *limits,
			    const struct mink_uapi_create_qp *request)
{
	unsigned int log_max = ilog2(limits->max_send_blocks);
	struct ib_device *ibdev = qp->ibqp.device;
	u32 flags = mink_cap(to_mink_dev(ibdev), SCTR_DATA_CQE) ? MINK_UAPI_QP_SCATTER_TO_CQE : 0;
	int err;

	err = mink_udata_check_unused(ibdev, request->comp_mask, request->reserved,
				      sizeof(request->reserved));
	err = err ?: mink_check_flags(ibdev, "QP request's flags", request->flags, flags);
	err = err   ?:
		      mink_check_range(ibdev, "QP user_index", request->user_index, 0,
				       MINK_NUMBER_MASK);
	err = err ?: mink_check_range(ibdev, "QP log_sq_size", request->log_sq_size, 0, log_max);
	err = err ?: mink_check_range(ibdev, "QP log_rq_size", request->log_rq_size, 0, log_max);
	if (!err && qp->rq.size.max_wr)
		err = check_user_rq(ibdev, limits, request);
	if (err)
		return err;

	qp->sq.size.log_size = request->log_sq_size;
	qp->sq.size.log_stride = MINK_LOG_WQE_BLOCK;
	qp->rq.size.log_size = request->log_rq_size;
	qp->rq.size.log_stride = request->log_rq_stride;
	return 0;
}

/*
 * `request` is NULL for a kernel QP. It is also NULL for an XRC target QP, which the RDMA core
 * creates without udata even on a user's behalf.
 */
static int size_queues(struct mink_qp *qp, const struct ib_qp_init_attr *attr,
		       const struct mink_uapi_create_qp *request)
{
	const struct mink_wq_limits *limits = &to_mink_rdma(qp->ibqp.device)->limits;
	const struct ib_qp_cap *cap = &attr->cap;

	if (attr->qp_type != IB_QPT_XRC_TGT)
		qp->sq.size = (struct mink_wq_size){ cap->max_send_wr, cap->max_send_sge,
						     cap->max_inline_data };
	if (qp->service != MINK_QP_ST_XRC && !attr->srq)
		qp->rq.size = (struct mink_wq_size){ cap->max_recv_wr, cap->max_recv_sge };
	return request ? size_user_queues(qp, limits, request) : size_kernel_queues(qp, limits);
}

/* A QP may lack a CQ only if nothing could ever complete on it. */
static int check_cqs(const struct mink_qp *qp)
{
	const struct ib_qp *ibqp = &qp->ibqp;
	bool receives = qp->rq.size.max_wr || (ibqp->srq && qp->service != MINK_QP_ST_XRC);

	if (qp->sq.size.max_wr && !ibqp->send_cq)
		return mink_refuse(ibqp->device, -EINVAL, "QP has a send queue but no send_cq");
	if (receives && !ibqp->recv_cq)
		return mink_refuse(ibqp->device, -EINVAL, "QP has a receive queue but no recv_cq");
	return 0;
}

static int alloc_slots(struct mink_wq *wq)
{
	if (!wq->size.max_wr)
		return 0;
	wq->slots = kvcalloc(mink_ring_size(wq->size.log_size), sizeof(*wq->slots), GFP_KERNEL);
	return wq->slots ? 0 : -ENOMEM;
}

/* The caller calls put_memory() even if this fails. */
static int get_memory(struct mink_qp *qp, const struct mink_uapi_create_qp *request)
{
	size_t bytes = mink_wq_bytes(&qp->rq.size) + mink_wq_bytes(&qp->sq.size);
	struct ib_device *ibdev = qp->ibqp.device;
	int err;

	if (qp->ibqp.qp_type == IB_QPT_XRC_TGT)
		return 0;
	err = mink_ring_get(ibdev, &qp->ring, request ? &request->ring : NULL, bytes);
	if (!err)
		err = mink_record_get(ibdev, &qp->record, request ? &request->record : NULL);
	if (err || request)
		return err;
	err = alloc_slots(&qp->sq);
	if (err)
		return err;
	return alloc_slots(&qp->rq);
}

static void put_memory(struct mink_qp *qp)
{
	kvfree(qp->rq.slots);
	kvfree(qp->sq.slots);
	mink_record_put(qp->ibqp.device, &qp->record);
	mink_ring_put(qp->ibqp.device, &qp->ring);
}

static void describe_queues(const struct mink_qp *qp, void *qpc)
{
	const struct mink_wq_size *rq = &qp->rq.size;

	if (qp->sq.size.max_wr)
		mink_set(qpc, MINK_QPC_LOG_SQ_SIZE, qp->sq.size.log_size);
	else
		mink_set(qpc, MINK_QPC_NO_SQ, 1);

	if (rq->max_wr) {
		mink_set(qpc, MINK_QPC_RQ_TYPE, MINK_RQ_TYPE_OWN);
		mink_set(qpc, MINK_QPC_LOG_RQ_SIZE, rq->log_size);
		mink_set(qpc, MINK_QPC_LOG_RQ_STRIDE, rq->log_stride - MINK_LOG_WQE_UNIT);
	} else if (qp->ibqp.srq || qp->service == MINK_QP_ST_XRC) {
		mink_set(qpc, MINK_QPC_RQ_TYPE, MINK_RQ_TYPE_SRQ);
	} else {
		mink_set(qpc, MINK_QPC_RQ_TYPE, MINK_RQ_TYPE_NONE);
	}
}

static u32 cqn_of(const struct mink_rdma *rdma, struct ib_cq *ibcq)
{
	return (ibcq ? &to_mink_cq(ibcq)->hw : &rdma->spare_cq.hw)->object.id;
}

/* Sets the QP context fields that CREATE_QP and every state transition must carry. */
void mink_qp_describe(const struct mink_qp *qp, void *qpc)
{
	const struct mink_rdma *rdma = to_mink_rdma(qp->ibqp.device);
	const struct ib_qp *ibqp = &qp->ibqp;

	mink_set(qpc, MINK_QPC_ST, qp->service);
	mink_set(qpc, MINK_QPC_PM_STATE, MINK_QP_PM_MIGRATED);
	mink_set(qpc, MINK_QPC_PD, ibqp->pd ? to_mink_pd(ibqp->pd)->pdn : rdma->spare_pdn);
	mink_set(qpc, MINK_QPC_CQN_SND, cqn_of(rdma, ibqp->send_cq));
	mink_set(qpc, MINK_QPC_CQN_RCV, cqn_of(rdma, ibqp->recv_cq));
	mink_set(qpc, MINK_QPC_DBR_ADDR, qp->record.record.dma);
}

static void describe_receiver(const struct mink_qp *qp, const struct ib_qp_init_attr *attr,
			      void *qpc)
{
	const struct mink_xrc_spares *spares = &to_mink_rdma(qp->ibqp.device)->xrc;

	if (qp->service == MINK_QP_ST_XRC) {
		mink_set(qpc, MINK_QPC_SRQN, spares->srq.object.id);
		mink_set(qpc, MINK_QPC_XRCD,
			 attr->xrcd ? to_mink_xrcd(attr->xrcd)->xrcdn : spares->xrcdn);
	} else if (attr->srq) {
		mink_set(qpc, MINK_QPC_SRQN, to_mink_srq(attr->srq)->object.id);
	}
}

static bool has_wide_entries(struct ib_cq *ibcq)
{
	return ibcq && to_mink_cq(ibcq)->hw.ring.shape.log_stride == MINK_LOG_CQE_128;
}

/* The result of a READ or an atomic can go in its CQE only if every request gets a CQE. */
static void describe_scatter_to_cqe(const struct mink_qp *qp, void *qpc)
{
	if (qp->service == MINK_QP_ST_RC || qp->service == MINK_QP_ST_UC)
		mink_set(qpc, MINK_QPC_CS_RES,
			 has_wide_entries(qp->ibqp.recv_cq) ? MINK_CS_RES_64 : MINK_CS_RES_32);
	if (qp->service == MINK_QP_ST_RC && qp->signal_all)
		mink_set(qpc, MINK_QPC_CS_REQ,
			 has_wide_entries(qp->ibqp.send_cq) ? MINK_CS_REQ_64 : MINK_CS_REQ_32);
}

static int create_in_firmware(struct mink_qp *qp, const struct ib_qp_init_attr *attr,
			      struct ib_udata *udata, const struct mink_uapi_create_qp *request)
{
	struct mink_dev *dev = to_mink_dev(qp->ibqp.device);
	struct mink_queue_cmd cmd;
	void *qpc;
	int err;

	err = mink_ring_describe(&qp->ring, MINK_OFFSET(MINK_QP_CMD_PAS), &cmd);
	if (err)
		return err;

	qpc = mink_at(cmd.in, MINK_QP_CMD_CONTEXT);
	mink_qp_describe(qp, qpc);
	describe_queues(qp, qpc);
	describe_receiver(qp, attr, qpc);
	if (request->flags & MINK_UAPI_QP_SCATTER_TO_CQE)
		describe_scatter_to_cqe(qp, qpc);
	mink_set(qpc, MINK_QPC_LOG_PAGE_SIZE, cmd.log_page_size);
	mink_set(qpc, MINK_QPC_USER_INDEX, request->user_index);
	mink_set(qpc, MINK_QPC_BLOCK_LB_MC,
		 !!(attr->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK));
	/* Fast registration takes bus addresses, so only kernel QPs may be allowed it. */
	mink_set(qpc, MINK_QPC_FRE, !!qp->sq.slots);
	/* An XRC target QP gets no UAR: it has no doorbell, and may outlive its context. */
	if (attr->qp_type != IB_QPT_XRC_TGT)
		mink_set(qpc, MINK_QPC_UAR_PAGE, mink_udata_uarn(dev, udata));

	err = mink_fw_create(dev, MINK_OP_CREATE_QP, cmd.in, cmd.len, &qp->object.id);
	kvfree(cmd.in);
	return err;
}

struct ib_qp_cap mink_qp_capabilities(const struct mink_qp *qp)
{
	return (struct ib_qp_cap){
		.max_send_wr = qp->sq.size.max_wr,
		.max_send_sge = qp->sq.size.max_sge,
		.max_inline_data = qp->sq.size.max_inline,
		.max_recv_wr = qp->rq.size.max_wr,
		.max_recv_sge = qp->rq.size.max_sge,
		.max_rdma_ctxs = qp->max_rdma_ctxs,
	};
}

static int mink_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct mink_dev *dev = to_mink_dev(ibqp->device);
	int service = mink_qp_service(dev, attr->qp_type);
	struct mink_uapi_create_qp request = {};
	struct mink_qp *qp = to_mink_qp(ibqp);
	int err;

	err = check_init_attr(ibqp->device, attr, udata);
	if (err)
		return err;
	qp->service = service;
	err = mink_udata_read(ibqp->device, udata, &request, sizeof(request));
	if (err)
		return err;
	err = size_queues(qp, attr, udata ? &request : NULL);
	if (err)
		return err;
	err = check_cqs(qp);
	if (err)
		return err;

	mutex_init(&qp->state_lock);
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	qp->signal_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->create_flags = attr->create_flags;
	qp->max_rdma_ctxs = attr->cap.max_rdma_ctxs;
	qp->object.event = mink_qp_event;

	err = get_memory(qp, udata ? &request : NULL);
	if (err)
		goto err_memory;
	err = create_in_firmware(qp, attr, udata, &request);
	if (err)
		goto err_memory;
	ibqp->qp_num = service == MINK_QP_ST_QP1 ? 1 : qp->object.id;
	err = mink_object_add(&dev->qps, &qp->object);
	if (err)
		goto err_destroy;

	attr->cap = mink_qp_capabilities(qp);
	return 0;

err_destroy:
	mink_fw_destroy(dev, MINK_OP_DESTROY_QP, qp->object.id);
err_memory:
	put_memory(qp);
	return err;
}

static int mink_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct mink_dev *dev = to_mink_dev(ibqp->device);
	struct mink_qp *qp = to_mink_qp(ibqp);

	mink_qp_stop(qp);
	mink_object_remove(&dev->qps, &qp->object);
	mink_fw_destroy(dev, MINK_OP_DESTROY_QP, qp->object.id);
	put_memory(qp);
	return 0;
}

static void describe_mcast_attachment(void *in, struct ib_qp *ibqp, const union ib_gid *gid)
{
	mink_set(in, MINK_IN_OBJECT, to_mink_qp(ibqp)->object.id);
	memcpy(mink_at(in, MINK_MCG_IN_GID), gid, sizeof(*gid));
}

static int mink_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	u8 in[MINK_MCG_IN_BYTES] = {};

	describe_mcast_attachment(in, ibqp, gid);
	return mink_cmd_exec(to_mink_dev(ibqp->device), MINK_OP_ATTACH_TO_MCG, in, sizeof(in), NULL,
			     0);
}

/*
 * Detaching must not fail, or the RDMA core could never destroy the QP. EINVAL from firmware is
 * expected: the core counts one attachment for each LID, but firmware has only one for the GID, and
 * may already have removed it.
 */
static int mink_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct mink_dev *dev = to_mink_dev(ibqp->device);
	u8 in[MINK_MCG_IN_BYTES] = {};
	int err;

	describe_mcast_attachment(in, ibqp, gid);
	err = mink_cmd_exec(dev, MINK_OP_DETACH_FROM_MCG, in, sizeof(in), NULL, 0);
	if (err && err != -EINVAL)
		mink_fw_teardown(dev, MINK_OP_DETACH_FROM_MCG, in, sizeof(in));
	return 0;
}

const struct ib_device_ops mink_qp_ops = {
	.create_qp = mink_create_qp,
	.destroy_qp = mink_destroy_qp,
	.attach_mcast = mink_attach_mcast,
	.detach_mcast = mink_detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_qp, mink_qp, ibqp),
};
