// SPDX-License-Identifier: GPL-2.0-or-later
/* Ethernet traffic, tunnels, and changes to the queues under them. */
#include "life.h"

#define GRE 47
#define CNP 0x81

static const struct tunnel {
	uint16_t port; /* 0 for GRE */
	bool ethernet;
	uint8_t len, header[16];
} tunnels[] = {
	{ 4789, true, 8, { 8, 0, 0, 0, 0, 0, 1 } },
	{ 6081, true, 8, { 0, 0x80, 0x65, 0x58, 0, 0, 1 } },
	{ 6081, false, 16, { 2, 0, 8, 0 } },
	{ 0, true, 4, { 0, 0, 0x65, 0x58 } },
	{ 0, false, 16, { 0xb0, 0, 8, 0, [11] = 1 } },
	{ 0, false, 8, { 0x20, 0, 0x86, 0xdd } },
};

static struct mink_wire_inet any_inet(struct mink_fuzz_world *world)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, below(MINK_DRV_GIDS));

	inet.protocol = one_in(2) ? TCP : UDP;
	inet.payload = bytes(B, world->on_b);
	inet.len = ONE_OF(0, 20, 100, 200, 400, 900, 1400, 3000);
	inet.tcp_flags = mink_fuzz_take(1);
	if (one_in(8))
		memset(inet.dmac, ONE_OF(0xff, 1), sizeof(inet.dmac));
	else if (one_in(8))
		mink_drv_mac(1, inet.dmac);
	return inet;
}

/* Writes the headers of a tunnel that carries `payload` bytes, and returns their length. */
static uint32_t outer_headers(uint8_t *to, const struct tunnel *tunnel, uint32_t payload)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, ONE_OF(MINK_DRV_IPV4, MINK_DRV_IPV6));
	uint32_t l4 = inet.ipv6 ? 54 : 34, at = l4 + (tunnel->port ? 8 : 0);
	uint32_t len = at + tunnel->len + payload;

	inet.dport = tunnel->port;
	mink_wire_build_inet(to, &inet);
	mink_set(to, inet.ipv6 ? MINK_FIELD(16, 15, 0) : MINK_FIELD(16, 31, 16),
		 len - (inet.ipv6 ? l4 : 14));
	mink_store32(to + l4 + 4, (len - l4) << 16);
	if (!tunnel->port)
		to[inet.ipv6 ? 20 : 23] = GRE;
	memcpy(to + at, tunnel->header, tunnel->len);
	return at + tunnel->len;
}

uint32_t mink_fuzz_ethernet(struct mink_fuzz_world *world, uint8_t *frame)
{
	struct mink_wire_inet inet = any_inet(world);
	uint8_t inner[MINK_WIRE_MAX_FRAME];
	const struct tunnel *tunnel;
	uint32_t len, skip, outer;

	if (!one_in(3))
		return mink_wire_build_inet(frame, &inet);
	tunnel = &CHOOSE(tunnels);
	skip = tunnel->ethernet ? 0 : 14;
	len = mink_wire_build_inet(inner, &inet) - skip;
	outer = outer_headers(frame, tunnel, len);
	memcpy(frame + outer, inner + skip, len);
	return outer + len;
}

uint32_t mink_fuzz_new_reformat(struct mink_drv *drv, bool transmit)
{
	const struct tunnel *tunnel = &CHOOSE(tunnels);
	uint8_t headers[128];
	uint32_t len = outer_headers(headers, tunnel, 0);

	if (transmit == one_in(16))
		mink_rig_prepare_reformat(drv, MINK_REFORMAT_L3_TUNNEL_TO_L2, headers,
					  ONE_OF(14, 14, 18, 2));
	else
		mink_rig_prepare_reformat(drv,
					  tunnel->ethernet ? MINK_REFORMAT_L2_TO_L2_TUNNEL :
							     MINK_REFORMAT_L2_TO_L3_TUNNEL,
					  headers, len);
	return mink_drv_run(drv);
}

