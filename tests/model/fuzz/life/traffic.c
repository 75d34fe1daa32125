// SPDX-License-Identifier: GPL-2.0-or-later
/* RDMA on every transport, multicast, and tagged messages. */
#include "life.h"

uint16_t mink_fuzz_queue_request(struct mink_fuzz_world *world, struct mink_rig_pair pair)
{
	/* Datagrams have the first two, and UC has the first five. */
	static const uint8_t opcodes[] = {
		MINK_WQE_OP_SEND,	    MINK_WQE_OP_SEND_IMM,  MINK_WQE_OP_RDMA_WRITE,
		MINK_WQE_OP_RDMA_WRITE_IMM, MINK_WQE_OP_NOP,	   MINK_WQE_OP_SEND_INVAL,
		MINK_WQE_OP_RDMA_READ,	    MINK_WQE_OP_RDMA_READ, MINK_WQE_OP_ATOMIC_CS,
		MINK_WQE_OP_ATOMIC_FA,	    MINK_EXT_WQE_OP_FLUSH, MINK_EXT_WQE_OP_ATOMIC_WRITE,
	};
	bool datagram = pair.a->service == MINK_QP_ST_UD || pair.a->service == MINK_QP_ST_QP1;
	unsigned int choices = datagram				? 2 :
			       pair.a->service == MINK_QP_ST_UC ? 5 :
								  ARRAY_SIZE(opcodes);
	struct mink_drv_wr wr = { .placement = MINK_EXT_FLUSH_GLOBAL,
				  .srqn = world->xrc_srq->number };
	struct mink_drv_span local;
	uint32_t len;

	wr.opcode = opcodes[below(one_in(32) ? ARRAY_SIZE(opcodes) : choices)];
	len = datagram ? ONE_OF(8, 0, 30, 200, 256, 2000) :
			 ONE_OF(8, 0, 1, 50, 256, 700, 3000, 9000);
	if ((wr.opcode == MINK_WQE_OP_ATOMIC_CS || wr.opcode == MINK_WQE_OP_ATOMIC_FA) &&
	    !one_in(32))
		len = 8;
	if (wr.opcode == MINK_EXT_WQE_OP_FLUSH || wr.opcode == MINK_EXT_WQE_OP_ATOMIC_WRITE)
		len = 0;
	local = pair.a == world->pairs[MINK_FUZZ_USER].a ? world->user_region :
							   mink_fuzz_any_region(world, pair.a->drv);
	wr.remote = mink_fuzz_any_region(world, pair.b->drv);
	if (one_in(4)) {
		wr.placement = below(4);
		wr.selectivity = below(3);
	}
	wr.imm = wr.remote.key;
	wr.local[0] = part(local, ONE_OF(0, 0, MINK_PAGE - 8), len);
	wr.inlined = one_in(8) && len < 800 && local.addr;
	if (!wr.inlined && len > 8 && one_in(4))
		wr.local[1] = part(local, 2 * MINK_PAGE, 40);
	wr.remote = part(wr.remote, ONE_OF(0, 0, MINK_PAGE - 8), MINK_PAGE);
	wr.flags = ONE_OF(0, 0, 0, MINK_WQE_SOLICITED, MINK_WQE_FENCE, MINK_WQE_STRONG_ORDERING);
	wr.unsignaled = one_in(4);
	wr.av = mink_drv_av(pair.b, one_in(4) ? below(MINK_DRV_GIDS) : MINK_DRV_IPV4);
	if (pair.b->service == MINK_QP_ST_QP1)
		wr.av.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | 1);

	/* The mistakes that programs make most often. */
	switch (below(96)) {
	case 1:
		wr.remote.key ^= ONE_OF(1, BAD_KEY);
		break;
	case 2:
		wr.local[0].key ^= ONE_OF(1, BAD_KEY);
		break;
	case 3:
		wr.remote.addr += ONE_OF(1, MINK_FUZZ_BUFFER_BYTES, -MINK_FUZZ_BUFFER_BYTES);
		break;
	case 4:
		wr.local[0].addr += MINK_FUZZ_BUFFER_BYTES;
		break;
	case 5:
		wr.av.qkey ^= ONE_OF(0x80, 0x100);
		wr.srqn++;
		break;
	case 6:
		wr.av.dqpn ^= __cpu_to_be32(1 + below(16));
		break;
	case 7:
		mink_drv_on(pair.a->drv, MINK_OP_QUERY_SPECIAL_CONTEXTS, 0);
		wr.local[0].key =
			ONE_OF(mink_get(pair.a->drv->out, MINK_SPECIAL_CONTEXTS_OUT_RESERVED_LKEY),
			       world->user_region.key);
		break;
	case 8:
		wr.av.gid_flow ^= __cpu_to_be32(ONE_OF(1, 8) << 20);
	}
	return mink_drv_queue(pair.a, wr);
}

uint16_t mink_fuzz_queue_receive(struct mink_fuzz_world *world, struct mink_drv_qp *qp)
{
	struct mink_drv_span span = mink_fuzz_any_region(world, qp->drv);
	bool linked = qp->srq && qp->service != MINK_QP_ST_DCI;
	uint16_t index = (linked ? qp->srq : &qp->rq)->counter;

	if (one_in(16))
		span.len = ONE_OF(0, 16, 1500);
	if (linked)
		mink_drv_receive_shared(qp->srq, index,
					mink_ring_slot(index + 1, qp->srq->log_size), span);
	else if (one_in(4))
		mink_drv_receive_list(&qp->rq, (struct mink_drv_span[]){ part(span, 0, 20), span },
				      2);
	else
		mink_drv_receive(&qp->rq, span);
	return index;
}

