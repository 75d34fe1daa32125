/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A q35 machine with the device in it, and the test driver in place of a guest. */
#ifndef MINK_QTEST_MACHINE_H
#define MINK_QTEST_MACHINE_H

#include "libqos/pci.h"
#include "libqtest.h"

#include "driver/driver.h"

struct mink_machine {
	struct mink_drv drv;
	QTestState *qts;
	QPCIBus *bus;
	QPCIDevice *pci;
	QPCIBar bar;
	int wire; /* the other end of the device's netdev */
	char *log; /* the file that gets QEMU's log, and so its trace */
};

typedef void mink_machine_test(struct mink_machine *m);

/* The test gets a machine of its own, with the device's BAR mapped and DMA allowed. */
void mink_machine_add_test(const char *name, mink_machine_test *test);
void mink_machine_enable_device(struct mink_machine *m);
/* Replaces QEMU with one that waits for a migration, and whose errors go to the log. */
void mink_machine_replace(struct mink_machine *m);
/* Starts the driver, and returns an RC QP that is connected to itself. */
struct mink_drv_qp *mink_machine_start_loopback(struct mink_drv *drv);

uint32_t mink_machine_read(struct mink_machine *m, uint32_t offset);
/* These two reach configuration space, with its extended part. */
uint32_t mink_machine_config(struct mink_machine *m, uint32_t offset);
void mink_machine_set_config(struct mink_machine *m, uint32_t offset, uint32_t value);
uint64_t mink_machine_config_address(uint32_t offset);
/* The offset of the model's own capability. */
uint32_t mink_machine_find_extensions(struct mink_machine *m);
/* A QMP error's message must have `part` in it. */
void mink_machine_expect_error(QDict *error, const char *part);
uint64_t mink_machine_stat(struct mink_machine *m, const char *name);
/* Aims an MSI-X vector at `target` and unmasks it. */
void mink_machine_route_message(struct mink_machine *m, unsigned int vector, uint64_t target,
				uint32_t message);
#define MINK_MACHINE_MESSAGE 0x01010101
#define mink_machine_route_vector(m, vector, target) \
	mink_machine_route_message(m, vector, target, MINK_MACHINE_MESSAGE)

/* Each file of tests has one of these, which registers its tests. */
void mink_add_pci_tests(void);
void mink_add_sriov_tests(void);
void mink_add_traffic_tests(void);
void mink_add_monitor_tests(void);
void mink_add_migration_tests(void);
void mink_add_fault_tests(void);
void mink_add_trace_tests(void);

#endif
