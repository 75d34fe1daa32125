// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* minkctl diff: two records, field by field. */
#include <inttypes.h>

#include "minkctl.h"

static const struct mink_field init_segment[] = {
	{ .name = "FIRMWARE_MAJOR", MINK_FIELD(MINK_ISEG_FW_REV, 15, 0) },
	{ .name = "FIRMWARE_MINOR", MINK_FIELD(MINK_ISEG_FW_REV, 31, 16) },
	{ .name = "FIRMWARE_SUBMINOR", MINK_FIELD(MINK_ISEG_CMDIF_REV, 15, 0) },
	{ .name = "INTERFACE_REVISION", MINK_FIELD(MINK_ISEG_CMDIF_REV, 31, 16) },
};

struct comparison {
	struct mink_response *a, *b;
	unsigned int differences;
};

/*
 * Compares a field and then clears it in both responses. The bits that remain at the end are
 * therefore those that belong to no named field.
 */
static void compare_field(struct comparison *c, const char *name, unsigned int position,
			  size_t offset)
{
	uint64_t a = mink_get(c->a->bytes + offset, position);
	uint64_t b = mink_get(c->b->bytes + offset, position);

	if (a != b) {
		printf("%s.%s: %#" PRIx64 " %#" PRIx64 "\n", c->a->name, name, a, b);
		c->differences++;
	}
	mink_set(c->a->bytes + offset, position, 0);
	mink_set(c->b->bytes + offset, position, 0);
}

/*
 * Returns whether both commands succeeded, since only then is the rest of the output valid.
 * Syndromes are not compared, because they differ between firmware builds.
 */
static bool compare_status(struct comparison *c)
{
	unsigned int a = mink_get(c->a->bytes, MINK_OUT_STATUS);
	unsigned int b = mink_get(c->b->bytes, MINK_OUT_STATUS);

	if (a != b) {
		printf("%s.STATUS: %s(%#x) %s(%#x)\n", c->a->name, mink_status_name(a), a,
		       mink_status_name(b), b);
		c->differences++;
	}
	return !a && !b;
}

static void compare_responses(struct comparison *c)
{
	const struct mink_query *query = mink_queries;
	const struct mink_field *field = NULL;
	char name[32];

	while (query->name && strcmp(query->name, c->a->name))
		query++;
	if (query->name && !query->opcode)
		for (size_t i = 0; i < MINK_ARRAY_SIZE(init_segment); i++)
			compare_field(c, init_segment[i].name, init_segment[i].position, 0);
	else if (!compare_status(c))
		return;
	while (query->layout && (field = mink_next_field(query->layout, field)))
		compare_field(c, field->name, field->position, query->layout_offset);
	for (size_t at = 0; at < MINK_RESPONSE_BYTES; at += 4) {
		snprintf(name, sizeof(name), "unnamed@0x%zx", at);
		compare_field(c, name, MINK_FIELD(0, 31, 0), at);
	}
}

static struct mink_response *find(struct mink_record *record, const char *name)
{
	for (size_t i = 0; i < record->count; i++)
		if (!strcmp(record->responses[i].name, name))
			return &record->responses[i];
	return NULL;
}

int mink_diff(const char *first, const char *second)
{
	static struct mink_record records[2];
	const char *paths[] = { first, second };
	struct comparison c = {};

	for (int side = 0; side < 2; side++)
		mink_read_record(paths[side], &records[side]);
	for (int side = 0; side < 2; side++) {
		for (size_t i = 0; i < records[side].count; i++) {
			c.a = &records[side].responses[i];
			c.b = find(&records[!side], c.a->name);
			if (!c.b) {
				printf("%s: only in %s\n", c.a->name, paths[side]);
				c.differences++;
			} else if (!side) {
				compare_responses(&c);
			}
		}
	}
	return c.differences > 0;
}
