// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating user contexts. */
#include "core/base/uctx.h"

#include "core/fw/firmware.h"

int mink_create_uctx(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 rights = mink_get(cmd->in, MINK_CREATE_UCTX_IN_RIGHTS);
	struct mink_uctx *uctx = cmd->obj;

	if (rights & ~MINK_UCTX_CAP_RAW_TX)
		return mink_bad_param(cmd, MINK_CAUSE_UCTX_RIGHTS);
	uctx->raw_tx = rights;
	return MINK_STATUS_OK;
}

static const struct mink_saved_field mink_uctx_fields[] = {
	MINK_SAVE_STRUCT(mink_uctx, obj, mink_obj),
	MINK_SAVE_INT(mink_uctx, raw_tx),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_uctx_class = { sizeof(struct mink_uctx), NULL, mink_uctx_fields };
