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
void mink_mount_share(char *path);

#endif
