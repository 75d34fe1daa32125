// SPDX-License-Identifier: GPL-2.0-or-later
/* Bring-up and teardown of the function. */
#include "core/base/limits.h"
#include "core/base/trace.h"
#include "core/fw/firmware.h"
#include "core/wire/port.h"
#include "firmware-iface/hca.h"

#define PSID "MINK_0000000001"

/* Undoes all that the driver has done since INIT_HCA. */
static void tear_down(struct mink_function *fn)
{
	mink_objects_clear(&fn->objects);
	mink_objects_renumber(fn);
	mink_vport_reset(fn->vport, fn->runtime->config.mac);
	mink_port_reset(fn->port);
	memset(fn->fw->node_description, 0, sizeof(fn->fw->node_description));
}

void mink_firmware_reset(struct mink_function *fn)
{
	struct mink_firmware *fw = fn->fw;

	tear_down(fn);
	mink_pages_reset(fn);
	fw->phase = MINK_PHASE_DISABLED;
	fw->issi = 0;
	fw->cmdq.waiting = 0;
	fw->cmdq.stalled = 0;
	fn->settings = (struct mink_settings){ .log_max_qp = MINK_LOG_MAX_QP, .cqe_version = 1 };
}

static void note_leaked_objects(struct mink_function *fn)
{
	if (fn->objects.count)
		mink_guest_error(fn->runtime, "objects left behind", fn->objects.count);
	fn->runtime->stats.leaked_objects += fn->objects.count;
}

static void disable(struct mink_function *fn)
{
	note_leaked_objects(fn);
	if (fn->fw->pages.count)
		mink_guest_error(fn->runtime, "firmware pages left behind", fn->fw->pages.count);
	fn->runtime->stats.leaked_pages += fn->fw->pages.count;
	mink_firmware_reset(fn);
}

/*
 * This starts from a clean state, because the last driver may never have shut down, as after
 * kexec.
 */
int mink_enable_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
	disable(fn);
	fn->fw->phase = MINK_PHASE_ENABLED;
	return MINK_STATUS_OK;
}

int mink_disable_hca(struct mink_function *fn, struct mink_cmd *cmd)
{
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
	note_leaked_objects(fn);
	tear_down(fn);
	fn->fw->phase = MINK_PHASE_ENABLED;
	fn->fw->pages.asked = false;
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
	MINK_NOT_SAVED(mink_firmware, health),
	MINK_SAVE_INT(mink_firmware, phase, .max = MINK_PHASE_RUNNING),
	MINK_SAVE_INT(mink_firmware, issi),
	MINK_SAVE_BYTES(mink_firmware, node_description),
	MINK_SAVE_STRUCT(mink_firmware, pages, mink_pages),
	MINK_SAVE_STRUCT(mink_firmware, cmdq, mink_cmd_queue),
	MINK_POST_LOAD(NULL),
};
