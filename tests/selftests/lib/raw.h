/* SPDX-License-Identifier: GPL-2.0-or-later */
/* uverbs commands that are written straight to the device file, past all of libmink's checks. */
#ifndef MINK_TEST_RAW_H
#define MINK_TEST_RAW_H

#include <stddef.h>
#include <stdint.h>

/*
 * Sends the command's common structure followed by the driver's own. The common one starts with
 * the address of the response, which this fills in. Returns 0 or an errno value.
 */
int mink_raw_command(uint32_t command, const void *common, size_t common_size, const void *own,
		     size_t own_size);

/* The response to the last command. */
const void *mink_raw_response(void);

#endif
