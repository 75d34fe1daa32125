// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* RC queue pairs. A request has one buffer, so each WQE fills one block. */
#include <firmware-iface/qp.h>
#include <firmware-iface/wqe.h>

#include "device.h"

#define COMMAND_BYTES MINK_OFFSET(MINK_QP_CMD_PAS)
#define MTU_1024 3
#define ACK_TIMEOUT 17 /* half a second */
#define RNR_TIMER 12 /* 0.64 ms */
#define RETRIES 7 /* as an RNR retry count, 7 means no limit */
#define LOG_READS 2

static void free_qp(struct mink_vfio_qp *qp)
{
	mink_vfio_dma_free(qp->cq->dev, &qp->rings);
	mink_vfio_dma_free(qp->cq->dev, &qp->record);
	free(qp->rq.ids);
	free(qp->sq.ids);
	free(qp);
}

static int create_in_firmware(struct mink_vfio_qp *qp)
{
	struct mink_vfio *dev = qp->cq->dev;
	uint8_t in[COMMAND_BYTES] = {};
	uint8_t *context = mink_at(in, MINK_QP_CMD_CONTEXT);

	mink_set(context, MINK_QPC_ST, MINK_QP_ST_RC);
	mink_set(context, MINK_QPC_PM_STATE, MINK_QP_PM_MIGRATED);
	mink_set(context, MINK_QPC_PD, dev->pd);
	mink_set(context, MINK_QPC_UAR_PAGE, dev->uar);
	mink_set(context, MINK_QPC_DBR_ADDR, qp->record.iova);
	mink_set(context, MINK_QPC_LOG_SQ_SIZE, qp->log_size);
	mink_set(context, MINK_QPC_LOG_RQ_SIZE, qp->log_size);
	mink_set(context, MINK_QPC_LOG_RQ_STRIDE, MINK_LOG_WQE_BLOCK - 4);
	mink_set(context, MINK_QPC_CQN_SND, qp->cq->number);
	mink_set(context, MINK_QPC_CQN_RCV, qp->cq->number);
	return mink_vfio_exec_ring(dev, MINK_OP_CREATE_QP, in, sizeof(in), &qp->rings, &qp->number);
}

struct mink_vfio_qp *mink_vfio_qp_create(struct mink_vfio_cq *cq, uint32_t depth)
{
	uint32_t max = mink_ring_size(mink_get(cq->dev->caps, MINK_CAP_LOG_MAX_QP_SZ));
	struct mink_vfio_qp *qp;

	if (!depth || depth > max) {
		mink_vfio_fail(EINVAL, "a QP holds 1 to %u requests", max);
		return NULL;
	}
	qp = mink_vfio_alloc(sizeof(*qp));
	if (!qp)
		return NULL;
	qp->cq = cq;
	while (mink_ring_size(qp->log_size) < depth)
		qp->log_size++;
	qp->rq.ids = mink_vfio_alloc(sizeof(uint64_t) << qp->log_size);
	qp->sq.ids = mink_vfio_alloc(sizeof(uint64_t) << qp->log_size);
	if (!qp->rq.ids || !qp->sq.ids ||
	    mink_vfio_dma_alloc(cq->dev, &qp->rings, 2 * MINK_WQE_BLOCK << qp->log_size) ||
	    mink_vfio_dma_alloc(cq->dev, &qp->record, sizeof(struct mink_wq_dbr)) ||
	    create_in_firmware(qp)) {
		free_qp(qp);
		return NULL;
	}
	LIST_INSERT_HEAD(&cq->qps, qp, link);
	return qp;
}

int mink_vfio_qp_destroy(struct mink_vfio_qp *qp)
{
	int result = mink_vfio_exec_on(qp->cq->dev, MINK_OP_2RST_QP, qp->number, NULL) ?:
			     mink_vfio_exec_on(qp->cq->dev, MINK_OP_DESTROY_QP, qp->number, NULL);

	mink_vfio_cq_purge(qp->cq, qp->number);
	LIST_REMOVE(qp, link);
	free_qp(qp);
	return result;
}

struct mink_vfio_endpoint mink_vfio_qp_endpoint(const struct mink_vfio_qp *qp)
{
	struct mink_vfio_endpoint own = { .qpn = qp->number };

	memcpy(own.gid, qp->cq->dev->gid, sizeof(own.gid));
	memcpy(own.mac, qp->cq->dev->mac, sizeof(own.mac));
	return own;
}

/*
 * Moves the QP through INIT and RTR to RTS. Each transition reads only its own fields of the QP
 * context, so one context serves all three commands.
 */
