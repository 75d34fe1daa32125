// SPDX-License-Identifier: GPL-2.0-or-later
/* Encoding and decoding RoCEv1 and RoCEv2 frames. */
#include <libdeflate.h>

#include "core/base/trace.h"
#include "core/wire/port.h"
#include "core/wire/roce.h"

#define IPV4_DONT_FRAGMENT 0x4000

/* A packet up to this size is copied whole, since a second call for its payload costs more. */
#define COPIED_FOR_ICRC 192

#define BTH_SOLICITED 0x80
#define BTH_MIGRATED 0x40
#define BTH_VERSION 0x0f
#define BTH_BECN BIT(30)
#define BTH_ACK_REQUEST BIT(31)

#define ONLY (MINK_IS_FIRST | MINK_IS_LAST)
#define SEND (MINK_IS_SEND | MINK_HAS_PAYLOAD)
#define WRITE (MINK_IS_WRITE | MINK_HAS_PAYLOAD)
#define RD_ATOMIC (MINK_IS_RD_ATOMIC | ONLY)
#define DATA_RESPONSE (MINK_IS_RESPONSE | MINK_HAS_PAYLOAD)

static const u32 operations[MINK_OPERATIONS] = {
	[MINK_SEND_FIRST] = SEND | MINK_IS_FIRST,
	[MINK_SEND_MIDDLE] = SEND,
	[MINK_SEND_LAST] = SEND | MINK_IS_LAST,
	[MINK_SEND_LAST_IMM] = SEND | MINK_IS_LAST | MINK_HAS_IMM,
	[MINK_SEND_LAST_INVALIDATE] = SEND | MINK_IS_LAST | MINK_HAS_IETH,
	[MINK_SEND_ONLY] = SEND | ONLY,
	[MINK_SEND_ONLY_IMM] = SEND | ONLY | MINK_HAS_IMM,
	[MINK_SEND_ONLY_INVALIDATE] = SEND | ONLY | MINK_HAS_IETH,
	[MINK_WRITE_FIRST] = WRITE | MINK_IS_FIRST | MINK_HAS_RETH,
	[MINK_WRITE_MIDDLE] = WRITE,
	[MINK_WRITE_LAST] = WRITE | MINK_IS_LAST,
	[MINK_WRITE_LAST_IMM] = WRITE | MINK_IS_LAST | MINK_HAS_IMM,
	[MINK_WRITE_ONLY] = WRITE | ONLY | MINK_HAS_RETH,
	[MINK_WRITE_ONLY_IMM] = WRITE | ONLY | MINK_HAS_RETH | MINK_HAS_IMM,
	[MINK_READ_REQUEST] = RD_ATOMIC | MINK_HAS_RETH,
	[MINK_COMPARE_SWAP] = RD_ATOMIC | MINK_HAS_ATOMICETH,
	[MINK_FETCH_ADD] = RD_ATOMIC | MINK_HAS_ATOMICETH,
	[MINK_FLUSH] = RD_ATOMIC | MINK_HAS_FETH | MINK_HAS_RETH,
	[MINK_ATOMIC_WRITE] = RD_ATOMIC | MINK_HAS_RETH | MINK_HAS_PAYLOAD,
	[MINK_READ_RESPONSE_FIRST] = DATA_RESPONSE | MINK_IS_FIRST | MINK_HAS_AETH,
	[MINK_READ_RESPONSE_MIDDLE] = DATA_RESPONSE,
	[MINK_READ_RESPONSE_LAST] = DATA_RESPONSE | MINK_IS_LAST | MINK_HAS_AETH,
	[MINK_READ_RESPONSE_ONLY] = DATA_RESPONSE | ONLY | MINK_HAS_AETH,
	[MINK_ACKNOWLEDGE] = MINK_IS_RESPONSE | ONLY | MINK_HAS_AETH,
	[MINK_ATOMIC_ACKNOWLEDGE] = MINK_IS_RESPONSE | ONLY | MINK_HAS_AETH | MINK_HAS_ATOMICACKETH,
};

