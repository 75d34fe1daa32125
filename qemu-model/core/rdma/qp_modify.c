// SPDX-License-Identifier: GPL-2.0-or-later
/* The transitions of a QP that carry attributes. */
#include "core/base/uctx.h"
#include "core/rdma/qp.h"
#include "core/wire/port.h"
#include "firmware-iface/ext.h"

/*
 * A transition changes attributes in groups. Most groups are bits of the command's optional
 * parameter mask. These three have the attributes that are never optional.
 */
#define AT_INIT BIT(28)
#define AT_RTR BIT(29)
#define AT_RTS BIT(30)
/* This one has a bit in a second mask. */
#define UDP_SPORT BIT(27)

#define OPT(name) MINK_QP_OPTPAR_##name
#define ACCESS (OPT(RRE) | OPT(RWE) | OPT(RAE))
#define INIT_GROUPS (ACCESS | OPT(PKEY_INDEX) | OPT(PRI_PORT) | OPT(Q_KEY) | OPT(COUNTER_SET_ID))
#define RTR_GROUPS (OPT(PRIMARY_ADDR_PATH) | OPT(RRA_MAX) | OPT(RNR_TIMEOUT))
#define RTS_GROUPS (OPT(SRA_MAX) | OPT(RETRY_COUNT) | OPT(RNR_RETRY) | OPT(ACK_TIMEOUT))
#define ANY_TIME (ACCESS | OPT(Q_KEY) | OPT(RNR_TIMEOUT) | OPT(PM_STATE) | OPT(COUNTER_SET_ID))

#define STATE(name) MINK_QP_STATE_##name

static const struct transition {
	u16 opcode;
	enum mink_qp_state from, to;
	u32 required, optional;
} transitions[] = {
	{ MINK_OP_RST2INIT_QP, STATE(RST), STATE(INIT), AT_INIT | INIT_GROUPS, 0 },
	{ MINK_OP_INIT2INIT_QP, STATE(INIT), STATE(INIT), 0, INIT_GROUPS },
	{ MINK_OP_INIT2RTR_QP, STATE(INIT), STATE(RTR), AT_RTR | RTR_GROUPS, INIT_GROUPS },
	{ MINK_OP_RTR2RTS_QP, STATE(RTR), STATE(RTS), AT_RTS | RTS_GROUPS, ANY_TIME },
	{ MINK_OP_RTS2RTS_QP, STATE(RTS), STATE(RTS), 0, ANY_TIME },
	{ MINK_OP_SQERR2RTS_QP, STATE(SQER), STATE(RTS), 0, ANY_TIME },
	{ MINK_OP_SQD2RTS_QP, STATE(SQD), STATE(RTS), 0, ANY_TIME },
	{ MINK_OP_SQD2SQD_QP, STATE(SQD), STATE(SQD), 0,
	  ANY_TIME | INIT_GROUPS | RTR_GROUPS | RTS_GROUPS },
};

struct attribute {
	u32 group;
	unsigned int field;
};

static const struct attribute qp_attributes[] = {
	{ OPT(RRE), MINK_QPC_RRE },
	{ OPT(RWE), MINK_QPC_RWE },
	{ OPT(RAE), MINK_QPC_RAE },
	{ OPT(RAE), MINK_QPC_ATOMIC_MODE },
	{ OPT(Q_KEY), MINK_QPC_Q_KEY },
	{ OPT(COUNTER_SET_ID), MINK_QPC_COUNTER_SET_ID },
	{ OPT(PM_STATE), MINK_QPC_PM_STATE },
	{ OPT(RNR_TIMEOUT), MINK_QPC_MIN_RNR_NAK },
	{ OPT(RRA_MAX), MINK_QPC_LOG_RRA_MAX },
	{ OPT(SRA_MAX), MINK_QPC_LOG_SRA_MAX },
	{ OPT(RETRY_COUNT), MINK_QPC_RETRY_COUNT },
	{ OPT(RNR_RETRY), MINK_QPC_RNR_RETRY },
	{ AT_RTR, MINK_QPC_MTU },
	{ AT_RTR, MINK_QPC_LOG_MSG_MAX },
	{ AT_RTR, MINK_QPC_REMOTE_QPN },
	{ AT_RTR, MINK_QPC_NEXT_RCV_PSN },
	{ AT_RTS, MINK_QPC_NEXT_SEND_PSN },
	{ AT_RTS, MINK_QPC_LOG_ACK_REQ_FREQ },
	{},
};

