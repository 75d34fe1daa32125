/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks that end a test, under whichever framework runs it. */
#ifndef MINK_DRIVER_CHECK_H
#define MINK_DRIVER_CHECK_H

#include <inttypes.h>
#include <string.h>

/* The program that links the driver defines this. */
void mink_drv_fail(const char *file, int line, const char *format, ...)
	__attribute__((noreturn, format(printf, 3, 4)));

#define expect(condition) \
	((condition) ? (void)0 : mink_drv_fail(__FILE__, __LINE__, "not true: %s", #condition))
#define expect_eq(got, wanted) check_equal(__FILE__, __LINE__, #got, got, wanted)
#define expect_bytes(got, wanted, len) expect(!memcmp(got, wanted, len))

static inline void check_equal(const char *file, int line, const char *what, uint64_t got,
			       uint64_t wanted)
{
	if (got != wanted)
		mink_drv_fail(file, line, "%s is %#" PRIx64 ", not %#" PRIx64, what, got, wanted);
}

#endif
