/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Frames, written and read from the standards. None of the model's code is used. */
#ifndef MINK_UNIT_FRAME_H
#define MINK_UNIT_FRAME_H

#include "driver/driver.h"

#define MINK_WIRE_MAX_FRAME 10240

enum {
	TCP = 6,
	UDP = 17,
};

/* A TCP or UDP packet in an Ethernet frame. */
struct mink_wire_inet {
	uint8_t dmac[6], smac[6];
	uint16_t tci; /* 0: no tag */
	bool ipv6;
	bool v1; /* for mink_wire_build_roce(): a GRH takes the place of IP and UDP */
	uint8_t source[16], destination[16]; /* IPv4 in the last 4 bytes */
	uint16_t id;
	uint8_t protocol;
	uint16_t sport, dport;
	uint32_t sequence;
	uint8_t tcp_flags;
	const uint8_t *payload;
	uint32_t len;
};

struct mink_wire_inet mink_wire_between(uint8_t from, uint8_t to, enum mink_drv_gid gid);
/* Returns the frame's length. The checksums are right. */
uint32_t mink_wire_build_inet(uint8_t *frame, const struct mink_wire_inet *inet);
uint16_t mink_wire_sum(const uint8_t *data, uint32_t len, uint32_t sum);

/* The low five bits of a BTH opcode. */
enum {
	SEND_FIRST,
	SEND_MIDDLE,
	SEND_LAST,
	SEND_LAST_IMM,
	SEND_ONLY,
	SEND_ONLY_IMM,
	WRITE_FIRST,
	WRITE_MIDDLE,
	WRITE_LAST,
	WRITE_LAST_IMM,
	WRITE_ONLY,
	WRITE_ONLY_IMM,
	READ_REQUEST,
	RESPONSE_FIRST,
	RESPONSE_MIDDLE,
	RESPONSE_LAST,
	RESPONSE_ONLY,
	ACKNOWLEDGE,
	ATOMIC_ACKNOWLEDGE,
	COMPARE_SWAP,
	FETCH_ADD,
	SEND_LAST_INVALIDATE = 0x16,
	SEND_ONLY_INVALIDATE,
	FLUSH_REQUEST = 0x1c,
	ATOMIC_WRITE_REQUEST,
	DC_CONNECT,
	DC_ACCEPT,
};

/* The high three. */
enum {
	ON_RC = 0x00,
	ON_UC = 0x20,
	ON_UD = 0x60,
	ON_XRC = 0xa0,
	ON_DC = 0xc0, /* as docs/dc.md has it */
};

/* AETH syndromes. */
enum {
	ACK = 0x1f,
	RNR_NAK = 0x20,
	NAK_SEQUENCE = 0x60,
	NAK_INVALID,
	NAK_ACCESS,
	NAK_OPERATION,
};

/* One type for every field lets one function both read and write them. */
struct mink_wire_packet {
	uint64_t opcode, solicited, version, pkey, dqpn, ack_request, psn;
	uint64_t qkey, sqpn, srqn, selectivity, placement;
	uint64_t session, first_psn, dc_key;
	uint64_t addr, rkey, length, operand, compare;
	uint64_t syndrome, msn, original, imm;
	const uint8_t *payload; /* NULL: bytes of 0x77 */
	uint32_t len;
};

uint32_t mink_wire_build_roce(uint8_t *frame, struct mink_wire_inet inet,
			      struct mink_wire_packet packet);
/* Sets entry `index` of the GID table to the address and VLAN of `gid`, for either version. */
void mink_wire_set_gid(struct mink_drv *drv, uint8_t index, enum mink_drv_gid gid, bool v1);
/* Makes the ICRC of a RoCE frame right again. */
void mink_wire_seal(uint8_t *frame, uint32_t len);
/* False for other traffic. Fails the test if a length, a checksum or the ICRC is wrong. */
bool mink_wire_parse_roce(const uint8_t *frame, uint32_t len, struct mink_wire_packet *packet);

#endif