/* Returns whether a completion had an error. */
static bool drain(struct mink_drv_ring *cq)
{
	bool failed = false;
	struct mink_cqe cqe;

	for (int left = 64; cq && left && mink_drv_poll_cq(cq, &cqe); left--)
		failed |= cqe.op_own >> 4 == MINK_CQE_REQ_ERR ||
			  cqe.op_own >> 4 == MINK_CQE_RESP_ERR;
	return failed;
}

void mink_fuzz_progress(struct mink_fuzz_world *world, struct mink_rig_pair pair)
{
	for (int rounds = below(5); rounds; rounds--) {
		mink_fuzz_turn(1 + below(8));
		mink_fuzz_serve_faults(world);
	}
	if (one_in(8))
		mink_fuzz_read_reports(mink_fuzz_any_node());
	if (one_in(4))
		return;
	if (drain(pair.a->send_cq) + drain(pair.b->recv_cq))
		mink_fuzz_reconnect(pair);
}

void mink_fuzz_traffic(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_any_pair(world);

	for (int count = ONE_OF(1, 1, 2, 3, 6); count; count--) {
		/* An initiator may turn to another target. */
		if (pair.a->service == MINK_QP_ST_DCI && one_in(4))
			pair.b = one_in(2) ? world->objects.dct : world->pairs[MINK_FUZZ_DC].b;
		if (!one_in(8))
			mink_fuzz_queue_receive(world, pair.b);
		mink_fuzz_queue_request(world, pair);
	}
	if (one_in(6))
		mink_fuzz_any_node()->losses = mink_fuzz_take(1);
	mink_drv_ring_sq(&pair.a->sq);
	if (one_in(8))
		bytes(A, world->on_a)[0]++;
	mink_fuzz_progress(world, pair);
}

void mink_fuzz_multicast(struct mink_fuzz_world *world)
{
	static const struct group {
		enum mink_drv_gid source;
		uint8_t gid[16], mac[6];
	} groups[] = {
		{ MINK_DRV_IPV4,
		  { [10] = 0xff, 0xff, 233, 252, 0, 1 },
		  { 1, 0, 0x5e, 0x7c, 0, 1 } },
		{ MINK_DRV_IPV6, { 0xff, 0x0e, [15] = 1 }, { 0x33, 0x33, 0, 0, 0, 1 } },
	};
	const struct group *group = &CHOOSE(groups);
	struct mink_rig_pair pair = world->objects.ud;
	struct mink_drv_wr wr = WR(SEND, .av = mink_drv_av(pair.b, group->source));

	for (int count = below(4); count; count--) {
		struct mink_rig_pair of = one_in(4) ? mink_fuzz_any_pair(world) : pair;
		struct mink_drv_qp *qp = one_in(2) ? of.a : of.b;
		uint8_t *in;

		mink_fuzz_queue_receive(world, qp);
		in = mink_drv_prepare(qp->drv,
				      one_in(3) ? MINK_OP_DETACH_FROM_MCG : MINK_OP_ATTACH_TO_MCG,
				      MINK_MCG_IN_BYTES);
		mink_set(in, MINK_IN_OBJECT, qp->number);
		memcpy(mink_at(in, MINK_MCG_IN_GID), group->gid, sizeof(group->gid));
		mink_drv_try(qp->drv);
	}
	wr.av.dqpn = __cpu_to_be32(MINK_AV_EXTENDED | 0xffffff);
	memcpy(wr.av.rgid, group->gid, sizeof(group->gid));
	memcpy(wr.av.rmac, group->mac, sizeof(group->mac));
	mink_drv_post(pair.a, wr);
}

static void send_tagged(struct mink_fuzz_world *world, uint64_t tag)
{
	struct mink_drv_span data = mink_fuzz_any_region(world, &A->drv);
	uint8_t opcode = ONE_OF(MINK_TMH_EAGER, MINK_TMH_EAGER, MINK_TMH_RNDV, MINK_TMH_RNDV,
				MINK_TMH_NO_TAG, 9);

	data.len = ONE_OF(8, 0, 100, 3000);
	if (opcode == MINK_TMH_RNDV) {
		struct mink_rvh rvh = { __cpu_to_be64(data.addr),
					__cpu_to_be32(data.key ^ one_in(16)),
					__cpu_to_be32(data.len) };

		data = mink_rig_blank(A,
				      ONE_OF(sizeof(rvh), sizeof(rvh), sizeof(rvh), 8, 40, 2000));
		memcpy(bytes(A, data), &rvh, sizeof(rvh));
		mink_fuzz_queue_receive(world, world->tags.pair.a);
	}
	mink_rig_send_tagged(&world->tags, opcode, tag, data);
}

void mink_fuzz_match_tags(struct mink_fuzz_world *world)
{
	struct mink_rig_pair pair = mink_fuzz_pair(world, MINK_FUZZ_TAGGED);
	struct mink_rig_tags *t = &world->tags;

	t->pair = pair;
	for (int count = 1 + below(3); count; count--) {
		struct mink_drv_span to = mink_fuzz_any_region(world, &B->drv);
		struct mink_wqe_tm op = { ONE_OF(MINK_TM_NOP, MINK_TM_REMOVE) << 4 };
		uint64_t tag = below(4);

		to.len = ONE_OF(to.len, to.len, 64, 0);
		op.index = __cpu_to_be16(below(4));
		if (!one_in(4))
			mink_rig_add_tag(t, tag, ONE_OF(~0ULL, ~0ULL, 1), to);
		if (one_in(4))
			mink_rig_tag_op(t, op, NULL);
		if (one_in(2))
			mink_fuzz_queue_receive(world, pair.b);
		if (!one_in(4))
			send_tagged(world, tag);
		t->unexpected += one_in(8);
	}
	mink_fuzz_progress(world, pair);
}
