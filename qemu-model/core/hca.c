// SPDX-License-Identifier: GPL-2.0-or-later
/* Bring-up and teardown of the function. */
#include "core/device.h"
#include "firmware-iface/hca.h"

#define PSID "MINK_0000000001"

void mink_firmware_reset(struct mink_dev *dev)
{
	mink_objects_clear(dev);
	mink_pages_reset(dev);
	mink_port_reset(dev);
	dev->fw = (struct mink_firmware){
		.cmdq_addr = dev->fw.cmdq_addr,
		.log_max_qp = MINK_LOG_MAX_QP,
		.cqe_version = 1,
	};
}

void mink_firmware_die(struct mink_dev *dev, u8 syndrome, bool wants_reset)
{
	mink_firmware_reset(dev);
	mink_uar_reset(dev);
	dev->fw.syndrome = syndrome;
	dev->fw.wants_reset = wants_reset;
	dev->fw.died = dev->now;
}

static void note_leaked_objects(struct mink_dev *dev)
{
	if (dev->stats.objects)
		mink_guest_error(dev, "objects left behind", dev->stats.objects);
	dev->stats.leaked_objects += dev->stats.objects;
}

static void disable(struct mink_dev *dev)
{
	note_leaked_objects(dev);
	if (dev->stats.pages)
		mink_guest_error(dev, "firmware pages left behind", dev->stats.pages);
	dev->stats.leaked_pages += dev->stats.pages;
	mink_firmware_reset(dev);
}

/* A driver may follow one that never shut down, as after kexec. */
int mink_enable_hca(struct mink_dev *dev, struct mink_cmd *cmd)
{
	disable(dev);
	dev->fw.phase = MINK_PHASE_ENABLED;
	return MINK_STATUS_OK;
}

int mink_disable_hca(struct mink_dev *dev, struct mink_cmd *cmd)
{
	disable(dev);
	return MINK_STATUS_OK;
}

int mink_init_hca(struct mink_dev *dev, struct mink_cmd *cmd)
{
	if (dev->fw.issi != MINK_ISSI)
		return mink_refuse(cmd, MINK_STATUS_BAD_SYSTEM_STATE, "INIT_HCA before SET_ISSI");
	if (!mink_has_init_pages(dev))
		return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, "INIT_HCA before the init pages");
	dev->fw.phase = MINK_PHASE_RUNNING;
	return MINK_STATUS_OK;
}

int mink_teardown_hca(struct mink_dev *dev, struct mink_cmd *cmd)
{
	note_leaked_objects(dev);
	mink_objects_clear(dev);
	mink_port_reset(dev);
	dev->fw.phase = MINK_PHASE_ENABLED;
	dev->fw.pages.asked = false;
	return MINK_STATUS_OK;
}

int mink_query_issi(struct mink_dev *dev, struct mink_cmd *cmd)
{
	mink_set(cmd->out, MINK_QUERY_ISSI_OUT_CURRENT, dev->fw.issi);
	mink_set(cmd->out, MINK_QUERY_ISSI_OUT_SUPPORTED, BIT(MINK_ISSI));
	return MINK_STATUS_OK;
}

int mink_set_issi(struct mink_dev *dev, struct mink_cmd *cmd)
{
	if (mink_get(cmd->in, MINK_SET_ISSI_IN_CURRENT) != MINK_ISSI)
		return mink_bad_param(cmd, "unsupported ISSI");
	dev->fw.issi = MINK_ISSI;
	return MINK_STATUS_OK;
}

int mink_query_adapter(struct mink_dev *dev, struct mink_cmd *cmd)
{
	u8 *adapter = mink_at(cmd->out, MINK_QUERY_ADAPTER_OUT_ADAPTER);

	mink_set(adapter, MINK_ADAPTER_IEEE_VENDOR_ID, 0x0002c9);
	mink_set(adapter, MINK_ADAPTER_VSD_VENDOR_ID, MINK_PCI_VENDOR);
	memcpy(mink_at(adapter, MINK_ADAPTER_PSID), PSID, sizeof(PSID));
	return MINK_STATUS_OK;
}
