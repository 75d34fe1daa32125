// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands for the addresses and modes of a vport, and the events that tell of changes. */
#include "core/base/limits.h"
#include "core/fw/firmware.h"
#include "core/queue/eq.h"
#include "core/wire/port.h"
#include "core/wire/roce.h"
#include "firmware-iface/port.h"

#define WHOLE_TABLE 0xffff
#define LIST_ENTRY_BYTES 8
#define MAC_MASK 0xffffffffffffULL

void mink_vport_report_link(struct mink_function *fn)
{
	bool up = mink_vport_is_up(fn);
	struct mink_eqe eqe = {
		.type = MINK_EVENT_PORT_CHANGE,
		.sub_type = up ? MINK_PORT_CHANGE_ACTIVE : MINK_PORT_CHANGE_DOWN,
		.port.number = MINK_PORT << 4,
	};

	if (mink_is_vf(fn) && up == fn->vport->reported_up)
		return;
	fn->vport->reported_up = up;
	mink_event(fn, &eqe);
}

/* There is one event each time that the PF asks, so a VF cannot flood it. */
void mink_vport_report_changes(struct mink_function *fn, u8 changes)
{
	struct mink_eqe eqe = {
		.type = MINK_EVENT_NIC_VPORT_CHANGE,
		.vport.number = __cpu_to_be16(fn->number),
	};
	struct mink_esw_vport *esw = fn->esw;

	esw->changed |= changes;
	if (!(esw->changed & esw->armed))
		return;
	esw->armed = esw->changed = 0;
	mink_event(mink_pf(fn->runtime), &eqe);
}

/* As on a card, the PF's GUID is the factory MAC with two bytes put in its middle. */
static u64 factory_guid(const struct mink_function *fn, u8 number)
{
	u64 mac = mink_mac_number(fn->runtime->config.mac);

	return mac >> 24 << 40 | (0x0300ULL + number) << 24 | (mac & 0xffffff);
}

/* A card's VF has none until the PF gives it one. Only strict mode is that unkind. */
static u64 node_guid(const struct mink_function *fn)
{
	if (fn->esw->node_guid || (mink_is_vf(fn) && fn->runtime->strict.on))
		return fn->esw->node_guid;
	return factory_guid(fn, fn->number);
}

/* librdmacm does not say why it fails on such a device. One note stands for all VFs. */
static void note_missing_guid(struct mink_function *fn)
{
	if (!fn->vport->roce_enabled || node_guid(fn))
		return;
	mink_because(fn->runtime, "VF without a GUID",
		     "rdma_cm fails on it until the PF sets its MAC address and it is bound again");
	mink_report(mink_pf(fn->runtime), MINK_REPORT_NOTE,
		    "a VF's RDMA device started with the GUID 0");
}

int mink_query_vport_state(struct mink_function *fn, struct mink_cmd *cmd)
{
	const struct mink_function *target = cmd->target;

	mink_set(cmd->out, MINK_VPORT_STATE_OUT_ADMIN_STATE,
		 mink_is_vf(target) ? target->esw->state : fn->port->admin_up);
	mink_set(cmd->out, MINK_VPORT_STATE_OUT_STATE, mink_vport_is_up(target));
	return MINK_STATUS_OK;
}

