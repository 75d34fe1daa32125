/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RoCEv2 packets: their opcodes and headers, to and from frames. */
#ifndef MINK_CORE_ROCE_H
#define MINK_CORE_ROCE_H

#include "core/device.h"
#include "core/inet.h"

#define MINK_ROCE_PORT 4791
#define MINK_BTH_BYTES 12
#define MINK_ICRC_BYTES 4
#define MINK_PSN_MASK 0xffffffU
#define MINK_MULTICAST_QPN 0xffffffU
#define MINK_DEFAULT_PKEY 0xffff

/* The high three bits of an opcode. */
enum mink_transport {
	MINK_RC = 0x00,
	MINK_UC = 0x20,
	MINK_UD = 0x60,
	MINK_XRC = 0xa0,
};

/* The low five. */
enum mink_operation {
	MINK_SEND_FIRST = 0x00,
	MINK_SEND_MIDDLE = 0x01,
	MINK_SEND_LAST = 0x02,
	MINK_SEND_LAST_IMM = 0x03,
	MINK_SEND_ONLY = 0x04,
	MINK_SEND_ONLY_IMM = 0x05,
	MINK_WRITE_FIRST = 0x06,
	MINK_WRITE_MIDDLE = 0x07,
	MINK_WRITE_LAST = 0x08,
	MINK_WRITE_LAST_IMM = 0x09,
	MINK_WRITE_ONLY = 0x0a,
	MINK_WRITE_ONLY_IMM = 0x0b,
	MINK_READ_REQUEST = 0x0c,
	MINK_READ_RESPONSE_FIRST = 0x0d,
	MINK_READ_RESPONSE_MIDDLE = 0x0e,
	MINK_READ_RESPONSE_LAST = 0x0f,
	MINK_READ_RESPONSE_ONLY = 0x10,
	MINK_ACKNOWLEDGE = 0x11,
	MINK_ATOMIC_ACKNOWLEDGE = 0x12,
	MINK_COMPARE_SWAP = 0x13,
	MINK_FETCH_ADD = 0x14,
	MINK_SEND_LAST_INVALIDATE = 0x16,
	MINK_SEND_ONLY_INVALIDATE = 0x17,
	MINK_FLUSH = 0x1c,
	MINK_ATOMIC_WRITE = 0x1d,
	MINK_OPERATIONS = 0x20,
};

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

/* roce.c: 0 if the transport has no such operation. */
u32 mink_packet_flags(enum mink_transport transport, enum mink_operation operation);

/*
 * Building a packet in dev->frame: begin writes the headers and returns where
 * the payload goes. Nothing is sent unless finish follows.
 */
u8 *mink_roce_begin(struct mink_dev *dev, const struct mink_av *av,
		    const struct mink_packet *packet);
void mink_roce_finish(struct mink_dev *dev, const struct mink_av *av,
		      const struct mink_packet *packet, u8 *payload);

bool mink_is_roce(const struct mink_headers *h);
/* Returns why the frame must be dropped, or NULL. */
const char *mink_roce_parse(struct mink_dev *dev, const struct mink_headers *h,
			    struct mink_packet *packet);

/* roce_rx.c: false if the frame is not for a GID or group of this port. */
bool mink_roce_receive(struct mink_dev *dev, const struct mink_headers *h, u32 skip_qpn);

#endif
