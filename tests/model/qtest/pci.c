// SPDX-License-Identifier: GPL-2.0-or-later
/* The PCI function: configuration space, bring-up, interrupts, reset and DMA. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "qemu/units.h"

#include "firmware-iface/gateway.h"
#include "machine.h"

static void mink_test_identity(struct mink_machine *m)
{
	uint8_t express = qpci_find_capability(m->pci, PCI_CAP_ID_EXP, 0);
	uint8_t gateway = qpci_find_capability(m->pci, PCI_CAP_ID_VNDR, 0);

	expect_eq(mink_machine_config(m, PCI_VENDOR_ID), 0x101715b3);
	expect_eq(mink_machine_config(m, PCI_SUBSYSTEM_VENDOR_ID),
		  MINK_PCI_SUBSYSTEM << 16 | MINK_PCI_SUBSYSTEM_VENDOR);
	expect_eq(mink_machine_config(m, PCI_CLASS_REVISION) >> 8, 0x020000);
	expect(express);
	expect_eq(qpci_config_readw(m->pci, express + PCI_EXP_FLAGS) & PCI_EXP_FLAGS_TYPE,
		  PCI_EXP_TYPE_RC_END << 4);
	/* The stock driver takes the first vendor-specific capability for the gateway. */
	expect(gateway);
	expect_eq(qpci_config_readb(m->pci, gateway + PCI_CAP_FLAGS), MINK_GATEWAY_BYTES);
}

static void mink_test_bar(struct mink_machine *m)
{
	uint32_t health = mink_machine_read(m, MINK_ISEG_HEALTH_COUNTER);

	expect_eq(mink_machine_read(m, MINK_ISEG_CMDIF_REV) >> 16, 5);
	expect_eq(qtest_readb(m->qts, m->bar.addr + MINK_ISEG_CMDQ_ADDR_L + 3), 0x56);
	expect_eq(mink_machine_read(m, MINK_ISEG_INITIALIZING), MINK_NIC_CAN_RESET);
	qtest_clock_step(m->qts, 1000000000);
	expect(mink_machine_read(m, MINK_ISEG_HEALTH_COUNTER) != health);

	qpci_config_writel(m->pci, PCI_BASE_ADDRESS_0, ~0);
	expect_eq(qpci_config_readl(m->pci, PCI_BASE_ADDRESS_0),
		  (uint32_t)(-32 * MiB) | PCI_BASE_ADDRESS_MEM_TYPE_64 |
			  PCI_BASE_ADDRESS_MEM_PREFETCH);
}

static void mink_test_msix(struct mink_machine *m)
{
	uint8_t cap = qpci_find_capability(m->pci, PCI_CAP_ID_MSIX, 0);

	expect_eq(qpci_msix_table_size(m->pci), 64);
	expect_eq(qpci_config_readl(m->pci, cap + PCI_MSIX_TABLE), 0x2000);
	expect_eq(qpci_config_readl(m->pci, cap + PCI_MSIX_PBA), 0x3000);
}

static void mink_test_extensions(struct mink_machine *m)
{
	uint32_t wanted = MINK_EXT_HAS_SQD | MINK_EXT_HAS_FLUSH | MINK_EXT_HAS_ATOMIC_WRITE |
			  MINK_EXT_HAS_SEMANTICS;
	uint32_t at = mink_machine_find_extensions(m);

	expect_eq(mink_machine_config(m, at + PCI_VNDR_HEADER),
		  MINK_EXT_VSEC_BYTES << 20 | MINK_EXT_VSEC_REVISION << 16 | MINK_EXT_VSEC_ID);
	expect_eq(mink_machine_config(m, at + MINK_EXT_VSEC_FEATURES) & wanted, wanted);
}

static void mink_test_life_cycle(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	uint64_t lent, first;

	mink_drv_enable(drv);
	expect_eq(mink_drv_on(drv, MINK_OP_QUERY_HCA_CAP, 0), MINK_STATUS_OK);
	expect_eq(mink_get(drv->out, CAP(CAP_PORT_TYPE)), MINK_PORT_TYPE_ETH);

	/* Both lists take a chain of four mailbox blocks. */
	lent = mink_machine_stat(m, "pages");
	first = mink_drv_prepare_pages(drv, 200);
	mink_drv_run(drv);
	expect_eq(mink_machine_stat(m, "pages"), lent + 200);
	expect_eq(mink_drv_take_pages(drv, 200), 200);
	for (int i = 0; i < 200; i++)
		expect_eq(mink_load64(mink_at(drv->out, MINK_MANAGE_PAGES_OUT_PAS) + i * 8),
			  first + (199 - i) * MINK_PAGE);

	expect_eq(mink_drv_on(drv, MINK_OP_TEARDOWN_HCA, 0), MINK_STATUS_OK);
	expect_eq(mink_drv_take_pages(drv, 200), lent);
	expect_eq(mink_drv_on(drv, MINK_OP_DISABLE_HCA, 0), MINK_STATUS_OK);
	expect_eq(mink_machine_stat(m, "leaked_pages"), 0);
	expect_eq(mink_machine_stat(m, "guest_errors"), 0);
}

