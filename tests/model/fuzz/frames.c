// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames from the wire: requests to B, answers to A's real requests, and other Ethernet. */
#include "fuzz.h"

#define HEADER_BYTES 128
#define LEAST_SEALED 22

static uint32_t forge(struct mink_fuzz_world *world, struct mink_drv_qp *qp,
		      const struct mink_drv_qp *peer, uint8_t *frame)
{
	static const uint8_t transports[] = {
		[MINK_QP_ST_RC] = ON_RC,   [MINK_QP_ST_UC] = ON_UC,  [MINK_QP_ST_UD] = ON_UD,
		[MINK_QP_ST_XRC] = ON_XRC, [MINK_QP_ST_QP1] = ON_UD, [MINK_QP_ST_DCI] = ON_DC,
	};
	static const uint32_t lengths[] = { 0, 8, 200, 256, 257, 700, 1024, 3000, 1U << 31 };
	struct mink_wire_packet packet = {
		.dqpn = qp->service == MINK_QP_ST_QP1 ? 1 : qp->number,
		.qkey = MINK_DRV_QKEY,
		.srqn = world->xrc_srq->number,
		.dc_key = MINK_DRV_DC_KEY,
		.addr = world->on_b.addr,
		.rkey = world->on_b.key,
		.placement = MINK_EXT_FLUSH_GLOBAL,
	};
	uint8_t to = qp->drv->id, address = mink_fuzz_take(1);
	struct mink_wire_inet inet = mink_wire_between(3 - to, to, address % MINK_DRV_GIDS);

	inet.v1 = address & 0x80;
	packet.opcode = transports[qp->service] | mink_fuzz_take(1) % 32;
	packet.psn = (ONE_OF(4, 4, 5, below(32)) - 4) & PSN_MASK;
	packet.sqpn = peer->number;
	packet.session = below(4);
	packet.syndrome = mink_fuzz_take(1);
	packet.ack_request = packet.syndrome % 2;
	packet.length = CHOOSE(lengths);
	packet.len = CHOOSE(lengths) % 4096;
	return mink_wire_build_roce(frame, inet, packet);
}

bool __real_mink_rig_send(void *host, const void *frame, size_t len);

/* Damages one of the frames of a scene on its way. */
bool __wrap_mink_rig_send(void *host, const void *frame, size_t len)
{
	uint8_t copy[MINK_WIRE_MAX_FRAME];

	if (len > sizeof(copy) || len < LEAST_SEALED || !mink_fuzz_is_hit())
		return __real_mink_rig_send(host, frame, len);
	memcpy(copy, frame, len);
	mink_fuzz_damage(copy, len < HEADER_BYTES ? len : HEADER_BYTES);
	mink_wire_seal(copy, len);
	return __real_mink_rig_send(host, copy, len);
}

static void deliver(struct mink_rig_node *to, uint8_t *frame, uint32_t len)
{
	uint8_t how = mink_fuzz_take(1);

	mink_fuzz_damage(frame, len < HEADER_BYTES ? len : HEADER_BYTES);
	if (how % 8 == 1)
		len = 1 + mink_fuzz_take(1) % len;
	if (how % 8 != 2 && len >= LEAST_SEALED)
		mink_wire_seal(frame, len);
	mink_rig_deliver(to, frame, len);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);
	uint8_t frame[MINK_WIRE_MAX_FRAME];

	switch (mink_fuzz_take(1) % 10) {
	case 0:
		mink_fuzz_queue_receive(world, pair.b);
		break;
	case 1:
		A->losses = ONE_OF(0, 0xff);
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		break;
	case 2:
		mink_drv_receive(world->nic.rq.wq, world->on_b);
		deliver(B, frame, mink_fuzz_ethernet(world, frame));
		break;
	case 3:
		/* The forged PSNs are near zero, where a new connection starts. */
		mink_fuzz_reconnect(pair);
		A->losses = 0xff;
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		/* fall through */
	case 4:
		deliver(A, frame, forge(world, pair.a, pair.b, frame));
		break;
	case 7:
	case 8:
	case 9:
		mink_fuzz_aim(6);
		(one_in(3) ? mink_fuzz_match_tags : mink_fuzz_traffic)(world);
		break;
	case 5:
		mink_fuzz_reconnect(pair);
		mink_fuzz_queue_receive(world, pair.b);
		deliver(B, frame, forge(world, pair.b, pair.a, frame));
		/* fall through */
	default:
		deliver(B, frame, forge(world, pair.b, pair.a, frame));
	}
}
