/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The command queue, and what all commands have in common. */
#ifndef MINK_IFACE_CMD_H
#define MINK_IFACE_CMD_H

#include "field.h"

/* clang-format off */
#define MINK_OPCODES(X) \
	X(QUERY_HCA_CAP, 0x100) \
	X(QUERY_ADAPTER, 0x101) \
	X(INIT_HCA, 0x102) \
	X(TEARDOWN_HCA, 0x103) \
	X(ENABLE_HCA, 0x104) \
	X(DISABLE_HCA, 0x105) \
	X(QUERY_PAGES, 0x107) \
	X(MANAGE_PAGES, 0x108) \
	X(SET_HCA_CAP, 0x109) \
	X(QUERY_ISSI, 0x10a) \
	X(SET_ISSI, 0x10b) \
	X(CREATE_MKEY, 0x200) \
	X(QUERY_MKEY, 0x201) \
	X(DESTROY_MKEY, 0x202) \
	X(QUERY_SPECIAL_CONTEXTS, 0x203) \
	X(PAGE_FAULT_RESUME, 0x204) \
	X(ALLOC_MEMIC, 0x205) \
	X(DEALLOC_MEMIC, 0x206) \
	X(CREATE_EQ, 0x301) \
	X(DESTROY_EQ, 0x302) \
	X(QUERY_EQ, 0x303) \
	X(CREATE_CQ, 0x400) \
	X(DESTROY_CQ, 0x401) \
	X(QUERY_CQ, 0x402) \
	X(MODIFY_CQ, 0x403) \
	X(CREATE_QP, 0x500) \
	X(DESTROY_QP, 0x501) \
	X(RST2INIT_QP, 0x502) \
	X(INIT2RTR_QP, 0x503) \
	X(RTR2RTS_QP, 0x504) \
	X(RTS2RTS_QP, 0x505) \
	X(SQERR2RTS_QP, 0x506) \
	X(2ERR_QP, 0x507) \
	X(RTS2SQD_QP, 0x508) \
	X(SQD2SQD_QP, 0x509) \
	X(2RST_QP, 0x50a) \
	X(QUERY_QP, 0x50b) \
	X(SQD2RTS_QP, 0x50c) \
	X(MAD_IFC, 0x50d) \
	X(INIT2INIT_QP, 0x50e) \
	X(ARM_RQ, 0x703) \
	X(CREATE_XRC_SRQ, 0x705) \
	X(DESTROY_XRC_SRQ, 0x706) \
	X(QUERY_XRC_SRQ, 0x707) \
	X(ARM_XRC_SRQ, 0x708) \
	X(CREATE_DCT, 0x710) \
	X(DESTROY_DCT, 0x711) \
	X(DRAIN_DCT, 0x712) \
	X(QUERY_DCT, 0x713) \
	X(CREATE_XRQ, 0x717) \
	X(DESTROY_XRQ, 0x718) \
	X(QUERY_XRQ, 0x719) \
	X(ARM_XRQ, 0x71a) \
	X(ARM_DCT_FOR_KEY_VIOLATION, 0x714) \
	X(QUERY_ESW_FUNCTIONS, 0x740) \
	X(QUERY_VPORT_STATE, 0x750) \
	X(MODIFY_VPORT_STATE, 0x751) \
	X(QUERY_ESW_VPORT_CONTEXT, 0x752) \
	X(MODIFY_ESW_VPORT_CONTEXT, 0x753) \
	X(QUERY_NIC_VPORT_CONTEXT, 0x754) \
	X(MODIFY_NIC_VPORT_CONTEXT, 0x755) \
	X(QUERY_ROCE_ADDRESS, 0x760) \
	X(SET_ROCE_ADDRESS, 0x761) \
	X(QUERY_HCA_VPORT_PKEY, 0x765) \
	X(QUERY_VNIC_ENV, 0x76f) \
	X(QUERY_VPORT_COUNTER, 0x770) \
	X(ALLOC_Q_COUNTER, 0x771) \
	X(DEALLOC_Q_COUNTER, 0x772) \
	X(QUERY_Q_COUNTER, 0x773) \
	X(SET_PP_RATE_LIMIT, 0x780) \
	X(CREATE_SCHEDULING_ELEMENT, 0x782) \
	X(DESTROY_SCHEDULING_ELEMENT, 0x783) \
	X(MODIFY_SCHEDULING_ELEMENT, 0x785) \
	X(ALLOC_PD, 0x800) \
	X(DEALLOC_PD, 0x801) \
	X(ALLOC_UAR, 0x802) \
	X(DEALLOC_UAR, 0x803) \
	X(ACCESS_REG, 0x805) \
	X(ATTACH_TO_MCG, 0x806) \
	X(DETACH_FROM_MCG, 0x807) \
	X(NOP, 0x80d) \
	X(ALLOC_XRCD, 0x80e) \
	X(DEALLOC_XRCD, 0x80f) \
	X(ALLOC_TRANSPORT_DOMAIN, 0x816) \
	X(DEALLOC_TRANSPORT_DOMAIN, 0x817) \
	X(QUERY_CONG_STATISTICS, 0x826) \
	X(SET_L2_TABLE_ENTRY, 0x829) \
	X(DELETE_L2_TABLE_ENTRY, 0x82b) \
	X(QUERY_LAG, 0x842) \
	X(CREATE_TIR, 0x900) \
	X(MODIFY_TIR, 0x901) \
	X(DESTROY_TIR, 0x902) \
	X(QUERY_TIR, 0x903) \
	X(CREATE_SQ, 0x904) \
	X(MODIFY_SQ, 0x905) \
	X(DESTROY_SQ, 0x906) \
	X(QUERY_SQ, 0x907) \
	X(CREATE_RQ, 0x908) \
	X(MODIFY_RQ, 0x909) \
	X(DESTROY_RQ, 0x90a) \
	X(QUERY_RQ, 0x90b) \
	X(CREATE_RMP, 0x90c) \
	X(MODIFY_RMP, 0x90d) \
	X(DESTROY_RMP, 0x90e) \
	X(QUERY_RMP, 0x90f) \
	X(CREATE_TIS, 0x912) \
	X(MODIFY_TIS, 0x913) \
	X(DESTROY_TIS, 0x914) \
	X(QUERY_TIS, 0x915) \
	X(CREATE_RQT, 0x916) \
	X(MODIFY_RQT, 0x917) \
	X(DESTROY_RQT, 0x918) \
	X(SET_FLOW_TABLE_ROOT, 0x92f) \
	X(CREATE_FLOW_TABLE, 0x930) \
	X(DESTROY_FLOW_TABLE, 0x931) \
	X(CREATE_FLOW_GROUP, 0x933) \
	X(DESTROY_FLOW_GROUP, 0x934) \
	X(SET_FLOW_TABLE_ENTRY, 0x936) \
	X(DELETE_FLOW_TABLE_ENTRY, 0x938) \
	X(ALLOC_FLOW_COUNTER, 0x939) \
	X(DEALLOC_FLOW_COUNTER, 0x93a) \
	X(QUERY_FLOW_COUNTER, 0x93b) \
	X(MODIFY_FLOW_TABLE, 0x93c) \
	X(ALLOC_PACKET_REFORMAT_CONTEXT, 0x93d) \
	X(DEALLOC_PACKET_REFORMAT_CONTEXT, 0x93e) \
	X(ALLOC_MODIFY_HEADER_CONTEXT, 0x940) \
	X(DEALLOC_MODIFY_HEADER_CONTEXT, 0x941) \
	X(CREATE_GENERAL_OBJECT, 0xa00) \
	X(DESTROY_GENERAL_OBJECT, 0xa03) \
	X(CREATE_UCTX, 0xa04) \
	X(DESTROY_UCTX, 0xa06) \
	X(CREATE_UMEM, 0xa08) \
	X(DESTROY_UMEM, 0xa0a)