u32 mink_packet_flags(enum mink_transport transport, enum mink_operation operation)
{
	u32 flags = operations[operation];

	switch (transport) {
	case MINK_RC:
		return flags;
	case MINK_XRC:
		return !flags || flags & MINK_IS_RESPONSE ? flags : flags | MINK_HAS_XRCETH;
	case MINK_DC:
		if (operation == MINK_DC_CONNECT)
			return ONLY | MINK_HAS_DCETH | MINK_HAS_DCKETH;
		if (operation == MINK_DC_ACCEPT)
			return ONLY | MINK_HAS_DCETH | MINK_IS_RESPONSE;
		return !flags || flags & MINK_IS_RESPONSE ? flags : flags | MINK_HAS_DCETH;
	case MINK_UC:
		return operation <= MINK_WRITE_ONLY_IMM ? flags : 0;
	case MINK_UD:
		if (operation == MINK_SEND_ONLY || operation == MINK_SEND_ONLY_IMM)
			return flags | MINK_HAS_DETH;
	}
	return 0;
}

const char *mink_nak_name(u8 syndrome)
{
	switch (syndrome) {
	case MINK_AETH_NAK_SEQUENCE:
		return "PSN sequence error";
	case MINK_AETH_NAK_INVALID:
		return "invalid request";
	case MINK_AETH_NAK_ACCESS:
		return "remote access error";
	case MINK_AETH_NAK_OPERATION:
		return "remote operational error";
	}
	return (syndrome & MINK_AETH_KIND) == MINK_AETH_RNR ? "receiver not ready" : "reserved";
}

/* Returns the length of the BTH and of the extended headers that `flags` name. */
static u32 header_bytes(u32 flags)
{
	/* The sizes of the extended headers, in the order of their MINK_HAS_ bits. */
	static const u8 sizes[] = { 8, 4, 12, 8, 4, 16, 28, 4, 8, 4, 4 };
	u32 bytes = MINK_BTH_BYTES;

	for (flags &= MINK_HAS_PAYLOAD - 1; flags; flags &= flags - 1)
		bytes += sizes[__builtin_ctz(flags)];
	return bytes;
}

/*
 * The ICRC covers a packet from its IP header or GRH on, with the fields that routers may change
 * set to ones. It ends where `end` points.
 */
static __le32 icrc(const struct mink_function *fn, const struct mink_frame *frame, const u8 *end)
{
	u8 masked[8 + COPIED_FOR_ICRC] MINK_UNINITIALIZED;
	const u8 *ip = frame->data + frame->l3, *bth = frame->data + frame->bth;
	u32 copied = end - ip <= COPIED_FOR_ICRC ? end - ip : bth + MINK_BTH_BYTES - ip;
	u8 *copy = masked + 8;
	u32 crc;

	memset(masked, 0xff, 8);
	memcpy(copy, ip, copied);
	if (frame->ip_version == 4) {
		copy[MINK_IPV4_TOS] = 0xff;
		copy[MINK_IPV4_TTL] = 0xff;
		mink_store16(copy + MINK_IPV4_CHECKSUM, 0xffff);
	} else {
		mink_store32(copy, mink_load32(copy) | 0x0fffffff);
		copy[MINK_IPV6_HOP_LIMIT] = 0xff;
	}
	if (!mink_is_roce_v1(frame))
		mink_store16(copy + (frame->l4 - frame->l3) + MINK_UDP_CHECKSUM, 0xffff);
	copy[bth - ip + 4] = 0xff;

	crc = libdeflate_crc32(0, masked, 8 + copied);
	if (ip + copied < end)
		crc = libdeflate_crc32(crc, ip + copied, end - ip - copied);
	/* Soft-RoCE takes a FLUSH's headers for its payload too, and so covers them twice. */
	if (fn->runtime->config.rxe_flush_icrc && bth[0] == (MINK_RC | MINK_FLUSH))
		crc = libdeflate_crc32(crc, bth, end - bth);
	return __cpu_to_le32(crc);
}

static u8 *put32(u8 *p, u32 value)
{
	mink_store32(p, value);
	return p + 4;
}

static u8 *put64(u8 *p, u64 value)
{
	mink_store64(p, value);
	return p + 8;
}

static u16 tci(const struct mink_av *av, const struct mink_gid *gid)
{
	return av->priority << 13 | gid->vlan;
}

struct mink_flow_class mink_av_flow(const struct mink_function *fn, const struct mink_av *av)
{
	const struct mink_gid *gid = &fn->vport->gids[av->sgid_index];
	const struct mink_qos *qos = &fn->port->qos;

