/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What -netdev mink-link offers its NIC beyond QEMU's net layer: flow control for each destination, and
 * the capture of frames that never leave the NIC.
 */
#ifndef MINK_LINK_NIC_H
#define MINK_LINK_NIC_H

#include "net/net.h"

#include "base.h"

static inline bool mink_link_is_peer(const NetClientState *nic)
{
	return nic->peer && nic->peer->info->type == NET_CLIENT_DRIVER_MINK_LINK;
}

/* Does nothing if the NIC has another kind of backend. A NULL handler removes it. */
void mink_link_set_flow_handler(NetClientState *nic, MinkLinkFlowHandler *handler, void *opaque);
/* Returns the peer that gets the frames for `mac`, or -1 if no single one is known to. */
int mink_link_find_peer(NetClientState *nic, const uint8_t *mac);
/* Adds a frame to the link's capture, if it has one, without sending it. */
void mink_link_record(NetClientState *nic, const void *frame, size_t size);

#endif
