// SPDX-License-Identifier: GPL-2.0-or-later
/* The core's trace events, as the lines that QEMU would log for them. */
#include <inttypes.h>
#include <unistd.h>

#include "device.h"
#include "trace-formats.h"

void mink_trace_line(const struct device *dev, const char *format, ...)
{
	va_list arguments;
	int64_t now;

	if (!dev->trace)
		return;
	now = g_get_real_time();
	fprintf(dev->trace, "%d@%" PRId64 ".%06" PRId64 ":", getpid(), now / G_USEC_PER_SEC,
		now % G_USEC_PER_SEC);
	va_start(arguments, format);
	vfprintf(dev->trace, format, arguments);
	va_end(arguments);
	fflush(dev->trace);
}

#define DEFINE_CALLBACK(name, fields, names)                                             \
	static void mink_trace_##name(void *host, MINK_UNWRAP fields)                    \
	{                                                                                \
		const struct device *dev = host;                                         \
                                                                                         \
		if (dev->trace)                                                          \
			mink_trace_line(dev, FORMAT_##name, dev->id, MINK_UNWRAP names); \
	}
MINK_TRACE_EVENTS(DEFINE_CALLBACK)

#define LIST_CALLBACK(name, fields, names) .name = mink_trace_##name,
const struct mink_trace_ops mink_device_trace_ops = { MINK_TRACE_EVENTS(LIST_CALLBACK) };
