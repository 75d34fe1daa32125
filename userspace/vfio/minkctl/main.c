// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* minkctl's command line. */
#include <err.h>
#include <getopt.h>

#include "minkctl.h"

static const char usage[] =
	"usage: minkctl info [--json] PCI      show firmware, capabilities and limits\n"
	"       minkctl selftest PCI           test the device in loopback\n"
	"       minkctl record PCI [FILE]      save its answers, by default on standard output\n"
	"       minkctl diff FILE FILE         compare two records\n"
	"PCI is the address of a device that is bound to vfio-pci.\n";

/* The file is opened only after every query has run, so a failure leaves an older record intact. */
static int record(struct mink_vfio *dev, const char *path)
{
	static struct mink_record responses;
	FILE *file;

	for (const struct mink_query *query = mink_queries; query->name; query++)
		if (mink_run_query(dev, query, &responses.responses[responses.count++]))
			return -1;
	file = path ? fopen(path, "w") : stdout;
	if (file)
		mink_write_record(file, &responses);
	if (path && (!file || ferror(file) | fclose(file)))
		return mink_vfio_fail(errno, "%s: %m", path);
	return 0;
}

static int on_device(char **words, bool json)
{
	struct mink_vfio *dev = mink_vfio_open(words[1]);
	int status;

	if (!dev)
		errx(MINK_EXIT_TROUBLE, "%s", mink_vfio_error());
	if (!strcmp(words[0], "info"))
		status = mink_info(dev, json);
	else if (!strcmp(words[0], "selftest"))
		status = mink_selftest(dev);
	else
		status = record(dev, words[2]);
	if (status < 0)
		warnx("%s", mink_vfio_error());
	if (mink_vfio_close(dev) && status >= 0)
		errx(MINK_EXIT_TROUBLE, "%s", mink_vfio_error());
	return status < 0 ? MINK_EXIT_TROUBLE : status;
}

static bool is_valid(const char *command, int operands, bool json)
{
	if (!strcmp(command, "info"))
		return operands == 1;
	if (!strcmp(command, "selftest"))
		return operands == 1 && !json;
	if (!strcmp(command, "record"))
		return (operands == 1 || operands == 2) && !json;
	return !strcmp(command, "diff") && operands == 2 && !json;
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "json", .val = 'j' },
						 { "help", .val = 'h' },
						 {} };
	bool json = false;
	int option, status;
	char **words;

	while ((option = getopt_long(argc, argv, "jh", options, NULL)) == 'j')
		json = true;
	if (option == 'h')
		return fputs(usage, stdout) < 0;
	words = argv + optind;
	if (option != -1 || !*words || !is_valid(*words, argc - optind - 1, json)) {
		fputs(usage, stderr);
		return MINK_EXIT_TROUBLE;
	}

	status = strcmp(*words, "diff") ? on_device(words, json) : mink_diff(words[1], words[2]);
	if (fflush(stdout) || ferror(stdout))
		err(MINK_EXIT_TROUBLE, "standard output");
	return status;
}
