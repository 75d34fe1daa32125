// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The port and its one RoCEv2 address. */
#include <arpa/inet.h>
#include <sys/random.h>
#include <unistd.h>

#include <firmware-iface/eswitch.h>
#include <firmware-iface/port.h>

#include "device.h"

#define MAX_REGISTER_BYTES 0x100
#define LINK_MS 20000
#define LOCAL_UNICAST 0x02

int mink_vfio_register_access(struct mink_vfio *dev, unsigned int id, bool write, uint8_t *data,
			      size_t bytes)
{
	uint8_t message[MINK_IN_BYTES + MAX_REGISTER_BYTES] = {};

	mink_set(message, MINK_IN_OP_MOD,
		 write ? MINK_ACCESS_REG_OP_WRITE : MINK_ACCESS_REG_OP_READ);
	mink_set(message, MINK_ACCESS_REG_ID, id);
	memcpy(mink_at(message, MINK_ACCESS_REG_DATA), data, bytes);
	if (mink_vfio_exec(dev, MINK_OP_ACCESS_REG, message, MINK_IN_BYTES + bytes, message,
			   MINK_IN_BYTES + bytes))
		return -1;
	memcpy(data, mink_at(message, MINK_ACCESS_REG_DATA), bytes);
	return 0;
}

static int enable_roce(struct mink_vfio *dev)
{
	uint8_t in[MINK_MODIFY_VPORT_IN_BYTES] = {}, caps[MINK_CAP_BYTES];

	if (mink_get(dev->caps, MINK_CAP_PORT_TYPE) != MINK_PORT_TYPE_ETH ||
	    !mink_get(dev->caps, MINK_CAP_ROCE))
		return mink_vfio_fail(EOPNOTSUPP, "the port is not set to RoCE");
	if (mink_vfio_query_caps(dev, MINK_CAP_PAGE_ROCE, caps))
		return -1;
	dev->udp_port = mink_get(caps, MINK_ROCE_CAP_MIN_UDP_SPORT);
	mink_set(mink_at(in, MINK_MODIFY_VPORT_IN_SELECT), MINK_VPORT_SELECT_ROCE_EN, 1);
	mink_set(mink_at(in, MINK_MODIFY_VPORT_IN_CONTEXT), MINK_VPORT_ROCE_EN, 1);
	return mink_vfio_exec(dev, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, in, sizeof(in), NULL, 0);
}

/* A VF asks its PF for the frames to its address, and the PF asks the card's L2 table. */
static int claim_mac(struct mink_vfio *dev)
{
	uint8_t in[MINK_MODIFY_VPORT_IN_BYTES + 8] = {};
	uint8_t *vport = mink_at(in, MINK_MODIFY_VPORT_IN_CONTEXT);

	if (!memcmp(dev->mac, in, sizeof(dev->mac))) {
		if (getrandom(dev->mac, sizeof(dev->mac), 0) < 0)
			return mink_vfio_fail(errno, "cannot choose a MAC address: %m");
		dev->mac[0] = LOCAL_UNICAST;
	}
	if (!mink_get(dev->caps, MINK_CAP_ESWITCH_MANAGER)) {
		mink_set(mink_at(in, MINK_MODIFY_VPORT_IN_SELECT), MINK_VPORT_SELECT_ADDRESSES_LIST,
			 1);
		mink_set(vport, MINK_VPORT_LIST_SIZE, 1);
		memcpy(mink_at(vport, MINK_VPORT_LIST) + 2, dev->mac, sizeof(dev->mac));
		return mink_vfio_exec(dev, MINK_OP_MODIFY_NIC_VPORT_CONTEXT, in, sizeof(in), NULL,
				      0);
	}
	if (!mink_get(dev->caps, MINK_CAP_LOG_MAX_L2_TABLE))
		return 0;
	memcpy(mink_at(in, MINK_L2_ENTRY_IN_MAC_ADDRESS) + 2, dev->mac, sizeof(dev->mac));
	return mink_vfio_exec(dev, MINK_OP_SET_L2_TABLE_ENTRY, in, MINK_L2_ENTRY_IN_BYTES, NULL, 0);
}

static int set_address(struct mink_vfio *dev, const char *ip)
{
	uint8_t in[MINK_SET_ROCE_ADDRESS_IN_BYTES] = {};
	uint8_t *address = mink_at(in, MINK_SET_ROCE_ADDRESS_IN_ADDRESS);
	uint8_t gid[16] = { [10] = 0xff, 0xff };
	bool is_ipv4 = inet_pton(AF_INET, ip, gid + 12);

	if (!is_ipv4 && !inet_pton(AF_INET6, ip, gid))
		return mink_vfio_fail(EINVAL, "'%s' is not an IP address", ip);
	memcpy(dev->gid, gid, sizeof(gid));
	memcpy(mink_at(address, MINK_ROCE_ADDR_GID), gid, sizeof(gid));
	memcpy(mink_at(address, MINK_ROCE_ADDR_MAC_HIGH) + 2, dev->mac, sizeof(dev->mac));
	mink_set(address, MINK_ROCE_ADDR_VERSION, MINK_ROCE_VERSION_2);
	mink_set(address, MINK_ROCE_ADDR_L3_TYPE,
		 is_ipv4 ? MINK_ROCE_L3_TYPE_IPV4 : MINK_ROCE_L3_TYPE_IPV6);
	return mink_vfio_exec(dev, MINK_OP_SET_ROCE_ADDRESS, in, sizeof(in), NULL, 0);
}

static int raise_link(struct mink_vfio *dev)
{
	int64_t deadline = mink_vfio_milliseconds() + LINK_MS;
	uint8_t paos[MINK_PAOS_BYTES] = {};

	mink_set(paos, MINK_PAOS_LOCAL_PORT, MINK_PORT);
	mink_set(paos, MINK_PAOS_ADMIN_STATUS, MINK_PORT_UP);
	mink_set(paos, MINK_PAOS_ASE, 1);
	if (mink_vfio_register_access(dev, MINK_REG_PAOS, true, paos, sizeof(paos)))
		return -1;
	while (!mink_vfio_register_access(dev, MINK_REG_PAOS, false, paos, sizeof(paos))) {
		if (mink_get(paos, MINK_PAOS_OPER_STATUS) == MINK_PORT_UP)
			return 0;
		if (mink_vfio_milliseconds() > deadline)
			return mink_vfio_fail(ENETDOWN, "the port has no carrier");
		usleep(50000);
	}
	return -1;
}

int mink_vfio_port_up(struct mink_vfio *dev, const char *ip)
{
	return -(enable_roce(dev) || claim_mac(dev) || set_address(dev, ip) || raise_link(dev));
}
