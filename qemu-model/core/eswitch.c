// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The embedded switch, which forwards frames between the vports and the physical port.
 *
 * Until the PF gives it an FDB, the PF has the wire to itself. With one, a frame passes its source's
 * ingress ACL, the FDB, and the egress ACL of each vport that the FDB names. Either way, a function
 * gets its own multicast and the frames for its own addresses straight back.
 */
#include "core/base/trace.h"
#include "core/card.h"
#include "core/wire/loss.h"

static struct mink_card *card_of(struct mink_port *port)
{
	return container_of(port, struct mink_card, port);
}

/* `fn` is the function that is told. Always returns false. */
static bool discard(struct mink_function *fn, const struct mink_frame *frame, const char *cause,
		    const char *why)
{
	mink_drop(fn, cause, frame->len);
	mink_because(fn->runtime, cause, "%s", why);
	mink_explain_loss(fn, frame, frame->source == fn ? MINK_TX : MINK_RX);
	return false;
}

/* A RoCE frame for none of the function's GIDs is plain Ethernet, unless its own QP sent it. */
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

/* A card need not take a unicast frame from the wire unless its L2 table has the address. */
static bool passes_l2_table(struct mink_function *fn, const struct mink_frame *frame, bool switched)
{
	struct mink_budget *budget = &fn->runtime->budget;
	const struct mink_vport *vport = fn->vport;

	if (!fn->runtime->strict.on || mink_cast_of(frame->data) != MINK_UNICAST ||
	    vport->promisc_uc || vport->promisc_all ||
	    mink_address_list_has(&fn->port->l2_table, frame->data, budget))
		return true;
	/* Any other address is one that a bridge has learnt, or that nobody wants. */
	if (!mink_address_list_has(&vport->lists[MINK_LIST_TYPE_UC], frame->data, budget) &&
	    (switched || !mink_vport_has_mac(vport, frame->data)))
		return true;
	return discard(fn, frame, "address that is not in the L2 table",
		       "the driver has not given its MAC address to SET_L2_TABLE_ENTRY");
}

static bool crosses_vport(struct mink_function *vf, const struct mink_frame *frame,
			  enum mink_direction direction)
{
	if (!mink_vport_is_up(vf)) {
		vf->vport->down_discards[direction]++;
		return discard(vf, frame, "vport is down", "the VF's link is down");
	}
	if (frame->len + MINK_FCS <= vf->vport->mtu)
		return true;
	return discard(vf, frame, "frame above the vport's MTU",
		       mink_phrase("its frame has %u bytes, and the VF takes %u",
				   frame->len + MINK_FCS, vf->vport->mtu)
			       .text);
}

/* `frame` is a copy, which this changes into what the FDB sees. */
static bool enter(struct mink_card *card, struct mink_frame *frame)
{
	struct mink_function *from = mink_frame_owner(frame, &card->runtime);
	unsigned int acl = frame->source ? from->number : MINK_UPLINK_ACL;

	if (mink_is_vf(from) && !crosses_vport(from, frame, MINK_TX))
		return false;
	if (mink_is_vf(from) && frame->ethertype == MINK_ETHERTYPE_MAC_CONTROL)
		return discard(from, frame, "MAC control frame", "a VF may not pause the link");
	if (!mink_flow_filter(&card->pf.fn, card->esw_tables.ingress[acl], frame))
		return discard(from, frame, "the vport's ingress ACL drops the frame",
			       "the PF does not allow its source MAC address or its VLAN tag");
	if (mink_is_vf(from) && from->esw->inserts_tag && frame->tag_type != MINK_ETHERTYPE_CVLAN)
		mink_frame_add_tag(frame, card->tagged, from->esw->tci);
	return true;
}

/* To a function, another's frame is one from outside. Only the PF can tell where it is from. */
static void leave(struct mink_card *card, struct mink_function *to, struct mink_frame frame)
{
	if (!frame.source && !passes_l2_table(to, &frame, true))
		return;
	frame.source = NULL;
	frame.qpn = frame.transport_domain = 0;
	frame.block_loopback = false;
	if (mink_is_vf(to) && !crosses_vport(to, &frame, MINK_RX))
		return;
	if (!mink_flow_filter(&card->pf.fn, card->esw_tables.egress[to->number], &frame)) {
		discard(to, &frame, "the vport's egress ACL drops the frame",
			"it is not on the VLAN that the PF has given the VF");
		return;
	}
	if (mink_is_vf(to) && to->esw->strips_tag && frame.tag_type == MINK_ETHERTYPE_CVLAN)
		mink_frame_remove_tag(&frame, card->untagged);
	if (!to->esw->keeps_metadata)
		frame.metadata = 0;
	deliver(to, &frame);
}

