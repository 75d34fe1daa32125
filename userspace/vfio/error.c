// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The error text that accompanies errno, for mink_vfio_error(). */
#include <stdarg.h>
#include <stdio.h>

#include "device.h"

static _Thread_local struct message {
	char text[256];
} last;

const char *mink_vfio_error(void)
{
	return last.text;
}

int mink_vfio_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(last.text, sizeof(last.text), format, arguments);
	va_end(arguments);
	errno = error;
	return -1;
}

void mink_vfio_unwind(int (*undo)(struct mink_vfio *dev), struct mink_vfio *dev)
{
	struct message cause = last;
	int error = errno;

	undo(dev);
	last = cause;
	errno = error;
}

void *mink_vfio_alloc(size_t bytes)
{
	void *memory = calloc(1, bytes);

	if (!memory)
		mink_vfio_fail(ENOMEM, "out of memory");
	return memory;
}
