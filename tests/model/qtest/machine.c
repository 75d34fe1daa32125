// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting and stopping the machine. Its RAM is a file that the test maps too. */
#include "qemu/osdep.h"
#include "hw/pci/pci_regs.h"
#include "libqos/pci-pc.h"
#include "qemu/bswap.h"
#include "qemu/units.h"
#include "qobject/qdict.h"

#include "machine.h"

#define RAM_BYTES (64 * MiB)
#define DEVFN QPCI_DEVFN(4, 0)
#define PCIEXBAR 0x60 /* in the host bridge */
#define ECAM 0xb0000000

void mink_drv_fail(const char *file, int line, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	g_assertion_message(G_LOG_DOMAIN, file, line, "", message);
	abort();
}

static void mink_machine_write(struct mink_drv *drv, uint32_t offset, uint64_t value,
			       unsigned int size)
{
	struct mink_machine *m = container_of(drv, struct mink_machine, drv);

	if (size == 8)
		qtest_writeq(m->qts, m->bar.addr + offset, bswap64(value));
	else
		qtest_writel(m->qts, m->bar.addr + offset, bswap32(value));
}

uint32_t mink_machine_read(struct mink_machine *m, uint32_t offset)
{
	return bswap32(qtest_readl(m->qts, m->bar.addr + offset));
}

uint64_t mink_machine_config_address(uint32_t offset)
{
	return ECAM + (DEVFN << 12) + offset;
}

uint32_t mink_machine_config(struct mink_machine *m, uint32_t offset)
{
	return qtest_readl(m->qts, mink_machine_config_address(offset));
}

void mink_machine_set_config(struct mink_machine *m, uint32_t offset, uint32_t value)
{
	qtest_writel(m->qts, mink_machine_config_address(offset), value);
}

uint32_t mink_machine_find_extensions(struct mink_machine *m)
{
	uint32_t at = PCI_CFG_SPACE_SIZE;

	while (PCI_EXT_CAP_ID(mink_machine_config(m, at)) != PCI_EXT_CAP_ID_VNDR) {
		uint32_t next = PCI_EXT_CAP_NEXT(mink_machine_config(m, at));

		expect(next > at);
		at = next;
	}
	return at;
}

void mink_machine_expect_error(QDict *error, const char *part)
{
	if (!strstr(qdict_get_str(error, "desc"), part))
		mink_drv_fail(__FILE__, __LINE__, "'%s' does not say '%s'",
			      qdict_get_str(error, "desc"), part);
}

uint64_t mink_machine_stat(struct mink_machine *m, const char *name)
{
	g_autoptr(QDict) stats = qtest_qmp_assert_success_ref(
		m->qts,
		"{'execute': 'qom-get', 'arguments': {'path': 'nic', 'property': 'stats'}}");

	return qdict_get_int(stats, name);
}

void mink_machine_route_message(struct mink_machine *m, unsigned int vector, uint64_t target,
				uint32_t message)
{
	uint8_t cap = qpci_find_capability(m->pci, PCI_CAP_ID_MSIX, 0);
	uint64_t entry = m->bar.addr + qpci_config_readl(m->pci, cap + PCI_MSIX_TABLE) +
			 vector * PCI_MSIX_ENTRY_SIZE;

	qpci_config_writew(m->pci, cap + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE);
	qtest_writeq(m->qts, entry + PCI_MSIX_ENTRY_LOWER_ADDR, target);
	qtest_writel(m->qts, entry + PCI_MSIX_ENTRY_DATA, message);
	qtest_writel(m->qts, entry + PCI_MSIX_ENTRY_VECTOR_CTRL, 0);
}

void mink_machine_enable_device(struct mink_machine *m)
{
	m->bar = qpci_iomap(m->pci, 0, NULL);
	qpci_config_writew(m->pci, PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
}

struct mink_drv_qp *mink_machine_start_loopback(struct mink_drv *drv)
{
	struct mink_drv_qp *qp;

	mink_drv_start(drv);
	qp = mink_drv_create_qp((struct mink_drv_qp){ drv, MINK_QP_ST_RC });
	mink_drv_connect(qp, qp, PATH());
	return qp;
}

static void start_qemu(struct mink_machine *m, bool incoming)
{
	static const char zeros[64 * KiB];
	g_autofree char *path = NULL, *bios = NULL, *more = NULL;
	int ram = g_file_open_tmp("mink-qtest-XXXXXX", &path, NULL);
	struct timeval patience = { .tv_sec = 30 };
	int wire[2];

	g_assert_no_errno(ftruncate(ram, RAM_BYTES));
	g_assert_no_errno(socketpair(AF_UNIX, SOCK_DGRAM, 0, wire));
	g_assert_no_errno(
		setsockopt(wire[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)));
	m->wire = wire[0];
	m->log = g_strconcat(path, ".log", NULL);
	more = incoming ? g_strconcat("-incoming defer 2>>", m->log, NULL) : g_strdup("");
	bios = g_strconcat(path, ".bios", NULL);
	expect(g_file_set_contents(bios, zeros, sizeof(zeros), NULL));
	/* No code runs, and a sample of a migration stream is smaller without firmware in it. */
	m->qts = qtest_initf("-nodefaults -machine pc-q35-10.0,memory-backend=ram -m %" PRId64 "B "
			     "-bios %s "
			     "-object memory-backend-file,id=ram,size=%" PRId64
			     ",mem-path=%s,share=on "
			     "-netdev dgram,id=wire,local.type=fd,local.str=%d "
			     "-device mink,id=nic,addr=4,netdev=wire,mac=02:00:00:00:00:01 "
			     "-device pcie-root-port,id=rp,addr=5,chassis=1 -D %s %s",
			     RAM_BYTES, bios, RAM_BYTES, path, wire[1], m->log, more);

	m->drv.memory = mmap(NULL, RAM_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, ram, 0);
	g_assert(m->drv.memory != MAP_FAILED);
	close(wire[1]);
	close(ram);
	unlink(path);
	unlink(bios);
}

static void stop_qemu(struct mink_machine *m)
{
	qtest_quit(m->qts);
	munmap(m->drv.memory, RAM_BYTES);
	close(m->wire);
	unlink(m->log);
	g_free(m->log);
}

void mink_machine_replace(struct mink_machine *m)
{
	stop_qemu(m);
	start_qemu(m, true);
	m->bus->qts = m->qts;
}

static void start(struct mink_machine *m)
{
	start_qemu(m, false);
	m->drv.used = MiB;
	m->drv.size = RAM_BYTES;
	m->drv.id = 1;
	m->drv.write = mink_machine_write;
	m->bus = qpci_new_pc(m->qts, NULL);
	m->bus->config_writel(m->bus, 0, PCIEXBAR, ECAM | 1);
	m->pci = qpci_device_find(m->bus, DEVFN);
	g_assert(m->pci);
	mink_machine_enable_device(m);
}

static void mink_machine_run(const void *test)
{
	g_autofree struct mink_machine *m = g_new0(struct mink_machine, 1);

	start(m);
	((mink_machine_test *)test)(m);
	g_free(m->pci);
	qpci_free_pc(m->bus);
	stop_qemu(m);
}

void mink_machine_add_test(const char *name, mink_machine_test *test)
{
	g_autofree char *path = g_strconcat("/mink/", name, NULL);

	qtest_add_data_func(path, test, mink_machine_run);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	mink_add_pci_tests();
	mink_add_sriov_tests();
	mink_add_traffic_tests();
	mink_add_monitor_tests();
	mink_add_migration_tests();
	mink_add_fault_tests();
	mink_add_trace_tests();
	return g_test_run();
}
