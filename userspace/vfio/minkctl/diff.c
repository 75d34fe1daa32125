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
	struct mink_answer *a, *b;
	unsigned int differences;
};

/* A field that has been compared is cleared, so that what is left at the end has no name. */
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

/* Returns whether the rest of the answers means anything. Syndromes differ by firmware build. */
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

static void compare_answers(struct comparison *c)
{
	const struct mink_question *question = mink_questions;
	const struct mink_field *field = NULL;
	char name[32];

	while (question->name && strcmp(question->name, c->a->name))
		question++;
	if (question->name && !question->opcode)
		for (size_t i = 0; i < MINK_COUNT(init_segment); i++)
			compare_field(c, init_segment[i].name, init_segment[i].position, 0);
	else if (!compare_status(c))
		return;
	while (question->layout && (field = mink_next_field(question->layout, field)))
		compare_field(c, field->name, field->position, question->layout_offset);
	for (size_t at = 0; at < MINK_ANSWER_BYTES; at += 4) {
		snprintf(name, sizeof(name), "unnamed@0x%zx", at);
		compare_field(c, name, MINK_FIELD(0, 31, 0), at);
	}
}

static struct mink_answer *find(struct mink_record *record, const char *name)
{
	for (size_t i = 0; i < record->count; i++)
		if (!strcmp(record->answers[i].name, name))
			return &record->answers[i];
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
			c.a = &records[side].answers[i];
			c.b = find(&records[!side], c.a->name);
			if (!c.b) {
				printf("%s: only in %s\n", c.a->name, paths[side]);
				c.differences++;
			} else if (!side) {
				compare_answers(&c);
			}
		}
	}
	return c.differences > 0;
}
