// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Creates the tracepoints that trace.h declares. */
#include "net.h"

/* sparse cannot parse what the tracing macros expand to. */
#ifndef __CHECKER__
#define CREATE_TRACE_POINTS
#include "trace.h"
#endif