/* The output has as much of the list as it has room for. */
int mink_query_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	u32 room = (cmd->out_len - MINK_QUERY_VPORT_OUT_BYTES) / LIST_ENTRY_BYTES, count;
	u32 type = mink_get(cmd->in, MINK_QUERY_VPORT_IN_LIST_TYPE);
	u8 *ctx = mink_at(cmd->out, MINK_QUERY_VPORT_OUT_CONTEXT);
	const struct mink_vport *vport = cmd->target->vport;

	if (type >= ARRAY_SIZE(vport->lists))
		return mink_bad_param(cmd, MINK_CAUSE_ADDRESS_LIST);
	mink_set(ctx, MINK_VPORT_ROCE_EN, vport->roce_enabled);
	mink_set(ctx, MINK_VPORT_MTU, vport->mtu);
	mink_set(ctx, MINK_VPORT_SYSTEM_IMAGE_GUID, factory_guid(fn, MINK_PF));
	mink_set(ctx, MINK_VPORT_NODE_GUID, node_guid(cmd->target));
	mink_set(ctx, MINK_VPORT_PORT_GUID, node_guid(cmd->target));
	mink_set(ctx, MINK_VPORT_QKEY_VIOLATION_COUNTER, vport->qkey_violations);
	mink_set(ctx, MINK_VPORT_PROMISC_UC, vport->promisc_uc);
	mink_set(ctx, MINK_VPORT_PROMISC_MC, vport->promisc_mc);
	mink_set(ctx, MINK_VPORT_PROMISC_ALL, vport->promisc_all);
	mink_set(ctx, MINK_VPORT_MAC, mink_mac_number(vport->mac));

	count = mink_min(room, vport->lists[type].count);
	mink_set(ctx, MINK_VPORT_LIST_TYPE, type);
	mink_set(ctx, MINK_VPORT_LIST_SIZE, count);
	for (u32 i = 0; i < count; i++)
		mink_store64(mink_at(ctx, MINK_VPORT_LIST) + i * LIST_ENTRY_BYTES,
			     vport->lists[type].entries[i]);
	return MINK_STATUS_OK;
}

static bool list_fits(const struct mink_cmd *cmd, const u8 *ctx)
{
	static const u8 log_vf_max[] = {
		[MINK_LIST_TYPE_UC] = MINK_LOG_MAX_VF_UC_LIST,
		[MINK_LIST_TYPE_MC] = MINK_LOG_MAX_VF_MC_LIST,
		[MINK_LIST_TYPE_VLAN] = MINK_LOG_MAX_ADDRESS_LIST,
	};
	u32 type = mink_get(ctx, MINK_VPORT_LIST_TYPE), count = mink_get(ctx, MINK_VPORT_LIST_SIZE);

	return type < ARRAY_SIZE(log_vf_max) &&
	       count <= BIT(mink_is_vf(cmd->target) ? log_vf_max[type] :
						      MINK_LOG_MAX_ADDRESS_LIST) &&
	       MINK_MODIFY_VPORT_IN_BYTES + count * LIST_ENTRY_BYTES <= cmd->in_len;
}

/* Returns what is wrong with a change, if anything is. */
static enum mink_cause check_change(const struct mink_function *fn, const struct mink_cmd *cmd,
				    const u8 *select, const u8 *ctx)
{
	bool identity = mink_get(select, MINK_VPORT_SELECT_PERMANENT_ADDRESS) ||
			mink_get(select, MINK_VPORT_SELECT_NODE_GUID);
	u8 rest[4];

	if (mink_is_vf(fn) && (identity || mink_get(select, MINK_VPORT_SELECT_CHANGE_EVENT)))
		return MINK_CAUSE_PF_ONLY;
	memcpy(rest, select, sizeof(rest));
	mink_set(rest, MINK_VPORT_SELECT_ROCE_EN, 0);
	mink_set(rest, MINK_VPORT_SELECT_MTU, 0);
	mink_set(rest, MINK_VPORT_SELECT_PROMISC, 0);
	mink_set(rest, MINK_VPORT_SELECT_ADDRESSES_LIST, 0);
	mink_set(rest, MINK_VPORT_SELECT_CHANGE_EVENT, 0);
	if (mink_is_vf(cmd->target)) {
		mink_set(rest, MINK_VPORT_SELECT_PERMANENT_ADDRESS, 0);
		mink_set(rest, MINK_VPORT_SELECT_NODE_GUID, 0);
	}
	if (!mink_is_zero(rest, sizeof(rest)))
		return MINK_CAUSE_VPORT_FIELD;
	if (mink_get(select, MINK_VPORT_SELECT_MTU) &&
	    mink_get(ctx, MINK_VPORT_MTU) > MINK_MAX_PORT_MTU)
		return MINK_CAUSE_VPORT_MTU;
	if (mink_get(select, MINK_VPORT_SELECT_ADDRESSES_LIST) && !list_fits(cmd, ctx))
		return MINK_CAUSE_ADDRESS_LIST;
	return MINK_CAUSE_NONE;
}

