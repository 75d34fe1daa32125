/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The gateway in the PF's configuration space, which mstflint uses to reach the registers. */
#ifndef MINK_CORE_FW_GATEWAY_H
#define MINK_CORE_FW_GATEWAY_H

#include "core/base/function.h"

struct mink_gateway {
	u16 space;
	u32 counter, semaphore;
	u32 address, data;

	/* What lies behind it. */
	u32 icmd_semaphore, reset_semaphore;
	u32 icmd_control;
	u8 mailbox[0x340];
};

extern const struct mink_saved_field mink_gateway_fields[];

u32 mink_gateway_load(struct mink_gateway *gateway, u32 offset);
void mink_gateway_store(struct mink_gateway *gateway, struct mink_function *pf, u32 offset,
			u32 value);

#endif
