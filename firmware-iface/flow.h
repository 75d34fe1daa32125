/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Flow tables: which TIRs get a received Ethernet frame, and how frames are changed on the way.
 *
 * A table's entries are split into groups, each with one mask. The matching entry
 * with the lowest index wins.
 */
#ifndef MINK_IFACE_FLOW_H
#define MINK_IFACE_FLOW_H

#include "field.h"

/* Every flow command starts with these. Only creating or changing a table has a context. */
enum mink_flow_cmd_layout {
	MINK_FLOW_CMD_SELECT = MINK_FIELD(0x0c, 15, 0), /* MODIFY_FLOW_TABLE only */
	MINK_FLOW_CMD_TABLE_TYPE = MINK_FIELD(0x10, 31, 24),
	MINK_FLOW_CMD_TABLE_ID = MINK_FIELD(0x14, 23, 0),
	MINK_FLOW_CMD_CONTEXT = MINK_REGION(0x18),
	MINK_FLOW_CMD_BYTES = 0x40,
};

enum mink_flow_table_type {
	MINK_FLOW_TABLE_NIC_RX = 0,
	MINK_FLOW_TABLE_NIC_TX = 1, /* for the frames that Ethernet SQs send */
	MINK_FLOW_TABLE_ESW_EGRESS_ACL = 2, /* for the frames that the e-switch gives one vport */
	MINK_FLOW_TABLE_ESW_INGRESS_ACL = 3, /* for those that it takes from one */
	MINK_FLOW_TABLE_FDB = 4, /* the e-switch's forwarding database */
	MINK_FLOW_TABLE_RDMA_RX = 7, /* for the RoCE packets that are addressed to the port */
};

enum mink_flow_miss {
	/* A NIC_RX table drops the frame, the FDB sends it to the wire, and the others allow it. */
	MINK_FLOW_MISS_DEF = 0,
	MINK_FLOW_MISS_FWD = 1, /* go to miss_id */
	MINK_FLOW_MISS_SWITCH_DOMAIN = 2, /* go from an RDMA_RX table to the NIC_RX root */
};

enum mink_ftc_layout {
	MINK_FTC_REFORMAT_EN = MINK_FIELD(0x00, 31, 31),
	MINK_FTC_DECAP_EN = MINK_FIELD(0x00, 30, 30),
	MINK_FTC_MISS_ACTION = MINK_FIELD(0x00, 27, 24), /* enum mink_flow_miss */
	MINK_FTC_LEVEL = MINK_FIELD(0x00, 23, 16),
	MINK_FTC_LOG_SIZE = MINK_FIELD(0x00, 7, 0),
	MINK_FTC_MISS_ID = MINK_FIELD(0x04, 23, 0),
};

/* op_mod 1 leaves the port with no root. */
enum mink_flow_root_in_layout {
	MINK_FLOW_ROOT_IN_BYTES = 0x40,
};

enum mink_flow_group_in_layout {
	MINK_FLOW_GROUP_IN_START = MINK_FIELD(0x1c, 31, 0),
	MINK_FLOW_GROUP_IN_END = MINK_FIELD(0x24, 31, 0),
	MINK_FLOW_GROUP_IN_CRITERIA = MINK_FIELD(0x3c, 7, 0), /* enum mink_match_criteria */
	MINK_FLOW_GROUP_IN_MASK = MINK_REGION(0x40),
	MINK_FLOW_GROUP_IN_BYTES = 0x400,
};

enum mink_destroy_flow_group_in_layout {
	MINK_DESTROY_FLOW_GROUP_IN_GROUP_ID = MINK_FIELD(0x18, 31, 0),
	MINK_DESTROY_FLOW_GROUP_IN_BYTES = 0x40,
};

/* op_mod 1 replaces an entry. */
enum mink_set_fte_in_layout {
	MINK_SET_FTE_IN_INDEX = MINK_FIELD(0x20, 31, 0),
	MINK_SET_FTE_IN_CONTEXT = MINK_REGION(0x40),
};

enum mink_delete_fte_in_layout {
	MINK_DELETE_FTE_IN_INDEX = MINK_FIELD(0x20, 31, 0),
	MINK_DELETE_FTE_IN_BYTES = 0x40,
};

enum mink_fte_layout {
	MINK_FTE_GROUP_ID = MINK_FIELD(0x04, 31, 0),
	MINK_FTE_FLOW_TAG = MINK_FIELD(0x08, 23, 0),
	MINK_FTE_ACTION = MINK_FIELD(0x0c, 15, 0),
	MINK_FTE_DESTINATIONS = MINK_FIELD(0x10, 23, 0),
	MINK_FTE_COUNTERS = MINK_FIELD(0x14, 23, 0), /* their numbers follow the destinations */
	MINK_FTE_PACKET_REFORMAT_ID = MINK_FIELD(0x18, 31, 0),
	MINK_FTE_MODIFY_HEADER_ID = MINK_FIELD(0x1c, 31, 0),
	MINK_FTE_VALUE = MINK_REGION(0x40),
	MINK_FTE_DESTINATION = MINK_REGION(0x300),
};

