// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating, changing and destroying queue pairs. */
#include <stdlib.h>
#include <string.h>

#include "mink.h"

#define QP_ATTRS                                                                       \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | IBV_QP_INIT_ATTR_CREATE_FLAGS | \
	 IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

#define ON(service) (1U << MINK_QP_ST_##service)
#define RELIABLE (ON(RC) | ON(XRC))
#define CONNECTED (RELIABLE | ON(UC))
#define OPERATION(name, flag, services, feature) \
	{ IBV_WR_##name, IBV_QP_EX_WITH_##flag, services, feature }

/* For each send opcode: its ibv_wr_*() flag, and the QP types and device feature it needs. */
static const struct {
	enum ibv_wr_opcode opcode;
	uint64_t flag;
	uint32_t services;
	uint64_t feature;
} operations[] = {
	OPERATION(SEND, SEND, CONNECTED | ON(UD), 0),
	OPERATION(SEND_WITH_IMM, SEND_WITH_IMM, CONNECTED | ON(UD), 0),
	OPERATION(SEND_WITH_INV, SEND_WITH_INV, RELIABLE, 0),
	OPERATION(RDMA_WRITE, RDMA_WRITE, CONNECTED, 0),
	OPERATION(RDMA_WRITE_WITH_IMM, RDMA_WRITE_WITH_IMM, CONNECTED, 0),
	OPERATION(RDMA_READ, RDMA_READ, RELIABLE, 0),
	OPERATION(BIND_MW, BIND_MW, CONNECTED, 0),
	OPERATION(LOCAL_INV, LOCAL_INV, CONNECTED, 0),
	OPERATION(ATOMIC_CMP_AND_SWP, ATOMIC_CMP_AND_SWP, RELIABLE, MINK_UAPI_FEATURE_ATOMIC),
	OPERATION(ATOMIC_FETCH_AND_ADD, ATOMIC_FETCH_AND_ADD, RELIABLE, MINK_UAPI_FEATURE_ATOMIC),
	OPERATION(FLUSH, FLUSH, RELIABLE, MINK_UAPI_FEATURE_FLUSH),
	OPERATION(ATOMIC_WRITE, ATOMIC_WRITE, RELIABLE, MINK_UAPI_FEATURE_ATOMIC_WRITE),
};

/* Returns the QP type's transport service, or -1 if the device does not support the type. */
static int service_of(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_RC:
		return MINK_QP_ST_RC;
	case IBV_QPT_UC:
		return MINK_QP_ST_UC;
	case IBV_QPT_UD:
		return MINK_QP_ST_UD;
	case IBV_QPT_XRC_SEND:
	case IBV_QPT_XRC_RECV:
		return MINK_QP_ST_XRC;
	default:
		return -1;
	}
}

static int choose_opcodes(const struct mink_context *context, struct mink_qp *qp,
			  const struct ibv_qp_init_attr_ex *attr, enum mink_qp_service service)
{
	uint64_t missing =
		attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ? attr->send_ops_flags : 0;

	for (size_t i = 0; i < sizeof(operations) / sizeof(operations[0]); i++) {
		if (operations[i].services & 1U << service &&
		    !(operations[i].feature & ~context->features)) {
			qp->opcodes |= 1U << operations[i].opcode;
			missing &= ~operations[i].flag;
		}
	}
	return missing ? EOPNOTSUPP : 0;
}

#define SEND_FLAGS \
	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_SEND_WITH_INV)
#define SEND_OPCODES (1U << IBV_WR_SEND | 1U << IBV_WR_SEND_WITH_IMM | 1U << IBV_WR_SEND_WITH_INV)

/*
 * A QP that declares only SENDs may ask for more inline data than others, as it may with libmlx5.
 * Its WQEs have no remote address, and it is granted the whole of their last block. Only a QP that
 * needs this room gives up its other opcodes for it.
 */
static int size_send_queue(const struct mink_context *context, struct mink_qp *qp,
			   const struct ibv_qp_init_attr_ex *attr, enum mink_qp_service service)
{
	uint32_t header = mink_sq_header_units(service) - (service == MINK_QP_ST_UD ? 0 : 1);
	struct mink_wq_limits limits = context->limits;

	if (!mink_sq_fit(&qp->sq.size, service, &limits))
		return 0;
	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) ||
	    attr->send_ops_flags & ~SEND_FLAGS)
		return EINVAL;

	qp->opcodes &= SEND_OPCODES;
	limits.max_send_units = mink_wqe_blocks(limits.max_send_units) * MINK_WQE_BLOCK_UNITS;
	return mink_sq_fit_after(&qp->sq.size, service, header, &limits) ? EINVAL : 0;
}

