// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The cable that is plugged into the port: one metre of passive copper, with an SFP module if the
 * port has one lane, and otherwise a QSFP. SFF-8472 and SFF-8636 lay out their EEPROMs.
 */
#include "core/fw/registers.h"
#include "firmware-iface/management.h"

#define I2C_EEPROM 0x50
#define I2C_DIAGNOSTICS 0x51
#define PAGE_BYTES 256

enum identifier {
	SFP = 0x03,
	QSFP_PLUS = 0x0d,
	QSFP28 = 0x11,
};

/* Both standards have these at the same offsets, but a QSFP's count from its upper half page. */
enum offset {
	IDENTIFIER = 0,
	CONNECTOR = 2,
	ENCODING = 11,
	RATE = 12, /* of one lane, in 100 MBd, or 0xff if it is higher than that can say */
	METRES = 18,
	VENDOR = 20,
	PART = 40,
	REVISION = 56,
	BASE_CHECKSUM = 63,
	SERIAL = 68,
	DATE = 84,
	EXTENDED_CHECKSUM = 95,
	TEXT_BYTES = 16,
};

#define NOT_SEPARABLE 0x23

static void put_text(u8 *to, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++)
		to[i] = *text ? *text++ : ' ';
}

static void put_checksum(u8 *bytes, u32 first, u32 at)
{
	while (first < at)
		bytes[at] += bytes[first++];
}

/* SFF-8024's extended compliance code, for the copper cables of 25 and of 50 Gb/s a lane. */
static u8 compliance(u32 lane_speed)
{
	if (lane_speed < 25)
		return 0;
	return lane_speed == 25 ? 0x0b : 0x40;
}

/* Returns where the part that both kinds share starts. */
static u8 *describe_sfp(u8 *page, u32 lane_speed, u8 high_rate)
{
	page[IDENTIFIER] = SFP;
	page[1] = 0x04; /* it is described only here */
	page[8] = 0x04; /* a passive cable */
	page[ENCODING] = 0x06; /* 64B/66B */
	page[36] = compliance(lane_speed);
	page[66] = high_rate;
	put_text(page + REVISION, "A1", 4);
	return page;
}

static u8 *describe_qsfp(u8 *page, u32 lane_speed, u8 high_rate)
{
	u8 *upper = page + PAGE_BYTES / 2;

	page[IDENTIFIER] = upper[IDENTIFIER] = high_rate ? QSFP28 : QSFP_PLUS;
	page[1] = 0x07; /* revision 2.5 */
	page[2] = 0x04; /* there are no more pages */
	upper[3] = high_rate ? 0x80 : 0x08; /* see the extended code, or 40GBASE-CR4 */
	upper[ENCODING] = 0x05; /* 64B/66B */
	upper[19] = 0xa0; /* copper without equalizers */
	upper[64] = compliance(lane_speed);
	upper[94] = high_rate;
	put_text(upper + REVISION, "A1", 2);
	return upper;
}

static void describe(const struct mink_config *config, u8 page[PAGE_BYTES])
{
	u32 lane_speed = config->speed / config->lanes;
	u8 high_rate = lane_speed > 10 ? 103 : 0; /* 25.78 GBd, in 250 MBd */
	u8 *id = (config->lanes == 1 ? describe_sfp : describe_qsfp)(page, lane_speed, high_rate);

	id[CONNECTOR] = NOT_SEPARABLE;
	id[RATE] = high_rate ? 0xff : 103;
	id[METRES] = 1;
	put_text(id + VENDOR, "mink", TEXT_BYTES);
	put_text(id + PART, mink_phrase("MINK-DAC-%uG", config->speed).text, TEXT_BYTES);
	put_text(id + SERIAL, mink_phrase("%012" PRIX64, mink_mac_number(config->mac)).text,
		 TEXT_BYTES);
	put_text(id + DATE, "260101", 8);
	put_checksum(id, 0, BASE_CHECKSUM);
	put_checksum(id, BASE_CHECKSUM + 1, EXTENDED_CHECKSUM);
}

int mink_access_pmlp(struct mink_function *fn, const struct mink_reg_access *a)
{
	u32 lanes = fn->runtime->config.lanes;

	mink_set(a->out, MINK_PMLP_WIDTH, lanes);
	for (u32 lane = 0; lane < lanes; lane++)
		mink_set(mink_at(a->out, MINK_PMLP_LANES) + lane * sizeof(u32), MINK_LANE_TX_LANE,
			 lane);
	return MINK_STATUS_OK;
}

/* A passive cable has no sensors, so every page but the first holds zeros. */
int mink_access_mcia(struct mink_function *fn, const struct mink_reg_access *a)
{
	u32 offset = mink_get(a->in, MINK_MCIA_DEVICE_ADDRESS),
	    len = mink_get(a->in, MINK_MCIA_SIZE);
	u8 device = mink_get(a->in, MINK_MCIA_I2C_DEVICE_ADDRESS);
	u8 page[PAGE_BYTES] = {};

	if (mink_get(a->in, MINK_MCIA_MODULE) || len > MINK_MCIA_MAX_DATA ||
	    offset + len > PAGE_BYTES || (device != I2C_EEPROM && device != I2C_DIAGNOSTICS))
		return mink_bad_param(a->cmd, MINK_CAUSE_EEPROM_RANGE);
	if (device == I2C_EEPROM)
		describe(&fn->runtime->config, page);
	if (mink_get(a->in, MINK_MCIA_PAGE_NUMBER))
		memset(page + PAGE_BYTES / 2, 0, PAGE_BYTES / 2);
	memcpy(a->out, a->in, MINK_OFFSET(MINK_MCIA_DWORDS));
	memcpy(mink_at(a->out, MINK_MCIA_DWORDS), page + offset, len);
	return MINK_STATUS_OK;
}
