// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the QP that a RoCE frame is for. */
#include "core/base/trace.h"
#include "core/rdma/qp.h"
#include "core/wire/loss.h"
#include "core/wire/port.h"

void mink_packet_drop(struct mink_function *fn, const struct mink_packet *packet, const char *why)
{
	mink_drop(fn, why, packet->dqpn);
	mink_trace(fn, packet_drop, packet->dqpn, packet->transport | packet->operation,
		   packet->psn, why);
}

/*
 * Whether the frame has the GID's version of RoCE and is on its VLAN. A tag whose VLAN id is 0
 * carries only a priority, so it counts as no tag.
 */
static bool suits(const struct mink_gid *gid, const struct mink_frame *frame)
{
	return gid->valid && gid->v1 == mink_is_roce_v1(frame) &&
	       (gid->tagged ? gid->vlan : 0) == (frame->tci & MINK_VLAN_ID_MASK);
}

/* A group has no version, but a driver that has set no RoCEv1 GID does not expect such packets. */
static bool takes_multicast(const struct mink_vport *vport, const struct mink_frame *frame)
{
	if (!mink_is_roce_v1(frame))
		return true;
	for (const struct mink_gid *gid = vport->gids; gid < vport->gids + vport->gids_end; gid++)
		if (gid->valid && gid->v1)
			return true;
	return false;
}

static bool is_local(const struct mink_vport *vport, const struct mink_frame *frame, const u8 *dgid)
{
	for (const struct mink_gid *gid = vport->gids; gid < vport->gids + vport->gids_end; gid++)
		if (suits(gid, frame) && !memcmp(gid->ip, dgid, sizeof(gid->ip)) &&
		    !memcmp(gid->mac, frame->data, MINK_MAC_LEN))
			return true;
	return false;
}

static bool is_peer(const struct mink_function *fn, const struct mink_qp *qp,
		    const struct mink_frame *frame)
{
	u8 sgid[16];

	mink_frame_gid(frame, true, sgid);
	return !memcmp(sgid, qp->av.dgid, sizeof(sgid)) &&
	       suits(&fn->vport->gids[qp->av.sgid_index], frame);
}

static const char *from_stranger(struct mink_function *fn, const struct mink_qp *qp)
{
	const struct mink_gid *own = &fn->vport->gids[qp->av.sgid_index];

	return mink_drop_because(
		fn, "packet from another address than its QP's peer",
		mink_phrase("that QP's peer has another GID, %s%s%s",
			    mink_describe_gid(qp->av.dgid).text, own->v1 ? " (RoCEv1)" : "",
			    own->tagged ? mink_phrase(" on VLAN %u", own->vlan).text : "")
			.text);
}

static const char *deliver_to_dct(struct mink_function *fn, const struct mink_frame *frame,
				  const struct mink_packet *packet)
{
	struct mink_dct *dct = mink_find(fn, MINK_OBJ_DCT, packet->dqpn);

	if (!dct)
		return mink_drop_because(fn, "no such DCT", "there is no such DCT");
	if (!packet->flags)
		return mink_drop_because(fn, "unknown opcode", "its opcode is not DC's");
	if (!suits(&fn->vport->gids[mink_get(dct->ctx, MINK_DCTC_MY_ADDR_INDEX)], frame))
		return mink_drop_because(
			fn, "packet that does not suit its DCT's GID",
			"that DCT's GID has another version of RoCE or another VLAN");
	return mink_dcr_receive(fn, dct, frame, packet);
}

/* Returns why the packet is dropped, with a report begun, or NULL. */
static const char *deliver(struct mink_function *fn, struct mink_qp *qp,
			   const struct mink_frame *frame, const struct mink_packet *packet)
{
	if (packet->transport == MINK_DC && !(packet->flags & MINK_IS_RESPONSE))
		return deliver_to_dct(fn, frame, packet);
	if (!qp)
		return mink_drop_because(fn, "no such QP", "there is no such QP");
	if (qp->state == MINK_QP_STATE_RST || qp->state == MINK_QP_STATE_INIT ||
	    qp->state == MINK_QP_STATE_ERR)
		return mink_drop_because(fn, "QP is not ready to receive",
					 mink_phrase("that QP is %sin %s",
						     qp->state == MINK_QP_STATE_INIT ? "still " :
										       "",
						     mink_qp_state_name(qp->state))
						 .text);
	if (packet->transport != qp->transport || qp->service == MINK_QP_ST_REG_UMR)
		return mink_drop_because(fn, "packet of another transport than its QP",
					 "that QP is of another type");
	if (qp->transport == MINK_UD)
		return mink_datagram_receive(fn, qp, frame, packet);
	if (!is_peer(fn, qp, frame))
		return from_stranger(fn, qp);

	/* A CNP from a DCI could not say which of the DCT's responders it is for. */
	if (packet->marked && qp->transport != MINK_DC)
		mink_congestion_take_mark(fn, qp);
	if (packet->transport == MINK_DC && packet->operation == MINK_DC_ACCEPT)
		mink_dci_take_accept(fn, qp, packet);
	else if (packet->flags & MINK_IS_RESPONSE)
		mink_completer_receive(fn, qp, packet);
	else
		mink_responder_receive(fn, qp, packet);
	return NULL;
}

