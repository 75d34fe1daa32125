// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating and connecting the rings that the device reads. */
#include "driver.h"

#define LOG_WQ_SIZE 6
#define LOG_CQ_SIZE 7
#define LOG_STRIDE MINK_LOG_WQE_BLOCK

static struct mink_drv_ring *cq_or_new(struct mink_drv *drv, struct mink_drv_ring *cq)
{
	return cq ? cq : mink_drv_create(mink_drv_prepare_cq(drv, LOG_CQ_SIZE, 6));
}

static void lay_out(struct mink_drv_qp *qp, bool has_rq)
{
	uint8_t log_sq = qp->sq.log_size ? qp->sq.log_size : LOG_WQ_SIZE;
	uint8_t log_rq = qp->rq.log_size ? qp->rq.log_size : LOG_WQ_SIZE;

	qp->rq = *mink_drv_ring(qp->drv, (log_sq > log_rq ? log_sq : log_rq) + 1, LOG_STRIDE);
	qp->rq.log_size = log_rq;
	qp->sq = qp->rq;
	qp->sq.log_size = log_sq;
	qp->sq.offset = has_rq ? mink_ring_size(log_rq + LOG_STRIDE) : 0;
}

struct mink_drv_qp *mink_drv_prepare_qp(struct mink_drv_qp wanted)
{
	enum mink_qp_rq_type type = MINK_RQ_TYPE_OWN;
	struct mink_drv *drv = wanted.drv;
	struct mink_drv_qp *qp;
	uint8_t *in;

	expect(drv->qp_count < MINK_DRV_QUEUES);
	qp = &drv->qps[drv->qp_count++];
	*qp = wanted;
	if (qp->srq || qp->xrcd)
		type = MINK_RQ_TYPE_SRQ;
	else if (qp->service == MINK_QP_ST_DCI)
		type = MINK_RQ_TYPE_SRQ; /* and none is named that it could have, as with mlx5_ib */
	else if (qp->service == MINK_QP_ST_XRC)
		type = MINK_RQ_TYPE_NONE;
	qp->send_cq = cq_or_new(drv, qp->send_cq);
	qp->recv_cq = cq_or_new(drv, qp->recv_cq);
	lay_out(qp, type == MINK_RQ_TYPE_OWN);

	in = mink_drv_prepare(drv, MINK_OP_CREATE_QP, 0);
	mink_set(in, QPC(ST), qp->service);
	mink_set(in, QPC(PM_STATE), MINK_QP_PM_MIGRATED);
	mink_set(in, QPC(PD), drv->pd);
	mink_set(in, QPC(UAR_PAGE), qp->sq.uar);
	mink_set(in, QPC(USER_INDEX), drv->qp_count);
	mink_set(in, QPC(DBR_ADDR), qp->sq.dbr);
	mink_set(in, QPC(NO_SQ), qp->xrcd != 0);
	mink_set(in, QPC(LOG_SQ_SIZE), qp->sq.log_size);
	mink_set(in, QPC(CQN_SND), qp->send_cq->number);
	mink_set(in, QPC(RQ_TYPE), type);
	mink_set(in, QPC(LOG_RQ_SIZE), qp->rq.log_size);
	mink_set(in, QPC(LOG_RQ_STRIDE), LOG_STRIDE - 4);
	mink_set(in, QPC(CQN_RCV), qp->recv_cq->number);
	mink_set(in, QPC(SRQN), qp->srq ? qp->srq->number : 0);
	mink_set(in, QPC(XRCD), qp->xrcd);
	mink_drv_list_pages(&qp->rq, MINK_QP_CMD_PAS);
	return qp;
}

struct mink_drv_qp *mink_drv_finish_qp(struct mink_drv_qp *qp)
{
	qp->number = mink_drv_run(qp->drv);
	qp->sq.number = qp->number;
	return qp;
}

struct mink_drv_qp *mink_drv_create_qp(struct mink_drv_qp wanted)
{
	return mink_drv_finish_qp(mink_drv_prepare_qp(wanted));
}

