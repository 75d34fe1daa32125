// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a frame's headers. */
#include "core/wire/frame.h"

#define IPV4_FRAGMENT_BITS 0x3fff
#define IPV6_HOP_BY_HOP 0
#define IPV6_ROUTING 43
#define IPV6_FRAGMENT 44
#define IPV6_DESTINATION 60

/* This and parse_ipv6() return the offset at which the IP headers end, or 0 if they are bad. */
static u32 parse_ipv4(struct mink_frame *frame)
{
	const u8 *ip = frame->data + frame->l3;

	if (frame->l3 + MINK_IPV4_HEADER > frame->len || ip[0] >> 4 != 4 ||
	    mink_ipv4_header_len(ip) < MINK_IPV4_HEADER ||
	    frame->l3 + mink_ipv4_header_len(ip) > frame->len)
		return 0;
	frame->ip_version = 4;
	frame->protocol = ip[MINK_IPV4_PROTOCOL];
	frame->fragment = mink_load16(ip + MINK_IPV4_FRAGMENT) & IPV4_FRAGMENT_BITS;
	frame->end = frame->l3 + mink_load16(ip + MINK_IPV4_LENGTH);
	return frame->l3 + mink_ipv4_header_len(ip);
}

static u32 parse_ipv6(struct mink_frame *frame)
{
	const u8 *ip = frame->data + frame->l3;
	u32 at = frame->l3 + MINK_IPV6_HEADER;

	if (at > frame->len || ip[0] >> 4 != 6)
		return 0;
	frame->ip_version = 6;
	frame->protocol = ip[MINK_IPV6_NEXT];
	frame->end = at + mink_load16(ip + MINK_IPV6_LENGTH);

	while (at + 2 <= frame->len &&
	       (frame->protocol == IPV6_HOP_BY_HOP || frame->protocol == IPV6_ROUTING ||
		frame->protocol == IPV6_DESTINATION)) {
		frame->protocol = frame->data[at];
		at += (frame->data[at + 1] + 1) * 8;
	}
	frame->fragment = frame->protocol == IPV6_FRAGMENT;
	return at;
}

/* A GRH is no IP header, so to Ethernet queues and flow tables the frame stays opaque. */
static void parse_grh(struct mink_frame *frame)
{
	const u8 *grh = frame->data + frame->l3;

	if (frame->l3 + MINK_IPV6_HEADER > frame->len || grh[0] >> 4 != 6 ||
	    grh[MINK_IPV6_NEXT] != MINK_PROTO_BTH)
		return;
	frame->bth = frame->l3 + MINK_IPV6_HEADER;
	frame->end = frame->bth + mink_load16(grh + MINK_IPV6_LENGTH);
}

/* RoCEv2 allows neither IPv4 options nor IPv6 extension headers. */
static bool is_roce_v2(const struct mink_frame *frame)
{
	u32 ip_len = frame->ip_version == 4 ? MINK_IPV4_HEADER : MINK_IPV6_HEADER;

	return frame->l4 == frame->l3 + ip_len && frame->protocol == MINK_PROTO_UDP &&
	       mink_load16(frame->data + frame->l4 + MINK_UDP_DPORT) == MINK_ROCE_PORT;
}

static bool is_tag(u16 ethertype)
{
	return ethertype == MINK_ETHERTYPE_CVLAN || ethertype == MINK_ETHERTYPE_SVLAN;
}

