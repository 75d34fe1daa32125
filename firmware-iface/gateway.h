/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The gateway: a vendor capability in the PF's configuration space, through which tools reach
 * the firmware whether or not a driver is loaded. It shows one word of one address space at a time.
 */
#ifndef MINK_IFACE_GATEWAY_H
#define MINK_IFACE_GATEWAY_H

#include "field.h"

/* Offsets in the capability. Like all of configuration space, its words are little-endian. */
enum mink_gateway_register {
	MINK_GATEWAY_CONTROL = 0x04, /* the space is in the low 16 bits */
	MINK_GATEWAY_COUNTER = 0x08, /* gives a new ticket at each read */
	MINK_GATEWAY_SEMAPHORE = 0x0c, /* takes a ticket while it is 0 */
	MINK_GATEWAY_ADDRESS = 0x10, /* writing this starts an access */
	MINK_GATEWAY_DATA = 0x14,
	MINK_GATEWAY_BYTES = 0x18,
};

#define MINK_GATEWAY_SPACE_EXISTS (1U << 29)
/* Set in the address for a write. The card inverts it when the access is done. */
#define MINK_GATEWAY_FLAG (1U << 31)

enum mink_gateway_space {
	MINK_SPACE_ICMD_EXT = 0x1,
	MINK_SPACE_CR = 0x2,
	MINK_SPACE_ICMD = 0x3,
	MINK_SPACE_SEMAPHORE = 0xa,
};

enum mink_gateway_address {
	MINK_SPACE_CR_HW_ID = 0xf0014,
	MINK_SPACE_ICMD_CONTROL = 0x0, /* opcode << 16 | status << 8 | busy */
	MINK_SPACE_ICMD_MAILBOX_SIZE = 0x1000,
	MINK_SPACE_ICMD_MAILBOX = 0x100000,
	MINK_SPACE_SEMAPHORE_ICMD = 0x0,
	MINK_SPACE_SEMAPHORE_RESET = 0x20,
};

#define MINK_HW_ID_CONNECTX5 0x20d

enum mink_icmd {
	MINK_ICMD_BUSY = 1,
	MINK_ICMD_ACCESS_REG = 0x9001,
	MINK_ICMD_STATUS_BAD_OPCODE = 1,
	MINK_ICMD_STATUS_OPERATIONAL_ERROR = 3,
};

/* The mailbox of MINK_ICMD_ACCESS_REG. */
enum mink_reg_tlv_layout {
	MINK_REG_TLV_STATUS = MINK_FIELD(0x00, 14, 8),
	MINK_REG_TLV_ID = MINK_FIELD(0x04, 31, 16),
	MINK_REG_TLV_RESPONSE = MINK_FIELD(0x04, 15, 15),
	MINK_REG_TLV_METHOD = MINK_FIELD(0x04, 14, 8),
	MINK_REG_TLV_WORDS = MINK_FIELD(0x10, 26, 16), /* of the data, and this word */
	MINK_REG_TLV_DATA = MINK_REGION(0x14),
};

enum mink_reg_tlv_value {
	MINK_REG_TLV_READ = 1,
	MINK_REG_TLV_WRITE = 2,
	MINK_REG_TLV_STATUS_NO_REGISTER = 4,
	MINK_REG_TLV_STATUS_NO_METHOD = 6,
	MINK_REG_TLV_STATUS_BAD_PARAM = 7,
};

#endif
