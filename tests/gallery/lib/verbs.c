// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gallery.h"

#define PORT 1
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)
#define MAX_RD_ATOMIC 16

struct ibv_device *mink_device;
int mink_gid_index;

struct ibv_mr *mink_register(struct ibv_pd *pd, int access)
{
	void *memory = mmap(NULL, SLOTS * SLOT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
	struct ibv_mr *mr;

	NEED(memory != MAP_FAILED);
	access |= IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS;
	NEED(mr = ibv_reg_mr(pd, memory, SLOTS * SLOT, access));
	return mr;
}

static struct ibv_qp_init_attr qp_attributes(const struct mink_end *end)
{
	return (struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, MAX_INLINE },
	};
}

struct ibv_qp_init_attr mink_prepare(struct mink_end *end, struct ibv_context *context,
				     const struct mink_options *options)
{
	struct mink_options chosen = options ? *options : (struct mink_options){};
	int entries = chosen.cq_entries ?: 2 * QUEUE_DEPTH;

	*end = (struct mink_end){
		.max_rd_atomic = MAX_RD_ATOMIC,
		.max_dest_rd_atomic = MAX_RD_ATOMIC,
		.timeout = 20, /* 4.3 s */
		.last_state = IBV_QPS_RTS,
	};
	NEED(end->pd = ibv_alloc_pd(context));
	if (chosen.events)
		NEED(end->channel = ibv_create_comp_channel(context));
	NEED(end->send_cq = ibv_create_cq(context, entries, NULL, end->channel, 0));
	end->recv_cq = end->send_cq;
	if (!chosen.one_cq)
		NEED(end->recv_cq = ibv_create_cq(context, entries, NULL, end->channel, 0));
	end->mr = mink_register(end->pd, chosen.access);
	end->slot = end->mr->addr;
	return qp_attributes(end);
}

struct mink_end *mink_open_another(const struct mink_end *first)
{
	struct mink_address own = { .rkey = first->mr->rkey, .slot = first->slot };
	struct ibv_qp_init_attr attr = qp_attributes(first);
	struct mink_end *end;

	NEED(end = malloc(sizeof(*end)));
	*end = *first;
	NEED(end->qp = ibv_create_qp(end->pd, &attr));
	own.qp_num = end->qp->qp_num;
	NEED(!ibv_query_gid(end->pd->context, PORT, mink_gid_index, &own.gid));
	mink_tell(&own, sizeof(own));
	mink_hear(&end->peer, sizeof(end->peer));
	return end;
}

struct mink_end *mink_open(const struct mink_options *options)
{
	struct ibv_context *context;
	struct mink_end shared;

	NEED(context = ibv_open_device(mink_device));
	mink_prepare(&shared, context, options);
	return mink_open_another(&shared);
}

void mink_connect(struct mink_end *end)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.qp_access_flags = REMOTE_ACCESS,
		.ah_attr = { .is_global = 1, .port_num = PORT },
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = end->peer.qp_num,
		.max_rd_atomic = end->max_rd_atomic,
		.max_dest_rd_atomic = end->max_dest_rd_atomic,
		.min_rnr_timer = 12, /* 0.64 ms */
		.rnr_retry = 7, /* for ever */
		.sq_psn = end->sq_psn,
		.timeout = end->timeout,
		.retry_cnt = 7,
	};

	attr.ah_attr.grh.dgid = end->peer.gid;
	attr.ah_attr.grh.sgid_index = mink_gid_index;
	attr.ah_attr.grh.hop_limit = 64;
	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= end->last_state; attr.qp_state++)
		NEED(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | masks[attr.qp_state]));
	mink_meet();
}

struct mink_end *mink_start(const struct mink_options *options)
{
	struct mink_end *end = mink_open(options);

	mink_connect(end);
	return end;
}

void mink_move_to_error(struct mink_end *end)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	NEED(!ibv_modify_qp(end->qp, &attr, IBV_QP_STATE));
}

