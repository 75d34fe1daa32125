// SPDX-License-Identifier: GPL-2.0-or-later
/* The objects that every input starts with, and valid traffic between them. */
#include "fuzz.h"

#define BUFFER_BYTES 8192

void mink_fuzz_build(struct mink_fuzz_world *world)
{
	struct mink_drv_ring *cq = mink_drv_create(mink_drv_prepare_cq(&B->drv, 4, 7));
	struct mink_drv_path path = PATH(.mtu = 1, .retries = 2, .rnr_retries = 2, .log_reads = 1);
	uint32_t xrcd = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_XRCD);
	struct mink_rig_pair *pairs = world->pairs;
	struct mink_drv_qp *a, *b;

	world->objects = mink_rig_objects();
	world->nic = mink_rig_nic(B);
	world->srq = mink_drv_create(mink_drv_prepare_srq(&B->drv, 4));
	world->xrc_srq = mink_drv_create(mink_drv_prepare_xrc_srq(cq, xrcd));
	world->on_a = mink_rig_blank(A, BUFFER_BYTES);
	world->on_b = mink_rig_blank(B, BUFFER_BYTES);
	mink_drv_prepare_key(&A->drv, world->on_a);
	world->on_a.key = mink_drv_create_key(&A->drv);

	pairs[MINK_FUZZ_RC] = world->objects.rc;
	pairs[MINK_FUZZ_UC] = UC(.mtu = 1, .gid = MINK_DRV_IPV6_VLAN);
	pairs[MINK_FUZZ_UD] = world->objects.ud;
	pairs[MINK_FUZZ_QP1] = mink_rig_connect(MINK_QP_ST_QP1, path);
	pairs[MINK_FUZZ_XRC] = mink_rig_join(mink_drv_create_qp(QP(A, XRC)),
					     mink_drv_create_qp(QP(B, XRC, .xrcd = xrcd)), path);
	a = mink_drv_prepare_qp(QP(A, RC));
	mink_set(A->drv.in, QPC(FRE), 1);
	mink_set(A->drv.in, QPC(CS_REQ), MINK_CS_REQ_64);
	mink_drv_finish_qp(a);
	b = mink_drv_prepare_qp(QP(B, RC, .srq = world->srq, .recv_cq = cq));
	mink_set(B->drv.in, QPC(CS_RES), MINK_CS_RES_64);
	pairs[MINK_FUZZ_SHARED] = mink_rig_join(a, mink_drv_finish_qp(b), path);
}

uint16_t mink_fuzz_queue_request(struct mink_fuzz_world *world, struct mink_rig_pair pair)
{
	static const uint8_t opcodes[] = {
		MINK_WQE_OP_SEND,      MINK_WQE_OP_SEND_IMM,	     MINK_WQE_OP_SEND_INVAL,
		MINK_WQE_OP_NOP,       MINK_WQE_OP_RDMA_WRITE,	     MINK_WQE_OP_RDMA_WRITE_IMM,
		MINK_WQE_OP_RDMA_READ, MINK_WQE_OP_ATOMIC_CS,	     MINK_WQE_OP_ATOMIC_FA,
		MINK_EXT_WQE_OP_FLUSH, MINK_EXT_WQE_OP_ATOMIC_WRITE,
	};
	static const uint32_t lengths[] = { 8, 0, 1, 200, 256, 700, 3000 };
	struct mink_drv_wr wr = {
		.remote = world->on_b,
		.placement = MINK_EXT_FLUSH_GLOBAL,
		.srqn = world->xrc_srq->number,
	};

	wr.opcode = CHOOSE(opcodes);
	wr.local[0] = part(world->on_a, 0, CHOOSE(lengths));
	wr.inlined = mink_fuzz_take(1) % 4 == 1 && wr.local[0].len < 800;
	wr.av = mink_drv_av(pair.b, mink_fuzz_take(1) % MINK_DRV_GIDS);
	if (pair.b->service == MINK_QP_ST_QP1)
		wr.av.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | 1);
	return mink_drv_queue(pair.a, wr);
}

uint16_t mink_fuzz_queue_receive(struct mink_fuzz_world *world, struct mink_drv_qp *qp)
{
	struct mink_drv_ring *shared = qp->xrcd ? world->xrc_srq : qp->srq;
	uint16_t index = (shared ? shared : &qp->rq)->counter;

	if (shared)
		mink_drv_receive_shared(shared, index % 16, (index + 1) % 16, world->on_b);
	else
		mink_drv_receive(&qp->rq, world->on_b);
	return index;
}

void mink_fuzz_traffic(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = CHOOSE(world->pairs);

	mink_fuzz_queue_receive(world, pair.b);
	mink_fuzz_queue_request(world, pair);
	mink_drv_ring_sq(&pair.a->sq);
}

uint32_t mink_fuzz_ethernet(struct mink_fuzz_world *world, uint8_t *frame)
{
	struct mink_wire_inet inet = mink_wire_between(1, 2, mink_fuzz_take(1) % MINK_DRV_GIDS);

	inet.protocol = mink_fuzz_take(1) % 2 ? TCP : UDP;
	inet.payload = bytes(B, world->on_b);
	inet.len = mink_fuzz_take(1) * 7;
	return mink_wire_build_inet(frame, &inet);
}
