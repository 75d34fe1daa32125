// SPDX-License-Identifier: GPL-2.0-or-later
/* The SR-IOV capability, and the VFs' comings and goings on the bus. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "qemu/bswap.h"
#include "qobject/qdict.h"

#include "machine.h"

#define ECAM 0xb0000000
#define ROOT_PORT (ECAM + (2 << 15))
#define FUNCTION(number) (ECAM + (1 << 20) + ((number) << 12))
#define VF_BARS 0xd0000000
#define VF_BAR_BYTES (2 << 20)
#define ABSENT UINT32_MAX

/* The devices are behind a root port, whose bus and window this sets up. */
static QTestState *start(const char *devices)
{
	QTestState *qts = qtest_initf("-nodefaults -machine q35 "
				      "-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off "
				      "-device pcie-root-port,id=rp,addr=2,chassis=1 %s",
				      devices);

	qtest_outl(qts, 0xcf8, 0x80000060);
	qtest_outl(qts, 0xcfc, ECAM | 1);
	qtest_writel(qts, ROOT_PORT + PCI_PRIMARY_BUS, 0x010100);
	qtest_writel(qts, ROOT_PORT + PCI_MEMORY_BASE, 0xdff00000 | VF_BARS >> 16);
	qtest_writew(qts, ROOT_PORT + PCI_COMMAND, PCI_COMMAND_MEMORY);
	return qts;
}

/* Returns the address of a function's extended capability, or 0. */
static uint64_t find(QTestState *qts, uint64_t function, uint16_t id)
{
	for (uint32_t at = PCI_CFG_SPACE_SIZE; at;) {
		uint32_t header = qtest_readl(qts, function + at);

		if (PCI_EXT_CAP_ID(header) == id)
			return function + at;
		at = PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

static uint64_t enable(QTestState *qts, uint16_t count)
{
	uint64_t cap = find(qts, FUNCTION(0), PCI_EXT_CAP_ID_SRIOV);

	expect(cap);
	qtest_writel(qts, cap + PCI_SRIOV_BAR, VF_BARS);
	qtest_writew(qts, cap + PCI_SRIOV_NUM_VF, count);
	qtest_writew(qts, cap + PCI_SRIOV_CTRL, PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE);
	return cap;
}

static bool is_there(QTestState *qts, unsigned int function)
{
	return qtest_readl(qts, FUNCTION(function) + PCI_CLASS_REVISION) != ABSENT;
}

static bool decodes(QTestState *qts, unsigned int vf)
{
	uint64_t bar = VF_BARS + vf * VF_BAR_BYTES;

	return bswap32(qtest_readl(qts, bar + MINK_ISEG_INITIALIZING)) == MINK_NIC_INITIALIZING;
}

static void mink_test_enable(void)
{
	QTestState *qts = start("-device mink,bus=rp");
	uint64_t cap = enable(qts, 17);

	expect_eq(qtest_readw(qts, cap + PCI_SRIOV_TOTAL_VF), 16);
	expect_eq(qtest_readw(qts, cap + PCI_SRIOV_VF_DID), MINK_PCI_VF_DEVICE);
	expect(!is_there(qts, 1));
	enable(qts, 9);
	expect(is_there(qts, 9) && !is_there(qts, 10));

	/* The PF's bit turns the BARs on and off, and a VF's own does nothing. */
	qtest_writew(qts, FUNCTION(9) + PCI_COMMAND, 0);
	expect(decodes(qts, 8) && !decodes(qts, 9));
	qtest_writew(qts, cap + PCI_SRIOV_CTRL, PCI_SRIOV_CTRL_VFE);
	qtest_writew(qts, FUNCTION(9) + PCI_COMMAND, PCI_COMMAND_MEMORY);
	expect_eq(qtest_readw(qts, FUNCTION(9) + PCI_COMMAND), 0);
	expect(!decodes(qts, 8));

	qtest_writew(qts, cap + PCI_SRIOV_CTRL, 0);
	enable(qts, 2);
	expect(decodes(qts, 1) && !is_there(qts, 3));
	qtest_quit(qts);
}

static void mink_test_no_room(void)
{
	static const char *const devices[] = {
		"-device mink,bus=rp,vfs=0",
		"-device mink,bus=rp,addr=0.0,multifunction=on,vfs=1 -device mink,bus=rp,addr=0.7",
		"-device mink,bus=rp,failover_pair_id=other",
	};

	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		QTestState *qts = start(devices[i]);

		expect(is_there(qts, 0) && find(qts, FUNCTION(0), PCI_EXT_CAP_ID_VNDR));
		expect(!find(qts, FUNCTION(0), PCI_EXT_CAP_ID_SRIOV));
		expect(!find(qts, FUNCTION(0), PCI_EXT_CAP_ID_ARI));
		qtest_quit(qts);
	}
}

/* The machine's root port has the address that follows the device's. */
static void mink_test_later_device(struct mink_machine *m)
{
	expect(!find(m->qts, mink_machine_config_address(0), PCI_EXT_CAP_ID_SRIOV));
}

static void turn_slot_off(QTestState *qts)
{
	uint64_t cap = ROOT_PORT + qtest_readb(qts, ROOT_PORT + PCI_CAPABILITY_LIST);

	expect_eq(qtest_readb(qts, cap), PCI_CAP_ID_EXP);
	qtest_writew(qts, cap + PCI_EXP_SLTCTL,
		     PCI_EXP_SLTCTL_PWR_OFF | PCI_EXP_SLTCTL_PWR_IND_OFF);
}

static void mink_test_unplug_with_vfs(void)
{
	QTestState *qts = start("-device mink,id=nic,bus=rp,vfs=127");
	g_autoptr(QDict) error = NULL;

	enable(qts, 127);
	expect(decodes(qts, 126));
	qtest_qmp_device_del_send(qts, "nic");
	turn_slot_off(qts);
	qtest_qmp_eventwait(qts, "DEVICE_DELETED");
	error = qtest_qmp_assert_failure_ref(
		qts,
		"{'execute': 'device_add', 'arguments': {'driver': 'mink', 'bus': 'rp', 'vfs': 128}}");
	mink_machine_expect_error(error, "vfs takes a number from 0 to 127");
	qtest_qmp_device_add(qts, "mink", "nic", "{'bus': 'rp'}");
	qtest_quit(qts);
}

void mink_add_sriov_tests(void)
{
	qtest_add_func("/mink/sriov/enable", mink_test_enable);
	qtest_add_func("/mink/sriov/no-room", mink_test_no_room);
	mink_machine_add_test("sriov/later-device", mink_test_later_device);
	qtest_add_func("/mink/sriov/unplug", mink_test_unplug_with_vfs);
}
