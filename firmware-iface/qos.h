/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The registers for the port's priorities: trust and traffic classes. */
#ifndef MINK_IFACE_QOS_H
#define MINK_IFACE_QOS_H

#include "field.h"

#define MINK_LINK_PRIORITIES 8
#define MINK_DSCP_VALUES 64

/* Which optional QoS registers exist. */
enum mink_qcam_layout {
	MINK_QCAM_REGISTERS = MINK_REGION(0x08),
	MINK_QCAM_BYTES = 0x48,
};

enum mink_qcam_regs_layout {
	MINK_QCAM_REGS_QPDPM = MINK_FIELD(0x0c, 19, 19),
	MINK_QCAM_REGS_QPTS = MINK_FIELD(0x0c, 2, 2),
};

/* Where a frame's priority comes from. */
enum mink_qpts_layout {
	MINK_QPTS_TRUST_STATE = MINK_FIELD(0x04, 2, 0),
	MINK_QPTS_BYTES = 0x8,
};

enum mink_trust {
	MINK_TRUST_PCP = 1,
	MINK_TRUST_DSCP = 2,
};

enum mink_qpdpm_layout {
	MINK_QPDPM_DSCP = MINK_REGION(0x04), /* 16 bits for each, which hold its priority */
	MINK_QPDPM_BYTES = 0x84,
};

enum mink_dscp_entry {
	MINK_DSCP_ENTRY_WRITE = 0x8000,
	MINK_DSCP_ENTRY_PRIORITY = 0x000f,
};

/* The traffic class of one priority. */
enum mink_qtct_layout {
	MINK_QTCT_PRIO = MINK_FIELD(0x00, 2, 0),
	MINK_QTCT_TCLASS = MINK_FIELD(0x04, 2, 0),
	MINK_QTCT_BYTES = 0x8,
};

/* How the traffic classes share the link. */
enum mink_qetcr_layout {
	MINK_QETCR_TC_CONFIGURATION = MINK_REGION(0x08),
	MINK_QETCR_GLOBAL_CONFIGURATION = MINK_REGION(0x48),
	MINK_QETCR_BYTES = 0x50,
};

enum mink_ets_layout {
	MINK_ETS_G = MINK_FIELD(0x00, 31, 31), /* write the group */
	MINK_ETS_B = MINK_FIELD(0x00, 30, 30), /* write the share */
	MINK_ETS_R = MINK_FIELD(0x00, 29, 29), /* write the rate limit */
	MINK_ETS_GROUP = MINK_FIELD(0x00, 19, 16),
	MINK_ETS_BW_ALLOCATION = MINK_FIELD(0x00, 6, 0), /* per cent, within the group */
	MINK_ETS_MAX_BW_UNITS = MINK_FIELD(0x04, 19, 16), /* 0: no limit */
	MINK_ETS_BYTES = 0x8,
};

#endif
