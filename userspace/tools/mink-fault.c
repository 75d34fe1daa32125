// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Gives fault rules to the model. It uses PCI configuration space, and so works with any driver. */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include <firmware-iface/bar.h>
#include <firmware-iface/ext.h>

#define EXIT_BAD_INPUT 2
#define GONE 0xff /* what every byte of an unplugged device reads as */

static const char usage[] =
	"usage: mink-fault [-d DEVICE] [RULES]\n"
	"Put fault rules in force, or with none, list those that are.\n"
	"DEVICE is a PCI address, or an RDMA or network device. The default is all.\n"
	"  mink-fault drop=0.05,seed=7\n"
	"  mink-fault drop=1,peer=node1\n"
	"  mink-fault 'drop,packet=ACK,nth=3; fail-command=CREATE_QP'\n"
	"  mink-fault clear\n";

static uint32_t read_config(int fd, off_t offset)
{
	uint32_t word;

	return pread(fd, &word, sizeof(word), offset) == sizeof(word) ? le32toh(word) : 0;
}

/* Returns the offset of the model's capability, or 0. */
static off_t find_capability(int fd)
{
	off_t at = PCI_CFG_SPACE_SIZE;

	for (int left = PCI_CFG_SPACE_EXP_SIZE / 8; left && at; left--) {
		uint32_t header = read_config(fd, at);

		if (PCI_EXT_CAP_ID(header) == PCI_EXT_CAP_ID_VNDR &&
		    PCI_VNDR_HEADER_ID(read_config(fd, at + PCI_VNDR_HEADER)) == MINK_EXT_VSEC_ID)
			return at;
		at = PCI_EXT_CAP_NEXT(header);
	}
	return 0;
}

static bool is_model(const char *path)
{
	int fd = open(path, O_RDONLY);
	bool found = read_config(fd, PCI_VENDOR_ID) == (MINK_PCI_DEVICE << 16 | MINK_PCI_VENDOR) &&
		     read_config(fd, PCI_SUBSYSTEM_VENDOR_ID) ==
			     (MINK_PCI_SUBSYSTEM << 16 | MINK_PCI_SUBSYSTEM_VENDOR);

	close(fd);
	return found;
}

/*
 * `name` is that of an RDMA or network device, or the end of a PCI address, as lspci prints it. A
 * VF stands for its PF, which has the rules of the whole card.
 */
static glob_t find_devices(const char *name)
{
	glob_t found = {};
	char *pattern;

	if (asprintf(&pattern,
		     "/sys/{class/{infiniband,net}/%s/device,bus/pci/devices/*%s}/%sconfig", name,
		     name, *name ? "{,physfn/}" : "") < 0)
		err(EXIT_FAILURE, NULL);
	glob(pattern, GLOB_BRACE, NULL, &found);
	free(pattern);
	return found;
}

static void join(char *text, char **words)
{
	for (; *words; words++) {
		if (strlen(text) + strlen(*words) + 1 >= MINK_EXT_FAULT_TEXT_BYTES)
			errx(EXIT_BAD_INPUT, "give at most %d characters of rules at a time",
			     MINK_EXT_FAULT_TEXT_BYTES - 2);
		strcat(strcat(text, *text ? " " : ""), *words);
	}
}

/* Sends a request. Leaves the response's text in `text`, and returns its status. */
static uint8_t send_request(int fd, uint8_t request, char *text)
{
	off_t base = find_capability(fd);

	if (!base || !(read_config(fd, base + MINK_EXT_VSEC_FEATURES) & MINK_EXT_HAS_FAULTS))
		errx(EXIT_FAILURE, "the device takes no faults from its guest: "
				   "give it the property guest-faults=on");
	if (pwrite(fd, text, strlen(text) + 1, base + MINK_EXT_FAULT_TEXT) < 0 ||
	    pwrite(fd, &request, 1, base + MINK_EXT_FAULT_REQUEST) < 0)
		err(EXIT_FAILURE, "cannot write to the device");
	if (pread(fd, text, MINK_EXT_FAULT_TEXT_BYTES - 1, base + MINK_EXT_FAULT_TEXT) < 0 ||
	    pread(fd, &request, 1, base + MINK_EXT_FAULT_REQUEST) < 0)
		return GONE;
	return request;
}

/* With a label, each line of a list starts with that. */
static void talk_to(const char *path, char **words, const char *label)
{
	uint8_t request = *words ? MINK_EXT_FAULT_ADD : MINK_EXT_FAULT_LIST, status;
	char text[MINK_EXT_FAULT_TEXT_BYTES] = "";
	int fd = open(path, O_RDWR);

	if (fd < 0 || flock(fd, LOCK_EX))
		err(EXIT_FAILURE, "%s", path);
	join(text, words);
	status = send_request(fd, request, text);
	close(fd);
	if (status == MINK_EXT_FAULT_REFUSED)
		errx(EXIT_BAD_INPUT, "%s", text);
	/* A new rule may itself unplug the device, so that is an error only when listing. */
	if (request == MINK_EXT_FAULT_ADD)
		return;
	if (status == GONE)
		errx(EXIT_FAILURE, "the device has gone");
	for (const char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
		printf("%s%s%s\n", label ? label : "", label ? ": " : "", line);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "device", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *name = "";
	size_t models = 0;
	glob_t found;
	int option;

	while ((option = getopt_long(argc, argv, "d:h", options, NULL)) != -1) {
		if (option != 'd') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? EXIT_SUCCESS : EXIT_BAD_INPUT;
		}
		name = optarg;
	}

	found = find_devices(name);
	for (size_t i = 0; i < found.gl_pathc; i++)
		models += is_model(found.gl_pathv[i]);
	if (!models)
		errx(EXIT_FAILURE, "there is no mink device%s%s", *name ? " at " : "", name);
	if (models > 1 && *name)
		errx(EXIT_BAD_INPUT, "there are several mink devices at %s", name);

	for (size_t i = 0; i < found.gl_pathc; i++) {
		char folder[PATH_MAX];

		snprintf(folder, sizeof(folder), "%s", found.gl_pathv[i]);
		if (is_model(found.gl_pathv[i]))
			talk_to(found.gl_pathv[i], argv + optind,
				models > 1 ? basename(dirname(folder)) : NULL);
	}
	globfree(&found);
	return EXIT_SUCCESS;
}
