/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frame descriptor, which goes with a frame all the way through the card. */
#ifndef MINK_CORE_WIRE_FRAME_H
#define MINK_CORE_WIRE_FRAME_H

#include "core/base/packet.h"
#include "core/base/runtime.h"
#include "core/wire/inet.h"
#include "firmware-iface/eswitch.h"

/*
 * Whoever builds or receives a frame fills this in, once. The bytes of a received frame may
 * lie in memory that its sender can still write, so later stages rely on these offsets, each
 * of which is inside the frame, and never work them out again.
 */
struct mink_frame {
	const u8 *data;
	u32 len;

	u16 tag_type; /* the EtherType of the outer VLAN tag, or 0 if there is none */
	u16 tci;
	u16 ethertype;
	u8 ip_version; /* 0 unless there is a whole IP header */
	u8 protocol;
	bool fragment;
	bool truncated; /* the frame is shorter than its IP header says */
	u32 l3;
	u32 ip_payload; /* 0 unless the frame has all of its IP headers, and is no fragment */
	u32 l4; /* 0 unless there is a whole TCP or UDP header */
	u32 bth; /* where a RoCE packet's transport headers start, or 0 in any other frame */
	u32 end; /* of the IP or RoCEv1 packet, or of the frame if that comes first */

	/* What the e-switch knows of the frame, and the PF's flow tables can match. */
	u16 source_port;
	u32 sqn; /* the sending SQ or QP */
	u32 metadata;

	/*
	 * The function that sent the frame. For a frame from the wire, it and the rest are zero, and
	 * so they are for one that the e-switch has brought from another function.
	 */
	struct mink_function *source;
	u32 qpn; /* the sending QP, or 0 if an Ethernet SQ sent the frame */
	bool block_loopback; /* that QP does not receive its own multicast */
	u32 transport_domain; /* of the sending SQ */
};

/* `len` is at least the length of an Ethernet header. */
void mink_frame_parse(struct mink_frame *frame, const u8 *data, u32 len);
/* The same for one segment of an LSO, whose IP header does not hold its length yet. */
void mink_frame_parse_segment(struct mink_frame *frame, const u8 *data, u32 len);
/* Writes the lengths into the IP and UDP headers of such a frame, whose bytes `data` is. */
void mink_frame_set_lengths(const struct mink_frame *frame, u8 *data);
/* Both copy the frame to `to`, and describe the copy. The second needs a frame with a tag. */
void mink_frame_add_tag(struct mink_frame *frame, u8 *to, u16 tci);
void mink_frame_remove_tag(struct mink_frame *frame, u8 *to);
/* Describes other bytes, as a frame that has come the same way. */
void mink_frame_replace(struct mink_frame *frame, const u8 *data, u32 len);
/* The ones' complement sum of the TCP or UDP packet with its pseudo-header, not inverted. */
u16 mink_l4_sum(const struct mink_frame *frame);
u16 mink_pseudo_sum(const struct mink_frame *frame);

static inline enum mink_direction mink_frame_direction(const struct mink_frame *frame)
{
	return frame->source ? MINK_TX : MINK_RX;
}

/* The function that answers for a frame on its way through the port. */
static inline struct mink_function *mink_frame_owner(const struct mink_frame *frame,
						     const struct mink_runtime *runtime)
{
	return frame->source ?: mink_pf(runtime);
}

static inline bool mink_is_roce(const struct mink_frame *frame)
{
	return frame->bth;
}

/* For a RoCE frame only. */
static inline bool mink_is_roce_v1(const struct mink_frame *frame)
{
	return !frame->ip_version;
}

/* Returns the source IP address, or a GRH's source GID. The destination follows it. */
static inline const u8 *mink_ip_addresses(const struct mink_frame *frame)
{
	return frame->data + frame->l3 +
	       (frame->ip_version == 4 ? MINK_IPV4_SOURCE : MINK_IPV6_SOURCE);
}

/* Returns IPv4's type of service or IPv6's traffic class: the DSCP, and then two bits of ECN. */
static inline u8 mink_ip_class(const struct mink_frame *frame)
{
	const u8 *ip = frame->data + frame->l3;

	return frame->ip_version == 4 ? ip[MINK_IPV4_TOS] : mink_load16(ip) >> 4;
}

enum mink_ecn {
	MINK_ECN_NOT_ECT = 0,
	MINK_ECN_ECT0 = 2,
	MINK_ECN_CE = 3,
	MINK_ECN_MASK = 3,
};

static inline enum mink_ecn mink_ecn_of(const struct mink_frame *frame)
{
	return frame->ip_version ? mink_ip_class(frame) & MINK_ECN_MASK : MINK_ECN_NOT_ECT;
}

static inline u32 mink_ip_address_len(const struct mink_frame *frame)
{
	return frame->ip_version == 4 ? 4 : 16;
}

#endif
