/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The opcodes and numbers in a base transport header (BTH), which fault rules name too. */
#ifndef MINK_CORE_BASE_PACKET_H
#define MINK_CORE_BASE_PACKET_H

#include "core/base/base.h"

#define MINK_PSN_MASK 0xffffffU

enum mink_direction {
	MINK_RX,
	MINK_TX
};

/* The high three bits of a BTH opcode. */
enum mink_transport {
	MINK_RC = 0x00,
	MINK_UC = 0x20,
	MINK_UD = 0x60,
	MINK_XRC = 0xa0,
	MINK_DC = 0xc0, /* in the range that is left to manufacturers */
};

/* The whole BTH opcode of a congestion notification packet. */
#define MINK_CNP 0x81

/* The low five bits of a BTH opcode. */
enum mink_operation {
	MINK_SEND_FIRST = 0x00,
	MINK_SEND_MIDDLE = 0x01,
	MINK_SEND_LAST = 0x02,
	MINK_SEND_LAST_IMM = 0x03,
	MINK_SEND_ONLY = 0x04,
	MINK_SEND_ONLY_IMM = 0x05,
	MINK_WRITE_FIRST = 0x06,
	MINK_WRITE_MIDDLE = 0x07,
	MINK_WRITE_LAST = 0x08,
	MINK_WRITE_LAST_IMM = 0x09,
	MINK_WRITE_ONLY = 0x0a,
	MINK_WRITE_ONLY_IMM = 0x0b,
	MINK_READ_REQUEST = 0x0c,
	MINK_READ_RESPONSE_FIRST = 0x0d,
	MINK_READ_RESPONSE_MIDDLE = 0x0e,
	MINK_READ_RESPONSE_LAST = 0x0f,
	MINK_READ_RESPONSE_ONLY = 0x10,
	MINK_ACKNOWLEDGE = 0x11,
	MINK_ATOMIC_ACKNOWLEDGE = 0x12,
	MINK_COMPARE_SWAP = 0x13,
	MINK_FETCH_ADD = 0x14,
	MINK_SEND_LAST_INVALIDATE = 0x16,
	MINK_SEND_ONLY_INVALIDATE = 0x17,
	MINK_FLUSH = 0x1c,
	MINK_ATOMIC_WRITE = 0x1d,
	MINK_DC_CONNECT = 0x1e,
	MINK_DC_ACCEPT = 0x1f,
	MINK_OPERATIONS = 0x20,
};

#endif