/* clang-format on */

/* clang-format off */
#define MINK_STATUSES(X) \
	X(OK, 0x00) \
	X(INTERNAL_ERROR, 0x01) \
	X(BAD_OPCODE, 0x02) \
	X(BAD_PARAM, 0x03) \
	X(BAD_SYSTEM_STATE, 0x04) \
	X(BAD_RESOURCE, 0x05) \
	X(RESOURCE_BUSY, 0x06) \
	X(LIMIT_EXCEEDED, 0x08) \
	X(BAD_RESOURCE_STATE, 0x09) \
	X(BAD_INDEX, 0x0a) \
	X(NO_RESOURCES, 0x0f) \
	X(BAD_QP_STATE, 0x10) \
	X(BAD_PACKET, 0x30) \
	X(BAD_CQ_SIZE, 0x40) \
	X(BAD_INPUT_LENGTH, 0x50) \
	X(BAD_OUTPUT_LENGTH, 0x51)
/* clang-format on */

#define MINK_DEFINE_OPCODE(name, value) MINK_OP_##name = (value),
enum mink_opcode {
	MINK_OPCODES(MINK_DEFINE_OPCODE)
};

#define MINK_DEFINE_STATUS(name, value) MINK_STATUS_##name = (value),
enum mink_status {
	MINK_STATUSES(MINK_DEFINE_STATUS)
};

