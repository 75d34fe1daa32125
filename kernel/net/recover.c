// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Recovery from errors of the network device's own queues.
 *
 * One failed WQE puts its SQ or RQ into the error state, in which the queue carries no more frames.
 * Such a queue is moved through RST back to RDY. If that fails, or the cause lies elsewhere, all
 * queues are replaced. The link stays up throughout, so RDMA traffic is not disturbed.
 */
#include <linux/rtnetlink.h>

#include "net.h"
#include "trace.h"

#define RETRY_DELAY HZ

static void schedule_recovery(struct mink_net *net, bool replace_queues)
{
	if (replace_queues)
		atomic_set(&net->replace_queues, 1);
	schedule_delayed_work(&net->recover, 0);
}

/* Called for each error CQE. Flush errors only follow the error that stopped the queue. */
void mink_net_wqe_failed(const struct mink_net_queue *queue, u8 syndrome)
{
	struct mink_net *net = queue->channel->net;

	trace_mink_net_wqe_error(net, queue, syndrome);
	if (syndrome != MINK_SYNDROME_WR_FLUSH_ERR && net_ratelimit())
		netdev_err(net->netdev, "%s queue %u failed: syndrome %#x\n",
			   queue->kind->way == MINK_NET_TX ? "send" : "receive",
			   queue->channel->index, syndrome);
	schedule_recovery(net, false);
}

/* Called when the device has stopped an SQ or RQ for an error that no CQE can report. */
void mink_net_wq_failed(struct mink_net *net, u32 number)
{
	trace_mink_net_wq_error(net, number);
	if (net_ratelimit())
		netdev_err(net->netdev, "work queue %#x has had a catastrophic error\n", number);
	schedule_recovery(net, false);
}

/* No command takes a CQ out of its error state, so the CQ must be replaced. */
void mink_net_cq_failed(struct mink_net *net, u32 cqn)
{
	trace_mink_net_cq_error(net, cqn);
	if (net_ratelimit())
		netdev_err(net->netdev, "completion queue %#x has failed\n", cqn);
	schedule_recovery(net, true);
}

/* The stack has already logged the time-out. */
void mink_tx_timeout(struct net_device *netdev, unsigned int txqueue)
{
	struct mink_net *net = netdev_priv(netdev);

	trace_mink_net_tx_timeout(net, &net->channels[txqueue].tx);
	schedule_recovery(net, true);
}

/* A card leaves a queue ready after some failed WQEs, so ask firmware whether it has stopped. */
static int restart_if_stopped(struct mink_net *net, struct mink_net_queue *queue)
{
	int state = mink_net_queue_state(queue);
	int err;

	if (state != MINK_WQ_STATE_ERR)
		return min(state, 0);
	mink_net_pause(net);
	err = mink_net_queue_restart(queue);
	trace_mink_net_restart_queue(net, queue, err);
	if (!err)
		mink_net_resume(net);
	return err;
}

static int replace_queues(struct mink_net *net)
{
	int err;

	mink_net_close_queues(net);
	/* If an interrupt was lost, its EQ is not armed, and new CQs would get no events either. */
	for (unsigned int vector = 0; vector < net->dev->comp_vectors; vector++)
		mink_eq_rearm(mink_comp_eq(net->dev, vector));
	err = mink_net_open_queues(net);
	trace_mink_net_replace_queues(net, err);
	return err;
}

static int recover(struct mink_net *net, bool replace)
{
	if (replace || !net->has_queues)
		return replace_queues(net);
	mink_for_each_channel(net, channel)
		if (restart_if_stopped(net, &channel->tx.queue) ||
		    restart_if_stopped(net, &channel->rx.queue))
			return replace_queues(net);
	return 0;
}

void mink_net_recover(struct work_struct *work)
{
	struct mink_net *net = container_of(work, struct mink_net, recover.work);
	bool replace = atomic_xchg(&net->replace_queues, 0);
	int err = 0;

	rtnl_lock();
	/* A device that has failed gets new queues when it is reset. */
	if (net->open && !mink_has_failed(net->dev))
		err = recover(net, replace);
	rtnl_unlock();
	if (!err)
		return;
	if (net_ratelimit())
		netdev_err(net->netdev, "cannot replace the queues, trying again: %pe\n",
			   ERR_PTR(err));
	schedule_delayed_work(&net->recover, RETRY_DELAY);
}
