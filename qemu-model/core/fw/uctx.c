// SPDX-License-Identifier: GPL-2.0-or-later
/* User contexts, and the objects that only they have a use for. */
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

void mink_uctx_free_uars(struct mink_function *fn, const struct mink_obj *uctx)
{
	struct mink_obj *uar;

	if (!uctx->users)
		return;
	mink_table_for_each(fn->objects.table[MINK_OBJ_UAR], uar) {
		fn->runtime->budget.spent += MINK_COST_LIST_ENTRY;
		if (uar->uid == uctx->id && !uar->users)
			mink_obj_destroy(uar);
	}
}

int mink_check_general_object(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_GENERAL_OBJ_IN_OBJ_TYPE) != MINK_GENERAL_RESERVED_QPN ||
	    mink_get(cmd->in, MINK_GENERAL_OBJ_IN_LOG_OBJ_RANGE))
		return mink_bad_param(cmd, MINK_CAUSE_GENERAL_OBJECT);
	return MINK_STATUS_OK;
}

static const struct mink_saved_field mink_uctx_fields[] = {
	MINK_SAVE_STRUCT(mink_uctx, obj, mink_obj),
	MINK_SAVE_INT(mink_uctx, raw_tx),
	MINK_POST_LOAD(NULL),
};

const struct mink_class mink_uctx_class = { sizeof(struct mink_uctx), NULL, mink_uctx_fields };