static bool set_list(struct mink_address_list *list, const u8 *ctx)
{
	const u8 *entries = mink_at(ctx, MINK_VPORT_LIST);

	if (!mink_address_list_resize(list, mink_get(ctx, MINK_VPORT_LIST_SIZE)))
		return false;
	for (u32 i = 0; i < list->count; i++)
		list->entries[i] = mink_load64(entries + i * LIST_ENTRY_BYTES) & MAC_MASK;
	return true;
}

static u8 wanted_changes(const u8 *ctx)
{
	if (!mink_get(ctx, MINK_VPORT_ARM_CHANGE_EVENT))
		return 0;
	return mink_get(ctx, MINK_VPORT_EVENT_ON_UC_ADDRESS_CHANGE) << MINK_LIST_TYPE_UC |
	       mink_get(ctx, MINK_VPORT_EVENT_ON_MC_ADDRESS_CHANGE) << MINK_LIST_TYPE_MC |
	       mink_get(ctx, MINK_VPORT_EVENT_ON_VLAN_CHANGE) << MINK_LIST_TYPE_VLAN |
	       mink_get(ctx, MINK_VPORT_EVENT_ON_PROMISC_CHANGE) << MINK_CHANGE_PROMISC |
	       mink_get(ctx, MINK_VPORT_EVENT_ON_MTU) << MINK_CHANGE_MTU;
}

/* The lists and the promiscuous modes are only wishes, which the PF's driver turns into rules. */
int mink_modify_vport(struct mink_function *fn, struct mink_cmd *cmd)
{
	const u8 *select = mink_at(cmd->in, MINK_MODIFY_VPORT_IN_SELECT);
	const u8 *ctx = mink_at(cmd->in, MINK_MODIFY_VPORT_IN_CONTEXT);
	enum mink_cause cause = check_change(fn, cmd, select, ctx);
	struct mink_function *target = cmd->target;
	struct mink_vport *vport = target->vport;
	u8 changes = 0;

	if (cause)
		return mink_bad_param(cmd, cause);
	if (mink_get(select, MINK_VPORT_SELECT_ADDRESSES_LIST)) {
		if (!set_list(&vport->lists[mink_get(ctx, MINK_VPORT_LIST_TYPE)], ctx))
			return mink_refuse(cmd, MINK_STATUS_NO_RESOURCES, MINK_CAUSE_HOST_MEMORY);
		changes |= BIT(mink_get(ctx, MINK_VPORT_LIST_TYPE));
	}
	if (mink_get(select, MINK_VPORT_SELECT_ROCE_EN)) {
		vport->roce_enabled = mink_get(ctx, MINK_VPORT_ROCE_EN);
		note_missing_guid(target);
	}
	if (mink_get(select, MINK_VPORT_SELECT_MTU)) {
		vport->mtu = mink_get(ctx, MINK_VPORT_MTU);
		changes |= BIT(MINK_CHANGE_MTU);
	}
	if (mink_get(select, MINK_VPORT_SELECT_PROMISC)) {
		vport->promisc_uc = mink_get(ctx, MINK_VPORT_PROMISC_UC);
		vport->promisc_mc = mink_get(ctx, MINK_VPORT_PROMISC_MC);
		vport->promisc_all = mink_get(ctx, MINK_VPORT_PROMISC_ALL);
		changes |= BIT(MINK_CHANGE_PROMISC);
	}
	if (mink_get(select, MINK_VPORT_SELECT_PERMANENT_ADDRESS)) {
		memcpy(vport->mac, mink_at(ctx, MINK_VPORT_MAC) + 2, MINK_MAC_LEN);
		memcpy(target->mac, vport->mac, MINK_MAC_LEN);
	}
	if (mink_get(select, MINK_VPORT_SELECT_NODE_GUID))
		target->esw->node_guid = mink_get(ctx, MINK_VPORT_NODE_GUID);
	if (mink_get(select, MINK_VPORT_SELECT_CHANGE_EVENT))
		target->esw->armed = wanted_changes(ctx);
	mink_vport_report_changes(target, changes);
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
	if (gid.valid && mink_is_vf(fn))
		memcpy(fn->mac, gid.mac, MINK_MAC_LEN);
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

/* A context of zeros says that the port is in no bond, or that the card serves no other host. */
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
