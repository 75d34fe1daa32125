// SPDX-License-Identifier: GPL-2.0-or-later
/* The registers that operators' tools use, as commands and through the gateway. */
#include "firmware-iface/gateway.h"
#include "firmware-iface/management.h"
#include "firmware-iface/qos.h"
#include "life.h"

#define WORDS 6

/* Each starts as a valid write, or as a valid read if it cannot be written. */
static const struct {
	enum mink_register id;
	uint32_t words[WORDS];
} registers[] = {
	{ MINK_REG_PFCC, { 1 << 16, 0xff00ff, 8 << 16, 8 << 16 } },
	{ MINK_REG_PFCC, { 1 << 16 } },
	{ MINK_REG_PPLM, { 1 << 16, [5] = MINK_FEC_NONE << 12 } },
	{ MINK_REG_QCAM },
	{ MINK_REG_QPTS, { 1 << 16, MINK_TRUST_DSCP } },
	{ MINK_REG_QPDPM, { 1 << 16, 0x80038000 } },
	{ MINK_REG_QTCT, { 3, 5 } },
	{ MINK_REG_QETCR, { [2] = 0xe0010032 } },
	{ MINK_REG_PMLP, { 1 << 16 } },
	{ MINK_REG_MCIA, { 0, 0x500000d0, 48 } },
	{ MINK_REG_MCAM },
	{ MINK_REG_MCQS },
	{ MINK_REG_MCQI, { [2] = MINK_COMPONENT_INFO_VERSION, [5] = MINK_MCQI_VERSION_BYTES } },
	{ MINK_REG_MQIS, { 2, 0, 1 << 16 | 8 } },
	{ MINK_REG_MFRL, { 0, MINK_RESET_LEVEL_REBOOT } },
	{ MINK_REG_MNVGC },
	{ MINK_REG_MNVQC, { MINK_NV_TYPE_PCI_CONF } },
	{ MINK_REG_MNVDA, { MINK_NV_PCI_CONF_BYTES, MINK_NV_TYPE_PCI_CONF, 0, 9U << 28, 1 << 16 } },
	{ MINK_REG_MNVDA, { MINK_NV_PCI_CAP_BYTES, MINK_NV_TYPE_PCI_CAP } },
	{ MINK_REG_MNVIA },
	{ MINK_REG_PAOS, { 1 << 16 | MINK_PORT_UP << 8, 1U << 31 } },
};

static void poke(struct mink_card *card, uint32_t address, uint32_t value)
{
	mink_gateway_write(card, MINK_GATEWAY_DATA, value);
	mink_gateway_write(card, MINK_GATEWAY_ADDRESS, address | MINK_GATEWAY_FLAG);
}

static void through_gateway(struct mink_card *card, uint16_t id, bool write, const uint8_t *data)
{
	uint8_t mailbox[MINK_OFFSET(MINK_REG_TLV_DATA) + WORDS * 4] = {};

	mink_set(mailbox, MINK_REG_TLV_ID, id);
	mink_set(mailbox, MINK_REG_TLV_METHOD, MINK_REG_TLV_READ + write);
	mink_set(mailbox, MINK_REG_TLV_WORDS, ONE_OF(65, 65, 65, 65, 7, 4, 0, 204, 205));
	memcpy(mink_at(mailbox, MINK_REG_TLV_DATA), data, WORDS * 4);
	if (one_in(8))
		mink_fuzz_damage(mailbox, sizeof(mailbox));
	mink_gateway_write(card, MINK_GATEWAY_CONTROL, MINK_SPACE_ICMD);
	for (uint32_t at = 0; at < sizeof(mailbox); at += 4)
		poke(card, MINK_SPACE_ICMD_MAILBOX + at, mink_load32(mailbox + at));
	poke(card, MINK_SPACE_ICMD_CONTROL, ONE_OF(0x90010001, 0x90010001, 0x90010000, 1));

	mink_gateway_write(card, MINK_GATEWAY_CONTROL, below(16));
	mink_gateway_write(card, MINK_GATEWAY_SEMAPHORE, below(2));
	mink_gateway_write(card, MINK_GATEWAY_ADDRESS,
			   ONE_OF(0, MINK_GATEWAY_FLAG) |
				   ONE_OF(0, 0x20, 0x1000, 0xf0014, 0x10033c, 0x10033d));
	for (uint32_t offset = MINK_GATEWAY_CONTROL; offset < MINK_GATEWAY_BYTES; offset += 4)
		mink_gateway_read(card, offset);
}

void mink_fuzz_operate(struct mink_fuzz_world *world)
{
	struct mink_rig_node *node = mink_fuzz_any_node();

	for (int count = 0; count < 4; count++) {
		__typeof__(*registers) *reg = &CHOOSE(registers);
		bool write = one_in(2);
		uint8_t *data = mink_at(mink_drv_prepare_register(&node->drv, reg->id, write),
					MINK_ACCESS_REG_DATA);

		for (int i = 0; i < WORDS; i++)
			mink_store32(data + i * 4, reg->words[i]);
		if (one_in(3))
			mink_fuzz_damage(data, WORDS * 4);
		if (one_in(8))
			*(one_in(2) ? &node->drv.in_len : &node->drv.out_len) = 16 + 4 * below(16);
		if (node == node->pf && one_in(2))
			through_gateway(node->card, reg->id, write, data);
		else
			mink_drv_try(&node->drv);
	}
	mink_total_vfs(node->card);
}
