// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands for the addresses and modes of a function's vport. */
#include "core/base/limits.h"
#include "core/fw/firmware.h"
#include "core/wire/port.h"
#include "core/wire/roce.h"
#include "firmware-iface/port.h"

#define WHOLE_TABLE 0xffff

static u64 mac_number(const u8 *mac)
{
	return (u64)mink_load16(mac) << 32 | mink_load32(mac + 2);
}

/* As on a card, the GUID is the factory MAC with two bytes put in its middle. */
static u64 guid(const struct mink_function *fn)
{
	u64 mac = mac_number(fn->runtime->config.mac);

	return mac >> 24 << 40 | 0x0300ULL << 24 | (mac & 0xffffff);
}

int mink_query_vport_state(struct mink_function *fn, struct mink_cmd *cmd)
{
	mink_set(cmd->out, MINK_VPORT_STATE_OUT_ADMIN_STATE, fn->port->admin_up);
	mink_set(cmd->out, MINK_VPORT_STATE_OUT_STATE, mink_port_is_up(fn->port));
	return MINK_STATUS_OK;
}

int mink_query_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *ctx = mink_at(cmd->out, MINK_QUERY_VPORT_OUT_CONTEXT);
	const struct mink_vport *vport = fn->vport;

	if (mink_get(cmd->in, MINK_QUERY_VPORT_IN_OTHER_VPORT))
		return mink_bad_param(cmd, MINK_CAUSE_OTHER_VPORT);
	mink_set(ctx, MINK_VPORT_ROCE_EN, vport->roce_enabled);
	mink_set(ctx, MINK_VPORT_MTU, vport->mtu);
	mink_set(ctx, MINK_VPORT_SYSTEM_IMAGE_GUID, guid(fn));
	mink_set(ctx, MINK_VPORT_NODE_GUID, guid(fn));
	mink_set(ctx, MINK_VPORT_PORT_GUID, guid(fn));
	mink_set(ctx, MINK_VPORT_QKEY_VIOLATION_COUNTER, vport->qkey_violations);
	mink_set(ctx, MINK_VPORT_PROMISC_UC, vport->promisc_uc);
	mink_set(ctx, MINK_VPORT_PROMISC_MC, vport->promisc_mc);
	mink_set(ctx, MINK_VPORT_PROMISC_ALL, vport->promisc_all);
	mink_set(ctx, MINK_VPORT_MAC, mac_number(vport->mac));
	return MINK_STATUS_OK;
}

/* Returns what is wrong with a change, if anything is. */
static enum mink_cause check_change(const struct mink_cmd *cmd, const u8 *select, const u8 *ctx)
{
	u32 entries = mink_get(ctx, MINK_VPORT_LIST_SIZE);
	u8 rest[4];

	memcpy(rest, select, sizeof(rest));
	mink_set(rest, MINK_VPORT_SELECT_ROCE_EN, 0);
	mink_set(rest, MINK_VPORT_SELECT_MTU, 0);
	mink_set(rest, MINK_VPORT_SELECT_PROMISC, 0);
	mink_set(rest, MINK_VPORT_SELECT_ADDRESSES_LIST, 0);
	if (!mink_is_zero(rest, sizeof(rest)))
		return MINK_CAUSE_VPORT_FIELD;
	if (mink_get(select, MINK_VPORT_SELECT_MTU) &&
	    mink_get(ctx, MINK_VPORT_MTU) > MINK_MAX_PORT_MTU)
		return MINK_CAUSE_VPORT_MTU;
	if (mink_get(select, MINK_VPORT_SELECT_ADDRESSES_LIST) &&
	    (entries > BIT(MINK_LOG_MAX_ADDRESS_LIST) ||
	     MINK_MODIFY_VPORT_IN_BYTES + entries * 8 > cmd->in_len))
		return MINK_CAUSE_ADDRESS_LIST;
	return MINK_CAUSE_NONE;
}

/*
 * Address lists and promiscuous modes tell a card's e-switch which function gets a frame. The
 * model has one function, which gets every frame, so only its flow tables filter.
 */
