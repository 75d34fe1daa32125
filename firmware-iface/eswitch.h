/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The e-switch, which joins the functions' vports to the wire. Only the PF may set it up.
 *
 * Function n has vport n. The PF is function 0, and VF n is function n + 1.
 */
#ifndef MINK_IFACE_ESWITCH_H
#define MINK_IFACE_ESWITCH_H

#include "field.h"

/* The wire, as a source or a destination in the e-switch's flow tables. */
#define MINK_VPORT_UPLINK 0xffff

/* Every command about a vport starts with these, and so does QUERY_HCA_CAP. */
enum mink_vport_cmd_layout {
	MINK_VPORT_CMD_OTHER_VPORT = MINK_FIELD(0x08, 31, 31), /* if clear, the caller's own */
	MINK_VPORT_CMD_VPORT_NUMBER = MINK_FIELD(0x08, 15, 0),
};

/* The input of ENABLE_HCA and DISABLE_HCA. To a VF, 0 means itself. */
enum mink_enable_hca_in_layout {
	MINK_ENABLE_HCA_IN_FUNCTION_ID = MINK_FIELD(0x08, 15, 0),
};

enum mink_modify_vport_state_in_layout {
	MINK_MODIFY_VPORT_STATE_IN_ADMIN_STATE = MINK_FIELD(0x0c, 7, 4),
};

/* The op_mod of MODIFY_VPORT_STATE. */
enum mink_vport_state_mod {
	MINK_VPORT_STATE_OP_MOD_ESW_VPORT = 1,
};

enum mink_vport_admin_state {
	MINK_VPORT_ADMIN_STATE_DOWN = 0,
	MINK_VPORT_ADMIN_STATE_UP = 1,
	MINK_VPORT_ADMIN_STATE_AUTO = 2, /* as the physical port */
};

/* The input of MODIFY_ESW_VPORT_CONTEXT. The query's output has the context at the same offset. */
enum mink_esw_vport_cmd_layout {
	MINK_ESW_VPORT_CMD_SELECT_METADATA = MINK_FIELD(0x0c, 4, 4),
	MINK_ESW_VPORT_CMD_SELECT_INSERT = MINK_FIELD(0x0c, 3, 3),
	MINK_ESW_VPORT_CMD_SELECT_STRIP = MINK_FIELD(0x0c, 1, 1),
	MINK_ESW_VPORT_CMD_CONTEXT = MINK_REGION(0x10),
	MINK_ESW_VPORT_CMD_BYTES = 0x110,
};

enum mink_esw_vport_layout {
	MINK_ESW_VPORT_CVLAN_STRIP = MINK_FIELD(0x00, 27, 27),
	MINK_ESW_VPORT_CVLAN_INSERT = MINK_FIELD(0x00, 25, 24), /* 1: if the frame has no tag */
	/* One bit for each metadata register that goes on to the vport's own flow tables. */
	MINK_ESW_VPORT_FDB_TO_VPORT_REG_C_ID = MINK_FIELD(0x00, 23, 16),
	MINK_ESW_VPORT_CVLAN_PCP = MINK_FIELD(0x08, 14, 12),
	MINK_ESW_VPORT_CVLAN_ID = MINK_FIELD(0x08, 11, 0),
};

/* The L2 table (MPFS) holds the unicast addresses that the card takes from the wire. */
enum mink_l2_entry_in_layout {
	MINK_L2_ENTRY_IN_TABLE_INDEX = MINK_FIELD(0x14, 23, 0),
	MINK_L2_ENTRY_IN_VLAN_VALID = MINK_FIELD(0x1c, 12, 12),
	MINK_L2_ENTRY_IN_MAC_ADDRESS = MINK_FIELD64(0x20), /* in the low 48 bits */
	MINK_L2_ENTRY_IN_BYTES = 0x40,
};

/*
 * Scheduling elements form a tree. The root is a TSAR (transmit scheduling arbiter), and each leaf
 * limits the rate of one vport. Creating, changing and destroying one all take this input.
 */
enum mink_sched_cmd_layout {
	MINK_SCHED_CMD_HIERARCHY = MINK_FIELD(0x08, 31, 24),
	MINK_SCHED_CMD_ID = MINK_FIELD(0x0c, 31, 0),
	MINK_SCHED_CMD_SELECT = MINK_FIELD(0x14, 31, 0), /* enum mink_sched_select */
	MINK_SCHED_CMD_CONTEXT = MINK_REGION(0x20),
	MINK_SCHED_CMD_BYTES = 0x80,
};

enum mink_create_sched_out_layout {
	MINK_CREATE_SCHED_OUT_ID = MINK_FIELD(0x10, 31, 0),
	MINK_CREATE_SCHED_OUT_BYTES = 0x40,
};

enum mink_schedc_layout {
	MINK_SCHEDC_ELEMENT_TYPE = MINK_FIELD(0x00, 31, 24),
	MINK_SCHEDC_ELEMENT_ATTRIBUTES = MINK_FIELD(0x04, 31, 0), /* a leaf's vport; 0 for DWRR */
	MINK_SCHEDC_PARENT_ELEMENT_ID = MINK_FIELD(0x08, 31, 0),
	MINK_SCHEDC_BW_SHARE = MINK_FIELD(0x14, 31, 0),
	MINK_SCHEDC_MAX_AVERAGE_BW = MINK_FIELD(0x18, 31, 0), /* Mbit/s; 0: no limit */
};

enum mink_sched_hierarchy {
	MINK_SCHED_HIERARCHY_E_SWITCH = 2,
};

enum mink_sched_type {
	MINK_SCHED_TYPE_TSAR = 0,
	MINK_SCHED_TYPE_VPORT = 1,
};

enum mink_sched_select {
	MINK_SCHED_SELECT_BW_SHARE = 1 << 0,
	MINK_SCHED_SELECT_MAX_AVERAGE_BW = 1 << 1,
};

#endif
