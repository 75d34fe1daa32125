// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating and destroying shared receive queues, plain and for XRC. */
#include <stdlib.h>

#include "mink.h"

#define XRC_ATTRS (IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ)
#define SRQ_ATTRS (IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | XRC_ATTRS)

static void free_srq(struct mink_context *context, struct mink_srq *srq)
{
	mink_uidx_remove(&context->uidx_table, srq->user_index);
	mink_queue_mem_free(&srq->mem);
	free(srq->wr_ids);
	free(srq);
}

static int check_attr(const struct ibv_srq_init_attr_ex *attr, enum ibv_srq_type type)
{
	if (!check_comp_mask(attr->comp_mask, SRQ_ATTRS) ||
	    (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC))
		return EOPNOTSUPP;
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd)
		return EINVAL;
	if (type == IBV_SRQT_XRC &&
	    ((attr->comp_mask & XRC_ATTRS) != XRC_ATTRS || !attr->xrcd || !attr->cq))
		return EINVAL;
	return 0;
}

static int build_ring(struct mink_context *context, struct mink_srq *srq, struct ibv_pd *pd)
{
	int err;

	if (mink_srq_fit(&srq->size, &context->limits))
		return EINVAL;
	err = mink_queue_mem_alloc(context, pd, &srq->mem, mink_wq_bytes(&srq->size),
				   MINKDV_RESOURCE_SRQ);
	if (err)
		return err;
	srq->wr_ids = calloc(mink_ring_size(srq->size.log_size), sizeof(*srq->wr_ids));
	if (!srq->wr_ids)
		return ENOMEM;

	mink_lock_init(&srq->lock, mink_needs_lock(&srq->mem));
	mink_srq_link_ring(srq);
	return 0;
}

static int create_in_kernel(struct ibv_context *ibcontext, struct mink_srq *srq,
			    struct ibv_srq_init_attr_ex *attr)
{
	struct mink_create_srq_resp resp;
	struct mink_create_srq cmd = {
		.ring = (uintptr_t)srq->mem.ring.addr,
		.record = (uintptr_t)srq->mem.record,
		.user_index = srq->user_index,
		.log_size = srq->size.log_size,
		.log_stride = srq->size.log_stride,
	};

	attr->attr.max_wr = srq->size.max_wr;
	attr->attr.max_sge = srq->size.max_sge;
	return ibv_cmd_create_srq_ex(ibcontext, &srq->verbs, attr, &cmd.ibv_cmd, sizeof(cmd),
				     &resp.ibv_resp, sizeof(resp));
}

static struct ibv_srq *mink_create_srq_ex(struct ibv_context *ibcontext,
					  struct ibv_srq_init_attr_ex *attr)
{
	enum ibv_srq_type type = attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? attr->srq_type :
									    IBV_SRQT_BASIC;
	struct mink_context *context = to_mink_context(ibcontext);
	int err = check_attr(attr, type);
	struct mink_srq *srq;

	if (err)
		return mink_refuse(NULL, err);
	srq = calloc(1, sizeof(*srq));
	if (!srq)
		return NULL;

	srq->size = (struct mink_wq_size){ attr->attr.max_wr, attr->attr.max_sge };
	err = build_ring(context, srq, attr->pd);
	if (!err && type == IBV_SRQT_XRC)
		err = mink_uidx_add(&context->uidx_table, NULL, srq, &srq->user_index);
	if (!err)
		err = create_in_kernel(ibcontext, srq, attr);
	if (err) {
		free_srq(context, srq);
		return mink_refuse(NULL, err);
	}

	/* libibverbs fills these in for ibv_create_srq() alone. */
	srq->verbs.srq.pd = attr->pd;
	srq->verbs.srq.srq_context = attr->srq_context;
	return &srq->verbs.srq;
}

static struct ibv_srq *mink_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex extended = {
		.srq_context = attr->srq_context,
		.attr = attr->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq = mink_create_srq_ex(pd->context, &extended);

	if (srq)
		attr->attr = extended.attr;
	return srq;
}

static int mink_modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct ibv_modify_srq cmd;

	return ibv_cmd_modify_srq(ibsrq, attr, mask, &cmd, sizeof(cmd));
}

static int mink_query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	struct ibv_query_srq cmd;

	return ibv_cmd_query_srq(ibsrq, attr, &cmd, sizeof(cmd));
}

static int mink_get_srq_num(struct ibv_srq *ibsrq, uint32_t *number)
{
	const struct mink_srq *srq = to_mink_srq(ibsrq);

	if (!srq->user_index)
		return EOPNOTSUPP;
	*number = srq->verbs.srq_num;
	return 0;
}

static int mink_destroy_srq(struct ibv_srq *ibsrq)
{
	struct mink_srq *srq = to_mink_srq(ibsrq);
	int err = ibv_cmd_destroy_srq(ibsrq);

	if (err)
		return err;
	if (srq->user_index)
		mink_cq_purge_uidx(srq->verbs.cq, srq->user_index);
	free_srq(to_mink_context(ibsrq->context), srq);
	return 0;
}

const struct verbs_context_ops mink_srq_ops = {
	.create_srq = mink_create_srq,
	.create_srq_ex = mink_create_srq_ex,
	.modify_srq = mink_modify_srq,
	.query_srq = mink_query_srq,
	.get_srq_num = mink_get_srq_num,
	.destroy_srq = mink_destroy_srq,
};
