// SPDX-License-Identifier: GPL-2.0-or-later
/* Striding RQs, multi-packet WQEs, and UMRs on an SQ. */
#include "life.h"

#define WQES 4

static void open_striding_rq(struct mink_fuzz_world *world)
{
	struct mink_rig_nic *nic = &world->nic;
	struct mink_rig_queue rq = mink_rig_prepare_rq(nic);
	struct mink_drv *drv = nic->drv;

	mink_set(drv->in, WQ(TYPE), MINK_WQ_TYPE_LINKED_LIST_STRIDING_RQ + below(2));
	mink_set(drv->in, WQ(LOG_WQE_NUM_OF_STRIDES), ONE_OF(10, 11, 13, 0, 7, 8));
	mink_set(drv->in, WQ(LOG_WQE_STRIDE_SIZE), ONE_OF(0, 0, 2, 5, 7));
	vary(drv, WQ(TWO_BYTE_SHIFT_EN), 2);
	nic->rq = mink_rig_open(rq);
	for (int i = 0; i < WQES; i++)
		mink_drv_receive_shared(rq.wq, i, one_in(8) ? mink_fuzz_take(2) : i + 1,
					world->on_b);
	mink_rig_prepare_tir(nic, rq);
	nic->tir = mink_drv_run(drv);
	mink_set(mink_rig_prepare_entry(drv, nic->table, nic->group, 255, TO_TIR(nic->tir)),
		 MINK_IN_OP_MOD, 1);
	mink_drv_run(drv);
}

static void queue_frames(struct mink_fuzz_world *world, struct mink_drv_wqe *wqe)
{
	struct mink_wqe_eth eth = { .checksums = mink_fuzz_take(1) };

	mink_drv_begin_wqe(wqe, MINK_WQE_OP_ENHANCED_MPSW, MINK_WQE_SIGNALED, 0);
	mink_drv_append(wqe, &eth, sizeof(eth));
	for (int count = below(6); count; count--) {
		struct mink_drv_span frame = mink_rig_blank(A, MINK_WIRE_MAX_FRAME);
		uint8_t inlined[64];

		frame.len = mink_fuzz_ethernet(world, bytes(A, frame));
		mink_store32(inlined, MINK_WQE_INLINE | (sizeof(inlined) - 4));
		memcpy(inlined + 4, bytes(A, frame), sizeof(inlined) - 4);
		if (one_in(3))
			mink_drv_append(wqe, inlined, sizeof(inlined));
		else
			mink_drv_append_span(wqe, frame);
	}
}

static void queue_umr(struct mink_fuzz_world *world, struct mink_drv_wqe *wqe)
{
	struct mink_wqe_umr control = { .flags = MINK_UMR_INLINE,
					.octowords = __cpu_to_be16(4),
					.mask = __cpu_to_be64(MINK_UMR_MASK_FREE) };
	uint8_t rest[MINK_MKC_BYTES + MINK_WQE_BLOCK] = {};

	mink_drv_begin_wqe(wqe, MINK_WQE_OP_UMR, MINK_WQE_SIGNALED,
			   mink_fuzz_any_region(world, &A->drv).key);
	mink_drv_append(wqe, &control, sizeof(control));
	mink_drv_append(wqe, rest, sizeof(rest));
}

void mink_fuzz_stride(struct mink_fuzz_world *world)
{
	struct mink_rig_queue sq;

	open_striding_rq(world);
	sq = mink_rig_prepare_sq(&world->objects.nic);
	mink_set(A->drv.in, WQ_CONTEXT(SQC_REG_UMR), !one_in(4));
	if (one_in(2))
		mink_set(A->drv.in, MINK_IN_OP_MOD, MINK_EXT_OP_MOD_HIGH_NUMBER);
	mink_rig_open(sq);
	for (int count = 0; count < WQES; count++) {
		struct mink_drv_wqe wqe;

		(one_in(8) ? queue_umr : queue_frames)(world, &wqe);
		if (one_in(8))
			mink_fuzz_damage(wqe.raw, wqe.len);
		mink_drv_queue_wqe(sq.wq, &wqe);
		mink_drv_ring_sq(sq.wq);
		mink_fuzz_turn(below(8));
		if (one_in(16))
			mink_fuzz_migrate(B);
	}
}