/* The wire comes last, because the host may bring in other frames while it sends one. */
static void switch_frame(struct mink_card *card, struct mink_frame frame)
{
	struct mink_runtime *runtime = &card->runtime;
	struct mink_route route;

	if (!enter(card, &frame))
		return;
	route = mink_flow_route(&card->pf.fn, &frame);
	if (frame.source)
		mink_fnset_remove(&route.vports, frame.source->number);
	else
		route.uplink = false;

	if (!route.uplink && mink_fnset_is_empty(&route.vports)) {
		/* The switch outside floods what it cannot place, so its frames get no report. */
		if (frame.source)
			discard(frame.source, &frame, "the FDB drops the frame",
				"the e-switch has no way to its destination");
		else
			mink_drop(&card->pf.fn, "the FDB drops the frame", frame.len);
		return;
	}
	if (frame.source && !route.uplink)
		runtime->ops->loop_back(runtime->host, frame.data, frame.len);
	mink_fnset_for_each(&route.vports, number)
		leave(card, runtime->functions[number], frame);
	if (route.uplink)
		mink_port_send(&card->port, &frame);
}

static void forward(struct mink_card *card, const struct mink_frame *frame)
{
	struct mink_function *from = frame->source;
	bool unicast = mink_cast_of(frame->data) == MINK_UNICAST;
	bool local = unicast && mink_vport_has_mac(from->vport, frame->data);

	if (local)
		card->runtime.ops->loop_back(card->runtime.host, frame->data, frame->len);
	else if (card->esw_tables.fdb)
		switch_frame(card, *frame);
	else if (mink_is_vf(from))
		discard(from, frame, "the e-switch has no FDB",
			"the PF has not set the e-switch up");
	else
		mink_port_send(&card->port, frame);
	if (local || !unicast)
		deliver(from, frame);
}

static void count_sent(struct mink_runtime *runtime, const struct mink_frame *frame)
{
	struct mink_vport_counters *counters = &frame->source->vport->counters;
	enum mink_cast cast = mink_cast_of(frame->data);

	mink_shaper_charge(&frame->source->esw->shaper, frame->len + MINK_FCS);
	if (frame->qpn) {
		mink_traffic_add(&counters->roce[MINK_TX][cast != MINK_UNICAST], frame->len);
		runtime->stats.roce_tx_packets++;
		runtime->stats.roce_tx_bytes += frame->len;
	} else {
		mink_traffic_add(&counters->eth[MINK_TX][cast], frame->len);
	}
}

static void mink_eswitch_transmit(struct mink_runtime *runtime)
{
	struct mink_card *card = container_of(runtime, struct mink_card, runtime);
	struct mink_port *port = &card->port;
	const struct mink_frame *frame = &port->built;

	if (!frame->len)
		return;
	if (frame->qpn || !frame->source->eth->tx_root || mink_flow_steer_built(frame->source)) {
		count_sent(runtime, frame);
		if (mink_link_faults_apply(&port->delay_line, frame) == MINK_VERDICT_ACCEPT)
			forward(card, frame);
	}
	port->built.len = 0;
}

static void mink_eswitch_receive(struct mink_port *port, const struct mink_frame *frame)
{
	struct mink_card *card = card_of(port);

	if (card->esw_tables.fdb)
		switch_frame(card, *frame);
	else if (passes_l2_table(&card->pf.fn, frame, false))
		deliver(&card->pf.fn, frame);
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
	struct mink_function *fn;

	mink_for_each_function(port->runtime, fn)
		mink_vport_report_link(fn);
}

void mink_eswitch_init(struct mink_card *card)
{
	card->runtime.sched.transmit = mink_eswitch_transmit;
	card->port.receive = mink_eswitch_receive;
	card->port.link_changed = mink_eswitch_link_changed;
	card->port.delay_line.release = mink_eswitch_release;
}
