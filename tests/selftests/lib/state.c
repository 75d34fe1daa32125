// SPDX-License-Identifier: GPL-2.0-or-later
#include "state.h"
#include "check.h"

#define INIT (IBV_QP_PKEY_INDEX | IBV_QP_PORT)
#define CONNECTED_INIT (INIT | IBV_QP_ACCESS_FLAGS)
#define CONNECTED_RTR (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)
#define RELIABLE_RTR (CONNECTED_RTR | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define RELIABLE_RTS                                                            \
	(IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | \
	 IBV_QP_MAX_QP_RD_ATOMIC)

/* This encoding of min_rnr_timer means 0.64 ms. */
#define RNR_TIMER 12

/* The attributes that a transition requires, by QP type and by new state from RESET to RTS. */
static const int required[][IBV_QPS_UNKNOWN] = {
	[IBV_QPT_RC] = { 0, CONNECTED_INIT, RELIABLE_RTR, RELIABLE_RTS },
	[IBV_QPT_UC] = { 0, CONNECTED_INIT, CONNECTED_RTR, IBV_QP_SQ_PSN },
	[IBV_QPT_UD] = { 0, INIT | IBV_QP_QKEY, 0, IBV_QP_SQ_PSN },
	[IBV_QPT_XRC_SEND] = { 0, CONNECTED_INIT, CONNECTED_RTR, RELIABLE_RTS },
	[IBV_QPT_XRC_RECV] = { 0, CONNECTED_INIT, RELIABLE_RTR, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT },
};

struct ibv_ah_attr mink_path(const struct mink_end *end)
{
	return (struct ibv_ah_attr){
		.is_global = 1,
		.port_num = MINK_PORT,
		.grh.dgid = end->peer->address.gid,
		.grh.sgid_index = end->gid_index,
		.grh.hop_limit = 64,
	};
}

struct ibv_qp_attr mink_qp_attr(const struct mink_end *end, enum ibv_qp_state state)
{
	const struct mink_conf *conf = &end->conf;

	return (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = MINK_PORT,
		.qkey = MINK_QKEY,
		.qp_access_flags = conf->qp_access,
		.ah_attr = mink_path(end),
		.path_mtu = conf->mtu,
		.dest_qp_num = end->peer->address.qpn,
		.rq_psn = end->peer->conf.psn,
		.sq_psn = conf->psn,
		.max_dest_rd_atomic = conf->rd_atomic,
		.max_rd_atomic = conf->rd_atomic,
		.min_rnr_timer = RNR_TIMER,
		.timeout = conf->timeout,
		.retry_cnt = conf->retry_count,
		.rnr_retry = conf->rnr_retry,
	};
}

int mink_qp_mask(const struct mink_end *end, enum ibv_qp_state state)
{
	return IBV_QP_STATE | required[end->conf.type][state];
}

int mink_move_to(struct mink_end *end, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = mink_qp_attr(end, state);

	return ibv_modify_qp(end->qp, &attr, mink_qp_mask(end, state));
}

void mink_bring_to(struct mink_end *end, enum ibv_qp_state state)
{
	for (enum ibv_qp_state step = IBV_QPS_RESET; step < state && step <= IBV_QPS_RTS; step++)
		MUST(mink_move_to(end, step));
	MUST(mink_move_to(end, state));
}

enum ibv_qp_state mink_state(const struct mink_end *end)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(end->qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

void mink_expect_state(const struct mink_end *end, enum ibv_qp_state state)
{
	if (end->qp && mink_state(end) != state)
		mink_fail("the %s is in state %d instead of %d", end->name, mink_state(end), state);
}
