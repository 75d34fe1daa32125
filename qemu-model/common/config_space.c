// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <linux/pci_regs.h>

#include "common/config_space.h"
#include "common/properties.h"
#include "firmware-iface/ext.h"
#include "firmware-iface/gateway.h"

#define FEATURES (MINK_EXTENSION_CAP + MINK_EXT_VSEC_FEATURES)
#define REQUEST (MINK_EXTENSION_CAP + MINK_EXT_FAULT_REQUEST)
#define TEXT (MINK_EXTENSION_CAP + MINK_EXT_FAULT_TEXT)
G_STATIC_ASSERT(TEXT + MINK_EXT_FAULT_TEXT_BYTES <= MINK_ARI_CAP);
G_STATIC_ASSERT(MINK_EXT_IS_STRICT <= UINT8_MAX);

static void store32(uint8_t *to, uint32_t value)
{
	value = GUINT32_TO_LE(value);
	memcpy(to, &value, sizeof(value));
}

void mink_gateway_fill(uint8_t *config, uint8_t next)
{
	store32(config + MINK_GATEWAY_CAP, MINK_GATEWAY_BYTES << 16 | next << 8 | PCI_CAP_ID_VNDR);
	config[PCI_CAPABILITY_LIST] = MINK_GATEWAY_CAP;
}

bool mink_gateway_has(uint32_t addr, unsigned int len)
{
	return len == 4 && addr % 4 == 0 && addr > MINK_GATEWAY_CAP &&
	       addr < MINK_GATEWAY_CAP + MINK_GATEWAY_BYTES;
}

uint32_t mink_extension_bytes(bool faults)
{
	return faults ? MINK_EXT_FAULT_TEXT + MINK_EXT_FAULT_TEXT_BYTES : MINK_EXT_VSEC_BYTES;
}

void mink_extension_fill(uint8_t *config, uint8_t *wmask, bool faults)
{
	store32(config + MINK_EXTENSION_CAP + PCI_VNDR_HEADER,
		mink_extension_bytes(faults) << 20 | MINK_EXT_VSEC_REVISION << 16 |
			MINK_EXT_VSEC_ID);
	store32(config + FEATURES, MINK_EXT_HAS_SQD | MINK_EXT_HAS_FLUSH |
					   MINK_EXT_HAS_ATOMIC_WRITE | MINK_EXT_HAS_SEMANTICS |
					   MINK_EXT_HAS_HIGH_NUMBERS |
					   (faults ? MINK_EXT_HAS_FAULTS : 0));
	if (!faults)
		return;
	wmask[REQUEST] = 0xff;
	memset(wmask + TEXT, 0xff, MINK_EXT_FAULT_TEXT_BYTES);
}

/* Strict mode's bit is not kept in the bytes, which must be the same at both ends of a migration. */
uint32_t mink_extension_read(const struct mink_card *card, uint32_t addr, unsigned int len)
{
	uint64_t seed;

	if (FEATURES - addr >= len || !mink_get_strict(card, &seed))
		return 0;
	return (uint32_t)MINK_EXT_IS_STRICT << (FEATURES - addr) * 8;
}

static void answer(uint8_t *config, uint8_t status, const char *text)
{
	static const char cut[] = "...\n";
	char *window = (char *)config + TEXT;

	if (g_strlcpy(window, text, MINK_EXT_FAULT_TEXT_BYTES) >= MINK_EXT_FAULT_TEXT_BYTES)
		memcpy(window + MINK_EXT_FAULT_TEXT_BYTES - sizeof(cut), cut, sizeof(cut));
	config[REQUEST] = status;
}

void mink_extension_written(struct mink_card *card, uint8_t *config, uint32_t addr,
			    unsigned int len)
{
	g_autofree char *text = NULL;
	g_autofree char *error = NULL;

	if (REQUEST - addr >= len)
		return;

	if (config[REQUEST] == MINK_EXT_FAULT_LIST) {
		text = mink_rules_format(card);
		answer(config, MINK_EXT_FAULT_DONE, text);
	} else if (config[REQUEST] == MINK_EXT_FAULT_ADD) {
		text = g_strndup((char *)config + TEXT, MINK_EXT_FAULT_TEXT_BYTES);
		error = mink_rules_add(card, text);
		answer(config, error ? MINK_EXT_FAULT_REFUSED : MINK_EXT_FAULT_DONE, error ?: "");
	} else {
		answer(config, MINK_EXT_FAULT_REFUSED, "unknown request");
	}
}