static struct mink_drv_ring *start_with_command_eq(struct mink_drv *drv, uint8_t vector)
{
	mink_drv_start(drv);
	return mink_drv_create(mink_drv_prepare_eq(drv, 4, vector, 1 << MINK_EVENT_CMD));
}

static void mink_test_interrupt(struct mink_machine *m)
{
	struct mink_drv_ring *eq = start_with_command_eq(&m->drv, 63);
	uint64_t target = mink_drv_alloc(&m->drv, 4, 4);
	struct mink_eqe eqe;

	mink_machine_route_vector(m, 63, target);
	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	expect_eq(qtest_readl(m->qts, target), 0);

	expect_eq(mink_drv_on(&m->drv, MINK_OP_NOP, 0), MINK_STATUS_OK);
	expect_eq(qtest_readl(m->qts, target), MINK_MACHINE_MESSAGE);
	expect(mink_drv_poll_eq(eq, &eqe));
	expect_eq(eqe.type, MINK_EVENT_CMD);
	expect_eq(__be32_to_cpu(eqe.cmd.slots), 1);
}

static void mink_test_interrupt_at_own_bar(struct mink_machine *m)
{
	struct mink_drv_ring *eq = start_with_command_eq(&m->drv, 2);
	uint64_t commands = mink_machine_stat(m, "commands");

	mink_machine_route_vector(m, 2, m->bar.addr + MINK_ISEG_CMD_DOORBELL);
	mink_drv_ring_eq(eq, MINK_UAR_EQ_ARM);
	expect_eq(mink_drv_on(&m->drv, MINK_OP_NOP, 0), MINK_STATUS_OK);
	expect_eq(mink_machine_stat(m, "commands"), commands + 1);
}

static void mink_test_function_reset(struct mink_machine *m)
{
	uint8_t express = qpci_find_capability(m->pci, PCI_CAP_ID_EXP, 0);

	mink_drv_start(&m->drv);
	expect(mink_machine_stat(m, "objects"));
	expect(qpci_config_readl(m->pci, express + PCI_EXP_DEVCAP) & PCI_EXP_DEVCAP_FLR);

	qpci_config_writew(m->pci, express + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_BCR_FLR);
	expect_eq(mink_machine_stat(m, "objects"), 0);
	expect_eq(mink_machine_stat(m, "pages"), 0);
	expect_eq(qpci_config_readw(m->pci, PCI_COMMAND), 0);

	mink_machine_enable_device(m);
	expect_eq(mink_machine_read(m, MINK_ISEG_CMDQ_ADDR_L), MINK_NIC_DISABLED | 0x56);
	mink_drv_init_cmdq(&m->drv);
	expect_eq(mink_drv_on(&m->drv, MINK_OP_ALLOC_PD, 0), MINK_STATUS_BAD_SYSTEM_STATE);
	mink_drv_start(&m->drv);
}

static void mink_test_mailbox_at_own_bar(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_cmd_slot *slot;

	mink_drv_enable(drv);
	mink_drv_prepare(drv, MINK_OP_QUERY_HCA_CAP, MINK_IN_BYTES);
	slot = mink_drv_submit(drv, 0);
	slot->out_ptr = __cpu_to_be64(m->bar.addr);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1, 4);
	expect_eq(slot->status_own, MINK_DELIVERY_BAD_OUTPUT_POINTER << 1);
	expect_eq(mink_drv_on(drv, MINK_OP_NOP, 0), MINK_STATUS_OK);
}

static void mink_test_no_bus_master(struct mink_machine *m)
{
	struct mink_drv *drv = &m->drv;
	struct mink_cmd_slot *slot;

	mink_drv_enable(drv);
	qpci_config_writew(m->pci, PCI_COMMAND, PCI_COMMAND_MEMORY);
	mink_drv_prepare(drv, MINK_OP_NOP, MINK_IN_BYTES);
	slot = mink_drv_submit(drv, 0);
	drv->write(drv, MINK_ISEG_CMD_DOORBELL, 1, 4);
	expect_eq(slot->status_own, MINK_CMDQ_OWNER_DEVICE);
	expect(mink_machine_stat(m, "guest_errors"));
}

void mink_add_pci_tests(void)
{
	mink_machine_add_test("pci/identity", mink_test_identity);
	mink_machine_add_test("pci/bar", mink_test_bar);
	mink_machine_add_test("pci/msix", mink_test_msix);
	mink_machine_add_test("pci/extensions", mink_test_extensions);
	mink_machine_add_test("pci/life-cycle", mink_test_life_cycle);
	mink_machine_add_test("pci/interrupt", mink_test_interrupt);
	mink_machine_add_test("pci/interrupt-at-own-bar", mink_test_interrupt_at_own_bar);
	mink_machine_add_test("pci/function-reset", mink_test_function_reset);
	mink_machine_add_test("pci/mailbox-at-own-bar", mink_test_mailbox_at_own_bar);
	mink_machine_add_test("pci/no-bus-master", mink_test_no_bus_master);
}