static const struct attribute path_attributes[] = {
	{ OPT(PKEY_INDEX), MINK_PATH_PKEY_INDEX },
	{ OPT(PRI_PORT), MINK_PATH_PORT },
	{ OPT(ACK_TIMEOUT), MINK_PATH_ACK_TIMEOUT },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_SRC_ADDR_INDEX },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_STAT_RATE },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_HOP_LIMIT },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_TCLASS },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_FLOW_LABEL },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_ECN },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_DSCP },
	{ OPT(PRIMARY_ADDR_PATH) | UDP_SPORT, MINK_PATH_UDP_SPORT },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_ETH_PRIO },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_SL },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_RMAC_HIGH },
	{ OPT(PRIMARY_ADDR_PATH), MINK_PATH_RMAC_LOW },
	{},
};

static void copy_attributes(u8 *to, const u8 *from, const struct attribute *attribute, u32 groups)
{
	for (; attribute->group; attribute++)
		if (attribute->group & groups)
			mink_copy_field(to, from, attribute->field);
}

static void merge(u8 *qpc, const u8 *in, u32 groups)
{
	const u8 *in_path = mink_at(in, MINK_QPC_PATH);
	u8 *path = mink_at(qpc, MINK_QPC_PATH);

	copy_attributes(qpc, in, qp_attributes, groups);
	copy_attributes(path, in_path, path_attributes, groups);
	if (groups & OPT(PRIMARY_ADDR_PATH))
		memcpy(mink_at(path, MINK_PATH_RGID), mink_at(in_path, MINK_PATH_RGID), 16);
	if (groups & AT_INIT && !mink_get(qpc, MINK_QPC_PD))
		mink_copy_field(qpc, in, MINK_QPC_PD);
	if (groups & AT_INIT && mink_get(in, MINK_QPC_RLKY))
		mink_set(qpc, MINK_QPC_RLKY, 1);
}

/* Returns what is wrong with the groups that change, if anything is. */
static enum mink_cause check(struct mink_function *fn, const struct mink_qp *qp, const u8 *qpc,
			     u32 groups)
{
	const u8 *path = mink_at(qpc, MINK_QPC_PATH);
	u8 mtu = mink_get(qpc, MINK_QPC_MTU);
	u8 counters = mink_get(qpc, MINK_QPC_COUNTER_SET_ID);

	if (mink_get(qpc, MINK_QPC_RLKY) && mink_caller_is_user(fn))
		return MINK_CAUSE_PRIVILEGE;
	if (!mink_lookup(fn, MINK_OBJ_PD, mink_get(qpc, MINK_QPC_PD)))
		return MINK_CAUSE_NO_PD;
	if (mink_get(path, MINK_PATH_PORT) != MINK_PORT)
		return MINK_CAUSE_NO_PORT;
	if (mink_get(path, MINK_PATH_PKEY_INDEX) >= MINK_PKEYS)
		return MINK_CAUSE_NO_PKEY;
	if (groups & OPT(COUNTER_SET_ID) && counters &&
	    !mink_lookup(fn, MINK_OBJ_Q_COUNTER, counters))
		return MINK_CAUSE_NO_COUNTER_SET;
	if (groups & AT_RTR && (!mtu || mtu > MINK_MAX_PATH_MTU))
		return MINK_CAUSE_PATH_MTU;
	if (mink_get(qpc, MINK_QPC_LOG_MSG_MAX) > MINK_LOG_MAX_MESSAGE)
		return MINK_CAUSE_MESSAGE_SIZE;
	if (mink_get(qpc, MINK_QPC_LOG_SRA_MAX) > MINK_LOG_MAX_RD_ATOMIC ||
	    mink_get(qpc, MINK_QPC_LOG_RRA_MAX) > MINK_LOG_MAX_RD_ATOMIC)
		return MINK_CAUSE_RD_ATOMIC;
	if (groups & OPT(PRIMARY_ADDR_PATH) && qp->transport != MINK_UD &&
	    qp->transport != MINK_DC &&
	    !fn->vport->gids[mink_get(path, MINK_PATH_SRC_ADDR_INDEX)].valid)
		return MINK_CAUSE_NO_SGID;
	return MINK_CAUSE_NONE;
}

