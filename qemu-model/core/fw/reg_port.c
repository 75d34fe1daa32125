// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers for the port's link. To a VF, the MTU and the state are those of its own vport. */
#include "core/fw/registers.h"
#include "core/wire/port.h"

#define MIN_PORT_MTU 64
#define CONNECTOR_DIRECT_ATTACH 7

#define MODE_ROW(speed, lanes, extended_bit, legacy_bit) { speed, lanes, extended_bit, legacy_bit },
static const struct link_mode {
	u32 speed, lanes;
	int extended_bit, legacy_bit;
} link_modes[] = { MINK_LINK_MODES(MODE_ROW) };

static const struct link_mode *find_link_mode(u32 speed, u32 lanes)
{
	for (size_t i = 0; i < ARRAY_SIZE(link_modes); i++)
		if (link_modes[i].speed == speed && link_modes[i].lanes == lanes)
			return &link_modes[i];
	return NULL;
}

bool mink_link_mode_exists(uint32_t speed, uint32_t lanes)
{
	return find_link_mode(speed, lanes);
}

int mink_access_ptys(struct mink_function *fn, const struct mink_reg_access *a)
{
	const struct link_mode *mode =
		find_link_mode(fn->runtime->config.speed, fn->runtime->config.lanes);
	u32 legacy = mode->legacy_bit < 0 ? 0 : BIT(mode->legacy_bit);
	u32 extended = BIT(mode->extended_bit);

	if (mink_get(a->in, MINK_PTYS_PROTO_MASK) != MINK_PTYS_PROTO_EN)
		return mink_bad_param(a->cmd, MINK_CAUSE_PORT_PROTOCOL);
	if (a->write && !(mink_get(a->in, MINK_PTYS_EXT_ADMIN) & extended) &&
	    !(mink_get(a->in, MINK_PTYS_ADMIN) & legacy))
		return mink_bad_param(a->cmd, MINK_CAUSE_LINK_MODE);

	mink_set(a->out, MINK_PTYS_PROTO_MASK, MINK_PTYS_PROTO_EN);
	mink_set(a->out, MINK_PTYS_CONNECTOR_TYPE, CONNECTOR_DIRECT_ATTACH);
	mink_set(a->out, MINK_PTYS_CAPABILITY, legacy);
	mink_set(a->out, MINK_PTYS_ADMIN, legacy);
	mink_set(a->out, MINK_PTYS_EXT_CAPABILITY, extended);
	mink_set(a->out, MINK_PTYS_EXT_ADMIN, extended);
	if (mink_vport_is_up(fn)) {
		mink_set(a->out, MINK_PTYS_OPER, legacy);
		mink_set(a->out, MINK_PTYS_EXT_OPER, extended);
	}
	return MINK_STATUS_OK;
}

int mink_access_pmtu(struct mink_function *fn, const struct mink_reg_access *a)
{
	u16 *current = mink_is_vf(fn) ? &fn->vport->mtu : &fn->port->mtu;
	u16 mtu = mink_get(a->in, MINK_PMTU_ADMIN_MTU);

	if (a->write && (mtu < MIN_PORT_MTU || mtu > MINK_MAX_PORT_MTU))
		return mink_bad_param(a->cmd, MINK_CAUSE_PORT_MTU);
	if (a->write)
		*current = mtu;
	mink_set(a->out, MINK_PMTU_MAX_MTU, MINK_MAX_PORT_MTU);
	mink_set(a->out, MINK_PMTU_ADMIN_MTU, *current);
	mink_set(a->out, MINK_PMTU_OPER_MTU, *current);
	return MINK_STATUS_OK;
}

static void set_admin_state(struct mink_function *fn, bool up)
{
	if (mink_is_vf(fn)) {
		fn->vport->admin_up = up;
		mink_vport_report_link(fn);
	} else {
		mink_port_set_state(fn->port, fn->port->carrier, up);
	}
}

int mink_access_paos(struct mink_function *fn, const struct mink_reg_access *a)
{
	const bool *admin_up = mink_is_vf(fn) ? &fn->vport->admin_up : &fn->port->admin_up;
	u8 wanted = mink_get(a->in, MINK_PAOS_ADMIN_STATUS);

	if (a->write && mink_get(a->in, MINK_PAOS_ASE)) {
		if (wanted != MINK_PORT_UP && wanted != MINK_PORT_DOWN)
			return mink_bad_param(a->cmd, MINK_CAUSE_PORT_STATE);
		set_admin_state(fn, wanted == MINK_PORT_UP);
	}
	mink_set(a->out, MINK_PAOS_ADMIN_STATUS, *admin_up ? MINK_PORT_UP : MINK_PORT_DOWN);
	mink_set(a->out, MINK_PAOS_OPER_STATUS,
		 mink_vport_is_up(fn) ? MINK_PORT_UP : MINK_PORT_DOWN);
	return MINK_STATUS_OK;
}

