/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Configuration space: where everything is, and the two capabilities that are the card's own. A
 * front end keeps the bytes and a mask of the writable bits, and adds PCI's standard registers.
 */
#ifndef MINK_COMMON_CONFIG_SPACE_H
#define MINK_COMMON_CONFIG_SPACE_H

#include "core/mink.h"

#define MINK_PCIE_CAP 0x60
#define MINK_MSIX_CAP 0x9c
#define MINK_GATEWAY_CAP 0xc0
#define MINK_AER_CAP 0x100
#define MINK_EXTENSION_CAP 0x148
/* These two come last, so that the PF can leave them out. */
#define MINK_ARI_CAP 0xe00
#define MINK_SRIOV_CAP 0xe40

/* Offsets in BAR 0. */
#define MINK_MSIX_TABLE 0x2000
#define MINK_MSIX_PBA 0x3000

/* Writes the gateway's header. All of its other registers are the core's. */
void mink_gateway_fill(uint8_t *config, uint8_t next);
/* Whether an access is to one of those. */
bool mink_gateway_has(uint32_t addr, unsigned int len);

uint32_t mink_extension_bytes(bool faults);
/* Fills in all of the capability but its first word. With `faults`, it takes the guest's rules. */
void mink_extension_fill(uint8_t *config, uint8_t *wmask, bool faults);
/* Returns the bits to add to what a read has found in the bytes. */
uint32_t mink_extension_read(const struct mink_card *card, uint32_t addr, unsigned int len);
/* Called after each write to the bytes, if the capability takes the guest's rules. */
void mink_extension_written(struct mink_card *card, uint8_t *config, uint32_t addr,
			    unsigned int len);

#endif