/* Frames that are for the port or the network, and not for a program. */
void mink_fuzz_control_frame(struct mink_fuzz_world *world)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, MINK_DRV_IPV4);
	uint8_t frame[MINK_WIRE_MAX_FRAME] = {};
	uint32_t len = mink_wire_build_roce(
		frame, inet, PACKET(CNP, .dqpn = world->objects.rc.b->number, .len = 16));

	if (one_in(3)) {
		frame[15] |= below(4); /* ECN */
		frame[24] = frame[25] = 0;
		mink_set(frame, MINK_FIELD(24, 31, 16), ~mink_wire_sum(frame + 14, 20, 0));
	} else {
		/* Pause, priority pause, ARP, and lengths in place of a type. */
		mink_store32(frame + 12, ONE_OF(0x88080001, 0x88080101, 0x88080002, 0x08060001,
						46 << 16, 1510 << 16));
		len = ONE_OF(60, 60, 14, 20, sizeof(frame));
	}
	if (one_in(2)) {
		mink_rig_deliver(B, frame, len);
	} else {
		struct mink_drv_span span = mink_rig_blank(A, len);

		memcpy(bytes(A, span), frame, len);
		mink_rig_transmit(world->objects.nic.sq, span, 0, 0, 0);
	}
}

/* A burst reaches B before B runs, which is when CQEs are compressed. */
void mink_fuzz_send_frames(struct mink_fuzz_world *world)
{
	struct mink_drv_span frame = mink_rig_blank(A, MINK_WIRE_MAX_FRAME);
	uint16_t inlined = ONE_OF(0, 18, 42), mss = ONE_OF(0, 0, 0, 100, 1000);
	uint8_t checksums = mink_fuzz_take(1) & 0xc0;
	bool burst = one_in(3);
	struct mink_cqe cqe;

	frame.len = mink_fuzz_ethernet(world, bytes(A, frame));
	if (mss && !one_in(8))
		inlined = ONE_OF(54, 58, 74, 78);
	if (inlined > frame.len)
		inlined = frame.len;
	if (one_in(32))
		frame.key = BAD_KEY;
	mink_drv_receive(world->objects.nic.rq.wq, world->on_a);
	for (int count = ONE_OF(1, 2, 3, 10); count; count--) {
		if (!one_in(16))
			mink_drv_receive(world->nic.rq.wq,
					 one_in(16) ? part(mink_fuzz_any_region(world, &B->drv), 0,
							   100) :
						      world->on_b);
		if (burst && one_in(8))
			frame.len = mink_fuzz_ethernet(world, bytes(A, frame));
		if (burst)
			mink_receive(B->card, bytes(A, frame), frame.len);
		else
			mink_rig_transmit(world->objects.nic.sq, frame, inlined, checksums, mss);
	}
	if (one_in(16))
		mink_fuzz_migrate(B);
	mink_run(B->card);
	mink_drv_poll_cq(world->nic.rq.cq, &cqe);
}

