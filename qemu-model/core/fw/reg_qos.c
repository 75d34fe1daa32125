// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers for flow control, trust and traffic classes. */
#include "core/fw/registers.h"
#include "core/wire/port.h"

static const struct flow_control {
	unsigned int pause, keep_pause, pfc, pfc_mask;
} flow_controls[] = {
	[MINK_RX] = { MINK_PFCC_PPRX, MINK_PFCC_PPRX_MASK_N, MINK_PFCC_PFCRX,
		      MINK_PFCC_PRIO_MASK_RX },
	[MINK_TX] = { MINK_PFCC_PPTX, MINK_PFCC_PPTX_MASK_N, MINK_PFCC_PFCTX,
		      MINK_PFCC_PRIO_MASK_TX },
};

/* Turning either kind on turns the other off. Returns false if the input turns on both. */
static bool set_flow_control(struct mink_qos *qos, enum mink_direction direction, const u8 *in)
{
	const struct flow_control *fields = &flow_controls[direction];
	u8 mask = mink_get(in, fields->pfc_mask), pfc = mink_get(in, fields->pfc) & mask;
	bool keep = mink_get(in, fields->keep_pause), pause = !keep && mink_get(in, fields->pause);

	qos->pfc[direction] = pause ? 0 : (qos->pfc[direction] & ~mask) | pfc;
	qos->pause[direction] = keep ? qos->pause[direction] && !pfc : pause;
	return !(pause && pfc);
}

int mink_access_pfcc(struct mink_function *fn, const struct mink_reg_access *a)
{
	struct mink_qos qos = fn->port->qos;

	for (enum mink_direction direction = MINK_RX; direction <= MINK_TX; direction++) {
		if (a->write && !set_flow_control(&qos, direction, a->in))
			return mink_bad_param(a->cmd, MINK_CAUSE_FLOW_CONTROL);
		mink_set(a->out, flow_controls[direction].pause, qos.pause[direction]);
		mink_set(a->out, flow_controls[direction].pfc, qos.pfc[direction]);
	}
	fn->port->qos = qos;
	return MINK_STATUS_OK;
}

int mink_access_qcam(struct mink_function *fn, const struct mink_reg_access *a)
{
	mink_set(mink_at(a->out, MINK_QCAM_REGISTERS), MINK_QCAM_REGS_QPTS, 1);
	mink_set(mink_at(a->out, MINK_QCAM_REGISTERS), MINK_QCAM_REGS_QPDPM, 1);
	return MINK_STATUS_OK;
}

int mink_access_qpts(struct mink_function *fn, const struct mink_reg_access *a)
{
	u8 trust = mink_get(a->in, MINK_QPTS_TRUST_STATE);
	struct mink_qos *qos = &fn->port->qos;

	if (a->write && trust != MINK_TRUST_PCP && trust != MINK_TRUST_DSCP)
		return mink_bad_param(a->cmd, MINK_CAUSE_QOS_VALUE);
	if (a->write)
		qos->trusts_dscp = trust == MINK_TRUST_DSCP;
	mink_set(a->out, MINK_QPTS_TRUST_STATE,
		 qos->trusts_dscp ? MINK_TRUST_DSCP : MINK_TRUST_PCP);
	return MINK_STATUS_OK;
}

int mink_access_qpdpm(struct mink_function *fn, const struct mink_reg_access *a)
{
	struct mink_qos qos = fn->port->qos;

	for (size_t dscp = 0; dscp < MINK_DSCP_VALUES; dscp++) {
		u16 entry = mink_load16(mink_at(a->in, MINK_QPDPM_DSCP) + dscp * sizeof(entry));

		if (a->write && entry & MINK_DSCP_ENTRY_WRITE)
			qos.dscp_priority[dscp] = entry & MINK_DSCP_ENTRY_PRIORITY;
		if (qos.dscp_priority[dscp] >= MINK_LINK_PRIORITIES)
			return mink_bad_param(a->cmd, MINK_CAUSE_QOS_VALUE);
		mink_store16(mink_at(a->out, MINK_QPDPM_DSCP) + dscp * sizeof(entry),
			     qos.dscp_priority[dscp]);
	}
	fn->port->qos = qos;
	return MINK_STATUS_OK;
}

int mink_access_qtct(struct mink_function *fn, const struct mink_reg_access *a)
{
	u8 *class = &fn->port->qos.traffic_class[mink_get(a->in, MINK_QTCT_PRIO)];

	if (a->write)
		*class = mink_get(a->in, MINK_QTCT_TCLASS);
	mink_copy_field(a->out, a->in, MINK_QTCT_PRIO);
	mink_set(a->out, MINK_QTCT_TCLASS, *class);
	return MINK_STATUS_OK;
}

static bool sets_limit(const struct mink_reg_access *a, const u8 *ets)
{
	return a->write && mink_get(ets, MINK_ETS_R) && mink_get(ets, MINK_ETS_MAX_BW_UNITS);
}

int mink_access_qetcr(struct mink_function *fn, const struct mink_reg_access *a)
{
	struct mink_qos qos = fn->port->qos;

	if (sets_limit(a, mink_at(a->in, MINK_QETCR_GLOBAL_CONFIGURATION)))
		return mink_bad_param(a->cmd, MINK_CAUSE_CLASS_RATE);
	for (size_t class = 0; class < MINK_LINK_PRIORITIES; class ++) {
		const u8 *in = mink_at(a->in, MINK_QETCR_TC_CONFIGURATION) + class * MINK_ETS_BYTES;
		u8 *out = mink_at(a->out, MINK_QETCR_TC_CONFIGURATION) + class * MINK_ETS_BYTES;

		if (sets_limit(a, in))
			return mink_bad_param(a->cmd, MINK_CAUSE_CLASS_RATE);
		if (a->write && mink_get(in, MINK_ETS_G))
			qos.group[class] = mink_get(in, MINK_ETS_GROUP);
		if (a->write && mink_get(in, MINK_ETS_B))
			qos.share[class] = mink_get(in, MINK_ETS_BW_ALLOCATION);
		if (qos.group[class] >= MINK_LINK_PRIORITIES || qos.share[class] > 100)
			return mink_bad_param(a->cmd, MINK_CAUSE_QOS_VALUE);
		mink_set(out, MINK_ETS_GROUP, qos.group[class]);
		mink_set(out, MINK_ETS_BW_ALLOCATION, qos.share[class]);
	}
	fn->port->qos = qos;
	return MINK_STATUS_OK;
}
