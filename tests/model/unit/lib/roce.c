// SPDX-License-Identifier: GPL-2.0-or-later
/* Building and parsing RoCE packets. */
#include <endian.h>
#include <zlib.h>

#include "frame.h"

#define ROCE_PORT 4791
#define ROCE_V1 0x8915
#define NEXT_IS_BTH 0x1b

struct cursor {
	uint8_t *to; /* when building */
	const uint8_t *from;
	uint32_t bit;
};

static void field(struct cursor *c, uint64_t *value, int bits)
{
	for (; bits--; c->bit++) {
		int shift = 7 - c->bit % 8;

		if (value && c->to)
			c->to[c->bit / 8] |= (*value >> bits & 1) << shift;
		else if (value)
			*value = *value << 1 | (c->from[c->bit / 8] >> shift & 1);
	}
}

static void walk_bth(struct cursor *c, struct mink_wire_packet *p, uint64_t *pad)
{
	field(c, &p->opcode, 8);
	field(c, &p->solicited, 1);
	field(c, NULL, 1);
	field(c, pad, 2);
	field(c, &p->version, 4);
	field(c, &p->pkey, 16);
	field(c, NULL, 8);
	field(c, &p->dqpn, 24);
	field(c, &p->ack_request, 1);
	field(c, NULL, 7);
	field(c, &p->psn, 24);
}

/* Returns the bytes of all the transport headers. */
static uint32_t walk(struct cursor c, struct mink_wire_packet *p, uint64_t *pad)
{
	int op;

	walk_bth(&c, p, pad);
	op = p->opcode & 0x1f;
	if ((p->opcode & 0xe0) == ON_UD) {
		field(&c, &p->qkey, 32);
		field(&c, &p->sqpn, 32);
	}
	if ((p->opcode & 0xe0) == ON_XRC && (op < RESPONSE_FIRST || op > ATOMIC_ACKNOWLEDGE))
		field(&c, &p->srqn, 32);
	if ((p->opcode & 0xe0) == ON_DC && (op < RESPONSE_FIRST || op > ATOMIC_ACKNOWLEDGE)) {
		field(&c, &p->sqpn, 32);
		field(&c, &p->session, 32);
		field(&c, &p->first_psn, 32);
	}
	if (p->opcode == (ON_DC | DC_CONNECT))
		field(&c, &p->dc_key, 64);

	switch (op) {
	case FLUSH_REQUEST:
		field(&c, &p->selectivity, 28);
		field(&c, &p->placement, 4);
		/* fall through */
	case WRITE_FIRST:
	case WRITE_ONLY:
	case WRITE_ONLY_IMM:
	case READ_REQUEST:
	case ATOMIC_WRITE_REQUEST:
		field(&c, &p->addr, 64);
		field(&c, &p->rkey, 32);
		field(&c, &p->length, 32);
		break;
	case COMPARE_SWAP:
	case FETCH_ADD:
		field(&c, &p->addr, 64);
		field(&c, &p->rkey, 32);
		field(&c, &p->operand, 64);
		field(&c, &p->compare, 64);
		break;
	case RESPONSE_FIRST:
	case RESPONSE_LAST ... ATOMIC_ACKNOWLEDGE:
		field(&c, &p->syndrome, 8);
		field(&c, &p->msn, 24);
		if (op == ATOMIC_ACKNOWLEDGE)
			field(&c, &p->original, 64);
	}
	if (op == SEND_LAST_IMM || op == SEND_ONLY_IMM || op == WRITE_LAST_IMM ||
	    op == WRITE_ONLY_IMM || op == SEND_LAST_INVALIDATE || op == SEND_ONLY_INVALIDATE)
		field(&c, &p->imm, 32);
	return c.bit / 8;
}

static uint32_t get16(const uint8_t *p)
{
	return p[0] << 8 | p[1];
}

static uint32_t ip_offset(const uint8_t *frame)
{
	return get16(frame + 12) == 0x8100 ? 18 : 14;
}

static uint32_t ip_header_len(const uint8_t *ip)
{
	return ip[0] >> 4 == 6 ? 40 : 20;
}

static uint32_t bth_offset(const uint8_t *frame)
{
	const uint8_t *ip = frame + ip_offset(frame);

	return ip_offset(frame) + (get16(ip - 2) == ROCE_V1 ? 40 : ip_header_len(ip) + 8);
}

static uint32_t icrc(const uint8_t *frame, uint32_t len)
{
	uint8_t masked[8 + MINK_WIRE_MAX_FRAME], *ip = masked + 8;
	uint8_t *bth = ip + bth_offset(frame) - ip_offset(frame);
	uint32_t covered = len - 4 - ip_offset(frame);

	memset(masked, 0xff, 8);
	memcpy(ip, frame + ip_offset(frame), covered);
	if (ip[0] >> 4 == 6) {
		ip[0] |= 0x0f;
		ip[1] = ip[2] = ip[3] = ip[7] = 0xff;
	} else {
		ip[1] = ip[8] = ip[10] = ip[11] = 0xff;
	}
	if (get16(frame + ip_offset(frame) - 2) != ROCE_V1)
		bth[-2] = bth[-1] = 0xff;
	bth[4] = 0xff;
	return htole32(crc32(0, masked, 8 + covered));
}

