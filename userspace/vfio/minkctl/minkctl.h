/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef MINKCTL_H
#define MINKCTL_H

#include <stdio.h>

#include "../device.h"

#define MINK_EXIT_TROUBLE 2
#define MINK_ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* fields.c: the fields of firmware-iface/, by name. The table ends with a NULL. */
struct mink_field {
	const char *layout;
	const char *name;
	unsigned int position;
};

extern const struct mink_field mink_fields[];

/*
 * Returns the layout's next field after `field`, or its first if `field` is NULL. Returns NULL if
 * there are no more.
 */
const struct mink_field *mink_next_field(const char *layout, const struct mink_field *field);

/* queries.c */
struct mink_query {
	const char *name;
	uint16_t opcode; /* 0 reads the init segment instead of running a command */
	uint16_t op_mod;
	uint32_t object;
	uint32_t data; /* the first word of a register */
	uint32_t in_len, out_len;
	const char *layout; /* names the fields of the output, from `layout_offset` on */
	uint32_t layout_offset;
};

extern const struct mink_query mink_queries[];

#define MINK_RESPONSE_BYTES MINK_HCA_CAP_BYTES
#define MINK_MAX_RESPONSES 256

struct mink_response {
	char name[64];
	uint8_t bytes[MINK_RESPONSE_BYTES];
};

int mink_run_query(struct mink_vfio *dev, const struct mink_query *query,
		   struct mink_response *response);

/* record.c: if the file is not a valid record, reading it exits with a message. */
struct mink_record {
	size_t count;
	struct mink_response responses[MINK_MAX_RESPONSES];
};

void mink_write_record(FILE *file, const struct mink_record *record);
void mink_read_record(const char *path, struct mink_record *record);

/* Each returns an exit status, or -1 for an error that mink_vfio_error() describes. */
int mink_info(struct mink_vfio *dev, bool json);
int mink_selftest(struct mink_vfio *dev);
int mink_diff(const char *first, const char *second);

#endif
