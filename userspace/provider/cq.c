// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creating, resizing and destroying completion queues. */
#include <stdlib.h>
#include <string.h>

#include <firmware-iface/cq_resize.h>

#include "mink.h"

#define CQ_ATTRS (IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)
#define CQ_FLAGS (IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
#define WC_FLAGS (IBV_WC_STANDARD_FLAGS | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP)

/* Returns the logarithm of the CQE size, or 0 if MINK_CQE_SIZE is neither 64 nor 128. */
static unsigned int log_entry_size(void)
{
	const char *bytes = getenv("MINK_CQE_SIZE");

	if (!bytes || !strcmp(bytes, "64"))
		return MINK_LOG_CQE_64;
	return !strcmp(bytes, "128") ? MINK_LOG_CQE_128 : 0;
}

static void use_ring(struct mink_cq *cq, const struct mink_cq_ring *ring)
{
	cq->shape = ring->shape;
	cq->entries = (uint8_t *)mink_cq_entry(ring, 0);
}

static int create_in_kernel(struct mink_cq *cq, const struct ibv_cq_init_attr_ex *wanted)
{
	struct mink_create_cq_resp resp = {};
	struct mink_create_cq cmd = {
		.ring = (uintptr_t)cq->mem.ring.addr,
		.record = (uintptr_t)cq->mem.record,
		.log_stride = cq->shape.log_stride,
	};
	int err;

	err = ibv_cmd_create_cq_ex(&cq->context->verbs.context, wanted, &cq->verbs, &cmd.ibv_cmd,
				   sizeof(cmd), &resp.ibv_resp, sizeof(resp), 0);
	cq->cqn = resp.cqn;
	return err;
}

static struct ibv_cq_ex *mink_create_cq_ex(struct ibv_context *ibcontext,
					   struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_pd *domain = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD ? attr->parent_domain :
									     NULL;
	uint32_t flags = attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	struct mink_ring_shape shape = { mink_cq_log_size(attr->cqe), log_entry_size() };
	struct mink_context *context = to_mink_context(ibcontext);
	struct mink_cq_ring ring;
	struct mink_cq *cq;
	int err;

	if (!check_comp_mask(attr->comp_mask, CQ_ATTRS) || !check_comp_mask(flags, CQ_FLAGS) ||
	    !check_comp_mask(attr->wc_flags, WC_FLAGS))
		return mink_refuse(NULL, EOPNOTSUPP);
	if (!shape.log_stride)
		verbs_err(&context->verbs, "MINK_CQE_SIZE must be 64 or 128\n");
	if (!attr->cqe || attr->cqe > context->max_cqe || !shape.log_stride ||
	    (domain && !to_mink_pd(domain)->parent.pd))
		return mink_refuse(NULL, EINVAL);

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;
	cq->context = context;
	cq->is_strict = context->features & MINK_UAPI_FEATURE_STRICT;
	err = mink_queue_mem_alloc(context, domain, &cq->mem, mink_ring_bytes(shape),
				   MINKDV_RESOURCE_CQ);
	if (!err) {
		ring = mink_cq_view(&cq->mem.ring, shape);
		mink_cq_ring_init(&ring);
		use_ring(cq, &ring);
		err = create_in_kernel(cq, attr);
	}
	if (err) {
		mink_queue_mem_free(&cq->mem);
		return mink_refuse(cq, err);
	}

	mink_lock_init(&cq->lock,
		       mink_needs_lock(&cq->mem) && !(flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED));
	mink_cq_set_poll_ops(cq);
	return &cq->verbs.cq_ex;
}

static struct ibv_cq *mink_create_cq(struct ibv_context *ibcontext, int entries,
				     struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = entries,
					    .channel = channel,
					    .comp_vector = vector };

	return ibv_cq_ex_to_cq(mink_create_cq_ex(ibcontext, &attr));
}

/*
 * Resizes the CQ into `buf`, and copies the unpolled CQEs there. If the device accepts the new
 * ring, `buf` holds the old one on return. The caller frees `buf` either way.
 */
static int switch_ring(struct mink_cq *cq, struct mink_buf *buf, struct mink_ring_shape shape)
{
	struct mink_buf old_buf = cq->mem.ring;
	struct mink_cq_ring old_ring = mink_cq_view(&old_buf, cq->shape);
	struct mink_cq_ring new_ring = mink_cq_view(buf, shape);
	struct mink_resize_cq cmd = { .ring = (uintptr_t)buf->addr };
	struct mink_resize_cq_resp resp;
	uint32_t pending;
	int err;

	err = ibv_cmd_resize_cq(&cq->verbs.cq, mink_ring_mask(shape.log_size), &cmd.ibv_cmd,
				sizeof(cmd), &resp.ibv_resp, sizeof(resp));
	if (err)
		return err;

	pending = mink_cq_pending(&old_ring, cq->consumer);
	/* Copy the CQEs only after reading the owner bits that showed them to be ready. */
	udma_from_device_barrier();
	if (mink_cq_resize_copy(&new_ring, &old_ring, &cq->consumer, pending))
		err = EIO;

	use_ring(cq, &new_ring);
	cq->mem.ring = *buf;
	*buf = old_buf;
	mink_cq_release(cq);
	return err;
}

static int mink_resize_cq(struct ibv_cq *ibcq, int entries)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	struct mink_ring_shape shape = { mink_cq_log_size(entries), cq->shape.log_stride };
	struct mink_cq_ring ring;
	struct mink_buf buf;
	int err;

	if (entries < 1 || (uint32_t)entries > cq->context->max_cqe)
		return EINVAL;
	err = mink_buf_alloc(cq->context, cq->mem.domain, &buf, mink_ring_bytes(shape),
			     MINKDV_RESOURCE_CQ);
	if (err)
		return err;
	ring = mink_cq_view(&buf, shape);
	mink_cq_ring_init(&ring);

	/* Holding the lock keeps pollers out, so polling never has to handle a resize CQE. */
	mink_lock(&cq->lock);
	if (shape.log_size != cq->shape.log_size)
		err = switch_ring(cq, &buf, shape);
	mink_unlock(&cq->lock);

	mink_buf_free(cq->mem.domain, &buf);
	return err;
}

static int mink_modify_cq(struct ibv_cq *ibcq, struct ibv_modify_cq_attr *attr)
{
	struct ibv_modify_cq cmd = {};

	return ibv_cmd_modify_cq(ibcq, attr, &cmd, sizeof(cmd));
}

static int mink_destroy_cq(struct ibv_cq *ibcq)
{
	struct mink_cq *cq = to_mink_cq(ibcq);
	int err = ibv_cmd_destroy_cq(ibcq);

	if (err)
		return err;
	mink_queue_mem_free(&cq->mem);
	free(cq);
	return 0;
}

const struct verbs_context_ops mink_cq_ops = {
	.create_cq = mink_create_cq,
	.create_cq_ex = mink_create_cq_ex,
	.resize_cq = mink_resize_cq,
	.modify_cq = mink_modify_cq,
	.destroy_cq = mink_destroy_cq,
};
