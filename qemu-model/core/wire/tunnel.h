/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tunnels that the card knows: GRE, VXLAN and Geneve. */
#ifndef MINK_CORE_WIRE_TUNNEL_H
#define MINK_CORE_WIRE_TUNNEL_H

#include "core/wire/frame.h"

enum mink_tunnel_kind {
	MINK_TUNNEL_NONE,
	MINK_TUNNEL_GRE,
	MINK_TUNNEL_VXLAN,
	MINK_TUNNEL_GENEVE,
};

enum {
	MINK_GRE_CHECKSUM = 0x80,
	MINK_GRE_KEY = 0x20,
	MINK_GRE_SEQUENCE = 0x10,
	MINK_GENEVE_OAM = 0x80,
};

struct mink_tunnel {
	enum mink_tunnel_kind kind; /* with none, the rest is zero */
	u8 flags; /* of GRE or Geneve */
	u8 option_words; /* of Geneve */
	u16 protocol; /* the EtherType of what it carries */
	u32 id; /* the VNI, or GRE's key */
	u32 payload; /* where that starts, which is not after the frame's `end` */
};

struct mink_tunnel mink_tunnel_parse(const struct mink_frame *frame);

#endif
