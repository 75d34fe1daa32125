// SPDX-License-Identifier: GPL-2.0-or-later
/* Handing the core's trace events to QEMU's tracing. */
#include "qemu/osdep.h"
#include "qemu/log.h"

#include "state.h"
#include "trace.h"

static const char *device_id(void *host)
{
	return ((MinkFunction *)host)->name;
}

#define DEFINE_CALLBACK(name, fields, names)                           \
	static void mink_trace_##name(void *host, MINK_UNWRAP fields)  \
	{                                                              \
		trace_mink_##name(device_id(host), MINK_UNWRAP names); \
	}
MINK_TRACE_EVENTS(DEFINE_CALLBACK)

/* Guest errors also go to QEMU's log, for -d guest_errors. */
static void mink_log_guest_error(void *host, const char *what, uint64_t detail)
{
	mink_trace_guest_error(host, what, detail);
	qemu_log_mask(LOG_GUEST_ERROR, "%s: %s (0x%" PRIx64 ")\n", device_id(host), what, detail);
}

#define LIST_CALLBACK(name, fields, names) .name = mink_trace_##name,
const struct mink_trace_ops mink_qemu_trace_ops = {
	/* clang-format off */
	MINK_TRACE_EVENTS(LIST_CALLBACK)
	.guest_error = mink_log_guest_error,
	/* clang-format on */
};
