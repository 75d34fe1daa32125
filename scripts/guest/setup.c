// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What makes a guest that comes from a template a node of this run. The agent does it itself,
 * because starting any other program takes an emulated CPU longer than all of this.
 */
#include <fcntl.h>
#include <linux/random.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "setup.h"

void mink_wake(const void *data, size_t size)
{
	const struct timespec *now = data;
	int fd = must(open("/dev/urandom", O_WRONLY), "/dev/urandom");

	must(clock_settime(CLOCK_REALTIME, now), "clock_settime");
	must(write(fd, now + 1, size - sizeof(*now)), "/dev/urandom");
	/* This fails only if the kernel has not been seeded yet, and then it will use the bytes. */
	ioctl(fd, RNDRESEEDCRNG);
	close(fd);
}

void mink_write_file(const char *data, size_t size)
{
	int fd = must(open(data, O_WRONLY | O_CREAT | O_TRUNC, 0644), data);

	for (size_t done = strlen(data) + 1; done < size;)
		done += must(write(fd, data + done, size - done), data);
	close(fd);
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, 0755);
		*slash = '/';
	}
	mkdir(path, 0755);
}

void mink_mount(char *data, unsigned long flags)
{
	char *target = data + strlen(data) + 1;

	make_folders(target);
	if (*data == '/')
		make_folders(data);
	must(mount(data, target, "9p", flags, "trans=virtio,msize=512000,access=client"), target);
}

void mink_raise_limits(void)
{
	const struct rlimit unlimited = { RLIM_INFINITY, RLIM_INFINITY };
	/* A higher soft limit would slow the programs down that close every possible descriptor. */
	const struct rlimit files = { 1 << 16, 1 << 20 };

	must(setrlimit(RLIMIT_MEMLOCK, &unlimited), "setrlimit");
	must(setrlimit(RLIMIT_CORE, &unlimited), "setrlimit");
	must(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
}

void mink_start_systemd(void)
{
	sigset_t none;

	if (must(fork(), "fork")) {
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		must(execl("/sbin/init", "/sbin/init", NULL), "/sbin/init");
	}
	setsid();
	/* The end of the agent must still be the end of the guest. */
	if (must(fork(), "fork")) {
		wait(NULL);
		reboot(RB_POWER_OFF);
	}
}
