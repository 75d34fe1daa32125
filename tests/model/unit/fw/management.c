// SPDX-License-Identifier: GPL-2.0-or-later
/* The gateway, the stored settings, the cable and FEC. */
#include "firmware-iface/gateway.h"
#include "firmware-iface/management.h"
#include "lib/vfs.h"

#define TLV(field) (MINK_REG_TLV_DATA + MINK_##field)
#define PCI_CONF(field) (TLV(MNVDA_DATA) + MINK_NV_PCI_CONF_##field)

static uint8_t mailbox[64];

static uint32_t peek(uint16_t space, uint32_t address)
{
	mink_gateway_write(A->card, MINK_GATEWAY_CONTROL, space);
	mink_gateway_write(A->card, MINK_GATEWAY_ADDRESS, address);
	expect_eq(mink_gateway_read(A->card, MINK_GATEWAY_ADDRESS), address | MINK_GATEWAY_FLAG);
	return mink_gateway_read(A->card, MINK_GATEWAY_DATA);
}

static void poke(uint16_t space, uint32_t address, uint32_t value)
{
	mink_gateway_write(A->card, MINK_GATEWAY_CONTROL, space);
	mink_gateway_write(A->card, MINK_GATEWAY_DATA, value);
	mink_gateway_write(A->card, MINK_GATEWAY_ADDRESS, address | MINK_GATEWAY_FLAG);
	expect_eq(mink_gateway_read(A->card, MINK_GATEWAY_ADDRESS), address);
}

static void prepare(uint16_t id, uint8_t method)
{
	memset(mailbox, 0, sizeof(mailbox));
	mink_set(mailbox, MINK_REG_TLV_ID, id);
	mink_set(mailbox, MINK_REG_TLV_METHOD, method);
	mink_set(mailbox, MINK_REG_TLV_WORDS, (sizeof(mailbox) - 16) / 4);
}

/* Returns the register's status, or above it that of the command. */
static uint32_t submit(void)
{
	for (uint32_t at = 0; at < sizeof(mailbox); at += 4)
		poke(MINK_SPACE_ICMD, MINK_SPACE_ICMD_MAILBOX + at, mink_load32(mailbox + at));
	poke(MINK_SPACE_ICMD, MINK_SPACE_ICMD_CONTROL,
	     (uint32_t)MINK_ICMD_ACCESS_REG << 16 | MINK_ICMD_BUSY);
	for (uint32_t at = 0; at < sizeof(mailbox); at += 4)
		mink_store32(mailbox + at, peek(MINK_SPACE_ICMD, MINK_SPACE_ICMD_MAILBOX + at));
	return (peek(MINK_SPACE_ICMD, MINK_SPACE_ICMD_CONTROL) & 0xffff) |
	       mink_get(mailbox, MINK_REG_TLV_STATUS);
}

static uint32_t stored_vfs(bool current)
{
	prepare(MINK_REG_MNVDA, MINK_REG_TLV_READ);
	mink_set(mailbox, TLV(MNVDA_TYPE), MINK_NV_TYPE_PCI_CONF);
	mink_set(mailbox, TLV(MNVDA_LENGTH), MINK_NV_PCI_CONF_BYTES);
	mink_set(mailbox, TLV(MNVDA_CURRENT), current);
	expect_eq(submit(), 0);
	return mink_get(mailbox, PCI_CONF(TOTAL_VFS));
}

static uint32_t store(unsigned int field, uint32_t value)
{
	stored_vfs(false);
	mink_set(mailbox, MINK_REG_TLV_METHOD, MINK_REG_TLV_WRITE);
	mink_set(mailbox, field, value);
	return submit();
}

UNIT_TEST(a_semaphore_keeps_its_first_ticket)
{
	uint32_t first = mink_gateway_read(A->card, MINK_GATEWAY_COUNTER);
	uint32_t second = mink_gateway_read(A->card, MINK_GATEWAY_COUNTER);

	expect(first && second && first != second);
	mink_gateway_write(A->card, MINK_GATEWAY_SEMAPHORE, first);
	mink_gateway_write(A->card, MINK_GATEWAY_SEMAPHORE, second);
	expect_eq(mink_gateway_read(A->card, MINK_GATEWAY_SEMAPHORE), first);

	poke(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_RESET, first);
	poke(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_RESET, second);
	expect_eq(peek(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_RESET), first);
	expect_eq(peek(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_ICMD), 0);
	poke(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_RESET, 0);
	expect_eq(peek(MINK_SPACE_SEMAPHORE, MINK_SPACE_SEMAPHORE_RESET), 0);
}

