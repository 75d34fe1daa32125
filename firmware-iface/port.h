/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The port: its addresses, state, registers and counters. */
#ifndef MINK_IFACE_PORT_H
#define MINK_IFACE_PORT_H

#include "field.h"

enum mink_vport_state_out_layout {
	MINK_VPORT_STATE_OUT_ADMIN_STATE = MINK_FIELD(0x0c, 7, 4),
	MINK_VPORT_STATE_OUT_STATE = MINK_FIELD(0x0c, 3, 0), /* 1: up */
};

enum mink_query_vport_in_layout {
	MINK_QUERY_VPORT_IN_OTHER_VPORT = MINK_FIELD(0x08, 31, 31),
	MINK_QUERY_VPORT_IN_LIST_TYPE = MINK_FIELD(0x0c, 26, 24),
};

enum mink_query_vport_out_layout {
	MINK_QUERY_VPORT_OUT_CONTEXT = MINK_REGION(0x10),
	MINK_QUERY_VPORT_OUT_BYTES = 0x110,
};

enum mink_modify_vport_in_layout {
	MINK_MODIFY_VPORT_IN_SELECT = MINK_REGION(0x0c),
	MINK_MODIFY_VPORT_IN_CONTEXT = MINK_REGION(0x100),
	MINK_MODIFY_VPORT_IN_BYTES = 0x200,
};

enum mink_vport_select_layout {
	MINK_VPORT_SELECT_DISABLE_UC_LOCAL_LB = MINK_FIELD(0x00, 11, 11),
	MINK_VPORT_SELECT_DISABLE_MC_LOCAL_LB = MINK_FIELD(0x00, 10, 10),
	MINK_VPORT_SELECT_MTU = MINK_FIELD(0x00, 6, 6),
	MINK_VPORT_SELECT_PROMISC = MINK_FIELD(0x00, 4, 4),
	MINK_VPORT_SELECT_PERMANENT_ADDRESS = MINK_FIELD(0x00, 3, 3),
	MINK_VPORT_SELECT_ADDRESSES_LIST = MINK_FIELD(0x00, 2, 2),
	MINK_VPORT_SELECT_ROCE_EN = MINK_FIELD(0x00, 1, 1),
};

enum mink_vport_layout {
	MINK_VPORT_DISABLE_MC_LOCAL_LB = MINK_FIELD(0x00, 2, 2),
	MINK_VPORT_DISABLE_UC_LOCAL_LB = MINK_FIELD(0x00, 1, 1),
	MINK_VPORT_ROCE_EN = MINK_FIELD(0x00, 0, 0),
	MINK_VPORT_MTU = MINK_FIELD(0x24, 15, 0),
	MINK_VPORT_SYSTEM_IMAGE_GUID = MINK_FIELD64(0x28),
	MINK_VPORT_PORT_GUID = MINK_FIELD64(0x30),
	MINK_VPORT_NODE_GUID = MINK_FIELD64(0x38),
	MINK_VPORT_QKEY_VIOLATION_COUNTER = MINK_FIELD(0x68, 31, 16),
	MINK_VPORT_PROMISC_UC = MINK_FIELD(0xf0, 31, 31),
	MINK_VPORT_PROMISC_MC = MINK_FIELD(0xf0, 30, 30),
	MINK_VPORT_PROMISC_ALL = MINK_FIELD(0xf0, 29, 29),
	MINK_VPORT_LIST_TYPE = MINK_FIELD(0xf0, 26, 24),
	MINK_VPORT_LIST_SIZE = MINK_FIELD(0xf0, 11, 0),
	MINK_VPORT_MAC = MINK_FIELD64(0xf4), /* in the low 48 bits */
	MINK_VPORT_LIST = MINK_REGION(0x100), /* 8 bytes an entry */
	MINK_VPORT_BYTES = 0x100,
};

enum mink_set_roce_address_in_layout {
	MINK_SET_ROCE_ADDRESS_IN_INDEX = MINK_FIELD(0x08, 31, 16),
	MINK_SET_ROCE_ADDRESS_IN_PORT = MINK_FIELD(0x08, 3, 0),
	MINK_SET_ROCE_ADDRESS_IN_ADDRESS = MINK_REGION(0x10),
	MINK_SET_ROCE_ADDRESS_IN_BYTES = 0x30,
};

enum mink_roce_addr_layout {
	MINK_ROCE_ADDR_GID = MINK_REGION(0x00), /* all zeros: the entry is unused */
	MINK_ROCE_ADDR_VLAN_VALID = MINK_FIELD(0x10, 28, 28),
	MINK_ROCE_ADDR_VLAN_ID = MINK_FIELD(0x10, 27, 16),
	MINK_ROCE_ADDR_MAC_HIGH = MINK_FIELD(0x10, 15, 0),
	MINK_ROCE_ADDR_MAC_LOW = MINK_FIELD(0x14, 31, 0),
	MINK_ROCE_ADDR_L3_TYPE = MINK_FIELD(0x18, 11, 8),
	MINK_ROCE_ADDR_VERSION = MINK_FIELD(0x18, 7, 0),
	MINK_ROCE_ADDR_BYTES = 0x20,
};

enum mink_roce_address {
	MINK_ROCE_L3_TYPE_IPV4 = 0,
	MINK_ROCE_L3_TYPE_IPV6 = 1,
	MINK_ROCE_VERSION_2 = 2,
};

