// SPDX-License-Identifier: GPL-2.0-or-later
/* A vport's addresses. */
#include "core/wire/vport.h"

void mink_vport_reset(struct mink_vport *vport, const u8 *mac)
{
	*vport = (struct mink_vport){ .mtu = MINK_DEFAULT_MTU };
	memcpy(vport->mac, mac, sizeof(vport->mac));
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
	MINK_SAVE_INT(mink_vport, mtu),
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
	MINK_POST_LOAD(NULL),
};
