// SPDX-License-Identifier: GPL-2.0-or-later
/* The embedded switch, which forwards frames between the vports and the physical port. */
#include "core/card.h"
#include "core/queue/eq.h"

static struct mink_card *card_of(struct mink_port *port)
{
	return container_of(port, struct mink_card, port);
}

/* A RoCE frame for none of the function's GIDs is plain Ethernet, unless a local QP sent it. */
static void deliver(struct mink_function *fn, const struct mink_frame *frame)
{
	if (fn->vport->roce_enabled && mink_is_roce(frame)) {
		if (fn->eth->rdma_root && mink_roce_is_for(fn, frame) &&
		    !mink_flow_steer_roce(fn, frame))
			return;
		if (mink_roce_receive(fn, frame))
			return;
	}
	if (!frame->qpn)
		mink_flow_steer(fn, frame);
}

/* Takes a frame from a vport to the wire, back to a vport, or both. */
static void forward(struct mink_card *card, const struct mink_frame *frame)
{
	bool unicast = mink_cast_of(frame->data) == MINK_UNICAST;
	bool local = unicast && mink_vport_has_mac(&card->pf.vport, frame->data);

	if (local)
		card->runtime.ops->loop_back(card->runtime.host, frame->data, frame->len);
	else
		mink_port_send(&card->port, frame);
	if (local || !unicast)
		deliver(&card->pf.fn, frame);
}

static void count_sent(struct mink_runtime *runtime, const struct mink_frame *frame)
{
	struct mink_vport_counters *counters = &frame->source->counters;
	enum mink_cast cast = mink_cast_of(frame->data);

	if (frame->qpn) {
		mink_traffic_add(&counters->roce[MINK_TX][cast != MINK_UNICAST], frame->len);
		runtime->stats.roce_tx_packets++;
		runtime->stats.roce_tx_bytes += frame->len;
	} else {
		mink_traffic_add(&counters->eth[MINK_TX][cast], frame->len);
	}
}

void mink_eswitch_transmit(struct mink_runtime *runtime)
{
	struct mink_card *card = container_of(runtime, struct mink_card, runtime);
	struct mink_port *port = &card->port;
	const struct mink_frame *frame = &port->built;

	if (!frame->len)
		return;
	if (frame->qpn || !card->pf.fn.eth->tx_root || mink_flow_steer_built(&card->pf.fn)) {
		count_sent(runtime, frame);
		if (mink_link_faults_apply(&port->delay_line, frame) == MINK_VERDICT_ACCEPT)
			forward(card, frame);
	}
	port->built.len = 0;
}

static void mink_eswitch_receive(struct mink_port *port, const struct mink_frame *frame)
{
	deliver(&card_of(port)->pf.fn, frame);
}

static void mink_eswitch_release(struct mink_delay_line *line, const struct mink_frame *frame)
{
	struct mink_port *port = container_of(line, struct mink_port, delay_line);

	if (frame->source)
		forward(card_of(port), frame);
	else
		mink_port_accept(port, frame);
	/* The delay line may have been full until now. */
	mink_pause_update(port);
}

static void mink_eswitch_link_changed(struct mink_port *port)
{
	struct mink_eqe eqe = {
		.type = MINK_EVENT_PORT_CHANGE,
		.sub_type = mink_port_is_up(port) ? MINK_PORT_CHANGE_ACTIVE : MINK_PORT_CHANGE_DOWN,
		.port.number = MINK_PORT << 4,
	};

	mink_event(&card_of(port)->pf.fn, &eqe);
}

void mink_eswitch_init(struct mink_card *card)
{
	card->port.receive = mink_eswitch_receive;
	card->port.link_changed = mink_eswitch_link_changed;
	card->port.delay_line.release = mink_eswitch_release;
}
