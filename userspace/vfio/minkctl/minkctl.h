/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef MINKCTL_H
#define MINKCTL_H

#include <stdio.h>

#include "../device.h"

#define MINK_EXIT_TROUBLE 2
#define MINK_COUNT(array) (sizeof(array) / sizeof(*(array)))

/* fields.c: the fields of firmware-iface/, by name. The table ends with a NULL. */
struct mink_field {
	const char *layout;
	const char *name;
	unsigned int position;
};

extern const struct mink_field mink_fields[];

/* The next field of a layout after `field`, or its first after NULL. NULL at the end. */
const struct mink_field *mink_next_field(const char *layout, const struct mink_field *field);

/* questions.c */
struct mink_question {
	const char *name;
	uint16_t opcode; /* 0: the init segment */
	uint16_t op_mod;
	uint32_t object;
	uint32_t data; /* the first word of a register */
	uint32_t in_len, out_len;
	const char *layout; /* of the answer, after its status */
	uint32_t layout_offset;
};

extern const struct mink_question mink_questions[];

#define MINK_ANSWER_BYTES MINK_HCA_CAP_BYTES
#define MINK_MOST_ANSWERS 256

struct mink_answer {
	char name[64];
	uint8_t bytes[MINK_ANSWER_BYTES];
};

int mink_ask(struct mink_vfio *dev, const struct mink_question *question,
	     struct mink_answer *answer);

/* record.c. Reading ends the program with a message if the file is no record. */
struct mink_record {
	size_t count;
	struct mink_answer answers[MINK_MOST_ANSWERS];
};

void mink_write_record(FILE *file, const struct mink_record *record);
void mink_read_record(const char *path, struct mink_record *record);

/* Each returns an exit status, or -1 for the library's error. */
int mink_info(struct mink_vfio *dev, bool json);
int mink_selftest(struct mink_vfio *dev);
int mink_diff(const char *first, const char *second);

#endif