enum mink_flow_action {
	MINK_FLOW_ACTION_ALLOW = 1 << 0,
	MINK_FLOW_ACTION_DROP = 1 << 1,
	MINK_FLOW_ACTION_FWD_DEST = 1 << 2,
	MINK_FLOW_ACTION_COUNT = 1 << 3,
	MINK_FLOW_ACTION_PACKET_REFORMAT = 1 << 4,
	MINK_FLOW_ACTION_DECAP = 1 << 5, /* take the Ethernet frame out of its tunnel */
	MINK_FLOW_ACTION_MOD_HDR = 1 << 6,
};

enum mink_flow_dest_layout {
	MINK_FLOW_DEST_TYPE = MINK_FIELD(0x00, 31, 24),
	MINK_FLOW_DEST_ID = MINK_FIELD(0x00, 23, 0),
	MINK_FLOW_DEST_BYTES = 0x8,
};

enum mink_flow_dest_type {
	MINK_FLOW_TO_VPORT = 0,
	MINK_FLOW_TO_FLOW_TABLE = 1,
	MINK_FLOW_TO_TIR = 2,
};

enum mink_match_criteria {
	MINK_CRITERIA_OUTER_HEADERS = 1 << 0,
	MINK_CRITERIA_MISC_PARAMETERS = 1 << 1,
	MINK_CRITERIA_MISC_PARAMETERS_2 = 1 << 3,
};

/* A mask or a value has a part for each criterion. */
enum mink_param_layout {
	MINK_PARAM_OUTER_HEADERS = MINK_REGION(0x00),
	MINK_PARAM_MISC_PARAMETERS = MINK_REGION(0x40),
	MINK_PARAM_MISC_PARAMETERS_2 = MINK_REGION(0xc0),
};

/* The outer headers. */
enum mink_match_layout {
	MINK_MATCH_SMAC = MINK_REGION(0x00),
	MINK_MATCH_ETHERTYPE = MINK_FIELD(0x04, 15, 0),
	MINK_MATCH_DMAC = MINK_REGION(0x08),
	MINK_MATCH_FIRST_PRIO = MINK_FIELD(0x0c, 15, 13),
	MINK_MATCH_FIRST_CFI = MINK_FIELD(0x0c, 12, 12),
	MINK_MATCH_FIRST_VID = MINK_FIELD(0x0c, 11, 0),
	MINK_MATCH_IP_PROTOCOL = MINK_FIELD(0x10, 31, 24),
	MINK_MATCH_IP_DSCP = MINK_FIELD(0x10, 23, 18),
	MINK_MATCH_IP_ECN = MINK_FIELD(0x10, 17, 16),
	MINK_MATCH_CVLAN_TAG = MINK_FIELD(0x10, 15, 15),
	MINK_MATCH_SVLAN_TAG = MINK_FIELD(0x10, 14, 14),
	MINK_MATCH_FRAG = MINK_FIELD(0x10, 13, 13),
	MINK_MATCH_IP_VERSION = MINK_FIELD(0x10, 12, 9),
	MINK_MATCH_TCP_FLAGS = MINK_FIELD(0x10, 8, 0),
	MINK_MATCH_TCP_SPORT = MINK_FIELD(0x14, 31, 16),
	MINK_MATCH_TCP_DPORT = MINK_FIELD(0x14, 15, 0),
	MINK_MATCH_TTL_HOPLIMIT = MINK_FIELD(0x18, 7, 0),
	MINK_MATCH_UDP_SPORT = MINK_FIELD(0x1c, 31, 16),
	MINK_MATCH_UDP_DPORT = MINK_FIELD(0x1c, 15, 0),
	MINK_MATCH_SRC_IP = MINK_REGION(0x20), /* IPv4 in the last 4 of 16 bytes */
	MINK_MATCH_DST_IP = MINK_REGION(0x30),
	MINK_MATCH_BYTES = 0x40,
};

enum mink_misc_layout {
	MINK_MISC_GRE_C_PRESENT = MINK_FIELD(0x00, 31, 31),
	MINK_MISC_GRE_K_PRESENT = MINK_FIELD(0x00, 29, 29),
	MINK_MISC_GRE_S_PRESENT = MINK_FIELD(0x00, 28, 28),
	MINK_MISC_SOURCE_SQN = MINK_FIELD(0x00, 23, 0),
	MINK_MISC_SOURCE_PORT = MINK_FIELD(0x04, 15, 0), /* a vport's number */
	MINK_MISC_GRE_PROTOCOL = MINK_FIELD(0x0c, 15, 0),
	MINK_MISC_GRE_KEY = MINK_FIELD(0x10, 31, 0),
	MINK_MISC_VXLAN_VNI = MINK_FIELD(0x14, 31, 8),
	MINK_MISC_GENEVE_VNI = MINK_FIELD(0x18, 31, 8),
	MINK_MISC_GENEVE_OAM = MINK_FIELD(0x18, 0, 0),
	MINK_MISC_OUTER_IPV6_FLOW_LABEL = MINK_FIELD(0x1c, 19, 0),
	MINK_MISC_GENEVE_OPT_LEN = MINK_FIELD(0x24, 21, 16),
	MINK_MISC_GENEVE_PROTOCOL_TYPE = MINK_FIELD(0x24, 15, 0),
	MINK_MISC_BYTES = 0x40,
};

