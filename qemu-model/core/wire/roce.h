/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RoCE packets: their opcodes and headers, to and from frames. */
#ifndef MINK_CORE_WIRE_ROCE_H
#define MINK_CORE_WIRE_ROCE_H

#include "core/base/function.h"
#include "core/wire/frame.h"
#include "core/wire/pause.h"

#define MINK_BTH_BYTES 12
#define MINK_ICRC_BYTES 4
#define MINK_MULTICAST_QPN 0xffffffU
#define MINK_DEFAULT_PKEY 0xffff

enum mink_packet_flags {
	/* The headers that a packet has after its BTH, in their order on the wire. */
	MINK_HAS_DETH = BIT(0),
	MINK_HAS_XRCETH = BIT(1),
	MINK_HAS_DCETH = BIT(2),
	MINK_HAS_DCKETH = BIT(3),
	MINK_HAS_FETH = BIT(4),
	MINK_HAS_RETH = BIT(5),
	MINK_HAS_ATOMICETH = BIT(6),
	MINK_HAS_AETH = BIT(7),
	MINK_HAS_ATOMICACKETH = BIT(8),
	MINK_HAS_IMM = BIT(9),
	MINK_HAS_IETH = BIT(10),
	MINK_HAS_PAYLOAD = BIT(11),

	/* The packet's position in its message. */
	MINK_IS_FIRST = BIT(12),
	MINK_IS_LAST = BIT(13),

	MINK_IS_SEND = BIT(14),
	MINK_IS_WRITE = BIT(15),
	/*
	 * A READ, an atomic, a FLUSH or an ATOMIC WRITE. These count against max_rd_atomic, and
	 * need a response of their own, because an ACK does not complete them.
	 */
	MINK_IS_RD_ATOMIC = BIT(16),
	MINK_IS_RESPONSE = BIT(17),
};

/* The syndrome, which is the first byte of an AETH. */
enum mink_aeth {
	MINK_AETH_KIND = 0xe0,
	MINK_AETH_ACK = 0x1f, /* the low bits say that there is no credit count */
	MINK_AETH_RNR = 0x20, /* the low bits hold the RNR timer's code */
	MINK_AETH_NAK_SEQUENCE = 0x60,
	MINK_AETH_NAK_INVALID = 0x61,
	MINK_AETH_NAK_ACCESS = 0x62,
	MINK_AETH_NAK_OPERATION = 0x63,
};

/* A decoded packet. Only the fields of the headers that `flags` names mean anything. */
struct mink_packet {
	enum mink_transport transport;
	enum mink_operation operation;
	u32 flags;
	bool solicited;
	bool ack_request;
	bool becn; /* set only in a CNP that is being sent */
	bool marked; /* it has arrived with ECN's CE */
	u32 dqpn;
	u32 psn;

	/* DETH. A packet that is being sent always has `sqpn`, so that fault rules can match it. */
	u32 qkey, sqpn;
	u32 srqn; /* XRCETH */
	u32 session, first_psn; /* DCETH, which starts with `sqpn` */
	u64 dc_key; /* DCKETH */
	u8 placement, selectivity; /* FETH */
	u64 addr; /* RETH and AtomicETH */
	u32 rkey;
	u32 length;
	u64 swap_add, compare;
	u8 syndrome; /* AETH */
	u32 msn;
	u64 original; /* AtomicAckETH */
	/* ImmDt, or in an IETH the key to invalidate. */
	u32 imm;

	const u8 *payload; /* set only in a received packet */
	u32 payload_len;
};

struct mink_av {
	u8 dmac[MINK_MAC_LEN];
	u8 dgid[16];
	u8 sgid_index;
	u8 tclass;
	u8 hop_limit;
	u8 priority;
	u16 udp_sport;
	u32 flow_label;
};

static inline u32 mink_psn_add(u32 psn, u32 count)
{
	return (psn + count) & MINK_PSN_MASK;
}

/* Returns how far PSN `a` is after PSN `b`, which is below 0 if it comes before. */
static inline s32 mink_psn_diff(u32 a, u32 b)
{
	return (s32)((a - b) << 8) >> 8;
}

/* Returns the number of packets that a message takes. An empty message takes one. */
static inline u32 mink_packet_count(u32 bytes, u32 mtu)
{
	return bytes ? (bytes - 1) / mtu + 1 : 1;
}

/* Where the packets for that address go, as far as pauses are concerned. */
struct mink_flow_class mink_av_flow(const struct mink_function *fn, const struct mink_av *av);
/* Describes the syndrome of a NAK. */
const char *mink_nak_name(u8 syndrome);
/* Returns the flags of a packet, or 0 if the transport has no such operation. */
u32 mink_packet_flags(enum mink_transport transport, enum mink_operation operation);

/*
 * These two build a packet in the port's buffer. The first writes the headers, and returns
 * where the payload goes. Nothing is sent unless the second follows it.
 */
u8 *mink_roce_begin(struct mink_function *fn, const struct mink_av *av,
		    const struct mink_packet *packet);
void mink_roce_finish(struct mink_function *fn, const struct mink_av *av,
		      const struct mink_packet *packet, u8 *payload);

/* Returns NULL for any frame but RoCE. What an Ethernet queue sends does not count as that. */
const u8 *mink_find_bth(const struct mink_frame *frame);
/* Gives a RoCE frame's source or destination as a GID. */
void mink_frame_gid(const struct mink_frame *frame, bool source, u8 *gid);
/* Checks and decodes a RoCE frame. Returns why it must be dropped, or NULL. */
const char *mink_roce_parse(struct mink_function *fn, const struct mink_frame *frame,
			    struct mink_packet *packet);

#endif