static void parse(struct mink_frame *frame, const u8 *data, u32 len, bool segment)
{
	u32 l4 = 0;

	*frame = (struct mink_frame){
		.data = data,
		.len = len,
		.l3 = MINK_ETH_HEADER,
		.end = len,
		.source_port = MINK_VPORT_UPLINK,
	};
	frame->ethertype = mink_load16(data + MINK_ETHERTYPE_AT);
	for (; is_tag(frame->ethertype) && frame->l3 + MINK_VLAN_TAG <= len;
	     frame->l3 += MINK_VLAN_TAG) {
		if (!frame->tag_type) {
			frame->tag_type = frame->ethertype;
			frame->tci = mink_load16(data + frame->l3);
		}
		frame->ethertype = mink_load16(data + frame->l3 + 2);
	}

	if (frame->ethertype == MINK_ETHERTYPE_IPV4)
		l4 = parse_ipv4(frame);
	else if (frame->ethertype == MINK_ETHERTYPE_IPV6)
		l4 = parse_ipv6(frame);
	else if (frame->ethertype == MINK_ETHERTYPE_ROCE_V1)
		parse_grh(frame);
	if (segment)
		frame->end = len;
	frame->truncated = frame->end > len;
	frame->end = mink_min(frame->end, len);

	if (l4 <= frame->end && !frame->fragment)
		frame->ip_payload = l4;
	if (frame->ip_payload &&
	    ((frame->protocol == MINK_PROTO_TCP && l4 + MINK_TCP_HEADER <= frame->end) ||
	     (frame->protocol == MINK_PROTO_UDP && l4 + MINK_UDP_HEADER <= frame->end)))
		frame->l4 = l4;
	if (is_roce_v2(frame))
		frame->bth = l4 + MINK_UDP_HEADER;
}

void mink_frame_parse(struct mink_frame *frame, const u8 *data, u32 len)
{
	parse(frame, data, len, false);
}

void mink_frame_parse_segment(struct mink_frame *frame, const u8 *data, u32 len)
{
	parse(frame, data, len, true);
}

void mink_frame_replace(struct mink_frame *frame, const u8 *data, u32 len)
{
	struct mink_frame old = *frame;

	parse(frame, data, len, false);
	frame->source_port = old.source_port;
	frame->sqn = old.sqn;
	frame->metadata = old.metadata;
	frame->source = old.source;
	frame->qpn = old.qpn;
	frame->block_loopback = old.block_loopback;
	frame->transport_domain = old.transport_domain;
}

void mink_frame_add_tag(struct mink_frame *frame, u8 *to, u16 tci)
{
	memcpy(to, frame->data, MINK_ETHERTYPE_AT);
	mink_store32(to + MINK_ETHERTYPE_AT, (u32)MINK_ETHERTYPE_CVLAN << 16 | tci);
	memcpy(to + MINK_ETHERTYPE_AT + MINK_VLAN_TAG, frame->data + MINK_ETHERTYPE_AT,
	       frame->len - MINK_ETHERTYPE_AT);
	mink_frame_replace(frame, to, frame->len + MINK_VLAN_TAG);
}

void mink_frame_remove_tag(struct mink_frame *frame, u8 *to)
{
	memcpy(to, frame->data, MINK_ETHERTYPE_AT);
	memcpy(to + MINK_ETHERTYPE_AT, frame->data + MINK_ETHERTYPE_AT + MINK_VLAN_TAG,
	       frame->len - MINK_ETHERTYPE_AT - MINK_VLAN_TAG);
	mink_frame_replace(frame, to, frame->len - MINK_VLAN_TAG);
}

void mink_frame_set_lengths(const struct mink_frame *frame, u8 *data)
{
	u8 *ip = data + frame->l3;

	if (frame->ip_version == 4)
		mink_store16(ip + MINK_IPV4_LENGTH, frame->len - frame->l3);
	else
		mink_store16(ip + MINK_IPV6_LENGTH, frame->len - frame->l3 - MINK_IPV6_HEADER);
	if (frame->l4 && frame->protocol == MINK_PROTO_UDP)
		mink_store16(data + frame->l4 + MINK_UDP_LENGTH, frame->len - frame->l4);
}

u16 mink_pseudo_sum(const struct mink_frame *frame)
{
	return mink_sum(mink_ip_addresses(frame), 2 * mink_ip_address_len(frame),
			frame->protocol + frame->end - frame->l4);
}

u16 mink_l4_sum(const struct mink_frame *frame)
{
	return mink_sum(frame->data + frame->l4, frame->end - frame->l4, mink_pseudo_sum(frame));
}
