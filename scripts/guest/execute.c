// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning a child of the agent into a job, or saying why that cannot be done. */
#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "execute.h"

/* Sets name to what the last of a chain of symbolic links points to. Changes the directory. */
static void follow_links(const char *first, char name[PATH_MAX])
{
	char link[PATH_MAX];
	ssize_t size;

	snprintf(link, sizeof(link), "%s", first);
	while ((size = readlink(link, name, PATH_MAX - 1)) > 0) {
		name[size] = 0;
		if (chdir(dirname(link)))
			return;
		strcpy(link, name);
	}
}

/* The kernel gives ENOENT for a program that exists, too, if something that it needs does not. */
static _Noreturn void explain_missing(const char *program)
{
	FILE *file = strchr(program, '/') ? fopen(program, "r") : NULL;
	char name[PATH_MAX] = "", end = 0;

	if (!file)
		follow_links(program, name);
	if (*name)
		errx(127, "%s: it links to %s, which is not found in the guest; see --share",
		     program, name);
	if (!file)
		errx(127, "%s: command not found", program);
	if (fscanf(file, "#! %255[^ \t\r\n]%c", name, &end) < 1)
		errx(127, "%s: its dynamic loader is not found in the guest", program);
	errx(127, "%s: its interpreter %s%s is not found in the guest%s", program, name,
	     end == '\r' ? "\\r" : "", end == '\r' ? "" : "; see --share and --packages");
}

_Noreturn void mink_execute(char *words, size_t size)
{
	char **argv = calloc(size + 1, sizeof(*argv));
	char *word = words;
	sigset_t none;

	setsid();
	if (!argv || chdir(word))
		err(126, "%s", word);
	clearenv();
	while (*(word += strlen(word) + 1))
		putenv(word);
	for (char **next = argv; (word += strlen(word) + 1) < words + size;)
		*next++ = word;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(argv[0], argv);
	if (errno == ENOENT)
		explain_missing(argv[0]);
	err(126, "%s", argv[0]);
}
