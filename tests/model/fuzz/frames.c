// SPDX-License-Identifier: GPL-2.0-or-later
/* Frames from the wire: requests to B, answers to A's real requests, and other Ethernet. */
#include "fuzz.h"

#define HEADER_BYTES 128

static uint32_t forge(struct mink_fuzz_world *world, struct mink_drv_qp *qp, uint8_t *frame)
{
	static const uint8_t transports[] = {
		[MINK_QP_ST_RC] = ON_RC,   [MINK_QP_ST_UC] = ON_UC,  [MINK_QP_ST_UD] = ON_UD,
		[MINK_QP_ST_XRC] = ON_XRC, [MINK_QP_ST_QP1] = ON_UD,
	};
	static const uint32_t lengths[] = { 0, 8, 200, 256, 257, 700, 1024, 3000, 1U << 31 };
	struct mink_wire_packet packet = {
		.dqpn = qp->service == MINK_QP_ST_QP1 ? 1 : qp->number,
		.qkey = MINK_DRV_QKEY,
		.srqn = world->xrc_srq->number,
		.addr = world->on_b.addr,
		.rkey = world->on_b.key,
		.placement = MINK_EXT_FLUSH_GLOBAL,
	};
	uint8_t to = qp->drv->id, address = mink_fuzz_take(1);
	struct mink_wire_inet inet = mink_wire_between(3 - to, to, address % MINK_DRV_GIDS);

	inet.v1 = address & 0x80;
	packet.opcode = transports[qp->service] | mink_fuzz_take(1) % 32;
	packet.psn = (mink_fuzz_take(1) % 32 - 4) & PSN_MASK;
	packet.syndrome = mink_fuzz_take(1);
	packet.ack_request = packet.syndrome % 2;
	packet.length = CHOOSE(lengths);
	packet.len = CHOOSE(lengths) % 4096;
	return mink_wire_build_roce(frame, inet, packet);
}

/* Changes the version of RoCE of one address, under the QPs that use it. */
static void change_version(void)
{
	uint8_t how = mink_fuzz_take(1), gid = how % MINK_DRV_GIDS;

	mink_wire_set_gid(&A->drv, gid, gid, !(how & 0x40));
	mink_wire_set_gid(&B->drv, gid, gid, !(how & 0x80));
}

/* Gives B an RDMA table with one counting rule, which the input may damage. */
static void steer_roce(void)
{
	uint32_t counter = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_FLOW_COUNTER), table, group;
	struct mink_drv *drv = &B->drv;

	mink_set(mink_rig_prepare_table(drv, 0), MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_RDMA_RX);
	mink_set(drv->in, FTC(MISS_ACTION), mink_fuzz_take(1) & MINK_FLOW_MISS_SWITCH_DOMAIN);
	table = mink_drv_run(drv);
	mink_set(mink_rig_prepare_on_table(drv, MINK_OP_SET_FLOW_TABLE_ROOT, table),
		 MINK_FLOW_CMD_TABLE_TYPE, MINK_FLOW_TABLE_RDMA_RX);
	mink_drv_run(drv);
	mink_rig_prepare_group(drv, table, 0, 0);
	group = mink_drv_run(drv);

	mink_rig_prepare_entry(drv, table, group, 0, counter);
	mink_set(drv->in, FTE(ACTION), MINK_FLOW_ACTION_ALLOW | MINK_FLOW_ACTION_COUNT);
	mink_set(drv->in, FTE(DESTINATIONS), 0);
	mink_set(drv->in, FTE(COUNTERS), 1);
	mink_fuzz_damage(mink_at(drv->in, MINK_SET_FTE_IN_CONTEXT),
			 MINK_OFFSET(MINK_FTE_COUNTERS) + 4);
	mink_drv_run(drv);
}

static void deliver(struct mink_rig_node *to, uint8_t *frame, uint32_t len)
{
	uint8_t how = mink_fuzz_take(1);

	mink_fuzz_damage(frame, len < HEADER_BYTES ? len : HEADER_BYTES);
	if (how % 8 == 1)
		len = 1 + mink_fuzz_take(1) % len;
	if (how % 8 != 2 && len >= 22)
		mink_wire_seal(frame, len);
	mink_rig_deliver(to, frame, len);
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = CHOOSE(world->pairs);
	uint8_t frame[MINK_WIRE_MAX_FRAME];

	switch (mink_fuzz_take(1) % 10) {
	case 0:
		mink_fuzz_queue_receive(world, pair.b);
		break;
	case 1:
		A->losses = mink_fuzz_take(1) % 2 ? UINT64_MAX : 0;
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		break;
	case 2:
		mink_drv_receive(world->nic.rq.wq, world->on_b);
		deliver(B, frame, mink_fuzz_ethernet(world, frame));
		break;
	case 3:
	case 4:
		deliver(A, frame, forge(world, pair.a, frame));
		break;
	case 8:
		change_version();
		break;
	case 9:
		steer_roce();
		break;
	default:
		deliver(B, frame, forge(world, pair.b, frame));
	}
}
