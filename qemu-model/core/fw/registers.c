// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The command ACCESS_REG. A write changes the register, and both a read and a write return it.
 * To a VF, the port's MTU and state are those of its own vport.
 */
#include "core/base/limits.h"
#include "core/fw/firmware.h"
#include "core/wire/port.h"
#include "firmware-iface/counters.h"
#include "firmware-iface/port.h"

#define MIN_PORT_MTU 64
#define CONNECTOR_DIRECT_ATTACH 7
#define HOST_BIG_ENDIAN 0x80

struct access {
	struct mink_cmd *cmd;
	const u8 *in;
	u8 *out;
	bool write;
};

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

static int access_ptys(struct mink_function *fn, const struct access *a)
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

static int access_pmtu(struct mink_function *fn, const struct access *a)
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

static int access_paos(struct mink_function *fn, const struct access *a)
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

/* The port always obeys a pause of the link, and has no priority flow control. */
static int access_pfcc(struct mink_function *fn, const struct access *a)
{
	if (a->write && (!mink_get(a->in, MINK_PFCC_PPRX) || !mink_get(a->in, MINK_PFCC_PPTX) ||
			 mink_get(a->in, MINK_PFCC_PFCRX) || mink_get(a->in, MINK_PFCC_PFCTX)))
		return mink_bad_param(a->cmd, MINK_CAUSE_FLOW_CONTROL);
	mink_set(a->out, MINK_PFCC_PPRX, 1);
	mink_set(a->out, MINK_PFCC_PPTX, 1);
	return MINK_STATUS_OK;
}

static int access_ppcnt(struct mink_function *fn, const struct access *a)
{
	memcpy(a->out, a->in, MINK_OFFSET(MINK_PPCNT_COUNTERS));
	return mink_read_ppcnt(fn, a->cmd, a->out);
}

static int access_pcam(struct mink_function *fn, const struct access *a)
{
	u8 *features = mink_at(a->out, MINK_PCAM_FEATURES);

	mink_set(mink_at(a->out, MINK_PCAM_REGISTERS), MINK_PCAM_REGS_PPCNT, !mink_is_vf(fn));
	mink_set(features, MINK_PCAM_HAS_PTYS_EXTENDED_ETHERNET, 1);
	mink_set(features, MINK_PCAM_HAS_RX_ICRC_ENCAPSULATED_COUNTER, 1);
	return MINK_STATUS_OK;
}

static int access_node_description(struct mink_function *fn, const struct access *a)
{
	if (a->write)
		memcpy(fn->fw->node_description, a->in, sizeof(fn->fw->node_description));
	memcpy(a->out, fn->fw->node_description, sizeof(fn->fw->node_description));
	return MINK_STATUS_OK;
}

static int access_host_endianness(struct mink_function *fn, const struct access *a)
{
	if (a->write)
		fn->settings.big_endian_host = a->in[0] & HOST_BIG_ENDIAN;
	a->out[0] = fn->settings.big_endian_host * HOST_BIG_ENDIAN;
	return MINK_STATUS_OK;
}

enum writer {
	NOBODY,
	PF,
	ANY_FUNCTION
};

static const struct reg {
	enum mink_register id;
	int (*access)(struct mink_function *fn, const struct access *a);
	u16 bytes;
	bool of_port; /* the register starts with local_port */
	enum writer writer;
} registers[] = {
	{ MINK_REG_PTYS, access_ptys, MINK_PTYS_BYTES, true, PF },
	{ MINK_REG_PMTU, access_pmtu, MINK_PMTU_BYTES, true, ANY_FUNCTION },
	{ MINK_REG_PAOS, access_paos, MINK_PAOS_BYTES, true, ANY_FUNCTION },
	{ MINK_REG_PFCC, access_pfcc, MINK_PFCC_BYTES, true, PF },
	{ MINK_REG_PPCNT, access_ppcnt, MINK_PPCNT_BYTES, true, NOBODY },
	{ MINK_REG_PCAM, access_pcam, MINK_PCAM_BYTES, false, NOBODY },
	{ MINK_REG_NODE_DESC, access_node_description, 64, false, ANY_FUNCTION },
	{ MINK_REG_HOST_ENDIANNESS, access_host_endianness, 16, false, ANY_FUNCTION },
};

int mink_access_reg(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u32 header = MINK_OFFSET(MINK_ACCESS_REG_DATA);
	const struct reg *reg = registers;
	struct access a = {
		.cmd = cmd,
		.in = cmd->in + header,
		.out = cmd->out + header,
		.write = mink_get(cmd->in, MINK_IN_OP_MOD) == MINK_ACCESS_REG_OP_WRITE,
	};

	while (reg->id != mink_get(cmd->in, MINK_ACCESS_REG_ID))
		if (++reg == registers + ARRAY_SIZE(registers))
			return mink_bad_param(cmd, MINK_CAUSE_UNKNOWN_REG);

	if (cmd->in_len < header + reg->bytes)
		return mink_refuse(cmd, MINK_STATUS_BAD_INPUT_LENGTH, MINK_CAUSE_SHORT_REG_INPUT);
	if (cmd->out_len < header + reg->bytes)
		return mink_refuse(cmd, MINK_STATUS_BAD_OUTPUT_LENGTH, MINK_CAUSE_SHORT_REG_OUTPUT);
	if (a.write && reg->writer == NOBODY)
		return mink_bad_param(cmd, MINK_CAUSE_READ_ONLY_REG);
	if (a.write && reg->writer == PF && mink_is_vf(fn))
		return mink_bad_param(cmd, MINK_CAUSE_PF_ONLY);
	if (reg->of_port) {
		if (mink_get(a.in, MINK_PMTU_LOCAL_PORT) != MINK_PORT)
			return mink_bad_param(cmd, MINK_CAUSE_NO_PORT);
		mink_set(a.out, MINK_PMTU_LOCAL_PORT, MINK_PORT);
	}
	return reg->access(fn, &a);
}