void mink_wire_seal(uint8_t *frame, uint32_t len)
{
	uint32_t crc = icrc(frame, len);

	memcpy(frame + len - 4, &crc, 4);
}

/* Turns a frame with IPv6 and UDP headers into one with a GRH. Returns its new length. */
static uint32_t to_v1(uint8_t *frame, uint32_t len)
{
	uint8_t *grh = frame + ip_offset(frame);
	uint32_t rest = frame + len - (grh + 48);

	grh[-2] = ROCE_V1 >> 8;
	grh[-1] = ROCE_V1 & 0xff;
	grh[4] = rest >> 8;
	grh[5] = rest;
	grh[6] = NEXT_IS_BTH;
	memmove(grh + 40, grh + 48, rest);
	return len - 8;
}

uint32_t mink_wire_build_roce(uint8_t *frame, struct mink_wire_inet inet,
			      struct mink_wire_packet packet)
{
	uint8_t body[MINK_WIRE_MAX_FRAME] = {}, *ip;
	uint64_t pad = -packet.len % 4;
	uint32_t headers, len;

	if (!packet.pkey)
		packet.pkey = 0xffff;
	headers = walk((struct cursor){ .to = body }, &packet, &pad);
	if (packet.payload)
		memcpy(body + headers, packet.payload, packet.len);
	else
		memset(body + headers, 0x77, packet.len);

	inet.ipv6 |= inet.v1;
	inet.dport = ROCE_PORT;
	inet.payload = body;
	inet.len = headers + packet.len + pad + 4;
	len = mink_wire_build_inet(frame, &inet);
	ip = frame + ip_offset(frame);
	memset(ip + ip_header_len(ip) + 6, 0, 2);
	if (inet.v1)
		len = to_v1(frame, len);
	mink_wire_seal(frame, len);
	return len;
}

bool mink_wire_parse_roce(const uint8_t *frame, uint32_t len, struct mink_wire_packet *packet)
{
	const uint8_t *ip = frame + ip_offset(frame), *udp = ip + ip_header_len(ip);
	const uint8_t *bth = frame + bth_offset(frame), *end = frame + len;
	bool ipv6 = ip[0] >> 4 == 6;
	uint32_t headers, crc;
	uint64_t pad = 0;

	*packet = (struct mink_wire_packet){};
	if (get16(ip - 2) == ROCE_V1) {
		expect(ipv6 && ip[6] == NEXT_IS_BTH);
	} else if (end - udp >= 8 && ip[ipv6 ? 6 : 9] == UDP && get16(udp + 2) == ROCE_PORT) {
		expect_eq(get16(ip - 2), ipv6 ? 0x86dd : 0x0800);
		expect(ipv6 || mink_wire_sum(ip, 20, 0) == 0xffff);
		expect_eq(get16(udp + 4), end - udp);
	} else {
		return false;
	}
	expect_eq(get16(ip + (ipv6 ? 4 : 2)), end - (ipv6 ? ip + 40 : ip));
	expect_eq((end - bth) % 4, 0);
	crc = icrc(frame, len);
	expect_bytes(end - 4, &crc, 4);

	headers = walk((struct cursor){ .from = bth }, packet, &pad);
	packet->payload = bth + headers;
	expect(packet->payload + pad + 4 <= end);
	packet->len = end - 4 - pad - packet->payload;
	expect_eq(packet->version, 0);
	expect_eq(packet->pkey, 0xffff);
	return true;
}

void mink_wire_set_gid(struct mink_drv *drv, uint8_t index, enum mink_drv_gid gid, bool v1)
{
	uint8_t *in =
		mink_drv_prepare(drv, MINK_OP_SET_ROCE_ADDRESS, MINK_SET_ROCE_ADDRESS_IN_BYTES);
	uint8_t *address = mink_at(in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);
	struct mink_wire_inet inet = mink_wire_between(drv->id, drv->id, gid);

	mink_set(in, MINK_SET_ROCE_ADDRESS_IN_INDEX, index);
	memcpy(address, inet.source, sizeof(inet.source));
	memcpy(mink_at(address, MINK_ROCE_ADDR_MAC_HIGH) + 2, inet.smac, sizeof(inet.smac));
	mink_set(address, MINK_ROCE_ADDR_VLAN_VALID, !!inet.tci);
	mink_set(address, MINK_ROCE_ADDR_VLAN_ID, inet.tci);
	mink_set(address, MINK_ROCE_ADDR_VERSION, v1 ? MINK_ROCE_VERSION_1 : MINK_ROCE_VERSION_2);
	if (inet.ipv6 && !v1)
		mink_set(address, MINK_ROCE_ADDR_L3_TYPE, MINK_ROCE_L3_TYPE_IPV6);
	mink_drv_run(drv);
}
