// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

#define NS_PER_SECOND 1000000000ULL
#define BUSY_ROUNDS 200
#define IDLE_MICROSECONDS 200

void mink_fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("# ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	_exit(EXIT_FAILURE);
}

void *mink_check_pointer(void *pointer, const char *what, const char *file, int line)
{
	mink_check_status(pointer ? 0 : -1, what, file, line);
	return pointer;
}

void mink_check_status(long status, const char *what, const char *file, int line)
{
	if (status)
		mink_fail("%s:%d: %s: %s", file, line, what, strerror(status < 0 ? errno : status));
}

uint64_t mink_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* Spins briefly and then sleeps, since guests can outnumber host cores and the peer needs one. */
void mink_keep_waiting(struct mink_wait *wait, const char *what)
{
	if (++wait->rounds < BUSY_ROUNDS)
		return;
	if (!wait->deadline)
		wait->deadline = mink_now_ns() + MINK_PATIENCE_SECONDS * NS_PER_SECOND;
	if (mink_now_ns() > wait->deadline)
		mink_fail("waited %d s in vain for %s", MINK_PATIENCE_SECONDS, what);
	usleep(IDLE_MICROSECONDS);
}

bool mink_readable(int fd, int seconds)
{
	struct pollfd request = { .fd = fd, .events = POLLIN };

	return poll(&request, 1, seconds * 1000) == 1;
}

const char *mink_env(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		mink_fail("%s is not set: run this under \"mink run\"", name);
	return value;
}

void mink_skip_on_borrowed_device(const char *reason)
{
	if (!getenv("MINK_BORROWED"))
		return;
	printf("# not on a borrowed device: %s\n", reason);
	exit(MINK_EXIT_SKIP);
}

void mink_shell(const char *format, ...)
{
	char command[512];
	va_list args;

	mink_skip_on_borrowed_device("it injects a fault or changes a setting");
	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	if (system(command))
		mink_fail("failed: %s", command);
}