	if (qos->trusts_dscp && !gid->v1)
		return (struct mink_flow_class){ av->dmac, qos->dscp_priority[av->tclass >> 2] };
	return (struct mink_flow_class){ av->dmac,
					 gid->tagged ? av->priority % MINK_LINK_PRIORITIES : 0 };
}

static u16 ethertype(const struct mink_gid *gid)
{
	if (gid->v1)
		return MINK_ETHERTYPE_ROCE_V1;
	return gid->ipv4 ? MINK_ETHERTYPE_IPV4 : MINK_ETHERTYPE_IPV6;
}

static u8 *put_ethernet(u8 *p, const struct mink_av *av, const struct mink_gid *gid)
{
	memcpy(p, av->dmac, MINK_MAC_LEN);
	memcpy(p + MINK_MAC_LEN, gid->mac, MINK_MAC_LEN);
	p += MINK_ETHERTYPE_AT;
	if (gid->tagged)
		p = put32(p, (u32)MINK_ETHERTYPE_CVLAN << 16 | tci(av, gid));
	mink_store16(p, ethertype(gid));
	return p + 2;
}

/* Writes a GRH too, which differs only in the header that it says comes next. */
static u8 *put_ipv6(u8 *p, const struct mink_av *av, const struct mink_gid *gid, u8 tclass, u32 len)
{
	u8 next = gid->v1 ? MINK_PROTO_BTH : MINK_PROTO_UDP;

	p = put32(p, 6 << 28 | tclass << 20 | av->flow_label);
	p = put32(p, len << 16 | next << 8 | av->hop_limit);
	memcpy(p, gid->ip, 16);
	memcpy(p + 16, av->dgid, 16);
	return p + 32;
}

/* Reading the header back for its checksum would make the CPU wait for the last frame's stores. */
static u8 *put_ipv4(u8 *p, const struct mink_av *av, const struct mink_gid *gid, u8 tclass,
		    u32 udp_len)
{
	u32 first = 0x45 << 24 | tclass << 16 | (MINK_IPV4_HEADER + udp_len);
	u32 third = (u32)av->hop_limit << 24 | MINK_PROTO_UDP << 16;
	u32 from = mink_load32(gid->ip + 12), to = mink_load32(av->dgid + 12);
	u16 checksum = ~mink_fold_sum((u64)first + IPV4_DONT_FRAGMENT + third + from + to);

	p = put32(put32(put32(p, first), IPV4_DONT_FRAGMENT), third | checksum);
	return put32(put32(p, from), to);
}

static u32 pad_for(u32 len)
{
	return -len % 4;
}

static u8 *put_transport(u8 *p, const struct mink_packet *packet)
{
	u32 flags = packet->flags;

	p[0] = packet->transport | packet->operation;
	p[1] = packet->solicited * BTH_SOLICITED | !packet->becn * BTH_MIGRATED |
	       pad_for(packet->payload_len) << 4;
	mink_store16(p + 2, MINK_DEFAULT_PKEY);
	p = put32(p + 4, packet->becn * BTH_BECN | packet->dqpn);
	p = put32(p, packet->ack_request * BTH_ACK_REQUEST | packet->psn);

	if (flags & MINK_HAS_DETH)
		p = put32(put32(p, packet->qkey), packet->sqpn);
	if (flags & MINK_HAS_XRCETH)
		p = put32(p, packet->srqn);
	if (flags & MINK_HAS_DCETH)
		p = put32(put32(put32(p, packet->sqpn), packet->session), packet->first_psn);
	if (flags & MINK_HAS_DCKETH)
		p = put64(p, packet->dc_key);
	if (flags & MINK_HAS_FETH)
		p = put32(p, (packet->selectivity & 3) << 4 | (packet->placement & 0xf));
	if (flags & (MINK_HAS_RETH | MINK_HAS_ATOMICETH))
		p = put32(put64(p, packet->addr), packet->rkey);
	if (flags & MINK_HAS_RETH)
		p = put32(p, packet->length);
	if (flags & MINK_HAS_ATOMICETH)
		p = put64(put64(p, packet->swap_add), packet->compare);
	if (flags & MINK_HAS_AETH)
		p = put32(p, (u32)packet->syndrome << 24 | packet->msn);
	if (flags & MINK_HAS_ATOMICACKETH)
		p = put64(p, packet->original);
	if (flags & (MINK_HAS_IMM | MINK_HAS_IETH))
		p = put32(p, packet->imm);
	return p;
}

