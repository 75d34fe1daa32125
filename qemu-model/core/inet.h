/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ethernet, IP, TCP and UDP headers. */
#ifndef MINK_CORE_INET_H
#define MINK_CORE_INET_H

#include "core/port.h"

enum {
	MINK_ETHERTYPE_AT = 12,
	MINK_ETHERTYPE_IPV4 = 0x0800,
	MINK_ETHERTYPE_CVLAN = 0x8100,
	MINK_ETHERTYPE_IPV6 = 0x86dd,
	MINK_ETHERTYPE_SVLAN = 0x88a8,
	MINK_VLAN_ID_MASK = 0xfff,

	MINK_IPV4_TOS = 1,
	MINK_IPV4_LENGTH = 2,
	MINK_IPV4_ID = 4,
	MINK_IPV4_FRAGMENT = 6,
	MINK_IPV4_TTL = 8,
	MINK_IPV4_PROTOCOL = 9,
	MINK_IPV4_CHECKSUM = 10,
	MINK_IPV4_SOURCE = 12,
	MINK_IPV4_HEADER = 20,

	MINK_IPV6_LENGTH = 4,
	MINK_IPV6_NEXT = 6,
	MINK_IPV6_HOP_LIMIT = 7,
	MINK_IPV6_SOURCE = 8,
	MINK_IPV6_HEADER = 40,

	MINK_PROTO_TCP = 6,
	MINK_TCP_SEQUENCE = 4,
	MINK_TCP_OFFSET = 12,
	MINK_TCP_FLAGS = 13,
	MINK_TCP_CHECKSUM = 16,
	MINK_TCP_HEADER = 20,

	MINK_PROTO_UDP = 17,
	MINK_UDP_DPORT = 2,
	MINK_UDP_LENGTH = 4,
	MINK_UDP_CHECKSUM = 6,
	MINK_UDP_HEADER = 8,
};

/* What a frame holds. Every offset is inside it. */
struct mink_headers {
	const u8 *frame;
	u32 len;
	u16 tag_type; /* of the outer VLAN tag, or 0 */
	u16 tci;
	u16 ethertype;
	u8 ip_version; /* 0 unless there is a whole IP header */
	u8 protocol;
	bool fragment;
	u32 l3;
	u32 l4; /* 0 unless there is a whole TCP or UDP header */
	u32 end; /* of the IP packet, or of the frame if that comes first */
	bool truncated;
};

/* `len` is at least an Ethernet header's. */
void mink_parse_headers(struct mink_headers *h, const u8 *frame, u32 len);

/* The source address; the destination follows it. */
static inline const u8 *mink_ip_addresses(const struct mink_headers *h)
{
	return h->frame + h->l3 + (h->ip_version == 4 ? MINK_IPV4_SOURCE : MINK_IPV6_SOURCE);
}

static inline u32 mink_ip_address_len(const struct mink_headers *h)
{
	return h->ip_version == 4 ? 4 : 16;
}

/* Ones' complement sums, not inverted. */
u16 mink_sum(const u8 *data, u32 len, u32 initial);
u16 mink_ipv4_sum(const u8 *header);
/* Of the TCP or UDP packet with its pseudo-header. */
u16 mink_l4_sum(const struct mink_headers *h);
void mink_set_ipv4_checksum(u8 *header);

#endif