static void decode_av(const struct mink_vport *vport, struct mink_av *av, const u8 *path)
{
	*av = (struct mink_av){
		.sgid_index = mink_get(path, MINK_PATH_SRC_ADDR_INDEX),
		.tclass = mink_get(path, MINK_PATH_DSCP) << 2 | mink_get(path, MINK_PATH_ECN),
		.hop_limit = mink_get(path, MINK_PATH_HOP_LIMIT),
		.priority = mink_get(path, MINK_PATH_ETH_PRIO),
		.udp_sport = mink_get(path, MINK_PATH_UDP_SPORT),
		.flow_label = mink_get(path, MINK_PATH_FLOW_LABEL),
	};
	if (vport->gids[av->sgid_index].v1)
		av->tclass = mink_get(path, MINK_PATH_TCLASS);
	mink_store16(av->dmac, mink_get(path, MINK_PATH_RMAC_HIGH));
	mink_store32(av->dmac + 2, mink_get(path, MINK_PATH_RMAC_LOW));
	memcpy(av->dgid, mink_at(path, MINK_PATH_RGID), sizeof(av->dgid));
}

static int wrong_state(struct mink_cmd *cmd)
{
	return mink_refuse(cmd, MINK_STATUS_BAD_QP_STATE, MINK_CAUSE_QP_STATE);
}

int mink_modify_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 groups = mink_get(cmd->in, MINK_QP_CMD_OPTIONAL);
	const struct transition *transition = transitions;
	struct mink_qp *qp = cmd->obj;
	u8 qpc[MINK_QPC_BYTES];
	enum mink_cause cause;

	while (transition->opcode != mink_get(cmd->in, MINK_IN_OPCODE))
		transition++;
	if (qp->state != transition->from)
		return wrong_state(cmd);
	if (groups & ~(transition->required | transition->optional))
		return mink_bad_param(cmd, MINK_CAUSE_QP_FIELD);
	groups |= transition->required;
	if (transition->opcode == MINK_OP_RTS2RTS_QP) {
		u64 more = mink_get(cmd->in, MINK_QP_CMD_MORE_OPTIONAL);

		if (more & ~(u64)MINK_QP_MORE_UDP_SPORT)
			return mink_bad_param(cmd, MINK_CAUSE_QP_FIELD);
		groups |= more ? UDP_SPORT : 0;
	}

	memcpy(qpc, qp->ctx, sizeof(qpc));
	merge(qpc, mink_at(cmd->in, MINK_QP_CMD_CONTEXT), groups);
	cause = check(fn, qp, qpc, groups);
	if (cause)
		return mink_bad_param(cmd, cause);

	/* Every WQE that was posted in SQER must be flushed, so finish that before leaving it. */
	while (qp->state == MINK_QP_STATE_SQER && mink_qp_flush_step(fn, qp) == MINK_STEP_AGAIN)
		;

	memcpy(qp->ctx, qpc, sizeof(qpc));
	if (!qp->rq.access_ctx.pd)
		qp->rq.access_ctx.pd = mink_hold(fn, MINK_OBJ_PD, mink_get(qpc, MINK_QPC_PD));
	qp->rq.access_ctx.rlky = mink_get(qpc, MINK_QPC_RLKY);
	if (qp->transport != MINK_DC)
		decode_av(fn->vport, &qp->av, mink_at(qpc, MINK_QPC_PATH));
	if (groups & AT_RTR)
		qp->resp.psn = mink_get(qpc, MINK_QPC_NEXT_RCV_PSN);
	if (groups & AT_RTS)
		mink_requester_start(qp, mink_get(qpc, MINK_QPC_NEXT_SEND_PSN));
	else if (qp->state == MINK_QP_STATE_SQER)
		mink_requester_start(qp, qp->req.next_send_psn);

	mink_qp_set_state(qp, transition->to);
	mink_task_wake(fn, &qp->req.task);
	return MINK_STATUS_OK;
}

int mink_drain_qp(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_qp *qp = cmd->obj;

	if (qp->state != MINK_QP_STATE_RTS)
		return wrong_state(cmd);
	mink_qp_set_state(qp, MINK_QP_STATE_SQ_DRAINING);
	qp->req.drain_event = mink_get(cmd->in, MINK_IN_OP_MOD) == MINK_EXT_SQD_EVENT;
	mink_completer_check_drained(fn, qp);
	return MINK_STATUS_OK;
}
