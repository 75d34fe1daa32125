// SPDX-License-Identifier: GPL-2.0-or-later
/* Send, receive, UMR, tag and Ethernet WQEs, damaged before they run and while they do. */
#include "fuzz.h"

static void damage_wqe(struct mink_drv_ring *ring, uint16_t index)
{
	mink_fuzz_damage(mink_drv_entry(ring, index), MINK_WQE_BLOCK);
}

static void request(struct mink_fuzz_world *world, struct mink_rig_pair pair)
{
	uint16_t index = mink_fuzz_queue_request(world, pair);

	while (index != (uint16_t)pair.a->sq.counter)
		damage_wqe(&pair.a->sq, index++);
	mink_drv_ring_sq(&pair.a->sq);
}

static void receive(struct mink_fuzz_world *world, struct mink_drv_qp *qp)
{
	damage_wqe(qp->srq ?: &qp->rq, mink_fuzz_queue_receive(world, qp));
}

/* A's doorbell waits for the rest of a BlueFlame write, which leaves time to damage the WQE. */
static void transmit(struct mink_fuzz_world *world)
{
	struct mink_drv_span frame = mink_rig_blank(A, MINK_WIRE_MAX_FRAME);
	struct mink_rig_queue sq = world->objects.nic.sq;
	uint16_t index = sq.wq->counter, inlined, mss;

	frame.len = mink_fuzz_ethernet(world, bytes(A, frame));
	mink_fuzz_damage(bytes(A, frame), 96);
	inlined = mink_fuzz_take(1) % 128 % frame.len;
	mss = mink_fuzz_take(1);
	mink_drv_receive(world->nic.rq.wq, world->on_b);
	damage_wqe(world->nic.rq.wq, world->nic.rq.wq->counter - 1);
	mink_rig_transmit(sq, frame, inlined, mink_fuzz_take(1), mss);
	damage_wqe(sq.wq, index);
}

/* Damages the end of what a scene has posted to one QP. The list also has DCTs, with no SQ. */
void mink_fuzz_before_write(struct mink_drv *drv, uint32_t offset, uint64_t value)
{
	if (offset % MINK_PAGE != MINK_UAR_SEND || !mink_fuzz_is_hit())
		return;
	for (struct mink_drv_qp *qp = drv->qps; qp < drv->qps + drv->qp_count; qp++)
		if (qp->sq.drv && qp->number == value >> 8)
			damage_wqe(&qp->sq, qp->sq.counter - ONE_OF(1, 1, 2, 3));
}

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	static mink_fuzz_scene *const scenes[] = { mink_fuzz_match_tags, mink_fuzz_change_key,
						   mink_fuzz_traffic };
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);

	switch (mink_fuzz_take(1) % 10) {
	case 0:
	case 1:
		receive(world, pair.b);
		mink_fuzz_queue_request(world, pair);
		mink_drv_ring_sq(&pair.a->sq);
		break;
	case 2:
	case 5:
	case 6:
		mink_fuzz_aim(2);
		CHOOSE(scenes)(world);
		break;
	case 3:
		transmit(world);
		break;
	case 4:
		damage_wqe(&pair.a->sq, mink_fuzz_take(1));
		mink_fuzz_damage(A->drv.memory + pair.a->sq.dbr, sizeof(struct mink_wq_dbr));
		mink_drv_ring_sq(&pair.a->sq);
		break;
	default:
		request(world, pair);
	}
}