static int init_queue(struct mink_wq *wq, const struct mink_queue_mem *mem, size_t offset)
{
	mink_lock_init(&wq->lock, mink_needs_lock(mem));
	if (!wq->size.max_wr)
		return 0;
	wq->start = mink_ring_start(mem) + offset;
	wq->slots = calloc(mink_ring_size(wq->size.log_size), sizeof(*wq->slots));
	return wq->slots ? 0 : ENOMEM;
}

/* The caller frees the QP, even after a failure. */
static int build_queues(struct mink_context *context, struct mink_qp *qp,
			const struct ibv_qp_init_attr_ex *attr, enum mink_qp_service service)
{
	bool receives = service != MINK_QP_ST_XRC;
	const struct ibv_qp_cap *cap = &attr->cap;
	size_t rq_bytes, bytes;
	int err;

	if (!(attr->comp_mask & IBV_QP_INIT_ATTR_PD) || !attr->pd || !attr->send_cq ||
	    (receives && !attr->recv_cq))
		return EINVAL;

	qp->sq.size =
		(struct mink_wq_size){ cap->max_send_wr, cap->max_send_sge, cap->max_inline_data };
	if (receives && !attr->srq)
		qp->rq.size = (struct mink_wq_size){ cap->max_recv_wr, cap->max_recv_sge };
	err = choose_opcodes(context, qp, attr, service);
	if (err)
		return err;
	if (size_send_queue(context, qp, attr, service) ||
	    mink_rq_fit(&qp->rq.size, &context->limits))
		return EINVAL;

	rq_bytes = mink_wq_bytes(&qp->rq.size);
	bytes = rq_bytes + mink_wq_bytes(&qp->sq.size);
	err = mink_queue_mem_alloc(context, attr->pd, &qp->mem, bytes, MINKDV_RESOURCE_QP);
	if (!err)
		err = init_queue(&qp->rq, &qp->mem, 0);
	if (!err)
		err = init_queue(&qp->sq, &qp->mem, rq_bytes);
	if (err)
		return err;

	qp->sq_end = mink_ring_start(&qp->mem) + bytes;
	qp->doorbell = context->uar + MINK_UAR_SEND;
	qp->signal_all = attr->sq_sig_all ? MINK_WQE_SIGNALED : 0;
	return mink_uidx_add(&context->uidx_table, qp, attr->srq ? to_mink_srq(attr->srq) : NULL,
			     &qp->user_index);
}

static void free_qp(struct mink_context *context, struct mink_qp *qp)
{
	mink_uidx_remove(&context->uidx_table, qp->user_index);
	mink_queue_mem_free(&qp->mem);
	free(qp->sq.slots);
	free(qp->rq.slots);
	free(qp);
}

/*
 * Payloads are copied from a CQE to the address in the SGE, which is wrong for a region that has
 * another iova. libmlx5 always takes that risk, and libmink only on a strict device. A program
 * with such regions turns it off in both with the same variable.
 */
static uint8_t request_flags(const struct mink_context *context)
{
	uint64_t needed = MINK_UAPI_FEATURE_STRICT | MINK_UAPI_FEATURE_SCATTER_TO_CQE;
	const char *wanted = getenv("MLX5_SCATTER_TO_CQE");

	if (wanted && !strcmp(wanted, "0"))
		return 0;
	return (context->features & needed) == needed ? MINK_UAPI_QP_SCATTER_TO_CQE : 0;
}

/* Pass the kernel the rounded capabilities, since it reports them in ibv_query_qp(). */
static int create_in_kernel(struct ibv_context *ibcontext, struct mink_qp *qp,
			    struct ibv_qp_init_attr_ex *attr)
{
	const struct mink_wq_size *sq = &qp->sq.size, *rq = &qp->rq.size;
	struct ibv_qp_cap wanted = attr->cap;
	struct mink_create_qp_resp resp = {};
	struct mink_create_qp cmd = {
		.ring = (uintptr_t)qp->mem.ring.addr,
		.record = (uintptr_t)qp->mem.record,
		.user_index = qp->user_index,
		.log_sq_size = sq->log_size,
		.log_rq_size = rq->log_size,
		.log_rq_stride = rq->log_stride,
		.flags = request_flags(to_mink_context(ibcontext)),
	};
	int err;

