/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the test library reports a failure. The kselftest harness works in only one translation unit,
 * so helpers cannot use its assertions. They end the test's process instead.
 */
#ifndef MINK_TEST_CHECK_H
#define MINK_TEST_CHECK_H

#include <stdbool.h>
#include <stdint.h>

/* A time-out, chosen to be far longer than any step takes even on a loaded host. */
#define MINK_PATIENCE_SECONDS 30
/* The status with which kselftest takes a test or a program for skipped. */
#define MINK_EXIT_SKIP 4

void mink_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void *mink_check_pointer(void *pointer, const char *what, const char *file, int line);
void mink_check_status(long status, const char *what, const char *file, int line);

/* For calls that return NULL on failure. */
#define MUST_GET(call) mink_check_pointer((call), #call, __FILE__, __LINE__)
/* For calls that return 0 on success, and otherwise an errno value or -1. */
#define MUST(call) mink_check_status((call), #call, __FILE__, __LINE__)

struct mink_wait {
	unsigned int rounds;
	uint64_t deadline;
};

void mink_keep_waiting(struct mink_wait *wait, const char *what);

/* Polls a condition that no file descriptor signals, and fails the test after the time-out. */
#define WAIT_UNTIL(condition)                                  \
	do {                                                   \
		struct mink_wait wait_ = {};                   \
                                                               \
		while (!(condition))                           \
			mink_keep_waiting(&wait_, #condition); \
	} while (0)

bool mink_readable(int fd, int seconds);
uint64_t mink_now_ns(void);
const char *mink_env(const char *name);
/* With MINK_BORROWED set, the device and its host are in use by others, and this ends the test. */
void mink_skip_on_borrowed_device(const char *reason);
void mink_shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
