// SPDX-License-Identifier: GPL-2.0-or-later
/* Receiving a SEND into the buffer whose tag it matches. */
#include "core/base/trace.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"

bool mink_tags_complete(struct mink_qp *qp, struct mink_cqe cqe, enum mink_tm_event event,
			u16 index)
{
	struct mink_function *fn = qp->obj.fn;
	struct mink_target target;

	mink_target_find(fn, qp, 0, &target);
	mink_cqe_set_tag(&cqe, event, index);
	if (mink_rq_complete(fn, &target.binding, qp->obj.id, qp->srq->obj.id, 0, &cqe))
		return true;
	mink_qp_fail_with_event(fn, qp, MINK_EVENT_WQ_CATAS_ERROR);
	return false;
}

static u8 complete(struct mink_qp *qp, struct mink_cqe cqe, enum mink_tm_event event,
		   const struct mink_tmh *tmh)
{
	struct mink_tagged *tagged = &qp->resp.tagged;

	if (tmh)
		memcpy(&cqe, tmh, sizeof(*tmh));
	if (event != MINK_TM_CONSUMED)
		tagged->event = 0;
	return mink_tags_complete(qp, cqe, event, tagged->tag.index) ? MINK_AETH_ACK :
								       MINK_AETH_NAK_OPERATION;
}

static u8 announce(struct mink_qp *qp, const struct mink_tmh *tmh)
{
	return complete(qp, (struct mink_cqe){ .op_own = MINK_CQE_NO_PACKET << 4 },
			MINK_TM_CONSUMED, tmh);
}

bool mink_tags_flush(struct mink_qp *qp)
{
	if (qp->resp.tagged.event != MINK_TM_CONSUMED)
		return false;
	complete(qp, (struct mink_cqe){ .op_own = MINK_CQE_RESP_SEND << 4 }, MINK_TM_CANCELED,
		 NULL);
	return true;
}

/* The first packet comes with its header, which does not go to the buffer. */
static u8 store(struct mink_qp *qp, const struct mink_target *target,
		const struct mink_packet *packet, const struct mink_tmh *tmh)
{
	const struct mink_wqe_data *buffer = &qp->resp.tagged.tag.buffer;
	struct mink_sgl sgl = { (const u8 *)buffer, (const u8 *)(buffer + 1), true };
	u32 skip = tmh ? sizeof(*tmh) : 0, len = packet->payload_len - skip;
	enum mink_tm_event event = MINK_TM_EXPECTED;
	struct mink_function *fn = qp->obj.fn;
	u8 syndrome;

	if (packet->flags & MINK_HAS_IETH) {
		mink_because(fn->runtime, "tagged SEND with invalidate", "it matches a tag");
		return MINK_AETH_NAK_INVALID;
	}
	syndrome = mink_sgl_scatter(fn, &target->receive_ctx, sgl, qp->resp.received,
				    packet->payload + skip, len);
	if (syndrome)
		return syndrome == MINK_SYNDROME_LOCAL_LENGTH_ERR ? MINK_AETH_NAK_INVALID :
								    MINK_AETH_NAK_OPERATION;
	qp->resp.received += len;

	if (!(packet->flags & MINK_IS_LAST))
		return tmh ? announce(qp, tmh) : MINK_AETH_ACK;
	if (tmh)
		event = tmh->opcode == MINK_TMH_RNDV ? MINK_TM_CONSUMED_MSG_SW_RNDV :
						       MINK_TM_CONSUMED_MSG;
	return complete(qp, mink_receive_cqe(packet, qp->resp.received), event, tmh);
}

static void consume(struct mink_qp *qp, struct mink_xrq *xrq, struct mink_tag *tag)
{
	qp->resp.tagged = (struct mink_tagged){ MINK_TM_CONSUMED, *tag };
	mink_xrq_remove(xrq, tag);
}

/* A request that the device cannot serve goes to the buffer, for software to READ the data. */
static u8 meet(struct mink_qp *qp, const struct mink_target *target,
	       const struct mink_packet *packet, const struct mink_tmh *tmh, struct mink_tag *tag)
{
	struct mink_rvh rvh;
	u8 result;

	memcpy(&rvh, packet->payload + sizeof(*tmh), sizeof(rvh));
	if (!qp->sq.own_ring || __be32_to_cpu(rvh.length) > __be32_to_cpu(tag->buffer.byte_count)) {
		consume(qp, mink_xrq_of(target->srq), tag);
		return store(qp, target, packet, tmh);
	}
	if (!mink_rendezvous_has_room(qp)) {
		mink_because(qp->obj.fn->runtime, "too many rendezvous",
			     "it has as many rendezvous under way as it can");
		return MINK_AETH_RNR | mink_get(qp->ctx, MINK_QPC_MIN_RNR_NAK);
	}
	mink_rendezvous_start(qp, tag, *tmh, rvh);
	consume(qp, mink_xrq_of(target->srq), tag);
	result = announce(qp, tmh);
	qp->resp.tagged.event = 0;
	return result;
}

u8 mink_tags_receive(struct mink_qp *qp, const struct mink_target *target,
		     const struct mink_packet *packet)
{
	struct mink_xrq *xrq = mink_xrq_of(target->srq);
	struct mink_tagged *tagged = &qp->resp.tagged;
	struct mink_tmh tmh = {};
	struct mink_tag *tag;
	bool rendezvous;

	if (tagged->event == MINK_TM_CONSUMED)
		return store(qp, target, packet, NULL);
	/* The message may have taken its WQE, and then have been sent again. */
	if (!(packet->flags & MINK_IS_FIRST) || qp->resp.holds_receive)
		return 0;

	if (packet->payload_len >= sizeof(tmh))
		memcpy(&tmh, packet->payload, sizeof(tmh));
	rendezvous = tmh.opcode == MINK_TMH_RNDV && packet->flags & MINK_IS_LAST &&
		     packet->payload_len >= sizeof(tmh) + sizeof(struct mink_rvh);
	if (!rendezvous && tmh.opcode != MINK_TMH_EAGER) {
		tagged->event = MINK_TM_NO_TAG;
		return 0;
	}
	tag = mink_xrq_match(xrq, __be64_to_cpu(tmh.tag));
	if (!tag) {
		tagged->event = MINK_TM_UNEXPECTED;
		return 0;
	}
	if (rendezvous)
		return meet(qp, target, packet, &tmh, tag);
	consume(qp, xrq, tag);
	return store(qp, target, packet, &tmh);
}

const struct mink_saved_field mink_tagged_fields[] = {
	MINK_SAVE_INT(mink_tagged, event, .max = MINK_TM_NO_TAG),
	MINK_SAVE_STRUCT(mink_tagged, tag, mink_tag),
	MINK_POST_LOAD(NULL),
};