	attr->cap = (struct ibv_qp_cap){
		.max_send_wr = sq->max_wr,
		.max_send_sge = sq->max_sge,
		.max_inline_data = sq->max_inline,
		.max_recv_wr = rq->max_wr,
		.max_recv_sge = rq->max_sge,
	};
	err = ibv_cmd_create_qp_ex2(ibcontext, &qp->verbs, attr, &cmd.ibv_cmd, sizeof(cmd),
				    &resp.ibv_resp, sizeof(resp));
	if (err)
		attr->cap = wanted;
	return err;
}

static struct ibv_qp *mink_create_qp_ex(struct ibv_context *ibcontext,
					struct ibv_qp_init_attr_ex *attr)
{
	struct mink_context *context = to_mink_context(ibcontext);
	int service = service_of(attr->qp_type);
	struct mink_qp *qp;
	int err = 0;

	if (service < 0 || !check_comp_mask(attr->comp_mask, QP_ATTRS))
		return mink_refuse(NULL, EOPNOTSUPP);
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	if (attr->qp_type != IBV_QPT_XRC_RECV)
		err = build_queues(context, qp, attr, service);
	if (!err)
		err = create_in_kernel(ibcontext, qp, attr);
	if (err) {
		free_qp(context, qp);
		return mink_refuse(NULL, err);
	}

	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		mink_qp_set_wr_ops(qp);
	return &qp->verbs.qp;
}

static struct ibv_qp *mink_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex extended = {
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = mink_create_qp_ex(pd->context, &extended);

	attr->cap = extended.cap;
	return qp;
}

/* Opens another handle on an existing XRC target QP. */
static struct ibv_qp *mink_open_qp(struct ibv_context *ibcontext, struct ibv_qp_open_attr *attr)
{
	struct mink_qp *qp = calloc(1, sizeof(*qp));
	struct ib_uverbs_create_qp_resp resp;
	struct ibv_open_qp cmd;
	int err;

	if (!qp)
		return NULL;
	err = ibv_cmd_open_qp(ibcontext, &qp->verbs, sizeof(qp->verbs), attr, &cmd, sizeof(cmd),
			      &resp, sizeof(resp));
	return err ? mink_refuse(qp, err) : &qp->verbs.qp;
}

static void empty_queue(struct mink_wq *wq)
{
	wq->posted = 0;
	wq->completed = 0;
}

/* Purges the QP's CQEs and empties its queues, once firmware has reset or destroyed it. */
static void reset_queues(struct mink_qp *qp)
{
	const struct ibv_qp *ibqp = &qp->verbs.qp;

	if (!qp->user_index)
		return;
	mink_cq_purge_uidx(ibqp->send_cq, qp->user_index);
	if (ibqp->qp_type != IBV_QPT_XRC_SEND && ibqp->recv_cq != ibqp->send_cq)
		mink_cq_purge_uidx(ibqp->recv_cq, qp->user_index);

	memset(qp->mem.record, 0, sizeof(struct mink_wq_dbr));
	empty_queue(&qp->sq);
	empty_queue(&qp->rq);
	qp->sq_head = 0;
	qp->next_fence = 0;
}

static int mink_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	struct ibv_modify_qp cmd = {};
	int err = ibv_cmd_modify_qp(ibqp, attr, mask, &cmd, sizeof(cmd));

	if (!err && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		reset_queues(to_mink_qp(ibqp));
	return err;
}

static int mink_query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
			 struct ibv_qp_init_attr *init)
{
	struct ibv_query_qp cmd;

	return ibv_cmd_query_qp(ibqp, attr, mask, init, &cmd, sizeof(cmd));
}

static int mink_destroy_qp(struct ibv_qp *ibqp)
{
	int err = ibv_cmd_destroy_qp(ibqp);

	if (err)
		return err;
	reset_queues(to_mink_qp(ibqp));
	free_qp(to_mink_context(ibqp->context), to_mink_qp(ibqp));
	return 0;
}

const struct verbs_context_ops mink_qp_ops = {
	.create_qp = mink_create_qp,
	.create_qp_ex = mink_create_qp_ex,
	.open_qp = mink_open_qp,
	.modify_qp = mink_modify_qp,
	.query_qp = mink_query_qp,
	.destroy_qp = mink_destroy_qp,
	.attach_mcast = ibv_cmd_attach_mcast,
	.detach_mcast = ibv_cmd_detach_mcast,
};
