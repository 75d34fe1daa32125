// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the model's mode from configuration space, so that no test has to trust a driver for it. */
#include <endian.h>
#include <linux/pci_regs.h>
#include <stdio.h>
#include <stdlib.h>

#include "check.h"
#include "device.h"

/* These are in firmware-iface/ext.h, which the library must build without. */
#define VSEC_ID 0x6d6b
#define IS_STRICT (1 << 5)

bool mink_device_is_strict(void)
{
	uint32_t config[PCI_CFG_SPACE_EXP_SIZE / 4 + 2] = {};
	uint32_t at = PCI_CFG_SPACE_SIZE;
	char path[128];
	FILE *file;

	if (getenv("MINK_BORROWED"))
		return false;
	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/device/config",
		 mink_env("MINK_DEV"));
	file = MUST_GET(fopen(path, "r"));
	if (fread(config, 1, PCI_CFG_SPACE_EXP_SIZE, file) != PCI_CFG_SPACE_EXP_SIZE)
		mink_fail("only root can read all of %s", path);
	fclose(file);

	for (; at; at = PCI_EXT_CAP_NEXT(le32toh(config[at / 4]))) {
		const uint32_t *words = &config[at / 4];

		if (PCI_EXT_CAP_ID(le32toh(words[0])) == PCI_EXT_CAP_ID_VNDR &&
		    PCI_VNDR_HEADER_ID(le32toh(words[1])) == VSEC_ID)
			return le32toh(words[2]) & IS_STRICT;
	}
	return false;
}
