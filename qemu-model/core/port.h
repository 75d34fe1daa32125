/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The Ethernet port: its state, its addresses and its counters. */
#ifndef MINK_CORE_PORT_H
#define MINK_CORE_PORT_H

#include "core/firmware.h"
#include "core/limits.h"
#include "core/object.h"
#include "firmware-iface/counters.h"

#define MINK_MAC_LEN 6
#define MINK_ETH_HEADER 14
#define MINK_VLAN_TAG 4
#define MINK_FCS 4

/* The frame that a task is building. */
struct mink_frame {
	u32 len;
	bool roce;
	u32 sender; /* RoCE: a QP that its own multicast must skip. Otherwise a transport domain. */
	u32 qpn; /* RoCE: the QP that it comes from */
	u8 data[MINK_MAX_PORT_MTU];
};

struct mink_gid {
	u8 ip[16]; /* IPv4 addresses are mapped into IPv6 */
	u8 mac[MINK_MAC_LEN];
	u16 vlan;
	bool valid;
	bool tagged;
	bool ipv4;
};

enum mink_direction {
	MINK_RX,
	MINK_TX
};
enum mink_cast {
	MINK_UNICAST,
	MINK_MULTICAST,
	MINK_BROADCAST,
	MINK_CASTS
};

struct mink_traffic {
	u64 packets;
	u64 octets;
};

/* What the driver's queues sent and got, loopback included. */
struct mink_vport_counters {
	struct mink_traffic roce[2][MINK_CASTS];
	struct mink_traffic eth[2][MINK_CASTS];
	struct mink_traffic errors[2];
};

/* What crossed the wire. */
struct mink_wire_counters {
	struct mink_traffic by_cast[2][MINK_CASTS];
	struct mink_traffic by_priority[2][8];
	u64 rx_by_size[10];
	u64 rx_too_long;
	u64 discards[2];
};

struct mink_port {
	bool carrier;
	bool flapping; /* a fault holds the link down */
	bool congested; /* a fault delays as many frames as it should */
	bool paused; /* the host has asked for no more frames */
	u64 resumed; /* when the last pause ended, or 0 */
	u32 forced_acks; /* frames sent in spite of the pause */
	bool admin_up;
	bool roce_enabled;
	u16 mtu;
	u16 vport_mtu;
	u16 qkey_violations;
	bool promisc_uc, promisc_mc, promisc_all;
	u8 mac[MINK_MAC_LEN];
	u8 node_description[64];

	struct mink_gid gids[MINK_GIDS];
	u32 gids_end; /* no valid entry from here on */
	struct mink_qp *qp1;
	LIST_HEAD(, mink_mcg) groups;
	struct mink_flow_table *root;

	struct mink_vport_counters vport;
	struct mink_wire_counters wire;
};

static inline bool mink_port_is_up(const struct mink_port *port)
{
	return port->carrier && port->admin_up && !port->flapping;
}

static inline enum mink_cast mink_cast_of(const u8 *mac)
{
	if (!(mac[0] & 1))
		return MINK_UNICAST;
	return memcmp(mac, "\xff\xff\xff\xff\xff\xff", MINK_MAC_LEN) ? MINK_MULTICAST :
								       MINK_BROADCAST;
}

static inline void mink_traffic_add(struct mink_traffic *traffic, u32 len)
{
	traffic->packets++;
	traffic->octets += len + MINK_FCS;
}

/* port.c */
void mink_port_reset(struct mink_dev *dev);
void mink_port_set_state(struct mink_dev *dev, bool carrier, bool admin_up);
void mink_port_set_flapping(struct mink_dev *dev, bool flapping);
/* Whether a RoCE frame for `dmac` could leave now. */
bool mink_port_can_send(const struct mink_port *port, const u8 *dmac);
/* Sends dev->frame to the wire, back into the device, or both. */
void mink_port_transmit(struct mink_dev *dev);
void mink_port_receive(struct mink_dev *dev, const u8 *frame, size_t len);
/* The halves of those two that come after the link's faults. */
void mink_port_forward(struct mink_dev *dev, const u8 *frame, u32 len, bool roce, u32 sender);
void mink_port_accept(struct mink_dev *dev, const u8 *frame, u32 len);

/* vport.c */
mink_handler mink_query_vport_state, mink_query_vport, mink_modify_vport;
mink_handler mink_set_roce_address, mink_query_pkey;

/* registers.c */
mink_handler mink_access_reg;

/* counters.c */
extern const struct mink_class mink_q_counter_class;
/* Adds one to a MINK_Q_COUNTER_ field of a set, if the set exists. */
void mink_count(struct mink_dev *dev, u8 set, unsigned int field);
void mink_count_wire(struct mink_port *port, enum mink_direction dir, const u8 *frame, u32 len);
int mink_read_ppcnt(struct mink_dev *dev, struct mink_cmd *cmd, u8 *reg);
mink_handler mink_query_q_counter, mink_query_vport_counter;

#endif
