// SPDX-License-Identifier: GPL-2.0-or-later
#include <endian.h>
#include <inttypes.h>

#include "check.h"
#include "work.h"

struct ibv_sge mink_sge(const struct mink_end *end, size_t offset, uint32_t length)
{
	return (struct ibv_sge){
		.addr = end->address.buffer + offset,
		.length = length,
		.lkey = end->mr ? end->mr->lkey : 0,
	};
}

struct mink_wr mink_wr(const struct mink_end *end, enum ibv_wr_opcode opcode, uint64_t id,
		       size_t offset, uint32_t length)
{
	return (struct mink_wr){
		.id = id,
		.opcode = opcode,
		.flags = IBV_SEND_SIGNALED,
		.remote_addr = end->peer->address.buffer + offset,
		.rkey = end->peer->address.rkey,
		.qkey = MINK_QKEY,
		.srqn = end->peer->address.srqn,
		.num_sge = length ? 1 : 0,
		.sge = { mink_sge(end, offset, length) },
	};
}

static int post_as_list(struct mink_end *end, const struct mink_wr *wr)
{
	struct ibv_send_wr *bad, request = {
		.wr_id = wr->id,
		.opcode = wr->opcode,
		.send_flags = wr->flags,
		.sg_list = (struct ibv_sge *)wr->sge,
		.num_sge = wr->num_sge,
		.imm_data = htobe32(wr->imm),
		.qp_type.xrc.remote_srqn = wr->srqn,
	};

	if (wr->opcode == IBV_WR_SEND_WITH_INV || wr->opcode == IBV_WR_LOCAL_INV)
		request.invalidate_rkey = wr->imm;

	if (end->conf.type == IBV_QPT_UD) {
		request.wr.ud.ah = end->ah;
		request.wr.ud.remote_qpn = end->peer->address.qpn;
		request.wr.ud.remote_qkey = wr->qkey;
	} else if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		request.wr.atomic.remote_addr = wr->remote_addr;
		request.wr.atomic.rkey = wr->rkey;
		request.wr.atomic.compare_add = wr->operand;
		request.wr.atomic.swap = wr->swap;
	} else {
		request.wr.rdma.remote_addr = wr->remote_addr;
		request.wr.rdma.rkey = wr->rkey;
	}
	return ibv_post_send(end->qp, &request, &bad);
}

/* Returns whether the operation takes data. */
static bool build_operation(struct ibv_qp_ex *qp, const struct mink_wr *wr)
{
	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		return true;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, htobe32(wr->imm));
		return true;
	case IBV_WR_SEND_WITH_INV:
		ibv_wr_send_inv(qp, wr->imm);
		return true;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, wr->rkey, wr->remote_addr);
		return true;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, wr->rkey, wr->remote_addr, htobe32(wr->imm));
		return true;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, wr->rkey, wr->remote_addr);
		return true;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->rkey, wr->remote_addr, wr->operand, wr->swap);
		return true;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		ibv_wr_atomic_fetch_add(qp, wr->rkey, wr->remote_addr, wr->operand);
		return true;
	case IBV_WR_LOCAL_INV:
		ibv_wr_local_inv(qp, wr->imm);
		return false;
	case IBV_WR_ATOMIC_WRITE:
		ibv_wr_atomic_write(qp, wr->rkey, wr->remote_addr, &wr->operand);
		return false;
	case IBV_WR_FLUSH:
		ibv_wr_flush(qp, wr->rkey, wr->remote_addr, wr->sge[0].length, wr->placement,
			     wr->selectivity);
		return false;
	default:
		mink_fail("no builder for opcode %d", wr->opcode);
	}
}

static void build_data(struct ibv_qp_ex *qp, const struct mink_wr *wr)
{
	if (wr->flags & IBV_SEND_INLINE) {
		struct ibv_data_buf pieces[MINK_MAX_SGES] = {};

		for (int i = 0; i < wr->num_sge; i++) {
			pieces[i].addr = (void *)(uintptr_t)wr->sge[i].addr;
			pieces[i].length = wr->sge[i].length;
		}
		ibv_wr_set_inline_data_list(qp, wr->num_sge, pieces);
	} else if (wr->num_sge == 1) {
		ibv_wr_set_sge(qp, wr->sge[0].lkey, wr->sge[0].addr, wr->sge[0].length);
	} else {
		ibv_wr_set_sge_list(qp, wr->num_sge, wr->sge);
	}
}

static int post_with_builders(struct mink_end *end, const struct mink_wr *wr)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);
	bool takes_data;

	ibv_wr_start(qp);
	qp->wr_id = wr->id;
	qp->wr_flags = wr->flags;
	takes_data = build_operation(qp, wr);
	if (end->conf.type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(qp, end->ah, end->peer->address.qpn, wr->qkey);
	if (end->conf.type == IBV_QPT_XRC_SEND)
		ibv_wr_set_xrc_srqn(qp, wr->srqn);
	if (end->conf.transport)
		end->conf.transport->address(end, wr);
	if (takes_data)
		build_data(qp, wr);
	return ibv_wr_complete(qp);
}

