// SPDX-License-Identifier: GPL-2.0-or-later
/* Sending what the responder owes: replies in PSN order, then one acknowledgement. */
#include "core/eq.h"
#include "core/qp.h"

/* ACKs that stopping QPs may push into a link that has asked for a pause. */
#define MAX_OVERDRAFT 4096

/* A later acknowledgement covers an earlier one, so a batch of requests gets just one. */
void mink_replier_acknowledge(struct mink_dev *dev, struct mink_qp *qp, u8 syndrome, u32 psn)
{
	qp->resp.ack = syndrome;
	qp->resp.ack_psn = psn;
	mink_task_wake(dev, &qp->resp.task);
}

bool mink_replier_has_room(const struct mink_qp *qp)
{
	u32 owed = 0;

	for (u32 i = 0; i < qp->resp.reply_count; i++)
		owed += !qp->resp.replies[i].repeat;
	return owed < BIT(mink_get(qp->ctx, MINK_QPC_LOG_RRA_MAX));
}

static void remove_reply(struct mink_responder *resp, u32 i)
{
	memmove(&resp->replies[i], &resp->replies[i + 1],
		(--resp->reply_count - i) * sizeof(resp->replies[0]));
}

static u32 end_psn(const struct mink_qp *qp, const struct mink_reply *reply)
{
	return mink_psn_add(reply->psn, mink_packet_count(reply->length, mink_qp_mtu(qp)));
}

/* Repeats give way: their requester will ask once more. */
static bool evict_repeat(struct mink_responder *resp)
{
	for (u32 i = 0; i < resp->reply_count; i++) {
		if (resp->replies[i].repeat) {
			remove_reply(resp, i);
			return true;
		}
	}
	return false;
}

void mink_replier_queue(struct mink_dev *dev, struct mink_qp *qp, const struct mink_reply *reply)
{
	struct mink_responder *resp = &qp->resp;
	struct mink_reply *replies = resp->replies;
	u32 i;

	/* A request that is still being answered starts again from where it asks. */
	for (i = 0; reply->repeat && i < resp->reply_count; i++) {
		bool repeat = replies[i].repeat;

		if (end_psn(qp, &replies[i]) != end_psn(qp, reply))
			continue;
		if (mink_psn_diff(reply->psn, replies[i].psn) < 0) {
			replies[i] = *reply;
			replies[i].repeat = repeat;
		}
		return;
	}

	if (resp->reply_count == ARRAY_SIZE(resp->replies) && !evict_repeat(resp))
		return;
	for (i = resp->reply_count++; i && mink_psn_diff(replies[i - 1].psn, reply->psn) > 0; i--)
		replies[i] = replies[i - 1];
	replies[i] = *reply;
	mink_task_wake(dev, &resp->task);
}

static bool read_for(struct mink_dev *dev, struct mink_qp *qp, const struct mink_reply *reply,
		     u8 *to, u32 len)
{
	struct mink_target target;

	return mink_target_find(dev, qp, reply->srqn, &target) &&
	       mink_mkey_read(dev, &target.actor, MINK_REMOTE_READ,
			      (struct mink_place){ reply->rkey, reply->value }, to, len);
}

/* Builds every packet that a responder sends. False if the data cannot be read. */
static bool build(struct mink_dev *dev, struct mink_qp *qp, enum mink_operation operation,
		  u8 syndrome, const struct mink_reply *reply)
{
	struct mink_packet packet = {
		.transport = qp->transport,
		.operation = operation,
		.flags = mink_packet_flags(qp->transport, operation),
		.dqpn = mink_get(qp->ctx, MINK_QPC_REMOTE_QPN),
		.sqpn = qp->obj.id,
		.psn = reply->psn,
		.syndrome = syndrome,
		.msn = reply->msn,
		.original = reply->value,
		.payload_len = mink_min(reply->length, mink_qp_mtu(qp)),
	};
	u8 *payload = mink_roce_begin(dev, &qp->route, &packet);

	if (packet.payload_len && !read_for(dev, qp, reply, payload, packet.payload_len))
		return false;
	mink_roce_finish(dev, &qp->route, &packet, payload);
	return true;
}

static void send_ack(struct mink_dev *dev, struct mink_qp *qp)
{
	struct mink_responder *resp = &qp->resp;

	build(dev, qp, MINK_ACKNOWLEDGE, resp->ack,
	      &(struct mink_reply){ .psn = resp->ack_psn, .msn = resp->msn });
	resp->ack = 0;
}

static enum mink_operation operation_of(const struct mink_reply *reply, bool last)
{
	if (reply->atomic)
		return MINK_ATOMIC_ACKNOWLEDGE;
	if (reply->started)
		return last ? MINK_READ_RESPONSE_LAST : MINK_READ_RESPONSE_MIDDLE;
	return last ? MINK_READ_RESPONSE_ONLY : MINK_READ_RESPONSE_FIRST;
}

static void send_reply(struct mink_dev *dev, struct mink_qp *qp)
{
	struct mink_responder *resp = &qp->resp;
	struct mink_reply *reply = &resp->replies[0];
	u32 mtu = mink_qp_mtu(qp);
	bool last = reply->length <= mtu;

	if (build(dev, qp, operation_of(reply, last), MINK_AETH_ACK, reply)) {
		reply->started = true;
		reply->psn = mink_psn_add(reply->psn, 1);
		reply->value += mtu;
		reply->length -= mtu;
		if (last)
			remove_reply(resp, 0);
	} else if (reply->repeat) {
		/* A stray copy of a finished READ, whose key has rightly gone since. */
		remove_reply(resp, 0);
	} else {
		resp->reply_count = 0;
		mink_replier_acknowledge(dev, qp, MINK_AETH_NAK_ACCESS, reply->psn);
		mink_qp_count(dev, qp, MINK_Q_COUNTER_RESP_REMOTE_ACCESS_ERRORS);
		mink_qp_fail_with_event(dev, qp, MINK_EVENT_WQ_ACCESS_ERROR);
	}
}

enum mink_step mink_replier_step(struct mink_dev *dev, struct mink_task *task)
{
	struct mink_qp *qp = container_of(task, struct mink_qp, resp.task);
	const struct mink_responder *resp = &qp->resp;

	if (!resp->reply_count && !resp->ack)
		return MINK_STEP_IDLE;
	if (!mink_port_can_send(&dev->port, qp->route.dmac))
		return MINK_STEP_BLOCKED;
	if (resp->reply_count)
		send_reply(dev, qp);
	else
		send_ack(dev, qp);
	return resp->reply_count || resp->ack ? MINK_STEP_AGAIN : MINK_STEP_IDLE;
}

void mink_replier_settle(struct mink_dev *dev, struct mink_qp *qp)
{
	struct mink_responder *resp = &qp->resp;

	if (resp->ack && !resp->reply_count && dev->port.overdraft < MAX_OVERDRAFT) {
		dev->port.overdraft += dev->port.paused;
		send_ack(dev, qp);
		if (dev->frame.len)
			mink_port_transmit(dev);
	}
	resp->reply_count = 0;
	resp->ack = 0;
}
