// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "check.h"
#include "group.h"
#include "memory.h"
#include "pair.h"
#include "random.h"
#include "state.h"

#define UD_OPS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define UC_OPS (UD_OPS | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM)
#define RC_OPS                                                                   \
	(UC_OPS | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | \
	 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)

static const uint64_t basic_ops[] = {
	[IBV_QPT_RC] = RC_OPS,
	[IBV_QPT_UC] = UC_OPS,
	[IBV_QPT_UD] = UD_OPS,
	[IBV_QPT_XRC_SEND] = RC_OPS,
};

uint8_t mink_ack_timeout;

static __attribute__((constructor)) void choose_ack_timeout(void)
{
	mink_ack_timeout = atoi(getenv("MINK_ACK_TIMEOUT") ?: "20");
}

struct ibv_cq *mink_create_cq(int entries)
{
	struct ibv_comp_channel *channel = MUST_GET(ibv_create_comp_channel(mink_context()));

	return MUST_GET(ibv_create_cq(mink_context(), entries, NULL, channel, 0));
}

struct ibv_srq *mink_create_srq(uint32_t depth)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = depth, .max_sge = 4 } };

	return MUST_GET(ibv_create_srq(mink_pd(), &attr));
}

static void create_xrc_target(struct mink_end *end)
{
	struct ibv_xrcd_init_attr domain = {
		.comp_mask = IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS,
		.fd = -1,
		.oflags = O_CREAT,
	};
	struct ibv_srq_init_attr_ex srq = {
		.attr = { .max_wr = end->conf.depth, .max_sge = end->conf.sges },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->conf.pd,
		.cq = end->recv_cq,
	};
	struct ibv_qp_init_attr_ex qp = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
	};

	end->xrcd = MUST_GET(ibv_open_xrcd(end->conf.pd->context, &domain));
	srq.xrcd = end->xrcd;
	qp.xrcd = end->xrcd;
	end->srq = MUST_GET(ibv_create_srq_ex(end->conf.pd->context, &srq));
	MUST(ibv_get_srq_num(end->srq, &end->address.srqn));
	end->qp = MUST_GET(ibv_create_qp_ex(end->conf.pd->context, &qp));
}

static void create_qp(struct mink_end *end)
{
	const struct mink_conf *conf = &end->conf;
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = conf->type,
		.send_cq = end->send_cq,
		.cap.max_send_wr = conf->depth,
		.cap.max_send_sge = conf->sges,
		.cap.max_inline_data = conf->inline_size,
		.sq_sig_all = conf->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = conf->pd,
		.srq = conf->srq,
	};

	if (conf->type != IBV_QPT_XRC_SEND) {
		attr.recv_cq = end->recv_cq;
		attr.cap.max_recv_wr = conf->srq ? 0 : conf->depth;
		attr.cap.max_recv_sge = conf->srq ? 0 : conf->sges;
	}
	if (conf->send_ops) {
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = conf->send_ops;
		if (!conf->without_basic_ops)
			attr.send_ops_flags |= basic_ops[conf->type];
	}
	end->qp = MUST_GET(ibv_create_qp_ex(conf->pd->context, &attr));
	end->cap = attr.cap;
	end->srq = conf->srq;
}

static struct ibv_cq *given_or_new_cq(const struct mink_conf *conf, struct ibv_cq *given)
{
	return given ?: MUST_GET(ibv_create_cq(conf->pd->context, 2 * conf->depth, NULL, NULL, 0));
}

static void create_pinned(struct mink_end *end)
{
	const struct mink_conf *conf = &end->conf;

	end->buffer = mink_map(conf->buffer_size);
	end->mr = MUST_GET(ibv_reg_mr(conf->pd, end->buffer, conf->buffer_size, conf->mr_access));
	end->address.buffer = (uintptr_t)end->buffer;
}