/* Gives B a new RQ, which may compress its CQEs and be behind a hash. */
static void replace_rq(struct mink_rig_nic *nic)
{
	struct mink_drv *drv = nic->drv;
	struct mink_drv_ring *cq = mink_drv_prepare_cq(drv, ONE_OF(7, 6, 2), 6 + below(2));
	struct mink_rig_queue rq;
	uint32_t rqt;

	mink_set(drv->in, CQC(CQE_COMP_EN), !one_in(4));
	mink_set(drv->in, CQC(MINI_CQE_RES_FORMAT), below(4));
	mink_drv_create(cq);
	rq = mink_rig_prepare_rq(nic);
	rq.cq = cq;
	mink_set(drv->in, WQ_CONTEXT(RQC_CQN), cq->number);
	vary(drv, WQ_CONTEXT(RQC_VSD), 2);
	vary(drv, WQ_CONTEXT(RQC_FLUSH_IN_ERROR_EN), 2);
	nic->rq = mink_rig_open(rq);
	mink_rig_prepare_rqt(drv, &rq, 1);
	rqt = mink_drv_run(drv);

	mink_rig_prepare_tir(nic, rq);
	mink_set(drv->in, WQ_CONTEXT(TIRC_DISP_TYPE), below(2));
	mink_set(drv->in, WQ_CONTEXT(TIRC_INDIRECT_TABLE), rqt);
	mink_set(drv->in, WQ_CONTEXT(TIRC_RX_HASH_FN), below(3));
	vary(drv, WQ_CONTEXT(TIRC_RX_HASH_SYMMETRIC), 2);
	mink_set(drv->in, WQ_CONTEXT(TIRC_HASH) + MINK_RX_HASH_FIELDS, below(16));
	mink_set(drv->in, WQ_CONTEXT(TIRC_HASH) + MINK_RX_HASH_IPV6, below(2));
	mink_set(drv->in, WQ_CONTEXT(TIRC_HASH) + MINK_RX_HASH_UDP, below(2));
	nic->tir = mink_drv_run(drv);
	mink_set(mink_rig_prepare_entry(drv, nic->table, nic->group, 255, TO_TIR(nic->tir)),
		 MINK_IN_OP_MOD, 1);
	mink_drv_run(drv);
	mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, nic->table);
	mink_drv_run(drv);
}

static void pace(struct mink_rig_queue sq)
{
	struct mink_drv *drv = sq.wq->drv;
	uint16_t index = ONE_OF(1, 1, 2, 0, 0xffff);

	mink_drv_prepare(drv, MINK_OP_SET_PP_RATE_LIMIT, MINK_SET_RATE_IN_BYTES);
	mink_set(drv->in, MINK_SET_RATE_IN_RATE_LIMIT_INDEX, index);
	mink_set(drv->in, MINK_SET_RATE_IN_RATE, ONE_OF(800, 100000, 0, UINT32_MAX));
	mink_drv_try(drv);
	mink_rig_prepare_move(sq, MINK_OP_MODIFY_SQ, MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY);
	mink_set(drv->in, MINK_WQ_CMD_SELECT, MINK_SELECT_SQ_RATE);
	mink_set(drv->in, WQ_CONTEXT(SQC_PACKET_PACING_RATE_LIMIT_INDEX), index);
	mink_drv_try(drv);
}

/* Stops the queue, and takes it some of the way back to ready. */
static void cycle(struct mink_rig_queue queue, uint16_t opcode)
{
	static const enum mink_wq_state states[] = { MINK_WQ_STATE_RDY, MINK_WQ_STATE_RDY,
						     MINK_WQ_STATE_ERR, MINK_WQ_STATE_RST,
						     MINK_WQ_STATE_RDY };
	struct mink_drv *drv = queue.wq->drv;

	for (int i = 0, count = ONE_OF(4, 4, 4, 3, 2, 1); i < count; i++) {
		mink_rig_prepare_move(queue, opcode, states[i],
				      one_in(16) ? below(4) : states[i + 1]);
		vary(drv, MINK_WQ_CMD_SELECT, 16);
		vary(drv, WQ_CONTEXT(RQC_VSD), 2);
		if (!mink_drv_try(drv) && states[i + 1] == MINK_WQ_STATE_RST) {
			memset(drv->memory + queue.wq->dbr, 0, sizeof(struct mink_wq_dbr));
			queue.wq->counter = 0;
		}
		mink_fuzz_turn(below(3));
	}
}

void mink_fuzz_change_nic(struct mink_fuzz_world *world)
{
	switch (below(6)) {
	case 0:
		cycle(world->objects.nic.sq, MINK_OP_MODIFY_SQ);
		break;
	case 1:
		cycle(world->nic.rq, MINK_OP_MODIFY_RQ);
		break;
	case 2:
		pace(world->objects.nic.sq);
		break;
	default:
		replace_rq(&world->nic);
	}
	mink_fuzz_send_frames(world);
}