static void deliver_or_drop(struct mink_function *fn, struct mink_qp *qp,
			    const struct mink_frame *frame, const struct mink_packet *packet,
			    u64 since)
{
	const char *why = mink_budget_deliver(&fn->runtime->budget, since) ?
				  deliver(fn, qp, frame, packet) :
				  mink_drop_because(fn, "too much work for one frame",
						    "its group has too many costly members");

	if (!why)
		return;
	mink_packet_drop(fn, packet, why);
	fn->runtime->log.draft.peer_qpn = packet->sqpn;
	mink_explain_loss(fn, frame, MINK_RX);
}

/* Only its peer can slow a QP. A UD QP has none, and would slow for all of its destinations. */
static void take_cnp(struct mink_function *fn, const struct mink_frame *frame,
		     const struct mink_packet *packet)
{
	struct mink_qp *qp = mink_find(fn, MINK_OBJ_QP, packet->dqpn);

	if (qp && qp->transport != MINK_UD && qp->state >= MINK_QP_STATE_RTR &&
	    qp->state != MINK_QP_STATE_ERR && is_peer(fn, qp, frame) &&
	    mink_congestion_take_cnp(fn, qp)) {
		fn->vport->congestion.cnps_handled++;
	} else {
		fn->vport->congestion.cnps_ignored++;
		mink_packet_drop(fn, packet, "CNP for no QP that is connected to its sender");
	}
}

/* Sets `group` if the frame is for one. */
static bool is_addressed(struct mink_function *fn, const struct mink_frame *frame,
			 const struct mink_mcg **group)
{
	u8 dgid[16];

	mink_frame_gid(frame, false, dgid);
	if (mink_cast_of(frame->data) != MINK_UNICAST && takes_multicast(fn->vport, frame))
		*group = mink_mcg_find(fn, dgid);
	return *group || is_local(fn->vport, frame, dgid);
}

bool mink_roce_is_for(struct mink_function *fn, const struct mink_frame *frame)
{
	const struct mink_mcg *group = NULL;

	return is_addressed(fn, frame, &group);
}

bool mink_roce_receive(struct mink_function *fn, const struct mink_frame *frame)
{
	struct mink_vport *vport = fn->vport;
	const struct mink_mcg *group = NULL;
	u64 since = fn->runtime->budget.spent;
	struct mink_packet packet MINK_UNINITIALIZED;
	const char *why;

	if (!is_addressed(fn, frame, &group)) {
		/* A switch floods what it cannot place, so a frame for another port is no error. */
		if (mink_vport_has_mac(vport, frame->data)) {
			mink_because(fn->runtime, "no such GID", "this port has no GID %s",
				     mink_describe_address(frame, false).text);
			mink_explain_loss(fn, frame, MINK_RX);
		}
		return false;
	}

	why = mink_roce_parse(fn, frame, &packet);
	if (!why && group && packet.dqpn != MINK_MULTICAST_QPN)
		why = "multicast packet for a single QP";
	if (why) {
		mink_traffic_add(&vport->counters.errors[MINK_RX], frame->len);
		fn->port->counters.rx_bad_roce++;
		mink_drop(fn, why, frame->len);
		mink_because(fn->runtime, why, "%s", why);
		mink_explain_bad_luck(fn, frame, MINK_RX);
		return true;
	}
	mink_traffic_add(&vport->counters.roce[MINK_RX][group ? MINK_MULTICAST : MINK_UNICAST],
			 frame->len);
	fn->runtime->stats.roce_rx_packets++;
	fn->runtime->stats.roce_rx_bytes += frame->len;
	vport->congestion.marked += packet.marked;
	if ((packet.transport | packet.operation) == MINK_CNP) {
		take_cnp(fn, frame, &packet);
		return true;
	}

	if (!group) {
		deliver_or_drop(fn,
				packet.dqpn == 1 ? fn->rdma->qp1 :
						   mink_find(fn, MINK_OBJ_QP, packet.dqpn),
				frame, &packet, since);
		return true;
	}
	for (u32 i = 0; i < group->count; i++)
		if (!frame->block_loopback || group->qps[i]->obj.id != frame->qpn)
			deliver_or_drop(fn, group->qps[i], frame, &packet, since);
	return true;
}