int mink_modify_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *select = mink_at(cmd->in, MINK_MODIFY_VPORT_IN_SELECT);
	const u8 *ctx = mink_at(cmd->in, MINK_MODIFY_VPORT_IN_CONTEXT);
	enum mink_cause cause = check_change(cmd, select, ctx);
	struct mink_vport *vport = fn->vport;

	if (cause)
		return mink_bad_param(cmd, cause);
	if (mink_get(select, MINK_VPORT_SELECT_ROCE_EN))
		vport->roce_enabled = mink_get(ctx, MINK_VPORT_ROCE_EN);
	if (mink_get(select, MINK_VPORT_SELECT_MTU))
		vport->mtu = mink_get(ctx, MINK_VPORT_MTU);
	if (mink_get(select, MINK_VPORT_SELECT_PROMISC)) {
		vport->promisc_uc = mink_get(ctx, MINK_VPORT_PROMISC_UC);
		vport->promisc_mc = mink_get(ctx, MINK_VPORT_PROMISC_MC);
		vport->promisc_all = mink_get(ctx, MINK_VPORT_PROMISC_ALL);
	}
	return MINK_STATUS_OK;
}

int mink_set_roce_address(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *address = mink_at(cmd->in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);
	u32 index = mink_get(cmd->in, MINK_SET_ROCE_ADDRESS_IN_INDEX);
	u32 version = mink_get(address, MINK_ROCE_ADDR_VERSION);
	struct mink_vport *vport = fn->vport;
	struct mink_gid gid = {
		.vlan = mink_get(address, MINK_ROCE_ADDR_VLAN_ID),
		.tagged = mink_get(address, MINK_ROCE_ADDR_VLAN_VALID),
		.ipv4 = mink_get(address, MINK_ROCE_ADDR_L3_TYPE) == MINK_ROCE_L3_TYPE_IPV4,
		.v1 = version == MINK_ROCE_VERSION_1,
	};

	if (index >= MINK_GIDS)
		return mink_refuse(cmd, MINK_STATUS_BAD_INDEX, MINK_CAUSE_GID_INDEX);
	memcpy(gid.ip, mink_at(address, MINK_ROCE_ADDR_GID), sizeof(gid.ip));
	mink_store16(gid.mac, mink_get(address, MINK_ROCE_ADDR_MAC_HIGH));
	mink_store32(gid.mac + 2, mink_get(address, MINK_ROCE_ADDR_MAC_LOW));

	/* An entry of a version that the device does not offer is accepted, as not valid. */
	gid.valid = !mink_is_zero(gid.ip, sizeof(gid.ip)) &&
		    (gid.v1 ? fn->runtime->config.roce_v1 : version == MINK_ROCE_VERSION_2);
	vport->gids[index] = gid;
	vport->gids_end = MINK_GIDS;
	while (vport->gids_end && !vport->gids[vport->gids_end - 1].valid)
		vport->gids_end--;
	return MINK_STATUS_OK;
}

int mink_query_roce_address(struct mink_function *fn, struct mink_cmd *cmd)
{
	u8 *address = mink_at(cmd->out, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);
	u32 index = mink_get(cmd->in, MINK_SET_ROCE_ADDRESS_IN_INDEX);
	const struct mink_gid *gid;

	if (index >= MINK_GIDS)
		return mink_refuse(cmd, MINK_STATUS_BAD_INDEX, MINK_CAUSE_GID_INDEX);
	gid = &fn->vport->gids[index];
	memcpy(mink_at(address, MINK_ROCE_ADDR_GID), gid->ip, sizeof(gid->ip));
	mink_set(address, MINK_ROCE_ADDR_MAC_HIGH, mink_load16(gid->mac));
	mink_set(address, MINK_ROCE_ADDR_MAC_LOW, mink_load32(gid->mac + 2));
	mink_set(address, MINK_ROCE_ADDR_VLAN_VALID, gid->tagged);
	mink_set(address, MINK_ROCE_ADDR_VLAN_ID, gid->vlan);
	mink_set(address, MINK_ROCE_ADDR_L3_TYPE,
		 gid->ipv4 ? MINK_ROCE_L3_TYPE_IPV4 : MINK_ROCE_L3_TYPE_IPV6);
	mink_set(address, MINK_ROCE_ADDR_VERSION,
		 gid->v1 ? MINK_ROCE_VERSION_1 : MINK_ROCE_VERSION_2);
	return MINK_STATUS_OK;
}

/* A context of zeros says that the port is in no bond, or that the e-switch has no VFs. */
int mink_query_absence(struct mink_function *fn, struct mink_cmd *cmd)
{
	return MINK_STATUS_OK;
}

int mink_query_pkey(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 index = mink_get(cmd->in, MINK_QUERY_PKEY_IN_INDEX);

	if (index >= MINK_PKEYS && index != WHOLE_TABLE)
		return mink_refuse(cmd, MINK_STATUS_BAD_INDEX, MINK_CAUSE_PKEY_INDEX);
	if (!index || index == WHOLE_TABLE)
		mink_store32(mink_at(cmd->out, MINK_QUERY_PKEY_OUT_TABLE), MINK_DEFAULT_PKEY);
	return MINK_STATUS_OK;
}
