// SPDX-License-Identifier: GPL-2.0-or-later
/* Parsing frames and summing them. */
#include "core/inet.h"

#define IPV4_FRAGMENT_BITS 0x3fff
#define IPV6_HOP_BY_HOP 0
#define IPV6_ROUTING 43
#define IPV6_FRAGMENT 44
#define IPV6_DESTINATION 60

static u32 ipv4_header_len(const u8 *ip)
{
	return (ip[0] & 0xf) * 4;
}

/* Each of these returns where the IP headers end, or 0. */
static u32 parse_ipv4(struct mink_headers *h)
{
	const u8 *ip = h->frame + h->l3;

	if (h->l3 + MINK_IPV4_HEADER > h->len || ip[0] >> 4 != 4 ||
	    ipv4_header_len(ip) < MINK_IPV4_HEADER || h->l3 + ipv4_header_len(ip) > h->len)
		return 0;
	h->ip_version = 4;
	h->protocol = ip[MINK_IPV4_PROTOCOL];
	h->fragment = mink_load16(ip + MINK_IPV4_FRAGMENT) & IPV4_FRAGMENT_BITS;
	h->end = h->l3 + mink_load16(ip + MINK_IPV4_LENGTH);
	return h->l3 + ipv4_header_len(ip);
}

static u32 parse_ipv6(struct mink_headers *h)
{
	const u8 *ip = h->frame + h->l3;
	u32 at = h->l3 + MINK_IPV6_HEADER;

	if (at > h->len || ip[0] >> 4 != 6)
		return 0;
	h->ip_version = 6;
	h->protocol = ip[MINK_IPV6_NEXT];
	h->end = at + mink_load16(ip + MINK_IPV6_LENGTH);

	while (at + 2 <= h->len && (h->protocol == IPV6_HOP_BY_HOP || h->protocol == IPV6_ROUTING ||
				    h->protocol == IPV6_DESTINATION)) {
		h->protocol = h->frame[at];
		at += (h->frame[at + 1] + 1) * 8;
	}
	h->fragment = h->protocol == IPV6_FRAGMENT;
	return at;
}

static bool is_tag(u16 ethertype)
{
	return ethertype == MINK_ETHERTYPE_CVLAN || ethertype == MINK_ETHERTYPE_SVLAN;
}

void mink_parse_headers(struct mink_headers *h, const u8 *frame, u32 len)
{
	u32 l4 = 0;

	*h = (struct mink_headers){ .frame = frame, .len = len, .l3 = MINK_ETH_HEADER, .end = len };
	h->ethertype = mink_load16(frame + MINK_ETHERTYPE_AT);
	for (; is_tag(h->ethertype) && h->l3 + MINK_VLAN_TAG <= len; h->l3 += MINK_VLAN_TAG) {
		if (!h->tag_type) {
			h->tag_type = h->ethertype;
			h->tci = mink_load16(frame + h->l3);
		}
		h->ethertype = mink_load16(frame + h->l3 + 2);
	}

	if (h->ethertype == MINK_ETHERTYPE_IPV4)
		l4 = parse_ipv4(h);
	else if (h->ethertype == MINK_ETHERTYPE_IPV6)
		l4 = parse_ipv6(h);
	h->truncated = h->end > len;
	h->end = mink_min(h->end, len);

	if (l4 && !h->fragment &&
	    ((h->protocol == MINK_PROTO_TCP && l4 + MINK_TCP_HEADER <= h->end) ||
	     (h->protocol == MINK_PROTO_UDP && l4 + MINK_UDP_HEADER <= h->end)))
		h->l4 = l4;
}

u16 mink_sum(const u8 *data, u32 len, u32 initial)
{
	u64 sum = initial;

	for (; len >= 4; len -= 4, data += 4)
		sum += mink_load32(data);
	for (u32 i = 0; i < len; i++)
		sum += data[i] << (i % 2 ? 0 : 8);
	while (sum >> 16)
		sum = (sum >> 16) + (sum & 0xffff);
	return sum;
}

u16 mink_ipv4_sum(const u8 *header)
{
	return mink_sum(header, ipv4_header_len(header), 0);
}

void mink_set_ipv4_checksum(u8 *header)
{
	mink_store16(header + MINK_IPV4_CHECKSUM, 0);
	mink_store16(header + MINK_IPV4_CHECKSUM, ~mink_ipv4_sum(header));
}

u16 mink_l4_sum(const struct mink_headers *h)
{
	u32 len = h->end - h->l4;
	u16 pseudo = mink_sum(mink_ip_addresses(h), 2 * mink_ip_address_len(h), h->protocol + len);

	return mink_sum(h->frame + h->l4, len, pseudo);
}
