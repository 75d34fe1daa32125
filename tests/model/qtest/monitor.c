// SPDX-License-Identifier: GPL-2.0-or-later
/* What a user does to the device through QMP. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"

#include "machine.h"

static void mink_test_stats(struct mink_machine *m)
{
	expect_eq(mink_machine_stat(m, "commands"), 0);
	mink_drv_enable(&m->drv);
	expect(mink_machine_stat(m, "commands"));

	mink_drv_allocate(&m->drv, MINK_OP_ALLOC_PD);
	expect_eq(mink_machine_stat(m, "objects"), 1);
	expect_eq(mink_drv_on(&m->drv, MINK_OP_TEARDOWN_HCA, 0), MINK_STATUS_OK);
	expect_eq(mink_machine_stat(m, "objects"), 0);
	expect_eq(mink_machine_stat(m, "leaked_objects"), 1);
}

static void mink_test_set_link(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_eqe eqe;

	mink_drv_start(drv);
	for (int up = 0; up <= 1; up++) {
		uint64_t target = mink_drv_alloc(drv, 4, 4);

		mink_machine_route_vector(m, 0, target);
		mink_drv_ring_eq(drv->events, MINK_UAR_EQ_ARM);
		qtest_qmp_assert_success(
			m->qts, "{'execute': 'set_link', 'arguments': {'name': 'nic', 'up': %i}}",
			up);

		expect_eq(qtest_readl(m->qts, target), MINK_MACHINE_MESSAGE);
		expect(mink_drv_poll_eq(drv->events, &eqe));
		expect_eq(eqe.type, MINK_EVENT_PORT_CHANGE);
		expect_eq(eqe.sub_type, up ? MINK_PORT_CHANGE_ACTIVE : MINK_PORT_CHANGE_DOWN);
		expect_eq(mink_drv_on(drv, MINK_OP_QUERY_VPORT_STATE, 0), MINK_STATUS_OK);
		expect_eq(mink_get(drv->out, MINK_VPORT_STATE_OUT_STATE), up);
	}
}

static void mink_test_impossible_link_mode(struct mink_machine *m)
{
	g_autoptr(QDict) error = qtest_qmp_assert_failure_ref(
		m->qts, "{'execute': 'device_add', 'arguments': "
			"{'driver': 'mink', 'bus': 'rp', 'speed': 400, 'lanes': 1}}");

	mink_machine_expect_error(error, "speed=400 and lanes=1");
#define EXPECT_LISTED(speed, lanes, extended_bit, legacy_bit) \
	mink_machine_expect_error(error, " " #speed "/" #lanes);
	MINK_LINK_MODES(EXPECT_LISTED)
}

#define QOM_SET "{'execute': 'qom-set', 'arguments': {'path': 'nic', 'property': %s, 'value': %s}}"

static bool says_it_is_strict(struct mink_machine *m)
{
	return mink_machine_config(m, mink_machine_find_extensions(m) + MINK_EXT_VSEC_FEATURES) &
	       MINK_EXT_IS_STRICT;
}

static void mink_test_strict(struct mink_machine *m)
{
	static const char *const bad[] = { "", "-1", "0x10", "7 ", "18446744073709551616" };
	uint8_t express = qpci_find_capability(m->pci, PCI_CAP_ID_EXP, 0);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		g_autoptr(QDict)
			error = qtest_qmp_assert_failure_ref(m->qts, QOM_SET, "strict", bad[i]);

		mink_machine_expect_error(error, "on, off or a seed");
	}
	expect(!says_it_is_strict(m));
	qtest_qmp_assert_success(m->qts, QOM_SET, "strict", "0");
	expect(says_it_is_strict(m));

	/* Neither the mode nor the firmware's request for a reset ends with the function's. */
	qtest_qmp_assert_success(m->qts, QOM_SET, "fault", "fatal");
	qpci_config_writew(m->pci, express + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_BCR_FLR);
	mink_machine_enable_device(m);
	expect(mink_machine_read(m, MINK_ISEG_HEALTH_SEVERITY) && says_it_is_strict(m));
	qtest_qmp_assert_success(m->qts, QOM_SET, "strict", "off");
	expect(!says_it_is_strict(m));
}

static QDict *read_log(struct mink_machine *m)
{
	return qtest_qmp_assert_success_ref(
		m->qts, "{'execute': 'qom-get', 'arguments': {'path': 'nic', 'property': 'log'}}");
}

static void mink_test_log(struct mink_machine *m)
{
	struct mink_drv_qp *qp = mink_machine_start_loopback(&m->drv);
	struct mink_drv_wr wr = { MINK_WQE_OP_SEND, .local = { { 0x5000, 100, 0x123400 } } };
	g_autoptr(QDict) log = NULL, cleared = NULL;
	QDict *report;

	mink_drv_post(qp, wr);
	log = read_log(m);
	expect_eq(qlist_size(qdict_get_qlist(log, "reports")), 1);
	report = qobject_to(QDict, qlist_peek(qdict_get_qlist(log, "reports")));
	expect(g_str_equal(qdict_get_str(report, "kind"), "completion"));
	expect(g_str_equal(qdict_get_str(report, "cause"), "no such memory key"));
	expect(g_str_equal(qdict_get_str(report, "peer"), "02:00:00:00:00:01"));
	expect_eq(qdict_get_int(report, "peer-qpn"), qp->number);
	expect_eq(qdict_get_int(report, "key"), 0x123400);
	expect_eq(qdict_get_int(report, "last"), qdict_get_int(log, "now"));

	qtest_qmp_assert_success(m->qts,
				 "{'execute': 'qom-set', 'arguments': "
				 "{'path': 'nic', 'property': 'clear-log', 'value': true}}");
	cleared = read_log(m);
	expect(qlist_empty(qdict_get_qlist(cleared, "reports")));
}

/* With no guest to let go of it, the device leaves at the next reset. */
static void mink_test_unplug(void)
{
	QTestState *qts = qtest_init("-nodefaults -machine q35 "
				     "-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off "
				     "-device pcie-root-port,id=rp,chassis=1");

	for (int round = 0; round < 2; round++) {
		qtest_qmp_device_add(qts, "mink", "nic", "{'bus': 'rp'}");
		qtest_qmp_device_del_send(qts, "nic");
		qtest_system_reset_nowait(qts);
		qtest_qmp_eventwait(qts, "DEVICE_DELETED");
		qtest_qmp_assert_success(qts, "{'execute': 'stop'}");
		qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
	}
	qtest_quit(qts);
}

void mink_add_monitor_tests(void)
{
	mink_machine_add_test("monitor/stats", mink_test_stats);
	mink_machine_add_test("monitor/set-link", mink_test_set_link);
	mink_machine_add_test("monitor/impossible-link-mode", mink_test_impossible_link_mode);
	mink_machine_add_test("monitor/strict", mink_test_strict);
	mink_machine_add_test("monitor/log", mink_test_log);
	qtest_add_func("/mink/monitor/unplug", mink_test_unplug);
}
