// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The names of fields, which fields.awk extracts from the headers of firmware-iface/. */
#include <firmware-iface/hca.h>
#include <firmware-iface/port.h>

#include "minkctl.h"

#define FIELD(layout, name) { #layout, #name, MINK_##name },

const struct mink_field mink_fields[] = {
#include "fields.inc"
	{},
};

const struct mink_field *mink_next_field(const char *layout, const struct mink_field *field)
{
	for (field = field ? field + 1 : mink_fields; field->name; field++)
		if (!strcmp(field->layout, layout) && MINK_FIELD_WIDTH(field->position))
			return field;
	return NULL;
}
