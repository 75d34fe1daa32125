// SPDX-License-Identifier: GPL-2.0-or-later
/* The ways in for fault rules, and surprise removal. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "qobject/qdict.h"

#include "machine.h"

#define SET_FAULT \
	"{'execute': 'qom-set', 'arguments': {'path': 'nic', 'property': 'fault', 'value': %s}}"
#define ADD_DEVICE(more) \
	"{'execute': 'device_add', 'arguments': {'driver': 'mink', 'bus': 'rp', " more "}}"

static void expect_list(struct mink_machine *m, const char *device, const char *wanted)
{
	g_autoptr(QDict) answer = qtest_qmp(
		m->qts, "{'execute': 'qom-get', 'arguments': {'path': %s, 'property': 'fault'}}",
		device);

	expect(!strcmp(qdict_get_str(answer, "return"), wanted));
}

#define expect_refusal(m, part, ...)                                                          \
	do {                                                                                  \
		g_autoptr(QDict) error = qtest_qmp_assert_failure_ref((m)->qts, __VA_ARGS__); \
                                                                                              \
		mink_machine_expect_error(error, part);                                       \
	} while (0)

static void mink_test_rules_through_qmp(struct mink_machine *m)
{
	mink_drv_enable(&m->drv);
	qtest_qmp_assert_success(m->qts, SET_FAULT, "fail-command=NOP,nth=2");
	expect_refusal(m, "'dorp': unknown key", SET_FAULT, "clear;dorp");
	for (int i = 1; i <= 3; i++)
		expect_eq(mink_drv_on(&m->drv, MINK_OP_NOP, 0),
			  i == 2 ? MINK_STATUS_INTERNAL_ERROR : MINK_STATUS_OK);
	expect_list(m, "nic", "fail-command=NOP,nth=2: seen 3, injected 1\n");
	expect_eq(mink_machine_stat(m, "injected_faults"), 1);
}

static void mink_test_rules_as_a_property(struct mink_machine *m)
{
	expect_refusal(m, "'drop=2'", ADD_DEVICE("'fault': 'drop=2'"));
	expect_refusal(m, "'node1'", ADD_DEVICE("'fault-peers': 'node1'"));
	expect_refusal(m, "'left=right'", ADD_DEVICE("'fault-names': 'left=right'"));
	qtest_qmp_assert_success(
		m->qts,
		ADD_DEVICE("'id': 'other', 'fault-names': 'left=2:0:0:0:0:1', "
			   "'fault-nic': 1, 'fault': 'drop=0.5 seed=3 peer=left; drop nic=0'"));
	expect_list(m, "other", "drop=0.5 seed=3 peer=left: seen 0, injected 0\n");
}

static void mink_test_guest_needs_leave(struct mink_machine *m)
{
	uint32_t cap = mink_machine_find_extensions(m);

	expect(!(mink_machine_config(m, cap + MINK_EXT_VSEC_FEATURES) & MINK_EXT_HAS_FAULTS));
	mink_machine_set_config(m, cap + MINK_EXT_FAULT_TEXT, *(uint32_t *)"drop");
	mink_machine_set_config(m, cap + MINK_EXT_FAULT_REQUEST, MINK_EXT_FAULT_ADD);
	expect_list(m, "nic", "");
}

static void mink_test_surprise_removal(struct mink_machine *m)
{
	mink_drv_start(&m->drv);
	qtest_qmp_assert_success(m->qts, SET_FAULT, "unplug,for=1s");
	qtest_clock_step(m->qts, 999000000);
	expect_eq(mink_machine_config(m, PCI_VENDOR_ID), UINT32_MAX);
	expect_eq(mink_machine_read(m, MINK_ISEG_FW_REV), UINT32_MAX);
	expect_eq(mink_machine_stat(m, "objects"), 0);

	qtest_clock_step(m->qts, 2000000);
	mink_drv_start(&m->drv);
}

/*
 * The interrupt is aimed at the device's own register, and its data has the bit that resets the
 * function.
 */
static void mink_test_interrupt_at_own_reset(struct mink_machine *m)
{
	uint8_t express = qpci_find_capability(m->pci, PCI_CAP_ID_EXP, 0);
	uint64_t objects;

	mink_drv_start(&m->drv);
	objects = mink_machine_stat(m, "objects");
	mink_machine_route_message(m, 0, mink_machine_config_address(express + PCI_EXP_DEVCTL),
				   PCI_EXP_DEVCTL_BCR_FLR);
	mink_drv_ring_eq(m->drv.events, MINK_UAR_EQ_ARM);
	qtest_qmp_assert_success(m->qts, SET_FAULT, "flap");
	expect(mink_drv_poll_eq(m->drv.events, &(struct mink_eqe){}));
	expect_eq(mink_machine_stat(m, "objects"), objects);
}

void mink_add_fault_tests(void)
{
	mink_machine_add_test("faults/qmp", mink_test_rules_through_qmp);
	mink_machine_add_test("faults/property", mink_test_rules_as_a_property);
	mink_machine_add_test("faults/guest-needs-leave", mink_test_guest_needs_leave);
	mink_machine_add_test("faults/surprise-removal", mink_test_surprise_removal);
	mink_machine_add_test("faults/interrupt-at-own-reset", mink_test_interrupt_at_own_reset);
}
