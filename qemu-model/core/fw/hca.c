// SPDX-License-Identifier: GPL-2.0-or-later
/* Bring-up and teardown of a function. */
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/fw/firmware.h"
#include "core/wire/port.h"
#include "firmware-iface/eswitch.h"
#include "firmware-iface/hca.h"

#define PSID "MINK_0000000001"

static void tear_down_card(struct mink_function *pf)
{
	struct mink_function *vf;

	mink_port_reset(pf->port);
	mink_esw_vport_reset(pf->esw);
	mink_for_each_vf(pf->runtime, vf) {
		mink_esw_vport_reset(vf->esw);
		memset(vf->vport->mac, 0, MINK_MAC_LEN);
		memset(vf->mac, 0, MINK_MAC_LEN);
		mink_firmware_restart(vf);
	}
}

/* Undoes all that the driver has done since INIT_HCA. */
static void tear_down(struct mink_function *fn)
{
	mink_objects_clear(&fn->objects);
	mink_objects_renumber(fn);
	mink_vport_reset(fn->vport);
	memset(fn->fw->node_description, 0, sizeof(fn->fw->node_description));
	if (!mink_is_vf(fn))
		tear_down_card(fn);
	else if (fn->fw->phase == MINK_PHASE_RUNNING)
		mink_vport_report_changes(fn, BIT(MINK_VPORT_CHANGES) - 1);
}

void mink_firmware_reset(struct mink_function *fn)
{
	struct mink_firmware *fw = fn->fw;

	tear_down(fn);
	if (!mink_is_vf(fn))
		mink_pages_reset(fn);
	fw->phase = MINK_PHASE_DISABLED;
	fw->issi = 0;
	fw->cmdq.waiting = 0;
	fw->cmdq.stalled = 0;
	fn->settings = (struct mink_settings){ .log_max_qp = MINK_LOG_MAX_QP, .cqe_version = 1 };
}

void mink_firmware_restart(struct mink_function *fn)
{
	mink_cmdq_abort(&fn->fw->cmdq);
	mink_firmware_reset(fn);
	mink_uar_reset(fn);
	mink_pages_balance(fn);
	fn->fw->cmdq.addr = 0;
	fn->interrupts = 0;
}

static void note_leaked_objects(struct mink_function *fn)
{
	if (fn->objects.count)
		mink_guest_error(fn, "objects left behind", fn->objects.count);
	fn->runtime->stats.leaked_objects += fn->objects.count;
}

static void disable(struct mink_function *fn)
{
	struct mink_stats *stats = &fn->runtime->stats;

	note_leaked_objects(fn);
	if (!mink_is_vf(fn) && stats->pages) {
		mink_guest_error(fn, "firmware pages left behind", stats->pages);
		stats->leaked_pages += stats->pages;
	}
	mink_firmware_reset(fn);
}

/* Either way, the VF loses all that it had. Its driver sees that as it sees a reset. */
static int switch_vf(struct mink_function *fn, struct mink_cmd *cmd, bool enabled)
{
	u32 number = mink_get(cmd->in, MINK_ENABLE_HCA_IN_FUNCTION_ID);
	struct mink_function *vf;

	if (mink_is_vf(fn))
		return mink_bad_param(cmd, MINK_CAUSE_PF_ONLY);
	if (number > fn->runtime->config.vfs)
		return mink_bad_param(cmd, MINK_CAUSE_NO_FUNCTION);
	if (fn->fw->phase != MINK_PHASE_RUNNING)
		return mink_refuse(cmd, MINK_STATUS_BAD_SYSTEM_STATE, MINK_CAUSE_WRONG_PHASE);
	vf = fn->runtime->functions[number];
	vf->esw->enabled = enabled;
	vf->fw->pages.refused = false;
	mink_firmware_restart(vf);
	return MINK_STATUS_OK;
}

/*
 * This starts from a clean state, because the last driver may never have shut down, as after
 * kexec.
 */
int mink_enable_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_ENABLE_HCA_IN_FUNCTION_ID))
		return switch_vf(fn, cmd, true);
	disable(fn);
	fn->fw->phase = MINK_PHASE_ENABLED;
	return MINK_STATUS_OK;
}

int mink_disable_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_ENABLE_HCA_IN_FUNCTION_ID))
		return switch_vf(fn, cmd, false);
	if (fn->fw->phase != MINK_PHASE_ENABLED)
		return mink_refuse(cmd, MINK_STATUS_BAD_SYSTEM_STATE, MINK_CAUSE_WRONG_PHASE);
	disable(fn);
	return MINK_STATUS_OK;
}

int mink_init_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (fn->fw->issi != MINK_ISSI)
		return mink_refuse(cmd, MINK_STATUS_BAD_SYSTEM_STATE, MINK_CAUSE_NO_ISSI);
	if (!mink_has_init_pages(fn))
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_NO_INIT_PAGES);
	fn->fw->phase = MINK_PHASE_RUNNING;
	return MINK_STATUS_OK;
}

int mink_teardown_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
	struct mink_function *other;

	note_leaked_objects(fn);
	tear_down(fn);
	fn->fw->phase = MINK_PHASE_ENABLED;
	/* The PF's requests for pages have gone with its EQs. */
	if (!mink_is_vf(fn))
		mink_for_each_function(fn->runtime, other)
			other->fw->pages.asked = false;
	return MINK_STATUS_OK;
}

int mink_query_issi(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_set(cmd->out, MINK_QUERY_ISSI_OUT_CURRENT, fn->fw->issi);
	mink_set(cmd->out, MINK_QUERY_ISSI_OUT_SUPPORTED, BIT(MINK_ISSI));
	return MINK_STATUS_OK;
}

int mink_set_issi(struct mink_function *fn, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_SET_ISSI_IN_CURRENT) != MINK_ISSI)
		return mink_bad_param(cmd, MINK_CAUSE_BAD_ISSI);
	fn->fw->issi = MINK_ISSI;
	return MINK_STATUS_OK;
}

int mink_query_adapter(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *adapter = mink_at(cmd->out, MINK_QUERY_ADAPTER_OUT_ADAPTER);

	mink_set(adapter, MINK_ADAPTER_IEEE_VENDOR_ID, 0x0002c9);
	mink_set(adapter, MINK_ADAPTER_VSD_VENDOR_ID, MINK_PCI_VENDOR);
	memcpy(mink_at(adapter, MINK_ADAPTER_PSID), PSID, sizeof(PSID));
	return MINK_STATUS_OK;
}

const struct mink_saved_field mink_health_fields[] = {
	MINK_SAVE_INT(mink_health, syndrome),
	MINK_SAVE_INT(mink_health, wants_reset),
	MINK_SAVE_INT(mink_health, died),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_firmware_fields[] = {
	MINK_NOT_SAVED(mink_firmware, health, board),
	MINK_SAVE_INT(mink_firmware, phase, .max = MINK_PHASE_RUNNING),
	MINK_SAVE_INT(mink_firmware, issi),
	MINK_SAVE_BYTES(mink_firmware, node_description),
	MINK_SAVE_STRUCT(mink_firmware, pages, mink_pages),
	MINK_SAVE_STRUCT(mink_firmware, cmdq, mink_cmd_queue),
	MINK_POST_LOAD(NULL),
};
