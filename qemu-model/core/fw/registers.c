// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of registers, and the command ACCESS_REG. */
#include "core/fw/registers.h"
#include "firmware-iface/counters.h"
#include "firmware-iface/management.h"
#include "firmware-iface/qos.h"

#define HOST_BIG_ENDIAN 0x80

static int mink_access_node_description(struct mink_function *fn, const struct mink_reg_access *a)
{
	if (a->write)
		memcpy(fn->fw->node_description, a->in, sizeof(fn->fw->node_description));
	memcpy(a->out, fn->fw->node_description, sizeof(fn->fw->node_description));
	return MINK_STATUS_OK;
}

static int mink_access_host_endianness(struct mink_function *fn, const struct mink_reg_access *a)
{
	if (a->write)
		fn->settings.big_endian_host = a->in[0] & HOST_BIG_ENDIAN;
	a->out[0] = fn->settings.big_endian_host * HOST_BIG_ENDIAN;
	return MINK_STATUS_OK;
}

enum who {
	NOBODY,
	PF,
	ANY_FUNCTION
};

enum scope {
	OF_CARD,
	OF_PORT, /* the register starts with local_port */
	OF_PORT_OR_0, /* the same, but mlx5_core often leaves the number out */
};

#define REG(name) MINK_REG_##name, MINK_##name##_BYTES
static const struct reg {
	enum mink_register id;
	u16 bytes;
	mink_reg_handler *access;
	enum scope scope;
	enum who reader, writer;
} registers[] = {
	{ REG(PTYS), mink_access_ptys, OF_PORT, ANY_FUNCTION, PF },
	{ REG(PMTU), mink_access_pmtu, OF_PORT, ANY_FUNCTION, ANY_FUNCTION },
	{ REG(PAOS), mink_access_paos, OF_PORT, ANY_FUNCTION, ANY_FUNCTION },
	{ REG(PPLM), mink_access_pplm, OF_PORT, PF, PF },
	{ REG(PPCNT), mink_access_ppcnt, OF_PORT, ANY_FUNCTION, NOBODY },
	{ REG(PCAM), mink_access_pcam, OF_CARD, ANY_FUNCTION, NOBODY },

	{ REG(PFCC), mink_access_pfcc, OF_PORT, ANY_FUNCTION, PF },
	{ REG(QCAM), mink_access_qcam, OF_CARD, PF, NOBODY },
	{ REG(QPTS), mink_access_qpts, OF_PORT, PF, PF },
	{ REG(QPDPM), mink_access_qpdpm, OF_PORT, PF, PF },
	{ REG(QTCT), mink_access_qtct, OF_PORT_OR_0, PF, PF },
	{ REG(QETCR), mink_access_qetcr, OF_PORT_OR_0, PF, PF },

	{ REG(PMLP), mink_access_pmlp, OF_PORT, PF, NOBODY },
	{ MINK_REG_MCIA, MINK_OFFSET(MINK_MCIA_DWORDS) + MINK_MCIA_MAX_DATA, mink_access_mcia,
	  OF_CARD, PF, NOBODY },

	{ REG(MCAM), mink_access_mcam, OF_CARD, PF, NOBODY },
	{ REG(MCQS), mink_access_mcqs, OF_CARD, PF, NOBODY },
	{ REG(MCQI), mink_access_mcqi, OF_CARD, PF, NOBODY },
	{ REG(MQIS), mink_access_mqis, OF_CARD, PF, NOBODY },
	{ REG(MFRL), mink_access_mfrl, OF_CARD, PF, PF },
	{ REG(MNVGC), mink_access_mnvgc, OF_CARD, PF, NOBODY },
	{ REG(MNVQC), mink_access_mnvqc, OF_CARD, PF, NOBODY },
	{ REG(MNVDA), mink_access_mnvda, OF_CARD, PF, PF },
	{ REG(MNVIA), mink_access_mnvia, OF_CARD, PF, PF },

	{ MINK_REG_NODE_DESC, 64, mink_access_node_description, OF_CARD, ANY_FUNCTION,
	  ANY_FUNCTION },
	{ MINK_REG_HOST_ENDIANNESS, 16, mink_access_host_endianness, OF_CARD, ANY_FUNCTION,
	  ANY_FUNCTION },
};

int mink_reg_execute(struct mink_function *fn, const struct mink_reg_access *a)
{
	const struct reg *reg = registers;

	while (reg->id != a->id)
		if (++reg == registers + ARRAY_SIZE(registers))
			return mink_bad_param(a->cmd, MINK_CAUSE_UNKNOWN_REG);

	if (a->in_len < reg->bytes)
		return mink_refuse(a->cmd, MINK_STATUS_BAD_INPUT_LENGTH,
				   MINK_CAUSE_SHORT_REG_INPUT);
	if (a->out_len < reg->bytes)
		return mink_refuse(a->cmd, MINK_STATUS_BAD_OUTPUT_LENGTH,
				   MINK_CAUSE_SHORT_REG_OUTPUT);
	if (a->write && reg->writer == NOBODY)
		return mink_bad_param(a->cmd, MINK_CAUSE_READ_ONLY_REG);
	if ((a->write ? reg->writer : reg->reader) == PF && mink_is_vf(fn))
		return mink_bad_param(a->cmd, MINK_CAUSE_PF_ONLY);
	if (reg->scope != OF_CARD) {
		u8 port = mink_get(a->in, MINK_PMTU_LOCAL_PORT);

		if (port != MINK_PORT && (port || reg->scope == OF_PORT))
			return mink_bad_param(a->cmd, MINK_CAUSE_NO_PORT);
		mink_set(a->out, MINK_PMTU_LOCAL_PORT, MINK_PORT);
	}
	return reg->access(fn, a);
}

int mink_access_reg(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u32 header = MINK_OFFSET(MINK_ACCESS_REG_DATA);
	const struct mink_reg_access a = {
		.cmd = cmd,
		.id = mink_get(cmd->in, MINK_ACCESS_REG_ID),
		.write = mink_get(cmd->in, MINK_IN_OP_MOD) == MINK_ACCESS_REG_OP_WRITE,
		.in = cmd->in + header,
		.out = cmd->out + header,
		.in_len = cmd->in_len - mink_min(cmd->in_len, header),
		.out_len = cmd->out_len - mink_min(cmd->out_len, header),
	};

	return mink_reg_execute(fn, &a);
}
