// SPDX-License-Identifier: GPL-2.0-or-later
/* Building Ethernet frames that hold TCP or UDP. */
#include "frame.h"

struct mink_wire_inet mink_wire_between(uint8_t from, uint8_t to, enum mink_drv_gid gid)
{
	struct mink_wire_inet inet = {
		.tci = gid >= MINK_DRV_IPV4_VLAN ? MINK_DRV_VLAN : 0,
		.ipv6 = gid == MINK_DRV_IPV6 || gid == MINK_DRV_IPV6_VLAN,
		.protocol = UDP,
		.sport = 1000,
		.dport = 2000,
	};

	mink_drv_mac(from, inet.smac);
	mink_drv_mac(to, inet.dmac);
	mink_drv_gid(from, gid, inet.source);
	mink_drv_gid(to, gid, inet.destination);
	return inet;
}

uint16_t mink_wire_sum(const uint8_t *data, uint32_t len, uint32_t sum)
{
	for (uint32_t i = 0; i < len; i++)
		sum += i % 2 ? data[i] : data[i] << 8;
	return sum ? (sum - 1) % 0xffff + 1 : 0;
}

static uint8_t *put(uint8_t *p, uint64_t value, int bytes)
{
	while (bytes--)
		*p++ = value >> bytes * 8;
	return p;
}

static uint8_t *put_bytes(uint8_t *p, const uint8_t *bytes, uint32_t len)
{
	if (len)
		memcpy(p, bytes, len);
	return p + len;
}

static uint8_t *put_ip(uint8_t *ip, const struct mink_wire_inet *inet, uint32_t l4_len)
{
	uint8_t *p;

	if (inet->ipv6) {
		p = put(put(ip, 6 << 28, 4), l4_len << 16 | inet->protocol << 8 | 64, 4);
		return put_bytes(put_bytes(p, inet->source, 16), inet->destination, 16);
	}
	p = put(put(put(ip, 0x4500, 2), 20 + l4_len, 2), inet->id, 2);
	p = put(put(put(p, 0x4000, 2), 64 << 8 | inet->protocol, 2), 0, 2);
	p = put_bytes(put_bytes(p, inet->source + 12, 4), inet->destination + 12, 4);
	put(ip + 10, ~mink_wire_sum(ip, 20, 0), 2);
	return p;
}

uint32_t mink_wire_build_inet(uint8_t *frame, const struct mink_wire_inet *inet)
{
	bool tcp = inet->protocol == TCP;
	uint32_t l4_len = (tcp ? 20 : 8) + inet->len, addresses = inet->ipv6 ? 32 : 8;
	uint8_t *p = put_bytes(put_bytes(frame, inet->dmac, 6), inet->smac, 6), *l4;
	uint16_t checksum;

	if (inet->tci)
		p = put(put(p, 0x8100, 2), inet->tci, 2);
	l4 = put_ip(put(p, inet->ipv6 ? 0x86dd : 0x0800, 2), inet, l4_len);

	p = put(put(l4, inet->sport, 2), inet->dport, 2);
	if (tcp)
		p = put(put(put(put(p, inet->sequence, 4), 0, 4), 0x5000 | inet->tcp_flags, 2), 0,
			6);
	else
		p = put(put(p, l4_len, 2), 0, 2);
	p = put_bytes(p, inet->payload, inet->len);

	checksum = ~mink_wire_sum(l4 - addresses, addresses + l4_len, inet->protocol + l4_len);
	put(l4 + (tcp ? 16 : 6), checksum || tcp ? checksum : 0xffff, 2);
	return p - frame;
}