#define FEC_FIELDS(mode) MINK_PPLM_CAP_##mode, MINK_PPLM_ADMIN_##mode
static const struct fec_mode {
	u32 speed, lanes;
	unsigned int cap, admin;
	u16 choices, automatic;
} fec_modes[] = {
	{ 10, 1, FEC_FIELDS(10G_40G), MINK_FEC_NONE | MINK_FEC_FIRECODE, MINK_FEC_NONE },
	{ 40, 4, FEC_FIELDS(10G_40G), MINK_FEC_NONE | MINK_FEC_FIRECODE, MINK_FEC_NONE },
	{ 25, 1, FEC_FIELDS(25G), MINK_FEC_NONE | MINK_FEC_FIRECODE, MINK_FEC_RS_528 },
	{ 50, 2, FEC_FIELDS(50G), MINK_FEC_NONE | MINK_FEC_FIRECODE, MINK_FEC_RS_528 },
	{ 100, 4, FEC_FIELDS(100G), MINK_FEC_NONE, MINK_FEC_RS_528 },
	{ 50, 1, FEC_FIELDS(50G_1X), 0, MINK_FEC_RS_544 },
	{ 100, 2, FEC_FIELDS(100G_2X), 0, MINK_FEC_RS_544 },
	{ 200, 4, FEC_FIELDS(200G_4X), 0, MINK_FEC_RS_544 },
	{ 400, 8, FEC_FIELDS(400G_8X), 0, MINK_FEC_RS_544 },
	{ 100, 1, FEC_FIELDS(100G_1X), 0, MINK_FEC_RS_544 },
	{ 200, 2, FEC_FIELDS(200G_2X), 0, MINK_FEC_RS_544 },
	{ 400, 4, FEC_FIELDS(400G_4X), 0, MINK_FEC_RS_544 },
};
_Static_assert(ARRAY_SIZE(fec_modes) == ARRAY_SIZE(link_modes), "a link mode has no FEC");

/* Forward error correction. The link has no bit errors, so the choice is only reported. */
int mink_access_pplm(struct mink_function *fn, const struct mink_reg_access *a)
{
	const struct fec_mode *mode = fec_modes;
	u16 supported, wanted;

	while (mode->speed != fn->runtime->config.speed || mode->lanes != fn->runtime->config.lanes)
		mode++;
	supported = mode->choices | mode->automatic;
	wanted = mink_get(a->in, mode->admin);
	if (a->write && (wanted & ~supported || wanted & (wanted - 1)))
		return mink_bad_param(a->cmd, MINK_CAUSE_FEC);
	if (a->write)
		fn->port->fec = wanted;
	mink_set(a->out, mode->cap, supported);
	mink_set(a->out, mode->admin, fn->port->fec);
	mink_set(a->out, MINK_PPLM_FEC_MODE_ACTIVE, fn->port->fec ?: mode->automatic);
	return MINK_STATUS_OK;
}

int mink_access_pcam(struct mink_function *fn, const struct mink_reg_access *a)
{
	u8 *features = mink_at(a->out, MINK_PCAM_FEATURES);

	mink_set(mink_at(a->out, MINK_PCAM_REGISTERS), MINK_PCAM_REGS_PPCNT, !mink_is_vf(fn));
	mink_set(mink_at(a->out, MINK_PCAM_REGISTERS), MINK_PCAM_REGS_PPLM, !mink_is_vf(fn));
	mink_set(features, MINK_PCAM_HAS_PPCNT_STATISTICAL_GROUP, !mink_is_vf(fn));
	mink_set(features, MINK_PCAM_HAS_FEC_50G_PER_LANE, 1);
	mink_set(features, MINK_PCAM_HAS_FEC_100G_PER_LANE, 1);
	mink_set(features, MINK_PCAM_HAS_PTYS_EXTENDED_ETHERNET, 1);
	mink_set(features, MINK_PCAM_HAS_RX_ICRC_ENCAPSULATED_COUNTER, 1);
	return MINK_STATUS_OK;
}