int mink_vfio_qp_connect(struct mink_vfio_qp *qp, const struct mink_vfio_endpoint *peer)
{
	struct mink_vfio *dev = qp->cq->dev;
	uint8_t in[COMMAND_BYTES] = {};
	uint8_t *context = mink_at(in, MINK_QP_CMD_CONTEXT);
	uint8_t *path = mink_at(context, MINK_QPC_PATH);

	if (!dev->udp_port)
		return mink_vfio_fail(ENETDOWN, "the port is not up");
	mink_set(in, MINK_IN_OBJECT, qp->number);
	mink_set(context, MINK_QPC_PM_STATE, MINK_QP_PM_MIGRATED);
	mink_set(context, MINK_QPC_RRE, 1);
	mink_set(context, MINK_QPC_RWE, 1);
	mink_set(context, MINK_QPC_MTU, MTU_1024);
	mink_set(context, MINK_QPC_LOG_MSG_MAX, mink_get(dev->caps, MINK_CAP_LOG_MAX_MSG));
	mink_set(context, MINK_QPC_REMOTE_QPN, peer->qpn);
	mink_set(context, MINK_QPC_NEXT_RCV_PSN, peer->psn);
	mink_set(context, MINK_QPC_MIN_RNR_NAK, RNR_TIMER);
	mink_set(context, MINK_QPC_RNR_RETRY, RETRIES);
	mink_set(context, MINK_QPC_RETRY_COUNT, RETRIES);
	mink_set(context, MINK_QPC_LOG_SRA_MAX, LOG_READS);
	mink_set(context, MINK_QPC_LOG_RRA_MAX, mink_get(dev->caps, MINK_CAP_LOG_MAX_RA_RES_QP));
	mink_set(path, MINK_PATH_PORT, MINK_PORT);
	mink_set(path, MINK_PATH_ACK_TIMEOUT, ACK_TIMEOUT);
	mink_set(path, MINK_PATH_HOP_LIMIT, 64);
	mink_set(path, MINK_PATH_UDP_SPORT, dev->udp_port);
	memcpy(mink_at(path, MINK_PATH_RGID), peer->gid, sizeof(peer->gid));
	memcpy(mink_at(path, MINK_PATH_RMAC_HIGH) + 2, peer->mac, sizeof(peer->mac));

	for (enum mink_opcode op = MINK_OP_RST2INIT_QP; op <= MINK_OP_RTR2RTS_QP; op++)
		if (mink_vfio_exec(dev, op, in, sizeof(in), NULL, 0))
			return -1;
	qp->connected = true;
	return 0;
}

/*
 * Writes the request's data segment at `at`, and returns the address after it. An empty request
 * gets no segment, because a byte count of 0 means 2 GiB to the device.
 */
static struct mink_wqe_data *add_data_segment(void *at, const struct mink_vfio_request *request)
{
	struct mink_wqe_data *data = at;

	if (request->bytes)
		*data++ = (struct mink_wqe_data){ htobe32(request->bytes), htobe32(request->key),
						  htobe64(request->iova) };
	return data;
}

static void post_receive(struct mink_vfio_qp *qp, void *wqe,
			 const struct mink_vfio_request *request)
{
	*add_data_segment(wqe, request) = (struct mink_wqe_data){ .lkey = htobe32(MINK_LKEY_END) };
	/* Write the WQE before the doorbell record, which lets the device fetch it. */
	mink_vfio_barrier();
	((volatile struct mink_wq_dbr *)qp->record.addr)->recv = htobe32((uint16_t)++qp->rq.posted);
}

static void post_send(struct mink_vfio_qp *qp, uint8_t *wqe,
		      const struct mink_vfio_request *request)
{
	static const uint8_t opcodes[] = {
		[MINK_VFIO_SEND] = MINK_WQE_OP_SEND,
		[MINK_VFIO_WRITE] = MINK_WQE_OP_RDMA_WRITE,
		[MINK_VFIO_READ] = MINK_WQE_OP_RDMA_READ,
	};
	struct mink_wqe_raddr *remote = (void *)(wqe + sizeof(struct mink_wqe_ctrl));
	uint32_t units;

	if (request->operation != MINK_VFIO_SEND)
		*remote++ = (struct mink_wqe_raddr){ htobe64(request->remote_address),
						     htobe32(request->remote_key) };
	units = ((uint8_t *)add_data_segment(remote, request) - wqe) / MINK_WQE_UNIT;
	*(struct mink_wqe_ctrl *)wqe = (struct mink_wqe_ctrl){
		.index_opcode = htobe32((uint16_t)qp->sq.posted << 8 | opcodes[request->operation]),
		.qpn_units = htobe32(qp->number << 8 | units),
		.flags = MINK_WQE_SIGNALED,
	};
	/* Write the WQE before the doorbell record, which lets the device fetch it. */
	mink_vfio_barrier();
	((volatile struct mink_wq_dbr *)qp->record.addr)->send = htobe32((uint16_t)++qp->sq.posted);
	mink_vfio_ring(qp->cq->dev, MINK_UAR_SEND, mink_load64(wqe));
}

int mink_vfio_qp_post(struct mink_vfio_qp *qp, const struct mink_vfio_request *request)
{
	bool sends = request->operation != MINK_VFIO_RECEIVE;
	struct mink_vfio_wq *wq = sends ? &qp->sq : &qp->rq;
	uint32_t slot = mink_ring_slot(wq->posted, qp->log_size);
	/* In the QP's buffer, the send queue follows the receive queue. */
	uint8_t *wqe = qp->rings.addr + ((sends << qp->log_size) + slot) * MINK_WQE_BLOCK;

	if (!qp->connected)
		return mink_vfio_fail(ENOTCONN, "the QP is not connected");
	if (request->operation > MINK_VFIO_READ || request->bytes & MINK_WQE_INLINE)
		return mink_vfio_fail(EINVAL, "the request has a bad operation or length");
	if (wq->posted - wq->completed == mink_ring_size(qp->log_size))
		return mink_vfio_fail(ENOMEM, "the queue is full");
	wq->ids[slot] = request->id;
	if (sends)
		post_send(qp, wqe, request);
	else
		post_receive(qp, wqe, request);
	return 0;
}
