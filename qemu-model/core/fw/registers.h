/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Registers, which the command ACCESS_REG and the gateway read and write. */
#ifndef MINK_CORE_FW_REGISTERS_H
#define MINK_CORE_FW_REGISTERS_H

#include "core/fw/firmware.h"

/* A write changes the register, and both a read and a write return it. */
struct mink_reg_access {
	struct mink_cmd *cmd; /* takes the cause of a refusal */
	u16 id;
	bool write;
	const u8 *in;
	u8 *out; /* all zero at first */
	u32 in_len, out_len;
};

/* Returns a firmware status. `in` and `out` are as long as the row in registers.c demands. */
typedef int mink_reg_handler(struct mink_function *fn, const struct mink_reg_access *a);

/* registers.c */
mink_reg_handler mink_reg_execute;

/* reg_port.c */
mink_reg_handler mink_access_ptys, mink_access_pmtu, mink_access_paos, mink_access_pplm;
mink_reg_handler mink_access_pcam;

/* counters.c */
mink_reg_handler mink_access_ppcnt;

/* reg_qos.c */
mink_reg_handler mink_access_pfcc, mink_access_qcam, mink_access_qpts, mink_access_qpdpm;
mink_reg_handler mink_access_qtct, mink_access_qetcr;

/* reg_cable.c */
#define MINK_MCIA_MAX_DATA 48
mink_reg_handler mink_access_pmlp, mink_access_mcia;

/* reg_flash.c */
mink_reg_handler mink_access_mcam, mink_access_mcqs, mink_access_mcqi, mink_access_mqis;
mink_reg_handler mink_access_mfrl, mink_access_mnvgc, mink_access_mnvqc, mink_access_mnvda;
mink_reg_handler mink_access_mnvia;

#endif
