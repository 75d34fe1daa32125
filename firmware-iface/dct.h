/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Dynamically connected (DC) targets.
 *
 * A DCT takes requests from any initiator (DCI) that knows its access key, and its number stands
 * where a QP's would. A DCI is a QP whose every WQE names its target in an address vector.
 */
#ifndef MINK_IFACE_DCT_H
#define MINK_IFACE_DCT_H

#include "field.h"

/* The input of CREATE_DCT and the output of QUERY_DCT. */
enum mink_dct_cmd_layout {
	MINK_DCT_CMD_CONTEXT = MINK_REGION(0x10),
	MINK_DCT_CMD_BYTES = 0x80,
};

enum mink_dctc_layout {
	MINK_DCTC_STATE = MINK_FIELD(0x00, 27, 24),
	MINK_DCTC_USER_INDEX = MINK_FIELD(0x04, 23, 0),
	MINK_DCTC_CQN = MINK_FIELD(0x08, 23, 0),
	MINK_DCTC_COUNTER_SET_ID = MINK_FIELD(0x0c, 31, 24),
	MINK_DCTC_RRE = MINK_FIELD(0x0c, 19, 19),
	MINK_DCTC_RWE = MINK_FIELD(0x0c, 18, 18),
	MINK_DCTC_RAE = MINK_FIELD(0x0c, 17, 17),
	MINK_DCTC_RLKY = MINK_FIELD(0x0c, 14, 14),
	MINK_DCTC_CS_RES = MINK_FIELD(0x10, 23, 16),
	MINK_DCTC_MIN_RNR_NAK = MINK_FIELD(0x10, 12, 8),
	MINK_DCTC_SRQN = MINK_FIELD(0x14, 23, 0),
	MINK_DCTC_PD = MINK_FIELD(0x18, 23, 0),
	MINK_DCTC_TCLASS = MINK_FIELD(0x1c, 31, 24),
	MINK_DCTC_FLOW_LABEL = MINK_FIELD(0x1c, 19, 0),
	MINK_DCTC_ACCESS_KEY = MINK_FIELD64(0x20),
	MINK_DCTC_MTU = MINK_FIELD(0x28, 26, 24),
	MINK_DCTC_PORT = MINK_FIELD(0x28, 23, 16),
	MINK_DCTC_PKEY_INDEX = MINK_FIELD(0x28, 15, 0),
	MINK_DCTC_MY_ADDR_INDEX = MINK_FIELD(0x2c, 23, 16), /* the GID that it answers from */
	MINK_DCTC_HOP_LIMIT = MINK_FIELD(0x2c, 7, 0),
	MINK_DCTC_KEY_VIOLATIONS = MINK_FIELD(0x30, 31, 0),
	MINK_DCTC_ETH_PRIO = MINK_FIELD(0x34, 10, 8),
	MINK_DCTC_ECN = MINK_FIELD(0x34, 7, 6),
	MINK_DCTC_DSCP = MINK_FIELD(0x34, 5, 0),
	MINK_DCTC_BYTES = 0x40,
};

/* DRAIN_DCT stops a DCT, and an event says when that is done. */
enum mink_dct_state {
	MINK_DCT_STATE_ACTIVE = 0,
	MINK_DCT_STATE_DRAINED = 2,
};

#endif
