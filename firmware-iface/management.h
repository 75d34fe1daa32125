/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The registers that describe the board: its cable, its firmware image and its stored settings. */
#ifndef MINK_IFACE_MANAGEMENT_H
#define MINK_IFACE_MANAGEMENT_H

#include "field.h"

/* Which module each lane of the port goes to. */
enum mink_pmlp_layout {
	MINK_PMLP_WIDTH = MINK_FIELD(0x00, 7, 0),
	MINK_PMLP_LANES = MINK_REGION(0x04), /* 32 bits for each */
	MINK_PMLP_BYTES = 0x40,
};

enum mink_lane_layout {
	MINK_LANE_TX_LANE = MINK_FIELD(0x00, 19, 16),
};

/* A piece of a module's EEPROM. */
enum mink_mcia_layout {
	MINK_MCIA_MODULE = MINK_FIELD(0x00, 23, 16),
	MINK_MCIA_I2C_DEVICE_ADDRESS = MINK_FIELD(0x04, 31, 24),
	MINK_MCIA_PAGE_NUMBER = MINK_FIELD(0x04, 23, 16),
	MINK_MCIA_DEVICE_ADDRESS = MINK_FIELD(0x04, 15, 0),
	MINK_MCIA_SIZE = MINK_FIELD(0x08, 15, 0),
	MINK_MCIA_DWORDS = MINK_REGION(0x10),
};

/* Which optional management registers exist. */
enum mink_mcam_layout {
	MINK_MCAM_ACCESS_REG_GROUP = MINK_FIELD(0x00, 7, 0),
	MINK_MCAM_REGISTERS = MINK_REGION(0x08),
	MINK_MCAM_BYTES = 0x48,
};

enum mink_mcam_regs_layout {
	MINK_MCAM_REGS_MCQI = MINK_FIELD(0x00, 1, 1),
	MINK_MCAM_REGS_MCQS = MINK_FIELD(0x00, 0, 0),
};

/* The state of one component in the flash. */
enum mink_mcqs_layout {
	MINK_MCQS_LAST_INDEX_FLAG = MINK_FIELD(0x00, 31, 31),
	MINK_MCQS_COMPONENT_INDEX = MINK_FIELD(0x00, 15, 0),
	MINK_MCQS_IDENTIFIER = MINK_FIELD(0x04, 15, 0),
	MINK_MCQS_COMPONENT_STATUS = MINK_FIELD(0x08, 8, 4),
	MINK_MCQS_BYTES = 0x10,
};

enum mink_mcqi_layout {
	MINK_MCQI_READ_PENDING_COMPONENT = MINK_FIELD(0x00, 31, 31),
	MINK_MCQI_COMPONENT_INDEX = MINK_FIELD(0x00, 15, 0),
	MINK_MCQI_INFO_TYPE = MINK_FIELD(0x08, 4, 0),
	MINK_MCQI_INFO_SIZE = MINK_FIELD(0x0c, 31, 0),
	MINK_MCQI_OFFSET = MINK_FIELD(0x10, 31, 0),
	MINK_MCQI_DATA_SIZE = MINK_FIELD(0x14, 15, 0),
	MINK_MCQI_DATA = MINK_REGION(0x18),
	MINK_MCQI_BYTES = 0x18,
};

enum mink_component {
	MINK_COMPONENT_BOOT_IMAGE = 1, /* an identifier */
	MINK_COMPONENT_IN_USE = 2, /* a status */
	MINK_COMPONENT_INFO_VERSION = 1, /* an info_type */
};

enum mink_mcqi_version_layout {
	MINK_MCQI_VERSION_VERSION =
		MINK_FIELD(0x04, 31, 0), /* major << 24 | minor << 16 | subminor */
	MINK_MCQI_VERSION_BYTES = 0x7c,
};

/* What loads stored settings. */
enum mink_mfrl_layout {
	MINK_MFRL_RESET_LEVEL = MINK_FIELD(0x04, 7, 0),
	MINK_MFRL_BYTES = 0x8,
};

#define MINK_RESET_LEVEL_REBOOT 0x40

/* Linux does not use the rest. mstflint does. */

/* A piece of a text about the board. */
enum mink_mqis_layout {
	MINK_MQIS_INFO_TYPE = MINK_FIELD(0x00, 7, 0), /* 1: its name, 2: its description */
	MINK_MQIS_INFO_LENGTH = MINK_FIELD(0x04, 15, 0),
	MINK_MQIS_READ_OFFSET = MINK_FIELD(0x08, 31, 16),
	MINK_MQIS_READ_LENGTH = MINK_FIELD(0x08, 15, 0),
	MINK_MQIS_TEXT = MINK_REGION(0x10),
	MINK_MQIS_BYTES = 0x18,
};

enum mink_mnvgc_layout {
	MINK_MNVGC_READS_CURRENT = MINK_FIELD(0x00, 1, 1),
	MINK_MNVGC_READS_DEFAULT = MINK_FIELD(0x00, 0, 0),
	MINK_MNVGC_BYTES = 0x10,
};

/* Whether the flash has an item of some type. */
enum mink_mnvqc_layout {
	MINK_MNVQC_TYPE = MINK_FIELD(0x00, 31, 0),
	MINK_MNVQC_WRITABLE = MINK_FIELD(0x04, 1, 1),
	MINK_MNVQC_READABLE = MINK_FIELD(0x04, 0, 0),
	MINK_MNVQC_BYTES = 0x8,
};

/* One item. Without either of the first two bits, it is as the next boot will have it. */
enum mink_mnvda_layout {
	MINK_MNVDA_DEFAULT = MINK_FIELD(0x00, 23, 23),
	MINK_MNVDA_CURRENT = MINK_FIELD(0x00, 22, 22),
	MINK_MNVDA_LENGTH = MINK_FIELD(0x00, 8, 0),
	MINK_MNVDA_TYPE = MINK_FIELD(0x04, 31, 0),
	MINK_MNVDA_DATA = MINK_REGION(0x0c),
	MINK_MNVDA_BYTES = 0xc,
};

/* A write takes every item back to its default. */
#define MINK_MNVIA_BYTES 0x8

enum mink_nv_type {
	MINK_NV_TYPE_PCI_CONF = 0x80,
	MINK_NV_TYPE_PCI_CAP = 0x81,
};

enum mink_nv_pci_conf_layout {
	MINK_NV_PCI_CONF_SRIOV_VALID = MINK_FIELD(0x00, 31, 31),
	MINK_NV_PCI_CONF_NUM_PFS_VALID = MINK_FIELD(0x00, 28, 28),
	MINK_NV_PCI_CONF_SRIOV_EN = MINK_FIELD(0x04, 31, 31),
	MINK_NV_PCI_CONF_NUM_PFS = MINK_FIELD(0x04, 23, 16),
	MINK_NV_PCI_CONF_TOTAL_VFS = MINK_FIELD(0x04, 15, 0),
	MINK_NV_PCI_CONF_BYTES = 0xc,
};

enum mink_nv_pci_cap_layout {
	MINK_NV_PCI_CAP_MAX_VFS_VALID = MINK_FIELD(0x00, 31, 31),
	MINK_NV_PCI_CAP_SRIOV = MINK_FIELD(0x04, 31, 31),
	MINK_NV_PCI_CAP_MAX_NUM_PFS = MINK_FIELD(0x04, 23, 16),
	MINK_NV_PCI_CAP_MAX_VFS = MINK_FIELD(0x04, 15, 0),
	MINK_NV_PCI_CAP_BYTES = 0x14,
};

#endif
