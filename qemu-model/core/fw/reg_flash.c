// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers for what a card keeps in its flash: the firmware image, and stored settings. */
#include "core/fw/registers.h"
#include "firmware-iface/management.h"

int mink_access_mcam(struct mink_function *fn, const struct mink_reg_access *a)
{
	bool first_group = !mink_get(a->in, MINK_MCAM_ACCESS_REG_GROUP);

	mink_copy_field(a->out, a->in, MINK_MCAM_ACCESS_REG_GROUP);
	mink_set(mink_at(a->out, MINK_MCAM_REGISTERS), MINK_MCAM_REGS_MCQS, first_group);
	mink_set(mink_at(a->out, MINK_MCAM_REGISTERS), MINK_MCAM_REGS_MCQI, first_group);
	return MINK_STATUS_OK;
}

int mink_access_mcqs(struct mink_function *fn, const struct mink_reg_access *a)
{
	if (mink_get(a->in, MINK_MCQS_COMPONENT_INDEX))
		return mink_bad_param(a->cmd, MINK_CAUSE_FLASH_ITEM);
	mink_set(a->out, MINK_MCQS_LAST_INDEX_FLAG, 1);
	mink_set(a->out, MINK_MCQS_IDENTIFIER, MINK_COMPONENT_BOOT_IMAGE);
	mink_set(a->out, MINK_MCQS_COMPONENT_STATUS, MINK_COMPONENT_IN_USE);
	return MINK_STATUS_OK;
}

int mink_access_mcqi(struct mink_function *fn, const struct mink_reg_access *a)
{
	u32 offset = mink_get(a->in, MINK_MCQI_OFFSET), len = mink_get(a->in, MINK_MCQI_DATA_SIZE);
	u8 version[MINK_MCQI_VERSION_BYTES] = {};

	if (mink_get(a->in, MINK_MCQI_COMPONENT_INDEX) ||
	    mink_get(a->in, MINK_MCQI_READ_PENDING_COMPONENT) ||
	    mink_get(a->in, MINK_MCQI_INFO_TYPE) != MINK_COMPONENT_INFO_VERSION ||
	    offset > sizeof(version))
		return mink_bad_param(a->cmd, MINK_CAUSE_FLASH_ITEM);
	len = mink_min(mink_min(len, sizeof(version) - offset), a->out_len - MINK_MCQI_BYTES);
	mink_set(version, MINK_MCQI_VERSION_VERSION,
		 MINK_FW_MAJOR << 24 | MINK_FW_MINOR << 16 | MINK_FW_SUBMINOR);
	memcpy(a->out, a->in, MINK_MCQI_BYTES);
	mink_set(a->out, MINK_MCQI_INFO_SIZE, sizeof(version));
	mink_set(a->out, MINK_MCQI_DATA_SIZE, len);
	memcpy(mink_at(a->out, MINK_MCQI_DATA), version + offset, len);
	return MINK_STATUS_OK;
}

int mink_access_mqis(struct mink_function *fn, const struct mink_reg_access *a)
{
	static const char *const texts[] = { NULL, "mink", "RoCE NIC with one port" };
	u32 type = mink_get(a->in, MINK_MQIS_INFO_TYPE);
	u32 offset = mink_get(a->in, MINK_MQIS_READ_OFFSET), len;

	if (!type || type >= ARRAY_SIZE(texts) || offset > strlen(texts[type]))
		return mink_bad_param(a->cmd, MINK_CAUSE_FLASH_ITEM);
	len = mink_min(mink_get(a->in, MINK_MQIS_READ_LENGTH),
		       mink_min(strlen(texts[type] + offset),
				a->out_len - MINK_OFFSET(MINK_MQIS_TEXT)));
	memcpy(a->out, a->in, MINK_OFFSET(MINK_MQIS_TEXT));
	mink_set(a->out, MINK_MQIS_INFO_LENGTH, strlen(texts[type]));
	mink_set(a->out, MINK_MQIS_READ_LENGTH, len);
	memcpy(mink_at(a->out, MINK_MQIS_TEXT), texts[type] + offset, len);
	return MINK_STATUS_OK;
}

/* Every reboot loads the stored settings, so asking for that leaves nothing to do. */
int mink_access_mfrl(struct mink_function *fn, const struct mink_reg_access *a)
{
	if (a->write && mink_get(a->in, MINK_MFRL_RESET_LEVEL) != MINK_RESET_LEVEL_REBOOT)
		return mink_bad_param(a->cmd, MINK_CAUSE_RESET_LEVEL);
	mink_set(a->out, MINK_MFRL_RESET_LEVEL, MINK_RESET_LEVEL_REBOOT);
	return MINK_STATUS_OK;
}

int mink_access_mnvgc(struct mink_function *fn, const struct mink_reg_access *a)
{
	mink_set(a->out, MINK_MNVGC_READS_CURRENT, 1);
	mink_set(a->out, MINK_MNVGC_READS_DEFAULT, 1);
	return MINK_STATUS_OK;
}

