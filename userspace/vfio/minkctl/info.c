// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* minkctl info: sections of names and values, as text or JSON. */
#include <ctype.h>
#include <inttypes.h>

#include <firmware-iface/hca.h>

#include "minkctl.h"

#define PSID_BYTES 16

static const struct mink_field limits[] = {
	{ .name = "qps", MINK_CAP_LOG_MAX_QP },
	{ .name = "cqs", MINK_CAP_LOG_MAX_CQ },
	{ .name = "srqs", MINK_CAP_LOG_MAX_SRQ },
	{ .name = "pds", MINK_CAP_LOG_MAX_PD },
	{ .name = "memory_keys", MINK_CAP_LOG_MAX_MKEY },
	{ .name = "cq_entries", MINK_CAP_LOG_MAX_CQ_SZ },
	{ .name = "work_queue_entries", MINK_CAP_LOG_MAX_QP_SZ },
	{ .name = "message_bytes", MINK_CAP_LOG_MAX_MSG },
	{ .name = "outstanding_reads", MINK_CAP_LOG_MAX_RA_REQ_QP },
};

static const char *const pages[] = { "general_caps", "ethernet_caps", "atomic_caps", "roce_caps",
				     "flow_table_caps" };

struct printer {
	bool json;
	unsigned int sections, items;
};

static void section(struct printer *out, const char *name)
{
	if (out->json)
		printf("%s  \"%s\": {", out->sections ? "\n  },\n" : "{\n", name);
	else
		printf("%s%s", out->sections ? "\n\n" : "", name);
	out->sections++;
	out->items = 0;
}

static void item(struct printer *out, const char *name)
{
	printf(out->json ? "%s\n    \"" : "%s\n  ", out->json && out->items++ ? "," : "");
	while (*name)
		putchar(tolower(*name++));
	printf(out->json ? "\": " : ": ");
}

static void number(struct printer *out, const char *name, uint64_t value)
{
	item(out, name);
	printf("%" PRIu64, value);
}

static void text(struct printer *out, const char *name, const char *value)
{
	const char *quote = out->json ? "\"" : "";

	item(out, name);
	printf("%s", quote);
	for (; *value; value++)
		putchar(isprint((uint8_t)*value) && !strchr("\"\\", *value) ? *value : '?');
	printf("%s", quote);
}

static const struct mink_query *query_named(const char *name)
{
	const struct mink_query *query = mink_queries;

	while (strcmp(query->name, name))
		query++;
	return query;
}

static void print_identity(struct printer *out, struct mink_vfio *dev, const uint8_t *adapter)
{
	uint32_t revision = mink_vfio_read32(dev, MINK_ISEG_FW_REV);
	const uint8_t *mac = dev->mac;
	char value[32];

	section(out, "device");
	text(out, "pci", dev->pci);
	snprintf(value, sizeof(value), "%u.%u.%u", revision & 0xffff, revision >> 16,
		 mink_vfio_read32(dev, MINK_ISEG_CMDIF_REV) & 0xffff);
	text(out, "firmware", value);
	snprintf(value, sizeof(value), "%.*s", PSID_BYTES, mink_at(adapter, MINK_ADAPTER_PSID));
	text(out, "psid", value);
	snprintf(value, sizeof(value), "%02x:%02x:%02x:%02x:%02x:%02x", mac[0], mac[1], mac[2],
		 mac[3], mac[4], mac[5]);
	text(out, "mac", value);
}

int mink_info(struct mink_vfio *dev, bool json)
{
	struct mink_response adapter, responses[MINK_ARRAY_SIZE(pages)];
	struct printer out = { json };

	if (mink_run_query(dev, query_named("adapter"), &adapter))
		return -1;
	for (size_t i = 0; i < MINK_ARRAY_SIZE(pages); i++)
		if (mink_run_query(dev, query_named(pages[i]), &responses[i]))
			return -1;

	print_identity(&out, dev, mink_at(adapter.bytes, MINK_QUERY_ADAPTER_OUT_ADAPTER));
	section(&out, "limits");
	for (size_t i = 0; i < MINK_ARRAY_SIZE(limits); i++)
		number(&out, limits[i].name, 1ULL << mink_get(dev->caps, limits[i].position) % 64);
	for (size_t i = 0; i < MINK_ARRAY_SIZE(pages); i++) {
		const struct mink_query *page = query_named(pages[i]);
		const struct mink_field *field = NULL;

		if (mink_get(responses[i].bytes, MINK_OUT_STATUS))
			continue;
		section(&out, page->name);
		while ((field = mink_next_field(page->layout, field)))
			number(&out, field->name + strlen(page->layout) + 1,
			       mink_get(responses[i].bytes + page->layout_offset, field->position));
	}
	puts(json ? "\n  }\n}" : "");
	return 0;
}