uint8_t *mink_drv_prepare_transition(struct mink_drv_qp *qp, uint16_t opcode,
				     const struct mink_drv_qp *peer, struct mink_drv_path path)
{
	uint8_t *in = mink_drv_prepare(qp->drv, opcode, MINK_OFFSET(MINK_QP_CMD_PAS));

	mink_set(in, MINK_IN_OBJECT, qp->number);
	mink_set(in, QPC(RRE), 1);
	mink_set(in, QPC(RWE), 1);
	mink_set(in, QPC(RAE), 1);
	mink_set(in, QPC(ATOMIC_MODE), MINK_QP_ATOMIC_MODE_IB);
	mink_set(in, QPC(Q_KEY), MINK_DRV_QKEY);
	mink_set(in, QPC(COUNTER_SET_ID), qp->drv->counters);
	mink_set(in, QPC(MTU), path.mtu);
	mink_set(in, QPC(LOG_MSG_MAX), 30);
	mink_set(in, QPC(REMOTE_QPN), peer->number);
	mink_set(in, QPC(NEXT_RCV_PSN), path.psn);
	mink_set(in, QPC(NEXT_SEND_PSN), path.psn);
	mink_set(in, QPC(MIN_RNR_NAK), path.rnr_timer);
	mink_set(in, QPC(RNR_RETRY), path.rnr_retries);
	mink_set(in, QPC(RETRY_COUNT), path.retries);
	mink_set(in, QPC(LOG_SRA_MAX), path.log_reads);
	mink_set(in, QPC(LOG_RRA_MAX), path.log_reads);
	mink_set(in, QP_PATH(PORT), 1);
	mink_set(in, QP_PATH(ACK_TIMEOUT), path.timeout);
	mink_set(in, QP_PATH(SRC_ADDR_INDEX), path.gid);
	mink_set(in, QP_PATH(HOP_LIMIT), 64);
	mink_set(in, QP_PATH(UDP_SPORT), 0xc000);
	mink_drv_gid(peer->drv->id, path.gid, mink_at(in, QP_PATH(RGID)));
	mink_drv_mac(peer->drv->id, mink_at(in, QP_PATH(RMAC_HIGH)) + 2);
	return in;
}

void mink_drv_connect(struct mink_drv_qp *qp, const struct mink_drv_qp *peer,
		      struct mink_drv_path path)
{
	for (uint16_t opcode = MINK_OP_RST2INIT_QP; opcode <= MINK_OP_RTR2RTS_QP; opcode++) {
		mink_drv_prepare_transition(qp, opcode, peer, path);
		mink_drv_run(qp->drv);
	}
}

void mink_drv_reset_qp(struct mink_drv_qp *qp)
{
	expect_eq(mink_drv_on(qp->drv, MINK_OP_2RST_QP, qp->number), MINK_STATUS_OK);
	memset(qp->drv->memory + qp->sq.dbr, 0, sizeof(struct mink_wq_dbr));
	qp->sq.counter = 0;
	qp->rq.counter = 0;
}

enum mink_qp_state mink_drv_qp_state(struct mink_drv_qp *qp)
{
	expect_eq(mink_drv_on(qp->drv, MINK_OP_QUERY_QP, qp->number), MINK_STATUS_OK);
	return mink_get(qp->drv->out, QPC(STATE));
}

struct mink_drv_ring *mink_drv_prepare_wq(struct mink_drv *drv, uint16_t opcode, uint8_t log_size,
					  enum mink_wq_type type)
{
	struct mink_drv_ring *wq = mink_drv_ring(drv, log_size, LOG_STRIDE);
	uint8_t *in = mink_drv_prepare(drv, opcode, 0);

