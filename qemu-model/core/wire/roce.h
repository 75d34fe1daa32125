/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RoCEv2 packets: their opcodes and headers, to and from frames. */
#ifndef MINK_CORE_WIRE_ROCE_H
#define MINK_CORE_WIRE_ROCE_H

#include "core/base/function.h"
#include "core/wire/frame.h"

#define MINK_ROCE_PORT 4791
#define MINK_BTH_BYTES 12
#define MINK_ICRC_BYTES 4
#define MINK_MULTICAST_QPN 0xffffffU
#define MINK_DEFAULT_PKEY 0xffff

enum mink_packet_flags {
	/* Its headers after the BTH, in their order on the wire. */
	MINK_HAS_DETH = BIT(0),
	MINK_HAS_XRCETH = BIT(1),
	MINK_HAS_FETH = BIT(2),
	MINK_HAS_RETH = BIT(3),
	MINK_HAS_ATOMICETH = BIT(4),
	MINK_HAS_AETH = BIT(5),
	MINK_HAS_ATOMICACKETH = BIT(6),
	MINK_HAS_IMM = BIT(7),
	MINK_HAS_IETH = BIT(8),
	MINK_HAS_PAYLOAD = BIT(9),

	/* Its place in a message. */
	MINK_IS_FIRST = BIT(10),
	MINK_IS_LAST = BIT(11),

	MINK_IS_SEND = BIT(12),
	MINK_IS_WRITE = BIT(13),
	MINK_IS_RD_ATOMIC = BIT(14), /* a request that an ACK alone does not complete */
	MINK_IS_RESPONSE = BIT(15),
};

/* The first byte of an AETH. */
enum mink_aeth {
	MINK_AETH_KIND = 0xe0,
	MINK_AETH_ACK = 0x1f, /* with no count of credits */
	MINK_AETH_RNR = 0x20, /* plus the timer's code */
	MINK_AETH_NAK_SEQUENCE = 0x60,
	MINK_AETH_NAK_INVALID = 0x61,
	MINK_AETH_NAK_ACCESS = 0x62,
	MINK_AETH_NAK_OPERATION = 0x63,
};

/* Only the fields of the headers in `flags` mean anything. */
struct mink_packet {
	enum mink_transport transport;
	enum mink_operation operation;
	u32 flags;
	bool solicited;
	bool ack_request;
	u32 dqpn;
	u32 psn;

	u32 qkey, sqpn; /* DETH; every packet that is being sent has the second */
	u32 srqn; /* XRCETH */
	u8 placement, selectivity; /* FETH */
	u64 addr; /* RETH and AtomicETH */
	u32 rkey;
	u32 length;
	u64 swap_add, compare;
	u8 syndrome; /* AETH */
	u32 msn;
	u64 original; /* AtomicAckETH */
	u32 imm; /* or the key to invalidate */

	const u8 *payload; /* of a received packet */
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

/* How far `a` is after `b`, or below 0, before it. */
static inline s32 mink_psn_diff(u32 a, u32 b)
{
	return (s32)((a - b) << 8) >> 8;
}

/* The packets that carry `bytes`. An empty message takes one. */
static inline u32 mink_packet_count(u32 bytes, u32 mtu)
{
	return bytes ? (bytes - 1) / mtu + 1 : 1;
}

/* Describes the syndrome of a NAK. */
const char *mink_nak_name(u8 syndrome);
/* roce.c: 0 if the transport has no such operation. */
u32 mink_packet_flags(enum mink_transport transport, enum mink_operation operation);

/*
 * Building a packet in fn->frame: begin writes the headers and returns where
 * the payload goes. Nothing is sent unless finish follows.
 */
u8 *mink_roce_begin(struct mink_function *fn, const struct mink_av *av,
		    const struct mink_packet *packet);
void mink_roce_finish(struct mink_function *fn, const struct mink_av *av,
		      const struct mink_packet *packet, u8 *payload);

bool mink_is_roce(const struct mink_frame *frame);
/* Returns why the frame must be dropped, or NULL. */
const char *mink_roce_parse(struct mink_function *fn, const struct mink_frame *frame,
			    struct mink_packet *packet);

#endif
