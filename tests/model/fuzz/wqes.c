// SPDX-License-Identifier: GPL-2.0-or-later
/* Send, receive, UMR and Ethernet WQEs, damaged before they run and while they do. */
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
	struct mink_drv_ring *shared = qp->xrcd ? world->xrc_srq : qp->srq;

	damage_wqe(shared ? shared : &qp->rq, mink_fuzz_queue_receive(world, qp));
}

/* Registers a new key over A's buffer, through which later requests then go. */
static void change_key(struct mink_fuzz_world *world, struct mink_drv_qp *qp)
{
	bool klms = mink_fuzz_take(1) % 2;
	struct mink_wqe_umr control = {
		.flags = MINK_UMR_INLINE,
		.octowords = __cpu_to_be16(4),
		.mask = __cpu_to_be64(MINK_UMR_MASK_LEN | MINK_UMR_MASK_FREE),
	};
	uint8_t mkc[MINK_MKC_BYTES] = {}, list[MINK_WQE_BLOCK] = {};
	struct mink_drv_span *span = &world->on_a;
	struct mink_drv_wqe wqe;

	if (klms) {
		mink_store32(list, span->len);
		mink_store32(list + 4, span->key);
	}
	mink_store64(list + 8 * klms,
		     klms ? span->addr : span->addr / MINK_PAGE * MINK_PAGE | MINK_MTT_FLAGS);
	mink_set(mkc, MINK_MKC_LEN, span->len);

	mink_drv_prepare_key(&A->drv, *span);
	mink_set(A->drv.in, MKC(ACCESS_MODE), klms ? MINK_ACCESS_MODE_KLMS : MINK_ACCESS_MODE_MTT);
	mink_set(A->drv.in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(A->drv.in, MKC(OCTOWORDS), 8);
	mink_set(A->drv.in, MKC(FREE), 1);
	mink_set(A->drv.in, MKC(UMR_EN), 1);
	span->key = mink_drv_create_key(&A->drv);

	mink_drv_begin_wqe(&wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED, span->key);
	mink_drv_append(&wqe, &control, sizeof(control));
	mink_drv_append(&wqe, mkc, sizeof(mkc));
	mink_drv_append(&wqe, list, sizeof(list));
	mink_fuzz_damage(wqe.raw, wqe.len);
	mink_drv_queue_wqe(&qp->sq, &wqe);
	mink_drv_ring_sq(&qp->sq);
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

void mink_fuzz_step(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = CHOOSE(world->pairs);

	switch (mink_fuzz_take(1) % 10) {
	case 0:
	case 1:
		receive(world, pair.b);
		break;
	case 2:
		change_key(world, pair.a);
		break;
	case 3:
		transmit(world);
		break;
	case 4:
		damage_wqe(&pair.a->sq, mink_fuzz_take(1));
		mink_fuzz_damage(A->drv.memory + pair.a->sq.dbr, sizeof(struct mink_wq_dbr));
		mink_drv_ring_sq(&pair.a->sq);
		break;
	case 5:
		A->losses = mink_fuzz_take(1);
		B->losses = mink_fuzz_take(1);
		break;
	default:
		request(world, pair);
	}
	if (mink_fuzz_take(1) % 16 == 1)
		mink_drv_on(&A->drv, mink_fuzz_take(1) % 2 ? MINK_OP_2ERR_QP : MINK_OP_DESTROY_QP,
			    pair.a->number);
	if (mink_fuzz_take(1) % 32 == 1)
		mink_drv_on(&A->drv, MINK_OP_DESTROY_MKEY, world->on_a.key >> 8);
}
