// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the QP that a RoCE frame is for. */
#include "core/qp.h"

static void to_gid(const struct mink_headers *h, const u8 *address, u8 *gid)
{
	if (h->ip_version == 6) {
		memcpy(gid, address, 16);
		return;
	}
	mink_store64(gid, 0);
	mink_store32(gid + 8, 0xffff);
	memcpy(gid + 12, address, 4);
}

/* A tag with no VLAN in it carries only a priority. */
static bool on_vlan(const struct mink_gid *gid, const struct mink_headers *h)
{
	return gid->valid && (gid->tagged ? gid->vlan : 0) == (h->tci & MINK_VLAN_ID_MASK);
}

static bool is_local(const struct mink_port *port, const struct mink_headers *h, const u8 *dgid)
{
	for (const struct mink_gid *gid = port->gids; gid < port->gids + port->gids_end; gid++)
		if (on_vlan(gid, h) && !memcmp(gid->ip, dgid, sizeof(gid->ip)) &&
		    !memcmp(gid->mac, h->frame, MINK_MAC_LEN))
			return true;
	return false;
}

static bool is_peer(const struct mink_dev *dev, const struct mink_qp *qp,
		    const struct mink_headers *h)
{
	u8 sgid[16];

	to_gid(h, mink_ip_addresses(h), sgid);
	return !memcmp(sgid, qp->av.dgid, sizeof(sgid)) &&
	       on_vlan(&dev->port.gids[qp->av.sgid_index], h);
}

/* Returns why the packet is dropped, or NULL. */
static const char *deliver(struct mink_dev *dev, struct mink_qp *qp, const struct mink_headers *h,
			   const struct mink_packet *packet)
{
	if (!qp)
		return "no such QP";
	if (qp->state == MINK_QP_STATE_RST || qp->state == MINK_QP_STATE_INIT ||
	    qp->state == MINK_QP_STATE_ERR)
		return "QP is not ready to receive";
	if (packet->transport != qp->transport || qp->service == MINK_QP_ST_REG_UMR)
		return "packet of another transport than its QP";
	if (qp->transport == MINK_UD)
		return mink_datagram_receive(dev, qp, h, packet);
	if (!is_peer(dev, qp, h))
		return "packet from another address than its QP's peer";

	if (packet->flags & MINK_IS_RESPONSE)
		mink_completer_receive(dev, qp, packet);
	else
		mink_responder_receive(dev, qp, packet);
	return NULL;
}

static void deliver_or_drop(struct mink_dev *dev, struct mink_qp *qp, const struct mink_headers *h,
			    const struct mink_packet *packet)
{
	const char *why = deliver(dev, qp, h, packet);

	if (why)
		mink_drop(dev, why, packet->dqpn);
}

bool mink_roce_receive(struct mink_dev *dev, const struct mink_headers *h, u32 skip_qpn)
{
	struct mink_port *port = &dev->port;
	const struct mink_mcg *group = NULL;
	struct mink_packet packet;
	const char *why;
	u8 dgid[16];

	to_gid(h, mink_ip_addresses(h) + mink_ip_address_len(h), dgid);
	if (mink_cast_of(h->frame) != MINK_UNICAST)
		group = mink_mcg_find(dev, dgid);
	if (!group && !is_local(port, h, dgid))
		return false;

	why = mink_roce_parse(dev, h, &packet);
	if (!why && group && packet.dqpn != MINK_MULTICAST_QPN)
		why = "multicast packet for a single QP";
	if (why) {
		mink_traffic_add(&port->vport.errors[MINK_RX], h->len);
		mink_drop(dev, why, h->len);
		return true;
	}
	mink_traffic_add(&port->vport.roce[MINK_RX][group ? MINK_MULTICAST : MINK_UNICAST], h->len);
	dev->stats.roce_rx_packets++;
	dev->stats.roce_rx_bytes += h->len;

	if (!group) {
		deliver_or_drop(dev,
				packet.dqpn == 1 ? port->qp1 :
						   mink_find(dev, MINK_OBJ_QP, packet.dqpn),
				h, &packet);
		return true;
	}
	for (u32 i = 0; i < group->count; i++)
		if (group->qps[i]->obj.id != skip_qpn)
			deliver_or_drop(dev, group->qps[i], h, &packet);
	return true;
}
