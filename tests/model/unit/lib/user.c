// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning the driver's commands into a user context's. */
#include "user.h"

#define LOG_UMEM_PAGE 24

/* A ring in a UMEM has its pages in order, which for the driver's rings holds only with one page. */
static void place(const struct mink_rig_user *user, const struct mink_drv_ring *ring,
		  unsigned int field)
{
	uint8_t *at = mink_at(user->drv->in, field);

	expect_eq(ring->pages, 1);
	mink_set(at, MINK_RING_UMEM_VALID, 1);
	mink_set(at, MINK_RING_UMEM_ID, user->umem);
	mink_set(at, MINK_RING_UMEM_OFFSET, USER_UMEM_OFFSET(ring->addr));
}

static struct mink_drv_ring *prepare_cq(const struct mink_rig_user *user)
{
	struct mink_drv_ring *cq = mink_drv_prepare_cq(user->drv, 5, 6);
	uint8_t *in = user->drv->in;

	place(user, cq, MINK_CQ_CMD_RING_UMEM);
	cq->uar = user->uar;
	mink_set(in, MINK_IN_UID, user->uid);
	mink_set(in, CQC(UAR_PAGE), user->uar);
	mink_set(in, CQC(DBR_UMEM_VALID), 1);
	mink_set(in, CQC(DBR_UMEM_ID), user->umem);
	mink_set(in, CQC(DBR_ADDR), USER_UMEM_OFFSET(cq->dbr));
	return cq;
}

static struct mink_drv_ring *prepare_wq(const struct mink_rig_user *user, uint16_t opcode)
{
	struct mink_drv_ring *wq = mink_drv_prepare_wq(user->drv, opcode, 4, MINK_WQ_TYPE_CYCLIC);
	uint8_t *in = user->drv->in;

	mink_set(in, MINK_IN_UID, user->uid);
	mink_set(in, WQ(PD), user->pd);
	mink_set(in, WQ(UAR_PAGE), user->uar);
	mink_set(in, WQ(UMEM_VALID), 1);
	mink_set(in, WQ(UMEM_ID), user->umem);
	mink_set(in, WQ(UMEM_OFFSET), USER_UMEM_OFFSET(wq->addr));
	mink_set(in, WQ(DBR_UMEM_VALID), 1);
	mink_set(in, WQ(DBR_UMEM_ID), user->umem);
	mink_set(in, WQ(DBR_ADDR), USER_UMEM_OFFSET(wq->dbr));
	if (opcode == MINK_OP_CREATE_RMP)
		mink_set(in, WQ_CONTEXT(RMPC_STATE), MINK_WQ_STATE_RDY);
	else
		mink_set(in, WQ_CONTEXT(RQC_CQN), user->cq->number);
	if (opcode == MINK_OP_CREATE_SQ) {
		mink_set(in, WQ_CONTEXT(SQC_TIS_LST_SZ), 1);
		mink_set(in, WQ_CONTEXT(SQC_TIS_NUM_0), user->tis);
	}
	return wq;
}

struct mink_drv_qp *mink_rig_prepare_user_qp(const struct mink_rig_user *user)
{
	struct mink_drv_qp *qp = mink_drv_prepare_qp(
		(struct mink_drv_qp){ user->drv, MINK_QP_ST_RC, user->cq, user->cq, user->srq,
				      .sq.log_size = 4, .rq.log_size = 4 });
	uint8_t *in = user->drv->in;

	place(user, &qp->sq, MINK_QP_CMD_RING_UMEM);
	qp->sq.uar = user->uar;
	mink_set(in, MINK_IN_UID, user->uid);
	mink_set(in, QPC(PD), user->pd);
	mink_set(in, QPC(UAR_PAGE), user->uar);
	mink_set(in, QPC(DBR_UMEM_VALID), 1);
	mink_set(in, QPC(DBR_UMEM_ID), user->umem);
	mink_set(in, QPC(DBR_ADDR), USER_UMEM_OFFSET(qp->sq.dbr));
	return qp;
}