UNIT_TEST(the_gateway_refuses_what_it_lacks)
{
	mink_gateway_write(A->card, MINK_GATEWAY_CONTROL, 7);
	expect_eq(mink_gateway_read(A->card, MINK_GATEWAY_CONTROL), 7);
	prepare(0x1234, MINK_REG_TLV_READ);
	expect_eq(submit(), MINK_REG_TLV_STATUS_NO_REGISTER);
	prepare(MINK_REG_MCQS, MINK_REG_TLV_WRITE);
	expect_eq(submit(), MINK_REG_TLV_STATUS_NO_METHOD);
	for (uint32_t words = 0; words <= 0x7ff; words += 0x7ff) {
		prepare(MINK_REG_MCQS, MINK_REG_TLV_READ);
		mink_set(mailbox, MINK_REG_TLV_WORDS, words);
		expect_eq(submit(), MINK_REG_TLV_STATUS_BAD_PARAM);
	}
	expect_eq(stats(A)->guest_errors, 0);
	poke(MINK_SPACE_ICMD, MINK_SPACE_ICMD_MAILBOX + peek(MINK_SPACE_ICMD, 0x1000) - 3, 1);
	expect_eq(stats(A)->guest_errors, 1);

	mink_rig_inject(A, "fatal");
	prepare(MINK_REG_MCQS, MINK_REG_TLV_READ);
	expect_eq(submit(), MINK_ICMD_STATUS_OPERATIONAL_ERROR << 8);
}

UNIT_TEST(a_stored_number_of_vfs_waits_for_a_reboot)
{
	mink_rig_start_vfs();
	expect_eq(store(PCI_CONF(TOTAL_VFS), 3), MINK_REG_TLV_STATUS_BAD_PARAM);
	expect_eq(store(PCI_CONF(NUM_PFS), 2), MINK_REG_TLV_STATUS_BAD_PARAM);
	expect_eq(store(PCI_CONF(TOTAL_VFS), 1), 0);
	mink_reset_function(A->card, MINK_PF);
	mink_rig_migrate(A);
	expect_eq(stored_vfs(false), 1);
	expect_eq(stored_vfs(true), 2);
	expect_eq(mink_total_vfs(A->card), 2);
	mink_reset(A->card);
	expect_eq(mink_total_vfs(A->card), 1);

	expect_eq(store(PCI_CONF(SRIOV_EN), 0), 0);
	mink_reset(A->card);
	expect_eq(mink_total_vfs(A->card), 0);
	prepare(MINK_REG_MNVIA, MINK_REG_TLV_WRITE);
	expect_eq(submit(), 0);
	mink_reset(A->card);
	expect_eq(mink_total_vfs(A->card), 2);
}

UNIT_TEST(a_vf_has_none_of_the_boards_registers)
{
	static const enum mink_register ids[] = { MINK_REG_MNVDA, MINK_REG_MNVIA, MINK_REG_MFRL,
						  MINK_REG_MCIA,  MINK_REG_PPLM,  MINK_REG_QPTS,
						  MINK_REG_QPDPM, MINK_REG_QTCT,  MINK_REG_QETCR };

	mink_rig_start_vfs();
	for_each_row(id, ids) {
		mink_drv_prepare_register(&VF1->drv, *id, *id != MINK_REG_MCIA);
		expect_status(mink_drv_try(&VF1->drv), BAD_PARAM);
		expect(strstr(VF1->last_error, "only the PF"));
	}
}

static int read_eeprom(uint32_t offset, uint32_t len)
{
	uint8_t *in = mink_drv_prepare_register(&A->drv, MINK_REG_MCIA, false);

	mink_set(in, REG(MCIA_MODULE), 0);
	mink_set(in, REG(MCIA_I2C_DEVICE_ADDRESS), 0x50);
	mink_set(in, REG(MCIA_DEVICE_ADDRESS), offset);
	mink_set(in, REG(MCIA_SIZE), len);
	return mink_drv_try(&A->drv);
}

#define MODE(speed, lanes, ...) { speed, lanes },

UNIT_TEST(every_link_mode_has_a_cable_and_fec)
{
	static const uint32_t modes[][2] = { MINK_LINK_MODES(MODE) };

	for_each_row(mode, modes) {
		uint32_t start = (*mode)[1] == 1 ? 0 : 128;
		uint8_t sum = 0;

		mink_rig_plug(A, (struct mink_config){ .speed = (*mode)[0], .lanes = (*mode)[1] });
		mink_drv_enable(&A->drv);
		for (uint32_t at = start; at < start + 64; at++) {
			expect_status(read_eeprom(at, 1), OK);
			sum += *mink_at(A->drv.out, REG(MCIA_DWORDS)) * (at < start + 63 ? 1 : -1);
		}
		expect_eq(sum, 0);
		mink_drv_prepare_register(&A->drv, MINK_REG_PPLM, false);
		mink_drv_run(&A->drv);
		expect_eq(__builtin_popcount(mink_get(A->drv.out, REG(PPLM_FEC_MODE_ACTIVE))), 1);
	}
	expect_status(read_eeprom(250, 7), BAD_PARAM);
	expect_status(read_eeprom(0, 49), BAD_PARAM);
}

UNIT_TEST(fec_takes_one_mode_that_the_link_has)
{
	uint8_t *in = mink_drv_prepare_register(&A->drv, MINK_REG_PPLM, true);

	mink_set(in, REG(PPLM_ADMIN_100G), MINK_FEC_FIRECODE);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_set(in, REG(PPLM_ADMIN_100G), MINK_FEC_NONE | MINK_FEC_RS_528);
	expect_status(mink_drv_try(&A->drv), BAD_PARAM);
	mink_set(in, REG(PPLM_ADMIN_100G), MINK_FEC_NONE);
	mink_drv_run(&A->drv);
	expect_eq(mink_get(A->drv.out, REG(PPLM_FEC_MODE_ACTIVE)), MINK_FEC_NONE);
}
