// SPDX-License-Identifier: GPL-2.0-or-later
/* The port: where frames leave, arrive and turn round. */
#include "core/eq.h"
#include "core/flow.h"
#include "core/roce.h"

#define DEFAULT_MTU 1522

void mink_port_reset(struct mink_dev *dev)
{
	struct mink_port *port = &dev->port;

	mink_delay_line_reset(dev);
	/* What is kept belongs to the link, not to the device. */
	*port = (struct mink_port){
		.carrier = port->carrier,
		.flapping = port->flapping,
		.paused = port->paused,
		.mtu = DEFAULT_MTU,
		.vport_mtu = DEFAULT_MTU,
	};
	memcpy(port->mac, dev->config.mac, sizeof(port->mac));
}

static void report_change(struct mink_dev *dev, bool was_up)
{
	if (mink_port_is_up(&dev->port) == was_up)
		return;
	mink_event(dev, &(struct mink_eqe){ .type = MINK_EVENT_PORT_CHANGE,
					    .sub_type = was_up ? MINK_PORT_CHANGE_DOWN :
								 MINK_PORT_CHANGE_ACTIVE,
					    .port.number = MINK_PORT << 4 });
}

void mink_port_set_state(struct mink_dev *dev, bool carrier, bool admin_up)
{
	bool was_up = mink_port_is_up(&dev->port);

	dev->port.carrier = carrier;
	dev->port.admin_up = admin_up;
	report_change(dev, was_up);
}

void mink_port_set_flapping(struct mink_dev *dev, bool flapping)
{
	bool was_up = mink_port_is_up(&dev->port);

	dev->port.flapping = flapping;
	report_change(dev, was_up);
}

static bool is_own_mac(const struct mink_port *port, const u8 *mac)
{
	for (const struct mink_gid *gid = port->gids; gid < port->gids + port->gids_end; gid++)
		if (gid->valid && !memcmp(gid->mac, mac, MINK_MAC_LEN))
			return true;
	return !memcmp(port->mac, mac, MINK_MAC_LEN);
}

bool mink_port_can_send(const struct mink_port *port, const u8 *dmac)
{
	return !port->congested && (!port->paused || is_own_mac(port, dmac));
}

/* The last two are as in struct mink_frame if the frame never left the device, and else 0. */
static void deliver(struct mink_dev *dev, const u8 *frame, u32 len, bool from_qp, u32 sender)
{
	struct mink_headers h;

	mink_parse_headers(&h, frame, len);
	if (dev->port.roce_enabled && mink_is_roce(&h) &&
	    mink_roce_receive(dev, &h, from_qp ? sender : 0))
		return;
	if (!from_qp)
		mink_flow_steer(dev, &h, sender);
}

static void send_to_wire(struct mink_dev *dev, const u8 *frame, u32 len)
{
	struct mink_port *port = &dev->port;

	if (!mink_port_is_up(port) || len + MINK_FCS > port->mtu) {
		port->wire.discards[MINK_TX]++;
		mink_drop(dev,
			  mink_port_is_up(port) ? "frame above the port's MTU" : "port is down",
			  len);
		return;
	}
	mink_count_wire(port, MINK_TX, frame, len);
	if (!dev->ops->send(dev->host, frame, len)) {
		port->paused = true;
		dev->stats.link_pauses++;
	}
}

void mink_port_forward(struct mink_dev *dev, const u8 *frame, u32 len, bool roce, u32 sender)
{
	bool unicast = mink_cast_of(frame) == MINK_UNICAST;
	bool own = unicast && is_own_mac(&dev->port, frame);

	if (!own)
		send_to_wire(dev, frame, len);
	if (own || !unicast)
		deliver(dev, frame, len, roce, sender);
}

void mink_port_transmit(struct mink_dev *dev)
{
	struct mink_frame *frame = &dev->frame;
	enum mink_cast cast = mink_cast_of(frame->data);
	u32 len = frame->len;

	frame->len = 0;
	if (frame->roce) {
		mink_traffic_add(&dev->port.vport.roce[MINK_TX][cast != MINK_UNICAST], len);
		dev->stats.roce_tx_packets++;
		dev->stats.roce_tx_bytes += len;
	} else {
		mink_traffic_add(&dev->port.vport.eth[MINK_TX][cast], len);
	}

	if (frame->roce && mink_faults_watch(&dev->faults, MINK_AT_PACKET))
		mink_fault_transmit(dev, frame, len);
	else
		mink_port_forward(dev, frame->data, len, frame->roce, frame->sender);
}

void mink_port_accept(struct mink_dev *dev, const u8 *frame, u32 len)
{
	mink_count_wire(&dev->port, MINK_RX, frame, len);
	deliver(dev, frame, len, false, 0);
}

void mink_port_receive(struct mink_dev *dev, const u8 *frame, size_t len)
{
	struct mink_port *port = &dev->port;

	if (!mink_port_is_up(port)) {
		mink_drop(dev, "port is down", len);
	} else if (len < MINK_ETH_HEADER) {
		port->wire.discards[MINK_RX]++;
		mink_drop(dev, "frame shorter than its header", len);
	} else if (len + MINK_FCS > port->mtu) {
		port->wire.rx_too_long++;
		mink_drop(dev, "frame above the port's MTU", len);
	} else if (mink_faults_watch(&dev->faults, MINK_AT_PACKET)) {
		mink_fault_receive(dev, frame, len);
	} else {
		mink_port_accept(dev, frame, len);
	}
}
