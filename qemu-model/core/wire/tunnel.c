// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a frame's tunnel header. */
#include "core/wire/tunnel.h"

#define PROTO_GRE 47
#define VXLAN_PORT 4789
#define GENEVE_PORT 6081
#define GRE_HEADER 4
#define UDP_TUNNEL_HEADER 8

/* Each of the three flags adds a word, in the order of the flags. */
static struct mink_tunnel parse_gre(const struct mink_frame *frame)
{
	const u8 *gre = frame->data + frame->ip_payload;
	struct mink_tunnel tunnel = { MINK_TUNNEL_GRE, gre[0], .protocol = mink_load16(gre + 2) };
	u32 key_at = GRE_HEADER + (tunnel.flags & MINK_GRE_CHECKSUM ? 4 : 0);

	tunnel.payload = frame->ip_payload + key_at + (tunnel.flags & MINK_GRE_KEY ? 4 : 0) +
			 (tunnel.flags & MINK_GRE_SEQUENCE ? 4 : 0);
	if (tunnel.flags & MINK_GRE_KEY && tunnel.payload <= frame->end)
		tunnel.id = mink_load32(gre + key_at);
	return tunnel;
}

static struct mink_tunnel parse_udp(const struct mink_frame *frame)
{
	u16 port = mink_load16(frame->data + frame->l4 + MINK_UDP_DPORT);
	const u8 *header = frame->data + frame->l4 + MINK_UDP_HEADER;
	struct mink_tunnel tunnel = {
		.kind = MINK_TUNNEL_VXLAN,
		.protocol = MINK_ETHERTYPE_BRIDGING,
		.id = mink_load32(header + 4) >> 8,
		.payload = frame->l4 + MINK_UDP_HEADER + UDP_TUNNEL_HEADER,
	};

	if (port != GENEVE_PORT)
		return port == VXLAN_PORT ? tunnel : (struct mink_tunnel){};
	tunnel.kind = MINK_TUNNEL_GENEVE;
	tunnel.option_words = header[0] & 0x3f;
	tunnel.flags = header[1];
	tunnel.protocol = mink_load16(header + 2);
	tunnel.payload += 4 * tunnel.option_words;
	return tunnel;
}

struct mink_tunnel mink_tunnel_parse(const struct mink_frame *frame)
{
	struct mink_tunnel tunnel = {};

	if (frame->protocol == PROTO_GRE && frame->ip_payload &&
	    frame->ip_payload + GRE_HEADER <= frame->end)
		tunnel = parse_gre(frame);
	else if (frame->protocol == MINK_PROTO_UDP && frame->l4 &&
		 frame->l4 + MINK_UDP_HEADER + UDP_TUNNEL_HEADER <= frame->end)
		tunnel = parse_udp(frame);
	return tunnel.payload <= frame->end ? tunnel : (struct mink_tunnel){};
}