void mink_receive(struct mink_end *end, void *to, size_t length)
{
	struct ibv_sge sge = { (uintptr_t)to, length, end->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = sge.addr, .sg_list = &sge, .num_sge = !!length };
	int error = ibv_post_recv(end->qp, &wr, &bad);

	EXPECT(!error, "cannot post a receive: %s", strerror(error));
}

static void post(struct mink_end *end, struct ibv_send_wr wr, void *local, size_t length, int flags)
{
	struct ibv_sge sge = { (uintptr_t)local, length, end->mr->lkey };
	struct ibv_send_wr *bad;
	int error;

	wr.wr_id = sge.addr;
	wr.sg_list = &sge;
	wr.num_sge = !!length;
	wr.send_flags = flags;
	error = ibv_post_send(end->qp, &wr, &bad);
	EXPECT(!error, "cannot post a request: %s", strerror(error));
}

static struct ibv_send_wr rdma(struct mink_end *end, enum ibv_wr_opcode opcode, void *remote)
{
	return (struct ibv_send_wr){ .opcode = opcode,
				     .wr.rdma = { (uintptr_t)remote, end->peer.rkey } };
}

void mink_send(struct mink_end *end, void *from, size_t length, int flags)
{
	post(end, (struct ibv_send_wr){ .opcode = IBV_WR_SEND }, from, length, flags);
}

void mink_write(struct mink_end *end, void *from, void *remote, size_t length, int flags)
{
	post(end, rdma(end, IBV_WR_RDMA_WRITE, remote), from, length, flags);
}

void mink_write_imm(struct mink_end *end, void *from, void *remote, size_t length, int flags)
{
	post(end, rdma(end, IBV_WR_RDMA_WRITE_WITH_IMM, remote), from, length, flags);
}

void mink_read(struct mink_end *end, void *to, void *remote, size_t length, int flags)
{
	post(end, rdma(end, IBV_WR_RDMA_READ, remote), to, length, flags);
}

void mink_fetch_add(struct mink_end *end, uint64_t *to, void *remote, uint64_t add, int flags)
{
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD,
		.wr.atomic = { (uintptr_t)remote, .compare_add = add, .rkey = end->peer.rkey },
	};

	post(end, wr, to, sizeof(*to), flags);
}

static bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int found = ibv_poll_cq(cq, 1, wc);

	EXPECT(found >= 0, "cannot poll the CQ");
	return found;
}

static void expect_success(struct ibv_wc wc)
{
	EXPECT(wc.status == IBV_WC_SUCCESS, "a request failed: %s", ibv_wc_status_str(wc.status));
}

bool mink_poll(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	if (!poll_one(cq, &wc))
		return false;
	expect_success(wc);
	return true;
}

struct ibv_wc mink_next(struct ibv_cq *cq)
{
	struct mink_wait wait = mink_begin_wait("a completion");
	struct ibv_wc wc = {};

	while (!poll_one(cq, &wc))
		mink_keep_waiting(&wait);
	return wc;
}

struct ibv_wc mink_complete(struct ibv_cq *cq)
{
	struct ibv_wc wc = mink_next(cq);

	expect_success(wc);
	return wc;
}

void mink_arm(struct ibv_cq *cq)
{
	NEED(!ibv_req_notify_cq(cq, 0));
}

void mink_await_event(struct mink_end *end)
{
	struct mink_wait wait = mink_begin_wait("a completion event");
	struct ibv_cq *cq;
	void *context;

	while (!mink_readable(end->channel->fd))
		mink_keep_waiting(&wait);
	NEED(!ibv_get_cq_event(end->channel, &cq, &context));
	ibv_ack_cq_events(cq, 1);
}

void mink_receive_messages(struct mink_end *end, int count)
{
	for (int i = 0; i < count; i++)
		mink_receive(end, end->slot[i], SLOT);
	mink_meet();
	for (int i = 0; i < count; i++) {
		mink_complete(end->recv_cq);
		mink_check(end->slot[i], SLOT, i);
	}
}
