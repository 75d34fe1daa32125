// SPDX-License-Identifier: GPL-2.0-or-later
/* A vport's addresses and state. */
#include "core/wire/port.h"

void mink_vport_reset(struct mink_vport *vport)
{
	u8 mac[MINK_MAC_LEN];

	for (size_t type = 0; type < ARRAY_SIZE(vport->lists); type++)
		mink_address_list_resize(&vport->lists[type], 0);
	memcpy(mac, vport->mac, sizeof(mac));
	*vport = (struct mink_vport){ .mtu = MINK_DEFAULT_MTU };
	memcpy(vport->mac, mac, sizeof(mac));
}

void mink_esw_vport_reset(struct mink_esw_vport *esw)
{
	memset(esw, 0, offsetof(struct mink_esw_vport, shaper));
	mink_shaper_set_rate(&esw->shaper, 0);
}

bool mink_vport_is_up(const struct mink_function *fn)
{
	if (!mink_is_vf(fn))
		return mink_port_is_up(fn->port);
	return fn->vport->admin_up && (fn->esw->state == MINK_VPORT_ADMIN_STATE_AUTO ?
					       mink_port_is_up(fn->port) :
					       fn->esw->state == MINK_VPORT_ADMIN_STATE_UP);
}

bool mink_vport_has_mac(const struct mink_vport *vport, const u8 *mac)
{
	for (const struct mink_gid *gid = vport->gids; gid < vport->gids + vport->gids_end; gid++)
		if (gid->valid && !memcmp(gid->mac, mac, MINK_MAC_LEN))
			return true;
	return !memcmp(vport->mac, mac, MINK_MAC_LEN);
}

static const struct mink_saved_field mink_gid_fields[] = {
	MINK_SAVE_BYTES(mink_gid, ip),		 MINK_SAVE_BYTES(mink_gid, mac),
	MINK_SAVE_INT(mink_gid, vlan),		 MINK_SAVE_INT(mink_gid, valid),
	MINK_SAVE_INT(mink_gid, tagged),	 MINK_SAVE_INT(mink_gid, ipv4),
	MINK_SAVE_INT(mink_gid, v1, .since = 2), MINK_POST_LOAD(NULL),
};

static void mink_move_gids(struct mink_stream *s, void *structure)
{
	struct mink_vport *vport = structure;

	for (u32 i = 0; i < vport->gids_end; i++)
		mink_stream_struct(s, mink_gid_fields, &vport->gids[i]);
}

const struct mink_saved_field mink_vport_fields[] = {
	MINK_SAVE_BYTES(mink_vport, mac),
	MINK_SAVE_INT(mink_vport, mtu, .max = MINK_MAX_PORT_MTU),
	MINK_SAVE_INT(mink_vport, promisc_uc),
	MINK_SAVE_INT(mink_vport, promisc_mc),
	MINK_SAVE_INT(mink_vport, promisc_all),
	MINK_SAVE_INT(mink_vport, roce_enabled),
	MINK_SAVE_INT(mink_vport, gids_end, .max = MINK_GIDS),
	MINK_SAVE_CUSTOM(mink_vport, gids, mink_move_gids),
	MINK_SAVE_INT(mink_vport, qkey_violations),
	MINK_SAVE_STRUCT(mink_vport, counters, mink_vport_counters),
	MINK_SAVE_STRUCT(mink_vport, congestion, mink_congestion_counters, .since = 2),
	MINK_SAVE_INT(mink_vport, steering_misses, .since = 2),
	MINK_SAVE_INT(mink_vport, admin_up, .since = 4),
	MINK_SAVE_INT(mink_vport, reported_up, .since = 4),
	MINK_SAVE_STRUCTS(mink_vport, lists, mink_address_list, .since = 4),
	MINK_SAVE_INTS(mink_vport, down_discards, .since = 4),
	MINK_POST_LOAD(NULL),
};

const struct mink_saved_field mink_esw_vport_fields[] = {
	MINK_SAVE_INT(mink_esw_vport, enabled),
	MINK_SAVE_INT(mink_esw_vport, state, .max = MINK_VPORT_ADMIN_STATE_AUTO),
	MINK_SAVE_INT(mink_esw_vport, node_guid),
	MINK_SAVE_INT(mink_esw_vport, inserts_tag),
	MINK_SAVE_INT(mink_esw_vport, strips_tag),
	MINK_SAVE_INT(mink_esw_vport, tci),
	MINK_SAVE_INT(mink_esw_vport, keeps_metadata),
	MINK_SAVE_INT(mink_esw_vport, armed),
	MINK_SAVE_INT(mink_esw_vport, changed),
	MINK_SAVE_STRUCT(mink_esw_vport, shaper, mink_shaper),
	MINK_POST_LOAD(NULL),
};
