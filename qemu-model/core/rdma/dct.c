// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands for DC targets. */
#include "core/base/uctx.h"
#include "core/queue/eq.h"
#include "core/rdma/qp.h"
#include "core/wire/vport.h"
#include "firmware-iface/bar.h"

static bool has_sound_mtu(const struct mink_dct *dct)
{
	u8 mtu = mink_get(dct->ctx, MINK_DCTC_MTU);

	return mtu && mtu <= MINK_MAX_PATH_MTU;
}

static enum mink_cause check(struct mink_function *fn, const struct mink_dct *dct)
{
	u8 counters = mink_get(dct->ctx, MINK_DCTC_COUNTER_SET_ID);

	if (mink_get(dct->ctx, MINK_DCTC_RLKY) && mink_caller_is_user(fn))
		return MINK_CAUSE_PRIVILEGE;
	if (mink_get(dct->ctx, MINK_DCTC_PORT) != MINK_PORT)
		return MINK_CAUSE_NO_PORT;
	if (mink_get(dct->ctx, MINK_DCTC_PKEY_INDEX) >= MINK_PKEYS)
		return MINK_CAUSE_NO_PKEY;
	if (counters && !mink_lookup(fn, MINK_OBJ_Q_COUNTER, counters))
		return MINK_CAUSE_NO_COUNTER_SET;
	if (!fn->vport->gids[mink_get(dct->ctx, MINK_DCTC_MY_ADDR_INDEX)].valid)
		return MINK_CAUSE_NO_SGID;
	return has_sound_mtu(dct) ? MINK_CAUSE_NONE : MINK_CAUSE_PATH_MTU;
}

int mink_create_dct(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_dct *dct = cmd->obj;
	enum mink_cause cause;

	memcpy(dct->ctx, mink_at(cmd->in, MINK_DCT_CMD_CONTEXT), sizeof(dct->ctx));
	mink_set(dct->ctx, MINK_DCTC_STATE, MINK_DCT_STATE_ACTIVE);
	mink_set(dct->ctx, MINK_DCTC_KEY_VIOLATIONS, 0);
	dct->pd = mink_hold(fn, MINK_OBJ_PD, mink_get(dct->ctx, MINK_DCTC_PD));
	dct->srq = mink_hold(fn, MINK_OBJ_RMP, mink_get(dct->ctx, MINK_DCTC_SRQN));
	dct->cq = mink_hold(fn, MINK_OBJ_CQ, mink_get(dct->ctx, MINK_DCTC_CQN));
	if (!dct->pd || !dct->srq || !dct->cq)
		return mink_bad_resource(cmd, MINK_CAUSE_DCT_OBJECTS);
	cause = check(fn, dct);
	return cause ? mink_bad_param(cmd, cause) : MINK_STATUS_OK;
}

int mink_query_dct(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_dct *dct = cmd->obj;

	memcpy(mink_at(cmd->out, MINK_DCT_CMD_CONTEXT), dct->ctx, sizeof(dct->ctx));
	return MINK_STATUS_OK;
}

int mink_arm_dct(struct mink_function *fn, struct mink_cmd *cmd)
{
	((struct mink_dct *)cmd->obj)->armed = true;
	return MINK_STATUS_OK;
}

bool mink_dct_admits(struct mink_function *fn, struct mink_dct *dct, u64 key)
{
	if (key == mink_get(dct->ctx, MINK_DCTC_ACCESS_KEY))
		return true;
	mink_set(dct->ctx, MINK_DCTC_KEY_VIOLATIONS,
		 mink_get(dct->ctx, MINK_DCTC_KEY_VIOLATIONS) + 1);
	if (dct->armed)
		mink_queue_event(fn, MINK_EVENT_DCT_KEY_VIOLATION, &dct->obj);
	dct->armed = false;
	return false;
}

int mink_destroy_dct(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_dct *dct = cmd->obj;

	mink_set(dct->ctx, MINK_DCTC_STATE, MINK_DCT_STATE_DRAINED);
	while (dct->responders) {
		struct mink_qp *dcr = *(struct mink_qp **)dct->responders;

		mink_late_stop_qp(dcr);
		mink_response_stop(fn, dcr);
		mink_dcr_close(fn, dcr);
	}
	return MINK_STATUS_OK;
}

int mink_drain_dct(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_destroy_dct(fn, cmd);
	mink_queue_event(fn, MINK_EVENT_DCT_DRAINED, cmd->obj);
	return MINK_STATUS_OK;
}

static void mink_release_dct(struct mink_function *fn, void *obj)
{
	struct mink_dct *dct = obj;

	mink_put(dct->pd);
	mink_put(dct->srq);
	mink_put(dct->cq);
}

static void mink_dct_post_load(struct mink_stream *s, void *obj)
{
	mink_stream_check(s, has_sound_mtu(obj), "has a DCT with a bad MTU");
}

/* DCRs enter themselves in their DCT's tree as they are loaded. */
static const struct mink_saved_field mink_dct_fields[] = {
	MINK_SAVE_STRUCT(mink_dct, obj, mink_obj), MINK_SAVE_BYTES(mink_dct, ctx),
	MINK_SAVE_REF(mink_dct, pd, PD),	   MINK_SAVE_REF(mink_dct, srq, RMP),
	MINK_SAVE_REF(mink_dct, cq, CQ),	   MINK_SAVE_INT(mink_dct, armed),
	MINK_NOT_SAVED(mink_dct, responders),	   MINK_POST_LOAD(mink_dct_post_load),
};

const struct mink_class mink_dct_class = { sizeof(struct mink_dct), mink_release_dct,
					   mink_dct_fields };