enum mink_misc2_layout {
	MINK_MISC2_METADATA_REG_C_0 = MINK_FIELD(0x2c, 31, 0),
	MINK_MISC2_BYTES = 0x40,
};

enum mink_alloc_reformat_in_layout {
	MINK_ALLOC_REFORMAT_IN_CONTEXT = MINK_REGION(0x1c),
};

enum mink_reformat_layout {
	MINK_REFORMAT_TYPE = MINK_FIELD(0x00, 31, 24), /* enum mink_reformat_type */
	MINK_REFORMAT_DATA_SIZE = MINK_FIELD(0x00, 9, 0),
};

#define MINK_REFORMAT_DATA_AT 6 /* bytes into the context */

/* The data is the headers that the frame gets. */
enum mink_reformat_type {
	MINK_REFORMAT_L2_TO_L2_TUNNEL = 2, /* they go before the frame */
	MINK_REFORMAT_L3_TUNNEL_TO_L2 = 3, /* they replace the outer headers and the tunnel's */
	MINK_REFORMAT_L2_TO_L3_TUNNEL = 4, /* they replace the Ethernet header */
};

enum mink_alloc_modify_header_in_layout {
	MINK_ALLOC_MODIFY_HEADER_IN_TABLE_TYPE = MINK_FIELD(0x0c, 31, 24),
	MINK_ALLOC_MODIFY_HEADER_IN_NUM_OF_ACTIONS = MINK_FIELD(0x0c, 7, 0),
	MINK_ALLOC_MODIFY_HEADER_IN_ACTIONS = MINK_REGION(0x10),
};

/* One change to a header. Only SET has an offset and a length, in bits; a length of 0 means 32. */
enum mink_rewrite_layout {
	MINK_REWRITE_ACTION_TYPE = MINK_FIELD(0x00, 31, 28),
	MINK_REWRITE_FIELD = MINK_FIELD(0x00, 27, 16), /* enum mink_rewritten_field */
	MINK_REWRITE_OFFSET = MINK_FIELD(0x00, 12, 8),
	MINK_REWRITE_LENGTH = MINK_FIELD(0x00, 4, 0),
	MINK_REWRITE_DATA = MINK_FIELD(0x04, 31, 0),
	MINK_REWRITE_BYTES = 0x8,
};

enum mink_rewrite_action {
	MINK_ACTION_TYPE_SET = 1,
	MINK_ACTION_TYPE_ADD = 2,
};

enum mink_rewritten_field {
	MINK_OUTER_SMAC_47_16 = 0x01,
	MINK_OUTER_SMAC_15_0 = 0x02,
	MINK_OUTER_ETHERTYPE = 0x03,
	MINK_OUTER_DMAC_47_16 = 0x04,
	MINK_OUTER_DMAC_15_0 = 0x05,
	MINK_OUTER_IP_DSCP = 0x06,
	MINK_OUTER_TCP_FLAGS = 0x07,
	MINK_OUTER_TCP_SPORT = 0x08,
	MINK_OUTER_TCP_DPORT = 0x09,
	MINK_OUTER_IP_TTL = 0x0a,
	MINK_OUTER_UDP_SPORT = 0x0b,
	MINK_OUTER_UDP_DPORT = 0x0c,
	MINK_OUTER_SIPV6_127_96 = 0x0d,
	MINK_OUTER_SIPV6_95_64 = 0x0e,
	MINK_OUTER_SIPV6_63_32 = 0x0f,
	MINK_OUTER_SIPV6_31_0 = 0x10,
	MINK_OUTER_DIPV6_127_96 = 0x11,
	MINK_OUTER_DIPV6_95_64 = 0x12,
	MINK_OUTER_DIPV6_63_32 = 0x13,
	MINK_OUTER_DIPV6_31_0 = 0x14,
	MINK_OUTER_SIPV4 = 0x15,
	MINK_OUTER_DIPV4 = 0x16,
	MINK_OUTER_FIRST_VID = 0x17,
	MINK_OUTER_IPV6_HOPLIMIT = 0x47,
	MINK_METADATA_REG_C_0 = 0x51, /* no header, but a word that goes with the frame */
	MINK_OUTER_TCP_SEQ_NUM = 0x59,
	MINK_OUTER_TCP_ACK_NUM = 0x5b,
};

#endif
