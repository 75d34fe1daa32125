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