	mink_set(in, WQ(TYPE), type);
	mink_set(in, WQ(PD), drv->pd);
	mink_set(in, WQ(UAR_PAGE), wq->uar);
	mink_set(in, WQ(DBR_ADDR), wq->dbr);
	mink_set(in, WQ(LOG_SIZE), log_size);
	mink_set(in, WQ(LOG_STRIDE), LOG_STRIDE);
	mink_drv_list_pages(wq, WQ(PAS));
	return wq;
}

struct mink_drv_ring *mink_drv_prepare_srq(struct mink_drv *drv, uint8_t log_size)
{
	struct mink_drv_ring *srq =
		mink_drv_prepare_wq(drv, MINK_OP_CREATE_RMP, log_size, MINK_WQ_TYPE_LINKED_LIST);

	mink_set(drv->in, WQ_CONTEXT(RMPC_STATE), MINK_WQ_STATE_RDY);
	return srq;
}

struct mink_drv_ring *mink_drv_prepare_xrc_srq(struct mink_drv_ring *cq, uint32_t xrcd)
{
	struct mink_drv_ring *srq = mink_drv_ring(cq->drv, LOG_WQ_SIZE, LOG_STRIDE);
	uint8_t *in = mink_drv_prepare(cq->drv, MINK_OP_CREATE_XRC_SRQ, 0);

	mink_set(in, XRC_SRQC(LOG_SIZE), LOG_WQ_SIZE);
	mink_set(in, XRC_SRQC(LOG_STRIDE), LOG_STRIDE - 4);
	mink_set(in, XRC_SRQC(XRCD), xrcd);
	mink_set(in, XRC_SRQC(CQN), cq->number);
	mink_set(in, XRC_SRQC(PD), cq->drv->pd);
	mink_store64(mink_at(in, XRC_SRQC(DBR_ADDR)), srq->dbr);
	mink_drv_list_pages(srq, MINK_XRC_SRQ_CMD_PAS);
	return srq;
}

static struct mink_drv_ring *create_cyclic_srq(struct mink_drv *drv)
{
	struct mink_drv_ring *srq =
		mink_drv_prepare_wq(drv, MINK_OP_CREATE_RMP, LOG_WQ_SIZE, MINK_WQ_TYPE_CYCLIC);

	mink_set(drv->in, WQ_CONTEXT(RMPC_STATE), MINK_WQ_STATE_RDY);
	mink_set(drv->in, WQ_CONTEXT(RMPC_BASIC_CYCLIC_RCV_WQE), 1);
	return mink_drv_create(srq);
}

struct mink_drv_qp *mink_drv_prepare_dct(struct mink_drv_qp wanted, struct mink_drv_path path)
{
	struct mink_drv *drv = wanted.drv;
	struct mink_drv_qp *dct = &drv->qps[drv->qp_count++];
	uint8_t *in = drv->in;

	expect(drv->qp_count <= MINK_DRV_QUEUES);
	*dct = wanted;
	dct->recv_cq = cq_or_new(drv, dct->recv_cq);
	dct->srq = dct->srq ?: create_cyclic_srq(drv);
	dct->rq = *dct->srq;

	mink_drv_prepare(drv, MINK_OP_CREATE_DCT, MINK_DCT_CMD_BYTES);
	mink_set(in, DCTC(PD), drv->pd);
	mink_set(in, DCTC(SRQN), dct->srq->number);
	mink_set(in, DCTC(CQN), dct->recv_cq->number);
	mink_set(in, DCTC(COUNTER_SET_ID), drv->counters);
	mink_set(in, DCTC(RRE), 1);
	mink_set(in, DCTC(RWE), 1);
	mink_set(in, DCTC(RAE), 1);
	mink_set(in, DCTC(ACCESS_KEY), MINK_DRV_DC_KEY);
	mink_set(in, DCTC(MTU), path.mtu);
	mink_set(in, DCTC(MIN_RNR_NAK), path.rnr_timer);
	mink_set(in, DCTC(PORT), 1);
	mink_set(in, DCTC(MY_ADDR_INDEX), path.gid);
	mink_set(in, DCTC(HOP_LIMIT), 64);
	return dct;
}
