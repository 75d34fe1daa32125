/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ethernet, IP, TCP and UDP headers. */
#ifndef MINK_CORE_WIRE_INET_H
#define MINK_CORE_WIRE_INET_H

#include "core/base/base.h"

#define MINK_MAC_LEN 6
#define MINK_ETH_HEADER 14
#define MINK_VLAN_TAG 4
#define MINK_FCS 4

enum {
	MINK_ETHERTYPE_AT = 12,
	/* Up to the first of these, the field is a length. From the second on, it is a type. */
	MINK_ETH_MAX_LENGTH = 1500,
	MINK_ETHERTYPE_MIN = 0x0600,
	MINK_ETHERTYPE_IPV4 = 0x0800,
	MINK_ETHERTYPE_ARP = 0x0806,
	MINK_ETHERTYPE_BRIDGING = 0x6558, /* a tunnel carries whole Ethernet frames */
	MINK_ETHERTYPE_CVLAN = 0x8100,
	MINK_ETHERTYPE_IPV6 = 0x86dd,
	MINK_ETHERTYPE_MAC_CONTROL = 0x8808,
	MINK_ETHERTYPE_SVLAN = 0x88a8,
	MINK_ETHERTYPE_ROCE_V1 = 0x8915,
	MINK_VLAN_ID_MASK = 0xfff,

	MINK_ARP_SENDER_IP = 14,
	MINK_ARP_TARGET_IP = 24,
	MINK_ARP_BYTES = 28,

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
	MINK_UDP_FIRST_SPORT = 0xc000, /* of those that the card picks, to tell flows apart */

	/* RoCEv2 is UDP to this port. RoCEv1 has a GRH, which is laid out as an IPv6 header. */
	MINK_ROCE_PORT = 4791,
	MINK_PROTO_BTH = 0x1b,
};

enum mink_cast {
	MINK_UNICAST,
	MINK_MULTICAST,
	MINK_BROADCAST,
	MINK_CASTS
};

static inline enum mink_cast mink_cast_of(const u8 *mac)
{
	if (!(mac[0] & 1))
		return MINK_UNICAST;
	return memcmp(mac, "\xff\xff\xff\xff\xff\xff", MINK_MAC_LEN) ? MINK_MULTICAST :
								       MINK_BROADCAST;
}

static inline u32 mink_ipv4_header_len(const u8 *ip)
{
	return (ip[0] & 0xf) * 4;
}

/* These three return a ones' complement sum, which is not inverted. */
static inline u16 mink_fold_sum(u64 sum)
{
	while (sum >> 16)
		sum = (sum >> 16) + (sum & 0xffff);
	return sum;
}

u16 mink_sum(const u8 *data, u32 len, u32 initial);
u16 mink_ipv4_sum(const u8 *header);

/* Changes a checksum by as much as what it covers has changed, so that a wrong one stays wrong. */
void mink_adjust_checksum(u8 *checksum, u16 old_sum, u16 new_sum);
void mink_set_ipv4_checksum(u8 *header);

#endif