void mink_rig_prepare_user_key(const struct mink_rig_user *user, struct mink_drv_span span)
{
	uint8_t *in = user->drv->in;

	mink_drv_prepare_key(user->drv, span);
	mink_set(in, MINK_IN_UID, user->uid);
	mink_set(in, MKC(PD), user->pd);
	mink_set(in, MKC(ACCESS_MODE), MINK_ACCESS_MODE_MTT);
	mink_set(in, MKC(LOG_PAGE_SIZE), MINK_LOG_PAGE);
	mink_set(in, MINK_MKEY_CMD_IN_UMEM, 1);
	mink_set(in, MINK_MKEY_CMD_UMEM_ID, user->umem);
	mink_set(in, MINK_MKEY_CMD_UMEM_OFFSET, USER_UMEM_OFFSET(span.addr));
}

static void prepare_umem(struct mink_drv *drv)
{
	mink_drv_prepare(drv, MINK_OP_CREATE_UMEM, MINK_OFFSET(UMEM(MTT)) + 8 * USER_UMEM_PAGES);
	mink_set(drv->in, UMEM(LOG_PAGE_SIZE), LOG_UMEM_PAGE - MINK_LOG_PAGE);
	mink_set(drv->in, UMEM(PAGE_OFFSET), MINK_PAGE);
	mink_set(drv->in, UMEM(NUM_OF_MTT), USER_UMEM_PAGES);
	for (uint64_t i = 0; i < USER_UMEM_PAGES; i++)
		mink_store64(mink_at(drv->in, UMEM(MTT)) + 8 * i,
			     i << LOG_UMEM_PAGE | MINK_MTT_READ | MINK_MTT_WRITE);
}

bool mink_rig_prepare_as(const struct mink_rig_user *user, uint16_t opcode)
{
	struct mink_drv *drv = user->drv;
	bool known = true;

	if (opcode == MINK_OP_CREATE_CQ)
		prepare_cq(user);
	else if (opcode == MINK_OP_CREATE_QP)
		mink_rig_prepare_user_qp(user);
	else if (opcode == MINK_OP_CREATE_RMP || opcode == MINK_OP_CREATE_RQ ||
		 opcode == MINK_OP_CREATE_SQ)
		prepare_wq(user, opcode);
	else if (opcode == MINK_OP_CREATE_MKEY)
		mink_rig_prepare_user_key(user, (struct mink_drv_span){ MINK_PAGE, 100 });
	else if (opcode == MINK_OP_CREATE_UMEM)
		prepare_umem(drv);
	else if (opcode == MINK_OP_CREATE_TIS)
		mink_rig_prepare_tis(&(struct mink_rig_nic){ drv, user->domain });
	else
		known = !mink_drv_prepare(drv, opcode, MINK_IN_BYTES);
	mink_set(drv->in, MINK_IN_UID, user->uid);
	return known;
}

static uint32_t make(const struct mink_rig_user *user, uint16_t opcode)
{
	mink_rig_prepare_as(user, opcode);
	return mink_drv_run(user->drv);
}

struct mink_rig_user mink_rig_user(struct mink_rig_node *node, uint32_t rights)
{
	struct mink_rig_user user = { &node->drv };

	mink_drv_prepare(user.drv, MINK_OP_CREATE_UCTX, MINK_CREATE_UCTX_IN_BYTES);
	mink_set(user.drv->in, MINK_CREATE_UCTX_IN_RIGHTS, rights);
	user.uid = mink_drv_run(user.drv);
	user.pd = make(&user, MINK_OP_ALLOC_PD);
	user.uar = make(&user, MINK_OP_ALLOC_UAR);
	user.umem = make(&user, MINK_OP_CREATE_UMEM);
	user.domain = make(&user, MINK_OP_ALLOC_TRANSPORT_DOMAIN);
	user.tis = make(&user, MINK_OP_CREATE_TIS);
	user.cq = mink_drv_create(prepare_cq(&user));
	user.srq = mink_drv_create(prepare_wq(&user, MINK_OP_CREATE_RMP));
	return user;
}
