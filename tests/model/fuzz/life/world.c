// SPDX-License-Identifier: GPL-2.0-or-later
/* The objects that every input starts with, and the pairs of QPs that it may ask for. */
#include "life.h"

static struct mink_drv_span buffer(struct mink_drv *drv)
{
	struct mink_drv_span span = { mink_drv_alloc(drv, MINK_FUZZ_BUFFER_BYTES, MINK_PAGE),
				      MINK_FUZZ_BUFFER_BYTES };

	mink_drv_prepare_key(drv, span);
	return with_key(span, mink_drv_create_key(drv));
}

void mink_fuzz_build(struct mink_fuzz_world *world)
{
	struct mink_fuzz_world new = { mink_rig_objects(), mink_rig_nic(B) };

	new.xrcd = mink_drv_allocate(&B->drv, MINK_OP_ALLOC_XRCD);
	new.xrc_srq = mink_drv_create(mink_drv_prepare_xrc_srq(
		mink_drv_create(mink_drv_prepare_cq(&B->drv, 6, 7)), new.xrcd));
	new.regions[0][MINK_FUZZ_PLAIN] = new.on_a = buffer(&A->drv);
	new.regions[1][MINK_FUZZ_PLAIN] = new.on_b = buffer(&B->drv);
	new.pairs[MINK_FUZZ_RC] = new.objects.rc;
	new.pairs[MINK_FUZZ_UD] = new.objects.ud;
	*world = new;
	A->pager = B->pager = (struct mink_rig_pager){};
}

struct mink_drv_path mink_fuzz_path(void)
{
	struct mink_drv_path path = PATH();

	if (one_in(2))
		return path;
	path.gid = below(MINK_DRV_GIDS);
	path.psn = ONE_OF(0, 0, PSN_MASK - 2);
	path.mtu = 1 + below(5);
	path.timeout = ONE_OF(10, 0, 1, 18);
	path.retries = ONE_OF(7, 0, 2);
	path.rnr_timer = below(32);
	path.rnr_retries = ONE_OF(7, 0, 2);
	path.log_reads = below(5);
	return path;
}

struct mink_rig_user *mink_fuzz_user(struct mink_fuzz_world *world)
{
	if (!world->user.drv)
		world->user = mink_rig_user(A, below(4));
	return &world->user;
}

static struct mink_drv_ring *new_cq(struct mink_drv *drv)
{
	struct mink_drv_ring *cq = mink_drv_prepare_cq(drv, ONE_OF(7, 7, 5, 2), 6 + below(2));

	vary(drv, CQC(OI), 2);
	vary(drv, CQC(CQ_PERIOD), 100);
	vary(drv, CQC(CQ_MAX_COUNT), 4);
	return mink_drv_create(cq);
}

static struct mink_drv_qp *new_qp(struct mink_drv_qp wanted)
{
	struct mink_drv *drv = wanted.drv;
	struct mink_drv_qp *qp;
	bool wide;

	wanted.send_cq = wanted.recv_cq = new_cq(drv);
	wide = wanted.send_cq->log_stride == 7;
	qp = mink_drv_prepare_qp(wanted);
	mink_set(drv->in, QPC(FRE), !one_in(4));
	if (one_in(2)) {
		mink_set(drv->in, QPC(CS_REQ), wide ? MINK_CS_REQ_64 : MINK_CS_REQ_32);
		mink_set(drv->in, QPC(CS_RES), wide ? MINK_CS_RES_64 : MINK_CS_RES_32);
	}
	vary(drv, QPC(BLOCK_LB_MC), 2);
	vary(drv, QPC(RLKY), 2);
	return mink_drv_finish_qp(qp);
}

static struct mink_drv_qp *user_qp(struct mink_fuzz_world *world)
{
	struct mink_rig_user *user = mink_fuzz_user(world);

	mink_rig_prepare_user_key(user, world->on_a);
	world->user_region = with_key(world->on_a, mink_drv_create_key(user->drv));
	return mink_drv_finish_qp(mink_rig_prepare_user_qp(user));
}

static struct mink_drv_qp *tagged_qp(struct mink_rig_tags *t)
{
	struct mink_drv_qp *qp;

	*t = (struct mink_rig_tags){ .cq = mink_drv_create(mink_drv_prepare_cq(&B->drv, 8, 6)) };
	t->xrq = mink_drv_create(mink_rig_prepare_xrq(t->cq));
	t->commands = mink_drv_create_qp(QP(B, RC, t->cq, t->cq, t->xrq));
	mink_drv_connect(t->commands, t->commands, PATH());
	qp = mink_drv_prepare_qp(QP(B, RC, t->cq, t->cq, t->xrq));
	if (!one_in(4)) {
		mink_set(B->drv.in, QPC(NO_SQ), 1);
		mink_set(B->drv.in, QPC(OFFLOAD_TYPE), MINK_QP_OFFLOAD_RNDV);
	}
	return mink_drv_finish_qp(qp);
}

static struct mink_drv_qp *responder(struct mink_fuzz_world *world, enum mink_fuzz_pair_kind kind,
				     enum mink_qp_service service, struct mink_drv_path path)
{
	struct mink_drv_qp *qp;

	switch (kind) {
	case MINK_FUZZ_XRC:
		qp = mink_drv_create_qp(QP(B, XRC, .xrcd = world->xrcd));
		qp->srq = world->xrc_srq;
		return qp;
	case MINK_FUZZ_SHARED:
		return new_qp(QP(B, RC, .srq = mink_drv_create(mink_drv_prepare_srq(&B->drv, 4))));
	case MINK_FUZZ_DC:
		return mink_rig_dct(B, path);
	case MINK_FUZZ_LOOP:
		return new_qp(QP(A, RC));
	case MINK_FUZZ_TAGGED:
		return tagged_qp(&world->tags);
	default:
		return new_qp((struct mink_drv_qp){ &B->drv, service });
	}
}

struct mink_rig_pair mink_fuzz_pair(struct mink_fuzz_world *world, enum mink_fuzz_pair_kind kind)
{
	static const enum mink_qp_service services[MINK_FUZZ_PAIRS] = {
		[0 ... MINK_FUZZ_PAIRS - 1] = MINK_QP_ST_RC,
		[MINK_FUZZ_UC] = MINK_QP_ST_UC,
		[MINK_FUZZ_UD] = MINK_QP_ST_UD,
		[MINK_FUZZ_XRC] = MINK_QP_ST_XRC,
		[MINK_FUZZ_QP1] = MINK_QP_ST_QP1,
		[MINK_FUZZ_DC] = MINK_QP_ST_DCI,
	};
	struct mink_drv_qp wanted = { &A->drv, services[kind] }, *a;
	struct mink_drv_path path;

	if (world->pairs[kind].a)
		return world->pairs[kind];
	path = mink_fuzz_path();
	a = kind == MINK_FUZZ_USER ? user_qp(world) : new_qp(wanted);
	world->pairs[kind] = mink_rig_join(a, responder(world, kind, wanted.service, path), path);
	return world->pairs[kind];
}

struct mink_rig_pair mink_fuzz_any_pair(struct mink_fuzz_world *world)
{
	enum mink_fuzz_pair_kind kind = below(MINK_FUZZ_PAIRS + 4);

	if (kind >= MINK_FUZZ_PAIRS)
		kind = kind % 2 ? MINK_FUZZ_RC : MINK_FUZZ_DC;
	return mink_fuzz_pair(world, kind);
}