/* Returns the bytes from the BTH to the end of the ICRC. */
static u32 transport_length(const struct mink_packet *packet)
{
	return header_bytes(packet->flags) + packet->payload_len + pad_for(packet->payload_len) +
	       MINK_ICRC_BYTES;
}

u8 *mink_roce_begin(struct mink_function *fn, const struct mink_av *av,
		    const struct mink_packet *packet)
{
	const struct mink_gid *gid = &fn->vport->gids[av->sgid_index];
	u8 *p = put_ethernet(fn->port->buffer, av, gid);
	u32 len = transport_length(packet);
	u8 tclass = av->tclass;

	if (gid->v1)
		return put_transport(put_ipv6(p, av, gid, tclass, len), packet);

	/* A switch may mark the packets of any QP that will slow down for it. */
	if (!(tclass & MINK_ECN_MASK) && packet->transport != MINK_UD)
		tclass |= MINK_ECN_ECT0;
	len += MINK_UDP_HEADER;
	p = gid->ipv4 ? put_ipv4(p, av, gid, tclass, len) : put_ipv6(p, av, gid, tclass, len);
	p = put32(p, (u32)av->udp_sport << 16 | MINK_ROCE_PORT);
	/* RoCE sends no UDP checksum, because the ICRC protects the packet. */
	p = put32(p, len << 16);
	return put_transport(p, packet);
}

void mink_roce_finish(struct mink_function *fn, const struct mink_av *av,
		      const struct mink_packet *packet, u8 *payload)
{
	const struct mink_gid *gid = &fn->vport->gids[av->sgid_index];
	u32 l3 = MINK_ETH_HEADER + gid->tagged * MINK_VLAN_TAG;
	struct mink_frame *frame = &fn->port->built;
	u8 *end = payload + packet->payload_len;
	__le32 crc;
	u32 len;

	if (!gid->valid || !fn->vport->roce_enabled) {
		const char *cause = "no source GID, or RoCE is off";

		mink_drop(fn, cause, av->sgid_index);
		mink_because(fn->runtime, cause, "the port has no GID at index %u, or RoCE is off",
			     av->sgid_index)
			->qpn = packet->sqpn;
		mink_report(fn, MINK_REPORT_DROP, "a packet from QP 0x%x did not leave",
			    packet->sqpn);
		return;
	}
	mink_store32(end, 0);
	end += pad_for(packet->payload_len);

	len = end + sizeof(crc) - fn->port->buffer;
	*frame = (struct mink_frame){
		.data = fn->port->buffer,
		.len = len,
		.tag_type = gid->tagged ? MINK_ETHERTYPE_CVLAN : 0,
		.tci = gid->tagged ? tci(av, gid) : 0,
		.ethertype = ethertype(gid),
		.l3 = l3,
		.bth = l3 + MINK_IPV6_HEADER,
		.end = len,
		.source_port = fn->number,
		.sqn = packet->sqpn,
		.source = fn,
		.qpn = packet->sqpn,
	};
	if (!gid->v1) {
		frame->ip_version = gid->ipv4 ? 4 : 6;
		frame->protocol = MINK_PROTO_UDP;
		frame->l4 = l3 + (gid->ipv4 ? MINK_IPV4_HEADER : MINK_IPV6_HEADER);
		frame->bth = frame->l4 + MINK_UDP_HEADER;
	}
	crc = icrc(fn, frame, end);
	memcpy(end, &crc, sizeof(crc));
}

const u8 *mink_find_bth(const struct mink_frame *frame)
{
	if ((frame->source && !frame->qpn) || !mink_is_roce(frame) ||
	    frame->end < frame->bth + MINK_BTH_BYTES + MINK_ICRC_BYTES)
		return NULL;
	return frame->data + frame->bth;
}

void mink_frame_gid(const struct mink_frame *frame, bool source, u8 *gid)
{
	const u8 *address = mink_ip_addresses(frame) + (source ? 0 : mink_ip_address_len(frame));

	if (frame->ip_version != 4) {
		memcpy(gid, address, 16);
		return;
	}
	mink_store64(gid, 0);
	mink_store64(gid + 8, 0xffffULL << 32 | mink_load32(address));
}