int mink_try_post(struct mink_end *end, const struct mink_wr *wr)
{
	if (!end->qp)
		return 0;
	if (end->conf.send_ops || end->conf.transport)
		return post_with_builders(end, wr);
	return post_as_list(end, wr);
}

int mink_try_recv(struct mink_end *end, uint64_t id, struct ibv_sge *sges, int num_sge)
{
	struct ibv_recv_wr *bad, wr = { .wr_id = id, .sg_list = sges, .num_sge = num_sge };

	if (!end->qp)
		return 0;
	return end->srq ? ibv_post_srq_recv(end->srq, &wr, &bad) :
			  ibv_post_recv(end->qp, &wr, &bad);
}

void mink_post(struct mink_end *end, const struct mink_wr *wr)
{
	MUST(mink_try_post(end, wr));
}

void mink_send(struct mink_end *end, enum ibv_wr_opcode opcode, uint64_t id, size_t offset,
	       uint32_t length)
{
	struct mink_wr wr = mink_wr(end, opcode, id, offset, length);

	mink_post(end, &wr);
}

void mink_recv(struct mink_end *end, uint64_t id, size_t offset, uint32_t length)
{
	struct ibv_sge sge = mink_sge(end, offset, length);

	MUST(mink_try_recv(end, id, &sge, length ? 1 : 0));
}

static bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int polled = ibv_poll_cq(cq, 1, wc);

	if (polled < 0)
		mink_fail("ibv_poll_cq returned %d", polled);
	return polled;
}

struct ibv_wc mink_expect(struct ibv_cq *cq, uint64_t id, enum ibv_wc_status status)
{
	struct mink_wait wait = {};
	struct ibv_wc wc = {};

	if (!cq)
		return wc;
	while (!poll_one(cq, &wc))
		mink_keep_waiting(&wait, "a completion");
	if (wc.wr_id != id || wc.status != status)
		mink_fail("request %" PRIu64 " ended with \"%s\"; expected %" PRIu64 " with \"%s\"",
			  wc.wr_id, ibv_wc_status_str(wc.status), id, ibv_wc_status_str(status));
	return wc;
}

struct ibv_wc mink_expect_ok(struct ibv_cq *cq, uint64_t id)
{
	return mink_expect(cq, id, IBV_WC_SUCCESS);
}

void mink_expect_run(struct ibv_cq *cq, uint64_t first, unsigned int count,
		     enum ibv_wc_status status)
{
	for (unsigned int i = 0; i < count; i++)
		mink_expect(cq, first + i, status);
}

void mink_expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (cq && poll_one(cq, &wc))
		mink_fail("request %" PRIu64 " ended with \"%s\"; expected no completion", wc.wr_id,
			  ibv_wc_status_str(wc.status));
}

void mink_perform(struct mink_end *end, const struct mink_wr *wr, enum ibv_wc_status status)
{
	mink_post(end, wr);
	mink_expect(end->send_cq, wr->id, status);
}

bool mink_notified(struct ibv_cq *cq, int seconds)
{
	struct ibv_cq *notified;
	void *context;

	if (!mink_readable(cq->channel->fd, seconds))
		return false;
	MUST(ibv_get_cq_event(cq->channel, &notified, &context));
	ibv_ack_cq_events(notified, 1);
	if (notified != cq)
		mink_fail("a completion event came for another CQ");
	return true;
}

/* On a reliable pair a send completes after its receive, so waiting for the send is enough. */
void mink_deliver(struct mink_pair *pair, uint64_t first, unsigned int count)
{
	for (uint64_t id = first; id < first + count; id++) {
		mink_recv(&pair->resp, id, 0, 0);
		mink_send(&pair->req, IBV_WR_SEND, id, 0, 0);
		mink_expect_ok(pair->req.send_cq, id);
	}
}

void mink_bind(struct mink_end *end, struct ibv_mw *mw, size_t start, size_t size,
	       unsigned int access, enum ibv_wc_status status)
{
	const struct ibv_mw_bind_info info = {
		.mr = end->mr,
		.addr = end->address.buffer + start,
		.length = size,
		.mw_access_flags = access,
	};
	struct ibv_mw_bind bind = { .wr_id = 9,
				    .send_flags = IBV_SEND_SIGNALED,
				    .bind_info = info };
	struct ibv_send_wr *bad, wr = {
		.wr_id = 9,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_mw = { .mw = mw, .rkey = ibv_inc_rkey(mw->rkey), .bind_info = info },
	};

	if (mw->type == IBV_MW_TYPE_1) {
		MUST(ibv_bind_mw(end->qp, mw, &bind));
	} else {
		MUST(ibv_post_send(end->qp, &wr, &bad));
		mw->rkey = wr.bind_mw.rkey;
	}
	if (mink_expect(end->send_cq, 9, status).opcode != IBV_WC_BIND_MW && !status)
		mink_fail("a bind completed with another opcode");
}
