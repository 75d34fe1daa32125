/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* BAR 0: the init segment and the doorbell pages (UARs). Registers are big-endian. */
#ifndef MINK_IFACE_BAR_H
#define MINK_IFACE_BAR_H

#include "field.h"

/* The PCI ids are a ConnectX-5's. Only the subsystem ids tell the model from a card. */
enum mink_pci_id {
	MINK_PCI_VENDOR = 0x15b3,
	MINK_PCI_DEVICE = 0x1017,
	MINK_PCI_VF_DEVICE = 0x1018,
	MINK_PCI_SUBSYSTEM_VENDOR = 0x1af4,
	MINK_PCI_SUBSYSTEM = 0x1100,
};

/* The unit of UARs, firmware pages and every log_page_size field. */
enum mink_page {
	MINK_LOG_PAGE = 12,
	MINK_PAGE = 1 << 12,
};

enum mink_init_seg {
	MINK_ISEG_FW_REV = 0x0, /* minor << 16 | major */
	MINK_ISEG_CMDIF_REV = 0x4, /* interface revision << 16 | firmware subminor */
	MINK_ISEG_CMDQ_ADDR_H = 0x10,
	/*
	 * Write this after the high half. A read gives log slots << 4 | log stride in the low
	 * byte.
	 */
	MINK_ISEG_CMDQ_ADDR_L = 0x14,
	MINK_ISEG_CMD_DOORBELL = 0x18, /* one bit for each slot */
	MINK_ISEG_INITIALIZING = 0x1fc,
	MINK_ISEG_HEALTH_FW_VER = 0x230,
	MINK_ISEG_HEALTH_SEVERITY = 0x238, /* one byte */
	MINK_ISEG_HEALTH_SYNDROME = 0x23d, /* one byte */
	MINK_ISEG_TIMER_H = 0x1000,
	MINK_ISEG_TIMER_L = 0x1004,
	MINK_ISEG_HEALTH_COUNTER = 0x1010, /* 24 bits that keep changing while firmware is alive */
};

enum mink_init_seg_bits {
	/* The interface state, in CMDQ_ADDR_L. It is disabled until the driver gives an address. */
	MINK_NIC_DISABLED = 1 << 8,
	MINK_NIC_RESET = 7 << 8,
	MINK_NIC_CAN_RESET = 1 << 30, /* in INITIALIZING */
	MINK_HEALTH_WANTS_RESET = 1 << 7,
};

/* In INITIALIZING: firmware is still starting, or the PF has not enabled this VF. */
#define MINK_NIC_INITIALIZING (1U << 31)

/* The function's only port, as firmware and the RDMA core both number it. */
#define MINK_PORT 1

enum mink_cmdif {
	MINK_CMDIF_REVISION = 5,
};

/* Offsets in a UAR. UAR n is page n of the BAR. */
enum mink_uar_reg {
	MINK_UAR_CQ_ARM = 0x20, /* 8 bytes: the arm word, then the CQ number */
	MINK_UAR_EQ_ARM = 0x40, /* EQ number << 24 | consumer counter */
	MINK_UAR_EQ_UPDATE = 0x48, /* the same, without arming */
	MINK_UAR_SEND =
		0x800, /* the first 8 bytes of the last WQE, at any multiple of 0x100 from here */
};

#endif
