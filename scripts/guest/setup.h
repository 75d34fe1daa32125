/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef MINK_SETUP_H
#define MINK_SETUP_H

#include <err.h>
#include <stddef.h>

static inline int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

/* Each takes the data of a message. An error ends the agent, and so the guest. */
/* The time as a struct timespec, and then random bytes. */
void mink_wake(const void *data, size_t size);
/* A path with a NUL after it, and then the contents. */
void mink_write_file(const char *data, size_t size);
/* The source and the target, with a NUL after each. The source is a 9p tag, or a folder to bind. */
void mink_mount(char *data, unsigned long flags);

void mink_raise_limits(void);
/* Makes systemd process 1, and returns in a descendant of it. */
void mink_start_systemd(void);

#endif
