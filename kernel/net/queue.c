// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* What the send and receive queues have in common: a ring of 64-byte blocks and a CQ. */
#include "net.h"

static_assert(MINK_OFFSET(MINK_SQC_WQ) == MINK_OFFSET(MINK_RQC_WQ));

#define LIST_OFFSET \
	(MINK_OFFSET(MINK_WQ_CMD_CONTEXT) + MINK_OFFSET(MINK_SQC_WQ) + MINK_OFFSET(MINK_WQ_PAS))

static void mink_net_queue_complete(struct mink_hw_cq *cq)
{
	napi_schedule_irqoff(&container_of(cq, struct mink_net_queue, cq.hw)->channel->napi);
}

static void mink_net_queue_cq_event(struct mink_object *cq, enum mink_event type)
{
	if (type == MINK_EVENT_CQ_ERROR)
		mink_net_cq_failed(
			container_of(cq, struct mink_net_queue, cq.hw.object)->channel->net,
			cq->id);
}

static int create_in_firmware(struct mink_net *net, struct mink_net_queue *queue,
			      const struct mink_net_queue_kind *kind)
{
	struct mink_queue_cmd cmd;
	void *context, *wq;
	int err;

	err = mink_buf_describe(&queue->buf, LIST_OFFSET, &cmd);
	if (err)
		return err;

	context = mink_at(cmd.in, MINK_WQ_CMD_CONTEXT);
	mink_set(context, kind->cqn_field, queue->cq.hw.object.id);
	wq = mink_at(context, MINK_SQC_WQ);
	mink_set(wq, MINK_WQ_TYPE, MINK_WQ_TYPE_CYCLIC);
	mink_set(wq, MINK_WQ_PD, net->pdn);
	mink_set(wq, MINK_WQ_DBR_ADDR, queue->record.dma);
	mink_set(wq, MINK_WQ_LOG_STRIDE, MINK_LOG_WQE_BLOCK);
	mink_set(wq, MINK_WQ_LOG_SIZE, queue->log_size);
	mink_set(wq, MINK_WQ_LOG_PAGE_SIZE, cmd.log_page_size);
	kind->fill_context(net, context);
	/* Fault rules name QPs by their numbers, so those must not depend on how many CPUs there are. */
	if (queue->channel->index && net->dev->extensions & MINK_EXT_HAS_HIGH_NUMBERS)
		mink_set(cmd.in, MINK_IN_OP_MOD, MINK_EXT_OP_MOD_HIGH_NUMBER);
	err = mink_fw_create(net->dev, kind->create, cmd.in, cmd.len, &queue->id);
	kvfree(cmd.in);
	return err;
}

static int change_state(const struct mink_net_queue *queue, enum mink_wq_state from,
			enum mink_wq_state to)
{
	u8 in[LIST_OFFSET] = {};

	mink_set(in, MINK_IN_OBJECT, queue->id);
	mink_set(in, MINK_WQ_CMD_STATE, from);
	mink_set(mink_at(in, MINK_WQ_CMD_CONTEXT), queue->kind->state_field, to);
	return mink_cmd_exec(queue->channel->net->dev, queue->kind->modify, in, sizeof(in), NULL,
			     0);
}

int mink_net_queue_coalesce(struct mink_net_queue *queue)
{
	const struct mink_net *net = queue->channel->net;
	struct mink_coalescing wanted = net->coalescing[queue->kind->way];

	return mink_hw_cq_moderate(net->dev, &queue->cq.hw, wanted.frames ?: U16_MAX, wanted.usecs);
}

int mink_net_queue_create(struct mink_channel *channel, struct mink_net_queue *queue,
			  const struct mink_net_queue_kind *kind)
{
	struct mink_net *net = channel->net;
	struct mink_dev *dev = net->dev;
	int err;

	*queue = (struct mink_net_queue){ .channel = channel,
					  .kind = kind,
					  .log_size = net->shape.log_size[kind->way] };
	/*
	 * The CQ has twice as many entries as the queue has WQEs, because a poll posts new WQEs
	 * before it releases the CQEs of the old ones.
	 */
	err = mink_kernel_cq_create(dev, &queue->cq, queue->log_size + 1, channel->vector,
				    mink_net_queue_complete);
	if (err)
		return err;
	queue->cq.hw.object.event = mink_net_queue_cq_event;

	err = net->coalescing[kind->way].usecs ? mink_net_queue_coalesce(queue) : 0;
	if (err)
		goto err_free;
	err = mink_buf_alloc(dev, &queue->buf, MINK_WQE_BLOCK << queue->log_size);
	if (err)
		goto err_free;
	err = mink_db_alloc(dev, &queue->record);
	if (err)
		goto err_free;
	err = create_in_firmware(net, queue, kind);
	if (err)
		goto err_free;
	err = change_state(queue, MINK_WQ_STATE_RST, MINK_WQ_STATE_RDY);
	if (err)
		goto err_destroy;
	return 0;

err_destroy:
	mink_fw_destroy(dev, kind->destroy, queue->id);
err_free:
	mink_db_free(dev, &queue->record);
	mink_buf_free(dev, &queue->buf);
	mink_kernel_cq_destroy(dev, &queue->cq);
	return err;
}

void mink_net_queue_destroy(struct mink_net_queue *queue)
{
	struct mink_dev *dev = queue->channel->net->dev;

	mink_fw_destroy(dev, queue->kind->destroy, queue->id);
	mink_db_free(dev, &queue->record);
	mink_buf_free(dev, &queue->buf);
	mink_kernel_cq_destroy(dev, &queue->cq);
}

/* Returns an enum mink_wq_state, or a negative errno. */
int mink_net_queue_state(const struct mink_net_queue *queue)
{
	u8 out[LIST_OFFSET];
	int err;

	err = mink_fw_query(queue->channel->net->dev, queue->kind->query, queue->id, out,
			    sizeof(out));
	return err ?: (int)mink_get(mink_at(out, MINK_WQ_CMD_CONTEXT), queue->kind->state_field);
}

/* Makes a queue in the error state ready again, and drops its frames. NAPI must be disabled. */
int mink_net_queue_restart(struct mink_net_queue *queue)
{
	int err = change_state(queue, MINK_WQ_STATE_ERR, MINK_WQ_STATE_RST);

	if (err)
		return err;
	/* A queue in RST adds no CQEs, and those that are left name WQEs that we now discard. */
	while (mink_hw_cq_next(&queue->cq.hw))
		;
	mink_hw_cq_release(&queue->cq.hw);
	queue->kind->rewind(queue->channel);
	return change_state(queue, MINK_WQ_STATE_RST, MINK_WQ_STATE_RDY);
}