/* mstconfig asks for type 0 to see whether the register exists. */
int mink_access_mnvqc(struct mink_function *fn, const struct mink_reg_access *a)
{
	u32 type = mink_get(a->in, MINK_MNVQC_TYPE);

	if (type && type != MINK_NV_TYPE_PCI_CONF && type != MINK_NV_TYPE_PCI_CAP)
		return mink_bad_param(a->cmd, MINK_CAUSE_FLASH_ITEM);
	mink_set(a->out, MINK_MNVQC_TYPE, type);
	mink_set(a->out, MINK_MNVQC_READABLE, !!type);
	mink_set(a->out, MINK_MNVQC_WRITABLE, type == MINK_NV_TYPE_PCI_CONF);
	return MINK_STATUS_OK;
}

struct mink_nv_config mink_nv_defaults(const struct mink_config *config)
{
	return (struct mink_nv_config){ .sriov = config->vfs, .vfs = config->vfs };
}

static void put_pci_conf(u8 *item, struct mink_nv_config config)
{
	mink_set(item, MINK_NV_PCI_CONF_SRIOV_VALID, 1);
	mink_set(item, MINK_NV_PCI_CONF_SRIOV_EN, config.sriov);
	mink_set(item, MINK_NV_PCI_CONF_TOTAL_VFS, config.vfs);
	mink_set(item, MINK_NV_PCI_CONF_NUM_PFS_VALID, 1);
	mink_set(item, MINK_NV_PCI_CONF_NUM_PFS, 1);
}

static void put_pci_cap(u8 *item, u32 vfs)
{
	mink_set(item, MINK_NV_PCI_CAP_SRIOV, !!vfs);
	mink_set(item, MINK_NV_PCI_CAP_MAX_VFS_VALID, 1);
	mink_set(item, MINK_NV_PCI_CAP_MAX_VFS, vfs);
	mink_set(item, MINK_NV_PCI_CAP_MAX_NUM_PFS, 1);
}

static int store_pci_conf(struct mink_function *fn, const struct mink_reg_access *a)
{
	const u8 *item = mink_at(a->in, MINK_MNVDA_DATA);
	u8 allowed[MINK_NV_PCI_CONF_BYTES] = {};
	struct mink_nv_config config;

	if (mink_get(a->in, MINK_MNVDA_LENGTH) != sizeof(allowed) ||
	    a->in_len < MINK_MNVDA_BYTES + sizeof(allowed))
		return mink_bad_param(a->cmd, MINK_CAUSE_NV_SETTING);
	config = (struct mink_nv_config){ mink_get(item, MINK_NV_PCI_CONF_SRIOV_EN),
					  mink_get(item, MINK_NV_PCI_CONF_TOTAL_VFS) };
	put_pci_conf(allowed, config);
	if (config.vfs > fn->runtime->config.vfs || memcmp(item, allowed, sizeof(allowed)))
		return mink_bad_param(a->cmd, MINK_CAUSE_NV_SETTING);
	fn->fw->board->next = config;
	return MINK_STATUS_OK;
}

int mink_access_mnvda(struct mink_function *fn, const struct mink_reg_access *a)
{
	u32 type = mink_get(a->in, MINK_MNVDA_TYPE), len = mink_get(a->in, MINK_MNVDA_LENGTH);
	const struct mink_board *board = fn->fw->board;
	u8 item[MINK_NV_PCI_CAP_BYTES] = {};

	memcpy(a->out, a->in, MINK_MNVDA_BYTES);
	if (type == MINK_NV_TYPE_PCI_CAP && !a->write)
		put_pci_cap(item, fn->runtime->config.vfs);
	else if (type != MINK_NV_TYPE_PCI_CONF)
		return mink_bad_param(a->cmd, MINK_CAUSE_FLASH_ITEM);
	else if (a->write)
		return store_pci_conf(fn, a);
	else if (mink_get(a->in, MINK_MNVDA_DEFAULT))
		put_pci_conf(item, mink_nv_defaults(&fn->runtime->config));
	else
		put_pci_conf(item,
			     mink_get(a->in, MINK_MNVDA_CURRENT) ? board->current : board->next);
	memcpy(mink_at(a->out, MINK_MNVDA_DATA), item,
	       mink_min(mink_min(len, sizeof(item)), a->out_len - MINK_MNVDA_BYTES));
	return MINK_STATUS_OK;
}

int mink_access_mnvia(struct mink_function *fn, const struct mink_reg_access *a)
{
	if (a->write)
		fn->fw->board->next = mink_nv_defaults(&fn->runtime->config);
	return MINK_STATUS_OK;
}

static void mink_nv_config_post_load(struct mink_stream *s, void *structure)
{
	const struct mink_nv_config *config = structure;

	mink_stream_check(s, config->vfs <= s->fn->runtime->config.vfs, "has too many VFs");
}

static const struct mink_saved_field mink_nv_config_fields[] = {
	MINK_SAVE_INT(mink_nv_config, sriov),
	MINK_SAVE_INT(mink_nv_config, vfs),
	MINK_POST_LOAD(mink_nv_config_post_load),
};

const struct mink_saved_field mink_board_fields[] = {
	MINK_SAVE_STRUCT(mink_board, current, mink_nv_config),
	MINK_SAVE_STRUCT(mink_board, next, mink_nv_config),
	MINK_POST_LOAD(NULL),
};