enum mink_query_pkey_in_layout {
	MINK_QUERY_PKEY_IN_INDEX = MINK_FIELD(0x0c, 15, 0), /* 0xffff: the whole table */
};

enum mink_query_pkey_out_layout {
	MINK_QUERY_PKEY_OUT_TABLE = MINK_REGION(0x10), /* 32 bits an entry */
};

/* The input of ACCESS_REG. The output has the register's data at the same offset. */
enum mink_access_reg_layout {
	MINK_ACCESS_REG_ID = MINK_FIELD(0x08, 15, 0),
	MINK_ACCESS_REG_DATA = MINK_REGION(0x10),
};

enum mink_access_reg_mod {
	MINK_ACCESS_REG_OP_WRITE = 0,
	MINK_ACCESS_REG_OP_READ = 1,
};

enum mink_register {
	MINK_REG_PMTU = 0x5003,
	MINK_REG_PTYS = 0x5004,
	MINK_REG_PAOS = 0x5006,
	MINK_REG_PFCC = 0x5007,
	MINK_REG_PPCNT = 0x5008,
	MINK_REG_PCAM = 0x507f,
	MINK_REG_NODE_DESC = 0x6001,
	MINK_REG_HOST_ENDIANNESS = 0x7004,
};

/* Sizes count the Ethernet header, one VLAN tag and the FCS. */
enum mink_pmtu_layout {
	MINK_PMTU_LOCAL_PORT = MINK_FIELD(0x00, 23, 16),
	MINK_PMTU_MAX_MTU = MINK_FIELD(0x04, 31, 16),
	MINK_PMTU_ADMIN_MTU = MINK_FIELD(0x08, 31, 16),
	MINK_PMTU_OPER_MTU = MINK_FIELD(0x0c, 31, 16),
	MINK_PMTU_BYTES = 0x10,
};

enum mink_paos_layout {
	MINK_PAOS_LOCAL_PORT = MINK_FIELD(0x00, 23, 16),
	MINK_PAOS_ADMIN_STATUS = MINK_FIELD(0x00, 11, 8),
	MINK_PAOS_OPER_STATUS = MINK_FIELD(0x00, 3, 0),
	MINK_PAOS_ASE = MINK_FIELD(0x04, 31, 31), /* set admin_status */
	MINK_PAOS_BYTES = 0x10,
};

enum mink_port_status {
	MINK_PORT_UP = 1,
	MINK_PORT_DOWN = 2,
};

enum mink_pfcc_layout {
	MINK_PFCC_LOCAL_PORT = MINK_FIELD(0x00, 23, 16),
	MINK_PFCC_PPTX = MINK_FIELD(0x08, 31, 31),
	MINK_PFCC_PFCTX = MINK_FIELD(0x08, 23, 16),
	MINK_PFCC_PPRX = MINK_FIELD(0x0c, 31, 31),
	MINK_PFCC_PFCRX = MINK_FIELD(0x0c, 23, 16),
	MINK_PFCC_BYTES = 0x20,
};

enum mink_ptys_layout {
	MINK_PTYS_LOCAL_PORT = MINK_FIELD(0x00, 23, 16),
	MINK_PTYS_PROTO_MASK = MINK_FIELD(0x00, 2, 0),
	MINK_PTYS_EXT_CAPABILITY = MINK_FIELD(0x08, 31, 0),
	MINK_PTYS_CAPABILITY = MINK_FIELD(0x0c, 31, 0),
	MINK_PTYS_EXT_ADMIN = MINK_FIELD(0x14, 31, 0),
	MINK_PTYS_ADMIN = MINK_FIELD(0x18, 31, 0),
	MINK_PTYS_EXT_OPER = MINK_FIELD(0x20, 31, 0),
	MINK_PTYS_OPER = MINK_FIELD(0x24, 31, 0),
	MINK_PTYS_CONNECTOR_TYPE = MINK_FIELD(0x2c, 3, 0),
	MINK_PTYS_PARTNER = MINK_FIELD(0x30, 31, 0),
	MINK_PTYS_BYTES = 0x40,
};

enum mink_ptys_proto {
	MINK_PTYS_PROTO_EN = 1 << 2,
};

/*
 * Each link mode has its speed in Gb/s, its lanes, its bit in the extended fields of PTYS, and
 * its bit in the older fields or -1 if it has none.
 */
/* clang-format off */
#define MINK_LINK_MODES(X) \
	X(10, 1, 4, 12) \
	X(25, 1, 6, 27) \
	X(40, 4, 5, 6) \
	X(50, 1, 8, -1) \
	X(50, 2, 7, 30) \
	X(100, 1, 11, -1) \
	X(100, 2, 10, -1) \
	X(100, 4, 9, 20) \
	X(200, 2, 13, -1) \
	X(200, 4, 12, -1) \
	X(400, 4, 16, -1) \
	X(400, 8, 15, -1)
/* clang-format on */

/* Which optional port features exist. */
enum mink_pcam_layout {
	MINK_PCAM_FEATURES = MINK_REGION(0x28),
	MINK_PCAM_BYTES = 0x50,
};

enum mink_pcam_has_layout {
	MINK_PCAM_HAS_PTYS_EXTENDED_ETHERNET = MINK_FIELD(0x0c, 13, 13),
};

#endif