static u32 take32(const u8 **p)
{
	*p += 4;
	return mink_load32(*p - 4);
}

static u64 take64(const u8 **p)
{
	*p += 8;
	return mink_load64(*p - 8);
}

static void take_extended_headers(const u8 *p, struct mink_packet *packet)
{
	u32 flags = packet->flags;

	if (flags & MINK_HAS_DETH) {
		packet->qkey = take32(&p);
		packet->sqpn = take32(&p) & MINK_PSN_MASK;
	}
	if (flags & MINK_HAS_XRCETH)
		packet->srqn = take32(&p) & MINK_PSN_MASK;
	if (flags & MINK_HAS_DCETH) {
		packet->sqpn = take32(&p) & MINK_PSN_MASK;
		packet->session = take32(&p);
		packet->first_psn = take32(&p) & MINK_PSN_MASK;
	}
	if (flags & MINK_HAS_DCKETH)
		packet->dc_key = take64(&p);
	if (flags & MINK_HAS_FETH) {
		u32 feth = take32(&p);

		packet->selectivity = feth >> 4 & 3;
		packet->placement = feth & 0xf;
	}
	if (flags & (MINK_HAS_RETH | MINK_HAS_ATOMICETH)) {
		packet->addr = take64(&p);
		packet->rkey = take32(&p);
	}
	if (flags & MINK_HAS_RETH)
		packet->length = take32(&p);
	if (flags & MINK_HAS_ATOMICETH) {
		packet->swap_add = take64(&p);
		packet->compare = take64(&p);
	}
	if (flags & MINK_HAS_AETH) {
		packet->syndrome = p[0];
		packet->msn = take32(&p) & MINK_PSN_MASK;
	}
	if (flags & MINK_HAS_ATOMICACKETH)
		packet->original = take64(&p);
	if (flags & (MINK_HAS_IMM | MINK_HAS_IETH))
		packet->imm = take32(&p);
	packet->payload = p;
}

const char *mink_roce_parse(struct mink_function *fn, const struct mink_frame *frame,
			    struct mink_packet *packet)
{
	const u8 *bth = frame->data + frame->bth;
	const u8 *end = frame->data + frame->end - MINK_ICRC_BYTES;
	u32 overhead;
	__le32 crc;

	if (frame->truncated || end - bth < MINK_BTH_BYTES ||
	    (!mink_is_roce_v1(frame) &&
	     mink_load16(frame->data + frame->l4 + MINK_UDP_LENGTH) != frame->end - frame->l4))
		return "RoCE packet of the wrong length";
	if (frame->ip_version == 4 && mink_ipv4_sum(frame->data + frame->l3) != 0xffff)
		return "bad IPv4 checksum";
	crc = icrc(fn, frame, end);
	if (memcmp(end, &crc, sizeof(crc))) {
		fn->runtime->stats.icrc_errors++;
		fn->port->counters.rx_bad_icrc++;
		return "bad ICRC";
	}
	if (bth[1] & BTH_VERSION)
		return "unknown transport version";
	if ((mink_load16(bth + 2) | 0x8000) != MINK_DEFAULT_PKEY)
		return "unknown P_Key";

	*packet = (struct mink_packet){
		.transport = bth[0] & -MINK_OPERATIONS,
		.operation = bth[0] % MINK_OPERATIONS,
		.solicited = bth[1] & BTH_SOLICITED,
		.marked = mink_ecn_of(frame) == MINK_ECN_CE,
		.dqpn = mink_load32(bth + 4) & MINK_PSN_MASK,
		.ack_request = mink_load32(bth + 8) & BTH_ACK_REQUEST,
		.psn = mink_load32(bth + 8) & MINK_PSN_MASK,
	};
	packet->flags = mink_packet_flags(packet->transport, packet->operation);
	overhead = header_bytes(packet->flags) + (bth[1] >> 4 & 3);
	if (end - bth < overhead)
		return "RoCE packet shorter than its headers";
	packet->payload_len = end - bth - overhead;
	take_extended_headers(bth + MINK_BTH_BYTES, packet);
	return NULL;
}