static void create_objects(struct mink_end *end)
{
	struct mink_conf *conf = &end->conf;
	struct ibv_gid_entry gid = mink_gid(conf->family);

	conf->pd = conf->pd ?: mink_pd();
	conf->mtu = conf->mtu ?: mink_port_attr().active_mtu;
	if (conf->foreign_addresses)
		setenv("MLX5_SCATTER_TO_CQE", "0", 1);
	end->gid_index = gid.gid_index;
	end->address.gid = gid.gid;
	(end->region ? end->region->create : create_pinned)(end);
	end->send_cq = given_or_new_cq(conf, conf->send_cq);
	end->recv_cq = given_or_new_cq(conf, conf->recv_cq);
	if (conf->transport)
		conf->transport->create(end);
	else if (conf->type == IBV_QPT_XRC_RECV)
		create_xrc_target(end);
	else
		create_qp(end);

	end->address.rkey = end->mr->rkey;
	end->address.qpn = end->qp->qp_num;
}

static void create_end(struct mink_end *end, unsigned int member, const struct mink_region *region)
{
	static uint64_t ends;
	uint64_t seed = mink_seed() + (++ends << 32);

	end->member = member;
	end->region = region;
	if (member == mink_group_self())
		create_objects(end);
	end->expected = mink_map(end->conf.buffer_size);
	mink_scramble(end, 0, end->conf.buffer_size, &seed);
}

struct mink_pair *mink_pair_create(const struct mink_conf *conf, unsigned int requester,
				   unsigned int responder)
{
	struct mink_pair *pair = MUST_GET(malloc(sizeof(*pair)));

	pair->req = (struct mink_end){ .name = "requester", .conf = *conf, .peer = &pair->resp };
	pair->req.conf.recv_cq = NULL;
	pair->req.conf.srq = NULL;
	pair->resp = (struct mink_end){ .name = "responder", .conf = *conf, .peer = &pair->req };
	pair->resp.conf.send_cq = NULL;
	if (conf->type == IBV_QPT_XRC_SEND)
		pair->resp.conf.type = IBV_QPT_XRC_RECV;

	mink_barrier();
	create_end(&pair->req, requester, conf->req_region);
	create_end(&pair->resp, responder, conf->resp_region);
	mink_group_share(requester, &pair->req.address, sizeof(struct mink_address));
	mink_group_share(responder, &pair->resp.address, sizeof(struct mink_address));
	return pair;
}

static void connect_end(struct mink_end *end)
{
	if (!end->qp)
		return;
	if (end->conf.transport)
		end->conf.transport->connect(end);
	else
		mink_bring_to(end, IBV_QPS_RTS);
	if (end->conf.type == IBV_QPT_UD && !end->ah) {
		struct ibv_ah_attr path = mink_path(end);

		end->ah = MUST_GET(ibv_create_ah(end->conf.pd, &path));
	}
}

void mink_pair_connect(struct mink_pair *pair)
{
	connect_end(&pair->req);
	connect_end(&pair->resp);
	mink_barrier();
}

struct mink_pair *mink_pair_open(const struct mink_conf *conf)
{
	struct mink_pair *pair = mink_pair_create(conf, 0, mink_group_size() - 1);

	mink_pair_connect(pair);
	return pair;
}

/* A test that destroys the QP or the MR itself must set its pointer to NULL. */
static void destroy_end(struct mink_end *end)
{
	munmap(end->expected, end->conf.buffer_size);
	if (!end->buffer)
		return;
	if (end->qp)
		MUST(ibv_destroy_qp(end->qp));
	if (end->ah)
		MUST(ibv_destroy_ah(end->ah));
	if (end->srq && !end->conf.srq)
		MUST(ibv_destroy_srq(end->srq));
	if (end->xrcd)
		MUST(ibv_close_xrcd(end->xrcd));
	if (!end->conf.send_cq)
		MUST(ibv_destroy_cq(end->send_cq));
	if (!end->conf.recv_cq)
		MUST(ibv_destroy_cq(end->recv_cq));
	if (end->mr)
		MUST(ibv_dereg_mr(end->mr));
	if (end->region && end->region->destroy)
		end->region->destroy(end);
	else
		munmap(end->buffer, end->conf.buffer_size);
}

void mink_pair_close(struct mink_pair **pair)
{
	mink_barrier();
	destroy_end(&(*pair)->req);
	destroy_end(&(*pair)->resp);
	free(*pair);
	*pair = NULL;
}
