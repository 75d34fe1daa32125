// SPDX-License-Identifier: GPL-2.0-or-later
/* The gateway. Every access is done at once, so its user never has to wait. */
#include "core/base/trace.h"
#include "core/fw/gateway.h"
#include "core/fw/registers.h"
#include "firmware-iface/gateway.h"

/* Tools find out what a card has by asking for it, so a refusal here is nobody's mistake. */
static u8 access_register(struct mink_gateway *gateway, struct mink_function *pf)
{
	u8 in[sizeof(gateway->mailbox) - MINK_OFFSET(MINK_REG_TLV_DATA)];
	u32 len = (mink_get(gateway->mailbox, MINK_REG_TLV_WORDS) - 1) * sizeof(u32);
	u8 method = mink_get(gateway->mailbox, MINK_REG_TLV_METHOD);
	struct mink_cmd cmd = {};
	const struct mink_reg_access a = {
		.cmd = &cmd,
		.id = mink_get(gateway->mailbox, MINK_REG_TLV_ID),
		.write = method == MINK_REG_TLV_WRITE,
		.in = in,
		.out = mink_at(gateway->mailbox, MINK_REG_TLV_DATA),
		.in_len = len,
		.out_len = len,
	};
	int status;

	if (method != MINK_REG_TLV_READ && method != MINK_REG_TLV_WRITE)
		return MINK_REG_TLV_STATUS_NO_METHOD;
	if (len > sizeof(in))
		return MINK_REG_TLV_STATUS_BAD_PARAM;
	memcpy(in, a.out, len);
	memset(a.out, 0, len);
	status = mink_reg_execute(pf, &a);
	if (!status)
		return 0;
	mink_trace(pf, refusal, mink_opcode_name(MINK_OP_ACCESS_REG), mink_status_name(status),
		   cmd.cause, mink_cause_text(cmd.cause));
	if (cmd.cause == MINK_CAUSE_UNKNOWN_REG)
		return MINK_REG_TLV_STATUS_NO_REGISTER;
	return cmd.cause == MINK_CAUSE_READ_ONLY_REG ? MINK_REG_TLV_STATUS_NO_METHOD :
						       MINK_REG_TLV_STATUS_BAD_PARAM;
}

static u8 run_icmd(struct mink_gateway *gateway, struct mink_function *pf, u16 opcode)
{
	if (pf->fw->health->syndrome)
		return MINK_ICMD_STATUS_OPERATIONAL_ERROR;
	if (opcode != MINK_ICMD_ACCESS_REG)
		return MINK_ICMD_STATUS_BAD_OPCODE;
	mink_set(gateway->mailbox, MINK_REG_TLV_STATUS, access_register(gateway, pf));
	mink_set(gateway->mailbox, MINK_REG_TLV_RESPONSE, 1);
	return 0;
}

static bool is_icmd(const struct mink_gateway *gateway)
{
	return gateway->space == MINK_SPACE_ICMD || gateway->space == MINK_SPACE_ICMD_EXT;
}

static u8 *mailbox_word(struct mink_gateway *gateway, u32 address)
{
	u32 offset = address - MINK_SPACE_ICMD_MAILBOX;

	return is_icmd(gateway) && offset <= sizeof(gateway->mailbox) - sizeof(u32) ?
		       gateway->mailbox + offset :
		       NULL;
}

static u32 *semaphore_at(struct mink_gateway *gateway, u32 address)
{
	if (gateway->space != MINK_SPACE_SEMAPHORE)
		return NULL;
	if (address == MINK_SPACE_SEMAPHORE_ICMD)
		return &gateway->icmd_semaphore;
	return address == MINK_SPACE_SEMAPHORE_RESET ? &gateway->reset_semaphore : NULL;
}

static void store_semaphore(u32 *semaphore, u32 value)
{
	if (!*semaphore || !value)
		*semaphore = value;
}

static u32 read_space(struct mink_gateway *gateway, u32 address)
{
	if (semaphore_at(gateway, address))
		return *semaphore_at(gateway, address);
	if (mailbox_word(gateway, address))
		return mink_load32(mailbox_word(gateway, address));
	if (is_icmd(gateway) && address == MINK_SPACE_ICMD_CONTROL)
		return gateway->icmd_control;
	if (is_icmd(gateway) && address == MINK_SPACE_ICMD_MAILBOX_SIZE)
		return sizeof(gateway->mailbox);
	if (gateway->space == MINK_SPACE_CR && address == MINK_SPACE_CR_HW_ID)
		return MINK_HW_ID_CONNECTX5;
	return 0;
}

static void write_space(struct mink_gateway *gateway, struct mink_function *pf, u32 address,
			u32 value)
{
	if (semaphore_at(gateway, address))
		store_semaphore(semaphore_at(gateway, address), value);
	else if (mailbox_word(gateway, address))
		mink_store32(mailbox_word(gateway, address), value);
	else if (!is_icmd(gateway) || address != MINK_SPACE_ICMD_CONTROL)
		mink_guest_error(pf, "write through the gateway to nothing writable", address);
	else if (value & MINK_ICMD_BUSY)
		gateway->icmd_control = value >> 16 << 16 | run_icmd(gateway, pf, value >> 16) << 8;
	else
		gateway->icmd_control = value;
}

u32 mink_gateway_load(struct mink_gateway *gateway, u32 offset)
{
	bool exists = is_icmd(gateway) || gateway->space == MINK_SPACE_CR ||
		      gateway->space == MINK_SPACE_SEMAPHORE;

	switch (offset) {
	case MINK_GATEWAY_CONTROL:
		return gateway->space | (exists ? MINK_GATEWAY_SPACE_EXISTS : 0);
	case MINK_GATEWAY_COUNTER:
		gateway->counter = gateway->counter + 1 ?: 1;
		return gateway->counter;
	case MINK_GATEWAY_SEMAPHORE:
		return gateway->semaphore;
	case MINK_GATEWAY_ADDRESS:
		return gateway->address;
	default:
		return gateway->data;
	}
}

void mink_gateway_store(struct mink_gateway *gateway, struct mink_function *pf, u32 offset,
			u32 value)
{
	if (offset == MINK_GATEWAY_CONTROL) {
		gateway->space = value;
	} else if (offset == MINK_GATEWAY_SEMAPHORE) {
		store_semaphore(&gateway->semaphore, value);
	} else if (offset == MINK_GATEWAY_DATA) {
		gateway->data = value;
	} else if (offset == MINK_GATEWAY_ADDRESS) {
		gateway->address = value ^ MINK_GATEWAY_FLAG;
		if (value & MINK_GATEWAY_FLAG)
			write_space(gateway, pf, gateway->address, gateway->data);
		else
			gateway->data = read_space(gateway, value);
	}
}

const struct mink_saved_field mink_gateway_fields[] = {
	MINK_SAVE_INT(mink_gateway, space),
	MINK_SAVE_INT(mink_gateway, counter),
	MINK_SAVE_INT(mink_gateway, semaphore),
	MINK_SAVE_INT(mink_gateway, address),
	MINK_SAVE_INT(mink_gateway, data),
	MINK_SAVE_INT(mink_gateway, icmd_semaphore),
	MINK_SAVE_INT(mink_gateway, reset_semaphore),
	MINK_SAVE_INT(mink_gateway, icmd_control),
	MINK_SAVE_BYTES(mink_gateway, mailbox),
	MINK_POST_LOAD(NULL),
};