#define MINK_NAME_CASE(name, value) \
	case value:                 \
		return #name;

static inline const char *mink_opcode_name(unsigned int opcode)
{
	switch (opcode) {
		MINK_OPCODES(MINK_NAME_CASE)
	}
	return "UNKNOWN";
}

static inline const char *mink_status_name(unsigned int status)
{
	switch (status) {
		MINK_STATUSES(MINK_NAME_CASE)
	}
	return "UNKNOWN";
}

enum mink_cmdq {
	MINK_CMDQ_TYPE_PCI = 7,
	/* Bit 0 of status_own. The other bits hold the delivery status. */
	MINK_CMDQ_OWNER_DEVICE = 1,
	MINK_CMDQ_INLINE = 16, /* bytes of input and of output in the slot itself */
	MINK_CMDQ_BLOCK_DATA = 512,
	MINK_CMDQ_BLOCK_ALIGN = 1024,
};

/* The delivery status, which says whether the device could fetch a command at all. */
enum mink_delivery {
	MINK_DELIVERY_OK = 0x0,
	MINK_DELIVERY_BAD_TOKEN = 0x2,
	MINK_DELIVERY_BAD_BLOCK_NUMBER = 0x3,
	MINK_DELIVERY_BAD_OUTPUT_POINTER = 0x4,
	MINK_DELIVERY_BAD_INPUT_POINTER = 0x5,
	MINK_DELIVERY_INTERNAL_ERROR = 0x6,
	MINK_DELIVERY_BAD_INPUT_LENGTH = 0x7,
	MINK_DELIVERY_BAD_OUTPUT_LENGTH = 0x8,
	MINK_DELIVERY_BAD_TYPE = 0x10,
};

struct mink_cmd_slot {
	__u8 type;
	__u8 reserved0[3];
	__be32 in_len;
	__be64 in_ptr;
	__u8 in[MINK_CMDQ_INLINE];
	__u8 out[MINK_CMDQ_INLINE];
	__be64 out_ptr;
	__be32 out_len;
	__u8 token;
	__u8 signature;
	__u8 reserved1;
	__u8 status_own;
};
MINK_ASSERT_SIZE(struct mink_cmd_slot, 64);

/* A mailbox is a chain of blocks that are numbered from 0, and each carry the slot's token. */
struct mink_cmd_block {
	__u8 data[MINK_CMDQ_BLOCK_DATA];
	__u8 reserved0[48];
	__be64 next;
	__be32 number;
	__u8 reserved1;
	__u8 token;
	__u8 ctrl_signature;
	__u8 signature;
};
MINK_ASSERT_SIZE(struct mink_cmd_block, 576);

/* Every command's input starts with these fields, and most have no others. */
enum mink_in_layout {
	MINK_IN_OPCODE = MINK_FIELD(0x00, 31, 16),
	MINK_IN_UID = MINK_FIELD(0x00, 15, 0),
	MINK_IN_OP_MOD = MINK_FIELD(0x04, 15, 0),
	MINK_IN_OBJECT =
		MINK_FIELD(0x08, 23, 0), /* what the command destroys, queries or changes */
	MINK_IN_BYTES = 0x10,
};

/* In place of a user context's number: the object is for all of them. */
#define MINK_SHARED_UID 0xffff

/* Every command's output starts with these fields, and most have no others. */
enum mink_out_layout {
	MINK_OUT_STATUS = MINK_FIELD(0x00, 31, 24),
	MINK_OUT_SYNDROME = MINK_FIELD(0x04, 31, 0),
	MINK_OUT_OBJECT = MINK_FIELD(0x08, 23, 0), /* what the command made */
	MINK_OUT_BYTES = 0x10,
};

#endif
